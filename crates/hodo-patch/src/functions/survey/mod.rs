//! Decides for each function of a file how it can be hooked.

mod aarch64;
mod file;
mod frames;
mod names;
mod x86_64;

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use file::{File, Machine};
use frames::Frames;
use names::{Import, Role};

use super::{Function, Method, Skip};

/// No jump replaces a byte further into a function than this.
const FIRST_BYTES: u64 = 9;

/// How one function is hooked.
#[derive(Clone)]
pub(crate) struct Plan {
    pub method: Method,
    /// Where the jump goes, in the file.
    pub site: u64,
    /// The whole instructions that make way for it.
    pub moved: Box<[u8]>,
}

/// What can be done with each function of a program or library.
pub struct Survey {
    plans: BTreeMap<u64, Result<Plan, Skip>>,
    /// The addresses that the file covers.
    pub(crate) extent: Range<u64>,
    is_c_library: bool,
}

/// A function, or code that only the unwind tables know of.
#[derive(Default)]
struct Piece<'a> {
    end: u64,
    /// Each with whether it is exported.
    names: Vec<(&'a str, bool)>,
    facts: Facts,
}

/// What the instructions of one piece show.
#[derive(Default)]
struct Facts {
    objection: Option<Skip>,
    calls_entry_hook: bool,
    /// Where it jumps to outside itself.
    exits: Vec<u64>,
}

impl Facts {
    fn object(&mut self, skip: Skip) {
        self.objection.get_or_insert(skip);
    }

    /// Notes a branch to code, or through the word, at `target`.
    fn note_import(&mut self, imports: &[(u64, Import)], target: u64, is_call: bool) {
        match imports.iter().find(|import| import.0 == target) {
            Some((_, Import::EntryHook)) => self.calls_entry_hook = true,
            Some((_, Import::AsksWhoCalls)) if !is_call => self.object(Skip::ReadsReturnAddress),
            _ => {}
        }
    }
}

impl Survey {
    /// Reads the bytes of an ELF file. `functions` are all that are known, in any order, not only those to hook.
    pub fn new(file: &[u8], functions: &[Function<'_>]) -> Result<Self, String> {
        let mut file = File::read(file)?;
        let stubs = match file.machine {
            Machine::X86_64 => x86_64::import_stubs(&file),
            Machine::Aarch64 => aarch64::import_stubs(&file),
        };
        file.imports.extend(stubs);
        let mut frames = Frames::read(&file);
        let mut pieces = cut_into_pieces(&file, &frames, functions);
        let mut targets = frames.landing_pads(&file);
        targets.extend(file.exports.iter().map(|export| export.0).filter(|address| !pieces.contains_key(address)));
        for (&start, piece) in &mut pieces {
            let (range, rows) = (start..piece.end, frames.rows(start));
            piece.facts = match file.machine {
                Machine::X86_64 => x86_64::scan(&file, &range, &rows, &mut targets),
                Machine::Aarch64 => aarch64::scan(&file, &range),
            };
            if start == file.entry && rows.is_empty() || rows.first().is_some_and(|row| !row.has_caller) {
                piece.facts.objection = Some(Skip::NotCalled);
            }
        }
        follow_exits(&mut pieces, &mut targets);
        targets.sort_unstable();

        let exported = file.exports.iter().map(|export| Role::shown_by(export.1, true));
        let role =
            exported.chain(functions.iter().map(|it| Role::shown_by(it.symbol, false))).max().unwrap_or(Role::Ordinary);
        let plan = |start: u64, piece: &Piece<'_>| {
            let by_name = piece.names.iter().find_map(|name| names::objection(name.0));
            by_name.or_else(|| role.objection(piece.names.iter().copied())).map_or(Ok(()), Err)?;
            let code = file.code(&(start..piece.end)).ok_or(Skip::Unknown)?;
            if piece.facts.calls_entry_hook && piece.facts.objection != Some(Skip::Fragment) {
                return Ok(Plan { method: Method::CompiledHooks, site: start, moved: Box::default() });
            }
            piece.facts.objection.map_or(Ok(()), Err)?;
            let (plan, replaced) = match file.machine {
                Machine::X86_64 => (x86_64::plan(start, code)?, x86_64::JUMP),
                Machine::Aarch64 => (aarch64::plan(start, code)?, aarch64::JUMP),
            };
            let next_target = targets.get(targets.partition_point(|&target| target <= start)).copied();
            let next_piece = pieces.range(start + 1..).next().map(|(&next, _)| next);
            let is_entered = next_target.into_iter().chain(next_piece).any(|entered| entered < plan.site + replaced);
            if is_entered { Err(Skip::JumpedInto) } else { Ok(plan) }
        };
        let named = pieces.iter().filter(|(_, piece)| !piece.names.is_empty());
        let plans = named.map(|(&start, piece)| (start, plan(start, piece))).collect();
        Ok(Self { plans, extent: file.extent(), is_c_library: role == Role::CLibrary })
    }

