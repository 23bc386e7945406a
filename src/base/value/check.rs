//! Run-time checks, such as bounds checks and assertions, and the message of each when it fails.
//!
//! Every check is one comparison of a value with a limit, so one operator serves for all of them.

use serde::{Deserialize, Serialize};

use super::exception::ExceptionKind;

/// A comparison of two words as unsigned numbers. A negative index is then a huge number, so one
/// comparison tests both of its bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Test {
    Below,
    AtMost,
    Equal,
    Differs,
}

impl Test {
    pub fn name(self) -> &'static str {
        match self {
            Test::Below => "below",
            Test::AtMost => "at_most",
            Test::Equal => "equal",
            Test::Differs => "differs",
        }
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

/// An operation on a `value` and a `limit`. Its result is `value` if the test holds. Otherwise it
/// raises an exception.
///
/// The compiler may attach a *note* to a check, which is some text for the message. No two of the
/// constants below are equal, so [`Check::describe`] can tell them apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Check {
    pub test: Test,
    pub raises: ExceptionKind,
}

impl Check {
    /// Checks an index against a length. The note names the array or its dimension, as in "`a`".
    pub const INDEX: Check = Check {
        test: Test::Below,
        raises: ExceptionKind::OutOfBounds,
    };
    /// Checks a view's end against the length, or its start against its end. The note names the
    /// array.
    pub const VIEW: Check = Check {
        test: Test::AtMost,
        raises: ExceptionKind::OutOfBounds,
    };
    /// Checks the size that a signature expects against the actual one. The note names the
    /// dimension.
    pub const SHAPE: Check = Check {
        test: Test::Equal,
        raises: ExceptionKind::ShapeMismatch,
    };
    /// Checks that a size for `reshape` is neither negative nor larger than a dimension may be.
    pub const NEW_SHAPE: Check = Check {
        test: Test::AtMost,
        raises: ExceptionKind::ShapeMismatch,
    };
    /// Checks that a condition is not `false`. The note is the user's message. In the IR, further
    /// arguments are the scalars that the message shows, and the note is then a format string.
    pub const ASSERT: Check = Check {
        test: Test::Differs,
        raises: ExceptionKind::AssertionFailed,
    };
    /// What the graph has in the place of an `ASSERT` that shows scalars. The limit is `true`.
    pub const SHOWING_ASSERT: Check = Check {
        test: Test::Equal,
        raises: ExceptionKind::AssertionFailed,
    };
    /// Halts on one of those scalars, so that the host can read it. The limit is 0.
    pub const SHOWN_VALUE: Check = Check {
        test: Test::Below,
        raises: ExceptionKind::AssertionFailed,
    };
    /// Checks that a loop's step is not zero.
    pub const STEP: Check = Check {
        test: Test::Differs,
        raises: ExceptionKind::InvalidArgument,
    };
    /// Checks that the counter of a C loop will not wrap: the margin by which its last value stays
    /// within its type is not negative, which a comparison with `i64::MAX` tells.
    pub const COUNTER: Check = Check {
        test: Test::AtMost,
        raises: ExceptionKind::Overflow,
    };
    /// Checks that a new array's dimension is not negative, by comparing it with `i64::MAX`.
    pub const SIZE: Check = Check {
        test: Test::AtMost,
        raises: ExceptionKind::InvalidArgument,
    };
    /// Checks a number of elements against the number that fit.
    pub const CAPACITY: Check = Check {
        test: Test::AtMost,
        raises: ExceptionKind::OutOfMemory,
    };
    /// Checks the depth of calls against its limit.
    pub const STACK: Check = Check {
        test: Test::Below,
        raises: ExceptionKind::StackOverflow,
    };

    /// Returns the message for a failure of this check.
    pub fn describe(self, value: u64, limit: u64, note: Option<&str>) -> String {
        let value = value as i64;
        let limit = limit as i64;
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
            Check::COUNTER => {
                "the counter of this loop would overflow before its test ends the loop".to_owned()
            }
            Check::SIZE | Check::NEW_SHAPE => format!("an array cannot have the size {value}"),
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
        let exception = self.raises.name().replace('-', "_");
        write!(f, "check.{}.{exception}", self.test.name())
    }
}
