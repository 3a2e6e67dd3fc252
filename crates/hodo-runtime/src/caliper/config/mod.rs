//! What says which channels run: the environment at the first call, and the program's ConfigManagers.

mod functions;
pub mod log;
mod manager;
pub mod properties;
pub mod startup;

pub use manager::Manager;
