//! What the options do, and how configuring refuses what it cannot do.

use crate::*;

/// The features that cargo gets with these settings.
fn features(build: &Build, settings: &[&str]) -> BTreeSet<String> {
    succeed(&mut build.configure(settings));
    succeed(&mut build.cmake("--build", &["--target", "hodo"]));
    let call = build.calls().pop().unwrap();
    let list = call.split_once("--no-default-features --features=").unwrap().1.split(' ').next().unwrap();
    list.split_terminator(',').map(String::from).collect()
}

fn set<const N: usize>(names: [&str; N]) -> BTreeSet<String> {
    names.map(String::from).into()
}

/// The default features of a package of this workspace.
fn default_features(package: &str) -> BTreeSet<String> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--no-deps", "--offline", "--format-version=1"]).current_dir(repository(""));
    let metadata: serde_json::Value = serde_json::from_slice(&succeed(&mut cargo).stdout).unwrap();
    let package = metadata["packages"].as_array().unwrap().iter().find(|found| found["name"] == package).unwrap();
    serde_json::from_value(package["features"]["default"].clone()).unwrap()
}

#[test]
fn options_and_components_become_features() {
    let (build, all) = (Build::new(), default_features("hodo"));
    assert_eq!(features(&build, &["-DBUILD_TESTING=OFF", "-DWITH_FORTRAN=OFF"]), all);
    assert_eq!(features(&build, &["-DWITH_GOTCHA=OFF"]), &all - &set(["intercept", "appio", "mpi", "ompt"]));
    assert_fails(&mut Build::new().configure(&["-DWITH_GOTCHA=OFF", "-DWITH_MPI=ON"]), "WITH_MPI needs WITH_GOTCHA");
    assert_fails(&mut build.configure(&["-DHODO_COMPONENTS=appio"]), "appio needs WITH_GOTCHA");
    assert_fails(&mut build.configure(&["-DHODO_COMPONENTS=net,no"]), "lacks: no. The components are: perf_event,");
    let vendors = ["CUPTI", "NVTX", "ROCTRACER", "ROCTX", "VTUNE"].map(|name| format!("-DWITH_{name}=OFF"));
    let (before, after) =
        (features(&build, &["-DHODO_COMPONENTS=net"]), features(&build, &vendors.each_ref().map(|it| &**it)));
    assert_eq!(&before - &after, set(["cupti", "nvtx", "roctracer", "roctx", "vtune"]));
    assert_eq!(
        features(&build, &["-DHODO_COMPONENTS= Net, io;perf_event\trapl net\r", "-DWITH_LIBDW=OFF", "-DWITH_LIBPFM=0"]),
        set(["adiak", "callpaths", "counters", "io", "net", "rapl", "sampler"])
    );
    assert_fails(&mut build.configure(&["-DWITH_PAPI=OFF"]), "needs WITH_PAPI");
    let rest = ["-DHODO_COMPONENTS=all", "-DWITH_SAMPLER=OFF", "-DWITH_LIBUNWIND=OFF", "-DBUILD_SHARED_LIBS=OFF"];
    assert_eq!(features(&build, &rest), set(["adiak", "static"]));
    assert_eq!(features(&build, &["-DWITH_ADIAK=OFF"]), set(["static"]));

    succeed(&mut build.configure(&["-DCUDA_TOOLKIT_ROOT_DIR=/opt/cuda", "-DROCM_PREFIX=/opt/rocm"]));
    features(&build, &["-DCMAKE_BUILD_TYPE=Debug", "-DLIBPFM_INSTALL=/opt/lib pfm", "-DHODO_CARGO_TARGET_DIR=/shared"]);
    let call = build.calls().pop().unwrap();
    assert!(call.contains("--profile dev --target-dir /shared ") && call.ends_with("libpfm=/opt/lib pfm"), "{call}");
    assert!(call.contains(" cuda=/opt/cuda rocm=/opt/rocm "), "{call}");

    succeed(&mut build.configure(&["-DWITH_TOOLS=OFF", "-DBUILD_DOCS=OFF"]));
    succeed(&mut build.cmake("--install", &["--prefix", "little"]));
    let installed = files(&build.0.path("little"));
    assert!(installed.is_superset(&set(["include/hodo.h", "share/doc/hodo/LICENSE-MIT"])), "{installed:?}");
    let is_unwanted = |name: &String| ["bin/", "/man/", ".md", ".f90"].iter().any(|part| name.contains(part));
    assert!(!installed.iter().any(is_unwanted), "{installed:?}");
}

#[test]
fn what_is_missing_is_named() {
    let build = Build::new();
    let without_fortran = |settings: &[&str]| {
        let mut cmake = build.configure(settings);
        cmake.env("FC", "/nonexistent/f95");
        cmake
    };
    let said = words(&succeed(&mut without_fortran(&["-DBUILD_TESTING=OFF", "-DITT_PREFIX=/opt/vtune"])));
    assert!(said.contains("there is no Fortran compiler") && said.contains("ITT_PREFIX is not needed"), "{said}");
    succeed(&mut without_fortran(&[]));
    assert_fails(&mut without_fortran(&["-DWITH_FORTRAN=ON"]), "WITH_FORTRAN needs a Fortran compiler");

    build.provide_cargo("1.63.0");
    assert_fails(&mut build.configure(&["-DWITH_FORTRAN=OFF"]), "is too old: it is version 1.63.0. hodo needs Rust");
    assert_fails(&mut build.configure(&["-DCARGO_EXECUTABLE=/nonexistent"]), "does not work as cargo");
    build.provide_cargo("1.100.0");
    assert_fails(&mut build.configure(&["-DCMAKE_BUILD_TYPE=Fast"]), "Choose Debug, Release");
}

#[test]
fn the_spack_recipe_has_every_option_and_component() {
    let read = |path| fs::read_to_string(repository(path)).unwrap();
    let (recipe, table) =
        (read("packaging/spack/spack_repo/hodo/packages/hodo/package.py"), read("cmake/Options.cmake"));
    let options = table.lines().filter_map(|line| line.strip_prefix("hodo_option(")?.split(' ').next());
    let components = default_features("hodo-counters");
    for name in options.chain(components.iter().map(String::as_str)) {
        assert!(recipe.contains(&format!("{name:?}")), "the recipe lacks {name}");
    }
}
