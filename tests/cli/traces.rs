//! `--trace-network`, against the profile's counts and the rules of `docs/tiles.md`.

use serde_json::Value;

use super::{Project, text};

const HEADING: &str = "cycle,source,destination,flits\n";

/// It divides by `d` only once it has read all of `a`.
const SUM: &str = "
    fn main(a: [i64], d: i64) -> i64 {
        let sum = loop total = 0 for x in a { total + x };
        sum / d
    }";
const ON_TILES: &str = "run p.csab a=random:200 --profile";

fn tiled_project() -> Project {
    let project = Project::new(SUM);
    let built = project.json("build p.csa -Os --fabric tiled");
    assert_eq!(built["status"], "ok", "{built}");
    project
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Row {
    cycle: u64,
    source: u64,
    destination: u64,
    flits: u64,
}

/// Runs a command with a trace. Returns its JSON, and the rows of its trace.
#[track_caller]
fn trace(project: &Project, words: &str, status: &str) -> (Value, Vec<Row>) {
    let answer = project.json(&format!("{words} --trace-network t.csv"));
    assert_eq!(answer["status"], status, "{words}: {answer}");
    let file = project.read("t.csv");
    let mut rows = Vec::new();
    for line in text(&file).strip_prefix(HEADING).unwrap().lines() {
        let cells: Vec<u64> = line.split(',').map(|it| it.parse().unwrap()).collect();
        let [cycle, source, destination, flits] = cells.try_into().unwrap();
        rows.push(Row {
            cycle,
            source,
            destination,
            flits,
        });
    }
    assert!(!rows.is_empty(), "{words}");
    assert!(rows.is_sorted_by_key(|row| row.cycle), "{words}");
    (answer, rows)
}

#[track_caller]
fn assert_matches_profile(answer: &Value, rows: &[Row]) {
    let network = &answer["profile"]["network"];
    assert_eq!(network["packets"], rows.len());
    let flits: u64 = rows.iter().map(|row| row.flits).sum();
    assert_eq!(network["flits"], flits);
}

#[test]
fn every_engine_gives_the_same_trace_and_the_cycles_of_an_untraced_run() {
    let project = tiled_project();
    let words = format!("{ON_TILES} d=1");
    let (answer, rows) = trace(&project, &words, "ok");
    assert_matches_profile(&answer, &rows);
    assert_eq!(answer["cycles"], project.json(&words)["cycles"]);
    assert!(rows.iter().all(|row| row.source != row.destination));

    for flags in [
        "--engine interpreter",
        "--engine jit",
        "--nodes 1",
        "--vcd w.vcd --report r.html",
    ] {
        let words = format!("run p.csab a=random:200 d=1 {flags}");
        assert_eq!(trace(&project, &words, "ok").1, rows, "{flags}");
    }
    let replay = project.json("net replay mesh:4x4 t.csv");
    assert_eq!(replay["packets"], rows.len());
}

#[test]
fn a_long_wait_for_memory_shows_in_the_cycles() {
    let project = Project::new("fn main(a: [i64]) -> i64 { a[0] + a[8] }");
    let memory = "--set memory.model=fixed --set memory.latency=250";
    let words = format!("run p.csa a=random:9 --fabric tiled {memory}");
    let (answer, rows) = trace(&project, &words, "ok");
    // The two elements have different homes, so at least one reply crosses the network.
    let last = rows.last().unwrap().cycle;
    assert!(last - rows[0].cycle >= 250, "{rows:?}");
    assert!(last < answer["cycles"]["total"].as_u64().unwrap());
}

#[test]
fn a_trace_goes_on_across_phases() {
    let project = Project::new("");
    project.write("p.dfg", include_str!("../runtime/rounds.dfg"));
    let arguments = "a=random:40 log=zeros:3 rounds=3 steps=5 pole=9";
    let words = format!("run p.dfg {arguments} --fabric tiled --profile");
    let (answer, rows) = trace(&project, &words, "ok");
    assert!(answer["phases"].as_array().unwrap().len() > 1);
    assert_matches_profile(&answer, &rows);
}

#[test]
fn an_exception_or_a_roll_back_loses_and_repeats_no_packet() {
    let project = tiled_project();
    let (answer, rows) = trace(&project, &format!("{ON_TILES} d=0"), "exception");
    assert_matches_profile(&answer, &rows);
    let supplying = format!("{ON_TILES} d=0 --on-exception supply=1");
    let (answer, rows) = trace(&project, &supplying, "ok");
    assert_matches_profile(&answer, &rows);

    let (_, undisturbed) = trace(&project, &format!("{ON_TILES} d=1"), "ok");
    let middle = undisturbed[undisturbed.len() / 2].cycle;
    let words = format!("{ON_TILES} d=1 --soft-error {middle} --checkpoint-every 100000");
    let (answer, rows) = trace(&project, &words, "ok");
    assert_eq!(answer["recovery"]["rollbacks"], 1);
    assert_eq!(rows, undisturbed);
}

#[test]
fn the_traces_before_and_after_a_snapshot_make_up_the_whole() {
    let project = tiled_project();
    let words = format!("{ON_TILES} d=1");
    let (_, whole) = trace(&project, &words, "ok");
    let middle = whole[whole.len() / 2].cycle;
    let (before, after) = whole.split_at(whole.partition_point(|row| row.cycle < middle));

    let limited = format!("{words} --max-cycles {middle}");
    assert_eq!(trace(&project, &limited, "cycle-limit").1, before);
    let extracted = format!("{words} --extract-at {middle}");
    assert_eq!(trace(&project, &extracted, "extracted").1, before);
    assert_eq!(trace(&project, "resume p.csas", "ok").1, after);
}

#[test]
fn a_cluster_traces_the_packets_between_its_nodes() {
    let project = Project::new(
        "use std::cluster::{barrier, broadcast, put, rank};
        fn main(a: mut [u8; n], b: mut [u8; n], absent: i64) {
            if rank() == 1 { put(b, a, 2); }
            if rank() != absent { barrier(); broadcast(a, 3); }
        }",
    );
    let run = "run p.csa a=random:5000 b=zeros:5000 --nodes 4";
    let words = format!("{run} absent=9");
    let (answer, rows) = trace(&project, &words, "ok");
    assert_eq!(answer["cluster"]["packets"], rows.len());
    assert_eq!(answer["cycles"], project.json(&words)["cycles"]);

    // A flit has 32 bytes, and a packet has a header of 16 and at most 2,048 more.
    let is_put = |row: &&Row| (row.source, row.destination) == (1, 2) && row.flits > 1;
    let put: Vec<&Row> = rows.iter().filter(is_put).take(3).collect();
    let lengths: Vec<u64> = put.iter().map(|row| row.flits).collect();
    assert_eq!(lengths, [65, 65, 29]);
    // A cycle of the network takes 8 ns. The `put` starts after a DMA of 10 µs and 5,000 bytes.
    assert!((1354..1600).contains(&put[0].cycle), "{put:?}");
    for node in 0..3 {
        let is_copy = |row: &&Row| row.destination == node && row.flits == 29;
        let copies = rows.iter().filter(is_copy).count();
        assert_eq!(copies, if node == 2 { 2 } else { 1 });
    }

    let (answer, rows) = trace(&project, &format!("{run} absent=0"), "deadlock");
    assert_eq!(answer["cluster"]["packets"], rows.len());
}

#[test]
fn a_run_without_a_network_is_refused() {
    let project = Project::echo("i64");
    for flags in ["", "--nodes 1", "--fabric tiled --unmapped"] {
        let answer = project.json(&format!("run p.csa a=1 {flags} --trace-network t.csv"));
        assert_eq!(answer["diagnostics"][0]["code"], "no-network", "{flags}");
        assert!(!project.path("t.csv").exists());
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_loses_the_trace_but_not_the_result() {
    let project = tiled_project();
    let answer = project.json("run p.csab a=zeros:5000 d=1 --trace-network /dev/full");
    assert_eq!(answer["diagnostics"][0]["code"], "cannot-write");
    assert_eq!(answer["result"], 0);
}
