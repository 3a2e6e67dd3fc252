//! `python -m hodo`.

use std::collections::BTreeMap;
use std::process::Command;

use crate::support::{Sandbox, prefix, repository, run, succeed, text};

/// The interpreter, with the package from the sources, and with `hodo` on its path or not.
fn python(sandbox: &Sandbox, with_command: bool) -> Command {
    let chosen = crate::support::python();
    let found = succeed(sandbox.command(chosen).args(["-c", "import sys; print(end=sys.executable)"]));
    let mut command = sandbox.command(text(&found.stdout));
    command.env("PYTHONDONTWRITEBYTECODE", "1").env("PYTHONPATH", repository("python/src"));
    command.env("HODO_LIBRARY", prefix().join("lib/libhodo.so.1"));
    command.env("PATH", prefix().join(if with_command { "bin" } else { "include" }));
    command
}

/// The calls of each path of `calls.py`, with these options.
fn calls(options: &[&str]) -> BTreeMap<String, u64> {
    let (sandbox, script) = (Sandbox::new(), repository("tests/instrument/programs/calls.py"));
    let output = succeed(python(&sandbox, true).args(["-m", "hodo"]).args(options).arg(script).args(["-o", "--", "x"]));
    assert_eq!(text(&output.stdout), "[1] ['-o', '--', 'x']\n");
    paths(&sandbox.report("calls.hodo"))
}

fn paths(report: &serde_json::Value) -> BTreeMap<String, u64> {
    let name = |region: &serde_json::Value| {
        let names: Vec<_> = region["path"].as_array().unwrap().iter().map(|name| name.as_str().unwrap()).collect();
        // Before Python 3.11 a method does not know its class.
        names.join("/").replace("Solver.", "").replace("Worker.", "")
    };
    report["regions"].as_array().unwrap().iter().map(|it| (name(it), it["calls"].as_u64().unwrap())).collect()
}

#[test]
fn the_programs_calls_and_its_entries_into_libraries_are_counted() {
    let found = calls(&[]);
    let known = [
        ("calls.py", 1),
        ("calls.py/main", 1),
        ("calls.py/main/step", 1000),
        ("calls.py/main/step/leaf", 1000),
        ("calls.py/main/fib/fib", 2),
        ("calls.py/main/fib/fib/fib", 2),
        ("calls.py/main/fails", 3),
        ("calls.py/main/leaf", 4),
        ("calls.py/main/numbers", 3),
        ("calls.py/main/output/json.dumps", 1),
        ("calls.py/main/output/json.dumps/encode_set", 1),
    ];
    for (path, count) in known {
        assert_eq!(found.get(path), Some(&count), "{path} in {found:#?}");
    }
    assert!(found.iter().any(|(path, &count)| path.ends_with("run/leaf") && count == 1), "{found:#?}");
    assert!(!found.keys().any(|path| path.contains("json.encoder") || path.contains("hodo")), "{found:#?}");
}

#[test]
fn filters_choose_functions_and_modules() {
    let totals = |options: &[&str]| {
        let mut totals = BTreeMap::<String, u64>::new();
        for (path, count) in calls(options) {
            *totals.entry(path.rsplit('/').next().unwrap().into()).or_default() += count;
        }
        totals
    };
    let named = totals(&["-I", "^(leaf|fib)$", "-I", "^len$", "-E", "fib", "--c-calls", "-MI", "__main__|builtins"]);
    assert_eq!((named["leaf"], named.get("fib"), named.get("main")), (1005, None, None));
    assert!(named["len"] >= 1005);
    let inside = totals(&["--include-module", "^json", "--exclude-module", "decoder", "--locations"]);
    assert!(inside.keys().any(|name| name.starts_with("json.encoder.") && name.contains("(encoder.py:")), "{inside:?}");
    assert!(inside.keys().all(|name| name == "output" || name.starts_with("json") && !name.contains("decoder")));
}

