//! The functions that Kokkos looks for in a tool's library.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ffi::{c_int, c_void};
use std::sync::{Mutex, OnceLock};

use hodo_format::adapters::{KOKKOS, amount};
use hodo_format::record::Kind;
use hodo_record::{Attribute, KeepErrno, Scope, Value, clock};

use crate::c_string::CText;
use crate::caliper::services::kokkos as caliper;

struct Attributes {
    kernel: &'static Attribute,
    copied: &'static Attribute,
    allocated: &'static Attribute,
}

/// Set if the adapter runs. Caliper's services use the same calls without it.
static ATTRIBUTES: OnceLock<Attributes> = OnceLock::new();

/// By number: where a section's lengths go, and when it started. A destroyed one leaves a gap for the next.
type Section = Option<(&'static Attribute, Option<u64>)>;
static SECTIONS: Mutex<Vec<Section>> = Mutex::new(Vec::new());

thread_local! {
    /// The regions and copies that are open. Their ends say nothing about them.
    static OPEN: RefCell<Vec<Visit>> = const { RefCell::new(Vec::new()) };
}

pub fn start() -> Result<(), String> {
    let define = || {
        Some(Attributes {
            kernel: super::path_attribute(KOKKOS.attributes[0])?,
            copied: super::amount_attribute(amount::KOKKOS_COPIED)?,
            allocated: super::amount_attribute(amount::KOKKOS_ALLOCATED)?,
        })
    };
    _ = ATTRIBUTES.set(define().ok_or(super::NO_ATTRIBUTES)?);
    Ok(())
}

/// `Kokkos_Profiling_SpaceHandle`: the name of a kind of memory.
#[repr(C)]
struct Space([u8; 64]);

impl Space {
    fn name(&self) -> &[u8] {
        self.0.split(|&byte| byte == 0).next().unwrap_or_default()
    }
}

/// What must be ended. Kokkos keeps it as a kernel's 64-bit id.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Visit {
    scope: Scope,
    form: u32,
}

impl Visit {
    const KERNEL: u32 = 1;
    const REGION: u32 = 2;
    /// A region with a `kernel_type`, as Caliper has them.
    const TYPED: u32 = 3;

    fn begin(form: u32, kernel_type: &str, name: CText) -> Self {
        match ATTRIBUTES.get() {
            _ if caliper::begin_type(kernel_type) => Self { scope: hodo_record::begin_region(name), form: Self::TYPED },
            Some(_) if form == Self::REGION => Self { scope: hodo_record::begin_region(name), form },
            Some(attributes) => Self { scope: hodo_record::enter(attributes.kernel, name), form },
            None => Self::default(),
        }
    }

    fn end(self) {
        match (self.form, ATTRIBUTES.get()) {
            (Self::KERNEL, Some(attributes)) => hodo_record::leave(attributes.kernel, self.scope),
            (Self::REGION | Self::TYPED, _) => hodo_record::end_scope(self.scope),
            _ => {}
        }
        if self.form == Self::TYPED {
            caliper::end_type();
        }
    }

    fn push(self) {
        // After the thread's destructors there is nowhere to keep it.
        if OPEN.try_with(|open| open.borrow_mut().push(self)).is_err() {
            self.end();
        }
    }

    fn pop() {
        OPEN.try_with(|open| open.borrow_mut().pop()).unwrap_or_default().unwrap_or_default().end();
    }
}

macro_rules! kernels {
    ($($begin:ident $end:ident $kernel_type:literal,)+) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $begin(name: CText, _device: u32, id: Option<&mut Visit>) {
            id.into_iter().for_each(|id| *id = Visit::begin(Visit::KERNEL, $kernel_type, name));
        }

        #[unsafe(no_mangle)]
        extern "C" fn $end(id: Visit) {
            id.end();
        }
    )+};
}

kernels! {
    hodo_kokkosp_begin_parallel_for hodo_kokkosp_end_parallel_for "kokkos.parallel_for",
    hodo_kokkosp_begin_parallel_reduce hodo_kokkosp_end_parallel_reduce "kokkos.parallel_reduce",
    hodo_kokkosp_begin_parallel_scan hodo_kokkosp_end_parallel_scan "kokkos.parallel_scan",
    hodo_kokkosp_begin_fence hodo_kokkosp_end_fence "kokkos.fence",
}

#[unsafe(no_mangle)]
extern "C" fn hodo_kokkosp_push_profile_region(name: CText) {
    Visit::begin(Visit::REGION, "kokkos.user_region", name).push();
}

#[unsafe(no_mangle)]
extern "C" fn hodo_kokkosp_pop_profile_region() {
    Visit::pop();
}

