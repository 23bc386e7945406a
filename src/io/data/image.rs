//! Converts between pictures and arrays, for both picture formats.
//!
//! A *sample* is one channel of one pixel. Samples keep their values in both directions, and are
//! never scaled to the range of a type. The exception is `bool`, where white is `true`.

use super::allocate::{self, describe_shape};
use super::expected::Expected;
use super::message::within;
use crate::base::source::Diagnostic;
use crate::base::value::parse::from_integer;
use crate::base::value::{Array, ScalarType};

pub const WHITE_8_BIT: u16 = u8::MAX as u16;
pub const WHITE_16_BIT: u16 = u16::MAX;

const MAX_CHANNELS: u64 = 4;

/// PNG allows no greater width or height.
const MAX_SIDE: u64 = i32::MAX as u64;

pub struct Image {
    pub width: u32,
    pub height: u32,
    /// 1 for grey, 2 for grey and alpha, 3 for red, green and blue, or 4 for those and alpha.
    pub channels: usize,
    /// The largest value of a sample.
    pub white: u16,
    /// The samples in row-major order. A 16-bit sample is big-endian, as in both file formats.
    pub samples: Vec<u8>,
}

impl Image {
    pub fn is_16_bit(&self) -> bool {
        self.white > WHITE_8_BIT
    }

    pub fn pixel_count(&self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }

    pub fn sample(&self, index: usize) -> u16 {
        if self.is_16_bit() {
            u16::from_be_bytes([self.samples[2 * index], self.samples[2 * index + 1]])
        } else {
            self.samples[index].into()
        }
    }

    /// An array of rank 3 gets every channel. One of rank 2 gets each pixel's brightness, with a
    /// warning if colour or transparency is lost.
    pub fn into_array(
        self,
        expected: Expected,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Array, Diagnostic> {
        let element = expected.element;
        let height = u64::from(self.height);
        let width = u64::from(self.width);
        match expected.rank {
            2 => {
                let array = allocate::from_fn(element, vec![height, width], |pixel| {
                    self.to_word(self.brightness(pixel), element, pixel)
                })?;
                if self.has_colour_or_transparency() {
                    warnings.push(made_grey());
                }
                Ok(array)
            }
            3 => allocate::from_fn(
                element,
                vec![height, width, self.channels as u64],
                |index| self.to_word(self.sample(index), element, index / self.channels),
            ),
            _ => {
                let found = format!("a picture of {height} rows and {width} columns");
                Err(expected.wrong_rank(&found))
            }
        }
    }

    /// Converts a sample to the type `ty`. `pixel` is only for the error.
    fn to_word(&self, sample: u16, ty: ScalarType, pixel: usize) -> Result<u64, Diagnostic> {
        if ty == ScalarType::Bool && sample == self.white {
            return Ok(1);
        }
        from_integer(sample.into(), ty).map_err(|problem| {
            let position = describe_pixel(pixel as u64, self.width.into());
            within(format!("at {position}"), problem)
        })
    }

    fn channel(&self, pixel: usize, channel: usize) -> u16 {
        self.sample(pixel * self.channels + channel)
    }

    fn red_green_blue(&self, pixel: usize) -> [u16; 3] {
        [0, 1, 2].map(|channel| self.channel(pixel, channel))
    }

    fn has_colour_channels(&self) -> bool {
        self.channels >= 3
    }

    /// Returns the luma of ITU-R BT.601: 0.299 red + 0.587 green + 0.114 blue, rounded.
    fn brightness(&self, pixel: usize) -> u16 {
        // The weights are in fixed point. They sum to exactly `ONE`, so grey keeps its value.
        const ONE: u64 = 1 << 16;
        if !self.has_colour_channels() {
            return self.channel(pixel, 0);
        }
        let [red, green, blue] = self.red_green_blue(pixel).map(u64::from);
        ((19595 * red + 38470 * green + 7471 * blue + ONE / 2) / ONE) as u16
    }

    fn has_colour_or_transparency(&self) -> bool {
        let has_alpha = matches!(self.channels, 2 | 4);
        let is_transparent = |pixel| self.channel(pixel, self.channels - 1) != self.white;
        let is_coloured = |pixel| {
            let [red, green, blue] = self.red_green_blue(pixel);
            red != green || green != blue
        };
        let pixels = || 0..self.pixel_count() as usize;
        (has_alpha && pixels().any(is_transparent))
            || (self.has_colour_channels() && pixels().any(is_coloured))
    }

    /// `array` must have rank 2 or 3, and hold integers or `bool`. The picture has 16-bit samples
    /// if the type is `u16` or if a value needs them.
    pub fn from_array(array: &Array) -> Result<Image, Diagnostic> {
        // A field of one structure may lack a dimension that its parameter has.
        let height = array.shape.first().copied().unwrap_or(0);
        let width = array.shape.get(1).copied().unwrap_or(0);
        let channels = array.shape.get(2).copied().unwrap_or(1);
        let is_side = |length| (1..=MAX_SIDE).contains(&length);
        if !is_side(height) || !is_side(width) || !(1..=MAX_CHANNELS).contains(&channels) {
            let shape = describe_shape(&array.shape);
            let help = "a picture has at least one row and one column, and 1 to 4 channels";
            return Err(not_a_picture(format!("an array of {shape} is not a picture")).help(help));
        }

        // The word of a negative number is huge, so this one comparison refuses those too.
        if let Some(index) = array.words().position(|word| word > WHITE_16_BIT.into()) {
            let number = array.element.integer(array.word(index));
            let position = describe_pixel(index as u64 / channels, width);
            let message =
                format!("the pixel at {position} is {number}, but samples run from 0 to 65535");
            let help = "clamp the values in the program, or write a `.json` file";
            return Err(not_a_picture(message).help(help));
        }

        let is_16_bit =
            array.element == ScalarType::U16 || array.words().any(|word| word > WHITE_8_BIT.into());
        let words = array.words();
        let samples = if is_16_bit {
            words.flat_map(|word| (word as u16).to_be_bytes()).collect()
        } else if array.element == ScalarType::Bool {
            words.map(|word| word as u8 * u8::MAX).collect()
        } else {
            words.map(|word| word as u8).collect()
        };
        Ok(Image {
            width: width as u32,
            height: height as u32,
            channels: channels as usize,
            white: if is_16_bit { WHITE_16_BIT } else { WHITE_8_BIT },
            samples,
        })
    }
}

/// Returns `[row, column]` for the row-major index of a pixel.
fn describe_pixel(pixel: u64, width: u64) -> String {
    format!("[{}, {}]", pixel / width, pixel % width)
}

fn made_grey() -> Diagnostic {
    let message = "it has colour or transparency, and only its brightness is read";
    let help = "a parameter of rank 3, such as `[u8; h, w, channels]`, takes every channel";
    Diagnostic::warning("picture-made-grey", message).help(help)
}

fn not_a_picture(message: String) -> Diagnostic {
    Diagnostic::error("not-a-picture", message)
}
