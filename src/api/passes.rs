//! Choosing the optimiser's passes by name, to skip them or to see the IR after them.

use std::fmt;

use crate::base::source::{Diagnostic, nearest, quote};
use crate::ir::{self, PassName};

/// The IR after one run of a pass, as [`Compiler::print_after`](crate::Compiler::print_after) asks
/// for. It displays as `--print-after` prints it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PassDump {
    /// The name of the pass.
    pub pass: String,
    /// The IR as text. This is for people, and its form may change in any release.
    pub text: String,
}

impl PassDump {
    pub(super) fn new(dump: ir::PassDump) -> PassDump {
        PassDump {
            pass: dump.pass.as_str().to_owned(),
            text: dump.text,
        }
    }
}

impl fmt::Display for PassDump {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "// after {}\n{}", self.pass, self.text.trim_end())
    }
}

/// Returns the pass of this name, or an error that lists all the names.
pub(super) fn find_pass(name: &str) -> Result<PassName, Diagnostic> {
    if let Some(pass) = PassName::parse(name) {
        return Ok(pass);
    }
    let names: Vec<&str> = PassName::all()
        .into_iter()
        .map(|pass| pass.as_str())
        .collect();
    let mut error = Diagnostic::error("bad-pass", format!("there is no pass {}", quote(name)));
    if let Some(meant) = nearest(name, names.iter().copied()) {
        error = error.help(format!("did you mean `{meant}`?"));
    }
    Err(error.help(format!("the passes are `{}`", names.join("`, `"))))
}

/// Does the same as [`find_pass`], but refuses a pass that later stages depend on.
pub(super) fn find_pass_to_skip(name: &str) -> Result<PassName, Diagnostic> {
    let pass = find_pass(name)?;
    if !pass.is_required() {
        return Ok(pass);
    }
    let message = format!("the pass `{name}` cannot be skipped, because later stages need it");
    let optional = PassName::all()
        .into_iter()
        .filter(|pass| !pass.is_required());
    let names: Vec<&str> = optional.map(|pass| pass.as_str()).collect();
    let help = format!("these can be skipped: `{}`", names.join("`, `"));
    Err(Diagnostic::error("bad-pass", message).help(help))
}

/// Returns one line for each pass, with its name and what it does.
pub fn describe_passes() -> String {
    let lengths = PassName::all().into_iter().map(|pass| pass.as_str().len());
    let width = lengths.max().unwrap_or(0);
    let line = |pass: PassName| {
        let mark = if pass.is_required() {
            " (required)"
        } else {
            ""
        };
        format!("  {:width$}  {}{mark}", pass.as_str(), pass.summary())
    };
    let lines: Vec<String> = PassName::all().into_iter().map(line).collect();
    lines.join("\n")
}
