#[cfg(target_arch = "x86_64")]
mod libpfm;

use std::collections::BTreeSet;
use std::fs;

use tempfile::TempDir;

use super::table::{Row, Section, sections, summands};
use super::*;

/// A machine's `proc` and `sys`, with one core PMU.
struct Machine {
    directory: TempDir,
    pmu: &'static str,
}

impl Machine {
    fn new(pmu: &'static str, formats: &[(&str, &str)]) -> Self {
        let machine = Self { directory: tempfile::tempdir().unwrap(), pmu };
        machine.write_pmu("type", "4");
        formats.iter().for_each(|(field, bits)| machine.write_pmu(&format!("format/{field}"), bits));
        machine
    }

    fn x86(pmu: &'static str, vendor: &str, family: u32, model: u32) -> Self {
        let event = if vendor == "AuthenticAMD" { "config:0-7,32-35" } else { "config:0-7" };
        let formats = [("event", event), ("umask", "config:8-15"), ("inv", "config:23"), ("cmask", "config:24-31")];
        let machine = Self::new(pmu, &formats);
        let info = format!("processor\t: 0\nvendor_id\t: {vendor}\ncpu family\t: {family}\nmodel\t\t: {model}\n");
        machine.write("proc/cpuinfo", &info);
        if pmu != "cpu" {
            machine.write_pmu("cpus", "0");
        }
        machine
    }

    fn arm<'a>(implementer: u32, part: u32, listed: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let machine = Self::new("armv8_pmuv3_0", &[("event", "config:0-15")]);
        machine.write_pmu("cpus", "4-7");
        let midr = format!("{:#018x}", implementer << 24 | 0xf << 16 | part << 4);
        machine.write("sys/devices/system/cpu/cpu4/regs/identification/midr_el1", &midr);
        for (name, fields) in listed {
            machine.write_pmu(&format!("events/{}", name.to_lowercase()), fields);
        }
        machine
    }

    /// The first CPU of a pattern such as `intel/6/4e,5e`. An Arm PMU lists all that the section uses.
    fn matching(section: &'static Section, pattern: &str) -> Self {
        let mut parts = pattern.split(['/', ',']);
        let maker = parts.next().unwrap();
        let mut number = || parts.next().map_or(0, |text| hex(text.split('-').next().unwrap()) as u32);
        let (family, model) = (number(), number());
        match maker {
            "intel" => Self::x86("cpu", "GenuineIntel", family, model),
            "intel-atom" => Self::x86("cpu_atom", "GenuineIntel", family, model),
            "amd" => Self::x86("cpu", "AuthenticAMD", family, model),
            "arm" => Self::arm(family, model, events_used(section).map(|event| (event.name, event.value))),
            "any" => Self::x86("cpu", "CentaurHauls", 7, 1),
            _ => panic!("{pattern} names no maker"),
        }
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.directory.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, format!("{text}\n")).unwrap();
    }

    fn write_pmu(&self, file: &str, text: &str) {
        self.write(&format!("sys/bus/event_source/devices/{}/{file}", self.pmu), text);
    }

    fn root(&self) -> Sysroot {
        Sysroot::new(self.directory.path())
    }

    fn table(&self) -> Table {
        Table::detect(&self.root(), self.pmu)
    }

    /// Each definition, as `weight*encoding` terms.
    fn sums(&self, preset: &str) -> Vec<String> {
        let sum = |definition: &Definition| {
            let terms = definition.terms.iter().map(|term| format!("{}*{}", term.weight, term.encoding));
            terms.collect::<Vec<_>>().join(" ")
        };
        find(preset).unwrap().definitions(&self.root(), self.pmu).iter().map(sum).collect()
    }
}

fn hex(digits: &str) -> u64 {
    u64::from_str_radix(digits, 16).unwrap()
}

/// An x86 event-select register.
fn config(fields: &str) -> u64 {
    let field = |field: &str| {
        let (name, value) = field.split_once('=').unwrap();
        let value = value.strip_prefix("0x").map_or_else(|| value.parse().unwrap(), hex);
        match name {
            "event" => value & 0xff | value >> 8 << 32,
            "umask" => value << 8,
            "inv" => value << 23,
            "cmask" => value << 24,
            _ => panic!("unknown field in {fields}"),
        }
    };
    fields.split(',').map(field).sum()
}

fn events_used(section: &'static Section) -> impl Iterator<Item = Row> {
    let sums = ALL.iter().filter_map(|preset| section.row(preset.name));
    let names = sums.flat_map(|row| summands(row.value).unwrap_or_else(|| panic!("{} is no sum", row.value)));
    let event = |name| section.row(name).unwrap_or_else(|| panic!("[{}] lacks {name}", section.name));
    names.map(|(_, name)| name).filter(|name| !name.starts_with("perf::")).map(event)
}

fn machines() -> impl Iterator<Item = (&'static Section, Machine)> {
    sections()
        .iter()
        .flat_map(|section| section.list("cpus").map(move |cpus| (section, Machine::matching(section, cpus))))
}

#[test]
fn names_have_papis_indices_and_fit_its_fields() {
    assert_eq!(ALL.len(), 108);
    let indices =
        ["PAPI_L1_DCM", "papi_tot_ins", "PAPI_TOT_CYC", "PAPI_REF_CYC"].map(|name| find(name).unwrap().index());
    assert_eq!(indices, [0, 0x32, 0x3b, 0x6b]);
    assert!(ALL.iter().all(|preset| preset.short.len() < 64 && preset.categories != 0));
    assert_eq!(find("PAPI_TOT"), None);
}

