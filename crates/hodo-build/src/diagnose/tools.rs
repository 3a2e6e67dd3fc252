//! What Make and Ninja themselves say.

use super::cause::{Cause, Class, Voice};
use super::linker;
use super::place::{base_name, quoted, target_of};

/// How far a line says the build has come.
#[derive(Clone, Copy, PartialEq)]
pub enum Progress {
    /// Ninja's finished steps, of how many.
    Steps(u64, u64),
    /// Make's share.
    Percent(u64),
}

/// Reads `[3/10] text` or `[ 30%] text`.
pub fn progress(line: &str) -> Option<(Progress, &str)> {
    let rest = line.strip_prefix('[')?;
    let end = rest.bytes().take(40).position(|byte| byte == b']')?;
    let (count, text) = (rest[..end].trim_ascii_start(), rest[end + 1..].trim_ascii_start());
    let progress = match count.strip_suffix('%') {
        Some(percent) => Progress::Percent(percent.parse().ok()?),
        None => {
            let (done, total) = count.split_at(count.bytes().position(|byte| byte == b'/')?);
            Progress::Steps(done.parse().ok()?, total[1..].parse().ok()?)
        }
    };
    Some((progress, text))
}

/// A line of the build tool.
pub enum Remark<'a> {
    /// Ninja is about to show a failed step's command and output. Older releases give no exit code.
    Failed {
        outputs: &'a str,
        code: Option<&'a str>,
    },
    /// Make has seen a recipe fail, after its output.
    Stopped {
        depth: u32,
        makefile: &'a str,
        output: &'a str,
        status: &'a str,
    },
    /// Ninja has stopped because a step failed.
    GaveUp,
    /// The tool has a complaint of its own.
    Complaint(Box<Cause>),
    /// Make goes on after a recipe failed.
    Ignored,
    Chatter,
}

pub fn remark(line: &str) -> Option<Remark<'_>> {
    if let Some(rest) = line.strip_prefix("FAILED: ") {
        let coded = rest.strip_prefix("[code=").and_then(|rest| rest.split_once("] "));
        let (code, outputs) = coded.unzip();
        return Some(Remark::Failed { outputs: outputs.unwrap_or(rest), code });
    }
    if let Some(rest) = line.strip_prefix("ninja: ") {
        return Some(ninja(rest));
    }
    let rest = line.strip_prefix("/usr/bin/").unwrap_or(line);
    let (level, rest) = rest.strip_prefix('g').unwrap_or(rest).strip_prefix("make")?.split_once(": ")?;
    let depth = if level.is_empty() { 0 } else { level.strip_prefix('[')?.strip_suffix(']')?.parse().ok()? };
    Some(make(depth, rest))
}

fn complaint<'a>(class: Class, message: &str, subject: Option<&str>) -> Remark<'a> {
    Remark::Complaint(Box::new(Cause::new(class, Voice::Final, message).about(subject)))
}

fn unknown_target<'a>(message: &str) -> Remark<'a> {
    let meant = message.split_once("did you mean").and_then(|(_, rest)| quoted(rest));
    let cause = Cause::new(Class::UnknownTarget, Voice::Final, message).about(meant);
    Remark::Complaint(Box::new(Cause { target: quoted(message).map(Into::into), ..cause }))
}

/// `'INPUT', needed by 'OUTPUT'`
fn missing_input<'a>(message: &str, needed_by: &str) -> Remark<'a> {
    let output = quoted(needed_by).unwrap_or_default();
    let target = Some(target_of(output).unwrap_or(target_named_like(output)).into());
    let cause = linker::missing(message, quoted(message).unwrap_or_default());
    Remark::Complaint(Box::new(Cause { voice: Voice::Final, target, ..cause }))
}

fn ninja(text: &str) -> Remark<'_> {
    if text.starts_with("build stopped: interrupted") {
        return complaint(Class::Interrupted, text, None);
    }
    let error = text.strip_prefix("error: ").or_else(|| text.strip_prefix("fatal: "));
    let stop = text.strip_prefix("build stopped: ");
    if let Some(class) = error.or(stop).and_then(super::system::shortage) {
        return complaint(class, text, None);
    }
    let Some(error) = error else { return if stop.is_some() { Remark::GaveUp } else { Remark::Chatter } };
    if error.starts_with("loading '") || error.contains(": loading '") {
        complaint(Class::MissingBuildFile, error, quoted(error))
    } else if error.starts_with("unknown target") {
        unknown_target(error)
    } else if let Some((_, needed_by)) = error.split_once(", needed by ") {
        missing_input(error, needed_by)
    } else {
        complaint(Class::Unknown, error, None)
    }
}

