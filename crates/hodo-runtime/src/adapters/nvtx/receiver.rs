//! The tool's side. A domain's handle is its attribute, and that of a registered string is a copy of the string.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int};
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, Release};

use hodo_format::adapters::NVTX;
use hodo_record::{Attribute, KeepErrno, Shield, ranges};

use super::*;
use crate::adapters::door::Door;
use crate::adapters::memo::Memo;
use crate::adapters::ranges::{Kind, attribute};
use crate::c_string::CText;

type Domain = Option<&'static Attribute>;

const WIDE: i32 = 2;
const REGISTERED: i32 = 3;

static DOOR: Door = Door::new(&NVTX);
static DEFAULT: OnceLock<&'static Attribute> = OnceLock::new();
static STRINGS: Memo<usize, CString> = Memo::new();
static LATEST_ID: AtomicU64 = AtomicU64::new(0);

pub fn start() -> Result<(), String> {
    DOOR.open()
}

/// Each binary that has NVTX's headers calls it once. What it leaves in a slot, the client turns off.
#[unsafe(no_mangle)]
unsafe extern "C" fn hodo_InitializeInjectionNvtx2(get_table: GetExportTable) -> c_int {
    let _shield = Shield::raise();
    let Some(default) = DOOR.admits().then(|| attribute(&NVTX, "")).flatten() else { return 0 };
    _ = DEFAULT.set(default);
    // SAFETY: the table with this id has this type, and says how much of it there is.
    let callbacks = unsafe { get_table(CALLBACKS).cast::<Callbacks>().as_ref() };
    let Some(callbacks) = callbacks.filter(|it| it.size >= size_of::<Callbacks>()) else { return 0 };
    for ((module, number), function) in functions() {
        let (mut table, mut count) = (std::ptr::null(), 0);
        // SAFETY: the client gives a table of so many slots, or fails if it is too old to have the module.
        unsafe {
            if (callbacks.get_module)(module, Some(&mut table), Some(&mut count)) != 0 && number < count as usize {
                table.add(number).read().inspect(|slot| slot.store(function as usize, Release));
            }
        }
    }
    1
}

fn functions() -> [(Slot, *const ()); 22] {
    [
        ((CORE, 1), mark::<Ex> as _),
        ((CORE, 2), mark::<CText> as _),
        ((CORE, 3), mark::<Wide> as _),
        ((CORE, 4), start_range::<Ex> as _),
        ((CORE, 5), start_range::<CText> as _),
        ((CORE, 6), start_range::<Wide> as _),
        ((CORE, 7), end_range as _),
        (PUSH_EX, push::<Ex> as _),
        (PUSH_A, push::<CText> as _),
        ((CORE, 10), push::<Wide> as _),
        (POP, pop as _),
        ((CORE, 14), name_thread::<CText> as _),
        ((CORE, 15), name_thread::<Wide> as _),
        ((DOMAINS, 1), mark_in::<Ex> as _),
        ((DOMAINS, 2), start_range_in::<Ex> as _),
        ((DOMAINS, 3), end_range_in as _),
        (DOMAIN_PUSH_EX, push_in as _),
        (DOMAIN_POP, pop_in as _),
        ((DOMAINS, 10), register::<CText> as _),
        ((DOMAINS, 11), register::<Wide> as _),
        (DOMAIN_CREATE_A, create_domain::<CText> as _),
        ((DOMAINS, 13), create_domain::<Wide> as _),
    ]
}

/// A form in which a text arrives.
trait Message: Copy {
    fn lend<R>(self, work: impl FnOnce(CText) -> R) -> R;
}

#[derive(Clone, Copy)]
#[repr(transparent)]
struct Wide(*const u32);

#[derive(Clone, Copy)]
#[repr(transparent)]
struct Ex(*const Event);

impl Message for CText {
    #[inline(always)]
    fn lend<R>(self, work: impl FnOnce(CText) -> R) -> R {
        work(self)
    }
}

