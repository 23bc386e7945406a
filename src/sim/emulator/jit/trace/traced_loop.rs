//! Code for hot control states. A loop that touches no memory soon falls into a *trace*: a few cycles that repeat
//! the same firings and leave the same channels occupied. Those cycles are compiled, and replayed for as long as the
//! tokens keep deciding as they did.
//!
//! In a trace a loop neither waits for the rest of the circuit nor gives it anything, so it may be stepped ahead of
//! the rest. That lets independent loops each keep their own trace, where their joint states would be past counting.
//! Afterwards its tokens and its room bear the stamp of the cycle that it has reached, so it sleeps until then.

mod emit;
#[path = "subgraph.rs"]
mod region;
#[path = "search.rs"]
mod watch;

use super::super::unit::Unit;
use super::super::wheel::Wheel;
use super::code::{Code, Compiler};
use emit::TraceSlots;
use region::{Control, Region};

/// How many traces one loop may have at a time, and how many may ever be compiled for it.
const MAX_TRACES: usize = 4;
const MOST_COMPILED: u32 = 16;
/// Firings and guards in one period.
const MOST_EVENTS: usize = 4096;
/// Visits that one search for a period may make.
const SEARCH_VISITS: usize = 1 << 17;
/// A shorter replay is not worth the moving of words. It also leaves a host that steps single cycles undisturbed.
const LEAST_CYCLES: u64 = 8;
/// Looks in vain after which a loop is left alone for a while.
const PATIENCE: u32 = 512;
/// Replays after which a trace is judged.
const TRIAL_REPLAYS: u64 = 64;

struct Trace {
    start: Control,
    layout: TraceSlots,
    code: Code,
    cycles: u64,
    firings: u64,
    replays: u64,
    /// The firings of all replays, less what it cost to start them.
    gain: i64,
}

pub struct TracedLoop {
    region: Region,
    traces: Vec<Trace>,
    compiled: u32,
    /// No look at it is of use before this cycle.
    pub look_at: u64,
    misses: u32,
    /// The cycle that it has been stepped to.
    reached: u64,
    search_at: u64,
    search_pause: u64,
    words: Vec<u64>,
}

impl TracedLoop {
    pub fn new(units: &[&Unit]) -> TracedLoop {
        let region = Region::new(units);
        TracedLoop {
            region,
            traces: Vec::new(),
            compiled: 0,
            look_at: u64::MAX,
            misses: 0,
            reached: 0,
            search_at: 0,
            search_pause: 64,
            words: Vec::new(),
        }
    }

    pub fn reached(&self) -> u64 {
        self.reached
    }

    /// Looks for a new trace, ever more seldom.
    pub fn search(&mut self, compiler: &Compiler, now: u64) {
        if now < self.search_at.max(self.reached)
            || self.traces.len() >= MAX_TRACES
            || self.compiled >= MOST_COMPILED
        {
            return;
        }
        self.search_pause = (self.search_pause * 3 / 2).min(1 << 22);
        self.search_at = now + self.search_pause;
        let members = self.region.members.len();
        let Some(period) = watch::find_period(
            &self.region,
            now,
            (SEARCH_VISITS / members).min(128 + 4 * members),
        ) else {
            return;
        };
        let is_known = self
            .traces
            .iter()
            .any(|trace| period.passes.contains(&trace.start));
        if is_known || period.cycles.iter().map(Vec::len).sum::<usize>() > MOST_EVENTS {
            return;
        }
        self.compiled += 1;
        let layout = TraceSlots::of(&self.region, &period);
        if let Some(code) = emit::compile(compiler, &self.region, &period, &layout) {
            let (cycles, firings) = (
                period.cycles.len() as u64,
                period
                    .cycles
                    .iter()
                    .flatten()
                    .filter(|event| event.fires)
                    .count() as u64,
            );
            self.traces.push(Trace {
                start: period.start,
                layout,
                code,
                cycles,
                firings,
                replays: 0,
                gain: 0,
            });
            (self.look_at, self.misses) = (now, 0);
        }
    }

