use csa::{Engine, Stop};

use super::*;

/// Sixteen tiles of 4 × 4 PEs with one port each, so that even a small program is spread out.
const SMALL_TILES: [(&str, &str); 4] = [
    ("grid.rows", "16"),
    ("grid.columns", "16"),
    ("memory.ports", "16"),
    ("cache.miss_latency", "9"),
];

fn tiled(settings: &[(&str, &str)]) -> Compiler {
    let all = SMALL_TILES.iter().chain(settings);
    all.fold(Compiler::new().fabric("tiled"), |compiler, (key, value)| {
        compiler.set(key, value)
    })
}

fn small_tiles() -> String {
    SMALL_TILES
        .iter()
        .fold("--fabric tiled".to_owned(), |flags, (key, value)| {
            format!("{flags} --set {key}={value}")
        })
}

fn spread_tally(settings: &[(&str, &str)]) -> Run {
    tiled(settings)
        .compile(TALLY)
        .unwrap()
        .launch([tally_input().into(), vec![0i64; 40].into()])
        .unwrap()
}

#[test]
fn a_spread_program_is_right_on_every_network() {
    let folder = Folder::with(TALLY);
    folder.write(
        "wheel.txt",
        (1..16)
            .map(|node| format!("0 {node}\n{node} {}\n", node % 15 + 1))
            .collect::<String>(),
    );
    let topologies = "line:16 ring:16 mesh:4x4 torus:4x4 hypercube:4 tree:2^4 fat-tree:4^2 \
                      omega:2^4 butterfly:4^2 crossbar:16 bus:16 file:wheel.txt";
    let (a, (total, bins)) = (
        serde_json::to_string(&tally_input()).unwrap(),
        tally_answer(),
    );
    for topology in topologies.split(' ') {
        for switching in ["wormhole", "cut-through", "store-and-forward", "circuit"] {
            let network =
                format!("--set network.topology={topology} --set network.switching={switching}");
            let answer = folder.csa(
                &format!(
                    "run p.csa a={a} bins=zeros:40 {} {network} --profile",
                    small_tiles()
                ),
                "ok",
            );
            assert_eq!(
                (&answer["result"], &answer["arrays"]["bins"]),
                (&total.into(), &bins.clone().into()),
                "{network}"
            );
            let used = &answer["profile"]["network"];
            assert!(
                used["tiles"]["used"].as_u64() > Some(2) && used["channels"].as_u64() > Some(2),
                "{used}"
            );
        }
    }
}

#[test]
fn scarce_credits_and_reordered_packets_change_no_result() {
    let adaptive = [
        ("network.topology", "fat-tree:2^4"),
        ("network.routing", "adaptive"),
    ];
    for settings in [
        &[("network.credits", "1"), ("memory.in_flight", "1")][..],
        &[("network.credits", "5")],
        &adaptive,
    ] {
        assert_eq!(
            finish_tally(&mut spread_tally(settings)),
            tally_answer(),
            "{settings:?}"
        );
    }
}

#[test]
fn a_run_resumes_with_packets_in_flight_under_either_engine() {
    let mut unbroken = spread_tally(&[("network.credits", "6")]);
    let mut stepped = spread_tally(&[("network.credits", "6")]);
    assert_eq!(finish_tally(&mut unbroken), tally_answer());
    while stepped.step(1) == Stop::Paused {
        stepped = stepped.extract().resume().unwrap();
        if stepped.cycles().is_multiple_of(1000) {
            let mut compiled = stepped.extract().resume().unwrap();
            compiled.set_engine(Engine::Jit);
            compiled.finish().unwrap();
            assert!(
                compiled.extract() == unbroken.extract(),
                "from cycle {}",
                stepped.cycles()
            );
        }
    }
    assert!(stepped.extract() == unbroken.extract());
}

