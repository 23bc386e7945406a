//! Steps the interpreter one cycle at a time, and adds what it did to an [`Observation`].
//!
//! Invariants: observing changes no cycle and no value, and each cycle is counted once, even if a
//! roll-back runs it again. Only the window and the trace grow with the length of the run.
//! `observing_changes_nothing` in `tests/profile.rs` checks the first two.

use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::{PrimaryMap, SecondaryMap};

use super::lead_up::LeadUps;
use super::observation::{Firing, Observation, Stall, TracedFiring, Usage, Window};
use crate::base::source::SourceLoop;
use crate::machine::config::Circuit;
use crate::machine::graph::{Graph, Loop, Node, SourceMap};
use crate::sim::emulator::{Emulator, OperatorCycle, Status, Wait};

#[derive(Default)]
pub struct Observer {
    pub observation: Observation,
    /// The firings that have not been taken yet. It is `None` unless a trace was asked for.
    pub trace: Option<Vec<TracedFiring>>,
    /// It is `None` unless the cycles before a fault were asked for.
    pub lead_ups: Option<LeadUps>,
    /// The cycles whose firings are kept in the observation.
    window: Range<u64>,
    /// The first cycle that has not been counted.
    next_cycle: u64,
    /// What each operator did in the cycle that is being counted.
    samples: SecondaryMap<Node, OperatorCycle>,
    /// The firings of that cycle. It is a field only so that its allocation is reused.
    firings: Vec<Firing>,
    /// Each operator's stall since its last firing. Its cause is settled only at the next firing.
    open_stalls: SecondaryMap<Node, Stall>,
    /// Each operator's starved cycles since its last firing. They count only if it fires again.
    open_starvation: SecondaryMap<Node, u64>,
    /// For each loop, the cycle in which all the work that it has started so far is done.
    working_until: SecondaryMap<Loop, u64>,
    /// For each loop, the latest `working_until` of the loops inside it.
    inner_working_until: SecondaryMap<Loop, u64>,
    /// Whether each operator's last firing belonged to an iteration.
    is_in_run: SecondaryMap<Node, bool>,
    /// For each loop of the source, its `SourceMap::hosts`.
    hosts: PrimaryMap<SourceLoop, Vec<Loop>>,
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
    /// Returns an observer that counts from `first_cycle` on, and keeps the firings in `window`.
    pub fn new(circuit: &Circuit, first_cycle: u64, window: Range<u64>) -> Observer {
        let graph = &circuit.graph;
        let source_map = circuit.source_map.clone();
        let source_map = source_map.unwrap_or_else(|| SourceMap::infer(graph));
        let sources = source_map.loops.keys();
        let hosts = sources.map(|id| source_map.hosts(graph, id)).collect();
        let observation = Observation {
            first_cycle,
            window: Window {
                start: window.start.max(first_cycle),
                cycles: Vec::new(),
            },
            source_map,
            ..Observation::default()
        };
        Observer {
            observation,
            window,
            next_cycle: first_cycle,
            hosts,
            ..Observer::default()
        }
    }

    /// Starts afresh with the circuit that is on the fabric from `cycle` on.
    pub fn enter_phase(&mut self, circuit: &Circuit, cycle: u64) {
        *self = Observer::new(circuit, cycle.max(self.next_cycle), self.window.clone());
    }

