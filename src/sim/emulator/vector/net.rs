//! The timing of a circuit, as a net of counters that knows nothing of values or of operators.
//!
//! This is a timed Petri net. A *counter* counts tokens. Consecutive counters form a *field*, which
//! belongs to one unit. The unit fires if each counter that it *needs* has a token, and then *uses*
//! one token of each counter that it *takes* from. Each counter listens to one *signal*, such as
//! the use of another counter, and gets a token a fixed number of cycles after it.
//!
//! ```text
//! field of a multiplier:    | a | b | slots of channel 1 | slots of channel 2 |
//!                                                | 4 cycles      ^ 1 cycle
//! field of its consumer:                     | tokens of channel 1 | ... |
//! ```
//!
//! Sixty-four counters form a *block*, whose flags are the bits of words. A few instructions on
//! those words decide for all the units of a block, with no branch. A block that has been idle for
//! a while *sleeps* and costs nothing, until it hears one of its signals, or the engine changes
//! one of its counters.

use super::gather::Gather;
use super::shortlist::Shortlist;
use super::simd::{Bytes, CounterBytes, MOST_WINDOW_WORDS, PIPE_CYCLES, Simd};
use super::values::Positions;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Counter(pub u32);

impl Counter {
    #[inline(always)]
    pub fn at(block: usize, index: usize) -> Counter {
        Counter((64 * block + index) as u32)
    }

    #[inline(always)]
    pub fn block(self) -> usize {
        self.0 as usize / 64
    }

    /// Returns its position in its block.
    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize % 64
    }

    #[inline(always)]
    pub fn bit(self) -> u64 {
        1 << self.index()
    }
}

/// What gives a counter its tokens.
#[derive(Clone, Copy)]
pub enum Signal {
    Use(Counter),
    /// A reply leaves the port with this number in the next cycle.
    Reply(usize),
}

/// Each word has a bit for each counter. A flag of a whole field is at its last counter.
#[derive(Default)]
#[repr(C)]
pub struct Block {
    pub bytes: CounterBytes,
    signals: Gather,
    /// The counters that have no token, or are closed.
    pub empty: u64,
    pub needs: u64,
    pub takes: u64,
    /// The first and the last counter of each field.
    pub firsts: u64,
    pub lasts: u64,
    /// The fields that may fire at all.
    pub able: u64,
    /// The fields of operators. Other fields only help with the timing.
    pub operators: u64,
    /// The fields whose next firing must be carried out alone.
    pub alone: u64,
    /// The bits of the actions that the fields carry out when they fire, and those of this cycle.
    pub actions: u64,
    pub due: u64,
    /// The fields that fire in this cycle.
    pub fired: u64,
    /// It is not zero if a field has fired since the last review of the blocks, or might.
    activity: u64,
    /// The counters whose tokens cannot be used yet, because their route is not configured.
    pub closed: u64,
    /// The counters that call for attention when their position comes to their stop.
    pub armed: u64,
    /// The armed counters that are at their stops.
    pub stopped: u64,
    /// The fields that have got a plan since the last cycle was counted for a profile.
    pub replanned: u64,
    /// The counters that say whether a `reduce` is busy, and their relays.
    pub timers: u64,
    /// The words of `Net::signals` that it listens to.
    signal_words: Vec<u32>,
    is_awake: bool,
    /// Whether something other than a signal may change it in any cycle.
    pub never_sleeps: bool,
}

/// The bits of one word of signals that a block listens to.
#[derive(Clone, Copy)]
struct Listener {
    block: u32,
    bits: u64,
}

/// What the fields have decided in a cycle.
pub struct Decision {
    pub operator_firings: u64,
    pub any_fires: bool,
}

#[derive(Default)]
pub struct Net {
    pub blocks: Vec<Block>,
    /// The numbers of the blocks that do not sleep.
    awake: Vec<u32>,
    /// The blocks that have a counter at its stop.
    pub with_stops: Shortlist,
    /// The signals of this cycle: the used counters of each block, and then the ports' replies.
    signals: Vec<u64>,
    /// For each word of signals, the bits that a sleeping block listens to.
    alarms: Vec<u64>,
    listeners: Vec<Vec<Listener>>,
    /// It is not zero if a sleeping block may have a signal in this cycle.
    alarm: u64,
}

