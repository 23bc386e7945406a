//! Graphs with load-store queues give the results of program order, under every service.

use csa::Engine;
use serde_json::json;

use super::files::check_nonsense;
use super::*;

const MOVES: &str = include_str!("../stored/2-queues.dfg");

const INCREMENTS: &str = "version 1
fn main(at: [i64; n], v: mut [i64; m]) -> i64
loop each
i = seq.i64(lo: 0, hi: [$at.0], step: 1) in each
index = load_stream.i64(base: $at, index: 0, step: 1, count: [$at.0]) in each
old = queued_load.i64.0.0(base: $v, length: $v.0, index: index, guard: true) in each
new = add.i64(old, 1) in each
fits = lt.u64(index, $v.0) in each
early = announce.i64.0.1(base: $v, length: $v.0, index: index) in each
put = queued_store.i64.0.1(base: $v, index: index, value: new, guard: fits) in each
sum = reduce.add.i64(go: i.go, first: 0, value: old) in each
total = result.0(sum)";

const SMALL_TILES: &str = "--fabric tiled --set grid.rows=16 --set grid.columns=16 \
    --set tiles.rows=2 --set tiles.columns=2 --set network.topology=mesh:2x2 --set memory.ports=16";

fn folder(graph: &str) -> Folder {
    let folder = Folder::with("");
    folder.write("p.dfg", graph);
    folder
}

/// The arguments of `MOVES`. The few elements in use lie far apart, and so have several homes.
struct Moves {
    from: Vec<i64>,
    to: Vec<i64>,
}

impl Moves {
    const LENGTH: usize = 200;

    fn new(count: i64, elements: i64) -> Moves {
        let spread = |number: i64| number % elements * 37 % Moves::LENGTH as i64;
        Moves {
            from: (0..count).map(|i| spread(i * i / 3)).collect(),
            to: (0..count).map(|i| spread(i * 5 / 2)).collect(),
        }
    }

    fn command(&self) -> String {
        let Moves { from, to } = self;
        format!(
            "run p.dfg from={} to={} v=zeros:{}",
            json!(from),
            json!(to),
            Moves::LENGTH
        )
    }

    fn answer(&self) -> (i64, Vec<i8>) {
        let mut v = vec![0i8; Moves::LENGTH];
        let mut sum = 0;
        for _round in 0..2 {
            for (&from, &to) in self.from.iter().zip(&self.to) {
                let x = v[from as usize];
                if x < 50 {
                    v[to as usize] = x.wrapping_mul(3).wrapping_add(1);
                }
                sum += i64::from(v[to as usize]);
            }
        }
        (sum, v)
    }
}

#[test]
fn results_depend_on_no_size_and_no_timing() {
    let folder = folder(MOVES);
    let sizes = [
        "",
        "--set load_store_queues.entries=2",
        "--set memory.in_flight=1",
    ];
    let ways = [
        "--engine jit",
        "--jitter 1",
        "--unmapped",
        "--fabric tiled",
        "--fabric tiled --jitter 2",
    ];
    for elements in [1, 7, 90] {
        let moves = Moves::new(150, elements);
        let (sum, v) = moves.answer();
        for flags in sizes
            .iter()
            .flat_map(|size| ways.map(|way| format!("{size} {way}")))
        {
            let answer = folder.csa(&format!("{} {flags}", moves.command()), "ok");
            assert_eq!(answer["result"], sum, "{elements} elements, {flags}");
            assert_eq!(
                answer["arrays"]["v"],
                json!(v),
                "{elements} elements, {flags}"
            );
        }
    }
}

/// Returns `MOVES` before its first cycle, on one tile and on several.
fn snapshots_of(moves: &Moves) -> [Run; 2] {
    let folder = folder(MOVES);
    ["--fabric small", SMALL_TILES].map(|fabric| {
        let flags = "--set cache.miss_latency=9 --extract-at 0 --snapshot p.csas";
        folder.csa(
            &format!("{} {fabric} {flags}", moves.command()),
            "extracted",
        );
        csa::Snapshot::load(folder.path("p.csas"))
            .unwrap()
            .resume()
            .unwrap()
    })
}

