//! What any program may say when the machine lets it down.

use super::cause::{Cause, Class, Voice};

/// Whether a tool's message says that memory or disk space ran out.
pub fn shortage(message: &str) -> Option<Class> {
    const DISK: [&str; 2] = ["No space left on device", "Disk quota exceeded"];
    const MEMORY_ENDS: [&str; 7] = [
        "Cannot allocate memory",
        ": memory exhausted",
        "std::bad_alloc",
        "(SIGKILL)",
        "signal 9 [Killed]",
        "unable to execute command: Killed",
        "failed to map segment from shared object",
    ];
    const MEMORY_STARTS: [&str; 6] = [
        "Killed signal terminated program",
        "Killed (program",
        "out of memory allocating",
        "memory exhausted",
        "Allocation would exceed memory limit",
        "mmap: failed to allocate",
    ];
    let message = message.split(" (os error ").next().unwrap_or(message).trim_end_matches(['\'', '.']);
    if DISK.iter().any(|end| message.ends_with(end)) {
        Some(Class::DiskFull)
    } else {
        let ends = MEMORY_ENDS.iter().any(|end| message.ends_with(end));
        (ends || MEMORY_STARTS.iter().any(|start| message.starts_with(start))).then_some(Class::Oom)
    }
}

/// Reads a line without a speaker.
pub fn bare(line: &str) -> Option<Cause> {
    let (class, voice) = match line {
        "Killed" | "MemoryError" => (Class::Oom, Voice::Anyone),
        "Subprocess killed" => (Class::Oom, Voice::Final),
        _ if line.starts_with("memory allocation of ") && line.ends_with("failed") => (Class::Oom, Voice::Compiler),
        _ if line.starts_with("PLEASE submit a bug report") => (Class::CompilerCrash, Voice::Compiler),
        _ if line.starts_with("Segmentation fault") || line.starts_with("Traceback (most recent") => {
            (Class::Unknown, Voice::Anyone)
        }
        _ => return None,
    };
    Some(Cause::new(class, voice, line))
}

/// Reads `head: rest` from a shell, a batch system, a run-time library or a program that hodo does not know.
pub fn read(line: &str, head: &str, rest: &str) -> Option<Cause> {
    let cause = |class, voice| Some(Cause::new(class, voice, line));
    match head {
        "virtual memory exhausted" => return cause(Class::Oom, Voice::Compiler),
        "LLVM ERROR" | "rustc-LLVM ERROR" if rest == "out of memory" => return cause(Class::Oom, Voice::Compiler),
        "slurmstepd" | "srun" if ["oom-kill", "oom_kill", "Out Of Memory"].iter().any(|word| rest.contains(word)) => {
            return cause(Class::Oom, Voice::Final);
        }
        "  process didn't exit successfully" if rest.ends_with("SIGKILL: kill)") => {
            return Some(Cause::new(Class::Oom, Voice::Final, "a process of cargo was killed by SIGKILL"));
        }
        _ => {}
    }
    if let Some(class) = shortage(line) {
        return cause(class, Voice::Anyone);
    }
    if head.ends_with("sh") && rest.starts_with("line ") && rest.contains(" Killed  ") {
        return cause(Class::Oom, Voice::Anyone);
    }
    if let Some(library) = rest.strip_prefix("error while loading shared libraries: ") {
        return cause(Class::MissingLibrary, Voice::Anyone).map(|cause| cause.about(library.split(':').next()));
    }
    let absent = rest.strip_suffix(": not found").or_else(|| rest.strip_suffix(": command not found"));
    if let Some(program) = absent.filter(|_| head.ends_with("sh")) {
        return cause(Class::MissingTool, Voice::Anyone).map(|cause| cause.about(program.rsplit(": ").next()));
    }
    let is_error = |text: &str| ["error", "Error", "ERROR", "fatal", "FATAL"].contains(&text);
    (is_error(head) || rest.split_once(": ").is_some_and(|(word, _)| is_error(word)))
        .then(|| Cause::new(Class::Unknown, Voice::Anyone, line))
}
