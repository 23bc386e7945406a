//! What C programs print to `stdout` and `stderr` is the same however they are run.

use std::io::Read;

use csa::Stop;

use super::printing::{WAYS, text_command};
use super::*;

/// It spells `é` with two pieces, writes a byte that is no UTF-8, and ends neither last line.
const STREAMS: &str = r#"#include <stdio.h>
int report(int n) {
    for (int i = 0; i < 2; i++) {
        printf("%c%c %-4.1f|\n", 0xc3, 0xa9, i + 0.25);
        fprintf(stderr, "step %#x\n", i + 10);
    }
    printf("%cend", 0xff);
    fprintf(stderr, "done");
    return 6 / n;
}"#;

const OUTPUT: &str = "é 0.2 |\né 1.2 |\n\u{fffd}end";
const ERRORS: &str = "step 0xa\nstep 0xb\ndone";

fn folder() -> Folder {
    let folder = Folder::with("");
    folder.write("p.c", STREAMS);
    folder
}

fn compiler() -> Compiler {
    Compiler::new().entry("report")
}

#[track_caller]
fn check_streams(answer: &Value, way: &str) {
    assert_eq!(answer["printed"], OUTPUT, "{way}");
    assert_eq!(answer["printed_to_stderr"], ERRORS, "{way}");
}

#[test]
fn both_streams_are_whole_at_the_end_and_at_an_exception() {
    let folder = folder();
    for way in WAYS {
        for (n, status) in [(2, "ok"), (0, "exception")] {
            let answer = folder.csa(&format!("{way} p.c --entry report n={n}"), status);
            check_streams(&answer, way);
        }
    }
}

#[test]
fn graphs_clusters_and_roll_backs_have_both_streams() {
    let folder = folder();
    let graph = folder.csa("build p.c --entry report --emit graph", "ok");
    folder.write("p.dfg", graph["text"].as_str().unwrap());
    check_streams(&folder.csa("run p.dfg n=2", "ok"), "a graph");

    folder.csa("build p.c --entry report", "ok");
    let cluster = folder.csa("run p.csab n=2 --nodes 2", "ok");
    check_streams(&cluster["nodes"][1], "a cluster");

    let cycles = &folder.csa("run p.csab n=2", "ok")["cycles"];
    let flip = cycles["total"].as_u64().unwrap() - 20;
    let words = format!("run p.csab n=2 --checkpoint-every 10000 --soft-error {flip}");
    let recovered = folder.csa(&words, "ok");
    assert_eq!(recovered["recovery"]["rollbacks"], 1);
    check_streams(&recovered, "a roll-back");
}

#[test]
fn a_snapshot_in_any_cycle_loses_no_byte() {
    let configuration = compiler().compile_file(folder().path("p.c")).unwrap();
    let mut run = configuration.launch([2i32.into()]).unwrap();
    let mut output = String::new();
    // Standard error is never taken on the way, so the snapshots must hold all of it.
    while run.step(1) != Stop::Finished {
        output += &run.take_printed();
        run = run.extract().resume().unwrap();
    }
    assert_eq!(output + &run.take_printed(), OUTPUT);
    assert_eq!(run.take_printed_to_stderr(), ERRORS);
}

#[test]
fn an_evaluation_gives_both_streams() {
    let program = compiler().analyse_file(folder().path("p.c")).unwrap();
    let results = program.eval([2i32.into()]).unwrap();
    assert_eq!(results.printed, OUTPUT);
    assert_eq!(results.printed_to_stderr, ERRORS);
}

#[test]
fn as_text_the_lines_keep_their_order_and_the_result_has_its_own() {
    let folder = folder();
    let words = "eval p.c --entry report n=2";
    let apart = text_command(&folder, words).output().unwrap();
    assert_eq!(apart.stdout, format!("{OUTPUT}\nresult = 3\n").as_bytes());
    assert_eq!(apart.stderr, format!("{ERRORS}\n").as_bytes());

    let (mut reader, writer) = std::io::pipe().unwrap();
    let mut command = text_command(&folder, words);
    command.stdout(writer.try_clone().unwrap()).stderr(writer);
    assert!(command.status().unwrap().success());
    drop(command);
    let mut together = String::new();
    reader.read_to_string(&mut together).unwrap();
    let lines = "é 0.2 |\nstep 0xa\né 1.2 |\nstep 0xb\n";
    assert!(together.starts_with(lines), "{together}");
}
