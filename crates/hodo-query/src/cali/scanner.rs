//! Reads the fields of a line. The text must end with a line break.

use super::Problem;
use crate::{Type, Value};

/// Characters of unexpected text that a message quotes.
const QUOTED_LENGTH: usize = 40;

/// Cold paths take it by value, so that the hot ones can keep it in registers.
#[derive(Clone, Copy)]
pub(super) struct Scanner<'a> {
    rest: &'a [u8],
}

impl<'a> Scanner<'a> {
    pub(super) fn new(text: &'a [u8]) -> Self {
        Self { rest: text }
    }

    #[inline]
    pub(super) fn remaining(&self) -> usize {
        self.rest.len()
    }

    /// Moves past `expected` if it comes next.
    #[inline]
    pub(super) fn eat<const N: usize>(&mut self, expected: &[u8; N]) -> bool {
        match self.rest.split_first_chunk() {
            Some((head, rest)) if head == expected => {
                self.rest = rest;
                true
            }
            _ => false,
        }
    }

    #[inline]
    pub(super) fn eat_line_end(&mut self) -> bool {
        self.eat(b"\n") || self.eat(b"\r\n")
    }

    #[inline]
    pub(super) fn eat_blank_line(&mut self) -> bool {
        let blanks = self.rest.iter().take_while(|byte| b" \t\r".contains(byte)).count();
        let is_blank = self.rest.get(blanks) == Some(&b'\n');
        if is_blank {
            self.rest = &self.rest[blanks + 1..];
        }
        is_blank
    }

    #[inline]
    pub(super) fn skip_line(&mut self) {
        self.rest = memchr::memchr(b'\n', self.rest).map_or(&[], |end| &self.rest[end + 1..]);
    }

    /// An id has up to 19 digits, which cannot overflow.
    #[inline(always)]
    pub(super) fn id(&mut self) -> Result<u64, Problem> {
        let mut number = 0u64;
        let mut length = 0;
        while let Some(digit @ 0..10) = self.rest.get(length).map(|byte| byte.wrapping_sub(b'0')) {
            number = number.wrapping_mul(10).wrapping_add(digit.into());
            length += 1;
        }
        if !(1..20).contains(&length) {
            return Err(self.expected("an id"));
        }
        self.rest = &self.rest[length..];
        Ok(number)
    }

    /// Reads the next value if it is a plain number of up to 15 digits, as most are. It takes eight bytes at a time,
    /// because a loop over digits would mispredict its end on nearly every value.
    #[inline(always)]
    pub(super) fn short_number(&mut self) -> Option<u64> {
        const POWERS_OF_TEN: [u64; 8] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000];
        let window: &[u8; 16] = self.rest.first_chunk()?;
        let (words, _) = window.as_chunks();
        let (mut length, mut number) = leading_digits(words[0]);
        if length == 8 {
            let (more, low) = leading_digits(words[1]);
            number = number * POWERS_OF_TEN.get(more)? + low;
            length += more;
        }
        (length > 0 && matches!(window[length], b'=' | b',' | b'\n')).then(|| {
            self.rest = &self.rest[length..];
            number
        })
    }

    /// The next value, still escaped.
    #[inline]
    pub(super) fn raw_value(&mut self) -> &'a [u8] {
        let mut length = 0;
        loop {
            match self.rest[length..] {
                [] | [b'=' | b',' | b'\n', ..] | [b'\r', b'\n', ..] => break,
                [b'\\', escaped, ..] if escaped != b'\n' => length += 2,
                _ => length += 1,
            }
        }
        let (value, rest) = self.rest.split_at(length);
        self.rest = rest;
        value
    }

    #[cold]
    pub(super) fn expected(self, what: &str) -> Problem {
        match self.rest.split(|&byte| byte == b'\n').next().unwrap_or_default() {
            [] | [b'\r'] => format!("expected {what}, but the line ends"),
            found => format!("expected {what}, found `{}`", quote(found)),
        }
    }
}

/// How many digits `bytes` starts with, and their value.
#[inline(always)]
fn leading_digits(bytes: [u8; 8]) -> (usize, u64) {
    const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
    let values = u64::from_le_bytes(bytes) ^ (EACH_BYTE * u64::from(b'0'));
    let above_nine = (values.wrapping_add(EACH_BYTE * (0x80 - 10)) | values) & (EACH_BYTE * 0x80);
    let length = above_nine.trailing_zeros() / 8;
    // Shifting fills the front with zeros. Each step then joins neighbours: into pairs, fours, and all eight.
    let digits = values.unbounded_shl(64 - 8 * length);
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    (length as usize, fours.wrapping_mul(10_000 << 32 | 1) >> 32)
}

/// Reads a value from its escaped spelling.
pub(super) fn parse(kind: Type, raw: &[u8]) -> Result<Value, Problem> {
    if kind.held() != Type::String {
        let value = str::from_utf8(raw).ok().and_then(|text| Value::parse(kind, text));
        return value.ok_or_else(|| format!("`{}` is not a value of type {}", quote(raw), kind.name()));
    }
    if !raw.contains(&b'\\') {
        return Ok(Value::from_bytes(raw));
    }
    let mut text = Vec::with_capacity(raw.len());
    let mut bytes = raw.iter().copied();
    while let Some(byte) = bytes.next() {
        let meant =
            if byte == b'\\' { bytes.next().map(|next| if next == b'n' { b'\n' } else { next }) } else { Some(byte) };
        text.extend(meant);
    }
    Ok(Value::from_bytes(&text))
}

fn quote(text: &[u8]) -> Value {
    Value::from_bytes(&text[..text.len().min(QUOTED_LENGTH)])
}
