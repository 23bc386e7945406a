//! What is far too large is refused with the limit that it passes, and in little memory.

use crate::{Project, text};

/// The code of the first error that a command gives with 2 GB of address space, or else its status.
fn under_a_cap(project: &Project, words: &str) -> String {
    let script = format!("ulimit -v 2000000 2>/dev/null; exec \"$0\" {words} --json");
    let mut command = std::process::Command::new("sh");
    let output = command
        .current_dir(project.0.path())
        .args(["-c", &script, env!("CARGO_BIN_EXE_csa")])
        .output()
        .unwrap();
    let answer: serde_json::Value = serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|_| panic!("{words}: {}", text(&output.stderr)));
    let error = answer["diagnostics"]
        .as_array()
        .unwrap()
        .iter()
        .find(|found| found["severity"] == "error");
    error
        .map_or(&answer["status"], |error| &error["code"])
        .as_str()
        .unwrap()
        .to_owned()
}

fn repeated(times: usize, line: impl Fn(usize) -> String) -> String {
    (0..times).map(line).collect()
}

#[test]
fn a_program_past_a_limit_is_refused() {
    let main =
        |body: String| format!("fn main(x: i64, a: mut [i64]) -> i64 {{ a[0] = x; {body} }}");
    let calls = repeated(40, |at| {
        format!(
            "fn f{at}(x: i64) -> i64 {{ f{0}(x) + f{0}(x + 1) }}\n",
            at + 1
        )
    });
    let constants = repeated(30, |at| {
        format!("const C{at}: i64 = loop x = 0 for j in 0..20000000 {{ x ^ j }};\n")
    });
    for (source, code) in [
        (
            main(format!("{}1{}", "(".repeat(100_000), ")".repeat(100_000))),
            "nesting-limit",
        ),
        (main("x + ".repeat(100_000) + "x"), "nesting-limit"),
        (
            calls + "fn f40(x: i64) -> i64 { x * x }" + &main("f0(x)".into()),
            "too-large",
        ),
        (
            main("loop s = 0 unroll(1000000000) for i in 0..x { s + i }".into()),
            "invalid-count",
        ),
        (
            "const C: i64 = loop x = 0 while true { x + 1 };".to_owned() + &main("C".into()),
            "constant-limit",
        ),
        (constants + &main("C0".into()), "constant-limit"),
        (
            main(repeated(4200, |at| format!("a[x + {at}] = a[a[0]];")) + "x"),
            "too-large",
        ),
        ("\u{1}\u{7f}".repeat(5_000_000), "source-limit"),
    ] {
        assert_eq!(under_a_cap(&Project::new(&source), "build p.csa"), code);
    }
}

#[test]
fn a_header_that_claims_too_much_is_refused() {
    let header = format!(
        "{:117}\n",
        "{'descr': '<f8', 'fortran_order': False, 'shape': (1000000000, 1000000), }"
    );
    let project = Project::echo("[f64; _, _]");
    project.write(
        "a.npy",
        [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), &[0; 64]].concat(),
    );
    project.write(
        "a.mtx",
        "%%MatrixMarket matrix array real general\n1000000000 1000000\n1\n",
    );
    project.write(
        "b.mtx",
        "%%MatrixMarket matrix coordinate real general\n1000000000 1000000 1\n1 1 1\n",
    );
    for (file, code) in [
        ("a.npy", "bad-data-file"),
        ("a.mtx", "bad-data-file"),
        ("b.mtx", "array-too-large"),
    ] {
        assert_eq!(
            under_a_cap(&project, &format!("run p.csa a=@{file}")),
            code,
            "{file}"
        );
    }
    assert_eq!(
        under_a_cap(&project, "run p.csa a=random:9x9 --engine jit --verify"),
        "ok"
    );
}

#[cfg(target_os = "linux")]
#[test]
fn more_nodes_than_the_host_can_hold_are_refused() {
    let project = Project::echo("[f64]");
    let run = "run p.csa a=[1] --set cache.bytes=67108864 --nodes 1024";
    assert_eq!(under_a_cap(&project, run), "host-out-of-memory");
    assert_eq!(
        under_a_cap(&project, "eval p.csa a=zeros:100000000 --nodes 4"),
        "exception"
    );
}

#[test]
fn an_empty_array_of_countless_rows_is_one_empty_list() {
    let project = Project::new("fn main(a: mut [f64; h, _]) -> i64 { h }");
    for (rows, lists) in [(2u64, "[[],[]]"), (1 << 40, "[]")] {
        assert_eq!(
            under_a_cap(
                &project,
                &format!("run p.csa a=zeros:{rows}x0 --out a=a.json")
            ),
            "ok"
        );
        assert_eq!(
            std::fs::read_to_string(project.0.path().join("a.json"))
                .unwrap()
                .trim(),
            lists
        );
    }
}

#[test]
fn an_unmapped_graph_whose_snapshot_would_not_open_is_refused() {
    let project = Project::new("");
    for (count, status) in [(2, "ok"), (600, "too-large")] {
        let buffers = repeated(count, |at| {
            format!("b{} = buffer.65535(value: b{at})\n", at + 1)
        });
        let start = "version 1\nfn main(x: i64) -> i64\nb0 = buffer.2(value: [$x])\n";
        let graph = format!("{start}{buffers}out = result.0(value: b{count})\n");
        std::fs::write(project.0.path().join("p.dfg"), graph).unwrap();
        assert_eq!(under_a_cap(&project, "run p.dfg x=1 --unmapped"), status);
    }
}