#[test]
fn a_run_resumes_from_every_cycle() {
    let moves = Moves::new(12, 5);
    for mut stepped in snapshots_of(&moves) {
        let mut unbroken = stepped.extract().resume().unwrap();
        assert_eq!(unbroken.finish().unwrap().scalar(), Some(moves.answer().0));
        let end = unbroken.extract();
        for cycle in 0..unbroken.cycles() {
            let mut resumed = stepped.extract().resume().unwrap();
            if cycle % 29 == 0 {
                resumed.set_engine(Engine::Jit);
            }
            resumed.finish().unwrap();
            assert!(
                resumed.extract() == end,
                "the state differs from cycle {cycle}"
            );
            stepped.step(1);
        }
    }
}

#[test]
fn a_damaged_snapshot_is_refused_or_runs_safely() {
    let files = snapshots_of(&Moves::new(12, 5)).map(|mut run| {
        let has_counts = |bytes: &[u8]| bytes.windows(4).any(|tag| tag == b"LSQS");
        while !has_counts(run.extract().as_bytes()) {
            run.step(1);
        }
        run.step(12);
        run.extract().as_bytes().to_vec()
    });
    check_nonsense(&files, &[1, 0x42], 60);
}

#[test]
fn a_roll_back_restores_the_queue() {
    let folder = folder(MOVES);
    let moves = Moves::new(40, 5);
    let undisturbed = folder.csa(&moves.command(), "ok");
    let flags = "--soft-error 190 --checkpoint-every 50";
    let recovered = folder.csa(&format!("{} {flags}", moves.command()), "ok");
    assert_eq!(recovered["recovery"]["rollbacks"], 1);
    assert_eq!(recovered["result"], moves.answer().0);
    assert_eq!(recovered["cycles"], undisturbed["cycles"]);
}

#[test]
fn a_supplied_value_takes_its_turn_in_the_queue() {
    let folder = folder(INCREMENTS);
    for way in [
        "",
        "--engine jit",
        "--fabric tiled",
        "--set exception.drain_cycles=0",
    ] {
        let run = "run p.dfg at=[1,1,9,1,-1,0] v=[10,20] --on-exception supply=1000";
        let answer = folder.csa(&format!("{run} {way}"), "ok");
        assert_eq!(answer["result"], 20 + 21 + 1000 + 22 + 1000 + 10, "{way}");
        assert_eq!(answer["arrays"]["v"], json!([11, 23]), "{way}");
    }
}

/// The index 3 passes a check against 2, and its load is given up. That value must not be kept for
/// the index 2.
#[test]
fn a_value_for_a_checked_index_reaches_only_a_load_that_runs() {
    let folder = folder(
        "version 1
fn main(at: [i64; n], v: [i64; m]) -> i64
i = seq.i64(lo: 0, hi: [$at.0], step: 1)
index = load_stream.i64(base: $at, index: 0, step: 1, count: [$at.0])
checked = check.below.out_of_bounds(index, 2)
runs = ne.i64(index, 3)
x = queued_load.i64.0.0(base: $v, index: checked, guard: runs)
sum = reduce.add.i64(go: i.go, first: 0, value: x)
total = result.0(sum)",
    );
    folder.csa(
        "run p.dfg at=[1,3,2,0] v=[1,2,4,8] --on-exception extract --snapshot a.csas",
        "exception",
    );
    folder.csa(
        "resume a.csas --supply 500 --on-exception extract --snapshot b.csas",
        "exception",
    );
    assert_eq!(
        folder.csa("resume b.csas --supply 70", "ok")["result"],
        2 + 70 + 1
    );
}

#[track_caller]
fn assert_refused(graph: &str, flags: &str, words: &str) {
    let answer = folder(graph).csa(&format!("build p.dfg {flags}"), "error");
    let message = answer["diagnostics"][0]["message"].as_str().unwrap();
    assert!(message.contains(words), "{message}");
}

