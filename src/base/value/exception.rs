//! The kinds of exception, the checks that raise them, and their wording.

use serde::{Deserialize, Serialize};

use super::{Operation, Scalar, ScalarOp};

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

impl ScalarOp {
    /// Says why this operation raised `kind` on the operands `a` and `b`.
    pub fn describe(self, kind: ExceptionKind, a: u64, b: u64) -> String {
        let (a, b) = (
            Scalar {
                ty: self.ty,
                word: a,
            },
            Scalar {
                ty: self.ty,
                word: b,
            },
        );
        match (kind, self.operation) {
            (ExceptionKind::DivideByZero, _) => format!("{a} is divided by zero"),
            (_, Operation::Convert(to)) => format!("{a} does not fit `{to}`"),
            _ => format!("{a} / {b} does not fit `{}`", self.ty),
        }
    }
}

/// A comparison of two words as unsigned numbers, so that a negative index is never below a length.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Test {
    Below,
    AtMost,
    Equal,
    Differs,
}

impl Test {
    pub fn name(self) -> &'static str {
        ["below", "at_most", "equal", "differs"][self as usize]
    }

    #[inline(always)]
    pub fn holds(self, value: u64, limit: u64) -> bool {
        match self {
            Test::Below => value < limit,
            Test::AtMost => value <= limit,
            Test::Equal => value == limit,
            Test::Differs => value != limit,
        }
    }
}

/// Takes `value` and `limit`. It passes `value` on if the test holds, and raises otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Check {
    pub test: Test,
    pub raises: ExceptionKind,
}

impl Check {
    /// An index against a length. The note names the array or its dimension: "`a`".
    pub const INDEX: Check = Check {
        test: Test::Below,
        raises: ExceptionKind::OutOfBounds,
    };
    /// A view's end against the length, or its start against its end. The note names the array.
    pub const VIEW: Check = Check {
        test: Test::AtMost,
        raises: ExceptionKind::OutOfBounds,
    };
    /// The size that a signature expects against the one found. The note names the dimension.
    pub const SHAPE: Check = Check {
        test: Test::Equal,
        raises: ExceptionKind::ShapeMismatch,
    };
    /// A condition against `false`. The note is the user's message.
    pub const ASSERT: Check = Check {
        test: Test::Differs,
        raises: ExceptionKind::AssertionFailed,
    };
    /// A loop's step against zero.
    pub const STEP: Check = Check {
        test: Test::Differs,
        raises: ExceptionKind::InvalidArgument,
    };
    /// A new array's dimension against `i64::MAX`, which refuses negative ones.
    pub const SIZE: Check = Check {
        test: Test::AtMost,
        raises: ExceptionKind::InvalidArgument,
    };
    /// A number of elements against the room that there is.
    pub const CAPACITY: Check = Check {
        test: Test::AtMost,
        raises: ExceptionKind::OutOfMemory,
    };
    /// The depth of calls against its limit.
    pub const STACK: Check = Check {
        test: Test::Below,
        raises: ExceptionKind::StackOverflow,
    };

    /// Says why this check failed.
    pub fn describe(self, value: u64, limit: u64, note: Option<&str>) -> String {
        let (value, limit) = (value as i64, limit as i64);
        let array = note.unwrap_or("the array");
        match self {
            Check::INDEX => format!("index {value} is outside {array}, whose length is {limit}"),
            Check::VIEW => format!(
                "a view of {array} has the bound {value}, which is not between 0 and {limit}"
            ),
            Check::SHAPE => format!(
                "{} should be {value}, but is {limit}",
                note.unwrap_or("a dimension")
            ),
            Check::ASSERT => note.unwrap_or("the assertion does not hold").to_owned(),
            Check::STEP => "the step of this loop is zero".to_owned(),
            Check::SIZE => format!("an array cannot have the size {value}"),
            Check::CAPACITY => format!(
                "there is no room for this array: it needs {value} elements, and {limit} fit"
            ),
            Check::STACK => format!("calls are nested more than {limit} deep"),
            _ => format!(
                "the check `{}` fails for {value} and {limit}",
                self.test.name()
            ),
        }
    }
}

impl std::fmt::Display for Check {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "check.{}.{}",
            self.test.name(),
            self.raises.name().replace('-', "_")
        )
    }
}
