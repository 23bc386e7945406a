//! The edits that get the parser past a syntax error.
//!
//! A repair need not be right. If the parser stops again, the item is repaired again, up to the
//! limits in `parse`. But a wrong guess can cause false errors, so when the extent of a statement
//! is in doubt the whole item is abandoned.

use std::ops::Range;

use super::site::{ErrorSite, empty_token_after};
use crate::front::syntax::token::{Token, TokenKind, brace_balance};

pub enum Repair {
    /// Puts other tokens in the place of those in the range, and parses the item again.
    Replace {
        range: Range<usize>,
        with: Vec<Token>,
    },
    /// Gives up on the item.
    Abandon,
}

impl ErrorSite<'_> {
    /// Inserts tokens just before the site.
    pub fn insert(&self, kinds: &[TokenKind]) -> Repair {
        self.replace_with_empty_tokens(self.position..self.position, kinds)
    }

    /// Deletes `count` tokens, from the site on.
    pub fn delete(&self, count: usize) -> Repair {
        Repair::Replace {
            range: self.position..self.position + count,
            with: Vec::new(),
        }
    }

    /// Replaces the token at `position`. The new tokens all take its span.
    pub fn replace(&self, position: usize, kinds: &[TokenKind]) -> Repair {
        let old = self.tokens[position];
        Repair::Replace {
            range: position..position + 1,
            with: kinds.iter().map(|&kind| old.with_kind(kind)).collect(),
        }
    }

    fn replace_with_empty_tokens(&self, range: Range<usize>, kinds: &[TokenKind]) -> Repair {
        let anchor = self.previous();
        let with = kinds.iter().map(|&kind| empty_token_after(anchor, kind));
        Repair::Replace {
            range,
            with: with.collect(),
        }
    }

    /// The repair for an error whose cure is not known: it drops the text around the site.
    pub fn skip(&self) -> Repair {
        if self.expects_item() {
            self.skip_between_items()
        } else {
            self.skip_statement()
        }
    }

    /// Replaces the statement around the site with an `Error` token and a `;`.
    fn skip_statement(&self) -> Repair {
        let Some(start) = self.statement_start() else {
            return Repair::Abandon;
        };
        let end = self.statement_end(start);
        // If the braces do not balance, the end that was found cannot be trusted.
        if end == self.tokens.len() || brace_balance(self.tokens) != 0 {
            return Repair::Abandon;
        }

        // A `let` keeps its pattern and its `=`, so that its names are still bound. But if it runs
        // to the `}` with no `;`, the block's value may be in it. All of it is then replaced, and
        // the `Error` token becomes that value.
        let kind_at = |position: usize| self.tokens[position].kind;
        let may_hold_block_value =
            kind_at(end) == TokenKind::CloseBrace && kind_at(end - 1) != TokenKind::Semicolon;
        let keeps_pattern = kind_at(start) == TokenKind::Let && !may_hold_block_value;
        let assign = (start..self.position).find(|&at| kind_at(at) == TokenKind::Assign);
        let first_dropped = match assign {
            Some(assign) if keeps_pattern => assign + 1,
            _ => start,
        };
        let placeholder = [TokenKind::Error, TokenKind::Semicolon];
        self.replace_with_empty_tokens(first_dropped..end, &placeholder)
    }

    /// The position just past the statement that begins at `start`.
    ///
    /// The statement's parentheses and square brackets may not match, so only braces are trusted,
    /// and a `;` at the end of a line counts even inside an open bracket.
    fn statement_end(&self, start: usize) -> usize {
        let before_site = &self.tokens[start..self.position];
        let mut brackets: i32 = before_site.iter().map(|token| token.kind.nesting()).sum();
        let mut braces = 0;
        for position in self.position..self.tokens.len() {
            let token = self.tokens[position];
            let closes_block = token.kind == TokenKind::CloseBrace;
            let starts_next = token.kind == TokenKind::Let && position > self.position;
            if braces == 0 && (closes_block || starts_next) {
                return position;
            }
            braces += token.kind.brace_nesting();
            brackets += token.kind.nesting();

            let next = self.token(position + 1);
            let ends_line = next.line > token.line;
            let ends_statement = match token.kind {
                TokenKind::Semicolon => brackets <= 0 || ends_line,
                TokenKind::CloseBrace => {
                    let goes_on = matches!(next.kind, TokenKind::Else | TokenKind::Semicolon);
                    brackets <= 0 && ends_line && !goes_on
                }
                _ => false,
            };
            if braces == 0 && ends_statement {
                return position + 1;
            }
        }
        self.tokens.len()
    }

    /// Drops one piece of text that is no item: up to a `;`, a `}` or an `Error` token that is
    /// outside all brackets.
    fn skip_between_items(&self) -> Repair {
        let rest = &self.tokens[self.position..];
        // If a `}` further on closes nothing, the item before the site ended too soon, and this
        // text is the rest of its body.
        if rest.len() > 1 && brace_balance(rest) < 0 {
            return Repair::Abandon;
        }
        let mut depth = 0;
        for (distance, token) in rest.iter().enumerate() {
            depth += token.kind.nesting();
            let ends_piece = match token.kind {
                TokenKind::Semicolon => true,
                TokenKind::CloseBrace | TokenKind::Error => {
                    self.after(distance + 1).kind != TokenKind::Semicolon
                }
                _ => false,
            };
            if depth <= 0 && ends_piece {
                return self.delete(distance + 1);
            }
        }
        self.delete(rest.len())
    }
}
