//! Finds the requests that no process of a run could answer.

use std::collections::{BTreeMap, BTreeSet};

use hodo_format::Part;
use hodo_format::record::{Role, Sought};

#[derive(Default)]
pub(super) struct Requests(BTreeMap<String, Answers>);

#[derive(Default)]
struct Answers {
    found: bool,
    /// Whether any but the launcher knew of the request.
    heard: bool,
    hints: BTreeSet<String>,
}

impl Requests {
    pub fn add(&mut self, part: &Part) {
        for sought in &part.sought {
            let answers = self.0.entry(sought.failure.clone()).or_default();
            answers.found |= sought.found;
            answers.heard |= part.writer.role != Role::Launch;
            answers.hints.extend(sought.hints.iter().cloned());
        }
    }

    pub fn failures(self) -> impl Iterator<Item = String> {
        self.0.into_iter().filter(|(_, answers)| !answers.found).map(|(failure, answers)| {
            let unheard = "no process loaded libhodo, as statically linked and set-uid programs cannot";
            let hints = answers.hints.into_iter().chain((!answers.heard).then(|| unheard.into())).collect();
            Sought { failure, found: false, hints }.warning()
        })
    }
}
