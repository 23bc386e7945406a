//! The rows of a profile are the loops of the source, whatever the compiler has made of them.
//!
//! Each expected count is worked out from the loop's bounds.

mod common;

use std::path::Path;

use common::{csa, csa_json};
use serde_json::{Value, json};
use tempfile::TempDir;

const PRODUCT: &str = "fn main(a: [f64; n, p], b: [f64; p, m], c: mut [f64; n, m]) {
    for i in 0..n {
        for j in 0..m {
            c[i, j] = loop sum = 0.0 for k in 0..p { sum + a[i, k] * b[k, j] };
        }
    }
}";
const PRODUCT_ARGUMENTS: &str = "a=random:11x13 b=random:13x17";
const PRODUCT_ROWS: [Row; 3] = [row(2, 1, 11), row(3, 11, 187), row(4, 187, 2431)];

#[derive(Debug, PartialEq)]
struct Row {
    line: u64,
    runs: u64,
    iterations: u64,
}

const fn row(line: u64, runs: u64, iterations: u64) -> Row {
    Row {
        line,
        runs,
        iterations,
    }
}

/// A folder with a program, `p.csa`.
struct Folder(TempDir);

impl Folder {
    fn new(source: &str) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        std::fs::write(folder.path("p.csa"), source).unwrap();
        folder
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    /// Runs a command, in which a word that starts with `p.` is a file of this folder.
    fn csa(&self, command: &str) -> Value {
        let expand = |word: &str| match word.starts_with("p.") {
            true => self.path(word),
            false => word.to_owned(),
        };
        let words: Vec<String> = command.split_whitespace().map(expand).collect();
        csa_json(&words.iter().map(String::as_str).collect::<Vec<_>>())
    }

    fn profile(&self, command: &str) -> Value {
        let answer = self.csa(&format!("{command} --profile"));
        assert!(answer["profile"].is_object(), "{answer}");
        answer["profile"].clone()
    }
}

fn column(profile: &Value, key: &str) -> Value {
    let loops = profile["loops"].as_array().unwrap();
    loops.iter().map(|row| row[key].clone()).collect()
}

#[track_caller]
fn assert_rows(profile: &Value, expected: &[Row]) {
    let read = |found: &Value| {
        let number = |key: &str| found[key].as_u64().unwrap_or_else(|| panic!("{profile}"));
        row(number("line"), number("runs"), number("iterations"))
    };
    let loops = profile["loops"].as_array().unwrap();
    assert_eq!(loops.iter().map(read).collect::<Vec<_>>(), expected);
    assert_eq!(profile["uncounted"], Value::Null);
}

#[track_caller]
fn check(source: &str, arguments: &str, expected: &[Row]) {
    let profile = Folder::new(source).profile(&format!("run p.csa {arguments} --unmapped"));
    assert_rows(&profile, expected);
}

#[test]
fn a_product_keeps_the_sources_nest_at_every_level() {
    let folder = Folder::new(PRODUCT);
    for level in ["", "-Os", "-O0"] {
        let profile = folder.profile(&format!("run p.csa {PRODUCT_ARGUMENTS} --unmapped {level}"));
        assert_rows(&profile, &PRODUCT_ROWS);
        assert_eq!(column(&profile, "inside"), json!([[], [0], [1]]));

        let limit = |row: usize| profile["loops"][row]["limit"].as_str().unwrap();
        assert!(
            limit(0).starts_with("the inner loop at line 3"),
            "{profile}"
        );
        assert!(
            limit(1).starts_with("the inner loop at line 4"),
            "{profile}"
        );
        assert!(!limit(2).contains("inner loop"), "{profile}");
        let cycles = |row: usize| profile["loops"][row]["cycles"].as_u64().unwrap();
        assert!(
            cycles(0) >= cycles(1) && cycles(1) >= cycles(2),
            "{profile}"
        );
    }
}

