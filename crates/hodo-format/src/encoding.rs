//! The numbers and values that records and logs consist of, in postcard's encoding.

use serde::Deserialize;

use crate::Error;

/// A number in groups of seven bits, lowest first.
pub(crate) struct Varint(pub u64);

impl Varint {
    #[inline(always)]
    pub(crate) fn for_each(self, mut put: impl FnMut(u8)) {
        let mut rest = self.0;
        while rest >= 0x80 {
            put(rest as u8 | 0x80);
            rest >>= 7;
        }
        put(rest as u8);
    }
}

/// Takes one postcard value from the front of `bytes`.
#[inline]
pub(crate) fn take<'a, T: Deserialize<'a>>(bytes: &mut &'a [u8]) -> Result<T, Error> {
    let (value, rest) = postcard::take_from_bytes(bytes).map_err(|_| Error::Damaged("an entry cannot be decoded"))?;
    *bytes = rest;
    Ok(value)
}

/// Like [`take`], but quick for the short numbers that most of a log consists of.
#[inline(always)]
pub(crate) fn take_number<'a, T: From<u16> + Deserialize<'a>>(bytes: &mut &'a [u8]) -> Result<T, Error> {
    let (number, rest) = match *bytes {
        [low @ ..0x80, rest @ ..] => (u16::from(*low), rest),
        [low, high @ ..0x80, rest @ ..] => (u16::from(low & 0x7f) | u16::from(*high) << 7, rest),
        _ => return take(bytes),
    };
    *bytes = rest;
    Ok(number.into())
}

/// Splits off some bytes that follow their length.
#[inline(always)]
pub(crate) fn take_bytes<'a>(bytes: &mut &'a [u8]) -> Result<&'a [u8], Error> {
    let length: usize = take_number(bytes)?;
    bytes.split_off(..length).ok_or(Error::Damaged("an entry cannot be decoded"))
}
