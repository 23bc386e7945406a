//! What commands print, on which stream, and how they exit.

use std::process::Stdio;

use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::{Project, text};

#[test]
fn a_wrong_command_line_exits_with_2() {
    let project = Project::echo("i64");
    for words in [
        "",
        "evaluate p.csa",
        "eval",
        "eval p.csa 3",
        "eval p.csa a=1 --out r.json",
        "check p.csa --fast",
    ] {
        let output = project.csa(words);
        assert_eq!(
            (output.status.code(), text(&output.stdout)),
            (Some(2), ""),
            "{words}"
        );
    }
}

#[test]
fn help_shows_examples() {
    for words in ["--help", "check --help", "eval -h"] {
        let output = Project::new("").csa(words);
        assert!(
            output.status.success() && text(&output.stdout).contains("Examples:\n  csa "),
            "{words}"
        );
    }
}

#[test]
fn diagnostics_go_to_standard_error_or_into_the_json() {
    let project = Project::new("fn main() -> i64 {\n    /* é */ absent\n}");
    let output = project.csa("check p.csa");
    assert_eq!((output.status.code(), text(&output.stdout)), (Some(1), ""));
    let stderr = text(&output.stderr);
    assert!(stderr.contains("p.csa:2:13"), "{stderr}");
    assert!(!stderr.contains('\x1b'), "a pipe should get no colours");

    let answer = project.json("check p.csa");
    let found = ["severity", "file", "line", "column"].map(|key| &answer["diagnostics"][0][key]);
    assert_eq!(
        json!([answer["status"], found]),
        json!(["error", ["error", "p.csa", 2, 13]])
    );

    let answer = project.json("check absent.csa");
    assert_eq!(answer["diagnostics"][0].get("line"), Some(&Value::Null));
}

#[test]
fn the_entry_and_constants_can_be_chosen() {
    let project = Project::new("const N: i64 = 2;\nfn twice(x: i64) -> i64 { N * x }");
    assert_eq!(project.result("--entry twice x=4"), 8);
    assert_eq!(project.result("x=4 --const N=-3 --entry twice"), -12);
    assert_eq!(
        text(&project.csa("check p.csa").stdout),
        "p.csa: no errors\n"
    );
}

#[test]
fn an_exception_has_its_place() {
    let project = Project::new("fn main(n: i64) -> i64 {\n    7 / n\n}");
    assert_eq!(
        project.eval("n=0", "exception")["exception"],
        json!({
            "kind": "divide-by-zero",
            "message": "7 is divided by zero",
            "file": "p.csa",
            "line": 2,
            "calls": [],
            "column": 7,
        })
    );
    let output = project.csa("eval p.csa n=0");
    assert_eq!((output.status.code(), text(&output.stdout)), (Some(3), ""));
    assert!(text(&output.stderr).contains("7 / n"));
}

#[test]
fn values_are_readable_and_large_ones_are_short() {
    let project = Project::new(
        "fn main(m: mut [i32; 2, 2], v: mut [i64; 1000]) -> ((bool, f32), [u8]) {
            for i in 0..1000 { v[i] = i; }
            ((true, 0.1), [1, 2])
        }",
    );
    let expected = "\
result.0 = (true, 0.1)
result.1 = [1, 2]
m = [[  1, -20],
     [  3,   4]]
v = [0, 1, 2, ..., 997, 998, 999]  (1000 of i64)
";
    assert_eq!(
        text(&project.csa("eval p.csa m=[[1,-20],[3,4]]").stdout),
        expected
    );
    assert_eq!(
        Project::new("fn main() {}").eval("", "ok").get("result"),
        Some(&Value::Null)
    );
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let project = Project::echo("[f64]");
    let mut command = project.command("eval p.csa a=random:1000000 --json");
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), text(&output.stderr)), (Some(0), ""));
}
