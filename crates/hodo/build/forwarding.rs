//! Generates a library that offers some of libhodo's functions under another project's names.

use std::fmt::Write;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use crate::runtime::Runtime;
use crate::{Result, archive, run};

/// A library that holds one jump for each function, and so no state of its own.
pub struct Forwarder {
    pub soname: &'static str,
    /// It offers as `NAME` each `hodo_NAME` of libhodo where `NAME` starts with one of these.
    pub prefixes: &'static [&'static str],
    /// The other names under which it offers `NAME`.
    pub aliases: fn(&str) -> Vec<String>,
    /// Source text for whatever else it exports.
    pub extra: &'static str,
}

impl Forwarder {
    /// Builds the shared library beside libhodo.
    pub fn build_library(&self, runtime: &Runtime) -> Result<PathBuf> {
        let (library, mut rustc) = (runtime.library.with_file_name(self.soname), self.compiler(runtime)?);
        rustc.arg("-o").arg(&library).arg("-L").arg(library.with_file_name("")).arg("-ldylib:+verbatim=libhodo.so.1");
        rustc.arg(format!("-Clink-arg=-Wl,-soname,{},--enable-new-dtags,-rpath,$ORIGIN", self.soname));
        run(rustc.args(crate::linker_arguments())).map(|()| library)
    }

    /// Builds the same code as one object, for a static library.
    pub fn build_object(&self, runtime: &Runtime) -> Result<PathBuf> {
        let object = runtime.library.with_file_name(format!("{}.o", self.soname));
        run(self.compiler(runtime)?.args(["--emit=obj", "-Ccodegen-units=1", "-o"]).arg(&object))?;
        archive::hide_rust_symbols(&object).map(|()| object)
    }

    fn compiler(&self, runtime: &Runtime) -> Result<Command> {
        let source = runtime.library.with_file_name(format!("{}.rs", self.soname));
        fs::write(&source, self.source(&runtime.exports)?)?;
        let mut rustc = Command::new(env::var("RUSTC")?);
        rustc.args([
            "--edition=2024",
            "--crate-type=cdylib",
            "--crate-name=forwarder",
            "--target",
            &env::var("TARGET")?,
        ]);
        rustc.args(["-Copt-level=2", "-Cpanic=abort", "-Cstrip=debuginfo"]).arg(source);
        Ok(rustc)
    }

    fn source(&self, exports: &[String]) -> Result<String> {
        let names = exports.iter().filter_map(|name| name.strip_prefix("hodo_"));
        let names = names.filter(|name| self.prefixes.iter().any(|prefix| name.starts_with(prefix)));
        let mut source = format!("{}\n{}\n", include_str!("forwarder/jump.rs"), self.extra);
        for name in names {
            for offered in (self.aliases)(name).iter().map(String::as_str).chain([name]) {
                writeln!(source, "forward!({offered}, {name});")?;
            }
        }
        Ok(source)
    }
}
