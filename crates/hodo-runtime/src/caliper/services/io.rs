//! The service `io`.

use std::ffi::c_int;
use std::path::PathBuf;
use std::sync::OnceLock;

use hodo_format::record::Kind;
use hodo_format::record::property::SKIP_EVENTS;
use hodo_record::{Attribute, KeepErrno};

use super::{define, number};

pub struct Service {
    region: &'static Attribute,
    /// `io.mount.point` and `io.filesystem`.
    places: [&'static Attribute; 2],
    /// Their values for each mount, as of the start.
    mounts: Vec<[String; 2]>,
}

static SERVICE: OnceLock<Option<Service>> = OnceLock::new();

pub fn start() -> Result<(), String> {
    SERVICE.get_or_init(|| {
        let [point, filesystem] = ["io.mount.point", "io.filesystem"].map(|name| define(name, Kind::Text, SKIP_EVENTS));
        let mounts = procfs::mounts().unwrap_or_default().into_iter().map(|mount| [mount.fs_file, mount.fs_vfstype]);
        let region = define("io.region", Kind::Text, 0)?;
        Some(Service { region, places: [point?, filesystem?], mounts: mounts.collect() })
    });
    crate::adapters::io::install()
}

impl Service {
    #[inline(always)]
    pub fn get() -> Option<&'static Self> {
        SERVICE.get()?.as_ref()
    }

    /// The number of the mount that holds the file.
    pub fn mount_of(&self, descriptor: c_int) -> Option<u16> {
        let path: PathBuf = std::fs::read_link(format!("/proc/self/fd/{descriptor}")).ok()?;
        let holders = (0..=u16::MAX).zip(&self.mounts).filter(|(_, [point, _])| path.starts_with(point));
        holders.max_by_key(|(_, [point, _])| point.len()).map(|(index, _)| index)
    }

    fn place(&self, mount: Option<u16>) -> impl Iterator<Item = (&'static Attribute, &[u8])> {
        let values = mount.map_or(["unknown"; 2], |index| self.mounts[usize::from(index)].each_ref().map(|it| &**it));
        self.places.into_iter().zip(values.map(str::as_bytes))
    }

    pub fn begin(&self, region: &str, mount: Option<u16>) {
        self.place(mount).for_each(|(attribute, value)| hodo_record::begin(attribute, value));
        hodo_record::begin(self.region, region.as_bytes());
    }

    /// Says where the file is that has just been opened.
    pub fn correct(&self, mount: Option<u16>) {
        self.place(mount).for_each(|(attribute, value)| hodo_record::set(attribute, value));
    }

    /// Takes the snapshot that holds the bytes.
    pub fn transfer(&self, amount: &'static Attribute, bytes: u64) {
        let _errno = KeepErrno::new();
        // A snapshot adds to the statistics only what a channel reads.
        if !amount.tagged() {
            hodo_record::observe(amount, bytes);
        }
        hodo_record::mark(&[number(amount, bytes)]);
    }

    pub fn end(&self) {
        [self.region, self.places[1], self.places[0]].into_iter().for_each(|it| hodo_record::end(it, None::<&[u8]>));
    }
}
