//! Return stubs: one for each call site, which tells the observer and then returns there.
//!
//! They lie in this module's own zeroed data, so that its unwind table can cover them for every unwinder.

use super::{Table, arch, memory};
use crate::functions::Skip;
use crate::trampoline::{STUB, STUB_DISTANCE, STUB_MARK, STUB_SIZE};

const LENGTH: usize = Table::CAPACITY * STUB_SIZE;
const LARGEST_PAGE: usize = 64 << 10;
/// With room to begin at a page.
pub(super) const ARENA_SIZE: usize = LENGTH + LARGEST_PAGE;

static RETURN_ADDRESSES: Table = Table::new();

#[inline(always)]
fn first() -> usize {
    arch::arena().wrapping_add(LARGEST_PAGE - 1) & !(LARGEST_PAGE - 1)
}

#[inline(always)]
fn address(number: usize) -> usize {
    first().wrapping_add(number.wrapping_mul(STUB_SIZE))
}

/// Whether a return address is a stub already, as after a tail call. That stub serves the new function too.
#[inline(always)]
pub fn contain(return_address: usize) -> bool {
    return_address.wrapping_sub(first()) < LENGTH
}

/// The stub of a return address, if it has one.
#[inline(always)]
pub fn find(return_address: usize) -> Option<usize> {
    RETURN_ADDRESSES.find(return_address).map(address)
}

/// The stub of a return address, unless all [`Table::CAPACITY`] are taken.
pub fn add(return_address: usize) -> Option<usize> {
    RETURN_ADDRESSES.add(return_address).map(address)
}

/// Writes all stubs at once, so that their pages are never writable and executable together.
pub(super) fn prepare() -> Result<(), Skip> {
    // SAFETY: the range lies in the arena, which nothing else uses before this has run, once.
    let stubs = unsafe { std::slice::from_raw_parts_mut(first() as *mut [u8; STUB_SIZE], Table::CAPACITY) };
    for (number, stub) in stubs.iter_mut().enumerate() {
        let (address, word) = (address(number), RETURN_ADDRESSES.word(number));
        arch::write_stub(stub, address, word);
        stub[STUB_MARK..STUB_DISTANCE].copy_from_slice(STUB);
        stub[STUB_DISTANCE..].copy_from_slice(&word.wrapping_sub(address).to_le_bytes());
    }
    // SAFETY: nothing writes there again.
    unsafe { memory::seal(first()..first() + LENGTH) }
}
