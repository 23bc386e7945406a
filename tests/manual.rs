//! Checks the manual and the pages of `csa explain` against what the binary does.
//!
//! The fenced blocks of a page are taken in order, in an empty folder with a copy of `examples/`:
//!
//! | block | what happens |
//! | --- | --- |
//! | `csa` | it is saved, and `csa check` must give no diagnostic |
//! | `csa wrong` | it is saved, and `csa check` must give the page's code and no other |
//! | `toml`, `dfg`, `c` | it is saved |
//! | `console` | each line that starts with `$ ` runs in `sh` |
//! | `text` | nothing |
//!
//! A block's first line names its file, as in `// NAME.dfg` or `# NAME.toml`. A program with no
//! such line is saved as `main.csa`.
//!
//! A command must print the lines that stand under it, in that order, and may print others. A line
//! that ends in `…` need only match up to there. The command must succeed unless an `error[code]`
//! is stated, and it may give no code that is not stated.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// The codes whose pages need no example, because no command can be made to give them on purpose,
/// or not without a file from SciPy or an optional program.
const WITHOUT_EXAMPLE: [&str; 9] = [
    "formatter-fault",
    "host-out-of-memory",
    "matrix-converted",
    "no-verilator",
    "result-outside-memory",
    "results-differ",
    "run-not-finished",
    "verilator-failed",
    "wrong-argument-count",
];

/// In `src/`, a string literal that directly follows one of these is a diagnostic's code.
const BEFORE_A_CODE: [&str; 3] = ["Diagnostic::error(", "Diagnostic::warning(", "code:"];

fn in_checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap_or_else(|why| panic!("{}: {why}", path.display()))
}

fn files_under(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(files_under(&path, extension));
        } else if path.extension().is_some_and(|found| found == extension) {
            files.push(path);
        }
    }
    files.sort();
    files
}

/// A fenced block of Markdown.
struct Block<'a> {
    /// The words after the opening fence.
    kind: &'a str,
    text: &'a str,
}

fn blocks(markdown: &str) -> impl Iterator<Item = Block<'_>> {
    // Every second piece lies between an opening fence and a closing one.
    markdown.split("\n```").skip(1).step_by(2).map(|piece| {
        let (kind, text) = piece.split_once('\n').unwrap_or((piece, ""));
        Block { kind, text }
    })
}

/// A page of `csa explain`.
struct ExplainPage {
    code: String,
    markdown: String,
}

fn explain_pages() -> Vec<ExplainPage> {
    let mut pages = Vec::new();
    for file in files_under(&in_checkout("docs/diagnostics"), "md") {
        for section in read(&file).split("\n## ").skip(1) {
            let (code, markdown) = section.split_once('\n').unwrap();
            pages.push(ExplainPage {
                code: code.to_owned(),
                markdown: markdown.to_owned(),
            });
        }
    }
    pages
}

/// Returns the codes of the lines that start with `error[` or `warning[`.
fn codes_among<'a>(lines: impl IntoIterator<Item = &'a str>) -> BTreeSet<String> {
    let code = |line: &str| {
        let rest = line
            .strip_prefix("error[")
            .or(line.strip_prefix("warning["))?;
        rest.split(']').next().map(str::to_owned)
    };
    lines.into_iter().filter_map(code).collect()
}

/// Whether each stated line is among the printed ones, in the same order.
fn has_lines_in_order(printed: &str, stated: &[&str]) -> bool {
    let mut remaining = printed.lines().map(str::trim);
    stated
        .iter()
        .all(|line| match line.trim().strip_suffix('…') {
            Some(start) => remaining.any(|found| found.starts_with(start.trim_end())),
            None => remaining.any(|found| found == line.trim()),
        })
}

struct ShellOutput {
    succeeded: bool,
    /// Both streams, as a terminal would show them.
    printed: String,
}

/// A terminal at which pages are followed. It collects the places where they are untrue.
struct Terminal {
    folder: TempDir,
    complaints: Vec<String>,
    /// The codes that each `csa` command gave.
    history: Vec<BTreeSet<String>>,
}

