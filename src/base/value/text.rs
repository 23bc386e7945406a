//! Where the text that a program writes goes, on the fabric and in `eval` alike.
//!
//! A `print` is compiled to *pieces*. Each has one scalar and a format string for it, so
//! `print("{} of {}", i, n)` has the pieces `"{}"` and `" of {}\n"`.
//!
//! Pieces write bytes, and several of them may make one character. The bytes are read as UTF-8 when
//! they are taken, and those that are no UTF-8 become U+FFFD.

use serde::{Deserialize, Serialize};

use super::format::FormatString;
use super::scalar::Scalar;

/// The note of an `assert`'s check whose message is the text of the pieces before it.
pub const WRITTEN_MESSAGE: &str = "{message}";

/// What a piece is part of. Files store a variant by its position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Destination {
    /// A line for the user.
    Output,
    /// The message of an `assert` that is about to fail.
    Message,
    /// A line for standard error.
    Errors,
}

impl Destination {
    pub const ALL: [Destination; 3] = [
        Destination::Output,
        Destination::Message,
        Destination::Errors,
    ];

    /// Returns the name of the instruction, and of the operator, that writes such a piece.
    pub fn mnemonic(self) -> &'static str {
        match self {
            Destination::Output => "print",
            Destination::Message => "message",
            Destination::Errors => "eprint",
        }
    }
}

/// Text for standard output or for standard error. It is never empty.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Passage {
    pub to: Destination,
    pub text: String,
}

impl Passage {
    /// Returns the text of all the passages that go `to` one stream.
    pub fn join(passages: &[Passage], to: Destination) -> String {
        let chosen = passages.iter().filter(|passage| passage.to == to);
        chosen.map(|passage| passage.text.as_str()).collect()
    }
}

/// How much of the written text to take.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Extent {
    /// The lines that are complete, while the program runs.
    Lines,
    /// The characters that are complete, at an exception. The program may yet go on.
    Characters,
    /// All of it, at the end.
    Everything,
}

impl Extent {
    /// Removes this much from the start of `bytes`, which are for the stream `to`.
    fn take(self, bytes: &mut Vec<u8>, to: Destination) -> Option<Passage> {
        let end = match self {
            Extent::Lines => bytes.iter().rposition(|&byte| byte == b'\n')? + 1,
            Extent::Characters => bytes.len() - unfinished_character(bytes).len(),
            Extent::Everything => bytes.len(),
        };
        let text = String::from_utf8_lossy(&bytes[..end]).into_owned();
        bytes.drain(..end);
        (end > 0).then_some(Passage { to, text })
    }
}

/// Returns the bytes at the end that further bytes could make into a character.
fn unfinished_character(bytes: &[u8]) -> &[u8] {
    let last = bytes.utf8_chunks().last();
    let invalid = last.map_or(&[][..], |chunk| chunk.invalid());
    match std::str::from_utf8(invalid) {
        Err(error) if error.error_len().is_none() => invalid,
        _ => &[],
    }
}

/// The text that one node has written, and that nobody has taken yet. Snapshots hold these fields
/// in this order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WrittenText {
    output: Vec<u8>,
    message: Vec<u8>,
    /// Snapshots hold this in a section of its own.
    #[serde(skip)]
    pub errors: WrittenErrors,
}

/// What a [`WrittenText`] has only if its program prints to standard error.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WrittenErrors {
    /// The lines of both streams in the order in which they ended, up to the last line of standard
    /// error. They come before all other text.
    earlier_lines: Vec<Passage>,
    open_line: Vec<u8>,
}

impl WrittenText {
    pub fn write(&mut self, to: Destination, format: &FormatString, value: Scalar) {
        match to {
            Destination::Output => format.write(value, &mut self.output),
            Destination::Message => format.write(value, &mut self.message),
            Destination::Errors => {
                let start = self.errors.open_line.len();
                format.write(value, &mut self.errors.open_line);
                if self.errors.open_line[start..].contains(&b'\n') {
                    self.errors.earlier_lines = self.take(Extent::Lines);
                }
            }
        }
    }

    /// Takes the text of both streams, with their lines in the order in which they ended.
    pub fn take(&mut self, extent: Extent) -> Vec<Passage> {
        let mut passages = std::mem::take(&mut self.errors.earlier_lines);
        passages.extend(extent.take(&mut self.output, Destination::Output));
        passages.extend(extent.take(&mut self.errors.open_line, Destination::Errors));
        passages
    }

    /// Takes the text of one stream, and leaves that of the other.
    pub fn take_stream(&mut self, to: Destination, extent: Extent) -> String {
        let earlier = &mut self.errors.earlier_lines;
        let mut passages: Vec<Passage> = earlier.extract_if(.., |it| it.to == to).collect();
        let latest = match to {
            Destination::Output => &mut self.output,
            Destination::Message => &mut self.message,
            Destination::Errors => &mut self.errors.open_line,
        };
        passages.extend(extent.take(latest, to));
        Passage::join(&passages, to)
    }

    /// Returns the text for the message of a failed check that has this note.
    pub fn resolve(&self, note: &str) -> String {
        if note == WRITTEN_MESSAGE && !self.message.is_empty() {
            String::from_utf8_lossy(&self.message).into_owned()
        } else {
            note.to_owned()
        }
    }
}
