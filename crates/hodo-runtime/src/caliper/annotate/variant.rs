//! `cali_variant_t`, and how its values become the recorder's.
#![allow(unsafe_code)]

use std::borrow::Cow;

use hodo_format::record::{Entry, Kind};
use hodo_record::Attribute;

use super::interned::Interned;
use super::types::{self, TypeNumber};
use super::{Id, attributes};

/// A typed value of C code's. One that holds text or bytes borrows them.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Variant {
    /// The type in the low byte. For text and bytes, three of them follow as a hash, and then their length.
    pub(super) head: u64,
    /// The number, or the address of the bytes.
    pub(super) word: u64,
}

/// A value with its type, held the way the recorder holds it.
#[derive(Clone, Copy)]
pub enum Typed<'a> {
    Word(Kind, [u8; 8]),
    Bytes(Kind, &'a [u8]),
}

impl Variant {
    pub fn word(kind: Kind, word: u64) -> Self {
        Self { head: types::number(kind).into(), word }
    }

    /// Whoever gets the result must not use it for longer than `bytes`.
    pub(super) fn borrowing(kind: Kind, bytes: &[u8]) -> Self {
        let hash = match bytes {
            [] => 0,
            [first, ..] => u32::from_be_bytes([*first, bytes[bytes.len() / 2], bytes[bytes.len() - 1], 0]),
        };
        let head = (bytes.len() as u64) << 32 | u64::from(hash | types::number(kind));
        Self { head, word: bytes.as_ptr().expose_provenance() as u64 }
    }

    /// A value from the recorder. Its text is terminated, and lasts as long as the process.
    pub fn lasting(kind: Kind, value: &[u8]) -> Self {
        match kind {
            Kind::Text | Kind::Bytes => Self::borrowing(kind, Interned::of(value).bytes()),
            _ => value.try_into().map(|word| Self::word(kind, u64::from_le_bytes(word))).unwrap_or_default(),
        }
    }

    pub fn type_number(&self) -> TypeNumber {
        (self.head as u8).into()
    }

    /// Nothing for an empty variant.
    pub fn typed(&self) -> Option<Typed<'_>> {
        let kind = types::kind(self.type_number())?;
        Some(match kind {
            Kind::Text | Kind::Bytes if self.word == 0 => Typed::Bytes(kind, &[]),
            Kind::Text | Kind::Bytes => {
                let (start, length) = (std::ptr::with_exposed_provenance(self.word as usize), self.head >> 32);
                // SAFETY: a variant comes from `borrowing`, or from C code that the header holds to the same rule.
                Typed::Bytes(kind, unsafe { std::slice::from_raw_parts(start, length as usize) })
            }
            // C code sets only the narrow member of the union.
            Kind::Bool => Typed::word(kind, (self.word as u8 != 0).into()),
            Kind::Type => Typed::word(kind, (self.word as u32).into()),
            _ => Typed::word(kind, self.word),
        })
    }

    /// This value as one of the attribute `id`. If it cannot be one, a measured program is told.
    pub fn entry(&self, id: Id) -> Option<Entry> {
        let attribute = attributes::known(id)?;
        Some(Entry { attribute: attribute.id, value: self.typed()?.value_of(attribute)?.into_owned() })
    }
}

impl<'a> Typed<'a> {
    pub const TRUE: Self = Self::word(Kind::Bool, 1);

    pub const fn word(kind: Kind, word: u64) -> Self {
        Self::Word(kind, word.to_le_bytes())
    }

    pub fn int(value: impl Into<i64>) -> Self {
        Self::word(Kind::Int, value.into().cast_unsigned())
    }

    pub fn float(value: f64) -> Self {
        Self::word(Kind::Float, value.to_bits())
    }

    pub fn text(bytes: &'a [u8]) -> Self {
        Self::Bytes(Kind::Text, bytes)
    }

    pub fn kind(&self) -> Kind {
        match self {
            Self::Word(kind, _) | Self::Bytes(kind, _) => *kind,
        }
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Word(_, word) => word,
            Self::Bytes(_, bytes) => bytes,
        }
    }

    /// A number's whole part.
    pub fn to_whole(self) -> Option<i128> {
        match self {
            Self::Bytes(..) | Self::Word(Kind::Pointer, _) => None,
            Self::Word(Kind::Int, word) => Some(i64::from_le_bytes(word).into()),
            Self::Word(Kind::Float, word) => Some(f64::from_le_bytes(word)).filter(|x| !x.is_nan()).map(|x| x as i128),
            Self::Word(_, word) => Some(u64::from_le_bytes(word).into()),
        }
    }

    pub fn to_float(self) -> Option<f64> {
        match self {
            Self::Word(Kind::Float, word) => Some(f64::from_le_bytes(word)),
            _ => self.to_whole().map(|whole| whole as f64),
        }
    }

    /// The bytes that stand for this value in `attribute`. If there are none, a measured program is told.
    #[inline]
    pub fn value_of(&self, attribute: &Attribute) -> Option<Cow<'_, [u8]>> {
        match self {
            // Some programs count the terminator.
            Self::Bytes(Kind::Text, [text @ .., 0]) if attribute.definition.kind == Kind::Text => Some(text.into()),
            _ if self.kind() == attribute.definition.kind => Some(self.bytes().into()),
            _ => self.convert_or_warn(attribute).map(Cow::Owned),
        }
    }

    #[cold]
    fn convert_or_warn(self, attribute: &Attribute) -> Option<Vec<u8>> {
        let definition = &attribute.definition;
        let converted = self.convert(definition.kind);
        if converted.is_none() {
            let [given, wanted] = [self.kind(), definition.kind].map(|kind| types::name(types::number(kind)));
            hodo_record::warn_if_measuring(|| {
                format!("a {given:?} value was ignored: it does not fit {:?}, of type {wanted:?}", definition.name)
            });
        }
        converted
    }

    fn convert(self, kind: Kind) -> Option<Vec<u8>> {
        let word = match (self, kind) {
            (_, Kind::Bytes) => return Some(self.bytes().into()),
            (_, Kind::Text) => return Some(attributes::unnamed(self.kind()).display(self.bytes()).into()),
            (Self::Bytes(Kind::Text, text), _) => return Self::parse(text)?.convert(kind),
            (_, Kind::Float) => self.to_float()?.to_bits(),
            (_, Kind::Int) => i64::try_from(self.to_whole()?).ok()?.cast_unsigned(),
            (_, Kind::Bool) => (self.to_whole()? != 0).into(),
            _ => self.to_whole()?.try_into().ok()?,
        };
        Some(word.to_le_bytes().into())
    }

    fn parse(text: &[u8]) -> Option<Self> {
        let text = str::from_utf8(text).ok()?;
        let unsigned = || text.parse().map(|word| Self::word(Kind::Uint, word));
        text.parse::<i64>().map(Self::int).or_else(|_| unsigned()).ok().or_else(|| text.parse().ok().map(Self::float))
    }
}

/// The entries of two parallel C arrays, without those that [`Variant::entry`] refuses.
///
/// # Safety
/// Each array must be null or hold `count` items.
pub unsafe fn entries(count: std::ffi::c_int, ids: *const Id, values: *const Variant) -> Vec<Entry> {
    let count = if ids.is_null() || values.is_null() { 0 } else { count.try_into().unwrap_or(0) };
    // SAFETY: the caller's promise.
    let pair = |index| unsafe { (ids.add(index).read(), values.add(index).read()) };
    (0..count).map(pair).filter_map(|(id, value)| value.entry(id)).collect()
}
