//! The values that programs give under `--fast-math`, against the same arithmetic in Rust.

use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::Project;

/// These differ in how many parts a sum is split into, and in the order of the firings.
const MODES: [&str; 4] = ["", "-Os", "--fabric small", "--unmapped --jitter 5"];

/// Lengths on both sides of the counts of copies that the compiler makes.
const LENGTHS: [usize; 7] = [0, 1, 3, 8, 9, 31, 100];

/// Returns multiples of 1/4, so small that every order of adding them gives the same bits.
fn quarters(length: usize, step: usize) -> Vec<f64> {
    let quarter = |index: usize| ((index * step + 3) % 23) as f64 / 4.0 - 2.0;
    (0..length).map(quarter).collect()
}

/// Runs `body` on two arrays of each length, as `f32` and as `f64`. `T` in it stands for the type.
fn check_exact(body: &str, expected: impl Fn(&[f64], &[f64]) -> f64) {
    for ty in ["f32", "f64"] {
        let source = format!("fn main(a: [T; n], b: [T; n]) -> T {{ {body} }}");
        let project = Project::new(&source.replace('T', ty));
        for length in LENGTHS {
            let (a, b) = (quarters(length, 7), quarters(length, 5));
            for mode in MODES {
                let words = format!("run p.csa a={} b={} --fast-math {mode}", json!(a), json!(b));
                let result = project.json(&words)["result"].as_f64();
                assert_eq!(result, Some(expected(&a, &b)), "{ty}: {words}");
            }
        }
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(x, y)| x * y).sum()
}

#[test]
fn a_split_sum_counts_its_start_and_each_term_once() {
    check_exact(
        "loop s = 100.0 for i in 0..n { s + a[i] + b[i] + 0.5 }",
        |a, b| 100.0 + a.iter().chain(b).sum::<f64>() + 0.5 * a.len() as f64,
    );
}

#[test]
fn products_keep_their_signs_in_a_sum() {
    check_exact("loop s = 3.0 for i in 0..n { s + a[i] * b[i] }", |a, b| {
        3.0 + dot(a, b)
    });
    check_exact("loop s = 3.0 for i in 0..n { s - a[i] * b[i] }", |a, b| {
        3.0 - dot(a, b)
    });
}

#[test]
fn a_recurrence_that_is_no_sum_keeps_its_order() {
    check_exact("loop s = 1.0 for i in 0..n { a[i] * b[i] - s }", |a, b| {
        a.iter().zip(b).fold(1.0, |s, (x, y)| x * y - s)
    });
}

#[test]
fn a_sum_may_skip_terms() {
    let body = "loop s = 1.0 for i in 0..n { if a[i] > 0.0 { s + b[i] } else { s } }";
    check_exact(body, |a, b| {
        let chosen = a.iter().zip(b).filter(|(x, _)| **x > 0.0);
        1.0 + chosen.map(|(_, y)| y).sum::<f64>()
    });
}

#[test]
fn nested_sums_start_afresh() {
    let body =
        "loop all = 0.0 for i in 0..n { all + a[i] * (loop s = 1.0 for j in 0..i { s + b[j] }) }";
    check_exact(body, |a, b| {
        let term = |i: usize| a[i] * (1.0 + b[..i].iter().sum::<f64>());
        (0..a.len()).map(term).sum()
    });
}

#[test]
fn a_split_product_counts_its_start_and_each_factor_once() {
    let body = "loop p = 3.0 for i in 0..n { p * (if a[i] > b[i] { -2.0 } else { 0.5 }) }";
    check_exact(body, |a, b| {
        let factors = a.iter().zip(b).map(|(x, y)| if x > y { -2.0 } else { 0.5 });
        3.0 * factors.product::<f64>()
    });
}

#[test]
fn a_sum_that_is_read_on_the_way_has_every_partial_value() {
    let source = "fn main(a: mut [f64; n]) { loop s = 0.0 for i in 0..n { a[i] += s; a[i] }; }";
    let project = Project::new(source);
    let a = quarters(37, 7);
    let partial_sums: Vec<f64> = (1..=37).map(|end| a[..end].iter().sum()).collect();
    for mode in MODES {
        let answer = project.json(&format!("run p.csa a={} --fast-math {mode}", json!(a)));
        assert_eq!(answer["arrays"]["a"], json!(partial_sums), "{mode}");
    }
}

#[test]
fn a_sum_that_rounds_stays_close_to_the_true_value() {
    let source = "fn main(n: i64) -> f64 {
        loop s = 0.0 for i in 1..n + 1 { s + 1.0 / (i * (i + 1)) as f64 }
    }";
    let project = Project::new(source);
    for mode in MODES {
        let answer = project.json(&format!("run p.csa n=999 --fast-math {mode}"));
        // The series telescopes to n / (n + 1).
        let error = answer["result"].as_f64().unwrap() - 0.999;
        assert!(error.abs() < 1e-13, "{mode}: {answer}");
    }
}

#[test]
fn a_fused_product_is_rounded_once() {
    let project = Project::new("fn main(x: f64, y: f64, z: f64) -> f64 { x * y + z }");
    // The product is 1 - 2^-60, which rounds to 1.
    let small = 2f64.powi(-30);
    let words = format!("run p.csa x={} y={} z=-1", 1.0 + small, 1.0 - small);
    let result =
        |flag: &str| -> Value { project.json(&format!("{words} {flag}"))["result"].take() };
    assert_eq!(result(""), 0.0);
    assert_eq!(result("--fast-math"), -small * small);
}
