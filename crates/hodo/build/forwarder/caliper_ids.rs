// The variables that Caliper exports. A program may have its own copy of one, which the loader makes before any
// constructor runs, so they are filled in by a constructor, through the addresses that the loader chose.

unsafe extern "C" {
    safe fn hodo_builtin_caliper_id(name: *const u8) -> u64;
    safe fn hodo_caliper_loaded();
}

macro_rules! ids {
    ($($variable:ident $(= $name:literal)?,)*) => {
        $(
            #[unsafe(no_mangle)]
            static $variable: core::sync::atomic::AtomicU64 = core::sync::atomic::AtomicU64::new(u64::MAX);
        )*

        extern "C" fn fill_in_ids() {
            $($(
                let id = hodo_builtin_caliper_id(concat!($name, "\0").as_ptr());
                $variable.store(id, core::sync::atomic::Ordering::Relaxed);
            )?)*
            hodo_caliper_loaded();
        }
    };
}

// In a static link, the number puts it after libhodo's constructor and before the program's.
#[used]
#[unsafe(link_section = ".init_array.00101")]
static ON_LOAD: extern "C" fn() = fill_in_ids;

ids! {
    cali_region_attr_id = "region",
    cali_loop_attr_id = "loop",
    cali_phase_attr_id = "phase",
    cali_class_aggregatable_attr_id = "class.aggregatable",
    cali_class_iteration_attr_id = "class.iteration",
    cali_class_memoryaddress_attr_id = "class.memoryaddress",
    cali_class_symboladdress_attr_id = "class.symboladdress",
    // Caliper exports these too, and never gives them a value.
    cali_subscription_event_attr_id,
    cali_alloc_addr_attr_id,
    cali_alloc_elem_size_attr_id,
    cali_alloc_fn_attr_id,
    cali_alloc_label_attr_id,
    cali_alloc_num_elems_attr_id,
    cali_alloc_same_size_count_attr_id,
    cali_alloc_total_size_attr_id,
    cali_alloc_uid_attr_id,
}
