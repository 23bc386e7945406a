use std::sync::mpsc;

use csa::{Engine, Stop};
use serde_json::json;

use super::*;

const WAYS: [&str; 3] = ["staged", "shared", "direct"];
pub const IMPORTS: &str = "use std::cluster::{all_sum, barrier, broadcast, get, put, rank, ranks};";

/// Every operation, with a `put` of several packets.
const RING: &str = "
fn main(mine: mut [i64; n], theirs: mut [i64; n]) -> (i64, i64, i64) {
    for i in 0..n { mine[i] = 1000 * rank() + i; }
    put(theirs, mine, (rank() + 1) % ranks());
    for i in 0..n { mine[i] = -mine[i]; }
    barrier();
    let (one, two) = (array(0, 1), array(rank(), 2));
    two[1] = 7;
    get(one, mine[1..2], (rank() + 2) % ranks());
    broadcast(two, ranks() - 1);
    (theirs[n - 1], one[0] * two[0], all_sum(theirs[0] + two[1]))
}";

fn ring_answer(rank: i64, nodes: i64, n: i64) -> Value {
    let before = (rank + nodes - 1) % nodes;
    let far = (rank + 2) % nodes;
    json!([
        1000 * before + n - 1,
        -(1000 * far + 1) * (nodes - 1),
        1000 * nodes * (nodes - 1) / 2 + 7 * nodes
    ])
}

pub fn program(source: &str) -> Folder {
    Folder::with(&format!("{IMPORTS}{source}"))
}

pub fn example(name: &str) -> Folder {
    let folder = Folder::with(
        &std::fs::read_to_string(format!(
            "{}/examples/{name}.csa",
            env!("CARGO_MANIFEST_DIR")
        ))
        .unwrap(),
    );
    folder.csa("build p.csa", "ok");
    folder
}

fn ring(nodes: u32, way: &str) -> Run {
    let configuration = Compiler::new()
        .compile(&format!("{IMPORTS}{RING}"))
        .unwrap();
    configuration
        .launch_cluster(
            [vec![0i64; 600].into(), vec![0i64; 600].into()],
            nodes,
            &[("transfer", way)],
        )
        .unwrap()
}

/// Every size in every way.
fn clusters() -> impl Iterator<Item = String> {
    [1, 4, 8, 64]
        .into_iter()
        .flat_map(|nodes| WAYS.map(|way| format!("--nodes {nodes} --transfer {way}")))
}

#[test]
fn the_stencil_gives_the_values_of_one_node() {
    let start: Vec<Vec<f64>> = (0..70)
        .map(|i| (0..6).map(|j| f64::from((i * i + 5 * j) % 17)).collect())
        .collect();
    let mut grid = start.clone();
    for _ in 0..4 {
        let old = grid.clone();
        for (i, j) in (1..69).flat_map(|i| (1..5).map(move |j| (i, j))) {
            grid[i][j] = 0.25 * (old[i - 1][j] + old[i + 1][j] + old[i][j - 1] + old[i][j + 1]);
        }
    }
    let folder = example("halo");
    folder.write("in.json", json!({"steps": 2, "a": start}).to_string());
    let commands = clusters()
        .map(|cluster| format!("run p.csab {cluster}"))
        .chain(["eval p.csa --nodes 8".to_owned()]);
    for command in commands {
        assert_eq!(
            folder.csa(&format!("{command} --args in.json"), "ok")["arrays"]["a"],
            json!(grid),
            "{command}"
        );
    }
}

