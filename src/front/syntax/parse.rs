//! Runs the generated parser over each item of a file.
//!
//! When the parser stops at a syntax error, `recovery` words the message and says how to edit the
//! item's tokens. The item is then parsed again from its start, until it parses or is abandoned.

use std::ops::Range;
use std::rc::Rc;

use lalrpop_util::ParseError;
use rustc_hash::FxHashSet;

use super::ast::{Ast, Declaration, DeclarationKind, Item, Name};
use super::builder::TreeBuilder;
use super::grammar::ItemsParser;
use super::lexer::{self, MAX_ERRORS};
use super::recovery::{self, ErrorSite, Repair};
use super::split::split_items;
use super::token::{Token, TokenKind};
use crate::base::source::{Diagnostic, File, Span};

const MAX_NESTED_BRACKETS: i32 = 1000;

/// How many tokens of one file may be parsed again after errors. Past this, an item is abandoned at
/// its first error, so that parsing takes linear time.
const MAX_REPARSED_TOKENS: usize = 2_000_000;

#[derive(Default)]
pub struct Parsed {
    pub items: Vec<Item>,
    /// The names in text that recovery dropped. That text may have bound or used them, so the
    /// checker does not report them as unknown or as unused.
    pub dropped_names: FxHashSet<Rc<str>>,
    pub has_errors: bool,
}

/// Parses a file into `ast`. Gives `None` if it has too many errors to be read to its end.
pub fn parse(
    file: File,
    text: &str,
    ast: &mut Ast,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Parsed> {
    let lexer::Lexed { tokens, errors, .. } = lexer::lex(file, text);
    let mut parser = Parser {
        text,
        ast,
        errors,
        parsed: Parsed::default(),
        reparsed_tokens: 0,
    };
    for item in split_items(&tokens, text) {
        if !parser.has_given_up() {
            parser.parse_item(item.to_vec());
        }
    }
    if parser.has_given_up() {
        let stopped = too_many_errors(file, &parser.errors);
        diagnostics.append(&mut parser.errors);
        diagnostics.push(stopped);
        return None;
    }
    parser.parsed.has_errors = !parser.errors.is_empty();
    diagnostics.append(&mut parser.errors);
    Some(parser.parsed)
}

struct Parser<'a> {
    text: &'a str,
    ast: &'a mut Ast,
    errors: Vec<Diagnostic>,
    parsed: Parsed,
    reparsed_tokens: usize,
}

/// Where the generated parser stopped.
struct Stop {
    /// The position of the token that does not fit.
    position: usize,
    /// The grammar's names for the tokens that would fit.
    expected: Vec<String>,
}

