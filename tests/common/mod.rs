//! Calls the `csa` binary from the top of the checkout.

use std::process::{Command, Output};

pub fn csa(words: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_csa"))
        .args(words)
        .output()
        .unwrap()
}

/// Adds `--json` to the command, and parses what it prints.
pub fn csa_json(words: &[&str]) -> serde_json::Value {
    let output = csa(&[words, &["--json"]].concat());
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| {
        let stderr = String::from_utf8_lossy(&output.stderr);
        panic!("csa {}: {stderr}", words.join(" "))
    })
}
