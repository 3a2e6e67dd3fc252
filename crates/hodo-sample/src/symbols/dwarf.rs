//! Inlined calls, files and lines.

use std::convert::Infallible;
use std::path::PathBuf;

use gimli::{EndianReader, LittleEndian, SectionId};
use object::Object;

use super::{Location, demangle};
use crate::elf_file::{Bytes, ElfFile};

type Reader = EndianReader<LittleEndian, Bytes>;

pub(super) struct DebugInfo(addr2line::Context<Reader>);

impl DebugInfo {
    pub fn read(file: &ElfFile, directories: &[PathBuf]) -> Option<Self> {
        file.parse().section_by_name(".debug_info")?;
        let mut dwarf = load(file);
        if let Some(shared) = find_shared_file(file, directories) {
            dwarf.set_sup(load(&shared));
        }
        addr2line::Context::from_dwarf(dwarf).ok().map(Self)
    }

    /// Innermost first. The physical function's name is left empty where `symbol` names it better, or nothing does.
    pub fn locations(&self, address: u64, symbol: Option<&str>) -> Vec<Location> {
        let mut locations = Vec::new();
        let mut is_fortran = false;
        // addr2line searches up to the next address, which must exist.
        let address = address.min(u64::MAX - 1);
        let Ok(mut frames) = self.0.find_frames(address).skip_all_loads() else { return locations };
        while let Ok(Some(frame)) = frames.next() {
            let name = frame.function.as_ref().and_then(|function| function.raw_name().ok()).unwrap_or_default();
            is_fortran =
                frame.function.as_ref().and_then(|function| function.language).is_some_and(is_fortran_language);
            let mut function = demangle(&name);
            if is_fortran && function.ends_with('_') && !function.contains("::") {
                function.pop();
            }
            let (file, line) = frame.location.map_or((None, None), |place| (place.file, place.line));
            locations.push(Location { function, file: file.map(str::to_owned), line: line.filter(|&line| line > 0) });
        }
        // DWARF often lacks the scope of a local function, and prefers internal aliases. But it alone knows the name
        // of a Fortran main program, and that a final underscore is the compiler's.
        let has_better_symbol = symbol.is_some_and(|symbol| !(is_fortran && symbol.ends_with('_')));
        if let Some(physical) = locations.last_mut().filter(|_| has_better_symbol) {
            physical.function.clear();
        }
        let count = locations.len();
        for unnamed in locations.iter_mut().take(count.saturating_sub(1)).filter(|it| it.function.is_empty()) {
            unnamed.function.push_str("[inlined]");
        }
        locations
    }
}

fn is_fortran_language(language: gimli::DwLang) -> bool {
    language.static_string().is_some_and(|name| name.starts_with("DW_LANG_Fortran"))
}

fn load(file: &ElfFile) -> gimli::Dwarf<Reader> {
    use SectionId::{DebugLoc, DebugLocLists, DebugMacinfo, DebugMacro, DebugNames, DebugTypes};
    let Ok(dwarf) = gimli::Dwarf::load(|id| {
        // Decompressing is most of the cost, so leave out what says nothing of code addresses.
        let is_needed = !matches!(id, DebugLoc | DebugLocLists | DebugMacinfo | DebugMacro | DebugNames | DebugTypes);
        let bytes = is_needed.then(|| file.section(id.name())).flatten();
        Ok::<_, Infallible>(Reader::new(bytes.unwrap_or_else(|| Vec::new().into()), LittleEndian))
    });
    dwarf
}

/// The file to which `dwz` has moved what several debug files had in common.
fn find_shared_file(file: &ElfFile, directories: &[PathBuf]) -> Option<ElfFile> {
    let (name, build_id) = file.parse().gnu_debugaltlink().ok()??;
    let path = file.path.canonicalize().ok()?.parent()?.join(str::from_utf8(name).ok()?);
    let named = ElfFile::open(&path).ok().filter(|shared| shared.build_id == build_id);
    named.or_else(|| ElfFile::find_by_build_id(build_id, directories))
}
