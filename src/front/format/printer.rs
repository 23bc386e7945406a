//! Takes a file's tokens one by one, and fills the gap between each two.
//!
//! The other modules walk the syntax tree. They say what each gap should be, as in
//! `self.token() + self.space() + self.expr(value)`, and never see a comment. A token's text comes
//! from the source, so literals keep their spelling. A gap for which nothing is asked is empty.
//!
//! A comment is printed in its own gap, and keeps its place on the line:
//!
//! ```text
//! let x = 1; // a trailing comment stays after the previous token
//! // a comment on its own line is indented like the code
//! let y = /* an inline comment stays before the next token */ 2;
//! ```

use pretty::Arena;

use super::document::{Doc, Docs};
use super::tokens::{Comment, Distance, Gap, Token, Tokens};
use crate::base::source::Diagnostic;
use crate::front::syntax::TokenKind;
use crate::front::syntax::ast::Ast;

/// How deep the walk may recurse. This is more than the checker allows.
const MAX_DEPTH: usize = 5000;

pub struct Printer<'a> {
    pub docs: Docs<'a>,
    pub ast: &'a Ast,
    tokens: &'a [Token<'a>],
    /// The position of the next token.
    position: usize,
    /// Whether the gap before the next token has been printed.
    is_gap_printed: bool,
    depth: usize,
    /// The token at which the walk first went too deep.
    too_deep: Option<&'a Token<'a>>,
}

/// The gap before a closing bracket. Its two parts are indented differently.
pub struct Closing<'a> {
    /// The comments, which are indented like the contents.
    pub inside: Doc<'a>,
    /// The break before the bracket.
    pub outside: Doc<'a>,
}

impl<'a> Printer<'a> {
    pub fn new(arena: &'a Arena<'a>, ast: &'a Ast, tokens: &'a Tokens<'a>) -> Printer<'a> {
        Printer {
            docs: Docs(arena),
            ast,
            tokens: &tokens.0,
            position: 0,
            is_gap_printed: false,
            depth: 0,
            too_deep: None,
        }
    }

    /// Returns an error if part of the tree was too deep to print.
    pub fn finish(self) -> Result<(), Diagnostic> {
        let Some(token) = self.too_deep else {
            return Ok(());
        };
        let message = format!("this is nested more than {MAX_DEPTH} deep");
        Err(Diagnostic::error("nesting-limit", message)
            .label(token.span, "the limit is passed here")
            .help("name the parts with `let`"))
    }

    /// Prints a node of the tree with `print`. The gap before it stays outside of its groups.
    pub fn node(&mut self, print: impl FnOnce(&mut Self) -> Doc<'a>) -> Doc<'a> {
        if self.depth == MAX_DEPTH {
            self.too_deep.get_or_insert(self.next());
        }
        if self.too_deep.is_some() {
            return self.docs.nothing();
        }
        self.depth += 1;
        let doc = self.no_space() + print(self);
        self.depth -= 1;
        doc
    }

    /// Prints a node whose own text starts at the offset `start`, inside any parentheses that the
    /// source has around it. Those make no node of their own.
    pub fn in_parentheses(
        &mut self,
        start: u32,
        print: impl FnOnce(&mut Self) -> Doc<'a>,
    ) -> Doc<'a> {
        self.node(|printer| {
            let mut doc = printer.docs.nothing();
            let mut pairs = 0;
            while printer.next_is(TokenKind::OpenParen) && printer.next().span.start < start {
                doc += printer.token() + printer.no_space();
                pairs += 1;
            }
            doc += print(printer);
            for _ in 0..pairs {
                doc += printer.token();
            }
            doc
        })
    }

    pub fn next(&self) -> &'a Token<'a> {
        &self.tokens[self.position]
    }

    pub fn next_is(&self, kind: TokenKind) -> bool {
        self.next().kind == kind
    }

    /// The kind of the token that was printed `count` tokens ago.
    pub fn kind_before(&self, count: usize) -> Option<TokenKind> {
        Some(self.tokens[self.position.checked_sub(count)?].kind)
    }

    pub fn token(&mut self) -> Doc<'a> {
        let doc = self.no_space() + self.docs.text(self.next().text);
        if !self.next_is(TokenKind::End) {
            self.position += 1;
            self.is_gap_printed = false;
        }
        doc
    }

