//! Carries events from one thread to another.

use std::ops::Range;

use crate::{Event, Frame, Module, ModuleId, Sink};

enum Stored {
    Module { id: ModuleId, module: Module },
    Sample { pid: u32, tid: u32, time_ns: u64, weight_ns: u64, frames: Range<usize>, whole: bool },
    Name { pid: u32, tid: u32, name: String, exec: bool, time_ns: u64 },
    Plain(Event<'static>),
}

#[derive(Default)]
pub(super) struct Batch {
    events: Vec<Stored>,
    frames: Vec<Frame>,
}

impl Batch {
    pub fn is_empty(&self) -> bool {
        self.events.is_empty()
    }

    pub fn replay(&self, sink: &mut dyn Sink) {
        for stored in &self.events {
            sink.event(match *stored {
                Stored::Module { id, ref module } => Event::Module { id, module },
                Stored::Sample { pid, tid, time_ns, weight_ns, ref frames, whole } => {
                    Event::Sample { pid, tid, time_ns, weight_ns, frames: &self.frames[frames.clone()], whole }
                }
                Stored::Name { pid, tid, ref name, exec, time_ns } => Event::Name { pid, tid, name, exec, time_ns },
                Stored::Plain(event) => event,
            });
        }
    }
}

impl Sink for Batch {
    fn event(&mut self, event: Event<'_>) {
        self.events.push(match event {
            Event::Module { id, module } => Stored::Module { id, module: module.clone() },
            Event::Sample { pid, tid, time_ns, weight_ns, frames, whole } => {
                let start = self.frames.len();
                self.frames.extend_from_slice(frames);
                Stored::Sample { pid, tid, time_ns, weight_ns, frames: start..self.frames.len(), whole }
            }
            Event::Name { pid, tid, name, exec, time_ns } => {
                Stored::Name { pid, tid, name: name.into(), exec, time_ns }
            }
            Event::Spawn { pid, tid, parent_pid, parent_tid, time_ns } => {
                Stored::Plain(Event::Spawn { pid, tid, parent_pid, parent_tid, time_ns })
            }
            Event::Exit { pid, tid, time_ns } => Stored::Plain(Event::Exit { pid, tid, time_ns }),
            Event::Lost { samples, cause } => Stored::Plain(Event::Lost { samples, cause }),
        });
    }
}
