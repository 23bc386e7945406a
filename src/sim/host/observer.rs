//! Runs an engine, and adds what it did to an [`Observation`].
//!
//! The engine counts whole spans of cycles where it can, and takes single steps elsewhere. It lists
//! the firings of a cycle only if a window, a lead-up or a trace may want them.
//!
//! A *turn* is one run of a phase, from the drain of the phase before to its own.
//!
//! Invariants: observing changes no cycle and no value, and each cycle is counted once, even if a
//! roll-back runs it again. Only the trace grows with the length of the run.
//! `observing_changes_nothing` in `tests/profile.rs` checks the first two.

use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::SecondaryMap;

use super::lead_up::LeadUps;
use super::observation::{Observation, PhaseObservation, TracedCycle};
use super::timeline::PhaseTime;
use crate::machine::config::Executable;
use crate::machine::graph::{Node, Phase};
use crate::sim::emulator::{Emulator, Firing, Ledger, OpenCounts, OperatorCycle, Stretch};

/// A span has at most so many cycles if all its firings are kept.
const KEPT_SPAN_CYCLES: u64 = 256;
/// After a span that has ended early, the engine takes so many single steps.
const STEPS_AFTER_EARLY_END: u64 = 8;

/// Which phase is on the fabric, and since when.
#[derive(Clone, Copy)]
pub struct Turn {
    pub phase: Phase,
    pub start: u64,
    /// The cycle in which the last element of its phase is configured.
    pub configured_at: u64,
}

/// Which firings to keep in each phase's window. A window lies within one turn: the first that
/// reaches the cycles that are wanted.
#[derive(Clone, Copy, Default)]
pub struct WindowPlan {
    /// No window starts before this cycle. If it falls into a turn, that window starts there.
    pub from: Option<u64>,
    /// Any other window starts so many cycles before its phase is configured, or with its turn.
    pub lead: u64,
    /// The most cycles in one window.
    pub cycles: u64,
    /// A window is cut short once it holds so many firings.
    pub firings: usize,
}

pub struct Observer {
    pub observation: Observation,
    /// The cycles that have not been taken yet. It is `None` unless a trace was asked for.
    pub trace: Option<Vec<TracedCycle>>,
    /// It is `None` unless the cycles before a fault were asked for.
    pub lead_ups: Option<LeadUps>,
    executable: Arc<Executable>,
    /// The latest turn that has begun.
    turn: Turn,
    open: OpenCounts,
    plan: WindowPlan,
    /// The cycles of this turn whose firings are kept in its phase's window.
    window: Range<u64>,
    /// The firings that the window holds.
    window_firings: usize,
    /// The first cycle that has not been counted.
    next_cycle: u64,
    /// What each operator did in the cycle that is being counted.
    samples: SecondaryMap<Node, OperatorCycle>,
}

/// Events that the engine counts by itself, from the launch on.
struct EngineCounts {
    accesses: u64,
    misses: u64,
    write_backs: u64,
    conflicts: u64,
    flit_hops: u64,
}

impl EngineCounts {
    fn of(engine: &Emulator) -> EngineCounts {
        let memory = engine.memory();
        EngineCounts {
            accesses: memory.accesses,
            misses: memory.misses(),
            write_backs: memory.write_backs(),
            conflicts: memory.conflicts,
            flit_hops: engine.network_usage().map_or(0, |usage| usage.flit_hops),
        }
    }
}

impl Observer {
    /// Returns an observer that counts from `first_cycle` on, which lies in `turn`.
    pub fn new(
        executable: Arc<Executable>,
        turn: Turn,
        first_cycle: u64,
        plan: WindowPlan,
    ) -> Observer {
        let mut observer = Observer {
            observation: Observation::new(&executable, first_cycle),
            trace: None,
            lead_ups: None,
            executable,
            turn,
            open: OpenCounts::default(),
            plan,
            window: 0..0,
            window_firings: 0,
            next_cycle: first_cycle,
            samples: SecondaryMap::new(),
        };
        observer.observation.windows_from = plan.from;
        if first_cycle == 0 {
            let bits = observer.executable.first().configuration_bits;
            observer.observation.first_configuration_bits = bits;
        }
        observer.begin(turn);
        observer
    }

