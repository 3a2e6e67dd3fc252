//! Changed paths as people and git give them, made relative to the root of the repository.

use std::env;
use std::io::{self, IsTerminal, Read};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

use crate::shell::{capture, command};

pub fn gather(root: &Path, arguments: &[PathBuf], range: Option<&str>) -> Result<Vec<PathBuf>> {
    let (dashes, mut typed): (Vec<_>, Vec<_>) = arguments.iter().cloned().partition(|path| path == Path::new("-"));
    if !dashes.is_empty() || arguments.is_empty() && range.is_none() && !io::stdin().is_terminal() {
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes).context("cannot read stdin")?;
        ensure!(
            !bytes.starts_with(b"\xff\xfe") && !bytes.starts_with(b"\xfe\xff"),
            "stdin is UTF-16; give it as UTF-8"
        );
        typed.extend(listed(&String::from_utf8_lossy(&bytes)));
    }
    let here = env::current_dir()?;
    let named = typed.iter().filter(|path| !path.as_os_str().is_empty());
    let mut paths = named.map(|path| from_root(root, &here, path)).collect::<Result<Vec<_>>>()?;
    if let Some(range) = range {
        paths.extend(of_range(root, range)?);
    }
    Ok(paths)
}

/// The paths of a list with one to a line, or with a NUL after each.
fn listed(text: &str) -> Vec<PathBuf> {
    if text.contains('\0') {
        return text.split_terminator('\0').map(PathBuf::from).collect();
    }
    // Git quotes an unusual name. Its escapes can stay, as no job's own paths have such characters.
    let lines = text.trim_start_matches('\u{feff}').split(['\n', '\r']).map(|line| line.trim().trim_matches('"'));
    lines.filter(|line| !line.is_empty()).map(PathBuf::from).collect()
}

/// A renamed file counts under both of its names.
pub fn of_range(root: &Path, range: &str) -> Result<Vec<PathBuf>> {
    let git = |words: &str, more: &[&str]| capture(command("git", words).args(more).current_dir(root));
    let mut names = git("diff --name-only --no-renames --relative -z --end-of-options", &[range, "--"])
        .with_context(|| format!("git cannot list the changes of {range:?}"))?;
    if !range.contains("..") && !range.ends_with("^!") {
        names += &git("ls-files --others --exclude-standard -z", &[])?;
    }
    Ok(listed(&names))
}

/// Git's paths start at the root, wherever it runs; a person's may start `here`. The file need not exist.
pub fn from_root(root: &Path, here: &Path, typed: &Path) -> Result<PathBuf> {
    let is_dotted = typed.starts_with(".") || typed.starts_with("..");
    let starts_here = is_dotted || !root.join(typed).exists() && here.join(typed).exists();
    let mut whole = PathBuf::new();
    for part in if starts_here { here } else { root }.join(typed).components() {
        match part {
            Component::ParentDir => _ = whole.pop(),
            part => whole.push(part),
        }
        // Links may lead to the repository. One inside it is a file like any other.
        if !whole.starts_with(root) {
            whole = whole.canonicalize().unwrap_or(whole);
        }
    }
    whole.strip_prefix(root).map(Path::to_path_buf).map_err(|_| anyhow!("{typed:?} is not in the repository {root:?}"))
}
