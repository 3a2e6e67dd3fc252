//! Finds a project and its build folders.

mod cache;
pub mod model;
mod presets;

use std::fs;
use std::path::{Path, PathBuf};

use hodo_text::{did_you_mean, some_of};

pub use self::cache::Cache;
pub use self::presets::Preset;
use crate::cli::Configuring;
use crate::error::{Result, cannot, refuse};
use crate::text::say;

const LISTS: &str = "CMakeLists.txt";
const USUAL_FOLDERS: [&str; 3] = ["build/debug", "build/release", "build"];

/// A build folder, which need not exist yet.
#[derive(Clone)]
pub struct Folder {
    pub path: PathBuf,
    pub preset: Option<Preset>,
}

impl Folder {
    pub fn has_cache(&self) -> bool {
        self.path.join(cache::FILE).exists()
    }

    pub fn build_type(&self) -> Option<String> {
        match Cache::read(&self.path) {
            Some(cache) => cache.get("CMAKE_BUILD_TYPE").map(Into::into),
            None => self.preset.as_ref()?.build_type.clone(),
        }
    }
}

pub struct Project {
    pub sources: PathBuf,
    /// The folders that the arguments allow, the best first. Either all have a cache or none has.
    pub folders: Vec<Folder>,
}

impl Project {
    pub fn find(directory: Option<&Path>, wanted: &Configuring) -> Result<Self> {
        let absolute = |path: &PathBuf| std::path::absolute(path).map_err(cannot("find", path.clone()));
        let named = wanted.build_dir.as_ref().map(absolute).transpose()?;
        let start = match (directory, &named) {
            (Some(directory), _) => fs::canonicalize(directory).map_err(cannot("open", directory))?,
            (None, Some(named)) if named.join(cache::FILE).exists() => enclosing().unwrap_or(named.clone()),
            (None, _) => enclosing()?,
        };
        let cache = Cache::read(&start);
        let sources = match cache.as_ref().and_then(|cache| cache.get("CMAKE_HOME_DIRECTORY")) {
            Some(home) if !start.join(LISTS).exists() => home.into(),
            _ => start.clone(),
        };
        if !sources.join(LISTS).is_file() {
            return refuse(format!("{} has no {LISTS}; name a CMake project's directory", sources.display()));
        }
        let named = named.or(cache.map(|_| start));
        let presets = match presets::read(&sources) {
            Err(error) if wanted.preset.is_none() => {
                say(format_args!("hodo: going on without the presets: {error}"));
                Vec::new()
            }
            presets => presets?,
        };
        let with_preset = |path: PathBuf| {
            let preset = presets.iter().find(|preset| preset.folder.as_ref().is_some_and(|own| same(own, &path)));
            Folder { preset: preset.cloned(), path }
        };
        let folders = match (&wanted.preset, named) {
            (Some(name), named) => {
                let preset = preset_named(name, &presets)?;
                vec![Folder {
                    path: named.unwrap_or_else(|| folder_of(preset, &sources)),
                    preset: Some(preset.clone()),
                }]
            }
            (None, Some(named)) => vec![with_preset(named)],
            (None, None) => {
                let usual = USUAL_FOLDERS.iter().map(|name| sources.join(name));
                let paths = usual.chain(presets.iter().map(|preset| folder_of(preset, &sources)));
                candidates(paths.map(with_preset), &presets, &sources, wanted.config.as_deref())
            }
        };
        Ok(Self { sources, folders })
    }

    /// Refuses a folder whose cache was made for other paths: building there would build those.
    pub fn check(&self, folder: &Path, cache: &Cache, generator: Option<&str>) -> Result<()> {
        let advice = format!("Choose another directory with -B, or remove its {} and CMakeFiles yourself", cache::FILE);
        let paths =
            [("CMAKE_HOME_DIRECTORY", &*self.sources, "for the sources in"), ("CMAKE_CACHEFILE_DIR", folder, "in")];
        for (variable, actual, words) in paths {
            if let Some(cached) = cache.get(variable).filter(|cached| !same(Path::new(cached), actual)) {
                return refuse(format!("{} was configured {words} {cached}. {advice}", folder.display()));
            }
        }
        if generator.is_some_and(|asked| !cache.generator().is_empty() && asked != cache.generator()) {
            return refuse(format!("{} was configured for {}. {advice}", folder.display(), cache.generator()));
        }
        Ok(())
    }
}

