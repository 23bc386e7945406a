//! Scalars and nested lists as text, from the command line and from JSON.
//!
//! One reader serves both, and goes straight from each number's digits to its type. It takes JSON, and beyond
//! it the bare `NaN` and `Infinity` that Python writes, every spelling of [`parse_scalar`] and a last comma.

use std::ops::Range;

use super::{Wanted, line_at, quote, within};
use crate::base::source::Diagnostic;
use crate::base::value::Array;
use crate::base::value::parse::parse_scalar;

/// Reads the value in `text[range]`. Where lists are empty, the shape ends with their 0, short of the rank.
pub fn parse_array(text: &str, range: Range<usize>, wanted: Wanted) -> Result<Array, Diagnostic> {
    let cursor = Cursor {
        text: &text[..range.end],
        at: range.start,
    };
    let mut reader = ListReader {
        cursor,
        wanted,
        lengths: vec![None; wanted.rank],
        path: Vec::new(),
        bytes: Vec::new(),
    };
    reader
        .value()
        .and_then(|()| reader.cursor.finish())
        .map_err(|problem| {
            let problem = match reader.path.is_empty() {
                true => problem,
                false => within(format!("at {:?}", reader.path), problem),
            };
            locate(text, reader.cursor.at, problem)
        })?;
    let shape = reader.lengths.iter().map_while(|&length| length).collect();
    Ok(Array {
        element: wanted.element,
        shape,
        bytes: reader.bytes,
    })
}

pub fn is_object(text: &str) -> bool {
    text.trim_start().starts_with('{')
}

/// The names in a JSON object, each with where its value is.
pub fn members(text: &str) -> Result<Vec<(String, Range<usize>)>, Diagnostic> {
    let mut cursor = Cursor { text, at: 0 };
    cursor
        .members()
        .map_err(|problem| locate(text, cursor.at, problem))
}

/// The contents of `text`, if it is a JSON string.
pub fn string(text: &str) -> Option<String> {
    serde_json::from_str(text).ok()
}

fn locate(text: &str, at: usize, problem: Diagnostic) -> Diagnostic {
    let text = text.trim_end();
    if text.contains('\n') {
        within(
            format!("line {}", line_at(text, at.min(text.len()))),
            problem,
        )
    } else {
        problem
    }
}

struct Cursor<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Cursor<'a> {
    /// The next byte that is not white space.
    fn peek(&mut self) -> Option<u8> {
        let rest = self.text[self.at..].trim_start();
        self.at = self.text.len() - rest.len();
        rest.bytes().next()
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    fn expected(&mut self, what: &str) -> Diagnostic {
        self.peek();
        let found = self.text[self.at..]
            .lines()
            .next()
            .map_or("the end".to_owned(), quote);
        Diagnostic::error("bad-value", format!("expected {what}, but found {found}"))
    }

    fn finish(&mut self) -> Result<(), Diagnostic> {
        if self.peek().is_none() {
            Ok(())
        } else {
            Err(self.expected("nothing more"))
        }
    }

    /// A string with its quotes, or else all up to the next punctuation.
    fn token(&mut self) -> Result<&'a str, Diagnostic> {
        let quoted = self.peek() == Some(b'"');
        let rest = &self.text[self.at..];
        let length = if quoted {
            let mut escaped = true;
            let closes = |byte| {
                let closes = byte == b'"' && !escaped;
                escaped = byte == b'\\' && !escaped;
                closes
            };
            rest.bytes().position(closes).map_or(0, |last| last + 1)
        } else {
            let ends = |byte: u8| {
                matches!(byte, b',' | b'[' | b']' | b'{' | b'}' | b'"')
                    || byte.is_ascii_whitespace()
            };
            rest.bytes().position(ends).unwrap_or(rest.len())
        };
        if length == 0 {
            return Err(self.expected(if quoted {
                "a string with its closing quote"
            } else {
                "a value"
            }));
        }
        self.at += length;
        Ok(&rest[..length])
    }

    /// Whether another item follows in a list or an object that `close` ends.
    fn has_item(&mut self, first: bool, close: u8) -> Result<bool, Diagnostic> {
        let separated = first || self.eat(b',');
        match self.eat(close) {
            true => Ok(false),
            false if separated => Ok(true),
            false => Err(self.expected(&format!("`,` or `{}`", char::from(close)))),
        }
    }

    /// Passes over a value. Whoever wants it checks its inside.
    fn skip_value(&mut self) -> Result<(), Diagnostic> {
        let mut depth = 0usize;
        loop {
            if self.eat(b'[') || self.eat(b'{') {
                depth += 1;
            } else if depth > 0 && (self.eat(b']') || self.eat(b'}')) {
                depth -= 1;
            } else if depth == 0 || !self.eat(b',') {
                self.token()?;
            }
            if depth == 0 {
                return Ok(());
            }
        }
    }

    fn members(&mut self) -> Result<Vec<(String, Range<usize>)>, Diagnostic> {
        if !self.eat(b'{') {
            return Err(self.expected(r#"an object such as `{"n": 3, "a": [1, 2]}`"#));
        }
        let mut members = Vec::new();
        while self.has_item(members.is_empty(), b'}')? {
            let start = self.at;
            let Some(name) = self.token().ok().and_then(string) else {
                self.at = start;
                return Err(self.expected("a name in double quotes"));
            };
            if !self.eat(b':') {
                return Err(self.expected("`:`"));
            }
            let start = self.at;
            self.skip_value()?;
            members.push((name, start..self.at));
        }
        self.finish()?;
        Ok(members)
    }
}

struct ListReader<'a> {
    cursor: Cursor<'a>,
    wanted: Wanted,
    /// For each depth, the length of the first list there.
    lengths: Vec<Option<u64>>,
    /// The indices of what is being read. They stay as they are after a failure.
    path: Vec<u64>,
    bytes: Vec<u8>,
}

impl ListReader<'_> {
    fn value(&mut self) -> Result<(), Diagnostic> {
        let (depth, is_list) = (self.path.len(), self.cursor.peek() == Some(b'['));
        match (depth < self.wanted.rank, is_list) {
            (true, true) => self.list(),
            (false, false) => self.scalar(),
            (false, true) if depth == 0 => Err(self.wanted.refuse("a list")),
            (false, true) => Err(self.wanted.refuse("a list nested deeper")),
            (true, false) => {
                let found = format!("{} where a list should be", quote(self.cursor.token()?));
                Err(self.wanted.refuse(&found))
            }
        }
    }

    fn scalar(&mut self) -> Result<(), Diagnostic> {
        let element = self.wanted.element;
        let word = parse_scalar(self.cursor.token()?.trim_matches('"'), element)?;
        self.bytes
            .extend_from_slice(&word.to_le_bytes()[..element.bytes()]);
        Ok(())
    }

    fn list(&mut self) -> Result<(), Diagnostic> {
        self.cursor.eat(b'[');
        let mut length = 0;
        while self.cursor.has_item(length == 0, b']')? {
            self.path.push(length);
            self.value()?;
            self.path.pop();
            length += 1;
        }
        match *self.lengths[self.path.len()].get_or_insert(length) {
            first if first == length => Ok(()),
            first => {
                let message = format!(
                    "this row has length {length}, but those before it have length {first}"
                );
                Err(Diagnostic::error("ragged-array", message))
            }
        }
    }
}
