//! An emulated Arm machine: Debian's kernel, and a file system in memory.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::shell::{capture, command, target};

/// With `-icount`, QEMU counts instructions exactly.
const QEMU: &str =
    "900 qemu-system-aarch64 -M virt -cpu neoverse-n1 -icount shift=0,sleep=off -m 1G -nic none -nographic -no-reboot";
const LIBRARIES: [&str; 4] = ["ld-linux-aarch64.so.1", "libc.so.6", "libgcc_s.so.1", "libm.so.6"];
const MARK: &str = "@@step ";
const START: &str = "#!/bin/busybox sh
/bin/busybox --install -s /bin
export PATH=/bin:/usr/bin
mkdir -p /proc /sys /dev /etc && mkdir -m 1777 /tmp
mount -t proc proc /proc && mount -t sysfs sys /sys && mount -t devtmpfs dev /dev
echo nobody:x:65534:65534::/tmp:/bin/sh > /etc/passwd
echo 2 > /proc/sys/kernel/perf_event_paranoid
echo 1 > /proc/sys/kernel/perf_user_access
cd /tmp
";

pub struct Guest {
    root: PathBuf,
    kernel: PathBuf,
}

/// Unpacks Debian's arm64 kernel and busybox. apt keeps its lists beside them, so the system's stay as they are.
fn fetch(directory: &Path) -> Result<()> {
    fs::create_dir_all(directory.join("lists/partial"))?;
    let apt = |program, words: &str| {
        let mut apt =
            command(program, "-o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State::status=/dev/null");
        apt.args(["-o", "Dir::Cache::pkgcache=", "-o", "Dir::Cache::srcpkgcache=", "-o"]);
        apt.arg(format!("Dir::State::Lists={}", directory.join("lists").display()));
        capture(apt.args(words.split(' ')).current_dir(directory))
    };
    apt("apt-get", "update")?;
    let needs = apt("apt-cache", "depends linux-image-cloud-arm64")?;
    let kernel = needs.lines().find_map(|line| line.trim().strip_prefix("Depends: linux-image-"));
    apt("apt-get", &format!("download busybox-static linux-image-{}", kernel.context("apt knows no arm64 kernel")?))?;
    let unpack = "for deb in *.deb; do dpkg-deb -x \"$deb\" files; done && cp \"$(find files -path '*/bin/busybox' -type f)\" . && cp files/boot/vmlinuz-* kernel";
    capture(command("sh", "-c").arg(unpack).current_dir(directory)).map(drop)
}

impl Guest {
    /// One that has a shell and the C library.
    pub fn new() -> Result<Self> {
        let (debian, root) = (target("aarch64/debian"), target("aarch64/guest"));
        if !debian.join("kernel").exists() {
            fetch(&debian)?;
        }
        capture(command("rm", "-rf").arg(&root))?;
        ["bin", "lib"].iter().try_for_each(|name| fs::create_dir_all(root.join(name)))?;
        fs::copy(debian.join("busybox"), root.join("bin/busybox"))?;
        for name in LIBRARIES {
            fs::copy(Path::new("/usr/aarch64-linux-gnu/lib").join(name), root.join("lib").join(name))?;
        }
        Ok(Self { root, kernel: debian.join("kernel") })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// Boots, runs the named commands, and gives their outputs.
    pub fn run<'a>(&self, steps: &[(&'a str, &str)]) -> Result<BTreeMap<&'a str, String>> {
        let mut script = String::from(START);
        for (name, line) in steps {
            writeln!(script, "({line}) > /{name}.out 2>&1; echo \"{MARK}$?\"; cat /{name}.out")?;
        }
        fs::write(self.path("init"), format!("{script}echo '{MARK}'\nreboot -f\n"))?;
        fs::set_permissions(self.path("init"), fs::Permissions::from_mode(0o755))?;
        capture(command("sh", "-c").arg("find . | cpio --quiet -o -H newc > ../initramfs").current_dir(&self.root))?;

        let mut qemu = command("timeout", QEMU);
        qemu.arg("-kernel").arg(&self.kernel).arg("-initrd").arg(self.root.with_file_name("initramfs"));
        let console = capture(qemu.args(["-append", "console=ttyAMA0 loglevel=1 panic=-1"]))?.replace('\r', "");
        let pieces: Vec<_> = console.split(MARK).skip(1).collect();
        ensure!(pieces.len() == steps.len() + 1, "the guest stopped early:\n{console}");
        let output = |((name, line), piece): (&(&'a str, &str), &str)| {
            let (status, output) = piece.split_once('\n').unwrap_or_default();
            ensure!(status == "0", "in the guest, `{line}` exited with {status}:\n{output}");
            Ok((*name, output.into()))
        };
        steps.iter().zip(pieces).map(output).collect()
    }
}
