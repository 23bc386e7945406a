//! Finds what keeps one loop of the graph from starting an iteration in every cycle.
//!
//! The loop's *lost cycles* are those in which it was working, less the firings of its busiest
//! operator. The limit is the first of these that applies:
//!
//! 1. Nothing, if few cycles are lost.
//! 2. An inner loop, if the inner loops work for half of this loop's time.
//! 3. The cluster, if calls wait for half of the lost cycles.
//!
//! Otherwise this is a critical-path analysis on measured stalls. Each operator points at the one
//! that it waited for longest, which makes a wait-for graph. Following that from the operator that
//! stalled most leads into a *ring* (a cycle of that graph) that sets the pace, or else ends at an
//! operator that hardly waits. Then the limit is:
//!
//! 4. Float atomics, conflicts or cache misses, if those on the ring or the path make up half of
//!    the lost cycles.
//! 5. The ring itself: a full queue, a port's accesses in flight, memory order, or a recurrence.
//! 6. Latency, if there is no ring: the loop ends before its pipeline is full.
//!
//! The answer is a heuristic, and names only the main limit. `tests/profile.rs` has examples.

use std::cmp::Reverse;

use super::wording::{at_line, operator_name, short_list};
use crate::machine::config::Circuit;
use crate::machine::graph::{Loop, Node, Sink};
use crate::machine::operator::{Operator, Width, memory_port};
use crate::sim::emulator::Wait;
use crate::sim::host::{Observation, Stall, Usage, awaited_operator};

/// A loop is at full speed if it loses at most one cycle in so many.
const FULL_SPEED_CYCLES: u64 = 6;
/// An operator hardly waits if it stalls for less than one in so many of the lost cycles.
const HARDLY_WAITS_CYCLES: u64 = 4;

/// Returns the limit of the loop `id` in words. `members` are the operators directly in that loop.
pub fn find_limit(
    circuit: &Circuit,
    observation: &Observation,
    id: Loop,
    members: &[Node],
) -> String {
    let working_cycles = observation.loops[id].working;
    let firings = members.iter().map(|&node| observation.nodes[node].firings);
    let most_firings = firings.max().unwrap_or(0);
    let analysis = Analysis {
        circuit,
        observation,
        id,
        members,
        working_cycles,
        most_firings,
        lost_cycles: working_cycles.saturating_sub(most_firings),
    };
    analysis.limit()
}

/// One loop, and what was measured of it.
struct Analysis<'a> {
    circuit: &'a Circuit,
    observation: &'a Observation,
    id: Loop,
    members: &'a [Node],
    working_cycles: u64,
    /// The firings of the busiest member.
    most_firings: u64,
    lost_cycles: u64,
}

/// What following the longest waits has found.
enum Waits {
    /// Each step waits for the next, and the last for the first. The way into the ring is left out.
    Ring(Vec<Step>),
    /// Each step waits for the next, and the last hardly waits for any operator.
    Path(Vec<Step>),
}

/// An operator, and what it waited for longest.
#[derive(Clone, Copy)]
struct Step {
    node: Node,
    /// It is `None` for an operator that waited for itself, or that hardly waited.
    wait: Option<Wait>,
}

/// An operator, and the cycles that it lost in some way. More cycles compare as greater.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Culprit {
    cycles: u64,
    node: Node,
}

