//! Names for known addresses in programs that are built here.

mod support;

use std::fs;

use hodo_sample::Module;
use hodo_sample::symbols::{Error, Options, Symbolizer};
use proptest::test_runner::{Config, RngSeed};
use support::Workshop;

/// The module as a sampler would describe it, by the word of `readelf`.
fn module(workshop: &Workshop, name: &str) -> Module {
    let notes = workshop.run("readelf", &["--notes", name]);
    let digits = notes.split_once("Build ID: ").and_then(|(_, rest)| rest.lines().next()).unwrap_or_default();
    let build_id = (0..digits.len()).step_by(2).map(|at| hex(&digits[at..at + 2]) as u8).collect();
    Module { path: workshop.path(name).to_str().unwrap().to_owned(), build_id }
}

fn hex(digits: &str) -> u64 {
    u64::from_str_radix(digits.trim().trim_start_matches("0x"), 16).unwrap()
}

/// Finds a symbol or a PLT stub by the word of `objdump`.
fn address_of(workshop: &Workshop, file: &str, symbol: &str) -> u64 {
    let listing = workshop.run("objdump", &["--disassemble", file]);
    let label = format!(" <{symbol}>:");
    hex(listing.lines().find_map(|line| line.strip_suffix(&label)).unwrap_or_else(|| panic!("no {symbol} in {file}")))
}

fn function_at(symbolizer: &Symbolizer, address: u64) -> String {
    symbolizer.resolve(address).pop().unwrap().function
}

/// Builds `inlined`, and returns the address that it prints.
fn build_inlined(workshop: &Workshop, flags: &[&str]) -> u64 {
    let program = workshop.compile("inlined.cpp", "inlined", &[&["-g", "-no-pie"], flags].concat());
    hex(&workshop.run(program.to_str().unwrap(), &[]))
}

fn split_off_debug_file(workshop: &Workshop) {
    workshop.run("objcopy", &["--only-keep-debug", "inlined", "inlined.debug"]);
    workshop.run("objcopy", &["--strip-all", "--add-gnu-debuglink=inlined.debug", "inlined"]);
}

#[track_caller]
fn assert_inlined_calls(symbolizer: Result<Symbolizer, Error>, address: u64) {
    let locations = symbolizer.unwrap().resolve(address);
    let calls: Vec<_> = locations.iter().map(|at| (at.function.as_str(), at.line)).collect();
    assert_eq!(calls, [("mesh::inner<double>", Some(8)), ("mesh::Grid::middle", Some(13)), ("mesh::outer", Some(18))]);
    assert!(locations.iter().all(|at| at.file.as_ref().unwrap().ends_with("programs/inlined.cpp")), "{locations:?}");
}

#[test]
fn inlined_calls_have_files_and_lines() {
    for version in ["-gdwarf-4", "-gdwarf-5"] {
        let workshop = Workshop::new();
        let address = build_inlined(&workshop, &[version]);
        assert_inlined_calls(Symbolizer::open(&module(&workshop, "inlined")), address);
    }
}

#[test]
fn symbols_alone_give_the_physical_function() {
    let workshop = Workshop::new();
    let address = build_inlined(&workshop, &[]);
    let locations = Symbolizer::open_symbols_only(&module(&workshop, "inlined")).unwrap().resolve(address);
    assert_eq!(locations.iter().map(|at| (at.function.as_str(), at.line)).collect::<Vec<_>>(), [("mesh::outer", None)]);
}

#[test]
fn compressed_sections_are_read() {
    for format in ["zlib", "zlib-gnu", "zstd"] {
        let workshop = Workshop::new();
        let address = build_inlined(&workshop, &[]);
        workshop.run("objcopy", &[&format!("--compress-debug-sections={format}"), "inlined"]);
        assert_inlined_calls(Symbolizer::open(&module(&workshop, "inlined")), address);
    }
}

#[test]
fn a_debug_link_is_followed_to_the_right_file_only() {
    for build_id in ["-Wl,--build-id", "-Wl,--build-id=none"] {
        let workshop = Workshop::new();
        let address = build_inlined(&workshop, &[build_id]);
        split_off_debug_file(&workshop);
        let module = module(&workshop, "inlined");
        assert_inlined_calls(Symbolizer::open(&module), address);

        workshop.compile("inlined.cpp", "inlined.debug", &["-g", "-no-pie", "-O1", build_id]);
        assert!(function_at(&Symbolizer::open(&module).unwrap(), address).starts_with("inlined+0x"));
    }
}

#[test]
fn a_debug_file_is_found_by_build_id_even_without_the_program() {
    let workshop = Workshop::new();
    let address = build_inlined(&workshop, &["-Wl,--build-id=0xabcdef01"]);
    split_off_debug_file(&workshop);
    fs::create_dir_all(workshop.path("store/.build-id/ab")).unwrap();
    fs::rename(workshop.path("inlined.debug"), workshop.path("store/.build-id/ab/cdef01.debug")).unwrap();
    let module = module(&workshop, "inlined");
    let options = Options { debug_directories: vec![workshop.path("store")], ..Options::default() };
    assert_inlined_calls(Symbolizer::open_with(&module, &options), address);
    fs::remove_file(&module.path).unwrap();
    assert_inlined_calls(Symbolizer::open_with(&module, &options), address);
}