#[test]
fn the_molecules_move_as_on_one_node() {
    let mut at: Vec<[f64; 3]> = (0..70)
        .map(|i| [i & 7, i >> 3 & 7, i >> 6].map(|step| 1.15 * f64::from(step)))
        .collect();
    let mut speeds = vec![[0.0; 3]; 70];
    for _ in 0..2 {
        let old = at.clone();
        for (i, (at, speed)) in at.iter_mut().zip(&mut speeds).enumerate() {
            let mut force = [0.0; 3];
            for other in [&old[..i], &old[i + 1..]].concat() {
                let apart = [0, 1, 2].map(|axis| old[i][axis] - other[axis]);
                let distance = apart.iter().map(|it| it * it).sum::<f64>().sqrt();
                let push = 48.0 / distance.powi(14) - 24.0 / distance.powi(8);
                force = [0, 1, 2].map(|axis| force[axis] + push * apart[axis]);
            }
            *speed = [0, 1, 2].map(|axis| speed[axis] + 0.005 * force[axis]);
            *at = [0, 1, 2].map(|axis| at[axis] + 0.005 * speed[axis]);
        }
    }
    let energy = speeds.concat().iter().map(|v| 0.5 * v * v).sum::<f64>();
    let folder = example("molecules");
    for command in clusters()
        .map(|cluster| format!("run p.csab {cluster}"))
        .chain(["eval p.csa --nodes 8".to_owned()])
    {
        for node in folder.csa(&format!("{command} n=70 steps=2"), "ok")["nodes"]
            .as_array()
            .unwrap()
        {
            let (got, positions): (f64, Vec<f64>) =
                serde_json::from_value(node["result"].clone()).unwrap();
            assert!(
                (got / energy - 1.0).abs() < 1e-10,
                "{command}: {got} against {energy}"
            );
            assert!(
                positions
                    .iter()
                    .zip(at.concat())
                    .all(|(got, wanted)| (got - wanted).abs() < 1e-12),
                "{command}"
            );
        }
    }
}

#[test]
fn every_operation_works_in_every_way_of_running() {
    let folder = program(RING);
    let ways = [
        "",
        "-O0 --unmapped",
        "-Os --jitter 4",
        "--engine jit",
        "--fabric tiled",
        "--profile",
        "--link qsnet --topology ring:5",
    ];
    let runs = ways.map(|way| format!("run p.csa --verify {way}"));
    for (command, nodes) in runs
        .iter()
        .map(String::as_str)
        .chain(["eval p.csa"])
        .flat_map(|it| [(it, 1), (it, 5)])
    {
        let answer = folder.csa(&format!("{command} mine=zeros:600 --nodes {nodes}"), "ok");
        let results: Vec<&Value> = answer["nodes"]
            .as_array()
            .unwrap()
            .iter()
            .map(|node| &node["result"])
            .collect();
        assert_eq!(
            json!(results),
            (0..nodes)
                .map(|rank| ring_answer(rank, nodes, 600))
                .collect::<Value>(),
            "{command}"
        );
    }
    folder.csa("build p.csa --emit graph -o p.dfg", "ok");
    assert_eq!(
        folder.csa("run p.dfg mine=zeros:9 --nodes 3", "ok")["result"],
        ring_answer(0, 3, 9)
    );
}

/// The type checker refuses such a `put`, so only a graph can make it.
#[test]
fn a_put_into_a_read_only_parameter_says_so() {
    let folder = program("fn main(to: mut [i64; n], from: [i64; n]) { put(to, from, 1); }");
    folder.csa("build p.csa --emit graph -o p.dfg", "ok");
    let graph = std::fs::read_to_string(folder.path("p.dfg")).unwrap();
    folder.write("p.dfg", graph.replacen("mut [", "[", 1));
    let answer = folder.csa("run p.dfg to=[0] from=[1] --nodes 2", "exception");
    assert_eq!(answer["exception"]["kind"], "invalid-argument");
    let message = answer["exception"]["message"].to_string();
    assert!(message.contains("without `mut`"), "{message}");
}

#[test]
fn a_whole_cluster_resumes_from_any_cycle() {
    for (way, stride) in [("direct", 97), ("staged", 1499)] {
        let mut unbroken = ring(3, way);
        let mut stepped = ring(3, way);
        unbroken.set_engine(Engine::Jit);
        let results = unbroken.finish_nodes().unwrap();
        while stepped.step(stride) == Stop::Paused {
            stepped = stepped.extract().resume().unwrap();
        }
        assert_eq!(stepped.finish_nodes().unwrap(), results);
        assert_eq!(
            (stepped.cycles(), stepped.firings()),
            (unbroken.cycles(), unbroken.firings())
        );
    }
}

#[test]
fn the_number_of_host_threads_changes_nothing() {
    let folder = example("halo");
    let run = |flags: &str| {
        let mut run = folder.csa(
            &format!("run p.csab steps=2 a=random:130x200 --nodes 4 {flags}"),
            "ok",
        );
        run.as_object_mut().unwrap().remove("seconds");
        run
    };
    let alone = run("--host-threads 1 --engine interpreter");
    assert!(
        alone["firings"].as_u64().unwrap() > 500_000,
        "too little work to start a thread"
    );
    for flags in [
        "--host-threads 1",
        "--host-threads 2 --engine jit",
        "--host-threads 7",
    ] {
        assert_eq!(run(flags), alone, "{flags}");
    }
}

