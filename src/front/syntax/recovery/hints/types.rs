//! Hints about how types are written.

use super::hint::{Hint, foreign_syntax};
use crate::front::syntax::recovery::site::ErrorSite;
use crate::front::syntax::token::TokenKind;

/// `a: &[f64]` or `f(&mut a)`
pub fn reference(site: &ErrorSite) -> Option<Hint> {
    let found = site.found();
    if found.kind != TokenKind::Ampersand || !(site.expects_type() || site.expects_expression()) {
        return None;
    }
    let error = foreign_syntax(found.span, "there is no `&` for references")
        .help("remove it: an array is a reference");
    // A `mut` after the `&` is right in a type, but must go too in an expression.
    let repair = if site.expects_expression() && site.next().kind == TokenKind::Mut {
        site.delete(2)
    } else {
        site.delete(1)
    };
    Some(Hint::new(error, repair))
}

/// `fn f(): i64`
pub fn colon_before_result(site: &ErrorSite) -> Option<Hint> {
    let found = site.found();
    if !(found.kind == TokenKind::Colon && site.expects("->") && site.expects("{")) {
        return None;
    }
    let error =
        foreign_syntax(found.span, "a result type follows `->`").help("replace the `:` with `->`");
    let repair = site.replace(site.position, &[TokenKind::Arrow]);
    Some(Hint::new(error, repair))
}

/// `Vec<f64>` or `f64[]`
pub fn type_arguments(site: &ErrorSite) -> Option<Hint> {
    let found = site.found();
    let opens_arguments = matches!(found.kind, TokenKind::Less | TokenKind::OpenBracket);
    let follows_type_name = site.previous().kind == TokenKind::Name && !site.expects_operator();
    if !(opens_arguments && follows_type_name) {
        return None;
    }
    let error = foreign_syntax(found.span, "a type takes no arguments")
        .help("an array's type is `[f64]`, `[f64; n]` or `mut [f64; rows, columns]`");
    Some(Hint::new(error, site.skip()))
}

/// `|x| -> i64 { x }`
pub fn closure_result(site: &ErrorSite) -> Option<Hint> {
    let found = site.found();
    if found.kind != TokenKind::Arrow || site.previous().kind != TokenKind::Bar {
        return None;
    }
    let error = foreign_syntax(found.span, "a closure's result type is inferred")
        .help("remove the `->` and the type");
    Some(Hint::new(error, site.skip()))
}
