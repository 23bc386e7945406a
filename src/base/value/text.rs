//! Where the text that a program writes goes, on the fabric and in `eval` alike.
//!
//! A `print` is compiled to *pieces*. Each has one scalar and a format string for it, so
//! `print("{} of {}", i, n)` has the pieces `"{}"` and `" of {}\n"`.

use serde::{Deserialize, Serialize};

use super::format::FormatString;
use super::scalar::Scalar;

/// The note of an `assert`'s check whose message is the text of the pieces before it.
pub const WRITTEN_MESSAGE: &str = "{message}";

/// What a piece is part of. Files store a variant by its position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Destination {
    /// A line for the user.
    Output,
    /// The message of an `assert` that is about to fail.
    Message,
}

impl Destination {
    /// Returns the name of the instruction, and of the operator, that writes such a piece.
    pub fn mnemonic(self) -> &'static str {
        match self {
            Destination::Output => "print",
            Destination::Message => "message",
        }
    }
}

/// The text that one node has written, and that nobody has taken yet. Snapshots hold these fields
/// in this order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WrittenText {
    output: String,
    message: String,
}

impl WrittenText {
    pub fn write(&mut self, to: Destination, format: &FormatString, value: Scalar) {
        match to {
            Destination::Output => format.write(value, &mut self.output),
            Destination::Message => format.write(value, &mut self.message),
        }
    }

    /// Takes the lines that are complete.
    pub fn take_lines(&mut self) -> String {
        let end = self.output.rfind('\n').map_or(0, |newline| newline + 1);
        let unfinished = self.output.split_off(end);
        std::mem::replace(&mut self.output, unfinished)
    }

    /// Takes all the output, even a line that has no end.
    pub fn take_all(&mut self) -> String {
        std::mem::take(&mut self.output)
    }

    /// Returns the text for the message of a failed check that has this note.
    pub fn resolve<'a>(&'a self, note: &'a str) -> &'a str {
        let is_written = note == WRITTEN_MESSAGE && !self.message.is_empty();
        if is_written { &self.message } else { note }
    }
}
