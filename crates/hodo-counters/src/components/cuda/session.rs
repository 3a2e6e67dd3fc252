//! The GPU's side: CUPTI collects one range at a time, in one pass. All calls are for the thread's current context.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char};

use hodo_vendor::Library;

use super::perfworks::{Images, fetch};
use crate::{Error, ErrorKind, Result};

mod raw {
    use super::super::calls::{calls, of_cupti};
    use super::{DataOptions, c_char};

    calls! {
        of_cupti;
        start = c"cuptiProfilerInitialize" () {}
        chip = c"cuptiDeviceGetChipName" (device: usize) {name: *const c_char}
        available = c"cuptiProfilerGetCounterAvailability" (context: usize, size: usize, image: *mut u8) {}
        available_in_13 = c"cuptiProfilerGetCounterAvailability" (context: usize, size: usize, image: *mut u8) {of_device: u8}
        data_size = c"cuptiProfilerCounterDataImageCalculateSize" (options_size: usize, options: *const DataOptions) {size: usize}
        clear_data = c"cuptiProfilerCounterDataImageInitialize"
            (options_size: usize, options: *const DataOptions, size: usize, data: *mut u8) {}
        scratch_size = c"cuptiProfilerCounterDataImageCalculateScratchBufferSize" (data_size: usize, data: *mut u8) {size: usize}
        clear_scratch = c"cuptiProfilerCounterDataImageInitializeScratchBuffer"
            (data_size: usize, data: *mut u8, size: usize, scratch: *mut u8) {}
        begin = c"cuptiProfilerBeginSession" (
            context: usize, data_size: usize, data: *mut u8, scratch_size: usize, scratch: *mut u8, dumps: u8, file: usize,
            range: u32, replay: u32, ranges: usize, launches: usize,
        ) {}
        configure = c"cuptiProfilerSetConfig"
            (context: usize, config: *const u8, size: usize, lowest_level: u16, levels: u16, pass: usize, level: u16) {}
        begin_pass = c"cuptiProfilerBeginPass" (context: usize) {}
        enable = c"cuptiProfilerEnableProfiling" (context: usize) {}
        push = c"cuptiProfilerPushRange" (context: usize, name: *const c_char, length: usize) {}
        pop = c"cuptiProfilerPopRange" (context: usize) {}
        disable = c"cuptiProfilerDisableProfiling" (context: usize) {}
        end_pass = c"cuptiProfilerEndPass" (context: usize) {level: u16, pass: usize, is_last: u8}
        flush = c"cuptiProfilerFlushCounterData" (context: usize) {lost_ranges: usize, lost_bytes: usize}
        unconfigure = c"cuptiProfilerUnsetConfig" (context: usize) {}
        end = c"cuptiProfilerEndSession" (context: usize) {}
    }
}

const CURRENT: usize = 0;
const USER_RANGE: u32 = 2;
const USER_REPLAY: u32 = 3;
const RANGE: &CStr = c"hodo";
/// Without its padding.
const OPTIONS_SIZE: usize = 44;

/// `CUpti_Profiler_CounterDataImageOptions`.
#[repr(C)]
pub struct DataOptions {
    size: usize,
    private: usize,
    prefix: *const u8,
    prefix_size: usize,
    ranges: u32,
    nodes: u32,
    longest_name: u32,
}

/// Starts the profiler, and names the chips of so many devices.
pub fn chips(cupti: Library, devices: usize) -> Result<Vec<CString>> {
    // SAFETY: it takes no pointer.
    unsafe { raw::start(cupti) }?;
    let chip = |device| {
        // SAFETY: the name is null or terminated.
        Ok(unsafe { raw::chip(cupti, device)?.name.as_ref().map(|name| CStr::from_ptr(name).into()) }
            .unwrap_or_default())
    };
    (0..devices).map(chip).collect()
}

/// Which counters the context may use. Its struct grew during CUDA 13.
pub fn available(cupti: Library) -> Result<Vec<u8>> {
    // SAFETY: the buffer is null, or as large as stated.
    unsafe {
        fetch(|size, image| Ok(raw::available(cupti, CURRENT, size, image)?.size)).or_else(|error| {
            fetch(|size, image| Ok(raw::available_in_13(cupti, CURRENT, size, image)?.size)).or(Err(error))
        })
    }
}

