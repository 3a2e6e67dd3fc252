//! The files that scripts and plots read.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::{Sandbox, prefix, run, succeed, text};
use crate::{CLOCK, Case, FAULTS, cases, cat_collect};

pub const CASES: &[Case] = cases![
    a_real_event_has_values_and_an_unknown_one_an_empty_file: Some(CLOCK),
    every_suite_has_the_layout_of_cat: Some(CLOCK),
    the_kernels_take_no_page_fault_while_they_are_counted: Some(FAULTS),
    each_thread_has_a_column_and_latencies_have_a_file: Some(CLOCK),
    a_file_that_cannot_be_written_whole_is_an_error_and_keeps_the_old_one: Some(CLOCK),
    no_name_leaves_the_directory: None,
];

fn rows(file: &str) -> Vec<Vec<f64>> {
    let rows = file.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    rows.map(|line| line.split(' ').map(|cell| cell.parse().unwrap()).collect()).collect()
}

fn titles(file: &str) -> Vec<&str> {
    file.lines().filter(|line| line.starts_with('#')).collect()
}

fn a_real_event_has_values_and_an_unknown_one_an_empty_file(sandbox: &Sandbox) {
    sandbox.write("list", "perf::TASK-CLOK 0\nperf::TASK-CLOCK 0\n");
    fs::create_dir(sandbox.path("out")).unwrap();
    sandbox.write("out/perf::TASK-CLOK.branch", "stale");
    let stderr = text(&succeed(&mut cat_collect(sandbox, "-in list -out out -branch")).stderr);
    assert!(
        stderr.contains("cannot count `perf::TASK-CLOK`") && stderr.contains("mean `perf::TASK-CLOCK`"),
        "{stderr}"
    );
    assert_eq!(sandbox.read("out/perf::TASK-CLOK.branch"), "");
    let values = rows(&sandbox.read("out/perf::TASK-CLOCK.branch")).concat();
    assert!(
        values.len() == 11 && values.iter().all(|value| (4.0 * value).fract() == 0.0) && values[3] > 0.0,
        "{values:?}"
    );
}

fn every_suite_has_the_layout_of_cat(sandbox: &Sandbox) {
    succeed(&mut cat_collect(sandbox, "perf::TASK-CLOCK -out out -quick -branch -dcr -dcw -flops -ic -vec -instr"));
    let suffixes = ["branch", "data.reads", "data.writes", "flops", "icache", "instr", "vec"];
    assert_eq!(sandbox.files("out", ""), suffixes.map(|suffix| format!("{CLOCK}.{suffix}")));
    let [_, reads, writes, flops, icache, instr, vec] =
        suffixes.map(|suffix| sandbox.read(&format!("out/{CLOCK}.{suffix}")));
    let shape = |file: &str, columns| rows(file).iter().inspect(|row| assert_eq!(row.len(), columns, "{file}")).count();

    for file in [&reads, &writes] {
        assert!(file.starts_with("# Core: ") && titles(file)[1].starts_with("# L1:16384 L2:65536 L3:262144"), "{file}");
        let line: u32 = titles(file)[2].split(['=', ',']).nth(3).unwrap().parse().unwrap();
        let patterns = [(3, 1, 512.0), (3, 1, 16.0), (3, 2, 512.0), (3, 2, 16.0), (4, 1, 0.5), (4, 2, 0.5)];
        let title = |(pattern, lines, pages)| {
            format!("# PTRN={pattern}, STRIDE={}, PPB={pages:.6}, ThreadCount=1", lines * line)
        };
        assert_eq!(titles(file)[2..], patterns.map(title));
        assert_eq!(shape(file, 2) % 6, 0);
        assert_eq!(rows(file)[..3].iter().map(|row| row[0]).collect::<Vec<_>>(), [5792.0, 32768.0, 131072.0]);
    }

    let is_x86 = cfg!(target_arch = "x86_64");
    assert_eq!(shape(&flops, 10), 51 * if is_x86 { 6 } else { 9 });
    let cholesky = rows(
        flops
            .split("#Double-Precision Cholesky Decomposition\n#N RawEvtCnt ")
            .nth(1)
            .unwrap()
            .split_once('\n')
            .unwrap()
            .1,
    );
    assert_eq!(cholesky[10][3..], [165.0, 55.0, 210.0, 45.0, 10.0, 0.0, 485.0]);
    assert_eq!(shape(&icache, 1), 48);
    assert_eq!((shape(&instr, 4), titles(&instr).len(), instr.lines().count()), (32 * 8, 32, 32 * 10));
    assert_eq!(
        [0, 4, 24, 31].map(|section| titles(&instr)[section]),
        ["# Mem_RO", "# Int_ADD", "# FP32_FMA(ILP)", "# DVEC512"]
    );
    assert!(vec.starts_with("# ExpectedInstrs EventCount\n# HP Non-FMA Scalar\n24 "), "{vec}");
    assert!(shape(&vec, 2) == 3 * (titles(&vec).len() - 1) && (!is_x86 || titles(&vec).len() == 25));
}

