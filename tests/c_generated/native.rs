//! Builds programs with the C compiler, many in one file, and runs each in a process of its own.

use std::process::Command;

use crate::program::{HEADERS, Program};

/// The build that defines what a program means.
pub const REFERENCE: &str = "-O0";
pub const SANITISED: &str =
    "-O0 -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all";

/// Follows each program's output with a form feed, its wait status and another form feed.
const DRIVER: &str = r#"
#include <sys/wait.h>
#include <unistd.h>
static void run(int (*program)(void)) {
    int status;
    if (fork() == 0) {
        alarm(20);
        exit(program());
    }
    wait(&status);
    printf("\f%d\f", WIFEXITED(status) ? WEXITSTATUS(status) : -1);
    fflush(stdout);
}
"#;

#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub printed: String,
    pub result: i64,
}

/// The error is what the compiler, or a sanitiser, has said.
pub fn run(programs: &[Program], flags: &str) -> Result<Vec<Outcome>, String> {
    let mut text = format!("{HEADERS}{DRIVER}");
    let mut calls = String::new();
    for (number, program) in programs.iter().enumerate() {
        text += &program.with_prefix(&format!("p{number}_"));
        calls += &format!("run(p{number}_main);\n");
    }
    text += &format!("int main(void) {{\n{calls}}}\n");

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("batch.c"), text).unwrap();
    let build = Command::new("cc")
        .args([
            "-w",
            "-fwrapv",
            "-ffp-contract=off",
            "batch.c",
            "-o",
            "batch",
            "-lm",
        ])
        .args(flags.split(' '))
        .current_dir(folder.path())
        .output()
        .unwrap();
    if !build.status.success() {
        return Err(String::from_utf8_lossy(&build.stderr).into_owned());
    }
    let output = Command::new(folder.path().join("batch"))
        .env(
            "ASAN_OPTIONS",
            "detect_leaks=0:detect_stack_use_after_return=1",
        )
        .output()
        .unwrap();
    if !output.stderr.is_empty() {
        return Err(String::from_utf8_lossy(&output.stderr).into_owned());
    }
    let printed = String::from_utf8(output.stdout).unwrap();
    let fields: Vec<&str> = printed.split('\x0c').collect();
    let outcomes = fields.chunks_exact(2).map(|pair| Outcome {
        printed: pair[0].to_string(),
        result: pair[1].parse().unwrap(),
    });
    Ok(outcomes.collect())
}
