//! The engines that are made for one circuit, and when each of them pays.
//!
//! The vector engine is the fastest for most circuits, with three exceptions.
//!
//! - The tokens must move into it and back. That does not pay if the host soon needs them again, as
//!   it does after each window of a cluster, unless many units fire until then.
//! - It steps whole blocks, so the interpreter beats it where very few units fire in a cycle. A
//!   span of the vector engine that shows this is followed by a pause.
//! - A trace beats it on a loop without memory accesses that stays in a steady state, and only the
//!   interpreter can run beside traces. So a circuit with such a loop gives them a *trial* now and
//!   then. It stays with them for as long as nearly all its firings are replayed.
//!
//! The costs here count in interpreted firings. No choice depends on a clock.

use std::ops::Range;

use super::engine::Engine;
use crate::sim::emulator::jit::Jit;
use crate::sim::emulator::live::LiveCircuit;
use crate::sim::emulator::vector::{Host, VectorEngine, VectorSpan};

/// A cost that grows with the size of the circuit.
struct Cost {
    fixed: u64,
    per_unit: u64,
}

impl Cost {
    fn for_circuit(&self, live: &LiveCircuit) -> u64 {
        self.fixed + self.per_unit * live.units.len() as u64
    }
}

/// Making the vector engine's tables.
const TABLES_COST: Cost = Cost {
    fixed: 2000,
    per_unit: 100,
};
/// Moving the tokens into the vector engine and back.
const TRANSFER_COST: Cost = Cost {
    fixed: 100,
    per_unit: 20,
};
/// Starting Cranelift, and compiling a few traces.
const TRACES_COST: Cost = Cost {
    fixed: 500_000,
    per_unit: 5000,
};

/// A shorter span is interpreted, since the transfer would take longer than the cycles.
const LEAST_VECTOR_CYCLES: u64 = 32;
/// The length of a trial, and of the vector engine's first span. Each later span of that engine is
/// four times as long.
const TRIAL_CYCLES: u64 = 1024;
const MOST_VECTOR_CYCLES: u64 = 1 << 18;
/// An engine's first pause. Each later one is four times as long.
const FIRST_PAUSE_CYCLES: u64 = 1 << 12;
const MOST_PAUSE_CYCLES: u64 = 1 << 24;
/// The vector engine pays if it steps at most so many blocks for each firing, and for each access.
const BLOCK_STEPS_PER_FIRING: u64 = 1;
const BLOCK_STEPS_PER_ACCESS: u64 = 5;
/// Where the vector engine gains little, it saves the cost of one firing in so many.
const FIRINGS_PER_FIRING_SAVED: u64 = 4;
/// Traces pay if so many firings are replayed for each that is interpreted.
const REPLAYS_PER_VISIT: i64 = 4;
/// Limits the credit of past replays, so that a trial ends soon after they have ceased.
const MOST_CREDIT: i64 = 1 << 22;

/// Something that is made when it is first needed, and not tried again if that fails.
#[derive(Default)]
enum Made<T> {
    #[default]
    NotYet,
    Never,
    Ready(Box<T>),
}

impl<T> Made<T> {
    fn get(&mut self) -> Option<&mut T> {
        match self {
            Made::Ready(made) => Some(made),
            Made::NotYet | Made::Never => None,
        }
    }

    fn get_or_make(&mut self, make: impl FnOnce() -> Option<T>) -> Option<&mut T> {
        if let Made::NotYet = self {
            *self = make().map_or(Made::Never, |made| Made::Ready(Box::new(made)));
        }
        self.get()
    }
}

/// Invariant: the engines point into one live circuit, and are dropped with it.
#[derive(Default)]
pub struct Specialised {
    vectors: Made<VectorEngine>,
    jit: Made<Jit>,
    /// The circuit's firings over all its turns.
    firings: u64,
    /// Those since the vector engine was last postponed.
    recent_firings: u64,
    /// The rate of the last span, rounded up.
    firings_per_cycle: u64,
    trial: Option<Trial>,
    traces_pause: Pause,
    vectors_pause: Pause,
    /// The length of the vector engine's last span, if that has paid.
    vector_cycles: u64,
}

/// The cycles in which an engine is not used, because it has not paid.
#[derive(Default)]
struct Pause {
    end: u64,
    length: u64,
}

impl Pause {
    fn start(&mut self, now: u64) {
        self.length = (4 * self.length).clamp(FIRST_PAUSE_CYCLES, MOST_PAUSE_CYCLES);
        self.end = now + self.length;
    }
}

struct Trial {
    start: u64,
    /// The firings that were replayed, less the weight of those that were not.
    credit: i64,
}

impl Specialised {
    /// Returns the JIT, if it has been started.
    pub fn jit(&mut self) -> Option<&mut Jit> {
        self.jit.get()
    }

    /// Leaves the circuit to the interpreter, until that has done as much as a transfer costs.
    pub fn postpone_vectors(&mut self) {
        self.recent_firings = 0;
    }

