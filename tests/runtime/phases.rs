//! Programs of several phases: their results, their timing and the ways in which they go wrong.

use csa::{Configuration, Engine, Stop};
use serde_json::json;

use super::*;

pub const ROUNDS: &str = include_str!("rounds.dfg");

/// The arguments of `ROUNDS`.
#[derive(Clone, Copy)]
pub struct Rounds {
    pub length: i64,
    pub rounds: i64,
    pub steps: i64,
    pub pole: i64,
}

pub const SHORT: Rounds = Rounds {
    length: 6,
    rounds: 3,
    steps: 5,
    pole: -1,
};
pub const SHORT_WORDS: &str = "a=[0,1,2,3,4,5] log=zeros:3 rounds=3 steps=5 pole=-1";
/// What a division by zero is to give.
pub const SUPPLIED: i64 = 77;

#[derive(Debug, PartialEq)]
pub struct Answer {
    pub hash: i64,
    pub a: Vec<i64>,
    pub log: Vec<i64>,
}

impl Rounds {
    pub fn launch(self, configuration: &Configuration) -> Run {
        let a: Vec<i64> = (0..self.length).collect();
        let arrays = [a.into(), vec![0i64; 3].into()];
        let scalars = [self.rounds, self.steps, self.pole].map(csa::Value::from);
        configuration
            .launch(arrays.into_iter().chain(scalars))
            .unwrap()
    }

    pub fn answer(self) -> Answer {
        let mut a: Vec<i64> = (0..self.length).collect();
        let mut hash = 0i64;
        for round in 0..self.rounds {
            let mut pad = [5, 0];
            for (i, x) in a.iter_mut().enumerate() {
                *x = x
                    .wrapping_mul([3, 1, 4, 1][i & 3])
                    .wrapping_add(round + pad[i & 1]);
                pad[i & 1] += 1;
            }
            hash = (0..self.steps).fold(hash, |hash, _| hash.wrapping_mul(3).wrapping_add(round));
            hash = a.iter().fold(hash, |sum, &x| sum.wrapping_add(x));
            let share = 1000i64.checked_div(round - self.pole);
            hash = hash.wrapping_add(share.unwrap_or(SUPPLIED));
        }
        let log = vec![8, 10, self.rounds - 1 + 104];
        Answer { hash, a, log }
    }
}

#[track_caller]
pub fn finish_rounds(run: &mut Run) -> Answer {
    let result: Value = serde_json::from_str(&run.finish().unwrap().to_string()).unwrap();
    let arguments = run.final_arguments().unwrap();
    let a: Vec<i64> = arguments[0].elements().unwrap();
    assert_eq!(result[1], a.len());
    Answer {
        hash: result[0].as_i64().unwrap(),
        a,
        log: arguments[1].elements().unwrap(),
    }
}

pub fn compile_graph(compiler: &Compiler, text: &str) -> Configuration {
    let folder = graph_folder(text);
    compiler.compile_file(folder.path("p.dfg")).unwrap()
}

pub fn graph_folder(text: &str) -> Folder {
    let folder = Folder::with("");
    folder.write("p.dfg", text);
    folder
}

pub fn small() -> Compiler {
    Compiler::new()
        .fabric("small")
        .set("cache.miss_latency", "9")
}

/// Sixteen tiles of 3 × 3 PEs, so that many channels cross between tiles.
pub fn tiny_tiles() -> Compiler {
    let settings = [
        ("grid.rows", "12"),
        ("grid.columns", "12"),
        ("memory.ports", "16"),
        ("cache.miss_latency", "9"),
        ("network.credits", "3"),
    ];
    let tiled = Compiler::new().fabric("tiled");
    settings
        .into_iter()
        .fold(tiled, |compiler, (key, value)| compiler.set(key, value))
}

