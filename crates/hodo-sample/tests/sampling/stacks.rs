//! What every way of sampling must get right.

use std::collections::BTreeSet;

use crate::support::Workshop;
use crate::{Case, Outcome, PER_CPU, Way, cases};

pub const CASES: &[Case] = cases![
    stacks_are_whole_without_frame_pointers,
    debug_frame_serves_where_eh_frame_is_missing,
    code_without_rules_cuts_the_stack,
    threads_are_found_and_named,
    libraries_come_and_go,
    a_deleted_library_is_unwound_from_memory,
    stacks_lead_through_signal_handlers,
    deep_stacks_are_whole_or_marked,
    generated_code_and_the_vdso_are_told_apart,
    short_threads_and_children_do_no_harm,
];

pub const CHAIN: &[&str] = &["leaf", "realigned", "variable", "main"];

fn stacks_are_whole_without_frame_pointers(way: Way, workshop: &Workshop) -> Outcome {
    let profile = way.sample(workshop, "chain.c", &[], &[]);
    profile.assert_calls(CHAIN);
    assert!(profile.stacks_in("leaf").iter().all(|stack| stack.functions.last().unwrap() == "_start"));
    assert!(profile.stacks.is_sorted_by_key(|stack| stack.time_ns));
    assert!(profile.stacks.iter().all(|stack| stack.weight_ns > 0 && stack.weight_ns % 1_000_000 == 0));
    Ok(())
}

const NO_EH_FRAME: [&str; 2] = ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables"];

fn debug_frame_serves_where_eh_frame_is_missing(way: Way, workshop: &Workshop) -> Outcome {
    way.sample(workshop, "chain.c", &[&NO_EH_FRAME[..], &["-g"]].concat(), &[]).assert_calls(CHAIN);
    Ok(())
}

fn code_without_rules_cuts_the_stack(way: Way, workshop: &Workshop) -> Outcome {
    for stack in way.sample(workshop, "chain.c", &NO_EH_FRAME, &[]).stacks_in("leaf") {
        assert!(!stack.whole && stack.functions.len() == 1, "{stack:?}");
    }
    Ok(())
}

fn threads_are_found_and_named(way: Way, workshop: &Workshop) -> Outcome {
    let profile = way.sample(workshop, "threads.c", &[], &[]);
    profile.assert_calls(&["work", "worker"]);
    let workers: BTreeSet<_> = profile.stacks_in("work").iter().map(|stack| (stack.pid, stack.tid)).collect();
    let names: BTreeSet<_> = workers.iter().map(|(_, tid)| profile.names[tid].as_str()).collect();
    assert_eq!(names, ["first", "second"].into());
    for (pid, tid) in workers {
        assert_eq!(profile.spawns.iter().filter(|&&spawn| spawn == (pid, tid, pid)).count(), 1);
        assert!(way == Way::Inside || profile.exits.contains(&tid));
    }
    Ok(())
}

fn plugin(workshop: &Workshop, name: &str) -> std::path::PathBuf {
    workshop.compile("plugin.c", &format!("{name}.so"), &["-shared", "-fPIC", &format!("-DNAME={name}")])
}

fn libraries_come_and_go(way: Way, workshop: &Workshop) -> Outcome {
    let [first, second] = ["first", "second"].map(|name| plugin(workshop, name));
    let profile = way.sample(workshop, "plugins.c", &["-ldl"], &[first.as_ref(), second.as_ref(), first.as_ref()]);
    profile.assert_calls(&["first", "run", "main"]);
    profile.assert_calls(&["second", "run", "main"]);
    let mut order: Vec<_> = profile.stacks.iter().map(|stack| stack.functions[0].as_str()).collect();
    order.retain(|function| ["first", "second"].contains(function));
    order.dedup();
    assert_eq!(order, ["first", "second", "first"]);
    assert_eq!(profile.modules.iter().filter(|path| path.ends_with("first.so")).count(), 1);
    Ok(())
}

fn a_deleted_library_is_unwound_from_memory(way: Way, workshop: &Workshop) -> Outcome {
    let profile = way.sample(workshop, "plugins.c", &["-ldl"], &[plugin(workshop, "doomed").as_ref()]);
    let stacks = profile.stacks_in("[unreadable]");
    assert!(stacks.iter().all(|stack| stack.whole && stack.functions.iter().any(|name| name == "main")), "{stacks:?}");
    Ok(())
}

fn stacks_lead_through_signal_handlers(way: Way, workshop: &Workshop) -> Outcome {
    let profile = way.sample(workshop, "signals.c", &[], &[]);
    profile.assert_calls(&["in_handler", "handler"]);
    for stack in profile.stacks_in("in_handler") {
        assert!(stack.functions.windows(2).any(|pair| pair == ["interrupted", "main"]), "{stack:?}");
    }
    Ok(())
}

fn deep_stacks_are_whole_or_marked(way: Way, workshop: &Workshop) -> Outcome {
    let chain = [&["bottom"][..], &["descend"; 1000], &["main"]].concat();
    way.sample(workshop, "deep.c", &[], &["1000".as_ref()]).assert_calls(&chain);
    for stack in way.sample(workshop, "deep.c", &[], &["10000".as_ref()]).stacks_in("bottom") {
        assert!(!stack.whole && stack.functions.len() > 1000 && stack.functions[1..].iter().all(|it| it == "descend"));
    }
    Ok(())
}

fn generated_code_and_the_vdso_are_told_apart(way: Way, workshop: &Workshop) -> Outcome {
    let profile = way.sample(workshop, "fileless.c", &[], &[]);
    assert!(profile.stacks_in("[no module]").iter().all(|stack| !stack.whole && stack.functions.len() == 1));
    let in_vdso: Vec<_> = profile.stacks.iter().filter(|it| it.innermost_module.as_deref() == Some("[vdso]")).collect();
    assert!(!in_vdso.is_empty());
    for stack in in_vdso {
        // Some aarch64 kernels give the vDSO no unwind rules.
        assert!((stack.whole || cfg!(target_arch = "aarch64")) && stack.functions[0] != "[unreadable]", "{stack:?}");
    }
    Ok(())
}

fn short_threads_and_children_do_no_harm(way: Way, workshop: &Workshop) -> Outcome {
    let profile = way.sample(workshop, "storm.c", &[], &[]);
    profile.assert_calls(&["afterwards", "main"]);
    if way == PER_CPU && profile.lost.is_empty() {
        assert_eq!((profile.spawns.len(), profile.exits.len()), (25_000, 25_001));
    } else {
        assert!(!profile.lost.is_empty(), "what was missed is reported");
    }
    Ok(())
}
