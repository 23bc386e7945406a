//! Runs the whole C programs under `tests/c/`. A program's first line may say what to expect.
//!
//! | first line | what is checked |
//! | --- | --- |
//! | `// expect: error LINE WORDS` | it is refused at that line, and the message has the words |
//! | `// expect: KIND LINE` | it raises that exception there; only `eval` looks for a `data-race` |
//! | `// expect: result N` | it returns N, where C itself leaves the answer open |
//! | any other | it prints and returns what the C compiler's build does |

mod common;

use std::process::Command;

use common::csa_json;
use serde_json::{Value, json};

const WAYS: [&str; 4] = ["eval", "run", "run -O0 --unmapped", "run --fabric small"];

struct Case {
    file: String,
    /// The words after `// expect:`.
    expected: Vec<String>,
}

fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for entry in std::fs::read_dir("tests/c").unwrap() {
        let file = entry.unwrap().path().to_str().unwrap().to_string();
        let text = std::fs::read_to_string(&file).unwrap();
        let first_line = text.lines().next().unwrap();
        let words = first_line.strip_prefix("// expect:").unwrap_or_default();
        let expected = words.split_whitespace().map(String::from).collect();
        cases.push(Case { file, expected });
    }
    cases.sort_by(|a, b| a.file.cmp(&b.file));
    cases
}

fn native_answer(file: &str) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("program");
    let build = Command::new("cc")
        .args([
            "-w",
            "-fwrapv",
            "-ffp-contract=off",
            "-fopenmp",
            file,
            "-lm",
            "-o",
        ])
        .arg(&program)
        .status();
    assert!(build.unwrap().success(), "cc cannot build {file}");
    let output = Command::new(program)
        .env("OMP_NUM_THREADS", "1")
        .output()
        .unwrap();
    json!({
        "result": output.status.code().unwrap(),
        "printed": String::from_utf8(output.stdout).unwrap(),
        "printed_to_stderr": String::from_utf8(output.stderr).unwrap(),
    })
}

impl Case {
    /// Reports the first way in which the answer is wrong.
    fn check(&self) -> Result<(), String> {
        let words: Vec<&str> = self.expected.iter().map(String::as_str).collect();
        let number = |text: &str| text.parse::<i64>().unwrap();
        match words[..] {
            [] => {
                let native = native_answer(&self.file);
                self.check_ways(&WAYS, &native.to_string(), |answer| {
                    let text = |of: &Value, key: &str| of[key].as_str().unwrap_or("").to_string();
                    let streams = ["printed", "printed_to_stderr"];
                    answer["result"] == native["result"]
                        && streams
                            .iter()
                            .all(|key| text(answer, key) == text(&native, key))
                })
            }
            ["result", result] => {
                self.check_ways(&WAYS, result, |answer| answer["result"] == number(result))
            }
            ["error", line, ref name @ ..] => {
                self.check_ways(&["check", "run"], &words.join(" "), |answer| {
                    let diagnostics = answer["diagnostics"].as_array().unwrap();
                    diagnostics.iter().any(|it| {
                        let text = format!("{} {}", it["message"], it["notes"]);
                        let is_named = text.contains(&name.join(" "));
                        it["severity"] == "error" && it["line"] == number(line) && is_named
                    })
                })
            }
            [kind, line] => {
                let ways = if kind == "data-race" {
                    &WAYS[..1]
                } else {
                    &WAYS
                };
                self.check_ways(ways, &words.join(" "), |answer| {
                    let exception = &answer["exception"];
                    exception["kind"] == kind && exception["line"] == number(line)
                })
            }
            _ => panic!("{} expects something unknown", self.file),
        }
    }

    fn check_ways(
        &self,
        ways: &[&str],
        wanted: &str,
        is_right: impl Fn(&Value) -> bool,
    ) -> Result<(), String> {
        for way in ways {
            let mut words: Vec<&str> = way.split(' ').collect();
            words.push(&self.file);
            let answer = csa_json(&words);
            if !is_right(&answer) {
                return Err(format!(
                    "csa {}\n  wanted {wanted}\n  got {answer}",
                    words.join(" ")
                ));
            }
        }
        Ok(())
    }
}

fn check_all(is_chosen: impl Fn(&Case) -> bool) {
    let chosen: Vec<Case> = cases().into_iter().filter(is_chosen).collect();
    assert!(!chosen.is_empty());
    // A crash of `csa` on one program must not hide what happens to the others.
    let failure = |case: &Case| match std::panic::catch_unwind(|| case.check()) {
        Ok(outcome) => outcome.err(),
        Err(_) => Some(format!("{} panicked", case.file)),
    };
    let failures: Vec<String> = chosen.iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn features_agree_with_the_c_compiler() {
    check_all(|case| case.expected.is_empty() && !case.file.contains("textbook"));
}

#[test]
fn textbook_programs_agree_with_the_c_compiler() {
    check_all(|case| case.expected.is_empty() && case.file.contains("textbook"));
}

#[test]
fn programs_end_as_their_first_lines_say() {
    check_all(|case| !case.expected.is_empty());
}
