//! The power cap of an OpenPOWER system, from the OPAL firmware.

#[cfg(test)]
mod tests;

use crate::files::{Advice, Files, Gauge, Offer, Source, list, number};
use crate::{Kind, Result, Sysroot};

pub const FILES: Files = Files { name: "powercap_ppc", description: "The power cap of an OpenPOWER system", offers };

const ADVICE: Advice = Advice {
    absent: "it needs a POWER9 or later system that runs on OPAL firmware",
    forbidden: "run as root, or have an administrator make the file readable",
};

const CAPS: [[&str; 3]; 3] = [
    ["MIN_POWER", "powercap-min", "Lowest power cap that the system can keep"],
    ["MAX_POWER", "powercap-max", "Highest power cap of the system"],
    ["CURRENT_POWER", "powercap-current", "The system's power cap now; not the power that it draws"],
];

fn offers(root: &Sysroot) -> Result<Vec<Offer>> {
    let directory = root.join("sys/firmware/opal/powercap/system-powercap");
    let files = list(&directory, &ADVICE)?;
    let offer = |[name, file, description]: [&str; 3]| {
        let gauge = Gauge::parsed(Source::new(directory.join(file), &ADVICE), number);
        files.iter().any(|it| it == file).then(|| Offer::new(Kind::Level, name, description, "W", gauge))
    };
    let offers: Vec<_> = CAPS.into_iter().filter_map(offer).collect();
    if offers.is_empty() { Err(ADVICE.lacks("the firmware shows no power cap")) } else { Ok(offers) }
}
