//! Remarks: what the optimiser did to each loop nest, and what held it back, in the user's names.

use rustc_hash::FxHashSet;

use super::resources::{Grant, Limit};
use crate::base::source::{Sources, Span};

/// Something that the optimiser can do to a loop nest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Transformation {
    Version,
    SmallArray,
    BlockTriangle,
    SplitAtBranch,
    Fuse,
    Distribute,
    Expand,
    Wavefront,
    SplitAtPoint,
    Block,
    Interchange,
    Promote,
    Interleave,
    Tile,
    Jam,
    Lanes,
    Pipeline,
    Window,
    Gather,
    Carry,
    Unroll,
    Coalesce,
    Threads,
    Batch,
    RunAhead,
    Queue,
}

impl Transformation {
    /// Those that apply to affine nests.
    #[cfg(test)]
    pub const AFFINE: [Transformation; 21] = {
        use Transformation::*;
        [
            Version,
            SmallArray,
            BlockTriangle,
            SplitAtBranch,
            Fuse,
            Distribute,
            Expand,
            Wavefront,
            SplitAtPoint,
            Block,
            Interchange,
            Promote,
            Interleave,
            Tile,
            Jam,
            Lanes,
            Pipeline,
            Window,
            Gather,
            Carry,
            Unroll,
        ]
    };
}

#[derive(Clone, Debug, PartialEq)]
pub struct Remark {
    /// The keyword of the loop that it is about.
    pub span: Span,
    /// `None` if it tells what was not done.
    pub transformation: Option<Transformation>,
    pub message: String,
}

impl Remark {
    /// Returns the remarks in the order of the source, each once. Those on one loop keep their
    /// order. A function that is called twice has two copies of each of its loops.
    pub fn merged(mut remarks: Vec<Remark>) -> Vec<Remark> {
        let mut seen = FxHashSet::default();
        remarks.retain(|it| seen.insert((it.span, it.message.clone())));
        remarks.sort_by_key(|it| (it.span.file, it.span.start));
        remarks
    }
}

pub struct Remarks<'a> {
    sources: &'a Sources,
    list: Vec<Remark>,
}

impl<'a> Remarks<'a> {
    pub fn new(sources: &'a Sources) -> Remarks<'a> {
        Remarks {
            sources,
            list: Vec::new(),
        }
    }

    pub fn did(&mut self, span: Span, transformation: Transformation, message: String) {
        self.add(span, Some(transformation), message);
    }

    pub fn held_back(&mut self, span: Span, message: String) {
        self.add(span, None, message);
    }

    /// Says what kept a loop from having more copies, if something did.
    pub fn ran_out(&mut self, span: Span, grant: Grant) {
        let lacking = match (grant.short_of, grant.limit) {
            (Some(resource), _) => resource.description(),
            (None, Limit::Banks) => "memory banks",
            (None, Limit::Bandwidth) => "bandwidth between the cache and memory",
            (None, Limit::Network) => "bandwidth between the tiles",
            (None, Limit::Copies) => return,
        };
        self.would_need(span, lacking);
    }

    pub fn would_need(&mut self, span: Span, lacking: &str) {
        self.held_back(span, format!("to be faster, it would need more {lacking}"));
    }

    fn add(&mut self, span: Span, transformation: Option<Transformation>, message: String) {
        self.list.push(Remark {
            span,
            transformation,
            message,
        });
    }

    pub fn finish(self) -> Vec<Remark> {
        Remark::merged(self.list)
    }

    pub fn line(&self, span: Span) -> usize {
        self.sources.position(span).line
    }

    /// Returns words for the loop whose keyword is at `span`, such as "the loop over `i`".
    pub fn loop_name(&self, span: Span) -> String {
        match self.counter_name(span) {
            Some(name) => format!("the loop over `{name}`"),
            None => format!("the loop at line {}", self.line(span)),
        }
    }

    /// Returns the name after the `for` of a loop's heading. A loop of the library has the span of
    /// its call, and so has none.
    fn counter_name(&self, span: Span) -> Option<&str> {
        let rest = &self.sources.text(span.file)[self.sources.range(span).start..];
        if let Some(clauses) = rest.strip_prefix("for")
            && let Some(clauses) = clauses.trim_start().strip_prefix('(')
            && let Some(name) = assigned_name(clauses)
        {
            return Some(name);
        }
        let heading = rest.split('{').next()?;
        let words: Vec<&str> = heading
            .split(is_separator)
            .filter(|it| !it.is_empty())
            .collect();
        if !["for", "loop", "par", "unroll"].contains(words.first()?) {
            return None;
        }
        let found = words
            .windows(3)
            .find(|it| it[0] == "for" && it[2] == "in")?;
        Some(found[1]).filter(|&name| name != "_")
    }

    /// Returns words for the access whose brackets are at `span`, such as "`a[i, j]`".
    pub fn access_name(&self, span: Span) -> String {
        let subscripts: Vec<&str> = self.sources.snippet(span).split_whitespace().collect();
        if !subscripts.first().is_some_and(|it| it.starts_with('[')) {
            return format!("an array of line {}", self.line(span));
        }
        let before = &self.sources.text(span.file)[..self.sources.range(span).start];
        let array = array_at_end(before);
        format!("`{array}{}`", subscripts.join(" "))
    }
}

/// Returns the `i` of `int i = 0; …`, which are the clauses of a `for` in C.
fn assigned_name(clauses: &str) -> Option<&str> {
    let (declared, _) = clauses.split([';', ')']).next()?.split_once('=')?;
    let name = declared.trim_end().rsplit(is_separator).next()?;
    Some(name).filter(|name| !name.is_empty())
}

/// Returns the name at the end of `text`, with any subscripts after it, as in `a[i]`.
fn array_at_end(text: &str) -> &str {
    let mut open_brackets = 0;
    for (position, letter) in text.char_indices().rev() {
        match letter {
            ']' => open_brackets += 1,
            '[' if open_brackets > 0 => open_brackets -= 1,
            _ if letter == '\n' || open_brackets == 0 && is_separator(letter) => {
                return &text[position + letter.len_utf8()..];
            }
            _ => {}
        }
    }
    text
}

fn is_separator(letter: char) -> bool {
    !letter.is_alphanumeric() && letter != '_'
}
