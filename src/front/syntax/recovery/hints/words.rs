//! Hints about keywords, and about words that are keywords in other languages.

use super::hint::{Hint, foreign_syntax};
use crate::base::source::Diagnostic;
use crate::base::value::Operation;
use crate::front::syntax::recovery::repair::Repair;
use crate::front::syntax::recovery::site::ErrorSite;
use crate::front::syntax::token::TokenKind;

/// `let type = 1;`
pub fn keyword_as_name(site: &ErrorSite) -> Option<Hint> {
    let found = site.found();
    let word = site.spelling(found);
    let is_keyword =
        found.kind != TokenKind::Name && word.starts_with(|first: char| first.is_ascii_lowercase());
    let is_used_as_name = matches!(
        site.next().kind,
        TokenKind::Colon | TokenKind::Assign | TokenKind::In | TokenKind::Comma
    );
    if !(is_keyword && is_used_as_name && site.expects("name")) {
        return None;
    }
    let message = format!("`{word}` is a keyword, so it cannot be a name");
    let error = Diagnostic::error("reserved-word", message)
        .label(found.span, "used as a name")
        .help(format!("choose another, such as `{word}_`"));
    Some(Hint::new(error, Repair::Abandon))
}

/// `return x;`
pub fn unsupported_keyword(site: &ErrorSite) -> Option<Hint> {
    let found = site.found();
    let word = site.spelling(found);
    let help = match word {
        "break" => {
            "end a loop early with a `while` condition: `for i in 0..n while a[i] >= 0 { … }`"
        }
        "continue" => "put the rest of the loop's body inside an `if`",
        "return" => {
            "a function's value is its last expression, with no `;`; choose between values with \
             `if` and `else`"
        }
        "match" => "choose with `if … { … } else if … { … } else { … }`",
        "struct" => "group values in a tuple, and name it with `type Point = (f64, f64);`",
        "enum" => "number the cases with constants: `const RED: u8 = 0;`",
        _ => return None,
    };
    let error = Diagnostic::error("reserved-word", format!("this language has no `{word}`"))
        .label(found.span, "a reserved word")
        .help(help);
    Some(Hint::new(error, site.skip()))
}

/// `if a { … } elif b { … }`
pub fn elif(site: &ErrorSite) -> Option<Hint> {
    let is_elif = |position: usize| {
        let word = site.spelling(site.token(position));
        matches!(word, "elif" | "elsif" | "elseif")
            && site.token_before(position).kind == TokenKind::CloseBrace
    };
    // After an `if` statement, the parser takes `elif` for a name that starts the next statement,
    // and stops only later.
    let position = if is_elif(site.position) {
        site.position
    } else {
        site.statement_start().filter(|&start| is_elif(start))?
    };
    let tokens = [TokenKind::Else, TokenKind::If];
    Some(respell(site, position, "else if", &tokens))
}

/// `not a`, `a and b`
pub fn operator_as_word(site: &ErrorSite) -> Option<Hint> {
    // The parser takes `not` for a name, and stops at the operand after it.
    let previous = site.previous();
    if previous.kind == TokenKind::Name && site.spelling(previous) == "not" {
        return Some(respell(site, site.position - 1, "!", &[TokenKind::Bang]));
    }
    let (symbol, kind) = match site.spelling(site.found()) {
        "and" => ("&&", TokenKind::AndAnd),
        "or" => ("||", TokenKind::OrOr),
        "xor" => ("^", TokenKind::Caret),
        "mod" => ("%", TokenKind::Product(Operation::Rem)),
        _ => return None,
    };
    site.expects_operator()
        .then(|| respell(site, site.position, symbol, &[kind]))
}

/// The hint that the word at `position` is written `right`, which lexes as `tokens`.
fn respell(site: &ErrorSite, position: usize, right: &str, tokens: &[TokenKind]) -> Hint {
    let word = site.tokens[position];
    let message = format!("`{}` is written `{right}`", site.spelling(word));
    let error = foreign_syntax(word.span, message).help(format!("replace it with `{right}`"));
    Hint::new(error, site.replace(position, tokens))
}

/// `lambda x: x + 1`
pub fn lambda(site: &ErrorSite) -> Option<Hint> {
    let previous = site.previous();
    if site.spelling(previous) != "lambda" {
        return None;
    }
    let error = foreign_syntax(previous.span, "there is no `lambda`").help("write `|x| x + 1`");
    Some(Hint::new(error, site.skip()))
}

/// `println!(…)`
pub fn macro_call(site: &ErrorSite) -> Option<Hint> {
    let previous = site.previous();
    let found = site.found();
    let opens_bracket = site.next().kind.nesting() > 0;
    if !(previous.kind == TokenKind::Name && site.spelling(found) == "!" && opens_bracket) {
        return None;
    }
    let name = site.spelling(previous);
    let help = match name {
        "assert" | "assert_eq" => "call the built-in: `assert(x == y, \"why\")`",
        "print" | "println" | "eprintln" | "dbg" => "call the built-in: `print(\"x is {}\", x)`",
        "vec" => "make an array with `array(value, n)` or `[1, 2, 3]`",
        "panic" | "unreachable" => "stop the program with `assert(false, \"why\")`",
        _ => {
            "a program shows values by returning them from `main`, or by storing them in a `mut` \
             array"
        }
    };
    let message = format!("there are no macros such as `{name}!`");
    let error = foreign_syntax(previous.to(found), message).help(help);
    Some(Hint::new(error, site.skip()))
}
