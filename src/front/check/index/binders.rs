//! Finds the names that an item binds, and their scopes, from its tokens alone.
//!
//! It needs no syntax tree, so it also works on an item that is half written:
//!
//! ```text
//! fn f(a: [f64; n]) { let k = 2; for i in 0..n { g(a[i],
//! ```
//!
//! At the end of that text, `a`, `n`, `k` and `i` are in scope.

use std::ops::Range;

use super::brackets::Brackets;
use crate::front::syntax::TokenKind::{
    self, Assign, Bar, Bool, Character, CloseBrace, CloseBracket, CloseParen, Colon, Comma, Else,
    Fn, For, If, In, Less, Let, Loop, Name, Number, OpenBrace, OpenBracket, OpenParen, Semicolon,
    Step, While,
};

/// A name that is bound. All its numbers are positions of tokens.
pub struct Binder {
    pub name: usize,
    pub kind: BinderKind,
    /// The scope lies between these two tokens. It includes neither, though a missing `;` can make
    /// the first of them the start of the next statement.
    pub after: usize,
    pub until: usize,
}

pub enum BinderKind {
    /// It holds the tokens of the whole declaration, such as `T: Num`.
    TypeParameter(Range<usize>),
    /// It holds the tokens of the whole declaration, such as `a: [f64; n]`.
    Parameter(Range<usize>),
    /// A name that stands alone as a parameter's dimension. It is a new size, unless a constant, a
    /// parameter or an earlier size has that name.
    Dimension,
    Pattern,
}

pub fn is_name(kind: TokenKind) -> bool {
    matches!(kind, Name | Step)
}

/// Returns whether an operand can end with this token, so that an operator may follow.
pub fn ends_operand(kind: TokenKind) -> bool {
    is_name(kind) || kind.nesting() < 0 || matches!(kind, Number | Character | Bool)
}

pub fn find_binders(item: &Brackets) -> Vec<Binder> {
    let mut finder = Finder {
        item,
        binders: Vec::new(),
    };
    let mut closing_bar = None;
    for position in 0..item.tokens.len() {
        match item.kind(position) {
            Fn if is_name(item.kind(position + 1)) => finder.signature(position),
            Let => finder.let_statement(position),
            Loop | For => finder.loop_header(position),
            Bar if closing_bar != Some(position) && finder.starts_closure(position) => {
                closing_bar = Some(finder.closure(position));
            }
            _ => {}
        }
    }
    finder.binders
}

struct Finder<'a> {
    item: &'a Brackets<'a>,
    binders: Vec<Binder>,
}

