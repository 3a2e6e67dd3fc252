//! File I/O: a node for each call, with the bytes that it moved.
//!
//! A hook may run in a signal handler or a `vfork` child, and `pthread_cancel` may unwind through it, so nothing with
//! a destructor is held across the call.

mod descriptors;
mod hooks;
mod variadic;

use std::ffi::{CStr, c_int};
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use hodo_format::adapters::{IO, MPI, amount};
use hodo_record::{Attribute, Scope, Shield};

use self::descriptors::File;
use crate::c_string::CText;
use crate::caliper::services::io::Service;

struct Attributes {
    function: &'static Attribute,
    read: &'static Attribute,
    written: &'static Attribute,
    /// Whether the runtime is a part of the program, and so is hooked with it.
    sees_own_calls: bool,
}

static ATTRIBUTES: OnceLock<Option<Attributes>> = OnceLock::new();
/// Caliper's service uses the hooks without the nodes.
static MAKES_NODES: AtomicBool = AtomicBool::new(false);

pub fn start() -> Result<(), String> {
    MAKES_NODES.store(true, Relaxed);
    install()
}

/// Installs the hooks, unless that has been done.
pub fn install() -> Result<(), String> {
    super::can_intercept()?;
    let define = || {
        descriptors::follow_forks();
        Some(Attributes {
            function: super::path_attribute(IO.attributes[0])?,
            read: super::amount_attribute(amount::READ)?,
            written: super::amount_attribute(amount::WRITTEN)?,
            sees_own_calls: !crate::copies::is_shared_library(),
        })
    };
    ATTRIBUTES.get_or_init(define).as_ref().ok_or(super::NO_ATTRIBUTES)?;
    // What was known may lack its file system.
    descriptors::forget(0..=u32::MAX);
    hodo_patch::install_all(&[hooks::FOLLOWED, hooks::HOOKS, hooks::FORTIFIED, variadic::hooks()]);
    Ok(())
}

fn has_mpi_hooks() -> bool {
    #[cfg(feature = "mpi")]
    return super::mpi::are_in_use();
    #[cfg(not(feature = "mpi"))]
    false
}

/// What a call does with its file.
#[derive(Clone, Copy, PartialEq)]
enum Access {
    Read,
    Write,
    Metadata,
}

/// A call that is under way.
#[derive(Clone, Copy)]
struct Call {
    access: Access,
    attributes: &'static Attributes,
    node: Option<Scope>,
    service: Option<&'static Service>,
}

impl Call {
    /// Nothing if the call is not for us to count: it is the recorder's, or the MPI adapter counts its bytes.
    #[inline(never)]
    fn begin(name: &'static CStr, access: Access, file: File) -> Option<Self> {
        let attributes = ATTRIBUTES.get()?.as_ref()?;
        let is_busy = hodo_record::busy();
        if attributes.sees_own_calls && (is_busy || Shield::is_up()) {
            return None;
        }
        // A signal handler may have interrupted the recorder, which then counts this question as a refused call.
        if (is_busy || has_mpi_hooks())
            && hodo_record::innermost(|it, _| it.definition.name == MPI.attributes[0]).unwrap_or(is_busy)
        {
            return None;
        }
        let service = Service::get();
        service.inspect(|service| service.begin(["read", "write", "metadata"][access as usize], file.mount()));
        let node = MAKES_NODES.load(Relaxed).then(|| hodo_record::enter(attributes.function, CText::from(name)));
        Some(Self { access, attributes, node, service })
    }

    #[inline(never)]
    fn end(&self, bytes: usize) {
        if bytes > 0 {
            let amount = if self.access == Access::Read { self.attributes.read } else { self.attributes.written };
            match self.service {
                Some(service) => service.transfer(amount, bytes as u64),
                None => hodo_record::observe(amount, bytes as u64),
            }
        }
        if let Some(node) = self.node {
            hodo_record::leave(self.attributes.function, node);
        }
        self.service.inspect(|service| service.end());
    }
}

/// Measures `call` if it works on a file. `bytes` says what its result has moved.
#[inline(always)]
fn measure<R: Copy>(
    name: &'static CStr,
    access: Access,
    file: Option<File>,
    call: impl FnOnce() -> R,
    bytes: impl FnOnce(R) -> usize,
) -> R {
    let measured = file.and_then(|file| Call::begin(name, access, file));
    let result = call();
    if let Some(measured) = &measured {
        measured.end(bytes(result));
    }
    result
}

/// Measures a call that opens a file by name. `descriptor` finds it in the result.
#[inline(always)]
fn open<R: Copy>(name: &'static CStr, call: impl FnOnce() -> R, descriptor: impl FnOnce(R) -> c_int) -> R {
    let measured = File::by_name().and_then(|file| Call::begin(name, Access::Metadata, file));
    let result = call();
    let descriptor = descriptor(result);
    descriptors::forget_one(descriptor);
    if let Some(measured) = &measured {
        if let Some((file, service)) = File::of(descriptor).zip(measured.service) {
            service.correct(file.mount());
        }
        measured.end(0);
    }
    result
}

/// Measures a call that closes a descriptor, or puts another file in its place.
#[inline(always)]
fn close<R: Copy>(name: &'static CStr, descriptor: c_int, call: impl FnOnce() -> R) -> R {
    // Programs close thousands of descriptors that they never had, so the kernel is not asked about this one.
    let file = File::known(descriptor);
    descriptors::replacing_one(descriptor, || measure(name, Access::Metadata, file, call, |_| 0))
}
