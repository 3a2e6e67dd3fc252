//! Builds the libraries, and lists them with the files under `hodo-runtime/prefix` for the command to embed.

#[path = "build/archive.rs"]
mod archive;
#[path = "build/fortran.rs"]
mod fortran;
#[path = "build/forwarding.rs"]
mod forwarding;
#[path = "build/runtime.rs"]
mod runtime;

use std::collections::BTreeSet;
use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use forwarding::Forwarder;
use runtime::Runtime;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// What the static libraries need. From glibc 2.34 on, only the first is a library of its own.
const SYSTEM_LIBRARIES: &str = "-lm -lpthread -ldl -lrt";

const CALIPER: Forwarder = Forwarder {
    soname: "libcaliper.so.2",
    prefixes: &["cali_", "_cali_", "kokkosp_", "ompt_"],
    aliases: |_| Vec::new(),
    extra: concat!(
        include_str!("build/forwarder/caliper_ids.rs"),
        include_str!("../hodo-runtime/src/adapters/adiak/weak_references.rs")
    ),
};

/// What other libraries load, by the names that they look for.
const TOOLS: Forwarder = Forwarder {
    soname: "libhodo-tools.so.1",
    prefixes: &["kokkosp_", "ompt_", "InitializeInjection", "__itt_"],
    aliases: |_| Vec::new(),
    extra: "",
};

/// It stands apart since ROCm reacts to this name wherever it sees it, and Kokkos lets everyone see its tool's names.
const ROCM_TOOL: Forwarder = Forwarder { soname: "libhodo-rocm.so.1", prefixes: &["rocprofiler_"], ..TOOLS };

const PAPI_7_2: Forwarder = Forwarder {
    soname: "libpapi.so.7.2",
    prefixes: &["PAPI_", "papif_"],
    aliases: fortran::spellings,
    extra: concat!("const VERSION: i32 = 0x0702_0000;\n", include_str!("build/forwarder/papi_version.rs")),
};

const PAPI_7_0: Forwarder = Forwarder {
    soname: "libpapi.so.7.0",
    extra: concat!("const VERSION: i32 = 0x0700_0000;\n", include_str!("build/forwarder/papi_version.rs")),
    ..PAPI_7_2
};

/// The source text of a `hodo_launch::kit::Kit`.
#[derive(Default)]
struct Listing {
    files: String,
    hasher: DefaultHasher,
}

impl Listing {
    fn add(&mut self, name: &str, content: &str) -> Result<()> {
        (name, content).hash(&mut self.hasher);
        Ok(writeln!(self.files, "({name:?}, Content::{content}),")?)
    }

    fn add_library(&mut self, name: &str, built: &Path) -> Result<()> {
        fs::read(built)?.hash(&mut self.hasher);
        self.add(name, &format!("Library(include_bytes!({built:?}))"))
    }

    /// Adds `lib/STEM.so` with the versions of a forwarding library, or `lib/STEM.a` with the last of them.
    ///
    /// Each archive holds libhodo too, so that it links by itself. A linker takes that from the first one only.
    fn add_forwarders(&mut self, stem: &str, versions: &[Forwarder], runtime: &Runtime) -> Result<()> {
        let newest = versions.last().ok_or("a library has a version")?;
        if let Some(object) = &runtime.object {
            return self.add_archive(stem, &[&newest.build_object(runtime)?, object]);
        }
        for version in versions {
            self.add_library(&format!("lib/{}", version.soname), &version.build_library(runtime)?)?;
        }
        self.add(&format!("lib/{stem}.so"), &format!("Link({:?})", newest.soname))
    }

    fn add_archive(&mut self, stem: &str, objects: &[&Path]) -> Result<()> {
        self.add_library(&format!("lib/{stem}.a"), &archive::pack(&format!("{stem}.a"), objects)?)
    }

