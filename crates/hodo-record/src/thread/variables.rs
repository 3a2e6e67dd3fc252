use hodo_format::log::Note;
use hodo_format::record::{Entry, property};
use smallvec::SmallVec;

use crate::Attribute;

/// A change to an attribute outside the call path.
#[derive(Clone, Copy)]
pub enum Change<'a> {
    Push(&'a [u8]),
    Set(&'a [u8]),
    Pop,
}

impl<'a> Change<'a> {
    pub fn note(self, attribute: u32) -> Note<'a> {
        match self {
            Self::Push(value) => Note::Push(attribute, value),
            Self::Set(value) => Note::Set(attribute, value),
            Self::Pop => Note::Pop(attribute),
        }
    }
}

/// The values of attributes outside the call path, oldest first.
#[derive(Clone, Default)]
pub struct Variables(Vec<(&'static Attribute, SmallVec<[u8; 16]>)>);

impl Variables {
    /// Returns false, and changes nothing, for the end of an attribute that has no value.
    pub fn apply(&mut self, attribute: &'static Attribute, change: Change<'_>) -> bool {
        let top = || self.0.iter().rposition(|(known, _)| known.id == attribute.id);
        match change {
            Change::Push(value) => self.0.push((attribute, SmallVec::from_slice(value))),
            Change::Set(value) => match top() {
                Some(index) => self.0[index].1 = SmallVec::from_slice(value),
                None => self.0.push((attribute, SmallVec::from_slice(value))),
            },
            Change::Pop => return top().map(|index| self.0.remove(index)).is_some(),
        }
        true
    }

    pub fn top(&self, attribute: &Attribute) -> Option<&[u8]> {
        self.0.iter().rfind(|(known, _)| known.id == attribute.id).map(|(_, value)| &value[..])
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        self.0.iter().map(|(attribute, value)| Entry { attribute: attribute.id, value: value.to_vec() })
    }

    /// The values by which statistics are kept apart.
    pub fn tags(&self) -> impl Iterator<Item = Entry> {
        let hidden = |index: usize, attribute: &Attribute| {
            attribute.has(property::AS_VALUE) && self.0[index + 1..].iter().any(|(later, _)| later.id == attribute.id)
        };
        let chosen =
            self.0.iter().enumerate().filter(move |(index, (known, _))| known.tagged() && !hidden(*index, known));
        chosen.map(|(_, (attribute, value))| Entry { attribute: attribute.id, value: value.to_vec() })
    }
}
