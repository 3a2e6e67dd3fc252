//! Programs build against an installed hodo in the usual ways.

use crate::support::{Sandbox, run, succeed};
use crate::*;

#[test]
fn cmake_pkg_config_and_the_setup_script_find_the_prefix() {
    let sandbox = Sandbox::new();
    succeed(&mut sandbox.hodo(&["install", "--prefix", "it's here"]));
    succeed(&mut sandbox.hodo(&["install", "--prefix", "plain"]));
    let script = r#"set -e
        . "$PWD/it's here/share/hodo/setup-env.sh"
        cmake -S "$1" -B build && cmake --build build
        hodo run -o cmake.hodo build/regions
        cc "$1/regions.c" -lhodo -o by-variables
        hodo run -o variables.hodo ./by-variables
        unset CPATH LIBRARY_PATH LD_LIBRARY_PATH
        cc "$1/regions.c" $(PKG_CONFIG_PATH="$PWD/plain/lib/pkgconfig" pkg-config --cflags --libs hodo) -o by-pkg-config
        hodo run -o pkg-config.hodo ./by-pkg-config"#;
    succeed(sandbox.command("sh").args(["-c", script, "sh"]).arg(repository("examples/regions")));
    for recording in ["cmake.hodo", "variables.hodo", "pkg-config.hodo"] {
        assert_eq!(calls(&sandbox.report(recording)), ["main=1", "main/sieve=10", "main/count=10"]);
    }
}

#[test]
fn the_library_exports_only_its_own_names() {
    let mut nm = Sandbox::new().command("nm");
    nm.current_dir(support::prefix()).args(["-D", "--defined-only", "--format=just-symbols", "lib/libhodo.so.1"]);
    let symbols = text(&succeed(&mut nm).stdout);
    assert!(symbols.contains("hodo_begin\n") && symbols.lines().all(|name| name.starts_with("hodo_")), "{symbols}");
}

#[test]
fn an_unwritable_prefix_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("file", "");
    assert_refused(&run(&mut sandbox.hodo(&["install", "--prefix", "file"])), 2, "Not a directory");
}
