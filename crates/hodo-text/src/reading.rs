//! Text as it comes from users' programs and editors.

use std::borrow::Cow;

/// Bytes that are not UTF-8 become `\xNN`, so that different names stay different.
#[inline]
pub fn from_bytes(bytes: &[u8]) -> Cow<'_, str> {
    let spell = |chunk: std::str::Utf8Chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii());
    str::from_utf8(bytes).map_or_else(|_| bytes.utf8_chunks().map(spell).collect(), Cow::Borrowed)
}

/// A file's lines, numbered from 1, without its byte order mark. They may end in LF, CR LF or CR.
pub fn numbered_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_invalid_bytes_are_spelled_out() {
        assert_eq!(from_bytes(b"\xc3\xa9\n\xe9!\xff"), "é\n\\xe9!\\xff");
    }

    #[test]
    fn every_kind_of_line_end_counts_once() {
        let lines = numbered_lines("\u{feff}a\r\n\nb\rc\n");
        assert_eq!(Vec::from_iter(lines), [(1, "a"), (2, ""), (3, "b"), (4, "c")]);
    }
}
