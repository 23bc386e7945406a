//! Cuts a file's tokens into items before they are parsed.
//!
//! Each item is then parsed alone, so that a syntax error in one function, even a missing `}`,
//! cannot spoil the next. In a correct program the keywords that start an item appear nowhere else
//! (but for the type `fn(…)`), so every cut falls between two items.

use super::token::{Token, TokenKind, brace_balance};

/// Cuts before each keyword that starts an item.
///
/// One case is not cut: a keyword that is indented and inside braces, in a file whose braces
/// balance. That is probably an item nested in a function, which has a message of its own.
pub fn split_items<'a>(tokens: &'a [Token], text: &str) -> Vec<&'a [Token]> {
    let braces_balance = brace_balance(tokens) == 0;
    let mut items = Vec::new();
    let mut start = 0;
    let mut depth = 0;
    for (position, token) in tokens.iter().enumerate() {
        if position > start && starts_item(tokens, position) {
            let is_at_margin = text[..token.span.start as usize].ends_with('\n');
            let is_nested = depth > 0 && braces_balance && !is_at_margin;
            if !is_nested {
                items.push(&tokens[start..position]);
                start = position;
                depth = 0;
            }
        }
        depth += token.kind.brace_nesting();
    }
    if start < tokens.len() {
        items.push(&tokens[start..]);
    }
    items
}

/// Whether the token at `position`, which is not the first, starts an item.
fn starts_item(tokens: &[Token], position: usize) -> bool {
    if tokens[position - 1].kind == TokenKind::Pub {
        return false;
    }
    match tokens[position].kind {
        TokenKind::Pub => true,
        // With no name after it, this is the type `fn(…)`, or a keyword misused as a name.
        TokenKind::Fn | TokenKind::Const | TokenKind::Type | TokenKind::Use => tokens
            .get(position + 1)
            .is_some_and(|next| matches!(next.kind, TokenKind::Name | TokenKind::Step)),
        _ => false,
    }
}
