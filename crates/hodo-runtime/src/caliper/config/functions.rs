//! The C functions that set variables and read the configuration.
#![allow(unsafe_code)]

use std::ffi::c_int;

use hodo_config::{Settings, Variables};

use super::{log, startup};
use crate::c_string::CText;
use crate::caliper::channel::job;
use crate::caliper::hooks;
use crate::caliper::state::{self, guarded};

/// `libcaliper.so.2` and pycaliper call it as they load. A rank that never annotates must still meet the others.
#[unsafe(no_mangle)]
extern "C" fn hodo_caliper_loaded() {
    if guarded(Variables::may_start_channels) == Some(true) {
        job::watch();
    }
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_init() {
    hooks::ready();
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_mpi_init() {
    // It reads no configuration, since programs call it before they give theirs.
    job::watch();
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_is_initialized() -> c_int {
    startup::is_done().into()
}

fn change(function: &str, name: CText, value: CText, choose: fn(&mut Variables) -> &mut Settings) {
    state::with(|state| {
        let Some((name, value)) = name.to_option().zip(value.to_option()) else { return };
        if startup::is_done() {
            log::problem(&format!(
                "Warning: Caliper is already initialized. {function}(\"{name}\", \"{value}\") has no effect."
            ));
        }
        choose(&mut state.variables).set(&name, &value);
    });
    if name.to_option().is_some_and(|name| Variables::STARTING.contains(&name.as_str())) {
        job::watch();
    }
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_config_preset(name: CText, value: CText) {
    change("cali_config_preset", name, value, |variables| &mut variables.presets);
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_config_set(name: CText, value: CText) {
    change("cali_config_set", name, value, |variables| &mut variables.overrides);
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_config_allow_read_env(allow: c_int) {
    state::with(|state| state.variables.ignores_environment = allow == 0);
}

/// # Safety
/// `pairs` must be null, or end with a pair that holds a null.
#[unsafe(no_mangle)]
unsafe extern "C" fn hodo_cali_create_configset(pairs: *const [CText; 2]) -> Option<Box<Settings>> {
    guarded(|| {
        // SAFETY: the caller's promise; no pair is read after the last one.
        let pairs = (0..).take_while(|_| !pairs.is_null()).map(|index| unsafe { pairs.add(index).read() });
        let mut settings = Box::<Settings>::default();
        for (name, value) in pairs.map_while(|[name, value]| Some((name.to_option()?, value.to_option()?))) {
            settings.set(&name, &value);
        }
        settings
    })
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_configset_set(settings: Option<&mut Settings>, name: CText, value: CText) {
    guarded(|| {
        settings?.set(&name.to_option()?, &value.to_option()?);
        Some(())
    });
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_delete_configset(settings: Option<Box<Settings>>) {
    guarded(|| drop(settings));
}
