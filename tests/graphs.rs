//! Graphs written by hand, as `.dfg` text.

mod common;

use common::{csa, csa_json};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

/// The JSON of a command on a graph with this signature and these lines.
fn on_graph(command: &str, text: &str, words: &str) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("g.dfg");
    std::fs::write(&path, text).unwrap();
    csa_json(
        &[command, path.to_str().unwrap()]
            .into_iter()
            .chain(words.split_whitespace())
            .collect::<Vec<_>>(),
    )
}

fn run(text: &str, words: &str) -> Value {
    on_graph("run", &format!("version 1\n{text}"), words)
}

#[test]
fn the_textbook_graph_multiplies() {
    assert_eq!(
        csa_json(&["run", "examples/textbook.dfg", "x=1", "y=2"])["result"],
        2
    );
    let text = std::fs::read_to_string("examples/textbook.dfg").unwrap();
    let twice = text
        .replace("pick(control: [0]", "pick(control: [0, 1]")
        .replace("switch(control: [0]", "switch(control: [1, 0]");
    assert_eq!(on_graph("run", &twice, "x=3 y=5")["result"], 75);
}

#[test]
fn a_graph_prints_back_to_itself() {
    let textbook = std::fs::read_to_string("examples/textbook.dfg").unwrap();
    let mut texts = vec![textbook[textbook.find("version").unwrap()..].to_owned()];
    for folder in ["tests/programs/kernels", "tests/programs/language"] {
        for program in std::fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .filter(|path| path.is_file())
        {
            texts.push(
                String::from_utf8(
                    csa(&["build", program.to_str().unwrap(), "--emit", "graph"]).stdout,
                )
                .unwrap(),
            );
        }
    }
    for text in texts {
        let answer = on_graph("build", &text, "--emit graph");
        assert_eq!(answer["text"], text, "{}", answer["diagnostics"]);
    }
}

#[test]
fn a_number_takes_the_type_of_its_input() {
    let graph = "fn main(a: [f32; n], y: mut [f32; n])
        scratchpad half: [f32] = [0.5]
        all = load_stream.f32(base: $a, after: [0], index: 0, step: 1, count: $a.0)
        factor = load_stream.f32(base: &half, after: [0], index: 0, step: 0, count: $a.0) on half
        sum = fma.f32(all, factor, 2)
        put = store_stream.f32(
            base: $y, after: [0], index: 0, step: 1, count: $y.0, value: sum
        )";
    assert_eq!(run(graph, "a=[2,4]")["arrays"]["y"], json!([3.0, 4.0]));
}

#[test]
fn a_deadlock_shows_the_operators_that_wait_on_each_other() {
    let answer = run(
        "fn main() -> i64\nhen = add.i64(egg, 1)\negg = add.i64(hen, 1)\nout = result.0(egg)",
        "",
    );
    assert_eq!(answer["status"], "deadlock");
    assert!(
        answer["diagnostics"][0]["notes"]
            .to_string()
            .contains("wait on each other"),
        "{answer}"
    );
}

#[test]
fn straying_from_memory_is_a_fault() {
    let answer = run(
        "fn main(a: [i64]) -> i64\nfar = load.i64(base: $a, index: [1000000])\nout = result.0(far)",
        "a=[1]",
    );
    assert_eq!(
        (&answer["exception"]["kind"], &answer["exception"]["line"]),
        (&json!("memory-fault"), &json!(3))
    );
}

