//! The two structs in which Caliper's C interface hands out objects and text.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_long};
use std::mem::MaybeUninit;
use std::ptr;

use super::state::guarded;

/// `SH_TYPE_OTHER`, as Caliper marks a string.
const STRING_TYPE: c_int = 32;

/// What a capsule holds. The number tells the kinds apart in [`hodo_cali_SHROUD_memory_destructor`].
pub trait Content {
    const KIND: c_int;
}

impl Content for Vec<u8> {
    const KIND: c_int = 100;
}

/// A caller's struct that owns an object of this library, or nothing.
#[repr(C)]
pub struct Capsule<T> {
    object: Option<Box<T>>,
    kind: c_int,
}

/// Where a constructor puts its result.
pub type Place<'a, T> = Option<&'a mut MaybeUninit<T>>;

impl<T: Content> Capsule<T> {
    pub fn fill(place: Place<'_, Self>, make: impl FnOnce() -> Option<T>) -> Option<&mut Self> {
        Some(place?.write(Self { object: guarded(|| make().map(Box::new)).flatten(), kind: T::KIND }))
    }

    pub fn with<R>(capsule: Option<&mut Self>, work: impl FnOnce(&mut T) -> R) -> Option<R> {
        let object = capsule?.object.as_mut()?;
        guarded(|| work(object))
    }

    pub fn release(capsule: Option<&mut Self>) {
        guarded(|| capsule.map(|capsule| drop(capsule.object.take())));
    }
}

/// `cali_SHROUD_array`.
#[repr(C)]
pub struct Array {
    owner: Capsule<Vec<u8>>,
    start: *const u8,
    kind: c_int,
    length: usize,
    count: usize,
    rank: c_int,
    shape: [c_long; 7],
}

impl Array {
    /// Hands out bytes, with a terminator that their length leaves out.
    pub fn fill(place: Place<'_, Self>, make: impl FnOnce() -> Option<Vec<u8>>) {
        let Some(place) = place else { return };
        let terminated = |bytes: Vec<u8>| Box::new([bytes, vec![0]].concat());
        let object = guarded(|| terminated(guarded(make).flatten().unwrap_or_default()));
        let (start, length) = object.as_ref().map_or((ptr::null(), 0), |bytes| (bytes.as_ptr(), bytes.len() - 1));
        let owner = Capsule { object, kind: Vec::KIND };
        place.write(Self { owner, start, kind: STRING_TYPE, length, count: 1, rank: 0, shape: [0; 7] });
    }
}

/// Several texts as one, each with a terminator.
pub fn terminated<'a>(texts: impl IntoIterator<Item = &'a str>) -> Vec<u8> {
    texts.into_iter().flat_map(|text| text.bytes().chain([0])).collect()
}

/// # Safety
/// `capsule` must be null, or one that this library filled.
#[unsafe(no_mangle)]
unsafe extern "C" fn hodo_cali_SHROUD_memory_destructor(capsule: *mut Capsule<()>) {
    /// # Safety
    /// As above.
    unsafe fn release_if<T: Content>(capsule: *mut Capsule<()>) {
        // SAFETY: all capsules have one layout, and the kind says what this one holds.
        unsafe {
            if !capsule.is_null() && (*capsule).kind == T::KIND {
                Capsule::release(capsule.cast::<Capsule<T>>().as_mut());
            }
        }
    }
    // SAFETY: the caller's promise.
    unsafe {
        release_if::<Vec<u8>>(capsule);
        release_if::<super::config::Manager>(capsule);
        release_if::<super::channel::BufferedProfile>(capsule);
    }
}
