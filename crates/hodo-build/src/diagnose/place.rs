//! Files and lines, as tools spell them.

use std::fmt;
use std::path::Path;

/// Where compilers, SDKs and package managers keep what the user did not write.
const SYSTEM_STARTS: [&str; 12] = [
    "/usr/include/",
    "/usr/lib",
    "/usr/bin/",
    "/usr/share/",
    "/usr/local/include/",
    "/usr/local/cuda",
    "/opt/rocm",
    "/opt/intel/",
    "/opt/nvidia/",
    "/opt/cray/",
    "/nix/store/",
    "/rustc/",
];
const SYSTEM_PARTS: [&str; 8] = [
    "/include/c++/",
    "/lib/gcc/",
    "/lib/clang/",
    "/sysroot/",
    "/opt/spack/",
    "/share/cmake",
    "/.cargo/registry/",
    "/sysdeps/",
];
const SOURCE_ENDINGS: [&str; 14] =
    ["c", "cc", "cpp", "cxx", "c++", "cu", "hip", "f", "for", "f77", "f90", "f95", "f03", "f08"];

#[derive(Clone, PartialEq)]
pub struct Place {
    pub file: String,
    pub line: Option<u32>,
}

impl Place {
    pub fn file(file: &str) -> Self {
        Self { file: file.into(), line: None }
    }

    pub fn parse(text: &str) -> Option<Self> {
        split(text).map(|(file, line)| Self { file: file.into(), line: Some(line) })
    }

    /// `sources` is the project's folder, if that is known.
    pub fn is_users(&self, sources: Option<&Path>) -> bool {
        let file = &self.file;
        match sources {
            Some(sources) if file.starts_with('/') => Path::new(file).starts_with(sources),
            _ => {
                !SYSTEM_STARTS.iter().any(|start| file.starts_with(start))
                    && !SYSTEM_PARTS.iter().any(|part| file.contains(part))
            }
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.file)?;
        self.line.map_or(Ok(()), |line| write!(out, ":{line}"))
    }
}

/// Reads `FILE:LINE`, `FILE:LINE:COLUMN` or `FILE(LINE)`. Quoted code that only looks like one gives nothing.
pub fn split(text: &str) -> Option<(&str, u32)> {
    fn numbered(text: &str) -> Option<(&str, u32)> {
        let rest = text.trim_end_matches(|last: char| last.is_ascii_digit() || last == '-');
        let first = text[rest.len()..].split('-').next()?;
        Some((rest.strip_suffix([':', '('])?, first.parse().ok()?))
    }
    let last = numbered(text.strip_suffix(')').unwrap_or(text))?;
    let (file, line) = numbered(last.0).unwrap_or(last);
    let is_code = file.starts_with([' ', '\t']) || file.starts_with("//") || file.starts_with("-- ");
    (!file.is_empty() && !is_code && memchr::memchr2(b'"', b';', file.as_bytes()).is_none()).then_some((file, line))
}

pub fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Whether the file is compiled, not included.
pub fn is_source(file: &str) -> bool {
    file.rsplit_once('.').is_some_and(|(_, end)| SOURCE_ENDINGS.iter().any(|known| end.eq_ignore_ascii_case(known)))
}

/// The target in `sub/CMakeFiles/TARGET.dir/...`.
pub fn target_of(path: &str) -> Option<&str> {
    path.rsplit_once("CMakeFiles/")?.1.split_once(".dir/").map(|(target, _)| target)
}

/// The source, from the project's folder, that an object file is named after.
pub fn source_of(object: &str) -> Option<String> {
    let name = object.strip_suffix(".o").or_else(|| object.rsplit_once("-pp.").map(|(name, _)| name))?;
    let (folder, rest) = name.rsplit_once("CMakeFiles/")?;
    let name = rest.split_once(".dir/")?.1;
    let configurations = ["Debug/", "Release/", "RelWithDebInfo/", "MinSizeRel/"];
    let name = configurations.iter().find_map(|configuration| name.strip_prefix(configuration)).unwrap_or(name);
    Some(format!("{folder}{}", name.replace("__/", "../")))
}

/// The first text in any tool's quotation marks.
pub fn quoted(text: &str) -> Option<&str> {
    let rest = text.split_once(['‘', '\'', '`', '"'])?.1;
    rest.split_once(['’', '\'', '`', '"']).map(|(inside, _)| inside)
}
