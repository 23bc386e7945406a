//! Builds the diagnostics that the readers and writers share.
//!
//! A reader says only what is wrong, and calls its input "it". Each caller on the way out puts its
//! own part of the place in front, so that the user sees a message such as
//! ``argument `a`: `t.csv`: line 2, column 1: `x` is not a number``.

use std::fmt::Display;
use std::path::Path;

use crate::base::source::{Diagnostic, nearest, quote};

/// A longer list of names in a message ends with "and more".
const MAX_LISTED_NAMES: usize = 32;

/// Puts `place` in front of the message.
pub fn within(place: impl Display, problem: Diagnostic) -> Diagnostic {
    Diagnostic {
        message: format!("{place}: {}", problem.message),
        ..problem
    }
}

pub fn in_argument(name: &str, problem: Diagnostic) -> Diagnostic {
    within(format!("argument `{name}`"), problem)
}

pub fn in_output(name: &str, problem: Diagnostic) -> Diagnostic {
    within(format!("output `{name}`"), problem)
}

pub fn in_file(path: &Path, problem: Diagnostic) -> Diagnostic {
    within(format!("`{}`", path.display()), problem)
}

pub fn on_line(line: usize, problem: Diagnostic) -> Diagnostic {
    within(format!("line {line}"), problem)
}

/// Returns the error for a file that is damaged, or is not in the format of its extension.
pub fn malformed(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("bad-data-file", message)
}

/// Returns the error for a file, or a value, that is sound but that the format cannot serve.
pub fn unsupported(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("unsupported-format", message)
}

pub fn no_such_part(part: &str) -> Diagnostic {
    Diagnostic::error("unknown-member", format!("it has no part {}", quote(part)))
}

/// Lists names for a message, as in "`a`, `b` and `c`".
pub fn quote_all<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names = names.into_iter();
    let mut listed: Vec<String> = names.by_ref().take(MAX_LISTED_NAMES).map(quote).collect();
    if names.next().is_some() {
        listed.push("more".to_owned());
    }
    match listed.split_last() {
        None => "none".to_owned(),
        Some((only, [])) => only.clone(),
        Some((last, others)) => format!("{} and {last}", others.join(", ")),
    }
}

/// Adds helps to an error about an unknown name: the nearest of the `known` names, if one is near,
/// and then all of them after `caption`.
pub fn suggest_names(
    mut problem: Diagnostic,
    unknown: &str,
    caption: &str,
    known: &[&str],
) -> Diagnostic {
    if let Some(meant) = nearest(unknown, known.iter().copied()) {
        problem = problem.help(format!("did you mean `{meant}`?"));
    }
    problem.help(format!("{caption}: {}", quote_all(known.iter().copied())))
}

/// Returns all the values, or else all the errors, so that the user can mend them in one go.
pub fn collect_all<T>(
    outcomes: impl Iterator<Item = Result<T, Diagnostic>>,
) -> Result<Vec<T>, Vec<Diagnostic>> {
    let mut values = Vec::new();
    let mut problems = Vec::new();
    for outcome in outcomes {
        match outcome {
            Ok(value) => values.push(value),
            Err(problem) => problems.push(problem),
        }
    }
    if problems.is_empty() {
        Ok(values)
    } else {
        Err(problems)
    }
}