#[test]
fn a_transfer_takes_its_stages_added_up() {
    let folder = Folder::with("");
    for bytes in [8.0, 65_536.0, 1_048_576.0] {
        let dma = 10_000.0 + bytes / 6.0;
        let copy = bytes / 6.0;
        let network = 1000.0 + bytes / 4.0;
        for (way, wanted) in
            WAYS.into_iter()
                .zip([2.0 * (dma + copy) + network, 2.0 * dma + network, network])
        {
            let got = folder.csa(
                &format!("net transfer --bytes {bytes} --transfer {way}"),
                "ok",
            )["latency_ns"]
                .as_f64()
                .unwrap();
            assert!(
                (got / wanted - 1.0).abs() < 0.05,
                "{bytes} bytes, {way}: {got} against {wanted}"
            );
        }
    }
    let two = folder.csa(
        "net transfer --bytes 1MiB --transfer direct --flows 2",
        "ok",
    );
    for flow in [0, 1].map(|flow| two["flows"][flow]["gb_per_s"].as_f64().unwrap()) {
        assert!((flow / 2.0 - 1.0).abs() < 0.05, "{two}");
    }
}

#[test]
fn the_fabric_computes_while_bytes_travel() {
    let folder = program(
        "fn main(n: i64, to: mut [i64; m], from: [i64; m]) -> i64 {
            put(to, from, 1 - rank());
            let x = loop x = 1 for i in 0..n { x * 3 + i };
            barrier();
            x
        }",
    );
    let cycles = |n: i64| {
        folder.csa(&format!("run p.csa n={n} from=random:100 --nodes 2"), "ok")["cycles"]["total"]
            .take()
    };
    assert_eq!(cycles(1), cycles(5000));
}

#[test]
fn a_node_that_misses_a_barrier_is_named() {
    for (body, words) in [
        (
            "if rank() != 2 { barrier(); }",
            "node 2 never comes to the `barrier` at which 3 of the 4 nodes wait",
        ),
        (
            "if rank() == 1 { all_sum(1); } else { barrier(); }",
            "node 0 waits at `barrier`, and node 1 at `all_sum.i64`",
        ),
    ] {
        let folder = program(&format!("\nfn main() {{ {body} }}"));
        for command in ["run", "eval"] {
            let found =
                &folder.csa(&format!("{command} p.csa --nodes 4"), "deadlock")["diagnostics"][0];
            assert!(
                found["message"].as_str().unwrap().contains(words) && found["line"] == 2,
                "{found}"
            );
        }
    }
}

#[test]
fn a_wrong_call_raises_on_its_node() {
    for (body, kind, node, words) in [
        (
            "put(a[0..1], a[1..2], rank() + 1); barrier();",
            "invalid-argument",
            2,
            "there is no node 3",
        ),
        (
            "get(a[0..1], a[1..2], rank() - 1);",
            "invalid-argument",
            0,
            "there is no node -1",
        ),
        (
            "if rank() == 1 { put(array(0, 2), a, 0); }",
            "invalid-argument",
            1,
            "must be an entry parameter",
        ),
        (
            "broadcast(a, rank() / 2);",
            "invalid-argument",
            2,
            "names the root 1",
        ),
        (
            "broadcast(a[0..1 + rank() / 2], 1);",
            "shape-mismatch",
            2,
            "has 2 elements",
        ),
        (
            "a[0] = 1 / (rank() - 1); barrier();",
            "divide-by-zero",
            1,
            "divided by zero",
        ),
    ] {
        let folder = program(&format!("\nfn main(a: mut [i64]) {{ {body} }}"));
        for command in ["run", "eval"] {
            let answer = folder.csa(&format!("{command} p.csa a=[1,2] --nodes 3"), "exception");
            let raised = &answer["exception"];
            assert_eq!(
                (&raised["kind"], &raised["node"], &raised["line"]),
                (&json!(kind), &json!(node), &json!(2)),
                "{body}"
            );
            assert!(
                raised["message"].as_str().unwrap().contains(words),
                "{raised}"
            );
        }
    }
}

#[test]
fn an_empty_array_is_not_taken_for_an_empty_argument() {
    let folder = program("fn main(a: mut [i64]) { put(array(0, 0), a, 0); barrier(); }");
    assert_eq!(
        folder.csa("run p.csa a=[] --verify", "exception")["exception"]["kind"],
        "invalid-argument"
    );
}