#[test]
fn every_wrong_line_is_reported_with_a_way_out() {
    let wrong = [
        ("a = mull.i32([1], 2)", "`mul.i32`"),
        ("b = add([1], 2)", "`add.i64`"),
        ("c = add.i32(x, 2)", "`$x`"),
        ("d = add.u8([1], 256)", "`u8`"),
        ("e = switch(contrl: [1], value: 2)", "`control`"),
        ("f = neg.i32(e)", "`e.if_true`"),
        ("a = neg.i32([1])", "twice"),
        ("g = neg.i32([1], 2)", "inputs are: a"),
        ("h = neg.i32([1]) # why", "`//`"),
        ("i = neg.i32([$x.0])", "dimension"),
    ];
    let answer = run(
        &format!("fn main(x: i32)\n{}", wrong.map(|line| line.0).join("\n")),
        "x=1",
    );
    let diagnostics = answer["diagnostics"].as_array().unwrap();
    assert_eq!(diagnostics.len(), wrong.len(), "{answer}");
    for (at, (diagnostic, (_, mention))) in diagnostics.iter().zip(wrong).enumerate() {
        assert!(
            diagnostic["line"] == at + 3 && diagnostic.to_string().contains(mention),
            "{diagnostic} should mention {mention}"
        );
    }
}

#[test]
fn a_graph_is_verified_before_it_is_mapped() {
    let many = format!("fn main()\na = neg.i64([{}])", "1,".repeat(500));
    for (text, mention) in [
        ("fn main()\na = add.i64(1, 2)", "immediate"),
        ("fn main()\na = add.i64([1])", "not connected"),
        ("fn main() -> i64", "result.0"),
        ("fn main()\na = buffer.4000([1])", "4000"),
        (
            "fn main()\nscratchpad s: [u8; 99999]\na = load.u8(base: &s, index: [0]) on s",
            "99999",
        ),
        (&many, "500"),
    ] {
        let answer = run(text, "");
        assert!(
            answer["status"] == "error" && answer["diagnostics"].to_string().contains(mention),
            "{answer}"
        );
    }
    assert!(
        on_graph("run", "version 2\nfn main()", "")["diagnostics"]
            .to_string()
            .contains("newer")
    );
}

/// A graph of 20 passes over `sums` sums, which wait in a queue between passes. Each pass adds the
/// square of its position to each sum eight times.
fn interleaved_sums(sums: u64) -> String {
    let mut text = format!(
        "fn main() -> f64
        loop pass
        loop each in pass
        k = seq.i64(lo: 0, hi: [20], step: 1) in pass
        count = all(value: {sums}, a: k.counter) in pass
        is_first = eq.i64(k.counter, 0) in pass
        is_last = eq.i64(k.counter, 19) in pass
        j = seq.i64(lo: 0, hi: count, step: 1) in each
        first = repeat.bit(go: j.go, value: is_first) in each
        last = repeat.bit(go: j.go, value: is_last) in each
        x = convert.i64.f64(j.counter) in each
        sum0 = pick(control: first, if_false: queue, if_true: 0.0) in each
        leave = switch(control: last, value: sum8) in each
        queue_start = buffer.64(leave.if_false) in each
        queue = buffer.64(queue_start) in each
        out = seq.i64(lo: 0, hi: [{sums}], step: 1)
        total = reduce.add.f64(go: out.go, first: 0.0, value: leave.if_true)
        answer = result.0(total)\n"
    );
    for step in 1..=8 {
        let before = step - 1;
        text += &format!("term{step} = mul.f64(x, x) in each\n");
        text += &format!("sum{step} = add.f64(sum{before}, term{step}) in each\n");
    }
    text
}

#[test]
fn a_cycle_through_a_queue_takes_an_iteration_a_cycle() {
    let sum_of_squares: u64 = (0..100).map(|x| x * x).sum();
    for flags in ["", "--unmapped"] {
        let answer = run(&interleaved_sums(100), flags);
        assert_eq!(answer["result"], json!((20 * 8 * sum_of_squares) as f64));
        // The last pass takes four cycles an iteration, for its `reduce`.
        let limit = 19 * 101 + 4 * 101 + 150;
        let cycles = answer["cycles"]["total"].as_u64().unwrap();
        assert!(cycles <= limit, "{cycles} cycles {flags}");
    }
}

#[test]
fn the_profile_says_that_a_queue_has_too_few_tokens() {
    let answer = run(&interleaved_sums(5), "--profile");
    let profile = answer["profile"].to_string();
    assert!(
        profile.contains("a run has too few iterations"),
        "{profile}"
    );
    assert!(!profile.contains("a recurrence"), "{profile}");
}