#[test]
fn an_elimination_counts_its_triangle() {
    let source = "fn main(a: mut [f64; n, n]) {
        for k in 0..n {
            for i in k + 1..n {
                a[i, k] /= a[k, k];
                for j in k + 1..n { a[i, j] -= a[i, k] * a[k, j]; }
            }
        }
    }";
    // The sums of 1 to 18, and of their squares.
    let rows = [row(2, 1, 19), row(3, 19, 171), row(5, 171, 2109)];
    check(source, "a=random:19x19", &rows);
}

#[test]
fn a_wavefront_counts_rows_and_columns() {
    let source = "fn main(steps: i64, a: mut [f64; n, m]) {
        for _ in 0..steps {
            for i in 1..n - 1 {
                for j in 1..m - 1 { a[i, j] = a[i - 1, j] + a[i, j - 1] + a[i + 1, j]; }
            }
        }
    }";
    let rows = [row(2, 1, 2), row(3, 2, 2 * 11), row(4, 22, 22 * 19)];
    check(source, "steps=2 a=random:13x21", &rows);
    check(
        source,
        "steps=2 a=random:13x2",
        &[row(2, 1, 2), row(3, 2, 22), row(4, 22, 0)],
    );
}

#[test]
fn an_early_start_and_a_preload_are_no_iterations() {
    let filter = "fn main(x: [f32; n], taps: [f32; m], y: mut [f32; n - m + 1]) {
        for i in 0..n - m + 1 {
            y[i] = loop sum = 0.0 for k in 0..m { sum + taps[k] * x[i + k] };
        }
    }";
    check(
        filter,
        "x=random:60 taps=random:11",
        &[row(2, 1, 50), row(3, 50, 550)],
    );
    let recurrence = "fn main(a: mut [i64; n]) { for i in 3..n { a[i] = a[i - 3] + 1; } }";
    check(recurrence, "a=zeros:50", &[row(1, 1, 47)]);
}

#[test]
fn the_plain_version_of_a_nest_is_counted_too() {
    let source = "fn main(a: mut [i64], d: i64, n: i64) { for i in 0..n { a[i + d] = a[i] + 1; } }";
    for distance in [0, 1, 20] {
        check(
            source,
            &format!("a=zeros:90 d={distance} n=70"),
            &[row(1, 1, 70)],
        );
    }
}

#[test]
fn an_unrolled_loop_has_a_row_and_the_filling_of_an_array_has_none() {
    let source = "fn main(a: [i64; n, 3], at: i64) -> i64 {
        let sums = array(0, n);
        for i in 0..n {
            sums[i] = loop sum = 0 unroll(3) for j in 0..3 { sum + a[i, j] };
        }
        sums[at]
    }";
    check(
        source,
        "a=random:10x3 at=1",
        &[row(3, 1, 10), row(4, 10, 30)],
    );
}

#[test]
fn a_functions_loop_is_inside_each_of_its_callers() {
    let source = "fn sum_to(n: i64) -> i64 { loop s = 0 for i in 0..n { s ^ (s + i) } }
    fn main(n: i64) -> i64 {
        let first = loop s = 0 for i in 0..n { s + sum_to(i) };
        loop s = first for i in 0..n { s + sum_to(2 * i) }
    }";
    let profile = Folder::new(source).profile("run p.csa n=5 --unmapped");
    assert_rows(&profile, &[row(1, 10, 10 + 20), row(3, 1, 5), row(4, 1, 5)]);
    assert_eq!(column(&profile, "inside"), json!([[1, 2], [], []]));
}

#[test]
fn a_recursion_has_a_row_around_the_loops_that_hold_its_calls() {
    let source = "fn leaves(depth: i64, width: i64) -> i64 {
        if depth == 0 { 1 } else {
            loop sum = 0 for _ in 0..width { sum + leaves(depth - 1, width) }
        }
    }
    fn main(depth: i64, width: i64) -> i64 { leaves(depth, width) }";
    let profile = Folder::new(source).profile("run p.csa depth=3 width=2 --unmapped");
    assert_eq!(column(&profile, "kind"), json!(["loop", "recursion"]));
    assert_eq!(column(&profile, "inside"), json!([[1], []]));
    assert_eq!(profile["loops"][0]["runs"], 1 + 2 + 4);
    assert_eq!(profile["loops"][0]["iterations"], 2 + 4 + 8);
}

