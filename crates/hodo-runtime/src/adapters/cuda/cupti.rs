//! The calls to CUPTI, and to the driver.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::{null, null_mut};

use hodo_vendor::{Library, cuda};

use super::abi::*;

pub const TAKEN: &str = "another tool uses CUPTI, which serves one at a time";

pub type Callback = unsafe extern "C" fn(*mut c_void, u32, u32, *const c_void);
pub type Request = extern "C" fn(&mut *mut u8, &mut usize, &mut usize);
pub type Complete = unsafe extern "C" fn(*mut c_void, u32, *mut u8, usize, usize);

hodo_vendor::functions! {
    struct Functions {
        now = c"cuptiGetTimestamp": fn(*mut u64) -> u32;
        subscribe = c"cuptiSubscribe": fn(*mut usize, Callback, *mut c_void) -> u32;
        enable_domain = c"cuptiEnableDomain": fn(u32, usize, u32) -> u32;
        register = c"cuptiActivityRegisterCallbacks": fn(Request, Complete) -> u32;
        enable = c"cuptiActivityEnable": fn(u32) -> u32;
        flush = c"cuptiActivityFlushAll": fn(u32) -> u32;
        next_record = c"cuptiActivityGetNextRecord": fn(*mut u8, usize, *mut *const u32) -> u32;
        // Every release has these, but a stand-in need not.
        @optional
        describe = c"cuptiGetResultString": fn(u32, *mut *const c_char) -> u32;
        unsubscribe = c"cuptiUnsubscribe": fn(usize) -> u32;
        enable_callback = c"cuptiEnableCallback": fn(u32, usize, u32, u32) -> u32;
        callback_name = c"cuptiGetCallbackName": fn(u32, u32, *mut *const c_char) -> u32;
        disable = c"cuptiActivityDisable": fn(u32) -> u32;
        dropped = c"cuptiActivityGetNumDroppedRecords": fn(*mut c_void, u32, *mut usize) -> u32;
    }
}

hodo_vendor::functions! {
    struct Driver {
        count = c"cuDeviceGetCount": fn(*mut c_int) -> u32;
        device = c"cuDeviceGet": fn(*mut c_int, c_int) -> u32;
        name = c"cuDeviceGetName": fn(*mut c_char, c_int, c_int) -> u32;
    }
}

/// A CUPTI of a known release, to which hodo has subscribed.
pub struct Cupti {
    functions: Functions,
    subscriber: usize,
    /// Found at the start: a flush must not wait for the loader, whose lock a thread that waits for the flush may hold.
    driver: Option<Driver>,
}

impl Cupti {
    /// The subscription is CUPTI's lock: whoever does not get it must touch nothing else.
    pub fn subscribe(callback: Callback) -> Result<Self, String> {
        let library = cuda::cupti().map_err(|missing| format!("{missing}; {}", cuda::CUPTI_CURE))?;
        cuda::known_cupti_version(library).map_err(|refusal| refusal.to_string())?;
        // SAFETY: the types are those of the known releases' headers.
        let functions = unsafe { Functions::bind(library) }.map_err(|missing| missing.to_string())?;
        let mut cupti = Self { functions, subscriber: 0, driver: None };
        // SAFETY: the handle is writable, and the callback stays.
        match unsafe { (cupti.functions.subscribe)(&mut cupti.subscriber, callback, null_mut()) } {
            // Older drivers answer with the second.
            CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED | CUPTI_ERROR_MAX_LIMIT_REACHED => {
                return Err(TAKEN.into());
            }
            status => cupti.check(status).map_err(|error| format!("{library} fails with {error}"))?,
        }
        Ok(Self { driver: driver(), ..cupti })
    }

    pub fn unsubscribe(&self) {
        // SAFETY: the handle is CUPTI's own.
        self.functions.unsubscribe.map(|unsubscribe| unsafe { unsubscribe(self.subscriber) });
    }

    /// Fails with the status's name.
    pub fn check(&self, status: u32) -> Result<(), String> {
        if status == CUPTI_SUCCESS {
            return Ok(());
        }
        // SAFETY: the pointer is writable.
        let name = self.functions.describe.and_then(|describe| ask_name(|name| unsafe { describe(status, name) }));
        Err(name.map_or(format!("error {status}"), |name| name.to_string_lossy().into()))
    }

