//! One run: reads the input, counts each event, and hands over files and findings.

use std::io::{self, Write};
use std::path::Path;
use std::{env, fs};

use hodo_counters::hardware::Hardware;
use hodo_counters::{Catalog, Scope, Sysroot};
use hodo_text::{printable, width};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::caches::Caches;
use crate::cli::{Format, MOST_THREADS};
use crate::events::{self, Stock};
use crate::matching;
use crate::meter::Meter;
use crate::presets::{self, Status};
use crate::probes::Probes;
use crate::report::{self, Architecture, Identified, Report};
use crate::suites::{Settings, Subject, Suite, data};
use crate::{Args, Error, Result, machine, typed};

const DEFAULT_CONFIGURATION: &str = ".cat_cfg";
const LATENCIES: &str = "cat::latencies.data.reads";
const WIDEST_COLUMN: usize = 48;

/// Writes text to a file, whole or not at all, or to stdout if there is no path. Its error is a whole message.
pub type Writer<'a> = &'a dyn Fn(Option<&Path>, &str) -> std::result::Result<(), String>;

/// How a run that came to its end turned out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It did what was asked for, as far as the machine allows.
    Done,
    /// A preset is wrong, or the run had no files to write and no event that it could count.
    Faulted,
}

struct Run<'a> {
    args: &'a Args,
    /// The command, for its messages.
    name: &'a str,
    writer: Writer<'a>,
    catalog: Catalog,
    /// Shows only on a terminal.
    progress: ProgressBar,
}

impl Args {
    /// Calibrates. Warnings go to stderr after `name`, the command's.
    pub fn run(&self, name: &str, writer: Writer) -> Result<Outcome> {
        let root = Sysroot::from_environment();
        let run = Run {
            args: self,
            name,
            writer,
            catalog: Catalog::new(&root),
            progress: ProgressBar::no_length().with_finish(ProgressFinish::AndClear),
        };
        let mut report = Report { architecture: Architecture::detect(), events: Vec::new(), presets: Vec::new() };
        let has_events = !self.events.is_empty() || self.list.is_some() || self.qualifiers.is_some();
        if self.arch || self.verbose || !has_events {
            run.print(&report.architecture.text())?;
        }
        if !self.arch {
            let settings = run.settings(&root)?;
            machine::stay_on(settings.cpus[0]);
            if has_events {
                report.events = run.calibrate_all(&run.event_names()?, &settings)?;
            } else {
                report.presets = run.check_presets(&settings.caches)?;
            }
        }
        run.progress.finish_and_clear();
        if self.format == Format::Json {
            run.write(None, &(serde_json::to_string_pretty(&report).expect("the report is plain data") + "\n"))?;
        }
        let is_empty_handed =
            has_events && self.out.is_none() && report.events.iter().all(|event| event.unavailable.is_some());
        let is_wrong = report.presets.iter().any(|preset| preset.status == Status::Wrong);
        Ok(if is_empty_handed || is_wrong { Outcome::Faulted } else { Outcome::Done })
    }
}

