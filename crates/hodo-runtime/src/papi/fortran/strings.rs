//! The subroutines with character arguments. Those are padded with blanks, and their lengths follow all other arguments.
#![allow(unsafe_code)]

use std::borrow::Cow;
use std::ffi::c_int;

use crate::papi::entry::call;
use crate::papi::error::{self, Result};
use crate::papi::events::{self, info};
use crate::papi::pointers::Array;
use crate::papi::sets::calls as sets;
use crate::papi::system::{self, devices};
use crate::papi::{high_level, library, options};

type Characters = Array<u8>;

/// Some compilers pass 32 bits and some 64; the low half is in the same place.
type Length = u32;

/// Without the padding, or a terminator that was meant for C.
fn trimmed(characters: &mut Characters, length: Length) -> &[u8] {
    let all = characters.of(length as usize).unwrap_or_default();
    let text = all.split(|&byte| byte == 0).next().unwrap_or_default();
    &text[..text.iter().rposition(|&byte| byte != b' ').map_or(0, |last| last + 1)]
}

fn text(characters: &mut Characters, length: Length) -> Cow<'_, str> {
    String::from_utf8_lossy(trimmed(characters, length))
}

fn pad(text: &[u8], mut characters: Characters, length: Length) {
    let padded = text.iter().copied().chain(std::iter::repeat(b' '));
    characters.of(length as usize).unwrap_or_default().iter_mut().zip(padded).for_each(|(place, byte)| *place = byte);
}

#[unsafe(no_mangle)]
extern "C" fn hodo_papif_perror(mut prefix: Characters, length: Length) {
    let _shield = hodo_record::Shield::raise();
    error::print_latest(&text(&mut prefix, length));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_papif_add_named_event(set: &c_int, mut name: Characters, status: &mut c_int, length: Length) {
    *status = call(|| sets::add_named(*set, &text(&mut name, length)));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_papif_remove_named_event(set: &c_int, mut name: Characters, status: &mut c_int, length: Length) {
    *status = call(|| sets::remove_named(*set, &text(&mut name, length)));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_papif_query_named_event(mut name: Characters, status: &mut c_int, length: Length) {
    *status = call(|| events::query_named(&text(&mut name, length)));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_papif_event_name_to_code(
    mut name: Characters,
    code: &mut c_int,
    status: &mut c_int,
    length: Length,
) {
    *status = call(|| events::code_of(&text(&mut name, length)).map(|found| *code = found));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_papif_event_code_to_name(code: &c_int, name: Characters, status: &mut c_int, length: Length) {
    *status = call(|| library::lock().name_of(*code).map(|found| pad(found.as_bytes(), name, length)));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_papif_get_event_info(
    code: &c_int,
    symbol: Characters,
    long: Characters,
    short: Characters,
    count: &mut c_int,
    note: Characters,
    _flags: *const c_int,
    status: &mut c_int,
    symbol_length: Length,
    long_length: Length,
    short_length: Length,
    note_length: Length,
) {
    *status = call(|| {
        let info = info::describe(*code)?;
        pad(info.symbol.bytes(), symbol, symbol_length);
        pad(info.long_description.bytes(), long, long_length);
        pad(info.short_description.bytes(), short, short_length);
        pad(info.note.bytes(), note, note_length);
        *count = info.term_count;
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "C" fn hodo_papif_get_exe_info(
    path: Characters,
    name: Characters,
    text_start: &mut usize,
    text_end: &mut usize,
    data_start: &mut usize,
    data_end: &mut usize,
    bss_start: &mut usize,
    bss_end: &mut usize,
    status: &mut c_int,
    path_length: Length,
    name_length: Length,
) {
    *status = call(|| {
        let executable = library::initialised()?.system.executable();
        pad(executable.path.bytes(), path, path_length);
        pad(executable.map.name.bytes(), name, name_length);
        [*text_start, *text_end, *data_start, *data_end, *bss_start, *bss_end] = executable.map.addresses;
        Ok(())
    });
}

/// It has no status, so before `PAPIF_library_init` all is zero or blank.
#[unsafe(no_mangle)]
extern "C" fn hodo_papif_get_hardware_info(
    cpus_per_node: &mut u32,
    nodes: &mut u32,
    cpus: &mut u32,
    vendor: &mut u32,
    vendor_name: Characters,
    model: &mut u32,
    model_name: Characters,
    revision: &mut f32,
    mhz: &mut f32,
    vendor_length: Length,
    model_length: Length,
) {
    let unknown = Default::default();
    let info = system::get_hardware_info().unwrap_or(&unknown);
    (*cpus_per_node, *nodes, *cpus, *vendor, *model) =
        (info.cpus_per_node, info.nodes, info.cpus, info.vendor, info.model);
    (*revision, *mhz) = (info.revision, info.cpu_max_mhz as f32);
    pad(info.vendor_name.bytes(), vendor_name, vendor_length);
    pad(info.model_name.bytes(), model_name, model_length);
}

#[unsafe(no_mangle)]
extern "C" fn hodo_papif_get_preload(variable: Characters, status: &mut c_int, length: Length) {
    pad(options::PRELOAD_VARIABLE.as_bytes(), variable, length);
    *status = 0;
}

fn store(value: Result<devices::Value>, number: &mut u32, characters: Characters, length: Length) -> Result {
    value.map(|value| match value {
        devices::Value::Number(value) => *number = value,
        devices::Value::Long(value) => *number = value as u32,
        devices::Value::Text(text) => pad(text, characters, length),
    })
}

#[unsafe(no_mangle)]
extern "C" fn hodo_papif_get_dev_type_attr(
    kind: &c_int,
    attribute: &c_int,
    number: &mut u32,
    text: Characters,
    status: &mut c_int,
    length: Length,
) {
    *status = call(|| store(devices::of_kind(*kind as usize, *attribute), number, text, length));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_papif_get_dev_attr(
    kind: &c_int,
    index: &c_int,
    attribute: &c_int,
    number: &mut u32,
    text: Characters,
    status: &mut c_int,
    length: Length,
) {
    *status = call(|| store(devices::of_device(*kind as usize, *index, *attribute), number, text, length));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_papif_hl_region_begin(mut name: Characters, status: &mut c_int, length: Length) {
    *status = call(|| high_level::begin(trimmed(&mut name, length)));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_papif_hl_read(mut name: Characters, status: &mut c_int, length: Length) {
    *status = call(|| high_level::read(trimmed(&mut name, length)));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_papif_hl_region_end(mut name: Characters, status: &mut c_int, length: Length) {
    *status = call(|| high_level::end(trimmed(&mut name, length)));
}