    /// The time on the records' clock.
    pub fn now(&self) -> Option<u64> {
        let mut now = 0;
        // SAFETY: the pointer is writable.
        (unsafe { (self.functions.now)(&mut now) } == CUPTI_SUCCESS).then_some(now)
    }

    pub fn follow_domain(&self, domain: u32) -> Result<(), String> {
        // SAFETY: the handle is CUPTI's own, and it checks the number.
        self.check(unsafe { (self.functions.enable_domain)(1, self.subscriber, domain) })
    }

    /// A number that this release does not have is ignored.
    pub fn follow(&self, domain: u32, id: u32, is_wanted: bool) {
        // SAFETY: the handle is CUPTI's own, and it checks the numbers.
        self.functions.enable_callback.map(|enable| unsafe { enable(is_wanted.into(), self.subscriber, domain, id) });
    }

    pub fn function_name(&self, domain: u32, id: u32) -> Option<&'static CStr> {
        // SAFETY: the pointer is writable, and CUPTI checks the numbers.
        self.functions.callback_name.and_then(|ask| ask_name(|name| unsafe { ask(domain, id, name) }))
    }

    pub fn lend_buffers(&self, request: Request, complete: Complete) -> Result<(), String> {
        // SAFETY: the functions stay.
        self.check(unsafe { (self.functions.register)(request, complete) })
    }

    pub fn record(&self, kind: u32, is_wanted: bool) -> Result<(), String> {
        let change = if is_wanted { Some(self.functions.enable) } else { self.functions.disable };
        // SAFETY: CUPTI checks the number.
        change.map_or(Ok(()), |change| self.check(unsafe { change(kind) }))
    }

    /// Among callbacks, only those of API calls may do this.
    pub fn flush(&self, flags: u32) -> Result<(), String> {
        // SAFETY: it takes no pointer.
        self.check(unsafe { (self.functions.flush)(flags) })
    }

    /// Moves `record`, which starts as null, to the next one, and returns the status.
    ///
    /// # Safety
    /// CUPTI has filled the buffer, and `record` is null or from the previous call.
    #[inline]
    pub unsafe fn advance(&self, buffer: *mut u8, used: usize, record: &mut *const u32) -> u32 {
        // SAFETY: the caller's promise.
        unsafe { (self.functions.next_record)(buffer, used, record) }
    }

    /// How many records were dropped since the previous call.
    pub fn take_dropped(&self) -> u64 {
        let mut count = 0;
        // SAFETY: the pointer is writable; all buffers belong to the null context.
        self.functions.dropped.map(|dropped| unsafe { dropped(null_mut(), 0, &mut count) });
        count as u64
    }

    /// It calls the driver, so it must not run in a callback or in the injection.
    pub fn device_name(&self, ordinal: u32) -> Option<String> {
        let (driver, mut device, mut name) = (self.driver.as_ref()?, 0, [0u8; 256]);
        // SAFETY: the pointers are writable, for the given length.
        let has_name = unsafe {
            (driver.device)(&mut device, ordinal.try_into().ok()?) == 0
                && (driver.name)(name.as_mut_ptr().cast(), name.len() as c_int, device) == 0
        };
        Some(CStr::from_bytes_until_nul(&name).ok().filter(|_| has_name)?.to_string_lossy().into())
    }
}

fn ask_name(call: impl FnOnce(&mut *const c_char) -> u32) -> Option<&'static CStr> {
    let mut name = null();
    // SAFETY: CUPTI's names are constants.
    (call(&mut name) == CUPTI_SUCCESS && !name.is_null()).then(|| unsafe { CStr::from_ptr(name) })
}

fn driver() -> Option<Driver> {
    // SAFETY: the types are those of `cuda.h`.
    unsafe { Driver::bind(Library::loaded("libcuda")?) }.ok()
}

/// Whether the program has called `cuInit`. It must not run in a callback or in the injection.
pub fn has_driver_started() -> bool {
    // SAFETY: the pointer is writable.
    driver().is_some_and(|driver| unsafe { (driver.count)(&mut 0) } == 0)
}