    /// Runs and counts the cycles of `turn` before `until`. Like [`Emulator::run`], it returns
    /// whether the engine can go no further.
    pub fn run(&mut self, engine: &mut Emulator, turn: Turn, until: u64) -> bool {
        self.follow(turn);
        // After a roll-back, the cycles that were counted already run again unobserved.
        let mut is_over = engine.run(until.min(self.next_cycle));
        let before = EngineCounts::of(engine);
        let mut steps_until = 0;
        while !is_over && engine.cycle() < until {
            if engine.cycle() < steps_until {
                is_over = self.step(engine);
            } else {
                if !self.run_span(engine, until) {
                    steps_until = engine.cycle() + STEPS_AFTER_EARLY_END;
                }
                is_over = engine.run(engine.cycle());
            }
            if let Some(lead_ups) = &mut self.lead_ups {
                lead_ups.keep_for(engine.faults());
            }
        }
        let after = EngineCounts::of(engine);
        self.observation.accesses += after.accesses - before.accesses;
        self.observation.misses += after.misses - before.misses;
        self.observation.write_backs += after.write_backs - before.write_backs;
        self.observation.conflicts += after.conflicts - before.conflicts;
        self.observation.flit_hops += after.flit_hops - before.flit_hops;
        is_over
    }

    /// Lets the engine run and count some cycles before `until`. Returns whether it has run all
    /// that it was asked to.
    fn run_span(&mut self, engine: &mut Emulator, until: u64) -> bool {
        let start = engine.cycle();
        let is_in_window = self.window.contains(&start) && self.window_firings < self.plan.firings;
        let keeps_all = is_in_window || self.trace.is_some();
        let mut end = if keeps_all {
            until.min(start + KEPT_SPAN_CYCLES)
        } else {
            until
        };
        for boundary in [self.turn.configured_at, self.window.start, self.window.end] {
            if boundary > start {
                end = end.min(boundary);
            }
        }
        let lead_up = self.lead_ups.as_ref().map_or(0, |it| it.length);
        let kept_cycles = if keeps_all { end - start } else { lead_up };

        let kept = engine.run_counting(end, self.ledger(start), kept_cycles as usize);
        let reached = engine.cycle();
        if reached > start {
            self.count_time(start..reached);
        }
        for (cycle, firings) in (reached - kept.len() as u64..).zip(kept) {
            self.keep_cycles(cycle..cycle + 1, firings.into());
        }
        reached == end
    }

    /// Runs and counts one cycle, and returns whether the engine can go no further.
    fn step(&mut self, engine: &mut Emulator) -> bool {
        let cycle = engine.cycle();
        let mut samples = std::mem::take(&mut self.samples);
        let is_over = engine.step(&mut samples, self.ledger(cycle));
        self.samples = samples;
        // The clock stays where it is if the run was over before this cycle.
        if engine.cycle() > cycle {
            self.count_time(cycle..cycle + 1);
            self.keep_firings(cycle);
        }
        is_over
    }

