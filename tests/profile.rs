//! `--profile` and `--vcd`, through the binary.

mod common;
#[path = "profile/cost.rs"]
mod cost;
#[path = "profile/phases.rs"]
mod phases;
#[path = "profile/run_ahead.rs"]
mod run_ahead;

use std::collections::BTreeMap;

use common::{csa, csa_json};
use serde_json::{Value, json};
use tempfile::TempDir;

const DOT: &str = "fn main(a: [f64; n], b: [f64; n]) -> f64 {
    loop sum = 0.0 for i in 0..n {
        sum + a[i] * b[i]
    }
}";
const ADD: &str = "fn main(a: [i64; n], b: [i64; n], c: mut [i64; n]) {
    for i in 0..n { c[i] = a[i] + b[i]; }
}";
const GATHER: &str =
    "fn main(a: [i64], at: [i64]) -> i64 { loop sum = 0 for i in at { sum + a[i] / i } }";

/// Leaves each loop where the source has it, so that a test knows what limits it.
const AS_WRITTEN: &str = "--skip-pass distribute --skip-pass schedule";

/// A folder that holds one program.
struct Program(TempDir);

impl Program {
    fn new(source: &str) -> Program {
        let program = Program(tempfile::tempdir().unwrap());
        std::fs::write(program.path("p.csa"), source).unwrap();
        program
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    fn run(&self, words: &str) -> Value {
        let path = self.path("p.csa");
        csa_json(
            &["run", &path]
                .into_iter()
                .chain(words.split_whitespace())
                .collect::<Vec<_>>(),
        )
    }

    fn profile(&self, words: &str) -> Value {
        let answer = self.run(&format!("{words} --profile"));
        assert_eq!(answer["status"], "ok", "{answer}");
        answer["profile"].clone()
    }
}

/// Gives the cycles an iteration.
#[track_caller]
fn assert_row(row: &Value, iterations: u64, limit: &str) -> f64 {
    assert_eq!(row["iterations"], iterations, "{row}");
    assert!(row["limit"].as_str().unwrap().starts_with(limit), "{row}");
    row["cycles_per_iteration"].as_f64().unwrap()
}

#[test]
fn a_float_sum_waits_for_its_addition() {
    let profile =
        Program::new(DOT).profile("a=random:2000 b=random:2000 --set latency.float_add=5");
    let pace = assert_row(
        &profile["loops"][0],
        2000,
        "a recurrence through the addition at line 3 (5 cycles)",
    );
    assert!((5.0..5.2).contains(&pace), "{pace}");
    assert_eq!(profile["loops"][0]["line"], 2);
    assert_eq!(profile["memory"]["accesses"], 4000);
    assert_eq!(profile["pes"]["float"], json!({"used": 2, "present": 128}));
    assert_eq!(profile["pes"]["port"], json!({"used": 2, "present": 64}));
}

#[test]
fn one_loop_of_streams_meets_the_limit_that_its_fabric_sets() {
    for (settings, limit, least, most) in [
        ("--set memory.model=fixed", "nothing", 1.0, 1.1),
        ("--set memory.banks=1", "bank conflicts", 3.0, 3.2),
        ("--set cache.bytes_per_cycle=4", "cache misses", 6.0, 6.2),
        (
            "--set memory.model=fixed --set memory.in_flight=1",
            "memory latency",
            4.0,
            4.1,
        ),
    ] {
        let profile =
            Program::new(ADD).profile(&format!("a=random:2000 b=random:2000 -Os {settings}"));
        let pace = assert_row(&profile["loops"][0], 2000, limit);
        assert!((least..most).contains(&pace), "{settings}: {pace}");
    }
}

#[test]
fn accesses_that_may_meet_wait_for_their_order() {
    let source = "fn main(at: [i64], h: mut [i64]) {\n for i in at {\n h[i] = h[i] * 3 + 1;\n }\n}";
    let program = Program::new(source);
    let queued = &program.profile("at=zeros:1000 h=zeros:100")["loops"][0];
    assert_row(queued, 1000, "the load-store queue: the load at line 3");
    assert_eq!(queued["load_store_queues"]["forwarded"], 999);

    let profile = program.profile("at=random:1000 h=zeros:100 --set load_store_queues.count=0");
    assert_row(&profile["loops"][0], 1000, "memory order");
    assert!(
        profile["loops"][0]["limit"]
            .as_str()
            .unwrap()
            .contains("the store at line 3"),
        "{profile}"
    );
}

#[test]
fn a_chase_through_a_large_array_waits_for_misses() {
    let source = "fn main(a: [i64]) -> i64 { loop at = 0 for _ in 0..500 { at + a[at] + 8 } }";
    assert_row(
        &Program::new(source).profile("a=zeros:4000")["loops"][0],
        500,
        "cache misses: the load at line 1",
    );
}

#[test]
fn a_short_path_beside_a_long_one_fills_its_queue() {
    let source = "fn main(a: [f64; n], b: mut [f64; n]) {
        for i in 0..n { let x = a[i] * 3.0; b[i] = sqrt(sqrt(sqrt(x))) + x; }
    }";
    let tight =
        "--set latency.sqrt=255 --set pes.storage=0 --set memory.model=fixed --fabric small";
    assert_row(
        &Program::new(source).profile(&format!("a=random:4000 {tight}"))["loops"][0],
        4000,
        "a full queue",
    );
}

