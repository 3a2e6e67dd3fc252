//! The Fortran subroutines: arguments come by reference, and the status is the last. `libpapi` offers each
//! `hodo_papif_NAME` in the four spellings that compilers use.
#![allow(unsafe_code)]

mod strings;

use std::ffi::{c_int, c_ulong};

use super::entry::call;
use super::error::{self, Code};
use super::events::{self, enumerate};
use super::pointers::{Array, Out};
use super::sets::calls as sets;
use super::sets::settings::Settings;
use super::system::{self, devices};
use super::{clocks, high_level, library, locks, options, rates, threads};

/// Defines subroutines that store the value of an expression in one more argument, of the type after the arrow.
macro_rules! subroutines {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty = $value:expr;)*) => {$(
        #[unsafe(export_name = concat!("hodo_papif_", stringify!($name)))]
        extern "C" fn $name($($argument: $type,)* result: Out<$result>) {
            let value = $value;
            result.map(|result| result.write(value));
        }
    )*};
}

type Int<'a> = &'a c_int;
type Variable<'a> = Option<&'a mut c_int>;

subroutines! {
    is_initialized() -> c_int = library::is_initialized();
    set_debug(level: Int) -> c_int = error::set_debug(*level);

    thread_init(identify: Option<extern "C" fn() -> c_ulong>) -> c_int = threads::thread_init(identify);
    thread_id() -> c_ulong = threads::thread_id();
    register_thread() -> c_int = threads::register_thread();
    unregister_thread() -> c_int = threads::unregister_thread();
    // PAPI exports this spelling too.
    unregster_thread() -> c_int = threads::unregister_thread();
    lock(number: Int) -> c_int = locks::lock(*number);
    unlock(number: Int) -> c_int = locks::unlock(*number);

    query_event(code: Int) -> c_int = events::query_event(*code);
    enum_event(code: Variable, modifier: Int) -> c_int = enumerate::enum_event(code, *modifier);

    create_eventset(set: Variable) -> c_int = sets::create_eventset(set);
    destroy_eventset(set: Variable) -> c_int = sets::destroy_eventset(set);
    cleanup_eventset(set: Int) -> c_int = sets::cleanup_eventset(*set);
    assign_eventset_component(set: Int, component: Int) -> c_int = sets::assign_eventset_component(*set, *component);
    add_event(set: Int, code: Int) -> c_int = sets::add_event(*set, *code);
    add_events(set: Int, codes: Array<c_int>, count: Int) -> c_int = sets::add_events(*set, codes, *count);
    remove_event(set: Int, code: Int) -> c_int = sets::remove_event(*set, *code);
    remove_events(set: Int, codes: Array<c_int>, count: Int) -> c_int = sets::remove_events(*set, codes, *count);
    num_events(set: Int) -> c_int = sets::num_events(*set);
    list_events(set: Int, codes: Array<c_int>, count: Variable) -> c_int = sets::list_events(*set, codes, count);
    state(set: Int, bits: Out<c_int>) -> c_int = sets::state(*set, bits);
    start(set: Int) -> c_int = sets::start(*set);
    read(set: Int, values: Array<u64>) -> c_int = sets::read(*set, values);
    read_ts(set: Int, values: Array<u64>, cycles: Out<u64>) -> c_int = sets::read_ts(*set, values, cycles);
    accum(set: Int, values: Array<u64>) -> c_int = sets::accum(*set, values);
    reset(set: Int) -> c_int = sets::reset(*set);
    write(set: Int, values: Array<u64>) -> c_int = sets::write(*set, values);
    stop(set: Int, values: Array<u64>) -> c_int = sets::stop(*set, values);

    multiplex_init() -> c_int = options::multiplex_init();
    set_multiplex(set: Int) -> c_int = options::set_multiplex(*set);
    get_multiplex(set: Int) -> c_int = options::get_multiplex(*set);
    num_hwctrs() -> c_int = options::num_hwctrs();
    num_cmp_hwctrs(component: Int) -> c_int = options::num_cmp_hwctrs(*component);
    get_clockrate() -> c_int = options::get_opt(options::CLOCK_RATE, None);
    set_domain(domain: Int) -> c_int = options::set_domain(*domain);
    set_cmp_domain(domain: Int, component: Int) -> c_int = options::set_cmp_domain(*domain, *component);
    set_event_domain(set: Int, domain: Int) -> c_int = call(|| options::set_domain_of(*set, *domain));
    set_granularity(wanted: Int) -> c_int = options::set_granularity(*wanted);
    set_cmp_granularity(wanted: Int, component: Int) -> c_int = options::set_cmp_granularity(*wanted, *component);
    get_domain(set: Int, out: &mut c_int, mode: Int) -> c_int =
        setting(*set, out, *mode, [options::DEFAULT_DOMAIN, options::DOMAIN], |settings| settings.domain);
    get_granularity(set: Int, out: &mut c_int, mode: Int) -> c_int =
        setting(*set, out, *mode, [options::DEFAULT_GRANULARITY, options::GRANULARITY], |settings| settings.granularity);
    set_inherit(_flag: Int) -> c_int =
        call::<()>(|| Err(Code::Unsupported.because("PAPIF_set_inherit names no set; call PAPI_set_opt from C")));

    get_real_cyc() -> u64 = clocks::real_cyc();
    get_real_nsec() -> u64 = clocks::real_nsec();
    get_real_usec() -> u64 = clocks::real_usec();
    get_virt_cyc() -> i64 = clocks::virt_cyc();
    get_virt_nsec() -> u64 = clocks::virt_nsec();
    get_virt_usec() -> u64 = clocks::virt_usec();
    get_dmem_info(info: Out<[u64; 12]>) -> c_int = system::get_dmem_info(info);
    enum_dev_type(wanted: Int, kind: &mut c_int) -> c_int =
        call(|| devices::next_kind(*wanted).map(|next| *kind = next as c_int));

    flops_rate(code: Int, real_s: Out<f32>, cpu_s: Out<f32>, count: Out<u64>, rate: Out<f32>) -> c_int =
        rates::flops_rate(*code, real_s, cpu_s, count, rate);
    flips_rate(code: Int, real_s: Out<f32>, cpu_s: Out<f32>, count: Out<u64>, rate: Out<f32>) -> c_int =
        rates::flips_rate(*code, real_s, cpu_s, count, rate);
    ipc(real_s: Out<f32>, cpu_s: Out<f32>, count: Out<u64>, rate: Out<f32>) -> c_int =
        rates::ipc(real_s, cpu_s, count, rate);
    epc(code: Int, real_s: Out<f32>, cpu_s: Out<f32>, reference: Out<u64>, cycles: Out<u64>, count: Out<u64>, rate: Out<f32>)
        -> c_int = rates::epc(*code, real_s, cpu_s, reference, cycles, count, rate);
    rate_stop() -> c_int = rates::rate_stop();
    hl_stop() -> c_int = high_level::hl_stop();
}

/// The default or a set's own, as `mode` says.
fn setting(set: c_int, out: &mut c_int, mode: c_int, [default, own]: [c_int; 2], pick: fn(Settings) -> c_int) -> c_int {
    let value = match mode == default {
        true => options::get_opt(default, None),
        false => call(|| Code::Invalid.unless(mode == own).and_then(|()| options::settings_of(set)).map(pick)),
    };
    if value >= 0 {
        *out = value;
    }
    value.min(0)
}

/// The status brings the version.
#[unsafe(no_mangle)]
extern "C" fn hodo_papif_library_init(status: &mut c_int) {
    *status = library::library_init(*status);
}

#[unsafe(no_mangle)]
extern "C" fn hodo_papif_shutdown() {
    library::shutdown();
}
