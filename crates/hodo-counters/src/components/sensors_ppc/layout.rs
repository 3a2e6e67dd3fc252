//! One controller's block: a header, a table of sensors, and two buffers of records that it fills in turn.
//!
//! All numbers are big-endian, and nothing is aligned.

use crate::files::{Parsed, Ratio};

pub const MOST_BLOCKS: usize = 8;
pub const BLOCK_SIZE: usize = 0x25800;
const ENTRY_SIZE: usize = 48;
const LARGEST_RECORD: usize = 48;

/// Offset and size.
#[derive(Clone, Copy)]
pub struct Field(usize, usize);

// The header, and the start of a buffer.
const VALID: Field = Field(0, 1);
const VERSIONS: [Field; 3] = [Field(1, 1), Field(4, 1), Field(12, 1)];
const SENSOR_COUNT: Field = Field(2, 2);
const TABLE_OFFSET: Field = Field(8, 4);
const ENTRY_LENGTH: Field = Field(13, 1);
const PING_OFFSET: Field = Field(16, 4);
const PONG_OFFSET: Field = Field(20, 4);

// An entry of the table.
const NAME: Field = Field(0, 16);
const UNIT: Field = Field(16, 4);
const FREQUENCY: Field = Field(22, 4);
const SCALE: Field = Field(26, 4);
const RECORD_KIND: Field = Field(34, 1);
const RECORD_OFFSET: Field = Field(35, 4);
const FULL_RECORD: u64 = 1;
const COUNTER_RECORD: u64 = 2;

// A record.
const TIMESTAMP: Field = Field(2, 8);
/// Of a counter record.
pub const COUNT: Field = Field(10, 8);
/// Of a full record.
pub const ACCUMULATOR: Field = Field(28, 8);

/// One of the nine samples of a full record.
pub fn sample(index: usize) -> Field {
    Field(10 + 2 * index, 2)
}

impl Field {
    fn bytes(self, content: &[u8], base: usize) -> Parsed<&[u8]> {
        content.get(base + self.0..base + self.0 + self.1).ok_or_else(|| "is cut short".into())
    }

    fn number(self, content: &[u8], base: usize) -> Parsed<u64> {
        Ok(self.bytes(content, base)?.iter().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    fn text(self, content: &[u8], base: usize) -> Parsed<String> {
        let text = self.bytes(content, base)?.split(|&byte| byte == 0).next().unwrap_or_default();
        Ok(String::from_utf8_lossy(text).trim().into())
    }

    /// 24 bits of mantissa, then a signed power of ten. `None` if it is zero or out of all reason.
    fn factor(self, content: &[u8], base: usize) -> Parsed<Option<Ratio>> {
        let bits = self.number(content, base)?;
        let (mantissa, exponent) = (bits >> 8, bits as i8);
        let power = 10_u64.checked_pow(exponent.unsigned_abs().into()).filter(|_| mantissa > 0);
        Ok(power.and_then(|power| match exponent {
            0.. => Some(Ratio { times: mantissa.checked_mul(power)?, over: 1 }),
            _ => Some(Ratio { times: mantissa, over: power }),
        }))
    }
}

pub struct Sensor {
    pub name: String,
    pub unit: String,
    pub scale: Option<Ratio>,
    /// Samples in a second.
    pub frequency: Option<Ratio>,
    pub is_counter: bool,
    /// Its record's offset in each buffer.
    pub record: usize,
}

/// The part of a block that holds both buffers.
#[derive(Clone, Copy)]
pub struct Buffers {
    pub start: usize,
    pub length: usize,
    /// From `start`.
    offsets: [usize; 2],
}

impl Buffers {
    /// A field of the newer valid copy of a record.
    pub fn value(self, content: &[u8], record: usize, field: Field) -> Parsed<u64> {
        let mut newest = None;
        for buffer in self.offsets {
            if VALID.number(content, buffer)? != 0 {
                newest = newest.max(Some((TIMESTAMP.number(content, buffer + record)?, buffer)));
            }
        }
        let (_, buffer) = newest.ok_or("has no valid readings; the controller may be restarting")?;
        field.number(content, buffer + record)
    }
}

/// `None` for a controller that is absent or not ready.
pub fn block(content: &[u8]) -> Parsed<Option<(Buffers, Vec<Sensor>)>> {
    if VALID.number(content, 0) != Ok(1) {
        return Ok(None);
    }
    let header = |field: Field| field.number(content, 0).map(|number| number as usize);
    if VERSIONS.into_iter().any(|version| header(version) != Ok(1)) || header(ENTRY_LENGTH)? != ENTRY_SIZE {
        return Err("has a layout other than version 1".into());
    }
    let mut sensors = Vec::new();
    for entry in (header(TABLE_OFFSET)?..).step_by(ENTRY_SIZE).take(header(SENSOR_COUNT)?) {
        let kind = RECORD_KIND.number(content, entry)?;
        if kind == FULL_RECORD || kind == COUNTER_RECORD {
            sensors.push(Sensor {
                name: NAME.text(content, entry)?,
                unit: UNIT.text(content, entry)?,
                scale: SCALE.factor(content, entry)?,
                frequency: FREQUENCY.factor(content, entry)?,
                is_counter: kind == COUNTER_RECORD,
                record: RECORD_OFFSET.number(content, entry)? as usize,
            });
        }
    }
    let offsets = [header(PING_OFFSET)?, header(PONG_OFFSET)?];
    let start = offsets[0].min(offsets[1]);
    let end = offsets[0].max(offsets[1]) + sensors.iter().map(|it| it.record).max().unwrap_or(0) + LARGEST_RECORD;
    if end > BLOCK_SIZE {
        return Err("has records outside their block".into());
    }
    Ok(Some((Buffers { start, length: end - start, offsets: offsets.map(|offset| offset - start) }, sensors)))
}
