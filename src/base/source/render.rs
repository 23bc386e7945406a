//! Renders a diagnostic as text: a title, the source lines that it points at, and its helps.
//!
//! The `ariadne` crate draws the source lines. `tests/diagnostics.rs` pins the result in snapshots.

use std::fmt::Write;

use ariadne::{Color, Config, IndexType, Report, ReportKind};

use super::diagnostic::{Diagnostic, Severity};
use super::files::{Sources, Span};

/// If a label is on a longer line than this, as in generated code, no source is drawn.
const MAX_LINE_BYTES: usize = 500;

/// Returns the text of `diagnostic`, with ANSI colours if `colour` is set.
pub fn render(diagnostic: &Diagnostic, sources: &Sources, colour: bool) -> String {
    let accent = colour.then_some(match diagnostic.severity {
        Severity::Error => Color::Red,
        Severity::Warning => Color::Yellow,
    });
    let title = format!("{}[{}]:", diagnostic.severity.name(), diagnostic.code);
    let title = ariadne::Fmt::fg(title, accent);

    let mut text = format!("{title} {}\n", diagnostic.message);
    if let Some(primary) = diagnostic.span() {
        let excerpt = draw_excerpt(diagnostic, primary, sources, accent);
        text += &excerpt.unwrap_or_else(|| list_labels(diagnostic, sources));
    }
    for line in &diagnostic.trace {
        let _ = writeln!(text, "  {line}");
    }
    for help in &diagnostic.helps {
        let _ = writeln!(text, "  help: {}", help.replace('\n', "\n        "));
    }
    text
}

/// Draws the labelled source lines. Returns `None` if a line is too long, or if `ariadne` fails.
fn draw_excerpt(
    diagnostic: &Diagnostic,
    primary: Span,
    sources: &Sources,
    accent: Option<Color>,
) -> Option<String> {
    let spans = diagnostic.labels.iter().map(|label| label.span);
    if spans.clone().any(|span| is_on_a_long_line(sources, span)) {
        return None;
    }
    let file_name = |span: Span| sources.name(span.file).to_owned();
    let locate = |span: Span| (file_name(span), sources.range(span));
    let config = Config::new()
        .with_color(accent.is_some())
        .with_index_type(IndexType::Byte);
    let mut report = Report::build(ReportKind::Error, locate(primary)).with_config(config);

    // Labels go in source order, with the primary file first. Otherwise `ariadne` draws one file
    // in several pieces.
    let mut labels: Vec<_> = diagnostic.labels.iter().enumerate().collect();
    labels.sort_by_key(|(_, label)| {
        let is_in_another_file = label.span.file != primary.file;
        (is_in_another_file, label.span.file, label.span.start)
    });
    for (index, label) in labels {
        let mut drawn = ariadne::Label::new(locate(label.span)).with_message(&label.text);
        if let Some(accent) = accent {
            let is_primary = index == 0;
            drawn = drawn.with_color(if is_primary { accent } else { Color::Blue });
        }
        report.add_label(drawn);
    }

    let files = ariadne::sources(spans.map(|span| (file_name(span), sources.text(span.file))));
    let mut bytes = Vec::new();
    report.finish().write(files, &mut bytes).ok()?;

    // The first line is the title that `ariadne` writes, and `render` has written its own.
    let mut excerpt = String::new();
    for line in String::from_utf8_lossy(&bytes).lines().skip(1) {
        excerpt += line.trim_end();
        excerpt.push('\n');
    }
    Some(excerpt)
}

fn is_on_a_long_line(sources: &Sources, span: Span) -> bool {
    let text = sources.text(span.file);
    let range = sources.range(span);
    let first_line_start = text[..range.start]
        .rfind('\n')
        .map_or(0, |newline| newline + 1);
    let last_line_end = text[range.end..]
        .find('\n')
        .map_or(text.len(), |newline| range.end + newline);
    text[first_line_start..last_line_end]
        .lines()
        .any(|line| line.len() > MAX_LINE_BYTES)
}

/// Lists each label with its position, and without the source.
fn list_labels(diagnostic: &Diagnostic, sources: &Sources) -> String {
    diagnostic
        .labels
        .iter()
        .map(|label| format!("  at {}: {}\n", sources.position(label.span), label.text))
        .collect()
}
