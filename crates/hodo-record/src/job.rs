//! The parallel job that this process belongs to, as its environment tells it. No rank talks to another for it.

use std::env;
use std::io::IsTerminal;

use hodo_format::record::Rank;
use procfs::process::Process;

/// See the module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Job {
    /// Letters and digits that all its ranks arrive at, and those of no other job.
    pub id: String,
    /// This process's place in it.
    pub rank: Rank,
}

/// The variables of one way to start ranks.
struct Starter {
    /// Must be set, beside the rank.
    mark: &'static str,
    rank: &'static [&'static str],
    size: &'static [&'static str],
    /// Together they tell one launch from another.
    identity: &'static [&'static str],
}

const HYDRA: &str = "MPI_LOCALRANKID";
const SLURM: &str = "SLURM_STEP_ID";
const FLUX: &str = "FLUX_JOB_ID";

/// Innermost first: `mpirun` starts its daemons through the scheduler, whose variables the ranks then inherit.
const STARTERS: &[Starter] = &[
    Starter {
        mark: "JSM_NAMESPACE_RANK",
        rank: &["JSM_NAMESPACE_RANK"],
        size: &["JSM_NAMESPACE_SIZE"],
        identity: &["LSB_JOBID", "PMIX_NAMESPACE"],
    },
    Starter {
        mark: "OMPI_COMM_WORLD_RANK",
        rank: &["OMPI_COMM_WORLD_RANK"],
        size: &["OMPI_COMM_WORLD_SIZE"],
        // The first is a random key. Version 4's job numbers have only 16 bits that vary.
        identity: &["OMPI_MCA_orte_precondition_transports", "OMPI_MCA_ess_base_jobid", "PMIX_NAMESPACE"],
    },
    Starter { mark: HYDRA, rank: &["PMI_RANK", "PMI_ID"], size: &["PMI_SIZE"], identity: &["I_MPI_HYDRA_UUID"] },
    Starter { mark: FLUX, rank: &["FLUX_TASK_RANK"], size: &["FLUX_JOB_SIZE"], identity: &[FLUX] },
    Starter {
        mark: SLURM,
        rank: &["SLURM_PROCID"],
        size: &["SLURM_STEP_NUM_TASKS"],
        identity: &["SLURM_JOB_ID", SLURM, "SLURM_RESTART_COUNT"],
    },
    Starter { mark: "PALS_APID", rank: &["PALS_RANKID"], size: &["PMI_SIZE"], identity: &["PALS_APID"] },
    Starter { mark: "PMIX_NAMESPACE", rank: &["PMIX_RANK"], size: &[], identity: &["PMIX_NAMESPACE"] },
];

/// Slurm's steps from here on are the batch script, `salloc`'s shell and the like.
const FIRST_SPECIAL_STEP: u32 = 0xffff_fff0;

/// What `mpirun` starts on each node. The scheduler takes them for ranks.
const DAEMONS: [&str; 5] = ["orted", "prted", "hydra_pmi_proxy", "hydra_bstrap_proxy", "pmi_proxy"];

impl Job {
    /// Nothing, unless this process is a rank or descends from one.
    pub fn from_environment() -> Option<Self> {
        let job = Self::from(&|name| env::var(name).ok(), hydra_identity)?;
        let is_daemon = env::current_exe().is_ok_and(|path| DAEMONS.iter().any(|name| path.ends_with(name)));
        // `srun --pty bash` gives a shell to task 0 alone.
        let is_shell = env::var_os("SLURM_PTY_PORT").is_some() && std::io::stdin().is_terminal();
        (!is_daemon && !is_shell).then_some(job)
    }

    fn from(variable: &dyn Fn(&str) -> Option<String>, proxy: fn(bool) -> Option<String>) -> Option<Self> {
        let number = |names: &[&str]| names.iter().find_map(|name| variable(name)?.parse::<u32>().ok());
        STARTERS.iter().filter(|starter| variable(starter.mark).is_some()).find_map(|starter| {
            let (rank, size) = (number(starter.rank)?, number(starter.size));
            // A scheduler's one task is as often a shell, in which many programs run.
            let is_alone = [SLURM, FLUX].contains(&starter.mark) && size == Some(1);
            let is_script = starter.mark == SLURM && number(&[SLURM])? >= FIRST_SPECIAL_STEP;
            if is_alone || is_script || size.is_some_and(|size| rank >= size) {
                return None;
            }
            let mut identity: Vec<_> = starter.identity.iter().map(|name| variable(name)).collect();
            if starter.mark == HYDRA && identity[0].is_none() {
                identity.push(proxy(size.is_some() && size == number(&["MPI_LOCALNRANKS"])));
            }
            let id = format!("j{:016x}", digest(format!("{identity:?}{size:?}").as_bytes()));
            Some(Self { id, rank: Rank { rank, size } })
        })
    }
}

