//! Collectives on clusters whose tree has several levels, run by the interfaces and by the hosts.

use csa::Stop;
use serde_json::json;

use super::cluster::{IMPORTS, example, program};
use super::files::check_nonsense;
use super::*;

const KINDS: [&str; 2] = ["interface", "host"];
/// At the default clock of 2 GHz.
const CYCLES_PER_US: i64 = 2000;

/// Every collective. The broadcast's root is a leaf of node 0's tree.
const MEETING: &str = "
fn main(a: mut [i64; n]) -> (i64, f64) {
    for i in 0..n { a[i] = 1000 * rank() + i; }
    broadcast(a, ranks() - 1);
    barrier();
    (all_sum(a[n - 1] + rank()), all_sum(rank() as f64))
}";

/// Returns the cycles of one run of `examples/collectives.csa`.
fn cycles(folder: &Folder, flags: &str) -> i64 {
    let answer = folder.csa(&format!("run p.csab a=zeros:8 {flags}"), "ok");
    answer["cycles"]["total"].as_i64().unwrap()
}

fn results(answer: &Value) -> Vec<&Value> {
    let nodes = answer["nodes"].as_array().unwrap();
    nodes.iter().map(|node| &node["result"]).collect()
}

/// Starts `MEETING` on 7 nodes, with a clock so slow that the run takes few cycles.
fn short_meeting(kind: &str) -> Run {
    let compiler = Compiler::new().set("clock_mhz", "20");
    let configuration = compiler.compile(&format!("{IMPORTS}{MEETING}")).unwrap();
    let settings = [("collectives", kind), ("transfer", "direct")];
    let run = configuration.launch_cluster([vec![0i64; 3].into()], 7, &settings);
    run.unwrap()
}

#[test]
fn a_barrier_s_time_grows_with_the_logarithm_of_the_nodes() {
    let folder = example("collectives");
    // Four times the nodes add one level, which is crossed up and down. Each crossing takes the
    // network's 1 µs, a little for further switches, and 1 µs for a host.
    for (kind, us_per_level) in [("interface", 2), ("host", 4)] {
        let times = [4, 16, 64, 256].map(|nodes| {
            let flags = format!("kind=0 --nodes {nodes} --collectives {kind}");
            cycles(&folder, &flags)
        });
        let least = us_per_level * CYCLES_PER_US;
        for pair in times.windows(2) {
            let added = pair[1] - pair[0];
            let is_one_level = (least..least + CYCLES_PER_US).contains(&added);
            assert!(is_one_level, "{kind}: {times:?}");
        }
    }
}

#[test]
fn each_step_passes_through_one_host() {
    let folder = program("fn main(a: [u8]) { barrier(); }");
    folder.csa("build p.csa --set cluster.host_step_ns=8000", "ok");
    let [by_interfaces, by_hosts] =
        KINDS.map(|kind| cycles(&folder, &format!("--nodes 16 --collectives {kind}")));
    // The steps are at a leaf, its parent, the root, that parent and that leaf.
    assert_eq!(by_hosts - by_interfaces, 5 * 8 * CYCLES_PER_US);
}

#[test]
fn floats_take_the_time_of_their_bytes() {
    let folder = example("collectives");
    folder.csa("build p.csa --set latency.float_add=1", "ok");
    let [integers, floats] = [1, 2].map(|kind| {
        let flags = format!("kind={kind} --nodes 85 --link ethernet-10g");
        cycles(&folder, &flags)
    });
    // Node 0's link carries 84 terms instead of 4, at 1,250 bytes in a microsecond.
    let on_the_last_link = 80 * 8 * CYCLES_PER_US / 1250;
    let added = floats - integers;
    let expected = on_the_last_link..2 * on_the_last_link;
    assert!(expected.contains(&added), "{added}");
}

#[test]
fn sums_are_those_of_rank_order() {
    let folder = program(
        "fn main(x: [f32], k: [i8]) -> (f32, i8) {
            (all_sum(x[rank()]), all_sum(k[rank()]))
        }",
    );
    // Each 1 is lost after 2^24, and would count if a subtree added its own terms first.
    let mut floats = [1.0f32; 23];
    floats[0] = 16_777_216.0;
    floats[20] = -16_777_216.0;
    let integers: Vec<i8> = (100..123).collect();
    let wrapped = integers.iter().copied().fold(0, i8::wrapping_add);
    folder.write("in.json", json!({"x": floats, "k": integers}).to_string());
    for kind in KINDS {
        let words = format!("run p.csa --args in.json --nodes 23 --collectives {kind}");
        let answer = folder.csa(&words, "ok");
        assert_eq!(results(&answer), [&json!([2.0, wrapped]); 23], "{kind}");
    }
}

