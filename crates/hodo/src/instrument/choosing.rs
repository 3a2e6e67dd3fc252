//! The options that choose functions.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{anyhow, ensure};
use hodo_format::directory::Choice;
use hodo_instrument::wish::Sweep;
use hodo_instrument::{Module, Pattern, Wish};

/// A function mattered if it was on the stack for this share of the sampled time.
const NOTABLE_SHARE: f64 = 0.01;
/// The names travel in one variable, which the kernel limits to twice this.
const MOST_NAME_BYTES: usize = 64 << 10;
const HEADING: &str = "Instrumenting";

#[derive(clap::Args)]
pub struct Choosing {
    /// Count and time each call of matching functions. Those of a pattern that spells nothing, such as `.`, may be throttled
    #[arg(long = "instrument", value_name = "REGEX", help_heading = HEADING)]
    functions: Vec<Pattern>,
    /// The same for the program's larger functions
    #[arg(long = "instrument-default", help_heading = HEADING)]
    default: bool,
    /// The same for all of the program's functions, without throttling
    #[arg(long = "instrument-all", help_heading = HEADING)]
    all: bool,
    /// The same for the functions that took 1% of this earlier run's samples
    #[arg(long = "instrument-from", value_name = "REC", help_heading = HEADING)]
    from: Option<PathBuf>,
    /// The same for the functions of matching executables and libraries
    #[arg(long = "instrument-module", value_name = "REGEX", help_heading = HEADING)]
    modules: Vec<Pattern>,
    /// Instrument only in matching executables and libraries
    #[arg(long = "instrument-only-in", value_name = "REGEX", help_heading = HEADING)]
    only_in: Vec<Pattern>,
    /// Leave matching functions alone
    #[arg(long = "instrument-exclude", value_name = "REGEX", help_heading = HEADING)]
    excluded: Vec<Pattern>,
    /// Leave matching executables and libraries alone
    #[arg(long = "instrument-exclude-module", value_name = "REGEX", help_heading = HEADING)]
    excluded_modules: Vec<Pattern>,
    /// Leave smaller functions alone, unless a pattern names them [default: 0; 128 for the default choice]
    #[arg(long = "instrument-min-size", value_name = "BYTES", help_heading = HEADING)]
    min_size: Option<u64>,
}

impl Choosing {
    /// What the options ask for or, without any, the variables.
    pub fn wish(&self) -> anyhow::Result<Option<Wish>> {
        let wish = Wish {
            functions: self.functions.clone(),
            names: self.from.as_deref().map(notable_functions).transpose()?.unwrap_or_default(),
            sweep: self.all.then_some(Sweep::All).or(self.default.then_some(Sweep::Default)),
            modules: self.modules.clone(),
            only_in: self.only_in.clone(),
            excluded: self.excluded.clone(),
            excluded_modules: self.excluded_modules.clone(),
            min_size: self.min_size,
            takes_runtimes: false,
        };
        let wish =
            if wish.is_empty() { Wish::from_environment().map_err(|it| anyhow!(it))? } else { Some(wish.or_default()) };
        ensure!(wish.is_none() || cfg!(feature = "intercept"), super::NOT_BUILT);
        Ok(wish)
    }

    pub fn ask_for_default(&mut self) {
        self.default = true;
    }

    pub fn is_empty(&self) -> bool {
        self.is_silent() && !self.default
    }

    pub fn is_silent(&self) -> bool {
        let lists = [&self.functions, &self.modules, &self.only_in, &self.excluded, &self.excluded_modules];
        lists.iter().all(|list| list.is_empty()) && !self.all && self.from.is_none() && self.min_size.is_none()
    }
}

fn notable_functions(recording: &Path) -> anyhow::Result<BTreeSet<String>> {
    let profile = hodo_report::open(recording, Choice::Newest)?;
    let (mut totals, mut sampled) = (vec![0.0; profile.functions.len()], 0.0);
    for samples in &profile.samples {
        let stack = profile.stack(samples.call).filter(|call| !call.inlined).map(|call| call.function);
        stack.collect::<BTreeSet<_>>().into_iter().for_each(|function| totals[function] += samples.weight);
        sampled += samples.weight;
    }
    ensure!(sampled > 0.0, "{recording:?} has no samples to choose functions by");
    let mut notable: Vec<_> = profile.functions.iter().zip(totals).collect();
    notable.retain(|(function, total)| {
        let module = Module { path: Path::new(&function.module), is_central: false };
        let has_symbol = !["+0x", "@plt", "\n"].iter().any(|mark| function.name.contains(mark));
        *total >= NOTABLE_SHARE * sampled && has_symbol && !module.is_runtime() && !module.is_off_limits()
    });
    ensure!(!notable.is_empty(), "the samples of {recording:?} lie in runtime libraries, or in stripped code");
    notable.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut bytes = 0;
    let fits = |name: &String| {
        bytes += name.len() + 1;
        bytes <= MOST_NAME_BYTES
    };
    Ok(notable.into_iter().map(|(function, _)| function.name.clone()).take_while(fits).collect())
}
