//! What the optimiser says of a program's loops.

use std::fmt;

use crate::base::source::Sources;
use crate::ir;

/// One thing that was done to a loop nest, or that held it back. It displays as `--remarks` prints
/// it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Remark {
    /// The name of the file that has the loop.
    pub file: String,
    /// The loop's line, from 1.
    pub line: usize,
    /// This is for people, and its wording may change in any release.
    pub message: String,
}

impl Remark {
    pub(super) fn all(remarks: &[ir::Remark], sources: &Sources) -> Vec<Remark> {
        let convert = |remark: &ir::Remark| {
            let position = sources.position(remark.span);
            Remark {
                file: position.file,
                line: position.line,
                message: remark.message.clone(),
            }
        };
        remarks.iter().map(convert).collect()
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.file, self.line, self.message)
    }
}
