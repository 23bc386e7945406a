//! `--engine verilator` must report all that the interpreter does, down to the cycle.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use pretty_assertions::assert_eq;
use serde_json::Value;

use crate::common::{csa, csa_json};
use crate::{PROGRAMS, is_installed};

/// Returns the JSON of a run, without its times.
fn report(words: &[&str], engine: &str) -> Value {
    let flags = ["--set", "memory.model=fixed", "--engine", engine];
    let mut report = csa_json(&[&["run"], words, &flags].concat());
    assert_ne!(report["status"], "error", "{words:?}: {report:#}");
    report.as_object_mut().unwrap().remove("seconds").unwrap();
    if report["status"] == "deadlock" {
        // Only the emulator can say what each operator waits for.
        report["diagnostics"].take();
    }
    report
}

/// Returns the status that both engines give.
fn compare(words: &[&str]) -> String {
    let expected = report(words, "interpreter");
    assert_eq!(expected, report(words, "verilator"), "{words:?}");
    expected["status"].as_str().unwrap().to_owned()
}

/// Compares each `// run: ARGUMENTS` of a program, and returns their statuses.
fn compare_cases(program: &str, flags: &[&str]) -> Vec<String> {
    let text = fs::read_to_string(program).unwrap();
    let cases = text.lines().filter_map(|it| it.strip_prefix("// run: "));
    let compare_case = |case: &str| {
        let arguments: Vec<&str> = case.split(' ').collect();
        compare(&[&[program], &arguments[..], flags].concat())
    };
    cases.map(compare_case).collect()
}

#[test]
fn loops_and_load_store_queues_have_the_interpreters_timing() {
    if is_installed("verilator") {
        let statuses = compare_cases(PROGRAMS[0], &[]);
        assert_eq!(statuses, ["ok", "ok", "exception", "exception"]);
    }
}

#[test]
fn streams_atomics_and_prints_have_the_interpreters_timing() {
    if is_installed("verilator") {
        let statuses = compare_cases(PROGRAMS[1], &[]);
        assert_eq!(statuses, ["ok", "ok", "exception", "cycle-limit"]);
    }
}

#[test]
fn phases_have_the_interpreters_timing() {
    if is_installed("verilator") {
        let statuses = compare_cases(PROGRAMS[2], &[]);
        let expected = "ok ok exception exception ok cycle-limit";
        assert_eq!(statuses.join(" "), expected);
    }
}

#[test]
fn the_three_programs_have_every_operator_but_the_clusters() {
    let mut found = BTreeSet::new();
    for program in PROGRAMS {
        let flags = ["--emit", "graph", "--set", "memory.model=fixed"];
        let graph = csa(&[&["build", program], &flags[..]].concat()).stdout;
        for line in String::from_utf8(graph).unwrap().lines() {
            let operator = line.split(" = ").nth(1).unwrap_or_default();
            found.insert(operator.split(['.', '(']).next().unwrap().to_owned());
        }
    }
    // These are the operators of `docs/fabric.md`, with `add` for all arithmetic.
    let all = "pick switch select carry repeat hold all result keep next seq stride reduce scan \
               ahead cursor dispatch add check load store atomic load_stream store_stream \
               quiet_load quiet_load_stream packed_load_stream packed_store_stream fence buffer \
               print eprint message queued_load queued_store announce";
    let missing: Vec<&str> = all.split(' ').filter(|&it| !found.contains(it)).collect();
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
#[ignore = "it builds fifteen designs"]
fn the_timing_is_the_same_on_other_fabrics() {
    let settings = [
        "--set queues.word=8 --set queues.bit=8 --set memory.in_flight=1 --set memory.latency=1",
        "--set latency.basic=2 --set latency.float_add=9 --set latency.scratchpad=1",
        "--set load_store_queues.entries=2 --set memory.in_flight=3 --set exception.drain_cycles=2",
        "--fabric small --set tracks.hops_per_cycle=1 --set configuration.bits_per_cycle=7",
        "--unmapped",
    ];
    for flags in settings {
        for program in PROGRAMS {
            compare_cases(program, &Vec::from_iter(flags.split(' ')));
        }
    }
}

/// Returns the files of expected values in a folder of the conformance suite.
fn sheets_of(folder: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new("../shared/suite").join(folder)).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path().canonicalize().unwrap());
    let is_sheet = |path: &PathBuf| path.extension().is_some_and(|it| it == "json");
    BTreeSet::from_iter(paths.filter(is_sheet))
        .into_iter()
        .collect()
}

