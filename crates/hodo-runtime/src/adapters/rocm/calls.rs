//! HIP's calls as nodes. Both tracers number the functions in their own way, and lay out the arguments alike.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};
use std::sync::OnceLock;

use hodo_format::adapters::ROCM;
use hodo_record::gpu::Direction;
use hodo_record::{Attribute, Scope, Shield};

/// HIP has some 500.
const MOST_FUNCTIONS: usize = 2048;

static ATTRIBUTE: OnceLock<Option<&Attribute>> = OnceLock::new();
static FUNCTIONS: [OnceLock<Option<Function>>; MOST_FUNCTIONS] = [const { OnceLock::new() }; MOST_FUNCTIONS];

thread_local! {
    /// How many calls are open, and the visit of the outermost. The others are HIP's own doing.
    static OPEN: Cell<(u32, Option<Scope>)> = const { Cell::new((0, None)) };
}

pub struct Function {
    name: Box<[u8]>,
    /// Whether it may give the GPU work.
    pub may_queue: bool,
    arguments: Option<Arguments>,
}

/// Where a copy or a fill has its details. Each argument of those functions takes a word.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Arguments {
    count_at: usize,
    unit_bytes: u64,
    way: Way,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    Fixed(Direction),
    /// The place of a `hipMemcpyKind`.
    At(usize),
}

/// What a call asks to be copied or set.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transfer {
    pub bytes: u64,
    pub direction: Direction,
}

impl Transfer {
    /// As in `hipMemcpyKind`, and then the one that it lacks.
    const DIRECTIONS: [Direction; 6] = {
        use Direction::*;
        [HostToHost, HostToDevice, DeviceToHost, DeviceToDevice, Unknown, PeerToPeer]
    };

    /// The low three bits are never all zero, so zero can stand for no transfer.
    pub fn pack(self) -> u64 {
        self.bytes << 3 | Self::DIRECTIONS.iter().position(|it| *it == self.direction).map_or(0, |it| it as u64 + 1)
    }

    pub fn unpack(word: u64) -> Self {
        let direction = Self::DIRECTIONS.get(((word & 7) as usize).wrapping_sub(1));
        Self { bytes: word >> 3, direction: direction.copied().unwrap_or(Direction::Unknown) }
    }
}

fn arguments_of(name: &str) -> Option<Arguments> {
    use Direction::*;
    let name = name.trim_end_matches("_spt").trim_end_matches("Async");
    let (count_at, unit_bytes, way) = match name {
        "hipMemcpy" | "hipMemcpyWithStream" => (2, 1, Way::At(3)),
        "hipMemcpyToSymbol" | "hipMemcpyFromSymbol" => (2, 1, Way::At(4)),
        "hipMemcpyHtoD" => (2, 1, Way::Fixed(HostToDevice)),
        "hipMemcpyDtoH" => (2, 1, Way::Fixed(DeviceToHost)),
        "hipMemcpyDtoD" => (2, 1, Way::Fixed(DeviceToDevice)),
        "hipMemcpyPeer" => (4, 1, Way::Fixed(PeerToPeer)),
        "hipMemset" | "hipMemsetD8" => (2, 1, Way::Fixed(Unknown)),
        "hipMemsetD16" => (2, 2, Way::Fixed(Unknown)),
        "hipMemsetD32" => (2, 4, Way::Fixed(Unknown)),
        _ => return None,
    };
    Some(Arguments { count_at, unit_bytes, way })
}

impl Function {
    /// The function of this number. Nothing for one that only the compiler calls.
    ///
    /// # Safety
    /// `name` gives null or a terminated text.
    #[inline]
    pub unsafe fn numbered(number: u32, name: impl FnOnce() -> *const c_char) -> Option<&'static Self> {
        let describe = || {
            let _shield = Shield::raise();
            // SAFETY: the caller's promise.
            let name = unsafe { CStr::from_ptr(name().as_ref()?) }.to_str().ok().filter(|it| !it.starts_with("__"))?;
            let is_passive = ["Get", "Peek", "Query", "Synchronize", "hipEvent"].iter().any(|it| name.contains(it));
            Some(Self { name: name.as_bytes().into(), may_queue: !is_passive, arguments: arguments_of(name) })
        };
        FUNCTIONS.get(number as usize)?.get_or_init(describe).as_ref()
    }

    /// # Safety
    /// `arguments` points to those of a call of this function.
    #[inline]
    pub unsafe fn transfer(&self, arguments: *const c_void) -> Option<Transfer> {
        let (Arguments { count_at, unit_bytes, way }, words) = (self.arguments?, arguments.cast::<u64>());
        // SAFETY: the caller's promise.
        unsafe {
            let direction = match way {
                Way::Fixed(direction) => direction,
                Way::At(at) => match words.add(at).cast::<u32>().read() {
                    kind @ ..4 => Transfer::DIRECTIONS[kind as usize],
                    _ => Direction::Unknown,
                },
            };
            Some(Transfer { bytes: words.add(count_at).read().saturating_mul(unit_bytes), direction })
        }
    }

    #[inline]
    pub fn enter(&self) {
        let visit = || {
            let attribute = ATTRIBUTE.get_or_init(|| crate::adapters::path_attribute(ROCM.attributes[0]));
            attribute.map(|attribute| hodo_record::enter(attribute, &self.name[..]))
        };
        let (depth, scope) = OPEN.get();
        OPEN.set((depth + 1, if depth == 0 { visit() } else { scope }));
    }

    #[inline]
    pub fn leave(&self) {
        let (depth, scope) = OPEN.get();
        OPEN.set((depth.saturating_sub(1), scope));
        if let (1, Some(scope), Some(Some(attribute))) = (depth, scope, ATTRIBUTE.get()) {
            hodo_record::leave(attribute, scope);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_transfer_survives_packing_and_zero_is_none() {
        for direction in Transfer::DIRECTIONS {
            let transfer = Transfer { bytes: 1 << 50, direction };
            assert_eq!(Transfer::unpack(transfer.pack()), transfer);
        }
        assert_eq!(Transfer::unpack(0), Transfer { bytes: 0, direction: Direction::Unknown });
    }

    #[test]
    fn only_known_signatures_are_read() {
        assert_eq!(arguments_of("hipMemcpyAsync_spt"), arguments_of("hipMemcpy"));
        assert_eq!(arguments_of("hipMemsetD32Async").map(|it| it.unit_bytes), Some(4));
        assert_eq!(["hipMemcpy2D", "hipMemcpyBatchAsync", "hipMemset3DAsync"].map(arguments_of), [None; 3]);
    }
}
