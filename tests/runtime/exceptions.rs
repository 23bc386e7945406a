use csa::{Action, Stop};
use serde_json::json;

use super::*;

const RATIOS: &str = "fn main(a: [i64]) -> i64 {\n    loop sum = 0 for x in a { sum + 60 / x }\n}";

/// A short drain leaves accesses in flight behind the fault, and jitter moves the tokens in
/// between.
const WAYS: [&str; 6] = [
    "",
    "-O0",
    "-Os --unmapped",
    "--jitter 3",
    "--set exception.drain_cycles=0 --set memory.banks=1 --jitter 4",
    "-O0 --set exception.drain_cycles=2",
];

#[test]
fn a_handler_services_a_division_by_zero() {
    let mut run = Compiler::new()
        .compile(RATIOS)
        .unwrap()
        .launch([vec![2i64, 0, 3, 0].into()])
        .unwrap();
    let mut next = 0;
    let stop = run.step_with(u64::MAX, |exception| {
        assert_eq!(
            (exception.kind(), exception.operands()),
            ("divide-by-zero", [60, 0].as_slice())
        );
        assert_eq!(exception.place(), Some(("main.csa", 2, 40)));
        assert!(
            exception.can_supply()
                && exception.pe().is_some()
                && exception.operator().ends_with("div.i64")
        );
        next += 1000;
        Action::Supply(next.into())
    });
    assert_eq!(
        (stop, run.finish().unwrap().scalar()),
        (Ok(Stop::Finished), Some(3050i64))
    );
}

#[test]
fn a_refused_value_leaves_the_run_at_its_exception() {
    let mut run = Compiler::new()
        .compile(RATIOS)
        .unwrap()
        .launch([vec![0i64].into()])
        .unwrap();
    assert_eq!(run.supply(1).unwrap_err().code(), "cannot-supply");
    assert_eq!(run.finish().unwrap_err().code(), "divide-by-zero");
    let halted = run.extract();
    assert_eq!(run.supply(0.5).unwrap_err().code(), "cannot-supply");
    assert!(run.extract() == halted);
    run.supply(-4).unwrap();
    assert_eq!(run.finish().unwrap().scalar(), Some(-4i64));
}

#[test]
fn a_snapshot_of_an_exception_takes_a_value() {
    let folder = Folder::with(RATIOS);
    let halted = folder.csa("run p.csa a=[2,0,3] --on-exception extract", "exception");
    assert_eq!(
        folder.csa("resume p.csas", "exception")["exception"],
        halted["exception"]
    );
    let resumed = folder.csa("resume p.csas --supply -7", "ok");
    assert_eq!(
        (&resumed["result"], &resumed["supplied"]),
        (&json!(43), &json!(1))
    );
    assert_eq!(
        resumed["cycles"],
        folder.csa("run p.csa a=[2,0,3] --on-exception supply=-7", "ok")["cycles"]
    );
}

#[track_caller]
fn supplies(source: &str, words: &str, key: &str, expected: Value) {
    let folder = Folder::with(source);
    for way in WAYS {
        let answer = folder.csa(&format!("run p.csa {words} {way}"), "ok");
        assert_eq!(answer.pointer(key), Some(&expected), "with `{way}`");
    }
}

#[test]
fn a_conversion_takes_a_value() {
    let source = "fn main(x: f64) -> i32 { x as i32 + 1 }";
    supplies(
        source,
        "x=nan --on-exception supply=41",
        "/result",
        json!(42),
    );
}

#[test]
fn loads_and_streams_take_values() {
    let gather =
        "fn main(a: [f64], at: [i64; n], y: mut [f64; n]) { for i in 0..n { y[i] = a[at[i]]; } }";
    let words = "a=[1,2,3] at=[2,9,0,-1,3,1] --on-exception supply=0.5";
    supplies(
        gather,
        words,
        "/arrays/y",
        json!([3.0, 0.5, 1.0, 0.5, 0.5, 2.0]),
    );
    let stream = "fn main(a: [i64], lo: i64, hi: i64) -> i64 { \
                  loop s = 0 for i in lo..hi { 10 * s + a[i] } }";
    supplies(
        stream,
        "a=[1,2,3] lo=-1 hi=5 --on-exception supply=9",
        "/result",
        json!(912399),
    );
}

