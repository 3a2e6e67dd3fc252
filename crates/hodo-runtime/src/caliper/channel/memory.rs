//! The memstat service: the process's sizes in pages, read at each event.

use std::fs::File;
use std::io::{self, Read};

use hodo_format::counter::{Count, Counter};
use hodo_record::{CounterReader, Counters};

pub const NAMES: [&str; 3] = ["memstat.vmsize", "memstat.vmrss", "memstat.data"];
const FILE: &str = "/proc/self/statm";
/// Where [`NAMES`] stand in that file.
const FIELDS: [usize; 3] = [0, 1, 5];

/// Opens the file each time, since the program may close any descriptor.
pub fn pages() -> io::Result<[u64; 3]> {
    let mut line = [0; 160];
    let length = File::open(FILE)?.read(&mut line)?;
    let field = |index| str::from_utf8(&line[..length]).ok()?.split(' ').nth(index)?.parse().ok();
    match FIELDS.map(field) {
        [Some(size), Some(resident), Some(data)] => Ok([size, resident, data]),
        _ => Err(io::ErrorKind::InvalidData.into()),
    }
}

pub struct Memory([Counter; 3]);

impl Memory {
    pub fn new() -> Self {
        Self(NAMES.map(|name| Counter::level(name, "pages")))
    }
}

impl Counters for Memory {
    fn describe(&self) -> &[Counter] {
        &self.0
    }

    fn open(&self) -> Result<CounterReader, String> {
        Ok(Box::new(|counts| {
            let pages = pages().map_err(|cause| format!("cannot read {FILE}: {cause}"))?;
            counts.copy_from_slice(&pages.map(|count| Count { count, ..Count::default() }));
            Ok(())
        }))
    }
}
