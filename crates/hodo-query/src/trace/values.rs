//! A thread's values outside the path.

use hodo_format::log::Note;
use hodo_format::record::Entry;
use smallvec::{SmallVec, smallvec};

/// Oldest first.
#[derive(Default)]
pub(super) struct Values(Vec<(u32, SmallVec<[u8; 16]>)>);

impl Values {
    /// The attribute's innermost value.
    pub fn top(&self, attribute: u32) -> Option<&[u8]> {
        self.0.iter().rfind(|(known, _)| *known == attribute).map(|(_, value)| &value[..])
    }

    /// The attributes that have a value.
    pub fn attributes(&self) -> SmallVec<[u32; 4]> {
        let mut attributes: SmallVec<[u32; 4]> = self.0.iter().map(|(attribute, _)| *attribute).collect();
        attributes.sort_unstable();
        attributes.dedup();
        attributes
    }

    /// Returns the attributes that changed.
    pub fn apply(&mut self, note: &Note<'_>) -> SmallVec<[u32; 4]> {
        match *note {
            Note::Push(attribute, value) => self.change(attribute, false, Some(value)),
            Note::Set(attribute, value) => self.change(attribute, true, Some(value)),
            Note::Pop(attribute) => self.change(attribute, true, None),
            Note::Context(ref entries) => self.replace(entries),
            _ => SmallVec::new(),
        }
    }

    fn change(&mut self, attribute: u32, pops: bool, value: Option<&[u8]>) -> SmallVec<[u32; 4]> {
        let top = self.0.iter().rposition(|(known, _)| *known == attribute).filter(|_| pops);
        let removed = top.map(|index| self.0.remove(index));
        self.0.extend(value.map(|value| (attribute, SmallVec::from_slice(value))));
        if removed.is_some() || value.is_some() { smallvec![attribute] } else { SmallVec::new() }
    }

    fn replace(&mut self, entries: &[Entry]) -> SmallVec<[u32; 4]> {
        let new = Self(entries.iter().map(|it| (it.attribute, SmallVec::from_slice(&it.value))).collect());
        let old = std::mem::replace(self, new);
        let mut changed = old.attributes();
        changed.extend(self.attributes().into_iter().filter(|&attribute| old.top(attribute).is_none()));
        changed.retain(|attribute| old.top(*attribute) != self.top(*attribute));
        changed
    }
}
