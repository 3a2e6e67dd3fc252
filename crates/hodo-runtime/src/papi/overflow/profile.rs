//! Histograms of the addresses at which an event overflows, in the program's own buffers.
#![allow(unsafe_code)]

use std::ffi::c_int;

use super::{Action, arrange};
use crate::papi::entry::call;
use crate::papi::error::{Code, Result};
use crate::papi::pointers::Array;
use crate::papi::sets::table;

/// Drops a quarter of the samples.
const RANDOM: c_int = 0x1;
/// Counts a late sample once more for each threshold that it missed.
const WEIGHTED: c_int = 0x2;
/// Drops more samples the fuller their bucket is.
const COMPRESS: c_int = 0x4;
const BUCKET_16: c_int = 0x8;
const BUCKET_32: c_int = 0x10;
const BUCKET_64: c_int = 0x20;
const KNOWN_FLAGS: c_int = 0x7f;

/// The scale that gives each address its own bucket is two to this power.
const SCALE_BITS: u32 = 17;

/// `PAPI_sprofil_t`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Range {
    buckets: usize,
    bytes: u32,
    start: usize,
    scale: u32,
}

impl Range {
    /// The address of the bucket for `address`. A range from 0 with scale 2 has one bucket for all.
    fn bucket(&self, address: usize, width: usize) -> Option<usize> {
        let offset = if (self.start, self.scale) == (0, 2) { 0 } else { address.checked_sub(self.start)? };
        let index = offset.checked_mul(self.scale as usize)? >> SCALE_BITS;
        ((index + 1) * width <= self.bytes as usize).then(|| self.buckets + index * width)
    }
}

pub struct Profile {
    /// The highest first.
    ranges: Vec<Range>,
    /// The bytes of a bucket.
    width: usize,
    flags: c_int,
    dice: u32,
}

impl Profile {
    fn new(ranges: &[Range], flags: c_int) -> Result<Self> {
        if flags & !KNOWN_FLAGS != 0 {
            return Err(Code::Unsupported.because("hodo has no profile with these flags"));
        }
        let width = match flags & (BUCKET_16 | BUCKET_32 | BUCKET_64) {
            0 | BUCKET_16 => 2,
            BUCKET_32 => 4,
            BUCKET_64 => 8,
            _ => return Err(Code::Invalid.because("buckets have one size")),
        };
        let is_valid = |range: &Range| range.buckets != 0 && matches!(range.scale, 2..=0x1_0000 | 0x2_0000);
        Code::Invalid.unless(!ranges.is_empty() && ranges.iter().all(is_valid))?;
        let mut ranges = ranges.to_vec();
        ranges.sort_by_key(|range| std::cmp::Reverse(range.start));
        Ok(Self { ranges, width, flags, dice: 1 })
    }

    /// A full bucket stays full.
    pub fn tally(&mut self, address: usize, missed: u64) {
        let Some(bucket) = self.ranges.iter().find_map(|range| range.bucket(address, self.width)) else { return };
        // SAFETY: the bucket lies in a buffer that the program lends until it turns profiling off.
        let bucket =
            unsafe { std::slice::from_raw_parts_mut(std::ptr::with_exposed_provenance_mut(bucket), self.width) };
        let mut bytes = [0; 8];
        bytes[..self.width].copy_from_slice(bucket);
        let count = u64::from_le_bytes(bytes);

        self.dice = self.dice.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let (has, throw) = (|flag| self.flags & flag != 0, u64::from(self.dice >> 16));
        if has(RANDOM) && throw % 4 == 0 || has(COMPRESS) && throw < count {
            return;
        }
        let full = u64::MAX >> (64 - 8 * self.width);
        let count = count.saturating_add(if has(WEIGHTED) { 1 + missed } else { 1 }).min(full);
        bucket.copy_from_slice(&count.to_le_bytes()[..self.width]);
    }
}

fn start(ranges: &[Range], handle: c_int, code: c_int, threshold: c_int, flags: c_int) -> Result {
    table::with(handle, |set| arrange(set, code, threshold, flags, Profile::new(ranges, flags).map(Action::Tally)))
}

#[unsafe(export_name = "hodo_PAPI_sprofil")]
extern "C" fn sprofil(
    mut ranges: Array<Range>,
    count: c_int,
    handle: c_int,
    code: c_int,
    threshold: c_int,
    flags: c_int,
) -> c_int {
    call(|| start(ranges.of(count.max(0) as usize).unwrap_or_default(), handle, code, threshold, flags))
}

#[unsafe(export_name = "hodo_PAPI_profil")]
extern "C" fn profil(
    buckets: usize,
    bytes: u32,
    offset: usize,
    scale: u32,
    handle: c_int,
    code: c_int,
    threshold: c_int,
    flags: c_int,
) -> c_int {
    call(|| start(&[Range { buckets, bytes, start: offset, scale }], handle, code, threshold, flags))
}
