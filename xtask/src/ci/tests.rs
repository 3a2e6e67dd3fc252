//! Plans for a small checkout, whose right answers do not move as hodo grows.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::tree::{COMPONENTS, Tree};
use super::{changes, job, plan, print};
use crate::shell::{capture, command};

const FULL: &str = "framework framework-amd framework-infiniband spack analysis";
const MANIFEST: &str = r#"
[package]
name = "hodo-counters"
edition = "2024"
[[test]]
name = "net"
path = "../../tests/net/main.rs"
[features]
default = ["libpfm", "net", "io"]
libpfm = []
net = []
io = []
"#;

struct Checkout(tempfile::TempDir);

impl Checkout {
    fn new() -> Self {
        let checkout = Self(tempfile::tempdir().unwrap());
        checkout.write("Cargo.toml", "[workspace]\nresolver = \"3\"\nmembers = [\"crates/hodo-counters\"]\n");
        checkout.write("crates/hodo-counters/Cargo.toml", MANIFEST);
        for name in ["src/lib.rs", "tests/software.rs", "tests/catalog.rs"] {
            checkout.write(&format!("crates/hodo-counters/{name}"), "");
        }
        checkout.write("tests/net/main.rs", "");
        let names = "perf_event perf_event_uncore sysdetect net io infiniband powercap powercap_ppc";
        names.split(' ').for_each(|name| checkout.add(name));
        checkout
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn add(&self, component: &str) {
        self.write(&format!("{COMPONENTS}/{component}/mod.rs"), component);
    }

    fn tree(&self) -> Tree {
        Tree::discover(self.0.path()).unwrap()
    }
}

fn names(tree: &Tree, paths: &[PathBuf]) -> String {
    plan::select(tree, paths).into_iter().map(|job| job.name).collect::<Vec<_>>().join(" ")
}

/// `@` stands for the components' folder.
fn paths(text: &str) -> Vec<PathBuf> {
    text.split_whitespace().map(|path| path.replace('@', COMPONENTS).into()).collect()
}

fn components(tree: &Tree, name: &str) -> String {
    job::all(tree).into_iter().find(|job| job.name == name).unwrap().components.join(" ")
}

#[test]
fn a_change_selects_the_jobs_that_own_it() {
    let tree = Checkout::new().tree();
    for (changed, expected) in [
        ("@/io/mod.rs", "io"),
        ("@/io/deleted/tests.rs @/io @/io/mod.rs @/io/mod.rs", "io"),
        ("@/powercap_ppc/mod.rs", "powercap_ppc"),
        ("@/powercap/mod.rs", "powercap"),
        ("tests/net/programs/send.c tests/data/net/dev.txt", "net"),
        ("@/net/mod.rs @/io/mod.rs docs/io.md", "io net"),
        ("@/sysdetect/mod.rs", "perf_event"),
        ("@/perf_event_uncore/mod.rs @/perf_event/mod.rs", "perf_event"),
        ("crates/hodo-counters/tests/software.rs crates/hodo-counters/tests/kernel_support/mod.rs", "perf_event"),
        ("crates/hodo-calibrate/Cargo.toml crates/hodo/src/calibrate.rs", "cat"),
        ("README.md docs/ci.md docs/figure.svg LICENSE-MIT @/net/README.md", ""),
        ("", ""),
        ("@/mod.rs @/net/mod.rs", &format!("net {FULL}")),
    ] {
        assert_eq!(names(&tree, &paths(changed)), expected, "{changed}");
    }
}

#[test]
fn any_other_code_selects_the_full_suite() {
    let tree = Checkout::new().tree();
    let others = "@ @/mod.rs @/removed/mod.rs @/network/mod.rs Cargo.lock CMakeLists.txt docs/CMakeLists.txt \
        .github/workflows/ci.yml crates/hodo-counters/tests/catalog.rs crates/hodo-calibrated/x.rs crates/hodo/src/io/x.rs";
    for path in paths(others) {
        assert_eq!(names(&tree, std::slice::from_ref(&path)), FULL, "{path:?}");
    }
    assert_eq!(components(&tree, "perf_event"), "perf_event perf_event_uncore sysdetect");
    assert_eq!(components(&tree, "framework-amd"), "perf_event perf_event_uncore sysdetect powercap");
    assert_eq!(components(&tree, "framework").split(' ').count(), 8);
}

#[test]
fn a_new_folder_is_all_that_a_component_needs() {
    let checkout = Checkout::new();
    ["coretemp", "rocm", "nvml"].iter().for_each(|name| checkout.add(name));
    checkout.write("crates/hodo-counters/tests/coretemp.rs", "");
    let tree = checkout.tree();
    assert_eq!(names(&tree, &paths("@/coretemp/mod.rs crates/hodo-counters/tests/coretemp.rs")), "coretemp");
    assert!(components(&tree, "framework").starts_with("coretemp "));
    assert!(components(&tree, "framework-amd").ends_with(" rocm"));
    assert_eq!(components(&tree, "framework-nvidia"), "nvml");
    assert_eq!(plan::select(&tree, &paths("@/rocm/mod.rs"))[0].hardware, Some("amd"));

    checkout.add("two;names");
    assert!(Tree::discover(checkout.0.path()).is_err_and(|error| error.to_string().contains("two;names")));
}

#[test]
fn a_job_builds_no_other_component() {
    let tree = Checkout::new().tree();
    assert_eq!(tree.features("hodo-counters", &["io".into(), "sysdetect".into()]), "libpfm,io");
}

#[test]
fn a_job_runs_on_its_hardware_or_says_that_it_does_not() {
    let jobs = plan::select(&Checkout::new().tree(), &paths("@/net @/infiniband @/powercap"));
    let output = print::matrices(&jobs, " InfiniBand,amd\r\n").unwrap();
    let matrix = |name| {
        let json = output.lines().find_map(|line| line.strip_prefix(name)).unwrap();
        serde_json::from_str::<Vec<Value>>(json).unwrap()
    };
    let (hosted, hardware) = (matrix("hosted="), matrix("hardware="));
    assert_eq!((hosted.len(), hardware.len()), (8, 4));
    assert_eq!(hosted[0]["title"], "net (debug, shared)");
    assert_eq!(hosted[7]["title"], "powercap (release, static) without its hardware");
    assert!(hardware.iter().all(|cell| cell["name"] == "infiniband" && cell["label"] == "infiniband"));
    assert!(print::matrices(&jobs, "").unwrap().ends_with("\nhardware=[]\n"));
    assert!(print::matrices(&jobs, "infinband").is_err());

    // actionlint cannot see into a matrix that is made at run time.
    let workflow = include_str!("../../../.github/workflows/ci.yml");
    for after in workflow.split(" matrix.").skip(1) {
        let key = after.split(' ').next().unwrap();
        assert!(!hardware[0][key].is_null(), "the plan lacks {key}");
    }
}

#[test]
fn every_spelling_of_a_path_is_the_same_path() {
    let (checkout, outside) = (Checkout::new(), tempfile::tempdir().unwrap());
    let root = checkout.tree().root;
    symlink(&root, outside.path().join("link")).unwrap();
    let resolve = |here: &str, typed: &Path| changes::from_root(&root, &root.join(here), typed);
    for (here, typed) in [
        ("", "./tests//net/./gone.c".into()),
        ("", "crates/../tests/net/gone.c".into()),
        ("", root.join("tests/net/gone.c")),
        ("", outside.path().join("link/tests/net/gone.c")),
        ("crates", "tests/net/gone.c".into()),
        ("crates", "../tests/net/gone.c".into()),
        ("tests/net", "./gone.c".into()),
    ] {
        assert_eq!(resolve(here, &typed).unwrap(), Path::new("tests/net/gone.c"), "{typed:?} in {here}");
    }
    assert_eq!(resolve("tests", "net/main.rs".as_ref()).unwrap(), Path::new("tests/net/main.rs"));
    assert_eq!(resolve("crates/hodo-counters", "Cargo.toml".as_ref()).unwrap(), Path::new("Cargo.toml"));
    assert!(resolve("", outside.path()).is_err() && resolve("", "../other".as_ref()).is_err());
}

#[test]
fn git_gives_both_names_of_a_moved_file_and_new_files() {
    let checkout = Checkout::new();
    let tree = checkout.tree();
    let git = |words: &str| {
        let mut git = command("git", &format!("-c user.name=a -c user.email=a@example.org {words}"));
        capture(git.current_dir(&tree.root).env("GIT_CONFIG_GLOBAL", "/dev/null")).unwrap()
    };
    let moving = format!("mv {COMPONENTS}/io/mod.rs {COMPONENTS}/net/é.rs");
    ["init", "add .", "commit -m first", &moving, "commit -m second"].iter().for_each(|words| _ = git(words));
    checkout.write(&format!("{COMPONENTS}/powercap/new.rs"), "");
    let of = |range| changes::of_range(&tree.root, range).map(|paths| names(&tree, &paths));
    assert_eq!(of("HEAD~...HEAD").unwrap(), "io net");
    assert_eq!(of("HEAD").unwrap(), "powercap");
    assert!(of("no-such-branch").is_err() && of("--cached").is_err());
}
