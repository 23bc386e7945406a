//! PNG pictures. Palettes become colours, and samples of under 8 bits are stretched to 8.

use std::io::{self, Cursor, Write};

use png::{BitDepth, ColorType, Decoder, DecodingError, Encoder, Transformations};

use super::allocate;
use super::files::malformed;
use super::image::Image;
use crate::base::source::Diagnostic;
use crate::base::value::ScalarType;

/// Deflate cannot shrink anything by more than this.
const BEST_COMPRESSION: u128 = 1032;

pub fn decode(bytes: &[u8]) -> Result<Image, Diagnostic> {
    let damaged = |why: DecodingError| malformed(format!("it is not a sound PNG picture: {why}"));
    let mut decoder = Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let header = decoder.read_header_info().map_err(damaged)?;
    let (width, height) = header.size();
    let claimed = u128::from(width) * u128::from(height) * header.bits_per_pixel() as u128 / 8;
    if claimed > bytes.len() as u128 * BEST_COMPRESSION {
        let size = bytes.len();
        return Err(malformed(format!(
            "its header promises {width} × {height} pixels, which {size} bytes cannot hold"
        )));
    }
    let mut reader = decoder.read_info().map_err(damaged)?;
    let (colour, depth) = reader.output_color_type();
    let (sample, white) = if depth == BitDepth::Sixteen {
        (ScalarType::U16, 65535)
    } else {
        (ScalarType::U8, 255)
    };
    let mut samples = allocate::zeros(
        sample,
        vec![height.into(), width.into(), colour.samples() as u64],
    )?
    .bytes;
    reader.next_frame(&mut samples).map_err(damaged)?;
    Ok(Image {
        width,
        height,
        channels: colour.samples(),
        white,
        samples,
    })
}

pub fn encode(image: &Image, out: &mut impl Write) -> io::Result<()> {
    let colours = [
        ColorType::Grayscale,
        ColorType::GrayscaleAlpha,
        ColorType::Rgb,
        ColorType::Rgba,
    ];
    let mut bytes = Vec::new();
    let mut encoder = Encoder::new(&mut bytes, image.width, image.height);
    encoder.set_color(colours[image.channels - 1]);
    encoder.set_depth(if image.is_deep() {
        BitDepth::Sixteen
    } else {
        BitDepth::Eight
    });
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&image.samples)?;
    writer.finish()?;
    // Written here, a failure keeps its kind, which the encoder would hide.
    out.write_all(&bytes)
}
