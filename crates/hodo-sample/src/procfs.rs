//! What the samplers read from /proc. A process may vanish at any time, so absence is no error here.

use std::fs;
use std::path::Path;

/// One line of /proc/PID/maps, or the same facts from perf_event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Region<'a> {
    pub start: u64,
    pub end: u64,
    pub file_offset: u64,
    pub inode: u64,
    pub executable: bool,
    pub path: &'a [u8],
}

/// The memory map of the process to which thread `tid` belongs. A main thread that has ended shows an empty one.
pub(crate) fn read_maps(tid: u32) -> Vec<u8> {
    fs::read(format!("/proc/{tid}/maps")).unwrap_or_default()
}

pub(crate) fn regions(maps: &[u8]) -> impl Iterator<Item = Region<'_>> {
    maps.split(|&byte| byte == b'\n').filter_map(parse_region)
}

fn parse_region(line: &[u8]) -> Option<Region<'_>> {
    let mut fields = line.splitn(6, |&byte| byte == b' ');
    let mut text = || str::from_utf8(fields.next()?).ok();
    let hex = |digits| u64::from_str_radix(digits, 16).ok();
    let ((start, end), permissions, offset, _device, inode) =
        (text()?.split_once('-')?, text()?, text()?, text()?, text()?);
    Some(Region {
        start: hex(start)?,
        end: hex(end)?,
        file_offset: hex(offset)?,
        inode: inode.parse().ok()?,
        executable: permissions.contains('x'),
        path: fields.next().unwrap_or_default().trim_ascii_start(),
    })
}

fn numbered_entries(directory: &str) -> Vec<u32> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}

pub(crate) fn threads(pid: u32) -> Vec<u32> {
    numbered_entries(&format!("/proc/{pid}/task"))
}

pub(crate) fn own_descriptors() -> Vec<u32> {
    numbered_entries("/proc/thread-self/fd")
}

pub(crate) fn exists(pid: u32) -> bool {
    Path::new(&format!("/proc/{pid}")).exists()
}

/// The processes that a thread has started. Kernels that do not list them give all to the main thread.
pub(crate) fn children(pid: u32, tid: u32) -> Vec<u32> {
    match fs::read_to_string(format!("/proc/{pid}/task/{tid}/children")) {
        Ok(list) => list.split_whitespace().filter_map(|child| child.parse().ok()).collect(),
        Err(_) if pid == tid && exists(pid) => {
            let is_child = |&other: &u32| Status::read(other, other).and_then(|status| status.parent()) == Some(pid);
            numbered_entries("/proc").into_iter().filter(is_child).collect()
        }
        Err(_) => Vec::new(),
    }
}

pub(crate) fn thread_name(pid: u32, tid: u32) -> Option<String> {
    let name = fs::read(format!("/proc/{pid}/task/{tid}/comm")).ok()?;
    Some(String::from_utf8_lossy(name.strip_suffix(b"\n")?).into_owned())
}

/// The CPU time that a thread has used, in nanoseconds.
pub(crate) fn thread_cpu_ns(pid: u32, tid: u32) -> Option<u64> {
    fs::read_to_string(format!("/proc/{pid}/task/{tid}/schedstat")).ok()?.split(' ').next()?.parse().ok()
}

/// Whether a process has called `exec` since it was forked.
pub(crate) fn has_called_exec(pid: u32) -> Option<bool> {
    const PF_FORKNOEXEC: u64 = 0x40;
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    let after_name = str::from_utf8(stat.rsplit(|&byte| byte == b')').next()?).ok()?;
    let flags: u64 = after_name.split_whitespace().nth(6)?.parse().ok()?;
    Some(flags & PF_FORKNOEXEC == 0)
}

/// A thread's `status` file.
pub(crate) struct Status(String);

impl Status {
    pub fn read(pid: u32, tid: u32) -> Option<Self> {
        let text = fs::read(format!("/proc/{pid}/task/{tid}/status")).ok()?;
        Some(Self(String::from_utf8_lossy(&text).into_owned()))
    }

    fn field(&self, name: &str) -> Option<&str> {
        self.0.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':')).map(str::trim)
    }

    fn parent(&self) -> Option<u32> {
        self.field("PPid")?.parse().ok()
    }

    /// A main thread stays listed after it has ended, for as long as its process does.
    pub fn has_ended(&self) -> bool {
        self.field("State").is_some_and(|state| state.starts_with(['Z', 'X']))
    }

    /// Includes a main thread that has ended.
    pub fn thread_count(&self) -> Option<usize> {
        self.field("Threads")?.parse().ok()
    }

    pub fn blocks(&self, signal: i32) -> bool {
        let mask = self.field("SigBlk").and_then(|mask| u64::from_str_radix(mask, 16).ok());
        mask.is_some_and(|mask| mask >> (signal - 1) & 1 == 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn regions_keep_spaces_in_paths_and_allow_none() {
        let maps = b"1000-3000 r-xp 00002000 fe:00 77      /a b/lib.so (deleted)\n4000-5000 rw-p 00000000 00:00 0 \n";
        let path = b"/a b/lib.so (deleted)";
        assert_eq!(
            regions(maps).collect::<Vec<_>>(),
            [
                Region { start: 0x1000, end: 0x3000, file_offset: 0x2000, inode: 77, executable: true, path },
                Region { start: 0x4000, end: 0x5000, file_offset: 0, inode: 0, executable: false, path: b"" },
            ]
        );
    }
}
