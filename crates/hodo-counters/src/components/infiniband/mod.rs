//! The counters of the active InfiniBand and other RDMA ports, from sysfs.

#[cfg(test)]
mod tests;

use std::path::Path;

use crate::files::{Advice, Files, Gauge, Offer, Source, list, number};
use crate::{Kind, Result, Sysroot};

pub const FILES: Files = Files { name: "infiniband", description: "Traffic and errors of InfiniBand ports", offers };

const ADVICE: Advice = Advice {
    absent: "it needs an adapter whose driver is loaded and whose link is up (ibstat)",
    forbidden: "run as root, or have an administrator make the counters readable",
};

/// The standard counters: file, bits and meaning. Each stops at its highest value.
const STANDARD: [(&str, u32, &str); 21] = [
    ("port_rcv_data", 32, "Data received"),
    ("port_xmit_data", 32, "Data sent"),
    ("port_rcv_packets", 32, "Packets received"),
    ("port_xmit_packets", 32, "Packets sent"),
    ("port_xmit_wait", 32, "Ticks in which data waited to be sent"),
    ("unicast_rcv_packets", 64, "Unicast packets received"),
    ("unicast_xmit_packets", 64, "Unicast packets sent"),
    ("multicast_rcv_packets", 64, "Multicast packets received"),
    ("multicast_xmit_packets", 64, "Multicast packets sent"),
    ("symbol_error", 16, "Minor errors on the physical lanes"),
    ("link_error_recovery", 8, "Recoveries of the link from errors"),
    ("link_downed", 8, "Failed recoveries that took the link down"),
    ("port_rcv_errors", 16, "Faulty packets received"),
    ("port_rcv_remote_physical_errors", 16, "Packets received that were marked as bad"),
    ("port_rcv_switch_relay_errors", 16, "Packets received that could not be forwarded"),
    ("port_xmit_discards", 16, "Packets not sent because the port was down or congested"),
    ("port_xmit_constraint_errors", 8, "Packets not sent because of a partition or filter"),
    ("port_rcv_constraint_errors", 8, "Packets discarded because of a partition or filter"),
    ("local_link_integrity_errors", 4, "Times that physical errors passed their threshold"),
    ("excessive_buffer_overrun_errors", 4, "Times that buffer overruns passed their threshold"),
    ("VL15_dropped", 16, "Management packets dropped"),
];

/// The four traffic counters have 64 bits on a port that has this file.
const MARK_OF_WIDE_COUNTERS: &str = "unicast_rcv_packets";
/// PAPI gives these of the standard counters the suffix of the extended ones.
const NAMED_AS_EXTENDED: [&str; 3] = ["port_rcv_data", "port_rcv_packets", "port_xmit_data"];
/// A setting among the driver's counters.
const NO_COUNTER: &str = "lifespan";
const BYTES_PER_WORD: f64 = 4.0;

fn offers(root: &Sysroot) -> Result<Vec<Offer>> {
    let class = root.join("sys/class/infiniband");
    let mut offers = Vec::new();
    for adapter in list(&class, &ADVICE)? {
        let ports = class.join(&adapter).join("ports");
        for port in list(&ports, &ADVICE).unwrap_or_default() {
            let directory = ports.join(&port);
            if Source::new(directory.join("state"), &ADVICE).text()?.starts_with('4') {
                offer_port(&directory, &format!("{adapter}_{port}"), &mut offers);
            }
        }
    }
    if offers.is_empty() { Err(ADVICE.lacks("no InfiniBand port is active and has counters")) } else { Ok(offers) }
}

fn offer_port(directory: &Path, port: &str, offers: &mut Vec<Offer>) {
    let mut extended = Vec::new();
    for group in ["counters_ext", "hw_counters"].map(|group| directory.join(group)) {
        for file in list(&group, &ADVICE).unwrap_or_default() {
            if file != NO_COUNTER && !extended.contains(&file) {
                offers.push(offer(format!("{port}_ext:{file}"), port, &group, &file, 64));
                extended.push(file);
            }
        }
    }
    let group = directory.join("counters");
    let files = list(&group, &ADVICE).unwrap_or_default();
    let is_wide = files.iter().any(|file| file == MARK_OF_WIDE_COUNTERS);
    for file in &files {
        let is_traffic = file.ends_with("_data") || file.ends_with("_packets");
        let bits = standard(file).filter(|_| !(is_wide && is_traffic)).map_or(64, |(_, bits, _)| bits);
        let plain = format!("{port}:{file}");
        offers.push(if NAMED_AS_EXTENDED.contains(&file.as_str()) && !extended.contains(file) {
            offer(format!("{port}_ext:{file}"), port, &group, file, bits).also_named(Some(plain))
        } else {
            offer(plain, port, &group, file, bits)
        });
    }
}

fn standard(file: &str) -> Option<(&'static str, u32, &'static str)> {
    STANDARD.into_iter().find(|&(name, ..)| name == file.trim_end_matches("_64"))
}

fn offer(name: String, port: &str, group: &Path, file: &str, bits: u32) -> Offer {
    let ceiling = u64::MAX >> (64 - bits);
    let gauge = Gauge::parsed(Source::new(group.join(file), &ADVICE), move |content| match number(content)? {
        value if value == ceiling => {
            Err(format!("has stopped at {ceiling}; an administrator can reset it (perfquery -R)"))
        }
        value => Ok(value),
    });
    let meaning = standard(file).map_or_else(|| format!("The driver's counter {file}"), |(.., meaning)| meaning.into());
    let description = format!("{meaning} on {port}");
    if file.starts_with("port_rcv_data") || file.starts_with("port_xmit_data") {
        Offer::new(Kind::Sum, name, description, "bytes", gauge).scaled(BYTES_PER_WORD).noting("One count is 4 bytes.")
    } else {
        Offer::new(Kind::Sum, name, description, "", gauge)
    }
}
