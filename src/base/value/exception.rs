//! The kinds of exception that a running program can raise.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ExceptionKind {
    DivideByZero,
    Overflow,
    InvalidConversion,
    InvalidArgument,
    OutOfBounds,
    ShapeMismatch,
    AssertionFailed,
    OutOfMemory,
    StackOverflow,
    DataRace,
    SoftError,
    MemoryFault,
    PrivilegeViolation,
}

impl ExceptionKind {
    /// Returns the code that users see, which is also the name of its `csa explain` page.
    pub fn name(self) -> &'static str {
        match self {
            ExceptionKind::DivideByZero => "divide-by-zero",
            ExceptionKind::Overflow => "overflow",
            ExceptionKind::InvalidConversion => "invalid-conversion",
            ExceptionKind::InvalidArgument => "invalid-argument",
            ExceptionKind::OutOfBounds => "out-of-bounds",
            ExceptionKind::ShapeMismatch => "shape-mismatch",
            ExceptionKind::AssertionFailed => "assertion-failed",
            ExceptionKind::OutOfMemory => "out-of-memory",
            ExceptionKind::StackOverflow => "stack-overflow",
            ExceptionKind::DataRace => "data-race",
            ExceptionKind::SoftError => "soft-error",
            ExceptionKind::MemoryFault => "memory-fault",
            ExceptionKind::PrivilegeViolation => "privilege-violation",
        }
    }
}
