//! Checks what the formatter promises about one text, for the tests and for the fuzzer.
//!
//! The formatter's own last check compares tokens. This compares the syntax trees themselves, and
//! shares only the lexer and the parser with it.

use crate::api::internal::format::format_source;
use crate::base::source::Sources;
use crate::front::syntax::ast::Ast;
use crate::front::syntax::{lex, parse};

/// What formatting must keep.
#[derive(PartialEq)]
struct Contents {
    /// The items and all the nodes, as `Debug` shows them but with no spans.
    tree: String,
    comments: Vec<String>,
}

/// Returns `None` if the text has a syntax error.
fn contents(text: &str) -> Option<Contents> {
    let mut sources = Sources::default();
    let file = sources.add("main.csa", text);
    let text = sources.text(file);
    let mut ast = Ast::default();
    let parsed = parse(file, text, &mut ast, &mut Vec::new()).filter(|it| !it.has_errors)?;
    let comment_text = |span| sources.snippet(span).trim_ascii_end().to_owned();
    Some(Contents {
        tree: without_spans(&format!("{:?} {ast:?}", parsed.items)),
        comments: lex(file, text)
            .comments
            .into_iter()
            .map(comment_text)
            .collect(),
    })
}

fn without_spans(tree: &str) -> String {
    let mut pieces = tree.split("Span { file: ");
    let first = pieces.next().unwrap_or_default();
    let later = pieces.map(|piece| piece.split_once('}').map_or(piece, |(_, rest)| rest));
    std::iter::once(first).chain(later).collect()
}

pub fn parses(text: &str) -> bool {
    contents(text).is_some()
}

pub fn formatted(text: &str) -> String {
    format_source("main.csa", text).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// Panics unless formatting keeps the tree and the comments, and a second run changes nothing.
pub fn check_promises(text: &str) {
    let once = formatted(text);
    assert!(
        contents(text) == contents(&once),
        "the tree or a comment changes:\n{text}\n---- becomes\n{once}"
    );
    let twice = formatted(&once);
    assert!(
        once == twice,
        "a second run changes it:\n{text}\n---- becomes\n{once}\n---- and then\n{twice}"
    );
}
