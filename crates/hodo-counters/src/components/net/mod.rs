//! Traffic of the network interfaces, from `/proc/net/dev`.

#[cfg(test)]
mod tests;

use hodo_text::printable;

use crate::files::{Advice, Files, Gauge, Offer, Parsed, Source, number, words};
use crate::{Kind, Result, Sysroot};

pub const FILES: Files = Files { name: "net", description: "Traffic of the network interfaces", offers };

/// In the file's order.
const COLUMNS: [(&str, &str); 16] = [
    ("rx:bytes", "Bytes received"),
    ("rx:packets", "Packets received"),
    ("rx:errors", "Faulty packets received"),
    ("rx:dropped", "Received packets that were dropped"),
    ("rx:fifo", "Overruns of the receive queue"),
    ("rx:frame", "Received packets with a wrong length, checksum or alignment"),
    ("rx:compressed", "Compressed packets received"),
    ("rx:multicast", "Multicast packets received"),
    ("tx:bytes", "Bytes sent"),
    ("tx:packets", "Packets sent"),
    ("tx:errors", "Failures to send"),
    ("tx:dropped", "Packets dropped before sending"),
    ("tx:fifo", "Underruns of the send queue"),
    ("tx:colls", "Collisions while sending"),
    ("tx:carrier", "Losses of the carrier while sending"),
    ("tx:compressed", "Compressed packets sent"),
];

fn offers(root: &Sysroot) -> Result<Vec<Offer>> {
    let source = Source::new(root.join("proc/net/dev"), &Advice::PROC);
    let interfaces = source.parse(|content| {
        let names: Vec<_> = rows(content).map(|(name, _)| name.to_vec()).collect();
        if names.is_empty() { Err("lists no interface".into()) } else { Ok(names) }
    })?;
    let mut offers = Vec::new();
    for interface in interfaces {
        let shown = String::from_utf8_lossy(&interface);
        for (column, (name, description)) in COLUMNS.into_iter().enumerate() {
            let interface = interface.clone();
            let gauge = Gauge::parsed(source.clone(), move |content| cell(content, &interface, column));
            let unit = if name.ends_with("bytes") { "bytes" } else { "" };
            offers.push(Offer::new(
                Kind::Sum,
                format!("{shown}:{name}"),
                format!("{description} on {shown}"),
                unit,
                gauge,
            ));
        }
    }
    Ok(offers)
}

/// Each interface's name and numbers. The heading has no colon, and a long number may touch it.
fn rows(content: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    content.split(|&byte| byte == b'\n').filter_map(|line| {
        let colon = line.iter().rposition(|&byte| byte == b':')?;
        Some((line[..colon].trim_ascii(), &line[colon + 1..]))
    })
}

fn cell(content: &[u8], interface: &[u8], column: usize) -> Parsed<u64> {
    let row = rows(content).find(|&(name, _)| name == interface);
    let lost = || format!("no longer lists the interface {}", printable(&String::from_utf8_lossy(interface)));
    number(words(row.ok_or_else(lost)?.1).nth(column).unwrap_or_default())
}
