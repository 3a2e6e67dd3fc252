//! The Python distribution, installed by pip.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::examples::assert_measures_like_caliper;
use crate::support::{Sandbox, prefix, repository, run, stdout, succeed, text};
use crate::{assert_calls, expected, program, recording};

fn interpreter(sandbox: &Sandbox) -> Command {
    let mut command = sandbox.command(crate::support::python());
    command.env("PYTHONDONTWRITEBYTECODE", "1");
    command
}

/// The directory into which pip installed the distribution, with the library under test inside it.
fn packages() -> &'static Path {
    static PACKAGES: LazyLock<PathBuf> = LazyLock::new(|| {
        let (sandbox, packages) = (Sandbox::new(), Path::new(env!("CARGO_TARGET_TMPDIR")).join("python-packages"));
        _ = fs::remove_dir_all(&packages);
        // With the build tool at hand, pip needs no package index.
        let equipped = run(interpreter(&sandbox).args(["-c", "import hatchling"])).status.success();
        let mut pip = interpreter(&sandbox);
        pip.args(["-m", "pip", "install", "--target"]).arg(&packages).arg(repository("python"));
        succeed(
            pip.args(equipped.then_some("--no-build-isolation")).env("HODO_LIBRARY", prefix().join("lib/libhodo.so")),
        );
        packages
    });
    &PACKAGES
}

fn python(sandbox: &Sandbox) -> Command {
    let mut command = interpreter(sandbox);
    command.env("PYTHONPATH", packages());
    command
}

#[test]
fn decorators_and_context_managers_are_recorded() {
    let sandbox = Sandbox::new();
    assert_eq!(text(&succeed(python(&sandbox).arg(program("regions.py"))).stderr), "");
    succeed(recording(python(&sandbox).arg(program("regions.py"))));
    let calls = [
        ("größe", 1),
        ("größe/Solver.step", 1),
        ("größe/Solver.step/Solver.step", 1),
        ("by hand", 1),
        ("fails", 2),
        ("countdown", 4),
        ("consume", 2),
        ("task", 4),
        ("worker", 2),
    ];
    assert_calls(&sandbox, &calls);
}

#[test]
fn metadata_keeps_its_type() {
    let sandbox = Sandbox::new();
    let script = "import hodo, pathlib, pycaliper
for name, value in dict(cells=-2**40, huge=2**70, step=0.5, exact=True, mesh=pathlib.Path('a.msh')).items():
    hodo.set_metadata(name, value)
    print(pycaliper.instrumentation.Attribute.find_attribute(name).type.name[10:], end=' ')
pycaliper.instrumentation.begin_region('r')
pycaliper.instrumentation.end_region('r')";
    let mut command = python(&sandbox);
    let query = "select cells,huge,exact,mesh where region format expand";
    command.args(["-c", script]).env("CALI_SERVICES_ENABLE", "event,trace,report").env("CALI_REPORT_CONFIG", query);
    assert_eq!(stdout(command.env("CALI_REPORT_FILENAME", "facts.txt")), "INT STRING DOUBLE STRING STRING ");
    let facts = sandbox.read("facts.txt");
    for fact in ["cells=-1099511627776", "huge=1180591620717411303424", "exact=True", "mesh=a.msh"] {
        assert!(facts.trim_end().split(',').any(|field| field == fact), "{fact} is not in {facts}");
    }
}

#[test]
fn pycaliper_answers_like_caliper() {
    let sandbox = Sandbox::new();
    assert_eq!(stdout(python(&sandbox).arg(program("bindings.py"))), expected("bindings.out"));
}

#[test]
fn the_example_measures_like_caliper() {
    let sandbox = Sandbox::new();
    assert_measures_like_caliper(&sandbox, "primes", |config| {
        let mut command = python(&sandbox);
        command.arg(repository("examples/caliper/primes.py")).arg(config);
        command
    });
}

#[test]
fn python_and_compiled_code_share_one_path_whichever_loads_first() {
    let (load, import) = ("kernel = ctypes.CDLL('./kernel')", "import hodo");
    for (first, second) in [(load, import), (import, load)] {
        let sandbox = Sandbox::new();
        let source = "#include <caliper/cali.h>\nvoid f(void) { CALI_MARK_FUNCTION_BEGIN; CALI_MARK_FUNCTION_END; }";
        sandbox.compile(&sandbox.write("kernel.c", source), &["-shared", "-fPIC", "-lcaliper"]);
        let script = format!("import ctypes\n{first}\n{second}\nwith hodo.region('script'): kernel.f()");
        succeed(recording(python(&sandbox).args(["-c", &script])));
        assert_calls(&sandbox, &[("script", 1), ("script/f", 1)]);
    }
}

#[test]
fn a_wrong_library_path_is_explained() {
    let sandbox = Sandbox::new();
    let failure = run(python(&sandbox).args(["-c", "import hodo"]).env("HODO_LIBRARY", "/nowhere/libhodo.so.1"));
    let message = text(&failure.stderr);
    assert!(message.contains("ImportError: cannot load hodo's library (/nowhere/libhodo.so.1"), "{message}");
}

#[test]
fn the_distribution_has_the_version_of_the_library() {
    let script = "import hodo, importlib.metadata as installed; print(installed.version('hodo'), hodo.__version__)";
    let sandbox = Sandbox::new();
    assert_eq!(stdout(python(&sandbox).args(["-c", script])), format!("{0} {0}\n", env!("CARGO_PKG_VERSION")));
}
