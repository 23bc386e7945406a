//! Reads a whole file into memory, as bytes or as text.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::allocate::{MAX_BYTES, MAX_GIB};
use super::encoding::{explain_encoding, not_utf8};
use super::message::in_file;
use crate::base::source::{DecodedText, Diagnostic, EncodingError, decode_text};

/// Reads a data file of at most [`MAX_BYTES`]. The errors leave it to the caller to name the file.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    let size = file_size(path)?;
    check_size(size)?;
    let mut bytes = Vec::new();
    bytes
        .try_reserve_exact(size as usize)
        .map_err(|why| unreadable(why.into()))?;

    // A pipe or a device reports no size and may never end, so the reading has a limit too.
    let file = File::open(path).map_err(unreadable)?;
    let mut limited = file.take(MAX_BYTES + 1);
    limited.read_to_end(&mut bytes).map_err(unreadable)?;
    check_size(bytes.len() as u64)?;
    Ok(bytes)
}

fn file_size(path: &Path) -> Result<u64, Diagnostic> {
    Ok(path.metadata().map_err(unreadable)?.len())
}

/// Decodes a text file and gives it to `parse`, whose error names the encoding if that caused it.
pub fn parse_text<T>(
    bytes: Vec<u8>,
    parse: impl FnOnce(String) -> Result<T, Diagnostic>,
) -> Result<T, Diagnostic> {
    let DecodedText { text, error } = decode_text(&bytes);
    drop(bytes);
    parse(text).map_err(|problem| explain_encoding(problem, error))
}

pub fn read_text(path: &Path) -> Result<String, Diagnostic> {
    let DecodedText { text, error } = decode_text(&read_bytes(path)?);
    match error {
        Some(sign @ EncodingError::Nul { .. }) => Err(not_utf8(sign)),
        _ => Ok(text),
    }
}

/// Reads a configuration or a snapshot, which may have any size. Every error names the file.
pub fn read_binary<T>(
    path: &Path,
    decode: impl FnOnce(Vec<u8>) -> Result<T, Diagnostic>,
) -> Result<T, Diagnostic> {
    let bytes = std::fs::read(path).map_err(|why| {
        let message = format!("`{}` cannot be read: {why}", path.display());
        Diagnostic::error("cannot-read", message)
    })?;
    decode(bytes).map_err(|problem| in_file(path, problem))
}

pub fn check_size(bytes: u64) -> Result<(), Diagnostic> {
    if bytes > MAX_BYTES {
        let message = format!("it is larger than {MAX_GIB} GiB");
        return Err(Diagnostic::error("array-too-large", message));
    }
    Ok(())
}

fn unreadable(why: io::Error) -> Diagnostic {
    Diagnostic::error("cannot-read", format!("it cannot be read: {why}"))
}
