//! Divides the lines of a `.dfg` file among its phases.
//!
//! A line `phase NAME` or `phase NUMBER` starts a section, which lasts until the next such line.
//! A file with no such line is one section.

use cranelift_entity::EntityRef;

use super::errors::malformed;
use super::names::END;
use super::symbols::Namespace;
use super::tokens::{Kind, Line, Token};
use crate::base::source::Diagnostic;
use crate::machine::graph::phases::{Phase, Phases};

/// The lines of one phase.
pub struct Section<'a> {
    /// The name or the number on its `phase` line, if the file has such lines.
    pub title: Option<Token<'a>>,
    pub lines: Vec<Line<'a>>,
}

#[derive(Default)]
pub struct Sections<'a> {
    pub phases: Phases<Section<'a>>,
    titles: Namespace<'a, Phase>,
}

impl<'a> Sections<'a> {
    /// Stops at the first error, because the names in all later lines depend on their phase.
    pub fn of(lines: impl Iterator<Item = Line<'a>>) -> Result<Sections<'a>, Diagnostic> {
        let mut sections = Sections::default();
        let mut outside = Vec::new();
        for line in lines {
            // The keyword is not reserved: a line such as `phase = …` declares an operator.
            if line.peek().text == "phase" && line.ahead(1).text != "=" {
                sections.start(line)?;
            } else if let Some(section) = sections.phases.values_mut().next_back() {
                section.lines.push(line);
            } else {
                outside.push(line);
            }
        }
        if sections.phases.is_empty() {
            sections.phases.push(Section {
                title: None,
                lines: outside,
            });
        } else if let Some(line) = outside.first() {
            let label = "it comes before the first `phase` line";
            return Err(
                malformed("this line is in no phase", line.peek().span, label)
                    .help("each operator, storage and loop belongs to one phase"),
            );
        }
        Ok(sections)
    }

    /// Reads `phase NAME` or `phase NUMBER`.
    fn start(&mut self, mut line: Line<'a>) -> Result<(), Diagnostic> {
        line.take();
        let title = line.expect_name_or_number("a name or a number for the phase")?;
        line.expect_end().map_err(|error| {
            error.help("a phase needs no brackets: it lasts until the next `phase` line")
        })?;
        let number = self.phases.len();
        if title.text == END {
            let label = "`@end` stands for the end of the run";
            return Err(malformed("`end` cannot name a phase", title.span, label));
        }
        if title.kind == Kind::Name {
            self.titles.declare(title)?;
        } else if title.text == number.to_string() {
            self.titles.insert(title)?;
        } else {
            let message = format!("this is phase {number}, not phase {}", title.text);
            return Err(
                malformed(message, title.span, "phases count from 0, in order")
                    .help("a phase may have a name in place of its number"),
            );
        }
        self.phases.push(Section {
            title: Some(title),
            lines: Vec::new(),
        });
        Ok(())
    }

    /// Returns whether any phase has an operator of this name.
    pub fn declares_operator(&self, name: &str) -> bool {
        let mut lines = self.phases.values().flat_map(|section| &section.lines);
        lines.any(|line| line.peek().text == name && line.ahead(1).text == "=")
    }

    /// Resolves what follows `@`: a phase's name or number, or `end`.
    pub fn find(&self, token: Token) -> Result<Phase, Diagnostic> {
        if token.text == END {
            return Ok(Phase::END);
        }
        if token.kind == Kind::Name {
            let found = self.titles.find("phase", token.text, token.span);
            return found.map_err(|error| error.help("`@end` stands for the end of the run"));
        }
        let count = self.phases.len();
        match token.text.parse() {
            Ok(number) if number < count => Ok(Phase::new(number)),
            _ => {
                let message = format!("there is no phase {}", token.text);
                let label = format!("the last is phase {}", count - 1);
                Err(malformed(message, token.span, label))
            }
        }
    }
}
