//! Pictures as arrays, whatever their file format. Samples keep their values: nothing is scaled.

use super::{Wanted, allocate, describe_shape, within};
use crate::base::source::Diagnostic;
use crate::base::value::parse::from_integer;
use crate::base::value::{Array, ScalarType};

pub struct Image {
    pub width: u32,
    pub height: u32,
    /// Grey; grey and alpha; red, green and blue; or those and alpha.
    pub channels: usize,
    /// The value of white. Above 255 a sample takes two bytes, the high one first.
    pub white: u16,
    pub samples: Vec<u8>,
}

impl Image {
    pub fn is_deep(&self) -> bool {
        self.white > 255
    }

    pub fn sample(&self, index: usize) -> u16 {
        match self.is_deep() {
            true => u16::from_be_bytes([self.samples[2 * index], self.samples[2 * index + 1]]),
            false => self.samples[index].into(),
        }
    }

    /// Rank 3 gets every channel. Rank 2 gets the brightness, with a warning if that drops anything.
    pub fn into_array(
        self,
        wanted: Wanted,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Array, Diagnostic> {
        let (height, width) = (u64::from(self.height), u64::from(self.width));
        let word = |sample: u16, pixel: usize| match wanted.element {
            ScalarType::Bool if sample == self.white => Ok(1),
            element => from_integer(sample.into(), element).map_err(|problem| {
                within(
                    format!("at [{}, {}]", pixel as u64 / width, pixel as u64 % width),
                    problem,
                )
            }),
        };
        match wanted.rank {
            2 => {
                let array = allocate::tabulate(wanted.element, vec![height, width], |pixel| {
                    word(self.grey(pixel), pixel)
                })?;
                if self.channels > 1 && !(0..array.count()).all(|pixel| self.is_opaque_grey(pixel))
                {
                    let message = "it has colour or transparency, and only its brightness is read";
                    let help = "a parameter of rank 3, such as `[u8; h, w, channels]`, takes every channel";
                    warnings.push(Diagnostic::warning("picture-made-grey", message).help(help));
                }
                Ok(array)
            }
            3 => allocate::tabulate(
                wanted.element,
                vec![height, width, self.channels as u64],
                |index| word(self.sample(index), index / self.channels),
            ),
            _ => Err(wanted.refuse(&format!("a picture of {height} rows and {width} columns"))),
        }
    }

    /// The luma of ITU-R BT.601, in fixed point.
    fn grey(&self, pixel: usize) -> u16 {
        let channel = |channel| u64::from(self.sample(pixel * self.channels + channel));
        match self.channels {
            1 | 2 => channel(0) as u16,
            _ => {
                ((19595 * channel(0) + 38470 * channel(1) + 7471 * channel(2) + 0x8000) >> 16)
                    as u16
            }
        }
    }

    fn is_opaque_grey(&self, pixel: usize) -> bool {
        let channel = |channel| self.sample(pixel * self.channels + channel);
        let opaque = self.channels % 2 == 1 || channel(self.channels - 1) == self.white;
        opaque && (self.channels < 3 || (channel(0) == channel(1) && channel(1) == channel(2)))
    }

    /// `array` has rank 2 or 3, and holds integers or `bool`. The picture has 16 bits if `u16` or a value asks.
    pub fn from_array(array: &Array) -> Result<Image, Diagnostic> {
        let refuse = |why: String| Diagnostic::error("not-a-picture", why);
        let side = |axis: usize| {
            u32::try_from(array.shape[axis])
                .ok()
                .filter(|&side| side > 0 && side < 1 << 31)
        };
        let (Some(height), Some(width), channels @ 1..=4) =
            (side(0), side(1), *array.shape.get(2).unwrap_or(&1))
        else {
            let problem = refuse(format!(
                "an array of {} is not a picture",
                describe_shape(&array.shape)
            ));
            return Err(
                problem.help("a picture has at least one row and one column, and 1 to 4 channels")
            );
        };
        if let Some(index) = array.words().position(|word| word > 65535) {
            let (number, pixel) = (
                array.element.integer(array.word(index)),
                index as u64 / channels,
            );
            let (row, column) = (pixel / u64::from(width), pixel % u64::from(width));
            let problem = refuse(format!(
                "the pixel at [{row}, {column}] is {number}, but samples run from 0 to 65535"
            ));
            return Err(problem.help("clamp the values in the program, or write a `.json` file"));
        }
        let deep = array.element == ScalarType::U16 || array.words().any(|word| word > 255);
        let samples = match array.element {
            ScalarType::Bool => array.words().map(|word| 255 * word as u8).collect(),
            _ if deep => array
                .words()
                .flat_map(|word| (word as u16).to_be_bytes())
                .collect(),
            _ => array.words().map(|word| word as u8).collect(),
        };
        Ok(Image {
            width,
            height,
            channels: channels as usize,
            white: if deep { 65535 } else { 255 },
            samples,
        })
    }
}
