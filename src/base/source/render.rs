//! Draws a diagnostic with the source lines that it points at.

use std::fmt::Write;

use ariadne::{Color, Config, IndexType, Report, ReportKind};

use super::{Diagnostic, Severity, Sources, Span};

/// A line longer than this, in bytes, is not drawn.
const LONGEST_LINE: usize = 500;

pub fn render(diagnostic: &Diagnostic, sources: &Sources, colour: bool) -> String {
    let accent = match diagnostic.severity {
        Severity::Error => Color::Red,
        Severity::Warning => Color::Yellow,
    };
    let title = format!("{}[{}]:", diagnostic.severity.name(), diagnostic.code);
    let title = ariadne::Fmt::fg(title, colour.then_some(accent));
    let mut text = format!("{title} {}\n", diagnostic.message);
    if let Some(place) = diagnostic.span() {
        text += &excerpt(diagnostic, place, sources, colour.then_some(accent));
    }
    for help in &diagnostic.helps {
        let _ = writeln!(text, "  help: {}", help.replace('\n', "\n        "));
    }
    text
}

fn excerpt(
    diagnostic: &Diagnostic,
    place: Span,
    sources: &Sources,
    accent: Option<Color>,
) -> String {
    if diagnostic
        .labels
        .iter()
        .any(|label| touches_a_long_line(sources, label.span))
    {
        return list_labels(diagnostic, sources);
    }
    let locate = |span: Span| (sources.name(span.file).to_owned(), sources.range(span));
    let config = Config::new()
        .with_color(accent.is_some())
        .with_index_type(IndexType::Byte);
    let mut report = Report::build(ReportKind::Error, locate(place)).with_config(config);
    // In source order, or ariadne draws the same file in several pieces.
    let mut labels: Vec<_> = diagnostic.labels.iter().enumerate().collect();
    labels.sort_by_key(|(_, label)| {
        (
            label.span.file != place.file,
            label.span.file,
            label.span.start,
        )
    });
    for (index, label) in labels {
        let mut drawn = ariadne::Label::new(locate(label.span)).with_message(&label.text);
        if let Some(accent) = accent {
            drawn = drawn.with_color(if index == 0 { accent } else { Color::Blue });
        }
        report.add_label(drawn);
    }
    let files = diagnostic.labels.iter().map(|label| label.span.file);
    let cache =
        ariadne::sources(files.map(|file| (sources.name(file).to_owned(), sources.text(file))));
    let mut bytes = Vec::new();
    if report.finish().write(cache, &mut bytes).is_err() {
        return list_labels(diagnostic, sources);
    }
    // The first line is ariadne's own title.
    String::from_utf8_lossy(&bytes)
        .lines()
        .skip(1)
        .flat_map(|line| [line.trim_end(), "\n"])
        .collect()
}

fn touches_a_long_line(sources: &Sources, span: Span) -> bool {
    let (text, range) = (sources.text(span.file), sources.range(span));
    let start = text[..range.start]
        .rfind('\n')
        .map_or(0, |newline| newline + 1);
    let end = text[range.end..]
        .find('\n')
        .map_or(text.len(), |newline| range.end + newline);
    text[start..end]
        .lines()
        .any(|line| line.len() > LONGEST_LINE)
}

fn list_labels(diagnostic: &Diagnostic, sources: &Sources) -> String {
    diagnostic
        .labels
        .iter()
        .map(|label| format!("  at {}: {}\n", sources.position(label.span), label.text))
        .collect()
}
