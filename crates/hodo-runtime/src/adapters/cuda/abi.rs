//! CUPTI's numbers and layouts. A record is declared only as far as it is the same from 11.8 to 13.
//!
//! The tests compile this file too, and assert each of its values against each release's headers.

use std::ffi::{c_char, c_void};

pub const CUPTI_SUCCESS: u32 = 0;
pub const CUPTI_ERROR_MAX_LIMIT_REACHED: u32 = 12;
pub const CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED: u32 = 39;

pub const CUPTI_API_ENTER: u32 = 0;
pub const CUPTI_CB_DOMAIN_DRIVER_API: u32 = 1;
pub const CUPTI_CB_DOMAIN_RUNTIME_API: u32 = 2;
/// 11.8 has no such domain.
pub const CUPTI_CB_DOMAIN_STATE: u32 = 6;
pub const CUPTI_CBID_STATE_FATAL_ERROR: u32 = 1;
/// More than either domain has functions.
pub const CALLBACK_IDS: u32 = 2048;

pub const CUPTI_ACTIVITY_FLAG_NONE: u32 = 0;
pub const CUPTI_ACTIVITY_FLAG_FLUSH_FORCED: u32 = 1;

pub const CUPTI_ACTIVITY_KIND_MEMCPY: u32 = 1;
pub const CUPTI_ACTIVITY_KIND_MEMSET: u32 = 2;
pub const CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: u32 = 10;
pub const CUPTI_ACTIVITY_KIND_MEMCPY2: u32 = 22;

pub const CUPTI_ACTIVITY_MEMCPY_KIND_HTOD: u8 = 1;
pub const CUPTI_ACTIVITY_MEMCPY_KIND_DTOH: u8 = 2;
pub const CUPTI_ACTIVITY_MEMCPY_KIND_HTOA: u8 = 3;
pub const CUPTI_ACTIVITY_MEMCPY_KIND_ATOH: u8 = 4;
pub const CUPTI_ACTIVITY_MEMCPY_KIND_ATOA: u8 = 5;
pub const CUPTI_ACTIVITY_MEMCPY_KIND_ATOD: u8 = 6;
pub const CUPTI_ACTIVITY_MEMCPY_KIND_DTOA: u8 = 7;
pub const CUPTI_ACTIVITY_MEMCPY_KIND_DTOD: u8 = 8;
pub const CUPTI_ACTIVITY_MEMCPY_KIND_HTOH: u8 = 9;
pub const CUPTI_ACTIVITY_MEMCPY_KIND_PTOP: u8 = 10;

/// `CUpti_CallbackData`.
#[repr(C)]
pub struct Call {
    pub site: u32,
    pub function: *const c_char,
    _parameters: *const c_void,
    /// Only at the exit.
    pub result: *const u32,
    _context: [u64; 4],
    pub correlation: u32,
}

/// `CUpti_StateData`.
#[repr(C)]
pub struct Notice {
    pub result: u32,
    pub message: *const c_char,
}

/// `CUpti_ActivityKernel8` and its successors.
#[repr(C)]
pub struct Kernel {
    _kind_and_caches: [u32; 4],
    pub start: u64,
    pub end: u64,
    _completed: u64,
    pub device: u32,
    _context: u32,
    pub stream: u32,
    _shape_and_memory: [u32; 10],
    pub correlation: u32,
    _grid: u64,
    pub name: *const c_char,
}

/// `CUpti_ActivityMemcpy5`, `CUpti_ActivityMemset4` and their successors.
#[repr(C)]
pub struct Transfer {
    _kind: u32,
    /// Only in a copy.
    pub direction: u8,
    pub bytes: u64,
    pub start: u64,
    pub end: u64,
    pub device: u32,
    _context: u32,
    pub stream: u32,
    pub correlation: u32,
}

/// `CUpti_ActivityMemcpyPtoP4` and its successor.
#[repr(C)]
pub struct PeerCopy {
    /// In the place of its correlation is the source device.
    pub transfer: Transfer,
    _contexts_and_target: [u32; 3],
    pub correlation: u32,
}
