//! Lays a source file out in the one style, which `docs/formatting.md` describes.
//!
//! | step | where |
//! | --- | --- |
//! | list the tokens, each with the comments before it | `tokens` |
//! | walk the tree, and take the tokens in order | `items`, `blocks`, `expressions`, `lists` |
//! | fill the gap between two tokens, comments included | `printer` |
//! | choose the line breaks | `document` |
//!
//! Invariant: only white space and the comma after a list's last element change. [`format()`] reads
//! its own output again, and returns it only if the tokens and the comments are the same. The
//! parser sees nothing but tokens, so the syntax tree is then the same too.
//!
//! Of the old layout, only two things count: blank lines, and whether a comment shares a line with
//! its neighbours. The output keeps both, so a second run changes nothing. `testing::formatter`
//! checks that on generated programs.

mod blocks;
mod document;
mod expressions;
mod items;
mod lists;
mod printer;
mod tokens;

use pretty::Arena;

use super::syntax::ast::{Ast, Item};
use super::syntax::{MAX_SOURCE_BYTES, parse, too_large};
use crate::base::source::{Diagnostic, File};
use printer::Printer;
use tokens::Tokens;

/// Returns the formatted text, or the errors in source order. `text` has LF line ends, as
/// `Sources` gives it. This recurses as deep as the program nests, so it needs a large stack.
pub fn format(file: File, text: &str) -> Result<String, Vec<Diagnostic>> {
    let original = Syntax::read(file, text)?;
    let formatted = lay_out(&original).map_err(|error| vec![error])?;
    if formatted != text && !original.is_kept_by(file, &formatted) {
        let message = "formatting would change the program or a comment, so nothing is changed";
        let error = Diagnostic::error("formatter-fault", message)
            .help("this is a bug in `csa fmt`, and not in the file");
        return Err(vec![error]);
    }
    Ok(formatted)
}

fn lay_out(syntax: &Syntax) -> Result<String, Diagnostic> {
    let arena = Arena::new();
    let mut printer = Printer::new(&arena, &syntax.ast, &syntax.tokens);
    let document = printer.file(&syntax.items);
    printer.finish()?;
    let rendered = document.render(MAX_SOURCE_BYTES);
    rendered.ok_or_else(|| too_large("the formatted text"))
}

/// A file that has no syntax error.
struct Syntax<'a> {
    ast: Ast,
    items: Vec<Item>,
    tokens: Tokens<'a>,
}

impl<'a> Syntax<'a> {
    fn read(file: File, text: &'a str) -> Result<Syntax<'a>, Vec<Diagnostic>> {
        if text.len() > MAX_SOURCE_BYTES {
            return Err(vec![too_large("the text")]);
        }
        let mut ast = Ast::default();
        let mut errors = Vec::new();
        match parse(file, text, &mut ast, &mut errors) {
            Some(parsed) if !parsed.has_errors => Ok(Syntax {
                tokens: Tokens::read(file, text, &ast),
                items: parsed.items,
                ast,
            }),
            _ => {
                errors.sort_by_key(Diagnostic::span);
                errors.dedup();
                Err(errors)
            }
        }
    }

    /// Whether `text` has the same tokens and comments, in the same order.
    fn is_kept_by(&self, file: File, text: &str) -> bool {
        Syntax::read(file, text).is_ok_and(|other| self.tokens.says_the_same_as(&other.tokens))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::source::Sources;

    #[test]
    fn the_last_check_allows_a_new_layout_and_nothing_else() {
        let text = "fn f() { g(a, |x| -x /* one */) } // two";
        let file = Sources::default().add("main.csa", text);
        let original = Syntax::read(file, text).unwrap();
        let relaid = "fn f() {\n  g(\n a,\n |x,| - x /* one */,\n) }\n// two\n";
        assert!(original.is_kept_by(file, relaid));
        for changed in [
            "fn f() { g(a |x| -x /* one */) } // two",
            "fn f() { g(a, |x| -x /* one */); } // two",
            "fn f() { g(a, |x| -y /* one */) } // two",
            "fn f() { g(a, |x| -x) } // two",
            "fn f() { g(a, |x| -x /* one */) }",
            "fn f() { g(a, |x| -x /* 1 */) } // two",
            "fn f() { g(a, |x| -x // two\n) } /* one */",
            "fn f() { g(a, |x| -x /* one */) // two }",
        ] {
            assert!(!original.is_kept_by(file, changed), "{changed}");
        }
    }
}
