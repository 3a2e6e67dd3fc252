//! Caliper's log: `CALI_LOG_VERBOSITY` and `CALI_LOG_LOGFILE`.

use std::io::Write;
use std::sync::OnceLock;

use hodo_config::Settings;

use crate::caliper::channel::Sink;

struct Log {
    verbosity: i32,
    place: String,
}

static LOG: OnceLock<Log> = OnceLock::new();

pub fn configure(settings: &Settings) {
    let asked = settings.get("CALI_LOG_VERBOSITY").unwrap_or("0");
    let place = match settings.get("CALI_LOG_LOGFILE").unwrap_or("stderr") {
        stream @ ("stdout" | "stderr" | "none") => stream.into(),
        file => std::path::absolute(file).map_or(file.into(), |path| path.to_string_lossy().into_owned()),
    };
    _ = LOG.set(Log { verbosity: asked.parse().unwrap_or(0), place });
    if asked.parse::<i32>().is_err() {
        problem(&hodo_config::invalid("CALI_LOG_VERBOSITY", asked, "a number"));
    }
}

/// Tells of something wrong or missing.
pub fn problem(text: &str) {
    write(0, text);
}

/// Tells of progress, if the user asked for that.
pub fn detail(text: &str) {
    write(1, text);
}

fn write(level: i32, text: &str) {
    let (verbosity, place) = LOG.get().map_or((0, "stderr"), |log| (log.verbosity, &log.place));
    if level <= verbosity && place != "none" {
        let line = format!("== CALIPER: {text}\n");
        let write_to = |place| Sink::appending(place).and_then(|mut sink| sink.write_all(line.as_bytes()));
        _ = write_to(place).or_else(|_| write_to("stderr"));
    }
}
