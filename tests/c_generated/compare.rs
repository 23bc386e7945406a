//! Compares `csa` with the C compiler on one program, and shrinks a program on which they differ.

use std::process::Command;

use serde_json::Value;

use crate::native::{self, Outcome};
use crate::program::Program;

pub struct Difference {
    /// The same for differences that are likely to have one cause.
    pub kind: String,
    pub details: String,
}

/// `way` is a command of `csa` with its flags.
pub fn difference(program: &Program, way: &str, wanted: &Outcome) -> Option<Difference> {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("program.c");
    std::fs::write(&file, program.text()).unwrap();
    let binary = std::env::var("CSA_BINARY").unwrap_or(env!("CARGO_BIN_EXE_csa").to_string());
    // A loop that is compiled wrongly may never end.
    let output = Command::new("timeout")
        .args(["--signal=KILL", "30", &binary])
        .args(way.split(' '))
        .arg(&file)
        .arg("--json")
        .output()
        .unwrap();
    let Ok(answer) = serde_json::from_slice::<Value>(&output.stdout) else {
        let stderr = String::from_utf8_lossy(&output.stderr);
        let place = stderr
            .lines()
            .find_map(|line| line.split_once("panicked at"));
        return Some(Difference {
            kind: format!("{}{}", output.status, place.map_or("", |(_, place)| place)),
            details: stderr.into_owned(),
        });
    };
    let diagnostics = answer["diagnostics"].as_array().unwrap();
    let error = diagnostics.iter().find(|it| it["severity"] == "error");
    let (kind, got) = match (answer["status"].as_str().unwrap(), error) {
        ("ok", _) if answer["printed"] == *wanted.printed && answer["result"] == wanted.result => {
            return None;
        }
        ("ok", _) => {
            let got = format!("{} after printing {}", answer["result"], answer["printed"]);
            ("wrong answer".to_string(), got)
        }
        (_, Some(error)) if way.contains("small") && error["code"] == "does-not-fit" => {
            return None;
        }
        (_, Some(error)) => (format!("error {}", error["code"]), error.to_string()),
        ("exception", _) => {
            let exception = &answer["exception"];
            (
                format!("exception {}", exception["kind"]),
                exception.to_string(),
            )
        }
        (status, _) => (status.to_string(), answer.to_string()),
    };
    let details = format!(
        "wanted {} after printing {:?}\ngot    {got}",
        wanted.result, wanted.printed
    );
    Some(Difference { kind, details })
}

/// Deletes parts of the program for as long as the sanitisers pass it and the difference stays.
pub fn shrink(mut program: Program, way: &str, mut found: Difference) -> (Program, Difference) {
    // Each try at a program that hangs would take all the time that is allowed.
    if found.kind.contains("SIGKILL") {
        return (program, found);
    }
    let mut parts = program.removable.clone();
    // Uses come after declarations, and a statement comes before the statements inside it.
    parts.sort_by_key(|part| (std::cmp::Reverse(part.end), part.start));
    for part in parts {
        let smaller = [program.without(part)];
        if smaller[0].lines == program.lines {
            continue;
        }
        if let Ok(wanted) = native::run(&smaller, native::REFERENCE)
            && let Some(still) = difference(&smaller[0], way, &wanted[0])
            && still.kind == found.kind
            && native::run(&smaller, native::SANITISED) == Ok(wanted)
        {
            [program] = smaller;
            found = still;
        }
    }
    (program, found)
}
