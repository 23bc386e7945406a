//! Runs the programs under `tests/programs/`, which carry their own answers in comments.
//!
//! | comment | what is checked |
//! | --- | --- |
//! | `// run: ARGUMENTS => EXPECTED` | `csa eval` and every mode of `csa run` give EXPECTED |
//! | `// eval: ARGUMENTS => EXPECTED` | `csa eval` gives EXPECTED |
//! | `// graph: FLAGS => COUNTS` | the graph has so many operators |
//! | `// cycles: ARGUMENTS => N` | once mapped, it takes at most N cycles after configuration |
//! | `// remark: FLAGS => TEXT` | a line of `--remarks` has that text |
//!
//! EXPECTED is `raises KIND`, perhaps followed by `on line N`. Or else it is a list of words, each
//! of which is the result as JSON, or `NAME=JSON` for a `mut` array. A last word such as `~1e-9` is
//! a relative tolerance for floats.
//!
//! Each count is `PREFIX=N` or `PREFIX<=N`, and covers the operators whose names start with PREFIX.
//! The prefix `operators` covers them all.

mod common;

use std::path::{Path, PathBuf};

use common::{csa, csa_json};
use serde_json::Value;

const RUN_MODES: [&str; 5] = [
    "eval",
    "run",
    "run -O0 --unmapped",
    "run --jitter 3",
    "run -Os --unmapped --set queues.word=2 --set queues.bit=2",
];

/// A comment of the form `// KIND: ARGUMENTS => EXPECTED`.
struct Case<'a> {
    file: &'a str,
    kind: &'a str,
    arguments: &'a str,
    expected: &'a str,
}

impl<'a> Case<'a> {
    fn parse(file: &'a str, line: &'a str) -> Option<Case<'a>> {
        let (kind, rest) = line.strip_prefix("// ")?.split_once(':')?;
        let (arguments, expected) = rest.split_once("=>")?;
        Some(Case {
            file,
            kind,
            arguments: arguments.trim(),
            expected: expected.trim(),
        })
    }

    fn failures(&self) -> Vec<String> {
        let outcomes = match self.kind {
            "run" => RUN_MODES.map(|mode| self.check_answer(mode)).to_vec(),
            "eval" => vec![self.check_answer("eval")],
            "graph" => vec![self.check_graph()],
            "cycles" => vec![self.check_cycles()],
            "remark" => vec![self.check_remark()],
            kind => panic!("{} has a case of the unknown kind `{kind}`", self.file),
        };
        outcomes.into_iter().filter_map(Result::err).collect()
    }

    fn command(&self, mode: &'a str) -> Vec<&'a str> {
        let mut words: Vec<&str> = mode.split_whitespace().collect();
        words.push(self.file);
        let mut arguments = self.arguments.split_whitespace();
        while let Some(word) = arguments.next() {
            // `eval` has no fabric, so it takes neither of these flags nor their values.
            if mode == "eval" && matches!(word, "--set" | "--fabric") {
                arguments.next();
            } else {
                words.push(word);
            }
        }
        words
    }

    fn failure(&self, mode: &'a str, got: impl std::fmt::Display) -> String {
        let command = self.command(mode).join(" ");
        format!("csa {command}\n  wanted {}\n  got {got}", self.expected)
    }

    fn check_answer(&self, mode: &'a str) -> Result<(), String> {
        let answer = csa_json(&self.command(mode));
        if !is_expected(&answer, self.expected) {
            return Err(self.failure(mode, answer));
        }
        Ok(())
    }

    fn check_graph(&self) -> Result<(), String> {
        let mode = "build --emit graph";
        let graph = String::from_utf8(csa(&self.command(mode)).stdout).unwrap();
        let mut counts = self.expected.split_whitespace();
        if graph.is_empty() || !counts.all(|count| has_count(&graph, count)) {
            return Err(self.failure(mode, graph));
        }
        Ok(())
    }

    fn check_remark(&self) -> Result<(), String> {
        let mode = "build --emit graph --remarks";
        let remarks = String::from_utf8(csa(&self.command(mode)).stderr).unwrap();
        if !remarks.contains(self.expected) {
            return Err(self.failure(mode, remarks));
        }
        Ok(())
    }

    fn check_cycles(&self) -> Result<(), String> {
        let mode = "run --verify";
        let answer = csa_json(&self.command(mode));
        let cycles = |key: &str| answer["cycles"][key].as_u64().unwrap_or(0);
        let max_cycles: u64 = self.expected.parse().unwrap();
        if answer["status"] != "ok" || cycles("total") - cycles("configure") > max_cycles {
            let got = format!("{} in {}", answer["status"], answer["cycles"]);
            return Err(self.failure(mode, got));
        }
        Ok(())
    }
}

