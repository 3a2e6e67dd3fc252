use std::hash::Hash;

use foldhash::HashMap;

/// Numbers distinct keys in the order of their first appearance, and keeps an item for each.
#[derive(Debug)]
pub struct Interner<K, T = K> {
    numbers: HashMap<K, usize>,
    /// The items, by number.
    pub items: Vec<T>,
}

impl<K, T> Default for Interner<K, T> {
    fn default() -> Self {
        Self { numbers: HashMap::default(), items: Vec::new() }
    }
}

impl<K: Hash + Eq, T> Interner<K, T> {
    /// For a tree: number 0 is a root that no key leads to.
    pub fn with_root(root: T) -> Self {
        Self { numbers: HashMap::default(), items: vec![root] }
    }

    /// The key's number. If the key is new, `make` gives its item.
    pub fn number_with(&mut self, key: K, make: impl FnOnce(&K) -> T) -> usize {
        *self.numbers.entry(key).or_insert_with_key(|key| {
            self.items.push(make(key));
            self.items.len() - 1
        })
    }

    /// The key's number, if it has one.
    pub fn find(&self, key: &K) -> Option<usize> {
        self.numbers.get(key).copied()
    }

    /// The numbers by key, and the items.
    pub fn into_parts(self) -> (HashMap<K, usize>, Vec<T>) {
        (self.numbers, self.items)
    }

    /// The key's item. If the key is new, `make` gives it.
    pub fn item_with(&mut self, key: K, make: impl FnOnce(&K) -> T) -> &mut T {
        let number = self.number_with(key, make);
        &mut self.items[number]
    }
}

impl<K: Hash + Eq + Clone> Interner<K> {
    /// The number of a key that is its own item.
    pub fn number(&mut self, key: K) -> usize {
        self.number_with(key, K::clone)
    }
}
