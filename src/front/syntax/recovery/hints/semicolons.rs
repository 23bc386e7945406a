//! Hints about a `;` too many or too few. Both are repaired exactly, and no text is skipped.

use super::hint::Hint;
use crate::base::source::Diagnostic;
use crate::front::syntax::recovery::site::ErrorSite;
use crate::front::syntax::token::TokenKind;

/// `let x = 1;;`
pub fn extra_semicolon(site: &ErrorSite) -> Option<Hint> {
    if site.found().kind != TokenKind::Semicolon || !site.expects_statement() {
        return None;
    }
    let error = site.unexpected_token().help("remove this `;`");
    Some(Hint::new(error, site.delete(1)))
}

/// A statement that is complete but for its `;`, and is followed by something new.
pub fn missing_semicolon(site: &ErrorSite) -> Option<Hint> {
    let previous = site.previous();
    let found = site.found();
    // The `;` of `[f64; n]` ends no statement, and the one after a blocky statement is optional.
    let needs_semicolon = site.expects(";") && !site.expects("]") && !site.expects_statement();
    let statement_has_ended = match found.kind {
        TokenKind::Let | TokenKind::CloseBrace | TokenKind::End => true,
        TokenKind::CloseParen | TokenKind::CloseBracket => false,
        _ => found.line > previous.line,
    };
    if !(needs_semicolon && statement_has_ended) {
        return None;
    }
    let message = "expected `;` at the end of this statement";
    let error =
        Diagnostic::error("missing-semicolon", message).label(previous.span, "add `;` after this");
    Some(Hint::new(error, site.insert(&[TokenKind::Semicolon])))
}
