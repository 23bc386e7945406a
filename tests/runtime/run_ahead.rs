//! The runtime services on a graph with a `scan`, an `ahead`, a `cursor` and a `dispatch`.

use csa::Stop;
use serde_json::json;

use super::files::check_nonsense;
use super::*;

const GRAPH: &str = include_str!("../stored/3-irregular.dfg");
const INPUT: [i64; 10] = [5, 9, 2, 7, 1, 8, 3, 0, 6, 4];

/// The three results of `GRAPH`, worked out in Rust.
fn answer(a: &[i64]) -> [i64; 3] {
    let before_zero = a.iter().take_while(|&&x| x != 0).count() as i64;
    let sum = (0..a.len()).map(|k| a[k / 2]).sum();
    let halvings = a.iter().map(|x| i64::from(64 - x.leading_zeros())).sum();
    [before_zero, sum, halvings]
}

fn folder(graph: &str) -> Folder {
    let folder = Folder::with("");
    folder.write("p.dfg", graph);
    folder
}

fn launch() -> Run {
    let compiler = Compiler::new()
        .set("cache.miss_latency", "9")
        .set("cache.bytes", "1024");
    let configuration = compiler.compile_file(folder(GRAPH).path("p.dfg")).unwrap();
    configuration.launch([INPUT.to_vec().into()]).unwrap()
}

#[test]
fn timing_changes_no_result() {
    let folder = folder(GRAPH);
    let long: Vec<i64> = (1..3000).map(|i| i * i % 2003).collect();
    for a in [&[][..], &[0], &[3, 4], &INPUT, &long] {
        for way in [
            "--engine interpreter",
            "--engine jit",
            "--jitter 3",
            "--fabric tiled",
            "--unmapped --set queues.word=2 --set queues.bit=2 --set memory.in_flight=1",
        ] {
            let ran = folder.csa(&format!("run p.dfg a={} {way}", json!(a)), "ok");
            assert_eq!(ran["result"], json!(answer(a)), "{way}");
        }
    }
}

#[test]
fn a_phase_starts_them_afresh_in_each_turn() {
    let again = "done = add.i64([kept.0], 1)
saved = keep.0(done)
goes_again = lt.i64(done, 3)
target = select(control: goes_again, if_false: @end, if_true: @only)
go = next(target)";
    let graph = GRAPH.replacen("\n\n", &format!("\nphase only\n{again}\n"), 1);
    for engine in ["interpreter", "jit"] {
        let command = format!("run p.dfg a={} --engine {engine}", json!(INPUT));
        let ran = folder(&graph).csa(&command, "ok");
        assert_eq!(ran["result"], json!(answer(&INPUT)));
        assert_eq!(ran["phases"][0]["runs"], 3);
    }
}

#[test]
fn a_run_resumes_and_rolls_back_from_every_cycle() {
    let mut stepped = launch();
    let fresh = stepped.extract();
    let mut unbroken = fresh.resume().unwrap();
    let result = unbroken.finish().unwrap();
    for cycle in 0..unbroken.cycles() {
        let mut resumed = stepped.extract().resume().unwrap();
        resumed.finish().unwrap();
        assert!(
            resumed.extract() == unbroken.extract(),
            "from cycle {cycle}"
        );

        let mut flipped = fresh.resume().unwrap();
        flipped.checkpoint_every(7);
        flipped.plan_soft_error(cycle);
        assert_eq!(flipped.finish().unwrap(), result, "a flip in cycle {cycle}");
        assert_eq!(flipped.cycles(), unbroken.cycles());
        stepped.step(1);
    }
    assert_eq!(stepped.step(0), Stop::Finished);
}

#[test]
fn damaged_registers_are_refused_or_run_safely() {
    let folder = folder(GRAPH);
    // The cursor fetches in cycle 2, reads in cycle 12 and drops in cycle 22.
    let snapshot_at = |cycle: u64| {
        let flags = "--unmapped --set memory.model=fixed";
        let name = format!("{cycle}.csas");
        let command = format!("run p.dfg a={} {flags} --extract-at {cycle}", json!(INPUT));
        folder.csa(&command, "extracted");
        std::fs::rename(folder.path("p.csas"), folder.path(&name)).unwrap();
        std::fs::read(folder.path(&name)).unwrap()
    };
    check_nonsense(&[2, 12, 22].map(snapshot_at), &[1, 6, 0x40], 60);
}

#[test]
fn too_many_threads_for_a_ring_are_reported_as_a_deadlock() {
    let graph = GRAPH.replace("dispatch.4", "dispatch.200");
    let command = "run p.dfg a=random:300 --unmapped";
    let report = folder(&graph).csa(command, "deadlock").to_string();
    let closes_the_ring = "`buffer.4` (n25) waits for room at `if_true` of `pick` (n20)";
    assert!(report.contains(closes_the_ring), "{report}");
}