#[test]
fn lanes_and_copies_are_one_row_of_the_sources_iterations() {
    let source = "fn main(m: [f64; r, c], y: mut [f64; r]) {
        par(4) for i in 0..r {
            y[i] = loop sum = 0.0 for j in 0..c { sum + m[i, j] };
        }
    }";
    let loops = &Program::new(source).profile(&format!("m=random:10x100 {AS_WRITTEN}"))["loops"];
    assert_eq!(loops.as_array().unwrap().len(), 2);
    assert_row(&loops[0], 10, "the inner loop at line 3");
    assert_row(&loops[1], 1000, "a recurrence through the addition");

    let source =
        "fn main(a: [i64; n]) -> i64 { loop sum = 0 unroll(4) for i in 0..n { sum + a[i] } }";
    let loops = &Program::new(source).profile("a=random:4003 --set memory.model=fixed")["loops"];
    assert!(assert_row(&loops[0], 4003, "nothing") < 0.3);
}

/// The second inner loop needs the sum that the first one takes four cycles an element to make.
const TWO_LOOPS: &str = "fn main(a: [f64; n, m], x: [f64; m], y: mut [f64; m]) {
    for i in 0..n {
        let t = loop sum = 0.0 for j in 0..m { sum + a[i, j] * x[j] };
        for j in 0..m { y[j] += a[i, j] * t; }
    }
}";

#[test]
fn a_loop_that_waits_for_another_says_so() {
    let program = Program::new(TWO_LOOPS);
    for settings in [
        "",
        "--set memory.banks=2",
        "--set memory.model=fixed",
        "-Os",
    ] {
        let profile = program.profile(&format!(
            "a=random:20x300 x=random:300 {AS_WRITTEN} {settings}"
        ));
        assert_row(
            &profile["loops"][1],
            6000,
            "a recurrence through the addition at line 3",
        );
        let limit = profile["loops"][2]["limit"].as_str().unwrap();
        assert!(limit.contains("the loop at line 3"), "{settings}: {limit}");
        assert!(
            limit.contains("waits") && !limit.contains("recurrence"),
            "{settings}: {limit}"
        );
    }
}

/// Returns the numbers with two decimals in the last clause of a row's limit.
fn figures_of(row: &Value) -> Vec<f64> {
    let clause = row["limit"].as_str().unwrap().rsplit("; ").next().unwrap();
    let words = clause.split(' ').filter(|word| word.contains('.'));
    words.map(|word| word.parse().unwrap()).collect()
}

