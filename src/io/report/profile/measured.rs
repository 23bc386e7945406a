//! The loops of the graph, with what was measured of them.

use cranelift_entity::SecondaryMap;

use super::wording::{at_line, loop_and_place, operator_name};
use crate::base::source::SourceLoop;
use crate::machine::config::{Circuit, Executable};
use crate::machine::graph::{Input, Loop, Node, NodeData, Phase, Phases, SourceMap};
use crate::machine::operator::{Branching, Operator, dispatch_port, pick_port};
use crate::sim::host::{Observation, PhaseObservation, PhaseTime, Usage};

/// A loop of one phase's graph.
#[derive(Clone, Copy, PartialEq)]
pub struct PhaseLoop {
    pub phase: Phase,
    pub id: Loop,
}

/// The phases that a loop of the source is cut into, and the time of them all.
#[derive(Default)]
pub struct Cut {
    pub phases: Vec<Phase>,
    pub time: PhaseTime,
}

pub struct Measurements<'a> {
    pub executable: &'a Executable,
    pub observation: &'a Observation,
    /// For each loop of each phase, the operators that are directly in it.
    members: Phases<SecondaryMap<Loop, Vec<Node>>>,
    /// For each loop of the source, its `SourceMap::hosts` in all phases.
    hosts: SecondaryMap<SourceLoop, Vec<PhaseLoop>>,
}

impl<'a> Measurements<'a> {
    pub fn new(executable: &'a Executable, observation: &'a Observation) -> Measurements<'a> {
        let mut hosts: SecondaryMap<SourceLoop, Vec<PhaseLoop>> = SecondaryMap::new();
        for (phase, observed) in &observation.phases {
            for (&source, own) in &observed.hosts {
                hosts[source].extend(own.iter().map(|&id| PhaseLoop { phase, id }));
            }
        }
        Measurements {
            executable,
            observation,
            members: executable.circuits().map(members_of_loops).collect(),
            hosts,
        }
    }

    /// Returns a map for questions about the loops of the source, which all phases share.
    pub fn map(&self) -> &'a SourceMap {
        &self.observation.phases[Phase::FIRST].source_map
    }

    /// Returns `None` unless the loop is cut into phases, of which some have run.
    pub fn cut(&self, source: SourceLoop) -> Option<Cut> {
        let mut cut = Cut::default();
        for &phase in self.observation.cut_loops.get(&source)? {
            let observed = &self.observation.phases[phase];
            if observed.runs > 0 {
                cut.phases.push(phase);
                cut.time.add(observed.time);
            }
        }
        (!cut.phases.is_empty()).then_some(cut)
    }

    /// Returns the cycles in which a loop's hosts worked, or those of its phases if it is cut. A
    /// loop that is cut at one call and not at another has the greater.
    pub fn cycles_of(&self, source: SourceLoop) -> u64 {
        let in_phases = self.cut(source).map_or(0, |cut| cut.time.cycles);
        self.observation.source_working[source].max(in_phases)
    }

    /// Returns every operator of every phase, with what it did.
    pub fn usages(&self) -> impl Iterator<Item = (Operator, &Usage)> {
        let phases = self
            .executable
            .circuits()
            .zip(self.observation.phases.values());
        phases.flat_map(|(circuit, observed)| {
            let nodes = circuit.graph.nodes.iter();
            nodes.map(|(node, data)| (data.operator, &observed.nodes[node]))
        })
    }

    pub fn hosts(&self, source: SourceLoop) -> impl Iterator<Item = MeasuredLoop<'_>> {
        self.hosts[source].iter().map(|&host| self.of(host))
    }

    pub fn copies(&self, source: SourceLoop) -> impl Iterator<Item = MeasuredLoop<'_>> {
        let hosts = self.hosts(source);
        hosts.filter(move |host| host.source() == Some(source))
    }

    pub fn of(&self, PhaseLoop { phase, id }: PhaseLoop) -> MeasuredLoop<'_> {
        MeasuredLoop {
            circuit: &self.executable.phases[phase],
            observation: &self.observation.phases[phase],
            is_phased: self.executable.is_phased(),
            phase,
            id,
            members: &self.members[phase][id],
        }
    }

    /// Returns another loop of the same phase.
    pub fn beside(&self, measured: MeasuredLoop, id: Loop) -> MeasuredLoop<'_> {
        let phase = measured.phase;
        self.of(PhaseLoop { phase, id })
    }
}

