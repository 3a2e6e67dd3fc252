//! Values, their types, their order and their spellings.

use std::cmp::Ordering;
use std::fmt::{self, Write};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::push_decimal;

/// The declared type of an attribute, as in Caliper.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// Opaque bytes, held as text.
    Usr,
    /// A signed integer.
    Int,
    /// An unsigned integer.
    UInt,
    /// Text.
    String,
    /// An address.
    Addr,
    /// A floating-point number.
    Double,
    /// True or false.
    Bool,
    /// The name of a type, held as text.
    Type,
    /// A pointer, held as an address.
    Ptr,
}

impl Type {
    pub(crate) const ALL: [Self; 9] =
        [Self::Usr, Self::Int, Self::UInt, Self::String, Self::Addr, Self::Double, Self::Bool, Self::Type, Self::Ptr];

    /// Caliper's name for the type.
    pub fn name(self) -> &'static str {
        ["usr", "int", "uint", "string", "addr", "double", "bool", "type", "ptr"][self as usize]
    }

    /// The type of the values that an attribute of this type holds.
    pub(crate) fn held(self) -> Self {
        match self {
            Self::Usr | Self::Type => Self::String,
            Self::Ptr => Self::Addr,
            other => other,
        }
    }
}

/// One value. It carries its own type, since two inputs may declare one name differently.
///
/// Equality is identity: `Int(1)` is not `UInt(1)`, and a NaN equals itself. [`Value::compare`] goes by magnitude.
#[derive(Clone, Debug)]
pub enum Value {
    /// A signed integer.
    Int(i64),
    /// An unsigned integer.
    UInt(u64),
    /// A floating-point number.
    Double(f64),
    /// True or false.
    Bool(bool),
    /// An address, spelled in hexadecimal.
    Address(u64),
    /// Text.
    Text(Arc<str>),
}

