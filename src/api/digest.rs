//! A checksum of printed text, with which `--verify` compares any amount of it.

use std::collections::BTreeMap;

use crate::base::value::{Destination, Passage};

/// The CRC-32 of the text of each node and stream that has some.
#[derive(Default, PartialEq)]
pub struct Digest(BTreeMap<(u32, Destination), u32>);

impl Digest {
    pub fn add(&mut self, rank: u32, passages: &[Passage]) {
        for passage in passages {
            let checksum = self.0.entry((rank, passage.to)).or_default();
            let mut hasher = crc32fast::Hasher::new_with_initial(*checksum);
            hasher.update(passage.text.as_bytes());
            *checksum = hasher.finalize();
        }
    }
}
