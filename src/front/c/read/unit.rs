//! Parses the tokens of a translation unit, and remembers where each has come from.

use std::ops::Range;

use lang_c::driver::{Config, parse_preprocessed};
use rustc_hash::FxHashSet;

use super::align::{PragmaText, locate};
use super::brackets::{check_depth, partners};
use super::bridge::{bridge, spelling};
use super::device::names_on_device;
use super::directive;
use super::lexer::{Kind, Token, lex, words};
use super::listing;
use super::packing::Packing;
use super::pragma::Pragma;
use super::syntax_error::{check_token, syntax_error};
use crate::base::source::{Diagnostic, File, Sources, Span};

/// A translation unit: one C file, with all that it includes.
pub struct Unit {
    pub syntax: lang_c::ast::TranslationUnit,
    /// It is our own C library.
    pub is_library: bool,
    /// A word in it that gives some variable a meaning of its own among threads.
    pub word_about_threads: Option<&'static str>,
    /// The names that are under `declare target`.
    pub names_on_device: FxHashSet<String>,
    text: String,
    /// One for each token of `text`, in order. It is never empty.
    places: Vec<Place>,
    pragmas: Vec<Pragma>,
    /// For each of `pragmas`, the offset of the token after it.
    pragma_offsets: Vec<usize>,
    packing: Packing,
}

struct Place {
    /// In the text that is parsed.
    range: Range<usize>,
    span: Span,
}

impl Unit {
    /// Returns the preprocessed text, to which the spans of `syntax` refer.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Returns the place in the user's files that some preprocessed text has come from.
    pub fn span(&self, span: lang_c::span::Span) -> Span {
        let earlier = self.places.partition_point(|it| it.range.end <= span.start);
        let rest = &self.places[earlier.min(self.places.len() - 1)..];
        let count = rest.partition_point(|it| it.range.start < span.end);
        let first = rest[0].span;
        let last = rest[count.saturating_sub(1)].span;
        if last.file == first.file {
            first.to(last)
        } else {
            first
        }
    }

    /// Returns the pragmas that stand just before the token at `offset`, in their order.
    pub fn pragmas_before(&self, offset: usize) -> &[Pragma] {
        let start = self.pragma_offsets.partition_point(|&it| it < offset);
        let end = self.pragma_offsets.partition_point(|&it| it <= offset);
        &self.pragmas[start..end]
    }

    /// Returns the `#pragma pack` that is in force at `offset`.
    pub fn packing_at(&self, offset: usize) -> Option<Span> {
        self.packing.at(offset)
    }

    pub(super) fn of_listing(listing: &str, sources: &Sources) -> Result<Unit, Diagnostic> {
        let (tokens, pragmas) = locate(&listing::lines(listing, sources), sources);
        tokens.iter().try_for_each(check_token)?;
        let partners = partners(&tokens, sources)?;
        check_depth(&tokens)?;
        Unit::parse(&bridge(&tokens, &partners)?, &pragmas, sources)
    }

    /// The library has no directives, and nothing to bridge.
    pub(super) fn of_library(file: File, sources: &Sources) -> Result<Unit, Diagnostic> {
        let lexemes = lex(sources.text(file));
        let tokens = lexemes.iter().map(|lexeme| Token {
            kind: lexeme.kind,
            text: lexeme.text,
            span: Span::new(file, lexeme.range.start, lexeme.range.end),
            follows_space: lexeme.follows_space,
            earlier_pragmas: 0,
        });
        let mut unit = Unit::parse(&tokens.collect::<Vec<_>>(), &[], sources)?;
        unit.is_library = true;
        Ok(unit)
    }

    fn parse(
        tokens: &[Token],
        pragmas: &[PragmaText],
        sources: &Sources,
    ) -> Result<Unit, Diagnostic> {
        let (text, mut places) = join(tokens);
        let end = text.len();
        let parsed = parse_preprocessed(&Config::with_gcc(), text).map_err(|error| {
            let index = places.partition_point(|it| it.range.end <= error.offset);
            syntax_error(tokens, index, &error.expected, sources)
        })?;
        if places.is_empty() {
            let span = Span::new(File::from_u32(0), 0, 0);
            places.push(Place { range: 0..0, span });
        }
        let mut unit = Unit {
            syntax: parsed.unit,
            is_library: false,
            word_about_threads: word_about_threads(tokens, pragmas),
            names_on_device: names_on_device(tokens, pragmas),
            text: parsed.source,
            places,
            pragmas: Vec::new(),
            pragma_offsets: Vec::new(),
            packing: Packing::default(),
        };
        let mut next_token = 0;
        for (index, pragma) in pragmas.iter().enumerate() {
            let is_earlier = |token: &&Token| token.earlier_pragmas <= index;
            next_token += tokens[next_token..].iter().take_while(is_earlier).count();
            let offset = unit.places.get(next_token).map_or(end, |it| it.range.start);
            unit.add_pragma(pragma, offset);
        }
        Ok(unit)
    }

    fn add_pragma(&mut self, &PragmaText { text, span }: &PragmaText, offset: usize) {
        let words = words(text);
        if let ["pack", operands @ ..] = words.as_slice() {
            self.packing.change(operands, span, offset);
        } else if let Some(kind) = directive::parse(&words) {
            self.pragmas.push(Pragma { span, kind });
            self.pragma_offsets.push(offset);
        }
    }
}

fn word_about_threads(tokens: &[Token], pragmas: &[PragmaText]) -> Option<&'static str> {
    let is_used = |word: &&str| {
        tokens.iter().any(|it| it.text == *word) || pragmas.iter().any(|it| it.text.contains(word))
    };
    ["_Atomic", "_Thread_local", "threadprivate"]
        .into_iter()
        .find(is_used)
}

/// Writes tokens on one line. `lang-c` takes no space within the `((` and `))` of an attribute.
fn join(tokens: &[Token]) -> (String, Vec<Place>) {
    let mut text = String::new();
    let mut places = Vec::with_capacity(tokens.len());
    let mut previous: Option<&Token> = None;
    for token in tokens {
        if let Some(previous) = previous {
            let is_double = matches!((previous.text, token.text), ("(", "(") | (")", ")"));
            let would_merge = previous.kind == Kind::Word && token.kind == Kind::Word;
            if would_merge || token.follows_space && !is_double {
                text.push(' ');
            }
        }
        let start = text.len();
        text += &spelling(token);
        places.push(Place {
            range: start..text.len(),
            span: token.span,
        });
        previous = Some(token);
    }
    (text, places)
}