#[test]
fn the_cycles_beyond_a_limit_are_accounted_for() {
    let source = "fn main(a: mut [i64; n], k: i64) { for i in k..n { a[i] = a[i - k] * a[i]; } }";
    let row = &Program::new(source).profile("a=random:4000 k=1")["loops"][0];
    let pace = assert_row(row, 3999, "memory order");
    let [total, ref parts @ ..] = figures_of(row)[..] else {
        panic!("{row}");
    };
    assert!((total - pace).abs() < 0.01, "{row}");
    assert!((parts.iter().sum::<f64>() - pace).abs() < 0.03, "{row}");
    // One iteration in eight waits 60 cycles for a new line.
    let (before_misses, _) = row["limit"]
        .as_str()
        .unwrap()
        .split_once(" for cache misses")
        .unwrap();
    let misses: f64 = before_misses.rsplit(' ').next().unwrap().parse().unwrap();
    assert!((misses - 60.0 / 8.0).abs() < 0.5, "{row}");
}

#[test]
fn lanes_explain_a_pace_below_the_recurrences() {
    let source = "fn main(m: [f64; r, c], y: mut [f64; r]) {
        par(4) for i in 0..r { y[i] = loop sum = 0.0 for j in 0..c { sum + m[i, j] }; }
    }";
    let profile = Program::new(source).profile(&format!(
        "m=random:8x500 --set memory.model=fixed {AS_WRITTEN}"
    ));
    let row = &profile["loops"][1];
    assert!(assert_row(row, 4000, "a recurrence") < 1.05);
    let [overlap, each] = figures_of(row)[..] else {
        panic!("{row}");
    };
    assert!(
        (overlap - 4.0).abs() < 0.05 && (each - 4.0).abs() < 0.1,
        "{row}"
    );
}

#[test]
fn a_while_loop_counts_its_iterations() {
    let source = "fn main(start: i64) -> i64 {
        let (_, steps) = loop (n, steps) = (start, 0) while n != 1 {
            (if n % 2 == 0 { n / 2 } else { 3 * n + 1 }, steps + 1)
        };
        steps
    }";
    for level in ["", "-O0"] {
        assert_row(
            &Program::new(source).profile(&format!("start=27 {level}"))["loops"][0],
            111,
            "a recurrence",
        );
    }
}

#[test]
fn energy_is_events_times_the_fabrics_costs() {
    let keys = [
        "basic",
        "integer_multiply",
        "float_add",
        "divide",
        "token",
        "hop",
        "scratchpad",
    ];
    let free = keys.map(|key| format!("--set energy.{key}_fj=0")).join(" ");
    let profile = Program::new(DOT).profile(&format!(
        "a=random:80 b=random:80 {free} --set energy.memory_byte_fj=1000 \
         --set energy.leakage_nw=0 --unmapped"
    ));
    // 80 multiplications of 64 bits, 160 accesses, and 20 lines of 64 bytes.
    assert_eq!(profile["energy_pj"], 1184.0 + 160.0 * 20.0 + 20.0 * 64.0);
}

#[test]
fn a_line_that_is_written_back_costs_energy() {
    let source = "fn main(a: mut [i64; n]) { for i in 0..n { a[i] = i; } }";
    let words = "a=zeros:800 -Os --set cache.bytes=512 --set energy.memory_byte_fj=1000";
    let profile = Program::new(source).profile(words);
    // All 100 lines are filled, and all but the 8 that the cache holds are written back.
    assert_eq!(profile["energy_parts_pj"]["memory"], (100.0 + 92.0) * 64.0);
    assert_eq!(profile["energy_parts_pj"]["flush"], 8.0 * 64.0);
}

#[test]
fn arrays_say_where_they_live() {
    let source = "const T: [i64; 4] = [3, 1, 4, 1];\n\
                  fn main(a: [i64]) -> i64 { loop s = 0 for x in a { s + T[x & 3] } }";
    let arrays = &Program::new(source).profile("a=random:10")["arrays"];
    assert_eq!(
        arrays[0],
        json!({"name": "a", "lives": "memory", "place": "memory"})
    );
    assert_eq!(arrays[1]["lives"], "scratchpad");
}

