//! Hints about items: where they may stand, where they end, and how they are imported.

use super::hint::{Hint, foreign_syntax};
use crate::base::source::Diagnostic;
use crate::front::syntax::recovery::repair::Repair;
use crate::front::syntax::recovery::site::ErrorSite;
use crate::front::syntax::token::{Token, TokenKind};

/// `fn outer() { fn inner() {} }`
pub fn nested_item(site: &ErrorSite) -> Option<Hint> {
    if !site.expects_statement() {
        return None;
    }
    let found = site.found();
    let help = match found.kind {
        TokenKind::Fn => "move it out, or bind a closure: `let twice = |x| x * 2;`",
        TokenKind::Const => "move it out, or bind the value with `let`",
        TokenKind::Type | TokenKind::Use => "move it to the top of the file",
        _ => return None,
    };
    let message = format!("`{}` cannot be inside a function", site.spelling(found));
    let error = foreign_syntax(found.span, message).help(help);
    Some(Hint::new(error, site.skip()))
}

/// `import math`, `let n = 8;` or `int main() { … }` outside any function.
pub fn text_between_items(site: &ErrorSite) -> Option<Hint> {
    if !site.expects_item() {
        return None;
    }
    let found = site.found();
    // `name(`, or with a type or `def` in front, `word name(`.
    let looks_like_function = found.kind == TokenKind::Name
        && [site.after(1).kind, site.after(2).kind].contains(&TokenKind::OpenParen);
    let help = match site.spelling(found) {
        ";" => "remove it: no `;` follows a function",
        "}" => "it closes nothing: remove it, or add the `{` that is missing above",
        "let" | "static" | "var" => "outside a function, write a constant: `const N: i64 = 8;`",
        "import" | "from" | "mod" | "using" => "import names with `use std::array::{map, sum};`",
        "typedef" => "name a type with `type Real = f64;`",
        _ if looks_like_function => {
            "a function is written `fn name(x: i64) -> i64 { … }`, and statements belong inside one"
        }
        _ => return None,
    };
    Some(Hint::new(site.unexpected_token().help(help), site.skip()))
}

/// An item that ends while a `{` is open.
pub fn unclosed_brace(site: &ErrorSite) -> Option<Hint> {
    if site.found().kind != TokenKind::End || !site.expects("}") {
        return None;
    }
    let error = Diagnostic::error("unclosed-brace", "this `{` is never closed")
        .label(guess_unclosed_brace(site)?.span, "it opens here")
        .help("add the missing `}`");
    Some(Hint::new(error, Repair::Abandon))
}

/// The `{` that lacks its `}`, judged by indentation.
///
/// Counting alone would blame the function's own `{`, because each later `}` closes the brace that
/// is one level too deep. Such a `}` starts a line that is indented less than the line of the `{`
/// that it closes. If no `}` does, the innermost open brace is blamed.
fn guess_unclosed_brace(site: &ErrorSite) -> Option<Token> {
    struct OpenBrace {
        token: Token,
        indentation: usize,
    }

    let mut open: Vec<OpenBrace> = Vec::new();
    for line in site.tokens.chunk_by(|a, b| a.line == b.line) {
        let before_line = site.text[..line[0].span.start as usize].bytes().rev();
        let indentation = before_line.take_while(|byte| b" \t".contains(byte)).count();
        for (position_in_line, &token) in line.iter().enumerate() {
            if token.kind == TokenKind::OpenBrace {
                open.push(OpenBrace { token, indentation });
            } else if token.kind == TokenKind::CloseBrace
                && let Some(closed) = open.pop()
                && position_in_line == 0
                && indentation < closed.indentation
            {
                return Some(closed.token);
            }
        }
    }
    open.pop().map(|innermost| innermost.token)
}

/// `std::array::sum(a)` in an expression, or `use std::array::*;`
pub fn misused_path(site: &ErrorSite) -> Option<Hint> {
    let found = site.found();
    let error = match found.kind {
        TokenKind::PathSeparator if site.expects_operator() => {
            foreign_syntax(found.span, "a path with `::` is only for `use`").help(
                "import the name at the top of the file, as in `use std::array::sum;`; type \
                 arguments are inferred",
            )
        }
        TokenKind::Product(_) if site.previous().kind == TokenKind::PathSeparator => {
            foreign_syntax(found.span, "`use` names each item that it imports")
                .help("write `use std::array::{map, sum};`")
        }
        _ => return None,
    };
    Some(Hint::new(error, site.skip()))
}
