use std::ffi::c_char;

/// With its length and its tag, this fills three words.
const INLINE: usize = 21;

/// An attribute's value as a caller holds it. Values are compared by content, because callers reuse buffers.
pub trait Value {
    /// The bytes.
    fn bytes(&self) -> &[u8];

    /// Whether it equals `kept`. A C string can tell without finding its length first.
    #[inline(always)]
    fn equals(&self, kept: &Kept) -> bool {
        self.bytes() == kept.bytes()
    }
}

impl Value for [u8] {
    #[inline(always)]
    fn bytes(&self) -> &[u8] {
        self
    }
}

/// The recorder's copy of a value, followed by a zero byte. A short one needs no memory access of its own.
pub struct Kept(Storage);

enum Storage {
    Short { plain: bool, length: u8, bytes: [u8; INLINE] },
    Long { plain: bool, bytes: Box<[u8]> },
}

impl Kept {
    pub(crate) fn new(value: &[u8]) -> Self {
        let plain = !value.contains(&0);
        Self(if value.len() < INLINE {
            let bytes = std::array::from_fn(|index| value.get(index).copied().unwrap_or(0));
            Storage::Short { plain, length: value.len() as u8, bytes }
        } else {
            Storage::Long { plain, bytes: [value, &[0]].concat().into() }
        })
    }

    /// The value.
    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        match &self.0 {
            Storage::Short { length, bytes, .. } => &bytes[..usize::from(*length)],
            Storage::Long { bytes, .. } => &bytes[..bytes.len() - 1],
        }
    }

    /// The value as a terminated string, unless it holds a zero byte itself.
    #[inline(always)]
    pub fn c_string(&self) -> Option<*const c_char> {
        match &self.0 {
            Storage::Short { plain, bytes, .. } => plain.then_some(bytes.as_ptr().cast()),
            Storage::Long { plain, bytes } => plain.then_some(bytes.as_ptr().cast()),
        }
    }
}
