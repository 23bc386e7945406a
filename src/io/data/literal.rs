//! Parses scalars and nested lists, from the command line and from JSON files.
//!
//! The syntax is JSON with additions that `serde_json` does not take: the bare `NaN` and `Infinity`
//! that Python writes, every spelling of a number that [`parse_scalar`] takes, a trailing comma,
//! comments, and the fences of a Markdown code block. Each number goes straight from its digits to
//! the element type, so it is rounded once.

use std::ops::Range;

use super::expected::Expected;
use super::message::{on_line, within};
use crate::base::source::{Diagnostic, line_at, quote};
use crate::base::value::parse::parse_scalar;
use crate::base::value::{Array, ScalarType};

/// Parses the value in `text[range]`. The rest of `text` only serves to number the lines.
///
/// An empty list does not show its inner dimensions, so the shape ends with its 0 and may be
/// shorter than the rank.
pub fn parse_array(
    text: &str,
    range: Range<usize>,
    expected: Expected,
) -> Result<Array, Diagnostic> {
    let mut parser = ArrayParser {
        scanner: Scanner {
            text: &text[..range.end],
            offset: range.start,
        },
        expected,
        lengths: vec![None; expected.rank],
        indices: Vec::new(),
        bytes: Vec::new(),
    };
    if let Err(mut problem) = parser.parse_all() {
        if !parser.indices.is_empty() {
            problem = within(format!("at {:?}", parser.indices), problem);
        }
        return Err(add_line(text, parser.scanner.offset, problem));
    }
    Ok(Array {
        element: expected.element,
        shape: parser.lengths.iter().map_while(|&length| length).collect(),
        bytes: parser.bytes,
    })
}

pub fn is_object(text: &str) -> bool {
    skip_blanks(text).starts_with('{')
}

/// A member of a JSON object. Its value is parsed later, when its type is known.
pub struct Member {
    pub name: String,
    /// The byte range of the value in the object's text.
    pub value: Range<usize>,
}

pub fn parse_members(text: &str) -> Result<Vec<Member>, Diagnostic> {
    let mut scanner = Scanner { text, offset: 0 };
    scanner
        .parse_object()
        .map_err(|problem| add_line(text, scanner.offset, problem))
}

/// Returns the contents of `text`, if it is a JSON string.
pub fn parse_string(text: &str) -> Option<String> {
    serde_json::from_str(text).ok()
}

/// Names the line of `offset` in the message, unless the text has only one line.
fn add_line(text: &str, offset: usize, problem: Diagnostic) -> Diagnostic {
    let text = text.trim_end();
    if text.contains('\n') {
        on_line(line_at(text, offset.min(text.len())), problem)
    } else {
        problem
    }
}

/// Skips white space, comments as in C, and lines that open or close a Markdown code block.
fn skip_blanks(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        if text.starts_with("//") || text.starts_with("```") {
            text = &text[text.find('\n').unwrap_or(text.len())..];
        } else if let Some((_, after)) = text.strip_prefix("/*").and_then(|it| it.split_once("*/"))
        {
            text = after;
        } else {
            return text;
        }
    }
}

/// A position in the text. After an error, it is where the error was found.
struct Scanner<'a> {
    text: &'a str,
    offset: usize,
}

