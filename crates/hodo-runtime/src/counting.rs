//! Counts the events that the environment names: for each region, and for the whole process where no launcher can.

use std::sync::{Arc, LazyLock, Mutex};

use hodo_counters::recording::{Chosen, Totals};
use hodo_counters::{Catalog, Sysroot, Target, split_names};
use hodo_record::settings::{self, Settings};
use hodo_record::{Counters, Shield};

static CATALOG: LazyLock<Arc<Catalog>> = LazyLock::new(|| Arc::new(Catalog::new(&Sysroot::from_environment())));

/// Only ever tried, never waited for: a forked child may have inherited it locked.
static WHOLE: Mutex<Option<Whole>> = Mutex::new(None);

/// The counters of the whole process.
struct Whole {
    chosen: Chosen,
    totals: Option<Totals>,
    is_forked: bool,
}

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
    for_regions.iter().flat_map(Chosen::sources).for_each(hodo_record::always_count);
    let Some(wanted) = for_process else { return };
    let mut chosen = Chosen::new(CATALOG.clone());
    wanted
        .each()
        .filter(|event| event.total(Target::Process).map_err(lack).is_ok())
        .for_each(|event| chosen.extend(event));
    let Ok(totals) = chosen.total(Target::Process).map_err(lack) else { return };
    // Should this program never reach its exit, its part shows that totals are missing.
    hodo_record::append(totals.describe());
    _ = WHOLE.try_lock().map(|mut whole| *whole = Some(Whole { chosen, totals: Some(totals), is_forked: false }));
    hodo_record::on_fork(ignore, ignore, in_child);
}

extern "C" fn ignore() {}

extern "C" fn in_child() {
    let _shield = Shield::raise();
    if let Ok(Some(whole)) = WHOLE.try_lock().as_deref_mut() {
        (whole.totals, whole.is_forked) = (None, true);
        whole.totals = whole.chosen.total(Target::Process).map_err(lack).ok();
    }
}

/// Stops counting for the whole process, and keeps nothing.
pub fn abandon() {
    _ = take();
}

fn take() -> Option<Whole> {
    WHOLE.try_lock().ok()?.take()
}

pub fn finish() {
    let Some(Whole { totals: Some(mut totals), is_forked, .. }) = take() else { return };
    let counts = totals.read();
    hodo_record::append(totals.describe().filter(|_| is_forked).chain(counts));
}

fn lack(error: hodo_counters::Error) {
    hodo_record::warn(format!("the whole run lacks a count: {error}"));
}
