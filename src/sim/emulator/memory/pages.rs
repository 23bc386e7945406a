//! The bytes of the emulated memory, which start as zeros.
//!
//! A table maps each page of addresses to a *frame* of the host's memory. A page gets a frame of
//! its own only when something other than zero is first written to it, so a large memory costs only
//! what is used of it.

use std::ops::Range;

use super::prefetch::prefetch;
use crate::base::value::ScalarType;

const PAGE_BYTES: usize = 1 << 16;

/// The bytes of a page, with zeros after them so that a whole word can be read from any byte.
type Frame = [u8; PAGE_BYTES + 7];

/// This much of the host's memory is held back, and freed when a frame cannot be allocated. That
/// leaves enough to report the error.
const RESERVE_BYTES: usize = 1 << 20;

/// The default has no addresses.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pages {
    /// The frame of each page. A page without one is all zeros.
    frames: Vec<Option<Box<Frame>>>,
    reserve: Vec<u8>,
}

/// The host could not give another page.
#[derive(Debug)]
pub struct HostIsFull;

/// Returns the page of an address, and its offset in that page.
fn split(address: u64) -> (usize, usize) {
    (
        (address / PAGE_BYTES as u64) as usize,
        (address % PAGE_BYTES as u64) as usize,
    )
}

/// Returns `None` if the host is out of memory, where `Box::new` would abort.
#[cold]
fn zero_frame() -> Option<Box<Frame>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size_of::<Frame>()).ok()?;
    bytes.resize(size_of::<Frame>(), 0);
    bytes.try_into().ok()
}

impl Pages {
    /// Every later address must be below `bytes`.
    pub fn new(bytes: u64) -> Result<Pages, HostIsFull> {
        let (last_page, _) = split(bytes);
        Ok(Pages {
            frames: vec![None; last_page + 1],
            reserve: Vec::with_capacity(RESERVE_BYTES),
        })
    }

    /// Returns a word whose low bytes are the element at `address`, which must be aligned for it.
    #[inline(always)]
    pub fn read_word(&self, address: u64) -> u64 {
        let (page, offset) = split(address);
        let frame = self.frames[page].as_deref();
        frame.map_or(0, |frame| ScalarType::U64.read(&frame[offset..]))
    }

    /// Asks the host to bring the byte at `address` into its own cache, if there is such a byte.
    #[inline(always)]
    pub fn prefetch(&self, address: u64) {
        let (page, offset) = split(address);
        if let Some(Some(frame)) = self.frames.get(page) {
            prefetch(&frame[offset]);
        }
    }

    /// The address must be aligned for `ty`, so that the element lies in one page.
    #[inline(always)]
    pub fn read(&self, ty: ScalarType, address: u64) -> u64 {
        ty.wrap(self.read_word(address))
    }

    #[inline(always)]
    pub fn write(&mut self, ty: ScalarType, address: u64, word: u64) -> Result<(), HostIsFull> {
        let (page, offset) = split(address);
        if self.frames[page].is_some() || word != 0 {
            ty.write(&mut self.own_frame(page)?[offset..], word);
        }
        Ok(())
    }

    pub fn read_bytes(&self, address: u64, count: u64) -> Result<Vec<u8>, HostIsFull> {
        let count = usize::try_from(count).map_err(|_| HostIsFull)?;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(count).map_err(|_| HostIsFull)?;
        while bytes.len() < count {
            let (page, offset) = split(address + bytes.len() as u64);
            let length = (PAGE_BYTES - offset).min(count - bytes.len());
            match &self.frames[page] {
                Some(frame) => bytes.extend_from_slice(&frame[offset..][..length]),
                None => bytes.resize(bytes.len() + length, 0),
            }
        }
        Ok(bytes)
    }

    pub fn write_bytes(&mut self, mut address: u64, mut bytes: &[u8]) -> Result<(), HostIsFull> {
        while !bytes.is_empty() {
            let (page, offset) = split(address);
            let (part, rest) = bytes.split_at(bytes.len().min(PAGE_BYTES - offset));
            if self.frames[page].is_some() || part.iter().any(|&byte| byte != 0) {
                self.own_frame(page)?[offset..][..part.len()].copy_from_slice(part);
            }
            address += part.len() as u64;
            bytes = rest;
        }
        Ok(())
    }

    /// Replaces the bits of `mask` in the word at `address`. They must lie in one page.
    #[inline(always)]
    pub fn write_masked(&mut self, address: u64, mask: u64, word: u64) -> Result<(), HostIsFull> {
        let (page, offset) = split(address);
        if self.frames[page].is_some() || word & mask != 0 {
            let bytes = &mut self.own_frame(page)?[offset..];
            // A whole word is written without waiting for the old one.
            let others = if mask == u64::MAX {
                0
            } else {
                ScalarType::U64.read(bytes) & !mask
            };
            ScalarType::U64.write(bytes, others | word & mask);
        }
        Ok(())
    }

    /// Sets a range of bytes to zero.
    pub fn clear(&mut self, mut range: Range<u64>) {
        while !range.is_empty() {
            let (page, offset) = split(range.start);
            let length = (range.end - range.start).min((PAGE_BYTES - offset) as u64);
            if let Some(frame) = &mut self.frames[page] {
                frame[offset..][..length as usize].fill(0);
            }
            range.start += length;
        }
    }

    /// Returns all that is not zero, as at most one run of bytes from each page, with its address.
    pub fn contents(&self) -> impl Iterator<Item = (u64, &[u8])> {
        self.frames.iter().enumerate().filter_map(|(page, frame)| {
            let bytes = frame.as_deref()?;
            let first = bytes.iter().position(|&byte| byte != 0)?;
            let last = bytes.iter().rposition(|&byte| byte != 0)?;
            let address = page as u64 * PAGE_BYTES as u64 + first as u64;
            Some((address, &bytes[first..=last]))
        })
    }

    /// Returns a page's frame for writing, and gives the page one of its own first if need be.
    #[inline(always)]
    fn own_frame(&mut self, page: usize) -> Result<&mut Frame, HostIsFull> {
        match &mut self.frames[page] {
            Some(frame) => Ok(frame),
            absent => {
                let Some(frame) = zero_frame() else {
                    self.reserve = Vec::new();
                    return Err(HostIsFull);
                };
                Ok(absent.insert(frame))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_pages_with_something_in_them_are_kept() {
        let mut pages = Pages::new(4 << 30).unwrap();
        pages.write_bytes(0, &vec![0; 3 * PAGE_BYTES]).unwrap();
        pages.write(ScalarType::U64, 1 << 30, 0).unwrap();
        pages
            .write(ScalarType::I16, (4 << 30) - 2, -2i64 as u64)
            .unwrap();
        assert_eq!(pages.read(ScalarType::U32, (4 << 30) - 4), 0xfffe_0000);
        assert_eq!(pages.read(ScalarType::U32, (3 << 30) - 4), 0);
        assert_eq!(pages.frames.iter().flatten().count(), 1);
    }

    #[test]
    fn bytes_cross_pages() {
        let mut pages = Pages::new(1 << 20).unwrap();
        pages
            .write_bytes(PAGE_BYTES as u64 - 2, &[1, 2, 3, 4])
            .unwrap();
        assert_eq!(
            pages.read_bytes(PAGE_BYTES as u64 - 3, 6).unwrap(),
            [0, 1, 2, 3, 4, 0]
        );
    }
}