impl<'a> Scanner<'a> {
    /// Skips white space and comments, and returns the text that follows.
    fn rest(&mut self) -> &'a str {
        let rest = skip_blanks(&self.text[self.offset..]);
        self.offset = self.text.len() - rest.len();
        rest
    }

    fn peek(&mut self) -> Option<u8> {
        self.rest().bytes().next()
    }

    /// Consumes `byte` if it comes next, and returns whether it did.
    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.offset += usize::from(found);
        found
    }

    fn expected(&mut self, what: &str) -> Diagnostic {
        let rest_of_line = self.rest().lines().next();
        let found = rest_of_line.map_or("the end".to_owned(), quote);
        Diagnostic::error("bad-value", format!("expected {what}, but found {found}"))
    }

    fn expect_end(&mut self) -> Result<(), Diagnostic> {
        match self.peek() {
            None => Ok(()),
            Some(_) => Err(self.expected("nothing more")),
        }
    }

    /// Consumes a string with its quotes, or else the text up to the next punctuation or space.
    fn token(&mut self) -> Result<&'a str, Diagnostic> {
        let rest = self.rest();
        let length = if rest.starts_with('"') {
            string_length(rest).ok_or_else(|| self.expected("a string with its closing quote"))?
        } else {
            rest.bytes().position(ends_word).unwrap_or(rest.len())
        };
        if length == 0 {
            return Err(self.expected("a value"));
        }
        self.offset += length;
        Ok(&rest[..length])
    }

    /// Moves to the next item of a list or an object, and returns whether there is one. Otherwise
    /// it consumes the bracket `close`.
    fn next_item(&mut self, items_so_far: usize, close: u8) -> Result<bool, Diagnostic> {
        let may_continue = items_so_far == 0 || self.eat(b',');
        if self.eat(close) {
            Ok(false)
        } else if may_continue {
            Ok(true)
        } else {
            Err(self.expected(&format!("`,` or `{}`", char::from(close))))
        }
    }

    /// Skips a value by counting brackets. Its syntax is checked only if it is parsed later.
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

    fn parse_object(&mut self) -> Result<Vec<Member>, Diagnostic> {
        if !self.eat(b'{') {
            return Err(self.expected(r#"an object such as `{"n": 3, "a": [1, 2]}`"#));
        }
        let mut members = Vec::new();
        while self.next_item(members.len(), b'}')? {
            members.push(self.parse_member()?);
        }
        self.expect_end()?;
        Ok(members)
    }

    fn parse_member(&mut self) -> Result<Member, Diagnostic> {
        let name_start = self.offset;
        let Some(name) = self.token().ok().and_then(parse_string) else {
            self.offset = name_start;
            return Err(self.expected("a name in double quotes"));
        };
        if !self.eat(b':') {
            return Err(self.expected("`:`"));
        }
        let value_start = self.text.len() - self.rest().len();
        self.skip_value()?;
        let value = value_start..self.offset;
        Ok(Member { name, value })
    }
}

/// Returns whether the token is a JSON value, and not some other text.
fn is_scalar(token: &str) -> bool {
    token.starts_with('"')
        || token == "null"
        || parse_scalar(token, ScalarType::F64).is_ok()
        || parse_scalar(token, ScalarType::Bool).is_ok()
}

fn ends_word(byte: u8) -> bool {
    matches!(byte, b',' | b'[' | b']' | b'{' | b'}' | b'"') || byte.is_ascii_whitespace()
}

/// Returns the length of the string at the start of `text`, with both quotes, if it is closed.
fn string_length(text: &str) -> Option<usize> {
    let mut is_escaped = false;
    for (offset, byte) in text.bytes().enumerate().skip(1) {
        if byte == b'"' && !is_escaped {
            return Some(offset + 1);
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    None
}

/// A recursive-descent parser for nested lists. It recurses no deeper than the expected rank.
struct ArrayParser<'a> {
    scanner: Scanner<'a>,
    expected: Expected,
    /// For each depth, the length of the first list there, which all the others must have too.
    lengths: Vec<Option<u64>>,
    /// The index of the current item in each open list. After an error, they say where it is.
    indices: Vec<u64>,
    /// The elements so far.
    bytes: Vec<u8>,
}

impl ArrayParser<'_> {
    fn parse_all(&mut self) -> Result<(), Diagnostic> {
        self.parse_value()?;
        self.scanner.expect_end()
    }

    fn parse_value(&mut self) -> Result<(), Diagnostic> {
        let depth = self.indices.len();
        let is_list = self.scanner.peek() == Some(b'[');
        if depth < self.expected.rank {
            if is_list {
                return self.parse_list();
            }
            let start = self.scanner.offset;
            let token = self.scanner.token()?;
            if !is_scalar(token) {
                self.scanner.offset = start;
                return Err(self.scanner.expected("a list"));
            }
            let found = format!("{} where a list should be", quote(token));
            Err(self.expected.wrong_rank(&found))
        } else if !is_list {
            self.parse_element()
        } else if depth == 0 {
            Err(self.expected.wrong_rank("a list"))
        } else {
            Err(self.expected.wrong_rank("a list nested deeper"))
        }
    }

    /// A number may be in quotes, since JSON has no other way to write `"nan"` or `"inf"`.
    fn parse_element(&mut self) -> Result<(), Diagnostic> {
        let element = self.expected.element;
        let word = parse_scalar(self.scanner.token()?.trim_matches('"'), element)?;
        self.bytes
            .extend_from_slice(&word.to_le_bytes()[..element.bytes()]);
        Ok(())
    }

    fn parse_list(&mut self) -> Result<(), Diagnostic> {
        self.scanner.eat(b'[');
        let mut length = 0;
        while self.scanner.next_item(length as usize, b']')? {
            self.indices.push(length);
            self.parse_value()?;
            self.indices.pop();
            length += 1;
        }
        let depth = self.indices.len();
        let first = *self.lengths[depth].get_or_insert(length);
        if length != first {
            let message =
                format!("this row has length {length}, but those before it have length {first}");
            return Err(Diagnostic::error("ragged-array", message));
        }
        Ok(())
    }
}
