//! Building, testing, installing and packing.

use std::os::unix::fs::MetadataExt;

use crate::*;

/// What CMake compiles itself.
const COMPILED: [&str; 2] = ["include/caliper/fortran/caliper_mod.mod", "lib/libcaliper-fortran.a"];

#[test]
fn make_installs_what_the_command_does_and_runs_cargo_once() {
    let build = Build::new();
    let sandbox = &build.0;
    succeed(&mut build.configure(&["-DCMAKE_INSTALL_PREFIX=/opt/hodo"]));
    assert_fails(&mut build.cmake("--install", &["--prefix", "early"]), "has not been built yet");
    succeed(build.command("sh").args(["-c", r#"umask 077; make -C "$0" -j2 && make -C "$0""#, Build::FOLDER]));
    let [call] = &build.calls()[..] else { panic!("{:?}", build.calls()) };
    for expected in ["--locked", "--profile release", "build dir/cargo ", "jobserver=yes"] {
        assert!(call.contains(expected), "{call}");
    }

    // As under sudo, whose PATH has no cargo.
    fs::remove_file(sandbox.path("cargo")).unwrap();
    let prefix = sandbox.path("root/opt/hodo");
    fs::create_dir_all(prefix.join("bin")).unwrap();
    fs::set_permissions(prefix.join("bin"), fs::Permissions::from_mode(0o775)).unwrap();
    succeed(build.cmake("--build", &["--target", "install"]).env("DESTDIR", sandbox.path("root")));
    let manifest = sandbox.read("build dir/install_manifest.txt");
    let listed = manifest.lines().map(|path| path.strip_prefix("/opt/hodo/").unwrap().to_owned());
    assert_eq!(listed.collect::<BTreeSet<_>>(), files(&prefix));
    assert_eq!(["bin", "bin/hodo", "include/hodo.h"].map(|name| mode(&prefix.join(name))), [0o775, 0o755, 0o644]);

    let script = r#"gfortran "$1" -I "$0/include/caliper/fortran" -L "$0/lib" -lcaliper-fortran -lcaliper -Wl,-rpath,"$0/lib"
        ./a.out runtime-report"#;
    let wave =
        succeed(sandbox.command("sh").args(["-ec", script]).arg(&prefix).arg(repository("examples/caliper/wave.f90")));
    assert!(words(&wave).contains("pluck"), "{}", words(&wave));

    COMPILED.iter().for_each(|name| fs::remove_file(prefix.join(name)).unwrap());
    succeed(&mut sandbox.hodo(&["install", "--prefix", "direct"]));
    succeed(sandbox.command("diff").args(["--recursive", "--no-dereference", "direct"]).arg(&prefix));

    fs::create_dir(sandbox.path("build dir/cargo")).unwrap();
    succeed(&mut build.cmake("--build", &["--target", "clean"]));
    assert!(["cargo", "stage", "stage.txt"].iter().all(|name| !sandbox.path(Build::FOLDER).join(name).exists()));
}

#[test]
fn ninja_builds_what_ctest_passes_and_installs_it_by_component() {
    let build = Build::new();
    let sandbox = &build.0;
    succeed(&mut build.configure(&["-GNinja"]));
    succeed(&mut build.cmake("--build", &[]));
    assert!(words(&succeed(&mut build.cmake("--build", &[]))).contains("no work to do"));

    let ctest = |arguments: &[&str]| {
        let mut ctest = build.command("ctest");
        words(&succeed(ctest.current_dir(sandbox.path(Build::FOLDER)).arg("--output-on-failure").args(arguments)))
    };
    let all = ctest(&["-j2"]);
    for name in ["run.samples", "caliper.c ", "caliper.cxx", "caliper.fortran", "component.sysdetect"] {
        assert!(all.contains(name), "{all}");
    }
    // No machine has both.
    assert!(all.contains("rapl was skipped: ") || all.contains("sensors_ppc was skipped: "), "{all}");
    let selected = ctest(&["-N", "-L", "^io$"]);
    assert!(selected.contains("component.io ") && selected.matches("component.").count() == 1, "{selected}");

    let mut seen = BTreeSet::new();
    for (component, sample) in [
        ("runtime", "lib/libhodo.so.1"),
        ("development", "lib/libhodo.so"),
        ("fortran", "include/caliper/fortran/caliper_mod.f90"),
        ("tools", "bin/cali-query"),
        ("docs", "share/man/man1/hodo-run.1"),
    ] {
        succeed(&mut build.cmake("--install", &["--component", component, "--prefix", component, "--strip"]));
        let mut installed = files(&sandbox.path(component));
        installed.retain(|name| !COMPILED.contains(&&**name));
        succeed(&mut sandbox.hodo(&["install", "--component", component, "--prefix", &format!("direct-{component}")]));
        assert_eq!(installed, files(&sandbox.path(&format!("direct-{component}"))));
        assert!(installed.contains(sample) && installed.is_disjoint(&seen), "{installed:?}");
        seen.extend(installed);
    }
    assert_eq!(seen, files(&sandbox.path("build dir/stage")));
    assert!(words(&succeed(sandbox.command("nm").arg("tools/bin/hodo"))).contains("no symbols"));
    succeed(sandbox.command(sandbox.path("tools/bin/hodo")).arg("--version"));
    assert_fails(&mut build.cmake("--install", &["--component", "tool", "--prefix", "x"]), "no component tool.");
}

#[test]
fn the_tarball_works_elsewhere_for_another_user() {
    let build = Build::new();
    succeed(&mut build.configure(&["-DBUILD_TESTING=OFF", "-DWITH_FORTRAN=OFF", "-DCPACK_STRIP_FILES=ON"]));
    succeed(&mut build.cmake("--build", &["--target", "package"]));
    let name = format!("hodo-{}-linux-{}", env!("CARGO_PKG_VERSION"), std::env::consts::ARCH);
    let away = Sandbox::new();
    fs::copy(build.0.path(&format!("build dir/{name}.tar.gz")), away.path("hodo.tar.gz")).unwrap();
    drop(build);

    succeed(away.command("cp").arg("-r").args(["examples/regions", "examples/melt.lmp"].map(repository)).arg("."));
    let script = r#"mkdir "my tools" && tar -C "my tools" -xzf hodo.tar.gz && [ "$(ls -A "my tools")" = "$0" ]
        . "./my tools/$0/share/hodo/setup-env.sh"
        hodo run -o lmp.hodo lmp -log none -in melt.lmp -var steps 200
        cmake -S regions -B build && cmake --build build
        hodo run -o regions.hodo build/regions
        hodo run -o preloaded.hodo --sampler timer lmp -log none -in melt.lmp -var steps 200"#;
    let mut shell = away.command("setpriv");
    if fs::metadata(away.path("")).unwrap().uid() == 0 {
        succeed(away.command("chown").args(["-R", "65534:65534", "."]));
        shell.args(["--reuid=65534", "--regid=65534", "--clear-groups"]);
    }
    succeed(shell.args(["sh", "-ec", script, &name]).env("HOME", away.path("")).env_remove("XDG_CACHE_HOME"));
    for recording in ["lmp.hodo", "preloaded.hodo"] {
        let report = away.report(recording);
        assert!(report["functions"].to_string().contains("LAMMPS_NS::PairLJCut::compute"), "{report:#}");
    }
    assert_eq!(away.report("regions.hodo")["regions"][1]["calls"], 10);
}
