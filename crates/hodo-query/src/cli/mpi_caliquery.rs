//! `mpi-caliquery`: `cali-query` on many ranks.

use std::io;
use std::path::PathBuf;

use clap::CommandFactory;
use hodo_format::record::Rank;
use hodo_mpi::Library;

use super::cali_query::CaliperFlags;
use super::spread::Spread;
use crate::{Error, Progress, Ranks, Result};

const COMMAND: &str = "mpi-caliquery";

/// Query .cali files and recordings on many MPI ranks
#[derive(Debug, clap::Parser)]
#[command(name = COMMAND, version, disable_help_flag = true, args_override_self = true)]
pub struct MpiCaliQueryArgs {
    /// .cali files, recordings, or directories with 0.cali, 1.cali, ... [default: .]
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    flags: CaliperFlags,
}

impl MpiCaliQueryArgs {
    /// Runs `work` between the start and the end of MPI. Unless a launcher `placed` this process, it needs no MPI.
    pub fn with_ranks<R>(placed: Option<Rank>, work: impl FnOnce(&Ranks) -> R) -> Result<R> {
        let Some(placed) = placed else { return Ok(work(&Ranks::ALONE)) };
        let library = Library::open()?;
        library.init()?;
        let result = Ranks::of(&library.world()).and_then(|ranks| match placed.size {
            // Each process would write the whole result.
            Some(size) if size != ranks.size() => Err(Error::Usage(format!(
                "the launcher started {size} ranks, but MPI sees {}; set HODO_MPI_LIBRARY to the launcher's own",
                ranks.size()
            ))),
            _ => Ok(work(&ranks)),
        });
        library.finalize()?;
        result
    }

    /// Runs the command on all ranks; see [`super::CaliQueryArgs::run`]. Only the root prints, and gets their errors.
    pub fn run(&self, ranks: &Ranks, explain: impl FnOnce(&str) -> Option<String>) -> Result<()> {
        let job = &self.flags.job;
        let (mut warnings, progress) = (Vec::new(), Progress::default());
        let prepare = || {
            if self.flags.asks_for_help() && !ranks.is_root() {
                return Ok(None);
            }
            let Some(spec) = self.flags.spec(Self::command, explain)? else { return Ok(None) };
            if !ranks.is_root() {
                return Ok(Some((spec, Spread::default(), Box::new(io::sink()) as _)));
            }
            let spread = Spread::plan(&self.inputs, ranks.size(), &mut warnings)?;
            job.check_inputs(&spread.files())?;
            Ok::<_, Error>(Some((spec, spread, job.open_output(&progress)?)))
        };
        let prepared = prepare();

        // A query file, too, may be missing on one node only.
        let own = prepared.as_ref().err().map(Error::to_string).unwrap_or_default();
        let keep_first = |ours: &mut Vec<u8>, theirs| *ours = if ours.is_empty() { theirs } else { ours.clone() };
        let problem = ranks.broadcast(ranks.combine(own.into(), keep_first)?)?;
        if !problem.is_empty() {
            let problem = Error::Ranks(String::from_utf8_lossy(&problem).into());
            return if ranks.is_root() { prepared.and(Err(problem)) } else { Ok(()) };
        }
        let Some((spec, spread, out)) = prepared? else { return Ok(()) };
        let outcome = job.report(COMMAND, spec, (&spread.deal(ranks)?, ranks), out, &progress);
        let shown = |more| if ranks.is_root() { [warnings, more].concat() } else { Vec::new() };
        job.conclude(COMMAND, outcome.map(shown))
    }
}
