//! The `csa` binary, used from outside as a person or a script would.

mod arguments;
mod c_files;
#[cfg(all(target_os = "linux", target_env = "gnu", target_arch = "x86_64"))]
mod c_library;
#[cfg(unix)]
mod clashes;
mod commands;
mod encodings;
mod evaluation;
mod fast_math;
mod files;
mod hints;
mod install;
#[cfg(unix)]
mod limits;
mod net;
mod notices;
mod numpy;
mod other_tools;
mod outputs;
mod passes;
mod plots;
mod replay;
#[cfg(target_os = "linux")]
mod signals;
mod sweeps;
mod tables;
mod traces;

use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

/// A temporary folder that holds the program `p.csa`. Every command runs in it.
struct Project(TempDir);

impl Project {
    fn new(source: &str) -> Project {
        let project = Project(tempfile::tempdir().unwrap());
        project.write("p.csa", source);
        project
    }

    /// Makes a project whose program returns its one argument, `a`.
    fn echo(ty: &str) -> Project {
        Project::new(&format!("fn main(a: {ty}) -> {ty} {{ a }}"))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Project {
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_csa"));
        command
            .current_dir(self.0.path())
            .args(words.split_whitespace());
        command
    }

    fn csa(&self, words: &str) -> Output {
        self.command(words).output().unwrap()
    }

    /// Runs a command with `--json`, and parses what it prints.
    fn json(&self, words: &str) -> Value {
        serde_json::from_slice(&self.csa(&format!("{words} --json")).stdout).unwrap()
    }

    /// Returns the JSON of `csa eval p.csa`, which must end with `status` and its exit code.
    #[track_caller]
    fn eval(&self, words: &str, status: &str) -> Value {
        let output = self.csa(&format!("eval p.csa --json {words}"));
        assert_eq!(text(&output.stderr), "");
        let answer: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(answer["status"], status, "{words}: {answer}");
        let exit_code = match status {
            "ok" => 0,
            "error" => 1,
            "exception" => 3,
            _ => panic!("`eval` has no status `{status}`"),
        };
        assert_eq!(output.status.code(), Some(exit_code), "{words}");
        answer
    }

    /// Returns the result of `csa eval p.csa`, which must succeed.
    #[track_caller]
    fn result(&self, words: &str) -> Value {
        self.eval(words, "ok")["result"].take()
    }

    /// Asserts that `csa eval p.csa` fails, and that its first diagnostic has this code and has
    /// each of `mentions` in its message or notes.
    #[track_caller]
    fn refuses(&self, words: &str, code: &str, mentions: &[&str]) {
        let diagnostic = &self.eval(words, "error")["diagnostics"][0];
        assert_eq!(diagnostic["code"], code, "{words}: {diagnostic}");
        let said = format!("{} {}", diagnostic["message"], diagnostic["notes"]);
        for mention in mentions {
            assert!(
                said.contains(mention),
                "{words}: {said} should mention {mention}"
            );
        }
    }
}

fn text(bytes: &[u8]) -> &str {
    std::str::from_utf8(bytes).unwrap()
}
