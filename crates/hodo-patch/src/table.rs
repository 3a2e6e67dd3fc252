/// Makes a `&[Hook]` from rows. Each gives some names, the signature that they share, and a body.
///
/// In a body, the macro's first name is a closure that makes the original call, and its second is the row's first
/// name. `unsafe` promises what [`Hook::new`](crate::Hook::new) asks for.
///
/// ```
/// static HOOKS: &[hodo_patch::Hook] = hodo_patch::hooks! { unsafe call, name;
///     [c"getuid" c"geteuid"] () -> u32 { call() + name.count_bytes() as u32 }
/// };
/// ```
#[macro_export]
macro_rules! hooks {
    (unsafe $call:ident, $row:ident; $([$first:literal $($name:literal)*] $parameters:tt -> $result:ty $body:block)+) => {
        &[$(
            $crate::hooks!(@one $call $row $first $first $parameters $result $body),
            $($crate::hooks!(@one $call $row $first $name $parameters $result $body),)*
        )+]
    };
    (@one $call:ident $row:ident $first:literal $name:literal
        ($($parameter:ident: $kind:ty),*) $result:ty $body:block
    ) => {{
        static ORIGINAL: $crate::Original<unsafe extern "C-unwind" fn($($kind),*) -> $result> = $crate::Original::new();
        unsafe extern "C-unwind" fn replacement($($parameter: $kind),*) -> $result {
            // SAFETY: the arguments are the program's.
            let ($call, $row) = (|| unsafe { ORIGINAL.get()($($parameter),*) }, $first);
            $body
        }
        // SAFETY: the table's promise.
        unsafe { $crate::Hook::new($name, &ORIGINAL, replacement) }
    }};
}