    fn add_papi(&mut self, runtime: &Runtime, prefix: &Path) -> Result<()> {
        self.add_forwarders("libpapi", &[PAPI_7_0, PAPI_7_2], runtime)?;
        let header = |name| fs::read_to_string(prefix.join("include").join(name));
        for (name, text) in fortran::headers(&(header("papiStdEventDefs.h")? + &header("papi.h")?)) {
            self.add(&format!("include/{name}"), &format!("Text({text:?})"))?;
        }
        Ok(())
    }

    fn add_tree(&mut self, root: &Path, directory: &Path) -> Result<()> {
        let mut paths = fs::read_dir(directory)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        // Only text is installed, not the docs' pictures.
        paths.retain(|path| path.extension().is_none_or(|extension| extension != "png"));
        paths.sort();
        for path in paths {
            let name = path.strip_prefix(root)?.to_string_lossy();
            if path.is_dir() {
                self.add_tree(root, &path)?;
            } else if cfg!(feature = "counters") || !name.contains("papi") {
                let text = fs::read_to_string(&path)?.replace("@VERSION@", env!("CARGO_PKG_VERSION"));
                let text = text.replace("HODO_BUILT_WITH_MPI", if cfg!(feature = "mpi") { "1" } else { "0" });
                let text =
                    text.replace("@SYSTEM_LIBRARIES@", if cfg!(feature = "static") { SYSTEM_LIBRARIES } else { "" });
                self.add(&name, &format!("Text({text:?})"))?;
            }
        }
        Ok(())
    }
}

/// Passes on to rustc the linker that Cargo was told to use.
fn linker_arguments() -> Option<String> {
    env::var_os("RUSTC_LINKER").map(|linker| format!("-Clinker={}", linker.display()))
}

fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().to_owned();
    let status = command.status().map_err(|error| format!("cannot start {program:?}: {error}"))?;
    if status.success() { Ok(()) } else { Err(format!("{program:?} failed: {status}").into()) }
}

/// Adds a crate, and those of hodo's that it needs.
fn add_with_dependencies(crates: &Path, name: &str, all: &mut BTreeSet<String>) -> Result<()> {
    if all.insert(name.into()) {
        let manifest = fs::read_to_string(crates.join(name).join("Cargo.toml"))?;
        for key in
            manifest.lines().filter_map(|line| line.split(['.', ' ']).next()).filter(|it| it.starts_with("hodo-"))
        {
            add_with_dependencies(crates, key, all)?;
        }
    }
    Ok(())
}

fn main() -> Result<()> {
    let crates = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("..");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let mut sources = BTreeSet::new();
    add_with_dependencies(&crates, "hodo-runtime", &mut sources)?;
    let inputs = sources.iter().map(String::as_str).chain(["../Cargo.lock", "../Cargo.toml"]);
    for input in inputs.map(|name| crates.join(name)).filter(|path| path.exists()) {
        println!("cargo::rerun-if-changed={}", input.display());
    }

    let mut listing = Listing::default();
    let runtime = runtime::build(&crates, &out)?;
    // Static builds carry it too, for `hodo run` to preload.
    listing.add_library("lib/libhodo.so.1", &runtime.library)?;
    match &runtime.object {
        Some(object) => listing.add_archive("libhodo", &[object])?,
        None => listing.add("lib/libhodo.so", r#"Link("libhodo.so.1")"#)?,
    }
    for tool in [TOOLS, ROCM_TOOL] {
        listing.add_library(&format!("lib/{}", tool.soname), &tool.build_library(&runtime)?)?;
    }
    listing.add_forwarders("libcaliper", &[CALIPER], &runtime)?;
    let prefix = crates.join("hodo-runtime/prefix");
    if cfg!(feature = "counters") {
        listing.add_papi(&runtime, &prefix)?;
    }
    listing.add_tree(&prefix, &prefix)?;
    let source = format!("Kit {{ id: \"{:016x}\", files: &[\n{}] }}", listing.hasher.finish(), listing.files);
    Ok(fs::write(out.join("kit.rs"), source)?)
}
