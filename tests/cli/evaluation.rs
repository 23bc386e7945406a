//! What only `csa eval` does: it finds data races in `par` loops, and frees unreachable arrays.

use pretty_assertions::assert_eq;

use crate::{Project, text};

fn has_race(body: &str) -> bool {
    let output = Project::new(&format!("fn main(a: mut [i64; 16]) {{ {body} }}")).csa("eval p.csa");
    let stderr = text(&output.stderr);
    assert!(
        output.status.success() || stderr.contains("data-race"),
        "{stderr}"
    );
    !output.status.success()
}

#[test]
fn a_race_names_both_accesses() {
    let project = Project::new(
        "fn main(a: mut [i64; 3]) {
            par for i in 0..2 {
                let next = a[i + 1];
                a[i] = next;
            }
        }",
    );
    let exception = &project.eval("", "exception")["exception"];
    assert_eq!(exception["kind"], "data-race");
    assert_eq!(exception["line"], 4);
    assert_eq!(exception["other"]["line"], 3);
    let message = exception["message"].as_str().unwrap();
    assert!(message.contains("element 1 of `a`"), "{message}");
}

#[test]
fn dependent_iterations_raise_a_data_race() {
    for body in [
        "par for _ in 0..2 { a[0] = 0; }",
        "par for i in 0..3 { let x = a[0]; if i == 2 { a[0] = x; } }",
        "par for _ in 0..2 { par for j in 0..2 { a[j] = 1; } }",
        "par for i in 0..2 { par for _ in 0..2 { a[i] = 1; } }",
        "par for i in 0..2 { par for _ in 0..2 { let _ = a[0]; } if i == 1 { a[0] = 1; } }",
        "par for i in 0..2 { if i == 0 { atomic_add(a, 0, 1); } else { let _ = a[0]; } }",
        "par for i in 0..2 { if i == 0 { let _ = atomic_load(a, 0); } else { a[0] = 1; } }",
        "par for i in 0..2 { let view = a[i..]; view[1 - i] = 1; }",
        "par for _ in 0..1 { let own = array(0, 1); par for _ in 0..2 { own[0] = 1; } }",
    ] {
        assert!(has_race(body), "{body}");
    }
}

#[test]
fn independent_iterations_raise_nothing() {
    for body in [
        "par for i in 1..4 { a[i] = a[0]; a[i] += 1; }",
        "par for i in 0..4 { a[i] = 1; } par for i in 0..4 { a[3 - i] += 1; }",
        "for t in 0..3 { par for i in 0..4 { a[(i + t) % 4] += 1; } }",
        "par for i in 0..4 {
            a[4 * i + 1] = 1;
            par for j in 0..4 { a[4 * i + j] += 1; }
            a[4 * i] += a[4 * i + 1];
        }",
        "par for i in 0..2 { for _ in 0..2 { par for j in 0..2 { a[2 * i + j] += 1; } } }",
        "par for i in 0..4 { atomic_add(a, 0, 1); atomic_store(a, 0, atomic_load(a, 0) + i); }",
        "par for i in 0..4 { if i == 0 { let _ = a[0]; } else { let _ = atomic_load(a, 0); } }",
        "par for i in 0..16 {
            let own = array(0, 100_000);
            par for j in 0..2 { own[j] = i; }
            a[i] = own[0];
        }",
    ] {
        assert!(!has_race(body), "{body}");
    }
}

#[test]
fn arrays_survive_while_a_caller_or_a_loop_holds_them() {
    let project = Project::new(
        "fn sum_down(n: i64) -> i64 {
            let mine = array(n, 10_000)[9_999..];
            if n == 0 { 0 } else { sum_down(n - 1) + mine[0] }
        }
        fn main() -> (i64, i64) {
            let (last, _) = loop (new, old) = (array(1, 1), array(1, 1)) for _ in 0..10 {
                let next = array(0, 1_000_000);
                next[0] = new[0] + old[0];
                (next, new)
            };
            (sum_down(100), last[0])
        }",
    );
    assert_eq!(project.result(""), serde_json::json!([5050, 144]));
}