#[test]
fn observing_changes_nothing() {
    let program = Program::new(GATHER);
    let recovered = "--soft-error 150 --checkpoint-every 40";
    for flags in [
        "",
        "--jitter 3",
        "--engine jit",
        "--unmapped",
        "--max-cycles 120",
        recovered,
    ] {
        let words = format!("a=random:100 at=random:200 --on-exception supply=1 {flags}");
        let observed = format!("{words} --profile --vcd {}", program.path("w.vcd"));
        let [plain, observed] = [words, observed].map(|words| program.run(&words));
        for key in [
            "status", "result", "cycles", "firings", "supplied", "recovery",
        ] {
            assert_eq!(plain[key], observed[key], "{key} with {flags}");
        }
        assert_eq!(
            observed["profile"]["cycles"], plain["cycles"]["total"],
            "{flags}"
        );
    }
}

/// The interpreter probes every operator in every cycle, and the vector engine counts as it runs.
#[test]
fn every_engine_gives_the_same_profile_and_waveform() {
    let product = "fn main(a: [f64; n, p], b: [f64; p, m], c: mut [f64; n, m]) {
        for i in 0..n { for j in 0..m {
            c[i, j] = loop sum = 0.0 for k in 0..p { sum + a[i, k] * b[k, j] };
        } }
    }";
    let histogram = "fn main(at: [i32], bins: mut [i32]) {
        for i in at { if bins[i] < 9 { bins[i] += 1; } }
    }";
    for (source, words) in [
        (product, "a=random:20x30 b=random:30x25"),
        (product, "a=random:9x10 b=random:10x11 --fabric tiled"),
        (histogram, "at=random:900 bins=zeros:100"),
        (GATHER, "a=random:100 at=random:400 --on-exception supply=1"),
    ] {
        let program = Program::new(source);
        let waveform = program.path("w.vcd");
        let observe =
            |flags: &str| program.run(&format!("{words} --profile {flags}"))["profile"].take();
        let probed = observe(&format!("--engine interpreter --vcd {waveform}"));
        let probed_waveform = std::fs::read(&waveform).unwrap();
        assert!(probed["cycles"].as_u64().unwrap() > 300, "{words}");
        assert_eq!(observe("--engine auto"), probed, "{words}");
        assert_eq!(
            observe(&format!("--engine jit --vcd {waveform}")),
            probed,
            "{words}"
        );
        assert!(
            std::fs::read(&waveform).unwrap() == probed_waveform,
            "{words}"
        );
    }
}

#[test]
fn a_resumed_run_is_profiled_from_its_snapshot() {
    let program = Program::new(DOT);
    let snapshot = program.path("half.csas");
    let first = program.run(&format!(
        "a=random:500 b=random:500 --profile --extract-at 900 --snapshot {snapshot}"
    ));
    let second = csa_json(&["resume", &snapshot, "--profile"]);
    let sum = |pointer: &str| {
        [&first, &second]
            .iter()
            .map(|run| run.pointer(pointer).unwrap().as_u64().unwrap())
            .sum::<u64>()
    };
    assert_eq!(sum("/profile/memory/accesses"), 1000);
    assert_eq!(sum("/profile/cycles"), second["cycles"]["total"]);
}

/// Each signal's changes by its name, and the last time.
fn read_waveform(text: &str) -> (BTreeMap<String, Vec<(u64, String)>>, u64) {
    let mut names = BTreeMap::new();
    let mut changes = BTreeMap::<_, Vec<_>>::new();
    let mut time = 0;
    for line in text.lines() {
        let (value, code) = match line.split(' ').collect::<Vec<_>>()[..] {
            ["$var", _, _, code, name, "$end"] => {
                assert!(
                    name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'),
                    "{name}"
                );
                assert_eq!(names.insert(code, name), None);
                continue;
            }
            [word, ..] if word.starts_with('$') && word != "$var" => continue,
            [word] if word.starts_with('#') => {
                time = word[1..].parse().unwrap();
                continue;
            }
            [word] => word.split_at(1),
            [value, code] => (&value[1..], code),
            _ => panic!("{line}"),
        };
        changes
            .entry(names[code].to_owned())
            .or_default()
            .push((time, value.to_owned()));
    }
    (changes, time)
}

