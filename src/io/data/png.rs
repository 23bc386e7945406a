//! Reads and writes PNG pictures, with the `png` crate.
//!
//! On reading, a palette is replaced by its colours, and samples of under 8 bits are scaled to 8.

use std::io::{self, Cursor, Write};

use png::{BitDepth, ColorType, Decoder, DecodingError, Encoder, Info, Transformations};

use super::allocate::{self, MAX_DEFLATE_RATIO};
use super::image::{Image, WHITE_8_BIT, WHITE_16_BIT};
use super::message::malformed;
use crate::base::source::Diagnostic;
use crate::base::value::ScalarType;

pub fn decode(bytes: &[u8]) -> Result<Image, Diagnostic> {
    let mut decoder = Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let header = decoder.read_header_info().map_err(damaged)?;
    check_claimed_size(header, bytes.len())?;
    let (width, height) = header.size();

    let mut reader = decoder.read_info().map_err(damaged)?;
    let (colour_type, depth) = reader.output_color_type();
    let channels = colour_type.samples();
    let (sample_type, white) = match depth {
        BitDepth::Sixteen => (ScalarType::U16, WHITE_16_BIT),
        _ => (ScalarType::U8, WHITE_8_BIT),
    };
    let shape = vec![height.into(), width.into(), channels as u64];
    let mut samples = allocate::zeros(sample_type, shape)?.bytes;
    reader.next_frame(&mut samples).map_err(damaged)?;
    Ok(Image {
        width,
        height,
        channels,
        white,
        samples,
    })
}

/// Refuses a header that claims more pixels than any compression could fit into the file.
fn check_claimed_size(header: &Info, file_bytes: usize) -> Result<(), Diagnostic> {
    let (width, height) = header.size();
    let claimed_bits = u128::from(width) * u128::from(height) * header.bits_per_pixel() as u128;
    if claimed_bits / 8 > file_bytes as u128 * u128::from(MAX_DEFLATE_RATIO) {
        return Err(malformed(format!(
            "its header promises {width} × {height} pixels, which {file_bytes} bytes cannot hold"
        )));
    }
    Ok(())
}

fn damaged(why: DecodingError) -> Diagnostic {
    malformed(format!("it is not a sound PNG picture: {why}"))
}

pub fn encode(image: &Image, out: &mut impl Write) -> io::Result<()> {
    // The encoder hides the kind of an I/O error, which `replace_file` needs. So it writes to
    // memory, and the bytes go to `out` afterwards.
    let mut bytes = Vec::new();
    let mut encoder = Encoder::new(&mut bytes, image.width, image.height);
    encoder.set_color(match image.channels {
        1 => ColorType::Grayscale,
        2 => ColorType::GrayscaleAlpha,
        3 => ColorType::Rgb,
        _ => ColorType::Rgba,
    });
    encoder.set_depth(if image.is_16_bit() {
        BitDepth::Sixteen
    } else {
        BitDepth::Eight
    });
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&image.samples)?;
    writer.finish()?;
    out.write_all(&bytes)
}
