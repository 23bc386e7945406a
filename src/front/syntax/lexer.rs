//! Splits a file into tokens. A stray character is reported, and becomes the token that it was meant to be.

use logos::{Lexer, Logos};

use super::MAX_MISTAKES;
use super::token::{Kind, Token};
use crate::base::source::{Diagnostic, File, Span};
use crate::base::value::Operation;

pub struct Lexed {
    pub tokens: Vec<Token>,
    pub mistakes: Vec<Diagnostic>,
}

pub fn lex(file: File, text: &str) -> Lexed {
    let mut scanner = Scanner {
        lexer: Kind::lexer(text),
        file,
        mistakes: Vec::new(),
    };
    let mut tokens: Vec<Token> = Vec::new();
    let (mut line, mut counted) = (1, 0);
    while let Some(found) = scanner
        .lexer
        .next()
        .filter(|_| scanner.mistakes.len() < MAX_MISTAKES)
    {
        let after_dot = tokens.last().is_some_and(|token| token.kind == Kind::Dot);
        let Some(kind) = scanner.finish(found.ok(), after_dot) else {
            continue;
        };
        let start = scanner.lexer.span().start;
        line += text[counted..start]
            .bytes()
            .filter(|&byte| byte == b'\n')
            .count() as u32;
        counted = start;
        tokens.push(Token {
            kind,
            span: scanner.span(),
            line,
        });
    }
    Lexed {
        tokens,
        mistakes: scanner.mistakes,
    }
}

struct Scanner<'a> {
    lexer: Lexer<'a, Kind>,
    file: File,
    mistakes: Vec<Diagnostic>,
}

impl<'a> Scanner<'a> {
    fn span(&self) -> Span {
        Span::new(self.file, self.lexer.span().start, self.lexer.span().end)
    }

