//! Attributes: the names that values are filed under.

use std::ops::BitOr;

use hodo_format::record::property;

use super::{Type, Value};

/// An attribute's place in its [`Context`](super::Context). Later attributes have greater ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AttributeId(pub(crate) u32);

impl AttributeId {
    /// A dense number from 0, for look-up tables.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Caliper's property bits (`CALI_ATTR_*`). Those without a name here are kept and written back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Properties(pub u32);

impl Properties {
    /// Values are stored in rows, not in the context tree.
    pub const AS_VALUE: Self = Self(property::AS_VALUE);
    /// Changing the value triggers no snapshot.
    pub const SKIP_EVENTS: Self = Self(property::SKIP_EVENTS);
    /// Left out of tables and JSON unless selected.
    pub const HIDDEN: Self = Self(property::HIDDEN);
    /// Part of the `path`.
    pub const NESTED: Self = Self(property::NESTED);
    /// Describes the whole run.
    pub const GLOBAL: Self = Self(property::GLOBAL);
    /// A metric that may be summed.
    pub const AGGREGATABLE: Self = Self(property::AGGREGATABLE);

    /// Whether any of the given bits is set.
    pub fn has(self, bits: Self) -> bool {
        self.0 & bits.0 != 0
    }
}

impl BitOr for Properties {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// A name with a type, properties and metadata.
#[derive(Clone, Debug, PartialEq)]
pub struct Attribute {
    /// Unique within a context.
    pub name: String,
    /// The declared type.
    pub kind: Type,
    /// How the attribute is stored and shown.
    pub properties: Properties,
    /// Facts about the attribute, such as its alias and unit, each filed under another attribute.
    pub metadata: Vec<(AttributeId, Value)>,
}

impl Attribute {
    /// The metadata that holds a name for people.
    pub const ALIAS: &str = "attribute.alias";
    /// The metadata that holds the unit.
    pub const UNIT: &str = "attribute.unit";

    /// An attribute without metadata.
    pub fn new(name: impl Into<String>, kind: Type, properties: Properties) -> Self {
        Self { name: name.into(), kind, properties, metadata: Vec::new() }
    }

    /// Whether the attribute is part of the `path`.
    pub fn is_nested(&self) -> bool {
        self.properties.has(Properties::NESTED)
    }

    /// Whether a table shows the attribute without being asked to.
    pub(crate) fn is_shown(&self) -> bool {
        !self.properties.has(Properties::HIDDEN | Properties::GLOBAL)
    }
}