#[test]
fn a_fault_that_was_held_back_takes_a_value() {
    let search = "fn main(s: [u8]) -> i64 { loop i = 0 while s[i] != 0 { i + 1 } }";
    supplies(
        search,
        "s=[5,6,7] --on-exception supply=0",
        "/result",
        json!(3),
    );
    // `w[k]` and `u[k]` share a check, which has run before the loop starts.
    let shared_check = "fn main(k: i64, w: [i32; n], u: [i32; n], a: [i32]) -> i64 {
        loop i = w[k] as i64 while a[i] != u[k] { i + 1 }
    }";
    let words = "k=9 w=[2,1,0] u=[3,2,3] a=[5,5,5,0,5,5,1,5] --on-exception supply=1";
    supplies(shared_check, words, "/result", json!(6));
}

#[test]
fn loads_in_the_branches_of_a_loop_with_indirect_stores_take_values() {
    let shared_check = "fn main(at: [i32], w: [i32; n], u: [i32; n], v: mut [i32]) {
        for k in at { let x = w[k]; if v[x] > 0 { v[x + 1] = v[x] + u[k]; } }
    }";
    let words = "at=[0,1,9,2] w=[2,1,0] u=[5,6,7] v=[1,2,3,4] --on-exception supply=1";
    supplies(shared_check, words, "/arrays/v", json!([1, 8, 3, 8]));
    let matrix = "fn main(at: [i32], v: mut [i32; n, 2]) {
        for k in at { if k > 0 { v[k & 1, 0] = v[k, 0] + v[k, 1]; } }
    }";
    let words = "at=[0,8,1] v=[[1,2],[3,4]] --on-exception supply=5";
    supplies(matrix, words, "/arrays/v", json!([[10, 2], [7, 4]]));
}

const PICKS: &str = "fn main(m: [i64; _, _], rows: [i64; n], columns: [i64; n], y: mut [i64; n]) {
    for k in 0..n { y[k] = m[rows[k], columns[k]]; }
}";

#[test]
fn elements_of_matrices_and_views_take_values() {
    let words = "m=[[1,2],[3,4]] rows=[0,1,2,1,-1,0,7,1] columns=[1,0,0,2,5,0,1,1] \
                 --on-exception supply=-9";
    supplies(
        PICKS,
        words,
        "/arrays/y",
        json!([2, 3, -9, -9, -9, 1, -9, 4]),
    );
    let view = "fn main(a: [i64], i: i64) -> i64 { let part = a[1..3]; part[i] }";
    supplies(
        view,
        "a=[1,2,3,4] i=2 --on-exception supply=8",
        "/result",
        json!(8),
    );
}

#[test]
fn a_value_on_its_way_to_a_load_survives_extraction() {
    let matrix = csa::Value::array(&[2, 2], &[1i64, 2, 3, 4]).unwrap();
    let arguments = [
        matrix,
        vec![0i64, 2, 1, 1].into(),
        vec![1i64, 0, 2, 0].into(),
        vec![0i64; 4].into(),
    ];
    let mut run = Compiler::new()
        .compile(PICKS)
        .unwrap()
        .launch(arguments)
        .unwrap();
    while run.step_with(1, |_| Action::Supply(7.into())).unwrap() == Stop::Paused {
        run = run.extract().resume().unwrap();
    }
    assert_eq!(
        run.final_arguments().unwrap()[3].elements(),
        Some(vec![2i64, 7, 7, 3])
    );
}

#[test]
fn nothing_else_takes_a_value() {
    for body in [
        "m[i, 0] = 1;",
        "m[0, i] = m[0, i] + 1;",
        "m[0][i] = 1;",
        "assert(i < 2);",
    ] {
        let folder = Folder::with(&format!("fn main(m: mut [i64; _, _], i: i64) {{ {body} }}"));
        for way in ["", "-O0"] {
            let answer = folder.csa(
                &format!("run p.csa m=zeros:2x2 i=2 --on-exception supply=1 {way}"),
                "exception",
            );
            assert_eq!(
                answer["diagnostics"][0]["code"], "cannot-supply",
                "{body} {way}"
            );
        }
    }
}

#[test]
fn out_of_memory_says_when_the_heap_did_not_fit_the_fabric() {
    let folder = Folder::with(
        "fn main(sizes: [i64; 3]) -> i64 {
            let (a, b) = (array(1u8, sizes[0]), array(4, sizes[1]));
            let c = array(16i16, sizes[2], sizes[2]);
            a[sizes[0] - 1] as i64 + b[sizes[1] - 1] + c[1, 1] as i64
        }",
    );
    let run = "run p.csa sizes=[3,900,2] --set memory.bytes=8192";
    assert_eq!(folder.csa(run, "ok")["result"], 21);
    let answer = folder.csa(&format!("{run} --fabric small --phases one"), "exception");
    let message = answer["exception"]["message"].to_string();
    assert!(
        message.contains("an equal share of the memory"),
        "{message}"
    );
}
