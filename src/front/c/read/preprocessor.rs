//! Runs the machine's C preprocessor, and turns its complaints into diagnostics.
//!
//! It sees none of the machine's headers and none of its predefined macros, so the tokens that it
//! writes are the same on every machine.

use std::fs;
use std::io::{self, Read};
use std::path::Path;
use std::process::{Command, Stdio};

use super::lexer::{Kind, lex};
use super::stage::{Stage, Staged, string_literal};
use crate::base::source::{Diagnostic, File, Sources, Span, nearest};
use crate::front::c::library;
use crate::front::syntax::{MAX_SOURCE_BYTES, too_large};

const FLAGS: &[&str] = &[
    "-E",
    "-xc",
    "-std=gnu11",
    "-fsigned-char",
    "-nostdinc",
    "-undef",
    "-w",
];

/// These would add folders of headers, or have a file of dependencies written.
const IGNORED_VARIABLES: &[&str] = &[
    "CPATH",
    "C_INCLUDE_PATH",
    "DEPENDENCIES_OUTPUT",
    "SUNPRO_DEPENDENCIES",
];

enum Failure {
    /// What the preprocessor has written to standard error.
    Complaints(String),
    Other(Diagnostic),
}

/// Returns the preprocessed text of a program, with its line markers and definitions of macros.
pub fn preprocess(
    stage: &Stage,
    program: Staged,
    macros: &[String],
    sources: &mut Sources,
) -> Result<String, Vec<Diagnostic>> {
    let file = stage.file(program);
    let mut prelude = library::PREDEFINED.to_owned();
    prelude += &format!("#define __BASE_FILE__ {}\n", string_literal(&file.name));
    for definition in macros {
        prelude += &define(definition).map_err(|error| vec![error])?;
    }
    let prelude = stage
        .write(PRELUDE, &prelude)
        .map_err(|error| vec![error])?;

    let mut command = command();
    command.arg("-dD").arg("-include").arg(prelude);
    // An empty path is the current folder, and with `.` in front no path looks like a flag.
    let as_argument = |folder: &Path| Path::new(".").join(folder);
    for folder in &stage.quote_folders {
        command.arg("-iquote").arg(as_argument(folder));
    }
    for folder in stage.include_folders {
        command.arg("-I").arg(as_argument(folder));
    }
    command.arg("-I").arg(stage.headers());
    command.arg(stage.copy_of(program));
    run(command, stage).map_err(|failure| failure.into_diagnostics(stage, sources))
}

/// The name of the temporary file that defines our macros and those of `-D`.
pub const PRELUDE: &str = "csa-prelude";

/// Expands the macros in a text that defines them itself. The result has no line markers.
pub fn expand(text: &str, stage: &Stage, sources: &mut Sources) -> Result<String, Vec<Diagnostic>> {
    let input = stage
        .write("csa-pragmas", text)
        .map_err(|error| vec![error])?;
    let mut command = command();
    command.arg("-P").arg(input);
    run(command, stage).map_err(|failure| failure.into_diagnostics(stage, sources))
}

/// Returns the directive for `-D NAME` or `-D NAME=VALUE`.
fn define(definition: &str) -> Result<String, Diagnostic> {
    let (head, value) = definition.split_once('=').unwrap_or((definition, "1"));
    let is_name = match lex(head).as_slice() {
        [name] => name.kind == Kind::Word,
        [name, open, .., close] => name.kind == Kind::Word && open.text == "(" && close.text == ")",
        _ => false,
    };
    if !is_name || definition.contains(['\n', '\r']) || value.ends_with('\\') {
        let message = format!("`-D {definition}` defines no macro");
        return Err(Diagnostic::error("preprocessor-error", message)
            .help("write a name, or a name, `=` and a value on one line, as in `-D N=100`"));
    }
    Ok(format!("#define {head} {value}\n"))
}

fn command() -> Command {
    let setting = std::env::var("CC").unwrap_or_default();
    let mut words = setting.split_whitespace();
    let mut command = Command::new(words.next().unwrap_or("cc"));
    command.args(words).args(FLAGS).env("LC_ALL", "C");
    for name in IGNORED_VARIABLES {
        command.env_remove(name);
    }
    command
}

