//! Waits for locks, conditions and threads.

use crate::source;
use crate::support::{Sandbox, succeed};
use crate::workers::Run;

#[test]
fn only_waits_are_counted_and_results_stay() {
    let sandbox = Sandbox::new();
    // With exceptions, cleanup handlers run by another mechanism.
    for flags in [&["-lhodo"][..], &["-lhodo", "-fexceptions", "-fno-plt"]] {
        let program = sandbox.compile(&source("locks.c"), flags);
        succeed(&mut sandbox.command(&program));
        let run = Run::launch(&sandbox, "--no-sample --with pthread", &program, "");
        run.assert_is(&[
            ("free", 1),
            ("wrong", 1),
            ("wrong/pthread_mutex_lock", 1),
            ("wrong/pthread_rwlock_timedwrlock", 1),
            ("wrong/sem_timedwait", 1),
            ("wrong/pthread_cond_timedwait", 1),
            ("wrong/pthread_join", 1),
            ("held", 1),
            ("held/pthread_barrier_wait", 2),
            ("held/pthread_mutex_lock", 1),
            ("held/pthread_join", 1),
            ("asleep", 1),
            ("asleep/pthread_cond_wait", 1),
            ("pthread_join", 1),
        ]);
        run.assert_is_clean();
        assert!(run.number("held/pthread_mutex_lock", "inclusive_s") > 0.049);
    }
}

#[test]
fn the_waits_of_openmps_runtime_are_left_out() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile_with(["clang"; 3], &source("teams.c"), &["-fopenmp", "-lhodo"]);
    let run = Run::launch(&sandbox, "--no-sample --with pthread", &program, "");
    run.assert_has(&[("first/work", 3)]);
    assert!(run.regions.keys().all(|path| !path.contains("pthread")), "{:#?}", run.regions.keys());
}

#[test]
fn a_pool_that_is_idle_at_exit_is_no_mistake() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile(&source("idle_pool.c"), &[]);
    let run = Run::launch(&sandbox, "--no-sample --with pthread", &program, "");
    run.assert_has(&[("pthread_cond_wait", 1)]);
    assert_eq!(run.report["warnings"], serde_json::json!([]));
}