#[test]
fn a_malformed_queue_is_explained() {
    for (right, wrong, words) in [
        (
            "load.i8.0.2",
            "load.i8.0.3",
            "at position 3, but none at position 2",
        ),
        ("load.i8.0.2", "load.i8.0.1", "two accesses at position 1"),
        (
            "load.i8.0.2",
            "load.u8.0.2",
            "elements of type `i8`, so it cannot take `u8`",
        ),
        (
            "announce.i8.0.1",
            "announce.i8.0.2",
            "needs an `announce.i8.0.1`",
        ),
        ("value: z", "value: early", "takes the value of an announce"),
    ] {
        assert_refused(&MOVES.replace(right, wrong), "", words);
    }
}

#[test]
fn a_fabric_without_a_place_for_the_queue_is_refused() {
    let none = "needs 1 load-store queues and there are 0";
    assert_refused(MOVES, "--set load_store_queues.count=0", none);
    let few_rows = "--privileged --set privileged.rows=7 --set privileged.bytes=4096";
    assert_refused(MOVES, few_rows, none);
    let few_ports = "--fabric tiled --set memory.ports=48";
    assert_refused(MOVES, few_ports, "needs 4 memory ports in one tile");
}

/// Six loops with a queue of one load each, on two tiles that have three queues each.
#[test]
fn queues_are_shared_out_among_the_tiles() {
    let mut graph = "version 1\nfn main(v: [i64]) -> (i64, i64, i64, i64, i64, i64)\n".to_owned();
    for queue in 0..6 {
        graph += &format!(
            "x{queue} = queued_load.i64.{queue}.0(base: $v, index: [{queue}], guard: true)\n\
             r{queue} = result.{queue}(x{queue})\n"
        );
    }
    let run = "run p.dfg v=[9,8,7,6,5,4] --set tiles.rows=2 --set load_store_queues.count=3";
    assert_eq!(
        folder(&graph).csa(run, "ok")["result"],
        json!([9, 8, 7, 6, 5, 4])
    );
}

fn profile_of_increments(at: &[i64], flags: &str) -> Value {
    let run = format!("run p.dfg at={} v=zeros:300 --profile {flags}", json!(at));
    folder(INCREMENTS).csa(&run, "ok")["profile"]["loops"][0].clone()
}

const IDEAL: &str = "--unmapped --set memory.model=fixed";

/// Each load but the first is next at its port for 5 cycles before the store is issued.
#[test]
fn the_profile_counts_the_loads_that_wait_for_a_value() {
    let row = profile_of_increments(&[4; 300], IDEAL);
    let never = json!({"accesses": 0, "cycles": 0});
    let expected = json!({
        "queues": 1, "loads": 300, "stores": 300, "given_up": 0, "forwarded": 299,
        "waited_for_value": {"accesses": 299, "cycles": 299 * 5},
        "waited_for_address": never, "found_full": never,
    });
    assert_eq!(row["load_store_queues"], expected);
    let limit = row["limit"].as_str().unwrap();
    assert!(
        limit.contains("for the values of earlier stores"),
        "{limit}"
    );

    for way in ["--jitter 3", "--fabric tiled --jitter 3"] {
        let counts = &profile_of_increments(&[4; 300], way)["load_store_queues"];
        assert_eq!([&counts["loads"], &counts["stores"]], [300, 300], "{way}");
    }
}

/// Two iterations take 7 cycles. The first load of each later pair waits for 5 of them.
#[test]
fn the_profile_names_a_queue_that_is_too_small() {
    let distinct: Vec<i64> = (0..300).collect();
    let row = profile_of_increments(
        &distinct,
        &format!("{IDEAL} --set load_store_queues.entries=2"),
    );
    let full = json!({"accesses": 149, "cycles": 149 * 5});
    assert_eq!(row["load_store_queues"]["found_full"], full);
    let limit = row["limit"].as_str().unwrap();
    assert!(limit.contains("`load_store_queues.entries`"), "{limit}");
    let limit = &profile_of_increments(&distinct, IDEAL)["limit"];
    assert!(limit.as_str().unwrap().starts_with("nothing"), "{limit}");
}
