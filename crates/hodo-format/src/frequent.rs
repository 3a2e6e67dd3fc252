//! Decodes the two records that most of a regions part consists of, without allocating or moving a whole `Record`.

use crate::Error;
use crate::encoding::{take_bytes, take_number};
use crate::record::Cell;

/// Their places among the variants of `Record`.
const NODE: u8 = 6;
const CELL: u8 = 10;

#[derive(Debug, PartialEq)]
pub(crate) enum Frequent<'a> {
    Node { parent: u32, attribute: u32, value: &'a [u8] },
    Cell(Cell),
}

/// Nothing if it is another record.
#[inline(always)]
pub(crate) fn decode(body: &[u8]) -> Result<Option<Frequent<'_>>, Error> {
    let Some((&variant, mut fields)) = body.split_first() else { return Ok(None) };
    let fields = &mut fields;
    Ok(match variant {
        NODE => Some(Frequent::Node {
            parent: take_number(fields)?,
            attribute: take_number(fields)?,
            value: take_bytes(fields)?,
        }),
        CELL => Some(Frequent::Cell(Cell {
            thread: take_number(fields)?,
            node: take_number(fields)?,
            tags: take_number(fields)?,
            epoch: take_number(fields)?,
            offset: take_number(fields)?,
            spreads: take_number(fields)?,
        })),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::{Entry, Node, Record};

    #[test]
    fn they_read_as_they_were_written_and_a_cut_one_is_refused() {
        for number in [0, 127, 128, 16_384, 1 << 21, u32::MAX] {
            let value = vec![0x80; number as usize % 300];
            let cell = Cell { thread: 1, node: number, tags: 2, epoch: 3, offset: u64::from(number) << 6, spreads: 4 };
            let node = Node { parent: number, entry: Entry { attribute: 5, value: value.clone() } };
            for (record, expected) in [
                (Record::Cell(cell), Frequent::Cell(cell)),
                (Record::Node(node), Frequent::Node { parent: number, attribute: 5, value: &value }),
            ] {
                let mut bytes = Vec::new();
                record.encode(&mut bytes);
                let body = take_bytes(&mut bytes.as_slice()).unwrap();
                assert_eq!(decode(body).unwrap(), Some(expected));
                assert!(decode(&body[..body.len() - 1]).is_err());
            }
        }
    }
}
