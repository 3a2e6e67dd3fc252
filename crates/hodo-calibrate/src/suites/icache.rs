//! `.icache`: the events of one block as the code grows; first with every block run, then with every block skipped.

use crate::Result;
use crate::kernels::Code;
use crate::meter::Meter;

const BLOCKS: [usize; 24] = [
    10, 20, 30, 50, 100, 150, 200, 300, 400, 600, 800, 1200, 1600, 2400, 3200, 5000, 10000, 15000, 20000, 25000, 35000,
    40000, 50000, 60000,
];

pub fn run(meter: &mut Meter, quick: bool) -> Result<Vec<String>> {
    let code = Code::new(BLOCKS[BLOCKS.len() - 1])?;
    let mut lines = Vec::new();
    for skips in [false, true] {
        for blocks in BLOCKS {
            let passes = if quick { (100_000 / blocks as u64).clamp(2, 150) } else { 150 };
            lines.push(format!("{:.6}", meter.per_block(&code, blocks, skips, passes)?));
        }
    }
    Ok(lines)
}
