//! Looks through the trampolines and return stubs of instrumented functions, which only the process's memory holds.

use std::cell::RefCell;
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use foldhash::HashMap;
use hodo_patch::trampoline::{self, Meaning};

const PAGE: usize = 4096;
const MOST_PAGES: usize = 1024;

/// Whole pages are kept, since the process may have ended when its last samples are unwound.
#[derive(Default)]
pub(super) struct Generated(RefCell<HashMap<u64, Box<[u8; PAGE]>>>);

/// After a fork, parent and child give their stubs different return addresses.
impl Clone for Generated {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Generated {
    pub fn forget(&mut self, range: Range<u64>) {
        self.0.get_mut().retain(|start, _| !range.contains(start));
    }

    pub fn explain(&self, tid: u32, address: u64) -> Option<Meaning> {
        trampoline::explain(address, |address, bytes| self.read(tid, address, bytes))
    }

    fn read(&self, tid: u32, address: u64, bytes: &mut [u8]) -> Option<()> {
        let (mut pages, offset) = (self.0.borrow_mut(), address as usize % PAGE);
        let (start, within) = (address - offset as u64, offset..offset + bytes.len());
        // What was zero may have been filled in since.
        let is_known = pages
            .get(&start)
            .and_then(|page| page.get(within.clone()))
            .is_some_and(|known| known.iter().any(|&byte| byte != 0));
        if !is_known {
            let mut page = Box::new([0; PAGE]);
            File::open(format!("/proc/{tid}/mem")).ok()?.read_exact_at(&mut *page, start).ok()?;
            if pages.len() == MOST_PAGES {
                pages.clear();
            }
            pages.insert(start, page);
        }
        bytes.copy_from_slice(pages[&start].get(within)?);
        Some(())
    }
}
