//! Files as each release has written them. They are never made again: a change of format adds new
//! ones beside them.

use serde_json::json;

use super::*;

const STORED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stored");
const INPUT: &str = "a=[1,2,3,4,5,6,7,0]";

fn folder() -> Folder {
    let folder = Folder::with("");
    for file in std::fs::read_dir(STORED).unwrap().map(Result::unwrap) {
        std::fs::copy(file.path(), folder.0.path().join(file.file_name())).unwrap();
    }
    folder
}

/// Cycles are those of the run that the file was made from. What is compiled anew has none, since
/// it may get faster.
#[test]
fn stored_files_give_what_they_always_did() {
    let folder = folder();
    for (command, cycles) in [
        (format!("run 1-placed.csab {INPUT}"), Some(168)),
        (format!("run 1-tiled.csab {INPUT}"), Some(322)),
        (format!("run 2-placed.csab {INPUT}"), Some(198)),
        ("resume 1-tiled.csas".to_owned(), Some(322)),
        ("resume 1-unmapped.csas".to_owned(), Some(162)),
        (format!("run 3-phases.csab {INPUT}"), Some(319)),
        ("resume 2-placed.csas".to_owned(), Some(319)),
        ("resume 2-unmapped.csas".to_owned(), Some(259)),
        (format!("run 1-graph.dfg {INPUT}"), None),
        (format!("run 2-phases.dfg {INPUT}"), None),
        (
            format!("run 1-program.csa {INPUT} --fabric 1-fabric.toml"),
            None,
        ),
    ] {
        let answer = folder.csa(&command, "ok");
        assert_eq!(
            answer["arrays"]["out"],
            json!([4, 5, 13, 17, 28, 37, 53, 1]),
            "{command}"
        );
        assert_eq!(answer["result"], json!([6, 1.0]), "{command}");
        assert!(
            cycles.is_none_or(|cycles| answer["cycles"]["total"] == cycles),
            "{command}: {answer}"
        );
    }
}

#[test]
fn a_cluster_of_version_1_gives_what_it_always_did() {
    let folder = folder();
    for command in [
        "run 1-cluster.csab mine=zeros:300 --nodes 2 --transfer direct",
        "resume 1-cluster.csas",
    ] {
        let answer = folder.csa(command, "ok");
        assert_eq!(
            (&answer["result"], &answer["cycles"]["total"]),
            (&json!(299 + 1299), &json!(13_681)),
            "{command}"
        );
        assert_eq!(
            answer["arrays"]["theirs"],
            (1000..1300).collect::<Value>(),
            "{command}"
        );
    }
}

/// Their collectives have no tree. In order: some nodes' arrivals at a broadcast are noted and some
/// on their way; its release is on its way; its bytes are; and the terms of a sum are.
#[test]
fn snapshots_in_the_middle_of_a_flat_collective_give_what_they_always_did() {
    let folder = folder();
    for moment in ["arriving", "releasing", "broadcasting", "summing"] {
        let answer = folder.csa(&format!("resume 1-cluster-{moment}.csas"), "ok");
        for rank in 0..6 {
            let node = &answer["nodes"][rank];
            assert_eq!(node["result"], json!([6 * 4259 + 15, 7.5]), "{moment}");
            assert_eq!(node["arrays"]["a"], (4000..4260).collect::<Value>());
        }
    }
}

/// The snapshot's requests and replies share the virtual channels of a torus, and some are in
/// channels that are adaptive ones today. The product is of 1 to 16, row by row, with itself.
#[test]
fn packets_that_shared_their_virtual_channels_still_arrive() {
    let answer = folder().csa("resume 1-torus.csas", "ok");
    let product = json!([
        [90.0, 100.0, 110.0, 120.0],
        [202.0, 228.0, 254.0, 280.0],
        [314.0, 356.0, 398.0, 440.0],
        [426.0, 484.0, 542.0, 600.0]
    ]);
    assert_eq!(answer["arrays"]["c"], product);
}

/// Five queens can be placed in ten ways. The profile needs the file's source map.
#[test]
fn a_compiled_program_of_version_3_gives_what_it_always_did() {
    let answer = folder().csa("run 3-queens.csab n=5 --profile", "ok");
    assert_eq!(
        [&answer["result"], &answer["cycles"]["total"]],
        [10, 12_637]
    );
    assert_eq!(answer["phases"].as_array().unwrap().len(), 9);
    assert_eq!(answer["profile"]["loops"][1]["kind"], "recursion");
}

/// Seven elements come before the zero, the first five sum to 24, and all have 25 bits together.
#[test]
fn loops_that_run_ahead_give_what_they_always_did() {
    let folder = folder();
    for command in [
        "run 3-irregular.csab a=[5,9,2,7,1,8,3,0,6,4]",
        "resume 3-irregular.csas",
    ] {
        let answer = folder.csa(command, "ok");
        assert_eq!(answer["result"], json!([7, 2 * 24, 25]), "{command}");
        assert_eq!(answer["cycles"]["total"], 121, "{command}");
    }
}

/// The snapshot is of a tiled fabric, and was taken with accesses in the queue.
#[test]
fn files_with_a_load_store_queue_give_what_they_always_did() {
    let folder = folder();
    let input = "from=[0,1,1,2,0,3,3,1] to=[1,1,2,0,3,3,1,2] v=[1,2,3,4]";
    for (command, cycles) in [
        (format!("run 1-queues.csab {input}"), 315),
        ("resume 2-queues.csas".to_owned(), 580),
    ] {
        let answer = folder.csa(&command, "ok");
        assert_eq!(answer["result"], 1054, "{command}");
        assert_eq!(
            answer["arrays"]["v"],
            json!([121, 121, 121, 40]),
            "{command}"
        );
        assert_eq!(answer["cycles"]["total"], cycles, "{command}");
    }
}

/// The snapshot was taken in the middle of the first line. A graph has no calls.
#[test]
fn files_that_print_give_what_they_always_did() {
    let folder = folder();
    let call = json!({"function": "ratio", "file": "ratios.csa", "line": 8, "column": 37});
    for (command, calls) in [
        ("run 4-printing.csab a=[1,20,0]", json!([call])),
        ("resume 1-printing.csas", json!([call])),
        ("run 1-printing.dfg a=[1,20,0]", json!([])),
    ] {
        let answer = folder.csa(command, "exception");
        assert_eq!(answer["printed"], "a = [1, 20, 0]\n 60\n  3\n", "{command}");
        assert_eq!(answer["exception"]["message"], "60 over 0", "{command}");
        assert_eq!(answer["exception"]["calls"], calls, "{command}");
    }
}

/// They are from a C program. The snapshot was taken in the middle of a line of standard error.
#[test]
fn files_that_print_to_both_streams_give_what_they_always_did() {
    let folder = folder();
    for command in ["run 2-streams.csab n=2", "resume 1-streams.csas"] {
        let answer = folder.csa(command, "ok");
        assert_eq!(answer["printed"], "0.500 0x1p-1\n", "{command}");
        assert_eq!(answer["printed_to_stderr"], "  0  1|2\n", "{command}");
    }
}
