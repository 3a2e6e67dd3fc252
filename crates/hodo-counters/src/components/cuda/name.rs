//! Events' names: `METRIC[.SUBMETRIC][:stat=STAT][:device=N]`, or with the stat after the metric, as NVIDIA writes it.

use hodo_text::printable;

use crate::{Error, ErrorKind, Result};

const STATS: [&str; 7] = ["avg", "sum", "min", "max", "pct", "ratio", "max_rate"];
/// Without a stat, the first of these that the metric has.
const DEFAULT_STATS: [&str; 2] = ["avg", "pct"];

const HALF_FMA: &str = "sm__sass_thread_inst_executed_op_hfma_pred_on.sum";
const SINGLE_FMA: &str = "sm__sass_thread_inst_executed_op_ffma_pred_on.sum";
const DOUBLE_FMA: &str = "sm__sass_thread_inst_executed_op_dfma_pred_on.sum";

/// PAPI's presets, each with the metrics that it adds up.
pub const PRESETS: [(&str, &[&str], &str); 6] = [
    ("PAPI_CUDA_FP16_FMA", &[HALF_FMA], "Fused multiply-adds of 16 bits, in either format"),
    ("PAPI_CUDA_BF16_FMA", &[HALF_FMA], "Fused multiply-adds of 16 bits, in either format"),
    ("PAPI_CUDA_FP32_FMA", &[SINGLE_FMA], "Fused multiply-adds of 32 bits"),
    ("PAPI_CUDA_FP64_FMA", &[DOUBLE_FMA], "Fused multiply-adds of 64 bits"),
    ("PAPI_CUDA_FP_FMA", &[HALF_FMA, SINGLE_FMA, DOUBLE_FMA], "Fused multiply-adds of any size"),
    ("PAPI_CUDA_FP8_OPS", &["sm__ops_path_tensor_src_fp8.sum"], "The tensor cores' operations on 8-bit floats"),
];

/// A name taken apart, in small letters.
#[derive(Debug, PartialEq, Eq)]
pub struct Name {
    metric: String,
    stat: Option<&'static str>,
    /// Empty, or with its dot.
    submetric: String,
    pub device: usize,
}

impl Name {
    pub fn parse(text: &str) -> Result<Self> {
        let lowered = text.to_ascii_lowercase();
        let mut parts = lowered.split(':');
        let mut words = parts.next().unwrap_or_default().split('.').peekable();
        let stat_of = |word: &str| STATS.into_iter().find(|stat| *stat == word);
        let metric = words.next().unwrap_or_default().into();
        let mut stat = words.next_if(|word| stat_of(word).is_some()).and_then(stat_of);
        let (submetric, mut device) = (words.map(|word| format!(".{word}")).collect(), None);
        for part in parts {
            let is_good = match part.split_once('=') {
                Some(("stat", word)) => stat_of(word).is_some_and(|new| stat.replace(new).is_none()),
                Some(("device", number)) => number.parse().is_ok_and(|new| device.replace(new).is_none()),
                _ => false,
            };
            if !is_good {
                let cure = format!("it takes one :device=N, and one :stat= of {}", STATS.join(", "));
                let cause = format!("`{}` cannot have `:{}`", printable(text), printable(part));
                return Err(Error::new(ErrorKind::Unknown, cause).cured_by(cure));
            }
        }
        Ok(Self { metric, stat, submetric, device: device.unwrap_or(0) })
    }

    pub fn preset(&self) -> Option<(&'static str, &'static [&'static str], &'static str)> {
        let is_plain = self.submetric.is_empty() && self.stat.is_none_or(|stat| stat == "sum");
        PRESETS.into_iter().find(|(name, ..)| is_plain && name.eq_ignore_ascii_case(&self.metric))
    }

    /// What it may stand for: NVIDIA's name, and PAPI's.
    pub fn spellings(&self) -> impl Iterator<Item = (String, String)> {
        let Self { metric, stat, submetric, device } = self;
        let stats = stat.as_ref().map_or(&DEFAULT_STATS[..], std::slice::from_ref).iter();
        stats.map(move |stat| {
            (format!("{metric}.{stat}{submetric}"), format!("{metric}{submetric}:stat={stat}:device={device}"))
        })
    }
}