impl Analysis<'_> {
    fn limit(&self) -> String {
        if self.lost_cycles * FULL_SPEED_CYCLES <= self.working_cycles {
            return "nothing: it runs at full speed, one element a cycle".to_owned();
        }
        if let Some(limit) = self.inner_loop_limit().or_else(|| self.cluster_limit()) {
            return limit;
        }
        let waits = self.follow_longest_waits();
        let (Waits::Ring(steps) | Waits::Path(steps)) = &waits;
        if let Some(limit) = self.memory_limit(steps) {
            return limit;
        }
        match &waits {
            Waits::Ring(ring) => self.ring_limit(ring),
            Waits::Path(_) => {
                "latency: it has too few iterations at a time to fill its pipeline".to_owned()
            }
        }
    }

    /// Names the busiest inner loop, if the inner loops together take half of this loop's time.
    fn inner_loop_limit(&self) -> Option<String> {
        let loops = &self.circuit.graph.loops;
        let is_inner = |&other: &Loop| loops[other].parent == Some(self.id);
        let inner_loops: Vec<Loop> = loops.keys().filter(is_inner).collect();
        let working = |&inner: &Loop| self.observation.loops[inner].working;
        let total = inner_loops.iter().map(working).sum();
        if !is_at_least_half(total, self.working_cycles) {
            return None;
        }
        let busiest = inner_loops.into_iter().max_by_key(working)?;
        let place = at_line(self.circuit, Some(loops[busiest].span));
        Some(format!("the inner loop{place}"))
    }

    fn cluster_limit(&self) -> Option<String> {
        let is_call = |&node: &Node| matches!(self.operator(node), Operator::Cluster(_));
        let calls = self.members.iter().copied().filter(is_call);
        let Culprit { cycles, node } = self.find_culprit(calls, |usage| usage.refused)?;
        let call = self.name(node);
        Some(format!(
            "the cluster: {call} waited {cycles} cycles for its reply"
        ))
    }

    /// Returns the one of `nodes` with the most `cycles`, if those of all of them together make up
    /// half of the lost cycles.
    fn find_culprit(
        &self,
        nodes: impl Iterator<Item = Node>,
        cycles: fn(&Usage) -> u64,
    ) -> Option<Culprit> {
        let measure = |node| Culprit {
            cycles: cycles(self.usage(node)),
            node,
        };
        let culprits: Vec<Culprit> = nodes.map(measure).collect();
        let total = culprits.iter().map(|culprit| culprit.cycles).sum();
        if !is_at_least_half(total, self.lost_cycles) {
            return None;
        }
        culprits.into_iter().max()
    }

    /// Walks the wait-for graph from the member that stalled most. The walk may leave the loop.
    fn follow_longest_waits(&self) -> Waits {
        // An operator on a rare branch stalls for long, but does not set the pace.
        let fires_often =
            |&node: &Node| is_at_least_half(self.usage(node).firings, self.most_firings);
        let candidates = self.members.iter().copied().filter(fires_often);
        let mut next = candidates.max_by_key(|&node| self.usage(node).stall_cycles());
        let mut steps: Vec<Step> = Vec::new();
        while let Some(node) = next {
            if let Some(start) = steps.iter().position(|step| step.node == node) {
                return Waits::Ring(steps.split_off(start));
            }
            let stall = self.longest_stall(node);
            steps.push(Step {
                node,
                wait: stall.and_then(|stall| stall.cause),
            });
            next = stall.and_then(|stall| match stall.cause {
                Some(wait) => awaited_operator(&self.circuit.graph, wait),
                None => Some(node),
            });
        }
        Waits::Path(steps)
    }

    /// Returns an operator's main cause of stalls, or `None` if the operator hardly waits.
    fn longest_stall(&self, node: Node) -> Option<Stall> {
        let usage = self.usage(node);
        if usage.stall_cycles() * HARDLY_WAITS_CYCLES < self.lost_cycles {
            return None;
        }
        usage
            .stalls
            .iter()
            .copied()
            .max_by_key(|stall| stall.cycles)
    }

    /// Blames the adders, refused accesses or cache misses, if those at `steps` lost enough cycles.
    fn memory_limit(&self, steps: &[Step]) -> Option<String> {
        let nodes = steps.iter().map(|step| step.node);
        if let Some(culprit) = self.find_culprit(nodes.clone(), |usage| usage.adder_delay) {
            let access = self.name(culprit.node);
            let latency = self.circuit.fabric.latency.float_add;
            return Some(format!(
                "float atomics: {access} waits for earlier additions to the same element \
                 ({latency} cycles each), or for its bank's adder"
            ));
        }
        if let Some(culprit) = self.find_culprit(nodes.clone(), |usage| usage.refused) {
            return Some(self.describe_refusals(culprit));
        }
        let Culprit { cycles, node } = self.find_culprit(nodes, |usage| usage.miss_delay)?;
        let access = self.name(node);
        Some(format!(
            "cache misses: {access} waited {cycles} cycles for lines from memory"
        ))
    }

    fn describe_refusals(&self, Culprit { cycles, node }: Culprit) -> String {
        let waited = format!("{} waited {cycles} cycles", self.name(node));
        if self.circuit.graph.nodes[node].scratchpad.is_some() {
            format!("scratchpad conflicts: {waited} for its scratchpad")
        } else if self.circuit.is_remote(node) {
            format!("the network: {waited} for replies from the homes of its addresses")
        } else {
            format!("bank conflicts: {waited} for a bank (see `memory.banks`)")
        }
    }

    /// Says what kind of ring this is.
    fn ring_limit(&self, ring: &[Step]) -> String {
        if let Some(limit) = self.full_queue_limit(ring) {
            return limit;
        }
        if let [Step { node, wait: None }] = *ring
            && self.is_access(node)
        {
            let access = self.name(node);
            return format!(
                "memory latency: {access} has all the accesses in flight that `memory.in_flight` \
                 allows"
            );
        }
        if ring.iter().any(|step| self.waits_for_memory_order(step)) {
            let accesses = ring.iter().filter(|step| self.is_access(step.node));
            let names = short_list(accesses.map(|step| self.name(step.node)));
            return format!("memory order: each iteration waits for {names}");
        }
        self.describe_recurrence(ring)
    }

    /// Names the smallest channel in which an operator of the ring waits for a free slot, if any.
    fn full_queue_limit(&self, ring: &[Step]) -> Option<String> {
        let full_channels = ring.iter().filter_map(|step| match step.wait {
            Some(Wait::FreeSlot(sink)) => Some((step.node, sink)),
            _ => None,
        });
        let (producer, sink) =
            full_channels.min_by_key(|&(_, sink)| self.circuit.capacity(sink))?;
        let from = self.name(producer);
        let to = self.name(sink.node);
        let channel = format!("the channel from {from} to {to}");
        if self.circuit.crosses(sink) {
            return Some(format!(
                "the network: {channel} waits for credits (see `network.credits`)"
            ));
        }
        let capacity = self.circuit.capacity(sink);
        let key = self.queue_key(sink);
        Some(format!(
            "a full queue: {channel} holds only {capacity} tokens (see `{key}`)"
        ))
    }

    /// Returns the fabric's key that sets the depth of the queue at `sink`.
    fn queue_key(&self, sink: Sink) -> &'static str {
        let graph = &self.circuit.graph;
        match graph.input(sink).producer() {
            Some(from) if graph.width(from) == Width::Bit => "queues.bit",
            _ => "queues.word",
        }
    }

    /// Returns whether a step waits for the `done` token of an access or a fence.
    fn waits_for_memory_order(&self, step: &Step) -> bool {
        let Some(Wait::Token(sink)) = step.wait else {
            return false;
        };
        let Some(from) = self.circuit.graph.input(sink).producer() else {
            return false;
        };
        match self.operator(from.node) {
            Operator::Memory(_) => from.port == memory_port::DONE,
            Operator::Fence => true,
            _ => false,
        }
    }

    fn describe_recurrence(&self, ring: &[Step]) -> String {
        let name_with_latency = |node: Node| match self.latency(node) {
            1 => self.name(node),
            cycles => format!("{} ({cycles} cycles)", self.name(node)),
        };
        let names = self.slowest_first(ring).into_iter().map(name_with_latency);
        let mut words = format!("a recurrence through {}", short_list(names));
        if ring.len() > 1 {
            words += &format!(", in a ring of {} operators", ring.len());
        }
        let crosses = |step: &&Step| match step.wait {
            Some(Wait::Token(sink)) => self.circuit.crosses(sink),
            _ => false,
        };
        let crossings = ring.iter().filter(crosses).count();
        if crossings > 0 {
            words += &format!(", which crosses between tiles {crossings} times");
        }
        words
    }

    /// Returns the operators of a ring that are worth naming, the slowest first. Those are the ones
    /// that a user can find in the source, or all of them if there are no such.
    fn slowest_first(&self, ring: &[Step]) -> Vec<Node> {
        let is_in_source = |&node: &Node| {
            matches!(
                self.operator(node),
                Operator::Arithmetic(_) | Operator::Reduce(_) | Operator::Memory(_)
            )
        };
        let mut nodes: Vec<Node> = ring.iter().map(|step| step.node).collect();
        if nodes.iter().any(is_in_source) {
            nodes.retain(is_in_source);
        }
        let span = |node: Node| self.circuit.graph.nodes[node].debug.span;
        nodes.sort_by_key(|&node| (Reverse(self.latency(node)), span(node)));
        nodes
    }

    fn is_access(&self, node: Node) -> bool {
        matches!(self.operator(node), Operator::Memory(_) | Operator::Fence)
    }

    fn operator(&self, node: Node) -> Operator {
        self.circuit.graph.nodes[node].operator
    }

    fn latency(&self, node: Node) -> u32 {
        self.circuit.fabric.latency(self.operator(node))
    }

    fn usage(&self, node: Node) -> &Usage {
        &self.observation.nodes[node]
    }

    fn name(&self, node: Node) -> String {
        operator_name(self.circuit, node)
    }
}

fn is_at_least_half(part: u64, whole: u64) -> bool {
    2 * part >= whole
}
