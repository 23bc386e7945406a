//! Says what holds one loop of the graph back.
//!
//! Each operator points at what it waited for longest. Following that from operator to operator ends in a ring that
//! sets the pace, or at an operator that hardly waits. What lies on that ring, or on the way, is the limit.

use std::cmp::Reverse;

use super::at_line;
use crate::base::value::Operation;
use crate::machine::config::Circuit;
use crate::machine::graph::{Loop, Node, Sink};
use crate::machine::operator::{MemoryKind, Operator, Width, memory_port};
use crate::sim::emulator::Wait;
use crate::sim::host::{Observation, Usage};

/// A loop is at full speed if at most one of so many cycles passes without an iteration.
const FULL_SPEED: u64 = 6;
/// How many of a ring's operators are named.
const MOST_NAMED: usize = 3;

pub struct Judge<'a> {
    pub circuit: &'a Circuit,
    pub observation: &'a Observation,
    pub this: Loop,
    /// The operators that are directly in it.
    pub members: &'a [Node],
}

/// An operator, and what it waited for longest. `None` is itself, or nothing.
#[derive(Clone, Copy)]
struct Step {
    node: Node,
    wait: Option<Wait>,
}

impl Judge<'_> {
    pub fn limit(&self) -> String {
        let working = self.observation.loops[self.this].working;
        let firings = self
            .members
            .iter()
            .map(|&node| self.observation.nodes[node].firings)
            .max()
            .unwrap_or(0);
        let lost = working.saturating_sub(firings);
        if lost * FULL_SPEED <= working {
            return "nothing: it runs at full speed, one element a cycle".to_owned();
        }
        if let Some(inner) = self.inner_loop(working) {
            return format!(
                "the inner loop{}",
                at_line(self.circuit, Some(self.circuit.graph.loops[inner].span))
            );
        }
        if let Some(words) = self.slow_cluster(lost) {
            return words;
        }
        let regular = self
            .members
            .iter()
            .copied()
            .filter(|&node| 2 * self.observation.nodes[node].firings >= firings);
        let start = regular.max_by_key(|&node| delay(&self.observation.nodes[node]));
        let (steps, is_ring) = start.map_or((Vec::new(), false), |start| self.follow(start, lost));
        match self.slow_memory(&steps, lost) {
            Some(words) => words,
            None if is_ring => self.ring(&steps),
            None => "latency: it has too few iterations at a time to fill its pipeline".to_owned(),
        }
    }

    /// The call that waited longest, if calls account for half of the lost cycles.
    fn slow_cluster(&self, lost: u64) -> Option<String> {
        let is_call = |node: &Node| {
            matches!(
                self.circuit.graph.nodes[*node].operator,
                Operator::Cluster(_)
            )
        };
        let waits = self
            .members
            .iter()
            .copied()
            .filter(is_call)
            .map(|node| (self.observation.nodes[node].refused, node));
        let (cycles, node) = waits
            .clone()
            .max()
            .filter(|_| 2 * waits.map(|(cycles, _)| cycles).sum::<u64>() >= lost)?;
        Some(format!(
            "the cluster: {} waited {cycles} cycles for its reply",
            self.name(node)
        ))
    }

    /// The busiest loop in this one, if those take most of its time.
    fn inner_loop(&self, working: u64) -> Option<Loop> {
        let inner = self
            .circuit
            .graph
            .loops
            .iter()
            .filter(|(_, data)| data.parent == Some(self.this));
        let times: Vec<_> = inner
            .map(|(inner, _)| (self.observation.loops[inner].working, inner))
            .collect();
        let &(_, busiest) = times.iter().max()?;
        (2 * times.iter().map(|(time, _)| time).sum::<u64>() >= working).then_some(busiest)
    }

    /// The ring that the waits from `node` run into, or else all the way to their end, and whether it is a ring.
    fn follow(&self, mut node: Node, lost: u64) -> (Vec<Step>, bool) {
        let mut steps: Vec<Step> = Vec::new();
        loop {
            if let Some(start) = steps.iter().position(|step| step.node == node) {
                return (steps.split_off(start), true);
            }
            let usage = &self.observation.nodes[node];
            let longest = usage
                .stalls
                .iter()
                .max_by_key(|stall| stall.cycles)
                .filter(|_| 4 * delay(usage) >= lost);
            steps.push(Step {
                node,
                wait: longest.and_then(|stall| stall.cause),
            });
            node = match longest.map(|stall| stall.cause) {
                None => return (steps, false),
                Some(None) => node,
                Some(Some(Wait::FreeSlot(sink))) => sink.node,
                Some(Some(Wait::Token(sink))) => match self.circuit.graph.input(sink).producer() {
                    Some(from) => from.node,
                    None => return (steps, false),
                },
            };
        }
    }

    /// Conflicts or misses at one of the steps, if they account for half of the lost cycles.
    fn slow_memory(&self, steps: &[Step], lost: u64) -> Option<String> {
        let worst = |cycles: fn(&Usage) -> u64| {
            let times = steps
                .iter()
                .map(|step| (cycles(&self.observation.nodes[step.node]), step.node));
            let total: u64 = times.clone().map(|(time, _)| time).sum();
            times.max().filter(|_| 2 * total >= lost)
        };
        if let Some((cycles, node)) = worst(|usage| usage.refused) {
            let (kind, place) = match self.circuit.graph.nodes[node].scratchpad {
                Some(_) => ("scratchpad conflicts", "its scratchpad"),

                None if self.circuit.is_remote(node) => {
                    ("the network", "replies from the homes of its addresses")
                }
                None => ("bank conflicts", "a bank (see `memory.banks`)"),
            };
            return Some(format!(
                "{kind}: {} waited {cycles} cycles for {place}",
                self.name(node)
            ));
        }
        let (cycles, node) = worst(|usage| usage.miss_delay)?;
        Some(format!(
            "cache misses: {} waited {cycles} cycles for lines from memory",
            self.name(node)
        ))
    }

    fn ring(&self, steps: &[Step]) -> String {
        let graph = &self.circuit.graph;
        let is_access = |node: Node| {
            matches!(
                graph.nodes[node].operator,
                Operator::Memory(_) | Operator::Fence
            )
        };
        let orders = |step: &Step| {
            let Some(Wait::Token(sink)) = step.wait else {
                return false;
            };
            graph.input(sink).producer().is_some_and(|from| {
                is_access(from.node)
                    && (from.port == memory_port::DONE
                        || graph.nodes[from.node].operator == Operator::Fence)
            })
        };
        let nodes = steps.iter().map(|step| step.node);
        let full = steps.iter().filter_map(|step| match step.wait {
            Some(Wait::FreeSlot(sink)) => Some((step.node, sink)),
            _ => None,
        });
        if let Some((producer, sink)) = full.min_by_key(|&(_, sink)| self.circuit.capacity(sink)) {
            return self.full_queue(producer, sink);
        }
        match *steps {
            [Step { node, wait: None }] if is_access(node) => {
                format!(
                    "memory latency: {} has all the accesses in flight that `memory.in_flight` allows",
                    self.name(node)
                )
            }
            _ if steps.iter().any(orders) => {
                let accesses = nodes
                    .filter(|&node| is_access(node))
                    .map(|node| self.name(node));
                format!(
                    "memory order: each iteration waits for {}",
                    listed(accesses)
                )
            }
            _ => self.recurrence(nodes.collect()) + &self.crossings(steps),
        }
    }

    fn crossings(&self, steps: &[Step]) -> String {
        let crosses = |step: &&Step| matches!(step.wait, Some(Wait::Token(sink)) if self.circuit.crosses(sink));
        match steps.iter().filter(crosses).count() {
            0 => String::new(),
            times => format!(", which crosses between tiles {times} times"),
        }
    }

    fn full_queue(&self, producer: Node, sink: Sink) -> String {
        let graph = &self.circuit.graph;
        let is_bit = graph
            .input(sink)
            .producer()
            .is_some_and(|from| graph.width(from) == Width::Bit);
        let (from, to, room) = (
            self.name(producer),
            self.name(sink.node),
            self.circuit.capacity(sink),
        );
        if self.circuit.crosses(sink) {
            return format!(
                "the network: the channel from {from} to {to} waits for credits (see `network.credits`)"
            );
        }
        let key = if is_bit { "queues.bit" } else { "queues.word" };
        format!(
            "a full queue: the channel from {from} to {to} holds only {room} tokens (see `{key}`)"
        )
    }

    fn recurrence(&self, mut nodes: Vec<Node>) -> String {
        let operator = |node: Node| self.circuit.graph.nodes[node].operator;
        let latency = |node: Node| self.circuit.fabric.latency(operator(node));
        let computes = |node: Node| {
            matches!(
                operator(node),
                Operator::Arithmetic(_) | Operator::Reduce(_) | Operator::Memory(_)
            )
        };
        let length = nodes.len();
        if nodes.iter().any(|&node| computes(node)) {
            nodes.retain(|&node| computes(node));
        }
        nodes.sort_by_key(|&node| {
            (
                Reverse(latency(node)),
                self.circuit.graph.nodes[node].debug.span,
            )
        });
        let timed = |&node: &Node| match latency(node) {
            1 => self.name(node),
            cycles => format!("{} ({cycles} cycles)", self.name(node)),
        };
        let ring = if length > 1 {
            format!(", in a ring of {length} operators")
        } else {
            String::new()
        };
        format!(
            "a recurrence through {}{ring}",
            listed(nodes.iter().map(timed))
        )
    }

    fn name(&self, node: Node) -> String {
        let data = &self.circuit.graph.nodes[node];
        let noun =
            noun(data.operator).map_or_else(|| format!("`{}`", data.operator), str::to_owned);
        format!("the {noun}{}", at_line(self.circuit, data.debug.span))
    }
}

