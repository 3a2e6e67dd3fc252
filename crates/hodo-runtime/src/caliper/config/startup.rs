//! Reads the configuration at a program's first call, and starts the channels that it asks for.

use std::sync::atomic::{AtomicBool, Ordering};

use hodo_config::{Parser, Plan, Settings};

use super::{log, properties};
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
    state::with(|state| {
        if !is_done() {
            state::guarded(|| configure(state));
            DONE.store(true, Ordering::Release);
        }
    });
}

fn configure(state: &mut State) {
    // Whoever starts a setuid program must not choose the files that it writes.
    let is_trusting = !hodo_record::privileged();
    let mut notices = Vec::new();
    let settings = if is_trusting { state.variables.resolve(&mut notices) } else { state.variables.own() };
    log::configure(&settings);
    notices.iter().for_each(|notice| log::problem(notice));
    properties::configure(&settings);

    let from_environment = std::env::var_os(CONFIG).filter(|_| is_trusting).map(|it| it.to_string_lossy().into_owned());
    let config = settings.get(CONFIG).map(String::from).or(from_environment).unwrap_or_default();
    let default = state.channels.add_default(plan_default(settings));
    state.channels.start(default);
    if !config.is_empty() {
        start_recipes(state, &config).unwrap_or_else(|error| log::problem(&format!("{CONFIG}: error: {error}")));
    }
    log::detail("Initialized");
}

fn plan_default(settings: Settings) -> Plan {
    Plan { name: "default".into(), settings, ..Plan::default() }
}

fn start_recipes(state: &mut State, config: &str) -> Result<(), String> {
    let parsed = Parser::default().parse(config)?;
    parsed.complaint.map_or(Ok(()), Err)?;
    for mut plan in parsed.plans {
        plan.settings.set("CALI_CHANNEL_FLUSH_ON_EXIT", "true");
        let channel = state.channels.add(plan);
        state.channels.start(channel);
    }
    Ok(())
}
