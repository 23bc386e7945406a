//! `csa fmt`: rewrites source files in the one style, or shows what that would change.
//!
//! A file that cannot be formatted is reported and left as it is, and the command goes on to the
//! next. A file that is already formatted is not written.

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use serde::Serialize;
use serde_json::json;

use super::files::require_source;
use super::interrupt::clean_up_on_signal;
use super::outcome::{Failure, Outcome};
use crate::api::internal::format::{
    format_among, read_source, read_standard_input, source_files_under, unified_diff,
};
use crate::api::internal::{Diagnostic, is_c, replace_file};

const EXAMPLES: &str = "\
Examples:
  csa fmt dot.csa kernels/
  csa fmt --check .
  csa fmt - < dot.csa";

/// Rewrite source files in the one style
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Fmt {
    /// Files, folders to search for .csa files, or `-` for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Change nothing, but print a diff and exit with 1 if a file would change
    #[arg(long)]
    check: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Input {
    Standard,
    File(PathBuf),
}

/// What became of one input. It is an element of the JSON key `files`.
#[derive(Serialize)]
#[serde(tag = "status", rename_all = "kebab-case")]
enum Verdict {
    Unchanged,
    Changed,
    WouldChange { diff: String },
    Error,
}

#[derive(Serialize)]
struct Report {
    file: String,
    #[serde(flatten)]
    verdict: Verdict,
}

impl Fmt {
    pub fn execute(&self, outcome: &mut Outcome) -> Result<(), Failure> {
        clean_up_on_signal();
        let mut reports = Vec::new();
        for input in self.inputs(outcome) {
            let verdict = self.format(&input, outcome).unwrap_or_else(|failure| {
                outcome.fail(failure);
                Verdict::Error
            });
            let file = input.name();
            reports.push(Report { file, verdict });
        }
        outcome.set_key("files", json!(reports));
        Ok(())
    }

    /// Lists the inputs in the order of the command line. Each comes once, by its first name.
    fn inputs(&self, outcome: &mut Outcome) -> Vec<Input> {
        let mut inputs = Vec::new();
        for path in &self.paths {
            if path.as_os_str() == "-" {
                inputs.push(Input::Standard);
            } else if path.is_dir() {
                let found = source_files_under(path);
                if !found.errors.is_empty() {
                    outcome.fail(found.errors);
                } else if found.files.is_empty() {
                    outcome.remark(format!("there is no .csa file under {}", path.display()));
                }
                inputs.extend(found.files.into_iter().map(Input::File));
            } else {
                inputs.push(Input::File(path.clone()));
            }
        }
        let mut seen = HashSet::new();
        inputs.retain(|input| seen.insert(input.resolved()));
        inputs
    }

    fn format(&self, input: &Input, outcome: &mut Outcome) -> Result<Verdict, Failure> {
        let name = input.name();
        let old = self.read(input)?;
        let new = format_among(&mut outcome.sources, &name, &old)?;
        if *input == Input::Standard && !self.check {
            print_exactly(&new, outcome);
            outcome.set_key("text", new.as_str());
        }
        if new == old {
            return Ok(Verdict::Unchanged);
        }
        if self.check {
            let diff = unified_diff(&name, &old, &new);
            print_exactly(&diff, outcome);
            outcome.fail(not_formatted(&name, &old));
            return Ok(Verdict::WouldChange { diff });
        }
        if let Input::File(path) = input {
            replace_file(path, |out| out.write_all(new.as_bytes()))?;
            outcome.remark(format!("formatted {name}"));
        }
        Ok(Verdict::Changed)
    }

    fn read(&self, input: &Input) -> Result<String, Diagnostic> {
        let Input::File(path) = input else {
            return read_standard_input();
        };
        require_source(path)?;
        if is_c(path) {
            let message = format!(
                "`csa fmt` is for `.csa` programs, and `{}` is C",
                path.display()
            );
            let error = Diagnostic::error("wrong-language", message);
            return Err(error.help("use a formatter for C, such as `clang-format`"));
        }
        if !self.check {
            check_is_replaceable(path)?;
        }
        read_source(path)
    }
}

impl Input {
    fn name(&self) -> String {
        match self {
            Input::Standard => "<stdin>".to_owned(),
            Input::File(path) => path.display().to_string(),
        }
    }

    /// The same input, under a name that does not depend on how it was reached.
    fn resolved(&self) -> Input {
        match self {
            Input::Standard => Input::Standard,
            Input::File(path) => Input::File(path.canonicalize().unwrap_or_else(|_| path.clone())),
        }
    }
}

fn check_is_replaceable(path: &Path) -> Result<(), Diagnostic> {
    if path.metadata().is_ok_and(|target| !target.is_file()) {
        let message = format!("`{}` is a pipe or a device, not a file", path.display());
        return Err(Diagnostic::error("cannot-write", message)
            .help("`csa fmt -` formats standard input, and prints the result"));
    }
    Ok(())
}

/// Prints a text that is empty or ends in a line break, with any carriage returns that it has.
fn print_exactly(text: &str, outcome: &mut Outcome) {
    let lines = text.split_terminator('\n');
    outcome.summary.extend(lines.map(str::to_owned));
}

/// The helps name the changes that a diff does not show.
fn not_formatted(name: &str, text: &str) -> Diagnostic {
    let mut error = Diagnostic::error("not-formatted", format!("`{name}` is not formatted"));
    if text.contains('\r') {
        error = error.help("its lines end in CRLF or CR, and the style's end in LF");
    }
    if text.starts_with('\u{feff}') {
        error = error.help("it starts with a byte-order mark, and the style has none");
    }
    error
}
