//! The heap: each allocation's size, and what the process has in use after it.

mod hooks;
pub mod level;
mod sizes;

use std::ffi::CStr;
use std::sync::OnceLock;

use hodo_format::adapters::amount;
use hodo_record::{Attribute, Shield};

use crate::caliper::services::allocations;

/// Those of the size and of the level. Caliper's services use the hooks without them.
static AMOUNTS: OnceLock<[&'static Attribute; 2]> = OnceLock::new();

pub fn start() -> Result<(), String> {
    let [size, level] = [amount::ALLOCATED, amount::IN_USE].map(super::amount_attribute);
    _ = AMOUNTS.set(size.zip(level).ok_or(super::NO_ATTRIBUTES)?.into());
    install()
}

/// Installs the hooks, unless that has been done.
pub fn install() -> Result<(), String> {
    super::can_intercept()?;
    sizes::prepare()?;
    level::prepare();
    hooks::install();
    Ok(())
}

/// Counts the block that `function` has just given out, if it has.
#[inline(always)]
fn allocated(function: &'static CStr, address: usize, size: usize) {
    // The C library also allocates for hodo.
    if address == 0 || hodo_record::busy() || Shield::is_up() {
        return;
    }
    let in_use = follow(address, size);
    if let Some([sizes, levels]) = AMOUNTS.get() {
        hodo_record::observe(sizes, size as u64);
        hodo_record::observe(levels, in_use);
    }
    if allocations::follows_heap() {
        allocations::heap_grew(function, address, size, in_use);
    }
}

/// Adds a block to the level, and returns that.
#[inline(always)]
fn follow(address: usize, size: usize) -> u64 {
    level::change(if sizes::insert(address, size) { size as i64 } else { 0 })
}

/// Must come before the block is given back, after which another thread may get its address. Returns its size.
#[inline(always)]
fn freeing(address: usize) -> Option<usize> {
    let size = sizes::take(address)?;
    level::change(-(size as i64));
    if allocations::follows_heap() {
        allocations::heap_shrank(address);
    }
    Some(size)
}
