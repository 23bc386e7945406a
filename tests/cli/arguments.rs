//! Values on the command line and in `--args`, and the sizes that follow from them.

use pretty_assertions::assert_eq;
use serde_json::json;

use crate::Project;

#[test]
fn scalars_arrive_exactly() {
    let project = Project::new(
        "fn main(a: u64, b: i64, x: f32, y: f64, on: bool) -> (u64, i64, f32, f64, bool) {
            (a, b, x, y, on)
        }",
    );
    assert_eq!(
        project.result("on=true a=0xffffffffffffffff b=-9007199254740993.0 x=0.1 y=-inf"),
        json!([
            u64::MAX,
            -9007199254740993i64,
            f64::from(0.1f32),
            "-inf",
            true
        ])
    );
}

#[test]
fn a_wrong_value_names_its_parameter_and_its_place() {
    let project = Project::echo("[u8; _, _]");
    project.refuses(
        "a=[[1,2],[3,256]]",
        "number-out-of-range",
        &["`a`", "[1, 1]", "256", "255"],
    );
    project.refuses("a=[[1.5]]", "not-an-integer", &["`a`", "1.5"]);
    project.refuses("a=[[1,2],[3]]", "ragged-array", &["`a`", "[1]"]);
    project.refuses("a=[[1,,2]]", "bad-value", &["`a`"]);
    project.refuses("a=[[1]", "bad-value", &["`a`", "the end"]);
    for value in ["[1,2]", "[[[1]]]", "7", "zeros:4", &"[".repeat(100_000)] {
        project.refuses(&format!("a={value}"), "wrong-rank", &["`a`", "rank 2"]);
    }
    project.refuses("a=text:hi", "wrong-type", &["`a`", "[u8]"]);
    project.refuses("a=zeros:1000000x1000000", "array-too-large", &["`a`"]);
    project.refuses("a=zeros:-1x2", "bad-shape", &["`a`"]);
}

#[test]
fn names_must_be_known_and_given_once() {
    let project = Project::new("fn main(width: i32, gain: f64) -> f64 { width as f64 * gain }");
    project.refuses(
        "widht=1 gain=2",
        "unknown-argument",
        &["widht", "did you mean `width`"],
    );
    project.refuses("width=1 width=2 gain=2", "duplicate-argument", &["`width`"]);
    project.refuses("", "missing-argument", &["`width` and `gain`"]);
}

#[test]
fn random_values_are_those_of_split_mix() {
    // These are the first outputs of SplitMix64 from the seed 0.
    let outputs = [
        0xe220a8397b1dcdafu64,
        0x6e789e6aa1b965f4,
        0x06c45d188009454f,
    ];
    assert_eq!(
        Project::echo("[i8]").result("a=random:3"),
        json!(outputs.map(|bits| bits % 100))
    );
    assert_eq!(
        Project::echo("[bool]").result("a=random:3"),
        json!([true, false, true])
    );
    let second = Project::new("fn main(_n: i64, a: [f64]) -> [f64] { a }");
    assert_eq!(
        second.result("_n=1 a=random:3:0"),
        json!(outputs.map(|bits| (bits >> 11) as f64 / 2f64.powi(53)))
    );
    assert_eq!(
        second.result("_n=1 a=random:3"),
        second.result("_n=1 a=random:3:1")
    );
}

#[test]
fn sizes_are_solved_and_checked() {
    let project =
        Project::new("fn main(n: i64, starts: [i32; n + 1], y: mut [u8; 2 * n, 1]) -> i64 { n }");
    let answer = project.eval("starts=[0,1,2]", "ok");
    assert_eq!(answer["result"], json!(2));
    assert_eq!(answer["arrays"], json!({"y": [[0], [0], [0], [0]]}));
    project.refuses(
        "starts=[0,1,2] n=3",
        "size-mismatch",
        &["`starts` is 3", "`n + 1` = 4"],
    );
    project.refuses(
        "starts=[0,1] y=zeros:3x1",
        "size-mismatch",
        &["`y` is 3", "`starts`"],
    );
    project.refuses(
        "starts=[]",
        "size-mismatch",
        &["`y`", "negative", "`starts`"],
    );
    project.refuses("", "missing-argument", &["for `n` and `starts`\""]);
    project.refuses(
        "y=zeros:4x1",
        "missing-argument",
        &["a value for `starts`\""],
    );
    Project::new("fn main(k: i64, _y: mut [u8; 8 / k]) {}").refuses(
        "k=0",
        "size-mismatch",
        &["divided by zero"],
    );
}

#[test]
fn an_empty_list_takes_its_inner_sizes_from_the_signature() {
    let project = Project::new(
        "fn main(a: [u8; n, m], b: [u8; m], c: [u8; _, k, 3]) -> (i64, i64, i64) { (n, m, k) }",
    );
    assert_eq!(project.result("a=[] b=[1,2] c=[]"), json!([0, 2, 0]));
    assert_eq!(project.result("a=[[],[]] b=[] c=[[]]"), json!([2, 0, 0]));
}

#[test]
fn the_command_line_wins_over_an_arguments_file() {
    let project =
        Project::new("fn main(n: i64, a: [f64], s: [u8]) -> (i64, [f64], [u8]) { (n, a, s) }");
    std::fs::create_dir(project.path("in")).unwrap();
    project.write("in/s.bin", "hi");
    project.write(
        "in/args.json",
        "\u{feff}{\"n\": \"unread\",\r\n \"a\": [\"nan\", -Infinity, 1e0], \"s\": \"@s.bin\"}",
    );
    assert_eq!(
        project.result("--args in/args.json n=2"),
        json!([2, ["nan", "-inf", 1.0], [104, 105]])
    );

    project.write("bad.json", "{\"n\": 1,\n \"a\": [1, null],\n \"s\": []}");
    project.refuses(
        "--args bad.json",
        "bad-number",
        &["`a`", "bad.json", "line 2", "null"],
    );
    project.write(
        "extra.json",
        r#"{"n": 1, "a": [], "s": [], "t": {"u": "}\""}}"#,
    );
    project.refuses(
        "--args extra.json",
        "unknown-argument",
        &["extra.json", "`t`"],
    );
    project.write("list.json", "[1]").refuses(
        "--args list.json",
        "bad-value",
        &["list.json", "object"],
    );
}