    /// Runs and counts the cycles before `until`. Like [`Emulator::run`], it returns whether the
    /// run is over.
    pub fn run(&mut self, engine: &mut Emulator, graph: &Graph, until: u64) -> bool {
        // After a roll-back, the cycles that were counted already run again unobserved.
        let mut is_over = engine.run(until.min(self.next_cycle));
        let before = EngineCounts::of(engine);
        while !is_over && engine.cycle() < until {
            let cycle = engine.cycle();
            let flows = &mut self.observation.flows;
            is_over = engine.step(&mut self.samples, |link, flow| {
                flows.entry(link).or_default().insert(flow);
            });
            // The clock stays where it is if the run was over before this cycle.
            if engine.cycle() > cycle {
                self.count(graph, cycle..cycle + 1);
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
    pub fn count_idle_cycles(&mut self, engine: &mut Emulator, graph: &Graph, until: u64) {
        let start = engine.cycle();
        if start >= until || start < self.next_cycle {
            return;
        }
        engine.observe_without_running(&mut self.samples);
        self.count(graph, start..until);
        self.keep_cycles(start..until, Arc::default());
    }

    /// Counts `cycles`, in each of which the operators did what `self.samples` says.
    fn count(&mut self, graph: &Graph, cycles: Range<u64>) {
        let length = cycles.end - cycles.start;
        // The loops go first, because an operator stalls only while its loop is working.
        self.count_loops(graph, cycles.start, length);
        self.count_operators(graph, cycles.start, length);
        self.observation.cycles += length;
        self.next_cycle = cycles.end;
    }

    /// Counts `length` cycles for each loop that is working in `cycle`.
    fn count_loops(&mut self, graph: &Graph, cycle: u64, length: u64) {
        let extend = |until: &mut u64, to: u64| *until = to.max(*until);
        for (node, data) in &graph.nodes {
            if let Some(inside) = data.debug.inside {
                let until = self.samples[node].works_until;
                extend(&mut self.working_until[inside], until);
            }
        }
        // A loop comes after its parent. So, going backwards, each loop has heard from all its
        // children before it is counted.
        for (id, data) in graph.loops.iter().rev() {
            let until = self.working_until[id];
            if let Some(parent) = data.parent {
                extend(&mut self.working_until[parent], until);
                extend(&mut self.inner_working_until[parent], until);
            }
            let usage = &mut self.observation.loops[id];
            if self.inner_working_until[id] > cycle {
                usage.inner_working += length;
            }
            if until > cycle {
                usage.working += length;
            }
        }
        for (source, hosts) in &self.hosts {
            if hosts.iter().any(|&host| self.working_until[host] > cycle) {
                self.observation.source_working[source] += length;
            }
        }
    }

    /// Counts `length` cycles from `cycle` on for each operator. If `length` is more than 1, the
    /// engine is idle, so no operator fires or sends.
    fn count_operators(&mut self, graph: &Graph, cycle: u64, length: u64) {
        for (node, data) in &graph.nodes {
            let sample = &self.samples[node];
            let usage = &mut self.observation.nodes[node];
            if sample.is_refused {
                usage.refused += length;
            }
            usage.accesses += sample.accesses;
            usage.miss_delay += sample.miss_delay;
            usage.adder_delay += sample.adder_delay;
            for (count, token) in usage.sent.iter_mut().zip(sample.sent) {
                *count += u64::from(token.is_some());
            }

            let stall = &mut self.open_stalls[node];
            let stalled_cycles = match data.debug.inside {
                Some(inside) if self.working_until[inside] > cycle => length,
                _ => 0,
            };
            let loop_has_started = |inside: Loop| self.working_until[inside] > 0;
            let has_started = usage.firings > 0 || data.debug.inside.is_some_and(loop_has_started);
            match sample.status {
                Status::Fires => {
                    usage.starved += std::mem::take(&mut self.open_starvation[node]);
                    usage.firings += 1;
                    usage.iterations += u64::from(sample.iterates);
                    if std::mem::replace(&mut self.is_in_run[node], sample.iterates) {
                        usage.cycles_in_runs += stall.cycles + 1;
                    }
                    add_stall(usage, *stall);
                    stall.cycles = 0;
                    stall.idle_cycles = 0;
                }
                Status::Waits(wait) => {
                    match wait {
                        Wait::Token(_) if has_started => self.open_starvation[node] += length,
                        Wait::Token(_) => {}
                        Wait::FreeSlot(_) => usage.blocked += length,
                    }
                    stall.cause = Some(wait);
                    stall.cycles += stalled_cycles;
                    stall.idle_cycles += length - stalled_cycles;
                }
                Status::Busy => {
                    stall.cause = None;
                    stall.cycles += stalled_cycles;
                }
                Status::Idle => {}
            }
        }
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
        if let Some(trace) = &mut self.trace {
            trace.extend(firings.iter().map(|&firing| TracedFiring { cycle, firing }));
        }
        let shared = Arc::from(firings.as_slice());
        self.keep_cycles(cycle..cycle + 1, shared);
    }

    /// Adds `cycles`, each of which had these firings, to the window and the lead-ups.
    fn keep_cycles(&mut self, cycles: Range<u64>, firings: Arc<[Firing]>) {
        for _ in cycles.start.max(self.window.start)..cycles.end.min(self.window.end) {
            self.observation.window.cycles.push(Arc::clone(&firings));
        }
        if let Some(lead_ups) = &mut self.lead_ups {
            lead_ups.add(cycles, &firings);
        }
    }
}

/// Adds a stall that has ended to the operator's total for its cause.
fn add_stall(usage: &mut Usage, stall: Stall) {
    let mut totals = usage.stalls.iter_mut();
    match totals.find(|total| total.cause == stall.cause) {
        Some(total) => {
            total.cycles += stall.cycles;
            total.idle_cycles += stall.idle_cycles;
        }
        None => usage.stalls.push(stall),
    }
}