#[test]
fn the_profile_blames_the_cluster_and_counts_its_waits() {
    let folder = program("fn main(a: mut [i64; n]) { for i in 0..n { a[i] = i; barrier(); } }");
    let [plain, observed] = ["", "--profile"]
        .map(|flag| folder.csa(&format!("run p.csa a=zeros:9 --nodes 2 {flag}"), "ok"));
    let row = &observed["profile"]["loops"][0];
    let total = plain["cycles"]["total"].as_u64().unwrap();
    assert!(
        row["limit"]
            .as_str()
            .unwrap()
            .starts_with("the cluster: the `barrier`"),
        "{row}"
    );
    // The profile is node 0's, which leaves the last barrier about 0.5 µs before node 1.
    let on_node_0 = total - 1000;
    assert!(
        observed["cycles"] == plain["cycles"]
            && row["cycles"].as_u64().unwrap().abs_diff(on_node_0) < 150,
        "{row}"
    );
}

#[test]
fn a_halted_node_is_supplied_from_a_snapshot() {
    let folder = program("fn main() -> i64 { all_sum(6 / (2 - rank())) }");
    folder.csa("run p.csa --nodes 4 --on-exception extract", "exception");
    assert_eq!(
        folder.csa("resume p.csas --supply 100", "ok")["nodes"][3]["result"],
        3 + 6 + 100 - 6
    );
}

#[test]
fn eval_finds_races_between_nodes() {
    for (body, races) in [
        (
            "put(a[0..1], a[1..2], 1 - rank()); a[1] = a[0]; barrier();",
            true,
        ),
        (
            "put(a[0..1], a[1..2], 1 - rank()); all_sum(1); a[1] = a[0];",
            true,
        ),
        ("put(a[0..1], a[1..2], 0); barrier();", true),
        ("a[1] = 5; get(a[0..1], a[1..2], 1 - rank());", true),
        (
            "a[1] = 5; barrier(); get(a[0..1], a[1..2], 1 - rank());",
            false,
        ),
        (
            "a[1] = a[0]; all_sum(1); put(a[0..1], a[1..2], 1 - rank()); barrier(); a[1] = a[0];",
            false,
        ),
        (
            "a[0] = a[1]; put(a[0..1], a[1..2], rank()); barrier();",
            false,
        ),
        (
            "if rank() == 0 { get(a[0..1], a[0..1], 1); a[0] += 1; put(a[0..1], a[0..1], 1); } \
             barrier();",
            false,
        ),
        (
            "get(a[0..1], a[1..2], 0); if rank() == 0 { put(a[1..2], a[0..1], 0); } barrier();",
            true,
        ),
        (
            "for node in 0..2 { get(a[node..node + 1], a[node..node + 1], node); }",
            false,
        ),
    ] {
        let folder = program(&format!("fn main(a: mut [i64]) {{ {body} }}"));
        let answer = folder.csa(
            "eval p.csa a=[1,2] --nodes 2",
            if races { "exception" } else { "ok" },
        );
        assert_eq!(answer["exception"]["kind"] == "data-race", races, "{body}");
    }
}

#[test]
fn a_buffer_that_is_revoked_in_mid_transfer_takes_nothing() {
    let source = "fn main(to: mut [u8; n], from: [u8; n]) { \
                  if rank() == 1 { put(to, from, 0); } barrier(); }";
    let configuration = Compiler::new()
        .compile(&format!("{IMPORTS}{source}"))
        .unwrap();
    // The DMA takes 20.7 µs, and then the wire 16 µs. So at 30 µs about half of the packets have
    // arrived.
    for (way, node, faults) in [
        ("shared", 0, true),
        ("shared", 1, true),
        ("staged", 0, false),
    ] {
        let arguments = [vec![0u8; 64_000].into(), vec![0xa5u8; 64_000].into()];
        let mut run = configuration
            .launch_cluster(arguments, 2, &[("transfer", way)])
            .unwrap();
        let (call_back, calls) = mpsc::channel();
        run.on_revoke(move |node, cycle| call_back.send((node, cycle)).unwrap());
        assert_eq!(run.step(60_000), Stop::Paused);
        run.revoke_buffer(node).unwrap();
        match run.step(u64::MAX) {
            Stop::Exception(raised) => {
                assert_eq!(
                    (faults, raised.kind(), raised.node()),
                    (true, "memory-fault", Some(1))
                )
            }
            stop => assert_eq!((faults, stop), (false, Stop::Finished)),
        }
        assert_eq!(calls.try_iter().collect::<Vec<_>>(), [(node, 60_000)]);
        // A snapshot holds the bytes that are not zero: `from` on both nodes, and what has been
        // written to `to`.
        let filled = run
            .extract()
            .as_bytes()
            .iter()
            .filter(|&&byte| byte == 0xa5)
            .count()
            / 1000;
        assert_eq!(filled, if faults { 128 } else { 192 });
    }
}

