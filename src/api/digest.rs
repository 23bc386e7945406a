//! A checksum of printed text, with which `--verify` compares any amount of it.

use std::collections::BTreeMap;

/// The CRC-32 of the text of each node that has printed some.
#[derive(Default, PartialEq)]
pub struct Digest(BTreeMap<u32, u32>);

impl Digest {
    pub fn add(&mut self, rank: u32, lines: &str) {
        if lines.is_empty() {
            return;
        }
        let checksum = self.0.entry(rank).or_default();
        let mut hasher = crc32fast::Hasher::new_with_initial(*checksum);
        hasher.update(lines.as_bytes());
        *checksum = hasher.finalize();
    }
}