fn is_expected(answer: &Value, expected: &str) -> bool {
    let mut words: Vec<&str> = expected.split_whitespace().collect();
    if let ["raises", kind, place @ ..] = &words[..] {
        let exception = &answer["exception"];
        let line = place.last().map(|line| line.parse::<u64>().unwrap());
        return exception["kind"] == *kind && line.is_none_or(|line| exception["line"] == line);
    }
    let tolerance = match words.pop_if(|word| word.starts_with('~')) {
        Some(word) => word[1..].parse().unwrap(),
        None => 0.0,
    };
    let holds = |word: &str| {
        let (got, wanted) = match word.split_once('=') {
            Some((array, wanted)) => (&answer["arrays"][array], wanted),
            None => (&answer["result"], word),
        };
        is_close(&serde_json::from_str(wanted).unwrap(), got, tolerance)
    };
    answer["status"] == "ok" && words.into_iter().all(holds)
}

fn is_close(wanted: &Value, got: &Value, tolerance: f64) -> bool {
    match (wanted, got) {
        (Value::Array(wanted), Value::Array(got)) => {
            let mut pairs = wanted.iter().zip(got);
            wanted.len() == got.len() && pairs.all(|(wanted, got)| is_close(wanted, got, tolerance))
        }
        (Value::Number(wanted), Value::Number(got)) if got.is_f64() => {
            let wanted = wanted.as_f64().unwrap();
            let got = got.as_f64().unwrap();
            // Comparing the bits tells 0.0 from -0.0.
            wanted.to_bits() == got.to_bits() || (wanted - got).abs() < tolerance * wanted.abs()
        }
        _ => wanted == got,
    }
}

/// Whether the text of a graph meets one count.
fn has_count(graph: &str, count: &str) -> bool {
    if let Some((prefix, max)) = count.split_once("<=") {
        return count_operators(graph, prefix) <= max.parse().unwrap();
    }
    let (prefix, exact) = count.split_once('=').unwrap();
    count_operators(graph, prefix) == exact.parse::<usize>().unwrap()
}

fn count_operators(graph: &str, prefix: &str) -> usize {
    graph
        .lines()
        .filter(|line| line.starts_with('n'))
        .filter_map(|line| line.split(" = ").nth(1))
        .filter(|operator| prefix == "operators" || operator.starts_with(prefix))
        .count()
}

fn check_folder(name: &str) {
    let entries = std::fs::read_dir(Path::new("tests/programs").join(name)).unwrap();
    let mut programs: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    programs.retain(|path| path.is_file());
    programs.sort();

    let mut failures = Vec::new();
    for program in programs {
        let file = program.to_str().unwrap();
        let text = std::fs::read_to_string(file).unwrap();
        let cases: Vec<Case> = text
            .lines()
            .filter_map(|it| Case::parse(file, it))
            .collect();
        assert!(!cases.is_empty(), "{file} has no case");
        failures.extend(cases.iter().flat_map(Case::failures));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn irregular() {
    check_folder("irregular");
}

#[test]
fn kernels() {
    check_folder("kernels");
}

#[test]
fn language() {
    check_folder("language");
}

#[test]
fn library() {
    check_folder("library");
}

#[test]
fn nests() {
    check_folder("nests");
}

#[test]
fn passes() {
    check_folder("passes");
}

#[test]
fn phases() {
    check_folder("phases");
}

/// With one track each way, these programs are close to the limit of what routes. The sides go up
/// to that of `large`.
#[test]
fn a_larger_grid_routes_what_a_smaller_one_routes() {
    for example in ["kmeans", "queens"] {
        let path = format!("examples/{example}.csa");
        for side in [24, 32, 48, 96, 128] {
            let folder = tempfile::tempdir().unwrap();
            let output = folder.path().join("out.csab");
            let answer = csa_json(&[
                "build",
                &path,
                "-Os",
                "--phases=one",
                "--set=tracks.word=1",
                "--set=tracks.bit=1",
                &format!("--set=grid.rows={side}"),
                &format!("--set=grid.columns={side}"),
                "-o",
                output.to_str().unwrap(),
            ]);
            assert_eq!(answer["status"], "ok", "{example} at {side}: {answer}");
        }
    }
}
