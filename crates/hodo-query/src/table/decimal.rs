//! Writes integers, which are most of a trace.
//!
//! A general formatter fills a buffer and copies a varying length of it, which costs more than the digits do. Here each
//! copy has a fixed length and comes from a table.

/// "000", "001", ... "999", and enough more that a copy of [`COPY_BYTES`] can start at any digit.
const TRIPLES: &str = {
    const BYTES: [u8; 3000 + COPY_BYTES] = {
        let mut bytes = [b'0'; 3000 + COPY_BYTES];
        let mut number = 0;
        while number < 1000 {
            bytes[3 * number] += (number / 100) as u8;
            bytes[3 * number + 1] += (number / 10 % 10) as u8;
            bytes[3 * number + 2] += (number % 10) as u8;
            number += 1;
        }
        bytes
    };
    match str::from_utf8(&BYTES) {
        Ok(text) => text,
        Err(_) => panic!("digits are UTF-8"),
    }
};
const COPY_BYTES: usize = 4;

#[inline(always)]
pub(crate) fn push_decimal(number: u64, out: &mut String) {
    let mut digits = 3;
    if number >= 1000 {
        push_thousands(number / 1000, out);
    } else {
        digits -= usize::from(number < 100) + usize::from(number < 10);
    }
    let start = 3 * (number % 1000) as usize + 3 - digits;
    let end = out.len() + digits;
    out.push_str(&TRIPLES[start..start + COPY_BYTES]);
    out.truncate(end);
}

/// Ends the inlining of the recursion.
#[inline(never)]
fn push_thousands(number: u64, out: &mut String) {
    push_decimal(number, out);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_standard_library() {
        for number in (0..2100).chain([999_999, 1_000_000, 20_003_040, u64::MAX]) {
            let mut text = String::from("é");
            push_decimal(number, &mut text);
            assert_eq!(text, format!("é{number}"));
        }
    }
}
