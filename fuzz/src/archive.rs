//! Mutates the first member of a `.npz` file, and makes its checksums right again.
//!
//! A `.npz` file is a ZIP archive. The member must be stored without compression. It keeps its
//! length, so no offset in the archive changes.

use crate::random::Random;
use crate::{bytes, text};

// Offsets in a member's local header, which starts the file.
const LOCAL_CHECKSUM: usize = 14;
const LOCAL_NAME_LENGTH: usize = 26;
const LOCAL_EXTRA_LENGTH: usize = 28;
const LOCAL_HEADER_LENGTH: usize = 30;

// A member's entry in the central directory, and offsets in it.
const ENTRY_MAGIC: &[u8] = b"PK\x01\x02";
const ENTRY_CHECKSUM: usize = 16;
const ENTRY_STORED_LENGTH: usize = 20;

/// Returns `None` if the file is too damaged to find the member in.
pub fn mutate(file: &[u8], random: &mut Random) -> Option<Vec<u8>> {
    let entry = file
        .windows(ENTRY_MAGIC.len())
        .position(|it| it == ENTRY_MAGIC)?;
    let name_length = read_u16(file, LOCAL_NAME_LENGTH)?;
    let extra_length = read_u16(file, LOCAL_EXTRA_LENGTH)?;
    let start = LOCAL_HEADER_LENGTH + name_length + extra_length;
    // The field has 32 bits, but the fuzzer's inputs are short.
    let length = read_u16(file, entry + ENTRY_STORED_LENGTH)?;

    let old = file.get(start..start + length)?;
    let mut new = if random.one_in(2) {
        text::mutate(old, random)?
    } else {
        bytes::mutate(old)
    };
    new.resize(length, 0);

    let mut file = file.to_vec();
    file[start..start + length].copy_from_slice(&new);
    let checksum = crc32fast::hash(&new).to_le_bytes();
    for at in [LOCAL_CHECKSUM, entry + ENTRY_CHECKSUM] {
        file.get_mut(at..at + checksum.len())?
            .copy_from_slice(&checksum);
    }
    Some(file)
}

fn read_u16(file: &[u8], at: usize) -> Option<usize> {
    let bytes = file.get(at..)?.first_chunk()?;
    Some(usize::from(u16::from_le_bytes(*bytes)))
}
