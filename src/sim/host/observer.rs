//! Steps the interpreter one cycle at a time, and adds what it did to an [`Observation`].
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
use super::observation::{Firing, Observation, PhaseObservation, TracedCycle};
use super::timeline::PhaseTime;
use super::usage_counter::{Stretch, UsageCounter};
use crate::machine::config::Executable;
use crate::machine::graph::{Loop, Node, Phase};
use crate::sim::emulator::{Emulator, OperatorCycle, Status};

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
    counter: UsageCounter,
    plan: WindowPlan,
    /// The cycles of this turn whose firings are kept in its phase's window.
    window: Range<u64>,
    /// The firings that the window holds.
    window_firings: usize,
    /// The first cycle that has not been counted.
    next_cycle: u64,
    /// What each operator did in the cycle that is being counted.
    samples: SecondaryMap<Node, OperatorCycle>,
    /// The firings of that cycle. It is a field only so that its allocation is reused.
    firings: Vec<Firing>,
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
            counter: UsageCounter::default(),
            plan,
            window: 0..0,
            window_firings: 0,
            next_cycle: first_cycle,
            samples: SecondaryMap::new(),
            firings: Vec::new(),
        };
        observer.observation.windows_from = plan.from;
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
        while !is_over && engine.cycle() < until {
            let cycle = engine.cycle();
            let flows = &mut self.observation.phases[turn.phase].flows;
            is_over = engine.step(&mut self.samples, |link, flow| {
                flows.entry(link).or_default().insert(flow);
            });
            // The clock stays where it is if the run was over before this cycle.
            if engine.cycle() > cycle {
                self.count(cycle..cycle + 1);
                self.keep_firings(cycle);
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

    /// Counts the cycles before `until` that a node of a cluster is about to skip, because it has
    /// nothing to do but wait for the interconnect.
    pub fn count_idle_cycles(&mut self, engine: &mut Emulator, turn: Turn, until: u64) {
        let start = engine.cycle();
        if start >= until || start < self.next_cycle {
            return;
        }
        self.follow(turn);
        engine.observe_without_running(&mut self.samples);
        let configured_at = self.turn.configured_at.clamp(start, until);
        for cycles in [start..configured_at, configured_at..until] {
            if !cycles.is_empty() {
                self.count(cycles.clone());
                self.keep_cycles(cycles, Arc::default());
            }
        }
    }

    /// Begins `turn`, unless it has begun already. A roll-back may go through earlier turns again.
    fn follow(&mut self, turn: Turn) {
        if turn.start > self.turn.start {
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
        self.counter = UsageCounter::default();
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

    /// Counts `cycles`, in each of which the operators did what `self.samples` says. They lie on
    /// one side of the end of configuration.
    fn count(&mut self, cycles: Range<u64>) {
        let phase = self.turn.phase;
        let stretch = Stretch {
            start: cycles.start,
            length: cycles.end - cycles.start,
            is_configuring: cycles.start < self.turn.configured_at,
        };
        let graph = &self.executable.phases[phase].graph;
        let observation = &mut self.observation;
        let observed = &mut observation.phases[phase];
        self.counter.count(graph, &self.samples, stretch, observed);
        let is_working = |&host: &Loop| self.counter.is_working(host, stretch.start);
        for (&source, hosts) in &observed.hosts {
            if hosts.iter().any(is_working) {
                observation.source_working[source] += stretch.length;
            }
        }

        let time = PhaseTime::of(stretch.length, stretch.is_configuring);
        observation.phases[phase].time.add(time);
        observation
            .timeline
            .add(phase, stretch.length, stretch.is_configuring);
        observation.cycles += stretch.length;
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
        let firings = &mut self.firings;
        firings.clear();
        for (node, sample) in self.samples.iter() {
            let fires = sample.status == Status::Fires;
            if fires || sample.sent.iter().any(Option::is_some) {
                firings.push(Firing {
                    node,
                    sent: sample.sent,
                    is_late: !fires,
                });
            }
        }
        let shared = Arc::from(firings.as_slice());
        self.keep_cycles(cycle..cycle + 1, shared);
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
