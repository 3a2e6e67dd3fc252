/// Items for a few of many paths, in the order of their first use. Emptying it costs no more than filling it did.
#[derive(Debug, Default)]
pub struct ByPath<T> {
    /// For each path, one more than its place in `items`, or zero.
    places: Vec<u32>,
    items: Vec<(usize, T)>,
}

impl<T: Default> ByPath<T> {
    /// The path's item, if it has one.
    #[inline]
    pub fn get(&self, path: usize) -> Option<&T> {
        Some(&self.items[self.places.get(path)?.checked_sub(1)? as usize].1)
    }

    /// The path's item, which is made if need be.
    #[inline]
    pub fn at(&mut self, path: usize) -> &mut T {
        if path >= self.places.len() {
            self.places.resize(path + 1, 0);
        }
        if self.places[path] == 0 {
            self.items.push((path, T::default()));
            self.places[path] = self.items.len() as u32;
        }
        &mut self.items[self.places[path] as usize - 1].1
    }

    /// The paths with their items.
    pub fn items(&self) -> &[(usize, T)] {
        &self.items
    }

    /// Removes all items.
    pub fn clear(&mut self) {
        self.items.drain(..).for_each(|(path, _)| self.places[path] = 0);
    }
}
