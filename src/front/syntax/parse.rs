//! Runs the parser over each item of a file, and recovers from mistakes.
//!
//! When the parser stops, `habits` explains why and edits the item's tokens: to what was meant if that is
//! plain, else to an error token in place of the statement. Then the item is parsed again. Unlike recovery
//! inside the parser this respects brackets, so one mistake gives one message; and the guesses never see
//! a correct program.

use std::rc::Rc;

use lalrpop_util::ParseError;
use rustc_hash::FxHashSet;

use super::actions::Actions;
use super::ast::{Ast, Declaration, Declared, Item, Name};
use super::grammar::ItemsParser;
use super::recovery::expression_hints as habits;
use super::recovery::site::{Mistake, Repair};
use super::token::{Kind, Token};
use super::{MAX_MISTAKES, lexer};
use crate::base::source::{Diagnostic, File, Span};

const MAX_NESTED_BRACKETS: i32 = 1000;

/// How many tokens may be parsed again in one file, which keeps recovery linear.
const MAX_REPARSED: usize = 2_000_000;

#[derive(Default)]
pub struct Parsed {
    pub items: Vec<Item>,
    /// Names that the text around a syntax error may have bound. Complaints about them would only follow from it.
    pub doubtful: FxHashSet<Rc<str>>,
    pub has_errors: bool,
}

/// Gives `None` for a file that has too many mistakes to be read to its end.
pub fn parse(
    file: File,
    text: &str,
    ast: &mut Ast,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Parsed> {
    let lexer::Lexed { tokens, mistakes } = lexer::lex(file, text);
    let mut parser = Parser {
        text,
        ast,
        mistakes,
        parsed: Parsed::default(),
        reparsed: 0,
    };
    for item in split_items(&tokens, text) {
        if !parser.has_given_up() {
            parser.item(item.to_vec());
        }
    }
    if parser.has_given_up() {
        let message = format!("stopped reading after {MAX_MISTAKES} syntax errors");
        let last = parser
            .mistakes
            .iter()
            .filter_map(Diagnostic::span)
            .max()
            .unwrap_or(Span::new(file, 0, 0));
        diagnostics.append(&mut parser.mistakes);
        diagnostics.push(
            Diagnostic::error("too-many-errors", message).label(last, "the last one is here"),
        );
        return None;
    }
    parser.parsed.has_errors = !parser.mistakes.is_empty();
    diagnostics.append(&mut parser.mistakes);
    Some(parser.parsed)
}

/// Cuts before each keyword that starts an item. One that is indented inside braces is taken for a nested item,
/// unless the file's braces do not match.
fn split_items<'a>(tokens: &'a [Token], text: &str) -> Vec<&'a [Token]> {
    let balanced = tokens
        .iter()
        .map(|token| token.kind.brace_nesting())
        .sum::<i32>()
        == 0;
    let (mut items, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, token) in tokens.iter().enumerate() {
        let named = tokens
            .get(at + 1)
            .is_some_and(|next| matches!(next.kind, Kind::Name | Kind::Step));
        let starts_item = match token.kind {
            Kind::Fn | Kind::Const | Kind::Type | Kind::Use => named,
            kind => kind == Kind::Pub,
        };
        let outermost =
            || depth <= 0 || !balanced || text[..token.span.start as usize].ends_with('\n');
        if starts_item && at > start && tokens[at - 1].kind != Kind::Pub && outermost() {
            items.push(&tokens[start..at]);
            (start, depth) = (at, 0);
        }
        depth += token.kind.brace_nesting();
    }
    items.extend((start < tokens.len()).then(|| &tokens[start..]));
    items
}

struct Parser<'a> {
    text: &'a str,
    ast: &'a mut Ast,
    mistakes: Vec<Diagnostic>,
    parsed: Parsed,
    reparsed: usize,
}