#[test]
fn a_region_may_begin_in_one_function_and_end_in_another() {
    let sandbox = Sandbox::new();
    let script = "import contextlib, hodo\n\
        def start(name): hodo.begin(name)\n\
        def stop(name): hodo.end(name)\n\
        def leaf(): pass\n\
        @contextlib.contextmanager\n\
        def timed(name):\n  with hodo.region(name): yield\n\
        for _ in range(10):\n  start('outer')\n  with timed('inner'): leaf()\n  stop('outer')\n  leaf()\n";
    sandbox.write("overlap.py", script);
    // The interpreter's own functions overlap both kinds of visit.
    for native in [&[][..], &["--instrument", "^PyObject_Vectorcall$"]] {
        let recording = format!("{}.hodo", native.len());
        let mut command = python(&sandbox, true);
        let mut under = sandbox.hodo(&["run", "-o", &recording]);
        under.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        succeed(
            under
                .args(native)
                .arg("--")
                .arg(command.args(["-m", "hodo", "overlap.py"]).get_program())
                .args(command.get_args()),
        );
        let report = sandbox.report(&recording);
        let mut found = BTreeMap::<String, u64>::new();
        for (path, count) in paths(&report) {
            *found.entry(path.replace("PyObject_Vectorcall/", "")).or_default() += count;
        }
        for path in ["start", "outer", "outer/inner", "outer/inner/leaf", "stop", "leaf"] {
            assert_eq!(found.get(&format!("overlap.py/{path}")), Some(&10), "{path} in {found:#?}");
        }
        assert!(!report["warnings"].to_string().contains("ended"), "{}", report["warnings"]);
    }
}

#[test]
fn native_samples_lie_in_the_python_function() {
    let sandbox = Sandbox::new();
    let script = "import time, zlib\ndef squeeze():\n  while time.process_time() < 0.5: zlib.compress(bytes(1 << 20))\nsqueeze()";
    let shown = succeed(python(&sandbox, true).args(["-m", "hodo", "-o", "z.hodo", "-c", script])).stderr;
    assert!(text(&shown).contains("squeeze"), "{}", text(&shown));
    let inside = succeed(&mut sandbox.hodo(&["report", "z.hodo", "--region", "squeeze", "--format", "json"]));
    let report: serde_json::Value = serde_json::from_slice(&inside.stdout).unwrap();
    let functions = report["functions"].as_array().unwrap();
    assert!(functions.iter().any(|it| it["name"] == "deflate" && it["total_s"].as_f64() > Some(0.05)), "{functions:?}");
}

#[test]
fn a_program_behaves_as_under_plain_python() {
    let sandbox = Sandbox::new();
    let facts = "import atexit, pickle, sys\nclass Mesh: pass\natexit.register(lambda: pickle.dumps(Mesh()))\n\
        print(__name__, sys.argv, sys.path[0], globals().get('__file__'))\n";
    std::fs::create_dir(sandbox.path("lib")).unwrap();
    sandbox.write("lib/raises.py", format!("{facts}def f(): 1 / 0\nf()\n"));
    sandbox.write("lib/exits.py", "import sys\nprint(__name__, sys.argv[1:])\nsys.exit(7)\n");
    sandbox.write("broken.py", "def (:\n");
    sandbox.write("stops.py", "def f(): raise KeyboardInterrupt\nf()\n");
    let with_options = [&["lib/raises.py", "-m"][..], &["-m", "lib.exits", "-c", "--", "-h"], &["-c", facts, "a"]];
    for words in with_options.into_iter().chain([&["broken.py"][..], &["stops.py"]]) {
        let plain = run(python(&sandbox, false).args(words));
        let recorded = run(python(&sandbox, false).args(["-m", "hodo"]).args(words));
        let stderr = text(&recorded.stderr);
        let (notice, rest) = stderr.split_once('\n').unwrap();
        assert!(notice.starts_with("hodo: recording in '"), "{stderr}");
        assert_eq!(
            (recorded.status, text(&recorded.stdout), rest),
            (plain.status, text(&plain.stdout), &*text(&plain.stderr))
        );
    }
    assert_eq!(sandbox.report("raises.hodo")["run"]["exit"]["code"], 1);
}

#[test]
fn mistakes_are_named() {
    let sandbox = Sandbox::new();
    let cases: [(&[&str], _, _); 4] = [
        (&[], 2, "name a script"),
        (&["absent.py"], 2, "there is no file 'absent.py'"),
        (&["-I", "(", "-c", "pass"], 2, "is no regular expression"),
        (&["-I", "nothing", "-c", "pass"], 0, "the filters chose no function"),
    ];
    for (words, status, message) in cases {
        let output = run(python(&sandbox, false).args(["-m", "hodo"]).args(words));
        assert_eq!(output.status.code(), Some(status));
        assert!(text(&output.stderr).contains(message), "{}", text(&output.stderr));
    }
}