    /// If it is at the start of a trace, steps it ahead, at most to `horizon`. Gives the number of firings.
    /// `wheel` is there if units may be asleep.
    #[inline]
    pub fn replay(&mut self, now: u64, horizon: u64, wheel: Option<&mut Wheel>) -> u64 {
        let found = self.traces.iter().position(|trace| {
            now + trace.cycles.max(LEAST_CYCLES) <= horizon && self.is_at(trace, now)
        });
        let Some(at) = found else {
            self.misses += 1;
            if self.misses.is_multiple_of(PATIENCE) {
                self.look_at = now + u64::from(self.misses.min(1 << 16));
            }
            return 0;
        };
        self.gather(at);
        let length = self.words.len();
        self.words.extend_from_within(..);
        let trace = &mut self.traces[at];
        // SAFETY: `is_at` has found the tokens that the code was made for, so `words` has the length that it takes.
        let periods = unsafe {
            trace.code.call(
                self.words.as_mut_ptr().expose_provenance() as u64,
                (horizon - now) / trace.cycles,
            )
        };
        let firings = periods * trace.firings;
        trace.replays += 1;
        trace.gain += firings as i64 - 2 * (length + self.region.members.len()) as i64;
        let (is_a_loss, reached) = (
            trace.replays >= TRIAL_REPLAYS && trace.gain < 0,
            now + periods * trace.cycles,
        );
        if periods > 0 {
            self.words.drain(..length * (periods % 2) as usize);
            self.scatter(at, now, reached, wheel);
            (self.reached, self.look_at, self.misses) = (reached, reached, 0);
        }
        if is_a_loss {
            self.traces.remove(at);
            self.look_at = if self.traces.is_empty() {
                u64::MAX
            } else {
                self.look_at
            };
        }
        firings
    }

    fn is_at(&self, trace: &Trace, now: u64) -> bool {
        let Region { members, channels } = &self.region;
        let has_its_tokens =
            |(channel, waits): (&region::Channel, &std::collections::VecDeque<u16>)| {
                let mut stamps = channel.inlet().slots().map(|slot| slot.stamp());
                waits.iter().all(|&wait| {
                    stamps.next().is_some_and(|stamp| {
                        !stamp.is_empty() && stamp.cycle().saturating_sub(now) == u64::from(wait)
                    })
                }) && stamps.next().is_none_or(|stamp| stamp.is_empty())
            };
        channels
            .iter()
            .zip(&trace.start.channels)
            .all(has_its_tokens)
            && members
                .iter()
                .zip(&trace.start.members)
                .all(|(member, &(is_active, busy_for))| {
                    member.unit.active.get() == is_active
                        && member.unit.registers.free_at.get().saturating_sub(now)
                            == u64::from(busy_for)
                })
            && trace
                .layout
                .outer
                .iter()
                .all(|&(member, port)| members[member].unit.inputs[port].has_token(now))
    }

    fn gather(&mut self, at: usize) {
        let (Region { members, channels }, Trace { start, layout, .. }) =
            (&self.region, &self.traces[at]);
        self.words.clear();
        for (channel, waits) in channels.iter().zip(&start.channels) {
            self.words.extend(
                channel
                    .inlet()
                    .slots()
                    .take(waits.len())
                    .map(|slot| slot.value.get()),
            );
        }
        self.words.extend(
            layout
                .registers
                .iter()
                .map(|&(member, register)| register.of(&members[member].unit).get()),
        );
        self.words.extend(
            layout
                .outer
                .iter()
                .map(|&(member, port)| members[member].unit.inputs[port].slot().value.get()),
        );
    }

    /// The same slots hold tokens as before, so no end moves.
    fn scatter(&self, at: usize, now: u64, reached: u64, mut wheel: Option<&mut Wheel>) {
        let (Region { members, channels }, Trace { start, layout, .. }) =
            (&self.region, &self.traces[at]);
        let mut words = self.words.iter().copied();
        for (channel, waits) in channels.iter().zip(&start.channels) {
            let (front, back) = (channel.inlet().slot(), channel.outlet().slot());
            // Only an empty or a full channel has a sleeper, and then both its ends are at one slot.
            if let Some(wheel) = wheel.as_mut().filter(|_| front.stamp().is_awaited()) {
                front.clear_awaited();
                wheel.wake(
                    if waits.is_empty() {
                        &channel.consumer
                    } else {
                        &channel.producer
                    },
                    now + 1,
                );
            }
            for ((&wait, slot), word) in waits.iter().zip(channel.inlet().slots()).zip(&mut words) {
                slot.hold(word, reached + u64::from(wait));
            }
            back.close_until(reached);
        }
        layout
            .registers
            .iter()
            .zip(words)
            .for_each(|(&(member, register), word)| register.of(&members[member].unit).set(word));
        for (member, &(_, busy_for)) in members
            .iter()
            .zip(&start.members)
            .filter(|(_, state)| state.1 > 0)
        {
            member
                .unit
                .registers
                .free_at
                .set(reached + u64::from(busy_for));
        }
    }
}
