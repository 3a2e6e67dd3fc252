//! What a rewritten binary holds: the functions to measure when it loads.

use serde::{Deserialize, Serialize};

use crate::Function;

/// The type of the program header that points to the plan: `hodo` in ASCII, which is in the range for systems.
pub const SEGMENT: u32 = u32::from_be_bytes(*b"hodo");

/// See the module. The variants are the format's versions: add new ones at the end.
#[derive(Serialize, Deserialize)]
enum Stored {
    First(Plan),
}

/// See the module.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    /// What to measure.
    pub functions: Vec<Function>,
    /// What each report should say about the functions that were asked for and are missing.
    pub warnings: Vec<String>,
}

impl Plan {
    /// The bytes to store.
    pub fn encode(self) -> Vec<u8> {
        postcard::to_allocvec(&Stored::First(self)).expect("every list has a known length")
    }

    /// Nothing if a later hodo wrote the bytes.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(bytes).ok().map(|Stored::First(plan)| plan)
    }
}
