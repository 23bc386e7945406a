//! Hints about operators that the language lacks, and operands that it does not allow.

use super::hint::{Hint, USE_LOOP_STATE, foreign_syntax};
use crate::base::source::Diagnostic;
use crate::base::value::Operation;
use crate::front::syntax::recovery::site::ErrorSite;
use crate::front::syntax::token::TokenKind;

/// `i++`, `x ** 2` or `a === b`
pub fn unknown_operator(site: &ErrorSite) -> Option<Hint> {
    // The lexer reads each of these as two tokens. The parser may have stopped at the second, after
    // both, or at the first.
    let pairs = [
        (site.previous(), site.found()),
        (site.before(2), site.previous()),
        (site.found(), site.next()),
    ];
    for (first, second) in pairs {
        let are_adjacent = first.span.end == second.span.start && second.kind != TokenKind::End;
        if !are_adjacent {
            continue;
        }
        let symbol = site.text_between(first, second);
        let help = match symbol {
            "++" | "--" => format!("change an element with `a[i] += 1`; {USE_LOOP_STATE}"),
            "**" => "multiply, as in `x * x`, or import `std::math::pow`".into(),
            "===" | "!==" | "<>" => "compare with `==` or `!=`".into(),
            "=>" => "a closure is written `|x| x + 1`, and \"at least\" is `>=`".into(),
            ">>>" => "`>>` shifts zeros into an unsigned type".into(),
            _ => continue,
        };
        let message = format!("there is no operator `{symbol}`");
        let error = foreign_syntax(first.to(second), message).help(help);
        return Some(Hint::new(error, site.skip()));
    }
    None
}

/// `if c { a } else { b } + 1` at the start of a statement.
pub fn block_as_operand(site: &ErrorSite) -> Option<Hint> {
    let found = site.found();
    let is_operator = found.kind.binary_operation().is_some()
        || matches!(
            found.kind,
            TokenKind::As | TokenKind::Dot | TokenKind::AndAnd
        );
    let follows_blocky = site.previous().kind == TokenKind::CloseBrace && site.expects_statement();
    if !(is_operator && follows_blocky) {
        return None;
    }
    let first = site.tokens[site.statement_start()?];
    let operand = match first.kind {
        TokenKind::OpenBrace => "{ … }".to_owned(),
        _ => format!("{} … {{ … }}", site.spelling(first)),
    };
    let symbol = site.spelling(found);
    let message = format!("the statement ends at its `}}`, before this `{symbol}`");
    let help = format!("to go on with its value, put it in parentheses: `({operand}) {symbol} …`");
    let error = Diagnostic::error("block-as-operand", message)
        .label(found.span, "this has nothing on its left")
        .help(help);
    Some(Hint::new(error, site.skip()))
}

/// `lo <= x < hi`
pub fn chained_comparison(site: &ErrorSite) -> Option<Hint> {
    let found = site.found();
    let operation = found.kind.binary_operation();
    if !(operation.is_some_and(Operation::is_comparison) && site.expects_operator()) {
        return None;
    }
    let error = Diagnostic::error("chained-comparison", "comparisons do not chain")
        .label(found.span, "a second comparison")
        .help("join them with `&&`, as in `lo <= x && x < hi`");
    Some(Hint::new(error, site.skip()))
}

/// `if x = 1 { … }` or `|i| a[i] = 0`
pub fn misplaced_assignment(site: &ErrorSite) -> Option<Hint> {
    if !site.expects_operator() {
        return None;
    }
    let help = match site.found().kind {
        TokenKind::Assign if site.expects("{") => "compare with `==`",
        TokenKind::Assign | TokenKind::CompoundAssign(_) => {
            "a store is a statement, so in a closure it needs braces: `|i| { a[i] = 0; }`; `==` \
             compares"
        }
        _ => return None,
    };
    Some(Hint::new(site.unexpected_token().help(help), site.skip()))
}

/// `a if c else b`
pub fn trailing_if(site: &ErrorSite) -> Option<Hint> {
    let found = site.found();
    // An `if` on a new line more likely follows a missing `;`.
    let is_on_same_line = site.previous().line == found.line;
    if !(found.kind == TokenKind::If && is_on_same_line && site.expects_operator()) {
        return None;
    }
    let error = foreign_syntax(found.span, "the condition of an `if` comes first")
        .help("write `if c { a } else { b }`");
    Some(Hint::new(error, site.skip()))
}

/// `1 + |x| x`
pub fn closure_as_operand(site: &ErrorSite) -> Option<Hint> {
    let starts_closure = matches!(site.found().kind, TokenKind::Bar | TokenKind::OrOr);
    if !(starts_closure && site.expects_expression()) {
        return None;
    }
    let help = "a closure is an operand only in parentheses";
    Some(Hint::new(site.unexpected_token().help(help), site.skip()))
}
