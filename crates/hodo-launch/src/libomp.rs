//! Finds LLVM's OpenMP runtime, for `--with libomp`.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use hodo_vendor::loader::Handle;

/// The library, if it is not where the loader looks.
const PATH: &str = "HODO_LIBOMP";
const NAMES: [&str; 3] = ["libomp.so.5", "libomp.so", "libiomp5.so"];

/// What `LD_PRELOAD` must name, or why nothing will do.
pub fn find() -> Result<OsString, String> {
    let Some(path) = env::var_os(PATH).filter(|path| !path.is_empty()) else {
        let found = NAMES.into_iter().map(OsString::from).find(|name| check(name).is_ok());
        return found.ok_or(format!("the loader finds no {}; install it, or set {PATH} to its path", NAMES[0]));
    };
    // The program may change its directory before it starts another.
    let library = std::path::absolute(&path).map_err(|error| error.to_string())?.into_os_string();
    check(&library).map(|()| library).map_err(|reason| format!("{PATH}={path:?}: {reason}"))
}

fn check(library: &OsStr) -> Result<(), String> {
    if library.as_bytes().iter().any(|byte| b" :".contains(byte)) {
        return Err("LD_PRELOAD cannot name a path with a space or a colon".into());
    }
    // The runtime starts nothing before its first call.
    let handle = Handle::open(library, libc::RTLD_LAZY).map_err(|error| error.escape_debug().to_string())?;
    let missing = [c"__kmpc_fork_call", c"GOMP_parallel"].into_iter().find(|name| handle.symbol(name).is_none());
    missing.map_or(Ok(()), |name| Err(format!("it is not LLVM's OpenMP runtime, for it lacks {name:?}")))
}