impl Value {
    /// Text from bytes. Those that are not UTF-8 become `\xNN`, so that different names stay different.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self::Text(hodo_text::from_bytes(bytes).into())
    }

    /// Reads a value of the given type from its spelling.
    pub fn parse(kind: Type, text: &str) -> Option<Self> {
        match kind {
            Type::Int => text.parse().ok().map(Self::Int),
            Type::UInt => text.parse().ok().map(Self::UInt),
            Type::Double => text.parse().ok().map(Self::Double),
            Type::Addr | Type::Ptr => u64::from_str_radix(text.trim_start_matches("0x"), 16).ok().map(Self::Address),
            Type::Bool => match text.to_ascii_lowercase().as_str() {
                "true" | "t" | "1" => Some(Self::Bool(true)),
                "false" | "f" | "0" => Some(Self::Bool(false)),
                _ => None,
            },
            Type::String | Type::Usr | Type::Type => Some(text.into()),
        }
    }

    /// The type of this value.
    pub fn kind(&self) -> Type {
        match self {
            Self::Int(_) => Type::Int,
            Self::UInt(_) => Type::UInt,
            Self::Double(_) => Type::Double,
            Self::Bool(_) => Type::Bool,
            Self::Address(_) => Type::Addr,
            Self::Text(_) => Type::String,
        }
    }

    /// Whether this is an integer or a floating-point number.
    pub fn is_number(&self) -> bool {
        matches!(self, Self::Int(_) | Self::UInt(_) | Self::Double(_))
    }

    /// The nearest floating-point number, for anything but text.
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Int(number) => Some(number as f64),
            Self::UInt(number) | Self::Address(number) => Some(number as f64),
            Self::Double(number) => Some(number),
            Self::Bool(truth) => Some(f64::from(truth)),
            Self::Text(_) => None,
        }
    }

    /// The exact integer, for anything but text and floating-point numbers.
    pub fn as_integer(&self) -> Option<i128> {
        match *self {
            Self::Int(number) => Some(number.into()),
            Self::UInt(number) | Self::Address(number) => Some(number.into()),
            Self::Bool(truth) => Some(truth.into()),
            Self::Double(_) | Self::Text(_) => None,
        }
    }

    /// The text, if this is text.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// A total order: numbers of all types by exact magnitude, then NaN, then text by its bytes.
    pub fn compare(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::UInt(left), Self::UInt(right)) => left.cmp(right),
            (Self::Int(left), Self::Int(right)) => left.cmp(right),
            (Self::Text(left), Self::Text(right)) => left.cmp(right),
            (Self::Text(_), _) => Ordering::Greater,
            (_, Self::Text(_)) => Ordering::Less,
            _ => self.magnitude().cmp(&other.magnitude()),
        }
    }

    /// A pair that sorts as the number does: its nearest double's bits, and what rounding to that lost.
    pub(crate) fn magnitude(&self) -> (u64, i16) {
        let Some(rounded) = self.as_f64().filter(|number| !number.is_nan()) else { return (u64::MAX, 0) };
        // Adding zero turns -0 into 0.
        let bits = (rounded + 0.0).to_bits();
        let ordered = if bits >> 63 == 1 { !bits } else { bits | 1 << 63 };
        let inexact = self.as_integer().filter(|integer| integer.unsigned_abs() >> f64::MANTISSA_DIGITS != 0);
        (ordered, inexact.map_or(0, |integer| (integer - rounded as i128) as i16))
    }

    /// Adds a number to this one. Integers stay exact until they overflow, and then go on as doubles.
    #[inline]
    pub(crate) fn add(&mut self, other: &Self) {
        match (&mut *self, other) {
            (Self::UInt(sum), &Self::UInt(term)) if sum.checked_add(term).is_some() => *sum += term,
            (Self::Int(sum), &Self::Int(term)) if sum.checked_add(term).is_some() => *sum += term,
            (Self::Double(sum), Self::Double(term)) => *sum += term,
            _ => *self = self.mixed_sum(other),
        }
    }

    #[cold]
    fn mixed_sum(&self, other: &Self) -> Self {
        let exact = self.as_integer().zip(other.as_integer()).map(|(left, right)| left + right);
        let fitted =
            exact.and_then(|sum| sum.try_into().map(Self::Int).or_else(|_| sum.try_into().map(Self::UInt)).ok());
        fitted.unwrap_or_else(|| Self::Double(self.as_f64().unwrap_or(0.0) + other.as_f64().unwrap_or(0.0)))
    }

    /// Appends the value's spelling.
    pub(crate) fn spell(&self, digits: Digits, text: &mut String) {
        match *self {
            Self::Int(number) => {
                if number < 0 {
                    text.push('-');
                }
                push_decimal(number.unsigned_abs(), text);
            }
            Self::UInt(number) => push_decimal(number, text),
            Self::Double(number) => spell_double(number, digits, text),
            Self::Bool(truth) => text.push_str(if truth { "true" } else { "false" }),
            Self::Address(address) => write!(text, "{address:x}").expect("a string takes any text"),
            Self::Text(ref own) => text.push_str(own),
        }
    }

    /// What tells values of one type apart, text aside.
    pub(crate) fn bits(&self) -> u64 {
        match *self {
            Self::Int(number) => number as u64,
            Self::UInt(number) | Self::Address(number) => number,
            Self::Double(number) => number.to_bits(),
            Self::Bool(truth) => truth.into(),
            Self::Text(ref text) => text.len() as u64,
        }
    }
}

/// How a floating-point number is spelled.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Digits {
    /// The fewest that read back as the same number.
    Shortest,
    /// Caliper's six decimals, and more if the number needs them to read back the same.
    Exact,
    /// Rounded to six decimals, for columns that people read.
    Six,
}

fn spell_double(number: f64, digits: Digits, text: &mut String) {
    if number.is_nan() {
        return text.push_str("nan");
    }
    if digits == Digits::Six {
        return write!(text, "{number:.6}").expect("a string takes any text");
    }
    let mut buffer = ryu::Buffer::new();
    let shortest = buffer.format(number);
    text.push_str(shortest);
    if digits == Digits::Exact
        && let Some((_, decimals)) = shortest.split_once('.').filter(|(_, decimals)| !decimals.contains('e'))
    {
        text.extend(std::iter::repeat_n('0', 6usize.saturating_sub(decimals.len())));
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.spell(Digits::Shortest, &mut text);
        formatter.pad(&text)
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.kind() == other.kind() && self.bits() == other.bits() && self.as_str() == other.as_str()
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Text(text) => text.hash(state),
            other => other.bits().hash(state),
        }
    }
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Value {
            fn from(source: $source) -> Self {
                Self::$variant(source.into())
            }
        }
    )*};
}

value_from!(i64 => Int, u64 => UInt, f64 => Double, bool => Bool, &str => Text, String => Text);
