//! Help lines offer only what exists, means the same, and applies to this program.

use crate::Project;

/// Returns the help and label lines of the first error.
fn notes(source: &str, command: &str) -> String {
    let answer = Project::new(source).json(command);
    assert_eq!(answer["status"], "error", "{source}");
    answer["diagnostics"][0]["notes"].to_string()
}

fn notes_on(expression: &str) -> String {
    let source = format!(
        "use std::math::{{NAN, sin, log, tanh}};
         fn twice(x: f64) -> f64 {{ 2.0 * x }}
         fn main(x: f64, sums: [f64], tab: f64) {{ let _ = {expression}; }}"
    );
    notes(&source, "check p.csa")
}

#[test]
fn a_function_that_does_not_exist_is_not_taken_for_a_typo() {
    for name in [
        "tan",
        "asin",
        "sinh",
        "log2",
        "mean",
        "mid",
        "rand",
        "fmod",
        "amax",
        "sum",
        "tabs",
        "nan",
        "atomic_sub",
        "arange",
    ] {
        let notes = notes_on(&format!("{name}(x)"));
        assert!(!notes.contains("did you mean"), "{name}: {notes}");
    }
}

#[test]
fn a_name_gets_the_help_that_fits_its_use() {
    for (expression, help) in [
        ("tan(x)", "use std::math::tan;"),
        ("arctan(x)", "use std::math::atan;"),
        ("sinc(x)", "`sin(x) / x`"),
        ("powf(x, x)", "use std::math::pow;"),
        ("sqrtt(x)", "did you mean `sqrt`?"),
        ("twise(x)", "did you mean `twice`?"),
        ("sotr(x)", "use std::array::sort;"),
        ("pi", "use std::math::PI;"),
        ("nan", "did you mean `NAN`?"),
        ("sum", "did you mean `sums`?"),
        ("assert(x > 0.0, \"x is\", x)", "one `{}` for each value"),
        ("x as f16", "`f32` and `f64`"),
        ("x as i128", "`i32` and `i64`"),
        ("x as float32", "write `f32`"),
        ("x as uint8_t", "write `u8`"),
        ("x as c64", "no complex numbers"),
    ] {
        let notes = notes_on(expression);
        assert!(notes.contains(help), "{expression}: {notes}");
    }
    for (item, help) in [("sinc", "`sin(x) / x`"), ("sqrt", "needs no `use`")] {
        let notes = notes(&format!("use std::math::{item};"), "check p.csa");
        assert!(notes.contains(help), "{item}: {notes}");
    }
}

#[test]
fn a_program_that_does_not_fit_is_advised_only_what_would_help() {
    let squares = |head: &str| format!("fn main(a: mut [i64]) {{ {head} {{ a[i] *= a[i]; }} }}");
    let plain = squares("for i in 0..len(a)");
    let lanes = squares("par(8) for i in 0..len(a)");
    let unrolled = squares("unroll(8) for i in 0..len(a)");
    let library = "use std::math::exp; fn main(x: f64) -> f64 { exp(x) }".to_owned();
    let dead = "fn main(x: i64) -> i64 { x * 1 * 1 * 1 * 1 * 1 }".to_owned();

    let advice = ["lanes", "unrolling", "--fabric", "-O0", "grid.rows"];
    for (source, flags, expected) in [
        (&lanes, "", &["lanes", "--fabric"][..]),
        (&unrolled, "", &["unrolling", "--fabric"]),
        (&library, "", &["--fabric"]),
        (&dead, "-O0", &["--fabric", "-O0"]),
        (&plain, "--set memory.ports=1", &[]),
        (&lanes, "--set pes.multiplier=0", &[]),
        (&lanes, "--set memory.latency=9", &["lanes", "grid.rows"]),
    ] {
        let notes = notes(
            source,
            &format!("build p.csa --fabric small --phases one {flags}"),
        );
        let given: Vec<&str> = advice.into_iter().filter(|it| notes.contains(it)).collect();
        assert_eq!(given, expected, "{source} {flags}: {notes}");
        let is_hopeless = flags.contains("multiplier=0") || flags.contains("ports=1");
        assert!(is_hopeless || notes.contains("--phases one"), "{notes}");
        assert!(!flags.contains("multiplier=0") || !notes.contains("--phases one"));
    }
}
