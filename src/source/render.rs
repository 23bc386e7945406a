//! Draws a diagnostic with the source lines that it points at.

use std::fmt::Write;

use ariadne::{Color, Config, IndexType, Report, ReportKind};

use super::{Diagnostic, Severity, Sources, Span};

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

fn excerpt(diagnostic: &Diagnostic, place: Span, sources: &Sources, accent: Option<Color>) -> String {
    let locate = |span: Span| (sources.name(span.file).to_owned(), sources.range(span));
    let config = Config::new().with_color(accent.is_some()).with_index_type(IndexType::Byte);
    let mut report = Report::build(ReportKind::Error, locate(place)).with_config(config);
    for (index, label) in diagnostic.labels.iter().enumerate() {
        let mut drawn = ariadne::Label::new(locate(label.span)).with_message(&label.text);
        if let Some(accent) = accent {
            drawn = drawn.with_color(if index == 0 { accent } else { Color::Blue });
        }
        report.add_label(drawn);
    }
    let files = diagnostic.labels.iter().map(|label| label.span.file);
    let cache = ariadne::sources(files.map(|file| (sources.name(file).to_owned(), sources.text(file))));
    let mut bytes = Vec::new();
    if report.finish().write(cache, &mut bytes).is_err() {
        return format!("  at {}\n", sources.position(place));
    }
    // The first line is ariadne's own title.
    String::from_utf8_lossy(&bytes).lines().skip(1).flat_map(|line| [line.trim_end(), "\n"]).collect()
}
