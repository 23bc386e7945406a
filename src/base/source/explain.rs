//! The pages that `csa explain` prints: one for each code of a diagnostic or an exception.
//!
//! The pages are the Markdown files in `docs/diagnostics/`, embedded at build time. A page starts
//! at a line `## code`, and its first line of text is its summary. `tests/manual.rs` checks that
//! codes and pages match one to one, and runs the examples.

use super::diagnostic::Diagnostic;
use super::suggest::nearest;

/// One Markdown file for each area, in the order in which `csa explain` lists them.
const AREAS: &[&str] = &[
    include_str!("../../../docs/diagnostics/syntax.md"),
    include_str!("../../../docs/diagnostics/names.md"),
    include_str!("../../../docs/diagnostics/types.md"),
    include_str!("../../../docs/diagnostics/c.md"),
    include_str!("../../../docs/diagnostics/limits.md"),
    include_str!("../../../docs/diagnostics/data.md"),
    include_str!("../../../docs/diagnostics/fabric.md"),
    include_str!("../../../docs/diagnostics/graphs.md"),
    include_str!("../../../docs/diagnostics/sweeps.md"),
    include_str!("../../../docs/diagnostics/verilog.md"),
    include_str!("../../../docs/diagnostics/network.md"),
    include_str!("../../../docs/diagnostics/exceptions.md"),
    include_str!("../../../docs/diagnostics/runtime.md"),
];

pub struct Page {
    pub code: &'static str,
    /// The title of the file that holds the page.
    pub area: &'static str,
    markdown: &'static str,
}

impl Page {
    pub fn all() -> impl Iterator<Item = Page> {
        AREAS.iter().copied().flat_map(|file| {
            let area = first_line(file).trim_start_matches("# ");
            file.split("\n## ").skip(1).map(move |section| {
                let code = first_line(section);
                Page {
                    code,
                    area,
                    markdown: section[code.len()..].trim(),
                }
            })
        })
    }

    /// Finds the page for a code. `given` may also be pasted from a diagnostic, as in
    /// `error[unknown-name]:`, or be spelt with capitals, spaces or underscores.
    pub fn find(given: &str) -> Result<Page, Diagnostic> {
        let in_brackets = given.split(['[', ']']).nth(1);
        let code = in_brackets.unwrap_or(given).trim();
        let code = code.to_lowercase().replace(['_', ' '], "-");
        if let Some(page) = Page::all().find(|page| page.code == code) {
            return Ok(page);
        }
        let mut error = Diagnostic::error("unknown-code", format!("there is no code `{given}`"));
        if let Some(guess) = similar_code(&code) {
            error = error.help(format!("did you mean `{guess}`?"));
        }
        Err(error.help("`csa explain` alone lists them all"))
    }

    pub fn summary(&self) -> &'static str {
        first_line(self.markdown)
    }

    /// Returns the page for a terminal, with its examples indented instead of fenced.
    pub fn text(&self) -> String {
        let mut text = format!("{}: ", self.code);
        let mut in_example = false;
        for line in self.markdown.lines() {
            if line.starts_with("```") {
                in_example = !in_example;
                continue;
            }
            if in_example && !line.is_empty() {
                text += "    ";
            }
            text += line;
            text.push('\n');
        }
        text
    }
}

/// Returns a known code that `code` misspells, or else one that contains it.
fn similar_code(code: &str) -> Option<&'static str> {
    let known_codes = || Page::all().map(|page| page.code);
    nearest(code, known_codes())
        .or_else(|| known_codes().find(|known| code.len() > 2 && known.contains(code)))
}

fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}
