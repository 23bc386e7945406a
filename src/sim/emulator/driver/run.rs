//! Runs a circuit span by span, and finds the cycle in which the run is over.
//!
//! A *span* is some cycles under one engine, and a *unit* is an operator while it runs. The
//! interpreter's spans have a few hundred cycles under one schedule. The *dense* schedule visits
//! every unit in each cycle, and the *sparse* one only those that the timing wheel lists as due.
//! The schedule is chosen again after each span, from the number of firings in it. The vector
//! engine's spans are much longer.
//!
//! No choice changes a result or a cycle count, because every engine follows the same firing rules.
//!
//! After a fault, the rest of the circuit runs on for a fixed number of cycles, the *drain*, which
//! ends at the *deadline*. `docs/emulator.md` describes the JIT's traces.

use super::emulator::Emulator;
use super::engine::{Engine, Schedule};
use crate::sim::emulator::interpreter;
use crate::sim::emulator::jit::Jit;
use crate::sim::emulator::live::{Clock, LiveCircuit, Readiness, Shared};
#[cfg(test)]
use crate::sim::emulator::vector::Host;

const SPAN_CYCLES: u64 = 256;

/// Later cycles would not fit in a slot's time stamp. No real run gets that far.
pub(super) const LAST_CYCLE: u64 = 1 << 60;

// These costs count in visits of the interpreter to a unit that cannot fire.
/// What the sparse schedule spends on waking units, for each firing.
const WAKING_COST: u64 = 5;
/// What the dense schedule spends on each call that visits a group of like units.
const GROUP_COST: usize = 3;

/// How busy a span was.
#[derive(Clone, Copy)]
struct SpanCounts {
    cycles: u64,
    firings: u64,
}

/// A way to run that a test can insist on.
#[cfg(test)]
#[derive(Clone, Copy)]
pub enum Way {
    /// The interpreter, with traces if the engine allows them.
    Schedule(Schedule),
    Vectors(Host),
}

impl Emulator {
    /// Runs the cycles before `until`, and returns whether the run is over: nothing more can
    /// happen, or the drain after a fault has ended. [`Emulator::cycle`] is then the first cycle in
    /// which that was so.
    pub fn run(&mut self, until: u64) -> bool {
        self.run_spans(until, |emulator, until| {
            let span = emulator.try_vectors(until);
            span.unwrap_or_else(|| emulator.interpret_span(until, Emulator::faster_schedule))
        })
    }

    /// As [`Emulator::run`], in the interpreter alone.
    pub(super) fn interpret(&mut self, until: u64) -> bool {
        let policy = std::mem::replace(&mut self.policy, Engine::Interpreter);
        let is_over = self.run(until);
        self.policy = policy;
        is_over
    }

    /// As [`Emulator::run`], in one way wherever that is possible.
    #[cfg(test)]
    pub fn run_forced(&mut self, until: u64, way: Way) -> bool {
        self.run_spans(until, |emulator, until| {
            let mut schedule = Schedule::Sparse;
            match way {
                Way::Schedule(chosen) => schedule = chosen,
                Way::Vectors(host) => {
                    let live = &mut emulator.live;
                    let vectors = emulator
                        .specialised
                        .vectors_on(|| host, emulator.policy, live);
                    if vectors.is_some_and(|vectors| vectors.run(live, until).is_ok()) {
                        emulator.visit_all_next();
                    }
                }
            }
            emulator.interpret_span(until, |_, span| match span.firings {
                0 => Schedule::Sparse,
                _ => schedule,
            })
        })
    }

    /// Calls `run_span` until the run is over or has come to `until`.
    fn run_spans(
        &mut self,
        until: u64,
        mut run_span: impl FnMut(&mut Emulator, u64) -> SpanCounts,
    ) -> bool {
        let until = until.min(LAST_CYCLE).max(self.live.cycle);
        let mut is_stuck = false;
        while self.live.cycle < until.min(self.live.shared.deadline)
            && !is_stuck
            && !self.is_asleep()
        {
            let span = run_span(self, until);
            is_stuck = span.firings == 0 && self.is_stuck_behind_queue();
        }
        // Idle cycles change nothing, so the count can move over them: back to the end of the run
        // if a span ran past it, or forward to `until` if no unit is due before then.
        let still_from = self.still_from().unwrap_or(u64::MAX);
        let end = still_from.min(self.live.shared.deadline);
        self.live.cycle = end.min(until);
        if is_stuck {
            // The units that poll are due in a cycle that the count has just moved away from.
            interpreter::wake_all(&mut self.live);
        }
        let is_over = end <= until;
        if is_over {
            // A cluster's reply or a phase's next turn may bring only a few firings.
            self.specialised.postpone_vectors();
        }
        is_over
    }

