//! The GPUs, as the SDK knows them.

use std::ffi::{CStr, c_char, c_void};

use super::Sdk;

const LAYOUT_0: u32 = 1;
const GPU: u32 = 2;

/// The start of `rocprofiler_agent_v0_t`.
#[repr(C)]
pub(super) struct Agent {
    size: u64,
    id: u64,
    kind: u32,
    properties: [u32; 57],
    architecture: *const c_char,
    vendor: *const c_char,
    product: *const c_char,
    model: *const c_char,
    nodes: [u32; 2],
    index_in_kind: u32,
}

pub(super) type Callback = unsafe extern "C" fn(u32, *const &Agent, usize, *mut c_void) -> u32;

/// One GPU.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gpu {
    /// The SDK's id for it.
    pub agent: u64,
    /// Its place among those that the process may open, whatever `HIP_VISIBLE_DEVICES` says.
    pub index: u32,
    /// The product, or else the architecture.
    pub name: String,
}

impl Sdk {
    /// It needs neither a tool nor a running HSA.
    pub fn gpus(&self) -> Result<Vec<Gpu>, String> {
        let mut gpus = Vec::<Gpu>::new();
        // SAFETY: the callback gets the list, and the SDK refuses if its agents are smaller than ours.
        let status = unsafe { (self.functions.agents)(LAYOUT_0, collect, size_of::<Agent>(), (&raw mut gpus).cast()) };
        self.check("list the GPUs", status).map(|()| gpus)
    }
}

unsafe extern "C" fn collect(_: u32, agents: *const &Agent, count: usize, gpus: *mut c_void) -> u32 {
    // SAFETY: there are so many agents, their texts are null or terminated, and the list is that from above.
    unsafe {
        let text = |text: *const c_char| text.as_ref().map(|text| CStr::from_ptr(text)).filter(|it| !it.is_empty());
        for agent in (0..count).map(|index| agents.add(index).read()).filter(|agent| agent.kind == GPU) {
            let name = text(agent.product).or(text(agent.architecture)).unwrap_or_default().to_string_lossy().into();
            (*gpus.cast::<Vec<Gpu>>()).push(Gpu { agent: agent.id, index: agent.index_in_kind, name });
        }
    }
    0
}
