//! The lines about the machine that start each listing.

use hodo_counters::CoreCounters;
use hodo_counters::hardware::Hardware;

use super::Session;

/// The release of PAPI whose commands these follow.
const VERSION: &str = "7.2.0.0";
/// The most events that hodo's libpapi takes in one set.
const MOST_MULTIPLEXED: usize = 512;

fn known(value: Option<impl ToString>) -> String {
    value.map_or("unknown".into(), |value| value.to_string())
}

fn coded(name: Option<&str>, code: Option<u32>) -> String {
    known(name) + &code.map(|code| format!(" ({code}, {code:#x})")).unwrap_or_default()
}

fn each(all: Option<u32>, groups: Option<u32>) -> String {
    known(all.zip(groups).and_then(|(all, groups)| all.checked_div(groups)))
}

impl Session {
    pub(super) fn banner(&mut self, title: &str) {
        let hardware = Hardware::detect(&self.root);
        let identity = hardware.family.zip(hardware.model).zip(hardware.stepping).map(|((family, model), step)| {
            format!("Family/Model/Stepping {family}/{model}/{step}, {family:#04x}/{model:#04x}/{step:#04x}")
        });
        let present_mhz = hardware.mhz.map(|mhz| mhz as u32);
        let nodes = Some(hardware.nodes.len() as u32).filter(|&nodes| nodes > 0);
        let system = rustix::system::uname();
        let counters = CoreCounters::probe(&self.catalog, &self.root);
        let yes = |is_so: bool| String::from(if is_so { "yes" } else { "no" });
        let mut rows = vec![
            ("PAPI version", VERSION.into()),
            ("Operating system", format!("Linux {}", system.release().to_string_lossy())),
            ("Vendor string and code", coded(hardware.vendor.as_deref(), hardware.vendor_code())),
            ("Model string and code", coded(hardware.model_name.as_deref(), hardware.model)),
            ("CPU revision", known(hardware.revision.or(hardware.stepping).map(|it| format!("{it}.000000")))),
            ("CPUID", known(identity)),
            ("CPU Max MHz", known(hardware.max_mhz.or(present_mhz))),
            ("CPU Min MHz", known(hardware.min_mhz.or(present_mhz))),
            ("Total cores", known(hardware.threads)),
            ("SMT threads per core", each(hardware.threads, hardware.cores)),
            ("Cores per socket", each(hardware.cores, hardware.sockets)),
            ("Sockets", known(hardware.sockets)),
            ("Cores per NUMA region", each(hardware.threads, nodes)),
            ("NUMA regions", known(nodes)),
            ("Running in a VM", yes(hardware.hypervisor.is_some())),
        ];
        rows.extend(hardware.hypervisor.map(|name| ("VM Vendor", name)));
        rows.extend([
            ("Number Hardware Counters", counters.count.to_string()),
            ("Max Multiplex Counters", MOST_MULTIPLEXED.to_string()),
            ("Fast counter read (rdpmc)", yes(counters.read_in_user_space)),
        ]);
        self.text.push(title);
        self.text.rule("-");
        rows.iter().for_each(|(label, value)| self.text.push(format!("{label:25}: {value}")));
        self.text.rule("-");
        self.text.push("");
    }
}
