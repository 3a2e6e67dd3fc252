//! Reads the fields of a line. The text must end with a line break.

use super::Problem;
use crate::{Type, Value};

/// Characters of unexpected text that a message quotes.
const QUOTED_LENGTH: usize = 40;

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

    pub(super) fn eat_blank_line(&mut self) -> bool {
        let blanks = self.rest.iter().take_while(|byte| b" \t\r".contains(byte)).count();
        let is_blank = self.rest.get(blanks) == Some(&b'\n');
        if is_blank {
            self.rest = &self.rest[blanks + 1..];
        }
        is_blank
    }

    pub(super) fn skip_line(&mut self) {
        self.rest = memchr::memchr(b'\n', self.rest).map_or(&[], |end| &self.rest[end + 1..]);
    }

    #[inline]
    pub(super) fn id(&mut self) -> Result<u64, Problem> {
        self.digits().ok_or_else(|| self.expected("an id"))
    }

    /// Reads up to 19 digits, which cannot overflow.
    #[inline]
    fn digits(&mut self) -> Option<u64> {
        let mut number = 0u64;
        let mut length = 0;
        while let Some(digit @ 0..10) = self.rest.get(length).map(|byte| byte.wrapping_sub(b'0')) {
            number = number.wrapping_mul(10).wrapping_add(digit.into());
            length += 1;
        }
        (1..20).contains(&length).then(|| {
            self.rest = &self.rest[length..];
            number
        })
    }

    #[inline]
    pub(super) fn value(&mut self, kind: Type) -> Result<Value, Problem> {
        let start = self.rest;
        if matches!(kind, Type::UInt | Type::Int)
            && let Some(number) = self.digits().and_then(|number| i64::try_from(number).ok())
            && matches!(self.rest.first(), Some(b'=' | b',' | b'\n'))
        {
            return Ok(if kind == Type::Int { Value::Int(number) } else { Value::UInt(number as u64) });
        }
        self.rest = start;
        parse(kind, self.raw_value())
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
    pub(super) fn expected(&self, what: &str) -> Problem {
        match self.rest.split(|&byte| byte == b'\n').next().unwrap_or_default().trim_ascii_end() {
            [] => format!("expected {what}, but the line ends"),
            found => format!("expected {what}, found `{}`", quote(found)),
        }
    }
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
