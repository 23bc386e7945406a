//! The folder that `--emit verilog` writes: its scripts work, and it is safe to write.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::common::{csa, csa_json};
use crate::{PROGRAMS, is_installed};

const NAMES: &str = "tests/verilog/names.csa";

fn export(program: &str) -> TempDir {
    let folder = TempDir::with_prefix("with a space").unwrap();
    let report = csa_json(&export_command(program, folder.path()));
    assert_eq!(report["status"], "ok", "{report:#}");
    folder
}

fn export_command<'a>(program: &'a str, folder: &'a Path) -> [&'a str; 7] {
    let folder = folder.to_str().unwrap();
    let model = "--set=memory.model=fixed";
    ["build", program, model, "--emit", "verilog", "-o", folder]
}

/// Runs a command in `folder`, and returns what it prints.
fn run_in(folder: &TempDir, words: &[&str]) -> String {
    let mut command = Command::new(words[0]);
    let output = command.args(&words[1..]).current_dir(folder).output();
    let output = output.unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{words:?}: {errors}");
    String::from_utf8(output.stdout).unwrap()
}

fn lint(folder: &TempDir) {
    let tops = fs::read_to_string(folder.path().join("tops.txt")).unwrap();
    let lint = ["verilator", "--lint-only", "-Wall", "-f", "design.f"];
    for top in tops.lines() {
        run_in(folder, &[&lint[..], &["--top-module", top]].concat());
    }
    let bench = "--timing --top-module csa_test_bench bench/csa_host_pkg.sv bench/csa_driver.sv \
                 bench/csa_test_bench.sv";
    let bench: Vec<&str> = bench.split(' ').collect();
    run_in(folder, &[&lint[..], &bench].concat());
}

#[test]
fn designs_and_their_test_benches_pass_the_linter() {
    if is_installed("verilator") {
        for program in PROGRAMS.into_iter().chain([NAMES]) {
            lint(&export(program));
        }
    }
}

#[test]
fn the_largest_load_store_queue_passes_the_linter() {
    let folder = tempfile::tempdir().unwrap();
    let command = export_command(PROGRAMS[0], folder.path());
    let largest = "--set=load_store_queues.entries=1024";
    assert!(csa(&[&command[..], &[largest]].concat()).status.success());
    if is_installed("verilator") {
        lint(&folder);
    }
}

#[test]
fn a_program_with_no_operators_has_a_design() {
    let scratch = tempfile::tempdir().unwrap();
    let program = scratch.path().join("empty.csa");
    fs::write(&program, "fn main() {}").unwrap();
    if is_installed("verilator") {
        lint(&export(program.to_str().unwrap()));
    }
}

#[test]
fn users_text_stays_inside_names_and_comments() {
    let folder = export(NAMES);
    let top = fs::read_to_string(folder.path().join("rtl/csa_top.sv")).unwrap();
    assert!(top.contains("input  logic [63:0] arg0_module"));
    assert!(top.contains("from tests/verilog/names.csa:5: "));
    for dangerous in ["*/", "/*", "`", "\\"] {
        assert!(!top.contains(dangerous), "{dangerous}");
    }
    assert!(top.is_ascii());
}

#[test]
fn an_export_replaces_only_an_earlier_export() {
    let earlier = export(PROGRAMS[2]);
    assert!(
        csa(&export_command(PROGRAMS[0], earlier.path()))
            .status
            .success()
    );

    for stale in [
        "rtl/csa_top_0.sv",
        "bench/csa_top_0.hex",
        "rtl/csa_fence.sv",
    ] {
        assert!(!earlier.path().join(stale).exists(), "{stale}");
    }

    let own = tempfile::tempdir().unwrap();
    fs::write(own.path().join("README.md"), "mine").unwrap();
    let report = csa_json(&export_command(NAMES, own.path()));
    assert_eq!(report["diagnostics"][0]["code"], "cannot-write");
    assert_eq!(fs::read_dir(&own).unwrap().count(), 1);
    assert_eq!(fs::read(own.path().join("README.md")).unwrap(), b"mine");
}

#[test]
#[ignore = "it builds a design twice"]
fn the_script_runs_a_saved_stimulus() {
    let folder = export(NAMES);
    let stimulus = format!("--stimulus={}/in.txt", folder.path().display());
    let arguments = "module=3 endmodule=[1,2] clock=4 --engine=verilator --set=memory.model=fixed";
    let arguments: Vec<&str> = arguments.split(' ').collect();
    let run = csa_json(&[&["run", NAMES, &stimulus], &arguments[..]].concat());
    assert_eq!(run["result"], 7);

    let report = run_in(&folder, &["sh", "verilator.sh", "in.txt"]);
    let (cycles, firings) = (&run["cycles"]["total"], &run["firings"]);
    assert!(report.contains(&format!("end finished {cycles} {firings}\n")));

    for (text, complaint) in [("design 0 1\n", "another design"), ("word 1", "malformed")] {
        fs::write(folder.path().join("bad.txt"), text).unwrap();
        let mut command = Command::new(folder.path().join("build/simulation"));
        let output = command
            .arg("+stimulus=bad.txt")
            .current_dir(&folder)
            .output();
        let printed = String::from_utf8(output.unwrap().stdout).unwrap();
        assert!(printed.contains(complaint), "{printed}");
    }
}

#[test]
#[ignore = "synthesis takes minutes"]
fn yosys_finds_no_latch_and_no_loop() {
    assert!(is_installed("yosys"));
    for program in PROGRAMS.into_iter().chain([NAMES]) {
        let sizes = run_in(&export(program), &["sh", "yosys.sh"]);
        assert!(sizes.contains("Number of cells"), "{sizes}");
    }
}