impl Terminal {
    fn new() -> Terminal {
        let folder = tempfile::tempdir().unwrap();
        let copied = Command::new("cp")
            .arg("-R")
            .arg(in_checkout("examples"))
            .arg(folder.path())
            .status();
        assert!(copied.unwrap().success());
        Terminal {
            folder,
            complaints: Vec::new(),
            history: Vec::new(),
        }
    }

    fn shell(&self, command: &str) -> ShellOutput {
        let binaries = Path::new(env!("CARGO_BIN_EXE_csa")).parent().unwrap();
        let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
        let output = Command::new("sh")
            .args(["-c", &format!("exec 2>&1\n{command}")])
            .env("PATH", path)
            .current_dir(self.folder.path())
            .output()
            .unwrap();
        ShellOutput {
            succeeded: output.status.success(),
            printed: String::from_utf8_lossy(&output.stdout).into_owned(),
        }
    }

    fn json(&self, command: &str) -> Value {
        serde_json::from_str(&self.shell(command).printed).unwrap()
    }

    /// Runs a command, and compares its output with the lines that the page states.
    fn run(&mut self, command: &str, stated: &[&str]) {
        let ShellOutput { succeeded, printed } = self.shell(command);
        let should_succeed = !stated.iter().any(|line| line.starts_with("error["));
        let codes = codes_among(printed.lines());
        if !has_lines_in_order(&printed, stated)
            || succeeded != should_succeed
            || codes != codes_among(stated.iter().copied())
        {
            self.complaints.push(format!(
                "`{command}` should print {stated:?}, but prints:\n{printed:.1500}"
            ));
        }
        if command.starts_with("csa ") || command.starts_with("CC=") {
            self.history.push(codes);
        }
    }

    fn run_transcript(&mut self, transcript: &str) {
        for exchange in format!("\n{transcript}").split("\n$ ").skip(1) {
            let lines: Vec<&str> = exchange.lines().filter(|line| !line.is_empty()).collect();
            self.run(lines[0], &lines[1..]);
        }
    }

    /// Saves a block under the name in its first line, and returns that name.
    fn save<'a>(&self, text: &'a str, extension: &str) -> &'a str {
        let first_line = text.lines().next().unwrap();
        let heading = first_line.trim_start_matches(['/', '#', ' ']);
        let name = if heading.ends_with(extension) && !heading.contains(' ') {
            heading
        } else {
            assert!(extension == ".csa", "this needs a file name:\n{text}");
            "main.csa"
        };
        fs::write(self.folder.path().join(name), format!("{text}\n")).unwrap();
        name
    }

    fn check_right_program(&mut self, text: &str) {
        let name = self.save(text, ".csa");
        self.run(&format!("csa check {name}"), &[]);
    }

    fn check_wrong_program(&mut self, text: &str, code: &str) {
        let name = self.save(text, ".csa");
        let printed = self.shell(&format!("csa check {name}")).printed;
        let expected = BTreeSet::from([code.to_owned()]);
        if codes_among(printed.lines()) != expected {
            self.complaints.push(format!(
                "this should give `{code}` alone:\n{text}\n{printed:.1500}"
            ));
        }
        self.history.push(expected);
    }

    /// Follows a page. Only a page of `csa explain` has a code, and so may have wrong programs.
    fn follow(&mut self, markdown: &str, code: Option<&str>) {
        for Block { kind, text } in blocks(markdown) {
            match (kind, code) {
                ("csa", _) => self.check_right_program(text),
                ("csa wrong", Some(code)) => self.check_wrong_program(text, code),
                ("toml" | "dfg" | "c", _) => _ = self.save(text, &format!(".{kind}")),
                ("console", _) => self.run_transcript(text),
                ("text", _) => {}
                _ => self.complaints.push(format!(
                    "a block of the kind `{kind}` would go unchecked:\n{text}"
                )),
            }
        }
    }

    #[track_caller]
    fn finish(self) {
        assert!(!self.history.is_empty(), "there was no command to run");
        assert!(self.complaints.is_empty(), "{}", self.complaints.join("\n"));
    }
}

