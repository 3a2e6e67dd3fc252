//! `papi_native_avail`: each component's events.

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};
use hodo_counters::Event;
use hodo_text::{printable, width, wrapped};

use super::{Answer, Lines, Session};
use crate::survey::{self, CPU, Trial};
use crate::text::unit;

const UNSUPPORTED: [(&[&str], &str); 2] = [
    (&["-sde"], "hodo has no software-defined events"),
    (&["--darr", "--dear", "--iarr", "--iear", "--opcm"], "it selects events of Itanium"),
];
const CPU_QUALIFIERS: [(&str, &str); 4] = [
    (":u=0", "count the program's own code"),
    (":k=0", "count the kernel"),
    (":h=0", "count the hypervisor"),
    (":cpu=0", "count on this CPU only"),
];
/// The room between the bars of a box.
const BOX: usize = 78;
const DESCRIPTION_INDENT: usize = 12;

/// Lists the native events that can be counted.
#[derive(Parser)]
#[command(name = "papi_native_avail", args_override_self = true)]
#[allow(rustdoc::invalid_html_tags, reason = "the comments are help for a terminal")]
pub struct Args {
    /// Also list the events that cannot be counted, marked <NA>
    #[arg(short, long)]
    check: bool,
    /// Show one event in detail
    #[arg(short, value_name = "EVENTNAME")]
    event: Option<String>,
    /// Only names that contain this text
    #[arg(short, value_name = "EVENTSTR")]
    include: Option<String>,
    /// No names that contain this text
    #[arg(short = 'x', value_name = "EVENTSTR")]
    exclude: Option<String>,
    /// Leave out the qualifiers
    #[arg(long)]
    noqual: bool,
    /// Accepted for scripts: no CPU that hodo runs on has groups of events
    #[arg(long = "nogroups")]
    _nogroups: bool,
}

impl Args {
    pub(super) fn parse_or_refuse() -> Self {
        for (flags, why) in UNSUPPORTED {
            if let Some(flag) = flags.iter().find(|&flag| std::env::args_os().any(|argument| argument == *flag)) {
                Self::command().error(ErrorKind::UnknownArgument, format!("{flag} is not supported: {why}")).exit();
            }
        }
        Self::parse()
    }

    pub(super) fn answer(&self, mut session: Session) -> Answer {
        session.banner("Available native events and hardware information.");
        match self.event.as_ref().map(|name| (name, Trial::of_name(&session.catalog, name))) {
            Some((_, Ok(trial))) => self.one(&mut session.text, &trial),
            Some((name, Err(error))) => {
                session.text.not_found(name, &error);
                return session.end(1);
            }
            None => self.list(&mut session),
        }
        session.end(0)
    }

    fn selects(&self, event: &Event) -> bool {
        let has = |part: &String| event.name.contains(part);
        self.include.iter().all(has) && !self.exclude.iter().any(has)
    }

    fn qualifiers(&self, event: &Event) -> &[(&str, &str)] {
        if event.component == CPU && !self.noqual { &CPU_QUALIFIERS } else { &[] }
    }

    fn list(&self, Session { catalog, text, .. }: &mut Session) {
        let mut total = 0;
        for component in catalog.components().iter().filter(|component| self.check || component.check().is_ok()) {
            let bar = "=".repeat(79);
            text.push(format!("{bar}\n Native Events in Component: {}\n{bar}", component.name()));
            let trials = survey::events(catalog, component.as_ref(), |event| self.selects(event));
            for trial in trials.iter().filter(|trial| trial.available || self.check) {
                self.boxed(text, trial);
                total += 1;
            }
        }
        text.push(format!("\nTotal events reported: {total}"));
    }

    fn boxed(&self, text: &mut Lines, Trial { event, available, .. }: &Trial) {
        let line = |start: String, end: &str| {
            format!("|{start}{}{end}|", " ".repeat(BOX.saturating_sub(width(&start) + end.len())))
        };
        let describe = |text: &mut Lines, description: &str| {
            for part in wrapped(printable(description).split(' '), BOX - DESCRIPTION_INDENT) {
                text.push(line(" ".repeat(DESCRIPTION_INDENT) + &part, ""));
            }
        };
        text.push(line(format!(" {} ", printable(&event.name)), if *available { "" } else { "<NA>" }));
        describe(text, &event.description);
        for (qualifier, meaning) in self.qualifiers(event) {
            text.push(line(format!("     {qualifier}"), ""));
            describe(text, meaning);
        }
        if !event.unit.is_empty() {
            text.push(line(format!("     Units: {}", printable(&unit(event))), ""));
        }
        text.rule("-");
    }

    fn one(&self, text: &mut Lines, Trial { event, obstacle, .. }: &Trial) {
        text.push(format!("Event name:     {}\nDescription:    {}", event.name, event.description));
        if !event.unit.is_empty() {
            text.push(format!("Units:          {}", unit(event)));
        }
        if let Some(obstacle) = obstacle {
            text.push(format!("Not available:  {}", obstacle.reason));
        }
        if !self.qualifiers(event).is_empty() {
            text.push("\nQualifiers:         Name -- Description");
        }
        for (qualifier, meaning) in self.qualifiers(event) {
            text.push(format!("      Info:{qualifier:>13} -- {meaning}"));
        }
    }
}
