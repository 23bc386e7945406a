//! The steps that the vector engine takes on 64 counters at once, and their data.

/// One byte for each counter of a block.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, align(64))]
pub struct Bytes(pub [u8; 64]);

impl Default for Bytes {
    fn default() -> Bytes {
        Bytes([0; 64])
    }
}

/// The most cycles for which a pipe can hold a token.
pub const PIPE_CYCLES: u64 = 8;

/// The bytes of 64 counters.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CounterBytes {
    pub counts: Bytes,
    /// A shift register of the tokens that are on their way. The top bit has just arrived.
    pub pipes: Bytes,
    /// The bit at which a token enters the pipe.
    pub entries: Bytes,
    /// A mask that wraps the counter's position round its ring.
    pub wraps: Bytes,
    /// The position at which an armed counter calls for attention.
    pub stops: Bytes,
}

/// What a cycle has done to 64 counters, with a bit for each.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Advanced {
    pub empty: u64,
    pub at_stop: u64,
}

/// Chooses up to 64 bits from two *windows* in an array of words.
#[derive(Clone, Default)]
pub struct Shuffle {
    /// For each bit of the result, the byte that has it. The second window follows the first.
    pub bytes: Bytes,
    /// That bit within its byte, or 0 if this shuffle does not give it.
    pub bits: Bytes,
}

/// The first word of each window of a shuffle.
#[derive(Clone, Copy, Default)]
pub struct Windows(pub [u32; 2]);

impl Windows {
    #[inline(always)]
    pub fn of(self, words: &[u64], length: usize) -> [&[u64]; 2] {
        let [first, second] = self.0.map(|start| start as usize);
        [
            &words[first..first + length],
            &words[second..second + length],
        ]
    }
}

/// For each of eight banks, the ports that round-robin prefers: those after its last winner.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct Turns(pub [u64; Turns::BANKS]);

impl Turns {
    pub const BANKS: usize = 8;

    #[inline(always)]
    pub fn of_bank(all: &mut [Turns], bank: u8) -> &mut u64 {
        let bank = usize::from(bank);
        &mut all[bank / Turns::BANKS].0[bank % Turns::BANKS]
    }

    /// Returns the ports after the one whose bit is `winner`.
    #[inline(always)]
    pub fn after(winner: u64) -> u64 {
        (winner << 1).wrapping_neg()
    }
}

/// An array of words must have this many more after the last one that a shuffle chooses from.
pub const MOST_WINDOW_WORDS: usize = 16;

pub trait Simd: Copy {
    /// The length of a window.
    const WINDOW_WORDS: usize;

    /// Returns a bit for each byte that is less than `limit`.
    fn below(self, bytes: &Bytes, limit: u8) -> u64;

    /// Each port in `requesting` asks for its bank in `banks`. Returns the ports that win, and
    /// moves the turns of their banks on.
    #[inline(always)]
    fn arbitrate(self, banks: &Bytes, requesting: u64, turns: &mut [Turns]) -> u64 {
        let mut winners = 0;
        let mut undecided = requesting;
        while undecided != 0 {
            let bank = banks.0[undecided.trailing_zeros() as usize];
            let rivals = undecided & self.below(banks, bank + 1) & !self.below(banks, bank);
            let turn = Turns::of_bank(turns, bank);
            let preferred = rivals & *turn;
            let candidates = if preferred != 0 { preferred } else { rivals };
            let winner = candidates & candidates.wrapping_neg();
            *turn = Turns::after(winner);
            winners |= winner;
            undecided &= !rivals;
        }
        winners
    }

    /// Calls `work` in a function of its own, which has all the host's registers to itself.
    fn apart<T>(self, work: impl FnOnce() -> T) -> T;

    /// Sixty-four bytes, in the host's registers.
    type Vector: Copy;

    /// Returns bytes that are not zero where the shuffle gives a one.
    fn shuffle(self, words: &[u64], windows: Windows, shuffle: &Shuffle) -> Self::Vector;

    fn or(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;

    /// Returns a bit for each byte that is not zero.
    fn nonzero(self, vector: Self::Vector) -> u64;

    /// Ends a cycle. Each counter in `used` loses a token and moves its position on, each in
    /// `incoming` gets a token into its pipe, and all pipes shift.
    fn advance(
        self,
        bytes: &mut CounterBytes,
        at: &mut Bytes,
        used: u64,
        incoming: u64,
    ) -> Advanced;

    /// A word is cut into fields, whose lowest bits are `firsts` and whose highest are `lasts`.
    /// Returns all the bits of the fields whose highest bits are in `chosen`.
    #[inline(always)]
    fn spread(self, chosen: u64, firsts: u64, _lasts: u64) -> u64 {
        // A carry runs upwards, so the word is mirrored.
        let inner_bits = (!firsts).reverse_bits();
        (inner_bits.wrapping_add(chosen.reverse_bits()) ^ inner_bits).reverse_bits()
    }
}

/// Work that is compiled once for each kind of host.
pub trait SimdWork {
    type Output;

    /// It must be inlined, so that it may use the instructions that its caller has enabled.
    fn run<S: Simd>(self, simd: S) -> Self::Output;
}