    /// How the function at this address in the file can be hooked.
    pub fn method(&self, address: u64) -> Result<Method, Skip> {
        self.plan(address).map(|plan| plan.method)
    }

    /// Whether this is the C library, which a hook's own code calls.
    pub fn is_c_library(&self) -> bool {
        self.is_c_library
    }

    pub(crate) fn plan(&self, address: u64) -> Result<&Plan, Skip> {
        self.plans.get(&address).ok_or(Skip::Unknown)?.as_ref().map_err(|skip| *skip)
    }
}

fn cut_into_pieces<'a>(file: &File<'a>, frames: &Frames<'_>, functions: &[Function<'a>]) -> BTreeMap<u64, Piece<'a>> {
    let mut pieces = BTreeMap::<u64, Piece<'_>>::new();
    for function in functions {
        let piece = pieces.entry(function.address).or_default();
        piece.end = piece.end.max(function.address.saturating_add(function.size));
        piece.names.push((function.symbol, false));
    }
    for &(address, name) in &file.exports {
        pieces.entry(address).and_modify(|piece| piece.names.push((name, true)));
    }
    for range in frames.ranges() {
        let piece = pieces.entry(range.start).or_default();
        piece.end = piece.end.max(range.end);
    }
    pieces
}

/// Draws the conclusions that take two pieces.
fn follow_exits(pieces: &mut BTreeMap<u64, Piece<'_>>, targets: &mut Vec<u64>) {
    let mut jumps = Vec::new();
    let mut loops = Vec::new();
    for (&start, piece) in &*pieces {
        let whole = piece.names.iter().find_map(|name| names::split_from(name.0));
        for &exit in &piece.facts.exits {
            match pieces.get(&exit) {
                Some(entered) if entered.names.iter().any(|name| Some(name.0) == whole) => loops.push(exit),
                Some(_) => jumps.push((exit, start)),
                None => targets.push(exit),
            }
        }
    }
    for start in loops {
        pieces.entry(start).and_modify(|piece| piece.facts.object(Skip::JumpedInto));
    }
    // A function that is reached by a tail call sees the return address of the one that made it.
    jumps.sort_unstable();
    let reads = |piece: &Piece<'_>| piece.facts.objection == Some(Skip::ReadsReturnAddress);
    let mut readers: Vec<_> = pieces.iter().filter(|(_, piece)| reads(piece)).map(|(&start, _)| start).collect();
    let mut seen = HashSet::new();
    while let Some(reader) = readers.pop() {
        pieces.entry(reader).and_modify(|piece| piece.facts.object(Skip::ReadsReturnAddress));
        let callers = jumps[jumps.partition_point(|jump| jump.0 < reader)..].iter().take_while(|jump| jump.0 == reader);
        readers.extend(callers.map(|jump| jump.1).filter(|&caller| seen.insert(caller)));
    }
}
