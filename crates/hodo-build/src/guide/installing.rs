//! Checks that installing can work, installs, and checks that it did.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use hodo_text::{did_you_mean, some_of};
use rustix::fs::{Access, access};
use rustix::io::Errno;
use serde::Serialize;

use super::report::Stage;
use super::{Flow, Guide};
use crate::diagnose::{Class, Diagnosis};
use crate::error::{Error, Result, cannot};
use crate::project::model::Model;
use crate::text::shell_path;

#[derive(Serialize)]
pub struct Installation {
    /// Under DESTDIR, if that is set.
    pub prefix: String,
    pub component: Option<String>,
    /// All that CMake's manifest lists, and those of them that are not there.
    pub files: Vec<String>,
    pub missing: Vec<String>,
    /// Those of the files that are not under the prefix.
    pub outside: Vec<String>,
    /// Shell commands after which it can be used.
    pub environment: Vec<String>,
}

impl Guide {
    pub(super) fn prefix(&self) -> Result<PathBuf> {
        self.args.afterwards.prefix.as_deref().map_or_else(|| self.configured_prefix(), resolved)
    }

    pub(super) fn configured_prefix(&self) -> Result<PathBuf> {
        resolved(self.cache.get("CMAKE_INSTALL_PREFIX").unwrap_or("/usr/local").as_ref())
    }

    /// Whether a destination holds the configured prefix, so that `cmake --install --prefix` cannot move it.
    pub(super) fn spells_out_prefix(&self, model: &Model) -> Result<bool> {
        let configured = self.configured_prefix()?;
        Ok(model.install_rules.iter().any(|rule| rule.destination.starts_with(&configured)))
    }

    pub(super) fn check_install(&self, model: &Model) -> Flow {
        let (component, known) = (self.args.afterwards.component.as_deref(), model.components());
        if known.is_empty() {
            return Err(Error::Refused("the project has no install() rules; leave out --install".into()).into());
        }
        if let Some(name) = component.filter(|name| !known.contains(name)) {
            let nearest = did_you_mean(name, known.clone());
            return Err(Error::Refused(format!("no component `{name}` among {}{nearest}", some_of(&known, 20))).into());
        }
        let manifest = self.folder.path.join(manifest_name(component));
        let (action, path, why) = match obstacle(model, &self.configured_prefix()?, &self.prefix()?, component) {
            Some((path, why)) => ("install into", path, why),
            None if access(&manifest, Access::WRITE_OK) == Err(Errno::ACCESS) => {
                ("write", manifest, "permission denied".into())
            }
            None => return Ok(()),
        };
        let path = path.to_string_lossy();
        let message = format!("cannot {action} {path}: {why}. Nothing was built");
        Err(Diagnosis::new(Class::InstallPermission, &message, Some("install"), Some(&path)).into())
    }

    pub(super) fn install(&mut self) -> Flow {
        let (prefix, component) = (self.prefix()?, self.args.afterwards.component.clone());
        let mut cmake = self.cmake();
        cmake.arg("--install").arg(&self.folder.path).arg("--prefix").arg(&prefix);
        cmake.args(self.configuration().into_iter().flat_map(|name| ["--config", name]));
        cmake.args(component.iter().flat_map(|name| ["--component", name]));
        self.require(Stage::Install, "Installing", cmake)?;

        let manifest = self.manifest(component.as_deref());
        let listing = fs::read(&manifest).map_err(cannot("read", &manifest))?;
        let lines = listing.split(|&byte| byte == b'\n').filter(|line| !line.is_empty());
        let files: BTreeSet<PathBuf> = lines.map(|line| staged(OsStr::from_bytes(line).as_ref())).collect();
        let spell = |file: &PathBuf| file.to_string_lossy().into_owned();
        // Following links finds those that lead nowhere, but under DESTDIR an absolute one does so by design.
        let is_staged = staged(&prefix) != prefix;
        let is_there = |file: &PathBuf| file.exists() || (is_staged && file.is_symlink());
        let missing: Vec<_> = files.iter().filter(|file| !is_there(file)).map(spell).collect();
        let message = format!("CMake's manifest lists what is not there: {}", some_of(&missing, 3));
        let is_whole = missing.is_empty();
        let prefix = staged(&prefix);
        let environment = environment(&prefix, &files);
        let is_outside = |file: &&PathBuf| file.strip_prefix(&prefix).map_or(true, |rest| rest.starts_with(".."));
        let outside = files.iter().filter(is_outside).map(spell).collect();
        let files = files.iter().map(spell).collect();
        self.report.install =
            Some(Installation { prefix: spell(&prefix), component, files, missing, outside, environment });
        if is_whole { Ok(()) } else { Err(Diagnosis::new(Class::InstallError, &message, Some("install"), None).into()) }
    }

