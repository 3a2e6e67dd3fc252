//! Every flag, and what it stands for.

use std::fmt::Write;

use super::Tool;
use super::variables::{EVERY_THREAD, GPU, NO_BUFFER, ONE_RECORDING, PREFIX};

use self::{Does::*, Takes::*};

/// The values after a flag. The first may also follow an `=`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Takes {
    /// `on` or `off`, or none for `on`.
    Switch,
    One,
    /// At most one.
    Optional,
    /// All up to the next flag.
    Many,
}

#[derive(Clone, Copy)]
pub enum Does {
    /// Gives its values to each of these variables.
    Sets(&'static str),
    /// Switches the first on, unless that is `-`, and gives a value to each of the others in turn.
    Fills(&'static str),
    /// Switches the back ends that it names on or off.
    Backends(bool),
    /// Is hodo's option of this name, once for each value.
    Passes(&'static str),
    /// Is noted under this key, and means that.
    Asks(&'static str, &'static str),
    /// Asks for what hodo does anyway.
    Holds,
    /// Has no equivalent, for this reason.
    Lacks(&'static str),
    /// The same, and the command makes no sense without it.
    Fails(&'static str),
}

/// Spellings, values and meaning.
pub type Flag = (&'static str, Takes, Does);

const LISTS: &str = "--simulate lists what is taken and what is skipped";
const NO_DYNINST: &str = "hodo does not use Dyninst";
const WHOLE_FUNCTIONS: &str = "hodo measures whole functions, chosen by name, module and size";
const NO_COVERAGE: &str = "hodo does not record coverage";
const LAYOUT: &str = "`hodo avail` has one layout, and `--format json`";

const COMMON: &[Flag] = &[
    ("-h -? --help", Optional, Asks("help", "this page")),
    ("--version", Switch, Asks("version", "hodo's version")),
    ("--show-command", Switch, Asks("show", "print hodo's command line, and run nothing")),
    ("--debug", Switch, Sets("DEBUG")),
    ("--monochrome", Switch, Sets("MONOCHROME")),
];

const RUN: &[Flag] = &[
    ("-v --verbose", One, Sets("VERBOSE")),
    ("-c --config", Many, Asks("config", "read these files of variables")),
    ("--preset", One, Asks("preset", "start from these settings")),
    ("--list-presets", Switch, Asks("explain", "list the presets")),
    ("--explain", One, Asks("explain", "show one preset")),
    ("-o --output", Many, Fills("- OUTPUT_PATH OUTPUT_PREFIX")),
    ("-T --trace", Switch, Sets("TRACE")),
    ("-P --profile", Switch, Sets("PROFILE")),
    ("-F --flat-profile", Switch, Sets("FLAT_PROFILE")),
    ("-S --sample", Many, Asks("sample", "take samples")),
    ("-H --host", Switch, Sets("USE_PROCESS_SAMPLING")),
    ("-I --include", Many, Backends(true)),
    ("-E --exclude", Many, Backends(false)),
    ("--parallel", Many, Backends(true)),
    ("-w --wait", One, Sets("SAMPLING_DELAY TRACE_DELAY")),
    ("-d --duration", One, Sets("SAMPLING_DURATION TRACE_DURATION")),
    ("--periods --trace-periods", Many, Sets("TRACE_PERIODS")),
    ("--trace-wait", One, Sets("TRACE_DELAY")),
    ("--trace-duration", One, Sets("TRACE_DURATION")),
    ("--trace-clock-id", One, Sets("TRACE_PERIOD_CLOCK_ID")),
    ("-f --sampling-freq --freq", One, Sets("SAMPLING_FREQ")),
    ("--cpu", Optional, Fills("USE_SAMPLING SAMPLING_FREQ")),
    ("--sampling-wait", One, Sets("SAMPLING_DELAY")),
    ("--sampling-duration", One, Sets("SAMPLING_DURATION")),
    ("--sample-cputime --cputime", Many, Fills("SAMPLING_CPUTIME SAMPLING_FREQ SAMPLING_DELAY SAMPLING_TIDS")),
    ("--sample-realtime --realtime", Many, Fills("SAMPLING_REALTIME SAMPLING_FREQ SAMPLING_DELAY SAMPLING_TIDS")),
    (
        "--sample-overflow",
        Many,
        Fills("SAMPLING_OVERFLOW SAMPLING_OVERFLOW_EVENT SAMPLING_OVERFLOW_FREQ SAMPLING_TIDS"),
    ),
    ("-t --tids", Many, Lacks(EVERY_THREAD)),
    ("-i --inlines", Switch, Sets("SAMPLING_INCLUDE_INLINES")),
    ("-C --cpu-events", Many, Sets("PAPI_EVENTS")),
    ("--cpus", Many, Sets("SAMPLING_CPUS")),
    ("--process-freq", One, Sets("PROCESS_SAMPLING_FREQ")),
    ("--process-wait", One, Sets("PROCESS_SAMPLING_DELAY")),
    ("--process-duration", One, Sets("PROCESS_SAMPLING_DURATION")),
    ("-l --launcher", One, Asks("launcher", "put `hodo run` before the first argument that matches")),
    ("--fork", Switch, Holds),
    ("--trace-file", One, Sets("PERFETTO_FILE")),
    ("--output-format --profile-format", Many, Lacks(ONE_RECORDING)),
    ("--trace-buffer-size --trace-fill-policy", One, Lacks(NO_BUFFER)),
    ("--profile-diff", Many, Lacks("runs are compared afterwards, from their recordings")),
    ("--rank-filter-logs", Many, Lacks("one rank reports for all")),
    ("--export-config", Optional, Fails("--show-command prints the command line that holds the same")),
    ("-D --device", Switch, Sets("USE_ROCM_SMI")),
    ("-G --gpu-events", Many, Sets("ROCM_EVENTS")),
    ("--gpus", Many, Sets("SAMPLING_GPUS")),
    ("--gpu", Many, Asks("gpu", "watch the GPUs' sensors, or only these")),
    ("--rocm", Many, Asks("rocm", "trace ROCm, or only these domains of it")),
    ("--hsa-interrupt", One, Lacks("set HSA_ENABLE_INTERRUPT itself")),
];

const INSTRUMENT: &[Flag] = &[
    ("-v --verbose", Optional, Fills("DEBUG VERBOSE")),
    ("-o --output", Optional, Asks("rewrite", "write a copy, by default NAME.inst")),
    ("--simulate", Switch, Asks("simulate", "list what would be taken and skipped")),
    ("-c --command", One, Asks("command", "the program and its arguments, in one word")),
    ("-M --mode", One, Asks("mode", "trace, or sampling to instrument only main")),
    ("--env", Many, Asks("env", "set these variables for the run")),
    ("-I --function-include", Many, Passes("--instrument")),
    ("-E --function-exclude", Many, Passes("--instrument-exclude")),
    ("-R --function-restrict", Many, Asks("restrict", "--instrument, without the default choice")),
    ("-MI --module-include --internal-module-include", Many, Passes("--instrument-module")),
    ("-ME --module-exclude", Many, Passes("--instrument-exclude-module")),
    ("-MR --module-restrict", Many, Passes("--instrument-only-in")),
    ("--internal-function-include", Many, Passes("--instrument")),
    ("--exe-only", Switch, Asks("exe-only", "--instrument-only-in the program")),
    ("-r --min-address-range", One, Asks("bytes", "--instrument-min-size")),
    ("-i --min-instructions", One, Asks("instructions", "--instrument-min-size, at 4 bytes an instruction")),
    ("--mpi -f --force", Switch, Holds),
    ("-p --pid", One, Asks("pid", "sample this running process instead")),
    ("--coverage --print-coverage", Optional, Lacks(NO_COVERAGE)),
    ("--print-available --print-instrumented --print-excluded --print-overlapping --print-dir", One, Lacks(LISTS)),
    ("--print-format --load-instr", Many, Lacks(LISTS)),
    ("--print-instructions --all-functions", Switch, Lacks(LISTS)),
    ("-l --instrument-loops --dynamic-callsites", Switch, Lacks(WHOLE_FUNCTIONS)),
    ("--min-instructions-loop --min-address-range-loop --max-library-functions", One, Lacks(WHOLE_FUNCTIONS)),
    ("--caller-include --instruction-exclude --linkage --visibility", Many, Lacks(WHOLE_FUNCTIONS)),
    ("--label", Many, Lacks("a region has its function's name; samples give files and lines")),
    ("-e --error --traps --loop-traps --allow-overlapping --parse-all-modules", Switch, Lacks(NO_DYNINST)),
    ("--internal-library-deps", Switch, Lacks(NO_DYNINST)),
    ("-b --batch-size --log --log-file --prefer -m --main-function", One, Lacks(NO_DYNINST)),
    ("--dyninst-rt --dyninst-options -L --library --load --init-functions --fini-functions", Many, Lacks(NO_DYNINST)),
    ("--internal-library-append --internal-library-remove", Many, Lacks(NO_DYNINST)),
];

const ATTACH: &[Flag] = &[
    ("-p --pid", One, Asks("pid", "sample this running process until Ctrl-C")),
    ("-o --output", One, Sets("OUTPUT_PATH")),
    ("-F --format", One, Lacks("`hodo export` makes the other forms afterwards")),
];

const AVAIL: &[Flag] = &[
    ("--verbose", Optional, Fills("DEBUG VERBOSE")),
    (
        "-S --settings --print-settings",
        Switch,
        Asks("settings", "the ROCPROFSYS_ variables, and what hodo makes of them"),
    ),
    ("-C --components --print-components", Switch, Asks("components", "hodo avail components")),
    ("-H --hw-counters --print-hw-counters", Switch, Asks("counters", "hodo avail presets events")),
    ("-a --all", Switch, Asks("all", "all three")),
    ("-A --available", Switch, Passes("--available")),
    ("-r --filter", Many, Asks("filter", "--regex")),
    ("-G --generate-config", Optional, Asks("generate", "write a file of the variables that have an equivalent")),
    ("--force", Switch, Asks("force", "let -G replace a file")),
    ("-F --config-format", Many, Asks("formats", "txt only")),
    ("-d --description -i --ignore-case --advanced", Switch, Holds),
    ("-b --brief -s --string -v --value -f --filename -p --hl --highlight --alphabetical", Switch, Lacks(LAYOUT)),
    ("-M --markdown --csv --list-categories --list-keys --expand-keys", Switch, Lacks(LAYOUT)),
    ("-w --column-width -W --max-total-width --csv-separator -t --tag", One, Lacks(LAYOUT)),
    ("-c --categories -R --category-filter", Many, Lacks(LAYOUT)),
    ("-O --output", One, Lacks("the list goes to stdout")),
    ("--list-domains", Switch, Fails(GPU)),
    ("--list-operations", Many, Fails(GPU)),
];

pub fn of(tool: Tool) -> impl Iterator<Item = &'static Flag> {
    COMMON.iter().chain(match tool {
        Tool::Attach => ATTACH,
        Tool::Avail => AVAIL,
        Tool::Instrument => INSTRUMENT,
        Tool::Run | Tool::Sample => RUN,
    })
}

pub fn help(tool: Tool) -> String {
    let command = if matches!(tool, Tool::Attach | Tool::Avail) { "" } else { " -- PROGRAM..." };
    let mut page = format!("Usage: {} [FLAGS]{command}\n\nThis is hodo, under another tool's name.\n\n", tool.name());
    for (spellings, _, does) in of(tool) {
        let meaning = match *does {
            Sets(names) | Fills(names) => {
                let names = names.split(' ').filter(|name| *name != "-").map(|name| format!("{PREFIX}{name}"));
                format!("sets {}", Vec::from_iter(names).join(", "))
            }
            Backends(is_on) => format!("switches back ends {}", if is_on { "on" } else { "off" }),
            Passes(meaning) | Asks(_, meaning) => meaning.into(),
            Holds => "hodo does that anyway".into(),
            Lacks(reason) | Fails(reason) => format!("no equivalent: {reason}"),
        };
        _ = writeln!(page, "  {}\n        {meaning}", spellings.replace(' ', ", "));
    }
    page + "\n`rocprof-sys-avail -S` lists the variables.\n"
}

#[cfg(test)]
mod tests {
    use super::super::variables;
    use super::*;

    #[test]
    fn each_spelling_has_one_meaning_and_sets_known_variables() {
        for tool in [Tool::Attach, Tool::Avail, Tool::Instrument, Tool::Run] {
            let mut seen = std::collections::BTreeSet::new();
            for (spellings, _, does) in of(tool) {
                spellings.split(' ').for_each(|spelling| assert!(seen.insert(spelling), "{spelling}"));
                if let Sets(names) | Fills(names) = does {
                    names.split(' ').for_each(|name| assert!(name == "-" || variables::find(name).is_some(), "{name}"));
                }
            }
        }
    }
}
