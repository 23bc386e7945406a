//! Decides when one loop is searched for a period, when a replay is tried, and which traces stay.
//!
//! These choices change only the speed of the emulator. Many loops never reach a steady state, so
//! each kind of wasted work is bounded: searches become ever rarer, attempts to replay pause after
//! many misses, and a trace whose replays are too short to pay is dropped.

use super::replay::Trace;
use super::search::find_period;
use super::subgraph::Subgraph;
use crate::sim::emulator::jit::code::Compiler;
use crate::sim::emulator::live::{Unit, Wheel};

/// How many traces a loop may have at one time.
const MAX_TRACES: usize = 4;
/// How many traces may ever be compiled for a loop.
const MAX_COMPILED: u32 = 16;
/// How many firings and guards a period may have.
const MAX_EVENTS: usize = 4096;
/// How many visits one search may simulate.
const MAX_SEARCH_VISITS: usize = 1 << 17;
/// The cycles between two searches start here, and grow by half with each search.
const FIRST_SEARCH_PAUSE: u64 = 64;
const MAX_SEARCH_PAUSE: u64 = 1 << 22;
/// A shorter replay is not worth moving the words. This also means that a host which steps single
/// cycles never finds a loop ahead of the rest.
const MIN_REPLAY_CYCLES: u64 = 8;
/// After each so many misses, attempts pause for as many cycles as there have been misses.
const MISSES_BEFORE_PAUSE: u32 = 512;
const MAX_ATTEMPT_PAUSE: u32 = 1 << 16;
/// A trace is not dropped before it has been replayed this often.
const TRIAL_REPLAYS: u64 = 64;

/// A trace, with the record of how well it has paid.
struct RatedTrace {
    trace: Trace,
    replays: u64,
    /// The firings of all its replays, less the cost of starting them, which counts in firings too.
    gain: i64,
}

pub struct TracedLoop {
    subgraph: Subgraph,
    traces: Vec<RatedTrace>,
    compiled_count: u32,
    next_attempt: u64,
    /// The attempts since the last replay that found the loop at the start of no trace.
    misses: u32,
    replayed_to: u64,
    next_search: u64,
    search_pause: u64,
    /// Holds the words during a replay. It is a field only so that its allocation is reused.
    buffer: Vec<u64>,
}

impl TracedLoop {
    pub fn new(units: &[&Unit]) -> TracedLoop {
        TracedLoop {
            subgraph: Subgraph::new(units),
            traces: Vec::new(),
            compiled_count: 0,
            next_attempt: u64::MAX,
            misses: 0,
            replayed_to: 0,
            next_search: 0,
            search_pause: FIRST_SEARCH_PAUSE,
            buffer: Vec::new(),
        }
    }

    /// Returns the first cycle in which [`TracedLoop::try_replay`] is worth calling.
    pub fn next_attempt(&self) -> u64 {
        self.next_attempt
    }

    /// Returns the cycle that the last replay reached.
    pub fn replayed_to(&self) -> u64 {
        self.replayed_to
    }

    /// If a search is due, looks for a new period and compiles it.
    pub fn search(&mut self, compiler: &Compiler, now: u64) {
        if now < self.next_search.max(self.replayed_to)
            || self.traces.len() >= MAX_TRACES
            || self.compiled_count >= MAX_COMPILED
        {
            return;
        }
        self.search_pause = (self.search_pause * 3 / 2).min(MAX_SEARCH_PAUSE);
        self.next_search = now + self.search_pause;

        // A larger loop takes longer to reach its steady state, but costs more for each cycle.
        let member_count = self.subgraph.members.len();
        let max_cycles = (128 + 4 * member_count).min(MAX_SEARCH_VISITS / member_count);
        let Some(period) = find_period(&self.subgraph, now, max_cycles) else {
            return;
        };
        let mut known_starts = self.traces.iter().map(|rated| &rated.trace.start);
        let is_known = known_starts.any(|start| period.states.contains(start));
        if is_known || period.events().count() > MAX_EVENTS {
            return;
        }
        self.compiled_count += 1;
        if let Some(trace) = Trace::compile(compiler, &self.subgraph, period) {
            self.traces.push(RatedTrace {
                trace,
                replays: 0,
                gain: 0,
            });
            self.next_attempt = now;
            self.misses = 0;
        }
    }

    /// If the loop is at the start of a trace, runs it ahead, at most to the cycle `horizon`.
    /// Returns the number of firings.
    #[inline]
    pub fn try_replay(&mut self, now: u64, horizon: u64, wheel: Option<&mut Wheel>) -> u64 {
        let found = self.traces.iter().position(|RatedTrace { trace, .. }| {
            let has_time = now + trace.cycles_per_period.max(MIN_REPLAY_CYCLES) <= horizon;
            has_time && trace.can_start(&self.subgraph, now)
        });
        let Some(index) = found else {
            self.count_miss(now);
            return 0;
        };
        let trace = &self.traces[index].trace;
        let periods = trace.replay(&self.subgraph, &mut self.buffer, now, horizon, wheel);
        if periods > 0 {
            self.replayed_to = now + periods * trace.cycles_per_period;
            self.next_attempt = self.replayed_to;
            self.misses = 0;
        }
        let firings = periods * trace.firings_per_period;
        self.rate(index, firings);
        firings
    }

    #[inline]
    fn count_miss(&mut self, now: u64) {
        self.misses += 1;
        if self.misses.is_multiple_of(MISSES_BEFORE_PAUSE) {
            self.next_attempt = now + u64::from(self.misses.min(MAX_ATTEMPT_PAUSE));
        }
    }

    /// Records a replay, and drops the trace if it has proved to be a loss.
    #[inline]
    fn rate(&mut self, index: usize, firings: u64) {
        let rated = &mut self.traces[index];
        // A replay goes over every word and every member twice: before the code runs, and after.
        let cost = 2 * (rated.trace.slots.word_count() + self.subgraph.members.len());
        rated.replays += 1;
        rated.gain += firings as i64 - cost as i64;
        if rated.replays >= TRIAL_REPLAYS && rated.gain < 0 {
            self.traces.remove(index);
            if self.traces.is_empty() {
                self.next_attempt = u64::MAX;
            }
        }
    }
}
