//! Writes the instrumented copy.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{anyhow, ensure};
use hodo_instrument::plan::Plan;
use hodo_instrument::rewrite::{Binary, Directories};
use hodo_text::printable;

use super::Survey;
use crate::install::KIT;

/// A link in a directory of its own. With `lib` on its search path, a copy would also get hodo's PAPI and Caliper.
pub const LONE_RUNTIME: &str = "lib/hodo/libhodo.so.1";

pub(super) fn write(Survey { path, bytes, choice, failures }: Survey, new: &Path) -> anyhow::Result<()> {
    let unwritable = |error: io::Error| anyhow!("cannot write {new:?}: {error}");
    let original = fs::metadata(&path)?;
    if let Ok(present) = fs::metadata(new) {
        let is_same = (present.dev(), present.ino()) == (original.dev(), original.ino());
        ensure!(!is_same, "{new:?} is the original, which hodo never changes; choose another name");
        ensure!(present.is_file(), "cannot write {new:?}: it is no plain file");
    }
    let home = directory_of(&std::path::absolute(new).map_err(unwritable)?);
    let home = fs::create_dir_all(&home).and_then(|()| home.canonicalize()).map_err(unwritable)?;
    let binary = Binary::parse(&bytes)?;
    // The loader follows links to a program, but not to a library.
    let origin = if binary.is_library() { std::path::absolute(&path)? } else { path.canonicalize()? };
    let origin = Some(directory_of(&origin).canonicalize()?).filter(|origin| *origin != home);

    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let warnings = [failures, choice.warnings(&name)].concat();
    let mut notes: Vec<_> = warnings.iter().map(|text| format!("warning: {text}")).collect();
    notes.extend(advice(&binary, new, origin.as_deref(), original.mode()));
    notes.push(format!("wrote {new:?}; functions instrumented: {}", choice.taken.len()));

    let directories = Directories { runtime: &runtime_directory()?, origin: origin.as_deref() };
    let copy = binary.rewrite(Plan { functions: choice.taken, warnings }, directories);
    let copy = copy.map_err(|refusal| anyhow!("cannot instrument {path:?}: {refusal}"))?;
    replace(new, &home, &copy, original.mode() & 0o777).map_err(unwritable)?;
    notes.iter().for_each(|note| _ = writeln!(io::stderr(), "hodo: {}", printable(note)));
    Ok(())
}

fn directory_of(path: &Path) -> PathBuf {
    path.parent().unwrap_or(path).into()
}

fn runtime_directory() -> anyhow::Result<PathBuf> {
    let runtime = KIT.runtime()?;
    let lone = directory_of(&directory_of(&runtime)).join(LONE_RUNTIME);
    Ok(directory_of(if lone.is_file() { &lone } else { &runtime }))
}

/// How the copy differs from the original, or how it gets used.
fn advice(binary: &Binary<'_>, new: &Path, origin: Option<&Path>, mode: u32) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(origin) = origin {
        let searching = format!("the original finds libraries through $ORIGIN; the copy also looks from {origin:?}");
        notes.extend(binary.searches_near_itself().then_some(searching));
        let needing = |name| format!("warning: the copy needs {name}, and its $ORIGIN is not {origin:?}");
        notes.extend(binary.needs_near_itself().into_iter().map(needing));
    }
    if let Some(soname) = binary.soname().filter(|soname| !new.ends_with(soname)) {
        notes.push(format!("programs that link this library ask for {soname}; give them the copy under that name"));
    }
    notes.extend(
        (mode & 0o6000 != 0).then(|| "warning: the copy is not set-uid or set-gid, unlike the original".into()),
    );
    notes
}

/// In one step: running programs keep the old file, and nobody sees half of the new.
fn replace(path: &Path, directory: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(directory).map_err(|error| error.kind())?;
    file.as_file_mut().write_all(bytes)?;
    file.as_file().set_permissions(Permissions::from_mode(mode))?;
    file.persist(path)?;
    Ok(())
}