    fn rest_of_line(&self) -> &'a str {
        self.lexer
            .remainder()
            .split('\n')
            .next()
            .unwrap_or_default()
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) {
        let rest = self.lexer.remainder();
        self.lexer
            .bump(rest.find(|next| !wanted(next)).unwrap_or(rest.len()));
    }

    /// Reads to the end of the token that has begun. A comment gives `None`.
    fn finish(&mut self, begun: Option<Kind>, after_dot: bool) -> Option<Kind> {
        match begun {
            None => self.stray(),
            Some(Kind::LineComment) => {
                self.take_while(|next| next != '\n');
                None
            }
            Some(Kind::BlockComment) => self.block_comment(),
            Some(Kind::String) => Some(self.quoted(Kind::String, '"')),
            Some(Kind::Character) => Some(self.quoted(Kind::Character, '\'')),
            // After a dot it is a projection, so that `t.0.1` holds no float.
            Some(Kind::Number) if !after_dot => {
                self.extend_number(&['.']);
                let so_far = self.lexer.slice();
                if so_far.ends_with(['e', 'E']) && !so_far.starts_with("0x") {
                    self.extend_number(&['+', '-']);
                }
                begun
            }
            Some(Kind::Name) if self.lexer.remainder().starts_with(char::is_alphabetic) => {
                self.foreign_name()
            }
            _ => begun,
        }
    }

    fn extend_number(&mut self, joints: &[char]) {
        let digits = self.lexer.remainder().strip_prefix(joints);
        if digits.is_some_and(|digits| digits.starts_with(|next: char| next.is_ascii_digit())) {
            self.lexer.bump(1);
            self.take_while(|next| next.is_ascii_alphanumeric() || next == '_');
        }
    }

    fn block_comment(&mut self) -> Option<Kind> {
        let opener = self.span();
        let rest = self.lexer.remainder().as_bytes();
        let (mut depth, mut at) = (1, 0);
        while depth > 0 && at < rest.len() {
            let change =
                i32::from(rest[at..].starts_with(b"/*")) - i32::from(rest[at..].starts_with(b"*/"));
            depth += change;
            at += if change == 0 { 1 } else { 2 };
        }
        self.lexer.bump(at);
        (depth > 0).then(|| {
            self.mistakes.push(
                Diagnostic::error("unclosed-comment", "this comment is never closed")
                    .label(opener, "it starts here")
                    .help("comments nest, so each `/*` needs its own `*/`"),
            );
            Kind::Error
        })
    }

    fn quoted(&mut self, kind: Kind, quote: char) -> Kind {
        let mut escaped = false;
        let mut ends = |next: char| {
            let closes = next == quote && !escaped;
            escaped = next == '\\' && !escaped;
            closes || (next == '\n' && kind == Kind::Character)
        };
        let rest = self.lexer.remainder();
        if let Some(end) = rest
            .find(&mut ends)
            .filter(|&end| rest[end..].starts_with(quote))
        {
            self.lexer.bump(end + 1);
            return kind;
        }
        self.mistakes.push(
            Diagnostic::error("unclosed-quote", "this quote is never closed")
                .label(self.span(), "it opens here")
                .help(format!("end it with `{quote}`")),
        );
        self.take_while(|next| next != '\n');
        Kind::Error
    }

    /// The name still works, so each one is reported once however often it is used.
    fn foreign_name(&mut self) -> Option<Kind> {
        self.take_while(|next| next.is_alphanumeric() || next == '_');
        let message = format!(
            "the name `{}` has a letter that is not ASCII",
            self.lexer.slice()
        );
        if self
            .mistakes
            .iter()
            .all(|earlier| earlier.message != message)
        {
            self.mistakes.push(
                Diagnostic::error("stray-character", message)
                    .label(self.span(), "not a name")
                    .help("names are made of `a` to `z`, `A` to `Z`, digits and `_`"),
            );
        }
        Some(Kind::Name)
    }

    fn stray(&mut self) -> Option<Kind> {
        let stray = self.lexer.slice().chars().next()?;
        if stray.is_alphabetic() {
            return self.foreign_name();
        }
        let span = self.span();
        let (meant, help) = match stray {
            '#' => {
                let line = self.rest_of_line();
                self.lexer.bump(line.len());
                let directive = line.starts_with("define") || line.starts_with("include");
                let instead = "name a constant with `const N: i64 = 8;`, and import with `use std::array::sum;`";
                (
                    directive.then_some(Kind::Error),
                    if directive {
                        instead
                    } else {
                        "a comment starts with `//`"
                    },
                )
            }
            '“' | '”' | '„' => (
                self.curly(['”', '“', '"']),
                "write a string in straight quotes: `\"…\"`",
            ),
            '‘' | '’' | '`' => (
                self.curly(['’', '`', '\'']),
                "write a character in straight quotes: `'a'`",
            ),
            '−' | '–' | '—' | '‐' | '‑' => (
                Some(Kind::Minus),
                "it only looks like a minus sign; type `-`",
            ),
            '×' | '·' | '∗' => (Some(Kind::Product(Operation::Mul)), "multiply with `*`"),
            '÷' => (Some(Kind::Product(Operation::Div)), "divide with `/`"),
            '≤' => (Some(Kind::Comparison(Operation::Le)), "write `<=`"),
            '≥' => (Some(Kind::Comparison(Operation::Ge)), "write `>=`"),
            '≠' => (Some(Kind::Comparison(Operation::Ne)), "write `!=`"),
            '→' => (Some(Kind::Arrow), "write `->`"),
            '…' => (Some(Kind::Until), "write a range as `lo..hi`"),
            '；' | '\u{37e}' => (
                Some(Kind::Semicolon),
                "it only looks like a semicolon; type `;`",
            ),
            '~' => (Some(Kind::Bang), "`!` inverts the bits of an integer"),
            '?' => (
                Some(Kind::Error),
                "choose between two values with `if c { a } else { b }`",
            ),
            '\u{200b}'..='\u{200f}' | '\u{feff}' => (None, "it is invisible; delete it"),
            _ if stray.is_whitespace() => {
                (None, "it only looks like a space; type an ordinary one")
            }
            _ => (Some(Kind::Error), "remove it, or put it in a comment"),
        };
        let shown = match stray {
            _ if stray.is_ascii_graphic() => format!("`{stray}`"),
            _ if stray.is_control() || meant.is_none() => format!("U+{:04X}", u32::from(stray)),
            _ => format!("`{stray}` (U+{:04X})", u32::from(stray)),
        };
        self.mistakes.push(
            Diagnostic::error(
                "stray-character",
                format!("the character {shown} is not part of the language"),
            )
            .label(span, "here")
            .help(help),
        );
        meant
    }

    /// Takes in the text up to the closing quote, if the line has one.
    fn curly(&mut self, closers: [char; 3]) -> Option<Kind> {
        let line = self.rest_of_line();
        self.lexer.bump(
            line.match_indices(closers)
                .next()
                .map_or(0, |(at, quote)| at + quote.len()),
        );
        Some(Kind::Error)
    }
}
