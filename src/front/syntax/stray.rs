//! Guesses what was meant by a character that is not part of the language.
//!
//! Most come from pasted text (curly quotes, dashes, invisible spaces), from mathematics (`≤`), or
//! from another language (`#`, `~`). The guess lets the lexer carry on as if the right character
//! had been typed.

use super::token::TokenKind;
use crate::base::source::{Diagnostic, Span};
use crate::base::value::Operation;

pub struct Stray {
    character: char,
    pub meaning: Meaning,
    /// How much of the text after the character belongs to the same mistake.
    pub extra_bytes: usize,
    help: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    /// The token to put in its place. It is `Error` if no other fits.
    Token(TokenKind),
    /// It was meant as a space or as a comment.
    Nothing,
}

impl Stray {
    pub fn identify(character: char, rest_of_line: &str) -> Stray {
        let (meaning, help) = guess_meaning(character, rest_of_line);
        let through_closing = |quotes: [char; 3]| {
            let closing = rest_of_line.match_indices(quotes).next();
            closing.map_or(0, |(offset, quote)| offset + quote.len())
        };
        let extra_bytes = match character {
            '#' => rest_of_line.len(),
            '“' | '”' | '„' => through_closing(['”', '“', '"']),
            '‘' | '’' | '`' => through_closing(['’', '`', '\'']),
            _ => 0,
        };
        Stray {
            character,
            meaning,
            extra_bytes,
            help,
        }
    }

    pub fn diagnostic(&self, span: Span) -> Diagnostic {
        let character = self.character;
        let code_point = format!("U+{:04X}", u32::from(character));
        let shown = if character.is_ascii_graphic() {
            format!("`{character}`")
        } else if character.is_control() || self.meaning == Meaning::Nothing {
            code_point
        } else {
            format!("`{character}` ({code_point})")
        };
        let message = format!("the character {shown} is not part of the language");
        Diagnostic::error("stray-character", message)
            .label(span, "here")
            .help(self.help)
    }
}

/// What the character stands for, and the advice to give.
fn guess_meaning(character: char, rest_of_line: &str) -> (Meaning, &'static str) {
    use Meaning::{Nothing, Token};
    use TokenKind::{Arrow, Bang, Comparison, DotDot, Error, Minus, Product, Semicolon};

    match character {
        '#' if rest_of_line.starts_with("define") || rest_of_line.starts_with("include") => (
            Token(Error),
            "name a constant with `const N: i64 = 8;`, and import with `use std::array::sum;`",
        ),
        '#' => (Nothing, "a comment starts with `//`"),
        '“' | '”' | '„' => (Token(Error), "write a string in straight quotes: `\"…\"`"),
        '‘' | '’' | '`' => (Token(Error), "write a character in straight quotes: `'a'`"),
        '−' | '–' | '—' | '‐' | '‑' => {
            (Token(Minus), "it only looks like a minus sign; type `-`")
        }
        '×' | '·' | '∗' => (Token(Product(Operation::Mul)), "multiply with `*`"),
        '÷' => (Token(Product(Operation::Div)), "divide with `/`"),
        '≤' => (Token(Comparison(Operation::Le)), "write `<=`"),
        '≥' => (Token(Comparison(Operation::Ge)), "write `>=`"),
        '≠' => (Token(Comparison(Operation::Ne)), "write `!=`"),
        '→' => (Token(Arrow), "write `->`"),
        '…' => (Token(DotDot), "write a range as `lo..hi`"),
        // U+037E is the Greek question mark.
        '；' | '\u{37e}' => (Token(Semicolon), "it only looks like a semicolon; type `;`"),
        '~' => (Token(Bang), "`!` inverts the bits of an integer"),
        '?' => (
            Token(Error),
            "choose between two values with `if c { a } else { b }`",
        ),
        // Zero-width spaces and joiners, marks of direction, and the byte-order mark.
        '\u{200b}'..='\u{200f}' | '\u{feff}' => (Nothing, "it is invisible; delete it"),
        _ if character.is_whitespace() => {
            (Nothing, "it only looks like a space; type an ordinary one")
        }
        _ => (Token(Error), "remove it, or put it in a comment"),
    }
}
