//! Holds the manual and the pages of `csa explain` to what the binary does.
//!
//! The fenced blocks of a page run in order, in an empty folder with a copy of `examples/`:
//!
//! | block | what happens |
//! | --- | --- |
//! | `csa` | it is saved as `main.csa`, or as its first line says (`// NAME.csa`), and must check with no diagnostic |
//! | `csa wrong` | the same, but checking must give the page's code and no other |
//! | `toml`, `dfg` | it is saved as its first line says (`# NAME.toml`, `// NAME.dfg`) |
//! | `console` | each `$ ` line runs in `sh`; the lines under it must be printed, in order, and `…` ends one early |
//!
//! A command must succeed unless an `error[code]` is stated, and may give no code that is not stated.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// No command can be made to give these on purpose.
const WITHOUT_EXAMPLE: [&str; 5] = [
    "host-out-of-memory",
    "result-outside-memory",
    "results-differ",
    "run-not-finished",
    "wrong-argument-count",
];

/// In `src/`, a string that directly follows one of these is a code.
const BEFORE_A_CODE: [&str; 5] = [
    "Diagnostic::error(",
    "Diagnostic::warning(",
    "code:",
    "blame(",
    "subject_is(",
];

fn in_checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap_or_else(|why| panic!("{}: {why}", path.display()))
}

fn files_under(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        if path.is_dir() {
            files.extend(files_under(&path, extension));
        } else if path.extension().is_some_and(|found| found == extension) {
            files.push(path);
        }
    }
    files.sort();
    files
}

/// The fenced blocks of some Markdown, each with the words after its fence.
fn blocks(markdown: &str) -> impl Iterator<Item = (&str, &str)> {
    markdown
        .split("\n```")
        .skip(1)
        .step_by(2)
        .map(|block| block.split_once('\n').unwrap_or((block, "")))
}

/// Each code with its page.
fn pages() -> Vec<(String, String)> {
    let mut pages = Vec::new();
    for file in files_under(&in_checkout("docs/diagnostics"), "md") {
        let text = read(&file);
        let sections = text
            .split("\n## ")
            .skip(1)
            .map(|section| section.split_once('\n').unwrap());
        pages.extend(sections.map(|(code, page)| (code.to_owned(), page.to_owned())));
    }
    pages
}

fn codes_among<'a>(lines: impl IntoIterator<Item = &'a str>) -> BTreeSet<&'a str> {
    let code = |line: &'a str| {
        line.strip_prefix("error[")
            .or(line.strip_prefix("warning["))?
            .split(']')
            .next()
    };
    lines.into_iter().filter_map(code).collect()
}

/// Someone who follows a page at a terminal, and notes where it is untrue.
struct Reader {
    folder: TempDir,
    complaints: Vec<String>,
    /// The codes that each `csa` command gave.
    history: Vec<BTreeSet<String>>,
}

impl Reader {
    fn new() -> Reader {
        let folder = tempfile::tempdir().unwrap();
        let mut copy = Command::new("cp");
        assert!(
            copy.arg("-R")
                .arg(in_checkout("examples"))
                .arg(folder.path())
                .status()
                .unwrap()
                .success()
        );
        Reader {
            folder,
            complaints: Vec::new(),
            history: Vec::new(),
        }
    }

    /// Whether it succeeded, and both streams as a terminal would show them.
    fn shell(&self, command: &str) -> (bool, String) {
        let binaries = Path::new(env!("CARGO_BIN_EXE_csa")).parent().unwrap();
        let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
        let mut shell = Command::new("sh");
        shell
            .args(["-c", &format!("exec 2>&1\n{command}")])
            .env("PATH", path)
            .current_dir(self.folder.path());
        let output = shell.output().unwrap();
        (
            output.status.success(),
            String::from_utf8_lossy(&output.stdout).into_owned(),
        )
    }

    fn run(&mut self, command: &str, stated: &[&str]) {
        let (succeeded, printed) = self.shell(command);
        let mut lines = printed.lines().map(str::trim);
        let is_printed = |line: &&str| match line.trim().strip_suffix('…') {
            Some(start) => lines.any(|found| found.starts_with(start.trim_end())),
            None => lines.any(|found| found == line.trim()),
        };
        let codes = codes_among(printed.lines());
        if !stated.iter().all(is_printed)
            || succeeded == stated.iter().any(|line| line.starts_with("error["))
            || codes != codes_among(stated.iter().copied())
        {
            self.complaints.push(format!(
                "`{command}` should print {stated:?}, but prints:\n{printed:.1500}"
            ));
        }
        if command.starts_with("csa ") {
            self.history
                .push(codes.into_iter().map(str::to_owned).collect());
        }
    }