fn run(mut command: Command, stage: &Stage) -> Result<String, Failure> {
    let program = command.get_program().display().to_string();
    let cannot_run = |error| Failure::Other(cannot_run(&program, error));
    // With a file for its complaints, it cannot wait on a second pipe while we read the first.
    let complaints = stage.write("csa-complaints", "").map_err(Failure::Other)?;
    command.stderr(fs::File::create(&complaints).map_err(cannot_run)?);
    command.stdin(Stdio::null()).stdout(Stdio::piped());
    let mut child = command.spawn().map_err(cannot_run)?;

    // A few macros can make any amount of text. Closing the pipe stops the preprocessor.
    let pipe = child.stdout.take().expect("its output is piped");
    let mut output = Vec::new();
    let reading = pipe
        .take(MAX_SOURCE_BYTES as u64 + 1)
        .read_to_end(&mut output);
    let status = child.wait().map_err(cannot_run)?;
    reading.map_err(cannot_run)?;
    if output.len() > MAX_SOURCE_BYTES {
        return Err(Failure::Other(too_large("the preprocessed program")));
    }
    if !status.success() {
        let complaints = fs::read(complaints).map_err(cannot_run)?;
        let complaints = String::from_utf8_lossy(&complaints);
        let ending = format!("`{program}` has ended with {status}");
        return Err(Failure::Complaints(format!("{complaints}{ending}")));
    }
    Ok(String::from_utf8_lossy(&output).into_owned())
}

fn cannot_run(program: &str, error: io::Error) -> Diagnostic {
    let message = format!("the C preprocessor `{program}` cannot be run: {error}");
    needs_compiler(message)
}

pub fn needs_compiler(message: String) -> Diagnostic {
    Diagnostic::error("missing-preprocessor", message)
        .help("install GCC or Clang, as with `apt install gcc` or `xcode-select --install`")
        .help("or set the variable `CC` to the command that runs one of them")
}

impl Failure {
    fn into_diagnostics(self, stage: &Stage, sources: &mut Sources) -> Vec<Diagnostic> {
        let complaints = match self {
            Failure::Complaints(complaints) => complaints,
            Failure::Other(error) => return vec![error],
        };
        let lines = complaints.lines();
        let errors: Vec<_> = lines
            .filter_map(|it| error_in(it, stage, sources))
            .collect();
        if errors.is_empty() {
            let first = complaints.lines().next().unwrap_or_default();
            return vec![needs_compiler(format!(
                "the C preprocessor has failed: {first}"
            ))];
        }
        errors
    }
}

/// Reads a line such as `heat.c:3:10: fatal error: grid.h: No such file or directory`.
fn error_in(complaint: &str, stage: &Stage, sources: &mut Sources) -> Option<Diagnostic> {
    let fatal = complaint.split_once(": fatal error: ");
    let (place, message) = fatal.or_else(|| complaint.split_once(": error: "))?;
    let (path, last_number) = split_number(place)?;
    let (path, line) = split_number(path).unwrap_or((path, last_number));

    let missing_for_gcc = message.strip_suffix(": No such file or directory");
    let missing_for_clang = message.strip_suffix(" file not found");
    let error = match missing_for_gcc.or(missing_for_clang) {
        Some(header) => missing_header(header.trim_matches('\'')),
        None => Diagnostic::error("preprocessor-error", message),
    };
    if path.ends_with(PRELUDE) {
        return Some(error.help("this is in a macro that `-D` defines"));
    }
    let Ok(file) = stage.source(path, sources) else {
        return Some(error);
    };
    let span = span_of_line(file, line, sources);
    Some(error.label(span, "the preprocessor stops here"))
}

/// Returns the span of a line, counted from 1, without the white space around it.
fn span_of_line(file: File, number: usize, sources: &Sources) -> Span {
    let mut lines = sources.text(file).split_inclusive('\n');
    let earlier = lines.by_ref().take(number.saturating_sub(1));
    let line_start: usize = earlier.map(str::len).sum();
    let line = lines.next().unwrap_or_default().trim_end();
    let end = line_start + line.len();
    Span::new(file, end - line.trim_start().len(), end)
}

fn split_number(place: &str) -> Option<(&str, usize)> {
    let (rest, number) = place.rsplit_once(':')?;
    Some((rest, number.parse().ok()?))
}

fn missing_header(name: &str) -> Diagnostic {
    let message = format!("the header `{name}` cannot be found");
    let mut error = Diagnostic::error("missing-header", message);
    if let Some(meant) = nearest(name, library::HEADERS.iter().map(|&(name, _)| name)) {
        error = error.help(format!("did you mean `<{meant}>`?"));
    }
    error
        .help("if it is yours, name its folder with `-I`")
        .help("the machine's own headers are not used, but the standard ones are built in")
}
