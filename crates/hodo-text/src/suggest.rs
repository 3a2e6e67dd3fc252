//! Finds the word that a user probably meant.

/// Comparing costs the product of two lengths, and nobody mistypes a longer name.
const LONGEST_WORD: usize = 256;

/// The candidate that is fewest typing errors away from `word`, else the shortest that contains it.
pub fn nearest_word<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if word.len() > LONGEST_WORD {
        return None;
    }
    let word = word.to_lowercase();
    let length = word.chars().count();
    let tolerated = length.div_ceil(3);
    let rank = |candidate: &'a str| {
        let lowered = candidate.to_lowercase();
        let contains = word.len() > 2 && lowered.contains(&word);
        // Most of a catalogue's names differ too much in length to be worth the comparison.
        (contains || lowered.chars().count().abs_diff(length) <= tolerated).then_some(())?;
        let errors = strsim::osa_distance(&word, &lowered);
        (contains || errors <= tolerated).then_some((errors, candidate))
    };
    let comparable = candidates.into_iter().filter(|candidate| candidate.len() <= LONGEST_WORD);
    comparable.filter_map(rank).min_by_key(|&(errors, _)| errors).map(|(_, candidate)| candidate)
}

/// The end of a message about an unknown word: ``; did you mean `sum`?``, or nothing if no candidate is near.
pub fn did_you_mean<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    nearest_word(word, candidates).map(|nearest| format!("; did you mean `{nearest}`?")).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_typos_and_parts_but_not_strangers() {
        let words = ["select", "sum", "sum#sum#time.duration"];
        assert_eq!(nearest_word("SELCET", words), Some("select"));
        assert_eq!(nearest_word("time", words), Some("sum#sum#time.duration"));
        assert_eq!(nearest_word("banana", words), None);
    }
}
