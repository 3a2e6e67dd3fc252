//! The frames of the kernels. Each architecture fills them with the instructions of its `step!` macro.

/// A function of exactly these lines, which no compiler option can change.
macro_rules! assembly {
    ($($line:expr),* $(,)?) => {{
        // SAFETY: every kernel follows the C calling convention, and changes no register that the caller keeps.
        #[unsafe(naked)]
        unsafe extern "C" fn entry(_count: u64, _data: *mut u64) {
            std::arch::naked_asm!($($line),*)
        }
        entry as $crate::kernels::Entry
    }};
}

/// A function that runs `body` as often as its first argument says, at least once.
macro_rules! looping {
    ([$($before:expr),*], [$($body:expr),*], [$($after:expr),*]) => {
        assembly!($($before,)* ".p2align 6", "2:", $($body,)* step!(close_loop), $($after,)* "ret")
    };
}

macro_rules! repeat {
    ($times:literal, $($line:expr),+) => { concat!(".rept ", $times, "\n", $($line, "\n",)+ ".endr") };
}

/// The lines once for each of the registers, which they call `\r`.
macro_rules! for_each {
    ($registers:expr, $($line:expr),+) => { concat!(".irp r, ", $registers, "\n", $($line, "\n",)+ ".endr") };
}

/// A loop that applies the lines to each accumulator of the lists in turn.
///
/// Rounds repeat a list rather than the lines, because an outer `.rept` would eat the `\()` that ends a `\r`.
macro_rules! over {
    ($load:expr, $leave:expr, [$first:ident $(, $more:ident)*], $lines:expr) => {
        looping!(
            [for_each!(concat!(step!(twelve), ",", step!(operand)), $load)],
            [for_each!(concat!(step!($first) $(, ",", step!($more))*), $lines)],
            [$leave]
        )
    };
}

/// All loops of one precision and width, from the instruction for each operation on accumulator `\r`.
macro_rules! family {
    ($precision:ident, $width:expr, $needs:expr, $fma_needs:expr, $load:expr, $leave:expr,
     $add:expr, $sub:expr, $mul:expr, $div:expr, $sqrt:expr, $fma:expr) => {
        $crate::kernels::Family {
            precision: $crate::kernels::Precision::$precision,
            width: $width,
            needs: $needs,
            fma_needs: $fma_needs,
            parallel: [
                over!($load, $leave, [twelve, twelve, twelve], $add),
                over!($load, $leave, [twelve, twelve, twelve], $sub),
                over!($load, $leave, [twelve, twelve, twelve], $mul),
                over!($load, $leave, [twelve, twelve, twelve], $div),
                over!($load, $leave, [twelve, twelve, twelve], $sqrt),
                over!($load, $leave, [twelve, twelve, twelve], $fma),
            ],
            serial: [
                over!($load, $leave, [one], repeat!(40, $add)),
                over!($load, $leave, [one], repeat!(40, $sub)),
                over!($load, $leave, [one], repeat!(40, $mul)),
                over!($load, $leave, [one], repeat!(40, $div)),
            ],
            mixed: [
                over!($load, $leave, [twelve], concat!($mul, "\n", $add)),
                over!($load, $leave, [twelve, twelve], concat!($mul, "\n", $add)),
                over!($load, $leave, [twelve, twelve, twelve, twelve], concat!($mul, "\n", $add)),
            ],
            fused: [
                over!($load, $leave, [twelve], $fma),
                over!($load, $leave, [twelve, twelve], $fma),
                over!($load, $leave, [twelve, twelve, twelve, twelve], $fma),
            ],
        }
    };
}
