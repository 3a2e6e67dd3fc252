//! Single operations, in the order of their delivery.
//!
//! Each is a few varints: four times its cell's number, plus 2 if a size follows and 1 if a launch does; its start;
//! its length; its size; the time of its launch. Both times are zigzag differences from the previous ones in the block.

use crate::Error;
use crate::encoding::{Varint, take_number};

/// One operation. Its cell tells the stream, the kind, the name, and the thread and node that launched it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Logged {
    /// The cell that counts it.
    pub cell: u32,
    /// When it began, on the monotonic clock.
    pub start_ns: u64,
    /// When it ended.
    pub end_ns: u64,
    /// Its size, or 0 if it has none or that is unknown.
    pub bytes: u64,
    /// When it was launched, in the recorder's ticks.
    pub launched: Option<u64>,
}

/// The state of one block's encoding.
#[derive(Clone, Copy, Debug, Default)]
pub struct Encoder {
    start_ns: u64,
    launched: u64,
}

impl Encoder {
    /// The most bytes that an operation takes.
    pub const LONGEST: usize = 48;

    /// The operation's bytes, and how many of them count.
    #[inline]
    pub fn encode(&mut self, logged: &Logged) -> ([u8; Self::LONGEST], usize) {
        let (mut bytes, mut length) = ([0; Self::LONGEST], 0);
        let mut put = |number| {
            Varint(number).for_each(|byte| {
                bytes[length] = byte;
                length += 1;
            });
        };
        put(u64::from(logged.cell) << 2 | u64::from(logged.bytes > 0) << 1 | u64::from(logged.launched.is_some()));
        put(step_to(&mut self.start_ns, logged.start_ns));
        put(logged.end_ns.wrapping_sub(logged.start_ns));
        if logged.bytes > 0 {
            put(logged.bytes);
        }
        if let Some(launched) = logged.launched {
            put(step_to(&mut self.launched, launched));
        }
        (bytes, length)
    }
}

#[inline]
fn step_to(previous: &mut u64, next: u64) -> u64 {
    let step = next.wrapping_sub(std::mem::replace(previous, next)).cast_signed();
    (step << 1 ^ step >> 63).cast_unsigned()
}

fn step_by(previous: &mut u64, zigzag: u64) -> u64 {
    *previous = previous.wrapping_add(zigzag >> 1 ^ (zigzag & 1).wrapping_neg());
    *previous
}

pub(super) fn decode<E: From<Error>>(
    mut bytes: &[u8],
    mut visit: impl FnMut(Logged) -> Result<(), E>,
) -> Result<(), E> {
    let mut previous = Encoder::default();
    while !bytes.is_empty() {
        let mut next = || take_number::<u64>(&mut bytes);
        let head = next()?;
        let start_ns = step_by(&mut previous.start_ns, next()?);
        visit(Logged {
            cell: (head >> 2).try_into().unwrap_or(u32::MAX),
            start_ns,
            end_ns: start_ns.saturating_add(next()?),
            bytes: if head & 2 != 0 { next()? } else { 0 },
            launched: if head & 1 != 0 { Some(step_by(&mut previous.launched, next()?)) } else { None },
        })?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn operations_read_back(fields in prop::collection::vec(any::<(u32, u64, u64, Option<u64>, Option<u64>)>(), 0..30)) {
            let logged = |(cell, a, b, bytes, launched): (u32, u64, u64, Option<u64>, _)| {
                Logged { cell, start_ns: a.min(b), end_ns: a.max(b), bytes: bytes.unwrap_or(0), launched }
            };
            let written: Vec<_> = fields.into_iter().map(logged).collect();
            let (mut encoder, mut block, mut read) = (Encoder::default(), Vec::new(), Vec::new());
            for (bytes, length) in written.iter().map(|logged| encoder.encode(logged)) {
                block.extend(&bytes[..length]);
            }
            decode(&block, |logged| {
                read.push(logged);
                Ok::<_, Error>(())
            })?;
            prop_assert_eq!(read, written);
        }
    }
}
