//! Names and saves snapshots, and tells the user the command that goes on from one.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::files::Files;
use super::outcome::Outcome;
use crate::api::internal::check_writable;
use crate::api::{Error, Run};

/// Writes a snapshot, and reports what the machine would spend on it.
pub fn save(run: &Run, path: &Path, outcome: &mut Outcome) -> Result<(), Error> {
    run.extract().save(path)?;
    let file = path.display().to_string();
    outcome.set_key("snapshot", file.as_str());
    let cost = report_extraction_cost(run, outcome);
    let cycle = run.cycles();
    outcome.remark(format!(
        "wrote {file} at cycle {cycle}; saving costs {cost} cycles, and reloading as many"
    ));
    Ok(())
}

/// Adds the key `extraction`, and returns the cycles that saving the run would take.
pub fn report_extraction_cost(run: &Run, outcome: &mut Outcome) -> u64 {
    let cost = run.extraction_cycles();
    let extraction = json!({"cycle": run.cycles(), "save_cycles": cost, "reload_cycles": cost});
    outcome.set_key("extraction", extraction);
    cost
}

/// Tells the user the command that goes on with what was saved.
pub fn offer_command(command: String, outcome: &mut Outcome) {
    outcome.remark(format!("to go on: {command}"));
    outcome.set_key("resume", command);
}

/// Returns a name for a snapshot that replaces no file, and that none of `files` will replace. It
/// is next to `input` if that folder can be written, and otherwise in the current folder.
pub fn unused_name(input: &Path, cycle: u64, files: &Files) -> PathBuf {
    let next_to_input = first_unused_name(input, cycle, files);
    if check_writable(&next_to_input).is_err()
        && let Some(name) = input.file_name()
    {
        return first_unused_name(Path::new(name), cycle, files);
    }
    next_to_input
}

fn first_unused_name(input: &Path, cycle: u64, files: &Files) -> PathBuf {
    let stem = input.file_stem().unwrap_or_default().display();
    let name = |attempt| match attempt {
        0 => format!("{stem}.csas"),
        1 => format!("{stem}-{cycle}.csas"),
        _ => format!("{stem}-{cycle}-{attempt}.csas"),
    };
    let mut paths = (0..=u32::MAX).map(|attempt| input.with_file_name(name(attempt)));
    // A symbolic link takes up its name even if it leads nowhere.
    let unused = paths.find(|path| path.symlink_metadata().is_err() && !files.is_output(path));
    unused.expect("no folder holds that many files")
}

/// Writes a path as one word for a shell, and so that it cannot be taken for a flag.
pub fn quote_path(path: &Path) -> String {
    let text = path.display().to_string();
    if text.starts_with('-') {
        quote(&format!("./{text}"))
    } else {
        quote(&text)
    }
}

/// Writes a text as one word for a shell.
pub fn quote(word: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "_-./=+,:@".contains(c);
    if word.chars().all(is_plain) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
