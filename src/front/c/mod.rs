//! The front end for C with OpenMP. It ends in the same IR as the language's own front end.
//!
//! ```text
//! .c → read → syntax tree → check → typed tree → lower → IR
//! ```
//!
//! | module | job |
//! | --- | --- |
//! | `read` | runs the preprocessor, parses, and maps places back to the user's files |
//! | `library` | the headers, and the part of the C library that is written in C |
//! | `types`, `structs`, `tree` | C's types, and the typed tree |
//! | `check` | resolves names and types, and makes conversions and jumps explicit |
//! | `lower` | works out where pointers point, and turns variables into values |
//! | `errors` | the wording of errors |
//!
//! Invariant: what cannot be compiled rightly is refused. `check` puts an error in the place of the
//! statement that has it, and `lower` reports the errors that the entry can reach.

mod check;
mod errors;
mod library;
mod lower;
mod read;
mod structs;
mod tree;
mod types;

pub use read::{Options, Unit, read, read_stored, read_text};

use crate::base::source::{Diagnostic, Severity, nearest};
use crate::ir::Kernel;
use tree::Program;

/// Returns the IR of the program that starts at the function `entry`.
pub fn kernel(units: &[Unit], entry: &str, diagnostics: &mut Vec<Diagnostic>) -> Option<Kernel> {
    lower_from(&check::check(units), entry, diagnostics)
}

/// Finds the errors of a program that need have no entry function. If it has a `main`, a mistake
/// in code that `main` does not reach is only a warning.
pub fn check(units: &[Unit], diagnostics: &mut Vec<Diagnostic>) {
    let program = check::check(units);
    if program.find_entry("main").is_none() {
        diagnostics.extend(program.fatal_problems);
        return diagnostics.extend(program.problems);
    }
    lower_from(&program, "main", diagnostics);
    for problem in program.problems {
        if !errors::is_refusal(&problem) && !diagnostics.contains(&problem) {
            let mut warning = problem.help("`main` does not reach this, so the program can run");
            warning.severity = Severity::Warning;
            diagnostics.push(warning);
        }
    }
}

fn lower_from(program: &Program, entry: &str, diagnostics: &mut Vec<Diagnostic>) -> Option<Kernel> {
    let Some(function) = program.find_entry(entry) else {
        diagnostics.push(no_entry(program, entry));
        return None;
    };
    if !program.fatal_problems.is_empty() {
        diagnostics.extend(program.fatal_problems.clone());
        return None;
    }
    match lower::kernel(program, function) {
        Ok(kernel) => Some(kernel),
        Err(errors) => {
            diagnostics.extend(errors);
            None
        }
    }
}

fn no_entry(program: &Program, entry: &str) -> Diagnostic {
    const MOST_LISTED: usize = 12;
    let names: Vec<&str> = program.user_functions().map(|(_, name)| name).collect();
    let error = Diagnostic::error("missing-entry", format!("there is no function `{entry}`"));
    if let Some(meant) = nearest(entry, names.iter().copied()) {
        error.help(format!("did you mean `--entry {meant}`?"))
    } else if names.is_empty() {
        error.help("define `int main(void)`")
    } else {
        let listed = names[..names.len().min(MOST_LISTED)].join("`, `");
        error.help(format!("choose one with `--entry`: there are `{listed}`"))
    }
}
