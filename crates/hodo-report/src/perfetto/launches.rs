//! Marks launches on their threads. That of a graph has many operations, and its flow passes through them in turn.

use std::io;

use foldhash::HashMap;

use super::fields::event;
use super::packets::{Packets, Place, Uuid};

/// The flows of launches count from here, above those of messages.
const FIRST_FLOW: u64 = 1 << 63;
/// A launch's operations are delivered close together. One that comes after so many others marks its launch again.
const MOST_REMEMBERED: usize = 1 << 12;

#[derive(Default)]
pub struct Launches {
    /// By track and time.
    flows: HashMap<(Uuid, u64), u64>,
    count: u64,
}

impl Launches {
    /// The flow of the launch at this time on this track.
    pub fn flow(&mut self, packets: &mut Packets<'_>, uuid: Uuid, ns: u64) -> io::Result<u64> {
        if let Some(&known) = self.flows.get(&(uuid, ns)) {
            return Ok(known);
        }
        if self.flows.len() == MOST_REMEMBERED {
            self.flows.clear();
        }
        let (flow, label) = (FIRST_FLOW + self.count, packets.label("launch", "launch"));
        self.count += 1;
        self.flows.insert((uuid, ns), flow);
        packets.event((Place::Track(uuid), ns), event::INSTANT, Some(label), |it| _ = it.fixed(event::FLOW, flow))?;
        Ok(flow)
    }
}
