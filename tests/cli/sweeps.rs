//! `csa sweep` gives a row for each point of its grid, and `csa completions` knows the commands.

use pretty_assertions::assert_eq;

use crate::{Project, text};

/// With three lanes this program divides by zero, and eight do not fit `small`.
const SQUARES: &str = "
const LANES: i64 = 1;
fn main(a: mut [i64]) -> i64 {
    par(LANES) for i in 0..len(a) { a[i] *= a[i]; }
    a[1] / (LANES - 3)
}";
const POINTS: usize = 4 * 2 * 2;
const GRID: &str =
    "sweep p.csa a=random:300 --const LANES=1,2,3,8 --set memory.banks=1,16 --fabric small,default";

fn lines(project: &Project, words: &str) -> Vec<String> {
    let output = project.csa(words);
    assert!(output.status.success(), "{}", text(&output.stderr));
    text(&output.stdout).lines().map(str::to_owned).collect()
}

#[test]
fn a_row_has_the_figures_of_a_run_at_its_point() {
    let project = Project::new(SQUARES);
    let points = project.json(GRID)["points"].take();
    let point = "--const LANES=2 --set memory.banks=16 --fabric small";
    let run = project.json(&format!("run p.csa a=random:300 {point} --profile"));
    let row = &points[3];
    assert_eq!(
        [&row["fabric"], &row["LANES"], &row["memory.banks"]],
        ["small", "2", "16"]
    );
    assert_eq!(
        [&row["cycles"], &row["operators"], &row["result"]],
        [&run["cycles"]["total"], &run["operators"], &run["result"]]
    );
    let profile = &run["profile"];
    assert_eq!(
        [&row["energy_pj"], &row["area_kge"], &row["used_kge"]],
        [
            &profile["energy_pj"],
            &profile["area"]["present_kge"],
            &profile["area"]["used_kge"]
        ]
    );
    assert_eq!(
        [&points[12]["status"], &points[12]["code"]],
        ["exception", "divide-by-zero"]
    );
    assert_eq!(
        [&points[6]["status"], &points[6]["code"]],
        ["ok", "count-lowered"]
    );
    assert_eq!(points.as_array().unwrap().len(), POINTS);
}

#[test]
fn arguments_levels_and_seeds_are_axes() {
    let project = Project::new("fn main(a: [i64], seed: i64) -> i64 { a[1] * seed }");
    let words = "sweep p.csa --vary a=[1,2],[3,4,5],[6] --vary seed=10 -O0,s --seed 1,2";
    assert!(lines(&project, words)[0].starts_with("a,arg.seed,opt_level,seed,status,"));
    let points = project.json(words)["points"].take();
    assert_eq!([&points[0]["result"], &points[4]["result"]], [20, 40]);
    assert_eq!(points[8]["code"], "out-of-bounds");
    for (point, flags) in [(5, "-O0 --seed 2"), (6, "-Os --seed 1")] {
        let run = project.json(&format!("run p.csa a=[3,4,5] seed=10 {flags} --profile"));
        assert_eq!(points[point]["energy_pj"], run["profile"]["energy_pj"]);
    }
    let single = lines(&project, "sweep p.csa a=[1,2] seed=1 -Os --seed 1");
    assert!(single[0].starts_with("status,"));
}

#[test]
fn a_cluster_costs_what_all_its_nodes_do() {
    let project = Project::new(SQUARES);
    let points = project.json("sweep p.csa a=random:300 --nodes 1,2 --warm")["points"].take();
    for column in ["energy_pj", "area_kge"] {
        assert_eq!(points[1][column], 2.0 * points[0][column].as_f64().unwrap());
    }
    assert_eq!(points[1]["misses"], 0);
}

#[test]
fn the_shards_joined_equal_the_whole_sweep() {
    let project = Project::new(SQUARES);
    let whole = lines(&project, &format!("{GRID} --jobs 1"));
    assert_eq!(lines(&project, &format!("{GRID} --jobs 5")), whole);
    let shards = [1, 2, 3].map(|shard| lines(&project, &format!("{GRID} --shard {shard}/3")));
    let (header, rows) = whole.split_first().unwrap();
    assert_eq!(rows.len(), POINTS);
    // The points are dealt to the shards in turn.
    for (index, shard) in shards.iter().enumerate() {
        let own_rows = rows.iter().skip(index).step_by(shards.len());
        let expected: Vec<String> = [header].into_iter().chain(own_rows).cloned().collect();
        assert_eq!(*shard, expected);
    }
}

