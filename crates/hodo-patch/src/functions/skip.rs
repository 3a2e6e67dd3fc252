use std::fmt;

/// Why a function is left alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each explains itself when it is displayed")]
pub enum Skip {
    Unknown,
    TooShort,
    JumpedInto,
    Fragment,
    NotCalled,
    ReturnsTwice,
    ReadsReturnAddress,
    SwitchesStacks,
    CannotMove,
    NoPatchableEntry,
    ForeignRuntime,
    NeededByHodo,
    Changed,
    NoRoom,
    Refused,
    ShadowStack,
    ThreadRuns,
}

impl fmt::Display for Skip {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Unknown => "the file has no code for it",
            Self::TooShort => "it is too short to hold a jump",
            Self::JumpedInto => "a jump leads into its first instructions",
            Self::Fragment => "it is a split-off part of another function",
            Self::NotCalled => "it is not entered by an ordinary call",
            Self::ReturnsTwice => "it returns twice",
            Self::ReadsReturnAddress => "it depends on its own return address",
            Self::SwitchesStacks => "it switches stacks",
            Self::CannotMove => "its first instructions cannot be moved",
            Self::NoPatchableEntry => "it was built without -fpatchable-function-entry or -finstrument-functions",
            Self::ForeignRuntime => "its language's runtime inspects return addresses",
            Self::NeededByHodo => "hodo itself runs on it",
            Self::Changed => "its code in memory differs from that in the file",
            Self::NoRoom => "no memory is free within a jump's reach",
            Self::Refused => "the system does not allow code to be changed",
            Self::ShadowStack => "the processor checks return addresses against a shadow stack",
            Self::ThreadRuns => "a running thread could not be paused",
        })
    }
}

impl std::error::Error for Skip {}
