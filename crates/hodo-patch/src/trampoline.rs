//! The code that hooks on single functions generate, as an unwinder in any process must understand it.
//!
//! A *trampoline* stands in for the first instructions of one function. A *return stub* stands in for one return
//! address. Each describes itself, and never changes while it is in use.

/// The size and alignment of a trampoline.
pub const SIZE: usize = 128;
/// The size and alignment of a return stub.
pub const STUB_SIZE: usize = 32;

/// Where a trampoline holds the address of the instructions that it stands in for, its mark, and its places.
const SITE: usize = 88;
const MARK: usize = 96;
const PLACES: usize = 100;
/// Where a return stub holds its mark, and the distance from its start to the word with the true return address.
pub(crate) const STUB_MARK: usize = 20;
pub(crate) const STUB_DISTANCE: usize = 24;

const TRAMPOLINE: &[u8; 4] = b"hodT";
pub(crate) const STUB: &[u8; 4] = b"hodR";

/// From `offset` on, a trampoline's state is that at `original` in the function, with `pushed` more bytes on the stack.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub offset: u8,
    pub original: u8,
    pub pushed: u8,
}

/// What an address in generated code stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Meaning {
    /// An instruction of the program's own.
    pub address: u64,
    /// Whether that is a return address, and not the instruction to run next.
    pub is_return: bool,
    /// How much lower the stack pointer is than it would be there.
    pub pushed: u64,
}

/// Completes a trampoline.
#[cfg_attr(not(feature = "functions"), expect(dead_code))]
pub(crate) fn describe(trampoline: &mut [u8; SIZE], site: usize, places: impl Iterator<Item = Place>) {
    trampoline[SITE..MARK].copy_from_slice(&site.to_le_bytes());
    trampoline[MARK..PLACES].copy_from_slice(TRAMPOLINE);
    trampoline[PLACES..].fill(u8::MAX);
    for (room, place) in trampoline[PLACES..].as_chunks_mut().0.iter_mut().zip(places) {
        *room = [place.offset, place.original, place.pushed];
    }
}

/// Explains a program counter or return address, if it lies in generated code. `read` fetches the process's memory.
pub fn explain(address: u64, mut read: impl FnMut(u64, &mut [u8]) -> Option<()>) -> Option<Meaning> {
    let (mut bytes, offset) = ([0; SIZE], address as usize % SIZE);
    read(address - offset as u64, &mut bytes)?;
    if bytes[MARK..PLACES] == *TRAMPOLINE {
        let mut places = bytes[PLACES..].as_chunks().0.iter();
        let &[_, original, pushed] = places.rfind(|place| usize::from(place[0]) <= offset)?;
        let address = u64::from_le_bytes(*bytes[SITE..].first_chunk()?).wrapping_add(original.into());
        return Some(Meaning { address, is_return: false, pushed: pushed.into() });
    }
    let (stub, offset) = (&bytes[offset / STUB_SIZE * STUB_SIZE..], offset % STUB_SIZE);
    stub[STUB_MARK..].starts_with(STUB).then_some(())?;
    let (mut word, distance) = ([0; 8], i64::from_le_bytes(*stub[STUB_DISTANCE..].first_chunk()?));
    read((address - offset as u64).wrapping_add_signed(distance), &mut word)?;
    // At its first and its last instruction, the true return address is on the stack.
    let pushed = if cfg!(target_arch = "x86_64") && matches!(offset, 0 | 15) { 8 } else { 0 };
    (word != [0; 8]).then_some(Meaning { address: u64::from_le_bytes(word), is_return: true, pushed })
}
