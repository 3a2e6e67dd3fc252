//! The numbers of the fields and values in Perfetto's `perfetto_trace.proto`, one module for each message.

pub mod trace {
    pub const PACKET: u32 = 1;
}

pub mod packet {
    pub const CLOCK_SNAPSHOT: u32 = 6;
    pub const TIMESTAMP: u32 = 8;
    pub const SEQUENCE: u32 = 10;
    pub const EVENT: u32 = 11;
    pub const INTERNED: u32 = 12;
    pub const FLAGS: u32 = 13;
    pub const CLOCK: u32 = 58;
    pub const DEFAULTS: u32 = 59;
    pub const TRACK: u32 = 60;

    pub const STATE_CLEARED: u64 = 1;
}

pub mod defaults {
    pub const EVENT: u32 = 11;
    pub const CLOCK: u32 = 58;
}

pub mod snapshot {
    pub const CLOCKS: u32 = 1;
}

pub mod clock {
    pub const ID: u32 = 1;
    pub const TIMESTAMP: u32 = 2;
    pub const IS_INCREMENTAL: u32 = 3;

    pub const REALTIME: u64 = 1;
    /// The clock of a packet that names none.
    pub const BOOTTIME: u64 = 6;
    /// The first of those that a sequence defines for itself.
    pub const OF_SEQUENCE: u64 = 64;
}

pub mod interned {
    pub const CATEGORIES: u32 = 1;
    pub const NAMES: u32 = 2;

    /// The fields of both.
    pub const ID: u32 = 1;
    pub const TEXT: u32 = 2;
}

/// Its defaults have the same numbers.
pub mod event {
    pub const CATEGORY_ID: u32 = 3;
    pub const ARGUMENTS: u32 = 4;
    pub const TYPE: u32 = 9;
    pub const NAME_ID: u32 = 10;
    pub const TRACK: u32 = 11;
    pub const CATEGORY: u32 = 22;
    pub const NAME: u32 = 23;
    pub const VALUE: u32 = 44;
    pub const FLOW: u32 = 47;
    pub const FLOW_END: u32 = 48;

    pub const BEGIN: u64 = 1;
    pub const END: u64 = 2;
    pub const INSTANT: u64 = 3;
    pub const COUNTER: u64 = 4;
}

/// `DebugAnnotation`.
pub mod argument {
    pub const BOOL: u32 = 2;
    pub const UINT: u32 = 3;
    pub const INT: u32 = 4;
    pub const DOUBLE: u32 = 5;
    pub const TEXT: u32 = 6;
    pub const NAME: u32 = 10;
}

pub mod track {
    pub const UUID: u32 = 1;
    pub const NAME: u32 = 2;
    pub const PROCESS: u32 = 3;
    pub const THREAD: u32 = 4;
    pub const PARENT: u32 = 5;
    pub const COUNTER: u32 = 8;
    pub const IS_OWN: u32 = 9;
    pub const PLACE: u32 = 12;
    pub const PROCESS_ORDERING: u32 = 19;

    pub const EXPLICIT_ORDER: u64 = 1;
}

pub mod process {
    pub const PID: u32 = 1;
    pub const SORT_INDEX: u32 = 3;
    pub const NAME: u32 = 6;
}

pub mod thread {
    pub const PID: u32 = 1;
    pub const TID: u32 = 2;
    pub const NAME: u32 = 5;
}

pub mod counter {
    pub const UNIT_NAME: u32 = 6;
}
