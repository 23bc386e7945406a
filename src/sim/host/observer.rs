//! An observed run: what each operator and each loop did with its cycles.
//!
//! Invariant: observing changes no cycle and no value, and each cycle is counted once, though a roll-back runs it
//! again. Only the window and the trace grow with the run.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::Context;
use crate::machine::graph::{Graph, Loop, Node};
use crate::machine::operator::MAX_OUTPUTS;
use crate::sim::emulator::{Emulator, OperatorCycle, Status, Wait};

/// All counts are of the observed cycles alone.
#[derive(Default)]
pub struct Observation {
    pub cycles: u64,
    pub nodes: SecondaryMap<Node, Usage>,
    pub loops: SecondaryMap<Loop, LoopUsage>,
    pub accesses: u64,
    pub misses: u64,
    pub conflicts: u64,
    /// One for each link between tiles that a flit crossed.
    pub flit_hops: u64,
    pub window_start: u64,
    /// One list for each cycle of the window that has run.
    pub window: Vec<Vec<Firing>>,
}

#[derive(Clone, Default)]
pub struct Usage {
    pub firings: u64,
    /// Cycles in which it lacked a token.
    pub starved: u64,
    /// Cycles in which it lacked room.
    pub blocked: u64,
    /// Firings that sent or took a true go, took a true control, or issued an element of a stream.
    pub iterations: u64,
    /// Tokens on each connected output.
    pub sent: [u64; MAX_OUTPUTS],
    /// Cycles in which it asked for an access in vain.
    pub refused: u64,
    /// Cycles by which misses put off its replies.
    pub miss_delay: u64,
    /// The cycles between its firings in which its loop worked, by what it waited for last. `None` is itself.
    pub delays: Vec<(Option<Wait>, u64)>,
}

/// A loop works in a cycle if an operator in it, at any depth, fires or has a token or an access on its way.
#[derive(Clone, Default)]
pub struct LoopUsage {
    pub working: u64,
    /// The first of the graph's loops that are copies of the same source loop.
    pub first_copy: Option<Loop>,
    /// For a first copy, the cycles in which any copy worked.
    pub any_working: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Firing {
    pub node: Node,
    /// On its connected outputs. A memory operator sends when its access is granted.
    pub sent: [Option<u64>; MAX_OUTPUTS],
    /// It did not fire in this cycle: it only sent for an access that had to wait.
    pub is_late: bool,
}

#[derive(Default)]
pub(super) struct Observer {
    observation: Observation,
    window: Range<u64>,
    trace: Option<Vec<(u64, Firing)>>,
    /// The first cycle that is not yet counted.
    next_cycle: u64,
    looks: SecondaryMap<Node, OperatorCycle>,
    /// What each operator waited for last, and for how long it has waited.
    waiting: SecondaryMap<Node, (Option<Wait>, u64)>,
    works_until: SecondaryMap<Loop, u64>,
    any_works_until: SecondaryMap<Loop, u64>,
}

impl Context {
    /// Observes the run from now on, in the interpreter, and keeps the firings of the cycles in `window`.
    pub fn observe(&mut self, window: Range<u64>) {
        let (next_cycle, loops) = (self.cycle(), find_copies(&self.circuit.graph));
        let observation = Observation {
            window_start: window.start.max(next_cycle),
            loops,
            ..Observation::default()
        };
        self.observer = Some(Box::new(Observer {
            observation,
            window,
            next_cycle,
            ..Observer::default()
        }));
    }

    pub fn observation(&self) -> Option<&Observation> {
        self.observer.as_ref().map(|observer| &observer.observation)
    }

    /// Has an observed run keep every firing for [`Context::take_trace`], or stop that.
    pub fn keep_trace(&mut self, keeps: bool) {
        self.observer
            .iter_mut()
            .for_each(|observer| observer.trace = keeps.then(Vec::new));
    }

