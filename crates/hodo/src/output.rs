//! Where a subcommand's result goes.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anstream::stream::RawStream;
use anstream::{AutoStream, ColorChoice};
use anyhow::anyhow;
use hodo_format::directory::PartName;
use hodo_report::terminal::Screen;
use tempfile::NamedTempFile;

/// `COLUMNS` overrides the terminal's width, and gives a pipe one.
pub fn screen(stream: &(impl RawStream + AsFd)) -> Screen {
    let size = terminal_size::terminal_size_of(stream);
    let asked = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok()).filter(|&columns| columns > 0);
    Screen {
        columns: asked.or(size.map(|(width, _)| width.0.into())),
        lines: size.map(|(_, height)| height.0.into()),
        colour: AutoStream::choice(stream) != ColorChoice::Never,
    }
}

/// Whether the output is stdout.
pub fn is_stdout(path: Option<&Path>) -> bool {
    path.is_none_or(|path| path == Path::new("-"))
}

/// Writes to the file, or else to stdout. A reader that has seen enough and closes the pipe is no error.
pub fn write(path: Option<&Path>, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
    let buffered = |out: &mut dyn Write| {
        let mut out = BufWriter::with_capacity(64 << 10, out);
        content(&mut out).and_then(|()| out.flush())
    };
    let (written, name) = match path.filter(|_| !is_stdout(path)) {
        None => (buffered(&mut io::stdout().lock()), "the output".into()),
        Some(path) => (replace(path, buffered), format!("{path:?}")),
    };
    written.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(failure(&name, error)) })
}

/// A result is written while its input is read, so either may be at fault.
pub fn failure(output: &str, error: io::Error) -> anyhow::Error {
    match error.downcast::<hodo_query::Error>() {
        Ok(of_input) => of_input.into(),
        Err(error) => anyhow!("cannot write {output}: {error}"),
    }
}

/// A plain file is replaced only by a whole result; a device, pipe or link is written through.
fn replace(path: &Path, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    if path.exists() && path.file_name().and_then(|name| PartName::parse(name.to_str()?)).is_some() {
        return Err(io::Error::other("it is part of a recording"));
    }
    if fs::symlink_metadata(path).is_ok_and(|found| !found.is_file()) {
        return content(&mut File::create(path)?);
    }
    let mut file = temporary_file(&std::path::absolute(path)?.with_file_name(""))?;
    content(file.as_file_mut())?;
    file.persist(path)?;
    Ok(())
}

/// A file that gets its name when it is whole.
pub fn temporary_file(directory: &Path) -> io::Result<NamedTempFile> {
    let made = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(directory);
    made.map_err(|error| error.kind().into())
}
