//! Loads each file once for all processes, and numbers the modules.

use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::rc::Rc;

use foldhash::HashMap;
use object::ReadCache;

use super::Image;
use super::process_memory::FileInMemory;
use crate::elf_file::{DELETED_SUFFIX, VDSO_PATH};
use crate::{Event, Module, ModuleId, Sink, os};

/// Files that no process maps any more are forgotten beyond these limits.
const MAX_FILES: usize = 512;
const MAX_BYTES: usize = 128 << 20;

pub(super) struct Loaded {
    pub id: ModuleId,
    /// Unlike `id`, differs between two versions of a file that has no build id.
    pub serial: u64,
    pub image: Image,
}

#[derive(PartialEq, Eq, Hash)]
enum FileKey {
    Vdso,
    OnDisk { device: u64, inode: u64, size: u64, modified: (i64, i64) },
}

impl From<&Metadata> for FileKey {
    fn from(file: &Metadata) -> Self {
        let modified = (file.mtime(), file.mtime_nsec());
        Self::OnDisk { device: file.dev(), inode: file.ino(), size: file.size(), modified }
    }
}

#[derive(PartialEq, Eq, Hash)]
enum ModuleKey {
    BuildId(Vec<u8>),
    Path(String),
}

#[derive(Default)]
pub(super) struct Library {
    files: HashMap<FileKey, Rc<Loaded>>,
    ids: HashMap<ModuleKey, ModuleId>,
    loads: u64,
}

impl Library {
    /// Loads a file that thread `tid` has mapped, and introduces it to the sink if it is new.
    pub fn load(&mut self, tid: u32, path: &[u8], inode: u64, sink: &mut dyn Sink) -> Rc<Loaded> {
        let name = String::from_utf8_lossy(path);
        if name == VDSO_PATH {
            return self.load_once(FileKey::Vdso, &name, || Image::read(&name, os::vdso()?), sink);
        }
        // The second path serves for a process in a container of its own.
        for path in [path.to_vec(), [format!("/proc/{tid}/root").as_bytes(), path].concat()] {
            let path = OsStr::from_bytes(&path);
            // Overlay file systems report other devices than the mapping does, and use the inode's upper bits.
            let is_the_mapped_file = |file: &Metadata| file.is_file() && file.ino() as u32 == inode as u32;
            if let Some(file) = fs::metadata(path).ok().filter(is_the_mapped_file) {
                let read = || Image::read(&name, &ReadCache::new(File::open(path).ok()?));
                return self.load_once(FileKey::from(&file), &name, read, sink);
            }
        }
        let in_memory = FileInMemory::open(tid, inode, path);
        let image = in_memory.and_then(|file| Image::read(&name, &ReadCache::new(file))).unwrap_or_else(|| {
            // Without the suffix, another file at this path could lend its names.
            Image::unreadable(format!("{}{DELETED_SUFFIX}", name.trim_end_matches(DELETED_SUFFIX)))
        });
        self.introduce(image, sink)
    }

    fn load_once(
        &mut self,
        key: FileKey,
        name: &str,
        read: impl FnOnce() -> Option<Image>,
        sink: &mut dyn Sink,
    ) -> Rc<Loaded> {
        if let Some(loaded) = self.files.get(&key) {
            return Rc::clone(loaded);
        }
        let bytes: usize = self.files.values().map(|loaded| loaded.image.size()).sum();
        if self.files.len() >= MAX_FILES || bytes >= MAX_BYTES {
            self.files.retain(|_, loaded| Rc::strong_count(loaded) > 1);
        }
        let loaded = self.introduce(read().unwrap_or_else(|| Image::unreadable(name.to_owned())), sink);
        self.files.insert(key, Rc::clone(&loaded));
        loaded
    }

    fn introduce(&mut self, image: Image, sink: &mut dyn Sink) -> Rc<Loaded> {
        let module @ Module { path, build_id } = &image.module;
        let key =
            if build_id.is_empty() { ModuleKey::Path(path.clone()) } else { ModuleKey::BuildId(build_id.clone()) };
        let next = ModuleId(self.ids.len() as u32);
        let id = *self.ids.entry(key).or_insert(next);
        if id == next {
            sink.event(Event::Module { id, module });
        }
        self.loads += 1;
        Rc::new(Loaded { id, serial: self.loads, image })
    }
}
