//! What only `csa eval` does: holding `par` loops to their promise.

use pretty_assertions::assert_eq;

use crate::Project;

fn races(body: &str) -> bool {
    let output = Project::new(&format!("fn main(a: mut [i64; 16]) {{ {body} }}")).csa("eval p.csa");
    let said = crate::text(&output.stderr);
    assert!(output.status.success() || said.contains("data-race"), "{said}");
    !output.status.success()
}

#[test]
fn a_race_names_both_accesses() {
    let project =
        Project::new("fn main(a: mut [i64; 3]) {\n par for i in 0..2 {\n  let next = a[i + 1];\n  a[i] = next;\n }\n}");
    let exception = &project.eval("", "exception")["exception"];
    assert_eq!(exception["kind"], "data-race");
    assert_eq!((exception["line"].as_i64(), exception["other"]["line"].as_i64()), (Some(4), Some(3)));
    assert!(exception["message"].as_str().unwrap().contains("element 1 of `a`"), "{exception}");
}

#[test]
fn broken_promises_are_found() {
    for body in [
        "par for _ in 0..2 { a[0] = 0; }",
        "par for i in 0..3 { let x = a[0]; if i == 2 { a[0] = x; } }",
        "par for _ in 0..2 { par for j in 0..2 { a[j] = 1; } }",
        "par for i in 0..2 { par for _ in 0..2 { a[i] = 1; } }",
        "par for i in 0..2 { par for _ in 0..2 { let _ = a[0]; } if i == 1 { a[0] = 1; } }",
    ] {
        assert!(races(body), "{body}");
    }
}

#[test]
fn kept_promises_raise_nothing() {
    for body in [
        "par for i in 1..4 { a[i] = a[0]; a[i] += 1; }",
        "par for i in 0..4 { a[i] = 1; } par for i in 0..4 { a[3 - i] += 1; }",
        "for t in 0..3 { par for i in 0..4 { a[(i + t) % 4] += 1; } }",
        "par for i in 0..4 { a[4 * i + 1] = 1; par for j in 0..4 { a[4 * i + j] += 1; } a[4 * i] += a[4 * i + 1]; }",
        "par for i in 0..2 { for _ in 0..2 { par for j in 0..2 { a[2 * i + j] += 1; } } }",
    ] {
        assert!(!races(body), "{body}");
    }
}