#[test]
fn a_broadcast_reaches_every_node_from_every_root() {
    let folder = program(
        "fn main(a: mut [i64; n]) -> i64 {
            loop wrong = 0 for root in 0..ranks() {
                for i in 0..n { a[i] = 1000 * rank() + i; }
                broadcast(a, root);
                loop count = wrong for i in 0..n { count + (a[i] != 1000 * root + i) as i64 }
            }
        }",
    );
    folder.csa("build p.csa -Os", "ok");
    for flags in [
        "a=zeros:600 --nodes 7 --transfer staged --collectives host",
        "a=zeros:3 --nodes 23 --transfer direct --topology ring:23",
        "a=[] --nodes 7",
    ] {
        let answer = folder.csa(&format!("run p.csab {flags}"), "ok");
        assert!(results(&answer).iter().all(|&it| it == 0), "{flags}");
    }
}

#[test]
fn a_barrier_waits_for_a_put_between_leaves() {
    let folder = program(
        "fn main(to: mut [i64; n], from: mut [i64; n]) -> i64 {
            from[n - 1] = 7;
            if rank() == 15 { put(to, from, 2); }
            barrier();
            to[n - 1]
        }",
    );
    let answer = folder.csa("run p.csa to=zeros:2000 --nodes 16", "ok");
    assert_eq!(results(&answer)[2], 7);
}

/// Returns the answers of `eval` and of both kinds of run, for a body that fails on 16 nodes.
fn failures(body: &str, status: &str) -> [Value; 3] {
    let folder = program(&format!("fn main(a: mut [i64]) {{ {body} }}"));
    ["eval", "run", "run --collectives host"]
        .map(|command| folder.csa(&format!("{command} p.csa a=[1,2] --nodes 16"), status))
}

#[test]
fn a_deadlock_names_a_leaf() {
    for (body, words) in [
        ("if rank() != 14 { barrier(); }", "node 14 never comes"),
        (
            "if rank() == 7 { all_sum(1.0); } else { all_sum(1); }",
            "node 7 at `all_sum.f64`",
        ),
    ] {
        for answer in failures(body, "deadlock") {
            let diagnostics = answer["diagnostics"].to_string();
            assert!(diagnostics.contains(words), "{diagnostics}");
        }
    }
}

#[test]
fn the_first_node_that_disagrees_about_a_broadcast_raises() {
    for (arguments, node, words) in [
        ("a, 2 + rank() / 11", 11, "names the root 3"),
        ("a[0..if rank() == 8 { 1 } else { 2 }], 12", 8, "has 1 el"),
        ("a[0..if rank() == 8 { 1 } else { 2 }], 8", 0, "has 2 el"),
    ] {
        for answer in failures(&format!("broadcast({arguments});"), "exception") {
            let raised = &answer["exception"];
            assert_eq!(raised["node"], node, "{raised}");
            assert!(raised["message"].to_string().contains(words), "{raised}");
        }
    }
}

#[test]
fn a_revoked_buffer_fails_a_broadcast_at_its_root() {
    let folder = program("fn main(a: mut [i64]) { broadcast(a, 2); }");
    folder.csa("build p.csa", "ok");
    // Node 2 is the root, node 3 is its child, and node 4 is a child of node 3.
    for node in [2, 3, 4] {
        let words = format!("run p.csab a=[1] --nodes 16 --revoke {node}@0");
        let raised = &folder.csa(&words, "exception")["exception"];
        assert_eq!(raised["kind"], "memory-fault");
        assert_eq!(raised["node"], 2);
        let reason = format!("the buffer of node {node} was revoked");
        assert!(raised["message"].to_string().contains(&reason), "{raised}");
    }
}

#[test]
fn a_collective_resumes_from_every_cycle() {
    for kind in KINDS {
        let mut unbroken = short_meeting(kind);
        let results = unbroken.finish_nodes().unwrap();
        assert_eq!(results[3].to_string().replace(' ', ""), "[42035,21.0]");
        let mut stepped = short_meeting(kind);
        while stepped.step(1) == Stop::Paused {
            stepped = stepped.extract().resume().unwrap();
        }
        assert_eq!(stepped.cycles(), unbroken.cycles());
        assert!(stepped.extract() == unbroken.extract(), "{kind}");
    }
}

#[test]
fn nonsense_in_a_collective_is_refused_or_runs_safely() {
    let folder = program("fn main(a: mut [i8]) -> i8 { broadcast(a, 3); all_sum(1) }");
    let run = "run p.csa a=[1] --nodes 6 --unmapped -Os --transfer direct --set clock_mhz=20";
    // Reports are on their way up in the first, and bytes on their way down in the second.
    let files = [15, 85].map(|cycle| {
        let words = format!("{run} --extract-at {cycle} --snapshot p.csas");
        folder.csa(&words, "extracted");
        std::fs::read(folder.path("p.csas")).unwrap()
    });
    check_nonsense(&files, &[1, 0x46], 400);
}

#[test]
fn a_sweep_compares_both_kinds() {
    let folder = program("fn main() { barrier(); }");
    let points = &folder.csa("sweep p.csa --nodes 2 --collectives interface,host", "ok")["points"];
    assert_eq!([0, 1].map(|row| &points[row]["collectives"]), KINDS);
    assert!(points[0]["cycles"].as_u64() < points[1]["cycles"].as_u64());
    folder.refuses("sweep p.csa --collectives switch", "bad-cluster");
}
