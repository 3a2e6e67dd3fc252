//! Kokkos's tool interface, with the real Kokkos.

use crate::hooked::{caliper, children, with};
use crate::source;
use crate::support::{Sandbox, prefix, succeed, text};

/// One test, since compiling takes longer than all the runs.
#[test]
fn kernels_regions_and_copies_are_recorded_by_either_name() {
    let sandbox = Sandbox::new();
    let flags = ["-O0", "-g0", "-isystem", "/usr/include/trilinos", "-ltrilinos_kokkoscore"];
    let program = sandbox.compile(&source("kernels.cpp"), &flags);

    // The variable may be meant for the real Caliper.
    let output = succeed(with(&sandbox, "kokkos", &program).env("CALI_CONFIG", "runtime-report(output=stdout)"));
    assert_eq!(text(&output.stdout), "2000\n");
    let report = sandbox.report("run.hodo");
    let wanted = "converged 1, deep_copy from Host to Host 1, fill 3, prefix 1, sum 1, wait 1";
    assert_eq!(children(&report, "solve"), wanted);
    assert_eq!(report["run"]["metadata"]["mesh"], "coarse");
    let query = |text_of_query| text(&succeed(&mut sandbox.hodo(&["query", "-q", text_of_query, "run.hodo"])).stdout);
    let bytes = "select sum(kokkos.bytes.copied) as copied where sum#kokkos.bytes.copied group by none format expand";
    assert_eq!(query(bytes), "copied=8000\n");
    assert_eq!(query("select path where sum#kokkos.section.overlap format expand"), "path=solve\n");
    assert_eq!(
        query("select sum#kokkos.bytes.allocated where region=setup format expand"),
        "sum#kokkos.bytes.allocated=16000\n"
    );

    let as_caliper = || {
        let mut command = sandbox.command(&program);
        command
            .envs(["KOKKOS_TOOLS_LIBS", "KOKKOS_PROFILE_LIBRARY"].map(|it| (it, prefix().join("lib/libcaliper.so"))));
        command
    };
    let query = "select event.end#region, kernel_type, count() where event.end#region, region=solve \
        group by event.end#region, kernel_type format table";
    let services = ("SERVICES_ENABLE", "event,trace,report,kokkostime");
    let mut rows = caliper(&mut as_caliper(), &[services, ("REPORT_CONFIG", query)]);
    rows.retain(|row| row.contains("kokkos."));
    let wanted = [
        "fill kokkos.user_region/kokkos.parallel_for 3",
        "prefix kokkos.user_region/kokkos.parallel_scan 1",
        "sum kokkos.user_region/kokkos.parallel_reduce 1",
        "wait kokkos.user_region/kokkos.fence 1",
        "solve kokkos.user_region 1",
    ];
    assert_eq!(rows, wanted);

    let variables = [
        ("SERVICES_ENABLE", "trace,report,kokkoslookup,alloc"),
        ("CHANNEL_CONFIG_CHECK", "false"),
        ("ALLOC_RESOLVE_ADDRESSES", "true"),
        (
            "REPORT_CONFIG",
            "select alloc.label#kokkos.src.addr, alloc.label#kokkos.dst.addr, kokkos.size where kokkos.size",
        ),
    ];
    assert!(caliper(&mut as_caliper(), &variables).contains(&"from to 8000".into()));

    let rows = caliper(as_caliper().arg("--kokkos-tools-args=runtime-report(profile.kokkos,output=stdout)"), &[]);
    assert!(rows.iter().any(|row| row.starts_with("fill ")), "{rows:#?}");
}

#[test]
fn the_launcher_offers_hodo_unless_the_user_has_chosen_a_tool() {
    let sandbox = Sandbox::new();
    let variables = |adapters, own: &[(&str, &str)]| {
        let mut command = with(&sandbox, adapters, "sh".as_ref());
        command.args(["-c", "echo ${KOKKOS_TOOLS_LIBS##*/},${KOKKOS_PROFILE_LIBRARY##*/}"]).envs(own.iter().copied());
        text(&succeed(&mut command).stdout)
    };
    assert_eq!(variables("", &[]), "libhodo-tools.so.1,\n");
    assert_eq!(variables("kokkos", &[]), "libhodo-tools.so.1,libhodo-tools.so.1\n");
    assert_eq!(variables("kokkos,no-kokkos", &[]), ",\n");
    assert_eq!(variables("", &[("KOKKOS_PROFILE_LIBRARY", "own.so")]), ",own.so\n");
}