impl Parser<'_> {
    fn has_given_up(&self) -> bool {
        self.mistakes.len() >= MAX_MISTAKES
    }

    fn item(&mut self, mut tokens: Vec<Token>) {
        if let Some(too_deep) = too_deep(&tokens) {
            self.mistakes.push(too_deep);
            return self.abandon(&tokens);
        }
        let mut last_stop: Option<Token> = None;
        for _ in 0..MAX_MISTAKES {
            let Err((at, _)) = self.attempt(&tokens) else {
                return;
            };
            let expected = self.expected_at(&tokens, at);
            let mistake = Mistake {
                tokens: &tokens,
                text: self.text,
                at,
                expected,
            };
            let found = mistake.found();
            let follows = mistake.touches_error_token()
                || last_stop.is_some_and(|last| last.span == found.span);
            let (diagnostic, repair) = match (follows, habits::recognise(&mistake)) {
                (false, Some((diagnostic, repair))) => (Some(diagnostic), repair),
                (false, None) if last_stop.is_none_or(|last| last.line != found.line) => {
                    (Some(mistake.unexpected()), mistake.skip())
                }
                _ => (None, mistake.skip()),
            };
            self.mistakes.extend(diagnostic);
            last_stop = Some(found);
            self.reparsed += tokens.len() + at;
            match repair {
                Repair::Replace { range, with } if self.reparsed <= MAX_REPARSED => {
                    self.doubt(
                        &tokens[range.clone()],
                        range.start.checked_sub(1).map(|before| tokens[before].kind),
                    );
                    tokens.splice(range, with);
                }
                _ => break,
            }
        }
        self.abandon(&tokens);
    }

    /// Fails with the position of the token that does not fit, and the grammar's names for those that would.
    fn attempt(&mut self, tokens: &[Token]) -> Result<(), (usize, Vec<String>)> {
        let mut actions = Actions {
            ast: self.ast,
            text: self.text,
            mistakes: Vec::new(),
        };
        let numbered = tokens
            .iter()
            .enumerate()
            .map(|(at, &token)| (at, token, at + 1));
        match ItemsParser::new().parse(&mut actions, numbered) {
            Ok(mut items) => {
                self.parsed.items.append(&mut items);
                self.mistakes.append(&mut actions.mistakes);
                Ok(())
            }
            Err(ParseError::UnrecognizedToken {
                token: (at, ..),
                expected,
            }) => Err((at, expected)),
            Err(ParseError::UnrecognizedEof { expected, .. }) => Err((tokens.len(), expected)),
            Err(
                ParseError::ExtraToken { token: (at, ..) }
                | ParseError::InvalidToken { location: at },
            ) => Err((at, Vec::new())),
        }
    }

    /// The parser may reduce on the wrong token before it stops, and so forget some right ones. It reduces on no `End`.
    fn expected_at(&mut self, tokens: &[Token], at: usize) -> Vec<String> {
        let cut = [&tokens[..at], &[tokens[0].with(Kind::End)]].concat();
        self.attempt(&cut)
            .err()
            .map(|(_, expected)| expected)
            .unwrap_or_default()
    }

    /// Notes the names in dropped tokens, unless those are only the value of a binding.
    fn doubt(&mut self, dropped: &[Token], before: Option<Kind>) {
        if before == Some(Kind::Assign) {
            return;
        }
        for token in dropped
            .iter()
            .filter(|token| matches!(token.kind, Kind::Name | Kind::Step | Kind::Error))
        {
            let words = token
                .text(self.text)
                .split(|letter: char| !letter.is_alphanumeric() && letter != '_');
            self.parsed.doubtful.extend(words.map(Rc::from));
        }
    }

    /// Keeps the name of an item that cannot be read, so that its uses are not reported too.
    fn abandon(&mut self, tokens: &[Token]) {
        let public = tokens.first().is_some_and(|first| first.kind == Kind::Pub);
        match tokens[usize::from(public)..] {
            [
                Token {
                    kind: Kind::Fn | Kind::Const | Kind::Type,
                    ..
                },
                name @ Token {
                    kind: Kind::Name, ..
                },
                ..,
            ] => {
                let name = Name {
                    text: name.text(self.text).into(),
                    span: name.span,
                };
                self.parsed.items.push(Item::Declaration(Declaration {
                    public,
                    name,
                    what: Declared::Broken,
                }));
            }
            _ => self.doubt(tokens, None),
        }
    }
}

fn too_deep(tokens: &[Token]) -> Option<Diagnostic> {
    let mut depth = 0;
    let deepest = tokens.iter().find(|token| {
        depth = (depth + token.kind.nesting()).max(0);
        depth > MAX_NESTED_BRACKETS
    })?;
    let message = format!("brackets are nested more than {MAX_NESTED_BRACKETS} deep");
    Some(
        Diagnostic::error("nesting-limit", message)
            .label(deepest.span, "this one is past the limit")
            .help("name the inner parts with `let`, or move them to functions"),
    )
}
