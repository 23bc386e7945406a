//! A file's tokens as the printer takes them: each with the comments that come before it.
//!
//! Two things differ from the lexer's list:
//! - The optional comma after a list's last element is left out. The printer writes its own.
//! - A comment that ends a line before a `,` or a `;` moves behind it, so no line starts with one.

use std::mem;

use rustc_hash::FxHashSet;

use crate::base::source::{File, Span};
use crate::front::syntax::ast::{Ast, ExprKind};
use crate::front::syntax::{TokenKind, lex};

/// Never empty: the last token is an `End`, which holds the comments at the end of the file.
pub struct Tokens<'a>(pub Vec<Token<'a>>);

pub struct Token<'a> {
    pub kind: TokenKind,
    pub span: Span,
    pub text: &'a str,
    /// What lies between the previous token and this one.
    pub gap: Gap<'a>,
}

#[derive(Default)]
pub struct Gap<'a> {
    pub comments: Vec<Comment<'a>>,
    /// The distance to the token from the last comment, or from the previous token.
    pub distance: Distance,
}

pub struct Comment<'a> {
    /// The distance from the comment or the token before it.
    pub distance: Distance,
    pub text: &'a str,
}

/// How far apart two neighbours in the source are.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Distance {
    #[default]
    SameLine,
    NextLine,
    /// There is at least one blank line between them.
    Blank,
}

impl Distance {
    fn across(white_space: &str) -> Distance {
        match white_space.matches('\n').count() {
            0 => Distance::SameLine,
            1 => Distance::NextLine,
            _ => Distance::Blank,
        }
    }
}

impl<'a> Gap<'a> {
    /// Splits the comments into those on earlier lines than the token, and the *inline* ones, which
    /// lead up to the token on its own line.
    pub fn split_inline(&self) -> (&[Comment<'a>], &[Comment<'a>]) {
        let first_inline = if self.distance == Distance::SameLine {
            let starts_a_line = |comment: &Comment| comment.distance != Distance::SameLine;
            self.comments.iter().rposition(starts_a_line).unwrap_or(0)
        } else {
            self.comments.len()
        };
        self.comments.split_at(first_inline)
    }

    /// Whether a line ends after one of the comments.
    pub fn has_comment_lines(&self) -> bool {
        !self.split_inline().0.is_empty()
    }

    /// The distance from the previous token to the first comment, or else to the token.
    pub fn first_distance(&self) -> Distance {
        let first = self.comments.first();
        first.map_or(self.distance, |comment| comment.distance)
    }

    pub fn has_blank_line(&self) -> bool {
        let is_blank = |comment: &Comment| comment.distance == Distance::Blank;
        self.distance == Distance::Blank || self.comments.iter().any(is_blank)
    }

    /// Joins the gaps on the two sides of a token that has been removed or moved.
    fn join(mut self, mut later: Gap<'a>) -> Gap<'a> {
        match later.comments.first_mut() {
            Some(first) => first.distance = first.distance.max(self.distance),
            None => later.distance = later.distance.max(self.distance),
        }
        self.comments.append(&mut later.comments);
        self.distance = later.distance;
        self
    }
}

impl<'a> Tokens<'a> {
    /// `ast` is the tree of `text`, which must have no syntax error.
    pub fn read(file: File, text: &'a str, ast: &Ast) -> Tokens<'a> {
        let mut tokens = attach_comments(file, text);
        let closure_bodies = closure_body_starts(ast);
        let mut is_kept = vec![true; tokens.len()];
        for position in 0..tokens.len() - 1 {
            let is_optional = is_optional_comma(&tokens[position..], &closure_bodies);
            let token = &mut tokens[position];
            let is_separator = matches!(token.kind, TokenKind::Comma | TokenKind::Semicolon);
            if is_optional || (is_separator && token.gap.has_comment_lines()) {
                let before = mem::take(&mut token.gap);
                let next = &mut tokens[position + 1];
                let mut after = mem::take(&mut next.gap);
                // In `a /* b */,` the comment stays inline, wherever the closing bracket is.
                if is_optional && after.comments.is_empty() {
                    after.distance = Distance::SameLine;
                }
                next.gap = before.join(after);
            }
            is_kept[position] = !is_optional;
        }
        let mut is_kept = is_kept.into_iter();
        tokens.retain(|_| is_kept.next() == Some(true));
        Tokens(tokens)
    }

    /// Whether both have the same tokens and the same comments, each in the same order.
    pub fn says_the_same_as(&self, other: &Tokens) -> bool {
        self.token_texts().eq(other.token_texts()) && self.comment_texts().eq(other.comment_texts())
    }

    fn token_texts(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|token| token.text)
    }

    fn comment_texts(&self) -> impl Iterator<Item = &str> {
        let comments = self.0.iter().flat_map(|token| &token.gap.comments);
        comments.map(|comment| comment.text)
    }
}

fn attach_comments(file: File, text: &str) -> Vec<Token<'_>> {
    let lexed = lex(file, text);
    let end = (TokenKind::End, Span::new(file, text.len(), text.len()));
    let all = lexed.tokens.iter().map(|token| (token.kind, token.span));
    let slice = |start: u32, end: u32| &text[start as usize..end as usize];

    let mut comments = lexed.comments.into_iter().peekable();
    let mut tokens = Vec::with_capacity(lexed.tokens.len() + 1);
    let mut previous_end = 0;
    for (kind, span) in all.chain([end]) {
        let mut gap = Gap::default();
        while let Some(comment) = comments.next_if(|comment| comment.start < span.start) {
            gap.comments.push(Comment {
                distance: Distance::across(slice(previous_end, comment.start)),
                text: slice(comment.start, comment.end).trim_ascii_end(),
            });
            previous_end = comment.end;
        }
        gap.distance = Distance::across(slice(previous_end, span.start));
        previous_end = span.end;
        tokens.push(Token {
            kind,
            span,
            text: slice(span.start, span.end),
            gap,
        });
    }
    tokens
}

fn closure_body_starts(ast: &Ast) -> FxHashSet<u32> {
    let bodies = ast.exprs.values().filter_map(|node| match node.kind {
        ExprKind::Closure { body, .. } => Some(ast[body].span.start),
        _ => None,
    });
    bodies.collect()
}

/// Whether the first token is a comma that nothing of its list follows.
fn is_optional_comma(tokens: &[Token], closure_bodies: &FxHashSet<u32>) -> bool {
    let [comma, next, after_next, ..] = tokens else {
        return false;
    };
    let ends_list = match next.kind {
        TokenKind::Greater => true,
        // The bar in `|x,| x` ends a list, and the first one in `f(a, |x| x)` does not.
        TokenKind::Bar => closure_bodies.contains(&after_next.span.start),
        kind => kind.nesting() < 0,
    };
    comma.kind == TokenKind::Comma && ends_list
}
