//! Kills a busy recorder at random moments. `HODO_TEST_KILLS` says how often.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;
use std::{env, fs, thread};

use serde_json::Value;

use crate::Skip;
use crate::support::{Sandbox, repository, run, succeed, text};

const RECORDING: &str = "out.hodo";
const LANES: [char; 4] = ['a', 'b', 'c', 'd'];
const LINE: usize = 64;

pub fn every_finished_visit_outlives_a_kill() -> Skip {
    let sandbox = Sandbox::new();
    sandbox.compile(&repository("tests/faults/programs/busy.c"), &["-lhodo"]);
    let kills = env::var("HODO_TEST_KILLS").map_or(60, |count| count.parse().unwrap());
    let (mut visits, mut too_early) = (0, 0);
    for kill in 0..kills {
        // The golden ratio spreads the moments evenly over the orders of magnitude from 20 µs to 20 ms.
        let delay = Duration::from_secs_f64(20e-6 * 1000_f64.powf((f64::from(kill) * 0.618_033_988_7).fract()));
        let (is_traced, is_launched) = (kill % 2 == 1, kill % 4 >= 2);
        let witnessed = record_and_kill(&sandbox, is_traced, is_launched, delay);
        let finished: u64 = witnessed.iter().map(|(_, finished)| finished).sum();
        let output = run(&mut sandbox.hodo(&["report", RECORDING, "--format", "json"]));
        if finished == 0 && !is_launched && output.status.code() == Some(2) {
            // It died before its first event had made a part.
            too_early += 1;
            continue;
        }
        let case = format!("kill {kill} after {delay:?}");
        assert!(output.status.success(), "{case}: {}", text(&output.stderr));
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        let reported = by_lane(&report["regions"], |region| (&region["path"][0], &region["calls"]));
        for found in [reported, queried(&sandbox)] {
            let is_whole = witnessed.iter().zip(found).all(|(&(begun, finished), it)| (finished..=begun).contains(&it));
            assert!(is_whole, "{case}: {found:?} found, {witnessed:?} begun and finished");
        }
        visits += finished;
    }
    assert!(visits > 0 && too_early < kills / 2, "{too_early} of {kills} kills came too early");
    println!("{kills} kills kept all {visits} finished visits; {too_early} came before the first event");
    Ok(())
}

/// How many visits each lane had begun and finished, by the program's own count.
fn record_and_kill(sandbox: &Sandbox, is_traced: bool, is_launched: bool, delay: Duration) -> [(u64, u64); 4] {
    _ = fs::remove_dir_all(sandbox.path(RECORDING));
    sandbox.write("witness", [0; LANES.len() * LINE]);
    let mut command = if is_launched {
        sandbox.hodo(&["run", "--quiet", "-o", RECORDING, "./busy"])
    } else {
        sandbox.command("./busy")
    };
    command.env("HODO_OUTPUT", RECORDING).env("HODO_TRACE", if is_traced { "on" } else { "off" });
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let pid = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap().parse().unwrap();
    thread::sleep(delay);
    rustix::process::kill_process(rustix::process::Pid::from_raw(pid).unwrap(), rustix::process::Signal::KILL).unwrap();
    child.wait().unwrap();
    let witness = fs::read(sandbox.path("witness")).unwrap();
    let word = |offset: usize| u64::from_ne_bytes(*witness[offset..].first_chunk().unwrap());
    std::array::from_fn(|lane| (word(lane * LINE), word(lane * LINE + 8)))
}

/// A query reads a trace from the log, while the report reads the statistics.
fn queried(sandbox: &Sandbox) -> [u64; 4] {
    let calql = "select event.end#region as name, sum(region.count) as visits where event.end#region \
                 group by event.end#region format json";
    let rows = serde_json::from_slice(&succeed(&mut sandbox.hodo(&["query", "-q", calql, RECORDING])).stdout).unwrap();
    by_lane(&rows, |row| (&row["name"], &row["visits"]))
}

fn by_lane(rows: &Value, name_and_count: impl Fn(&Value) -> (&Value, &Value)) -> [u64; 4] {
    let rows = || rows.as_array().unwrap().iter().map(&name_and_count);
    LANES.map(|lane| {
        let own = rows().filter(|(name, _)| name.as_str().unwrap().starts_with(lane));
        own.map(|(_, count)| count.as_u64().unwrap()).sum()
    })
}
