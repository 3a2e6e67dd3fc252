//! Rows as bytes, for group keys and temporary files. Equal rows have equal bytes.
//!
//! An entry is a tag and a 32-bit id. A direct value adds 64 bits, which for text give the length of what follows.
//! Only this process reads what it wrote, so decoding trusts its input.

use super::{AttributeId, Entry, NodeId, Type, Value};

const NODE_TAG: u8 = u8::MAX;

#[inline]
pub(crate) fn encode_node(id: NodeId, bytes: &mut Vec<u8>) {
    bytes.push(NODE_TAG);
    bytes.extend_from_slice(&(id.index() as u32).to_ne_bytes());
}

#[inline]
pub(crate) fn encode_value(attribute: AttributeId, value: &Value, bytes: &mut Vec<u8>) {
    bytes.push(value.kind() as u8);
    bytes.extend_from_slice(&attribute.0.to_ne_bytes());
    bytes.extend_from_slice(&value.bits().to_ne_bytes());
    if let Value::Text(text) = value {
        bytes.extend_from_slice(text.as_bytes());
    }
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
        let [tag] = take(&mut bytes);
        let id = u32::from_ne_bytes(take(&mut bytes));
        if tag == NODE_TAG {
            row.push(Entry::Node(NodeId::from_index(id as usize)));
            continue;
        }
        let bits = u64::from_ne_bytes(take(&mut bytes));
        let value = match Type::ALL[usize::from(tag)] {
            Type::Int => Value::Int(bits as i64),
            Type::UInt => Value::UInt(bits),
            Type::Double => Value::Double(f64::from_bits(bits)),
            Type::Bool => Value::Bool(bits != 0),
            Type::Addr | Type::Ptr => Value::Address(bits),
            Type::String | Type::Usr | Type::Type => {
                Value::from_bytes(bytes.split_off(..bits as usize).expect("the text was written whole"))
            }
        };
        row.push(Entry::Value(AttributeId(id), value));
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> [u8; N] {
    let (head, rest) = bytes.split_first_chunk().expect("the entry was written whole");
    *bytes = rest;
    *head
}
