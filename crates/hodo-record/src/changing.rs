//! Writes the [later values of metadata](hodo_format::changing).

use std::sync::atomic::Ordering::{Relaxed, Release};

use foldhash::HashMap;
use hodo_format::changing::{Place, encode};
use hodo_format::layout::header;
use hodo_format::record::{Entry, Record};

use crate::mapping::Words;
use crate::store::{Full, Store};

/// By attribute, both copies and the next serial number.
#[derive(Default)]
pub struct Places(HashMap<u32, (Words, u64)>);

impl Places {
    /// If it fails, the part has counted the loss.
    pub fn write(&mut self, store: &mut Store, &Entry { attribute, ref value }: &Entry) -> Result<(), Full> {
        let (copies, serial) = self.0.entry(attribute).or_default();
        let new = encode(*serial, value);
        if copies.len() < 2 * new.len() {
            let room = new.len().next_power_of_two();
            let lost = store.header_word(header::LOST_RECORDS);
            let (offset, words) = store.words(2 * room).inspect_err(|Full| _ = lost.fetch_add(1, Relaxed))?;
            store.append(&Record::Changing(Place { attribute, offset, words: room as u32 }))?;
            *copies = words;
        }
        let copy = &copies[*serial as usize % 2 * (copies.len() / 2)..];
        copy.iter().zip(new).rev().for_each(|(to, word)| to.store(word, Release));
        *serial += 1;
        Ok(())
    }
}
