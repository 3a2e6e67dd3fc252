//! The order in which places are tried.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use hodo_text::printable;

use crate::{Library, Missing};

/// Where a prefix may keep a library. The last is CUPTI's place in a CUDA toolkit.
const DIRECTORIES: [&str; 4] = ["", "lib", "lib64", "extras/CUPTI/lib64"];

/// How to find one library.
///
/// The copy that the process has loaded wins, since two copies of such libraries fight. Next is what the user has named.
/// Then each file name in turn is tried in the places, in the order in which they were added.
#[derive(Clone, Debug)]
#[must_use]
pub struct Search {
    stem: &'static str,
    files: Vec<String>,
    variables: Vec<&'static str>,
    /// `None` is the loader's own path.
    places: Vec<Option<PathBuf>>,
}

impl Search {
    /// `stem` is as for [`Library::loaded`], and `files` are the names to load, best first.
    pub fn new(stem: &'static str, files: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { stem, files: files.into_iter().map(Into::into).collect(), variables: Vec::new(), places: Vec::new() }
    }

    /// A variable that names the file or its prefix. If it is set, no other place is tried.
    pub fn named_by(mut self, variable: &'static str) -> Self {
        self.variables.push(variable);
        self
    }

    /// Adds prefixes, directories or files, such as from `option_env!`.
    pub fn under(mut self, places: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.places.extend(places.into_iter().map(Into::into).filter(|place| !place.as_os_str().is_empty()).map(Some));
        self
    }

    /// Adds the places that these variables name.
    pub fn under_variables(self, variables: &[&str]) -> Self {
        variables.iter().fold(self, |search, variable| search.under(value_of(variable)))
    }

    /// Adds places relative to the directory of another library, if the process has loaded that.
    pub fn beside(self, stem: &str, relative: &[&str]) -> Self {
        let Some(other) = crate::library::loaded_path(stem) else { return self };
        relative.iter().fold(self, |search, relative| search.under(Some(other.with_file_name(relative))))
    }

    /// Tries the loader's own path at this point. Without this call, it comes last.
    pub fn on_loader_path(mut self) -> Self {
        self.places.push(None);
        self
    }

    /// Finds and opens it.
    pub fn open(self) -> Result<Library, Missing> {
        if let Some(loaded) = Library::loaded(self.stem) {
            return Ok(loaded);
        }
        let is_set = |&variable| Some((variable, value_of(variable)?));
        if let Some((variable, value)) = self.variables.iter().find_map(is_set) {
            return self.open_in(&[Some(value.clone().into())]).map_err(|missing| match missing {
                Missing::StaticProgram => missing,
                _ => Missing::Misnamed { variable, value: printable(&value.to_string_lossy()).into(), stem: self.stem },
            });
        }
        let search = if self.places.contains(&None) { self } else { self.on_loader_path() };
        search.open_in(&search.places)
    }

    /// A file that exists and does not load is the better explanation, so the first such is kept.
    fn open_in(&self, places: &[Option<PathBuf>]) -> Result<Library, Missing> {
        let candidates = self.files.iter().flat_map(|file| {
            places.iter().flat_map(move |place| place.as_ref().map_or(vec![file.into()], |place| files_in(place, file)))
        });
        let mut failure = None;
        for candidate in candidates {
            match Library::open(candidate) {
                Ok(library) => return Ok(library),
                Err(Missing::NotFound(_)) => {}
                Err(missing) => _ = failure.get_or_insert(missing),
            }
        }
        Err(failure.unwrap_or_else(|| Missing::NotFound(self.files.clone())))
    }
}

/// Whoever starts a setuid program must not choose the code that it loads.
pub(crate) fn value_of(variable: &str) -> Option<OsString> {
    env::var_os(variable).filter(|value| !value.is_empty() && !crate::loader::is_privileged())
}

fn files_in(place: &Path, file: &str) -> Vec<PathBuf> {
    let candidates = DIRECTORIES.iter().map(|directory| place.join(directory).join(file)).chain([place.into()]);
    candidates.filter(|path| path.is_file()).filter_map(|path| std::path::absolute(path).ok()).collect()
}
