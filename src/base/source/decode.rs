//! Turns the bytes of a file into text.
//!
//! A byte-order mark chooses between UTF-8 and UTF-16, and text with no mark is UTF-8. The encoding
//! is never guessed. Bytes that do not decode are reported beside the text, so that each reader can
//! choose between refusing the file and reading the parts that did decode.

use std::fmt;

use encoding_rs::UTF_8;

use super::files::{line_at, normalize_line_ends};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DecodedText {
    /// The text with LF line ends and no byte-order mark. U+FFFD, the replacement character, stands
    /// for each sequence of bytes that did not decode.
    pub text: String,
    /// The sign that the file is in another encoding, if there is one.
    pub error: Option<EncodingError>,
}

/// A sign that a file is not UTF-8 text, with the first line (counted from 1) that shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EncodingError {
    /// Some bytes did not decode, as in Latin-1 or Windows-1252. The ASCII around them is intact.
    InvalidBytes { line: usize },
    /// The text has a NUL. UTF-16 with no byte-order mark decodes without an error, but with a NUL
    /// beside each ASCII character, so none of the text can be trusted.
    Nul { line: usize },
}

pub fn decode_text(bytes: &[u8]) -> DecodedText {
    let (text, _, has_invalid_bytes) = UTF_8.decode(bytes);
    let text = normalize_line_ends(&text);

    let first_line_with = |c: char| text.find(c).map(|offset| line_at(&text, offset));
    let error = if let Some(line) = first_line_with('\0') {
        Some(EncodingError::Nul { line })
    } else if has_invalid_bytes {
        let line = first_line_with(char::REPLACEMENT_CHARACTER);
        line.map(|line| EncodingError::InvalidBytes { line })
    } else {
        None
    };
    DecodedText { text, error }
}

impl fmt::Display for EncodingError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            EncodingError::InvalidBytes { line } => {
                write!(f, "line {line} has a byte that is no character")
            }
            EncodingError::Nul { line } => write!(
                f,
                "line {line} has a NUL byte, as UTF-16 with no byte-order mark does"
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
        text.encode_utf16().flat_map(to_bytes).collect()
    }

    #[test]
    fn a_byte_order_mark_chooses_the_encoding_and_is_dropped() {
        let marked = "\u{feff}höhe\r\n1\r2\n";
        for bytes in [
            Vec::from("höhe\n1\n2\n"),
            Vec::from(marked),
            utf16(marked, u16::to_le_bytes),
            utf16(marked, u16::to_be_bytes),
        ] {
            let decoded = decode_text(&bytes);
            assert_eq!(decoded.text, "höhe\n1\n2\n");
            assert_eq!(decoded.error, None);
        }
    }

    #[test]
    fn latin_1_keeps_its_ascii_and_is_reported_with_its_line() {
        let decoded = decode_text(b"a\rh\xf6he;1\r");
        assert_eq!(decoded.text, "a\nh\u{fffd}he;1\n");
        assert_eq!(decoded.error, Some(EncodingError::InvalidBytes { line: 2 }));
    }

    #[test]
    fn utf16_with_no_mark_is_reported() {
        for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            let decoded = decode_text(&utf16("höhe\n1\n", to_bytes));
            assert_eq!(decoded.error, Some(EncodingError::Nul { line: 1 }));
        }
    }

    #[test]
    fn a_replacement_character_written_in_utf8_is_no_error() {
        assert_eq!(decode_text("\u{fffd}".as_bytes()).error, None);
    }
}