impl Parser<'_> {
    fn has_given_up(&self) -> bool {
        self.errors.len() >= MAX_ERRORS
    }

    /// Parses one item, and repairs its tokens after each error.
    fn parse_item(&mut self, mut tokens: Vec<Token>) {
        if let Some(error) = check_nesting(&tokens) {
            self.errors.push(error);
            return self.abandon(&tokens);
        }
        let mut previous_stop: Option<Token> = None;
        for _ in 0..MAX_ERRORS {
            let Err(Stop { position, .. }) = self.try_parse(&tokens) else {
                return;
            };
            let expected = self.expected_at(&tokens, position);
            let site = ErrorSite::new(&tokens, self.text, position, expected);
            let recovery = recovery::recover(&site, previous_stop);
            previous_stop = Some(site.found());
            self.errors.extend(recovery.diagnostic);

            // The error cost one parse of the item, and one of its start in `expected_at`.
            self.reparsed_tokens += tokens.len() + position;
            match recovery.repair {
                Repair::Replace { range, with } if self.reparsed_tokens <= MAX_REPARSED_TOKENS => {
                    self.replace_tokens(&mut tokens, range, with);
                }
                _ => break,
            }
        }
        self.abandon(&tokens);
    }

    /// Runs the generated parser. It keeps the items, and the errors in their literals, only if it
    /// succeeds, so a later try cannot report an error twice.
    fn try_parse(&mut self, tokens: &[Token]) -> Result<(), Stop> {
        let mut builder = TreeBuilder {
            ast: self.ast,
            text: self.text,
            errors: Vec::new(),
        };
        let located = tokens
            .iter()
            .enumerate()
            .map(|(position, &token)| (position, token, position + 1));
        let mut items = ItemsParser::new()
            .parse(&mut builder, located)
            .map_err(|error| {
                let (position, expected) = match error {
                    ParseError::UnrecognizedToken { token, expected } => (token.0, expected),
                    ParseError::UnrecognizedEof { expected, .. } => (tokens.len(), expected),
                    ParseError::ExtraToken { token } => (token.0, Vec::new()),
                    ParseError::InvalidToken { location } => (location, Vec::new()),
                };
                Stop { position, expected }
            })?;
        self.parsed.items.append(&mut items);
        self.errors.append(&mut builder.errors);
        Ok(())
    }

    /// All the terminals that could come at `position`.
    ///
    /// The list from the failed parse can be too short: the parser may reduce on the wrong token
    /// before it stops, and so rule out some right ones. It never reduces on `End`, which is no
    /// terminal, so this parses the same start again with an `End` after it.
    fn expected_at(&mut self, tokens: &[Token], position: usize) -> Vec<String> {
        let mut start = tokens[..position].to_vec();
        start.push(tokens[0].with_kind(TokenKind::End));
        match self.try_parse(&start) {
            Err(stop) => stop.expected,
            Ok(()) => Vec::new(),
        }
    }

    fn replace_tokens(&mut self, tokens: &mut Vec<Token>, range: Range<usize>, with: Vec<Token>) {
        // The value after `let x =` binds no name that later statements could use.
        let before = tokens[..range.start].last().map(|token| token.kind);
        if before != Some(TokenKind::Assign) {
            self.note_dropped_names(&tokens[range.clone()]);
        }
        tokens.splice(range, with);
    }

    fn note_dropped_names(&mut self, dropped: &[Token]) {
        for token in dropped {
            // An `Error` token may hold several words, as `#define N 8` does.
            if let TokenKind::Name | TokenKind::Step | TokenKind::Error = token.kind {
                let words = token
                    .text(self.text)
                    .split(|letter: char| !letter.is_alphanumeric() && letter != '_');
                self.parsed.dropped_names.extend(words.map(Rc::from));
            }
        }
    }

    /// Gives up on an item. Its name is still declared, so that its uses are not reported too.
    fn abandon(&mut self, tokens: &[Token]) {
        let public = tokens.first().map(|first| first.kind) == Some(TokenKind::Pub);
        if let [keyword, name, ..] = tokens[usize::from(public)..]
            && let TokenKind::Fn | TokenKind::Const | TokenKind::Type = keyword.kind
            && name.kind == TokenKind::Name
        {
            self.parsed.items.push(Item::Declaration(Declaration {
                public,
                name: Name {
                    text: name.text(self.text).into(),
                    span: name.span,
                },
                kind: DeclarationKind::Broken,
            }));
        } else {
            self.note_dropped_names(tokens);
        }
    }
}

/// The error for an item whose brackets nest too deeply, if they do.
fn check_nesting(tokens: &[Token]) -> Option<Diagnostic> {
    let mut depth = 0;
    let too_deep = tokens.iter().find(|token| {
        depth = (depth + token.kind.nesting()).max(0);
        depth > MAX_NESTED_BRACKETS
    })?;
    let message = format!("brackets are nested more than {MAX_NESTED_BRACKETS} deep");
    let error = Diagnostic::error("nesting-limit", message)
        .label(too_deep.span, "this one is past the limit")
        .help("name the inner parts with `let`, or move them to functions");
    Some(error)
}

fn too_many_errors(file: File, errors: &[Diagnostic]) -> Diagnostic {
    let last = errors.iter().filter_map(Diagnostic::span).max();
    let last = last.unwrap_or(Span::new(file, 0, 0));
    let message = format!("stopped reading after {MAX_ERRORS} syntax errors");
    Diagnostic::error("too-many-errors", message).label(last, "the last one is here")
}
