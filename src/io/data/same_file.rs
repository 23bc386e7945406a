//! Decides whether two paths name one file, which need not exist yet.

use std::path::{Path, PathBuf};

use super::replace::{folder_of, follow_links, is_stream};

/// Returns whether a write to `output` would replace the file at `other`, or one of its hard links.
/// A pipe or a device is never replaced, so it can take any number of outputs.
pub fn would_replace(output: &Path, other: &Path) -> bool {
    !is_stream(output) && (is_same_path(output, other) || are_hard_links(output, other))
}

/// Returns whether two paths are equal once `.`, `..` and symbolic links are resolved.
pub(super) fn is_same_path(first: &Path, second: &Path) -> bool {
    resolve(first) == resolve(second)
}

fn resolve(path: &Path) -> PathBuf {
    let path = follow_links(path);
    match (folder_of(&path).canonicalize(), path.file_name()) {
        (Ok(folder), Some(name)) => folder.join(name),
        // No file can be written there.
        _ => path,
    }
}

#[cfg(unix)]
fn are_hard_links(first: &Path, second: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;

    match (first.metadata(), second.metadata()) {
        (Ok(first), Ok(second)) => first.dev() == second.dev() && first.ino() == second.ino(),
        _ => false,
    }
}

#[cfg(not(unix))]
fn are_hard_links(_: &Path, _: &Path) -> bool {
    false
}
