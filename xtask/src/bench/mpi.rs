//! What measuring MPI costs: on top of a call, and for a real program.

use anyhow::{Result, ensure};

use super::sampling::melt;
use super::{Bench, best, numbers, row};
use crate::setup;
use crate::shell::{capture, repository};

const REPEATS: usize = 200_000;
const RECORDING: &str = "mpi.hodo";
const MPIRUN: &str = "--allow-run-as-root --oversubscribe --mca btl self,vader --mca pml ob1 -n";
const CASES: [&str; 3] = ["MPI_Test", "MPI_Send and MPI_Recv", "MPI_Irecv, MPI_Send and MPI_Wait on a duplicate"];

pub fn run(bench: &Bench) -> Result<()> {
    setup::packages("libopenmpi-dev")?;
    let mut compiler = bench.command("mpicc.openmpi", "-O2 -o mpi_calls");
    capture(compiler.arg(repository("xtask/programs/mpi_calls.c")))?;
    let mpirun = |ranks: usize| bench.command("mpirun.openmpi", &format!("{MPIRUN} {ranks}"));
    let recorded = |ranks, options: &str| {
        let mut command = mpirun(ranks);
        command
            .arg(bench.prefix().join("bin/hodo"))
            .args(format!("run -o {RECORDING} {options} --").split_whitespace());
        bench.remove(RECORDING).map(|()| command)
    };
    let has_messages = || -> Result<()> {
        ensure!(bench.report(RECORDING)?["messages"].get(0).is_some(), "no message was recorded");
        Ok(())
    };

    let [costs @ .., floor] =
        best::<4>(3, || numbers(&capture(recorded(1, "--no-sample")?.arg("./mpi_calls").arg(REPEATS.to_string()))?))?;
    has_messages()?;
    for (case, ours) in CASES.into_iter().zip(costs) {
        row(&format!("added to each call of {case}"), "ns", ours, ("two clock reads", floor), Some(2.0));
    }

    let [alone, ours, rest_alone, our_rest] = best(7, || {
        let (alone, ours) = (melt(mpirun(2))?, melt(recorded(2, "")?)?);
        Ok([alone.0, ours.0, alone.1, ours.1])
    })?;
    has_messages()?;
    row("LAMMPS's main loop on 2 ranks, with all defaults", "s", ours, ("alone", alone), Some(1.03));
    row("all its other time, with the report", "s", our_rest, ("alone", rest_alone), None);
    bench.remove(RECORDING)
}
