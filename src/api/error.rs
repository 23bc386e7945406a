//! Errors and warnings, each with the source text that it points into.

use std::fmt;
use std::sync::Arc;

use crate::base::source::{Diagnostic, Position, Sources, render};

/// A program, an argument or a file is wrong. It displays as `csa` prints it, with source lines.
#[derive(Clone)]
pub struct Error {
    /// At least one is an error. The warnings of a wrong program are here too, but do not display.
    diagnostics: Vec<Diagnostic>,
    /// The files that the diagnostics point into, if the failed step had any.
    sources: Option<Arc<Sources>>,
}

impl Error {
    /// At least one of `diagnostics` must be an error.
    pub(super) fn new(diagnostics: Vec<Diagnostic>, sources: &Sources) -> Error {
        Error {
            diagnostics,
            sources: Some(Arc::new(sources.clone())),
        }
    }

    /// Wraps a diagnostic that needs no source text.
    pub(super) fn of(problem: Diagnostic) -> Error {
        Error {
            diagnostics: vec![problem],
            sources: None,
        }
    }

    /// The stable name of the first mistake, such as `unknown-name`. `csa explain` has a page for
    /// each name.
    pub fn code(&self) -> &str {
        self.first().code
    }

    /// The first mistake in one sentence, without source lines or advice.
    pub fn message(&self) -> &str {
        &self.first().message
    }

    /// The file, line and column of the first mistake, if it has a place. Both count from 1.
    pub fn place(&self) -> Option<(&str, usize, usize)> {
        place_of(self.first(), self.sources.as_deref()?)
    }

    pub(crate) fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    pub(crate) fn sources(&self) -> Option<&Sources> {
        self.sources.as_deref()
    }

    fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().filter(|found| found.is_error())
    }

    fn first(&self) -> &Diagnostic {
        self.errors().next().expect("one diagnostic is an error")
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let no_sources = Sources::default();
        let sources = self.sources().unwrap_or(&no_sources);
        let texts = self.errors().map(|error| render_plain(error, sources));
        f.write_str(texts.collect::<String>().trim_end())
    }
}

/// The same as `Display`, because this is what `unwrap` and `main` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Two errors are equal if they display alike.
impl PartialEq for Error {
    fn eq(&self, other: &Error) -> bool {
        self.to_string() == other.to_string()
    }
}

impl Eq for Error {}

impl std::error::Error for Error {}

/// Something in a program that is allowed, but is probably a mistake. It displays as `csa` prints
/// it, with source lines.
#[derive(Clone)]
pub struct Warning {
    diagnostic: Diagnostic,
    sources: Arc<Sources>,
}

impl Warning {
    pub(super) fn all(diagnostics: Vec<Diagnostic>, sources: &Arc<Sources>) -> Vec<Warning> {
        let wrap = |diagnostic| Warning {
            diagnostic,
            sources: Arc::clone(sources),
        };
        diagnostics.into_iter().map(wrap).collect()
    }

    /// Its stable name, which has a page in `csa explain`.
    pub fn code(&self) -> &str {
        self.diagnostic.code
    }

    /// The warning in one sentence, without source lines or advice.
    pub fn message(&self) -> &str {
        &self.diagnostic.message
    }

    /// Its file, line and column, if it has a place. Both count from 1.
    pub fn place(&self) -> Option<(&str, usize, usize)> {
        place_of(&self.diagnostic, &self.sources)
    }

    pub(crate) fn diagnostic(&self) -> &Diagnostic {
        &self.diagnostic
    }

    pub(crate) fn sources(&self) -> &Sources {
        &self.sources
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(render_plain(&self.diagnostic, &self.sources).trim_end())
    }
}

impl fmt::Debug for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

fn render_plain(diagnostic: &Diagnostic, sources: &Sources) -> String {
    let colour = false;
    render(diagnostic, sources, colour)
}

fn place_of<'a>(diagnostic: &Diagnostic, sources: &'a Sources) -> Option<(&'a str, usize, usize)> {
    let span = diagnostic.span()?;
    let Position { line, column, .. } = sources.position(span);
    Some((sources.name(span.file), line, column))
}
