//! Metadata whose value has changed. It goes on changing in place, so that a loop cannot fill the disk with it.
//!
//! There are two copies, which the writer fills in turn: a kill, or a reader's haste, spoils only one. Each is a
//! checksum of its other words, a serial number, the value's length in bytes, and the value, filled up with zeros.

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::cells::CellReader;
use crate::error::require;
use crate::record::Entry;

/// Where the later values of an attribute lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// The attribute.
    pub attribute: u32,
    /// The offset of the first copy. The second follows it.
    pub offset: u64,
    /// How many words each has room for.
    pub words: u32,
}

/// The words of a copy.
pub fn encode(serial: u64, value: &[u8]) -> Vec<u64> {
    let word = |bytes: &[u8]| bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
    let mut words: Vec<_> = [0, serial, value.len() as u64].into_iter().chain(value.chunks(8).map(word)).collect();
    // Starting from a serial number's value would make a checksum of zero, which an unwritten word has too.
    let mix = |sum: u64, word: &u64| (sum ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(32);
    words[0] = words[1..].iter().fold(u64::MAX, mix);
    words
}

/// The serial number and the value of a copy that is whole.
fn decode(copy: &[[u8; 8]]) -> Option<(u64, &[u8])> {
    let (head, rest) = copy.split_first_chunk()?;
    let [checksum, serial, length] = head.map(u64::from_le_bytes);
    let value = rest.as_flattened().get(..length.try_into().ok()?)?;
    (encode(serial, value)[0] == checksum).then_some((serial, value))
}

fn latest(copies: &[[u8; 8]]) -> Option<&[u8]> {
    let (first, second) = copies.split_at(copies.len() / 2);
    decode(first).max(decode(second)).map(|(_, value)| value)
}

/// The latest value in each place.
pub(crate) fn read(places: &[Place], reader: &mut CellReader<'_>) -> Result<Vec<Entry>, Error> {
    let (mut entries, mut end) = (Vec::new(), 0);
    for &Place { attribute, offset, words } in places {
        require(offset >= end, "the places of its metadata overlap")?;
        let copies = reader.words_at(offset, 2 * words as usize)?;
        end = offset + size_of_val(copies) as u64;
        entries.extend(latest(copies).map(|value| Entry { attribute, value: value.into() }));
    }
    Ok(entries)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_that_is_half_written_leaves_the_one_before() {
        let mut copies = [[0; 8]; 16];
        assert_eq!(latest(&copies), None);
        let values = [&b"first"[..], b"", b"the third is the longest of them", b"the fourth", b"the fifth"];
        for (serial, value) in values.into_iter().enumerate() {
            for (index, word) in encode(serial as u64, value).into_iter().enumerate().rev() {
                assert_eq!(latest(&copies), serial.checked_sub(1).map(|before| values[before]));
                copies[serial % 2 * 8 + index] = word.to_le_bytes();
            }
            assert_eq!(latest(&copies), Some(value));
        }
    }
}