    /// Returns the JIT, if the next span is to run with traces. Generated code knows nothing of
    /// configuration or of halted units.
    pub fn jit_for(&mut self, policy: Engine, live: &LiveCircuit) -> Option<&mut Jit> {
        let pays = self.pays(policy, TRACES_COST.for_circuit(live));
        let is_possible = live.cycle > live.configured_at && live.shared.faults.is_empty();
        let gives_way = live.cycle < self.traces_pause.end && !self.are_vectors_out(live.cycle);
        if !pays || !is_possible || gives_way {
            return None;
        }
        self.jit.get_or_make(|| Jit::new(&live.units))
    }

    /// Returns the vector engine, if it is to run some of the cycles before `until`.
    pub fn vectors_for(
        &mut self,
        policy: Engine,
        live: &LiveCircuit,
        until: u64,
    ) -> Option<&mut VectorEngine> {
        let cycles = until - live.cycle;
        let is_long = cycles >= LEAST_VECTOR_CYCLES
            && (policy == Engine::Jit
                || self.transfer_pays(TRANSFER_COST.for_circuit(live), cycles));
        let pays = self.pays(policy, TABLES_COST.for_circuit(live));
        if !is_long || !pays || self.are_vectors_out(live.cycle) {
            return None;
        }
        self.vectors_on(Host::fastest, policy, live)
    }

    /// Returns the vector engine, if it can run the next cycle. `host` chooses its instructions.
    pub fn vectors_on(
        &mut self,
        host: impl FnOnce() -> Host,
        policy: Engine,
        live: &LiveCircuit,
    ) -> Option<&mut VectorEngine> {
        if live.jitter.is_some() || live.has_unopened_channels() {
            return None;
        }
        let vectors = self
            .vectors
            .get_or_make(|| VectorEngine::new(live, host()))?;
        vectors.set_eager(policy == Engine::Jit);
        Some(vectors)
    }

    /// Whether the circuit is busy enough for a transfer, if the host wants it back in `cycles`.
    fn transfer_pays(&self, cost: u64, cycles: u64) -> bool {
        let expected_firings = cycles.saturating_mul(self.firings_per_cycle);
        self.recent_firings >= cost && expected_firings >= cost * FIRINGS_PER_FIRING_SAVED
    }

    fn pays(&self, policy: Engine, cost: u64) -> bool {
        match policy {
            Engine::Auto => self.firings >= cost,
            Engine::Interpreter => false,
            Engine::Jit => true,
        }
    }

    fn are_vectors_out(&self, now: u64) -> bool {
        matches!(self.vectors, Made::Never) || now < self.vectors_pause.end
    }

    /// Returns the cycle at which a span of the vector engine should end, if it starts in `now`.
    pub fn end_of_vector_span(&self, now: u64) -> u64 {
        let end = now + self.next_vector_cycles();
        match self.traces_pause.end {
            next_trial if next_trial > now => end.min(next_trial),
            _ => end,
        }
    }

    fn next_vector_cycles(&self) -> u64 {
        (4 * self.vector_cycles).clamp(TRIAL_CYCLES, MOST_VECTOR_CYCLES)
    }

    /// Rates a span of the vector engine that has ended in the cycle `now`.
    pub fn rate_vectors(&mut self, span: VectorSpan, now: u64) {
        let worth = BLOCK_STEPS_PER_FIRING * span.firings + BLOCK_STEPS_PER_ACCESS * span.accesses;
        if span.block_steps <= worth {
            self.vector_cycles = self.next_vector_cycles();
            self.vectors_pause = Pause::default();
        } else {
            self.vector_cycles = 0;
            self.vectors_pause.start(now);
        }
    }

    /// Counts the firings of a span.
    pub fn count(&mut self, firings: u64, cycles: u64) {
        self.firings_per_cycle = firings.div_ceil(cycles.max(1));
        self.firings += firings;
        self.recent_firings += firings;
    }

    /// Rates some `cycles` that have run with traces, and ends a trial that has failed. Without the
    /// vector engine there is nothing better to change to.
    pub fn rate_traces(&mut self, replayed: u64, interpreted: u64, cycles: Range<u64>) {
        let trial = self.trial.get_or_insert(Trial {
            start: cycles.start,
            credit: 0,
        });
        let gain = replayed as i64 - REPLAYS_PER_VISIT * interpreted as i64;
        trial.credit = (trial.credit + gain).min(MOST_CREDIT);
        let has_failed = trial.credit < 0 && cycles.end >= trial.start + TRIAL_CYCLES;
        if has_failed && !self.are_vectors_out(cycles.end) {
            self.traces_pause.start(cycles.end);
            self.trial = None;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const COST: u64 = 8000;
    const WINDOW_CYCLES: u64 = 1000;

    fn after_a_window_with(firings: u64) -> Specialised {
        let mut specialised = Specialised::default();
        specialised.count(firings, WINDOW_CYCLES);
        specialised
    }

    #[test]
    fn a_short_window_pays_only_in_a_busy_circuit() {
        assert!(after_a_window_with(300_000).transfer_pays(COST, WINDOW_CYCLES));
        let quiet = after_a_window_with(20_000);
        assert!(!quiet.transfer_pays(COST, WINDOW_CYCLES));
        assert!(quiet.transfer_pays(COST, u64::MAX));
    }

    #[test]
    fn no_transfer_pays_straight_after_a_standstill() {
        let mut specialised = after_a_window_with(300_000);
        specialised.postpone_vectors();
        assert!(!specialised.transfer_pays(COST, u64::MAX));
    }
}
