//! Builds libhodo with a cargo of its own, because a package cannot depend on another's shared library.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use object::{Object, ObjectSymbol, SymbolKind};

use crate::{Result, archive, linker_arguments, run};

pub struct Runtime {
    pub library: PathBuf,
    /// The same code for static libraries, if they are wanted.
    pub object: Option<PathBuf>,
    /// Its functions, sorted.
    pub exports: Vec<String>,
}

/// The library's features that follow from the command's.
fn features() -> Result<String> {
    let translate = |feature| match feature {
        "" | "default" | "static" => None,
        "adiak" | "counters" | "intercept" | "mpi" | "ompt" | "sampler" => Some(feature.to_owned()),
        "cupti" | "nvtx" | "roctracer" | "roctx" | "vtune" => Some(feature.to_owned()),
        "callpaths" | "dwarf" => Some(format!("hodo-sample/{feature}")),
        _ => Some(format!("hodo-counters/{feature}")),
    };
    let ours = env::var("CARGO_CFG_FEATURE")?;
    Ok(ours.split(',').filter_map(translate).collect::<Vec<_>>().join(","))
}

pub fn build(crates: &Path, out: &Path) -> Result<Runtime> {
    // One directory per profile, rather than one per build script run, so that checks and builds share the work.
    let target_dir = out.ancestors().nth(3).ok_or("OUT_DIR lies outside a target directory")?.join("runtime");
    let (target, profile) = (env::var("TARGET")?, env::var("PROFILE")?);
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.args(["rustc", "--lib", "--crate-type=cdylib", "--target", &target]);
    cargo.args(cfg!(feature = "static").then_some("--crate-type=staticlib"));
    if profile == "release" {
        // Every measured process loads the library, so its size is worth a slower build.
        cargo.args(["--release", "--config=profile.release.lto=true"]);
    }
    cargo.arg("--no-default-features").arg(format!("--features={}", features()?));
    cargo.arg("--manifest-path").arg(crates.join("hodo-runtime/Cargo.toml")).arg("--target-dir").arg(&target_dir);
    // Thread and fork hooks point into the library, so it must stay once it is loaded.
    cargo.args(["--", "-Clink-arg=-Wl,-soname,libhodo.so.1", "-Clink-arg=-Wl,-z,nodelete"]);
    run(cargo.args(linker_arguments()).env_remove("RUSTC_WORKSPACE_WRAPPER"))?;

    let (built, library) = (target_dir.join(target).join(profile), out.join("libhodo.so.1"));
    fs::copy(built.join("libhodo_runtime.so"), &library)?;
    let exports = exports(&fs::read(&library)?)?;
    let object = cfg!(feature = "static").then(|| out.join("hodo.o"));
    object.iter().try_for_each(|object| archive::seal(&built.join("libhodo_runtime.a"), &exports, object))?;
    Ok(Runtime { library, object, exports })
}

fn exports(library: &[u8]) -> Result<Vec<String>> {
    let library = object::File::parse(library)?;
    let functions =
        library.dynamic_symbols().filter(|symbol| symbol.is_definition() && symbol.kind() == SymbolKind::Text);
    let mut names = functions.map(|symbol| Ok(symbol.name()?.to_owned())).collect::<Result<Vec<_>>>()?;
    names.sort_unstable();
    Ok(names)
}
