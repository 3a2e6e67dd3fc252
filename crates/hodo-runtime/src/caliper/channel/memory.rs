//! The memstat service: the process's sizes in pages, read at each event.

use std::fs::File;
use std::io::{self, Read};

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

pub struct Memory;

impl Counters for Memory {
    fn names(&self) -> Vec<String> {
        NAMES.map(String::from).into()
    }

    /// The recorder takes differences of running totals, so a total of all readings gives it each reading.
    fn open(&self) -> Result<CounterReader, String> {
        let mut latest = pages().map_err(|cause| format!("memstat cannot read {FILE}: {cause}"))?;
        let mut running = [0u64; 3];
        Ok(Box::new(move |totals| {
            latest = pages().unwrap_or(latest);
            running.iter_mut().zip(latest).for_each(|(total, pages)| *total = total.wrapping_add(pages));
            totals.copy_from_slice(&running);
        }))
    }
}