#[test]
fn names_that_dwz_has_moved_are_found() {
    let workshop = Workshop::new();
    let address = build_inlined(&workshop, &[]);
    fs::copy(workshop.path("inlined"), workshop.path("twin")).unwrap();
    workshop.run("dwz", &["--multifile", "shared.debug", "inlined", "twin"]);
    assert!(workshop.run("readelf", &["--sections", "--wide", "inlined"]).contains(".gnu_debugaltlink"));
    assert_inlined_calls(Symbolizer::open(&module(&workshop, "inlined")), address);
}

#[test]
fn a_changed_missing_or_cut_file_is_refused() {
    let workshop = Workshop::new();
    build_inlined(&workshop, &["-Wl,--build-id=0x01020304"]);
    let module = module(&workshop, "inlined");
    let refusal = || Symbolizer::open(&module).err().unwrap().to_string();

    build_inlined(&workshop, &["-Wl,--build-id=0x0a0b0c0d"]);
    assert!(refusal().ends_with("inlined has changed since it ran: its build id is 0a0b0c0d, and was 01020304"));
    fs::write(&module.path, &fs::read(&module.path).unwrap()[..1000]).unwrap();
    assert!(refusal().ends_with("inlined: not a whole 64-bit little-endian ELF file"));
    fs::remove_file(&module.path).unwrap();
    assert!(refusal().contains("No such file"));
}

#[test]
fn damage_to_a_file_gives_a_refusal_or_a_name() {
    let workshop = Workshop::new();
    let address = build_inlined(&workshop, &[]);
    let module = module(&workshop, "inlined");
    let sound = fs::read(&module.path).unwrap();
    let damage = proptest::collection::vec((0..sound.len(), proptest::num::u8::ANY), 1..200);
    let seeded = Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    proptest::proptest!(seeded, |(damage in damage)| {
        let mut bytes = sound.clone();
        damage.into_iter().for_each(|(at, byte)| bytes[at] = byte);
        fs::write(&module.path, bytes).unwrap();
        if let Ok(symbolizer) = Symbolizer::open(&module) {
            for address in [0, address - 0x140, address, u64::MAX] {
                assert!(!function_at(&symbolizer, address).is_empty());
            }
        }
    });
}

#[test]
fn a_symbol_that_is_only_a_clone_mark_is_no_name() {
    let workshop = Workshop::new();
    workshop.compile("neighbours.c", "libx.so", &["-shared", "-fPIC", "-fno-toplevel-reorder"]);
    let hidden = address_of(&workshop, "libx.so", "hidden");
    workshop.run("objcopy", &["--strip-debug", "--redefine-sym", "hidden=.cold", "libx.so"]);
    let symbolizer = Symbolizer::open(&module(&workshop, "libx.so")).unwrap();
    assert!(!function_at(&symbolizer, hidden).is_empty());
}

#[test]
fn a_stripped_function_is_named_by_its_start() {
    let workshop = Workshop::new();
    workshop.compile("neighbours.c", "libx.so", &["-shared", "-fPIC", "-fno-toplevel-reorder"]);
    let [exported, hidden] = ["exported", "hidden"].map(|symbol| address_of(&workshop, "libx.so", symbol));
    assert!(exported < hidden);
    workshop.run("strip", &["libx.so"]);
    let symbolizer = Symbolizer::open(&module(&workshop, "libx.so")).unwrap();
    assert_eq!(function_at(&symbolizer, exported + 4), "exported");
    for address in [hidden, hidden + 12] {
        assert_eq!(function_at(&symbolizer, address), format!("libx.so+{hidden:#x}"));
    }
    workshop.run("ln", &["-s", "libx.so", "link.so"]);
    let linked = Symbolizer::open_symbols_at(&module(&workshop, "libx.so").path.replace("libx.so", "link.so")).unwrap();
    assert_eq!(function_at(&linked, hidden), format!("libx.so+{hidden:#x}"));
}

#[test]
fn stubs_are_named_by_their_targets() {
    let protected = if cfg!(target_arch = "x86_64") { "-Wl,-z,ibtplt" } else { "-Wl,-z,pac-plt" };
    for layout in ["-Wl,-z,lazy", "-Wl,-z,now", protected] {
        let workshop = Workshop::new();
        workshop.compile("neighbours.c", "libx.so", &["-shared", "-fPIC", layout]);
        let symbolizer = Symbolizer::open(&module(&workshop, "libx.so")).unwrap();
        for stub in ["puts@plt", "__cxa_finalize@plt"] {
            assert_eq!(function_at(&symbolizer, address_of(&workshop, "libx.so", stub) + 4), stub, "{layout}");
        }
    }
}

#[test]
fn fortran_names_read_as_in_the_source() {
    let workshop = Workshop::new();
    workshop.compile("heat.f90", "heat", &["-g", "-fopenmp", "-fno-inline"]);
    let module = module(&workshop, "heat");
    let (full, cheap) = (Symbolizer::open(&module).unwrap(), Symbolizer::open_symbols_only(&module).unwrap());
    for (symbol, with_dwarf, without) in [
        ("__heat_MOD_step", "heat::step", "heat::step"),
        ("__heat_MOD_step._omp_fn.0", "heat::step [OpenMP]", "heat::step [OpenMP]"),
        ("show_", "show", "show_"),
        ("MAIN__", "cooling", "MAIN"),
    ] {
        let address = address_of(&workshop, "heat", symbol);
        assert_eq!([function_at(&full, address), function_at(&cheap, address)], [with_dwarf, without]);
    }
}
