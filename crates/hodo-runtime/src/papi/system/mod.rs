//! What a program can learn about itself and the machine. Nothing is read before it asks.
#![allow(unsafe_code)]

pub mod devices;
pub mod image;
pub mod machine;

use std::ffi::c_int;

use image::{Executable, Libraries, Map};
use machine::Machine;

use super::entry::{call, call_for};
use super::error::Code;
use super::library;
use super::pointers::{Out, Published, required};

/// The program keeps the addresses of these, so none is ever freed.
#[derive(Default)]
pub struct System {
    machine: Option<&'static Machine>,
    executable: Option<&'static Executable>,
    maps: &'static [Map],
    libraries: Option<Published<Libraries>>,
    gpus: [Option<&'static devices::Gpus>; 2],
    /// How many kinds of device `PAPI_enum_dev_type` has passed.
    kinds_passed: usize,
}

impl System {
    pub fn machine(&mut self) -> &'static Machine {
        self.machine.get_or_insert_with(|| Box::leak(Box::new(Machine::detect())))
    }

    pub fn executable(&mut self) -> &'static Executable {
        self.executable.get_or_insert_with(|| Box::leak(Box::new(Executable::find())))
    }

    /// As of now.
    pub fn libraries(&mut self) -> *const Libraries {
        let maps = image::libraries();
        if !maps.iter().map(|map| map.addresses).eq(self.maps.iter().map(|map| map.addresses)) {
            self.maps = maps.leak();
        }
        let published = self.libraries.get_or_insert_with(|| Published::new(Libraries::of(&[])));
        published.replace(Libraries::of(self.maps));
        published.address()
    }
}

#[unsafe(export_name = "hodo_PAPI_get_hardware_info")]
pub extern "C" fn get_hardware_info() -> Option<&'static machine::Info> {
    call_for(|| Ok(Some(&library::initialised()?.system.machine().info)))
}

#[unsafe(export_name = "hodo_PAPI_get_executable_info")]
extern "C" fn get_executable_info() -> Option<&'static Executable> {
    call_for(|| Ok(Some(library::initialised()?.system.executable())))
}

#[unsafe(export_name = "hodo_PAPI_get_shared_lib_info")]
extern "C" fn get_shared_lib_info() -> *const Libraries {
    call_for(|| Ok(library::initialised()?.system.libraries()))
}

/// Fills in a `PAPI_dmem_info_t`.
#[unsafe(export_name = "hodo_PAPI_get_dmem_info")]
pub extern "C" fn get_dmem_info(out: Out<[u64; 12]>) -> c_int {
    call(|| {
        let status = procfs::process::Process::myself().and_then(|process| process.status());
        let status = status.map_err(|error| Code::System.because(format!("cannot read /proc/self/status: {error}")))?;
        let fields = [
            status.vmpeak,
            status.vmsize,
            status.vmrss,
            status.vmhwm,
            status.rssfile.zip(status.rssshmem).map(|(files, anonymous)| files + anonymous),
            status.vmexe,
            status.vmlib,
            status.vmdata,
            status.vmlck,
            status.vmstk,
            Some(rustix::param::page_size() as u64),
            status.vmpte,
        ];
        // PAPI marks a field that the kernel does not give with this code.
        required(out)?.write(fields.map(|field| field.unwrap_or(Code::Invalid as u64)));
        Ok(())
    })
}