#[test]
#[ignore = "it needs the conformance suite beside the checkout, and builds 38 large designs"]
fn the_kernels_and_programs_of_the_suite_have_the_interpreters_timing() {
    let scratch = tempfile::tempdir().unwrap();
    let arguments = scratch.path().join("arguments.json");
    for sheet in [sheets_of("kernels"), sheets_of("programs")].concat() {
        let program = sheet.with_extension("csa");
        let folder = format!("=@{}/", sheet.parent().unwrap().display());
        let expected: Value = serde_json::from_slice(&fs::read(&sheet).unwrap()).unwrap();
        for case in expected["cases"].as_array().unwrap() {
            let given = case.get("args").map_or("{}".to_owned(), Value::to_string);
            fs::write(&arguments, given).unwrap();
            // The files that a case names lie beside its program.
            let flags = case["argv"].as_array().into_iter().flatten();
            let flags = flags.map(|flag| flag.as_str().unwrap().replace("=@", &folder));
            let flags: Vec<String> = flags.collect();
            let mut words = vec![program.to_str().unwrap(), "--args"];
            words.push(arguments.to_str().unwrap());
            words.extend(flags.iter().map(String::as_str));
            compare(&words);
        }
    }
}

fn refusal(words: &[&str]) -> String {
    let report = csa_json(&[words, &["--engine", "verilator"]].concat());
    let diagnostic = &report["diagnostics"][0];
    assert_eq!(diagnostic["code"], "no-verilog", "{words:?}: {report:#}");
    diagnostic["message"].as_str().unwrap().to_owned()
}

#[test]
fn a_flag_that_needs_the_emulator_is_named() {
    let run = ["run", "examples/dot.csa", "x=[1]", "y=[2]"];
    for flag in [
        "--profile",
        "--jitter=1",
        "--nodes=2",
        "--extract-at=3",
        "--soft-error=3",
        "--on-exception=supply=1",
    ] {
        let name = flag.split('=').next().unwrap();
        assert!(refusal(&[&run[..], &[flag]].concat()).contains(name));
    }
    assert!(refusal(&["resume", "half.csas"]).contains("csa resume"));
}

#[test]
fn a_cache_and_tiles_are_refused() {
    if is_installed("verilator") {
        let run = ["run", "examples/dot.csa", "x=[1]", "y=[2]"];
        assert!(refusal(&run).contains("`fixed` memory model"));
        assert!(refusal(&[&run[..], &["--fabric=tiled"]].concat()).contains("one tile"));
    }
}

#[test]
fn without_verilator_the_message_says_what_to_install() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_csa"));
    command.args(["run", "examples/dot.csa", "--engine", "verilator"]);
    let output = command.env("PATH", "").output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(message.contains("apt install verilator"), "{message}");
}

/// Returns a command that simulates a small program, with all its files under `scratch`.
fn simulation_in(scratch: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_csa"));
    command.args(["run", "examples/dot.csa", "x=[1,2]", "y=[3,4]"]);
    command.args(["--engine=verilator", "--set=memory.model=fixed"]);
    command
        .env("XDG_CACHE_HOME", scratch)
        .env("TMPDIR", scratch);
    command
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "it builds a design twice"]
fn a_damaged_simulator_in_the_cache_is_built_again() {
    let scratch = tempfile::tempdir().unwrap();
    let run = || simulation_in(scratch.path()).output().unwrap().stdout;
    assert_eq!(run(), b"result = 11.0\n");
    let mut entries = fs::read_dir(scratch.path().join("csa/verilator")).unwrap();
    let entry = entries.next().unwrap().unwrap().path();
    fs::write(entry.join("simulation"), "").unwrap();
    assert_eq!(run(), b"result = 11.0\n");
}

#[test]
#[cfg(target_os = "linux")]
fn a_signal_ends_the_build() {
    use std::os::unix::process::ExitStatusExt;
    if !is_installed("verilator") {
        return;
    }
    let scratch = tempfile::tempdir().unwrap();
    let cache = scratch.path().join("csa/verilator");
    let mut process = simulation_in(scratch.path()).spawn().unwrap();
    while !cache.exists() && process.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    let kill = format!("kill -TERM {}", process.id());
    Command::new("sh").args(["-c", &kill]).status().unwrap();
    assert_eq!(process.wait().unwrap().signal(), Some(15));

    let entry = fs::read_dir(cache).unwrap().next().unwrap().unwrap();
    assert!(!entry.path().join("simulation").exists());
}