/// Building a net.
impl Net {
    /// `signals` has the signal and its delay for each counter. A delay is at most [`PIPE_CYCLES`].
    pub fn new(
        mut blocks: Vec<Block>,
        signals: &[Option<(Signal, u64)>],
        port_count: usize,
        window_words: usize,
    ) -> Net {
        let block_count = blocks.len();
        let word_count = block_count + port_count.div_ceil(64);
        let mut listeners: Vec<Vec<Listener>> = vec![Vec::new(); word_count];
        for ((block, signals), number) in blocks.iter_mut().zip(signals.chunks(64)).zip(0..) {
            let mut sources = [None; 64];
            for (index, &(signal, delay)) in enumerate_present(signals) {
                let source = match signal {
                    Signal::Use(counter) => counter.0 as usize,
                    Signal::Reply(port) => 64 * block_count + port,
                };
                sources[index] = Some(source);
                block.bytes.entries.0[index] = 1 << (PIPE_CYCLES - delay);

                let bits = 1 << (source % 64);
                let of_word = &mut listeners[source / 64];
                match of_word.last_mut() {
                    Some(listener) if listener.block == number => listener.bits |= bits,
                    _ => {
                        of_word.push(Listener {
                            block: number,
                            bits,
                        });
                        block.signal_words.push((source / 64) as u32);
                    }
                }
            }
            block.signals = Gather::new(&sources, window_words);
        }
        Net {
            signals: vec![0; word_count + MOST_WINDOW_WORDS],
            alarms: vec![0; word_count],
            with_stops: Shortlist::new(block_count),
            listeners,
            blocks,
            ..Net::default()
        }
    }

    /// Takes all tokens away, opens every counter and wakes every block.
    pub fn clear(&mut self) {
        for block in &mut self.blocks {
            block.bytes.counts = Bytes::default();
            block.bytes.pipes = Bytes::default();
            block.empty = u64::MAX;
            block.closed = 0;
            block.armed = 0;
            block.activity = 1;
            block.is_awake = true;
        }
        self.awake = (0..self.blocks.len() as u32).collect();
        self.signals.fill(0);
        self.alarms.fill(0);
    }
}

fn enumerate_present<T>(items: &[Option<T>]) -> impl Iterator<Item = (usize, &T)> {
    let numbered = items.iter().enumerate();
    numbered.filter_map(|(index, item)| Some((index, item.as_ref()?)))
}

/// Returns the last bit of each field that has any of `bits`. `lasts` marks the fields.
#[inline(always)]
pub fn fields_with(bits: u64, lasts: u64) -> u64 {
    // Any bit below the last of its field makes this sum carry into that one.
    let carried = (bits & !lasts).wrapping_add(!lasts);
    (carried | bits) & lasts
}

/// The steps of a cycle.
impl Net {
    /// Finds the fields that fire, and the counters that they use.
    #[inline(always)]
    pub fn decide(&mut self, simd: impl Simd) -> Decision {
        let blocks = &mut self.blocks[..];
        let count = blocks.len();
        let all_used = &mut self.signals[..count];
        let alarms = &self.alarms[..count];
        let [mut operator_firings, mut any, mut alarm] = [0; 3];
        for &number in &self.awake {
            let number = number as usize;
            let block = &mut blocks[number];
            let fired = block.able & !fields_with(block.needs & block.empty, block.lasts);
            let fields = simd.spread(fired, block.firsts, block.lasts);
            let used = fields & block.takes;
            block.fired = fired;
            block.due = fields & block.actions;
            all_used[number] = used;
            operator_firings += u64::from((fired & block.operators).count_ones());
            block.activity |= fired;
            any |= fired;
            alarm |= used & alarms[number];
        }
        self.alarm |= alarm;
        Decision {
            operator_firings,
            any_fires: any != 0,
        }
    }

    #[inline(always)]
    pub fn used(&self, block: usize) -> u64 {
        self.signals[block]
    }

    #[inline(always)]
    pub fn signals(&self) -> &[u64] {
        &self.signals
    }

    /// Uses more counters of a block that is awake.
    #[inline(always)]
    pub fn add_use(&mut self, block: usize, bits: u64) {
        self.signals[block] |= bits;
        self.alarm |= bits & self.alarms[block];
    }

    #[inline(always)]
    pub fn remove_use(&mut self, block: usize, bits: u64) {
        self.signals[block] &= !bits;
    }

    /// Sets the signals of 64 ports.
    #[inline(always)]
    pub fn set_replies(&mut self, port_word: usize, bits: u64) {
        let word = self.blocks.len() + port_word;
        self.signals[word] = bits;
        self.alarm |= bits & self.alarms[word];
    }

    pub fn add_reply(&mut self, port: usize) {
        self.add_use(self.blocks.len() + port / 64, 1 << (port % 64));
    }

    /// Ends a cycle: takes the used tokens away, and moves the others on.
    #[inline(always)]
    pub fn advance(&mut self, simd: impl Simd, positions: &mut Positions) {
        if self.alarm != 0 {
            self.wake_listeners();
        }
        let signals = &self.signals[..];
        let blocks = &mut self.blocks[..];
        for &number in &self.awake {
            let number = number as usize;
            let block = &mut blocks[number];
            let used = signals[number];
            let incoming = block.signals.collect(simd, signals);
            let advanced = positions.advance(simd, number, &mut block.bytes, used, incoming);
            block.empty = advanced.empty | block.closed;
            block.stopped = advanced.at_stop & block.armed;
            self.with_stops.offer(number, block.stopped != 0);
        }
    }

