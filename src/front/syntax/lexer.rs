//! Splits a file into tokens, and sets its comments aside.
//!
//! The scanner that `logos` generates from `TokenKind` finds where each token starts. This module
//! finds the ends of those that need context or a message of their own: numbers, quoted literals
//! and nested comments. Text that is no token is reported here. It becomes the token that was
//! probably meant (see `stray`), or else an `Error` token, so the parser need not report it again.

use logos::Logos;

use super::stray::{Meaning, Stray};
use super::token::{Token, TokenKind};
use crate::base::source::{Diagnostic, File, Span};

/// A file with this many syntax errors is probably not a program, so reading stops.
pub const MAX_ERRORS: usize = 100;

pub struct Lexed {
    pub tokens: Vec<Token>,
    /// The comments, in order. A line comment's span ends before its line break.
    pub comments: Vec<Span>,
    pub errors: Vec<Diagnostic>,
}

pub fn lex(file: File, text: &str) -> Lexed {
    let mut lexer = Lexer {
        scanner: TokenKind::lexer(text),
        file,
        tokens: Vec::new(),
        comments: Vec::new(),
        errors: Vec::new(),
    };
    while lexer.errors.len() < MAX_ERRORS
        && let Some(scanned) = lexer.scanner.next()
    {
        let kind = match scanned {
            Ok(begun) => lexer.finish_token(begun),
            Err(()) => lexer.stray_character(),
        };
        if let Some(kind) = kind {
            lexer.push(kind);
        }
    }
    Lexed {
        tokens: lexer.tokens,
        comments: lexer.comments,
        errors: lexer.errors,
    }
}

struct Lexer<'a> {
    scanner: logos::Lexer<'a, TokenKind>,
    file: File,
    tokens: Vec<Token>,
    comments: Vec<Span>,
    errors: Vec<Diagnostic>,
}

impl<'a> Lexer<'a> {
    /// The span of the current token so far.
    fn span(&self) -> Span {
        let range = self.scanner.span();
        Span::new(self.file, range.start, range.end)
    }

