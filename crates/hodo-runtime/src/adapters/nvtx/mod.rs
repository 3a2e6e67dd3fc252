//! NVTX, as its headers and a tool speak it: the client hands over tables of slots, and the tool fills them.

pub mod receiver;
pub mod sender;

use std::ffi::{c_int, c_uint, c_void};
use std::sync::atomic::AtomicUsize;

type GetExportTable = unsafe extern "C" fn(id: u32) -> *const c_void;

/// `NvtxExportTableCallbacks`.
#[repr(C)]
struct Callbacks {
    size: usize,
    get_module: unsafe extern "C" fn(module: c_int, Option<&mut Table>, count: Option<&mut c_uint>) -> c_int,
}

/// Where each function's address goes, by its number. There is none of number zero.
type Table = *const Option<&'static AtomicUsize>;

const CALLBACKS: u32 = 1;

/// A module, and a function's number in it.
type Slot = (c_int, usize);

const CORE: c_int = 1;
const DOMAINS: c_int = 5;

const PUSH_EX: Slot = (CORE, 8);
const PUSH_A: Slot = (CORE, 9);
const POP: Slot = (CORE, 11);
const DOMAIN_PUSH_EX: Slot = (DOMAINS, 4);
const DOMAIN_POP: Slot = (DOMAINS, 5);
const DOMAIN_CREATE_A: Slot = (DOMAINS, 12);

/// `nvtxEventAttributes_t`.
#[repr(C)]
struct Event {
    version: u16,
    size: u16,
    category: u32,
    colour_type: i32,
    colour: u32,
    payload_type: i32,
    reserved: i32,
    payload: u64,
    message_type: i32,
    message: *const c_void,
}

const _: () = assert!(size_of::<Event>() == 48);

const ASCII: i32 = 1;
