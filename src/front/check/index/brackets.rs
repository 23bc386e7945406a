//! Pairs the brackets among the tokens of one item, which need not balance.
//!
//! Braces are trusted most. A `(` or `[` that is left open ends at the next `}` or `let`, and a `(`
//! at the next `;` too. A `{` that is left open runs to the end of the item.

use std::iter;

use crate::front::syntax::{Token, TokenKind};

pub struct Brackets<'a> {
    pub tokens: &'a [Token],
    /// For each token, the innermost bracket that is open before it.
    enclosing: Vec<Option<usize>>,
    /// For each opening bracket, the token that ends it, or else the number of tokens.
    ends: Vec<usize>,
}

impl<'a> Brackets<'a> {
    pub fn new(tokens: &'a [Token]) -> Brackets<'a> {
        use TokenKind::{CloseBrace, Let, OpenBrace, OpenParen, Semicolon};
        let mut enclosing = Vec::new();
        let mut ends = vec![tokens.len(); tokens.len()];
        let mut open: Vec<usize> = Vec::new();
        for (position, token) in tokens.iter().enumerate() {
            let is_left_open = |bracket: &mut usize| match token.kind {
                CloseBrace | Let => tokens[*bracket].kind != OpenBrace,
                Semicolon => tokens[*bracket].kind == OpenParen,
                _ => false,
            };
            while let Some(bracket) = open.pop_if(is_left_open) {
                ends[bracket] = position;
            }
            enclosing.push(open.last().copied());

            let is_closed = |bracket: &mut usize| {
                let is_brace = tokens[*bracket].kind == OpenBrace;
                token.kind.nesting() < 0 && is_brace == (token.kind == CloseBrace)
            };
            if let Some(bracket) = open.pop_if(is_closed) {
                ends[bracket] = position;
            } else if token.kind.nesting() > 0 {
                open.push(position);
            }
        }
        Brackets {
            tokens,
            enclosing,
            ends,
        }
    }

    /// Past the last token, the kind is `End`.
    pub fn kind(&self, position: usize) -> TokenKind {
        let token = self.tokens.get(position);
        token.map_or(TokenKind::End, |token| token.kind)
    }

    pub fn enclosing(&self, position: usize) -> Option<usize> {
        self.enclosing[position]
    }

    /// Returns the token that ends the bracket which opens at `position`.
    pub fn end(&self, position: usize) -> usize {
        self.ends[position]
    }

    /// Returns the token that ends the bracket around `position`.
    pub fn end_of_enclosing(&self, position: usize) -> usize {
        let bracket = self.enclosing[position];
        bracket.map_or(self.tokens.len(), |bracket| self.ends[bracket])
    }

    /// Lists the tokens after `position` that are directly inside the same bracket as it is.
    pub fn siblings_after(&self, position: usize) -> impl Iterator<Item = usize> {
        let end = self.end_of_enclosing(position);
        let next = move |&current: &usize| {
            let next = if self.kind(current).nesting() > 0 {
                self.ends[current]
            } else {
                current + 1
            };
            (next < end).then_some(next)
        };
        iter::successors(Some(position), next).skip(1)
    }

    /// Returns the next sibling that is of one of these kinds, or else the end of the bracket.
    pub fn next_sibling(&self, position: usize, kinds: &[TokenKind]) -> usize {
        self.siblings_after(position)
            .find(|&sibling| kinds.contains(&self.kind(sibling)))
            .unwrap_or(self.end_of_enclosing(position))
    }
}
