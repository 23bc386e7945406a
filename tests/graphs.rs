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
fn an_invisible_character_is_named() {
    let answer = run("fn main() -> i64\nout = result.0([\u{a0}1])", "");
    let message = answer["diagnostics"][0]["message"].as_str().unwrap();
    assert!(message.ends_with("invisible character U+00A0"), "{message}");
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
        on_graph("run", "version 3\nfn main()", "")["diagnostics"]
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

const PHASED: &str = include_str!("stored/2-phases.dfg");

/// Returns what `--emit` prints for a graph.
fn emit(text: &str, stage: &str) -> String {
    let answer = on_graph("build", text, &format!("--emit {stage}"));
    let text = answer["text"].as_str();
    text.unwrap_or_else(|| panic!("{answer}")).to_owned()
}

/// Returns the edges of a drawing that join phases, as in `phase0 -> end`.
fn transitions(text: &str) -> Vec<String> {
    let drawing = emit(text, "dot");
    let edges = drawing.lines().filter_map(|line| line.split_once(" ["));
    let edges = edges.map(|(ends, _)| ends.trim().to_owned());
    edges
        .filter(|ends| ends.contains("->") && !ends.contains('_'))
        .collect()
}

#[test]
fn phases_print_back_to_themselves() {
    assert_eq!(emit(PHASED, "graph"), PHASED);
    let repeating = "version 2\n\nfn main()\n\nphase 0\ngo = next(value: [@0])\n";
    assert_eq!(emit(&repeating.replace("phase 0", ""), "graph"), repeating);
}

#[test]
fn the_words_of_phases_are_not_reserved() {
    let text = "version 1\n\nfn main(kept: [i64]) -> i64\n\n\
                phase = neg.i64(a: [$kept.0])\nkept = neg.i64(a: phase)\n\
                next = result.0(value: kept)\n";
    assert_eq!(emit(text, "graph"), text);
}

#[test]
fn building_counts_and_places_every_phase() {
    let answer = on_graph("build", PHASED, "--emit placement");
    assert_eq!(answer["operators"], 5 + 11 + 6 + 5);
    let picture = answer["text"].as_str().unwrap();
    let headings = picture.lines().filter(|line| line.starts_with("phase "));
    assert_eq!(headings.count(), 4);
    assert_eq!(picture.matches("configured in").count(), 4);
}

#[test]
fn a_drawing_shows_which_phase_may_follow_which() {
    assert_eq!(emit(PHASED, "dot").matches("cluster_phase").count(), 4 + 1);
    assert_eq!(
        transitions(PHASED),
        [
            "phase0 -> phase1",
            "phase0 -> end",
            "phase1 -> phase1",
            "phase1 -> phase2",
            "phase2 -> phase3",
            "phase3 -> end"
        ]
    );
}

#[test]
fn a_drawing_follows_a_kept_phase_number() {
    let calls = "version 2\nfn main(x: i64)
        phase first\nback = keep.7([@second])\ngo = next([@callee])
        phase second\nback = keep.7([@third])\ngo = next([@callee])
        phase third\ngo = next([$x])
        phase callee\ngo = next([kept.7])";
    assert_eq!(
        transitions(calls),
        [
            "phase0 -> phase3",
            "phase1 -> phase3",
            "phase2 -> computed",
            "phase3 -> phase1",
            "phase3 -> phase2"
        ]
    );
}

#[test]
fn a_kept_constant_has_the_type_that_a_later_phase_reads() {
    let text = "version 2\nfn main() -> f64
        phase 0\nhalf = keep.0([0.5])\ngo = next([@1])
        phase 1\nroot = sqrt.f64([kept.0])\nout = result.0(root)";
    let drawing = emit(text, "dot");
    assert!(drawing.contains("starts with 0.5"), "{drawing}");
}

#[test]
fn mistakes_about_phases_are_explained() {
    for (text, line, mention) in [
        ("phase first\ngo = next([@frist])", 4, "`first`"),
        ("phase 0\ngo = next([@1])", 4, "the last is phase 0"),
        ("phase 0\nphase 2", 4, "this is phase 1"),
        ("phase a\nphase a", 4, "twice"),
        ("phase end", 3, "the end of the run"),
        ("phase a {", 3, "no brackets"),
        ("a = neg.i64([1])\nphase 0", 3, "in no phase"),
        (
            "phase 0\na = neg.i64([1])\nphase 1\nb = neg.i64(a)",
            6,
            "another phase",
        ),
        ("a = neg.i64(keep.0)", 3, "`kept.0`"),
        ("a = neg.i64([kept.99999999999])", 3, "too large"),
        ("a = keep([1])", 3, "`keep.0`"),
        ("phase 0\nphase 1\na = add.i64([1])", 5, "not connected"),
    ] {
        let answer = on_graph("check", &format!("version 2\nfn main()\n{text}"), "");
        let diagnostic = &answer["diagnostics"][0];
        assert!(
            diagnostic["line"] == line && diagnostic.to_string().contains(mention),
            "{diagnostic} should mention {mention}"
        );
    }
    let answer = on_graph("check", &PHASED.replace("version 2", "version 1"), "");
    assert!(answer.to_string().contains("write `version 2`"), "{answer}");
}

/// The picks have long been idle when the stream's `done`, which is false, comes to steer them.
#[test]
fn operators_that_have_long_waited_follow_a_late_token() {
    let mut graph = "fn main(n: i64) -> i64
        storage m: [i64; 4096] = [0]
        v = load_stream.i64(base: &m, index: 0, step: 1, count: [$n])
        s0 = add.i64([0], 0)\n"
        .to_owned();
    for n in 1..=60 {
        graph += &format!(
            "p{n} = pick(control: [true] v.done, if_false: 1000, if_true: 1)
            q{n} = reduce.add.i64(go: [true, true, false], first: 0, value: p{n})
            s{n} = add.i64(s{}, q{n})\n",
            n - 1
        );
    }
    graph += "r = result.0(s60)";
    for flags in ["--unmapped", "--fabric tiled"] {
        for engine in ["interpreter", "jit", "auto --profile"] {
            let answer = run(&graph, &format!("n=500 {flags} --engine {engine}"));
            assert_eq!(answer["result"], 60 * 1001, "{flags} {engine}");
        }
    }
}
