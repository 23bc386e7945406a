//! Splits C into preprocessing tokens. It never fails: what is no token of C is `Kind::Stray`.

use std::ops::Range;

use crate::base::source::Span;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// An identifier or a keyword.
    Word,
    Number,
    /// A string literal or a character constant.
    Quoted,
    UnclosedQuote,
    Punctuator,
    Stray,
}

/// A token as it stands in some text.
#[derive(Clone, Debug)]
pub struct Lexeme<'a> {
    pub kind: Kind,
    /// A digraph has the text of the punctuator that it stands for.
    pub text: &'a str,
    pub range: Range<usize>,
    /// No token is before it on its line, where a backslash or a comment may join lines.
    pub starts_line: bool,
    pub follows_space: bool,
}

/// A token on its way to the parser.
#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    /// Where the user wrote it, or the use of the macro that made it.
    pub span: Span,
    pub follows_space: bool,
    /// How many pragmas of its unit come before it.
    pub earlier_pragmas: usize,
}

/// The longest come first.
const LONG_PUNCTUATORS: &[&str] = &[
    "...", "<<=", ">>=", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "*=",
    "/=", "%=", "+=", "-=", "&=", "^=", "|=", "##", "<:", ":>", "<%", "%>", "%:",
];

pub fn lex(text: &str) -> Vec<Lexeme<'_>> {
    let mut lexemes = Vec::new();
    let mut offset = 0;
    let mut starts_line = true;
    let mut follows_space = true;
    while offset < text.len() {
        let rest = &text[offset..];
        if let Some(length) = space_length(rest) {
            starts_line |= rest.starts_with('\n');
            follows_space = true;
            offset += length;
            continue;
        }
        let (kind, length) = token_at(rest);
        lexemes.push(Lexeme {
            kind,
            text: without_digraph(&rest[..length]),
            range: offset..offset + length,
            starts_line,
            follows_space,
        });
        starts_line = false;
        follows_space = false;
        offset += length;
    }
    lexemes
}

/// Returns the texts of the tokens of `text`.
pub fn words(text: &str) -> Vec<&str> {
    lex(text).iter().map(|lexeme| lexeme.text).collect()
}

/// Groups tokens by their lines, after those have been joined. No group is empty.
pub fn logical_lines<'a, 'b>(lexemes: &'b [Lexeme<'a>]) -> impl Iterator<Item = &'b [Lexeme<'a>]> {
    lexemes.chunk_by(|_, next| !next.starts_line)
}

/// Returns the length of the white space or the comment at the start of `rest`.
fn space_length(rest: &str) -> Option<usize> {
    match rest.as_bytes() {
        [b' ' | b'\t'..=b'\r', ..] => Some(1),
        [b'\\', b'\n', ..] => Some(2),
        [b'/', b'*', ..] => Some(rest[2..].find("*/").map_or(rest.len(), |end| end + 4)),
        [b'/', b'/', ..] => {
            let mut line_ends = rest.match_indices('\n').map(|(end, _)| end);
            let end = line_ends.find(|&end| !rest[..end].ends_with('\\'));
            Some(end.unwrap_or(rest.len()))
        }
        _ => None,
    }
}

fn token_at(rest: &str) -> (Kind, usize) {
    let bytes = rest.as_bytes();
    match bytes {
        [b'"' | b'\'', ..] => quoted(bytes, 0),
        [b'L' | b'u' | b'U', b'"' | b'\'', ..] => quoted(bytes, 1),
        [b'u', b'8', b'"', ..] => quoted(bytes, 2),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Number, number_length(bytes)),
        [first, ..] if is_in_word(*first) => {
            let length = bytes.iter().take_while(|&&byte| is_in_word(byte)).count();
            (Kind::Word, length)
        }
        [first, ..] if b"[](){}.&*+-~!/%<>^|?:;=,#".contains(first) => {
            let long = LONG_PUNCTUATORS.iter().find(|it| rest.starts_with(**it));
            (Kind::Punctuator, long.map_or(1, |it| it.len()))
        }
        _ => (Kind::Stray, rest.ceil_char_boundary(1)),
    }
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn quoted(bytes: &[u8], prefix_length: usize) -> (Kind, usize) {
    let quote = bytes[prefix_length];
    let mut length = prefix_length + 1;
    while length < bytes.len() && bytes[length] != b'\n' {
        if bytes[length] == quote {
            return (Kind::Quoted, length + 1);
        }
        length += if bytes[length] == b'\\' { 2 } else { 1 };
    }
    (Kind::UnclosedQuote, length.min(bytes.len()))
}

fn number_length(bytes: &[u8]) -> usize {
    let continues = |pair: &&[u8]| match **pair {
        [b'e' | b'E' | b'p' | b'P', b'+' | b'-'] => true,
        _ => is_in_word(pair[1]) || pair[1] == b'.',
    };
    1 + bytes.windows(2).take_while(continues).count()
}

fn without_digraph(text: &str) -> &str {
    match text {
        "<:" => "[",
        ":>" => "]",
        "<%" => "{",
        "%>" => "}",
        "%:" => "#",
        _ => text,
    }
}
