//! What every binary file of ours has around its body: a magic word, a version, a length and a checksum.
//!
//! A file that is cut short or has any byte changed is refused.

use crate::base::source::Diagnostic;

const HEADER_BYTES: usize = 16;
const CHECKSUM_BYTES: usize = 4;

pub struct Envelope {
    /// Four letters.
    pub magic: &'static str,
    pub version: u32,
    /// What messages call such a file.
    pub noun: &'static str,
    pub code: &'static str,
    /// What to do about a bad one.
    pub remedy: &'static str,
}

impl Envelope {
    pub fn refusal(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.code, message).help(self.remedy)
    }

    pub fn seal(&self, append_body: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
        let mut bytes = [self.magic.as_bytes(), &self.version.to_le_bytes(), &[0; 8]].concat();
        append_body(&mut bytes);
        let length = (bytes.len() - HEADER_BYTES) as u64;
        bytes[8..HEADER_BYTES].copy_from_slice(&length.to_le_bytes());
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    pub fn unseal<'a>(&self, bytes: &'a [u8]) -> Result<&'a [u8], Diagnostic> {
        let (Envelope { magic, noun, .. }, found) = (self, bytes.len());
        if !bytes.starts_with(&magic.as_bytes()[..found.min(magic.len())]) {
            return Err(self.refusal(format!(
                "this file is not a {noun}: it does not start with `{magic}`"
            )));
        }
        let Some((sealed, checksum)) = bytes
            .split_last_chunk()
            .filter(|(sealed, _)| sealed.len() >= HEADER_BYTES)
        else {
            return Err(self.refusal(format!(
                "this {noun} is cut short: it has only {found} bytes"
            )));
        };
        let version = u32::from_le_bytes(sealed[4..8].try_into().expect("four bytes"));
        let length = u64::from_le_bytes(sealed[8..HEADER_BYTES].try_into().expect("eight bytes"));
        let expected = length.saturating_add((HEADER_BYTES + CHECKSUM_BYTES) as u64);
        if expected != found as u64 {
            let state = if expected > found as u64 {
                "cut short"
            } else {
                "too long"
            };
            let message =
                format!("this {noun} is {state}: it has {found} bytes, and should have {expected}");
            return Err(self.refusal(message));
        }
        if crc32fast::hash(sealed) != u32::from_le_bytes(*checksum) {
            return Err(self.refusal(format!("this {noun} is damaged: its checksum is wrong")));
        }
        if version != self.version {
            let message = format!(
                "this {noun} has version {version}, and this `csa` reads version {}",
                self.version
            );
            return Err(self
                .refusal(message)
                .help("or run it with the `csa` that made it"));
        }
        Ok(&sealed[HEADER_BYTES..])
    }
}