fn make(depth: u32, text: &str) -> Remark<'_> {
    if text.ends_with("(ignored)") {
        return Remark::Ignored;
    }
    let Some(error) = text.strip_prefix("*** ") else {
        let absent = text.strip_suffix(": No such file or directory").or(text.strip_suffix(": Command not found"));
        return match absent.filter(|program| !program.contains("akefile") && !program.ends_with(".make")) {
            Some(program) => {
                Remark::Complaint(Box::new(Cause::new(Class::MissingTool, Voice::Anyone, text).about(Some(program))))
            }
            None => Remark::Chatter,
        };
    };
    if let Some((rule, status)) = error.strip_prefix('[').and_then(|rest| rest.rsplit_once("] ")) {
        let (place, output) = rule.split_once(": ").unwrap_or(("", rule));
        let makefile = place.rsplit_once(':').map_or(place, |(file, _)| file);
        Remark::Stopped { depth, makefile, output, status }
    } else if let Some((_, needed_by)) = error.split_once(", needed by ") {
        missing_input(error, needed_by)
    } else if error.starts_with("No rule to make target") {
        match quoted(error).filter(|name| name.contains("Makefile") || name.ends_with(".make")) {
            Some(file) => complaint(Class::MissingBuildFile, error, Some(file)),
            None => unknown_target(error),
        }
    } else if error.contains("no makefile found") {
        complaint(Class::MissingBuildFile, error, Some("Makefile"))
    } else if error.starts_with("Waiting for") || error.starts_with("Deleting ") {
        Remark::Chatter
    } else {
        complaint(super::system::shortage(error).unwrap_or(Class::Unknown), error, None)
    }
}

/// The command that Ninja shows has the source's full path, or the objects of the target that it links.
pub fn learn_from_command(step: &mut Cause, command: &str) {
    let words = shlex::split(command).unwrap_or_default();
    if let Some(place) = &mut step.place {
        let source = words.iter().rfind(|word| base_name(word) == base_name(&place.file));
        place.file = source.unwrap_or(&place.file).clone();
    } else if command.starts_with(": && ") {
        // Object libraries add objects of other targets.
        let owners: Vec<_> =
            words.iter().filter(|word| word.ends_with(".o")).filter_map(|word| target_of(word)).collect();
        if !step.target.as_deref().is_some_and(|target| owners.contains(&target)) {
            let is_alone = owners.iter().all(|owner| *owner == owners[0]);
            step.target = owners.first().filter(|_| is_alone).map(|&owner| owner.into()).or(step.target.take());
        }
    }
}

/// The target that makes `lib/libNAME.so.1`, `bin/NAME` or `CMakeFiles/NAME`, unless it renames its output.
pub fn target_named_like(output: &str) -> &str {
    let name = base_name(output);
    let library = name.strip_prefix("lib").and_then(|name| name.strip_suffix(".a").or(Some(name.split_once(".so")?.0)));
    library.unwrap_or(name.strip_suffix(".util").unwrap_or(name))
}

/// The project whose step writes `.../NAME-stamp/NAME-STEP`.
pub fn external_project(output: &str) -> Option<&str> {
    const STEPS: [&str; 7] = ["download", "update", "patch", "configure", "build", "install", "test"];
    let (name, step) = base_name(output).rsplit_once('-')?;
    (output.contains("stamp") && STEPS.contains(&step)).then(|| name.trim_end_matches("-populate"))
}

/// The dependency whose sources the project builds as a subdirectory, by where its object goes.
pub fn bundled_project(object: &str) -> Option<&str> {
    const FOLDERS: [&str; 9] =
        ["_deps", "external", "extern", "third_party", "third-party", "thirdparty", "3rdparty", "vendor", "tpl"];
    let mut folders = object.split_once("CMakeFiles/")?.0.split('/');
    folders.find(|folder| FOLDERS.iter().any(|known| folder.eq_ignore_ascii_case(known)))?;
    folders.next().filter(|name| !name.is_empty()).map(|name| name.trim_end_matches("-build")).or(target_of(object))
}
