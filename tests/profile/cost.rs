//! Area and energy follow the fabric, by the rules of `docs/cost.md`.

use serde_json::{Value, json};

use super::{ADD, DOT, Program};

/// Counts its tokens: 101 bits go from the `seq` to the `reduce`, 100 words too, and then one more.
const COUNT: &str = "version 1
    fn main() -> i64
    i = seq.i64(lo: [0], hi: 100, step: 1)
    sum = reduce.add.i64(go: i.go, first: 0, value: i.counter)
    total = result.0(sum)";

fn number(value: &Value) -> f64 {
    value
        .as_f64()
        .unwrap_or_else(|| panic!("{value} is no number"))
}

fn energy(program: &Program, words: &str, part: &str) -> f64 {
    number(&program.profile(words)["energy_parts_pj"][part])
}

fn profile_of_graph(graph: &str, words: &str) -> Value {
    let folder = Program::new("");
    let path = folder.path("g.dfg");
    std::fs::write(&path, graph).unwrap();
    let mut command = vec!["run", &path, "--profile"];
    command.extend(words.split_whitespace());
    super::csa_json(&command)["profile"].take()
}

#[test]
fn more_of_any_hardware_takes_more_area() {
    let area = |setting: &str| {
        let words = format!("--unmapped --fabric tiled {setting}");
        number(&profile_of_graph(COUNT, &words)["area"]["present_kge"])
    };
    let usual = area("");
    for setting in [
        "grid.rows=64",
        "pes.float=4",
        "storage.buffer_tokens=128",
        "storage.scratchpad_bytes=8192",
        "storage.scratchpad_operators=5",
        "queues.word=5",
        "queues.bit=17",
        "tracks.word=5",
        "tracks.bit=5",
        "memory.ports=128",
        "memory.in_flight=65",
        "memory.banks=32",
        "cache.bytes=524288",
        "cache.ways=16",
        "cache.bytes_per_cycle=128",
        "load_store_queues.count=5",
        "load_store_queues.entries=33",
        "configuration.bits_per_cycle=512",
        "network.topology=torus:4x4",
        "network.vcs=5",
        "network.buffer=9",
        "network.credits=65",
    ] {
        assert!(area(&format!("--set {setting}")) > usual, "{setting}");
    }
}

#[test]
fn area_is_counts_times_the_fabrics_figures() {
    let figures = "--set area.control_pe_ge=1000 --set area.integer_pe_ge=2000 \
        --set area.multiplier_pe_ge=3000 --set area.float_pe_ge=4000 --set area.atomics_ge=5000 \
        --set area.port_ge=0 --set area.word_slot_ge=0 --set area.queue_entry_ge=1000 \
        --set area.sram_kib_ge=2000 --set area.sram_array_ge=500 --set area.word_crosspoint_ge=0 \
        --set area.bit_crosspoint_ge=0 --set area.word_stage_ge=1000 --set area.bit_stage_ge=0";
    let area = &profile_of_graph(COUNT, &format!("--unmapped --fabric small {figures}"))["area"];
    // `small` has 24 control, 24 integer, 4 multiplier, 8 float and 4 storage PEs, and 16 ports.
    assert_eq!(area["parts"]["pes"], 24.0 + 48.0 + 12.0 + 32.0 + 20.0);
    assert_eq!(area["used_parts"]["pes"], 2.0 + 2.0 + 1.0);
    assert_eq!(area["parts"]["load_store_queues"], 4.0 * 32.0);
    assert_eq!(area["parts"]["scratchpads"], 4.0 * (8.5 + 1.5));
    let tracks = 4 * 2 * (7 * 8 + 8 * 7);
    let inputs = 3 * (24 + 24 + 8) + 2 * 4 + 6 * (4 * 4 + 16);
    assert_eq!(area["parts"]["switches"], f64::from(tracks + inputs));
    assert_eq!(area["used_parts"]["cache"], 0.0);
    for (total, parts) in [("present_kge", "parts"), ("used_kge", "used_parts")] {
        let sum: f64 = area[parts].as_object().unwrap().values().map(number).sum();
        assert!((sum - number(&area[total])).abs() < 1e-6, "{area}");
    }
}

#[test]
fn a_token_costs_by_its_width_and_by_the_depth_of_its_queue() {
    let network = |queues: &str| {
        let words = format!("--unmapped --set energy.token_fj=22000 {queues}");
        profile_of_graph(COUNT, &words)["energy_parts_pj"]["network"].take()
    };
    // A bit has 3 wires where a word has 66, and four times the slots cost twice as much.
    assert_eq!(network("--set queues.bit=4"), 101.0 * 22.0 + 101.0);
    assert_eq!(
        network("--set queues.bit=16 --set queues.word=16"),
        2.0 * (101.0 * 22.0 + 101.0)
    );
}

#[test]
fn an_access_costs_more_in_a_larger_cache() {
    let program = Program::new(DOT);
    for (setting, factor) in [
        ("cache.bytes=4194304", 4.0 / 2.0 + 0.5),
        ("cache.ways=16", 2.0 / 4.0 + 0.75),
        ("memory.banks=64", 2.0 / 4.0 + 0.75),
    ] {
        let words = format!("a=random:80 b=random:80 -Os --set {setting}");
        assert_eq!(
            energy(&program, &words, "cache"),
            160.0 * 20.0 * factor,
            "{setting}"
        );
    }
}

#[test]
fn leakage_is_area_times_time() {
    let profile = profile_of_graph(
        COUNT,
        "--set energy.leakage_nw=1000000 --set clock_mhz=1000",
    );
    // A milliwatt for a nanosecond is a picojoule.
    let expected = number(&profile["area"]["present_kge"]) * number(&profile["cycles"]);
    assert!((number(&profile["energy_parts_pj"]["leakage"]) - expected).abs() < 1e-3);
}

#[test]
fn a_warm_cache_holds_as_much_of_the_arguments_as_fits() {
    let misses = |program: &Program, words: &str| {
        program.profile(&format!("{words} -Os"))["memory"]["misses"].take()
    };
    let add = Program::new(ADD);
    let arrays = "a=random:80 b=random:80";
    assert_eq!(misses(&add, arrays), 30);
    for fabric in ["default", "tiled"] {
        assert_eq!(
            misses(&add, &format!("{arrays} --warm --fabric {fabric}")),
            0
        );
    }
    assert_eq!(misses(&add, "a=zeros:0 b=zeros:0 --warm"), 0);
    assert_eq!(
        misses(&add, &format!("{arrays} --warm --set memory.model=fixed")),
        0
    );

    // The cache holds the first 16 of the array's 100 lines.
    let sum = Program::new("fn main(a: [i64]) -> i64 { loop sum = 0 for x in a { sum + x } }");
    assert_eq!(
        misses(&sum, "a=zeros:800 --warm --set cache.bytes=1024"),
        84
    );
}

#[test]
fn a_snapshot_keeps_the_warm_cache() {
    let program = Program::new(DOT);
    let words = "a=random:80 b=random:80 --warm";
    let snapshot = program.path("s.csas");
    program.run(&format!("{words} --extract-at 1 --snapshot {snapshot}"));
    let resumed = super::csa_json(&["resume", &snapshot, "--profile"]);
    assert_eq!(
        resumed["cycles"]["total"],
        program.run(words)["cycles"]["total"]
    );
    assert_eq!(resumed["profile"]["memory"]["misses"], json!(0));
}
