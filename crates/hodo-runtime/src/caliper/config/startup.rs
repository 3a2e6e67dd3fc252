//! Reads the configuration at a program's first call, and starts the channels that it asks for.

use std::sync::atomic::{AtomicBool, Ordering};

use hodo_config::{Parser, Plan, Settings, Variables};

use super::{log, properties};
use crate::caliper::channel::job;
use crate::caliper::state::{self, State};

const CONFIG: &str = "CALI_CONFIG";

static DONE: AtomicBool = AtomicBool::new(false);

#[inline(always)]
pub fn is_done() -> bool {
    DONE.load(Ordering::Acquire)
}

/// Other threads wait for the one that does it, so that none of their regions is missed.
#[cold]
pub fn run() {
    let has_outputs = state::with(|state| {
        if !is_done() {
            state::guarded(|| configure(state));
            DONE.store(true, Ordering::Release);
        }
        state.channels.have_outputs()
    });
    if has_outputs == Some(true) {
        job::watch();
    }
}

/// The channels that the first call would start, if there has been none. The other ranks count on this one's.
pub fn unread_plans() -> Vec<Plan> {
    let Some(variables) = state::with(|state| state.variables.clone()).filter(|_| !is_done()) else {
        return Vec::new();
    };
    let settings = resolve(&variables, &mut Vec::new());
    let recipes = plan_recipes(&settings).unwrap_or_default();
    [vec![plan_default(settings)], recipes].concat()
}

/// A variable that counts for all channels.
pub fn variable(name: &str) -> Option<String> {
    resolve(&state::with(|state| state.variables.clone())?, &mut Vec::new()).get(name).map(String::from)
}

fn configure(state: &mut State) {
    let mut notices = Vec::new();
    let settings = resolve(&state.variables, &mut notices);
    log::configure(&settings);
    notices.iter().for_each(|notice| log::problem(notice));
    properties::configure(&settings);

    let recipes = plan_recipes(&settings);
    let default = state.channels.add_default(plan_default(settings));
    state.channels.start(default);
    for plan in recipes.map_err(|error| log::problem(&format!("{CONFIG}: error: {error}"))).unwrap_or_default() {
        let channel = state.channels.add(plan);
        state.channels.start(channel);
    }
    log::detail("Initialized");
}

/// Whoever starts a setuid program must not choose the files that it writes.
pub fn resolve(variables: &Variables, notices: &mut Vec<String>) -> Settings {
    if hodo_record::privileged() { variables.own() } else { variables.resolve(notices) }
}

fn plan_default(settings: Settings) -> Plan {
    Plan { name: "default".into(), settings, ..Plan::default() }
}

fn plan_recipes(settings: &Settings) -> Result<Vec<Plan>, String> {
    let from_environment = std::env::var_os(CONFIG).filter(|_| !hodo_record::privileged());
    let config = settings.get(CONFIG).map(String::from).or(from_environment.map(|it| it.to_string_lossy().into()));
    let Some(config) = config.filter(|config| !config.is_empty()) else { return Ok(Vec::new()) };
    let mut parsed = Parser::default().parse(&config)?;
    parsed.complaint.map_or(Ok(()), Err)?;
    for plan in &mut parsed.plans {
        plan.settings.set("CALI_CHANNEL_FLUSH_ON_EXIT", "true");
        plan.settings.set("CALI_MPIREPORT_WRITE_ON_FINALIZE", "true");
    }
    Ok(parsed.plans)
}
