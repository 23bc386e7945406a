//! The header and the checksum that `.csab` and `.csas` files have round their bodies.
//!
//! ```text
//! magic word (4 bytes) | version (4) | length of the body (8) | body | CRC-32 of all before (4)
//! ```
//!
//! The numbers are little-endian. A file that is cut short or has any byte changed is refused.

use std::ops::Range;

use crate::base::source::Diagnostic;

const VERSION_FIELD: Range<usize> = 4..8;
const LENGTH_FIELD: Range<usize> = 8..16;
const HEADER_BYTES: usize = 16;
const CHECKSUM_BYTES: usize = 4;

/// Describes one kind of file.
pub struct Envelope {
    /// The four letters that the file starts with.
    pub magic: &'static str,
    /// The version that `seal` writes. `unseal` takes the earlier ones too.
    pub version: u32,
    /// What messages call such a file.
    pub noun: &'static str,
    /// The code of the diagnostic that refuses a bad file.
    pub code: &'static str,
    /// That diagnostic's advice.
    pub remedy: &'static str,
}

impl Envelope {
    pub fn refusal(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.code, message).help(self.remedy)
    }

    /// Makes a file. `append_body` writes straight into it, so that a large body is not copied.
    pub fn seal(&self, append_body: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
        let mut bytes = self.magic.as_bytes().to_vec();
        bytes.extend(self.version.to_le_bytes());
        bytes.resize(HEADER_BYTES, 0);
        append_body(&mut bytes);
        let length = (bytes.len() - HEADER_BYTES) as u64;
        bytes[LENGTH_FIELD].copy_from_slice(&length.to_le_bytes());
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    /// Checks a file, and returns its body. The version is checked last, so that a damaged version
    /// is reported as damage.
    pub fn unseal<'a>(&self, bytes: &'a [u8]) -> Result<&'a [u8], Diagnostic> {
        let Envelope { magic, noun, .. } = self;
        let size = bytes.len();
        // A file that ends inside the magic word passes here, and is then found to be cut short.
        if !bytes.starts_with(&magic.as_bytes()[..size.min(magic.len())]) {
            let message = format!("this file is not a {noun}: it does not start with `{magic}`");
            return Err(self.refusal(message));
        }
        if size < HEADER_BYTES + CHECKSUM_BYTES {
            let message = format!("this {noun} is cut short: it has only {size} bytes");
            return Err(self.refusal(message));
        }
        let length = u64::from_le_bytes(field(&bytes[LENGTH_FIELD]));
        self.check_size(size as u64, length)?;
        let (sealed, checksum) = bytes.split_at(size - CHECKSUM_BYTES);
        if crc32fast::hash(sealed) != u32::from_le_bytes(field(checksum)) {
            return Err(self.refusal(format!("this {noun} is damaged: its checksum is wrong")));
        }
        self.check_version(Envelope::version_of(bytes))?;
        Ok(&sealed[HEADER_BYTES..])
    }

    /// Returns the version of a file that has a whole header.
    pub fn version_of(bytes: &[u8]) -> u32 {
        u32::from_le_bytes(field(&bytes[VERSION_FIELD]))
    }

    fn check_size(&self, size: u64, body_length: u64) -> Result<(), Diagnostic> {
        let expected = body_length.saturating_add((HEADER_BYTES + CHECKSUM_BYTES) as u64);
        if size == expected {
            return Ok(());
        }
        let state = if size < expected {
            "cut short"
        } else {
            "too long"
        };
        Err(self.refusal(format!(
            "this {} is {state}: it has {size} bytes, and should have {expected}",
            self.noun
        )))
    }

    fn check_version(&self, version: u32) -> Result<(), Diagnostic> {
        if (1..=self.version).contains(&version) {
            return Ok(());
        }
        let message = format!(
            "this {} has version {version}, and this `csa` reads none after version {}",
            self.noun, self.version
        );
        Err(self
            .refusal(message)
            .help("or run it with the `csa` that made it"))
    }
}

fn field<const N: usize>(bytes: &[u8]) -> [u8; N] {
    bytes.try_into().expect("a field is as long as its type")
}
