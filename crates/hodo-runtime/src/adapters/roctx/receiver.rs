//! The hooks. The library gets every call, and the program its results.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::c_int;

use hodo_format::adapters::ROCTX;
use hodo_patch::Hook;
use hodo_record::{Attribute, ranges};
use once_cell::race::OnceRef;

use crate::adapters::ranges::{Kind, attribute};
use crate::c_string::CText;

static ATTRIBUTE: OnceRef<Attribute> = OnceRef::new();

thread_local! {
    /// Whether the thread is in one of the calls. A wrapper's call of the library must not count again.
    static IS_INSIDE: Cell<bool> = const { Cell::new(false) };
}

// A process may have both libraries and a wrapper, and each needs a hook of its own.
static HOOKS: &[Hook] = hodo_patch::hooks! { unsafe call, _name;
    [c"roctxRangePushA" c"roctxRangePushA" c"roctxRangePushA"] (name: CText) -> c_int {
        pass_on(call, |attribute, _| _ = ranges::push(attribute, name))
    }
    [c"roctxRangePop" c"roctxRangePop" c"roctxRangePop"] () -> c_int {
        pass_on(call, |attribute, _| _ = ranges::pop(attribute))
    }
    [c"roctxRangeStartA" c"roctxRangeStartA" c"roctxRangeStartA"] (name: CText) -> u64 {
        pass_on(call, |attribute, id| ranges::start(attribute, name, key(id)))
    }
    [c"roctxRangeStop" c"roctxRangeStop" c"roctxRangeStop"] (id: u64) -> () {
        pass_on(call, |_, ()| ranges::end(key(id)))
    }
    [c"roctxMarkA" c"roctxMarkA" c"roctxMarkA"] (name: CText) -> () {
        pass_on(call, |attribute, ()| ranges::mark(attribute, name))
    }
    [c"roctxNameOsThread" c"roctxNameOsThread"] (name: CText) -> c_int {
        pass_on(call, |_, _| hodo_record::name_thread(None, name.to_text()))
    }
};

pub fn start() -> Result<(), String> {
    crate::adapters::can_intercept()?;
    hodo_patch::install_rare(HOOKS, super::loaded().is_some());
    Ok(())
}

fn key(id: u64) -> ranges::Key {
    [Kind::Roctx as u64, id, 0, 0, 0]
}

/// While the recorder is at work, a call comes from hodo's own forwarding, or from the tool that gets it.
#[inline(always)]
fn pass_on<R: Copy>(call: impl FnOnce() -> R, record: impl FnOnce(&Attribute, R)) -> R {
    let was_inside = IS_INSIDE.replace(true);
    let result = call();
    IS_INSIDE.set(was_inside);
    if !was_inside
        && !hodo_record::busy()
        && let Ok(attribute) = ATTRIBUTE.get_or_try_init(|| attribute(&ROCTX, "").ok_or(()))
    {
        record(attribute, result);
    }
    result
}
