// Adiak is usually a static library, whose functions a program does not export. A linker exports those that one of the
// program's shared libraries refers to, so libhodo and libcaliper both include this file.

macro_rules! weak_references {
    ($($name:ident)+) => {
        core::arch::global_asm!($(concat!(".weak ", stringify!($name))),+);

        unsafe extern "C" {
            $(fn $name();)+
        }

        #[used]
        static ADIAK_FUNCTIONS: [unsafe extern "C" fn(); 5] = [$($name),+];
    };
}

weak_references!(adiak_register_cb adiak_list_namevals adiak_namevalue adiak_type_to_string adiak_get_subval);