impl Run<'_> {
    fn settings(&self, root: &Sysroot) -> Result<Settings> {
        let mut caches = Caches::new(&Hardware::detect(root).caches);
        let default = Some(Path::new(DEFAULT_CONFIGURATION)).filter(|path| path.exists());
        if let Some(path) = self.args.conf.as_deref().or(default) {
            let warnings =
                caches.configure(&read(path)?).map_err(|error| Error::Setup(format!("{path:?}, {error}")))?;
            warnings.iter().for_each(|warning| self.warn(&format!("{path:?}, {warning}")));
        }
        let threads = self.args.threads.unwrap_or_else(|| self.threads_from_environment());
        Ok(Settings { caches, quick: self.args.quick, runs: self.args.runs, cpus: machine::cpus(threads.into()) })
    }

    fn threads_from_environment(&self) -> u16 {
        let Some(value) = env::var("OMP_NUM_THREADS").ok().filter(|value| !value.is_empty()) else { return 1 };
        let outermost = value.split(',').next().and_then(|threads| threads.trim().parse().ok());
        outermost.filter(|threads| (1..=MOST_THREADS).contains(threads)).unwrap_or_else(|| {
            self.warn(&format!("OMP_NUM_THREADS is not a number from 1 to {MOST_THREADS}; using one thread"));
            1
        })
    }

    fn event_names(&self) -> Result<Vec<String>> {
        let mut requests: Vec<_> = self.args.events.iter().map(|name| (name.clone(), 0)).collect();
        if let Some(path) = &self.args.list {
            let (listed, warnings) = events::parse_list(&read(path)?);
            warnings.iter().for_each(|warning| self.warn(&format!("{path:?}, {warning}")));
            if listed.is_empty() {
                return Err(Error::Setup(format!("{path:?} lists no event")));
            }
            requests.extend(listed);
        }
        let needs_stock = self.args.qualifiers.is_some() || requests.iter().any(|(_, qualifiers)| *qualifiers > 0);
        let known = if needs_stock { self.catalog.component("perf_event")?.events()? } else { Vec::new() };
        let stock = Stock::new(known.iter().map(|event| event.name.as_str()));
        requests.extend(self.args.qualifiers.into_iter().flat_map(|qualifiers| stock.all(qualifiers)));
        let (names, warnings) = stock.expand(&requests)?;
        warnings.iter().for_each(|warning| self.warn(warning));
        Ok(names)
    }

    fn calibrate_all(&self, names: &[String], settings: &Settings) -> Result<Vec<Identified>> {
        let suites = if self.args.out.is_some() { self.args.suites.chosen() } else { Vec::new() };
        self.begin(names.len() * (suites.len() + 1));
        if let Some(directory) = &self.args.out {
            fs::create_dir_all(directory)
                .map_err(|error| Error::Setup(format!("cannot create {directory:?}: {error}")))?;
        }
        if !settings.quick && suites.iter().any(|suite| matches!(suite, Suite::DataReads | Suite::DataWrites)) {
            self.progress.set_message(LATENCIES);
            self.save(LATENCIES, &data::latencies(settings)?)?;
        }
        let column = names.iter().map(|name| width(name)).max().unwrap_or(0).min(WIDEST_COLUMN);
        let probes = Probes::new(&settings.caches);
        let calibrate = |name: &String| {
            let event = self.calibrate(name, &suites, settings, &probes)?;
            match &event.unavailable {
                Some(reason) => self.warn(&format!("cannot count {}: {reason}", typed::quoted(name))),
                None => self.print(&report::event_line(&event, column))?,
            }
            Ok(event)
        };
        names.iter().map(calibrate).collect()
    }

    fn calibrate(&self, name: &str, suites: &[Suite], settings: &Settings, probes: &Probes) -> Result<Identified> {
        let (catalog, event) = (&self.catalog, self.catalog.find(name));
        let open = || Meter::open(catalog, event.as_ref().map_err(Clone::clone)?);
        let subject =
            Subject { open: &open, is_shared: event.as_ref().is_ok_and(|event| event.scope != Scope::Thread) };

        // An event that fails once leaves the rest of its files empty.
        let mut unavailable = None;
        let verdict = self.attempt(name, &mut unavailable, || matching::identify(&mut probes.with(open()?)))?;
        let mut files = Vec::new();
        for suite in suites {
            let file = format!("{}.{}", events::file_stem(name), suite.suffix());
            self.save(&file, &self.attempt(&file, &mut unavailable, || suite.run(&subject, settings))?)?;
            files.push(file);
        }
        Ok(Identified { name: name.into(), unavailable, verdict, files })
    }

    fn attempt<T: Default>(
        &self,
        title: &str,
        failure: &mut Option<String>,
        count: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        self.progress.set_message(hodo_text::shorten(&printable(title), WIDEST_COLUMN).into_owned());
        let result = if failure.is_some() { Ok(T::default()) } else { count() };
        self.progress.inc(1);
        if let Err(Error::Event(error)) = &result {
            *failure = Some(printable(&error.to_string()).into());
            return Ok(T::default());
        }
        result
    }

    fn check_presets(&self, caches: &Caches) -> Result<Vec<presets::Checked>> {
        self.begin(hodo_counters::presets::ALL.len());
        let probes = Probes::new(caches);
        let check = |preset: &hodo_counters::presets::Preset| {
            self.progress.set_message(preset.name);
            presets::check(preset, &self.catalog, &probes).inspect(|_| self.progress.inc(1))
        };
        let checked = hodo_counters::presets::ALL.iter().map(check).collect::<Result<Vec<_>>>()?;
        self.print(&report::preset_table(&checked, self.args.verbose))?;
        Ok(checked)
    }

    fn begin(&self, steps: usize) {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%").expect("the template is valid");
        self.progress.set_style(style);
        self.progress.set_length(steps as u64);
    }

    fn save(&self, file: &str, content: &str) -> Result<()> {
        let Some(path) = self.args.out.as_ref().map(|directory| directory.join(file)) else { return Ok(()) };
        self.write(Some(&path), content)?;
        if self.args.verbose {
            self.print(&format!("wrote {path:?}, {} lines\n", content.lines().count()))
        } else {
            Ok(())
        }
    }

    fn print(&self, text: &str) -> Result<()> {
        if self.args.format == Format::Text { self.progress.suspend(|| self.write(None, text)) } else { Ok(()) }
    }

    fn write(&self, path: Option<&Path>, text: &str) -> Result<()> {
        (self.writer)(path, text).map_err(Error::Setup)
    }

    fn warn(&self, text: &str) {
        self.progress.suspend(|| _ = writeln!(io::stderr(), "{}: {text}", self.name));
    }
}

fn read(path: &Path) -> Result<String> {
    typed::read(path).map_err(|error| Error::Setup(format!("cannot read {path:?}: {error}")))
}