fn delay(usage: &Usage) -> u64 {
    usage.stall_cycles()
}

/// The first few that differ.
fn listed(names: impl Iterator<Item = String>) -> String {
    let mut kept: Vec<String> = Vec::new();
    for name in names {
        if kept.len() < MOST_NAMED && !kept.contains(&name) {
            kept.push(name);
        }
    }
    let last = kept.pop().unwrap_or_default();
    if kept.is_empty() {
        last
    } else {
        format!("{} and {last}", kept.join(", "))
    }
}

/// What the source calls it.
fn noun(operator: Operator) -> Option<&'static str> {
    use Operation::*;
    Some(match operator {
        Operator::Arithmetic(op) | Operator::Reduce(op) => match op.operation {
            Add => "addition",
            Sub => "subtraction",
            Mul => "multiplication",
            Div => "division",
            Rem => "remainder",
            Fma => "fused multiplication and addition",
            Sqrt => "square root",
            Shl | Shr => "shift",
            Eq | Ne | Lt | Le | Gt | Ge => "comparison",
            Convert(_) => "conversion",
            _ => return None,
        },
        Operator::Memory(memory) => match memory.kind {
            MemoryKind::Load | MemoryKind::LoadStream => "load",
            MemoryKind::Store | MemoryKind::StoreStream => "store",
            MemoryKind::Atomic(_) => "atomic update",
        },
        _ => return None,
    })
}
