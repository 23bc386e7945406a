//! The runtime services, through the library's public interface and through the binary.

mod atomics;
mod c_arguments;
mod c_streams;
mod calls;
mod cluster;
mod collectives;
mod exceptions;
mod extraction;
mod files;
mod load_store_queues;
mod narrow_streams;
mod phase_services;
mod phases;
mod printing;
mod privilege;
mod run_ahead;
mod sharing;
mod soft_errors;
mod stored;
mod tile_traffic;
mod tiles;

use std::path::PathBuf;
use std::process::Command;

use csa::{Compiler, Run};
use serde_json::Value;
use tempfile::TempDir;

/// Nested loops, streams, loads and stores that meet, and a table.
const TALLY: &str = "
const WEIGHTS: [i64] = [3, 1, 4, 1];
fn main(a: [i64], bins: mut [i64]) -> i64 {
    loop total = 0 for round in 0..2 {
        for x in a { bins[x] = bins[x] + WEIGHTS[x & 3] + round; }
        loop sum = total for b in bins { sum + b * b }
    }
}";

fn tally_input() -> Vec<i64> {
    (0..24).map(|i| i * i * 7 % 40).collect()
}

/// On a cache so small that dirty lines are evicted, with banks that conflict.
fn tally() -> Run {
    let settings = [
        ("cache.bytes", "128"),
        ("cache.ways", "2"),
        ("cache.miss_latency", "9"),
        ("memory.banks", "2"),
    ];
    let compiler = settings
        .into_iter()
        .fold(Compiler::new(), |compiler, (key, value)| {
            compiler.set(key, value)
        });
    compiler
        .compile(TALLY)
        .unwrap()
        .launch([tally_input().into(), vec![0i64; 40].into()])
        .unwrap()
}

/// The result and the bins, worked out in Rust.
fn tally_answer() -> (i64, Vec<i64>) {
    let mut total = 0;
    let mut bins = vec![0; 40];
    for round in 0..2 {
        tally_input()
            .into_iter()
            .for_each(|x| bins[x as usize] += [3, 1, 4, 1][x as usize & 3] + round);
        total += bins.iter().map(|bin| bin * bin).sum::<i64>();
    }
    (total, bins)
}

#[track_caller]
fn finish_tally(run: &mut Run) -> (i64, Vec<i64>) {
    (
        run.finish().unwrap().scalar().unwrap(),
        run.final_arguments().unwrap()[1].elements().unwrap(),
    )
}

/// Takes a few cycles for each of its `n` steps.
const CHAIN: &str = "fn main(n: i64) -> i64 { loop x = 1 for i in 0..n { x * 3 + i } }";

fn chain_answer(n: i64) -> i64 {
    (0..n).fold(1i64, |x, i| x.wrapping_mul(3).wrapping_add(i))
}

/// A folder that holds `p.csa`, and is the working folder of every command.
struct Folder(TempDir);

impl Folder {
    fn with(source: &str) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        folder.write("p.csa", source);
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_csa"));
        command
            .current_dir(self.0.path())
            .args(words.split_whitespace())
            .arg("--json");
        command
    }

    /// The JSON of a command that must end with `status` and its exit code.
    #[track_caller]
    fn csa(&self, words: &str, status: &str) -> Value {
        let output = self.command(words).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stderr), "", "{words}");
        let answer: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(answer["status"], status, "{words}: {answer}");
        let codes = [
            ("ok", 0),
            ("extracted", 0),
            ("error", 1),
            ("exception", 3),
            ("cycle-limit", 4),
            ("deadlock", 4),
        ];
        assert!(
            codes.contains(&(status, output.status.code().unwrap())),
            "{words}: {}",
            output.status
        );
        answer
    }

    #[track_caller]
    fn refuses(&self, words: &str, code: &str) {
        assert_eq!(
            self.csa(words, "error")["diagnostics"][0]["code"],
            code,
            "{words}"
        );
    }
}
