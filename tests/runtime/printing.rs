//! `print`, and the values in an `assert`: the text is the same however a program is run.

use std::fmt::Write;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use csa::Stop;

use super::*;

/// Every way to run a program, as the words before its file.
pub const WAYS: [&str; 9] = [
    "eval",
    "run --verify",
    "run --engine interpreter",
    "run --engine jit",
    "run --jitter 5",
    "run --fabric tiled",
    "run --fabric small",
    "run -O0 --unmapped",
    "run -Os --set queues.word=2 --set queues.bit=2",
];

/// A parallel loop, a branch, a `while`, a recursion and arrays: several phases on `small`.
const REPORT: &str = r#"
fn countdown(n: i64) { if n > 0 { print("down {}", n); countdown(n - 1); print("up {}", n); } }
fn main(a: [i64; n], m: mut [f64; 2, 2]) -> i64 {
    print("a = {:2}, {{n}} = {}", a, n);
    par for i in 0..n { if a[i] % 2 == 1 { print("{:#06x} is odd", a[i]); } }
    m[1, 0] = 2.5;
    print("{:.2} {}", m, (true, (-1, 0.5f32), ()));
    m[1, 0] = 7.0;
    countdown(2);
    let total = loop sum = 0 for x in a { print("{:>4}|{:.3e}", sum, x as f64); sum + 60 / x };
    let last = loop k = total while k > 9 { print("k = {}", k); k / 3 };
    print("");
    last
}"#;

/// Returns the text of `REPORT`, worked out in Rust. It ends where an element is 0.
fn report_of(a: &[i64]) -> String {
    let mut text = format!("a = {a:2?}, {{n}} = {}\n", a.len());
    for x in a.iter().filter(|&x| x % 2 == 1) {
        writeln!(text, "{x:#06x} is odd").unwrap();
    }
    text += "[[0.00, 0.00], [2.50, 0.00]] (true, (-1, 0.5), ())\ndown 2\ndown 1\nup 1\nup 2\n";
    let mut sum = 0;
    for &x in a {
        writeln!(text, "{sum:>4}|{:.3e}", x as f64).unwrap();
        if x == 0 {
            return text;
        }
        sum += 60 / x;
    }
    while sum > 9 {
        writeln!(text, "k = {sum}").unwrap();
        sum /= 3;
    }
    text + "\n"
}

fn printed(answer: &Value) -> &str {
    answer["printed"].as_str().unwrap()
}

fn launch_report(compiler: Compiler) -> Run {
    let matrix = csa::Value::array(&[2, 2], &[0.0f64; 4]).unwrap();
    let configuration = compiler.compile(REPORT).unwrap();
    let arguments = [vec![1i64, 2, 15].into(), matrix];
    configuration.launch(arguments).unwrap()
}

/// Runs a command without `--json`.
pub fn text_command(folder: &Folder, words: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_csa"));
    command.current_dir(folder.0.path());
    command.args(words.split_whitespace());
    command
}

#[test]
fn every_way_prints_the_same_text_and_stops_at_the_same_fault() {
    let folder = Folder::with(REPORT);
    for way in WAYS {
        let answer = folder.csa(&format!("{way} p.csa a=[1,2,15]"), "ok");
        assert_eq!(printed(&answer), report_of(&[1, 2, 15]), "{way}");
        let answer = folder.csa(&format!("{way} p.csa a=[3,0,15,0]"), "exception");
        assert_eq!(printed(&answer), report_of(&[3, 0, 15, 0]), "{way}");
    }
    let on_small = folder.csa("run p.csa a=[1] --fabric small", "ok");
    assert!(on_small["phases"].as_array().unwrap().len() > 1);
}

#[test]
fn a_later_fault_prevents_no_line_and_an_earlier_one_lets_none_through() {
    let folder = Folder::with(
        r#"fn main(n: i64, early: i64, late: i64) -> i64 {
            let slow = loop x = 1 for i in 0..n { x * 3 + i / (early - i) };
            print("{}", n);
            let slower = loop x = slow for i in 0..n { x * 5 + i };
            print("{}", slower != slower + 1);
            1 / late
        }"#,
    );
    for way in WAYS {
        let no_drain = if way == "eval" {
            ""
        } else {
            "--set exception.drain_cycles=0"
        };
        let command = format!("{way} p.csa {no_drain} n=300");
        let answer = folder.csa(&format!("{command} early=-1 late=0"), "exception");
        assert_eq!(printed(&answer), "300\ntrue\n", "{way}");
        let answer = folder.csa(&format!("{command} early=299 late=1"), "exception");
        assert_eq!(printed(&answer), "", "{way}");
    }
}

