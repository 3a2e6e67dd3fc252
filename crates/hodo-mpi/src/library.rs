//! One MPI library, and its life cycle.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_int};
use std::ptr::null_mut;

use once_cell::race::OnceBox;

use crate::loading::Symbols;
use crate::{Abi, Constants, Error, Handle};

/// The longest text that any library gives for its version.
const VERSION_SIZE: usize = 8192;

static LIBRARY: OnceBox<Library> = OnceBox::new();

/// Declares the functions that are called, as methods that turn a code into a `Result`.
macro_rules! functions {
    ($($method:ident = $name:literal ($($argument:ident: $type:ty),*);)*) => {
        struct Functions {
            $($method: Option<unsafe extern "C-unwind" fn($($type),*) -> c_int>,)*
        }

        impl Functions {
            fn find(symbols: &Symbols) -> Self {
                // SAFETY: the standard gives the function of each name this signature.
                unsafe {
                    Self { $($method: symbols.find(concat!("P", $name)).map(|it| std::mem::transmute_copy(&it)),)* }
                }
            }
        }

        #[expect(clippy::too_many_arguments, reason = "they are those of MPI")]
        impl Library {
            $(#[inline]
            pub(crate) unsafe fn $method(&self, $($argument: $type),*) -> Result<(), Error> {
                let function = self.functions.$method.ok_or(Error::Lacks(concat!("P", $name)))?;
                // SAFETY: the caller's promise.
                match unsafe { function($($argument),*) } {
                    0 => Ok(()),
                    code => Err(Error::Failed($name, code)),
                }
            })*
        }
    };
}

// A handle that comes back fills the low bytes of a zeroed word.
functions! {
    initialized = "MPI_Initialized"(flag: &mut c_int);
    finalized = "MPI_Finalized"(flag: &mut c_int);
    start = "MPI_Init"(count: *mut c_int, arguments: *mut usize);
    end = "MPI_Finalize"();
    comm_rank = "MPI_Comm_rank"(comm: Handle, rank: &mut c_int);
    comm_size = "MPI_Comm_size"(comm: Handle, size: &mut c_int);
    comm_dup = "MPI_Comm_dup"(comm: Handle, new: &mut Handle);
    comm_free = "MPI_Comm_free"(comm: &mut Handle);
    send = "MPI_Send"(data: *const u8, count: c_int, kind: Handle, to: c_int, tag: c_int, comm: Handle);
    recv = "MPI_Recv"(data: *mut u8, count: c_int, kind: Handle, from: c_int, tag: c_int, comm: Handle, status: usize);
    query_thread = "MPI_Query_thread"(level: &mut c_int);
    type_size = "MPI_Type_size_x"(kind: Handle, size: &mut i64);
    get_elements = "MPI_Get_elements_x"(status: usize, kind: Handle, count: &mut i64);
    test_cancelled = "MPI_Test_cancelled"(status: usize, flag: &mut c_int);
    comm_test_inter = "MPI_Comm_test_inter"(comm: Handle, flag: &mut c_int);
    comm_remote_size = "MPI_Comm_remote_size"(comm: Handle, size: &mut c_int);
    comm_group = "MPI_Comm_group"(comm: Handle, group: &mut Handle);
    comm_remote_group = "MPI_Comm_remote_group"(comm: Handle, group: &mut Handle);
    group_free = "MPI_Group_free"(group: &mut Handle);
    translate = "MPI_Group_translate_ranks"(from: Handle, count: c_int, rank: &c_int, to: Handle, result: &mut c_int);
    topo_test = "MPI_Topo_test"(comm: Handle, topology: &mut c_int);
    cart_dimensions = "MPI_Cartdim_get"(comm: Handle, count: &mut c_int);
    graph_degree = "MPI_Graph_neighbors_count"(comm: Handle, rank: c_int, count: &mut c_int);
    dist_graph_degrees = "MPI_Dist_graph_neighbors_count"(
        comm: Handle, sources: &mut c_int, destinations: &mut c_int, is_weighted: &mut c_int
    );
}

/// The process's MPI library.
pub struct Library {
    /// Its binary interface.
    pub abi: Abi,
    /// The values of its constants.
    pub constants: Constants,
    pub(crate) symbols: Symbols,
    functions: Functions,
}

