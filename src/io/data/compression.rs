//! Unpacks a data file that `gzip` has compressed, and names the other compressors and archives.
//!
//! Each is told by its first bytes, since a browser may unpack a download and keep its name.

use std::io::Read;
use std::path::Path;

use flate2::bufread::MultiGzDecoder;

use super::allocate::MAX_BYTES;
use super::format::Format;
use super::message::{malformed, unsupported};
use super::read_file::{check_size, read_bytes};
use crate::base::source::Diagnostic;

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";

/// The extensions that a compressor adds to a file's name.
const EXTENSIONS: [&str; 7] = ["gz", "bz2", "xz", "zst", "lz4", "z", "zip"];

/// Returns the format of what the file holds, so that `m.mtx.gz` is a matrix.
pub fn format_of_contents(path: &Path) -> Format {
    Format::of(unpacked_name(path))
}

/// Returns the file's name without a compressor's extension.
pub fn unpacked_name(path: &Path) -> &Path {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    match path.file_stem() {
        Some(stem) if EXTENSIONS.iter().any(|known| extension == *known) => Path::new(stem),
        _ => path,
    }
}

pub fn read_unpacked(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    unpack(read_bytes(path)?, format_of_contents(path))
}

/// Returns the contents of a file whose bytes may be compressed.
pub fn unpack(mut bytes: Vec<u8>, format: Format) -> Result<Vec<u8>, Diagnostic> {
    if bytes.starts_with(GZIP_MAGIC) {
        bytes = gunzip(&bytes)?;
    }
    let (packing, command) = match &bytes[..] {
        [b'B', b'Z', b'h', b'1'..=b'9', b'1', b'A', b'Y', ..] => ("compressed by bzip2", "bunzip2"),
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => ("compressed by xz", "unxz"),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => ("compressed by Zstandard", "unzstd"),
        [0x04, 0x22, 0x4d, 0x18, ..] => ("compressed by LZ4", "unlz4"),
        [0x1f, 0x9d, ..] => ("compressed by `compress`", "uncompress"),
        [b'7', b'z', 0xbc, 0xaf, ..] => ("a compressed 7-Zip archive", "7z x"),
        [b'P', b'K', 3, 4, ..] if !matches!(format, Format::Npz | Format::Npy) => {
            let help = "unpack it with `unzip`; if it is a spreadsheet, save it as `.csv`";
            return Err(unsupported("it is a compressed zip archive").help(help));
        }
        _ if is_tar_archive(&bytes, format) => ("a tar archive", "tar xf"),
        _ => return Ok(bytes),
    };
    let help = format!("unpack it with `{command}`; only a single file in gzip is read as it is");
    Err(unsupported(format!("it is {packing}")).help(help))
}

/// The mark is far enough into the file to be samples or elements of a binary format.
fn is_tar_archive(bytes: &[u8], format: Format) -> bool {
    const MARK: std::ops::Range<usize> = 257..263;
    format == Format::Bytes && matches!(bytes.get(MARK), Some(b"ustar\0" | b"ustar "))
}

fn gunzip(compressed: &[u8]) -> Result<Vec<u8>, Diagnostic> {
    let mut bytes = Vec::new();
    let mut limited = MultiGzDecoder::new(compressed).take(MAX_BYTES + 1);
    limited
        .read_to_end(&mut bytes)
        .map_err(|why| malformed(format!("it is compressed, but cannot be unpacked: {why}")))?;
    check_size(bytes.len() as u64)?;
    Ok(bytes)
}
