use std::hash::BuildHasher;

use foldhash::fast::FixedState;

/// Beyond this many different names in a row, begins without ends take no more memory.
const MOST_RUNS: usize = 1 << 16;

/// Open visits that have no slot or no cell. Only hashes of their names are kept, to recognise their ends.
#[derive(Default)]
pub struct Uncounted(Vec<Run>);

/// Directly nested visits with one name.
struct Run {
    attribute: u32,
    /// None stands for any name.
    hash: Option<u64>,
    count: u64,
}

fn hash(value: &[u8]) -> u64 {
    FixedState::default().hash_one(value)
}

impl Uncounted {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn begin(&mut self, attribute: u32, value: &[u8]) {
        let (hash, full) = (Some(hash(value)), self.0.len() == MOST_RUNS);
        match self.0.last_mut() {
            Some(run) if (run.attribute, run.hash) == (attribute, hash) => run.count += 1,
            Some(run) if full => (run.hash, run.count) = (None, run.count + 1),
            _ => self.0.push(Run { attribute, hash, count: 1 }),
        }
    }

    /// Ends the innermost visit with this name, and those inside it. Returns whether there is one.
    pub fn end(&mut self, attribute: u32, value: Option<&[u8]>) -> bool {
        let wanted = value.map(hash);
        let matches =
            |run: &Run| run.hash.is_none() || (run.attribute == attribute && (wanted.is_none() || wanted == run.hash));
        let Some(index) = self.0.iter().rposition(matches) else { return false };
        self.0[index].count -= 1;
        self.0.truncate(index + usize::from(self.0[index].count > 0));
        true
    }
}
