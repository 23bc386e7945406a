//! Finds the place in the source of each token of a listing.
//!
//! The preprocessor says only which line some text is from. A word of that source line which is
//! missing from the text must be a macro. So the line is a pattern, with a wildcard for each use of
//! a macro, and the tokens that a wildcard matches point at that use:
//!
//! ```text
//! source    y[i] = SQUARE(x[i])  + N   ;
//! listing   y[i] = (x[i] * x[i]) + 100 ;
//! ```

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::lexer::{Kind, Lexeme, Token, lex, logical_lines};
use super::listing::Line;
use crate::base::source::{File, Sources, Span};

/// The text after a `#pragma`.
pub struct PragmaText<'a> {
    pub text: &'a str,
    pub span: Span,
}

/// Where some lines start, among the tokens and in the source.
struct Start {
    token: usize,
    line: usize,
}

pub fn locate<'a>(lines: &[Line<'a>], sources: &Sources) -> (Vec<Token<'a>>, Vec<PragmaText<'a>>) {
    let mut files = FxHashMap::default();
    let mut tokens = Vec::new();
    let mut pragmas = Vec::new();
    // Lines are aligned together if the arguments of a macro go on from one to the next.
    let mut unfinished: Option<Start> = None;
    // A `_Pragma` splits one line of the source into several.
    let is_same_line = |a: &Line, b: &Line| (a.file, a.number) == (b.file, b.number);
    let mut groups = lines.chunk_by(is_same_line).peekable();
    while let Some(group) = groups.next() {
        let Line { file, number, .. } = group[0];
        let source = files
            .entry(file)
            .or_insert_with(|| SourceFile::new(file, sources));
        let whole_line = source.span_of_line(number);

        let first_token = tokens.len();
        for line in group {
            if let Some(text) = line.pragma() {
                let span = whole_line;
                pragmas.push(PragmaText { text, span });
                continue;
            }
            tokens.extend(lex(line.text).iter().map(|lexeme| Token {
                kind: lexeme.kind,
                text: lexeme.text,
                span: whole_line,
                follows_space: lexeme.follows_space,
                earlier_pragmas: pragmas.len(),
            }));
        }
        let next = groups.peek().map(|group| group[0]);
        let next = next.filter(|next| next.file == file && next.number > number);
        let next = next.map(|next| next.number);

        let start = unfinished.take().unwrap_or(Start {
            token: first_token,
            line: number,
        });
        let written = source.code_from(number, next);
        if next.is_some() && ends_in_arguments(&tokens[first_token..], written) {
            unfinished = Some(start);
        } else {
            align(
                &mut tokens[start.token..],
                source.code_from(start.line, next),
                file,
            );
        }
    }
    (tokens, pragmas)
}

struct SourceFile<'a> {
    file: File,
    text: &'a str,
    line_starts: Vec<usize>,
    lexemes: Vec<Lexeme<'a>>,
    /// The index in `lexemes` of the `#` of each directive.
    directives: Vec<usize>,
}

