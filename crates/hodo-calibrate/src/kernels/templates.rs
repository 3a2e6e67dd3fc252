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

/// All loops of one precision and width, from the instruction for each operation on accumulator `\r`.
macro_rules! family {
    ($precision:ident, $width:expr, $needs:expr, $fma_needs:expr, $load:expr, $leave:expr,
     $add:expr, $sub:expr, $mul:expr, $div:expr, $sqrt:expr, $fma:expr) => {{
        macro_rules! over {
            ($registers:ident, $rounds:literal, $lines:expr) => {
                looping!(
                    [for_each!(concat!(step!(accumulators), ",", step!(operand)), $load)],
                    [repeat!($rounds, for_each!(step!($registers), $lines))],
                    [$leave]
                )
            };
        }
        $crate::kernels::Family {
            precision: $crate::kernels::Precision::$precision,
            width: $width,
            needs: $needs,
            fma_needs: $fma_needs,
            parallel: [
                over!(accumulators, 3, $add),
                over!(accumulators, 3, $sub),
                over!(accumulators, 3, $mul),
                over!(accumulators, 3, $div),
                over!(accumulators, 3, $sqrt),
                over!(accumulators, 3, $fma),
            ],
            serial: [
                over!(accumulator, 40, $add),
                over!(accumulator, 40, $sub),
                over!(accumulator, 40, $mul),
                over!(accumulator, 40, $div),
            ],
            mixed: [
                over!(accumulators, 1, concat!($mul, "\n", $add)),
                over!(accumulators, 2, concat!($mul, "\n", $add)),
                over!(accumulators, 4, concat!($mul, "\n", $add)),
            ],
            fused: [over!(accumulators, 1, $fma), over!(accumulators, 2, $fma), over!(accumulators, 4, $fma)],
        }
    }};
}