#[test]
fn every_way_of_running_gives_the_answer() {
    let folder = graph_folder(ROUNDS);
    folder.csa("build p.dfg -o p.csab", "ok");
    let expected = SHORT.answer();
    for way in [
        "p.csab",
        "p.dfg --fabric small",
        "p.dfg --engine jit",
        "p.dfg --unmapped",
        "p.dfg --unmapped --jitter 3 --set queues.word=2",
        "p.dfg --jitter 4",
        "p.dfg --set memory.model=fixed",
        "p.dfg --fabric tiled",
        "p.dfg --nodes 3",
        "p.dfg --profile",
    ] {
        let answer = folder.csa(&format!("run {way} {SHORT_WORDS}"), "ok");
        assert_eq!(answer["result"], json!([expected.hash, 6]), "{way}");
        assert_eq!(
            answer["arrays"],
            json!({"a": expected.a, "log": expected.log}),
            "{way}"
        );
        let column = |key: &str| -> Vec<u64> {
            let phases = answer["phases"].as_array().unwrap().iter();
            phases.map(|phase| phase[key].as_u64().unwrap()).collect()
        };
        assert_eq!(column("runs"), [1, 3, 3, 3, 1], "{way}");
        assert_eq!(column("line"), [9, 16, 32, 48, 63], "{way}");
        assert_eq!(column("operators"), [3, 11, 12, 12, 1], "{way}");
        assert_eq!(answer["operators"], 39, "{way}");
        assert_eq!(
            answer["cycles"]["total"],
            column("cycles").iter().sum::<u64>(),
            "{way}"
        );
    }
}

/// The unbroken run restarts the circuits that it has kept, and a resumed one builds them anew.
#[test]
fn a_run_resumes_from_every_cycle() {
    for compiler in [small().set("queues.word", "3"), tiny_tiles()] {
        let configuration = compile_graph(&compiler, ROUNDS);
        let mut unbroken = SHORT.launch(&configuration);
        assert_eq!(finish_rounds(&mut unbroken), SHORT.answer());
        let end = unbroken.extract();
        let mut stepped = SHORT.launch(&configuration);
        for cycle in 0..unbroken.cycles() {
            let snapshot = stepped.extract();
            let mut resumed = snapshot.resume().unwrap();
            resumed.set_engine([Engine::Interpreter, Engine::Jit][cycle as usize % 2]);
            assert_eq!((resumed.cycles(), resumed.step(0)), (cycle, Stop::Paused));
            assert!(resumed.extract() == snapshot, "in cycle {cycle}");
            assert_eq!(resumed.step(u64::MAX), Stop::Finished);
            assert!(resumed.extract() == end, "from cycle {cycle}");
            stepped.step(1);
        }
        assert_eq!(stepped.step(0), Stop::Finished);
    }
}

/// The turns are long enough for dense cycles and for traces, whose kept words then change.
#[test]
fn generated_code_serves_every_turn_of_its_phase() {
    let long = Rounds {
        length: 2000,
        rounds: 5,
        steps: 3000,
        pole: -1,
    };
    for compiler in [small(), small().set("memory.model", "fixed"), tiny_tiles()] {
        let configuration = compile_graph(&compiler, ROUNDS);
        let mut runs = [Engine::Interpreter, Engine::Jit].map(|engine| {
            let mut run = long.launch(&configuration);
            run.set_engine(engine);
            run
        });
        while runs[0].step(1777) == Stop::Paused {
            runs[1].step(1777);
            assert!(runs[0].extract() == runs[1].extract(), "{runs:?}");
        }
        assert_eq!(finish_rounds(&mut runs[1]), long.answer());
        assert_eq!(runs[0].phases(), runs[1].phases());
    }
}

/// No operator feeds another, so the times do not depend on the placement.
const RELAY: &str = "version 2
fn main(x: i64) -> i64
phase first
saved = keep.0([$x])
go = next([@second])
phase second
answer = result.0([kept.0])";

#[test]
fn a_change_of_phase_takes_the_cycles_of_its_bits() {
    // On `default`, a latch with one first token has 12 + 24 + 2 + 8 + 8 + 64 = 118 bits of
    // settings. Its word leaves with an address, in 76 bits. It fires in the cycle of its last bit.
    for (rate, first, second) in [
        ("1", 236 + 1, 152 + 118 + 1),
        ("10", 24 + 1, 16 + 12 + 1),
        ("4096", 1 + 1, 1 + 1 + 1),
    ] {
        let compiler = Compiler::new().set("configuration.bits_per_cycle", rate);
        let mut run = compile_graph(&compiler, RELAY)
            .launch([9i64.into()])
            .unwrap();
        run.step(first - 1);
        assert_eq!(run.phase(), 0);
        run.step(1);
        assert_eq!(run.phase(), 1);
        assert_eq!(run.finish().unwrap().scalar(), Some(9i64));
        let cycles: Vec<u64> = run.phases().iter().map(|phase| phase.cycles).collect();
        assert_eq!(cycles, [first, second], "at {rate} bits a cycle");
    }
}