    /// Whether nothing will fire again, though a load-store queue holds accesses. Units poll for
    /// the grants of those, so the emulator would never fall asleep.
    fn is_stuck_behind_queue(&mut self) -> bool {
        let mut ports = self.live.shared.ports.all().iter();
        ports.any(|port| port.is_queued && port.is_waiting()) && self.still_from().is_some()
    }

    /// Lets the vector engine run a span, if that pays. Returns `None` unless it has
    /// come to the end of its span, since the interpreter must then find out why.
    fn try_vectors(&mut self, until: u64) -> Option<SpanCounts> {
        let live = &mut self.live;
        if self.specialised.jit_for(self.policy, live).is_some() {
            return None;
        }
        let start = live.cycle;
        let end = until.min(self.specialised.end_of_vector_span(start));
        let vectors = self.specialised.vectors_for(self.policy, live, until)?;
        let Ok(span) = vectors.run(live, end) else {
            self.specialised.postpone_vectors();
            return None;
        };
        // Few units fire while a circuit is being configured, which says nothing of later cycles.
        if live.cycle > live.configured_at + SPAN_CYCLES {
            self.specialised.rate_vectors(span, live.cycle);
        }
        self.specialised.count(span.firings, live.cycle - start);
        self.visit_all_next();
        (self.live.cycle == end).then_some(SpanCounts {
            cycles: end - start,
            firings: span.firings,
        })
    }

    /// Interprets one span, unless the run has come to `until`. `choose` gives the next schedule.
    fn interpret_span(
        &mut self,
        until: u64,
        choose: impl Fn(&Emulator, SpanCounts) -> Schedule,
    ) -> SpanCounts {
        let start = self.live.cycle;
        let uses_jit = self.specialised.jit_for(self.policy, &self.live).is_some();
        let span = self.run_next_span(until, uses_jit);
        // Only the sparse interpreter implements the stalls of jitter.
        let schedule = match self.live.jitter {
            Some(_) => Schedule::Sparse,
            None => choose(self, span),
        };
        if self.schedule == Schedule::Dense && schedule == Schedule::Sparse {
            // A dense span does not record which units are due, so all must be visited once.
            interpreter::wake_all(&mut self.live);
        }
        self.schedule = schedule;

        // Replayed firings take no visits, so they are counted only after the choice.
        let replayed = self
            .specialised
            .jit()
            .map_or(0, |it| it.loops.take_firings());
        self.live.firings += replayed;
        self.specialised.count(span.firings + replayed, span.cycles);
        if uses_jit {
            self.specialised
                .rate_traces(replayed, span.firings, start..self.live.cycle);
        }
        span
    }

    fn run_next_span(&mut self, until: u64, uses_jit: bool) -> SpanCounts {
        let live = &mut self.live;
        let start = live.cycle;
        let firings_before = live.firings;
        // A channel that starts full must hold its producer back until its route is configured.
        // That has to be renewed before every cycle, so until then a span is one cycle.
        live.close_unopened_channels();
        let length = if live.has_unopened_channels() {
            1
        } else {
            SPAN_CYCLES
        };
        live.shared.stop_at = until.min(live.shared.deadline).min(start + length);
        if live.interfaces.is_some() {
            self.run_tiles(until, uses_jit);
        } else {
            self.run_operators(until, uses_jit);
        }
        SpanCounts {
            cycles: self.live.cycle - start,
            firings: self.live.firings - firings_before,
        }
    }

