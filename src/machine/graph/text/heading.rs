//! Reads the two lines that every `.dfg` file starts with: its version and its signature.

use super::errors::{malformed, syntax_error};
use super::signature::read_signature;
use super::tokens::Line;
use crate::base::source::{Diagnostic, File, Span};
use crate::base::value::Signature;

pub const VERSION: u64 = 1;

pub struct Heading {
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
    if version != VERSION {
        let message = format!("this csa cannot read version {version} of `.dfg`");
        let label = format!("it reads version {VERSION}");
        return Err(malformed(message, version_span, label).help("install a newer csa"));
    }
    line.expect_end()?;

    let mut line = after_keyword(lines.next(), "fn", "fn main(x: i32) -> i32", file)?;
    let name_span = line.peek().span;
    let signature = read_signature(&mut line)?;
    line.expect_end()?;
    Ok(Heading {
        signature,
        name_span,
    })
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
