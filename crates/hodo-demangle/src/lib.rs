//! Turns linker symbols into the names that programmers wrote.

/// What compilers append, after a dot, to their copies and pieces of a function.
const CLONE_MARKS: &[&str] = &[
    "cold",
    "constprop",
    "isra",
    "part",
    "llvm",
    "lto_priv",
    "localalias",
    "specialized",
    "__uniq",
    "__part",
    "clone",
];

/// Demangles a C++, Rust or Fortran symbol, without parameters or hash; other symbols stay as they are.
///
/// A compiler's clones get the name of their function. The body of an OpenMP construct becomes `function [OpenMP]`.
pub fn demangle(symbol: &str) -> String {
    let symbol = without_clone_marks(symbol);
    match ["._omp_fn", "._omp_cpyfn", ".omp_outlined"].iter().filter_map(|mark| symbol.find(mark)).min() {
        Some(0) => "[OpenMP]".to_owned(),
        Some(end) => format!("{} [OpenMP]", demangle(&symbol[..end])),
        None => rust(symbol).or_else(|| cpp(symbol)).or_else(|| fortran(symbol)).unwrap_or_else(|| symbol.to_owned()),
    }
}

/// Demangles a C++ symbol with its parameters, as `c++filt` does; other symbols stay as they are.
pub fn signature(symbol: &str) -> String {
    let parsed = symbol.starts_with("_Z").then(|| cpp_demangle::Symbol::new(symbol).ok()).flatten();
    parsed.and_then(|parsed| parsed.demangle().ok()).unwrap_or_else(|| symbol.to_owned())
}

fn without_clone_marks(mut symbol: &str) -> &str {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    while let Some((rest, mark)) = symbol.rsplit_once('.')
        && !rest.is_empty()
        && (is_number(mark) || CLONE_MARKS.contains(&mark))
    {
        symbol = rest;
    }
    symbol
}

fn rust(symbol: &str) -> Option<String> {
    // The older scheme is that of C++, with a hash of 16 digits as the last part of the path.
    let last_part = symbol.get(symbol.len().saturating_sub(20)..).unwrap_or_default();
    let is_rust = symbol.starts_with("_R") || (last_part.starts_with("17h") && last_part.ends_with('E'));
    rustc_demangle::try_demangle(symbol).ok().filter(|_| is_rust).map(|name| format!("{name:#}"))
}

fn cpp(symbol: &str) -> Option<String> {
    // Without the prefix, a C function named `f` would read as the type `float`.
    symbol.strip_prefix("_Z")?;
    let options = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
    cpp_demangle::Symbol::new(symbol).ok()?.demangle_with_options(&options).ok()
}

fn fortran(symbol: &str) -> Option<String> {
    if symbol == "MAIN__" || symbol == "_QQmain" {
        return Some("MAIN".to_owned());
    }
    let gfortran = || symbol.strip_prefix("__")?.split_once("_MOD_");
    let intel = || {
        let name =
            symbol.strip_suffix('_').filter(|name| name.starts_with(|first: char| first.is_ascii_lowercase()))?;
        name.split_once("_mp_").or_else(|| name.split_once("_IP_"))
    };
    gfortran().or_else(intel).map(|(module, procedure)| format!("{module}::{procedure}")).or_else(|| flang(symbol))
}

/// Flang puts a capital before each lower-case name: module, submodule, host procedure, procedure.
fn flang(symbol: &str) -> Option<String> {
    let path = symbol.strip_prefix("_Q").filter(|path| path.starts_with(['M', 'F', 'P']) && path.contains('P'))?;
    let names: Vec<_> = path.split(['M', 'S', 'F', 'P']).filter(|name| !name.is_empty()).collect();
    let is_plain = !names.is_empty() && !names.iter().any(|name| name.contains(char::is_uppercase));
    is_plain.then(|| names.join("::"))
}

#[cfg(test)]
mod tests {
    use super::demangle;

    #[test]
    fn names_read_as_in_the_source() {
        for (symbol, name) in [
            ("_ZN9LAMMPS_NS9PairLJCut7computeEii", "LAMMPS_NS::PairLJCut::compute"),
            ("_Z5twiceIdET_S0_", "twice<double>"),
            ("_ZN4mesh6refineEv.isra.0.cold", "mesh::refine"),
            ("_ZN4mesh6refineEv._omp_fn.2", "mesh::refine [OpenMP]"),
            ("solve.omp_outlined_debug__.3", "solve [OpenMP]"),
            (".omp_outlined..7", "[OpenMP]"),
            ("_ZN4core3fmt5write17h0123456789abcdefE.llvm.12345", "core::fmt::write"),
            ("_RNvCs1234_7mycrate3foo", "mycrate::foo"),
            ("__heat_MOD_step.constprop.0", "heat::step"),
            ("heat_mp_step_", "heat::step"),
            ("_QMheatFstepPinner", "heat::step::inner"),
            ("_QPstep", "step"),
            ("MAIN__", "MAIN"),
            ("MAIN__._omp_fn.0", "MAIN [OpenMP]"),
            ("step.part.0", "step"),
        ] {
            assert_eq!(demangle(symbol), name);
        }
    }

    #[test]
    fn other_symbols_stay() {
        for symbol in ["f", "main", "dgemm_", "runtime.main", "__gmp_mp_add", "_Znonsense", "_Q", ".1", "", "größe"] {
            assert_eq!(demangle(symbol), symbol);
        }
    }
}
