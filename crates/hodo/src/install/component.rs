use std::fmt;

use clap::ValueEnum;

/// A part of an installation that a site may leave out, or package by itself.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Component {
    /// Shared libraries, setup-env.sh, the module file and the licences
    Runtime,
    /// Headers, static libraries, and the files for CMake and pkg-config
    Development,
    /// Fortran sources and headers
    Fortran,
    /// The commands and their shell completions
    Tools,
    /// The manual and the man pages
    Docs,
}

impl Component {
    /// The part that a file belongs to follows from its place, so a new file needs no registration.
    pub fn of(path: &str) -> Self {
        let is_under = |directories: &[&str]| directories.iter().any(|directory| path.starts_with(directory));
        if is_under(&["include/caliper/fortran/", "include/fpapi.", "include/f77papi.", "include/f90papi."]) {
            Self::Fortran
        } else if is_under(&["include/", "lib/cmake/", "lib/pkgconfig/", "share/cmake/"])
            || path.ends_with(".so")
            || path.ends_with(".a")
        {
            Self::Development
        } else if is_under(&["bin/", "share/bash-completion/", "share/fish/", "share/zsh/"]) {
            Self::Tools
        } else if is_under(&["share/doc/", "share/man/"]) && !path.contains("/LICENSE") {
            Self::Docs
        } else {
            Self::Runtime
        }
    }
}

impl fmt::Display for Component {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}
