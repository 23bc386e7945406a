//! Reads and writes PGM, Netpbm's format for grey pictures.
//!
//! A file starts with `P2` or `P5`, and then gives the width, the height and the value of white as
//! text, perhaps with `#` comments. The samples follow as text in a *plain* file (`P2`), and as
//! bytes in a *raw* one (`P5`). Both are read, and raw files are written.

use std::io::{self, Write};
use std::ops::RangeInclusive;

use super::encoding::explain_encoding;
use super::image::{Image, WHITE_16_BIT};
use super::message::malformed;
use crate::base::source::{DecodedText, Diagnostic, decode_text, quote};

pub fn decode(bytes: &[u8]) -> Result<Image, Diagnostic> {
    if let Some(rest) = bytes.strip_prefix(b"P5") {
        return decode_raw(Scanner { rest });
    }
    let DecodedText { text, error } = decode_text(bytes);
    let outcome = match text.trim_start().strip_prefix("P2") {
        Some(rest) => decode_plain(Scanner {
            rest: rest.as_bytes(),
        }),
        // In UTF-16 with no byte-order mark, a NUL stands between the two characters.
        None if text.trim_start_matches('\0').starts_with("P\u{0}2") => Err(not_pgm()),
        // Any other file is in another format, and its encoding is beside the point.
        None => return Err(not_pgm()),
    };
    outcome.map_err(|problem| explain_encoding(problem, error))
}

pub fn encode(image: &Image, out: &mut impl Write) -> io::Result<()> {
    write!(
        out,
        "P5\n{} {}\n{}\n",
        image.width, image.height, image.white
    )?;
    out.write_all(&image.samples)
}

fn decode_raw(mut scanner: Scanner) -> Result<Image, Diagnostic> {
    let mut image = scanner.parse_header()?;
    let pixels = image.pixel_count();
    let sample_bytes = if image.is_16_bit() { 2 } else { 1 };
    let holds_all_pixels = |bytes: &[u8]| (bytes.len() / sample_bytes) as u64 >= pixels;

    // One byte of white space ends the header. After a CR, an LF could be the first pixel, so it
    // counts as part of the line end only if there are enough pixels without it.
    let raster = match scanner.rest {
        [b'\r', b'\n', rest @ ..] if holds_all_pixels(rest) => rest,
        [b'#', comment @ ..] => after_line_end(comment),
        [_, rest @ ..] => rest,
        [] => &[],
    };
    if !holds_all_pixels(raster) {
        return Err(too_short((raster.len() / sample_bytes) as u64, pixels));
    }
    let (samples, excess) = raster.split_at(pixels as usize * sample_bytes);
    if !excess.trim_ascii().is_empty() {
        return Err(too_long(pixels));
    }
    image.samples = samples.to_vec();

    let white = image.white;
    let mut samples = (0..pixels as usize).map(|index| image.sample(index));
    if let Some(sample) = samples.find(|&sample| sample > white) {
        let message = format!("a pixel is {sample}, above the header's maximum of {white}");
        return Err(malformed(message));
    }
    Ok(image)
}

fn after_line_end(bytes: &[u8]) -> &[u8] {
    match bytes.iter().position(|&byte| byte == b'\n') {
        Some(newline) => &bytes[newline + 1..],
        None => &[],
    }
}

fn decode_plain(mut scanner: Scanner) -> Result<Image, Diagnostic> {
    let mut image = scanner.parse_header()?;
    let pixels = image.pixel_count();
    for seen in 0..pixels {
        if !scanner.skip_to_word() {
            return Err(too_short(seen, pixels));
        }
        let sample = scanner.parse_number("a pixel", 0..=image.white.into())?;
        if image.is_16_bit() {
            image.samples.extend((sample as u16).to_be_bytes());
        } else {
            image.samples.push(sample as u8);
        }
    }
    if scanner.skip_to_word() {
        return Err(too_long(pixels));
    }
    Ok(image)
}

fn not_pgm() -> Diagnostic {
    malformed("it is not a PGM picture, which starts with `P2` or `P5`")
}

fn too_short(seen: u64, pixels: u64) -> Diagnostic {
    malformed(format!(
        "it ends after {seen} of the {pixels} pixels that its header promises"
    ))
}

fn too_long(pixels: u64) -> Diagnostic {
    malformed(format!(
        "it goes on after the {pixels} pixels that its header promises"
    ))
}

/// Reads numbers that are separated by white space and `#` comments.
struct Scanner<'a> {
    rest: &'a [u8],
}

impl<'a> Scanner<'a> {
    /// Returns a picture that has no samples yet.
    fn parse_header(&mut self) -> Result<Image, Diagnostic> {
        let width = self.parse_number("the width", 0..=u32::MAX)?;
        let height = self.parse_number("the height", 0..=u32::MAX)?;
        let white = self.parse_number("the maximum", 1..=WHITE_16_BIT.into())? as u16;
        Ok(Image {
            width,
            height,
            channels: 1,
            white,
            samples: Vec::new(),
        })
    }

    /// `what` names the number in an error.
    fn parse_number(&mut self, what: &str, range: RangeInclusive<u32>) -> Result<u32, Diagnostic> {
        if !self.skip_to_word() {
            return Err(malformed(format!("it ends where {what} should be")));
        }
        let word = self.take_until(|&byte| byte.is_ascii_whitespace() || byte == b'#');
        let word = String::from_utf8_lossy(word);
        match word.parse() {
            Ok(number) if range.contains(&number) => Ok(number),
            _ => Err(malformed(format!(
                "{what} is {}, not a whole number from {} to {}",
                quote(&word),
                range.start(),
                range.end()
            ))),
        }
    }

    /// Skips white space and comments, and returns whether a word follows.
    fn skip_to_word(&mut self) -> bool {
        loop {
            self.rest = self.rest.trim_ascii_start();
            if !self.rest.starts_with(b"#") {
                return !self.rest.is_empty();
            }
            self.take_until(|byte| matches!(byte, b'\n' | b'\r'));
        }
    }

    fn take_until(&mut self, is_end: impl Fn(&u8) -> bool) -> &'a [u8] {
        let length = self.rest.iter().position(is_end).unwrap_or(self.rest.len());
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }
}
