//! Lends CUPTI its buffers, and reads the operations in those that come back.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::collections::BTreeSet;
use std::ffi::{CStr, c_void};
use std::sync::Mutex;

use hodo_record::Shield;
use hodo_record::gpu::{self, Batch, Device, Direction, Kind, Operation, Vendor};

use super::abi::*;
use super::session::Session;
use crate::adapters::lock;

/// The kinds that are read, as a warning names them. The plain kind of kernel would make them run one at a time.
pub const KINDS: [(u32, &str); 4] = [
    (CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, "kernels"),
    (CUPTI_ACTIVITY_KIND_MEMCPY, "copies"),
    (CUPTI_ACTIVITY_KIND_MEMCPY2, "copies between devices"),
    (CUPTI_ACTIVITY_KIND_MEMSET, "fills"),
];

/// About 600 kernels. CUPTI keeps a buffer until all its operations have ended, so that is what a kill may lose.
const BUFFER: Layout = Layout::new::<[u64; 16 << 10]>();

/// The addresses of the buffers that CUPTI has. An earlier client may have left it others.
static LENT: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());

/// Without memory, CUPTI drops records and counts them.
pub extern "C" fn lend(buffer: &mut *mut u8, size: &mut usize, most_records: &mut usize) {
    let _shield = Shield::raise();
    // SAFETY: the layout has a size.
    *buffer = unsafe { alloc::alloc(BUFFER) };
    lock(&LENT).extend((!buffer.is_null()).then(|| buffer.addr()));
    (*size, *most_records) = (if buffer.is_null() { 0 } else { BUFFER.size() }, 0);
}

pub unsafe extern "C" fn take_back(_context: *mut c_void, _stream: u32, buffer: *mut u8, _size: usize, used: usize) {
    let _shield = Shield::raise();
    if !lock(&LENT).remove(&buffer.addr()) {
        return;
    }
    if let Some(session) = Session::get().filter(|_| used > 0) {
        // SAFETY: CUPTI has filled so much of it.
        unsafe { read(session, buffer, used) };
        session.count_dropped();
    }
    // SAFETY: it came from `lend`, and CUPTI is done with it.
    unsafe { alloc::dealloc(buffer, BUFFER) };
}

unsafe fn read(session: &Session, buffer: *mut u8, used: usize) {
    let (mut batch, mut record, mut device) = (Batch::open(), std::ptr::null(), None);
    let clock = session.clock.converter();
    loop {
        // SAFETY: the caller's promise. Only CUPTI knows how long its records are.
        match unsafe { session.cupti.advance(buffer, used, &mut record) } {
            CUPTI_SUCCESS => {}
            CUPTI_ERROR_MAX_LIMIT_REACHED => return,
            _ => return gpu::dropped(1, "CUPTI could not read them, nor whatever followed in their buffers"),
        }
        // SAFETY: CUPTI has found a record there.
        let Some(mut operation) = (unsafe { decode(record) }) else { continue };
        (operation.start_ns, operation.end_ns) = (clock(operation.start_ns), clock(operation.end_ns));
        batch.add(&operation);
        if device.replace(operation.device) != Some(operation.device) {
            session.note_device(operation.device.index);
        }
    }
}

/// Its times are still CUPTI's.
///
/// # Safety
/// `record` is one of CUPTI's, which are aligned and start with their kind.
#[inline]
unsafe fn decode<'a>(record: *const u32) -> Option<Operation<'a>> {
    let operation = |kind, device, stream: u32, (start_ns, end_ns), correlation: u32| Operation {
        device: Device { vendor: Vendor::Nvidia, index: device },
        stream: stream.into(),
        kind,
        name: &[],
        start_ns,
        end_ns,
        bytes: 0,
        launch: gpu::recall(Vendor::Nvidia, correlation.into()),
    };
    let transfer = |kind, it: &Transfer, correlation| Operation {
        bytes: it.bytes,
        ..operation(kind, it.device, it.stream, (it.start, it.end), correlation)
    };
    // SAFETY: each kind has that layout, and a kernel's name is null or stays.
    Some(unsafe {
        match *record {
            CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL => {
                let it = &*record.cast::<Kernel>();
                let name = if it.name.is_null() { &[] } else { CStr::from_ptr(it.name).to_bytes() };
                Operation { name, ..operation(Kind::Kernel, it.device, it.stream, (it.start, it.end), it.correlation) }
            }
            CUPTI_ACTIVITY_KIND_MEMCPY => {
                let it = &*record.cast::<Transfer>();
                transfer(Kind::Copy(direction(it.direction)), it, it.correlation)
            }
            CUPTI_ACTIVITY_KIND_MEMCPY2 => {
                let it = &*record.cast::<PeerCopy>();
                transfer(Kind::Copy(Direction::PeerToPeer), &it.transfer, it.correlation)
            }
            CUPTI_ACTIVITY_KIND_MEMSET => {
                let it = &*record.cast::<Transfer>();
                transfer(Kind::Fill, it, it.correlation)
            }
            _ => return None,
        }
    })
}

/// An array is on the device.
fn direction(kind: u8) -> Direction {
    match kind {
        CUPTI_ACTIVITY_MEMCPY_KIND_HTOD | CUPTI_ACTIVITY_MEMCPY_KIND_HTOA => Direction::HostToDevice,
        CUPTI_ACTIVITY_MEMCPY_KIND_DTOH | CUPTI_ACTIVITY_MEMCPY_KIND_ATOH => Direction::DeviceToHost,
        CUPTI_ACTIVITY_MEMCPY_KIND_DTOD
        | CUPTI_ACTIVITY_MEMCPY_KIND_ATOA
        | CUPTI_ACTIVITY_MEMCPY_KIND_ATOD
        | CUPTI_ACTIVITY_MEMCPY_KIND_DTOA => Direction::DeviceToDevice,
        CUPTI_ACTIVITY_MEMCPY_KIND_HTOH => Direction::HostToHost,
        CUPTI_ACTIVITY_MEMCPY_KIND_PTOP => Direction::PeerToPeer,
        _ => Direction::Unknown,
    }
}
