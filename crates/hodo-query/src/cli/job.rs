//! What all commands do: read the inputs, run the query, and write to a file or to stdout.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Write};
use std::num::NonZeroUsize;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use hodo_text::{printable, push_printable_lines};

use super::listing::Listing;
use super::spread::Piece;
use crate::calql::MAX_QUERY_BYTES;
use crate::{Error, Inputs, Progress, Query, QuerySpec, Ranks, Report, Result};

pub(super) const STDIN: &str = "-";

/// The options that all commands have.
#[derive(Debug, clap::Args)]
pub(super) struct JobArgs {
    /// The query, in CalQL
    #[arg(short, long, value_name = "CALQL", conflicts_with = "query_file")]
    query: Option<String>,
    /// Read the query from a file
    #[arg(short = 'Q', long, value_name = "FILE")]
    query_file: Option<PathBuf>,
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Query the run's metadata instead of its rows
    #[arg(short = 'G', long, conflicts_with = "list_attributes")]
    list_globals: bool,
    /// Query the descriptions of the attributes instead of the rows
    #[arg(long)]
    list_attributes: bool,
    /// Threads to read with [default: all cores; one for each of several ranks]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Name each input on stderr as it is read
    #[arg(short, long)]
    verbose: bool,
}

pub(super) fn file_error(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::File { name: path.display().to_string(), cause }
}

impl JobArgs {
    /// None is stdout, which `-` names too.
    fn output(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| *path != Path::new("-"))
    }

    pub(super) fn parse_query(&self) -> Result<QuerySpec> {
        let Some(path) = &self.query_file else {
            return Ok(QuerySpec::parse(self.query.as_deref().unwrap_or_default())?);
        };
        // Reading stops past the limit, so that a trace named by mistake is refused at once.
        let read = |file: File| io::read_to_string(file.take(MAX_QUERY_BYTES as u64 + 1));
        let text = File::open(path).and_then(read).map_err(file_error(path))?;
        if text.trim().is_empty() {
            return Err(file_error(path)(io::Error::other("the query file is empty")));
        }
        QuerySpec::parse(&text)
            .map_err(|error| Error::Usage(format!("{}: {error}", printable(&path.to_string_lossy()))))
    }

    /// Runs `spec` on `paths`, or on stdin if there are none. `command` starts each message on stderr.
    pub(super) fn run(&self, command: &str, spec: QuerySpec, paths: &[PathBuf]) -> Result<()> {
        let stdin = [PathBuf::from(STDIN)];
        let paths = if paths.is_empty() { &stdin } else { paths };
        let progress = Progress::on_terminal();
        progress.begin("reading", self.check_inputs(paths)?);
        let pieces: Vec<_> = paths.iter().cloned().map(Piece::File).collect();
        let report = |out| self.report(command, spec, (&pieces, &Ranks::ALONE), out, &progress);
        let outcome = self.open_output(&progress).and_then(report);
        progress.finish();
        self.conclude(command, outcome)
    }

    /// Prints the warnings, or names the file of an error.
    pub(super) fn conclude(&self, command: &str, outcome: Result<Vec<String>>) -> Result<()> {
        match (outcome, self.output()) {
            (Ok(warnings), _) => warnings.iter().for_each(|warning| eprintln!("{command}: warning: {warning}")),
            // The reader, such as `head`, has all that it wants.
            (Err(Error::Write(cause)), _) if cause.kind() == io::ErrorKind::BrokenPipe => {}
            (Err(Error::Write(cause)), Some(path)) => return Err(file_error(path)(cause)),
            (Err(error), _) => return Err(error),
        }
        Ok(())
    }

    /// Fails before the output is touched. Returns the size of the inputs, if all are plain files.
    pub(super) fn check_inputs(&self, paths: &[PathBuf]) -> Result<Option<u64>> {
        let identity = |metadata: &fs::Metadata| (metadata.dev(), metadata.ino());
        let output = self.output().and_then(|path| fs::metadata(path).ok()).filter(fs::Metadata::is_file);
        let mut total = Some(0);
        for path in paths {
            let metadata =
                (path != Path::new(STDIN)).then(|| fs::metadata(path)).transpose().map_err(file_error(path))?;
            if metadata.as_ref().zip(output.as_ref()).is_some_and(|(input, output)| identity(input) == identity(output))
            {
                return Err(file_error(path)(io::Error::other("the output would overwrite this input")));
            }
            total = total.zip(metadata.filter(fs::Metadata::is_file)).map(|(total, metadata)| total + metadata.len());
        }
        Ok(total)
    }

    pub(super) fn open_output(&self, progress: &Progress) -> Result<Box<dyn Write>> {
        let Some(path) = self.output() else {
            let stdout = io::stdout().lock();
            return Ok(if stdout.is_terminal() {
                Box::new(Terminal(stdout, progress.clone()))
            } else {
                Box::new(stdout)
            });
        };
        let directory = path.parent().map_or(Ok(()), fs::create_dir_all);
        Ok(Box::new(directory.and_then(|()| File::create(path)).map_err(file_error(path))?))
    }

    /// Reads this rank's pieces, and writes all ranks' result on the root. Returns the warnings. It is collective.
    pub(super) fn report(
        &self,
        command: &str,
        mut spec: QuerySpec,
        (pieces, ranks): (&[Piece], &Ranks),
        out: Box<dyn Write>,
        progress: &Progress,
    ) -> Result<Vec<String>> {
        let threads = self.threads.or_else(|| std::thread::available_parallelism().ok().filter(|_| ranks.size() == 1));
        let mut inputs = Inputs::with_threads(threads.map_or(1, NonZeroUsize::get));
        let mut read_into = |query: &mut Query<'_>| {
            query.set_progress(progress.clone());
            let fed = pieces.iter().try_for_each(|piece| {
                if self.verbose {
                    eprintln!("{command}: reading {}", printable(&piece.path().to_string_lossy()));
                }
                piece.read(&mut inputs, query)
            });
            let gathered = query.gather(ranks, fed);
            let own = inputs.warnings.drain(..).flat_map(|warning| warning.into_bytes().into_iter().chain([0]));
            let all = ranks.combine(own.collect(), |ours, theirs| ours.extend(theirs))?;
            inputs.warnings.extend(String::from_utf8_lossy(&all).split_terminator('\0').map(String::from));
            gathered
        };
        let asked = [(self.list_globals, Listing::Globals), (self.list_attributes, Listing::Attributes)];
        let listed =
            asked.into_iter().find(|(given, _)| *given).map(|(_, listing)| listing.read(&mut spec, &mut read_into));
        let listed = listed.transpose()?;
        let mut report = Report::among(ranks, &spec, out);
        match &listed {
            Some(table) => report.query().push_table(table, &[])?,
            None => read_into(report.query())?,
        }
        let about_query = report.finish()?;
        Ok([inputs.warnings(), &about_query].concat())
    }
}

/// Keeps the progress bar out of the result, and spells out the control characters that `.cali` text may hold.
struct Terminal<W>(W, Progress);

impl<W: Write> Write for Terminal<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.1.finish();
        let mut shown = String::with_capacity(bytes.len());
        push_printable_lines(&String::from_utf8_lossy(bytes), &mut shown);
        self.0.write_all(shown.as_bytes()).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_terminal_gets_no_commands() {
        let mut terminal = Terminal(Vec::new(), Progress::default());
        terminal.write_all("data=\u{1b}[2Jé\n\tnext\n".as_bytes()).unwrap();
        assert_eq!(String::from_utf8(terminal.0).unwrap(), "data=\\u{1b}[2Jé\n\tnext\n");
    }
}