#[test]
fn extraction_during_a_change_costs_what_is_on_the_fabric() {
    let compiler = Compiler::new().set("configuration.bits_per_cycle", "1");
    let mut run = compile_graph(&compiler, RELAY)
        .launch([9i64.into()])
        .unwrap();
    // The first phase drains in cycle 237, and its words have left by cycle 389.
    for (cycle, cost) in [(237, 152), (300, 89), (389, 0), (400, 11)] {
        run.step(cycle - run.cycles());
        assert_eq!(run.extraction_cycles(), cost, "in cycle {cycle}");
    }
}

#[test]
fn the_cache_keeps_its_lines_from_phase_to_phase() {
    let text = "version 2
fn main(a: [i64]) -> i64
phase first
x = load.i64(base: $a, index: [0])
answer = result.0(x)
go = next([@second])
phase second
x = load.i64(base: $a, index: [1])
answer = result.0(x)";
    let answer = graph_folder(text).csa("run p.dfg a=[5,6] --unmapped", "ok");
    assert_eq!(answer["result"], 6);
    let cycles = |phase: usize| answer["phases"][phase]["cycles"].as_u64().unwrap();
    assert!(cycles(0) > 60 && cycles(1) < 10, "{answer}");
}

#[test]
fn storages_without_a_size_share_the_memory_over_all_phases() {
    let text = "version 2
fn main() -> (i64, i64, i64)
phase first
storage one: [u8]
size = result.0([&one.0])
go = next([@second])
phase second
storage other: [u8]
size = result.1([&other.0])
start = result.2([&other])";
    let answer = graph_folder(text).csa("run p.dfg --set memory.bytes=65536", "ok");
    assert_eq!(answer["result"], json!([32768, 32768, 32768]));
}

const JUMP: &str = "version 2
fn main(to: i64) -> i64
phase jump
go = next([$to])
phase give
answer = result.0([42])
phase stuck
sum = add.i64([1, 2], [3])
go = next([@give])";

#[test]
fn a_next_may_go_wrong_in_each_way() {
    let folder = graph_folder(JUMP);
    assert_eq!(folder.csa("run p.dfg to=1", "ok")["result"], 42);
    for to in [3, -1] {
        let raised = &folder.csa(&format!("run p.dfg to={to}"), "exception")["exception"];
        let message = format!("`next` names the phase {to}, but the program's phases are 0 to 2");
        assert_eq!(raised["message"], message);
        assert_eq!([&raised["line"], &raised["phase"]], [4, 0]);
    }
    for (to, reason) in [
        (2, "in phase 2, a token is left at `a`"),
        (u32::MAX - 1, "no phase so far has given `result.0`"),
    ] {
        let answer = folder.csa(&format!("run p.dfg to={to}"), "deadlock");
        let message = answer["diagnostics"][0]["message"].as_str().unwrap();
        assert!(message.contains(reason), "{message}");
    }
    let endless = folder.csa("run p.dfg to=0 --unmapped --max-cycles 5000", "cycle-limit");
    assert_eq!(endless["phases"][0]["runs"], 5001);
}

#[test]
fn a_thousand_phases_run_in_order() {
    let mut text = "version 2\nfn main() -> i64\n".to_owned();
    for phase in 0..1000 {
        let next = phase + 1;
        text += &format!("phase {phase}\nsum = add.i64([kept.0], {phase})\n");
        text += &format!("saved = keep.0(sum)\ngo = next([@{next}])\n");
    }
    text += "phase 1000\nanswer = result.0([kept.0])\n";
    let configuration = compile_graph(&small(), &text);
    let file = configuration.to_bytes();
    assert!(file.len() < 4 * text.len(), "the source is stored once");
    let mut run = Configuration::from_bytes(&file)
        .unwrap()
        .launch([])
        .unwrap();
    assert_eq!(run.finish().unwrap().scalar(), Some(999 * 500i64));
}
