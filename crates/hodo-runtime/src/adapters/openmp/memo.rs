//! What has been found out about addresses of code. It takes no lock, which a fork could leave held.

use once_cell::race::OnceBox;

/// A tree whose branches follow the bits of a hash.
pub struct Memo<T>(OnceBox<Entry<T>>);

struct Entry<T> {
    address: usize,
    value: T,
    others: [Memo<T>; 4],
}

impl<T> Memo<T> {
    pub const fn new() -> Self {
        Self(OnceBox::new())
    }

    /// Threads that ask at the same time may each call `find`.
    pub fn get(&self, address: usize, find: impl Fn() -> T) -> &T {
        let (mut memo, mut hash) = (self, (address as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        loop {
            let new = || Box::new(Entry { address, value: find(), others: [const { Self::new() }; 4] });
            let entry = memo.0.get_or_init(new);
            if entry.address == address {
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
