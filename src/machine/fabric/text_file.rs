//! Reads a fabric file, or an edge list that one names, from the disk.

use std::fs::File;
use std::io::{Error, Read, Result};
use std::path::Path;

const MAX_FILE_BYTES: u64 = 1 << 20;

/// Reads a file of UTF-8 text. It stops just past the limit, so an endless file is an error too.
pub fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let file = File::open(path)?;
    file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(Error::other("it is larger than 1 MiB"));
    }
    String::from_utf8(bytes).map_err(|_| Error::other("it is not UTF-8 text; save it as that"))
}
