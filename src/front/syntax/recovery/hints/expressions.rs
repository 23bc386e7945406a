//! Hints about what goes with a dot or in square brackets: floats, methods, arrays and views.

use super::hint::{Hint, foreign_syntax};
use crate::base::source::Diagnostic;
use crate::front::syntax::recovery::site::ErrorSite;
use crate::front::syntax::token::TokenKind;

/// `.5` or `5.`
pub fn float_without_digit(site: &ErrorSite) -> Option<Hint> {
    let previous = site.previous();
    let found = site.found();
    let next = site.next();
    // After a `}`, `.0` was meant as a part of the block's value.
    let starts_with_dot = found.kind == TokenKind::Dot
        && next.kind == TokenKind::Number
        && previous.kind != TokenKind::CloseBrace;
    let ends_with_dot = site.before(2).kind == TokenKind::Number
        && previous.kind == TokenKind::Dot
        && found.kind != TokenKind::Name;
    let (span, corrected) = if starts_with_dot && site.expects_expression() {
        (found.to(next), format!("0.{}", site.spelling(next)))
    } else if ends_with_dot && !starts_with_dot {
        let digits = site.before(2);
        (digits.to(previous), format!("{}.0", site.spelling(digits)))
    } else {
        return None;
    };
    let message = "a float has a digit on both sides of its dot";
    let error = Diagnostic::error("malformed-literal", message)
        .label(span, "a digit is missing")
        .help(format!("write `{corrected}`"));
    Some(Hint::new(error, site.skip()))
}

/// `a.len()` or `point.x`
pub fn method_or_field(site: &ErrorSite) -> Option<Hint> {
    let dot = site.previous();
    let found = site.found();
    if dot.kind != TokenKind::Dot || found.kind != TokenKind::Name {
        return None;
    }
    let receiver_is_one_name =
        site.before(2).kind == TokenKind::Name && site.before(3).kind != TokenKind::Dot;
    let receiver = if receiver_is_one_name {
        site.spelling(site.before(2))
    } else {
        "x"
    };
    let member = site.spelling(found);
    let is_call = site.next().kind == TokenKind::OpenParen;
    let help = match member {
        "len" | "length" | "size" | "count" => format!("write `len({receiver})`"),
        "shape" => {
            format!("name the dimensions in the signature: `{receiver}: [f64; rows, columns]`")
        }
        "iter" | "into_iter" => {
            format!("loop over the array itself: `for element in {receiver} {{ … }}`")
        }
        "rev" | "step_by" => "give the range a step: `for i in n - 1..=0 step -1 { … }`".into(),
        "push" | "append" => {
            "an array never grows: make it with `array(value, n)`, then store into it".into()
        }
        _ if is_call && site.after(2).kind == TokenKind::CloseParen => {
            format!("call a function: `{member}({receiver})`")
        }
        _ if is_call => format!("call a function: `{member}({receiver}, …)`"),
        _ => format!("the parts of a tuple are numbered: `{receiver}.0`, `{receiver}.1`"),
    };
    let message = format!("there are no methods or fields such as `.{member}`");
    let error = foreign_syntax(dot.to(found), message).help(help);
    Some(Hint::new(error, site.skip()))
}

/// `m[.., 0]` or `m[0, 1..]`
pub fn range_beside_index(site: &ErrorSite) -> Option<Hint> {
    let open = site.open_brackets().pop()?;
    // A `[` is an index, and not an array literal, if an operand ends just before it.
    let is_in_index = site.tokens[open].kind == TokenKind::OpenBracket
        && matches!(
            site.token_before(open).kind,
            TokenKind::Name | TokenKind::CloseBracket | TokenKind::CloseParen
        );
    let previous = site.previous().kind;
    let found = site.found();
    let mixes_range_and_comma = match found.kind {
        TokenKind::Comma => {
            site.expects("]") && (site.expects_operator() || previous == TokenKind::DotDot)
        }
        TokenKind::DotDot => site.expects(",") || previous == TokenKind::Comma,
        _ => false,
    };
    if !(is_in_index && mixes_range_and_comma) {
        return None;
    }
    let error = foreign_syntax(found.span, "a view takes one range, of the first dimension")
        .help("`m[lo..hi]` is some rows, `m[i]` is one, and `m[i][lo..hi]` is part of one")
        .help("a column is no view: read it in a loop, `for i in 0..len(m) { … m[i, j] … }`");
    Some(Hint::new(error, site.skip()))
}

/// `[0; n]`
pub fn repeated_array(site: &ErrorSite) -> Option<Hint> {
    let found = site.found();
    // A `;` that ends its line more likely ends a statement whose `]` is missing.
    let line_goes_on = site.next().line == found.line;
    let is_in_list = follows_operand_in_brackets(site) && site.expects(",");
    if !(found.kind == TokenKind::Semicolon && is_in_list && line_goes_on) {
        return None;
    }
    let error = foreign_syntax(found.span, "an array is not written `[value; n]`")
        .help("write `array(value, n)`");
    Some(Hint::new(error, site.skip()))
}

/// `a[1:3]`, `a[1..=3]` or `let r = 0..n;`
pub fn misplaced_range(site: &ErrorSite) -> Option<Hint> {
    let found = site.found();
    let is_in_brackets = follows_operand_in_brackets(site);
    let error = match found.kind {
        TokenKind::Colon if is_in_brackets || site.previous().kind == TokenKind::OpenBracket => {
            foreign_syntax(found.span, "a view is written with `..`")
                .help("write `a[lo..hi]`; either end may be left out")
        }
        TokenKind::DotDotEqual if is_in_brackets => {
            foreign_syntax(found.span, "a view cannot include its end")
                .help("write `a[lo..hi + 1]`")
        }
        TokenKind::DotDot | TokenKind::DotDotEqual if site.expects_operator() => {
            foreign_syntax(found.span, "a range is not a value")
                .help("it goes, without parentheses, in `for i in lo..hi` or in a view `a[lo..hi]`")
        }
        _ => return None,
    };
    Some(Hint::new(error, site.skip()))
}

fn follows_operand_in_brackets(site: &ErrorSite) -> bool {
    site.expects("]") && site.expects_operator()
}
