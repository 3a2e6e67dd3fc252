//! The dynamic section and its strings.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use object::elf::*;
use object::{I64, LittleEndian as LE, U64, pod};

use super::file::{File, Place};
use super::{Directories, Refusal};

const ORIGINS: [&str; 2] = ["${ORIGIN}", "$ORIGIN"];
/// The entries that point to a table that may move.
const POINTERS: [DynamicTag; 10] =
    [DT_HASH, DT_GNU_HASH, DT_STRTAB, DT_SYMTAB, DT_VERSYM, DT_VERDEF, DT_VERNEED, DT_RELA, DT_RELR, DT_JMPREL];

pub struct Dynamic {
    entries: Vec<(DynamicTag, u64)>,
    strings: Vec<u8>,
}

pub fn has_origin(text: &str) -> bool {
    ORIGINS.iter().any(|origin| text.contains(origin))
}

/// Whether a search path can name the directory.
fn is_searchable(directory: &Path) -> bool {
    !directory.as_os_str().as_bytes().iter().any(|byte| b":$".contains(byte))
}

impl Dynamic {
    pub fn read(file: &File<'_>) -> Result<Self, Refusal> {
        let bytes = file.content(file.segment(PT_DYNAMIC).ok_or(Refusal::Static)?)?;
        let entries: &[Dyn64<LE>] = pod::slice_from_all_bytes(bytes).map_err(|()| Refusal::Damaged)?;
        let entries = entries.iter().map(|entry| (entry.d_tag.get(LE), entry.d_val.get(LE)));
        let bare = Self { entries: entries.take_while(|&(tag, _)| tag != DT_NULL).collect(), strings: Vec::new() };
        let strings = bare.strings_address().zip(bare.value(DT_STRSZ)).and_then(|(at, size)| file.at(at, size));
        Ok(Self { strings: file.content(strings.ok_or(Refusal::Damaged)?)?.into(), ..bare })
    }

    fn value(&self, tag: DynamicTag) -> Option<u64> {
        self.entries.iter().find(|entry| entry.0 == tag).map(|entry| entry.1)
    }

    fn set(&mut self, tag: DynamicTag, value: u64) {
        self.entries.retain(|entry| entry.0 != tag);
        self.entries.push((tag, value));
    }

    fn string(&self, offset: u64) -> &[u8] {
        self.strings.get(offset as usize..).and_then(|rest| rest.split(|&byte| byte == 0).next()).unwrap_or_default()
    }

    fn add_string(&mut self, text: &[u8]) -> u64 {
        let offset = self.strings.len() as u64;
        self.strings.extend([text, b"\0"].concat());
        offset
    }

    pub fn texts(&self, tag: DynamicTag) -> impl Iterator<Item = String> {
        let entries = self.entries.iter().filter(move |entry| entry.0 == tag);
        entries.map(|entry| String::from_utf8_lossy(self.string(entry.1)).into_owned())
    }

    /// Linkers give only executables the entry in which a debugger finds the loader.
    pub fn is_executable(&self) -> bool {
        self.value(DT_DEBUG).is_some()
    }

    pub fn strings(&self) -> &[u8] {
        &self.strings
    }

    pub fn strings_address(&self) -> Option<u64> {
        self.value(DT_STRTAB)
    }

    /// Makes the entries that point into one place point into the other.
    pub fn follow(&mut self, from: Place, to: Place) {
        for (_, address) in self.entries.iter_mut().filter(|(tag, _)| POINTERS.contains(tag)) {
            *address = from.distance_to(*address).map_or(*address, |distance| to.address + distance);
        }
    }

    /// Adds a library after the others, so that no symbol is found in another place than before.
    pub fn need(&mut self, library: &str, directories: Directories<'_>) -> Result<(), Refusal> {
        if !is_searchable(directories.runtime) {
            return Err(Refusal::Unsearchable);
        }
        if self.texts(DT_NEEDED).all(|name| name != library) {
            let name = self.add_string(library.as_bytes());
            self.entries.push((DT_NEEDED, name));
        }
        // A new RUNPATH would switch off the RPATH of this binary, and that of the program which loads it.
        let tag = if self.value(DT_RUNPATH).is_some() { DT_RUNPATH } else { DT_RPATH };
        let old = self.value(tag).map(|offset| self.string(offset)).filter(|path| !path.is_empty());
        let origin = directories.origin.filter(|origin| is_searchable(origin)).and_then(Path::to_str);
        let mut path = Vec::new();
        for directory in old.into_iter().flat_map(|path| path.split(|&byte| byte == b':')) {
            path.push(directory.to_vec());
            let relative = str::from_utf8(directory).ok().filter(|directory| has_origin(directory));
            let expand = |(text, origin)| ORIGINS.iter().fold(String::from(text), |text, it| text.replace(it, origin));
            path.extend(relative.zip(origin).map(expand).map(String::into_bytes));
        }
        path.push(directories.runtime.as_os_str().as_bytes().into());
        let path = self.add_string(&path.join(&b':'));
        self.set(tag, path);
        Ok(())
    }

    /// The section's bytes, once the strings are in this place.
    pub fn entries_with(mut self, strings: Place) -> Vec<u8> {
        self.set(DT_STRTAB, strings.address);
        self.set(DT_STRSZ, strings.size);
        self.set(DT_NULL, 0);
        let entry = |&(tag, value)| Dyn64 { d_tag: I64::new(LE, tag), d_val: U64::new(LE, value) };
        pod::bytes_of_slice(&self.entries.iter().map(entry).collect::<Vec<_>>()).into()
    }
}
