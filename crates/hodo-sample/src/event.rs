//! What a sampler delivers.

/// Numbers the modules of one sampler, from 0 and without gaps. A file has the same id in every process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ModuleId(pub u32);

/// An executable, a shared library or the vDSO.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Module {
    /// The path as the kernel reports it, or `[vdso]`. Ends in ` (deleted)` if the file was gone when first needed.
    pub path: String,
    /// The GNU build id; empty if the file has none or could not be read.
    pub build_id: Vec<u8>,
}

/// One level of a call stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    /// `None` for code that no file backs, such as a JIT compiler's output.
    pub module: Option<ModuleId>,
    /// The ELF file's own virtual address; for callers, an address inside the call instruction.
    ///
    /// In a module that could not be read it is the file offset, and without a module the address in the process.
    pub address: u64,
}

/// Something that a sampler saw. Times are `CLOCK_MONOTONIC`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event<'a> {
    /// Introduces a module, before the first frame that lies in it.
    Module {
        /// What frames will call it.
        id: ModuleId,
        /// The file.
        module: &'a Module,
    },
    /// The call stack of a running thread.
    Sample {
        /// The process.
        pid: u32,
        /// The thread.
        tid: u32,
        /// When the stack was taken.
        time_ns: u64,
        /// The CPU time that this sample stands for, or the counts of the event that triggered it.
        weight_ns: u64,
        /// Innermost first; never empty.
        frames: &'a [Frame],
        /// Whether the last frame is the real end of the stack.
        whole: bool,
    },
    /// A new thread, or a new process if `pid == tid`. It bears its parent's name until a [`Event::Name`] follows.
    Spawn {
        /// The new thread's process.
        pid: u32,
        /// The new thread.
        tid: u32,
        /// The process that created it.
        parent_pid: u32,
        /// The thread that created it, or that process's main thread where this is not known.
        parent_tid: u32,
        /// When it was created or found.
        time_ns: u64,
    },
    /// A thread's name.
    Name {
        /// The process.
        pid: u32,
        /// The thread.
        tid: u32,
        /// At most 15 bytes, as the kernel keeps it.
        name: &'a str,
        /// Whether the process now runs another program than the one it was spawned with.
        exec: bool,
        /// When the name was set or found.
        time_ns: u64,
    },
    /// A thread has ended.
    Exit {
        /// The process.
        pid: u32,
        /// The thread.
        tid: u32,
        /// When it ended or was missed.
        time_ns: u64,
    },
    /// Some CPU time went unsampled.
    Lost {
        /// How many sampling periods are known to be missing; 0 if the amount cannot be told.
        samples: u64,
        /// Completes the sentence "Samples were lost because ...".
        cause: &'static str,
    },
}

/// Receives a sampler's events.
pub trait Sink {
    /// Takes one event.
    fn event(&mut self, event: Event<'_>);

    /// Called by the in-process sampler after each delivery, and some ten times a second while the program sleeps.
    fn tick(&mut self) {}
}