impl Finder<'_> {
    fn signature(&mut self, keyword: usize) {
        let item = self.item;
        let open = item.next_sibling(keyword, &[OpenParen, OpenBrace]);
        let end = match item.kind(open) {
            OpenParen => item.end(open),
            _ => open,
        };
        let mut in_signature = Vec::new();
        let mut dimensions = Vec::new();
        for name in (keyword + 2..end).filter(|&position| is_name(item.kind(position))) {
            let before = item.kind(name - 1);
            let after = item.kind(name + 1);
            let bracket = item.enclosing(name);
            if name < open && matches!(before, Less | Comma) {
                let length = if after == Colon { 3 } else { 1 };
                let declaration = name..end.min(name + length);
                in_signature.push((name, BinderKind::TypeParameter(declaration)));
            } else if bracket == Some(open) && after == Colon {
                let declaration = name..item.next_sibling(name, &[Comma, OpenBrace]);
                in_signature.push((name, BinderKind::Parameter(declaration)));
            } else if bracket.is_some_and(|bracket| item.kind(bracket) == OpenBracket)
                && matches!(before, Semicolon | Comma)
                && matches!(after, Comma | CloseBracket)
            {
                dimensions.push((name, BinderKind::Dimension));
            }
        }
        for (name, kind) in in_signature.into_iter().chain(dimensions) {
            self.binders.push(Binder {
                name,
                kind,
                after: keyword + 1,
                until: item.next_sibling(keyword, &[CloseBrace]),
            });
        }
    }

    fn let_statement(&mut self, keyword: usize) {
        let item = self.item;
        let pattern_end = item.next_sibling(keyword, &[Colon, Assign, Semicolon, Let]);
        let statement_end = item.next_sibling(keyword, &[Semicolon, Let]);
        let until = item.end_of_enclosing(keyword);
        self.bind_pattern(keyword + 1..pattern_end, statement_end, until);
    }

    /// The state after `loop` and the variable after `for` are both in scope in the condition and
    /// in the body.
    fn loop_header(&mut self, keyword: usize) {
        let item = self.item;
        let Some(body) = self.loop_body(keyword) else {
            return;
        };
        let pattern_end = item.next_sibling(keyword, &[Colon, Assign, In, OpenBrace, Semicolon]);
        let until = match item.kind(body.start) {
            OpenBrace => item.end(body.start),
            _ => body.start,
        };
        let after = body.condition.unwrap_or(body.start);
        self.bind_pattern(keyword + 1..pattern_end, after, until);
    }

    /// Finds a loop's body, past the blocks of any `if` or loop inside its header.
    fn loop_body(&self, keyword: usize) -> Option<LoopBody> {
        let item = self.item;
        let mut condition = None;
        let mut inner_blocks = 0;
        for position in item.siblings_after(keyword) {
            match item.kind(position) {
                If | Loop => inner_blocks += 1,
                Else if item.kind(position + 1) != If => inner_blocks += 1,
                While if inner_blocks == 0 => condition = Some(position),
                OpenBrace if inner_blocks > 0 => inner_blocks -= 1,
                // A block may be the first state or the lower bound.
                OpenBrace if matches!(item.kind(position - 1), Assign | In | While) => {}
                OpenBrace | Semicolon | Let => {
                    return Some(LoopBody {
                        condition,
                        start: position,
                    });
                }
                _ => {}
            }
        }
        // The body is still to be written.
        let start = item.end_of_enclosing(keyword);
        condition.map(|_| LoopBody { condition, start })
    }

    /// Tells the bar of a closure from the operator.
    fn starts_closure(&self, bar: usize) -> bool {
        let item = self.item;
        let Some(previous) = bar.checked_sub(1) else {
            return false;
        };
        // After a block that is a statement, a closure may be the value of the block around both.
        let follows_block = item.kind(previous) == CloseBrace
            && item.tokens[previous].line < item.tokens[bar].line
            && item.tokens[bar].span.end == self.start_of(bar + 1);
        follows_block || !ends_operand(item.kind(previous))
    }

    fn start_of(&self, position: usize) -> u32 {
        let token = self.item.tokens.get(position);
        token.map_or(u32::MAX, |token| token.span.start)
    }

    /// Returns the position of the bar that ends the parameters.
    fn closure(&mut self, bar: usize) -> usize {
        let item = self.item;
        let closing_bar = item.next_sibling(bar, &[Bar, Semicolon, Let]);
        if item.kind(closing_bar) != Bar {
            return closing_bar;
        }
        let until = self.closure_end(closing_bar);
        let mut separator = bar;
        while separator < closing_bar {
            let pattern_end = item.next_sibling(separator, &[Colon, Comma, Bar]);
            self.bind_pattern(separator + 1..pattern_end, closing_bar, until);
            separator = item.next_sibling(separator, &[Comma, Bar]);
        }
        closing_bar
    }

    fn closure_end(&self, closing_bar: usize) -> usize {
        let item = self.item;
        // The body may be a closure too, and the commas among its parameters end nothing.
        let mut last_bar = closing_bar;
        while item.kind(last_bar) == Bar && item.kind(last_bar + 1) == Bar {
            last_bar = item.next_sibling(last_bar + 1, &[Bar]);
        }
        if item.kind(last_bar) != Bar {
            return last_bar;
        }
        item.next_sibling(last_bar, &[Comma, Semicolon, Let])
    }

    fn bind_pattern(&mut self, pattern: Range<usize>, after: usize, until: usize) {
        let item = self.item;
        for name in pattern.filter(|&position| is_name(item.kind(position))) {
            // If the `=` is missing, what follows the pattern must not count as part of it.
            let before = item.kind(name - 1);
            if is_name(before) || before == CloseParen {
                break;
            }
            self.binders.push(Binder {
                name,
                kind: BinderKind::Pattern,
                after,
                until,
            });
        }
    }
}

struct LoopBody {
    /// The `while` before it.
    condition: Option<usize>,
    /// Its `{`, or the end of the statement if it has none.
    start: usize,
}
