//! The code in the sampled processes: what is mapped where, and the walk from registers to frames.

mod generated;
mod image;
mod library;
mod process_memory;
mod space;
mod walk;

pub(crate) use image::Image;
pub(crate) use space::AddressSpace;
pub(crate) use walk::{Snapshot, Walker};
