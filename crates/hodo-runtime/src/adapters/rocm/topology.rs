//! The kernel driver's list of processors. roctracer names a GPU by its place there, after the CPUs.

use std::fs;

use hodo_counters::Sysroot;

#[derive(Debug, PartialEq)]
pub struct Node {
    /// Its place among the nodes that this process may read, as a container hides some.
    pub number: u32,
    /// Its place among the GPUs.
    pub index: u32,
    pub name: String,
}

pub fn gpus(root: &Sysroot) -> Vec<Node> {
    let nodes = root.join(hodo_vendor::rocm::TOPOLOGY);
    let directories = (0..).map(|number| nodes.join(number.to_string())).take_while(|node| node.exists());
    let readable = directories.filter_map(|node| fs::read_to_string(node.join("properties")).ok());
    let gpus = (0..).zip(readable).filter(|(_, properties)| property(properties, "simd_count") > 0);
    (0..).zip(gpus).map(|(index, (number, properties))| Node { number, index, name: name(root, &properties) }).collect()
}

fn property(properties: &str, key: &str) -> u32 {
    properties.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(' ')?.parse().ok()).unwrap_or(0)
}

/// The product, or else the architecture.
fn name(root: &Sysroot, properties: &str) -> String {
    let (minor, target) = (property(properties, "drm_render_minor"), property(properties, "gfx_target_version"));
    match fs::read_to_string(root.join(format!("sys/class/drm/renderD{minor}/device/product_name"))) {
        Ok(product) if !product.trim().is_empty() => product.trim().into(),
        _ => format!("gfx{}{:x}{:x}", target / 10_000, target / 100 % 100, target % 100),
    }
}