    /// The firings since the last call, each with its cycle, in order.
    pub fn take_trace(&mut self) -> Vec<(u64, Firing)> {
        self.observer
            .as_mut()
            .and_then(|observer| observer.trace.as_mut())
            .map(std::mem::take)
            .unwrap_or_default()
    }
}

/// Loops of the standard library all have their call's span, so their depth tells them apart.
fn find_copies(graph: &Graph) -> SecondaryMap<Loop, LoopUsage> {
    let (mut loops, mut firsts) = (SecondaryMap::<Loop, LoopUsage>::new(), FxHashMap::default());
    let mut depths: SecondaryMap<Loop, u32> = SecondaryMap::new();
    for (this, data) in &graph.loops {
        let same_call = data
            .parent
            .filter(|&parent| graph.loops[parent].span == data.span);
        depths[this] = same_call.map_or(0, |parent| depths[parent] + 1);
        loops[this].first_copy = Some(*firsts.entry((data.span, depths[this])).or_insert(this));
    }
    loops
}

impl Observer {
    /// As [`Emulator::run`].
    pub(super) fn run(&mut self, engine: &mut Emulator, graph: &Graph, until: u64) -> bool {
        let events = |engine: &Emulator| {
            let memory = engine.memory();
            let flit_hops = engine.network_usage().map_or(0, |usage| usage.flit_hops);
            [
                memory.accesses,
                memory.misses(),
                memory.conflicts,
                flit_hops,
            ]
        };
        let mut is_over = engine.run(until.min(self.next_cycle));
        let before = events(engine);
        while !is_over && engine.cycle() < until {
            let cycle = engine.cycle();
            is_over = engine.step(&mut self.looks);
            if engine.cycle() > cycle {
                self.count_loops(graph, cycle, 1);
                self.count_operators(graph, cycle, 1);
                self.keep_firings(cycle);
                self.observation.cycles += 1;
                self.next_cycle = cycle + 1;
            }
        }
        let after = events(engine);
        self.observation.accesses += after[0] - before[0];
        self.observation.misses += after[1] - before[1];
        self.observation.conflicts += after[2] - before[2];
        self.observation.flit_hops += after[3] - before[3];
        is_over
    }

    /// Counts the cycles before `until` in which an engine stands still, waiting for its cluster.
    pub(super) fn stand_still(&mut self, engine: &mut Emulator, graph: &Graph, until: u64) {
        let cycle = engine.cycle();
        if cycle >= until || cycle < self.next_cycle {
            return;
        }
        engine.observe_without_running(&mut self.looks);
        self.count_loops(graph, cycle, until - cycle);
        self.count_operators(graph, cycle, until - cycle);
        let in_window = until
            .min(self.window.end)
            .saturating_sub(cycle.max(self.window.start));
        self.observation
            .window
            .extend((0..in_window).map(|_| Vec::new()));
        self.observation.cycles += until - cycle;
        self.next_cycle = until;
    }

    /// Counts `times` cycles that are all like this one.
    fn count_loops(&mut self, graph: &Graph, cycle: u64, times: u64) {
        let extend = |until: &mut u64, to: u64| *until = to.max(*until);
        for (node, data) in &graph.nodes {
            if let Some(inside) = data.debug.inside {
                extend(&mut self.works_until[inside], self.looks[node].works_until);
            }
        }
        // Children come after their parents, and copies after the first.
        for (this, data) in graph.loops.iter().rev() {
            let (until, usage) = (self.works_until[this], &mut self.observation.loops[this]);
            data.parent
                .into_iter()
                .for_each(|parent| extend(&mut self.works_until[parent], until));
            extend(
                &mut self.any_works_until[usage.first_copy.unwrap_or(this)],
                until,
            );
            usage.working += times * u64::from(until > cycle);
            usage.any_working += times * u64::from(self.any_works_until[this] > cycle);
        }
    }

    fn count_operators(&mut self, graph: &Graph, cycle: u64, times: u64) {
        for (node, data) in &graph.nodes {
            let (look, usage) = (&self.looks[node], &mut self.observation.nodes[node]);
            let (cause, waited) = &mut self.waiting[node];
            let works = times
                * u64::from(
                    data.debug
                        .inside
                        .is_some_and(|inside| self.works_until[inside] > cycle),
                );
            usage.refused += times * u64::from(look.is_refused);
            usage.miss_delay += look.miss_delay;
            usage
                .sent
                .iter_mut()
                .zip(look.sent)
                .for_each(|(count, sent)| *count += u64::from(sent.is_some()));
            match look.status {
                Status::Fires => {
                    usage.firings += 1;
                    usage.iterations += u64::from(look.iterates);
                    match usage.delays.iter_mut().find(|(known, _)| known == cause) {
                        Some((_, cycles)) => *cycles += *waited,
                        None => usage.delays.push((*cause, *waited)),
                    }
                    *waited = 0;
                }
                Status::Waits(wait) => {
                    *(if let Wait::Token(_) = wait {
                        &mut usage.starved
                    } else {
                        &mut usage.blocked
                    }) += times;
                    (*cause, *waited) = (Some(wait), *waited + works);
                }
                Status::Busy => (*cause, *waited) = (None, *waited + works),
                Status::Idle => {}
            }
        }
    }

    fn keep_firings(&mut self, cycle: u64) {
        let firings = self.looks.iter().filter_map(|(node, look)| {
            let is_late = look.status != Status::Fires;
            (!is_late || look.sent.iter().any(Option::is_some)).then_some(Firing {
                node,
                sent: look.sent,
                is_late,
            })
        });
        let in_window = self.window.contains(&cycle);
        if in_window || self.trace.is_some() {
            let firings: Vec<Firing> = firings.collect();
            self.trace
                .iter_mut()
                .for_each(|trace| trace.extend(firings.iter().map(|&firing| (cycle, firing))));
            self.observation.window.extend(in_window.then_some(firings));
        }
    }
}
