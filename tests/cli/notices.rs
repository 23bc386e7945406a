//! A command says so when it ignores a flag or leaves something out, and `--verify` says what
//! differs.

use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::Project;

fn codes(answer: &Value) -> Vec<&str> {
    let diagnostics = answer["diagnostics"].as_array().unwrap().iter();
    diagnostics.map(|it| it["code"].as_str().unwrap()).collect()
}

#[test]
fn a_graph_is_not_checked_with_flags_for_source() {
    let project = Project::new("fn main(x: i64) -> i64 { x + 1 }");
    project.csa("build p.csa --emit graph -o g.dfg");
    assert_eq!(project.json("check g.dfg")["status"], "ok");
    for flag in ["--entry other", "--const N=1"] {
        let answer = project.json(&format!("check g.dfg {flag}"));
        assert_eq!(codes(&answer), ["not-source"], "{flag}");
    }
}

#[test]
fn an_override_that_is_overridden_gives_a_warning() {
    let project = Project::new("const N: i64 = 0; fn main() -> i64 { N }");
    for command in ["check", "eval", "build", "run"] {
        let answer = project.json(&format!("{command} p.csa --const N=1 --const N=2"));
        assert_eq!(answer["status"], "ok", "{command}");
        assert_eq!(codes(&answer), ["repeated-override"], "{command}");
    }
    assert_eq!(project.result("--const N=1 --const N=2"), 2);
    let same_value = project.eval("--const N=2 --const N=2", "ok");
    assert_eq!(same_value["diagnostics"], json!([]));
    let keys = project.json("run p.csa --set memory.banks=2 --set memory.banks=4");
    assert_eq!(codes(&keys), ["repeated-override"]);
}

#[test]
fn the_warnings_that_are_left_out_are_counted() {
    let check = |count: usize| {
        let unused: String = (0..count).map(|n| format!("let x{n} = 1;\n")).collect();
        Project::new(&format!("fn main() {{ {unused} }}")).json("check p.csa")
    };
    assert!(!codes(&check(200)).contains(&"too-many-warnings"));
    let answer = check(230);
    assert_eq!(answer["status"], "ok");
    assert_eq!(codes(&answer).len(), 201);
    let notice = &answer["diagnostics"][0];
    assert_eq!(notice["message"], "30 more warnings are not shown");
}

/// The first fault of each program waits for a long loop, so the fabric reaches the second.
#[test]
fn verify_names_both_exceptions_if_they_differ() {
    for (second_fault, on_fabric) in [
        ("a[5]", "`out-of-bounds`"),
        ("7 / zero", "`divide-by-zero` (7 is"),
    ] {
        let project = Project::new(&format!(
            "fn main(a: [i64], zero: i64) -> i64 {{
                let slow = loop x = zero for _ in a[0]..100000 {{ x * x }};
                let first = 60 / slow;
                first + {second_fault}
            }}"
        ));
        let answer = project.json("run p.csa a=[1] zero=0 --verify");
        assert_eq!(answer["status"], "exception");
        assert_eq!(codes(&answer), ["results-may-differ"], "{answer}");
        let message = answer["diagnostics"][0]["message"].as_str().unwrap();
        assert!(
            message.starts_with(&format!("the fabric raises {on_fabric}")),
            "{message}"
        );
        assert!(
            message.contains("`eval` raises `divide-by-zero` (60 is"),
            "{message}"
        );
    }
}

#[test]
fn verify_accepts_the_same_exception() {
    let project =
        Project::new("use std::cluster::rank;\nfn main(x: i64) -> i64 { 60 / (x - rank()) }");
    for words in ["x=0", "x=0 --nodes 1", "x=2 --nodes 4"] {
        let answer = project.json(&format!("run p.csa {words} --verify"));
        assert_eq!(answer["status"], "exception", "{words}");
        assert_eq!(answer["diagnostics"], json!([]), "{words}");
    }
}

#[test]
fn an_unmapped_run_has_the_graph_that_is_sized_for_its_fabric() {
    // The compiler overlaps as many of these inner loops as fit.
    let project = Project::new(
        "fn main(a: mut [i64; n]) {
            par for i in 0..n {
                a[i] = loop x = a[i] while x > 1 { x / 3 };
            }
        }",
    );
    let operators = |flags: &str| {
        let answer = project.json(&format!("run p.csa a=random:9 {flags}"));
        answer["operators"].as_u64().unwrap()
    };
    assert_eq!(
        operators("--fabric small --unmapped"),
        operators("--fabric small")
    );
    assert!(operators("--fabric small --unmapped") < operators("--unmapped"));
}
