//! Hints about how names are bound: by `let`, by `const` and as parameters.

use super::hint::{Hint, USE_LOOP_STATE, foreign_syntax};
use crate::base::source::Diagnostic;
use crate::front::syntax::recovery::repair::Repair;
use crate::front::syntax::recovery::site::ErrorSite;
use crate::front::syntax::token::{Token, TokenKind};

/// `let mut x` or `mut a: [f64]`
pub fn mutable_name(site: &ErrorSite) -> Option<Hint> {
    let keyword = site.found();
    let name_token = site.next();
    let expects_pattern = site.expects("_");
    if !(keyword.kind == TokenKind::Mut && name_token.kind == TokenKind::Name && expects_pattern) {
        return None;
    }
    let name = site.spelling(name_token);
    let message = format!("`{name}` cannot be `mut`: a name is bound once");
    let error = foreign_syntax(keyword.span, message);

    // Each repair replaces the name by itself. That makes it one of the parser's `dropped_names`,
    // so that the assignments to it are not reported too.
    let replace = |count: usize, with: Vec<Token>| Repair::Replace {
        range: site.position..site.position + count,
        with,
    };
    let colon = site.after(2);
    let type_start = site.after(3);
    let close_bracket = site.tokens[site.position..]
        .iter()
        .find(|token| token.kind == TokenKind::CloseBracket);
    Some(match (colon.kind, type_start.kind, close_bracket) {
        (TokenKind::Colon, TokenKind::OpenBracket, Some(&close_bracket)) => {
            let ty = site.text_between(type_start, close_bracket);
            let help =
                format!("to write an array's elements, put `mut` in its type: `{name}: mut {ty}`");
            let reordered = vec![name_token, colon, type_start.with_kind(TokenKind::Mut)];
            Hint::new(error.help(help), replace(3, reordered))
        }
        (TokenKind::Colon, TokenKind::Mut, _) => {
            let help = "remove it: the `mut` in the type allows writes";
            Hint::new(error.help(help), replace(2, vec![name_token]))
        }
        _ => {
            let help = format!("remove `mut`; {USE_LOOP_STATE}");
            Hint::new(error.help(help), replace(2, vec![name_token]))
        }
    })
}

/// `fn f(x)` or `const N = 8;`
pub fn missing_type(site: &ErrorSite) -> Option<Hint> {
    let previous = site.previous();
    if previous.kind != TokenKind::Name {
        return None;
    }
    let name = site.spelling(previous);
    let (noun, example) = match site.found().kind {
        TokenKind::Comma | TokenKind::CloseParen if follows_parameter_name(site) => {
            ("parameter", format!("`{name}: i64` or `{name}: [f64]`"))
        }
        TokenKind::Assign if site.before(2).kind == TokenKind::Const => {
            ("constant", format!("`const {name}: i64 = …;`"))
        }
        _ => return None,
    };
    let error = Diagnostic::error("missing-type", format!("the {noun} `{name}` needs a type"))
        .label(previous.span, "its type is not inferred")
        .help(format!("write it after the name, as in {example}"));
    let repair = site.insert(&[TokenKind::Colon, TokenKind::Error]);
    Some(Hint::new(error, repair))
}

/// `fn f(int x)`
pub fn type_before_parameter(site: &ErrorSite) -> Option<Hint> {
    if !(stopped_between_names(site) && follows_parameter_name(site)) {
        return None;
    }
    let found = site.found();
    let name = site.spelling(found);
    let span = site.previous().to(found);
    let error = foreign_syntax(span, "a parameter's name comes before its type")
        .help(format!("write `{name}: i64`, with the type after a colon"));
    Some(Hint::new(error, Repair::Abandon))
}

/// `int x = 1;` or `var x = 1;`
pub fn declaration_without_let(site: &ErrorSite) -> Option<Hint> {
    let first = site.previous();
    let name = site.found();
    let is_declaration = stopped_between_names(site)
        && first.line == name.line
        && site.statement_start() == Some(site.position - 1)
        && matches!(
            site.next().kind,
            TokenKind::Assign | TokenKind::Semicolon | TokenKind::Colon | TokenKind::OpenBracket
        );
    if !is_declaration {
        return None;
    }
    let message = format!("a name is bound with `let`, not `{}`", site.spelling(first));
    let help = format!("write `let {} = …;`", site.spelling(name));
    let error = foreign_syntax(first.span, message).help(help);
    Some(Hint::new(error, site.skip()))
}

/// `let x;`
pub fn let_without_value(site: &ErrorSite) -> Option<Hint> {
    let found = site.found();
    // After an operand, a `=` would be a store. Anywhere else in a block it belongs to a binding.
    let is_in_binding =
        site.expects("=") && !site.expects_operator() && site.statement_start().is_some();
    if !(found.kind == TokenKind::Semicolon && is_in_binding) {
        return None;
    }
    let error = foreign_syntax(found.span, "a `let` needs its value")
        .help("give it now; to choose one, write `let x = if c { a } else { b };`");
    Some(Hint::new(error, site.skip()))
}

fn stopped_between_names(site: &ErrorSite) -> bool {
    site.previous().kind == TokenKind::Name && site.found().kind == TokenKind::Name
}

/// Whether a `:` should come, inside one pair of brackets and outside any block.
fn follows_parameter_name(site: &ErrorSite) -> bool {
    site.expects(":") && site.statement_start().is_none() && site.open_brackets().len() == 1
}