#[test]
fn a_cluster_that_cannot_be_is_refused() {
    let folder = program("fn main() { barrier(); }");
    for flags in [
        "--nodes 9 --topology ring:8",
        "--link qsnot",
        "--nodes 2 --revoke 2@0",
        "--checkpoint-every 9",
    ] {
        folder.refuses(&format!("run p.csa {flags}"), "bad-cluster");
    }
}

#[test]
fn all_sum_takes_the_time_of_its_additions() {
    let folder = program("fn main(x: f64) -> f64 { all_sum(x) }");
    let cycles = |latency: u32| {
        let words = format!("run p.csa x=1 --nodes 9 --set latency.float_add={latency}");
        folder.csa(&words, "ok")["cycles"]["total"]
            .as_i64()
            .unwrap()
    };
    // Eight additions take 200 cycles more each. The network rounds to its own ticks of 16 cycles.
    let longer_by = cycles(204) - cycles(4);
    assert!((longer_by - 1600).abs() <= 16, "{longer_by}");
}

#[test]
fn an_exception_names_its_node() {
    let source = "use std::cluster::rank;\nfn main() -> i64 { 6 / (rank() - 2) }";
    let configuration = Compiler::new().compile(source).unwrap();
    let mut run = configuration.launch_cluster([], 4, &[]).unwrap();
    let expected = "on node 2, 6 is divided by zero";
    assert_eq!(run.finish().unwrap_err().message(), expected);
    let Stop::Exception(exception) = run.step(0) else {
        panic!("the run stays at its exception");
    };
    assert!(exception.to_string().ends_with(expected), "{exception}");
}

/// Seven nodes send to node 0 at once, twice, so that the second round meets slowed flows.
const HOT_SPOT: &str = "
fn main(to: mut [u8; 8, n], from: [u8; n]) -> u8 {
    for _ in 0..2 {
        put(to[rank()], from, 0);
        barrier();
    }
    to[7, n - 1]
}";

#[test]
fn congestion_control_resumes_with_its_slowed_flows() {
    let source = format!("{IMPORTS}{HOT_SPOT}");
    let configuration = Compiler::new().compile(&source).unwrap();
    let launch = |control: &str| {
        let to = csa::Value::array(&[8, 40_000], &vec![0u8; 8 * 40_000]).unwrap();
        let arguments = [to, vec![9u8; 40_000].into()];
        let settings = [("transfer", "direct"), ("congestion_control", control)];
        configuration
            .launch_cluster(arguments, 8, &settings)
            .unwrap()
    };
    let [mut without, mut unbroken, mut stepped] = ["off", "on", "on"].map(launch);
    while stepped.step(4999) == Stop::Paused {
        stepped = stepped.extract().resume().unwrap();
    }
    for run in [&mut without, &mut unbroken, &mut stepped] {
        assert_eq!(run.finish().unwrap().scalar(), Some(9u8));
    }
    assert_ne!(without.cycles(), unbroken.cycles(), "no flow was slowed");
    assert_eq!(stepped.cycles(), unbroken.cycles());
    assert!(stepped.extract() == unbroken.extract());
}

#[test]
fn run_resume_and_sweep_agree_under_congestion_control() {
    let folder = program(HOT_SPOT);
    let words = "p.csa from=zeros:40000 --nodes 8 --transfer direct --congestion-control";
    let cycles = &folder.csa(&format!("run {words}"), "ok")["cycles"]["total"];
    folder.csa(&format!("run {words} --extract-at 90000"), "extracted");
    assert_eq!(
        &folder.csa("resume p.csas", "ok")["cycles"]["total"],
        cycles
    );
    let points = &folder.csa(&format!("sweep {words}=off,on"), "ok")["points"];
    assert_ne!(&points[0]["cycles"], cycles);
    assert_eq!(&points[1]["cycles"], cycles);
}
