//! `cargo install --git URL` needs no package's name.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::text;

/// Finds the manifests as `cargo install --git` does: in every folder but `target` and hidden ones.
/// `node_modules` is not in the repository, so a clone has none.
fn manifests_under(folder: &Path) -> Vec<PathBuf> {
    let mut manifests = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let entry = entry.unwrap();
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_skipped = name == "target" || name == "node_modules" || name.starts_with('.');
        if name == "Cargo.toml" {
            manifests.push(entry.path());
        } else if entry.file_type().unwrap().is_dir() && !is_skipped {
            manifests.extend(manifests_under(&entry.path()));
        }
    }
    manifests
}

/// Asks Cargo for the names of a package's binaries.
fn binaries_of(manifest: &Path) -> Vec<Value> {
    let output = Command::new(env!("CARGO"))
        .args(["metadata", "--no-deps", "--offline", "--format-version=1"])
        .arg("--manifest-path")
        .arg(manifest)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", text(&output.stderr));
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    // Cargo describes the whole workspace.
    let mut packages = metadata["packages"].as_array().unwrap().iter();
    let package = packages.find(|it| it["manifest_path"] == json!(manifest));
    let targets = package.unwrap()["targets"].as_array().unwrap();
    let binaries = targets.iter().filter(|it| it["kind"] == json!(["bin"]));
    binaries.map(|binary| binary["name"].clone()).collect()
}

#[test]
fn the_repository_has_one_binary() {
    let manifests = manifests_under(Path::new(env!("CARGO_MANIFEST_DIR")));
    let binaries: Vec<Value> = manifests.iter().flat_map(|it| binaries_of(it)).collect();
    assert_eq!(binaries, ["csa"]);
}