#[test]
fn a_configuration_is_counted_without_its_source_files() {
    let source = "use sums::{sum_to};
    const ROWS: i64 = 2;
    fn start(n: i64) -> i64 { loop s = 0 for i in 0..ROWS { s + sum_to(n + i) } }";
    let module = "\npub fn sum_to(n: i64) -> i64 { loop s = 0 for i in 0..n { s ^ (s + i) } }";
    let folder = Folder::new(source);
    std::fs::write(folder.path("sums.csa"), module).unwrap();
    folder.csa("build p.csa --entry start --const ROWS=3 -o p.csab");
    std::fs::remove_file(folder.path("sums.csa")).unwrap();
    std::fs::remove_file(folder.path("p.csa")).unwrap();
    let profile = folder.profile("run p.csab n=10");
    assert_rows(&profile, &[row(3, 1, 3), row(2, 3, 10 + 11 + 12)]);
}

#[test]
fn a_part_of_a_run_gives_no_count_for_a_scheduled_nest() {
    let folder = Folder::new(PRODUCT);
    let run = format!("run p.csa {PRODUCT_ARGUMENTS} --unmapped --snapshot p.csas");
    let first = folder.profile(&format!("{run} --extract-at 150"));
    for profile in [first, folder.profile("resume p.csas")] {
        assert_eq!(column(&profile, "line"), json!([2, 3, 4]));
        assert_eq!(column(&profile, "iterations"), json!([null, null, null]));
        assert_eq!(profile["loops"][2]["cycles_per_iteration"], Value::Null);
        assert_eq!(
            profile["uncounted"],
            "the profile covers only a part of a run"
        );
    }
    let printed = csa(&["resume", &folder.path("p.csas"), "--profile"]).stdout;
    let printed = String::from_utf8(printed).unwrap();
    assert!(printed.contains(":4: iterations not counted"), "{printed}");

    folder.csa(&format!("{run} --extract-at 0"));
    assert_rows(&folder.profile("resume p.csas"), &PRODUCT_ROWS);
}

#[test]
fn the_fabric_counts_lanes_and_unrolled_groups_where_eval_cannot() {
    let source = "fn main(a: [i64; 8, 12], y: mut [i64; 8]) {
        par(2) for i in 0..8 {
            y[i] = loop sum = 0 unroll(4) for j in 0..12 { sum + 60 / a[i, j] };
        }
    }";
    let profile = Folder::new(source)
        .profile("run p.csa a=zeros:8x12 --skip-pass schedule --on-exception supply=1");
    assert_eq!(column(&profile, "iterations"), json!([8, 96]));
    assert_eq!(column(&profile, "runs"), json!([null, null]));
}

#[test]
fn a_removed_loop_that_eval_cannot_finish_is_not_counted() {
    let source = "fn main(n: i64) -> i64 {
        let _ = loop s = 0 for i in 0..n << 50 { s + i };
        loop s = 0 for i in 0..n { s ^ (s + i) }
    }";
    let profile = Folder::new(source).profile("run p.csa n=9 --unmapped");
    assert_eq!(column(&profile, "iterations"), json!([null, 9]));
    assert!(profile["uncounted"].is_string(), "{profile}");
}

#[test]
fn a_cluster_is_counted_on_its_first_node() {
    let source = "use std::cluster::{all_sum, rank};
    fn main(n: i64) -> i64 { loop s = 0 for i in 0..n + all_sum(rank()) + rank() { s ^ (s + i) } }";
    check(source, "n=10 --nodes 3", &[row(2, 1, 10 + 3)]);
}

