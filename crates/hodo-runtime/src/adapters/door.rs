//! Lets in the clients that look for a tool's library in the environment.

use std::env;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use hodo_format::adapters::Adapter;
use hodo_record::settings;

use super::environment::{self, TOOLS};
use crate::copies;

pub struct Door {
    adapter: &'static Adapter,
    is_open: AtomicBool,
}

impl Door {
    pub const fn new(adapter: &'static Adapter) -> Self {
        Self { adapter, is_open: AtomicBool::new(false) }
    }

    /// Without a launcher it sets their variable too, but only if the user has named the adapter: the program sees that.
    pub fn open(&self) -> Result<(), String> {
        self.is_open.store(true, Relaxed);
        if env::var_os(settings::RUN).is_none() && super::is_named(self.adapter) {
            self.announce().unwrap_or_else(|reason| self.warn(&reason));
        }
        Ok(())
    }

    fn announce(&self) -> Result<(), String> {
        let variable = self.adapter.variables[0];
        if let Some(tool) = env::var_os(variable).filter(|tool| !tool.is_empty()) {
            let is_ours = environment::is_ours(&tool);
            return if is_ours { Ok(()) } else { Err(format!("{variable} names another tool, which was kept")) };
        }
        let tools =
            environment::tools().ok_or_else(|| format!("it needs the shared libhodo, with {TOOLS} beside it"))?;
        environment::add(variable, tools.as_os_str())
    }

    /// Whether a client that has come may stay.
    pub fn admits(&self) -> bool {
        if copies::has_stood_down() && env::var_os(settings::OUTPUT).is_some() {
            self.warn("the program has the static libhodo, which its clients cannot reach");
        }
        self.is_open.load(Relaxed)
    }

    fn warn(&self, reason: &str) {
        hodo_record::warn(super::not_measured(self.adapter, reason));
    }
}