#[test]
fn a_mistake_is_an_error_and_not_a_row() {
    let project = Project::new(SQUARES);
    for (words, status, mention) in [
        ("a=[1,2] --set memory.bank=1,2", 1, "memory.banks"),
        ("a=[1,2] --const LANE=1,2", 1, "LANES"),
        ("a=[1,2] --fabric smal", 1, "small"),
        ("b=[1,2] --const LANES=1,2", 1, "`b`"),
        ("a=[1,2] --set cache.ways=1 --set cache.ways=2", 1, "twice"),
        ("a=[1,2] --plot p.csa", 1, ".svg"),
        ("a=[1,2] --plot p.svg --x area", 1, "`area_kge`"),
        ("a=[1,2] --plot p.svg --y status", 1, "holds text"),
        ("a=[1,2] --plot p.svg --y energy_pj --no-energy", 1, "empty"),
        (
            "a=[1,2] -O0,2 --plot p.svg --x opt_level --pareto",
            1,
            "quantities",
        ),
        ("a=[1,2] --pareto", 2, "--plot"),
        ("a=[1,2] --vary b=1,2", 1, "`b`"),
        ("a=[1,2] --vary a=[1,2],[3,4]", 1, "twice"),
        ("a=[1,2] --seed 1,x", 2, "--seed"),
        ("a=[1,2] --shard 0/2", 2, "from 1"),
    ] {
        let output = project.csa(&format!("sweep p.csa {words}"));
        assert_eq!(
            (output.status.code(), text(&output.stdout)),
            (Some(status), ""),
            "{words}"
        );
        assert!(
            text(&output.stderr).contains(mention),
            "{words}: {}",
            text(&output.stderr)
        );
    }
}

#[test]
fn users_text_stays_text_in_the_table_and_the_plot() {
    let project = Project::new("fn main() { assert(false, \"=SUM(1,2) \\\"</script>\\\"\"); }");
    project.write("=<b>&\".toml", "version = 1");
    let table = lines(
        &project,
        "sweep p.csa --fabric =<b>&\".toml,small --plot p.svg",
    );
    assert!(
        table[1].starts_with("\"'=<b>&\"\".toml\",exception,"),
        "{}",
        table[1]
    );
    assert!(
        table[1].contains(",\"'=SUM(1,2) \"\"</script>\"\"\",1,"),
        "{}",
        table[1]
    );
    assert!(text(&project.read("p.svg")).contains(">=&lt;b&gt;&amp;\".toml</text>"));
}

#[test]
fn a_slow_point_is_printed_before_the_quick_ones_after_it() {
    let source = "const N: i64 = 1; fn main() -> i64 { loop x = 1 for i in 0..N { x * 3 + i } }";
    let table = lines(
        &Project::new(source),
        "sweep p.csa --const N=900000,1,2,3 --jobs 4",
    );
    let settings: Vec<&str> = table.iter().flat_map(|it| it.split(',').next()).collect();
    assert_eq!(settings, ["N", "900000", "1", "2", "3"]);
}

#[test]
fn a_constant_gives_way_to_a_column_of_its_name() {
    let project = Project::new(
        "const cycles: i64 = 0; const nodes: i64 = 0; const link: i64 = 0;
         fn main() -> i64 { cycles + nodes + link }",
    );
    let words = "sweep p.csa --const cycles=100 --const nodes=20 --const link=3 --nodes 2";
    let header = lines(&project, words).remove(0);
    assert!(
        header.starts_with("const.cycles,const.nodes,link,nodes,status,cycles,"),
        "{header}"
    );
    let row = &project.json(words)["points"][0];
    assert_eq!(
        [&row["const.cycles"], &row["const.nodes"], &row["nodes"]],
        ["100", "20", "2"]
    );
    assert_eq!(row["result"], 123);
}

#[cfg(unix)]
#[test]
fn the_manual_merges_shards_whose_messages_have_line_breaks() {
    let source = r#"const N: i64 = 0; fn main() { assert(N % 2 == 0, "two\nlines"); }"#;
    let project = Project::new(source);
    let sweep = "sweep p.csa --const N=1,2,3,4,5,6";
    for shard in 1..=4 {
        let output = project.csa(&format!("{sweep} --shard {shard}/4"));
        project.write(&format!("shard{shard}.csv"), output.stdout);
    }
    let mut manual = include_str!("../../docs/sweeps.md").lines();
    let merge = manual.find(|line| line.starts_with("paste ")).unwrap();
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", merge]).current_dir(project.path(""));
    assert!(shell.status().unwrap().success());

    let whole = lines(&project, sweep);
    assert_eq!(whole.len(), 7);
    assert!(whole[1].contains(r",two\nlines,1,"), "{}", whole[1]);
    assert_eq!(text(&project.read("whole.csv")), whole.join("\n") + "\n");
    assert_eq!(project.json(sweep)["points"][0]["message"], "two\nlines");
}

#[test]
fn a_result_that_cannot_be_read_is_an_error() {
    let project = Project::new("");
    project.write(
        "g.dfg",
        "version 1
         fn main(length: i64) -> [i64]
         base = result.0(value: [0])
         offset = result.1(value: [0])
         size = result.2(value: [$length])",
    );
    let row = &project.json("sweep g.dfg length=1e15")["points"][0];
    assert_eq!(
        [&row["status"], &row["code"]],
        ["error", "result-outside-memory"]
    );
    assert!(row["cycles"].is_null());
}

#[test]
fn a_row_names_the_node_that_raised() {
    let project = Project::new("use std::cluster::rank;\nfn main() -> i64 { 6 / (rank() - 2) }");
    let row = &project.json("sweep p.csa --nodes 4")["points"][0];
    assert_eq!(row["message"], "on node 2, 6 is divided by zero");
}

#[test]
fn completions_know_the_commands_and_flags() {
    for shell in ["bash", "zsh", "fish"] {
        let script = lines(&Project::new(""), &format!("completions {shell}")).concat();
        assert!(
            script.contains("sweep") && script.contains("max-cycles"),
            "{shell}"
        );
    }
}
