//! Turns registers and stack bytes into frames.

use foldhash::HashMap;
use gimli::UnwindContext;

use super::AddressSpace;
use super::library::Library;
use crate::arch::Registers;
use crate::unwind::{Cursor, Rule, Step};
use crate::{Frame, Sink};

/// More than a 64 KiB stack can hold; ends a circle of damaged signal frames.
const MAX_FRAMES: usize = 8192;
const MAX_CACHED_RULES: usize = 1 << 16;

/// A thread's state at one moment.
pub(crate) struct Snapshot<'a> {
    pub tid: u32,
    pub registers: Registers,
    /// The memory from the stack pointer upwards.
    pub stack: &'a [u8],
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    Whole,
    Cut,
    UnknownAddress,
}

#[derive(Default)]
pub(crate) struct Walker {
    library: Library,
    /// By file and address.
    rules: HashMap<(u64, u64), Option<Rule>>,
    context: Box<UnwindContext<usize>>,
    frames: Vec<Frame>,
}

impl Walker {
    /// Returns the frames and whether they are whole. The sink hears of new modules.
    ///
    /// At an address that `space` lacks, `update` may add to it; it returns whether to try again.
    pub fn walk(
        &mut self,
        snapshot: &Snapshot<'_>,
        space: &mut AddressSpace,
        update: impl FnOnce(&mut AddressSpace) -> bool,
        sink: &mut dyn Sink,
    ) -> (&[Frame], bool) {
        let mut ending = self.try_walk(snapshot, space, sink);
        if ending == Ending::UnknownAddress && update(space) {
            ending = self.try_walk(snapshot, space, sink);
        }
        (&self.frames, ending == Ending::Whole)
    }

    fn try_walk(&mut self, snapshot: &Snapshot<'_>, space: &AddressSpace, sink: &mut dyn Sink) -> Ending {
        self.frames.clear();
        if self.rules.len() >= MAX_CACHED_RULES {
            self.rules.clear();
        }
        let mut cursor = Cursor::new(&snapshot.registers, snapshot.stack);
        while self.frames.len() < MAX_FRAMES {
            if space.find(cursor.address()).is_some_and(|mapping| mapping.file.is_none())
                && let Some(meaning) = space.generated.explain(snapshot.tid, cursor.program_counter())
            {
                cursor.move_to(meaning);
            }
            let in_process = cursor.address();
            let Some(mapping) = space.find(in_process) else {
                // The processor was there for certain, whereas such a return address is more likely garbage.
                if self.frames.is_empty() {
                    self.frames.push(Frame { module: None, address: in_process });
                }
                return Ending::UnknownAddress;
            };
            let Some(file) = &mapping.file else {
                self.frames.push(Frame { module: None, address: in_process });
                return Ending::Cut;
            };
            let loaded = file.loaded.get_or_init(|| self.library.load(snapshot.tid, &file.path, file.inode, sink));
            let address = loaded.image.address_at(mapping.file_offset_of(in_process));
            let rule = self.rules.entry((loaded.serial, address));
            let rule = rule.or_insert_with(|| loaded.image.rule(address, &mut self.context)).as_ref();
            // A handler returns to the first instruction of the signal return code, which no call precedes.
            let is_signal_return = !cursor.is_interrupted() && rule.is_some_and(|rule| rule.is_signal_frame);
            self.frames.push(Frame { module: Some(loaded.id), address: address + u64::from(is_signal_return) });
            if !cfg!(feature = "callpaths") {
                return Ending::Cut;
            }
            match rule.map_or(Step::Failed, |rule| cursor.step(rule)) {
                Step::Caller => {}
                Step::EndOfStack => return Ending::Whole,
                Step::Failed => break,
            }
        }
        Ending::Cut
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::{Event, arch, os, procfs};

    struct Deaf;

    impl Sink for Deaf {
        fn event(&mut self, _: Event<'_>) {}
    }

    #[test]
    fn a_garbage_stack_ends_within_its_bytes() {
        const STACK: u64 = 0x7000_0000;
        let mut space = AddressSpace::default();
        space.read_from_proc(os::thread_id());
        let maps = procfs::read_maps(os::thread_id());
        let code = procfs::regions(&maps).filter(|region| region.executable).map(|region| region.start..region.end);
        let code = prop::strategy::Union::new(code.collect::<Vec<_>>());
        let word = prop_oneof![4 => code, 1 => STACK..STACK + 2048, 1 => any::<u64>()];
        let state = std::cell::RefCell::new((Walker::default(), space));
        let seeded = Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
        proptest!(seeded, |(words in prop::collection::vec(word, 256))| {
            let mut registers: Registers = *words.last_chunk().unwrap();
            registers[arch::SP] = STACK;
            let stack: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
            let (walker, space) = &mut *state.borrow_mut();
            let (frames, _) = walker.walk(&Snapshot { tid: 0, registers, stack: &stack }, space, |_| false, &mut Deaf);
            prop_assert!((1..=words.len() + 2).contains(&frames.len()));
        });
    }
}