impl<'a> SourceFile<'a> {
    fn new(file: File, sources: &'a Sources) -> SourceFile<'a> {
        let text = sources.text(file);
        let later_starts = text.match_indices('\n').map(|(end, _)| end + 1);
        let lexemes = lex(text);
        let mut directives = Vec::new();
        let mut index = 0;
        for line in logical_lines(&lexemes) {
            if line[0].text == "#" {
                directives.push(index);
            }
            index += line.len();
        }
        SourceFile {
            file,
            text,
            line_starts: [0].into_iter().chain(later_starts).collect(),
            lexemes,
            directives,
        }
    }

    fn start_of_line(&self, number: usize) -> usize {
        let start = self.line_starts.get(number.saturating_sub(1));
        start.copied().unwrap_or(self.text.len())
    }

    fn span_of_line(&self, number: usize) -> Span {
        let start = self.start_of_line(number);
        let line = self.text[start..self.start_of_line(number + 1)].trim_end();
        let end = start + line.len();
        Span::new(self.file, end - line.trim_start().len(), end)
    }

    /// Returns the tokens from the line `first` up to the line `next` or the next directive. They
    /// are on several lines if the arguments of a macro are.
    fn code_from(&self, first: usize, next: Option<usize>) -> &[Lexeme<'a>] {
        let index_of_line = |number| {
            let offset = self.start_of_line(number);
            self.lexemes.partition_point(|it| it.range.start < offset)
        };
        let start = index_of_line(first);
        let end = next.map_or(self.lexemes.len(), index_of_line);
        let earlier_directives = self.directives.partition_point(|&index| index < start);
        let directive = self.directives.get(earlier_directives);
        &self.lexemes[start..directive.map_or(end, |&index| index.min(end))]
    }
}

/// Gives `tokens` the spans of the tokens that were `written`.
fn align(tokens: &mut [Token], written: &[Lexeme], file: File) {
    let uses = macro_uses(tokens, written);
    let span_of = |part: &[Lexeme]| {
        let end = part[part.len() - 1].range.end;
        Span::new(file, part[0].range.start, end)
    };
    let mut done = 0;
    let mut next_written = 0;
    for (index, wildcard) in uses.iter().enumerate() {
        let before = &written[next_written..wildcard.start];
        done += copy_spans(&mut tokens[done..], before, file);

        let next_use = uses.get(index + 1);
        let after = &written[wildcard.end..next_use.map_or(written.len(), |it| it.start)];
        let rest = &mut tokens[done..];
        let length = match next_use {
            None if ends_with(rest, after) => rest.len() - after.len(),
            _ => length_before(rest, after),
        };
        let span = span_of(&written[wildcard.clone()]);
        for token in &mut rest[..length] {
            token.span = span;
        }
        done += length;
        next_written = wildcard.end;
    }
    copy_spans(&mut tokens[done..], &written[next_written..], file);
}

/// Returns the ranges of `written` that are uses of macros. Uses that touch count as one.
fn macro_uses(tokens: &[Token], written: &[Lexeme]) -> Vec<Range<usize>> {
    if tokens.len() == written.len() && starts_with(tokens, written) {
        return Vec::new();
    }
    let remaining: FxHashSet<&str> = tokens.iter().map(|token| token.text).collect();
    let mut uses: Vec<Range<usize>> = Vec::new();
    let mut index = 0;
    while let Some(word) = written.get(index) {
        if word.kind != Kind::Word || remaining.contains(word.text) {
            index += 1;
            continue;
        }
        let end = index + 1 + length_of_arguments(&written[index + 1..]);
        match uses.last_mut() {
            Some(last) if last.end == index => last.end = end,
            _ => uses.push(index..end),
        }
        index = end;
    }
    uses
}

/// Returns whether `written` ends before the arguments of a macro do.
fn ends_in_arguments(tokens: &[Token], written: &[Lexeme]) -> bool {
    let mut open_brackets = Vec::new();
    for (index, lexeme) in written.iter().enumerate() {
        match lexeme.text {
            "(" => open_brackets.push(index),
            ")" => _ = open_brackets.pop(),
            _ => {}
        }
    }
    let is_macro =
        |it: &Lexeme| it.kind == Kind::Word && tokens.iter().all(|token| token.text != it.text);
    let mut callees = open_brackets
        .iter()
        .filter_map(|&open| written[..open].last());
    callees.any(is_macro)
}

fn length_of_arguments(rest: &[Lexeme]) -> usize {
    if rest.first().is_none_or(|first| first.text != "(") {
        return 0;
    }
    let mut depth = 0;
    let close = rest.iter().position(|lexeme| {
        depth += depth_change(lexeme.text);
        depth == 0
    });
    close.map_or(0, |close| close + 1)
}

/// Returns how many tokens come before `written` does, outside all brackets if that is possible.
fn length_before(tokens: &[Token], written: &[Lexeme]) -> usize {
    let mut depth = 0;
    let mut first_in_brackets = None;
    for (index, token) in tokens.iter().enumerate() {
        if starts_with(&tokens[index..], written) {
            if depth == 0 {
                return index;
            }
            first_in_brackets.get_or_insert(index);
        }
        depth += depth_change(token.text);
    }
    first_in_brackets.unwrap_or(tokens.len())
}

pub fn depth_change(text: &str) -> isize {
    match text {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    }
}

fn starts_with(tokens: &[Token], written: &[Lexeme]) -> bool {
    tokens.len() >= written.len() && tokens.iter().zip(written).all(|(a, b)| a.text == b.text)
}

fn ends_with(tokens: &[Token], written: &[Lexeme]) -> bool {
    starts_with(
        &tokens[tokens.len().saturating_sub(written.len())..],
        written,
    )
}

/// Copies spans for as long as the tokens are the same, and returns how many that is.
fn copy_spans(tokens: &mut [Token], written: &[Lexeme], file: File) -> usize {
    let mut count = 0;
    for (token, lexeme) in tokens.iter_mut().zip(written) {
        if token.text != lexeme.text {
            break;
        }
        token.span = Span::new(file, lexeme.range.start, lexeme.range.end);
        count += 1;
    }
    count
}
