//! The number of jobs, and recovery from a memory kill.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{GENERATORS, MAIN, Project, assert_has, expect, explain, gist, report_of, text};
use crate::{Case, cases};

pub const CASES: &[Case] = cases![
    auto_keeps_within_cgroups_of_either_version,
    auto_keeps_within_the_affinity_mask,
    a_small_target_does_not_speak_for_the_project,
    a_custom_command_is_measured_by_a_whole_build,
    resumes_with_fewer_jobs_after_a_compiler_is_killed,
    resumes_after_the_build_tool_is_killed,
    gives_up_when_one_job_is_too_much,
];

const GIB: u64 = 1 << 30;

fn jobs_with(project: &Project, files: &[(&str, &str)], arguments: &[&str]) -> Value {
    files.iter().for_each(|(name, content)| _ = project.write(&format!("root/{name}"), content));
    report_of(0, project.hodo(arguments).env("HODO_SYSROOT", project.path("root")))["jobs"].take()
}

fn auto_keeps_within_cgroups_of_either_version() {
    let project = Project::new("NONE", "");
    let processors = rustix::thread::sched_getaffinity(None).unwrap().count();
    let free = jobs_with(&project, &[("proc/meminfo", "MemTotal: 99999999 kB\nMemAvailable:   12582912 kB\n")], &[]);
    assert_eq!((&free["used"], &free["memory_bytes"]), (&json!(processors.min(3)), &json!(12 * GIB)));
    assert_eq!(jobs_with(&project, &[], &["--jobs", "conservative"])["used"], 1);

    // The limit is the job's, two levels up, and cached files do not count against it.
    let [limit, used, cached] = [8 * GIB, 5 * GIB, 2 * GIB].map(|bytes| bytes.to_string());
    let second = [
        ("proc/self/cgroup", "0::/job/step/task\n"),
        ("proc/self/mountinfo", "30 20 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n"),
        ("sys/fs/cgroup/job/step/task/memory.max", "max\n"),
        ("sys/fs/cgroup/job/step/task/cpu.max", "max 100000\n"),
        ("sys/fs/cgroup/job/memory.max", &limit),
        ("sys/fs/cgroup/job/memory.current", &used),
        ("sys/fs/cgroup/job/memory.stat", &format!("anon 1\ninactive_file {cached}\nactive_file 0\n")),
    ];
    let jobs = jobs_with(&project, &second, &[]);
    assert_eq!([&jobs["used"], &jobs["memory_bytes"], &jobs["processors"]], [1, 5 * GIB, processors.into()]);
    assert_eq!(jobs_with(&project, &[], &["--jobs", "maximum"])["used"], processors);
    assert_eq!(jobs_with(&project, &[("sys/fs/cgroup/job/step/cpu.max", "50000 100000\n")], &["-j", "max"])["used"], 1);

    // A container's own group is the root of what it has mounted.
    let first = [
        ("proc/self/cgroup", "4:memory:/docker/a\n3:cpu,cpuacct:/docker/a\n2:cpuset:/\n"),
        (
            "proc/self/mountinfo",
            "31 20 0:27 /docker/a /cg\\040v1/memory rw - cgroup cgroup rw,memory\n32 20 0:28 /docker/a /cpu rw - cgroup cgroup rw,cpu,cpuacct\n",
        ),
        ("cg v1/memory/memory.limit_in_bytes", &cached),
        ("cg v1/memory/memory.usage_in_bytes", &GIB.to_string()),
        ("cpu/cpu.cfs_quota_us", "100000\n"),
        ("cpu/cpu.cfs_period_us", "100000\n"),
    ];
    let jobs = jobs_with(&project, &first, &[]);
    assert_eq!([&jobs["used"], &jobs["memory_bytes"], &jobs["processors"]], [1, GIB, 1]);
}

fn auto_keeps_within_the_affinity_mask() {
    let project = Project::new("NONE", "");
    let one = rustix::thread::sched_getcpu().to_string();
    assert_eq!(report_of(0, &mut project.wrapped(&["taskset", "-c", &one], &["--jobs", "maximum"]))["jobs"]["used"], 1);
}

/// Runs its arguments, and lives long enough to be seen.
const SLOWLY: &str = "sleep 0.6; exec \"$@\"";

fn a_small_target_does_not_speak_for_the_project() {
    for (generator, manner) in GENERATORS.into_iter().zip(["--verbose", "--yes"]) {
        let project = Project::new(
            "C",
            r#"set(CMAKE_C_COMPILER_LAUNCHER sh "${CMAKE_SOURCE_DIR}/slowly.sh")
            add_library(small STATIC a.c)
            add_library(large STATIC a.c b.c)"#,
        );
        project.write("slowly.sh", SLOWLY).write("a.c", "int a;").write("b.c", "int b;");
        project.report(0, &["-G", generator, "-t", "small", manner]);
        let jobs = &project.report(0, &["-t", "large", "-j2", manner])["jobs"];
        assert_eq!((&jobs["basis"], &jobs["job_bytes"]), (&json!("assumed"), &json!(4 * GIB)));
        assert_eq!(project.report(0, &[])["jobs"]["basis"], "measured");
    }
}

fn a_custom_command_is_measured_by_a_whole_build() {
    let project = Project::new(
        "NONE",
        r#"add_custom_command(OUTPUT a.o COMMAND sh "${CMAKE_SOURCE_DIR}/slowly.sh" gcc -c "${CMAKE_SOURCE_DIR}/a.c" -o a.o)
        add_custom_target(everything ALL DEPENDS a.o)"#,
    );
    project.write("slowly.sh", SLOWLY).write("a.c", MAIN);
    assert!(project.cmake(&["-B", "build"]).1);
    project.report(0, &[]);
    assert_eq!(project.report(0, &["--clean"])["jobs"]["basis"], "assumed");
    assert_eq!(project.report(0, &[])["jobs"]["basis"], "measured");
}

