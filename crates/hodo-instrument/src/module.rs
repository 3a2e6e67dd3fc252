//! Tells the user's code from what merely comes with it.

use std::path::Path;

use crate::Pattern;

/// The libraries of languages and of parallel runtimes, each up to its first `.` or `-`.
const RUNTIMES: &str = "libc libm libmvec libdl libpthread librt libutil libresolv libanl libstdc++ libc++ libc++abi \
    libgcc_s libatomic libunwind libgfortran libquadmath libflang libflangrti libifcore libifcoremt libifport libimf \
    libsvml libintlc libirc libstd libgomp libomp libiomp5 libtbb libtbbmalloc libasan libtsan libubsan liblsan \
    libjemalloc libtcmalloc libmpi libmpicxx libmpifort libmpich libmpichcxx libmpichfort libopen libpmix libpmi \
    libpmi2 libhwloc libfabric libucp libucs libuct libucm libcuda libcudart libamdhip64 libhsa libpython3";
const RUNTIME_FAMILIES: [&str; 5] = ["libnss_", "libmpi_", "libmca_", "mca_", "libclang_rt"];
const SYSTEM_DIRECTORIES: [&str; 4] = ["/lib", "/lib64", "/usr/lib", "/usr/lib64"];

/// What C++'s and Rust's standard libraries, and compilers, leave in a program.
const INTERNALS: &str = "std:: core:: alloc:: hashbrown:: gimli:: addr2line:: miniz_oxide:: rustc_demangle:: \
    compiler_builtins:: panic_unwind:: rust_ __ _GLOBAL__ _gfortran _Unwind_ hodo_ {";

/// An executable or a library.
#[derive(Clone, Copy, Debug)]
pub struct Module<'a> {
    /// Its file.
    pub path: &'a Path,
    /// Whether it is the program, or a library that the program itself links.
    pub is_central: bool,
}

/// How much a wish must say to reach a module's functions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Standing {
    /// Any pattern does.
    Own,
    /// One that names them.
    Installed,
    /// One that spells them out.
    Runtime,
}

impl Module<'_> {
    /// The last part of its path.
    pub fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The loader and `libhodo` do the measuring.
    pub fn is_off_limits(&self) -> bool {
        let name = self.name();
        ["ld-linux", "linux-vdso", "libhodo.so", "libhodo-"].iter().any(|start| name.starts_with(start))
    }

    /// Whether it is a library of a language or of a parallel runtime.
    pub fn is_runtime(&self) -> bool {
        let name = self.name();
        let stem = name.split(['.', '-']).next();
        name.contains(".so")
            && (RUNTIMES.split_whitespace().any(|known| Some(known) == stem)
                || RUNTIME_FAMILIES.iter().any(|start| name.starts_with(start)))
    }

    pub(crate) fn standing(&self) -> Standing {
        if self.is_runtime() {
            Standing::Runtime
        } else if !self.is_central && SYSTEM_DIRECTORIES.iter().any(|directory| self.path.starts_with(directory)) {
            Standing::Installed
        } else {
            Standing::Own
        }
    }

    /// A pattern with a slash is for the path, and others are for the name.
    pub(crate) fn matches(&self, pattern: &Pattern) -> bool {
        let by_path = pattern.to_string().contains('/');
        pattern.matches(&if by_path { self.path.to_string_lossy().into_owned() } else { self.name() })
    }
}

/// Whether a function in the user's module belongs to a standard library, or is a compiler's helper.
pub(crate) fn is_internal(name: &str) -> bool {
    let name = name.trim_start_matches(['<', '&', '*']);
    INTERNALS.split_whitespace().any(|start| name.starts_with(start))
}
