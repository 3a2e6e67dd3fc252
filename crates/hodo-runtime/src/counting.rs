//! Counts the events that the environment names: for each region, and for the whole process where no launcher can.

use std::sync::{Arc, LazyLock, Mutex};

use hodo_counters::recording::{Chosen, Totals};
use hodo_counters::{Catalog, Sysroot, Target, split_names};
use hodo_record::settings::{self, Settings};
use hodo_record::{Counters, Shield};

static CATALOG: LazyLock<Arc<Catalog>> = LazyLock::new(|| Arc::new(Catalog::new(&Sysroot::from_environment())));

/// Only ever tried, never waited for: a forked child may have inherited it locked.
static WHOLE: Mutex<Option<(Chosen, Option<Totals>)>> = Mutex::new(None);

/// The events of a comma list that can be counted, each labelled `prefix` and its name. `complain` hears of the others.
pub fn choose(list: &str, prefix: &str, mut complain: impl FnMut(String)) -> Option<Chosen> {
    if !cfg!(feature = "counters") {
        complain("this hodo was built without counters (WITH_PAPI)".into());
        return None;
    }
    let mut chosen = Chosen::new(CATALOG.clone());
    for name in split_names(list) {
        chosen.add(name, &format!("{prefix}{name}")).unwrap_or_else(|error| complain(error.to_string()));
    }
    (!chosen.describe().is_empty()).then_some(chosen)
}

pub fn start_if_asked(settings: &Settings) {
    let choose = |variable| choose(&std::env::var(variable).ok()?, "", hodo_record::warn);
    let for_regions = choose(settings::COUNTERS);
    let for_process = if settings.launched { choose(settings::TOTALS) } else { for_regions.clone() };
    for_regions.into_iter().for_each(|chosen| hodo_record::always_count(Arc::new(chosen)));
    if let Some((chosen, mut whole)) = for_process.zip(WHOLE.try_lock().ok()) {
        *whole = Some((chosen, None));
        drop(whole);
        start_totals();
        hodo_record::on_fork(ignore, ignore, start_totals);
    }
}

extern "C" fn ignore() {}

extern "C" fn start_totals() {
    let _shield = Shield::raise();
    if let Ok(Some((chosen, totals))) = WHOLE.try_lock().as_deref_mut() {
        *totals = None;
        *totals = chosen.total(Target::Process).map_err(lack).ok();
    }
}

/// Stops counting for the whole process, and keeps nothing.
pub fn abandon() {
    _ = WHOLE.try_lock().map(|mut whole| whole.take());
}

pub fn finish() {
    let Some((_, Some(mut totals))) = WHOLE.try_lock().ok().and_then(|mut whole| whole.take()) else { return };
    match totals.read() {
        Ok(counts) => hodo_record::append(totals.describe().chain(counts)),
        Err(error) => lack(error),
    }
}

fn lack(error: hodo_counters::Error) {
    hodo_record::warn(format!("the counts of the whole run lack a process: {error}"));
}
