use crate::Selection;

impl Selection<'_> {
    /// The profile's warnings, and why the events may be fewer than their reader expects.
    pub fn event_warnings(&self) -> Vec<String> {
        let profile = self.profile;
        let own = [
            (
                !profile.sources.is_traced(),
                "recorded without --trace, so the events hold only long visits (100 µs or more), and no messages"
                    .into(),
            ),
            (self.threads.is_empty() && !profile.threads.is_empty(), "no thread passes the filters".into()),
        ];
        let own = own.into_iter().filter_map(|(holds, text)| holds.then_some(text));
        own.chain(profile.warnings.iter().cloned()).collect()
    }
}
