//! Says what kind of word may be typed at a place, from the tokens before it.

use cranelift_entity::EntityRef;

use super::binders::is_name;
use super::symbols::FileIndex;
use crate::base::source::{File, Span};
use crate::front::syntax::{Token, TokenKind, lex};

pub const KEYWORDS: [&str; 19] = [
    "as", "const", "else", "false", "fn", "for", "if", "in", "let", "loop", "mut", "par", "pub",
    "step", "true", "type", "unroll", "use", "while",
];

#[derive(Debug, PartialEq, Eq)]
pub enum Slot {
    /// In a comment or a literal, or where a new name is being declared.
    Nothing,
    /// In a `use`, after this path.
    Import {
        path: Vec<String>,
        in_braces: bool,
    },
    /// After a `:`, a `->` or an `as`.
    Type,
    Anything,
}

pub fn slot_at(file: &FileIndex, text: &str, offset: u32) -> Slot {
    if file.comments.iter().any(|&it| is_inside(it, text, offset)) {
        return Slot::Nothing;
    }
    let count = file.tokens.partition_point(|it| it.span.start < offset);
    let mut before = &file.tokens[..count];
    if let Some((last, earlier)) = before.split_last() {
        let is_word = last.text(text).starts_with(is_word_start);
        if is_word && offset <= last.span.end {
            before = earlier;
        } else if offset < last.span.end || (offset == last.span.end && can_grow(last.kind)) {
            return Slot::Nothing;
        }
    }
    if let Some(import) = import_slot(before, text) {
        return import;
    }
    match before.last().map(|token| token.kind) {
        Some(TokenKind::Colon | TokenKind::Arrow | TokenKind::As) => Slot::Type,
        Some(TokenKind::Fn | TokenKind::Const | TokenKind::Type) => Slot::Nothing,
        Some(TokenKind::Let | TokenKind::Loop | TokenKind::For | TokenKind::Dot) => Slot::Nothing,
        _ => Slot::Anything,
    }
}

fn is_word_start(letter: char) -> bool {
    letter.is_alphabetic() || letter == '_'
}

/// Returns whether a letter that is typed just after a token joins it. A quote or a comment that
/// is never closed is an `Error` token.
fn can_grow(kind: TokenKind) -> bool {
    matches!(kind, TokenKind::Number | TokenKind::Error)
}

/// A `//` comment goes on at its end, and a `/* */` comment does not.
fn is_inside(comment: Span, text: &str, offset: u32) -> bool {
    let is_line_comment = text[comment.start as usize..].starts_with("//");
    comment.start < offset && offset < comment.end + u32::from(is_line_comment)
}

fn import_slot(before: &[Token], text: &str) -> Option<Slot> {
    use TokenKind::{Comma, OpenBrace, PathSeparator, Use};
    let fits_in_import = |kind| is_name(kind) || matches!(kind, PathSeparator | OpenBrace | Comma);
    let keyword = before.iter().rposition(|it| !fits_in_import(it.kind))?;
    if before[keyword].kind != Use || is_name(before.last()?.kind) {
        return None;
    }
    let import = &before[keyword + 1..];
    let path = import
        .iter()
        .take_while(|token| token.kind != OpenBrace)
        .filter(|token| is_name(token.kind))
        .map(|token| token.text(text).to_owned());
    Some(Slot::Import {
        path: path.collect(),
        in_braces: import.iter().any(|token| token.kind == OpenBrace),
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WordKind {
    Name,
    /// A keyword or a reserved word.
    Keyword,
    Invalid,
}

/// Says how the lexer reads `word`.
pub fn classify_word(word: &str) -> WordKind {
    match lex(File::new(0), word).tokens[..] {
        [only] if only.text(word) != word || !word.is_ascii() => WordKind::Invalid,
        [only] if is_name(only.kind) => WordKind::Name,
        [_] if word.starts_with(char::is_alphabetic) => WordKind::Keyword,
        _ => WordKind::Invalid,
    }
}
