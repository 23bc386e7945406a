//! Hints about the headers of loops and branches.

use super::hint::{Hint, foreign_syntax};
use crate::front::syntax::recovery::repair::Repair;
use crate::front::syntax::recovery::site::ErrorSite;
use crate::front::syntax::token::TokenKind;

/// `for (…; …; …)`, `loop { … }`, and the clauses of a loop in a wrong order or number.
pub fn malformed_header(site: &ErrorSite) -> Option<Hint> {
    let previous = site.previous();
    let found = site.found();
    // Only after `loop state = value` can both an operator and `unroll` come.
    let is_after_state = site.expects("unroll") && site.expects_operator();
    let error = match (previous.kind, found.kind) {
        (TokenKind::For, TokenKind::OpenParen) => foreign_syntax(
            previous.to(found),
            "a `for` has one name and no parentheses",
        )
        .help(
            "write `for i in 0..n { … }`, or `for x in a { … }`; `0..n step 2` skips and \
                 `0..=n` includes the end",
        ),
        (TokenKind::Loop, TokenKind::OpenBrace) => {
            foreign_syntax(previous.span, "a `loop` needs a state and an end")
                .help("write `loop x = start while x > 0 { next }`")
        }
        (_, TokenKind::OpenBrace) if is_after_state => {
            foreign_syntax(found.span, "this `loop` does not say when it ends")
                .help("put `for i in lo..hi` or `while condition` before the body")
        }
        (TokenKind::Par | TokenKind::CloseParen, TokenKind::Loop)
            if site.expects("for") && !site.expects_operator() =>
        {
            foreign_syntax(found.span, "`par` and `unroll` go directly before `for`")
                .help("write `loop s = 0 unroll(4) for …`; a `par for` has no state")
        }
        (_, TokenKind::Comma) if is_after_state => {
            foreign_syntax(found.span, "a `loop` has one state").help(
                "keep several values in a tuple: \
                 `loop (i, sum) = (0, 0) while i < n { (i + 1, sum + i) }`",
            )
        }
        (_, TokenKind::Par) if is_after_state => {
            let message = "a `par for` has no state, since no iteration waits for another";
            foreign_syntax(found.span, message).help(
                "write `for` or `unroll(4) for`; or let a `par for` store partial results in an \
                 array, and sum that",
            )
        }
        _ => return None,
    };
    Some(Hint::new(error, site.skip()))
}

/// `if x > 0:`
pub fn colon_before_body(site: &ErrorSite) -> Option<Hint> {
    let found = site.found();
    if !(found.kind == TokenKind::Colon && site.expects("{") && site.expects_operator()) {
        return None;
    }
    let error = foreign_syntax(found.span, "a body is in braces, with no `:`")
        .help("write `if x > 0 { … }`");
    // Without braces there is no way to tell where the body ends.
    Some(Hint::new(error, Repair::Abandon))
}
