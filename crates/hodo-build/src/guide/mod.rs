//! The way from a project's folder to an installed prefix.

mod building;
mod checks;
mod configuring;
mod dialogue;
mod installing;
mod report;
mod testing;

use std::fs::{self, File, TryLockError};
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use self::report::{Report, Stage, TargetList};
use crate::cli::{Args, json};
use crate::diagnose::{Class, Diagnosis, REGENERATING};
use crate::error::{Error, Result, cannot, refuse};
use crate::jobs::History;
use crate::project::model::Model;
use crate::project::{Cache, Folder, Project};
use crate::run::{Outcome, Runner};
use crate::text::say;

/// In the build folder: the log, the report and the history. A target may well be called `hodo`.
const STATE: &str = ".hodo-build";

/// Why the work ends early.
enum Stop {
    Failed(Box<Diagnosis>),
    Interrupted(i32),
    /// The user has quit, or has all that was asked for.
    Done,
    Error(Error),
}

type Flow<T = ()> = std::result::Result<T, Stop>;

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl From<Diagnosis> for Stop {
    fn from(diagnosis: Diagnosis) -> Self {
        Self::Failed(Box::new(diagnosis))
    }
}

struct Guide {
    args: Args,
    asks: bool,
    project: Project,
    folder: Folder,
    state: PathBuf,
    cache: Cache,
    runner: Runner,
    history: History,
    report: Report,
    /// Keeps a second `hodo build` out of the folder.
    _lock: File,
}

/// Returns the exit status.
pub fn run(args: Args) -> Result<u8> {
    let asks = args.may_ask();
    let project = Project::find(args.directory.as_deref(), &args.configuring)?;
    let folder = if asks { dialogue::choose_folder(&project) } else { project.folders.first().cloned() };
    let Some(folder) = folder else { return Ok(0) };
    let mut guide = Guide::open(args, asks, project, folder)?;
    let status = match guide.work() {
        Ok(()) => 0,
        Err(Stop::Done) => return Ok(0),
        Err(Stop::Error(error)) => return Err(error),
        Err(Stop::Failed(diagnosis)) => {
            guide.report.failure = Some(*diagnosis);
            1
        }
        Err(Stop::Interrupted(signal)) => {
            let message = format!("signal {signal} stopped the build");
            guide.report.failure = Some(Diagnosis::new(Class::Interrupted, &message, None, None));
            128 + signal as u8
        }
    };
    guide.conclude()?;
    Ok(status)
}

impl Guide {
    fn open(args: Args, asks: bool, project: Project, folder: Folder) -> Result<Self> {
        let cache = Cache::read(&folder.path).unwrap_or_default();
        project.check(&folder.path, &cache, args.configuring.generator.as_deref())?;
        let state = folder.path.join(STATE);
        fs::create_dir_all(&state).map_err(cannot("create", &state))?;
        let lock = File::create(state.join("lock")).map_err(cannot("write in", &state))?;
        // Some parallel file systems have no locks; the build goes on there.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return refuse(format!("another `hodo build` is running in {}", folder.path.display()));
        }
        // An old report must not pass for that of a run which ends without one.
        _ = fs::remove_file(state.join(report::FILE));
        let mut runner = Runner::new(&state, &project.sources)?;
        runner.verbose = args.building.verbose;
        let report = Report::new(&project.sources, &folder.path, &runner.log_path);
        Ok(Self {
            args,
            asks,
            project,
            folder,
            history: History::read(&state),
            state,
            cache,
            runner,
            report,
            _lock: lock,
        })
    }

    fn work(&mut self) -> Flow {
        let is_fresh = !self.folder.has_cache();
        let mut model = self.configure()?;
        if self.args.building.list_targets {
            self.args.print(&TargetList { targets: &model.targets })?;
            return Err(Stop::Done);
        }
        self.show_project(&model);
        if self.asks {
            let (budget, prefix) = (self.budget(), self.prefix()?);
            dialogue::choose_scope(&mut self.args, &model, &budget, &prefix).ok_or(Stop::Done)?;
            self.runner.verbose = self.args.building.verbose;
        }
        // An answer comes after configuring, but means what `--prefix` would have.
        let is_bound = (is_fresh && self.asks) || (self.args.afterwards.install && self.spells_out_prefix(&model)?);
        if is_bound && self.prefix()? != self.configured_prefix()? {
            self.args.configuring.definitions.push(format!("CMAKE_INSTALL_PREFIX={}", self.prefix()?.display()));
            model = self.configure()?;
        }
        self.check_targets(&model)?;
        if self.args.afterwards.install {
            self.check_install(&model)?;
        }
        let jobs = match self.build(&model, is_fresh) {
            Err(Stop::Failed(diagnosis)) if diagnosis.class == Class::MissingBuildFile => {
                self.runner.note(REGENERATING);
                say(REGENERATING);
                self.generate(Vec::new())?;
                self.build(&model, is_fresh)?
            }
            built => built?,
        };
        if self.args.afterwards.test || self.args.afterwards.tests.is_some() {
            self.test(jobs)?;
        }
        if self.args.afterwards.install {
            self.install()?;
        }
        Ok(())
    }

    /// `cmake` or `ctest`, in the preset's environment.
    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.envs(self.folder.preset.iter().flat_map(|preset| &preset.environment));
        command
    }

    /// A command whose messages are in the words and form that the diagnosis knows.
    fn cmake(&self) -> Command {
        let mut command = self.command("cmake");
        command.env("LANGUAGE", "en").env_remove("NINJA_STATUS");
        command
    }

    /// The build type, if each command must name it.
    fn configuration(&self) -> Option<&str> {
        self.report.build_type.as_deref().filter(|_| !self.cache.configurations().is_empty())
    }

    /// Runs one command, and books its time.
    fn attempt(&mut self, stage: Stage, title: &str, command: Command) -> Flow<Outcome> {
        let start = Instant::now();
        let outcome = self.runner.run(title, command)?;
        self.report.book(stage, start.elapsed());
        outcome.interruption.map_or(Ok(outcome), |signal| Err(Stop::Interrupted(signal)))
    }

    fn require(&mut self, stage: Stage, title: &str, command: Command) -> Flow {
        let outcome = self.attempt(stage, title, command)?;
        if outcome.succeeded { Ok(()) } else { Err(outcome.findings.diagnosis(true).into()) }
    }

    fn conclude(&mut self) -> Result<()> {
        let class = self.report.failure.as_ref().map(|failure| failure.class);
        let failures = &mut self.history.failures_in_a_row;
        match class {
            Some(Class::Interrupted | Class::UnknownTarget | Class::InstallPermission) => {}
            None | Some(Class::TestFailure) => *failures = 0,
            Some(class) => {
                *failures = failures.saturating_add(1);
                if *failures > 1 || matches!(class, Class::DiskFull | Class::CompilerCrash) {
                    let compilers = Model::read(&self.folder.path, None).map(|model| model.compilers);
                    self.report.checks = checks::run(&self.folder.path, &compilers.unwrap_or_default());
                }
            }
        }
        self.report.close(&self.args);
        let file = self.state.join(report::FILE);
        let saved = fs::write(&file, json(&self.report)).map_err(cannot("write", &file));
        if let Err(error) = saved.and(self.history.write(&self.state)) {
            say(format_args!("hodo: {error}"));
        }
        say("");
        self.args.print(&self.report)
    }
}