    fn manifest(&self, component: Option<&str>) -> PathBuf {
        let named = self.folder.path.join(manifest_name(component));
        // Newer releases name it by a hash if the component's name is odd.
        let newest = || {
            let entries = fs::read_dir(&self.folder.path).ok()?.flatten();
            let manifests = entries.filter(|entry| entry.file_name().as_bytes().starts_with(b"install_manifest_"));
            Some(manifests.max_by_key(|entry| entry.metadata().and_then(|found| found.modified()).ok())?.path())
        };
        if named.exists() || component.is_none() { named } else { newest().unwrap_or(named) }
    }
}

fn manifest_name(component: Option<&str>) -> String {
    component.map_or("install_manifest.txt".into(), |name| format!("install_manifest_{name}.txt"))
}

/// The absolute form. No shell has seen an answer in the dialogue, or expands `--prefix=~/x`.
pub fn resolved(prefix: &Path) -> Result<PathBuf> {
    let at_home = prefix.strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    Ok(std::path::absolute(at_home.as_deref().unwrap_or(prefix))
        .map_err(cannot("find", prefix))?
        .components()
        .collect())
}

/// Where a path really is during the installation.
fn staged(path: &Path) -> PathBuf {
    match std::env::var_os("DESTDIR").filter(|stage| !stage.is_empty()) {
        Some(stage) => Path::new(&stage).join(path.strip_prefix("/").unwrap_or(path)).components().collect(),
        None => path.components().collect(),
    }
}

/// The first folder that the installation must write in but cannot, and why. What is under the `configured` prefix
/// moves to the new one.
pub fn obstacle(model: &Model, configured: &Path, prefix: &Path, component: Option<&str>) -> Option<(PathBuf, String)> {
    let rules = model
        .install_rules
        .iter()
        .filter(|rule| component.map_or(!rule.only_on_request, |name| name == rule.component));
    let moved = rules.map(|rule| rule.destination.strip_prefix(configured).unwrap_or(&rule.destination));
    let destinations: BTreeSet<_> = moved.map(|destination| staged(&prefix.join(destination))).collect();
    destinations.iter().find_map(|destination| {
        let nearest = destination.ancestors().find(|path| path.symlink_metadata().is_ok())?;
        let why = match access(nearest, Access::WRITE_OK | Access::EXEC_OK) {
            _ if !nearest.is_dir() => "it is not a directory".into(),
            allowed => std::io::Error::from(allowed.err()?).kind().to_string(),
        };
        Some((nearest.into(), why))
    })
}

fn environment(prefix: &Path, files: &BTreeSet<PathBuf>) -> Vec<String> {
    if let Some(script) = files.iter().find(|file| file.ends_with("setup-env.sh")) {
        return vec![format!("source {}", shell_path(script))];
    }
    let mut entries = BTreeSet::new();
    for (folder, name) in files.iter().filter_map(|file| Some((file.parent()?, file.file_name()?.to_str()?))) {
        let is_library_folder = folder.ends_with("lib")
            || folder.ends_with("lib64")
            || folder.parent().is_some_and(|up| up.ends_with("lib"));
        let manual = folder.parent().filter(|up| up.ends_with("man"));
        entries.extend(match name.rsplit_once('.') {
            _ if folder.ends_with("bin") => Some(("PATH", folder)),
            _ if name.contains(".so") && is_library_folder => Some(("LD_LIBRARY_PATH", folder)),
            Some((_, "cmake" | "a" | "h" | "hpp" | "mod")) => Some(("CMAKE_PREFIX_PATH", prefix)),
            Some((_, "pc")) => Some(("PKG_CONFIG_PATH", folder)),
            _ => manual.map(|manual| ("MANPATH", manual)),
        });
    }
    // An empty entry means the current directory to the loader, but the usual places to `man`.
    let export = |(name, folder): (&str, &Path)| match name {
        "PATH" | "MANPATH" => format!("export {name}={}:\"${name}\"", shell_path(folder)),
        _ => format!("export {name}={}\"${{{name}:+:${name}}}\"", shell_path(folder)),
    };
    entries.into_iter().map(export).collect()
}
