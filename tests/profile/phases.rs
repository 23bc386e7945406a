//! Profiles and waveforms of programs that have several phases.

use super::*;

const ROUNDS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/rounds.dfg");

fn run_rounds(words: &str) -> Value {
    let mut command = vec!["run", ROUNDS];
    command.extend(words.split_whitespace());
    csa_json(&command)
}

/// Returns one field of each record of a list.
fn column(records: &Value, key: &str) -> Value {
    let records = records.as_array().unwrap_or_else(|| panic!("{records}"));
    records.iter().map(|it| it[key].clone()).collect()
}

fn total(records: &Value, key: &str) -> u64 {
    let numbers = column(records, key);
    let numbers = numbers.as_array().unwrap().iter();
    numbers.map(|number| number.as_u64().unwrap()).sum()
}

#[test]
fn each_phase_has_a_row_and_a_loop_adds_up_over_its_turns() {
    let answer = run_rounds("rounds=3 n=500 d=1 --profile");
    let profile = &answer["profile"];
    let phases = &profile["phases"];
    assert_eq!(column(phases, "line"), json!([6, 9, 17, 24, 27]));
    assert_eq!(column(phases, "operators"), json!([1, 5, 5, 1, 2]));
    assert_eq!(column(phases, "runs"), json!([1, 3, 3, 0, 1]));
    assert_eq!(
        column(phases, "cycles"),
        column(&answer["phases"], "cycles")
    );
    assert_eq!(phases[0]["configuring"], answer["cycles"]["configure"]);
    assert_eq!(profile["configuring"], total(phases, "configuring"));
    assert_eq!(profile["limit"], Value::Null);

    assert_row(&profile["loops"][0], 1500, "nothing");
    assert_eq!(profile["loops"][0]["phases"], json!([1]));
}

#[test]
fn the_pes_in_use_are_those_of_the_phase_that_needs_most() {
    let profile = &run_rounds("rounds=1 n=5 d=1 --profile --unmapped")["profile"];
    let used = |pes: &Value| pes["multiplier"]["used"].clone();
    assert_eq!(used(&profile["phases"][1]["pes"]), 1);
    assert_eq!(used(&profile["phases"][2]["pes"]), 0);
    assert_eq!(used(&profile["phases"][4]["pes"]), 1);
    assert_eq!(used(&profile["pes"]), 1);
    assert_eq!(profile["configuring"], 0);
}

#[test]
fn configuring_is_named_when_it_limits_a_run() {
    let words = "rounds=20 n=2 d=1 --profile --set configuration.bits_per_cycle=8";
    let limit = run_rounds(words)["profile"]["limit"].to_string();
    assert!(limit.contains("configuration: 41 change(s)"), "{limit}");
    assert!(limit.contains("loaded 20 times"), "{limit}");

    let command: Vec<&str> = ["run", ROUNDS]
        .into_iter()
        .chain(words.split(' '))
        .collect();
    let printed = String::from_utf8(csa(&command).stdout).unwrap();
    for part in [
        "the run is limited by configuration",
        "rounds.dfg:9: 5 operator(s), 20 run(s), ",
        "phase 3 did not run",
        "40 iteration(s)",
    ] {
        assert!(printed.contains(part), "{part} in {printed}");
    }
}

#[test]
fn each_turn_of_each_phase_costs_the_energy_of_its_configuration() {
    let costs = "--set energy.cache_fj=64000 --set energy.token_fj=0 --set energy.hop_fj=0";
    let words = format!("rounds=4 n=5 d=1 --profile --set configuration.bits_per_cycle=1 {costs}");
    let answer = run_rounds(&words);
    let profile = &answer["profile"];
    let cycles = |value: &Value| value.as_f64().unwrap();
    let first = cycles(&answer["cycles"]["configure"]);
    let changing = cycles(&profile["configuring"]) - first;
    assert!(changing > 0.0);
    // One bit passes in each cycle, for a picojoule.
    assert_eq!(profile["energy_parts_pj"]["configuration"], first);
    assert_eq!(profile["energy_parts_pj"]["reconfiguration"], changing);
}

#[test]
fn observing_phases_changes_nothing_and_counts_each_cycle_once() {
    let folder = Program::new("");
    for flags in [
        "",
        "--jitter 3",
        "--engine jit",
        "--unmapped",
        "--max-cycles 120",
        "--soft-error 150 --checkpoint-every 100",
        "--on-exception supply=1",
        "--nodes 2",
        "--fabric tiled",
    ] {
        let divisor = u8::from(!flags.contains("supply"));
        let words = format!("rounds=5 n=20 d={divisor} {flags}");
        let [vcd, page] = ["w.vcd", "r.html"].map(|name| folder.path(name));
        let observed = format!("{words} --profile --vcd {vcd} --report {page}");
        let [plain, observed] = [words, observed].map(|words| run_rounds(&words));
        for key in ["status", "result", "cycles", "firings", "phases"] {
            assert_eq!(plain[key], observed[key], "{key} with {flags}");
        }
        for key in ["runs", "cycles"] {
            let profiled = column(&observed["profile"]["phases"], key);
            assert_eq!(
                profiled,
                column(&plain["phases"], key),
                "{key} with {flags}"
            );
        }
    }
}

