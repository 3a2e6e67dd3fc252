//! AMD's GPUs as the kernel shows them to ROCm.

use std::collections::HashMap;

use rustix::fs::Access;

use crate::files::{self, Advice, Source};
use crate::{Result, Sysroot};

static ADVICE: Advice =
    Advice { absent: "it takes an AMD GPU and the amdgpu driver", forbidden: "join the render group" };

pub struct Node(HashMap<String, u64>);

impl Node {
    pub fn get(&self, property: &str) -> Option<u64> {
        self.0.get(property).copied()
    }

    /// Its PCI address, as ROCm SMI numbers them.
    pub fn pci_id(&self) -> Option<u64> {
        Some(self.get("domain").unwrap_or(0) << 32 | self.get("location_id")?)
    }
}

/// Those that this process may use, in ROCm's order.
pub fn gpus(root: &Sysroot) -> Result<Vec<Node>> {
    let directory = root.join(hodo_vendor::rocm::TOPOLOGY);
    let node = |name: &String| {
        // A job's cgroup makes the others' files unreadable.
        let text = Source::new(directory.join(name).join("properties"), &ADVICE).text().ok()?;
        let pairs = text.lines().filter_map(|line| line.split_once(' '));
        Some(Node(pairs.filter_map(|(name, value)| Some((name.into(), value.trim().parse().ok()?))).collect()))
    };
    let is_open = |minor| {
        let file = root.join(format!("dev/dri/renderD{minor}"));
        !root.join("dev/dri").exists() || rustix::fs::access(file, Access::READ_OK | Access::WRITE_OK).is_ok()
    };
    let is_usable = |node: &Node| node.get("simd_count") > Some(0) && node.get("drm_render_minor").is_none_or(is_open);
    Ok(files::list(&directory, &ADVICE)?.iter().filter_map(node).filter(is_usable).collect())
}
