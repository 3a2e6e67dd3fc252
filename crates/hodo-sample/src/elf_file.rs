//! A whole ELF file in memory, and the search for its separate debug file.

use std::fs::File;
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use object::read::elf::ElfFile64;
use object::{CompressionFormat, LittleEndian, Object, ObjectSection};

pub(crate) use self::bytes::Bytes;

pub(crate) const ENDIAN: LittleEndian = LittleEndian;
pub(crate) const VDSO_PATH: &str = "[vdso]";
pub(crate) const DELETED_SUFFIX: &str = " (deleted)";
pub(crate) const SYSTEM_DEBUG_DIRECTORY: &str = "/usr/lib/debug";
pub(crate) const STUB_SECTIONS: [&str; 4] = [".plt", ".plt.sec", ".plt.got", ".iplt"];

pub(crate) type Elf<'data> = ElfFile64<'data, LittleEndian>;

pub(crate) struct ElfFile {
    pub path: PathBuf,
    pub bytes: Bytes,
    pub build_id: Vec<u8>,
}

impl ElfFile {
    pub fn open(path: &Path) -> io::Result<Self> {
        let bytes = if path == Path::new(VDSO_PATH) {
            Bytes::from(crate::os::vdso().ok_or(io::ErrorKind::NotFound)?.to_vec())
        } else {
            // Paths come from recordings and from other files; opening a FIFO must not wait.
            Bytes::map(&File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path)?)?
        };
        let elf = Elf::parse(&*bytes).map_err(|_| io::Error::other("not a whole 64-bit little-endian ELF file"))?;
        let build_id = elf.build_id().ok().flatten().unwrap_or_default().to_vec();
        Ok(Self { path: path.to_owned(), bytes, build_id })
    }

    pub fn parse(&self) -> Elf<'_> {
        Elf::parse(&*self.bytes).expect("the file parsed when it was opened")
    }

    /// A section's contents, decompressed if need be.
    pub fn section(&self, name: &str) -> Option<Bytes> {
        let elf = self.parse();
        let section = elf.section_by_name(name)?;
        let range = section.compressed_file_range().ok().filter(|range| range.uncompressed_size > 0)?;
        match range.format {
            CompressionFormat::None => self.bytes.slice(range.offset, range.uncompressed_size),
            _ => Some(section.uncompressed_data().ok()?.into_owned().into()),
        }
    }

    /// Finds the file with this build id in the debug directories.
    pub fn find_by_build_id(build_id: &[u8], directories: &[PathBuf]) -> Option<Self> {
        let (first, rest) = build_id.split_first()?;
        let name = format!(".build-id/{first:02x}/{}.debug", hex(rest));
        let mut files = directories.iter().filter_map(|directory| Self::open(&directory.join(&name)).ok());
        files.find(|file| file.build_id == build_id)
    }

    /// Finds the separate debug file, by build id or else by `.gnu_debuglink`.
    pub fn find_debug_file(&self, directories: &[PathBuf]) -> Option<Self> {
        Self::find_by_build_id(&self.build_id, directories).or_else(|| self.follow_debug_link(directories))
    }

    fn follow_debug_link(&self, directories: &[PathBuf]) -> Option<Self> {
        let (name, checksum) = self.parse().gnu_debuglink().ok()??;
        let name = str::from_utf8(name).ok()?;
        let home = self.path.parent()?;
        let mirrors = directories.iter().map(|directory| directory.join(home.strip_prefix("/").unwrap_or(home)));
        let candidates = [home.to_owned(), home.join(".debug")].into_iter().chain(mirrors).map(|at| at.join(name));
        // The checksum reads the whole file, so it serves only where there is no build id.
        candidates.filter(|path| *path != self.path).filter_map(|path| Self::open(&path).ok()).find(|file| {
            file.build_id == self.build_id && (!file.build_id.is_empty() || crc32fast::hash(&file.bytes) == checksum)
        })
    }
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

mod bytes {
    #![allow(unsafe_code)]

    use std::fs::File;
    use std::ops::{Deref, Range};
    use std::sync::Arc;
    use std::{fmt, io};

    /// A shared part of a mapped file or of a buffer.
    #[derive(Clone)]
    pub(crate) struct Bytes {
        owner: Arc<dyn Deref<Target = [u8]> + Send + Sync>,
        range: Range<usize>,
    }

    impl Bytes {
        pub fn map(file: &File) -> io::Result<Self> {
            // SAFETY: sound unless the file is rewritten in place while we read it. Linkers and package managers
            // replace binaries instead, and the loader depends on the same.
            let mapping = unsafe { memmap2::Mmap::map(file) }?;
            Ok(Self { range: 0..mapping.len(), owner: Arc::new(mapping) })
        }

        pub fn slice(&self, offset: u64, length: u64) -> Option<Self> {
            let start = self.range.start.checked_add(offset as usize)?;
            let end = start.checked_add(length as usize).filter(|&end| end <= self.range.end)?;
            Some(Self { owner: Arc::clone(&self.owner), range: start..end })
        }
    }

    impl From<Vec<u8>> for Bytes {
        fn from(buffer: Vec<u8>) -> Self {
            Self { range: 0..buffer.len(), owner: Arc::new(buffer) }
        }
    }

    impl Deref for Bytes {
        type Target = [u8];

        fn deref(&self) -> &[u8] {
            &self.owner[self.range.clone()]
        }
    }

    impl fmt::Debug for Bytes {
        fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            write!(formatter, "Bytes({:?})", self.range)
        }
    }

    // SAFETY: the owner is a mapping or a vector behind an `Arc`; its bytes never move, and it is never changed.
    #[cfg(feature = "dwarf")]
    unsafe impl gimli::StableDeref for Bytes {}
    // SAFETY: a clone shares the owner and the range.
    #[cfg(feature = "dwarf")]
    unsafe impl gimli::CloneStableDeref for Bytes {}
}
