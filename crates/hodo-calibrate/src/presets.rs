//! What each preset should count, and whether it does on this machine.

use hodo_counters::{Catalog, presets};
use serde::Serialize;

use crate::kernels::Precision;
use crate::matching::{
    ADD_SUB, DIV, Expectation, FMA, Finding, Floats, MUL, Meaning, Rates, Registers, SQRT, Step, Walk, Worth,
};
use crate::meter::Meter;
use crate::probes::Probes;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    /// It deviates, and its definition warns of that.
    Differs,
    Wrong,
    /// It opens, but no kernel can tell.
    Unchecked,
    Unavailable,
}

#[derive(Debug, Serialize)]
pub struct Checked {
    pub name: &'static str,
    pub status: Status,
    /// What it should count, if a kernel varies that.
    pub expected: Option<String>,
    /// What was counted, or why nothing was.
    pub detail: String,
}

/// Checks one preset. Only a failure of the whole run is an error.
pub fn check(preset: &presets::Preset, catalog: &Catalog, probes: &Probes) -> Result<Checked> {
    let opened =
        catalog.find(preset.name).map_err(Error::from).and_then(|event| Ok((Meter::open(catalog, &event)?, event)));
    match opened.and_then(|(meter, event)| judge(preset.name, &event.note, &mut probes.with(meter))) {
        Err(Error::Event(error)) => {
            let expected = expectation(preset.name).map(|expectation| expectation.to_string());
            Ok(Checked { name: preset.name, status: Status::Unavailable, expected, detail: error.to_string() })
        }
        result => result,
    }
}

/// `note` is what the preset's definition says of its own faults.
pub fn judge(name: &'static str, note: &str, rates: &mut dyn Rates) -> Result<Checked> {
    let expectation = expectation(name);
    let (status, detail) = match expectation.map(|expectation| expectation.check(rates)).transpose()? {
        Some(Finding::Holds(text)) => (Status::Ok, text),
        Some(Finding::Deviates(text)) if !note.is_empty() => (Status::Differs, format!("{text} ({note})")),
        Some(Finding::Deviates(text) | Finding::Fails(text)) => (Status::Wrong, text),
        Some(Finding::Open(text)) => (Status::Unchecked, text),
        None => (Status::Unchecked, "no kernel varies it in a known way".into()),
    };
    Ok(Checked { name, status, expected: expectation.map(|expectation| expectation.to_string()), detail })
}

fn expectation(preset: &str) -> Option<Expectation> {
    use Expectation::{Cycles, Exactly, Steps};
    let floats = |floats| Exactly(Meaning::Floats(floats));
    let only = |operations| floats(Floats { operations, ..Floats::ALL });
    let flops = |precision| floats(Floats { precision, worth: Worth::Flops, ..Floats::ALL });
    let vectors = |precision| floats(Floats { precision, registers: Registers::Vectors, ..Floats::ALL });
    Some(match preset.strip_prefix("PAPI_")? {
        "TOT_INS" => Exactly(Meaning::Instructions),
        "TOT_CYC" | "REF_CYC" => Cycles,
        "BR_INS" => Exactly(Meaning::Branches),
        "BR_CN" => Exactly(Meaning::Conditional),
        "BR_UCN" => Exactly(Meaning::Jumps),
        "BR_TKN" => Exactly(Meaning::TakenConditional),
        "BR_NTK" => Exactly(Meaning::NotTaken),
        "BR_MSP" => Exactly(Meaning::Mispredicted),
        "BR_PRC" => Exactly(Meaning::Predicted),
        "LD_INS" | "L1_DCR" => Exactly(Meaning::Loads),
        "SR_INS" | "L1_DCW" => Exactly(Meaning::Stores),
        "LST_INS" | "L1_DCA" => Exactly(Meaning::Accesses),
        "FP_INS" => floats(Floats::ALL),
        "FMA_INS" => only(FMA),
        "FAD_INS" => only(ADD_SUB),
        "FML_INS" => only(MUL),
        "FDV_INS" => only(DIV),
        "FSQ_INS" => only(SQRT),
        "FP_OPS" => flops(None),
        "SP_OPS" => flops(Some(Precision::Single)),
        "DP_OPS" => flops(Some(Precision::Double)),
        "VEC_INS" => vectors(None),
        "VEC_SP" => vectors(Some(Precision::Single)),
        "VEC_DP" => vectors(Some(Precision::Double)),
        "L1_DCH" => Steps(Walk::Reads, Step::Hits(1)),
        "L2_DCH" | "L2_TCH" => Steps(Walk::Reads, Step::Hits(2)),
        // What misses one cache is an access to the next.
        "L1_DCM" | "L1_TCM" | "L1_LDM" | "L2_DCA" | "L2_DCR" | "L2_TCA" | "L2_TCR" => {
            Steps(Walk::Reads, Step::Misses(1))
        }
        "L2_DCM" | "L2_TCM" | "L2_LDM" | "L3_DCA" | "L3_DCR" | "L3_TCA" | "L3_TCR" => {
            Steps(Walk::Reads, Step::Misses(2))
        }
        "L3_DCM" | "L3_TCM" | "L3_LDM" => Steps(Walk::Reads, Step::Misses(3)),
        "L1_ICM" | "L2_ICA" | "L2_ICR" => Steps(Walk::Code, Step::Misses(1)),
        "L2_ICM" | "L3_ICA" | "L3_ICR" => Steps(Walk::Code, Step::Misses(2)),
        _ => return None,
    })
}