#[test]
fn a_remote_access_costs_a_round_trip() {
    // Each load needs the last one's value, and all go to one element.
    let chase = "fn main(a: [i64], at: i64, n: i64) -> i64 { loop i = at for _ in 0..n { a[i] } }";
    let two_tiles = Compiler::new()
        .set("tiles.columns", "2")
        .set("memory.model", "fixed")
        .compile(chase)
        .unwrap();
    let cycles = |at: i64, n: i64| {
        let mut run = two_tiles
            .launch([vec![at; 16].into(), at.into(), n.into()])
            .unwrap();
        assert_eq!(run.finish().unwrap().scalar(), Some(at));
        run.cycles()
    };
    let [near, far] = [0, 8].map(|at| (cycles(at, 200) - cycles(at, 100)) / 100);
    // Two packets pass two routers at five cycles each, and enter and leave. The home grants in the
    // next cycle.
    assert_eq!(far.abs_diff(near), 2 * (2 * 5 + 2) + 1);
}

#[test]
fn a_tight_loop_stays_in_one_tile() {
    let pace = |compiler: Compiler| {
        let mut run = compiler
            .compile(CHAIN)
            .unwrap()
            .launch([1000i64.into()])
            .unwrap();
        assert_eq!(run.finish().unwrap().scalar(), Some(chain_answer(1000)));
        run.cycles() / 1000
    };
    assert_eq!(pace(tiled(&[])), pace(Compiler::new()));
}

#[test]
fn supplied_values_and_roll_backs_cross_tiles() {
    let folder = Folder::with(
        "fn main(a: [i64], at: [i64]) -> i64 { \
         loop sum = 0 for i in at { sum * 3 + a[i] * a[i & 1] * (60 / i) } }",
    );
    let run = format!(
        "run p.csa a=[2,3,5] at=[1,2,9,0,1,2] {} --on-exception supply=7",
        small_tiles()
    );
    let terms = [
        3 * 3 * 60,
        5 * 2 * 30,
        7 * 3 * 6,
        2 * 2 * 7,
        3 * 3 * 60,
        5 * 2 * 30,
    ];
    let wanted = terms.into_iter().fold(0, |sum, term| sum * 3 + term);
    assert_eq!(folder.csa(&run, "ok")["result"], wanted);
    let rolled_back = folder.csa(
        &format!("{run} --soft-error 60 --checkpoint-every 25"),
        "ok",
    );
    assert_eq!(
        (
            &rolled_back["result"],
            &rolled_back["recovery"]["rollbacks"]
        ),
        (&wanted.into(), &1.into())
    );
}

#[test]
fn the_profile_blames_the_network() {
    let folder =
        Folder::with("fn main(a: [i64], n: i64) -> i64 { loop i = 0 for _ in 0..n { a[i] } }");
    let profile = &folder.csa(
        "run p.csa a=random:100 n=200 --fabric tiled --profile",
        "ok",
    )["profile"];
    assert!(
        profile["loops"][0]["limit"]
            .as_str()
            .unwrap()
            .starts_with("the network: the load"),
        "{profile}"
    );
    assert!(
        profile["network"]["packets"].as_u64() > Some(200),
        "{profile}"
    );
}

#[test]
fn nonsense_in_the_network_is_refused_or_runs_safely() {
    let mut run = spread_tally(&[("network.credits", "6")]);
    run.step(90);
    let whole = run.extract().as_bytes().to_vec();
    let [start, end] =
        [b"TILE", b"MEMY"].map(|tag| whole.windows(4).rposition(|found| found == tag).unwrap());
    let mut ran = 0;
    for (at, change) in (start + 12..end).flat_map(|at| [1, 6].map(|change| (at, change))) {
        let mut changed = whole.clone();
        changed[at] ^= change;
        match csa::Snapshot::from_bytes(files::reseal(changed)).resume() {
            Ok(mut run) => (ran, _) = (ran + 1, run.step(150)),
            Err(error) => assert_eq!(error.code(), "bad-snapshot", "{error}"),
        }
    }
    assert!(
        ran > 20 && ran + 100 < 2 * (end - start),
        "{ran} of {} ran",
        2 * (end - start)
    );
}
