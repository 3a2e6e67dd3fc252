//! The files that the kernel shows on some machines.

use std::fs;

use crate::Sysroot;

pub const BIG: u32 = 4;
pub const SMALL: u32 = 10;

pub struct Tree(tempfile::TempDir);

impl Tree {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn root(&self) -> Sysroot {
        Sysroot::new(self.0.path())
    }

    pub fn file(self, path: &str, text: &str) -> Self {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, format!("{text}\n"))).unwrap();
        self
    }

    pub fn pmu(self, name: &str, kind: u32, files: &[(&str, &str)]) -> Self {
        let kind = kind.to_string();
        let add = |tree: Self, (file, text): &(&str, &str)| {
            tree.file(&format!("sys/bus/event_source/devices/{name}/{file}"), text)
        };
        files.iter().chain(&[("type", &*kind)]).fold(self, add)
    }

    fn x86_core(self, name: &str, kind: u32, files: &[(&str, &str)]) -> Self {
        let common = [
            ("format/event", "config:0-7"),
            ("format/umask", "config:8-15"),
            ("format/edge", "config:18"),
            ("format/inv", "config:23"),
            ("format/cmask", "config:24-31"),
            ("format/offcore_rsp", "config1:0-63"),
            ("events/instructions", "event=0xc0"),
            ("events/mem-stores", "event=0xd0,umask=0x82"),
        ];
        self.pmu(name, kind, &[&common, files].concat())
    }

    fn cpu(self, vendor: &str, family: u32, model: u32) -> Self {
        let text = format!("processor\t: 0\nvendor_id\t: {vendor}\ncpu family\t: {family}\nmodel\t\t: {model}\n");
        self.file("proc/cpuinfo", &text).file("proc/sys/kernel/nmi_watchdog", "1")
    }

    pub fn zen() -> Self {
        Self::empty().cpu("AuthenticAMD", 0x19, 0x11).x86_core("cpu", BIG, &[("format/event", "config:0-7,32-35")])
    }

    pub fn sapphire_rapids() -> Self {
        let topdown = [("events/slots", "event=0x00,umask=0x4"), ("events/topdown-retiring", "event=0x00,umask=0x80")];
        Self::empty().cpu("GenuineIntel", 6, 0x8f).x86_core("cpu", BIG, &topdown)
    }

    pub fn alder_lake() -> Self {
        let tree = Self::empty().cpu("GenuineIntel", 6, 0x97);
        tree.x86_core("cpu_core", BIG, &[("cpus", "0-3")]).x86_core("cpu_atom", SMALL, &[("cpus", "4-7")])
    }

    pub fn arm() -> Self {
        let files = [
            ("cpus", "0-3"),
            ("format/event", "config:0-15"),
            ("format/rdpmc", "config1:1"),
            ("events/inst_retired", "event=0x0008"),
        ];
        Self::empty().pmu("armv8_pmuv3_0", 8, &files)
    }
}
