//! The examples in `--help` and in the man pages.

use clap::Command;
use clap::builder::StyledStr;

/// What it is for, and the command line.
pub type Example = (&'static str, &'static str);

/// Those of `hodo` itself, or of one of its subcommands.
pub fn of(name: &str) -> &'static [Example] {
    match name {
        "hodo" => &[
            ("See what hodo does, on a built-in solver", "hodo demo"),
            ("Profile a program, and keep the recording app.hodo", "hodo run -- ./app input.txt"),
            ("Show its hottest lines", "hodo report app.hodo --view lines"),
            ("After another run, say what has changed", "hodo diff app.hodo"),
        ],
        "run" => &[
            ("Profile a program, and keep the recording app.hodo", "hodo run -- ./app input.txt"),
            (
                "Profile all ranks of a job, with their files and locks",
                "mpirun -n 64 hodo run --with io,pthread -- ./app",
            ),
            ("Count events, for the run and for each region", "hodo run --counters PAPI_TOT_INS,PAPI_TOT_CYC -- ./app"),
            ("Record five runs, for `hodo diff`", "hodo run --repeat 5 -o new.hodo -- mpirun -n 4 ./app"),
            ("Watch a process that runs already", "hodo run -p 4242 --duration 10"),
        ],
        "report" => &[
            ("Summarise the newest recording here", "hodo report"),
            ("Show the hottest lines inside one region", "hodo report app.hodo --view lines --region solve"),
            ("Give the figures of four ranks to a script", "hodo report app.hodo --rank 0-3 --format json"),
            ("Write a page with a flame graph and a timeline", "hodo report app.hodo --format html -o app.html"),
        ],
        "diff" => &[
            ("Compare two recordings", "hodo diff old.hodo new.hodo"),
            ("Compare a recording's newest runs with those before", "hodo diff app.hodo"),
            ("Fail a CI job on a slowdown", "hodo diff old.hodo new.hodo --fail-above 5 --format markdown"),
            ("Take several recordings a side", "hodo diff old-*.hodo --vs new-*.hodo"),
        ],
        "top" => &[
            ("Watch the job that `hodo run -o job.hodo` records", "hodo top job.hodo"),
            ("Say where every rank is now", "hodo top job.hodo --once --view threads"),
            ("Log a frame every minute", "hodo top job.hodo --interval 60 > progress.log"),
        ],
        "query" => &[
            (
                "Sum the time of each region",
                "hodo query -q 'select sum(time.duration) group by path format tree' app.hodo",
            ),
            ("Run a saved query on Caliper's files", "hodo query -Q regions.calql -o regions.txt trace-*.cali"),
            ("List the attributes that a query can name", "hodo query --list-attributes app.hodo"),
        ],
        "export" => &[
            ("Write a timeline for ui.perfetto.dev", "hodo export app.hodo --format perfetto -o app.pftrace"),
            ("Write one second of it as tables", "hodo export app.hodo --format parquet --from 2 --to 3 -o tables"),
            (
                "Write stacks for a flame graph tool",
                "hodo export app.hodo --format folded --with-regions -o app.folded",
            ),
        ],
        "instrument" => &[
            ("Write a copy that times these functions", "hodo instrument -I 'solve|halo' -o app.inst -- ./app"),
            (
                "The same for those that were hot in a run",
                "hodo instrument --from-recording app.hodo -o app.inst -- ./app",
            ),
            ("List what the default choice takes of a library", "hodo instrument --simulate -- libsolver.so"),
        ],
        "avail" => &[
            ("Summarise what can be counted", "hodo avail"),
            ("List the presets that can be counted", "hodo avail presets -a"),
            ("Find the presets and events that mention both words", "hodo avail cache miss"),
            ("Show one component and its events", "hodo avail -c rapl"),
            ("Show one event, with its definition", "hodo avail -e PAPI_DP_OPS"),
        ],
        "calibrate" => &[
            ("Check this machine's presets", "hodo calibrate"),
            ("Say what these events count", "hodo calibrate perf::PAGE-FAULTS cpu/event=0xc2/"),
            (
                "Write the files of PAPI's Counter Analysis Toolkit",
                "hodo calibrate -in events.txt -out results -branch -dcr",
            ),
        ],
        "build" => &[
            ("Build the project that you are in, asking what to do", "hodo build"),
            ("Build, test and install without a question", "hodo build ~/src/app --test --install --prefix ~/opt/app"),
            ("Name the first cause in the log of a failed build", "hodo build --explain ci.log"),
        ],
        "install" => &[
            ("Install everything", "hodo install --prefix ~/opt/hodo"),
            ("Install only what runs on compute nodes", "hodo install --prefix /opt/hodo --component runtime,tools"),
            ("List the files, and install none", "hodo install --list"),
        ],
        "demo" => &[
            ("Profile the solver, and keep the recording demo.hodo", "hodo demo"),
            ("Write its timeline too", "hodo demo --trace --perfetto"),
        ],
        _ => &[],
    }
}

/// Ends the help of the command, and of each subcommand, with its examples.
pub fn add_to_help(command: Command) -> Command {
    let lines = of(command.get_name()).iter().map(|(purpose, line)| format!("\n  # {purpose}\n  {line}"));
    let section = format!("Examples:{}", lines.collect::<String>());
    let after = |notes: &StyledStr| format!("{notes}\n\n{section}");
    let (short, long) = (command.get_after_help().map(after), command.get_after_long_help().map(after));
    let command = command.after_help(short.unwrap_or(section)).mut_subcommands(add_to_help);
    if let Some(long) = long { command.after_long_help(long) } else { command }
}