#[test]
fn no_row_is_misnamed_repeated_or_unused() {
    let with_cpus = || sections().iter().filter(|section| section.list("cpus").count() > 0);
    let used: BTreeSet<_> = with_cpus().flat_map(events_used).map(|event| event.name.as_ptr()).collect();
    for section in sections() {
        assert_eq!(section.included().count(), section.list("includes").count(), "[{}]", section.name);
        let names: BTreeSet<_> = section.rows().iter().map(|row| row.name).collect();
        assert_eq!(names.len(), section.rows().len(), "[{}] repeats a name", section.name);
        let is_header = |line: &&str| line.split(' ').next().is_some_and(|word| word.ends_with(':'));
        let starts = section.body.lines().filter(|line| line.starts_with(char::is_alphanumeric) && !is_header(line));
        assert_eq!(starts.count(), names.len(), "[{}] has a line that is no row", section.name);
        for row in section.rows().iter().filter(|row| find(row.name).is_none()) {
            assert!(used.contains(&row.name.as_ptr()), "[{}] {} serves no preset", section.name, row.name);
            config(row.value);
        }
    }
}

#[test]
fn each_cpu_gets_its_own_section_and_all_its_rows() {
    for (section, machine) in machines() {
        let table = machine.table();
        assert_eq!(table.title(), section.title);
        for (preset, row) in ALL.iter().filter_map(|preset| Some((preset, section.row(preset.name)?))) {
            let best = &table.definitions(preset)[0];
            let terms: Vec<_> = best.terms.iter().map(|term| (term.weight, term.name.as_str())).collect();
            assert_eq!((terms, best.note.as_str()), (summands(row.value).unwrap(), row.remark));
        }
    }
}

#[test]
fn every_term_encodes_on_its_cpu() {
    for (_, machine) in machines() {
        let (catalog, table) = (crate::Catalog::new(&machine.root()), machine.table());
        for term in ALL.iter().flat_map(|preset| table.definitions(preset)).flat_map(|definition| definition.terms) {
            let found = catalog.find(&format!("perf_event:::{}", term.encoding));
            assert!(found.is_ok(), "{}: {found:?}", term.name);
        }
    }
}

#[test]
fn flops_weigh_each_width() {
    let lanes = "1*cpu/event=0xc7,umask=0x01/ 2*cpu/event=0xc7,umask=0x04/ 4*cpu/event=0xc7,umask=0x10/";
    let sapphire_rapids = Machine::x86("cpu", "GenuineIntel", 6, 0x8f);
    assert_eq!(sapphire_rapids.sums("PAPI_DP_OPS"), [format!("{lanes} 8*cpu/event=0xc7,umask=0x40/")]);
    assert_eq!(Machine::x86("cpu", "GenuineIntel", 6, 0x9e).sums("PAPI_DP_OPS"), [lanes]);
    let graviton3 = Machine::arm(0x41, 0xd40, [("L1D_CACHE", "event=0x04")]);
    assert_eq!(graviton3.sums("PAPI_FP_OPS"), ["2*armv8_pmuv3_0/event=0x80c0/ 1*armv8_pmuv3_0/event=0x80c1/"]);
}

#[test]
fn the_cores_of_a_hybrid_differ_and_the_generic_event_comes_last() {
    let mispredicted = |pmu| Machine::x86(pmu, "GenuineIntel", 6, 0x97).sums("PAPI_BR_MSP");
    assert_eq!(mispredicted("cpu_core"), ["1*cpu_core/event=0xc5,umask=0x11/", "1*perf::BRANCH-MISSES"]);
    assert_eq!(mispredicted("cpu_atom"), ["1*cpu_atom/event=0xc5,umask=0x7e/", "1*perf::BRANCH-MISSES"]);
}

#[test]
fn models_of_one_family_are_told_apart() {
    let title = |family, model| Machine::x86("cpu", "AuthenticAMD", family, model).table().title();
    let titles = [title(0x17, 0x31), title(0x19, 0x01), title(0x19, 0x11), title(0x19, 0x5f), title(0x1a, 0x50)];
    assert_eq!(titles, ["AMD Zen 2", "AMD Zen 3", "AMD Zen 4", "AMD Zen 3", "any CPU"]);
}

#[test]
fn an_unknown_cpu_gets_only_the_generic_events_that_fit_its_maker() {
    let (amd, intel) = (Machine::x86("cpu", "AuthenticAMD", 0x30, 1), Machine::x86("cpu", "GenuineIntel", 0x30, 1));
    assert_eq!(amd.sums("PAPI_TOT_INS"), ["1*perf::INSTRUCTIONS"]);
    assert_eq!(intel.sums("PAPI_L3_TCM"), ["1*perf::CACHE-MISSES"]);
    assert!(amd.sums("PAPI_L3_TCM").is_empty() && intel.sums("PAPI_FP_OPS").is_empty());
}

#[test]
fn an_emulated_arm_core_gets_no_event_that_would_count_zero() {
    let emulated = Machine::arm(0x41, 0xd0c, [("INST_RETIRED", "event=0x08"), ("CPU_CYCLES", "event=0x11")]);
    let table = emulated.table();
    let terms = ALL.iter().flat_map(|preset| table.definitions(preset)).flat_map(|definition| definition.terms);
    assert!(terms.map(|term| term.encoding).all(|encoding| encoding.starts_with("perf::")));
    assert_eq!(emulated.sums("PAPI_TOT_CYC"), ["1*perf::CYCLES"]);
}