    /// The next token, with a space on each side.
    pub fn spaced_token(&mut self) -> Doc<'a> {
        self.space() + self.token() + self.space()
    }

    /// An empty gap. It does nothing if the gap has been printed.
    pub fn no_space(&mut self) -> Doc<'a> {
        if self.is_gap_printed {
            return self.docs.nothing();
        }
        self.fixed_gap(self.empty_gap_text())
    }

    pub fn space(&mut self) -> Doc<'a> {
        self.fixed_gap(" ")
    }

    /// A line break if the group is broken, and otherwise a space.
    pub fn line(&mut self) -> Doc<'a> {
        self.gap(self.docs.newline_or(" "))
    }

    /// A line break if the group is broken, and otherwise nothing.
    pub fn soft_line(&mut self) -> Doc<'a> {
        let flat = self.empty_gap_text();
        self.gap(self.docs.newline_or(flat))
    }

    /// A line break if what follows does not fit, and otherwise a space.
    pub fn filling_line(&mut self) -> Doc<'a> {
        self.gap(self.docs.newline_or(" ").breakable_group())
    }

    /// A line break, with a blank line if the source has any.
    pub fn new_line(&mut self) -> Doc<'a> {
        self.gap(self.line_break(self.next().gap.first_distance()))
    }

    /// A line break with a blank line, which comes before the next token's comments.
    pub fn new_paragraph(&mut self) -> Doc<'a> {
        let gap = &self.next().gap;
        if gap.has_blank_line() {
            return self.new_line();
        }
        self.is_gap_printed = true;
        let (earlier, inline) = gap.split_inline();
        let (trailing, own_lines) = split_trailing(earlier);
        let mut doc = self.comment_lines(trailing) + self.docs.blank_line();
        if !own_lines.is_empty() {
            doc += self.comments_from_here(own_lines) + self.docs.newline();
        }
        doc + self.inline_comments(inline)
    }

    /// The gap before a file's first token.
    pub fn start_of_file(&mut self) -> Doc<'a> {
        self.is_gap_printed = true;
        let gap = &self.next().gap;
        let (earlier, inline) = gap.split_inline();
        if self.next_is(TokenKind::End) && !gap.comments.is_empty() {
            return self.comments_from_here(&gap.comments) + self.docs.newline();
        }
        if earlier.is_empty() {
            return self.inline_comments(inline);
        }
        self.comments_from_here(earlier) + self.break_after_comments(gap)
    }

    /// The gap before a closing bracket that may go on its own line. On one line it is `flat`.
    /// Inline comments stay after the previous token, and `comma` comes between them and the break.
    pub fn closing(&mut self, comma: Doc<'a>, flat: &'a str) -> Closing<'a> {
        let gap = &self.next().gap;
        if gap.has_comment_lines() {
            let closing = self.closing_line(flat);
            let inside = comma + closing.inside;
            return Closing { inside, ..closing };
        }
        self.is_gap_printed = true;
        let mut inside = self.docs.nothing();
        for comment in &gap.comments {
            inside += self.docs.text(" ") + self.docs.text(comment.text);
        }
        Closing {
            inside: inside + comma,
            outside: self.docs.newline_or(flat),
        }
    }

    /// The gap before a closing bracket that goes on its own line if the gap has any comment.
    pub fn closing_line(&mut self, flat: &'a str) -> Closing<'a> {
        self.is_gap_printed = true;
        let comments = &self.next().gap.comments;
        Closing {
            inside: self.comment_lines(comments),
            outside: self.docs.newline_or(flat).broken_if(!comments.is_empty()),
        }
    }

    /// A comment is set off from the previous token, unless that opens a bracket.
    fn empty_gap_text(&self) -> &'static str {
        let has_comments = !self.next().gap.comments.is_empty();
        if has_comments && !self.follows_opening_bracket() {
            " "
        } else {
            ""
        }
    }

    fn follows_opening_bracket(&self) -> bool {
        self.kind_before(1).is_some_and(|kind| kind.nesting() > 0)
    }

    /// A gap at which the line breaks only if a comment ends it.
    fn fixed_gap(&mut self, text: &'a str) -> Doc<'a> {
        let next = self.next();
        if !next.gap.has_comment_lines() {
            return self.gap(self.docs.text(text));
        }
        self.is_gap_printed = true;
        let comments = self.comment_lines(next.gap.split_inline().0);
        let line_break = self.break_after_comments(&next.gap);
        match next.kind {
            kind if kind.nesting() < 0 => comments.indent() + line_break,
            TokenKind::OpenBrace | TokenKind::Else => comments + line_break,
            _ => (comments + line_break).indent(),
        }
    }

    /// The gap before the next token. `usual` stands for it, unless a comment ends a line in it.
    fn gap(&mut self, usual: Doc<'a>) -> Doc<'a> {
        self.is_gap_printed = true;
        let gap = &self.next().gap;
        match gap.split_inline() {
            ([], inline) => usual + self.inline_comments(inline),
            (earlier, _) => self.comment_lines(earlier) + self.break_after_comments(gap),
        }
    }

    /// The break that ends the gap's last line of comments, and the inline comments after it.
    fn break_after_comments(&self, gap: &Gap<'a>) -> Doc<'a> {
        let (_, inline) = gap.split_inline();
        let distance = inline.first().map_or(gap.distance, |first| first.distance);
        self.line_break(distance) + self.inline_comments(inline)
    }

    /// Comments that follow the previous token, each after a space or a line break. The caller ends
    /// the last line.
    fn comment_lines(&self, comments: &[Comment<'a>]) -> Doc<'a> {
        let separator = match comments.first().map(|first| first.distance) {
            None => return self.docs.nothing(),
            Some(Distance::Blank) if self.follows_opening_bracket() => self.docs.newline(),
            Some(distance) => self.separator(distance),
        };
        separator + self.comments_from_here(comments)
    }

    /// Like `comment_lines`, but with nothing before the first comment.
    fn comments_from_here(&self, comments: &[Comment<'a>]) -> Doc<'a> {
        let mut doc = self.docs.nothing();
        for (position, comment) in comments.iter().enumerate() {
            if position > 0 {
                doc += self.separator(comment.distance);
            }
            doc += self.docs.overhang(comment.text);
        }
        doc
    }

    /// Comments that lead up to the next token on its line.
    fn inline_comments(&self, comments: &[Comment<'a>]) -> Doc<'a> {
        let touches_token = matches!(
            self.next().kind,
            TokenKind::Comma
                | TokenKind::Semicolon
                | TokenKind::CloseParen
                | TokenKind::CloseBracket
        );
        let mut doc = self.docs.nothing();
        for (position, comment) in comments.iter().enumerate() {
            doc += self.docs.text(comment.text);
            if position + 1 < comments.len() || !touches_token {
                doc += self.docs.text(" ");
            }
        }
        doc
    }

    fn separator(&self, distance: Distance) -> Doc<'a> {
        match distance {
            Distance::SameLine => self.docs.overhang(" "),
            _ => self.line_break(distance),
        }
    }

    fn line_break(&self, distance: Distance) -> Doc<'a> {
        match distance {
            Distance::Blank => self.docs.blank_line(),
            _ => self.docs.newline(),
        }
    }
}

/// Splits comments into those on the previous token's line, and the others.
fn split_trailing<'b, 'a>(comments: &'b [Comment<'a>]) -> (&'b [Comment<'a>], &'b [Comment<'a>]) {
    let is_trailing = |comment: &&Comment| comment.distance == Distance::SameLine;
    comments.split_at(comments.iter().take_while(is_trailing).count())
}