#[test]
fn a_line_waits_for_a_loop_that_may_never_end() {
    let folder = Folder::with(
        r#"fn main(x: i64) {
            print("in");
            let _ = loop y = x while y != 1 { y * 2 };
            print("out");
        }"#,
    );
    let answer = folder.csa("run p.csa x=0 --max-cycles 2000", "cycle-limit");
    assert_eq!(printed(&answer), "in\n");
}

#[test]
fn a_snapshot_holds_the_lines_that_were_not_taken() {
    for fabric in ["default", "small", "tiled"] {
        let mut run = launch_report(Compiler::new().fabric(fabric));
        let mut text = String::new();
        for round in 0.. {
            let stop = run.step(37);
            if round % 3 == 0 || stop != Stop::Paused {
                text += &run.take_printed();
                assert!(text.is_empty() || text.ends_with('\n'));
            }
            if stop != Stop::Paused {
                break;
            }
            run = run.extract().resume().unwrap();
        }
        assert_eq!(text, report_of(&[1, 2, 15]), "{fabric}");
    }
}

#[test]
fn a_resumed_run_and_a_shared_one_print_the_rest() {
    let folder = Folder::with(REPORT);
    let whole = folder.csa("run p.csa a=[1,2,15]", "ok");
    let half = whole["cycles"]["total"].as_u64().unwrap() * 2 / 3;
    let command = format!("run p.csa a=[1,2,15] --extract-at {half} --snapshot s.csas");
    let first = folder.csa(&command, "extracted");
    let second = folder.csa("resume s.csas", "ok");
    assert!(!printed(&first).is_empty() && !printed(&second).is_empty());
    assert_eq!(
        [printed(&first), printed(&second)].concat(),
        printed(&whole)
    );

    let shared = folder.csa("share s.csas s.csas --time-slice 50", "ok");
    assert_eq!(printed(&shared["contexts"][1]), printed(&second));
}

#[test]
fn a_roll_back_shows_no_line_twice() {
    for fabric in ["default", "small"] {
        let start = launch_report(Compiler::new().fabric(fabric)).extract();
        let mut whole = start.resume().unwrap();
        whole.finish().unwrap();
        for cycle in (0..whole.cycles()).step_by(41) {
            let mut run = start.resume().unwrap();
            run.plan_soft_error(cycle);
            run.checkpoint_every(300);
            let mut text = String::new();
            while run.step(25) == Stop::Paused {
                text += &run.take_printed();
            }
            text += &run.take_printed();
            assert_eq!(text, report_of(&[1, 2, 15]), "{fabric} at {cycle}");
        }
    }
}

#[test]
fn lines_go_on_after_a_supplied_value() {
    let folder = Folder::with(
        r#"fn main(m: [i64; r, c], at: [i64]) {
            for i in at { print("row {}", i); print("has {}", 100 / m[i, 1]); }
        }"#,
    );
    for level in ["-O0", "-O2"] {
        let arguments = "m=[[0,4],[1,0]] at=[0,5,1,0] --on-exception supply=2";
        let answer = folder.csa(&format!("run p.csa {level} {arguments}"), "ok");
        let expected = "row 0\nhas 25\nrow 5\nhas 50\nrow 1\nhas 2\nrow 0\nhas 25\n";
        assert_eq!(printed(&answer), expected, "{level}");
    }
}

#[test]
fn each_node_of_a_cluster_has_its_own_lines() {
    let folder = Folder::with(
        r#"use std::cluster::{all_sum, rank};
        fn main() { print("I am {}", rank()); print("sum {}", all_sum(rank() + 1)); }"#,
    );
    for command in ["eval", "run"] {
        let words = format!("{command} p.csa --nodes 3");
        let answer = folder.csa(&words, "ok");
        assert_eq!(printed(&answer), "I am 0\nsum 6\n");
        assert_eq!(printed(&answer["nodes"][2]), "I am 2\nsum 6\n");
        let output = text_command(&folder, &words).output().unwrap();
        assert_eq!(
            String::from_utf8(output.stdout).unwrap(),
            "I am 0\nsum 6\nnode 1: I am 1\nnode 1: sum 6\nnode 2: I am 2\nnode 2: sum 6\n"
        );
    }
}

