//! Pairs the brackets of a unit, and refuses one that nests too deeply.
//!
//! The parser and every later stage recurse over the syntax tree. The tree is as deep as brackets
//! nest, but each link of a chain such as `a + b + c` or `else if` adds a level too.

use super::lexer::{Kind, Token};
use crate::base::source::{Diagnostic, Sources};

const MAX_BRACKETS: usize = 256;
const MAX_LEVELS: usize = 4000;

/// Returns for each bracket the index of its partner, and for any other token its own index.
pub fn partners(tokens: &[Token], sources: &Sources) -> Result<Vec<usize>, Diagnostic> {
    let mut partners: Vec<usize> = (0..tokens.len()).collect();
    let mut open: Vec<usize> = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        if closer_of(token.text).is_some() {
            open.push(index);
        } else if matches!(token.text, ")" | "]" | "}") {
            let Some(opener) = open.pop() else {
                let message = format!("this `{}` closes nothing", token.text);
                return Err(Diagnostic::error("unexpected-token", message)
                    .label(token.span, "no bracket is open here"));
            };
            if closer_of(tokens[opener].text) != Some(token.text) {
                return Err(mismatch(&tokens[opener], token));
            }
            partners.swap(opener, index);
        }
    }
    match open.last() {
        Some(&opener) => Err(unclosed(opener, tokens, &partners, sources)),
        None => Ok(partners),
    }
}

fn closer_of(opener: &str) -> Option<&'static str> {
    match opener {
        "(" => Some(")"),
        "[" => Some("]"),
        "{" => Some("}"),
        _ => None,
    }
}

fn mismatch(opener: &Token, closer: &Token) -> Diagnostic {
    if opener.text == "{" {
        let message = format!("this `{}` closes nothing", closer.text);
        return Diagnostic::error("unexpected-token", message)
            .label(closer.span, "the bracket that is open here is a `{`");
    }
    never_closed(opener).label(closer.span, "it is still open here")
}

fn never_closed(opener: &Token) -> Diagnostic {
    let message = format!("this `{}` is never closed", opener.text);
    let closer = closer_of(opener.text).unwrap_or_default();
    Diagnostic::error("unclosed-brace", message).label(opener.span, format!("needs a `{closer}`"))
}

/// A block that lacks its `}` takes that of the block around it, which the indentation shows.
fn unclosed(opener: usize, tokens: &[Token], partners: &[usize], sources: &Sources) -> Diagnostic {
    let indentation = |token: &Token| {
        let before = &sources.text(token.span.file)[..sources.range(token.span).start];
        let line = before.rsplit('\n').next().unwrap_or_default();
        line.len() - line.trim_start().len()
    };
    let mut closers = (opener..tokens.len()).filter(|&index| tokens[index].text == "}");
    let misplaced =
        closers.find(|&index| indentation(&tokens[index]) < indentation(&tokens[partners[index]]));
    never_closed(&tokens[misplaced.map_or(opener, |index| partners[index])])
}

/// The chains that are unfinished between one pair of brackets.
#[derive(Default)]
struct Chains {
    /// The levels outside the brackets.
    outer: usize,
    /// The links that only the end of a statement finishes.
    statements: usize,
    /// The links that a comma finishes too.
    operators: usize,
    /// How many `do` still wait for their `while`.
    open_dos: usize,
}

impl Chains {
    fn levels(&self) -> usize {
        self.outer + self.statements + self.operators
    }

    fn end_statement(&mut self, next: &str) {
        self.operators = 0;
        if next == "while" && self.open_dos > 0 {
            self.open_dos -= 1;
        } else if next != "else" {
            self.statements = 0;
        }
    }
}

pub fn check_depth(tokens: &[Token]) -> Result<(), Diagnostic> {
    let mut enclosing = Vec::new();
    let mut chains = Chains::default();
    for (index, token) in tokens.iter().enumerate() {
        let next = tokens.get(index + 1).unwrap_or(token);
        match token.text {
            "(" | "[" | "{" => {
                chains.operators += 1;
                let outer = chains.levels();
                enclosing.push(std::mem::take(&mut chains));
                chains.outer = outer;
            }
            ")" | "]" | "}" => {
                chains = enclosing.pop().unwrap_or_default();
                if token.text == "}" && (next.kind == Kind::Word || next.text == "{") {
                    chains.end_statement(next.text);
                }
            }
            ";" => chains.end_statement(next.text),
            "," => chains.operators = 0,
            "do" => {
                chains.open_dos += 1;
                chains.statements += 1;
            }
            "if" | "for" | "while" | "switch" | ":" | "?" => chains.statements += 1,
            "sizeof" => chains.operators += 1,
            _ if token.kind == Kind::Punctuator => chains.operators += 1,
            _ => {}
        }
        let message = if enclosing.len() > MAX_BRACKETS {
            format!("brackets nest more than {MAX_BRACKETS} deep")
        } else if chains.levels() > MAX_LEVELS {
            format!("a chain of operators or statements has more than {MAX_LEVELS} links")
        } else {
            continue;
        };
        return Err(Diagnostic::error("nesting-limit", message)
            .label(token.span, "the limit is reached here")
            .help("move a part of it into a variable or a function"));
    }
    Ok(())
}
