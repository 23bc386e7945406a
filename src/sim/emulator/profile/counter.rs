//! Counts how the operators and the loops of one phase spend their cycles.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::SecondaryMap;

use super::queue_usage::CountedReasons;
use super::sample::{OperatorCycle, Status, Wait};
use super::usage::{LoopUsage, Stall, Usage};
use crate::base::source::SourceLoop;
use crate::machine::graph::{Graph, Loop, Node};
use crate::machine::network::Network;
use crate::sim::emulator::tiles::{Flow, Message};

/// Consecutive cycles that are all alike.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub start: u64,
    pub length: u64,
}

/// What an operator has done since its last firing. That counts only if it fires again.
#[derive(Clone, Default)]
pub struct OpenGap {
    /// The cause is settled only at the next firing.
    pub stall: Stall,
    pub starved: u64,
    pub has_fired: bool,
    /// Whether its last firing belonged to an iteration.
    pub is_in_run: bool,
    counted_reasons: CountedReasons,
}

impl OpenGap {
    /// Moves its counts into `usage`, because the operator fires. `was_in_run` says whether the
    /// firing before the gap belonged to an iteration.
    pub fn settle(&mut self, usage: &mut Usage, was_in_run: bool) {
        usage.starved += std::mem::take(&mut self.starved);
        if was_in_run {
            usage.cycles_in_runs += self.stall.cycles;
        }
        usage.add_stall(std::mem::take(&mut self.stall));
        self.has_fired = true;
    }
}

/// What is not settled yet. It serves one turn of a phase, since the operators start afresh in
/// each.
#[derive(Default)]
pub struct OpenCounts {
    pub operators: SecondaryMap<Node, OpenGap>,
    /// For each loop, the cycle in which all the work that it has started so far is done.
    pub working_until: SecondaryMap<Loop, u64>,
    /// For each loop, the latest `working_until` of the loops inside it.
    inner_working_until: SecondaryMap<Loop, u64>,
}

impl OpenCounts {
    /// Whether an operator has fired, or its loop has worked.
    pub fn has_work(&self, node: Node, inside: Option<Loop>) -> bool {
        self.operators[node].has_fired || inside.is_some_and(|it| self.working_until[it] > 0)
    }
}

/// All that the cycles of one phase are counted in. Those cycles must lie on one side of the end of
/// its configuration.
pub struct Ledger<'a> {
    pub graph: &'a Graph,
    pub is_configuring: bool,
    pub open: &'a mut OpenCounts,
    pub nodes: &'a mut SecondaryMap<Node, Usage>,
    pub loops: &'a mut SecondaryMap<Loop, LoopUsage>,
    /// The loops of the graph that stand for each loop of the source.
    pub hosts: &'a BTreeMap<SourceLoop, Vec<Loop>>,
    /// For each loop of the source, the cycles in which any of those was working.
    pub source_working: &'a mut SecondaryMap<SourceLoop, u64>,
    /// For the number of each link between tiles, the flows that have used it.
    pub flows: &'a mut BTreeMap<u32, BTreeSet<Flow>>,
}

impl Ledger<'_> {
    /// Counts a stretch in each cycle of which the operators did what `samples` says. If it has
    /// several cycles, no operator may fire or send in them.
    pub fn count(&mut self, samples: &SecondaryMap<Node, OperatorCycle>, stretch: Stretch) {
        // The loops go first, because an operator stalls only while its loop is working.
        for (node, data) in &self.graph.nodes {
            if let Some(inside) = data.debug.inside {
                self.work_until(inside, samples[node].works_until);
            }
        }
        self.count_loops(stretch);
        for (node, data) in &self.graph.nodes {
            self.count_port(node, &samples[node], stretch.length);
            self.count_status(node, data.debug.inside, &samples[node], stretch);
        }
    }

    /// Notes that a loop works until `cycle` at least, and so do the loops around it.
    pub fn work_until(&mut self, id: Loop, cycle: u64) {
        let mut inner = id;
        while self.open.working_until[inner] < cycle {
            self.open.working_until[inner] = cycle;
            let Some(parent) = self.graph.loops[inner].parent else {
                return;
            };
            let inner_until = &mut self.open.inner_working_until[parent];
            *inner_until = cycle.max(*inner_until);
            inner = parent;
        }
    }

    /// The loops that work in the first cycle of the stretch must work in all of it.
    pub fn count_loops(&mut self, Stretch { start, length }: Stretch) {
        for id in self.graph.loops.keys() {
            let usage = &mut self.loops[id];
            if self.open.inner_working_until[id] > start {
                usage.inner_working += length;
            }
            if self.open.working_until[id] > start {
                usage.working += length;
                if self.is_configuring {
                    usage.while_configuring += length;
                }
            }
        }
        for (&source, hosts) in self.hosts {
            if hosts.iter().any(|&it| self.open.working_until[it] > start) {
                self.source_working[source] += length;
            }
        }
    }

    /// Counts an operator's accesses, and the tokens that it has sent, in each of `length` cycles.
    #[inline(always)]
    pub fn count_port(&mut self, node: Node, sample: &OperatorCycle, length: u64) {
        let usage = &mut self.nodes[node];
        usage.refused += if sample.is_refused { length } else { 0 };
        usage.accesses += sample.accesses;
        usage.miss_delay += sample.miss_delay;
        usage.adder_delay += sample.adder_delay;
        if let Some(verdict) = sample.queued {
            let counted = &mut self.open.operators[node].counted_reasons;
            usage.queued.count(verdict, length, counted);
        }
        for (count, token) in usage.sent.iter_mut().zip(sample.sent) {
            *count += u64::from(token.is_some());
        }
    }

    fn count_status(
        &mut self,
        node: Node,
        inside: Option<Loop>,
        sample: &OperatorCycle,
        stretch: Stretch,
    ) {
        let is_working = inside.is_some_and(|it| self.open.working_until[it] > stretch.start);
        let has_work = self.open.has_work(node, inside);
        let usage = &mut self.nodes[node];
        let gap = &mut self.open.operators[node];
        gap.stall.cause = match sample.status {
            Status::Idle => return,
            Status::Fires => return count_firing(sample, usage, gap),
            Status::Busy => None,
            Status::Waits(wait) => Some(wait),
        };
        match gap.stall.cause {
            Some(Wait::Token(_)) if has_work => gap.starved += stretch.length,
            Some(Wait::FreeSlot(_)) => usage.blocked += stretch.length,
            Some(Wait::Token(_)) | None => {}
        }
        if is_working {
            gap.stall.cycles += stretch.length;
        } else {
            gap.stall.idle_cycles += stretch.length;
        }
    }

    /// Notes the flits of the network's last step, unless it has taken no step since
    /// `steps_before`.
    pub fn note_flits(&mut self, network: &Network<Message>, steps_before: u64) {
        if network.now() == steps_before {
            return;
        }
        for flit in network.flits_just_sent() {
            self.flows.entry(flit.link).or_default().insert(Flow {
                owner: flit.payload.owner(),
                source_tile: flit.source,
                destination_tile: flit.destination,
            });
        }
    }
}

fn count_firing(sample: &OperatorCycle, usage: &mut Usage, gap: &mut OpenGap) {
    usage.firings += 1;
    usage.iterations += u64::from(sample.iterates);
    usage.in_vain += sample.in_vain;
    let was_in_run = std::mem::replace(&mut gap.is_in_run, sample.iterates);
    usage.cycles_in_runs += u64::from(was_in_run);
    gap.settle(usage, was_in_run);
}
