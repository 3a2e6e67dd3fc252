//! What has been found out about addresses or names. It takes no lock, which a fork could leave held.

use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash};

use foldhash::fast::FixedState;
use once_cell::race::OnceBox;

/// A tree whose branches follow the bits of a hash. Nothing in it moves or goes.
pub struct Memo<T, K = usize>(OnceBox<Entry<T, K>>);

struct Entry<T, K> {
    key: K,
    value: T,
    others: [Memo<T, K>; 4],
}

impl<T> Memo<T> {
    /// Threads that ask at the same time may each call `find`.
    pub fn get(&self, address: usize, find: impl Fn() -> T) -> &T {
        self.get_by(&address, |_| find())
    }
}

impl<T, K> Memo<T, K> {
    pub const fn new() -> Self {
        Self(OnceBox::new())
    }

    /// [`Memo::get`] for any key. `find` gets the copy of it that is kept with its result.
    pub fn get_by<Q>(&self, wanted: &Q, find: impl Fn(&K) -> T) -> &T
    where
        Q: Hash + Eq + ToOwned<Owned = K> + ?Sized,
        K: Borrow<Q>,
    {
        let (mut memo, mut hash) = (self, FixedState::default().hash_one(wanted));
        loop {
            let entry = memo.0.get_or_init(|| {
                let key = wanted.to_owned();
                Box::new(Entry { value: find(&key), key, others: [const { Self::new() }; 4] })
            });
            if entry.key.borrow() == wanted {
                return &entry.value;
            }
            hash = hash.rotate_left(2);
            memo = &entry.others[hash as usize % 4];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Memo;

    #[test]
    fn each_address_keeps_its_first_value() {
        let memo = Memo::new();
        (0..1000).for_each(|number| _ = memo.get(16 * number, || number));
        (0..1000).for_each(|number| assert_eq!(*memo.get(16 * number, || 0), number));
    }
}