/// CUPTI writes to its buffers until it has ended.
pub struct Session {
    cupti: Library,
    images: Images,
    data: Vec<u8>,
    scratch: Vec<u8>,
    is_in_range: bool,
}

impl Session {
    /// Starts counting.
    pub fn begin(cupti: Library, images: Images) -> Result<Self> {
        let mut session = Self { cupti, images, data: Vec::new(), scratch: Vec::new(), is_in_range: false };
        // SAFETY: the options point to the prefix.
        session.data = vec![0; unsafe { raw::data_size(cupti, OPTIONS_SIZE, &session.options()) }?.size];
        session.clear()?;
        let Self { data, scratch, images: Images { config, .. }, .. } = &mut session;
        let (data_size, data, size, scratch) = (data.len(), data.as_mut_ptr(), scratch.len(), scratch.as_mut_ptr());
        // SAFETY: the buffers stay in place until the session has ended.
        let configured = unsafe {
            raw::begin(cupti, CURRENT, data_size, data, size, scratch, 0, 0, USER_RANGE, USER_REPLAY, 1, 1)?;
            raw::configure(cupti, CURRENT, config.as_ptr(), config.len(), 1, 1, 0, 1)
        };
        match configured.and_then(|_| session.enter()) {
            Ok(()) => Ok(session),
            Err(error) => {
                _ = session.end();
                Err(error)
            }
        }
    }

    fn options(&self) -> DataOptions {
        let (prefix, prefix_size) = (self.images.prefix.as_ptr(), self.images.prefix.len());
        DataOptions { size: OPTIONS_SIZE, private: 0, prefix, prefix_size, ranges: 1, nodes: 1, longest_name: 64 }
    }

    fn clear(&mut self) -> Result<()> {
        let (size, data) = (self.data.len(), self.data.as_mut_ptr());
        // SAFETY: the buffers are as large as stated, and the scratch is made once, before the session begins.
        unsafe {
            raw::clear_data(self.cupti, OPTIONS_SIZE, &self.options(), size, data)?;
            if self.scratch.is_empty() {
                self.scratch = vec![0; raw::scratch_size(self.cupti, size, data)?.size];
            }
            raw::clear_scratch(self.cupti, size, data, self.scratch.len(), self.scratch.as_mut_ptr()).map(drop)
        }
    }

    fn enter(&mut self) -> Result<()> {
        // SAFETY: the session has begun, and is between passes.
        unsafe {
            raw::begin_pass(self.cupti, CURRENT)?;
            self.is_in_range = true;
            raw::enable(self.cupti, CURRENT)?;
            raw::push(self.cupti, CURRENT, RANGE.as_ptr(), RANGE.count_bytes()).map(drop)
        }
    }

    /// Each step is taken even after a failure, so that the pass ends.
    fn leave(&mut self) -> Result<()> {
        self.is_in_range = false;
        // SAFETY: they take no pointer.
        let flushed = unsafe {
            let stopped = raw::pop(self.cupti, CURRENT).and(raw::disable(self.cupti, CURRENT));
            stopped.and(raw::end_pass(self.cupti, CURRENT))?;
            raw::flush(self.cupti, CURRENT)?
        };
        let is_whole = flushed.lost_ranges == 0 && flushed.lost_bytes == 0;
        if is_whole { Ok(()) } else { Err(Error::new(ErrorKind::System, "CUPTI has dropped counts")) }
    }

    /// Shows what was counted since the previous call, and goes on from zero.
    pub fn collect<T>(&mut self, look: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        self.leave()?;
        let seen = look(&self.data)?;
        self.clear().and_then(|()| self.enter()).map(|()| seen)
    }

    /// If this fails, CUPTI may keep the buffers, so they are leaked.
    pub fn end(mut self) -> Result<()> {
        if self.is_in_range {
            _ = self.leave();
        }
        // SAFETY: they take no pointer.
        let ended = unsafe {
            _ = raw::unconfigure(self.cupti, CURRENT);
            raw::end(self.cupti, CURRENT)
        };
        ended.map(drop).inspect_err(|_| std::mem::forget(self))
    }
}
