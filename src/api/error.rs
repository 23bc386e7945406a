//! What goes wrong before a run, and in one.

use std::fmt;

use crate::base::source::{Diagnostic, Position, Sources, render};
use crate::sim::host;

/// A program, an argument or a file is wrong. It displays as `csa` would print it, with the source lines.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    code: &'static str,
    text: String,
}

impl Error {
    /// One of `diagnostics` must be an error.
    pub(super) fn new(diagnostics: &[Diagnostic], sources: &Sources) -> Error {
        let errors = || {
            diagnostics
                .iter()
                .filter(|diagnostic| diagnostic.is_error())
        };
        let text: String = errors()
            .map(|error| render(error, sources, false))
            .collect();
        Error {
            code: errors().next().expect("there is an error").code,
            text: text.trim_end().to_owned(),
        }
    }

    pub(super) fn of(problem: Diagnostic) -> Error {
        Error::new(&[problem], &Sources::default())
    }

    /// The stable name of the first mistake, such as `unknown-name`. `csa explain` has a page for each.
    pub fn code(&self) -> &str {
        self.code
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// As `Display`, since this is what `unwrap` and `main` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl std::error::Error for Error {}

/// The message of an operator that has halted.
#[derive(Clone, Debug, PartialEq)]
pub struct Exception {
    raised: Box<host::Exception>,
    position: Option<Position>,
    can_supply: bool,
}

impl Exception {
    pub(super) fn new(context: &host::Context, raised: &host::Exception) -> Exception {
        let position = raised
            .span
            .map(|span| context.circuit().sources.position(span));
        Exception {
            raised: Box::new(raised.clone()),
            position,
            can_supply: context.can_supply(),
        }
    }

    /// Its stable name, such as `divide-by-zero` or `soft-error`.
    pub fn kind(&self) -> &str {
        self.raised.kind.name()
    }

    /// What happened, in words.
    pub fn message(&self) -> &str {
        &self.raised.message
    }

    /// The operator's number and name, such as `n7 div.i64`.
    pub fn operator(&self) -> String {
        format!("{} {}", self.raised.node, self.raised.operator)
    }

    /// The row and column of its PE, if it was placed. Memory ports lie just outside the grid's columns.
    pub fn pe(&self) -> Option<(i32, i32)> {
        self.raised.site.map(|site| (site.row, site.column))
    }

    /// Its node, in a cluster of several.
    pub fn node(&self) -> Option<u32> {
        self.raised.rank
    }

    /// The cycle in which it halted.
    pub fn cycle(&self) -> u64 {
        self.raised.cycle
    }

    /// Its operands as 64-bit words: signed integers are sign-extended, and floats are their bits.
    pub fn operands(&self) -> &[u64] {
        &self.raised.operands
    }

    /// The file, line and column of the operation, counted from 1.
    pub fn place(&self) -> Option<(&str, usize, usize)> {
        self.position
            .as_ref()
            .map(|position| (position.file.as_str(), position.line, position.column))
    }

    /// Whether a value of the right type would let the run go on.
    pub fn can_supply(&self) -> bool {
        self.can_supply
    }
}

impl fmt::Display for Exception {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.position
            .iter()
            .try_for_each(|position| write!(f, "{position}: "))?;
        write!(f, "{}: {}", self.kind(), self.message())
    }
}

impl std::error::Error for Exception {}
