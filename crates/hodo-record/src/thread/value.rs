use std::ffi::c_char;

/// An attribute's value as a caller holds it. Values are compared by content, because callers reuse buffers.
pub trait Value {
    /// The bytes.
    fn bytes(&self) -> &[u8];

    /// Whether it equals `kept`. A C string can tell without finding its length first.
    #[inline(always)]
    fn equals(&self, kept: &Kept) -> bool {
        self.bytes() == kept.bytes()
    }

    /// Like [`Self::equals`], but it may say no wherever it would have to call a function.
    #[inline(always)]
    fn plainly_equals(&self, kept: &Kept) -> bool {
        self.equals(kept)
    }
}

impl Value for [u8] {
    #[inline(always)]
    fn bytes(&self) -> &[u8] {
        self
    }
}

impl Value for &[u8] {
    #[inline(always)]
    fn bytes(&self) -> &[u8] {
        self
    }
}

/// The recorder's copy of a value, followed by a zero byte. A short one needs no memory access of its own.
pub struct Kept {
    short: [u8; Self::SHORT],
    long: Option<Box<Long>>,
}

/// A value that does not fit, or that holds a zero byte itself.
struct Long {
    holds_zero: bool,
    bytes: Box<[u8]>,
}

impl Kept {
    /// The size of a short value, with the zero bytes after it.
    pub const SHORT: usize = 16;

    pub(crate) fn new(value: &[u8]) -> Self {
        let holds_zero = value.contains(&0);
        let long = (holds_zero || value.len() >= Self::SHORT)
            .then(|| Box::new(Long { holds_zero, bytes: [value, &[0]].concat().into() }));
        Self { short: std::array::from_fn(|index| value.get(index).copied().unwrap_or(0)), long }
    }

    /// The value.
    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        match &self.long {
            None => &self.short[..Self::SHORT - u128::from_le_bytes(self.short).leading_zeros() as usize / 8],
            Some(long) => &long.bytes[..long.bytes.len() - 1],
        }
    }

    /// The value as a terminated string, unless it holds a zero byte itself.
    #[inline(always)]
    pub fn c_string(&self) -> Option<*const c_char> {
        match &self.long {
            None => Some(self.short.as_ptr().cast()),
            Some(long) => (!long.holds_zero).then_some(long.bytes.as_ptr().cast()),
        }
    }

    /// The value and at least one zero byte after it, if it is that short.
    #[inline(always)]
    pub fn short(&self) -> Option<&[u8; Self::SHORT]> {
        self.long.is_none().then_some(&self.short)
    }

    /// The value and its terminator, if that is over [`Self::SHORT`] bytes with no other zero.
    #[inline(always)]
    pub fn long(&self) -> Option<&[u8]> {
        self.long.as_deref().filter(|long| !long.holds_zero).map(|long| &*long.bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_of_every_kind_are_kept_whole() {
        for value in [&b""[..], b"a", b"fifteen letters", b"sixteen letters!", b"\0", b"a\0b", b"\x01\0\0\0"] {
            let kept = Kept::new(value);
            assert_eq!(kept.bytes(), value);
            assert_eq!(kept.c_string().is_some(), !value.contains(&0));
        }
    }
}
