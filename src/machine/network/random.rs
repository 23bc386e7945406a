//! The SplitMix64 generator of random numbers. Its whole state is one number, so a packet can carry
//! a generator of its own, and a snapshot can hold the network's.

#[derive(Clone, Copy)]
pub struct Random(pub u64);

impl Random {
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// Returns a number in `0..bound`. It reads 32 random bits as a fraction of `bound`.
    pub fn below(&mut self, bound: u32) -> u32 {
        let fraction = self.next() >> 32;
        ((fraction * u64::from(bound)) >> 32) as u32
    }
}
