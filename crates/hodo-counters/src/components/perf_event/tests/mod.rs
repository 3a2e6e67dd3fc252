//! Tests on made-up sysfs trees and a simulated kernel. Those on the real one are in the crate's `tests`.

mod counting;
mod names;
mod simulator;
pub mod trees;

use self::simulator::Simulator;
use self::trees::Tree;
use super::*;

fn component(tree: &Tree, kernel: &Simulator) -> PerfEvent<Simulator> {
    PerfEvent { machine: Machine::new(&tree.root()), kernel: kernel.clone(), tables: OnceLock::new() }
}