#[test]
fn the_profiles_before_and_after_a_snapshot_add_up_at_any_cycle() {
    let folder = Program::new("");
    let snapshot = folder.path("part.csas");
    let words = "rounds=2 n=3 d=1 --profile";
    let whole = run_rounds(words);
    for cycle in 1..whole["cycles"]["total"].as_u64().unwrap() {
        let first = run_rounds(&format!(
            "{words} --extract-at {cycle} --snapshot {snapshot}"
        ));
        let second = csa_json(&["resume", &snapshot, "--profile"]);
        for phase in 0..5 {
            for key in ["cycles", "configuring"] {
                let of = |run: &Value| run["profile"]["phases"][phase][key].as_u64().unwrap();
                assert_eq!(of(&first) + of(&second), of(&whole), "{key} at {cycle}");
            }
        }
    }
}

#[test]
fn a_waveform_has_a_scope_for_each_phase_and_says_which_runs() {
    let folder = Program::new("");
    let path = folder.path("w.vcd");
    let answer = run_rounds(&format!("rounds=2 n=4 d=1 --vcd {path} --profile"));
    let text = std::fs::read_to_string(path).unwrap();
    let scopes = text
        .lines()
        .filter_map(|it| it.strip_prefix("$scope module "));
    let scopes: Vec<&str> = scopes.map(|it| it.trim_end_matches(" $end")).collect();
    let expected = "fn_main phase0_line6 phase1_line9 loop0_line9 phase2_line17 phase3_line24 \
                    phase4_line27";
    assert_eq!(scopes.join(" "), expected);
    assert_eq!(text.matches("$upscope").count(), scopes.len());

    let (changes, end) = read_waveform(&text);
    assert_eq!(answer["cycles"]["total"], end);
    // Returns the values of the signal whose name has this start and this end.
    let values = |start: &str, end: &str| -> Vec<u64> {
        let mut signals = changes.iter();
        let found = signals.find(|(name, _)| name.starts_with(start) && name.ends_with(end));
        let bits = found.unwrap().1.iter().map(|(_, bits)| bits);
        bits.filter_map(|it| u64::from_str_radix(it, 2).ok())
            .collect()
    };
    assert_eq!(values("phase", ""), [0, 1, 2, 1, 2, 4]);
    assert_eq!(values("line11_mul", "_value"), [0, 1, 4, 9, 0, 1, 4, 9]);
    assert_eq!(values("line12_reduce", "_value"), [14, 28]);

    let high_cycles = |ending: &str| -> u64 {
        let signals = changes.iter().filter(|(name, _)| name.ends_with(ending));
        let steps = signals.flat_map(|(_, changes)| changes.windows(2));
        let pulses = steps.filter(|pair| pair[0].1 == "1");
        pulses.map(|pair| pair[1].0 - pair[0].0).sum()
    };
    assert_eq!(answer["firings"], high_cycles("_fires"));
    assert_eq!(answer["profile"]["configuring"], high_cycles("configuring"));
}

#[test]
fn the_library_gives_the_phases_of_a_profile() {
    let program = csa::Compiler::new().compile_file(ROUNDS).unwrap();
    let mut run = program.launch([3i64, 10, 1].map(Into::into)).unwrap();
    run.start_profile();
    run.finish().unwrap();
    let profile = run.profile().unwrap();
    let runs: Vec<u64> = profile.phases().iter().map(|phase| phase.runs).collect();
    assert_eq!(runs, [1, 3, 3, 0, 1]);
    assert_eq!(profile.loops()[0].phases, [1]);
}

/// Returns a program whose loop at line 3 has more multiplications than `small` has multipliers.
/// The loop's body ends with `last`.
fn too_large_for_small(last: &str) -> Program {
    let steps = "let x = x * x + t;".repeat(12);
    Program::new(&format!(
        "fn main(a: mut [i64], b: mut [i64], n: i64) -> i64 {{
            bump(a);
            loop x = 3 for t in 0..n {{ {steps} {last} x }}
        }}
        fn bump(a: mut [i64; n]) {{ for i in 0..n {{ a[i] += 1; }} }}"
    ))
}

#[test]
fn a_loop_that_is_cut_into_phases_says_so() {
    let profile = too_large_for_small("").profile("a=zeros:9 b=[] n=7 --fabric small");
    let row = &profile["loops"][0];
    assert_row(row, 7, "the changes of phase: it is cut into phases");
    // Its cycles are those of the phases that run once in each iteration.
    let mut phases = profile["phases"].as_array().unwrap().clone();
    phases.retain(|phase| phase["runs"] == 7);
    assert_eq!(row["cycles"], total(&phases.into(), "cycles"));
}

#[test]
fn a_cut_loop_has_the_time_of_its_own_calls_only() {
    let program = too_large_for_small("bump(b);");
    let profile = program.profile("a=zeros:20000 b=zeros:5 n=2 --fabric small");
    let [cut, callee] = [0, 1].map(|row| &profile["loops"][row]);
    assert_eq!(cut["iterations"], 2);
    assert_eq!(callee["iterations"], 20_000 + 2 * 5);
    let cycles = |row: &Value| row["cycles"].as_u64().unwrap();
    assert!(cycles(cut) * 10 < cycles(callee), "{profile}");
}

#[test]
fn a_cut_loop_includes_a_cut_loop_inside_it() {
    let steps = "let x = x * x + t;".repeat(12);
    let source = format!(
        "fn main(n: i64) -> i64 {{
            loop y = 1 for _ in 0..n {{
                loop x = y for t in 0..n {{ {steps} x }}
            }}
        }}"
    );
    let profile = Program::new(&source).profile("n=6 --fabric small");
    let [outer, inner] = [0, 1].map(|row| &profile["loops"][row]);
    assert_row(outer, 6, "the inner loop at line 3");
    assert_row(inner, 36, "the changes of phase");
    let cycles = [inner, outer, &profile].map(|it| it["cycles"].as_u64().unwrap());
    assert!(cycles.is_sorted(), "{profile}");
}