/// The program never ends, so this also shows that lines come while it runs.
#[test]
fn a_run_ends_once_nobody_reads_its_lines() {
    let folder = Folder::with(
        r#"fn main() { let _ = loop i = 0 while i >= 0 { print("{}", i % 2); (i + 1) % 4 }; }"#,
    );
    for words in ["eval p.csa", "run p.csa"] {
        let mut command = text_command(&folder, words);
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let first: Vec<String> = lines.take(3).map(Result::unwrap).collect();
        assert_eq!(first, ["0", "1", "0"]);
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn a_closed_pipe_does_not_hide_the_cycle_limit() {
    let folder = Folder::with(r#"fn main() -> i64 { for i in 0..100000 { print("{}", i) } 1 }"#);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = text_command(&folder, "run p.csa --max-cycles 5000 --out result=o.json");
    let output = command.stdout(writer).output().unwrap();
    assert_eq!(output.status.code(), Some(4));
    assert!(!folder.path("o.json").exists());
}

#[test]
fn a_configuration_and_a_graph_print_as_their_source_does() {
    let folder = Folder::with(REPORT);
    let graph = folder.csa("build p.csa --emit graph", "ok");
    folder.write("p.dfg", graph["text"].as_str().unwrap());
    folder.csa("build p.csa", "ok");
    for file in ["p.dfg", "p.csab"] {
        let answer = folder.csa(&format!("run {file} a=[1,2,15]"), "ok");
        assert_eq!(printed(&answer), report_of(&[1, 2, 15]), "{file}");
    }
}

#[test]
fn an_assert_shows_its_values() {
    let folder = Folder::with(
        r#"fn main(a: [f64; n, m], which: i64) {
            assert(which != 0, "braces {} and {{all}}");
            assert(which != 1, "{} is {:.1}", (n, m > 2), a);
            assert(which != 2, "{{{}}}", ());
            assert(which != 3, "{} {}", (n, n, n, n, n), (m, m, m, m, m));
            par for row in 0..n {
                let sum = loop s = 0.0 for x in a[row] { s + x };
                assert(sum < 10.0, "row {} has sum {:.2} {}", row, sum, (7u8, sum > 0.0));
            }
        }"#,
    );
    let messages = [
        "braces {} and {{all}}",
        "(3, false) is [[1.0, 2.0], [30.0, 0.5], [3.0, 4.0]]",
        "{()}",
        "(3, 3, 3, 3, 3) (2, 2, 2, 2, 2)",
        "row 1 has sum 30.50 (7, true)",
    ];
    for way in WAYS {
        for (which, message) in messages.into_iter().enumerate() {
            let command = format!("{way} p.csa a=[[1,2],[30,0.5],[3,4]] which={which}");
            let answer = folder.csa(&command, "exception");
            assert_eq!(answer["exception"]["message"], message, "{way}");
            assert_eq!(printed(&answer), "", "{way}");
        }
    }
}

#[test]
fn scalars_in_an_assert_hardly_slow_its_loop() {
    let cycles = |message: &str| {
        let folder = Folder::with(&format!(
            "fn main(a: [f64; n], y: mut [f64; n]) {{
                for i in 0..n {{ let x = a[i] * 2.0; assert(x < 9.0, {message}); y[i] = x; }}
            }}"
        ));
        let answer = folder.csa("run p.csa a=random:4000", "ok");
        answer["cycles"]["total"].as_u64().unwrap()
    };
    assert!(cycles(r#""{} gives {}", i, x"#) * 4 < cycles(r#""too large""#) * 5);
}

#[test]
fn an_array_is_printed_at_an_element_a_cycle() {
    let folder = Folder::with(r#"fn main(a: [u8]) { print("{}", a) }"#);
    for length in [0, 1, 2, 3000] {
        let answer = folder.csa(&format!("run p.csa a=zeros:{length}"), "ok");
        assert_eq!(printed(&answer), format!("{:?}\n", vec![0; length]));
        assert!(answer["cycles"]["total"].as_u64().unwrap() < 3500);
    }
}
