//! `cargo xtask`: the project's own chores.

mod bench;
mod ci;
mod fuzz;
mod gpu;
#[cfg(test)]
mod layers;
mod pmu;
mod race;
mod setup;
mod shell;
mod test;

use clap::Parser;

#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Task {
    /// Install what the tests need, check formatting and lints, and run all tests
    Test,
    /// Measure hodo beside its peers and floors
    Bench(bench::Args),
    /// Plan and run CI's jobs
    #[command(subcommand)]
    Ci(ci::Args),
    /// Feed hodo's readers with inputs that libFuzzer invents
    Fuzz(fuzz::Args),
    /// Run the concurrent parts under ThreadSanitizer
    Race,
    /// Build for aarch64, and count known loops on an emulated PMU
    Pmu(pmu::Args),
    /// Check this machine's GPUs against known answers
    Gpu(gpu::Args),
}

fn main() -> anyhow::Result<()> {
    let task = Task::parse();
    match task {
        Task::Test => test::run(),
        Task::Bench(args) => bench::run(&args),
        Task::Ci(args) => ci::run(&args),
        Task::Fuzz(args) => fuzz::run(&args),
        Task::Race => race::run(),
        Task::Pmu(args) => pmu::run(&args),
        Task::Gpu(args) => gpu::run(&args),
    }
}