fn members_of_loops(circuit: &Circuit) -> SecondaryMap<Loop, Vec<Node>> {
    let mut members: SecondaryMap<Loop, Vec<Node>> = SecondaryMap::new();
    for (node, data) in &circuit.graph.nodes {
        if let Some(inside) = data.debug.inside {
            members[inside].push(node);
        }
    }
    members
}

#[derive(Clone, Copy)]
pub struct MeasuredLoop<'a> {
    pub circuit: &'a Circuit,
    pub observation: &'a PhaseObservation,
    is_phased: bool,
    pub phase: Phase,
    pub id: Loop,
    /// The operators that are directly in the loop.
    pub members: &'a [Node],
}

impl<'a> MeasuredLoop<'a> {
    pub fn working_cycles(self) -> u64 {
        self.observation.loops[self.id].working
    }

    /// Returns its working cycles in which its phase was not yet wholly configured. That matters
    /// only to a program of phases, so it is 0 for any other.
    pub fn cycles_while_configuring(self) -> u64 {
        if self.is_phased {
            self.observation.loops[self.id].while_configuring
        } else {
            0
        }
    }

    pub fn weight(self) -> Option<u32> {
        self.observation.source_map.roles[self.id].weight
    }

    /// Returns the firings of the busiest member.
    pub fn most_firings(self) -> u64 {
        let firings = self.members.iter().map(|&node| self.usage(node).firings);
        firings.max().unwrap_or(0)
    }

    /// Returns the cycles in which the loop was working and its busiest member did not fire, or
    /// fired in vain.
    pub fn lost_cycles(self) -> u64 {
        let useful = self.most_firings().saturating_sub(self.cycles_in_vain());
        self.working_cycles().saturating_sub(useful)
    }

    /// Returns the most firings that a member spent on work in vain. A `cursor` spends one to ask
    /// for such a value, and one to drop it.
    pub fn cycles_in_vain(self) -> u64 {
        let firings = |&node: &Node| match self.operator(node) {
            Operator::Cursor(..) => 2 * self.usage(node).in_vain,
            _ => self.usage(node).in_vain,
        };
        self.members.iter().map(firings).max().unwrap_or(0)
    }

    pub fn source(self) -> Option<SourceLoop> {
        self.observation.source_map.roles[self.id].source
    }

    /// If the run was cut short, the members disagree, and the lowest count is taken. A stream may
    /// skip iterations, but only in a loop that has other members to count them. If no member can
    /// count iterations, the firings of the busiest stand in for them.
    pub fn iterations(self) -> u64 {
        if let Some(counted) = self.counters().filter_map(|node| self.paced_by(node)).min() {
            return counted;
        }
        let count = |node| self.usage(node).iterations;
        let steering = self.counters().filter(|&node| !self.is_stream(node));
        let counted = steering.map(count).min();
        let counted = counted.or_else(|| self.counters().map(count).min());
        counted.unwrap_or_else(|| self.most_firings())
    }

    /// Returns the loop's iterations, if `node` makes other members run at another rate than the
    /// loop does: ahead of its test, for each value that is fetched, or for each visit of a thread.
    fn paced_by(self, node: Node) -> Option<u64> {
        let usage = self.usage(node);
        match self.operator(node) {
            // Such a loop tests after its body, so each visit stands for an iteration.
            Operator::Dispatch(_) if self.weight().is_none() => {
                Some(usage.sent[usize::from(dispatch_port::AGAIN)])
            }
            Operator::Ahead { .. } | Operator::Cursor(..) | Operator::Dispatch(_) => {
                Some(usage.iterations)
            }
            _ => None,
        }
    }

    /// Returns the members whose `Usage::iterations` goes up once for each true of a go stream.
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

    pub fn usages(self) -> impl Iterator<Item = (Operator, &'a Usage)> {
        self.members
            .iter()
            .map(move |&node| (self.operator(node), self.usage(node)))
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
