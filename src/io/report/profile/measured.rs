//! The loops of the graph, with what was measured of them.

use cranelift_entity::SecondaryMap;

use super::wording::{at_line, loop_and_place, operator_name};
use crate::base::source::SourceLoop;
use crate::machine::config::Circuit;
use crate::machine::graph::{Input, Loop, Node, NodeData, SourceMap};
use crate::machine::operator::{Branching, Operator, pick_port};
use crate::sim::host::{Observation, Usage};

pub struct Measurements<'a> {
    pub circuit: &'a Circuit,
    pub observation: &'a Observation,
    /// For each loop of the graph, the operators that are directly in it.
    members: SecondaryMap<Loop, Vec<Node>>,
}

impl<'a> Measurements<'a> {
    pub fn new(circuit: &'a Circuit, observation: &'a Observation) -> Measurements<'a> {
        let mut members: SecondaryMap<Loop, Vec<Node>> = SecondaryMap::new();
        for (node, data) in &circuit.graph.nodes {
            if let Some(inside) = data.debug.inside {
                members[inside].push(node);
            }
        }
        Measurements {
            circuit,
            observation,
            members,
        }
    }

    pub fn map(&self) -> &'a SourceMap {
        &self.observation.source_map
    }

    pub fn of(&self, id: Loop) -> MeasuredLoop<'_> {
        MeasuredLoop {
            circuit: self.circuit,
            observation: self.observation,
            id,
            members: &self.members[id],
        }
    }
}

#[derive(Clone, Copy)]
pub struct MeasuredLoop<'a> {
    pub circuit: &'a Circuit,
    pub observation: &'a Observation,
    pub id: Loop,
    /// The operators that are directly in the loop.
    pub members: &'a [Node],
}

impl<'a> MeasuredLoop<'a> {
    pub fn working_cycles(self) -> u64 {
        self.observation.loops[self.id].working
    }

    /// Returns the firings of the busiest member.
    pub fn most_firings(self) -> u64 {
        let firings = self.members.iter().map(|&node| self.usage(node).firings);
        firings.max().unwrap_or(0)
    }

    /// Returns the cycles in which the loop was working and its busiest member did not fire.
    pub fn lost_cycles(self) -> u64 {
        self.working_cycles().saturating_sub(self.most_firings())
    }

    pub fn source(self) -> Option<SourceLoop> {
        self.observation.source_map.roles[self.id].source
    }

    /// If the run was cut short, the members disagree, and the lowest count is taken. A stream may
    /// skip iterations, but only in a loop that has other members to count them. If no member can
    /// count iterations, the firings of the busiest stand in for them.
    pub fn iterations(self) -> u64 {
        let count = |node| self.usage(node).iterations;
        let steering = self.counters().filter(|&node| !self.is_stream(node));
        let counted = steering.map(count).min();
        let counted = counted.or_else(|| self.counters().map(count).min());
        counted.unwrap_or_else(|| self.most_firings())
    }

    /// Returns the members whose `Usage::iterations` goes up once in each iteration.
    pub fn counters(self) -> impl Iterator<Item = Node> + 'a {
        let members = self.members.iter().copied();
        members.filter(move |&node| counts_iterations(&self.circuit.graph.nodes[node]))
    }

    pub fn inner_loops(self) -> Vec<Loop> {
        let loops = &self.circuit.graph.loops;
        let is_inner = |&other: &Loop| loops[other].parent == Some(self.id);
        loops.keys().filter(is_inner).collect()
    }

    /// Returns the loop that `node` is in, if that is neither a copy of this one, nor inside one,
    /// nor around one.
    pub fn other_loop_of(self, node: Node) -> Option<Loop> {
        let other = self.circuit.graph.nodes[node].debug.inside?;
        let are_nested = self.is_in_copy_of(other, self.id) || self.is_in_copy_of(self.id, other);
        (!are_nested).then_some(other)
    }

    /// Returns whether `node` is in a copy of this loop, at any depth.
    pub fn holds(self, node: Node) -> bool {
        let inside = self.circuit.graph.nodes[node].debug.inside;
        inside.is_some_and(|inside| self.is_in_copy_of(inside, self.id))
    }

    fn is_in_copy_of(self, inner: Loop, outer: Loop) -> bool {
        let source_of = |id: Loop| self.observation.source_map.roles[id].source;
        let is_copy = |id: Loop| source_of(id).is_some() && source_of(id) == source_of(outer);
        let mut around = self.circuit.graph.nest_of(inner);
        around.any(|id| id == outer || is_copy(id))
    }

    /// Returns words such as "the loop at line 4", for any loop of the graph.
    pub fn loop_name(self, id: Loop) -> String {
        let map = &self.observation.source_map;
        match map.roles[id].source {
            Some(source) => format!("the {}", loop_and_place(self.circuit, map, source)),
            None => {
                let place = at_line(self.circuit, Some(self.circuit.graph.loops[id].span));
                format!("the loop that the compiler made for the array{place}")
            }
        }
    }

    pub fn operator(self, node: Node) -> Operator {
        self.circuit.graph.nodes[node].operator
    }

    pub fn is_stream(self, node: Node) -> bool {
        matches!(self.operator(node), Operator::Memory(memory) if memory.kind.is_stream())
    }

    pub fn latency(self, node: Node) -> u32 {
        self.circuit.fabric.latency(self.operator(node))
    }

    pub fn usage(self, node: Node) -> &'a Usage {
        &self.observation.nodes[node]
    }

    pub fn name(self, node: Node) -> String {
        operator_name(self.circuit, node)
    }
}

fn counts_iterations(data: &NodeData) -> bool {
    let description = data.operator.describe();
    if description.branching == Some(Branching::Merge) {
        // The control of a `while`'s pick starts with a token, and that of an `if`'s does not.
        let control = &data.inputs[pick_port::CONTROL];
        return matches!(control, Input::Channel { first, .. } if !first.is_empty());
    }
    description.loop_role.is_some()
}

pub fn is_at_least_half(part: u64, whole: u64) -> bool {
    2 * part >= whole
}