fn the_kernels_take_no_page_fault_while_they_are_counted(sandbox: &Sandbox) {
    succeed(&mut cat_collect(sandbox, "perf::PAGE-FAULTS -out out -quick -n 3 -branch -dcw -flops -ic"));
    for (suffix, column) in [("branch", 0), ("data.writes", 1), ("flops", 1), ("icache", 0)] {
        let file = sandbox.read(&format!("out/{FAULTS}.{suffix}"));
        assert!(!file.is_empty() && rows(&file).iter().all(|row| row[column] == 0.0 || row[column].is_nan()), "{file}");
    }
}

fn each_thread_has_a_column_and_latencies_have_a_file(sandbox: &Sandbox) {
    sandbox
        .write("one-point", "L1_DCACHE_SIZE=16K\nPTS_PER_L1=1\nPTS_PER_L2=0\nPTS_PER_L3=0\nPTS_PER_L4=0\nPTS_PER_MM=0");
    succeed(cat_collect(sandbox, "perf::TASK-CLOCK -out out -dcw -conf one-point").env("OMP_NUM_THREADS", "3"));
    assert_eq!(sandbox.files("out", ""), ["cat::latencies.data.reads", "perf::TASK-CLOCK.data.writes"]);
    for name in sandbox.files("out", "") {
        let file = sandbox.read(&format!("out/{name}"));
        assert!(titles(&file)[0].split(' ').count() == 5 && titles(&file)[2].ends_with("ThreadCount=3"), "{file}");
        assert!(rows(&file).len() == 6 && rows(&file).iter().all(|row| row.len() == 4), "{file}");
    }
}

fn a_file_that_cannot_be_written_whole_is_an_error_and_keeps_the_old_one(sandbox: &Sandbox) {
    fs::create_dir(sandbox.path("out")).unwrap();
    sandbox.write("out/perf::TASK-CLOCK.flops", "old");
    let script = r#"trap '' XFSZ; ulimit -f 1; exec "$0" perf::TASK-CLOCK -out out -flops"#;
    let output = run(sandbox.command("sh").args(["-c", script]).arg(prefix().join("bin/cat_collect")));
    assert!(output.status.code() == Some(2) && text(&output.stderr).contains("cannot write"), "{output:?}");
    assert_eq!((sandbox.files("out", "").len(), sandbox.read("out/perf::TASK-CLOCK.flops")), (1, "old".into()));

    symlink("/dev/full", sandbox.path("out/perf::TASK-CLOCK.branch")).unwrap();
    let output = run(&mut cat_collect(sandbox, "perf::TASK-CLOCK -out out"));
    assert!(output.status.code() == Some(2) && text(&output.stderr).contains("No space left"), "{output:?}");
}

fn no_name_leaves_the_directory(sandbox: &Sandbox) {
    let output = succeed(cat_collect(sandbox, "-out a/b ../up .. nowhere/event=1/ \u{1b}[2J").arg("x".repeat(2000)));
    assert!(!output.stderr.contains(&0x1b));
    assert_eq!(sandbox.files("a", ""), ["b"]);
    let names = sandbox.files("a/b", "");
    assert_eq!(names[..4], ["%1B[2J.branch", "..%2Fup.branch", "...branch", "nowhere%2Fevent=1%2F.branch"]);
    assert_eq!(names.len(), 5);
}
