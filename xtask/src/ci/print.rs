//! A plan for people, for scripts and for GitHub.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::job::{Cell, Job, RUNNERS};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    /// A line for each job
    Text,
    /// An object for each cell of each job
    Json,
    /// The workflow's two matrices, as the outputs of a step
    Github,
}

fn cells(jobs: &[Job]) -> impl Iterator<Item = (&Job, Cell)> {
    jobs.iter().flat_map(|job| job.cells().iter().map(move |cell| (job, *cell)))
}

fn entry(job: &Job, cell: Cell) -> Value {
    json!({
        "name": job.name,
        "suite": job.suite.name(),
        "components": job.components,
        "debug": cell.debug,
        "shlib": cell.shlib,
        "runner": job.hardware.map(|label| ["self-hosted", "linux", label]),
        "minutes": job.minutes(cell),
        "also": job.tasks(cell).iter().map(|task| task.command()).collect::<Vec<_>>(),
    })
}

pub fn table(jobs: &[Job]) -> String {
    if jobs.is_empty() {
        return "No job is needed.\n".into();
    }
    let width = jobs.iter().map(|job| job.name.len()).max().unwrap_or(0);
    let line = |[name, suite, cells, runner, components]: [&str; 5]| {
        format!("{name:width$}  {suite:9}  {cells:5}  {runner:10}  {components}").trim_end().to_owned() + "\n"
    };
    let rows = jobs.iter().map(|job| {
        let (cells, runner) = (job.cells().len().to_string(), job.hardware.unwrap_or("any"));
        line([&job.name, &job.suite.name(), &cells, runner, &job.components.join(" ")])
    });
    line(["job", "suite", "cells", "runner", "components"]) + &rows.collect::<String>()
}

pub fn json(jobs: &[Job]) -> String {
    format!("{:#}\n", json!({ "jobs": cells(jobs).map(|(job, cell)| entry(job, cell)).collect::<Vec<_>>() }))
}

/// A job whose runner is not among `runners` would wait in vain. It gets one of GitHub's, and a title that says so.
pub fn matrices(jobs: &[Job], runners: &str) -> Result<String> {
    let (runners, known) = (runners.to_lowercase(), RUNNERS.map(|(label, _)| label));
    let labels: Vec<_> = runners.split(',').flat_map(str::split_whitespace).collect();
    for label in &labels {
        ensure!(known.contains(label), "no job uses the runner label {label:?}; they use {}", known.join(", "));
    }
    let (mut hosted, mut hardware) = (Vec::new(), Vec::new());
    for (job, cell) in cells(jobs) {
        let mut title = job.name.clone();
        if job.cells().len() > 1 {
            title += &format!(" ({})", cell.words().join(", "));
        }
        let has_runner = job.hardware.is_some_and(|label| labels.contains(&label));
        if job.hardware.is_some() && !has_runner {
            title += " without its hardware";
        }
        let mut entry = entry(job, cell);
        entry["title"] = title.into();
        entry["label"] = job.hardware.into();
        // Leaves time to build this program, so that its own limit comes first and names the step.
        entry["timeout"] = (job.minutes(cell) + 10).into();
        if has_runner { &mut hardware } else { &mut hosted }.push(entry);
    }
    Ok(format!("hosted={}\nhardware={}\n", Value::from(hosted), Value::from(hardware)))
}
