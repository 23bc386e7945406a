//! The place where the parser stopped: what surrounds it, how to describe it, and how to get past it.
//!
//! The tokens before the place are the start of a correct item, so their brackets nest properly.

use std::ops::Range;

use crate::base::source::{Diagnostic, Span};
use crate::front::syntax::token::{Kind, Token};

pub struct Mistake<'a> {
    pub tokens: &'a [Token],
    pub text: &'a str,
    pub at: usize,
    /// The grammar's names, in quotes, for the tokens that could have come.
    pub expected: Vec<String>,
}

pub enum Repair {
    Replace {
        range: Range<usize>,
        with: Vec<Token>,
    },
    /// Gives up on the item.
    Abandon,
}

impl Mistake<'_> {
    /// Outside the item this is an `End`, placed on the last character.
    pub fn token(&self, position: usize) -> Token {
        self.tokens.get(position).copied().unwrap_or_else(|| {
            let last = self.tokens[self.tokens.len() - 1];
            Token {
                kind: Kind::End,
                span: Span {
                    start: last.span.end,
                    ..last.span
                },
                ..last
            }
        })
    }

    pub fn found(&self) -> Token {
        self.token(self.at)
    }

    pub fn before(&self, distance: usize) -> Token {
        self.token(self.at.wrapping_sub(distance))
    }

    pub fn after(&self, distance: usize) -> Token {
        self.token(self.at + distance)
    }

    pub fn spelling(&self, token: Token) -> &str {
        token.text(self.text)
    }

    pub fn expects(&self, terminal: &str) -> bool {
        self.expected
            .iter()
            .any(|expected| expected.trim_matches('"') == terminal)
    }

    pub fn expects_expression(&self) -> bool {
        self.expects("string")
    }

    pub fn expects_operator(&self) -> bool {
        self.expects("+")
    }

    pub fn expects_type(&self) -> bool {
        self.expects("mut")
    }

    pub fn expects_item(&self) -> bool {
        self.expects("pub")
    }

    /// Whether the parser stopped because of text that has been reported already.
    pub fn touches_error_token(&self) -> bool {
        let same_line = |token: &&Token| token.line == self.found().line;
        let mut earlier = self.tokens[..self.at].iter().rev().take_while(same_line);
        [self.found(), self.before(1)]
            .iter()
            .any(|token| token.kind == Kind::Error)
            || (!self.expects_item()
                && earlier
                    .any(|token| token.kind == Kind::Error && token.span.end > token.span.start))
    }

    /// The positions of the brackets that are still open, outermost first.
    pub fn open_brackets(&self) -> Vec<usize> {
        let mut open = Vec::new();
        for (position, token) in self.tokens[..self.at].iter().enumerate() {
            match token.kind.nesting() {
                1 => open.push(position),
                -1 => drop(open.pop()),
                _ => {}
            }
        }
        open
    }

    /// Where the statement around the place starts, if it is inside a block.
    pub fn statement_start(&self) -> Option<usize> {
        let is_use = self.tokens[0].kind == Kind::Use;
        let brace = self
            .open_brackets()
            .into_iter()
            .rfind(|&open| self.tokens[open].kind == Kind::OpenBrace);
        let first = brace.filter(|_| !is_use)? + 1;
        let (mut start, mut depth) = (first, 0);
        for position in first..self.at {
            let (kind, next) = (self.tokens[position].kind, self.token(position + 1).kind);
            depth += kind.nesting();
            let goes_on = next.operation().is_some()
                || matches!(
                    next,
                    Kind::Else
                        | Kind::OpenBrace
                        | Kind::As
                        | Kind::Dot
                        | Kind::AndAlso
                        | Kind::Until
                );
            let ends_blocky =
                kind == Kind::CloseBrace && self.tokens[start].kind.starts_blocky() && !goes_on;
            if depth == 0 && (kind == Kind::Semicolon || ends_blocky) {
                start = position + 1;
            }
        }
        Some(start)
    }

    /// Just past the statement around the place. Its parentheses may not match, so braces and lines decide.
    fn statement_end(&self, start: usize) -> usize {
        let mut depth: i32 = self.tokens[start..self.at]
            .iter()
            .map(|token| token.kind.nesting())
            .sum();
        let mut braces = 0;
        for position in self.at..self.tokens.len() {
            let (token, next) = (self.tokens[position], self.token(position + 1));
            if braces == 0
                && (token.kind == Kind::CloseBrace
                    || (token.kind == Kind::Let && position > self.at))
            {
                return position;
            }
            braces += token.kind.brace_nesting();
            depth += token.kind.nesting();
            let ends_line = next.line > token.line;
            let ends = match token.kind {
                Kind::Semicolon => depth <= 0 || ends_line,
                Kind::CloseBrace => {
                    depth <= 0 && ends_line && !matches!(next.kind, Kind::Else | Kind::Semicolon)
                }
                _ => false,
            };
            if braces == 0 && ends {
                return position + 1;
            }
        }
        self.tokens.len()
    }

    /// Tokens that were never written take no room, at the end of the token before the place.
    pub fn invented(&self, kinds: &[Kind]) -> Vec<Token> {
        let anchor = self.before(1);
        kinds
            .iter()
            .map(|&kind| Token {
                kind,
                span: Span {
                    start: anchor.span.end,
                    ..anchor.span
                },
                ..anchor
            })
            .collect()
    }

    pub fn insert(&self, kinds: &[Kind]) -> Repair {
        Repair::Replace {
            range: self.at..self.at,
            with: self.invented(kinds),
        }
    }

    pub fn replace(&self, position: usize, kinds: &[Kind]) -> Repair {
        let with = kinds
            .iter()
            .map(|&kind| self.tokens[position].with(kind))
            .collect();
        Repair::Replace {
            range: position..position + 1,
            with,
        }
    }

    /// Drops the statement around the place, but for the head of a `let`; or else what stands between items.
    pub fn skip(&self) -> Repair {
        if self.expects_item() {
            return self.skip_between_items();
        }
        let Some(start) = self.statement_start() else {
            return Repair::Abandon;
        };
        let end = self.statement_end(start);
        // Where braces do not match, there is no telling where statements end.
        if end == self.tokens.len()
            || self
                .tokens
                .iter()
                .map(|token| token.kind.brace_nesting())
                .sum::<i32>()
                != 0
        {
            return Repair::Abandon;
        }
        let assign = (start..self.at).find(|&position| self.tokens[position].kind == Kind::Assign);
        let may_hold_value = self.tokens[end].kind == Kind::CloseBrace
            && self.tokens[end - 1].kind != Kind::Semicolon;
        let keeps_head = self.tokens[start].kind == Kind::Let && !may_hold_value;
        let from = assign
            .filter(|_| keeps_head)
            .map_or(start, |assign| assign + 1);
        Repair::Replace {
            range: from..end,
            with: self.invented(&[Kind::Error, Kind::Semicolon]),
        }
    }

    /// Drops one thing that is no item. If a `}` follows that closes nothing, the item before it ended too soon.
    fn skip_between_items(&self) -> Repair {
        let rest = &self.tokens[self.at..];
        if rest.len() > 1
            && rest
                .iter()
                .map(|token| token.kind.brace_nesting())
                .sum::<i32>()
                < 0
        {
            return Repair::Abandon;
        }
        let mut depth = 0;
        let last = rest.iter().enumerate().position(|(ahead, token)| {
            depth += token.kind.nesting();
            let ends = matches!(token.kind, Kind::CloseBrace | Kind::Error)
                && self.after(ahead + 1).kind != Kind::Semicolon;
            depth <= 0 && (ends || token.kind == Kind::Semicolon)
        });
        Repair::Replace {
            range: self.at..self.at + last.map_or(rest.len(), |last| last + 1),
            with: Vec::new(),
        }
    }

    /// The message for a mistake that is no known habit.
    pub fn unexpected(&self) -> Diagnostic {
        let (found, wanted) = (self.found(), self.wanted());
        let (message, place) = match found.kind {
            Kind::End => (
                format!(
                    "expected {wanted} after `{}`",
                    self.spelling(self.before(1))
                ),
                self.before(1),
            ),
            Kind::String => (format!("expected {wanted}, found a string"), found),
            _ => (
                format!("expected {wanted}, found `{}`", self.spelling(found)),
                found,
            ),
        };
        let label = if found.kind == Kind::End {
            "the item stops here"
        } else {
            "this cannot come here"
        };
        let diagnostic = Diagnostic::error("unexpected-token", message).label(place.span, label);
        let ends_something = found.kind.nesting() < 0
            || matches!(found.kind, Kind::Semicolon | Kind::End | Kind::Let);
        match self.open_brackets().last().map(|&open| self.tokens[open]) {
            Some(open)
                if ends_something && self.expects_operator() && open.kind != Kind::OpenBrace =>
            {
                diagnostic.label(
                    open.span,
                    format!("this `{}` is still open", self.spelling(open)),
                )
            }
            _ if self.expects("{") && !self.expects_expression() && found.kind != Kind::Assign => {
                diagnostic
                    .help("the body of a function, a branch or a loop is always in braces: `{ … }`")
            }
            _ => diagnostic,
        }
    }

    fn wanted(&self) -> String {
        if self.expects_item() {
            return "`fn`, `const`, `type` or `use`".into();
        } else if self.expects_type() {
            return "a type".into();
        } else if self.expects_expression() {
            return "an expression".into();
        }
        // Nearly anything can continue an expression, so name only what ends one.
        let ends_expression = [";", ",", ")", "]", "}", "{", "for", "while"];
        let terminals = self
            .expected
            .iter()
            .map(|terminal| terminal.trim_matches('"'));
        let mut choices: Vec<String> = terminals
            .filter(|terminal| {
                *terminal != "step"
                    && (!self.expects_operator() || ends_expression.contains(terminal))
            })
            .map(|terminal| match terminal {
                "name" | "number" => format!("a {terminal}"),
                _ => format!("`{terminal}`"),
            })
            .collect();
        choices.extend(self.expects_operator().then(|| "an operator".into()));
        match choices.pop() {
            Some(last) if choices.is_empty() => last,
            Some(last) => format!("{} or {last}", choices.join(", ")),
            None => "something else".into(),
        }
    }
}
