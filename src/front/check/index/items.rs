//! Reads an item's kind, extent, heading and `///` comment from the text. An item that did not
//! parse has all of them too.

use std::ops::Range;

use super::brackets::Brackets;
use super::symbols::SymbolKind;
use crate::base::source::Span;
use crate::front::check::load::LoadedModule;
use crate::front::syntax::ast::{Declaration, DeclarationKind, Item};
use crate::front::syntax::{Token, TokenKind};

/// A constant or an alias of at most this many bytes is shown whole.
const MAX_WHOLE_ITEM: usize = 200;

/// Returns the positions of the tokens of each item of a module, in order.
pub fn token_ranges(module: &LoadedModule, tokens: &[Token]) -> Vec<Range<usize>> {
    let mut starts: Vec<usize> = Vec::new();
    for item in &module.parsed.items {
        let name = match item {
            Item::Use(import) => &import.path[0],
            Item::Declaration(declaration) => &declaration.name,
        };
        let name_position = tokens.partition_point(|token| token.span.start < name.span.start);
        let keyword = name_position.saturating_sub(1);
        let is_public = keyword > 0 && tokens[keyword - 1].kind == TokenKind::Pub;
        let start = keyword - usize::from(is_public);
        starts.push(start.max(starts.last().copied().unwrap_or(0)));
    }
    let ends = starts.iter().skip(1).copied().chain([tokens.len()]);
    let ranges = starts.iter().zip(ends).map(|(&start, end)| start..end);
    ranges.collect()
}

/// Drops what follows an item that has parsed, such as the start of a `use` that is being typed.
pub fn without_trailing_text<'a>(declaration: &Declaration, tokens: &'a [Token]) -> &'a [Token] {
    let last_kind = match declaration.kind {
        _ if tokens.is_empty() => return tokens,
        DeclarationKind::Broken => return tokens,
        DeclarationKind::Function(_) => TokenKind::CloseBrace,
        DeclarationKind::Constant { .. } | DeclarationKind::Alias(_) => TokenKind::Semicolon,
    };
    let last = Brackets::new(tokens).next_sibling(0, &[last_kind]);
    tokens.get(..=last).unwrap_or(tokens)
}

/// A declaration, with its tokens and the text of its file.
pub struct ItemText<'a> {
    pub declaration: &'a Declaration,
    /// The offset at which the token before the item ends.
    pub gap_start: u32,
    pub tokens: &'a [Token],
    pub text: &'a str,
}

impl ItemText<'_> {
    pub fn kind(&self) -> SymbolKind {
        let has_keyword = |keyword| self.tokens.iter().take(2).any(|it| it.kind == keyword);
        match self.declaration.kind {
            DeclarationKind::Constant { .. } => SymbolKind::Constant,
            DeclarationKind::Alias(_) => SymbolKind::Type,
            DeclarationKind::Broken if has_keyword(TokenKind::Const) => SymbolKind::Constant,
            DeclarationKind::Broken if has_keyword(TokenKind::Type) => SymbolKind::Type,
            DeclarationKind::Function(_) | DeclarationKind::Broken => SymbolKind::Function,
        }
    }

    /// It always includes the item's name.
    pub fn extent(&self) -> Span {
        self.span_of(self.tokens)
    }

    fn span_of(&self, tokens: &[Token]) -> Span {
        let name = self.declaration.name.span;
        match (tokens.first(), tokens.last()) {
            (Some(first), Some(last)) => name.min(first.span).to(last.span).to(name),
            _ => name,
        }
    }

    /// Returns the item without its body, or without its value if that is long.
    pub fn heading(&self) -> String {
        let extent = self.extent();
        let is_short = (extent.end - extent.start) as usize <= MAX_WHOLE_ITEM;
        let stop = match self.kind() {
            SymbolKind::Function => TokenKind::OpenBrace,
            SymbolKind::Constant if !is_short => TokenKind::Assign,
            _ => TokenKind::End,
        };
        let length = self.tokens.iter().take_while(|it| it.kind != stop).count();
        let heading = self.snippet(self.span_of(&self.tokens[..length]));
        heading.trim_end_matches(';').to_owned()
    }

    /// Returns the `///` lines before the item, without their slashes. `comments` are the file's.
    pub fn documentation(&self, comments: &[Span]) -> String {
        let first = comments.partition_point(|comment| comment.start < self.gap_start);
        let lines: Vec<&str> = comments[first..]
            .iter()
            .take_while(|comment| comment.start < self.extent().start)
            .filter_map(|&comment| documentation_line(self.snippet(comment)))
            .collect();
        lines.join("\n")
    }

    fn snippet(&self, span: Span) -> &str {
        &self.text[span.start as usize..span.end as usize]
    }
}

/// A line of four slashes or more is a rule, and documents nothing.
fn documentation_line(line: &str) -> Option<&str> {
    let rest = line.strip_prefix("///")?;
    let text = rest.strip_prefix(' ').unwrap_or(rest).trim_end();
    (!rest.starts_with('/')).then_some(text)
}