/// Hydra tells its ranks nothing of the job, but each node's proxy has `mpiexec`'s address among its arguments.
/// A later job may get the same port. On one node, the proxy's start rules that out.
fn hydra_identity(on_one_node: bool) -> Option<String> {
    ancestors().find_map(|process| {
        let words = process.cmdline().ok()?;
        let after = |flag: &str| words.iter().skip_while(|word| *word != flag).nth(1);
        let start = on_one_node.then(|| process.stat().ok().map(|stat| (stat.pid, stat.starttime)));
        Some(format!("{} {:?} {start:?}", after("--control-port")?, after("--pgid")))
    })
}

pub(crate) fn ancestors() -> impl Iterator<Item = Process> {
    let parent = |child: &Process| Process::new(child.stat().ok()?.ppid).ok();
    std::iter::successors(Process::myself().ok(), parent).skip(1)
}

/// FNV-1a: unlike the hashes of tables, it is the same in every process and release.
pub fn digest(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn job(environment: &str) -> Option<Job> {
        let pairs = || environment.split_whitespace().filter_map(|pair| pair.split_once('='));
        Job::from(&|name| pairs().find(|pair| pair.0 == name).map(|pair| pair.1.into()), |_| Some("proxy".into()))
    }

    #[test]
    fn ranks_of_one_launch_agree_and_launches_differ() {
        // `#` stands for the rank, `@` for the launch, and `%` for what a daemon's own step leaves behind.
        let step = "SLURM_JOB_ID=7 SLURM_STEP_ID=% SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=2";
        for template in [
            &format!("OMPI_COMM_WORLD_RANK=# OMPI_COMM_WORLD_SIZE=4 PMIX_NAMESPACE=prterun-a-@ {step}"),
            "OMPI_COMM_WORLD_RANK=# OMPI_COMM_WORLD_SIZE=4 PMIX_NAMESPACE=1 OMPI_MCA_orte_precondition_transports=@",
            &format!("MPI_LOCALRANKID=0 PMI_RANK=# PMI_SIZE=4 I_MPI_HYDRA_UUID=@ {step}"),
            &format!("FLUX_JOB_ID=f@ FLUX_TASK_RANK=# FLUX_JOB_SIZE=4 PMI_RANK=# {step}"),
            "SLURM_JOB_ID=7 SLURM_STEP_ID=@ SLURM_PROCID=# SLURM_STEP_NUM_TASKS=4 PMI_RANK=#",
            "SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_RESTART_COUNT=@ SLURM_PROCID=# SLURM_STEP_NUM_TASKS=4",
            "PALS_APID=@ PALS_RANKID=# PMI_SIZE=4",
            "JSM_NAMESPACE_RANK=# JSM_NAMESPACE_SIZE=4 LSB_JOBID=7 PMIX_NAMESPACE=@",
        ] {
            let of = |rank, launch| job(&template.replace(['#', '%'], rank).replace('@', launch)).unwrap();
            assert_eq!(of("3", "1").rank, Rank { rank: 3, size: Some(4) }, "{template}");
            assert_eq!(of("3", "1").id, of("0", "1").id, "{template}");
            assert_ne!(of("0", "1").id, of("0", "2").id, "{template}");
        }
    }

    #[test]
    fn scripts_and_shells_of_an_allocation_are_no_ranks() {
        for environment in [
            "SLURM_JOB_ID=7 SLURM_PROCID=0 SLURM_NTASKS=64",
            "SLURM_JOB_ID=7 SLURM_PROCID=0 SLURM_STEP_ID=4294967290 SLURM_STEP_NUM_TASKS=64",
            "SLURM_JOB_ID=7 SLURM_PROCID=0 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=1",
            "OMPI_COMM_WORLD_RANK=4 OMPI_COMM_WORLD_SIZE=4",
            "OMPI_COMM_WORLD_RANK=many",
        ] {
            assert_eq!(job(environment), None, "{environment}");
        }
    }
}