    #[inline(always)]
    pub fn forget_new_plans(&mut self) {
        for &number in &self.awake {
            self.blocks[number as usize].replanned = 0;
        }
    }

    /// Whether a token is still to arrive at a counter other than a timer, or a unit waits only for
    /// its timer.
    pub fn is_sure_to_move(&self) -> bool {
        let is_sure_in = |block: &Block| {
            let lacks_more = fields_with(block.needs & block.empty & !block.timers, block.lasts);
            let mut pipes = block.bytes.pipes.0.iter().enumerate();
            block.able & !lacks_more & (block.operators | !block.timers) != 0
                || pipes.any(|(index, &pipe)| pipe << 1 != 0 && block.timers >> index & 1 == 0)
        };
        self.awake
            .iter()
            .any(|&it| is_sure_in(&self.blocks[it as usize]))
    }

    /// Whether any token is in a pipe, or has just left one.
    #[inline(always)]
    pub fn has_moving_tokens(&self) -> bool {
        let is_moving = |block: &Block| block.bytes.pipes != Bytes::default();
        self.awake
            .iter()
            .any(|&it| is_moving(&self.blocks[it as usize]))
    }
}

/// Changes to single counters, between two cycles.
impl Net {
    #[inline(always)]
    pub fn count(&self, counter: Counter) -> u8 {
        self.blocks[counter.block()].bytes.counts.0[counter.index()]
    }

    pub fn add_tokens(&mut self, counter: Counter, tokens: u8) {
        self.blocks[counter.block()].bytes.counts.0[counter.index()] += tokens;
        self.refresh(counter);
    }

    pub fn set_closed(&mut self, counter: Counter, is_closed: bool) {
        let block = &mut self.blocks[counter.block()];
        set_bits_to(&mut block.closed, counter.bit(), is_closed);
        self.refresh(counter);
    }

    fn refresh(&mut self, counter: Counter) {
        let has_none = self.count(counter) == 0;
        let block = &mut self.blocks[counter.block()];
        set_bits_to(&mut block.empty, counter.bit(), has_none);
        block.empty |= block.closed;
        self.wake(counter.block());
    }
}

#[inline(always)]
pub fn set_bits_to(word: &mut u64, bits: u64, are_set: bool) {
    *word = *word & !bits | if are_set { bits } else { 0 };
}

/// Sleeping.
impl Net {
    /// The cycles between two calls of [`Net::review_blocks`].
    pub const REVIEW_CYCLES: u64 = 32;

    #[inline(always)]
    pub fn awake(&self) -> &[u32] {
        &self.awake
    }

    #[inline(always)]
    pub fn wake(&mut self, number: usize) {
        let block = &mut self.blocks[number];
        block.activity = 1;
        if !block.is_awake {
            block.is_awake = true;
            self.awake.push(number as u32);
            self.refresh_alarms(number);
        }
    }

    #[inline(never)]
    fn wake_listeners(&mut self) {
        self.alarm = 0;
        for word in 0..self.alarms.len() {
            if self.signals[word] & self.alarms[word] == 0 {
                continue;
            }
            for index in 0..self.listeners[word].len() {
                let listener = self.listeners[word][index];
                if self.signals[word] & listener.bits != 0 {
                    self.wake(listener.block as usize);
                }
            }
        }
    }

    /// Sends the blocks to sleep in which nothing has fired since the last call, and no token
    /// moves.
    #[inline(never)]
    pub fn review_blocks(&mut self) {
        let mut awake = std::mem::take(&mut self.awake);
        awake.retain(|&number| {
            let block = &mut self.blocks[number as usize];
            let stays_awake = std::mem::take(&mut block.activity) != 0
                || block.never_sleeps
                || block.bytes.pipes != Bytes::default();
            if !stays_awake {
                block.is_awake = false;
                self.refresh_alarms(number as usize);
            }
            stays_awake
        });
        self.awake = awake;
    }

    /// Brings the alarms up to date after a block has woken or fallen asleep.
    #[inline(never)]
    fn refresh_alarms(&mut self, number: usize) {
        for &word in &self.blocks[number].signal_words {
            let listeners = self.listeners[word as usize].iter();
            let sleepers = listeners.filter(|it| !self.blocks[it.block as usize].is_awake);
            self.alarms[word as usize] = sleepers.fold(0, |bits, it| bits | it.bits);
        }
    }
}