#[test]
fn every_page_with_commands_is_true() {
    let docs = in_checkout("docs");
    let mut files = files_under(&docs, "md");
    files.retain(|file| file.parent() == Some(&docs));
    let mut pages: Vec<String> = files.iter().map(|file| read(file)).collect();
    pages.retain(|page| page.contains("```console"));
    assert!(pages.len() >= 12);
    std::thread::scope(|scope| {
        for page in &pages {
            scope.spawn(|| {
                let mut terminal = Terminal::new();
                terminal.follow(page, None);
                terminal.finish();
            });
        }
    });
}

/// Rewrites a command that runs `csa` from the checkout, so that it runs the binary under test.
fn as_installed(command: &str) -> String {
    if let Some(rest) = command.strip_prefix("cargo run ") {
        let words = rest.split_once("-- ").map_or(rest, |(_, words)| words);
        return format!("csa {words}");
    }
    let relative = command.trim_start_matches("./");
    relative.trim_start_matches("target/release/").to_owned()
}

/// Other commands, such as those that install and test, are passed over.
#[test]
fn the_readme_commands_work() {
    let mut terminal = Terminal::new();
    for block in blocks(&read(&in_checkout("README.md"))) {
        let text = block.text.replace("\\\n", " ");
        if block.kind == "csa" {
            terminal.check_right_program(&text);
            continue;
        }
        let mut lines = text.lines().peekable();
        while let Some(line) = lines.next() {
            // Only a command with a prompt has its output under it.
            let is_output = |next: &&str| line.starts_with("$ ") && !next.starts_with("$ ");
            let stated: Vec<&str> = std::iter::from_fn(|| lines.next_if(is_output))
                .filter(|line| !line.is_empty())
                .collect();
            let command = as_installed(line.trim_start_matches("$ "));
            if command.starts_with("csa ") {
                terminal.run(&command, &stated);
            }
        }
    }
    terminal.finish();
}

#[test]
fn each_example_runs_as_its_first_comment_says() {
    let mut terminal = Terminal::new();
    let examples = in_checkout("examples");
    for file in ["csa", "c", "dfg"]
        .map(|it| files_under(&examples, it))
        .concat()
    {
        let text = read(&file);
        let first_line = text.lines().next().unwrap_or_default();
        let command = first_line.strip_prefix("// ").unwrap_or_default();
        let names_itself = command.contains(file.file_name().unwrap().to_str().unwrap());
        assert!(
            command.starts_with("csa ") && names_itself,
            "{} should open with its command",
            file.display()
        );
        terminal.run(command, &[]);
    }
    terminal.finish();
}

/// Returns what stands between `pub fn` or `pub const` and the item's body.
fn public_signature(line: &str) -> Option<&str> {
    let (_keyword, rest) = line.strip_prefix("pub ")?.split_once(' ')?;
    rest.split(['{', '=']).next().map(str::trim)
}

#[test]
fn the_library_reference_has_the_signature_of_every_public_item() {
    let reference = read(&in_checkout("docs/std.md"));
    let library = in_checkout("std");
    // Only the library itself can import the files in its folders.
    let files = files_under(&library, "csa").into_iter();
    for file in files.filter(|file| file.parent() == Some(&library)) {
        let heading = format!("`std::{}`", file.file_stem().unwrap().display());
        let section = reference
            .split("\n## ")
            .find(|section| section.starts_with(&heading))
            .unwrap_or_default();
        for signature in read(&file).lines().filter_map(public_signature) {
            assert!(
                section.contains(&format!("`{signature}`")),
                "docs/std.md lacks `{signature}` under {heading}"
            );
        }
    }
}

/// Returns the contents of the string literal that some Rust source starts with, if it does.
fn leading_string(source: &str) -> Option<&str> {
    source.trim_start().strip_prefix('"')?.split('"').next()
}

/// Returns the string of each match arm of the form `ExceptionKind::Variant => "string"`.
fn exception_names(source: &str) -> impl Iterator<Item = &str> {
    source.split("ExceptionKind::").skip(1).filter_map(|rest| {
        let after_variant = rest.trim_start_matches(char::is_alphanumeric);
        leading_string(after_variant.strip_prefix(" =>")?)
    })
}