#[test]
fn a_loop_that_is_unrolled_in_the_version_that_runs_has_the_time_of_the_loop_around_it() {
    let source = "fn main(x: [f64], n: i64, m: i64, y: mut [f64]) {
        for i in 0..n {
            y[i] = loop sum = 0.0 for j in 0..m {
                loop sum = sum for k in 0..3 { sum + x[i + j + k] }
            };
        }
    }";
    let profile = Folder::new(source).profile("run p.csa x=random:40 n=20 m=9 y=zeros:20");
    assert_rows(
        &profile,
        &[row(2, 1, 20), row(3, 20, 180), row(4, 180, 540)],
    );
    assert_eq!(profile["loops"][2]["cycles"], profile["loops"][1]["cycles"]);
    let limit = profile["loops"][2]["limit"].as_str().unwrap();
    assert!(limit.starts_with("the loop at line 3"), "{limit}");
}

#[test]
fn the_fabric_counts_the_iterations_that_a_stream_skips() {
    let source = "fn main(a: [i64; n], b: mut [i64; n], m: i64) -> i64 {
        loop sum = 0 for i in 0..n {
            if i < m { b[i] = i; }
            sum + 60 / a[i]
        }
    }";
    let command = "run p.csa a=zeros:30 m=7 --on-exception supply=1";
    let profile = Folder::new(source).profile(command);
    assert_eq!(column(&profile, "iterations"), json!([30]));
}

#[test]
fn a_fused_loop_has_the_time_of_the_loop_that_it_joins() {
    let source = "fn main(r: mut [i64; n], q: [i64; n]) -> i64 {
        for i in 0..n { r[i] -= q[i]; }
        loop s = 0 for i in 0..n { s + r[i] }
    }";
    let profile = Folder::new(source).profile("run p.csa r=zeros:50 q=random:50 --unmapped");
    assert_rows(&profile, &[row(2, 1, 50), row(3, 1, 50)]);
    assert_eq!(profile["loops"][1]["cycles"], profile["loops"][0]["cycles"]);
    let limit = profile["loops"][1]["limit"].as_str().unwrap();
    assert!(limit.starts_with("the loop at line 2"), "{limit}");
}

/// A run that lacks only its last cycle has had all its iterations, but is counted on the fabric.
/// So this fails if a pass reshapes a loop and leaves it a wrong weight.
#[test]
fn the_fabric_counts_as_eval_does_in_the_test_programs() {
    let programs = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs");
    let folders = ["kernels", "passes"].map(|name| programs.join(name));
    let mut compared = 0;
    for entry in folders.iter().flat_map(|folder| folder.read_dir().unwrap()) {
        let path = entry.unwrap().path().display().to_string();
        let text = std::fs::read_to_string(&path).unwrap();
        let runs = text.lines().filter_map(|line| line.strip_prefix("// run:"));
        let runs = runs.filter_map(|line| line.split_once("=>"));
        let finishing = runs.filter(|(_, expected)| !expected.contains("raises"));
        let arguments = finishing.map(|(arguments, _)| arguments);
        let Some(longest) = arguments.max_by_key(|arguments| arguments.len()) else {
            continue;
        };
        let mut command = vec!["run", &path, "--unmapped", "--profile"];
        command.extend(longest.split_whitespace());
        let whole = csa_json(&command)["profile"].clone();
        let all_but_one = (whole["cycles"].as_u64().unwrap().max(2) - 1).to_string();
        command.extend(["--max-cycles", &all_but_one]);
        let part = csa_json(&command)["profile"].clone();

        for (row, counted) in part["loops"].as_array().unwrap().iter().enumerate() {
            if !counted["iterations"].is_null() {
                let evaluated = &whole["loops"][row];
                assert_eq!(counted["iterations"], evaluated["iterations"], "{counted}");
                compared += 1;
            }
        }
    }
    assert!(compared > 50, "{compared}");
}