impl Library {
    /// The one that the program has loaded, also if it did so privately, as Python does. It then stays loaded.
    pub fn loaded() -> Result<&'static Self, Error> {
        LIBRARY.get_or_try_init(|| Self::new(Symbols::loaded().ok_or(Error::NotLoaded)?))
    }

    /// The same, if it has been found already. This costs one load.
    #[inline(always)]
    pub fn known() -> Option<&'static Self> {
        LIBRARY.get()
    }

    /// The one that is loaded, or else the one that `HODO_MPI_LIBRARY` names, or else one of the launcher's kind.
    pub fn open() -> Result<&'static Self, Error> {
        LIBRARY.get_or_try_init(|| Self::new(Symbols::loaded().map_or_else(Symbols::open, Ok)?))
    }

    fn new(symbols: Symbols) -> Result<Box<Self>, Error> {
        let path = symbols.path().ok_or(Error::Lacks("PMPI_Initialized"))?;
        let abi = detect(&symbols).ok_or_else(|| match version(&symbols) {
            Some(version) => Error::UnknownAbi(format!("{path:?} ({version:?})")),
            None => Error::UnknownAbi(format!("{path:?}")),
        })?;
        Ok(Box::new(Self { abi, constants: abi.constants(&symbols)?, functions: Functions::find(&symbols), symbols }))
    }

    /// Whether it has a function of this name.
    pub fn has(&self, function: &str) -> bool {
        self.symbols.find(function).is_some()
    }

    /// Whether `MPI_Init` has been called.
    pub fn is_initialized(&self) -> bool {
        let mut flag = 0;
        // SAFETY: it may be called at any time.
        unsafe { self.initialized(&mut flag) }.is_ok() && flag != 0
    }

    /// Whether `MPI_Finalize` has done its work.
    fn is_finalized(&self) -> bool {
        let mut flag = 0;
        // SAFETY: it may be called at any time.
        unsafe { self.finalized(&mut flag) }.is_ok() && flag != 0
    }

    /// Whether communicators can be used now.
    pub fn is_active(&self) -> bool {
        self.is_initialized() && !self.is_finalized()
    }

    /// Whether threads may call it at the same time.
    pub fn is_concurrent(&self) -> bool {
        let (mut level, serialized) = (0, if self.abi == Abi::Standard { 2048 } else { 2 });
        // SAFETY: MPI is active.
        self.is_active() && (unsafe { self.query_thread(&mut level) }.is_err() || level > serialized)
    }

    /// Initializes MPI, unless that has been done.
    pub fn init(&self) -> Result<(), Error> {
        // SAFETY: both pointers may be null.
        if self.is_initialized() { Ok(()) } else { unsafe { self.start(null_mut(), null_mut()) } }
    }

    /// Finalizes MPI, if it is active.
    pub fn finalize(&self) -> Result<(), Error> {
        // SAFETY: takes no argument.
        if self.is_active() { unsafe { self.end() } } else { Ok(()) }
    }
}

fn detect(symbols: &Symbols) -> Option<Abi> {
    // A library of MPI 5 that is built with an interface of its own answers -1.
    let (mut major, mut minor) = (0, 0);
    if let Some(address) = symbols.find("PMPI_Abi_get_version") {
        // SAFETY: this is its signature, and it may be called at any time.
        unsafe {
            let get_version: extern "C" fn(&mut c_int, &mut c_int) -> c_int = std::mem::transmute(address);
            get_version(&mut major, &mut minor);
        }
    }
    match major {
        1 => Some(Abi::Standard),
        2.. => None,
        _ if symbols.find("ompi_mpi_comm_world").is_some() => Some(Abi::OpenMpi),
        // `MPI_DUP_FN` stands for it, which makes it a part of the interface.
        _ => symbols.find("MPIR_Dup_fn").map(|_| Abi::Mpich),
    }
}

/// The first line of what the library says of itself.
fn version(symbols: &Symbols) -> Option<String> {
    let address = symbols.find("PMPI_Get_library_version")?;
    let mut text = vec![0_u8; VERSION_SIZE + 1];
    // SAFETY: this is its signature, it may be called at any time, and the text fits.
    unsafe {
        let get_version: extern "C" fn(*mut u8, &mut c_int) -> c_int = std::mem::transmute(address);
        get_version(text.as_mut_ptr(), &mut 0);
    }
    CStr::from_bytes_until_nul(&text).ok()?.to_string_lossy().lines().next().map(Into::into)
}