    fn transcript(&mut self, block: &str) {
        for exchange in format!("\n{block}").split("\n$ ").skip(1) {
            let lines: Vec<&str> = exchange.lines().filter(|line| !line.is_empty()).collect();
            self.run(lines[0], &lines[1..]);
        }
    }

    fn save<'a>(&self, block: &'a str, extension: &str) -> Option<&'a str> {
        let heading = block.lines().next()?.trim_start_matches(['/', '#', ' ']);
        let is_name = heading.ends_with(extension) && !heading.contains(' ');
        let name = if is_name {
            heading
        } else {
            (extension == ".csa").then_some("main.csa")?
        };
        fs::write(self.folder.path().join(name), format!("{block}\n")).unwrap();
        Some(name)
    }

    fn follow(&mut self, markdown: &str, code: &str) {
        for (kind, block) in blocks(markdown) {
            match kind {
                "csa" => self.run(
                    &format!("csa check {}", self.save(block, ".csa").unwrap()),
                    &[],
                ),
                "csa wrong" => {
                    let (_, printed) =
                        self.shell(&format!("csa check {}", self.save(block, ".csa").unwrap()));
                    if codes_among(printed.lines()) != BTreeSet::from([code]) {
                        self.complaints.push(format!(
                            "this should give `{code}` alone:\n{block}\n{printed:.1500}"
                        ));
                    }
                    self.history.push(BTreeSet::from([code.to_owned()]));
                }
                "toml" | "dfg" => {
                    assert!(
                        self.save(block, &format!(".{kind}")).is_some(),
                        "this needs a file name:\n{block}"
                    )
                }
                "console" => self.transcript(block),
                "text" => {}
                _ => self.complaints.push(format!(
                    "a block of the kind `{kind}` would go unchecked:\n{block}"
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
    let entries = fs::read_dir(in_checkout("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let pages: Vec<String> = entries
        .filter(|path| path.extension().is_some_and(|it| it == "md"))
        .map(|it| read(&it))
        .collect();
    let with_commands: Vec<&String> = pages
        .iter()
        .filter(|page| page.contains("```console"))
        .collect();
    assert!(with_commands.len() >= 12);
    std::thread::scope(|scope| {
        for page in with_commands {
            scope.spawn(|| {
                let mut reader = Reader::new();
                reader.follow(page, "");
                reader.finish();
            });
        }
    });
}

/// Other commands, such as those that install and test, are passed over.
#[test]
fn the_readme_commands_work() {
    let as_installed = |line: &str| match line.strip_prefix("cargo run ") {
        Some(rest) => format!(
            "csa {}",
            rest.split_once("-- ").map_or(rest, |(_, words)| words)
        ),
        None => line
            .trim_start_matches("./")
            .trim_start_matches("target/release/")
            .to_owned(),
    };
    let mut reader = Reader::new();
    for (kind, block) in blocks(&read(&in_checkout("README.md"))) {
        let block = block.replace("\\\n", " ");
        if kind == "csa" {
            reader.follow(&format!("\n```csa\n{block}\n```"), "");
            continue;
        }
        let mut lines = block.lines().peekable();
        while let Some(line) = lines.next() {
            let is_output = |next: &&str| line.starts_with("$ ") && !next.starts_with("$ ");
            let stated: Vec<&str> = std::iter::from_fn(|| lines.next_if(is_output))
                .filter(|line| !line.is_empty())
                .collect();
            let command = as_installed(line.trim_start_matches("$ "));
            if command.starts_with("csa ") {
                reader.run(&command, &stated);
            }
        }
    }
    reader.finish();
}

#[test]
fn each_example_runs_as_its_first_comment_says() {
    let mut reader = Reader::new();
    for file in ["csa", "dfg"]
        .into_iter()
        .flat_map(|kind| files_under(&in_checkout("examples"), kind))
    {
        let text = read(&file);
        let command = text
            .lines()
            .next()
            .and_then(|line| line.strip_prefix("// "))
            .unwrap_or_default();
        let names_itself = command.contains(file.file_name().unwrap().to_str().unwrap());
        assert!(
            command.starts_with("csa ") && names_itself,
            "{} should open with its command",
            file.display()
        );
        reader.run(command, &[]);
    }
    reader.finish();
}

#[test]
fn the_library_reference_has_the_signature_of_every_public_item() {
    let reference = read(&in_checkout("docs/std.md"));
    for file in files_under(&in_checkout("std"), "csa") {
        let heading = format!("`std::{}`", file.file_stem().unwrap().display());
        let section = reference
            .split("\n## ")
            .find(|section| section.starts_with(&heading))
            .unwrap_or_default();
        for item in read(&file)
            .lines()
            .filter_map(|line| line.strip_prefix("pub "))
        {
            let signature = item
                .split_once(' ')
                .unwrap()
                .1
                .split(['{', '='])
                .next()
                .unwrap()
                .trim();
            assert!(
                section.contains(&format!("`{signature}`")),
                "docs/std.md lacks `{signature}` under {heading}"
            );
        }
    }
}

fn codes_in_source() -> BTreeSet<String> {
    let leading_string = |text: &str| {
        Some(
            text.trim_start()
                .strip_prefix('"')?
                .split('"')
                .next()?
                .to_owned(),
        )
    };
    let mut codes = BTreeSet::new();
    for file in files_under(&in_checkout("src"), "rs") {
        let text = read(&file);
        let after = |marker: &'static str| text.split(marker).skip(1);
        codes.extend(
            BEFORE_A_CODE
                .into_iter()
                .flat_map(after)
                .filter_map(leading_string),
        );
        codes.extend(after("ExceptionKind::").filter_map(|rest| {
            let arm = rest
                .trim_start_matches(char::is_alphanumeric)
                .strip_prefix(" =>")?;
            leading_string(arm).filter(|_| file.ends_with("value/exception.rs"))
        }));
        let passes_one_on =
            text.contains("Diagnostic::error(code") || text.contains("Diagnostic::warning(code");
        let has_known_helper = file.ends_with("source/diagnostic.rs")
            || BEFORE_A_CODE[3..]
                .iter()
                .any(|helper| text.contains(helper));
        assert!(
            !passes_one_on || has_known_helper,
            "add the helper in {} to BEFORE_A_CODE",
            file.display()
        );
    }
    codes.retain(|code| !code.contains(' '));
    codes
}

#[test]
fn codes_and_pages_match_one_to_one() {
    let listing: Value =
        serde_json::from_str(&Reader::new().shell("csa explain --json").1).unwrap();
    let listed = listing["codes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|page| page["code"].as_str().unwrap().to_owned());
    let (listed, used): (BTreeSet<String>, _) = (listed.collect(), codes_in_source());
    let (missing, stale): (Vec<_>, Vec<_>) = (
        used.difference(&listed).collect(),
        listed.difference(&used).collect(),
    );
    assert!(
        missing.is_empty(),
        "these codes need a page in docs/diagnostics/: {missing:?}"
    );
    assert!(
        stale.is_empty(),
        "nothing in src/ gives these codes: {stale:?}"
    );
    assert_eq!(
        pages().len(),
        listed.len(),
        "a page is written twice, or its file is not embedded"
    );
}

#[test]
fn each_page_shows_its_mistake_and_then_mends_it() {
    let mut complaints = Vec::new();
    for (code, page) in pages() {
        let mut reader = Reader::new();
        reader.follow(&page, &code);
        let shows = reader.history.iter().any(|codes| codes.contains(&code));
        let mends = reader.history.last().is_some_and(BTreeSet::is_empty);
        if (shows && mends) == WITHOUT_EXAMPLE.contains(&code.as_str()) {
            reader.complaints.push(
                "it needs a wrong and a mended example, or else a place in WITHOUT_EXAMPLE".into(),
            );
        }
        if !page
            .trim_start()
            .lines()
            .next()
            .is_some_and(|summary| summary.ends_with('.'))
        {
            reader
                .complaints
                .push("its first line should be a whole sentence".into());
        }
        complaints.extend(
            reader
                .complaints
                .iter()
                .map(|complaint| format!("## {code}: {complaint}")),
        );
    }
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}

#[test]
fn explain_prints_a_page_in_both_forms() {
    let reader = Reader::new();
    let (succeeded, text) = reader.shell("csa explain divide-by-zero");
    assert!(
        succeeded && text.starts_with("divide-by-zero: ") && text.contains("\n    fn main("),
        "{text}"
    );
    assert!(!text.contains("```") && !text.contains("## "), "{text}");
    let answer: Value = serde_json::from_str(
        &reader
            .shell("csa explain 'error[divide-by-zero]:' --json")
            .1,
    )
    .unwrap();
    assert_eq!(
        (answer["status"].as_str(), answer["text"].as_str()),
        (Some("ok"), Some(&*text))
    );
}

#[test]
fn only_a_failure_ends_by_pointing_at_explain() {
    let reader = Reader::new();
    reader.save("fn main(n: i64) -> i64 { let spare = 1; 1 / n }", ".csa");
    for (arguments, code) in [("n=0", "divide-by-zero"), ("", "missing-argument")] {
        let (_, printed) = reader.shell(&format!("csa eval main.csa {arguments}"));
        assert!(
            printed.ends_with(&format!("`csa explain {code}`\n")),
            "{printed}"
        );
        assert_eq!(printed.matches("csa explain").count(), 1, "{printed}");
    }
    for arguments in ["n=1", "n=0 --json"] {
        assert!(
            !reader
                .shell(&format!("csa eval main.csa {arguments}"))
                .1
                .contains("csa explain")
        );
    }
}
