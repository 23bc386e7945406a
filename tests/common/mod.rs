//! Calls the `csa` binary from the top of the checkout.

use std::process::{Command, Output};

pub fn csa(words: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_csa"))
        .args(words)
        .output()
        .unwrap()
}

pub fn csa_json(words: &[&str]) -> serde_json::Value {
    let output = csa(&[words, &["--json"]].concat());
    let problem = || {
        format!(
            "csa {}: {}",
            words.join(" "),
            String::from_utf8_lossy(&output.stderr)
        )
    };
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", problem()))
}
