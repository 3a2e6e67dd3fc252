//! What a command says that is no failure, but that hodo must act on.

use crate::diagnose::tools;

#[derive(Default)]
pub struct Notices {
    /// CMake empties its cache when a compiler changes, and goes on with nothing but that compiler.
    pub cache_was_emptied: bool,
    /// The variables of the command line that the project never read.
    pub unused: Vec<String>,
    lists_unused: bool,
    /// The objects that were compiled, however briefly.
    pub objects: Vec<String>,
}

impl Notices {
    pub fn read(&mut self, line: &str) {
        self.cache_was_emptied |= line.starts_with("You have changed variables that require your cache to be deleted");
        match line.strip_prefix("    ") {
            Some(name) if self.lists_unused => self.unused.push(name.into()),
            _ if line.is_empty() => {}
            _ => self.lists_unused = line.starts_with("  Manually-specified variables were not used"),
        }
        // A verbose Ninja shows the command instead of its description.
        let object = tools::progress(line).and_then(|(_, text)| match text.strip_prefix("Building ") {
            Some(description) => Some(description.split_once(" object ")?.1),
            None => text.split_once(" -o ")?.1.split(' ').next(),
        });
        self.objects.extend(object.filter(|name| name.ends_with(".o")).map(Into::into));
    }
}