impl Message for Wide {
    #[inline(never)]
    fn lend<R>(self, work: impl FnOnce(CText) -> R) -> R {
        if self.0.is_null() {
            // SAFETY: null is allowed.
            return work(unsafe { CText::new(std::ptr::null()) });
        }
        let _errno = KeepErrno::new();
        // SAFETY: the program passes a terminated string of `wchar_t`, which has 32 bits on Linux.
        let units = (0..).map(|index| unsafe { self.0.add(index).read() }).take_while(|&unit| unit != 0);
        let text: String =
            units.chain([0]).map(|it| char::from_u32(it).unwrap_or(char::REPLACEMENT_CHARACTER)).collect();
        // SAFETY: it is terminated, and outlasts the call.
        work(unsafe { CText::new(text.as_ptr().cast()) })
    }
}

impl Message for Ex {
    #[inline(always)]
    fn lend<R>(self, work: impl FnOnce(CText) -> R) -> R {
        // SAFETY: the program passes null or an event. Every version has had the fields up to the message.
        let text = match unsafe { self.0.as_ref() } {
            Some(&Event { message_type: ASCII | REGISTERED, message, .. }) => message.cast(),
            Some(&Event { message_type: WIDE, message, .. }) => return Wide(message.cast()).lend(work),
            _ => c"(unnamed)".as_ptr(),
        };
        // SAFETY: it is null, a string of the program's, or one of ours.
        work(unsafe { CText::new(text) })
    }
}

#[inline(always)]
fn or_default(domain: Domain) -> Domain {
    domain.or_else(|| DEFAULT.get().copied())
}

#[inline(always)]
fn level(level: Option<u32>) -> c_int {
    level.map_or(-1, u32::cast_signed)
}

extern "C" fn push<M: Message>(message: M) -> c_int {
    level(or_default(None).and_then(|domain| message.lend(|name| ranges::push(domain, name))))
}

extern "C" fn push_in(domain: Domain, message: Ex) -> c_int {
    level(or_default(domain).and_then(|domain| message.lend(|name| ranges::push(domain, name))))
}

extern "C" fn pop() -> c_int {
    pop_in(None)
}

extern "C" fn pop_in(domain: Domain) -> c_int {
    level(match or_default(domain) {
        Some(domain) => ranges::pop(domain),
        None => None,
    })
}

extern "C" fn mark<M: Message>(message: M) {
    mark_in(None, message);
}

extern "C" fn mark_in<M: Message>(domain: Domain, message: M) {
    or_default(domain).inspect(|domain| message.lend(|name| ranges::mark(domain, name)));
}

fn key(id: u64) -> ranges::Key {
    [Kind::Nvtx as u64, id, 0, 0, 0]
}

extern "C" fn start_range<M: Message>(message: M) -> u64 {
    start_range_in(None, message)
}

extern "C" fn start_range_in<M: Message>(domain: Domain, message: M) -> u64 {
    let id = LATEST_ID.fetch_add(1, Relaxed) + 1;
    or_default(domain).inspect(|domain| message.lend(|name| ranges::start(domain, name, key(id))));
    id
}

extern "C" fn end_range(id: u64) {
    ranges::end(key(id));
}

extern "C" fn end_range_in(_: Domain, id: u64) {
    end_range(id);
}

extern "C" fn register<M: Message>(_: Domain, message: M) -> *const c_char {
    let _errno = KeepErrno::new();
    let keep = |text: &CStr| *STRINGS.get_by(text, |copy| copy.as_ptr() as usize);
    message.lend(|text| keep(text.as_c_str())) as _
}

extern "C" fn create_domain<M: Message>(name: M) -> Domain {
    let _errno = KeepErrno::new();
    name.lend(|name| attribute(&NVTX, &name.to_text()))
}

/// NVTX asks for the kernel's number. Many programs pass `pthread_self()` instead.
extern "C" fn name_thread<M: Message>(tid: u32, name: M) {
    let _errno = KeepErrno::new();
    // SAFETY: it takes no argument, and cannot fail.
    let own = unsafe { libc::pthread_self() } as u32;
    name.lend(|name| hodo_record::name_thread((tid != own).then_some(tid), name.to_text()));
}