#[unsafe(no_mangle)]
extern "C" fn hodo_kokkosp_begin_deep_copy(
    to_space: Space,
    _to_name: CText,
    to: usize,
    from_space: Space,
    _from_name: CText,
    from: usize,
    size: u64,
) {
    caliper::copying(to, from, size);
    let begin = |attributes: &Attributes| {
        let name = [b"deep_copy from ", from_space.name(), b" to ", to_space.name()].concat();
        let scope = hodo_record::enter(attributes.kernel, &name[..]);
        hodo_record::observe(attributes.copied, size);
        Visit { scope, form: Visit::KERNEL }
    };
    ATTRIBUTES.get().map(begin).unwrap_or_default().push();
}

#[unsafe(no_mangle)]
extern "C" fn hodo_kokkosp_end_deep_copy() {
    Visit::pop();
}

#[unsafe(no_mangle)]
extern "C" fn hodo_kokkosp_allocate_data(space: Space, label: CText, address: usize, size: u64) {
    ATTRIBUTES.get().inspect(|attributes| hodo_record::observe(attributes.allocated, size));
    caliper::allocated(space.name(), label.bytes(), address, size);
}

#[unsafe(no_mangle)]
extern "C" fn hodo_kokkosp_deallocate_data(_space: Space, _label: CText, address: usize, _size: u64) {
    caliper::freed(address);
}

/// An event is a visit without length.
#[unsafe(no_mangle)]
extern "C" fn hodo_kokkosp_profile_event(name: CText) {
    ATTRIBUTES.get().inspect(|it| hodo_record::leave(it.kernel, hodo_record::enter(it.kernel, name)));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_kokkosp_declare_metadata(name: CText, value: CText) {
    if ATTRIBUTES.get().is_some() {
        crate::native::set_metadata(name, Kind::Text, value.bytes());
    }
}

fn with_sections<R>(work: impl FnOnce(&mut Vec<Section>) -> R) -> R {
    let _errno = KeepErrno::new();
    work(&mut super::lock(&SECTIONS))
}

/// Sections overlap regions and each other, so they cannot be on the call path. Their lengths are amounts.
#[unsafe(no_mangle)]
extern "C" fn hodo_kokkosp_create_profile_section(name: CText, id: Option<&mut u32>) {
    let lengths = ATTRIBUTES.get().and_then(|_| super::amount_attribute(&format!("kokkos.section.{}", name.to_text())));
    let place = |sections: &mut Vec<Section>| {
        let gap = sections.iter().position(Option::is_none).unwrap_or(sections.len());
        sections.resize(sections.len().max(gap + 1), None);
        sections[gap] = Some((lengths?, None));
        u32::try_from(gap).ok()
    };
    id.into_iter().for_each(|id| *id = with_sections(place).unwrap_or(u32::MAX));
}

/// Sets when the section started, and returns what it was before.
fn restart_section(id: u32, start_ns: Option<u64>) -> Option<(&'static Attribute, u64)> {
    with_sections(|sections| {
        let (lengths, since) = sections.get_mut(id as usize)?.as_mut()?;
        Some((*lengths, std::mem::replace(since, start_ns)?))
    })
}

#[unsafe(no_mangle)]
extern "C" fn hodo_kokkosp_start_profile_section(id: u32) {
    restart_section(id, Some(clock::monotonic_ns()));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_kokkosp_stop_profile_section(id: u32) {
    if let Some((lengths, since)) = restart_section(id, None) {
        hodo_record::observe(lengths, clock::monotonic_ns() - since);
    }
}

#[unsafe(no_mangle)]
extern "C" fn hodo_kokkosp_destroy_profile_section(id: u32) {
    with_sections(|sections| sections.get_mut(id as usize).map(Option::take));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_kokkosp_init_library(_position: c_int, _version: u64, _devices: u32, _details: *const c_void) {
    caliper::initialise();
}

/// The first field of `Kokkos_Tools_ToolSettings` says whether to wait for the device around each kernel. That would
/// slow a program down, so it is left to those who use the library as Caliper, which always asks for it.
#[unsafe(no_mangle)]
extern "C" fn hodo_kokkosp_request_tool_settings(_count: u32, wants_fences: Option<&mut bool>) {
    wants_fences.into_iter().for_each(|wants| *wants = crate::caliper::annotate::is_linked());
}

/// The first argument is the program's name.
#[unsafe(no_mangle)]
unsafe extern "C" fn hodo_kokkosp_parse_args(count: c_int, arguments: *const CText) {
    // SAFETY: Kokkos passes so many strings.
    (1..count).for_each(|index| caliper::configure(&unsafe { arguments.offset(index as isize).read() }.to_text()));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_kokkosp_print_help(_program: CText) {
    caliper::print_help();
}

#[unsafe(no_mangle)]
extern "C" fn hodo_kokkosp_finalize_library() {
    caliper::flush();
}