    /// Returns the ledger for the cycles from `start` on.
    fn ledger(&mut self, start: u64) -> Ledger<'_> {
        let observed = &mut self.observation.phases[self.turn.phase];
        Ledger {
            graph: &self.executable.phases[self.turn.phase].graph,
            is_configuring: start < self.turn.configured_at,
            open: &mut self.open,
            nodes: &mut observed.nodes,
            loops: &mut observed.loops,
            hosts: &observed.hosts,
            source_working: &mut self.observation.source_working,
            flows: &mut observed.flows,
        }
    }

    /// Counts the cycles before `until` that a node of a cluster is about to skip, because it has
    /// nothing to do but wait for the interconnect.
    pub fn count_idle_cycles(&mut self, engine: &mut Emulator, turn: Turn, until: u64) {
        let start = engine.cycle();
        if start >= until || start < self.next_cycle {
            return;
        }
        self.follow(turn);
        let mut samples = SecondaryMap::new();
        engine.observe_without_running(&mut samples);
        let configured_at = self.turn.configured_at.clamp(start, until);
        for cycles in [start..configured_at, configured_at..until] {
            if !cycles.is_empty() {
                let (start, length) = (cycles.start, cycles.end - cycles.start);
                self.ledger(start)
                    .count(&samples, Stretch { start, length });
                self.count_time(cycles.clone());
                self.keep_cycles(cycles, Arc::default());
            }
        }
    }

    /// Begins `turn`, unless it has begun already. A roll-back may go through earlier turns again.
    fn follow(&mut self, turn: Turn) {
        if turn.start > self.turn.start {
            let exit = self.executable.exit(self.turn.phase);
            let bits_out = exit.map_or(0, |exit| exit.read_out_bits);
            let bits_in = self.executable.phases[turn.phase].configuration_bits;
            self.observation.reconfiguration_bits += bits_out + bits_in;
            self.begin(turn);
        }
    }

    fn begin(&mut self, turn: Turn) {
        self.turn = turn;
        self.samples.clear();
        if let Some(lead_ups) = &mut self.lead_ups {
            lead_ups.restart(self.next_cycle);
        }
        self.observed().runs += 1;
        self.open = OpenCounts::default();
        self.open_window();
    }

    /// Chooses the cycles of this turn to keep. There are none if its phase has a window already.
    fn open_window(&mut self) {
        let usual_start = self.turn.configured_at.saturating_sub(self.plan.lead);
        let from = self.plan.from.filter(|&from| from >= self.turn.start);
        let start = from.unwrap_or(usual_start).max(self.next_cycle);
        self.window = 0..0;
        self.window_firings = 0;
        let window = &mut self.observation.phases[self.turn.phase].window;
        if window.cycles.is_empty() {
            window.start = start;
            self.window = start..start.saturating_add(self.plan.cycles);
        }
    }

    fn observed(&mut self) -> &mut PhaseObservation {
        &mut self.observation.phases[self.turn.phase]
    }

    /// Adds `cycles` to the time of the phase. They lie on one side of the end of configuration.
    fn count_time(&mut self, cycles: Range<u64>) {
        let phase = self.turn.phase;
        let length = cycles.end - cycles.start;
        let is_configuring = cycles.start < self.turn.configured_at;
        let time = PhaseTime::of(length, is_configuring);
        let observation = &mut self.observation;
        observation.phases[phase].time.add(time);
        observation.timeline.add(phase, length, is_configuring);
        observation.cycles += length;
        if self.turn.start > 0 {
            observation.reconfiguring += time.configuring;
        }
        self.next_cycle = cycles.end;
    }

    /// Adds the firings of `cycle` to the trace, the window and the lead-ups that want them.
    fn keep_firings(&mut self, cycle: u64) {
        if !self.window.contains(&cycle) && self.trace.is_none() && self.lead_ups.is_none() {
            return;
        }
        let firings = self.samples.iter().filter_map(|(node, it)| it.firing(node));
        self.keep_cycles(cycle..cycle + 1, firings.collect());
    }

    /// Adds `cycles`, each of which had these firings, to the trace, the window and the lead-ups.
    fn keep_cycles(&mut self, cycles: Range<u64>, firings: Arc<[Firing]>) {
        let is_configuring = cycles.start < self.turn.configured_at;
        if let Some(trace) = &mut self.trace {
            trace.push(TracedCycle {
                cycle: cycles.start,
                phase: self.turn.phase,
                is_configuring,
                firings: Arc::clone(&firings),
            });
        }
        for _ in cycles.start.max(self.window.start)..cycles.end.min(self.window.end) {
            if self.window_firings < self.plan.firings {
                self.window_firings += firings.len();
                self.observed().window.cycles.push(Arc::clone(&firings));
            }
        }
        if let Some(lead_ups) = &mut self.lead_ups {
            lead_ups.add(cycles, &firings);
        }
    }
}