fn resumes_with_fewer_jobs_after_a_compiler_is_killed() {
    for generator in GENERATORS {
        let project = Project::new(
            "C",
            r#"add_library(done STATIC main.c)
            add_executable(app main.c)
            add_dependencies(app done)
            target_compile_options(app PRIVATE -wrapper "sh,${CMAKE_SOURCE_DIR}/kill.sh")"#,
        );
        // GCC starts its passes through the wrapper, and sees one die as it would of the kernel's kill.
        project
            .write("kill.sh", "[ $CMAKE_BUILD_PARALLEL_LEVEL -le 2 ] || kill -KILL $$\nexec \"$@\"")
            .write("main.c", MAIN);
        let report = project.report(0, &["-G", generator, "-DCMAKE_C_COMPILER=gcc", "--jobs", "8"]);
        assert_eq!(report["jobs"]["attempts"], json!([8, 4, 2]));
        let log = project.read("build/.hodo-build/build.log");
        assert_eq!(log.matches("Building C object CMakeFiles/done.dir").count(), 1, "{log}");
        assert_eq!(explain(log)["class"], "none");
        assert_eq!(project.report(0, &[])["jobs"]["basis"], "after-kill");
        project.report(0, &["--clean", "--jobs", "2"]);
        assert_ne!(project.report(0, &[])["jobs"]["basis"], "after-kill");
    }
}

fn resumes_after_the_build_tool_is_killed() {
    let project = Project::new("NONE", r#"add_custom_target(step ALL COMMAND exec sh "${CMAKE_SOURCE_DIR}/kill.sh")"#);
    project.write("kill.sh", "[ -e pid ] && exit\necho $$ > pid; kill -KILL $PPID; exec sleep 300");
    assert_eq!(project.report(0, &["--jobs", "2"])["jobs"]["attempts"], json!([2, 1]));
    assert!(!crate::building::is_running(&project));
}

/// A project of files that each make the compiler take some 100 MB, and twice that for each level above 18.
fn hungry(files: usize, levels: u32) -> Project {
    let names: Vec<_> = (0..files).map(|index| format!("{index}.c")).collect();
    let project = Project::new("C", &format!("add_library(big STATIC {})", names.join(" ")));
    let doubling: String = (1..=levels).map(|level| format!("#define A{level} A{0} A{0}\n", level - 1)).collect();
    names.iter().for_each(|name| {
        _ = project.write(name, &format!("#define A0 1,\n{doubling}static char a[] = {{A{levels}}};\n"))
    });
    project
}

fn gives_up_when_one_job_is_too_much() {
    let project = hungry(1, 20);
    let limited = ["prlimit", "--as=140000000", "--core=0"];
    let report = report_of(1, &mut project.wrapped(&limited, &["-DCMAKE_C_COMPILER=gcc", "--jobs", "2"]));
    assert_eq!(report["jobs"]["attempts"], json!([2, 1]), "{report}");
    assert_eq!(gist(&report["failure"], &project.text("")), "oom 0.c big");
    assert_has(&report["failure"]["fix"], "Even one job is too much");
    assert_has(&report["failure"]["fix"], "`ulimit -v` allows a process only 134 MiB");
}

/// A memory cgroup below the test's own, so that every limit on the test still holds.
struct Cap(PathBuf);

impl Cap {
    fn new(bytes: u64) -> Result<Self, String> {
        let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
        let under = |mark: &str, mount: &str| {
            groups.lines().find_map(|line| Some(format!("{mount}{}", line.split_once(mark)?.1)))
        };
        let own = under(":memory:", "/sys/fs/cgroup/memory").or(under("0::", "/sys/fs/cgroup")).ok_or("no cgroups")?;
        let path = PathBuf::from(own).join(format!("hodo-test-{}", std::process::id()));
        fs::create_dir(&path).map_err(|error| format!("cannot make a cgroup: {error}"))?;
        let cap = Self(path);
        let set = |name: &str, value: u64| {
            cap.0.join(name).exists() && fs::write(cap.0.join(name), value.to_string()).is_ok()
        };
        let is_set = set("memory.limit_in_bytes", bytes) || set("memory.max", bytes);
        _ = set("memory.swappiness", 0) || set("memory.swap.max", 0);
        if is_set { Ok(cap) } else { Err("the memory controller is not delegated to this cgroup".into()) }
    }
}

impl Drop for Cap {
    fn drop(&mut self) {
        _ = fs::remove_dir(&self.0);
    }
}

pub fn recovers_under_a_real_cap() -> Result<(), String> {
    let (cap, project) = (Cap::new(180 << 20)?, hungry(4, 18));
    let members = cap.0.join("cgroup.procs");
    let inside = ["sh", "-c", "echo $$ > \"$0\" && exec \"$@\"", members.to_str().unwrap()];
    let output = expect(0, &mut project.wrapped(&inside, &["-DCMAKE_C_COMPILER=gcc", "--jobs", "4"]));
    assert_has(text(&output.stderr), "free in the cgroup");
    assert_has(text(&output.stderr), "out of memory; resuming with");
    assert_has(project.read("build/.hodo-build/build.log"), "Killed signal terminated program cc1");
    assert!(project.path("build/libbig.a").exists());
    Ok(())
}
