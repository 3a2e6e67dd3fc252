//! What `--simulate` prints.

use std::io::{self, Write};

use hodo_instrument::Function;
use hodo_text::printable;
use serde_json::{Value, json};

use super::Survey;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

pub(super) fn write(survey: &Survey, format: Format, out: &mut dyn Write) -> io::Result<()> {
    match format {
        Format::Text => text(survey, out),
        Format::Json => writeln!(out, "{:#}", json(survey)),
    }
}

fn text(Survey { path, choice, failures, .. }: &Survey, out: &mut dyn Write) -> io::Result<()> {
    let mut row = |verdict: &str, function: &Function, note: &str| {
        writeln!(out, "{verdict}  {:>7} B  {}{note}", function.size, printable(&function.name))
    };
    for function in &choice.taken {
        row("take", function, if function.is_exact { "" } else { "  (may be throttled)" })?;
    }
    for skipped in &choice.skipped {
        row("skip", &skipped.function, &format!("  ({})", skipped.reason))?;
    }
    failures.iter().try_for_each(|failure| writeln!(out, "warning: {}", printable(failure)))?;
    writeln!(out, "{path:?}: {} taken, {} skipped", choice.taken.len(), choice.skipped.len())
}

fn json(Survey { path, choice, failures, .. }: &Survey) -> Value {
    let describe = |function: &Function, key: &str, value: Value| json!({"name": function.name, "address": function.address, "bytes": function.size, key: value});
    let taken = choice.taken.iter().map(|function| describe(function, "exact", function.is_exact.into()));
    let skipped = choice.skipped.iter().map(|it| describe(&it.function, "reason", it.reason.to_string().into()));
    json!({
        "binary": path.to_string_lossy(),
        "taken": Value::from_iter(taken),
        "skipped": Value::from_iter(skipped),
        "warnings": failures,
    })
}
