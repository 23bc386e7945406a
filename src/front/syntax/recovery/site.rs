//! The spot where the parser stopped: the tokens around it, and what the grammar expected there.
//!
//! An LR parser stops at the first token that cannot continue a correct program. The tokens before
//! the site are therefore the start of a correct item, and their brackets nest properly. Nothing is
//! known about the tokens after it.

use crate::base::source::Span;
use crate::front::syntax::token::{Token, TokenKind};

pub struct ErrorSite<'a> {
    /// The tokens of the item. Never empty.
    pub tokens: &'a [Token],
    /// The text of the whole file.
    pub text: &'a str,
    /// The position of the token that does not fit. It is `tokens.len()` if the item ends too soon.
    pub position: usize,
    /// The grammar's names, in quotes, for the terminals that could have come.
    expected: Vec<String>,
}

impl<'a> ErrorSite<'a> {
    pub fn new(tokens: &'a [Token], text: &'a str, position: usize, expected: Vec<String>) -> Self {
        ErrorSite {
            tokens,
            text,
            position,
            expected,
        }
    }

    /// Outside the item this gives an `End` token, so that hints can look around freely.
    pub fn token(&self, position: usize) -> Token {
        match self.tokens.get(position) {
            Some(&token) => token,
            None => self.end_token(),
        }
    }

    fn end_token(&self) -> Token {
        empty_token_after(self.tokens[self.tokens.len() - 1], TokenKind::End)
    }

    /// The token before the one at `position`.
    pub fn token_before(&self, position: usize) -> Token {
        match position.checked_sub(1) {
            Some(before) => self.token(before),
            None => self.end_token(),
        }
    }

    /// The token that does not fit.
    pub fn found(&self) -> Token {
        self.token(self.position)
    }

    /// The last token that fitted.
    pub fn previous(&self) -> Token {
        self.before(1)
    }

    pub fn next(&self) -> Token {
        self.after(1)
    }

    pub fn before(&self, distance: usize) -> Token {
        match self.position.checked_sub(distance) {
            Some(position) => self.token(position),
            None => self.end_token(),
        }
    }

    pub fn after(&self, distance: usize) -> Token {
        self.token(self.position + distance)
    }

    pub fn spelling(&self, token: Token) -> &'a str {
        token.text(self.text)
    }

    /// The text from the start of `first` to the end of `last`.
    pub fn text_between(&self, first: Token, last: Token) -> &'a str {
        &self.text[first.span.start as usize..last.span.end as usize]
    }

    /// The terminals that could have come, by their names in the grammar's `extern` block.
    pub fn expected_terminals(&self) -> impl Iterator<Item = &str> {
        self.expected.iter().map(|name| name.trim_matches('"'))
    }

    pub fn expects(&self, terminal: &str) -> bool {
        self.expected_terminals().any(|name| name == terminal)
    }

    // Each of the tests below asks for one terminal that is allowed only in that context.

    /// Whether an expression could start here.
    pub fn expects_expression(&self) -> bool {
        self.expects("string")
    }

    /// Whether an operand has just ended, so that a binary operator could come.
    pub fn expects_operator(&self) -> bool {
        self.expects("+")
    }

    pub fn expects_type(&self) -> bool {
        self.expects("mut")
    }

    pub fn expects_statement(&self) -> bool {
        self.expects("let")
    }

    pub fn expects_item(&self) -> bool {
        self.expects("pub")
    }

    /// Whether the parser probably stopped because of text that has been reported already: an
    /// `Error` token at the site, just before it, or left by the lexer earlier on the same line.
    pub fn follows_reported_error(&self) -> bool {
        let found = self.found();
        if found.kind == TokenKind::Error || self.previous().kind == TokenKind::Error {
            return true;
        }
        if self.expects_item() {
            return false;
        }
        // The `Error` tokens that repairs insert have empty spans, and the lexer's do not.
        self.tokens[..self.position]
            .iter()
            .rev()
            .take_while(|token| token.line == found.line)
            .any(|token| token.kind == TokenKind::Error && token.span.end > token.span.start)
    }

    /// The positions of the brackets that are still open at the site, outermost first.
    pub fn open_brackets(&self) -> Vec<usize> {
        let mut open = Vec::new();
        for (position, token) in self.tokens[..self.position].iter().enumerate() {
            if token.kind.nesting() > 0 {
                open.push(position);
            } else if token.kind.nesting() < 0 {
                open.pop();
            }
        }
        open
    }

    /// Where the innermost statement around the site starts, if the site is inside a block.
    pub fn statement_start(&self) -> Option<usize> {
        // The braces of `use a::{b, c};` are no block.
        if self.tokens[0].kind == TokenKind::Use {
            return None;
        }
        let brace = self
            .open_brackets()
            .into_iter()
            .rfind(|&open| self.tokens[open].kind == TokenKind::OpenBrace)?;

        let mut start = brace + 1;
        let mut depth = 0;
        for position in brace + 1..self.position {
            let kind = self.tokens[position].kind;
            depth += kind.nesting();
            let ends_blocky = kind == TokenKind::CloseBrace
                && self.tokens[start].kind.starts_blocky()
                && !continues_after_brace(self.token(position + 1).kind);
            if depth == 0 && (kind == TokenKind::Semicolon || ends_blocky) {
                start = position + 1;
            }
        }
        Some(start)
    }
}

/// Whether this token, after a `}`, was probably meant as part of the same statement.
fn continues_after_brace(next: TokenKind) -> bool {
    use TokenKind::{AndAnd, As, Dot, DotDot, Else, OpenBrace};
    next.binary_operation().is_some()
        || matches!(next, Else | OpenBrace | As | Dot | AndAnd | DotDot)
}

/// A token that is not in the text. Its span is empty, at the end of `anchor`.
pub fn empty_token_after(anchor: Token, kind: TokenKind) -> Token {
    Token {
        kind,
        span: Span {
            start: anchor.span.end,
            ..anchor.span
        },
        line: anchor.line,
    }
}
