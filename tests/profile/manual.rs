//! Runs the manual's commands as they are written.

use std::fs;
use std::process::Output;

use crate::markdown::Page;
use crate::support::{Sandbox, prefix, python, repository, run, succeed, text};

/// Cargo has built the command under test already, and these tests are what `cargo xtask test` runs.
const STAND_INS: &str = r#"
cargo() {
    case "$*" in
    "run --release -- "*) shift 3; hodo "$@" ;;
    "install --locked --path "*) grep -qx 'name = "hodo"' "$4/Cargo.toml" ;;
    "xtask test") grep -q '^xtask = ' .cargo/config.toml ;;
    *) return 1 ;;
    esac
}
python() { command "$TEST_PYTHON" "$@"; }
"#;

/// A home directory that is a checkout too, with nothing of hodo but its command on `PATH`.
fn checkout() -> Sandbox {
    let sandbox = Sandbox::new();
    for name in [".cargo", "crates", "examples"] {
        std::os::unix::fs::symlink(repository(name), sandbox.path(name)).unwrap();
    }
    fs::create_dir(sandbox.path("bin")).unwrap();
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_hodo"), sandbox.path("bin/hodo")).unwrap();
    sandbox
}

/// Runs a script, with its stderr in its stdout.
fn shell(sandbox: &Sandbox, script: &str) -> Output {
    let path = format!("{}:{}", sandbox.path("bin").display(), std::env::var("PATH").unwrap());
    let mut bash = sandbox.command("bash");
    bash.args(["-ec", &format!("exec 2>&1{STAND_INS}{script}")]).env("PATH", path).env("HOME", sandbox.path(""));
    bash.env_remove("XDG_CACHE_HOME").env("TEST_PYTHON", python());
    run(bash.env("PYTHONPATH", repository("python/src")).env("PYTHONDONTWRITEBYTECODE", "1"))
}

#[track_caller]
fn shown_by(sandbox: &Sandbox, script: &str) -> String {
    let output = shell(sandbox, script);
    assert!(output.status.success(), "{script}: {}\n{}", output.status, text(&output.stdout));
    text(&output.stdout)
}

/// Figures differ between runs, but the headings of the tables that a page shows must be there.
#[track_caller]
fn assert_has_headings(printed: &str, in_page: &str) {
    let heading = |line: &str| line.split(" (").next().unwrap().split_whitespace().collect::<Vec<_>>().join(" ");
    let headings = in_page.split("\n\n").filter_map(|table| table.lines().next()).map(heading);
    for wanted in headings.filter(|line| !line.contains(|it: char| it.is_ascii_digit())) {
        assert!(printed.lines().any(|line| heading(line) == wanted), "no `{wanted}` in:\n{printed}");
    }
}

#[test]
fn the_readmes_first_screen_profiles_the_demo() {
    let (sandbox, blocks) = (checkout(), Page::at("README.md").blocks());
    let printed = shown_by(&sandbox, &blocks[0].text);
    assert_has_headings(&printed, &blocks[1].text);

    let words = Vec::from_iter(printed.lines().next().unwrap().split(' '));
    assert!(words.last().unwrap().parse::<f64>().unwrap() < 1e-9, "{printed}");
    let report = sandbox.report("demo.hodo");
    let stencil = crate::region(&report, "load case/solve/stencil");
    assert_eq!((stencil["calls"].to_string().as_str(), stencil["threads"].as_u64()), (words[5], Some(2)));
    assert!(crate::share(&report, "hodo::demo::poisson::apply_laplacian") > 0.02);
}

#[test]
fn every_line_of_the_readmes_tour_works() {
    let sandbox = checkout();
    let app = sandbox.compile(&repository("examples/regions/regions.c"), &["-lhodo"]);
    fs::rename(app, sandbox.path("app")).unwrap();
    sandbox.write("script.py", "print(sorted('hodo'))\n");
    fs::create_dir_all(sandbox.path("src/app")).unwrap();
    let project = "cmake_minimum_required(VERSION 3.18)\nproject(app NONE)\nenable_testing()\n\
                   add_test(NAME passes COMMAND true)\ninstall(FILES CMakeLists.txt DESTINATION share)\n";
    sandbox.write("src/app/CMakeLists.txt", project);
    succeed(&mut sandbox.hodo(&["run", "-o", "old.hodo", "./app"]));
    let setting = format!(
        "export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1\n\
         export HODO_LIBRARY={:?}\n",
        prefix().join("lib/libhodo.so.1")
    );

    let blocks = Page::at("README.md").blocks();
    let tour = &blocks.iter().find(|block| block.text.starts_with("cargo install")).unwrap().text;
    for line in tour.lines() {
        let process = if line.contains("$PID") { "sleep 1 & PID=$!\n" } else { "" };
        shown_by(&sandbox, &format!("{setting}{process}{line}"));
    }
    for made in ["app.html", "app.pftrace", "script.hodo", "sleep.hodo", "opt/hodo/lib/libpapi.so", "opt/app/share"] {
        assert!(sandbox.path(made).exists(), "{made}");
    }
}

/// Makes the change that a `diff` block shows.
fn edit(sandbox: &Sandbox, name: &str, change: &str) {
    let side = |without| {
        String::from_iter(change.split_inclusive('\n').filter(|it| !it.starts_with(without)).map(|it| &it[1..]))
    };
    let source = sandbox.read(name);
    assert_eq!(source.matches(&side('+')).count(), 1, "{change}");
    sandbox.write(name, source.replace(&side('+'), &side('-')));
}

#[test]
fn the_tutorial_finds_its_slowdown_and_fixes_it() {
    let sandbox = checkout();
    let (mut environment, mut session) = (String::new(), String::new());
    for block in Page::at("docs/tutorial.md").blocks() {
        if block.language == "diff" {
            edit(&sandbox, "plate.c", &block.text);
        }
        for step in format!("\n{}", block.text).split("\n$ ").skip(1) {
            let (command, in_page) = step.split_once('\n').unwrap_or((step, ""));
            let printed = shown_by(&sandbox, &format!("{environment}{command}"));
            assert_has_headings(&printed, in_page);
            // The program's result is the same everywhere, and after the change too.
            assert!(
                in_page.lines().filter(|line| line.starts_with("after ")).all(|it| printed.contains(it)),
                "{printed}"
            );
            environment.extend(command.starts_with(". ").then(|| format!("{command}\n")));
            session += &printed;
        }
    }
    assert!(session.contains("largest_change") && session.contains("plate.c:2"), "{session}");
    let [before, after] = ["before.hodo", "after.hodo"].map(|name| sandbox.report(name));
    assert_eq!(crate::calls(&before), ["solve=1", "solve/diffuse=20", "solve/check=20"]);
    assert_eq!(crate::calls(&before), crate::calls(&after));
}

#[test]
fn each_exit_code_comes_as_the_reference_says() {
    let (sandbox, page) = (checkout(), Page::at("docs/reference.md"));
    let example = |row: &str| {
        let code = row.strip_prefix("| ")?.split([' ', ',']).next()?.parse::<i32>().ok()?;
        Some((code, row.rsplit('`').nth(1)?.to_owned()))
    };
    let examples = Vec::from_iter(page.text.lines().filter_map(example));
    assert_eq!(examples.len(), 8);
    for (code, command) in examples {
        assert_eq!(shell(&sandbox, &format!("{command} || exit")).status.code(), Some(code), "{command}");
    }
}
