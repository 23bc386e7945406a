//! An input that is far too large is refused with the limit that it passes, and in little memory.

use std::process::Command;

use serde_json::Value;

use crate::{Project, text};

/// Runs a command with 2 GB of address space. Returns its first error's code, or else its status.
fn capped_outcome(project: &Project, words: &str) -> String {
    let script = format!("ulimit -v 2000000 2>/dev/null; exec \"$0\" {words} --json");
    let output = Command::new("sh")
        .current_dir(project.0.path())
        .args(["-c", &script, env!("CARGO_BIN_EXE_csa")])
        .output()
        .unwrap();
    let answer: Value = serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|_| panic!("{words}: {}", text(&output.stderr)));
    let diagnostics = answer["diagnostics"].as_array().unwrap();
    let outcome = match diagnostics.iter().find(|it| it["severity"] == "error") {
        Some(error) => &error["code"],
        None => &answer["status"],
    };
    outcome.as_str().unwrap().to_owned()
}

fn repeated(times: usize, line: impl Fn(usize) -> String) -> String {
    (0..times).map(line).collect()
}

/// Builds a program of some items, and a `main` that ends in `body`.
fn build_outcome(items: &str, body: &str) -> String {
    let main = format!("fn main(x: i64, a: mut [i64]) -> i64 {{ a[0] = x; {body} }}");
    capped_outcome(&Project::new(&format!("{items}{main}")), "build p.csa")
}

#[test]
fn a_program_past_a_limit_is_refused() {
    let deep_brackets = format!("{}1{}", "(".repeat(100_000), ")".repeat(100_000));
    assert_eq!(build_outcome("", &deep_brackets), "nesting-limit");

    let long_chain = "x + ".repeat(100_000) + "x";
    assert_eq!(build_outcome("", &long_chain), "nesting-limit");

    let doubling_calls = repeated(40, |at| {
        format!(
            "fn f{at}(x: i64) -> i64 {{ f{0}(x) + f{0}(x + 1) }}\n",
            at + 1
        )
    }) + "fn f40(x: i64) -> i64 { x * x }";
    assert_eq!(build_outcome(&doubling_calls, "f0(x)"), "too-large");

    let huge_unroll = "loop s = 0 unroll(1000000000) for i in 0..x { s + i }";
    assert_eq!(build_outcome("", huge_unroll), "invalid-count");

    let endless_constant = "const C: i64 = loop x = 0 while true { x + 1 };";
    assert_eq!(build_outcome(endless_constant, "C"), "constant-limit");

    let slow_constants = repeated(30, |at| {
        format!("const C{at}: i64 = loop x = 0 for j in 0..20000000 {{ x ^ j }};\n")
    });
    assert_eq!(build_outcome(&slow_constants, "C0"), "constant-limit");

    let many_accesses = repeated(4200, |at| format!("a[x + {at}] = a[a[0]];")) + "x";
    assert_eq!(build_outcome("", &many_accesses), "too-large");

    let huge_file = Project::new(&"\u{1}\u{7f}".repeat(5_000_000));
    assert_eq!(capped_outcome(&huge_file, "build p.csa"), "source-limit");
}

#[test]
fn a_header_that_claims_too_much_is_refused() {
    let header = format!(
        "{:117}\n",
        "{'descr': '<f8', 'fortran_order': False, 'shape': (1000000000, 1000000), }"
    );
    let npy = [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), &[0; 64]].concat();
    let dense = "%%MatrixMarket matrix array real general\n1000000000 1000000\n1\n";
    let sparse = "%%MatrixMarket matrix coordinate real general\n1000000000 1000000 1\n1 1 1\n";

    let project = Project::echo("[f64; _, _]");
    for (file, contents, code) in [
        ("a.npy", &npy[..], "bad-data-file"),
        ("a.mtx", dense.as_bytes(), "bad-data-file"),
        ("b.mtx", sparse.as_bytes(), "array-too-large"),
    ] {
        project.write(file, contents);
        let outcome = capped_outcome(&project, &format!("run p.csa a=@{file}"));
        assert_eq!(outcome, code, "{file}");
    }
    // The cap itself leaves enough for an ordinary run.
    let ordinary = "run p.csa a=random:9x9 --engine jit --verify";
    assert_eq!(capped_outcome(&project, ordinary), "ok");
}

#[cfg(target_os = "linux")]
#[test]
fn more_nodes_than_the_host_can_hold_are_refused() {
    let project = Project::echo("[f64]");
    let run = "run p.csa a=[1] --set cache.bytes=67108864 --nodes 1024";
    assert_eq!(capped_outcome(&project, run), "host-out-of-memory");
    let eval = "eval p.csa a=zeros:100000000 --nodes 4";
    assert_eq!(capped_outcome(&project, eval), "exception");
}

#[test]
fn an_empty_array_of_countless_rows_is_one_empty_list() {
    let project = Project::new("fn main(a: mut [f64; h, _]) -> i64 { h }");
    for (rows, lists) in [(2u64, "[[],[]]"), (1 << 40, "[]")] {
        let run = format!("run p.csa a=zeros:{rows}x0 --out a=a.json");
        assert_eq!(capped_outcome(&project, &run), "ok");
        assert_eq!(text(&project.read("a.json")).trim(), lists);
    }
}

#[test]
fn an_unmapped_graph_whose_snapshot_would_not_open_is_refused() {
    let project = Project::new("");
    for (count, outcome) in [(2, "ok"), (600, "too-large")] {
        let start = "version 1\nfn main(x: i64) -> i64\nb0 = buffer.2(value: [$x])\n";
        let buffers = repeated(count, |at| {
            format!("b{} = buffer.65535(value: b{at})\n", at + 1)
        });
        let end = format!("out = result.0(value: b{count})\n");
        project.write("p.dfg", format!("{start}{buffers}{end}"));
        assert_eq!(
            capped_outcome(&project, "run p.dfg x=1 --unmapped"),
            outcome
        );
    }
}