    /// Runs to `Shared::stop_at` one cycle at a time, with the network's turn after each.
    fn run_tiles(&mut self, until: u64, uses_jit: bool) {
        let end = self.live.shared.stop_at;
        while self.live.cycle < end.min(self.live.shared.deadline) {
            let now = self.live.cycle;
            let firings_before = self.live.firings;
            self.live.shared.stop_at = now + 1;
            self.run_operators(until, uses_jit);
            if let Some(interfaces) = &mut self.live.interfaces {
                interfaces.exchange(&mut self.live.shared, now, self.live.jitter);
            }
            // A turn of a phase may be much shorter than a span.
            if self.live.firings == firings_before && self.is_asleep() {
                return;
            }
        }
    }

    /// Runs to `Shared::stop_at`. A loop that replays a trace may run ahead as far as `until`.
    fn run_operators(&mut self, until: u64, uses_jit: bool) {
        if self.live.jitter.is_some() {
            return interpreter::run_jittered(&mut self.live);
        }
        let live = &mut self.live;
        match (
            self.specialised
                .jit()
                .filter(|_| uses_jit && live.shared.faults.is_empty()),
            self.schedule,
        ) {
            (None, Schedule::Dense) => interpreter::run_dense(live),
            (None, Schedule::Sparse) => interpreter::run_sparse(live, |_, _| {}),
            (Some(jit), Schedule::Dense) => run_dense_with_jit(live, jit, until),
            (Some(jit), Schedule::Sparse) => run_sparse_with_jit(live, jit, until),
        }
    }

    /// Returns the schedule that would have run `span` faster.
    fn faster_schedule(&self, span: SpanCounts) -> Schedule {
        let cycle_cost = self.live.units.len() + GROUP_COST * self.live.groups.len();
        if span.cycles * (cycle_cost as u64) < WAKING_COST * span.firings {
            Schedule::Dense
        } else {
            Schedule::Sparse
        }
    }

    /// Whether running on would visit no unit. An idle dense span leads to the sparse schedule, so
    /// every run that ends gets here.
    fn is_asleep(&mut self) -> bool {
        self.schedule == Schedule::Sparse
            && !self.live.has_traffic()
            && self.live.shared.wheel.next_due(self.live.cycle).is_none()
    }

    /// If no operator will ever fire again, returns the first cycle in which the fabric is
    /// configured and no token or reply is on its way.
    fn still_from(&mut self) -> Option<u64> {
        let live = &mut self.live;
        if live.has_traffic() {
            return None;
        }
        for unit in live.units.iter() {
            if interpreter::probe(unit, &mut live.shared, Clock::EVENTUALLY) == Readiness::Ready {
                return None;
            }
        }
        let ends = [
            live.configured_at,
            live.shared.busy_until,
            live.shared.ports.last_reply(),
            live.last_arrival(),
            self.specialised
                .jit()
                .map_or(0, |jit| jit.loops.replayed_to()),
        ];
        ends.into_iter().max()
    }
}

/// Interprets the units that are due, and replays traces where it can.
fn run_sparse_with_jit(live: &mut LiveCircuit, jit: &mut Jit, until: u64) {
    jit.search_for_traces(live.cycle);
    let loops = &mut jit.loops;
    interpreter::run_sparse(live, |shared, now| {
        if now >= loops.next_attempt() {
            let horizon = replay_horizon(shared, now, until);
            loops.replay(now, horizon, Some(&mut shared.wheel));
        }
    });
}

/// Interprets dense cycles, and stops them whenever a trace might be replayed.
fn run_dense_with_jit(live: &mut LiveCircuit, jit: &mut Jit, until: u64) {
    jit.search_for_traces(live.cycle);
    let loops = &mut jit.loops;
    let end = live.shared.stop_at;
    while live.cycle < end.min(live.shared.deadline) {
        let now = live.cycle;
        if now >= loops.next_attempt() {
            loops.replay(now, replay_horizon(&live.shared, now, until), None);
        }
        let next_attempt = loops.next_attempt().max(now + 1);
        live.shared.stop_at = end.min(live.shared.deadline).min(next_attempt);
        interpreter::run_dense(live);
    }
}

/// Returns the cycle that a replay which starts in `now` must not pass. The run is sure to get that
/// far, because even a fault in `now` lets the rest of the circuit run for the length of the drain.
#[inline(always)]
fn replay_horizon(shared: &Shared, now: u64, until: u64) -> u64 {
    let earliest_deadline = shared.deadline.min(now + 1 + shared.drain_cycles);
    until.min(earliest_deadline)
}