/// Finds every diagnostic's code by searching the text of `src/`.
fn codes_in_source() -> BTreeSet<String> {
    let mut codes = BTreeSet::new();
    for file in files_under(&in_checkout("src"), "rs") {
        let text = read(&file);
        for marker in BEFORE_A_CODE {
            let strings = text.split(marker).skip(1).filter_map(leading_string);
            codes.extend(strings.map(str::to_owned));
        }
        if file.ends_with("value/exception.rs") {
            codes.extend(exception_names(&text).map(str::to_owned));
        }

        // The search would miss a code that reaches `Diagnostic` through a helper.
        let passes_a_code_on =
            text.contains("Diagnostic::error(code") || text.contains("Diagnostic::warning(code");
        assert!(
            !passes_a_code_on || file.ends_with("source/diagnostic.rs"),
            "give `Diagnostic` its code as a string literal in {}",
            file.display()
        );
    }
    codes.retain(|code| !code.contains(' '));
    codes
}

#[test]
fn codes_and_pages_match_one_to_one() {
    let listing = Terminal::new().json("csa explain --json");
    let entries = listing["codes"].as_array().unwrap();
    let code = |entry: &Value| entry["code"].as_str().unwrap().to_owned();
    let listed: BTreeSet<String> = entries.iter().map(code).collect();
    let used = codes_in_source();

    let missing = &used - &listed;
    assert!(
        missing.is_empty(),
        "these codes need a page in docs/diagnostics/: {missing:?}"
    );
    let stale = &listed - &used;
    assert!(
        stale.is_empty(),
        "nothing in src/ gives these codes: {stale:?}"
    );
    assert_eq!(
        explain_pages().len(),
        listed.len(),
        "a page is written twice, or its file is not embedded"
    );
}

fn complaints_about(ExplainPage { code, markdown }: &ExplainPage) -> Vec<String> {
    let mut terminal = Terminal::new();
    terminal.follow(markdown, Some(code));
    let mut complaints = terminal.complaints;

    let shows = terminal.history.iter().any(|codes| codes.contains(code));
    let mends = terminal.history.last().is_some_and(BTreeSet::is_empty);
    let needs_example = !WITHOUT_EXAMPLE.contains(&code.as_str());
    if (shows && mends) != needs_example {
        let rule = "it needs a wrong and a mended example, or else a place in WITHOUT_EXAMPLE";
        complaints.push(rule.to_owned());
    }
    let summary = markdown.trim_start().lines().next().unwrap_or_default();
    if !summary.ends_with('.') {
        complaints.push("its first line should be a whole sentence".to_owned());
    }
    complaints
}

#[test]
fn each_page_shows_its_mistake_and_then_mends_it() {
    let mut complaints = Vec::new();
    for page in explain_pages() {
        for complaint in complaints_about(&page) {
            complaints.push(format!("## {}: {complaint}", page.code));
        }
    }
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}

#[test]
fn explain_prints_a_page_in_both_forms() {
    let terminal = Terminal::new();
    let ShellOutput { succeeded, printed } = terminal.shell("csa explain divide-by-zero");
    assert!(succeeded, "{printed}");
    assert!(printed.starts_with("divide-by-zero: "), "{printed}");
    assert!(printed.contains("\n    fn main("), "{printed}");
    assert!(
        !printed.contains("```") && !printed.contains("## "),
        "{printed}"
    );

    let answer = terminal.json("csa explain 'error[divide-by-zero]:' --json");
    assert_eq!(answer["status"], "ok");
    assert_eq!(answer["text"], printed);
}

#[test]
fn only_a_failure_ends_by_pointing_at_explain() {
    let terminal = Terminal::new();
    terminal.save("fn main(n: i64) -> i64 { let spare = 1; 1 / n }", ".csa");
    let eval = |arguments: &str| {
        terminal
            .shell(&format!("csa eval main.csa {arguments}"))
            .printed
    };
    for (arguments, code) in [("n=0", "divide-by-zero"), ("", "missing-argument")] {
        let printed = eval(arguments);
        assert!(
            printed.ends_with(&format!("`csa explain {code}`\n")),
            "{printed}"
        );
        assert_eq!(printed.matches("csa explain").count(), 1, "{printed}");
    }
    for arguments in ["n=1", "n=0 --json"] {
        assert!(!eval(arguments).contains("csa explain"));
    }
}
