//! The attributes that every Caliper program has. Their properties are fixed.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char};
use std::sync::atomic::{AtomicBool, Ordering};

use hodo_format::record::property::{NESTED, SCOPE_THREAD, SKIP_EVENTS};
use hodo_format::record::{self, Kind};
use hodo_record::{Attribute, KeepErrno, Value};

use super::interned::Memo;
use super::types::level;
use super::{Id, attributes};
use crate::c_string::CText;

pub struct Builtin {
    name: &'static str,
    kind: Kind,
    properties: u32,
    memo: Memo,
}

pub static REGION: Builtin = Builtin::path("region", 0);
pub static LOOP: Builtin = Builtin::path("loop", 0);
pub static PHASE: Builtin = Builtin::path("phase", 4);
pub static COMM_REGION: Builtin = Builtin::path("comm.region", 1);
pub static CLASS_AGGREGATABLE: Builtin = Builtin::class("class.aggregatable");
pub static CLASS_ITERATION: Builtin = Builtin::class("class.iteration");
static CLASS_SYMBOL: Builtin = Builtin::class("class.symboladdress");
static CLASS_MEMORY: Builtin = Builtin::class("class.memoryaddress");
static SUBSCRIPTION: Builtin = Builtin::class("subscription_event");

static ALL: [&Builtin; 9] = [
    &REGION,
    &LOOP,
    &PHASE,
    &COMM_REGION,
    &CLASS_AGGREGATABLE,
    &CLASS_ITERATION,
    &CLASS_SYMBOL,
    &CLASS_MEMORY,
    &SUBSCRIPTION,
];

impl Builtin {
    const fn path(name: &'static str, importance: u32) -> Self {
        Self { name, kind: Kind::Text, properties: NESTED | SCOPE_THREAD | level(importance), memo: Memo::new() }
    }

    const fn class(name: &'static str) -> Self {
        Self { name, kind: Kind::Bool, properties: SKIP_EVENTS | SCOPE_THREAD, memo: Memo::new() }
    }

    pub fn named(name: &[u8]) -> Option<&'static Attribute> {
        ALL.iter().find(|builtin| builtin.name.as_bytes() == name)?.get()
    }

    #[inline]
    pub fn get(&self) -> Option<&'static Attribute> {
        self.memo.get_or(|| self.define())
    }

    #[cold]
    fn define(&self) -> Option<&'static Attribute> {
        let Self { name, kind, properties, .. } = *self;
        hodo_record::define(record::Attribute::new(name, kind, properties))
    }
}

static IS_LINKED: AtomicBool = AtomicBool::new(false);

/// Whether the process has `libcaliper`, and so uses hodo as Caliper.
pub fn is_linked() -> bool {
    IS_LINKED.load(Ordering::Relaxed)
}

/// The id of the built-in attribute with this name.
///
/// `libcaliper.so.2` calls it as it loads, before the program can configure anything, so it reads no configuration.
#[unsafe(no_mangle)]
extern "C" fn hodo_builtin_caliper_id(name: CText) -> Id {
    let _errno = KeepErrno::new();
    IS_LINKED.store(true, Ordering::Relaxed);
    attributes::id_of(Builtin::named(name.bytes()))
}

/// The release of Caliper whose interface this is.
pub const CALIPER_VERSION: &CStr = c"2.15.0";

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_caliper_version() -> *const c_char {
    CALIPER_VERSION.as_ptr()
}
