//! `--print-after` and `--skip-pass`, in each command that compiles.

use pretty_assertions::assert_eq;
use serde_json::Value;

use crate::{Project, text};

const EIGHTH: &str = "fn main(x: u64) -> u64 { x / 8 }";

const COMMANDS: [&str; 3] = ["build p.csa", "run p.csa x=80", "sweep p.csa x=80"];

/// Returns the lines that introduce a copy of the IR, or a point of a sweep.
fn headings(stderr: &[u8]) -> Vec<&str> {
    let is_heading = |line: &&str| line.starts_with("// after ") || line.starts_with("// point ");
    text(stderr).lines().filter(is_heading).collect()
}

#[test]
fn the_ir_goes_to_standard_error_in_the_order_of_the_passes() {
    let project = Project::new(EIGHTH);
    for command in ["build p.csa", "run p.csa x=80"] {
        let flags = "--print-after order --print-after inline --json";
        let output = project.csa(&format!("{command} {flags}"));
        let expected = ["// after inline", "// after order"];
        assert_eq!(headings(&output.stderr), expected, "{command}");
        assert!(text(&output.stderr).contains("div"), "{command}");
        let answer: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(answer["status"], "ok", "{command}");
    }
}

#[test]
fn a_sweep_prints_the_ir_of_each_point_in_order() {
    let words = "sweep p.csa x=80 --set memory.banks=4,8 --jobs 2 --print-after order";
    let output = Project::new(EIGHTH).csa(words);
    assert_eq!(
        headings(&output.stderr),
        [
            "// point 1",
            "// after order",
            "// point 2",
            "// after order"
        ]
    );
}

#[test]
fn the_ir_is_printed_even_if_the_program_does_not_fit() {
    let project = Project::new(EIGHTH);
    for command in COMMANDS {
        let flags = "--print-after order --set pes.integer=0 --json";
        let output = project.csa(&format!("{command} {flags}"));
        assert!(text(&output.stdout).contains("does-not-fit"), "{command}");
        let mut headings = headings(&output.stderr);
        headings.retain(|heading| *heading != "// point 1");
        assert_eq!(headings, ["// after order"], "{command}");
    }
}

#[test]
fn the_ir_is_printed_even_if_a_later_pass_fails() {
    let project = Project::new(
        "fn main(a: mut [i64]) {
            unroll(4096) for i in 0..len(a) {
                unroll(4096) for j in 0..i { a[j] += i; }
            }
        }",
    );
    let output = project.csa("build p.csa --phases one --print-after inline --json");
    assert!(text(&output.stdout).contains("too-large"));
    assert_eq!(headings(&output.stderr), ["// after inline"]);
}

#[test]
fn every_command_that_compiles_can_skip_passes() {
    let project = Project::new(EIGHTH);
    for command in COMMANDS {
        let divides = |flags: &str| {
            let output = project.csa(&format!("{command} --print-after order {flags}"));
            assert!(output.status.success(), "{command} {flags}");
            text(&output.stderr).contains("div")
        };
        assert!(!divides(""), "{command}");
        assert!(
            divides("--skip-pass strength --skip-pass hoist"),
            "{command}"
        );
    }
}

#[test]
fn a_wrong_pass_is_an_error_before_anything_runs() {
    let project = Project::new(EIGHTH);
    for command in COMMANDS {
        for flag in ["--print-after x", "--skip-pass x", "--skip-pass order"] {
            let answer = project.json(&format!("{command} {flag}"));
            assert_eq!(answer["status"], "error", "{command} {flag}");
            let error = &answer["diagnostics"][0];
            assert_eq!(error["code"], "bad-pass", "{command} {flag}");
            assert!(error["notes"].to_string().contains("`strides`"), "{error}");
        }
    }
}

#[test]
fn a_configuration_takes_neither_flag() {
    let project = Project::new(EIGHTH);
    project.csa("build p.csa");
    for flag in ["--print-after", "--skip-pass"] {
        let answer = project.json(&format!("run p.csab x=80 {flag} fold"));
        assert_eq!(answer["diagnostics"][0]["code"], "already-built", "{flag}");
    }
}

#[test]
fn the_help_lists_the_passes() {
    let output = Project::new(EIGHTH).csa("build --help");
    let mut lines = text(&output.stdout).lines().map(str::trim);
    assert!(lines.any(|line| line.starts_with("inline ") && line.ends_with("(required)")));
    assert!(lines.any(|line| line.starts_with("strides ")));
}
