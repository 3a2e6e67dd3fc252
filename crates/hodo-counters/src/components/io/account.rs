//! Whose I/O is read, and what must be taken off it.

use std::path::{Path, PathBuf};

use crate::files::{Advice, OwnReads, Source, list, number, row, without_other_reads};
use crate::{Error, ErrorKind, Result, Sysroot, Target};

pub struct Field {
    pub name: &'static str,
    label: &'static str,
    pub unit: &'static str,
    pub description: &'static str,
}

macro_rules! field {
    ($name:literal, $unit:literal, $description:literal) => {
        Field { name: $name, label: concat!($name, ":"), unit: $unit, description: $description }
    };
}

pub const FIELDS: [Field; 7] = [
    field!("rchar", "bytes", "Bytes that read calls returned, from any kind of file"),
    field!("wchar", "bytes", "Bytes that write calls took, for any kind of file"),
    field!("syscr", "", "System calls that read"),
    field!("syscw", "", "System calls that write"),
    field!("read_bytes", "bytes", "Bytes fetched from storage"),
    field!("write_bytes", "bytes", "Bytes sent to storage, or made due for it"),
    field!("cancelled_write_bytes", "bytes", "Bytes due for storage that were truncated or deleted first"),
];
const RCHAR: usize = 0;
const SYSCR: usize = 2;

/// How often to try for an instant at which the process's other threads do no I/O.
const TRIES: usize = 1000;

const ADVICE: Advice = Advice {
    absent: "the process must be alive, /proc mounted, and the kernel built with CONFIG_TASK_IO_ACCOUNTING",
    forbidden: Advice::PROC.forbidden,
};

type Values = [u64; FIELDS.len()];

pub struct Account {
    whole: Source,
    /// The directory of the threads, if only the children's share is wanted.
    threads: Option<PathBuf>,
    /// Whether the components' own reads show in the files. They do not in another process's, or in a copy.
    shows_own_reads: bool,
    buffer: Vec<u8>,
}

impl Account {
    pub fn of(root: &Sysroot, target: Target) -> Result<Self> {
        let own = root.join("proc/self");
        let (directory, is_own) = match target {
            Target::Thread | Target::Process | Target::Children => (own.clone(), true),
            Target::Attached(id) => {
                (root.join(format!("proc/{id}")), rustix::fs::stat(own.join(format!("task/{id}"))).is_ok())
            }
            Target::Cpu(_) => {
                return Err(Error::new(ErrorKind::Unsupported, "the kernel accounts for I/O by process, not by CPU"));
            }
        };
        let is_live = rustix::fs::statfs(&directory).is_ok_and(|it| it.f_type == rustix::fs::PROC_SUPER_MAGIC);
        Ok(Self {
            whole: Source::new(directory.join("io"), &ADVICE),
            threads: (target == Target::Children).then(|| own.join("task")),
            shows_own_reads: is_own && is_live,
            buffer: Vec::new(),
        })
    }

    pub fn read(&mut self) -> Result<Values> {
        let Self { whole, threads, shows_own_reads, buffer } = self;
        without_other_reads(|| {
            let Some(threads) = threads else {
                return read(whole, *shows_own_reads, buffer);
            };
            // The files are read one by one, so their difference holds only if no thread moved meanwhile.
            let mut before = sum_of_threads(threads, *shows_own_reads, buffer)?;
            for _ in 0..TRIES {
                let all = read(whole, *shows_own_reads, buffer)?;
                let after = sum_of_threads(threads, *shows_own_reads, buffer)?;
                if let Some(own) = after.filter(|_| before == after) {
                    return Ok(std::array::from_fn(|field| all[field].wrapping_sub(own[field])));
                }
                before = after;
            }
            Err(Error::new(
                ErrorKind::System,
                "this process's threads never paused their I/O, which hides its children's",
            ))
        })
    }
}

/// `None` if a thread ended meanwhile. Own reads are taken off the calling thread, whichever made them.
fn sum_of_threads(directory: &Path, shows_own_reads: bool, buffer: &mut Vec<u8>) -> Result<Option<Values>> {
    let caller = rustix::thread::gettid().as_raw_nonzero().to_string();
    let mut sum = Values::default();
    for id in list(directory, &ADVICE)? {
        let source = Source::new(directory.join(&id).join("io"), &ADVICE);
        match read(&source, shows_own_reads && id == caller, buffer) {
            Ok(values) => sum = std::array::from_fn(|field| sum[field].wrapping_add(values[field])),
            // The files of a thread that is ending belong to root.
            Err(error) if error.kind != ErrorKind::System && id != caller => return Ok(None),
            Err(error) => return Err(error),
        }
    }
    Ok(Some(sum))
}

fn read(source: &Source, less_own_reads: bool, buffer: &mut Vec<u8>) -> Result<Values> {
    // The kernel writes the text before it accounts for the call that asks for it.
    let own = OwnReads::so_far();
    source.read(buffer)?;
    let mut values = Values::default();
    for (value, field) in values.iter_mut().zip(&FIELDS) {
        let word = row(buffer, field.label).and_then(|mut words| words.next());
        let parsed = word.ok_or_else(|| format!("has no line for {}", field.name)).and_then(number);
        *value = parsed.map_err(|fault| source.fault(&fault))?;
    }
    if less_own_reads {
        values[RCHAR] = values[RCHAR].wrapping_sub(own.bytes);
        values[SYSCR] = values[SYSCR].wrapping_sub(own.calls);
    }
    Ok(values)
}
