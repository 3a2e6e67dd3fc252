//! What the adapters for the heap and for I/O add to a call.

use anyhow::Result;

use super::{Bench, best, numbers, row};
use crate::shell::capture;

const CALLS: usize = 2_000_000;
const RECORDING: &str = "hooks.hodo";

pub fn run(bench: &Bench) -> Result<()> {
    let program = bench.compile("hooked_calls.c", "hooked_calls", &bench.prefix(), "-lhodo")?;
    let time = |adapter: &str, arguments: &str| {
        bench.remove(RECORDING)?;
        let mut command = bench.command(&program, arguments);
        command.envs([("HODO_OUTPUT", RECORDING), ("HODO_SAMPLE", "off"), ("HODO_WITH", adapter)]);
        numbers::<2>(&capture(&mut command)?)
    };
    // The target is twice the floor for each call, and a pair is two.
    let cases = [
        ("a malloc/free pair", "malloc", "malloc", 4.0),
        ("a write of 1 byte", "io", "write", 2.0),
        ("an fwrite of 1 byte", "io", "fwrite", 2.0),
    ];
    for (threads, label) in [(1, ""), (2, ", 2 threads")] {
        for (what, adapter, call, most) in cases {
            let arguments = format!("{threads} {call} {CALLS}");
            let [plain, hooked, floor] = best(3, || {
                let ([plain, _], [hooked, floor]) = (time("", &arguments)?, time(adapter, &arguments)?);
                Ok([plain, hooked, floor])
            })?;
            row(&format!("added to {what}{label}"), "ns", hooked - plain, ("two clock reads", floor), Some(most));
        }
    }
    bench.remove(RECORDING)
}
