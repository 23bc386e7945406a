//! Says what is wrong with C that does not parse.

use std::collections::HashSet;

use lang_c::driver::{Config, parse_preprocessed};

use super::lexer::{Kind, Token};
use crate::base::source::{Diagnostic, Sources, nearest, quote};

const KEYWORDS: &str = "auto break case char const continue default do double else enum extern \
    float for goto if inline int long register restrict return short signed sizeof static struct \
    switch typedef union unsigned void volatile while";

/// Refuses what is no token of C.
pub fn check_token(token: &Token) -> Result<(), Diagnostic> {
    if token.text.contains(char::REPLACEMENT_CHARACTER) {
        let message = "the file is not UTF-8 text, and this is outside a comment";
        return Err(Diagnostic::error("not-utf8", message)
            .label(token.span, "has a byte that is no character")
            .help("save the file with the encoding UTF-8"));
    }
    match token.kind {
        Kind::UnclosedQuote => Err(Diagnostic::error(
            "unclosed-quote",
            "this quote is never closed",
        )
        .label(token.span, "it must end on the same line")),
        Kind::Stray => {
            let message = "this character may be only in a comment or a string";
            Err(Diagnostic::error("stray-character", message).label(token.span, "not part of C"))
        }
        _ => Ok(()),
    }
}

/// Returns the error for a parser that has stopped at the token `index`.
pub fn syntax_error(
    tokens: &[Token],
    index: usize,
    expected: &HashSet<&str>,
    sources: &Sources,
) -> Diagnostic {
    let before = &tokens[..index];
    let Some(found) = tokens.get(index) else {
        return missing_semicolon(&tokens[index - 1]);
    };
    let nearby = &tokens[index.saturating_sub(1)..=index];
    let mut numbers = nearby.iter().filter(|it| it.kind == Kind::Number);
    if let Some(number) = numbers.find(|it| !is_constant(it.text)) {
        let message = format!("{} is not a number", quote(number.text));
        return Diagnostic::error("malformed-literal", message).label(number.span, "malformed");
    }
    if let Some(error) = unknown_type(tokens, index, sources) {
        return error;
    }
    // The parser refuses a keyword as a name only once it has read all of it.
    if let Some(keyword) = before
        .last()
        .filter(|it| it.kind == Kind::Word && !is_name(it))
        && expected.contains("identifier")
        && !expected.contains("~")
    {
        return misplaced_keyword(keyword);
    }
    if let Some(previous) = before.last()
        && expected.contains(";")
        && !matches!(previous.text, ";" | "{")
        && (found.text == "}" || line_of(previous, sources) != line_of(found, sources))
    {
        return missing_semicolon(previous);
    }

    let message = format!("{} is not expected here", quote(found.text));
    let label = match expectation(expected) {
        Some(expectation) => format!("expected {expectation}"),
        None => "unexpected".to_owned(),
    };
    let error = Diagnostic::error("unexpected-token", message).label(found.span, label);
    let written = sources.snippet(found.span);
    if written != found.text {
        return error.help(format!("it comes from expanding {}", quote(written)));
    }
    match before.last() {
        Some(previous) if (previous.text, found.text) == ("?", ":") => {
            error.help("write `a ? a : b` for GCC's `a ?: b`")
        }
        Some(previous) if is_name(previous) => match slip_for_keyword(previous.text) {
            Some(meant) => error.help(format!("did you mean `{meant}` for `{}`?", previous.text)),
            None => error,
        },
        _ => error,
    }
}

fn misplaced_keyword(keyword: &Token) -> Diagnostic {
    let message = format!("`{}` is not expected here", keyword.text);
    let help = match keyword.text {
        "else" => "an `if` takes one statement, so put braces around several",
        _ => "it is a keyword of C, so it cannot be a name",
    };
    let error = Diagnostic::error("unexpected-token", message);
    error.label(keyword.span, "unexpected").help(help)
}

/// A short name is near some keyword by chance.
fn slip_for_keyword(name: &str) -> Option<&'static str> {
    nearest(name, KEYWORDS.split(' ')).filter(|_| name.len() > 3)
}

/// Returns whether a preprocessing number is a constant, as `0x1F` is and `09` and `2x` are not.
fn is_constant(number: &str) -> bool {
    parse_preprocessed(&Config::with_gcc(), format!("int n = {number};")).is_ok()
}

fn line_of(token: &Token, sources: &Sources) -> usize {
    sources.position(token.span).line
}

fn missing_semicolon(previous: &Token) -> Diagnostic {
    Diagnostic::error("missing-semicolon", "a `;` is missing")
        .label(previous.span, "write `;` after this")
}

fn expectation(expected: &HashSet<&str>) -> Option<String> {
    if expected.contains("~") {
        return Some("an expression".to_owned());
    }
    let marks = [";", ",", ")", "]", "}", ":"].into_iter();
    let mut marks: Vec<_> = marks.filter(|mark| expected.contains(mark)).collect();
    if marks.is_empty() && expected.contains("[_a-zA-Z]") {
        return Some("a name".to_owned());
    }
    if marks.is_empty() {
        marks.extend(["(", "{"].into_iter().filter(|it| expected.contains(it)));
    }
    (!marks.is_empty()).then(|| format!("`{}`", marks.join("` or `")))
}

fn is_name(token: &Token) -> bool {
    token.kind == Kind::Word && !KEYWORDS.split(' ').any(|keyword| keyword == token.text)
}

/// Finds a declaration such as `size_t n` or `FILE *f`, whose first word names no type.
fn unknown_type(tokens: &[Token], index: usize, sources: &Sources) -> Option<Diagnostic> {
    let is_type_at = |&at: &usize| {
        let starts_declaration = at == 0
            || matches!(tokens[at - 1].text, ";" | "{" | "}" | "(" | ",")
            || matches!(
                tokens[at - 1].text,
                "const" | "static" | "extern" | "inline" | "typedef"
            );
        let is_declared = tokens[..at].iter().any(|it| it.text == tokens[at].text);
        let Some(next) = tokens.get(at + 1) else {
            return false;
        };
        let has_declarator = (next.kind == Kind::Word || next.text == "*")
            && line_of(next, sources) == line_of(&tokens[at], sources);
        is_name(&tokens[at]) && starts_declaration && has_declarator && !is_declared
    };
    let name = &tokens[(index.saturating_sub(1)..=index).find(is_type_at)?];
    let message = format!("there is no type `{}`", name.text);
    let error = Diagnostic::error("unknown-type", message).label(name.span, "not declared");
    let is_tag = |pair: &[Token]| pair[0].text == "struct" && pair[1].text == name.text;
    let help = if let Some(header) = header_of(name.text) {
        format!("add `#include <{header}>`")
    } else if tokens.windows(2).any(is_tag) {
        format!("write `struct {}`", name.text)
    } else if let Some(meant) = slip_for_keyword(name.text) {
        format!("did you mean `{meant}`?")
    } else {
        "declare it with `typedef`, or include the header that does".to_owned()
    };
    Some(error.help(help))
}

fn header_of(type_name: &str) -> Option<&'static str> {
    match type_name {
        "bool" => Some("stdbool.h"),
        "size_t" | "ptrdiff_t" => Some("stddef.h"),
        "FILE" => Some("stdio.h"),
        _ if type_name.trim_start_matches('u').starts_with("int") && type_name.ends_with("_t") => {
            Some("stdint.h")
        }
        _ => None,
    }
}
