//! Runs the programs under `tests/programs/`, which carry their own answers in comments:
//!
//! - `// run: ARGUMENTS => EXPECTED`, in every mode. EXPECTED is `raises KIND`, perhaps with `on line N`, or else
//!   words that are each a result or `NAME=VALUE` for a `mut` array, as JSON. A last word `~1e-9` is a tolerance.
//! - `// graph: FLAGS => COUNTS`, where each count is `OPERATOR=N` or `OPERATOR<=N` for the operators whose names
//!   start so. `operators` counts them all.
//! - `// cycles: ARGUMENTS => N`: placed and routed, it takes at most N cycles after configuration.

mod common;

use std::path::{Path, PathBuf};

use common::{csa, csa_json};
use serde_json::Value;

const MODES: [&[&str]; 5] = [
    &["eval"],
    &["run"],
    &["run", "-O0", "--unmapped"],
    &["run", "--jitter", "3"],
    &[
        "run",
        "-Os",
        "--unmapped",
        "--set",
        "queues.word=2",
        "--set",
        "queues.bit=2",
    ],
];

fn same(wanted: &Value, got: &Value, tolerance: f64) -> bool {
    match (wanted, got) {
        (Value::Array(wanted), Value::Array(got)) => {
            wanted.len() == got.len()
                && wanted
                    .iter()
                    .zip(got)
                    .all(|(wanted, got)| same(wanted, got, tolerance))
        }
        (Value::Number(wanted), Value::Number(got)) if got.is_f64() => {
            let (wanted, got) = (wanted.as_f64().unwrap(), got.as_f64().unwrap());
            wanted.to_bits() == got.to_bits() || (wanted - got).abs() < tolerance * wanted.abs()
        }
        _ => wanted == got,
    }
}

fn answers(answer: &Value, expected: &str) -> bool {
    let mut words: Vec<&str> = expected.split_whitespace().collect();
    if let ["raises", kind, place @ ..] = &words[..] {
        let exception = &answer["exception"];
        return exception["kind"] == *kind
            && place
                .last()
                .is_none_or(|line| exception["line"] == line.parse::<u64>().unwrap());
    }
    let tolerance = words
        .pop_if(|word| word.starts_with('~'))
        .map_or(0.0, |word| word[1..].parse().unwrap());
    let holds = |word: &&str| {
        let (got, wanted) = word
            .split_once('=')
            .map_or((&answer["result"], *word), |(name, value)| {
                (&answer["arrays"][name], value)
            });
        same(&serde_json::from_str(wanted).unwrap(), got, tolerance)
    };
    answer["status"] == "ok" && words.iter().all(holds)
}

fn has_counts(graph: &str, counts: &str) -> bool {
    let operators: Vec<&str> = graph
        .lines()
        .filter(|line| line.starts_with('n'))
        .filter_map(|line| line.split(" = ").nth(1))
        .collect();
    counts.split_whitespace().all(|count| {
        let (name, wanted) = count.split_once('=').unwrap();
        let (prefix, wanted) = (name.trim_end_matches('<'), wanted.parse().unwrap());
        let found = operators
            .iter()
            .filter(|operator| prefix == "operators" || operator.starts_with(prefix))
            .count();
        found == wanted || name.ends_with('<') && found < wanted
    })
}

/// What is wrong with one program.
fn failures(program: &Path) -> Vec<String> {
    let (text, file) = (
        std::fs::read_to_string(program).unwrap(),
        program.to_str().unwrap(),
    );
    let cases = text.lines().filter_map(|line| {
        let (kind, case) = line.strip_prefix("// ")?.split_once(':')?;
        case.split_once("=>").map(|(words, expected)| {
            (
                kind,
                words.split_whitespace().collect::<Vec<_>>(),
                expected.trim(),
            )
        })
    });
    let (mut failures, mut has_case) = (Vec::new(), false);
    for (kind, words, expected) in cases {
        has_case = true;
        let mut fail = |mode: &[&str], got: &dyn std::fmt::Display| {
            failures.push(format!(
                "csa {} {file} {}\n  wanted {expected}\n  got {got}",
                mode.join(" "),
                words.join(" ")
            ));
        };
        let command = |mode: &[&'static str]| [mode, &[file], &words[..]].concat();
        match kind {
            "run" | "eval" => {
                for mode in &MODES[..if kind == "run" { MODES.len() } else { 1 }] {
                    let answer = csa_json(&command(mode));
                    if !answers(&answer, expected) {
                        fail(mode, &answer);
                    }
                }
            }
            "graph" => {
                let mode = ["build", "--emit", "graph"];
                let graph = String::from_utf8(csa(&command(&mode)).stdout).unwrap();
                if graph.is_empty() || !has_counts(&graph, expected) {
                    fail(&mode, &graph);
                }
            }
            "cycles" => {
                let answer = csa_json(&command(&["run", "--verify"]));
                let cycles = |key: &str| answer["cycles"][key].as_u64().unwrap_or(0);
                if answer["status"] != "ok"
                    || cycles("total") - cycles("configure") > expected.parse().unwrap()
                {
                    fail(
                        &["run"],
                        &format!("{} in {}", answer["status"], answer["cycles"]),
                    );
                }
            }
            _ => panic!("{file} has a case of the unknown kind `{kind}`"),
        }
    }
    assert!(has_case, "{file} has no case");
    failures
}

fn check_folder(name: &str) {
    let entries = std::fs::read_dir(Path::new("tests/programs").join(name)).unwrap();
    let mut programs: Vec<PathBuf> = entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_file())
        .collect();
    programs.sort();
    let failures: Vec<String> = programs
        .iter()
        .flat_map(|program| failures(program))
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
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
fn passes() {
    check_folder("passes");
}