fn same(one: &Path, other: &Path) -> bool {
    one == other || fs::canonicalize(one).is_ok_and(|one| fs::canonicalize(other).is_ok_and(|other| one == other))
}

/// The nearest build folder or top of a project around the current directory.
fn enclosing() -> Result<PathBuf> {
    let current = std::env::current_dir().map_err(cannot("find", "the current directory"))?;
    let starts_a_project = |folder: &Path| {
        let text = String::from_utf8_lossy(&fs::read(folder.join(LISTS)).unwrap_or_default()).to_lowercase();
        let calls = |line: &str| {
            line.trim_start().strip_prefix("project").is_some_and(|rest| rest.trim_start().starts_with('('))
        };
        text.lines().any(calls)
    };
    let top = current.ancestors().find(|folder| folder.join(cache::FILE).exists() || starts_a_project(folder));
    match top.or_else(|| current.ancestors().find(|folder| folder.join(LISTS).exists())) {
        Some(top) => Ok(top.into()),
        None => refuse(format!("no {LISTS} in {} or above it; name a CMake project's directory", current.display())),
    }
}

fn preset_named<'a>(name: &str, presets: &'a [Preset]) -> Result<&'a Preset> {
    let names: Vec<_> = presets.iter().map(|preset| preset.name.as_str()).collect();
    match presets.iter().find(|preset| preset.name == name) {
        Some(preset) => Ok(preset),
        None if names.is_empty() => refuse(format!("no preset `{name}`: the project has none")),
        None => {
            refuse(format!("no preset `{name}` among {}{}", some_of(&names, 20), did_you_mean(name, names.clone())))
        }
    }
}

fn folder_of(preset: &Preset, sources: &Path) -> PathBuf {
    preset.folder.clone().unwrap_or_else(|| sources.join("build").join(&preset.configure))
}

fn candidates(
    known: impl Iterator<Item = Folder>,
    presets: &[Preset],
    sources: &Path,
    config: Option<&str>,
) -> Vec<Folder> {
    let is_asked =
        |folder: &Folder| folder.build_type().zip(config).is_some_and(|(own, asked)| own.eq_ignore_ascii_case(asked));
    let mut configured: Vec<Folder> = Vec::new();
    for folder in known.filter(Folder::has_cache) {
        // A folder that is named after its build type keeps it.
        let can_change = folder.build_type().is_none() || folder.path == sources.join("build");
        if (config.is_none() || can_change || is_asked(&folder))
            && configured.iter().all(|other| other.path != folder.path)
        {
            configured.push(folder);
        }
    }
    if !configured.is_empty() {
        configured.sort_by_key(|folder| !is_asked(folder));
        return configured;
    }
    let configuring = presets.iter().filter(|preset| preset.name == preset.configure);
    let mut fresh: Vec<_> =
        configuring.map(|preset| Folder { path: folder_of(preset, sources), preset: Some(preset.clone()) }).collect();
    fresh.push(Folder { path: sources.join("build"), preset: None });
    // Other presets are mostly for particular machines.
    fresh.sort_by_key(|folder| match folder.preset.as_ref().map(|preset| preset.name.to_lowercase()) {
        Some(name) if config.is_some_and(|asked| asked.eq_ignore_ascii_case(&name)) => 0,
        Some(name) if config.is_none() && name == "default" => 1,
        Some(name) if config.is_none() && name == "release" => 2,
        None => 3,
        Some(_) => 4,
    });
    fresh
}