#[test]
fn a_waveform_holds_every_firing_and_value() {
    let program = Program::new(&DOT.replace("b[i]\n", "b[i] // $end \"ö\" </script>\n"));
    let path = program.path("w.vcd");
    let answer = program.run(&format!(
        "a=[1,2,3] b=[4,5,6.5] --set memory.banks=1 --vcd {path}"
    ));
    let text = std::fs::read_to_string(path).unwrap();
    assert!(text.contains("$scope module loop0_line2 $end"), "{text}");
    let (changes, end) = read_waveform(&text);
    assert_eq!(answer["cycles"]["total"], end);
    let values = |start: &str| {
        let found = changes
            .iter()
            .find(|(name, _)| name.starts_with(start) && name.ends_with("_value"));
        found
            .unwrap_or_else(|| panic!("{start} in {text}"))
            .1
            .iter()
            .map(|(_, value)| value.as_str())
            .collect::<Vec<_>>()
    };
    assert_eq!(values("line3_load_stream_f64_b_i"), ["4.0", "5.0", "6.5"]);
    assert_eq!(values("line3_mul_f64_a_i_b_i"), ["4.0", "10.0", "19.5"]);
    let pulses = changes
        .iter()
        .filter(|(name, _)| name.ends_with("_fires"))
        .flat_map(|(_, changes)| changes.windows(2));
    let high: u64 = pulses
        .filter(|pair| pair[0].1 == "1")
        .map(|pair| pair[1].0 - pair[0].0)
        .sum();
    assert_eq!(answer["firings"], high);
}

#[test]
fn a_waveform_replaces_no_program_and_needs_a_folder() {
    let program = Program::new(DOT);
    for name in ["p.csa", "missing/w.vcd"] {
        let answer = program.run(&format!("a=[1] b=[2] --vcd {}", program.path(name)));
        assert_eq!(answer["diagnostics"][0]["code"], "cannot-write");
    }
    assert_eq!(std::fs::read_to_string(program.path("p.csa")).unwrap(), DOT);
}

#[test]
fn an_exception_at_a_port_names_the_port() {
    let program = Program::new("fn main(a: [i64], i: i64) -> i64 { a[i] }");
    let output = csa(&[
        "run",
        &program.path("p.csa"),
        "a=[1]",
        "i=5",
        "--set",
        "memory.ports=1",
    ]);
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(message.contains("at the west port of row "), "{message}");
}

#[test]
fn lanes_that_add_to_one_element_wait_for_the_adder_and_not_for_misses() {
    let source =
        "fn main(a: [f64; n], y: mut [f64]) { par(8) for i in 0..n { atomic_add(y, 0, a[i]); } }";
    let profile = Program::new(source).profile("a=random:4000 y=[0] --set memory.model=fixed");
    let row = &profile["loops"][0];
    assert!(assert_row(row, 4000, "float atomics") >= 4.0);
    assert!(!row["limit"].to_string().contains("misses"), "{row}");
}

#[test]
fn inner_loops_beside_a_slower_recurrence_are_not_the_limit() {
    let source = "fn main(n: i64, x: mut [i64; t], y: mut [i64; t]) -> i64 {
        loop c = 1 for k in 0..t {
            x[k] = loop h = k for i in 0..n { h + i };
            y[k] = loop h = k for i in 0..n { h ^ i };
            (c * 3 % (1001 + n) + k) % (997 + n) % (991 + n)
        }
    }";
    let program = Program::new(source);
    for n in [14, 35] {
        let profile = program.profile(&format!("n={n} x=zeros:200 -Os"));
        assert_row(
            &profile["loops"][0],
            200,
            "a recurrence through the remainder",
        );
    }
}

#[test]
fn loops_that_take_turns_each_name_the_other() {
    let source = "fn main(a: mut [i64; n], b: mut [i64; n]) {
        for _ in 0..20 {
            for i in 0..n { b[i] = a[n - 1 - i] + 1; }
            for i in 0..n { a[i] = b[n - 1 - i] + 1; }
        }
    }";
    let loops = &Program::new(source).profile("a=zeros:200 -Os")["loops"];
    assert!(
        loops[0]["limit"]
            .to_string()
            .contains("in the other inner loops"),
        "{loops}"
    );
    assert_row(&loops[1], 4000, "the loop at line 4");
    assert_row(&loops[2], 4000, "the loop at line 3");
}
