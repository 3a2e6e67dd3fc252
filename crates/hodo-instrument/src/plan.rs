//! What a rewritten binary holds: the functions to measure when it loads.

use serde::{Deserialize, Serialize};

use crate::Function;

/// The type of the program header that points to the plan: `hodo` in ASCII, which is in the range for systems.
pub const SEGMENT: u32 = u32::from_be_bytes(*b"hodo");

/// Tells a plan from the zeros that `strip` leaves of it.
const MAGIC: &[u8] = b"plan";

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
        postcard::to_extend(&Stored::First(self), MAGIC.to_vec()).expect("every list has a known length")
    }

    /// Reads the stored bytes, or says why it cannot.
    pub fn decode(bytes: &[u8]) -> Result<Self, &'static str> {
        let body = bytes.strip_prefix(MAGIC).ok_or("its list of functions is gone, as after `strip`")?;
        postcard::from_bytes(body)
            .map(|Stored::First(plan)| plan)
            .map_err(|_| "a later hodo wrote its list of functions")
    }
}