    fn rest_of_line(&self) -> &'a str {
        let rest = self.scanner.remainder();
        rest.split('\n').next().unwrap_or_default()
    }

    /// Extends the current token over the characters that pass the test.
    fn take_while(&mut self, wanted: impl Fn(char) -> bool) {
        let rest = self.scanner.remainder();
        let length = rest.find(|next| !wanted(next)).unwrap_or(rest.len());
        self.scanner.bump(length);
    }

    fn take_rest_of_line(&mut self) {
        self.take_while(|next| next != '\n');
    }

    /// Adds the current token. Its line is counted on from the token before.
    fn push(&mut self, kind: TokenKind) {
        let span = self.span();
        let (last_start, last_line) = match self.tokens.last() {
            Some(last) => (last.span.start, last.line),
            None => (0, 1),
        };
        let between = &self.scanner.source()[last_start as usize..span.start as usize];
        let line = last_line + between.bytes().filter(|&byte| byte == b'\n').count() as u32;
        self.tokens.push(Token { kind, span, line });
    }

    /// Reads to the end of the token that the scanner has begun. A comment gives `None`.
    fn finish_token(&mut self, begun: TokenKind) -> Option<TokenKind> {
        match begun {
            TokenKind::LineComment => {
                self.take_rest_of_line();
                self.comments.push(self.span());
                None
            }
            TokenKind::BlockComment => self.finish_block_comment(),
            TokenKind::String => Some(self.finish_quoted(TokenKind::String, '"')),
            TokenKind::Character => Some(self.finish_quoted(TokenKind::Character, '\'')),
            TokenKind::Number => {
                self.finish_number();
                Some(begun)
            }
            // The scanner stops a name at the first letter that is not ASCII.
            TokenKind::Name if self.scanner.remainder().starts_with(char::is_alphabetic) => {
                self.finish_non_ascii_name();
                Some(begun)
            }
            _ => Some(begun),
        }
    }

    /// Takes in a number's fraction and its signed exponent.
    fn finish_number(&mut self) {
        // A number after a dot names a part of a tuple: `t.0.1` has no float `0.1` in it.
        let previous = self.tokens.last().map(|token| token.kind);
        if previous == Some(TokenKind::Dot) {
            return;
        }
        self.take_digits_after(&['.']);
        let so_far = self.scanner.slice();
        if so_far.ends_with(['e', 'E']) && !so_far.starts_with("0x") {
            self.take_digits_after(&['+', '-']);
        }
    }

    /// Takes in one of `separators` and the word after it, if that word starts with a digit. The
    /// test leaves the dots of `0..n` alone.
    fn take_digits_after(&mut self, separators: &[char]) {
        if let Some(word) = self.scanner.remainder().strip_prefix(separators)
            && word.starts_with(|next: char| next.is_ascii_digit())
        {
            self.scanner.bump(1);
            self.take_while(|next| next.is_ascii_alphanumeric() || next == '_');
        }
    }

    /// Skips to the `*/` that matches. A comment that is never closed gives an `Error` token.
    fn finish_block_comment(&mut self) -> Option<TokenKind> {
        let opener = self.span();
        let rest = self.scanner.remainder().as_bytes();
        let mut depth = 1;
        let mut length = 0;
        while depth > 0 && length < rest.len() {
            if rest[length..].starts_with(b"/*") {
                depth += 1;
                length += 2;
            } else if rest[length..].starts_with(b"*/") {
                depth -= 1;
                length += 2;
            } else {
                length += 1;
            }
        }
        self.scanner.bump(length);
        if depth == 0 {
            self.comments.push(self.span());
            return None;
        }
        let error = Diagnostic::error("unclosed-comment", "this comment is never closed")
            .label(opener, "it starts here")
            .help("comments nest, so each `/*` needs its own `*/`");
        self.errors.push(error);
        Some(TokenKind::Error)
    }

    /// Reads to the closing quote. Without one, the rest of the line becomes an `Error` token.
    fn finish_quoted(&mut self, kind: TokenKind, quote: char) -> TokenKind {
        let mut is_escaped = false;
        for (offset, next) in self.scanner.remainder().char_indices() {
            if next == quote && !is_escaped {
                self.scanner.bump(offset + 1);
                return kind;
            }
            // Only a string may run over several lines.
            if next == '\n' && kind == TokenKind::Character {
                break;
            }
            is_escaped = next == '\\' && !is_escaped;
        }
        let error = Diagnostic::error("unclosed-quote", "this quote is never closed")
            .label(self.span(), "it opens here")
            .help(format!("end it with `{quote}`"));
        self.errors.push(error);
        self.take_rest_of_line();
        TokenKind::Error
    }

    /// Reads a name such as `größe`. It goes on to work as a name, so it is reported only once,
    /// however often it is used.
    fn finish_non_ascii_name(&mut self) {
        self.take_while(|next| next.is_alphanumeric() || next == '_');
        let name = self.scanner.slice();
        let message = format!("the name `{name}` has a letter that is not ASCII");
        if self.errors.iter().any(|earlier| earlier.message == message) {
            return;
        }
        let error = Diagnostic::error("stray-character", message)
            .label(self.span(), "not a name")
            .help("names are made of `a` to `z`, `A` to `Z`, digits and `_`");
        self.errors.push(error);
    }

    /// Reports a character that starts no token, and gives the token to put in its place, if any.
    fn stray_character(&mut self) -> Option<TokenKind> {
        let character = self.scanner.slice().chars().next()?;
        if character.is_alphabetic() {
            self.finish_non_ascii_name();
            return Some(TokenKind::Name);
        }
        let stray = Stray::identify(character, self.rest_of_line());
        self.errors.push(stray.diagnostic(self.span()));
        self.scanner.bump(stray.extra_bytes);
        match stray.meaning {
            Meaning::Token(kind) => Some(kind),
            Meaning::Nothing => None,
        }
    }
}
