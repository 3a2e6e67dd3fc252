//! Failures that a flag or another tool mends, and no change to the source.

use super::cause::{Cause, Class};
use super::place::quoted;

/// How compilers begin to refuse an option or its value.
const REFUSALS: [&str; 13] = [
    "unrecognized command",
    "unrecognized argument",
    "unknown argument",
    "unknown target CPU",
    "unknown value",
    "unsupported argument",
    "unsupported option",
    "bad value",
    "invalid value",
    "invalid integral value",
    "argument to ",
    "language ",
    "the clang compiler does not support",
];
const MISMATCHES: [&str; 7] = [
    "Type mismatch in argument",
    "Rank mismatch in argument",
    "Type mismatch between actual argument",
    "Rank mismatch between actual argument",
    "Actual argument contains too few elements",
    "More actual than formal arguments",
    "Missing actual argument",
];
/// GCC names only the header of an intrinsic. These are not called `FEATUREintrin.h`.
const SSE_HEADERS: [(&str, &str); 3] = [("pmm", "sse3"), ("tmm", "ssse3"), ("smm", "sse4.1")];
const SSE_4_2: [&str; 4] = ["_crc32", "_cmpistr", "_cmpestr", "_cmpgt_epi64"];
const FEATURES: &str = "avx avx2 avx512f avx512bw avx512cd avx512dq avx512vl bmi bmi2 f16c fma lzcnt popcnt";

/// For a message that has no place in a source.
pub fn refuses_option(message: &str) -> bool {
    REFUSALS.iter().any(|start| message.starts_with(start))
}

pub fn lacks_linker(message: &str) -> bool {
    message.starts_with("invalid linker name") || (message.starts_with("cannot find ") && quoted(message) == Some("ld"))
}

/// The linker that a command or message asks for.
pub fn chosen_linker(text: &str) -> Option<&str> {
    text.rsplit_once("-fuse-ld=")?.1.split([' ', '\'', '"']).next()
}

pub fn fix(cause: &Cause, place: &str, target: &str) -> Option<String> {
    let message = cause.message.as_str();
    if lacks_linker(message) {
        let linker = cause
            .subject
            .as_ref()
            .map_or("that -fuse-ld= names (binutils, if none)".into(), |name| format!("`{name}`"));
        return Some(format!("Install the linker {linker} or load its module, or take -fuse-ld= out of the flags."));
    }
    if !matches!(cause.class, Class::CompileError | Class::TemplateError) {
        None
    } else if refuses_option(message) && cause.place.as_ref().is_none_or(|place| place.line.is_none()) {
        Some(refused_option(message))
    } else if let Some(flags) = instruction_set(cause) {
        Some(format!(
            "The code uses instructions that the flags do not allow. Add target_compile_options({target} PRIVATE \
             {flags}), or a -march= for the machines that will run it."
        ))
    } else if message.contains("not a GNU Fortran module file") || message.contains("different version of GNU Fortran")
    {
        Some(format!(
            "`{}` comes from another compiler or version. Load a build of its library that was made with this \
             compiler, or rebuild it. If it is the project's own, remove the stale file.",
            quoted(message).unwrap_or("the module")
        ))
    } else {
        MISMATCHES.iter().any(|start| message.starts_with(start)).then(|| {
            format!(
                "Make the call at {place} agree with the procedure. Old code that calls without an interface, as with \
                 mpif.h, needs -fallow-argument-mismatch since gfortran 10."
            )
        })
    }
}

fn refused_option(message: &str) -> String {
    let remedy = if message.starts_with("language ") {
        "This compiler reads -xNAME as a language. Change the flag: Intel's -xHost is -march=native here."
    } else if ["CPU", "-march", "-mtune", "-mcpu"].iter().any(|word| message.contains(word)) {
        "This compiler does not know that processor. Change the flag (-march, -mtune or -mcpu) to `native` or one that \
         it lists, or use a newer compiler."
    } else {
        "Remove that option from the flags or correct it, or use the compiler that it was meant for."
    };
    format!("{remedy} Flags come from CMakeLists.txt, a toolchain file, or CMAKE_<LANG>_FLAGS in the cache.")
}

/// The flags that an intrinsic needs.
fn instruction_set(cause: &Cause) -> Option<String> {
    let message = cause.message.as_str();
    let after = |words: &str| message.split_once(words).map(|(_, rest)| rest);
    if let Some(flags) = after("needs isa option ") {
        return Some(flags.into());
    }
    let features = match after("needs target feature ").or_else(|| quoted(after("requires target feature ")?)) {
        Some(features) => Some(features).filter(|_| message.contains("_mm") || message.contains("_ia32_")),
        None if !message.ends_with("target specific option mismatch") => return None,
        None if SSE_4_2.iter().any(|name| message.contains(name)) && !message.contains("_mm256") => Some("sse4.2"),
        None => cause.lines.iter().find_map(|line| {
            let header = line.split_once("intrin.h:")?.0.rsplit('/').next()?;
            let renamed = SSE_HEADERS.iter().find(|(name, _)| *name == header).map(|&(_, feature)| feature);
            renamed.or(FEATURES.split(' ').find(|feature| *feature == header))
        }),
    };
    let plain = features.filter(|features| !features.contains('|'));
    Some(plain.map_or("-march=native".into(), |features| format!("-m{}", features.replace(',', " -m"))))
}
