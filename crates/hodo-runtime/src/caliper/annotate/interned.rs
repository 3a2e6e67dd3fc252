//! Bytes that last as long as the process, for C code to point at. Finding and adding them takes no lock.

use std::ffi::c_char;
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU32, Ordering};

use foldhash::fast::FixedState;
use hodo_record::Attribute;
use once_cell::race::OnceBox;

const ROOT_BITS: u32 = 8;
const BRANCH_BITS: u32 = 2;

/// A trie over the bits of a hash. It only grows, so a reader can never see it change shape.
static ROOTS: [OnceBox<Interned>; 1 << ROOT_BITS] = [const { OnceBox::new() }; 1 << ROOT_BITS];

/// The one lasting copy of some bytes.
pub struct Interned {
    terminated: Box<[u8]>,
    hash: u64,
    /// The attribute with this name.
    pub attribute: Memo,
    /// The attribute that numbers the iterations of the loop with this name.
    pub iteration: Memo,
    branches: [OnceBox<Interned>; 1 << BRANCH_BITS],
}

impl Interned {
    pub fn of(bytes: &[u8]) -> &'static Self {
        let hash = FixedState::default().hash_one(bytes);
        let mut place = &ROOTS[hash as usize % ROOTS.len()];
        let mut route = hash.rotate_right(ROOT_BITS);
        loop {
            let found = place.get_or_init(|| Box::new(Self::new(bytes, hash)));
            if found.hash == hash && found.bytes() == bytes {
                return found;
            }
            place = &found.branches[route as usize % found.branches.len()];
            route = route.rotate_right(BRANCH_BITS);
        }
    }

    fn new(bytes: &[u8], hash: u64) -> Self {
        let terminated = [bytes, &[0]].concat().into();
        Self { terminated, hash, attribute: Memo::new(), iteration: Memo::new(), branches: Default::default() }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.terminated[..self.terminated.len() - 1]
    }

    pub fn as_c_string(&self) -> *const c_char {
        self.terminated.as_ptr().cast()
    }

    pub fn to_text(&self) -> String {
        String::from_utf8_lossy(self.bytes()).into_owned()
    }
}

/// Remembers an attribute, so that only its first use takes the recorder's lock.
pub struct Memo(AtomicU32);

impl Memo {
    pub const fn new() -> Self {
        Self(AtomicU32::new(u32::MAX))
    }

    #[inline]
    pub fn get_or(&self, find: impl FnOnce() -> Option<&'static Attribute>) -> Option<&'static Attribute> {
        Attribute::get(self.0.load(Ordering::Acquire))
            .or_else(|| find().inspect(|attribute| self.0.store(attribute.id, Ordering::Release)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_agree_on_one_copy_of_each_text() {
        let intern_all = || (0..5000).map(|number| Interned::of(format!("name {number}").as_bytes())).collect();
        let [first, second]: [Vec<_>; 2] =
            [std::thread::spawn(intern_all), std::thread::spawn(intern_all)].map(|thread| thread.join().unwrap());
        for (number, (one, other)) in first.into_iter().zip(second).enumerate() {
            assert!(std::ptr::eq(one, other));
            assert_eq!(one.to_text(), format!("name {number}"));
        }
    }
}
