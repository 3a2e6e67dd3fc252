//! Counts, lists and commands as messages spell them.

use std::borrow::Cow;
use std::fmt::Display;

/// `1 core`, `2 cores`.
pub fn counted(number: impl Display, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// The first few, and how many more there are.
pub fn some_of(names: impl IntoIterator<Item = impl Display>, most: usize) -> String {
    let mut names = names.into_iter();
    let shown = names.by_ref().take(most).map(|name| name.to_string()).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// The word as it must be typed in a shell. `shlex` alone would quote `--flag=a,b`, and cut `^a\.b$` into three pieces.
pub fn shell_word(word: &str) -> Cow<'_, str> {
    let is_plain = !word.is_empty() && word.chars().all(|it| it.is_alphanumeric() || "+,-./:=@_%".contains(it));
    if is_plain {
        word.into()
    } else if word.contains('\'') {
        shlex::try_quote(word).unwrap_or(word.into())
    } else {
        format!("'{word}'").into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_says_how_much_it_leaves_out() {
        assert_eq!([0, 2, 3].map(|length| some_of(0..length, 2)), ["", "0, 1", "0, 1 and 1 more"]);
    }

    #[test]
    fn only_what_a_shell_would_change_is_quoted() {
        let words = ["--with=a,b", "größe", "", "a b", "$a", "it's"];
        assert_eq!(words.map(shell_word), ["--with=a,b", "größe", "''", "'a b'", "'$a'", "\"it's\""]);
        assert_eq!(shell_word(r"^bad \(1\)$"), r"'^bad \(1\)$'");
    }
}
