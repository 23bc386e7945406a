//! Reads the two lines that every `.dfg` file starts with: its version and its signature.

use super::errors::{malformed, syntax_error};
use super::signature::read_signature;
use super::tokens::Line;
use crate::base::source::{Diagnostic, File, Span};
use crate::base::value::Signature;
use crate::machine::graph::phases::{Phase, Phases};
use crate::machine::graph::types::{Graph, Input, NodeData, Word};
use crate::machine::operator::Operator;

/// The version for one graph that uses nothing of phases.
pub const FIRST_VERSION: u64 = 1;
/// The version that added phases, `keep`, `next`, and the words that go with them.
pub const PHASES_VERSION: u64 = 2;

pub struct Heading {
    pub version: u64,
    pub version_span: Span,
    pub signature: Signature,
    /// Where the graph's name stands. An error about the whole graph points there.
    pub name_span: Span,
}

pub fn read_heading<'a>(
    lines: &mut impl Iterator<Item = Line<'a>>,
    file: File,
) -> Result<Heading, Diagnostic> {
    let mut line = after_keyword(lines.next(), "version", "version 1", file)?;
    let version_span = line.peek().span;
    let version = line.whole_number()?;
    if !(FIRST_VERSION..=PHASES_VERSION).contains(&version) {
        let message = format!("this csa cannot read version {version} of `.dfg`");
        let label = format!("it reads versions {FIRST_VERSION} and {PHASES_VERSION}");
        return Err(malformed(message, version_span, label).help("install a newer csa"));
    }
    line.expect_end()?;

    let mut line = after_keyword(lines.next(), "fn", "fn main(x: i32) -> i32", file)?;
    let name_span = line.peek().span;
    let signature = read_signature(&mut line)?;
    line.expect_end()?;
    Ok(Heading {
        version,
        version_span,
        signature,
        name_span,
    })
}

/// Returns the earliest version that can describe a program.
pub fn version_needed(phases: &Phases<Graph>) -> u64 {
    let nodes = &phases[Phase::FIRST].nodes;
    if phases.len() > 1 || nodes.values().any(is_about_phases) {
        PHASES_VERSION
    } else {
        FIRST_VERSION
    }
}

fn is_about_phases(data: &NodeData) -> bool {
    let mut words = data.inputs.iter().flat_map(Input::words);
    matches!(data.operator, Operator::Keep(_) | Operator::Next)
        || words.any(|word| matches!(word, Word::Kept(_) | Word::Phase(_)))
}

/// Checks that there is a line and that it starts with `keyword`, and returns the rest of it.
fn after_keyword<'a>(
    line: Option<Line<'a>>,
    keyword: &str,
    example: &str,
    file: File,
) -> Result<Line<'a>, Diagnostic> {
    let mut span = Span::new(file, 0, 0);
    if let Some(mut line) = line {
        if line.eat(keyword) {
            return Ok(line);
        }
        span = line.peek().span;
    }
    let message = format!("this graph lacks its `{keyword}` line");
    Err(syntax_error(message, span, "it belongs before this")
        .help(format!("write a line such as `{example}`")))
}
