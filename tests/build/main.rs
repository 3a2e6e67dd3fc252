//! `hodo build` through the installed command. Its other tests are in `crates/hodo-build`.

#[path = "../support/mod.rs"]
mod support;

use serde_json::Value;

use crate::support::{Sandbox, run, succeed};

#[test]
fn builds_tests_installs_and_explains() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.20)
        project(demo C)
        add_executable(app main.c)
        enable_testing()
        add_test(NAME runs COMMAND app)
        install(TARGETS app)",
    );
    sandbox.write("main.c", "#include <gone.h>\n");
    assert_eq!(run(&mut sandbox.hodo(&["build"])).status.code(), Some(1));
    let explained =
        succeed(&mut sandbox.hodo(&["build", "--explain", "build/.hodo-build/build.log", "--format", "json"]));
    let diagnosis: Value = serde_json::from_slice(&explained.stdout).unwrap();
    assert_eq!([&diagnosis["class"], &diagnosis["target"]], ["missing-header", "app"]);

    sandbox.write("main.c", "int main(void) { return 0; }\n");
    succeed(&mut sandbox.hodo(&["build", ".", "--test", "--install", "--prefix", "prefix"]));
    succeed(&mut sandbox.command(sandbox.path("prefix/bin/app")));
}
