//! The units to visit in each of the coming cycles, as bit sets.
//!
//! A cycle too far ahead wraps round to an earlier one. That is safe: a unit that is visited too soon asks again.

const CYCLES: usize = 64;

pub struct Wheel {
    /// For each cycle, bit `r % 64` is set if row `r` has a unit due.
    summaries: [u64; CYCLES],
    /// A row for every 64 units.
    rows: Vec<[u64; CYCLES]>,
}

impl Wheel {
    pub fn new(units: usize) -> Wheel {
        Wheel { summaries: [0; CYCLES], rows: vec![[0; CYCLES]; units.div_ceil(64)] }
    }

    #[inline(always)]
    pub fn wake(&mut self, unit: u32, cycle: u64) {
        let (row, at) = (unit as usize / 64, cycle as usize % CYCLES);
        self.rows[row][at] |= 1 << (unit % 64);
        self.summaries[at] |= 1 << (row % 64);
    }

    /// The first cycle from `cycle` on in which a unit is due.
    #[inline(always)]
    pub fn next_due(&self, cycle: u64) -> Option<u64> {
        (cycle..cycle + CYCLES as u64).find(|&cycle| self.summaries[cycle as usize % CYCLES] != 0)
    }

    #[inline(always)]
    pub fn take_summary(&mut self, cycle: u64) -> u64 {
        std::mem::take(&mut self.summaries[cycle as usize % CYCLES])
    }

    /// `None` past the last row.
    #[inline(always)]
    pub fn take_row(&mut self, row: usize, cycle: u64) -> Option<u64> {
        Some(std::mem::take(&mut self.rows.get_mut(row)?[cycle as usize % CYCLES]))
    }
}

/// The positions of the ones, from the lowest.
#[inline(always)]
pub fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        position
    })
}
