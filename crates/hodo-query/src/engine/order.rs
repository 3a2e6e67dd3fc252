//! ORDER BY: turns a row into bytes that sort as the row should.

use crate::table::{Digits, join};
use crate::{Column, Context, Entry, Format, QuerySpec, Value};

const MISSING: u8 = 0;
const NUMBER: u8 = 1;
const TEXT: u8 = 2;

pub(super) struct Order {
    keys: Vec<Key>,
    /// A tree ranks a branch by its first row, which must not be one that lacks the key.
    missing_last: bool,
}

struct Key {
    name: String,
    descending: bool,
    column: Option<Column>,
}

impl Order {
    pub(super) fn new(spec: &QuerySpec) -> Self {
        let keys = spec.order_by.iter().map(|key| Key {
            name: spec.unaliased(&key.name).into(),
            descending: key.descending,
            column: None,
        });
        Self { keys: keys.collect(), missing_last: matches!(spec.format, Some(Format::Tree { .. })) }
    }

    pub(super) fn resolve_names(&mut self, context: &Context) {
        for key in self.keys.iter_mut().filter(|key| key.column.is_none()) {
            key.column = context.column(&key.name);
        }
    }

    pub(super) fn append_key(&self, context: &Context, row: &[Entry], bytes: &mut Vec<u8>) {
        for key in &self.keys {
            let start = bytes.len();
            match key.column.map(|column| context.levels(row, column)).unwrap_or_default().as_slice() {
                [] if self.missing_last && !key.descending => bytes.push(!MISSING),
                [] => bytes.push(MISSING),
                [Value::Text(text)] => append_text(text, bytes),
                [number] => {
                    let (rounded, rest) = number.magnitude();
                    bytes.push(NUMBER);
                    bytes.extend_from_slice(&rounded.to_be_bytes());
                    bytes.extend_from_slice(&(rest ^ i16::MIN).to_be_bytes());
                }
                levels => {
                    let mut text = String::new();
                    join(levels, Digits::Shortest, &mut text);
                    append_text(&text, bytes);
                }
            }
            if key.descending {
                bytes[start..].iter_mut().for_each(|byte| *byte = !*byte);
            }
        }
    }
}

/// UTF-8 has no byte 255, so adding one to each leaves 0 free to end the text.
fn append_text(text: &str, bytes: &mut Vec<u8>) {
    bytes.push(TEXT);
    bytes.extend(text.bytes().map(|byte| byte + 1));
    bytes.push(0);
}
