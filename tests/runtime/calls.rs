//! An exception names the calls that led to it, however the program is run or stored.

use csa::Stop;
use serde_json::json;

use super::printing::WAYS;
use super::*;

const HELPER: &str = "pub fn ratio(a: i64, b: i64) -> i64 { a / b }\n";

const NESTED: &str = "\
use helper::ratio;
use std::array::map;
fn twice(a: i64, b: i64) -> i64 { ratio(a, b) + ratio(a, b - 1) }
fn down(n: i64, b: i64) -> i64 { if n == 0 { ratio(1, b) } else { 1 + down(n - 1, b) } }
fn main(a: [i64], b: i64, c: i64) -> i64 {
    let first = twice(6, b);
    let second = map(a, |x| ratio(first, x));
    down(3, c) + second[0]
}";

/// Returns the function, the line and the column of each call, all of which are in `p.csa`.
fn calls_of(answer: &Value) -> Value {
    let calls = answer["exception"]["calls"].as_array().unwrap();
    assert!(calls.iter().all(|call| call["file"] == "p.csa"));
    let brief = |call: &Value| json!([call["function"], call["line"], call["column"]]);
    calls.iter().map(brief).collect()
}

fn folder() -> Folder {
    let folder = Folder::with(NESTED);
    folder.write("helper.csa", HELPER);
    folder
}

#[test]
fn every_way_names_the_same_calls() {
    let folder = folder();
    let cases = [
        ("a=[1] b=0 c=1", json!([["ratio", 3, 40], ["twice", 6, 22]])),
        ("a=[1] b=1 c=1", json!([["ratio", 3, 54], ["twice", 6, 22]])),
        (
            "a=[1,0] b=2 c=1",
            json!([["ratio", 7, 34], ["closure", 7, 21], ["map", 7, 21]]),
        ),
        ("a=[1] b=2 c=0", json!([["ratio", 4, 51], ["down", 8, 9]])),
        ("a=[] b=2 c=1", json!([])),
    ];
    for way in WAYS {
        for (arguments, calls) in &cases {
            let answer = folder.csa(&format!("{way} p.csa {arguments}"), "exception");
            assert_eq!(calls_of(&answer), *calls, "{way} {arguments}");
        }
    }
}

#[test]
fn configurations_and_snapshots_keep_the_calls() {
    let folder = folder();
    let expected = json!([["ratio", 3, 54], ["twice", 6, 22]]);
    for fabric in ["default", "small"] {
        folder.csa(&format!("build p.csa --fabric {fabric}"), "ok");
        for program in [
            "p.csab".to_owned(),
            format!("p.csa --unmapped --fabric {fabric}"),
        ] {
            let command = format!("run {program} a=[1] b=1 c=1 --extract-at 0 --snapshot s.csas");
            folder.csa(&command, "extracted");
            let answer = folder.csa("resume s.csas", "exception");
            assert_eq!(calls_of(&answer), expected, "{program}");
        }
    }
}

#[test]
fn the_library_and_the_message_name_them_too() {
    let source = "fn at(a: [i64]) -> i64 { a[2] }\nfn main(a: [i64]) -> i64 { at(a) }";
    let configuration = Compiler::new().compile(source).unwrap();
    let mut run = configuration.launch([vec![1i64].into()]).unwrap();
    let Stop::Exception(exception) = run.step(u64::MAX) else {
        panic!("the index is out of bounds")
    };
    let [call] = exception.calls() else {
        panic!("{exception:?}")
    };
    assert_eq!((call.function.as_str(), call.line), ("at", 2));
    let message = run.finish().unwrap_err().to_string();
    assert!(message.contains("in `at`, called at "), "{message}");
}

#[test]
fn a_phase_that_several_calls_share_names_the_one_that_has_raised() {
    let folder = Folder::with(
        "fn ratios(a: [i64; n, n], b: mut [i64; n, n]) {
    for i in 0..n { for j in 0..n {
        b[i, j] = loop s = 0 for k in 0..n { s + a[i, k] / a[k, j] }; } } }
fn main(a: [i64; n, n], b: mut [i64; n, n], c: mut [i64; n, n], d: mut [i64; n, n]) {
    ratios(a, b);
    ratios(b, c);
    ratios(c, d);
}",
    );
    let whole = folder.csa("run p.csa a=[[5]]", "ok");
    let phases = whole["phases"].as_array().unwrap();
    assert!(phases.iter().any(|phase| phase["runs"] == 3), "{whole}");
    // The second input gives `b` a zero: 1 / 2 + 2 / 4.
    for (input, line) in [("[[0]]", 5), ("[[1,2],[3,4]]", 6)] {
        for way in ["eval", "run", "run --unmapped"] {
            let answer = folder.csa(&format!("{way} p.csa a={input}"), "exception");
            assert_eq!(calls_of(&answer), json!([["ratios", line, 11]]), "{way}");
        }
    }
}
