//! How the operators of an `assert` hand the scalars of its message to the host.
//!
//! ```text
//! assert(c, "{} of {}", x, y)    =>    check.equal c, true             "7: {} of {}"
//!                                      check.below (x if not c), 0     "7 0 i64: {} of {}"
//!                                      check.below (y if not c), 0     "7 1 f64: {} of {}"
//! ```
//!
//! Nothing is below 0. So when the assertion fails, each of these checks halts, and the faults hold
//! the values. That takes no memory port, and costs no cycles while the assertion holds. The notes
//! tell the host which checks belong together, since a loop may have several copies of them.

use std::fmt;

use super::types::NodeData;
use crate::base::value::{Check, ScalarType};
use crate::machine::operator::Operator;

/// What the note of one of those checks says.
pub struct AssertionNote<'a> {
    /// A number that all checks of one copy of the `assert` share.
    pub copy: u32,
    /// It is `None` for the check of the condition.
    pub value: Option<ShownValue>,
    /// The format string of the whole message.
    pub format: &'a str,
}

#[derive(Clone, Copy)]
pub struct ShownValue {
    /// The position of its placeholder.
    pub position: usize,
    pub ty: ScalarType,
}

impl AssertionNote<'_> {
    /// Returns `None` unless the operator is such a check.
    pub fn of(data: &NodeData) -> Option<AssertionNote<'_>> {
        let Operator::Check(Check::SHOWING_ASSERT | Check::SHOWN_VALUE, _) = data.operator else {
            return None;
        };
        let (heading, format) = data.debug.note.as_deref()?.split_once(": ")?;
        let words: Vec<&str> = heading.split(' ').collect();
        let value = match words[1..] {
            [] => None,
            [position, ty] => Some(ShownValue {
                position: position.parse().ok()?,
                ty: ScalarType::ALL
                    .into_iter()
                    .find(|it| it.to_string() == ty)?,
            }),
            _ => return None,
        };
        Some(AssertionNote {
            copy: words[0].parse().ok()?,
            value,
            format,
        })
    }
}

impl fmt::Display for AssertionNote<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.copy)?;
        if let Some(ShownValue { position, ty }) = self.value {
            write!(f, " {position} {ty}")?;
        }
        write!(f, ": {}", self.format)
    }
}
