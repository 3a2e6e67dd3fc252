//! A process's I/O as the kernel accounts for it, from `/proc/PID/io`.

mod account;
#[cfg(test)]
mod tests;

use self::account::{Account, FIELDS};
use crate::files::{self, Total};
use crate::{Component, Event, Options, Reader, Reading, Result, Scope, Sysroot, Target};

const NAME: &str = "io";

pub struct Io(pub Sysroot);

impl Component for Io {
    fn name(&self) -> &'static str {
        NAME
    }

    fn description(&self) -> &'static str {
        "The process's I/O, as the kernel accounts for it"
    }

    fn events(&self) -> Result<Vec<Event>> {
        Account::of(&self.0, Target::Process)?.read()?;
        let event = |field: &account::Field| Event {
            unit: field.unit.into(),
            note: "A child's I/O is added when it is reaped.".into(),
            ..Event::new(NAME, format!("{NAME}:::{}", field.name), field.description, Scope::Process)
        };
        Ok(FIELDS.iter().map(event).collect())
    }

    fn open(&self, events: &[Event], options: &Options) -> Result<Box<dyn Reader>> {
        files::refuse_overflows(NAME, options)?;
        let field = |event: &Event| {
            let field = FIELDS.iter().position(|field| field.name == event.short_name());
            Ok((field.ok_or_else(|| files::no_such(event))?, Total::default()))
        };
        let fields = events.iter().map(field).collect::<Result<_>>()?;
        let mut account = Account::of(&self.0, options.target)?;
        account.read()?;
        let own_pid = (!matches!(options.target, Target::Attached(_))).then(std::process::id);
        Ok(Box::new(IoReader { account, fields, own_pid }))
    }
}

struct IoReader {
    account: Account,
    fields: Vec<(usize, Total)>,
    /// The process that read last, if the account is the reader's own. A forked child's starts from zero.
    own_pid: Option<u32>,
}

impl Reader for IoReader {
    fn read(&mut self, readings: &mut [Reading]) -> Result<()> {
        if let Some(pid) = self.own_pid.as_mut().filter(|pid| **pid != std::process::id()) {
            *pid = std::process::id();
            self.fields.iter_mut().for_each(|(_, total)| total.restart());
        }
        let values = self.account.read()?;
        for (reading, (field, total)) in readings.iter_mut().zip(&mut self.fields) {
            *reading = Reading { count: total.hold(values[*field]), ..Reading::default() };
        }
        Ok(())
    }
}
