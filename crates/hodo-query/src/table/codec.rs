//! Rows as bytes, for group keys and temporary files. Equal rows have equal bytes.
//!
//! An entry is a word with a tag and an id. A direct value adds a word, which for text is the length of what follows.
//! Everything is padded to whole words, because a key is hashed and compared right after it is written, and a load that
//! spans several stores stalls. Only this process reads what it wrote, so decoding trusts its input.

use super::{AttributeId, Entry, NodeId, Type, Value, push_in_place};

const WORD_BYTES: usize = 8;
const NODE_TAG: u64 = 0xff;

#[inline]
pub(crate) fn encode_node(id: NodeId, bytes: &mut Vec<u8>) {
    bytes.extend_from_slice(&(NODE_TAG << 32 | id.index() as u64).to_ne_bytes());
}

#[inline]
pub(crate) fn encode_value(attribute: AttributeId, value: &Value, bytes: &mut Vec<u8>) {
    bytes.extend_from_slice(&((value.kind() as u64) << 32 | u64::from(attribute.0)).to_ne_bytes());
    bytes.extend_from_slice(&value.bits().to_ne_bytes());
    if let Value::Text(text) = value {
        let end = bytes.len() + text.len().next_multiple_of(WORD_BYTES);
        bytes.extend_from_slice(text.as_bytes());
        bytes.resize(end, 0);
    }
}

/// Whether two encoded rows are the same.
#[inline]
pub(crate) fn same(left: &[u8], right: &[u8]) -> bool {
    let (left, right) = (left.as_chunks::<WORD_BYTES>().0, right.as_chunks::<WORD_BYTES>().0);
    left.len() == right.len() && left.iter().zip(right).all(|(left, right)| left == right)
}

pub(crate) fn encode(row: &[Entry], bytes: &mut Vec<u8>) {
    for entry in row {
        match entry {
            Entry::Node(id) => encode_node(*id, bytes),
            Entry::Value(attribute, value) => encode_value(*attribute, value, bytes),
        }
    }
}

/// Replaces the contents of `row`.
pub(crate) fn decode(mut bytes: &[u8], row: &mut Vec<Entry>) {
    row.clear();
    while !bytes.is_empty() {
        let head = take_word(&mut bytes);
        let (tag, id) = (head >> 32, head as u32);
        if tag == NODE_TAG {
            push_in_place(row, || Entry::Node(NodeId::from_index(id as usize)));
            continue;
        }
        let bits = take_word(&mut bytes);
        push_in_place(row, || Entry::Value(AttributeId(id), decode_value(Type::ALL[tag as usize], bits, &mut bytes)));
    }
}

#[inline(always)]
fn decode_value(kind: Type, bits: u64, bytes: &mut &[u8]) -> Value {
    match kind {
        Type::Int => Value::Int(bits as i64),
        Type::UInt => Value::UInt(bits),
        Type::Double => Value::Double(f64::from_bits(bits)),
        Type::Bool => Value::Bool(bits != 0),
        Type::Addr | Type::Ptr => Value::Address(bits),
        Type::String | Type::Usr | Type::Type => {
            let (padded, rest) = bytes.split_at((bits as usize).next_multiple_of(WORD_BYTES));
            *bytes = rest;
            Value::from_bytes(&padded[..bits as usize])
        }
    }
}

fn take_word(bytes: &mut &[u8]) -> u64 {
    let (head, rest) = bytes.split_first_chunk().expect("the entry was written whole");
    *bytes = rest;
    u64::from_ne_bytes(*head)
}
