//! Generates a library that offers some of libhodo's functions under another project's names.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use object::{Object, ObjectSymbol, SymbolKind};

use crate::Result;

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
    /// Builds the library beside `runtime`.
    pub fn build(&self, runtime: &Path) -> Result<PathBuf> {
        let library = runtime.with_file_name(self.soname);
        let source = runtime.with_file_name(format!("{}.rs", self.soname));
        fs::write(&source, self.source(&fs::read(runtime)?)?)?;

        let mut rustc = Command::new(env::var("RUSTC")?);
        rustc.args([
            "--edition=2024",
            "--crate-type=cdylib",
            "--crate-name=forwarder",
            "--target",
            &env::var("TARGET")?,
        ]);
        rustc.args(["-Copt-level=2", "-Cpanic=abort", "-Cstrip=debuginfo"]).arg(source).arg("-o").arg(&library);
        rustc.arg("-L").arg(runtime.with_file_name("")).arg("-ldylib:+verbatim=libhodo.so.1");
        rustc.arg(format!("-Clink-arg=-Wl,-soname,{},--enable-new-dtags,-rpath,$ORIGIN", self.soname));
        if !rustc.args(crate::linker_arguments()).status()?.success() {
            return Err(format!("{} did not build", self.soname).into());
        }
        Ok(library)
    }

    fn source(&self, runtime: &[u8]) -> Result<String> {
        let runtime = object::File::parse(runtime)?;
        let functions =
            runtime.dynamic_symbols().filter(|symbol| symbol.is_definition() && symbol.kind() == SymbolKind::Text);
        let mut names: Vec<_> = functions.filter_map(|symbol| symbol.name().ok()?.strip_prefix("hodo_")).collect();
        names.retain(|name| self.prefixes.iter().any(|prefix| name.starts_with(prefix)));
        names.sort_unstable();

        let mut source = format!("{}\n{}\n", include_str!("forwarder/jump.rs"), self.extra);
        for name in names {
            for offered in (self.aliases)(name).iter().map(String::as_str).chain([name]) {
                writeln!(source, "forward!({offered}, {name});")?;
            }
        }
        Ok(source)
    }
}
