//! Netpbm's grey pictures, plain (`P2`) and raw (`P5`).

use std::io::{self, Write};

use super::files::malformed;
use super::image::Image;
use super::quote;
use crate::base::source::{Diagnostic, decode_text};

pub fn decode(bytes: &[u8]) -> Result<Image, Diagnostic> {
    if let Some(rest) = bytes.strip_prefix(b"P5") {
        return decode_raw(Words(rest));
    }
    match decode_text(bytes).text.trim_start().strip_prefix("P2") {
        Some(rest) => decode_plain(Words(rest.as_bytes())),
        None => Err(malformed(
            "it is not a PGM picture, which starts with `P2` or `P5`",
        )),
    }
}

pub fn encode(image: &Image, out: &mut impl Write) -> io::Result<()> {
    write!(
        out,
        "P5\n{} {}\n{}\n",
        image.width, image.height, image.white
    )?;
    out.write_all(&image.samples)
}

fn decode_raw(mut words: Words) -> Result<Image, Diagnostic> {
    let mut image = words.header()?;
    let (pixels, depth) = (pixels(&image), 1 + usize::from(image.is_deep()));
    // One byte ends the header. A CR and an LF do if the length shows that the LF is no pixel.
    let raster = match words.0 {
        [b'\r', b'\n', rest @ ..] if (rest.len() / depth) as u64 >= pixels => rest,
        [b'#', ..] => words
            .0
            .splitn(2, |&byte| byte == b'\n')
            .nth(1)
            .unwrap_or_default(),
        [_, rest @ ..] | rest => rest,
    };
    if ((raster.len() / depth) as u64) < pixels {
        return Err(too_short(raster.len() / depth, &image));
    }
    let (samples, rest) = raster.split_at(pixels as usize * depth);
    if !rest.trim_ascii().is_empty() {
        return Err(too_long(&image));
    }
    image.samples = samples.to_vec();
    match (0..pixels as usize)
        .map(|index| image.sample(index))
        .find(|&sample| sample > image.white)
    {
        Some(sample) => Err(malformed(format!(
            "a pixel is {sample}, above the header's maximum of {}",
            image.white
        ))),
        None => Ok(image),
    }
}

fn decode_plain(mut words: Words) -> Result<Image, Diagnostic> {
    let mut image = words.header()?;
    let skipped = usize::from(!image.is_deep());
    for seen in 0..pixels(&image) {
        if words.at_end() {
            return Err(too_short(seen as usize, &image));
        }
        let sample = words.number("a pixel", 0, image.white.into())? as u16;
        image
            .samples
            .extend_from_slice(&sample.to_be_bytes()[skipped..]);
    }
    if words.at_end() {
        Ok(image)
    } else {
        Err(too_long(&image))
    }
}

fn pixels(image: &Image) -> u64 {
    u64::from(image.width) * u64::from(image.height)
}

fn too_short(seen: usize, image: &Image) -> Diagnostic {
    malformed(format!(
        "it ends after {seen} of the {} pixels that its header promises",
        pixels(image)
    ))
}

fn too_long(image: &Image) -> Diagnostic {
    malformed(format!(
        "it goes on after the {} pixels that its header promises",
        pixels(image)
    ))
}

/// What is left of a text of numbers and `#` comments.
struct Words<'a>(&'a [u8]);

impl Words<'_> {
    /// A picture that has no samples yet.
    fn header(&mut self) -> Result<Image, Diagnostic> {
        let (width, height) = (
            self.number("the width", 0, u32::MAX)?,
            self.number("the height", 0, u32::MAX)?,
        );
        let white = self.number("the maximum", 1, 65535)? as u16;
        Ok(Image {
            width,
            height,
            channels: 1,
            white,
            samples: Vec::new(),
        })
    }

    fn take_until(&mut self, ends: impl Fn(&u8) -> bool) -> &[u8] {
        let taken;
        (taken, self.0) = self
            .0
            .split_at(self.0.iter().position(ends).unwrap_or(self.0.len()));
        taken
    }

    /// Moves to the next word, if there is one.
    fn at_end(&mut self) -> bool {
        loop {
            self.0 = self.0.trim_ascii_start();
            if !self.0.starts_with(b"#") {
                return self.0.is_empty();
            }
            self.take_until(|byte| matches!(byte, b'\n' | b'\r'));
        }
    }

    fn number(&mut self, what: &str, least: u32, most: u32) -> Result<u32, Diagnostic> {
        if self.at_end() {
            return Err(malformed(format!("it ends where {what} should be")));
        }
        let word = String::from_utf8_lossy(
            self.take_until(|&byte| byte.is_ascii_whitespace() || byte == b'#'),
        );
        let number = word
            .parse()
            .ok()
            .filter(|number| (least..=most).contains(number));
        number.ok_or_else(|| {
            malformed(format!(
                "{what} is {}, not a whole number from {least} to {most}",
                quote(&word)
            ))
        })
    }
}
