//! Checks on the files that a command line names.

use std::path::Path;

use crate::api::internal::Diagnostic;

/// Refuses a file whose extension says that it is compiled.
pub fn require_source(path: &Path) -> Result<(), Diagnostic> {
    let extension = path.extension().and_then(|extension| extension.to_str());
    if matches!(extension, Some("csab" | "csas" | "dfg")) {
        let message = format!("`{}` is not a program's source", path.display());
        return Err(Diagnostic::error("not-source", message).help("give the `.csa` file"));
    }
    Ok(())
}

/// Returns whether two paths lead to one existing file, through any symbolic links.
pub fn is_same_file(first: &Path, second: &Path) -> bool {
    match (first.canonicalize(), second.canonicalize()) {
        (Ok(first), Ok(second)) => first == second,
        _ => false,
    }
}
