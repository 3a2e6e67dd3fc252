//! The client's side, toward the tool in `NVTX_INJECTION64_PATH`.
#![allow(unsafe_code)]

use std::ffi::c_char;
use std::sync::atomic::Ordering::Acquire;

use hodo_format::adapters::NVTX;
use hodo_record::Attribute;

use super::*;
use crate::adapters::forward::{self, Range, Sender};
use crate::adapters::memo::Memo;
use crate::adapters::symbols;

const VERSION: u16 = 3;
const VERSION_INFO: u32 = 3;
const ARGB: i32 = 1;
const COLOURS: [u32; 8] = [0x2f7ed8, 0xe8862e, 0x3fa34d, 0xd1495b, 0x8e6bbf, 0x17a2b8, 0xc9a227, 0xd56fb3];

/// How many numbers each module has. A tool may fill any slot, also of the functions that hodo never calls.
const COUNTS: [usize; 7] = [0, 16, 9, 15, 7, 16, 7];
const MOST: usize = 16;

static SLOTS: [[AtomicUsize; MOST]; COUNTS.len()] = [const { [const { AtomicUsize::new(0) }; MOST] }; COUNTS.len()];
/// Each ends with a null.
static TABLES: [[Option<&AtomicUsize>; MOST + 1]; COUNTS.len()] = {
    let (mut tables, mut index) = ([[None; MOST + 1]; COUNTS.len()], 0);
    while index < MOST * COUNTS.len() {
        let (module, number) = (index / MOST, index % MOST);
        if 0 < number && number < COUNTS[module] {
            tables[module][number] = Some(&SLOTS[module][number]);
        }
        index += 1;
    }
    tables
};

/// `NvtxExportTableVersionInfo`.
#[repr(C)]
struct VersionInfo {
    size: usize,
    version: u32,
    reserved: u32,
    hear_version: extern "C" fn(u32),
}

extern "C" fn get_table(id: u32) -> *const c_void {
    extern "C" fn ignore(_: u32) {}
    static OWN_CALLBACKS: Callbacks = Callbacks { size: size_of::<Callbacks>(), get_module };
    static OWN_VERSION: VersionInfo =
        VersionInfo { size: size_of::<VersionInfo>(), version: VERSION as u32, reserved: 0, hear_version: ignore };
    match id {
        CALLBACKS => (&raw const OWN_CALLBACKS).cast(),
        VERSION_INFO => (&raw const OWN_VERSION).cast(),
        _ => std::ptr::null(),
    }
}

extern "C" fn get_module(module: c_int, table: Option<&mut Table>, count: Option<&mut c_uint>) -> c_int {
    let Some(&known) = COUNTS.get(module as usize).filter(|&&known| known > 0) else { return 0 };
    table.into_iter().for_each(|table| *table = TABLES[module as usize].as_ptr());
    count.into_iter().for_each(|count| *count = known as c_uint);
    1
}

/// A tool may change a slot at any time, and clear it when it ends.
///
/// # Safety
/// `F` is a pointer to that function of NVTX's.
unsafe fn function<F: Copy>((module, number): Slot) -> Option<F> {
    // SAFETY: the caller's promise.
    unsafe { symbols::function_at(SLOTS[module as usize][number].load(Acquire)) }
}

pub fn connect() -> Result<Box<dyn Sender>, String> {
    let library = forward::open_tool(&NVTX, "`nsys profile`")?;
    type Initialise = unsafe extern "C" fn(GetExportTable) -> c_int;
    // SAFETY: the type is that of NVTX's headers, and the tables last for ever.
    let status = unsafe {
        library.function::<Initialise>(c"InitializeInjectionNvtx2").map_err(|why| why.to_string())?(get_table)
    };
    if status == 0 { Err(format!("{library} has declined")) } else { Ok(Box::new(Tool { domains: Memo::new() })) }
}

struct Tool {
    /// By attribute. Null is the default domain.
    domains: Memo<usize>,
}

impl Tool {
    fn domain(&self, attribute: &Attribute) -> usize {
        *self.domains.get(attribute.id as usize, || {
            let name = forward::terminated(attribute.definition.name.as_bytes());
            // SAFETY: the type is that of NVTX's headers.
            unsafe {
                let create = function::<unsafe extern "C" fn(*const c_char) -> usize>(DOMAIN_CREATE_A);
                create.filter(|_| !forward::nests(attribute)).map_or(0, |create| create(name.as_ptr()))
            }
        })
    }
}

impl Sender for Tool {
    fn begin(&self, range: &Range<'_>) -> u64 {
        // A hash gives a name the same colour in every rank and run.
        let coloured =
            if range.colours_name { range.name.to_bytes() } else { range.attribute.definition.name.as_bytes() };
        let hash = coloured.iter().fold(0_usize, |hash, &byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
        let event = Event {
            version: VERSION,
            size: size_of::<Event>() as u16,
            category: 0,
            colour_type: ARGB,
            colour: 0xff00_0000 | COLOURS[hash % COLOURS.len()],
            payload_type: 0,
            reserved: 0,
            payload: 0,
            message_type: ASCII,
            message: range.name.as_ptr().cast(),
        };
        // SAFETY: the types are those of NVTX's headers, and the arguments outlast the calls.
        unsafe {
            match self.domain(range.attribute) {
                0 => {
                    function::<unsafe extern "C" fn(&Event) -> c_int>(PUSH_EX).map(|push| push(&event)).or_else(|| {
                        function::<unsafe extern "C" fn(*const c_void) -> c_int>(PUSH_A).map(|push| push(event.message))
                    })
                }
                domain => function::<unsafe extern "C" fn(usize, &Event) -> c_int>(DOMAIN_PUSH_EX)
                    .map(|it| it(domain, &event)),
            }
        };
        0
    }

    fn end(&self, attribute: &'static Attribute, _: u64) {
        // SAFETY: the types are those of NVTX's headers.
        unsafe {
            match self.domain(attribute) {
                0 => function::<unsafe extern "C" fn() -> c_int>(POP).map(|pop| pop()),
                domain => function::<unsafe extern "C" fn(usize) -> c_int>(DOMAIN_POP).map(|pop| pop(domain)),
            }
        };
    }
}
