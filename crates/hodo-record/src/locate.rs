//! Finds the region that a thread was in a moment ago, from the part that it is writing.

use std::io;

use foldhash::HashMap;
use hodo_format::layout::{LINE, LINE_WORDS, ring, state};
use hodo_format::record::{Place, ROOT, Record};
use hodo_format::{Scanner, Source, read_words};

/// Follows one live regions part.
pub struct Locator {
    serial: u32,
    scanner: Scanner,
    /// By number: each thread's start, end and state line.
    threads: Vec<(u64, u64, u64)>,
    /// The numbers under which each kernel thread appears.
    numbers: HashMap<u32, Vec<u32>>,
    start_ns: u64,
}

impl Locator {
    /// For the part with this serial number.
    pub fn new(serial: u32) -> Self {
        Self { serial, scanner: Scanner::default(), threads: Vec::new(), numbers: HashMap::default(), start_ns: 0 }
    }

    /// Learns of the threads that began or ended since the last call.
    pub fn refresh(&mut self, source: &dyn Source) -> Result<(), hodo_format::Error> {
        self.scanner.poll(source, |record| {
            match record {
                Record::Writer(writer) => self.start_ns = writer.start_ns,
                Record::Thread(thread) => {
                    self.numbers.entry(thread.tid).or_default().push(self.threads.len() as u32);
                    self.threads.push((thread.start, u64::MAX, thread.state));
                }
                Record::ThreadEnd(end) => {
                    self.threads.get_mut(end.thread as usize).into_iter().for_each(|known| known.1 = end.time)
                }
                _ => {}
            }
            Ok(())
        })
    }

    /// When the part's writer started, on the monotonic clock.
    pub fn start_ns(&self) -> u64 {
        self.start_ns
    }

    /// Where thread `tid` was at `ticks`, an instant before the latest refresh at which it was interrupted.
    pub fn locate(&self, source: &dyn Source, tid: u32, ticks: u64) -> Place {
        let mut lives = self.numbers.get(&tid).into_iter().flatten().map(|&number| self.threads[number as usize]);
        let Some((_, _, state)) = lives.rfind(|&(start, end, _)| (start..=end).contains(&ticks)) else {
            return Place::Outside;
        };
        match node_at(source, state, ticks) {
            Ok(Some(ROOT)) => Place::Outside,
            Ok(Some(node)) => Place::Inside { serial: self.serial, node },
            Ok(None) | Err(_) => Place::Unknown,
        }
    }
}

fn node_at(source: &dyn Source, state: u64, ticks: u64) -> io::Result<Option<u32>> {
    let line: [u64; LINE_WORDS] = read_words(source, state)?;
    if line[state::LAST] <= ticks {
        return Ok(Some(line[state::NODE] as u32));
    }
    let offset = line[state::RING];
    if offset == 0 {
        return Ok(None);
    }
    let head = || read_words::<LINE_WORDS>(source, offset);
    let oldest = |line: &[u64]| line[ring::FIRST].max(line[ring::HEAD].saturating_sub(line[ring::CAPACITY]));
    let before = head()?;
    let pair =
        |number: u64| read_words::<2>(source, offset + LINE as u64 + 16 * (number % before[ring::CAPACITY].max(1)));

    // The interval that holds the instant is the first one to end after it.
    let (mut low, mut high) = (oldest(&before), before[ring::HEAD]);
    while low < high {
        let middle = low + (high - low) / 2;
        if pair(middle)?[0] < ticks { low = middle + 1 } else { high = middle }
    }
    let [_, node] = pair(low)?;
    // That it is the first shows only while its predecessor is still there.
    let after = oldest(&head()?);
    Ok((low < before[ring::HEAD] && (low > after || after == 0)).then_some(node as u32))
}
