//! The machine in words. What is unknown is left out.

use hodo_counters::hardware::{Cache, Content, Hardware, Node, Tlb};
use hodo_text::counted;

use super::Page;

pub fn show(page: &mut Page, hardware: &Hardware) {
    let numbers = [
        ("family", hardware.family),
        ("model", hardware.model),
        ("stepping", hardware.stepping),
        ("revision", hardware.revision),
    ];
    let clock = [
        hardware.min_mhz.map(|mhz| format!("at least {mhz} MHz")),
        hardware.max_mhz.map(|mhz| format!("at most {mhz} MHz")),
        hardware.mhz.map(|mhz| format!("now {mhz:.0} MHz")),
    ];
    let facts = [
        ("CPU", list([hardware.model_name.clone(), hardware.vendor.clone(), Some(hardware.architecture.clone())])),
        ("Identity", list(numbers.map(|(label, number)| number.map(|number| format!("{label} {number}"))))),
        ("Topology", topology(hardware)),
        ("Clock", list(clock)),
        ("Hypervisor", list([hardware.hypervisor.clone()])),
        ("Memory", list([hardware.memory_bytes.map(size)])),
    ];
    let rows = facts.into_iter().map(|(label, text)| [label.into(), text]).chain(hardware.nodes.iter().map(node));
    let rows = rows.chain(hardware.caches.iter().map(cache)).chain(hardware.tlbs.iter().map(tlb));
    page.table("Hardware", rows.filter(|[_, text]| !text.is_empty()));
}

pub fn headline(hardware: &Hardware) -> String {
    let name = hardware.model_name.as_ref().or(hardware.vendor.as_ref()).unwrap_or(&hardware.architecture);
    let guest = hardware.hypervisor.as_ref().map(|_| "virtual".into());
    list([Some(name.clone()), Some(topology(hardware)).filter(|text| !text.is_empty()), guest])
}

fn topology(hardware: &Hardware) -> String {
    let levels = [(hardware.sockets, "socket"), (hardware.cores, "core"), (hardware.threads, "thread")];
    list(levels.map(|(number, noun)| number.map(|number| counted(number, noun))))
}

fn node(node: &Node) -> [String; 2] {
    let cpus = if node.cpus.is_empty() { "no CPUs".into() } else { format!("CPUs {}", ranges(&node.cpus)) };
    [format!("NUMA node {}", node.id), list([node.memory_bytes.map(size), Some(cpus)])]
}

fn cache(cache: &Cache) -> [String; 2] {
    let facts = [
        cache.bytes.map(size),
        cache.line_bytes.map(|bytes| format!("lines of {bytes} bytes")),
        cache.ways.map(|ways| format!("{ways}-way")),
        cache.shared_by.map(|cpus| format!("for {}", counted(cpus, "thread"))),
    ];
    [format!("L{} {}cache", cache.level, content(cache.content)), list(facts)]
}

fn tlb(tlb: &Tlb) -> [String; 2] {
    let pages: Vec<_> = tlb.page_bytes.iter().copied().map(size).collect();
    let ways =
        tlb.ways.map(|ways| if ways == tlb.entries { "fully associative".into() } else { format!("{ways}-way") });
    let entries = format!("{} pages of {}", tlb.entries, pages.join(" or "));
    [format!("L{} {}TLB", tlb.level, content(tlb.content)), list([Some(entries), ways])]
}

fn content(content: Content) -> &'static str {
    match content {
        Content::Data => "data ",
        Content::Instruction => "code ",
        Content::Unified => "",
    }
}

fn list(facts: impl IntoIterator<Item = Option<String>>) -> String {
    facts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// A cache's size comes out exact.
fn size(bytes: u64) -> String {
    let units = [(1_u64 << 30, "GiB"), (1 << 20, "MiB")];
    let (unit, name) = units.into_iter().find(|&(unit, _)| bytes >= unit).unwrap_or((1 << 10, "KiB"));
    format!("{} {name}", (bytes as f64 / unit as f64 * 100.0).round() / 100.0)
}

fn ranges(cpus: &[u32]) -> String {
    let range = |run: &[u32]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    cpus.chunk_by(|cpu, next| cpu.checked_add(1) == Some(*next)).map(range).collect::<Vec<_>>().join(",")
}
