//! Attributes and their values.

use serde::{Deserialize, Serialize};

/// How to read an attribute's values. Numbers are 8 little-endian bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// Text, usually UTF-8.
    Text,
    /// A signed integer.
    Int,
    /// An unsigned integer.
    Uint,
    /// A 64-bit float.
    Float,
    /// 0 or 1.
    Bool,
    /// An address.
    Address,
    /// The number of one of Caliper's types.
    Type,
    /// A pointer.
    Pointer,
    /// Opaque bytes.
    Bytes,
}

/// The bits of [`Attribute::properties`] that hodo acts on. The numbers are Caliper's.
pub mod property {
    /// Only the innermost value counts.
    pub const AS_VALUE: u32 = 1;
    /// The bits that hold the scope.
    pub const SCOPE_MASK: u32 = 60;
    /// All threads share the value.
    pub const SCOPE_PROCESS: u32 = 12;
    /// Each thread has its own value.
    pub const SCOPE_THREAD: u32 = 20;
    /// A change is not an event: the new value applies to the interval that is under way.
    pub const SKIP_EVENTS: u32 = 64;
    /// Tables leave the attribute out.
    pub const HIDDEN: u32 = 128;
    /// The values nest on the call path.
    pub const NESTED: u32 = 256;
    /// The value describes the whole run.
    pub const GLOBAL: u32 = 512;
    /// The values need not nest with those of other attributes.
    pub const UNALIGNED: u32 = 1024;
    /// The values are amounts that may be summed.
    pub const AGGREGATABLE: u32 = 2048;
}

/// A name for values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attribute {
    /// The name, unique in its part.
    pub name: String,
    /// The type of the values.
    pub kind: Kind,
    /// See [`property`].
    pub properties: u32,
    /// Facts about the attribute, such as a unit. They refer to earlier attributes.
    pub metadata: Vec<Entry>,
}

impl Attribute {
    /// One without metadata.
    pub fn new(name: impl Into<String>, kind: Kind, properties: u32) -> Self {
        Self { name: name.into(), kind, properties, metadata: Vec::new() }
    }

    /// A value of this attribute as text.
    pub fn display(&self, value: &[u8]) -> String {
        let word = value.try_into().map(u64::from_le_bytes);
        match (self.kind, word) {
            (Kind::Int, Ok(word)) => word.cast_signed().to_string(),
            (Kind::Uint | Kind::Type, Ok(word)) => word.to_string(),
            (Kind::Float, Ok(word)) => f64::from_bits(word).to_string(),
            (Kind::Bool, Ok(word)) => (word != 0).to_string(),
            (Kind::Address | Kind::Pointer, Ok(word)) => format!("{word:x}"),
            _ => String::from_utf8_lossy(value).into_owned(),
        }
    }
}

/// An attribute with a value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Entry {
    /// The attribute's number.
    pub attribute: u32,
    /// See [`Kind`].
    pub value: Vec<u8>,
}
