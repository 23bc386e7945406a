//! The engines that are made for one circuit, and when each of them pays.
//!
//! The vector engine is the faster for nearly every circuit. But a trace beats it on a loop without
//! memory accesses that stays in a steady state, and only the interpreter can run beside traces. So
//! a circuit with such a loop gives the interpreter and its traces a *trial* now and then. It stays
//! with them for as long as nearly all its firings are replayed.
//!
//! The costs here count in interpreted firings. No choice depends on a clock.

use std::ops::Range;

use super::engine::Engine;
use crate::sim::emulator::jit::Jit;
use crate::sim::emulator::live::LiveCircuit;
use crate::sim::emulator::vector::{Host, VectorEngine};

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
const TRIAL_CYCLES: u64 = 1024;
/// The cycles from the first trial that fails to the next. Each later pause is four times as long.
const FIRST_PAUSE_CYCLES: u64 = 1 << 14;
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
    /// The circuit's firings, over all its turns and in this one.
    firings: u64,
    firings_in_turn: u64,
    trial: Option<Trial>,
    /// No trial starts before this cycle.
    next_trial: u64,
    failed_trials: u32,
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

    pub fn start_turn(&mut self) {
        self.firings_in_turn = 0;
    }

    /// Returns the JIT, if the next span is to run with traces. Generated code knows nothing of
    /// configuration or of halted units.
    pub fn jit_for(&mut self, policy: Engine, live: &LiveCircuit) -> Option<&mut Jit> {
        let pays = self.pays(policy, TRACES_COST.for_circuit(live));
        let is_possible = live.cycle > live.configured_at && live.shared.faults.is_empty();
        if !pays || !is_possible || live.cycle < self.next_trial {
            return None;
        }
        self.jit.get_or_make(|| Jit::new(&live.units))
    }

    /// Returns the vector engine, if it is to run the cycles before `until`.
    pub fn vectors_for(
        &mut self,
        policy: Engine,
        live: &LiveCircuit,
        until: u64,
    ) -> Option<&mut VectorEngine> {
        let is_long = until - live.cycle >= LEAST_VECTOR_CYCLES
            && (policy == Engine::Jit || self.firings_in_turn >= TRANSFER_COST.for_circuit(live));
        if !is_long || !self.pays(policy, TABLES_COST.for_circuit(live)) {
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

    fn pays(&self, policy: Engine, cost: u64) -> bool {
        match policy {
            Engine::Auto => self.firings >= cost,
            Engine::Interpreter => false,
            Engine::Jit => true,
        }
    }

    /// Returns the cycle at which the vector engine should stop, so that traces get their trial.
    pub fn next_trial(&self, live: &LiveCircuit) -> u64 {
        match self.jit {
            Made::Never => u64::MAX,
            Made::NotYet => live.cycle.max(live.configured_at) + TRIAL_CYCLES * 4,
            Made::Ready(_) => self.next_trial.max(live.configured_at + 1),
        }
    }

    /// Counts the firings of a span.
    pub fn count(&mut self, firings: u64) {
        self.firings += firings;
        self.firings_in_turn += firings;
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
        if has_failed && !matches!(self.vectors, Made::Never) {
            self.next_trial = cycles.end + (FIRST_PAUSE_CYCLES << (2 * self.failed_trials.min(8)));
            self.failed_trials += 1;
            self.trial = None;
        }
    }
}
