// Tells libhodo which PAPI this library stands for. The build script defines `VERSION`.

unsafe extern "C" {
    safe fn hodo_papi_loaded(version: i32);
}

extern "C" fn announce() {
    hodo_papi_loaded(VERSION);
}

// In a static link, the number puts it after libhodo's constructor and before the program's.
#[used]
#[unsafe(link_section = ".init_array.00101")]
static ON_LOAD: extern "C" fn() = announce;
