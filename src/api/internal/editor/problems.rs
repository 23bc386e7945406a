//! Gives the diagnostics of `csa check`, each at a place that an editor can show.

use super::document::{Document, Location, Refusal};
use super::files::Files;
use super::lines::Range;
use super::workspace::Workspace;
use crate::api::pipeline::front::{self, FrontOptions};
use crate::base::source::Diagnostic;

#[derive(Clone, PartialEq)]
pub struct Problem {
    pub location: Location,
    pub is_error: bool,
    pub code: &'static str,
    pub message: String,
    pub helps: Vec<String>,
    /// The remarks that `csa check` draws under the source.
    pub labels: Vec<(Location, String)>,
}

#[derive(Default)]
pub struct Report {
    /// Those of the document, and those of the files that it imports.
    pub problems: Vec<Problem>,
    /// The other files that the report depends on. Some may not exist.
    pub imported: Vec<Document>,
}

pub fn check(workspace: &Workspace, document: &Document) -> Result<Report, Refusal> {
    let mut diagnostics = Vec::new();
    let (files, ()) = Files::load(workspace, document, |root, imports, sources| {
        let options = FrontOptions::default();
        front::check_with_imports(root, imports, &options, sources, &mut diagnostics);
    })?;
    let locate = |diagnostic| locate(diagnostic, &files, document);
    Ok(Report {
        problems: diagnostics.into_iter().map(locate).collect(),
        imported: files.imported,
    })
}

/// A diagnostic goes at its first label in the user's own text, or else at the start of `root`.
fn locate(diagnostic: Diagnostic, files: &Files, root: &Document) -> Problem {
    let is_error = diagnostic.is_error();
    let labels = diagnostic.labels.into_iter();
    let labels: Vec<_> = labels
        .map(|it| (files.location(it.span), it.text))
        .collect();
    let mut locations = labels.iter().map(|(location, _)| location);
    let own = locations.find(|it| !matches!(it.document, Document::Library(_)));
    let location = own.cloned().unwrap_or_else(|| Location {
        document: root.clone(),
        range: Range::default(),
    });
    Problem {
        location,
        is_error,
        code: diagnostic.code,
        message: diagnostic.message,
        helps: diagnostic.helps,
        labels,
    }
}
