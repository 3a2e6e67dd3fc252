//! Choosing, surveying and patching all of LAMMPS's library.

use anyhow::{Result, ensure};

use super::{Bench, best, row, timed};

const ROUNDS: usize = 7;
const LIMIT: (&str, f64) = ("the limit", 1.0);
/// LAMMPS starts, reads no command, and ends.
const IDLE: &str = "-- lmp -log none -screen none -in /dev/null";

pub fn run(bench: &Bench) -> Result<()> {
    let seconds = |options: &str| {
        bench.remove("planned.hodo")?;
        anyhow::Ok(timed(&mut bench.hodo(&format!("run -q --no-sample -o planned.hodo {options} {IDLE}")))?.1)
    };
    let [plain, named, all] =
        best(ROUNDS, || Ok([seconds("")?, seconds("--instrument PairLJCut::compute")?, seconds("--instrument-all")?]))?;
    let report = bench.report("planned.hodo")?;
    ensure!(report["regions"].to_string().contains("LAMMPS_NS::Input::file"), "LAMMPS's library was not patched");
    row("planning and patching all of liblammps", "s", all - plain, LIMIT, Some(1.0));
    row("finding one function in LAMMPS and all its libraries", "s", named - plain, LIMIT, Some(1.0));
    Ok(())
}
