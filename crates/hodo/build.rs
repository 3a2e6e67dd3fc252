//! Builds the libraries, and lists them with the files under `hodo-runtime/prefix` for the command to embed.

#[path = "build/fortran.rs"]
mod fortran;
#[path = "build/forwarding.rs"]
mod forwarding;

use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use forwarding::Forwarder;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const CALIPER: Forwarder = Forwarder {
    soname: "libcaliper.so.2",
    prefixes: &["cali_", "_cali_"],
    aliases: |_| Vec::new(),
    extra: include_str!("build/forwarder/caliper_ids.rs"),
};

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

    fn add_papi(&mut self, runtime: &Path, prefix: &Path) -> Result<()> {
        for papi in [PAPI_7_0, PAPI_7_2] {
            self.add_library(&format!("lib/{}", papi.soname), &papi.build(runtime)?)?;
        }
        self.add("lib/libpapi.so", &format!("Link({:?})", PAPI_7_2.soname))?;
        let header = |name| fs::read_to_string(prefix.join("include").join(name));
        for (name, text) in fortran::headers(&(header("papiStdEventDefs.h")? + &header("papi.h")?)) {
            self.add(&format!("include/{name}"), &format!("Text({text:?})"))?;
        }
        Ok(())
    }

    fn add_tree(&mut self, root: &Path, directory: &Path) -> Result<()> {
        let mut paths = fs::read_dir(directory)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        paths.sort();
        for path in paths {
            let name = path.strip_prefix(root)?.to_string_lossy();
            if path.is_dir() {
                self.add_tree(root, &path)?;
            } else {
                let text = fs::read_to_string(&path)?.replace("@VERSION@", env!("CARGO_PKG_VERSION"));
                self.add(&name, &format!("{}({text:?})", if name.ends_with(".sh") { "Script" } else { "Text" }))?;
            }
        }
        Ok(())
    }
}

/// Passes on to rustc the linker that Cargo was told to use.
fn linker_arguments() -> Option<String> {
    env::var_os("RUSTC_LINKER").map(|linker| format!("-Clinker={}", linker.display()))
}

fn build_runtime(crates: &Path, out: &Path) -> Result<PathBuf> {
    // One directory per profile, rather than one per build script run, so that checks and builds share the work.
    let target_dir = out.ancestors().nth(3).ok_or("OUT_DIR lies outside a target directory")?.join("runtime");
    let (target, profile) = (env::var("TARGET")?, env::var("PROFILE")?);
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.args(["rustc", "--lib", "--crate-type=cdylib", "--target", &target]);
    cargo.args((profile == "release").then_some("--release"));
    cargo.arg("--manifest-path").arg(crates.join("hodo-runtime/Cargo.toml")).arg("--target-dir").arg(&target_dir);
    // Thread and fork hooks point into the library, so it must stay once it is loaded.
    cargo.args(["--", "-Clink-arg=-Wl,-soname,libhodo.so.1", "-Clink-arg=-Wl,-z,nodelete"]);
    cargo.args(linker_arguments());
    if !cargo.env_remove("RUSTC_WORKSPACE_WRAPPER").status()?.success() {
        return Err("libhodo did not build".into());
    }
    let library = out.join("libhodo.so.1");
    fs::copy(target_dir.join(target).join(profile).join("libhodo_runtime.so"), &library)?;
    Ok(library)
}

fn main() -> Result<()> {
    let crates = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("..");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let libraries = ["config", "counters", "format", "patch", "perf", "query", "record", "runtime", "sample", "text"];
    let inputs = libraries
        .map(|name| format!("hodo-{name}"))
        .into_iter()
        .chain(["../Cargo.lock".into(), "../Cargo.toml".into()]);
    for input in inputs.map(|name| crates.join(name)).filter(|path| path.exists()) {
        println!("cargo::rerun-if-changed={}", input.display());
    }

    let mut listing = Listing::default();
    let runtime = build_runtime(&crates, &out)?;
    listing.add_library("lib/libhodo.so.1", &runtime)?;
    listing.add("lib/libhodo.so", r#"Link("libhodo.so.1")"#)?;
    listing.add_library("lib/libcaliper.so.2", &CALIPER.build(&runtime)?)?;
    listing.add("lib/libcaliper.so", r#"Link("libcaliper.so.2")"#)?;
    let prefix = crates.join("hodo-runtime/prefix");
    listing.add_papi(&runtime, &prefix)?;
    listing.add_tree(&prefix, &prefix)?;
    let source = format!("Kit {{ id: \"{:016x}\", files: &[\n{}] }}", listing.hasher.finish(), listing.files);
    Ok(fs::write(out.join("kit.rs"), source)?)
}
