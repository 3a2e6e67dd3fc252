//! Samples a program from outside, and prints its hottest functions and what each step cost.
//!
//!     cargo run --release -p hodo-sample --example top -- [--per-thread] PROGRAM [ARGUMENT...]

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::error::Error;
use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use hodo_sample::outside::{Mode, Sampler, Settings};
use hodo_sample::symbols::{self, Symbolizer};
use hodo_sample::{Event, Frame, Module, Sink};

#[derive(Default)]
struct Counts {
    modules: Vec<Module>,
    /// How often each frame was the innermost, and how often a stack was cut there.
    frames: HashMap<Frame, (u64, u64)>,
    samples: u64,
    lost: BTreeMap<&'static str, u64>,
}

impl Sink for Counts {
    fn event(&mut self, event: Event<'_>) {
        match event {
            Event::Module { module, .. } => self.modules.push(module.clone()),
            Event::Sample { frames, whole, .. } => {
                self.samples += 1;
                for (depth, frame) in frames.iter().enumerate() {
                    let (innermost, cut) = self.frames.entry(*frame).or_default();
                    *innermost += u64::from(depth == 0);
                    *cut += u64::from(!whole && depth + 1 == frames.len());
                }
            }
            Event::Lost { samples, cause } => *self.lost.entry(cause).or_default() += samples,
            _ => {}
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args_os().skip(1).peekable();
    let mode = arguments.next_if(|first| first == "--per-thread").map_or(Mode::Automatic, |_| Mode::PerThread);
    let program = arguments.next().ok_or("usage: top [--per-thread] PROGRAM [ARGUMENT...]")?;
    let mut counts = Counts::default();
    let (mut opening, mut draining, mut closing, mut symbols, mut dwarf, mut naming) = Default::default();

    let mut sampler = timed(&mut opening, || Sampler::for_children(&Settings { mode, ..Settings::default() }))?;
    let mut child = Command::new(program).args(arguments).spawn()?;
    let (exited, exit) = mpsc::channel();
    std::thread::spawn(move || exited.send(child.wait()));
    while let Err(RecvTimeoutError::Timeout) = exit.recv_timeout(sampler.longest_pause()) {
        timed(&mut draining, || sampler.drain(&mut counts));
    }
    eprintln!("{:?}, {} stack bytes, pauses of {:?}", sampler.mode(), sampler.stack_bytes(), sampler.longest_pause());
    timed(&mut closing, || sampler.finish(&mut counts));

    timed(&mut symbols, || by_function(&counts, counts.modules.iter().map(Symbolizer::open_symbols_only)));
    let symbolizers: Vec<_> = timed(&mut dwarf, || counts.modules.iter().map(Symbolizer::open).collect());
    let mut functions = timed(&mut naming, || by_function(&counts, symbolizers.into_iter()));
    let percent = |samples: u64| 100.0 * samples as f64 / counts.samples.max(1) as f64;
    functions.sort_by_key(|(_, (innermost, _))| Reverse(*innermost));
    for (name, (innermost, _)) in functions.iter().take(10) {
        eprintln!("{:6.2}%  {name}", percent(*innermost));
    }
    let cuts = functions.iter().filter(|(_, (_, cut))| *cut > 0).map(|(name, (_, cut))| (name, *cut));
    let whole = counts.samples - cuts.clone().map(|(_, cut)| cut).sum::<u64>();
    eprintln!("{} samples, {:.2}% whole; cut at {:?}", counts.samples, percent(whole), BTreeMap::from_iter(cuts));
    eprintln!("lost: {:?}", counts.lost);
    eprintln!("opening {opening:.2?}, draining {draining:.2?}, closing {closing:.2?}");
    eprintln!("naming from symbols {symbols:.2?}; with DWARF {dwarf:.2?} to open and {naming:.2?} to resolve");
    Ok(())
}

fn by_function(
    counts: &Counts,
    symbolizers: impl Iterator<Item = Result<Symbolizer, symbols::Error>>,
) -> Vec<(String, (u64, u64))> {
    let symbolizers: Vec<_> = symbolizers.collect();
    let mut functions = HashMap::<_, (u64, u64)>::new();
    for (frame, (innermost, cut)) in &counts.frames {
        let symbolizer = frame.module.and_then(|id| symbolizers[id.0 as usize].as_ref().ok());
        let physical = symbolizer.and_then(|symbolizer| symbolizer.resolve(frame.address).pop());
        let sums = functions.entry(physical.map_or("[unknown]".to_owned(), |it| it.function)).or_default();
        *sums = (sums.0 + innermost, sums.1 + cut);
    }
    functions.into_iter().collect()
}

fn timed<T>(total: &mut Duration, step: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = step();
    *total += start.elapsed();
    result
}
