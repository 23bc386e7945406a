//! The long form of each diagnostic and exception, from the pages in `docs/diagnostics/`.
//!
//! A page starts at a line `## code`, and its first line of text sums it up. `tests/manual.rs` checks that
//! codes and pages match one to one, and runs the examples.

use super::{Diagnostic, nearest};

const AREAS: &[&str] = &[
    include_str!("../../../docs/diagnostics/syntax.md"),
    include_str!("../../../docs/diagnostics/names.md"),
    include_str!("../../../docs/diagnostics/types.md"),
    include_str!("../../../docs/diagnostics/limits.md"),
    include_str!("../../../docs/diagnostics/data.md"),
    include_str!("../../../docs/diagnostics/fabric.md"),
    include_str!("../../../docs/diagnostics/graphs.md"),
    include_str!("../../../docs/diagnostics/sweeps.md"),
    include_str!("../../../docs/diagnostics/network.md"),
    include_str!("../../../docs/diagnostics/exceptions.md"),
    include_str!("../../../docs/diagnostics/runtime.md"),
];

pub struct Page {
    pub code: &'static str,
    /// The title of the file that holds it.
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

    /// Also takes the code as a diagnostic prints it: `error[unknown-name]:`.
    pub fn find(given: &str) -> Result<Page, Diagnostic> {
        let code = given
            .split(['[', ']'])
            .nth(1)
            .unwrap_or(given)
            .trim()
            .to_lowercase()
            .replace(['_', ' '], "-");
        Page::all().find(|page| page.code == code).ok_or_else(|| {
            let codes = || Page::all().map(|page| page.code);
            let guess = nearest(&code, codes())
                .or_else(|| codes().find(|known| code.len() > 2 && known.contains(&code)));
            let mut error =
                Diagnostic::error("unknown-code", format!("there is no code `{given}`"));
            error
                .helps
                .extend(guess.map(|guess| format!("did you mean `{guess}`?")));
            error.help("`csa explain` alone lists them all")
        })
    }

    pub fn summary(&self) -> &'static str {
        first_line(self.markdown)
    }

    /// For a terminal: examples are indented instead of fenced.
    pub fn text(&self) -> String {
        let mut text = format!("{}: ", self.code);
        let mut in_example = false;
        for line in self.markdown.lines() {
            if line.starts_with("```") {
                in_example = !in_example;
            } else {
                text.extend([
                    if in_example && !line.is_empty() {
                        "    "
                    } else {
                        ""
                    },
                    line,
                    "\n",
                ]);
            }
        }
        text
    }
}

fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}
