//! The general message for a syntax error: "expected …, found …".

use super::site::ErrorSite;
use crate::base::source::Diagnostic;
use crate::front::syntax::token::{Token, TokenKind};

/// Nearly any terminal can continue an expression. After one, the message lists only these, which
/// end it, and calls the rest "an operator".
const EXPRESSION_ENDS: [&str; 8] = [";", ",", ")", "]", "}", "{", "for", "while"];

impl ErrorSite<'_> {
    pub fn unexpected_token(&self) -> Diagnostic {
        let found = self.found();
        let expected = self.describe_expected();
        let error = |message: String| Diagnostic::error("unexpected-token", message);
        let diagnostic = match found.kind {
            TokenKind::End => {
                let last = self.previous();
                error(format!(
                    "expected {expected} after `{}`",
                    self.spelling(last)
                ))
                .label(last.span, "the item stops here")
            }
            TokenKind::String => error(format!("expected {expected}, found a string"))
                .label(found.span, "this cannot come here"),
            _ => error(format!(
                "expected {expected}, found `{}`",
                self.spelling(found)
            ))
            .label(found.span, "this cannot come here"),
        };

        if let Some(open) = self.unclosed_bracket() {
            let label = format!("this `{}` is still open", self.spelling(open));
            return diagnostic.label(open.span, label);
        }
        let expects_body = self.expects("{") && !self.expects_expression();
        if expects_body && found.kind != TokenKind::Assign {
            return diagnostic
                .help("the body of a function, a branch or a loop is always in braces: `{ … }`");
        }
        diagnostic
    }

    /// The `(` or `[` that is still open, if the token found ends the expression inside it.
    fn unclosed_bracket(&self) -> Option<Token> {
        let open = self.tokens[self.open_brackets().pop()?];
        let found = self.found().kind;
        let ends_expression = found.nesting() < 0
            || matches!(
                found,
                TokenKind::Semicolon | TokenKind::End | TokenKind::Let
            );
        (ends_expression && self.expects_operator() && open.kind != TokenKind::OpenBrace)
            .then_some(open)
    }

    /// What could have come, in words: "a type", or "`,`, `)` or an operator".
    fn describe_expected(&self) -> String {
        if self.expects_item() {
            return "`fn`, `const`, `type` or `use`".into();
        }
        if self.expects_type() {
            return "a type".into();
        }
        if self.expects_expression() {
            return "an expression".into();
        }
        let after_operand = self.expects_operator();
        let mut choices: Vec<String> = self
            .expected_terminals()
            // The grammar allows `step` wherever it allows a name.
            .filter(|&terminal| terminal != "step")
            .filter(|terminal| !after_operand || EXPRESSION_ENDS.contains(terminal))
            .map(|terminal| match terminal {
                "name" | "number" => format!("a {terminal}"),
                _ => format!("`{terminal}`"),
            })
            .collect();
        if after_operand {
            choices.push("an operator".into());
        }
        match choices.pop() {
            None => "something else".into(),
            Some(only) if choices.is_empty() => only,
            Some(last) => format!("{} or {last}", choices.join(", ")),
        }
    }
}
