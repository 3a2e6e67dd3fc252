//! The recording's path, from a path and a prefix with keys such as `%tag%` in them.

use std::env;

use regex_lite::{Captures, Regex};

use super::settings::{Notes, Settings};

pub fn of(settings: &Settings, program: &str, notes: &mut Notes) -> Option<String> {
    let value = |name| settings.get(name).map(|setting| setting.value.as_str());
    let path = match (value("OUTPUT_PATH"), value("OUTPUT_PREFIX")) {
        (path, None) => path?.to_owned(),
        (path, Some(prefix)) => format!("{}/{prefix}", path.unwrap_or("%tag%.hodo").trim_end_matches('/')),
    };
    let keys = Regex::new(r"%env\{(\w+)\}%|%(\w+)%").expect("the expression is valid");
    let path = keys.replace_all(&path, |found: &Captures<'_>| match found.get(2).map(|key| key.as_str()) {
        None => env::var(&found[1]).unwrap_or_default(),
        Some("tag") => program.into(),
        Some("job" | "jobid") => env::var("SLURM_JOB_ID").unwrap_or("0".into()),
        Some(_) => {
            notes.add(&found[0], "all ranks, processes and runs share one recording, so the key is left out");
            String::new()
        }
    });
    Some(path.into_owned()).filter(|path| !path.is_empty())
}
