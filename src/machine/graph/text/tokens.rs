//! Splits `.dfg` text into lines of tokens, and offers a cursor over one line.

use std::ops::Range;

use logos::Logos;

use super::errors::syntax_error;
use crate::base::source::{Diagnostic, File, Span};
use crate::base::value::ScalarType;

#[derive(Clone, Copy, Debug, PartialEq, Logos)]
#[logos(skip r"[ \t]+")]
#[logos(skip(r"//[^\n]*", allow_greedy = true))]
pub enum Kind {
    /// A name with all its dotted parts, such as `mul.i32`, `turn.if_true` or `a.0`.
    #[regex(r"[A-Za-z_][A-Za-z0-9_]*(\.[A-Za-z0-9_]+)*")]
    Name,
    #[regex(r"[0-9][A-Za-z0-9_]*(\.[A-Za-z0-9_]+)?")]
    #[regex(r"[0-9]+(\.[0-9]+)?e[+-][0-9]+(f32|f64)?")]
    Number,
    #[regex(r#""([^"\\\n]|\\[^\n])*""#)]
    Quoted,
    #[regex(r"[-+*/()\[\],:;=$&@]|->")]
    Punctuation,
    #[token("\n")]
    Newline,
    /// Text that is no token. The parser reports it as unexpected when it gets there.
    Invalid,
}

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub span: Span,
}

/// The tokens of one declaration, with a cursor. The last token is a `Newline`, and reading past
/// the end gives that token again.
#[derive(Clone)]
pub struct Line<'a> {
    tokens: Vec<Token<'a>>,
    position: usize,
}

/// Splits a file into declarations, and drops its blank lines. A declaration continues past a line
/// break that follows `(`, `[` or `,`, or that stands before `)` or `]`.
pub fn lines(file: File, text: &str) -> Vec<Line<'_>> {
    let make_token = |kind: Kind, range: Range<usize>| Token {
        kind,
        span: Span::new(file, range.start, range.end),
        text: text.get(range).unwrap_or("?"),
    };
    let final_newline = make_token(Kind::Newline, text.len()..text.len());
    let mut stream = Kind::lexer(text)
        .spanned()
        .map(|(kind, range)| make_token(kind.unwrap_or(Kind::Invalid), range))
        .chain([final_newline])
        .peekable();

    let mut lines = Vec::new();
    let mut tokens: Vec<Token> = Vec::new();
    while let Some(token) = stream.next() {
        if token.kind != Kind::Newline {
            tokens.push(token);
            continue;
        }
        let Some(previous) = tokens.last() else {
            continue;
        };
        let continues = stream.peek().is_some_and(|next| {
            matches!(previous.text, "(" | "[" | ",") || matches!(next.text, ")" | "]")
        });
        if !continues {
            tokens.push(token);
            lines.push(Line {
                tokens: std::mem::take(&mut tokens),
                position: 0,
            });
        }
    }
    lines
}

impl<'a> Line<'a> {
    /// Returns the next token, and leaves the cursor where it is.
    pub fn peek(&self) -> Token<'a> {
        self.ahead(0)
    }

    /// Returns the token that comes `distance` places after the next one.
    pub fn ahead(&self, distance: usize) -> Token<'a> {
        self.tokens[(self.position + distance).min(self.tokens.len() - 1)]
    }

    pub fn take(&mut self) -> Token<'a> {
        let token = self.peek();
        self.position += 1;
        token
    }

    /// Takes the next token if it is `text`, and returns whether it was.
    pub fn eat(&mut self, text: &str) -> bool {
        let is_next = self.peek().text == text;
        if is_next {
            self.position += 1;
        }
        is_next
    }

    pub fn unexpected(&self, wanted: &str) -> Diagnostic {
        let token = self.peek();
        let found = match token.text.chars().next() {
            _ if token.kind == Kind::Newline => "the end of the line".to_owned(),
            Some(first) if first.is_whitespace() || first.is_control() => {
                format!("the invisible character U+{:04X}", u32::from(first))
            }
            _ => format!("`{}`", token.text),
        };
        let message = format!("expected {wanted}, found {found}");
        let error = syntax_error(message, token.span, format!("{wanted} belongs here"));
        if token.text == "#" {
            error.help("a comment starts with `//`")
        } else {
            error
        }
    }

    pub fn expect(&mut self, text: &str) -> Result<(), Diagnostic> {
        if self.eat(text) {
            Ok(())
        } else {
            Err(self.unexpected(&format!("`{text}`")))
        }
    }

    pub fn expect_kind(&mut self, kind: Kind, wanted: &str) -> Result<Token<'a>, Diagnostic> {
        if self.peek().kind == kind {
            Ok(self.take())
        } else {
            Err(self.unexpected(wanted))
        }
    }

    /// Takes a name, or a number: a parameter's name may be one.
    pub fn expect_name_or_number(&mut self, wanted: &str) -> Result<Token<'a>, Diagnostic> {
        if self.peek().kind == Kind::Number {
            return Ok(self.take());
        }
        self.expect_kind(Kind::Name, wanted)
    }

    pub fn expect_end(&mut self) -> Result<(), Diagnostic> {
        self.expect_kind(Kind::Newline, "the end of the line")?;
        Ok(())
    }

    pub fn whole_number(&mut self) -> Result<u64, Diagnostic> {
        let Ok(number) = self.peek().text.parse() else {
            return Err(self.unexpected("a whole number"));
        };
        self.take();
        Ok(number)
    }

    pub fn scalar_type(&mut self) -> Result<ScalarType, Diagnostic> {
        let Some(ty) = ScalarType::from_name(self.peek().text) else {
            return Err(self.unexpected("a type such as `i32` or `f64`"));
        };
        self.take();
        Ok(ty)
    }

    /// Reads an optional part: if the next token is `opener`, takes it and then calls `rest`.
    pub fn optional<T>(
        &mut self,
        opener: &str,
        rest: impl FnOnce(&mut Self) -> Result<T, Diagnostic>,
    ) -> Result<Option<T>, Diagnostic> {
        if self.eat(opener) {
            rest(self).map(Some)
        } else {
            Ok(None)
        }
    }

    /// Reads items with commas between them, up to and including the token `close`.
    pub fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T, Diagnostic>,
    ) -> Result<Vec<T>, Diagnostic> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.eat(",") && self.peek().text != close {
                return Err(self.unexpected(&format!("`,` or `{close}`")));
            }
        }
        Ok(items)
    }
}
