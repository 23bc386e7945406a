//! A whole program as the host runs it: a circuit for each phase.
//!
//! Invariant: the graphs have passed `graph::verify_phases`. The circuits share one fabric, one
//! copy of the sources and one table of the source's loops. They lie on the same side of a
//! privileged border, and either all were placed, or none.

use std::sync::Arc;

use cranelift_entity::EntityRef;

use super::circuit::Circuit;
use super::common::merge_source_maps;
use super::file::{cannot_load, decode_phases, encode_phases};
use super::stream::read_out_bits;
use super::trace::trace;
use crate::base::source::Diagnostic;
use crate::machine::graph::{Node, Phase, Phases, verify_phases};
use crate::machine::operator::Operator;

#[derive(Clone, Debug, PartialEq)]
pub struct Executable {
    pub phases: Phases<Arc<Circuit>>,
    exits: Phases<Option<Exit>>,
    /// For each phase, how many nodes the phases before it have.
    nodes_before: Phases<u32>,
    most_nodes: usize,
}

/// How a phase hands the fabric over to another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Exit {
    /// The operator that latches the number of the next phase.
    pub next: Node,
    /// The cycles from the phase's drain until the next configuration can start to stream in. A
    /// circuit that was not placed takes none, just as it takes none to configure.
    pub read_out_cycles: u64,
    /// The bits that leave the fabric in those cycles.
    pub read_out_bits: u64,
}

impl Exit {
    fn of(circuit: &Circuit) -> Option<Exit> {
        let nodes = &circuit.graph.nodes;
        let (next, _) = nodes.iter().find(|(_, it)| it.operator == Operator::Next)?;
        let latches = nodes.values().filter(|it| it.operator.is_latch());
        let read_out_bits = match circuit.configuration {
            Some(_) => read_out_bits(&circuit.fabric, latches.count()),
            None => 0,
        };
        let bits_per_cycle = circuit.fabric.configuration.bits_per_cycle;
        Some(Exit {
            next,
            read_out_cycles: read_out_bits.div_ceil(bits_per_cycle.into()),
            read_out_bits,
        })
    }
}

impl Executable {
    /// Joins the circuits of one program, which must be fit for the invariant.
    pub fn new(circuits: impl IntoIterator<Item = Circuit>) -> Executable {
        let mut circuits: Vec<Circuit> = circuits.into_iter().collect();
        share_common_parts(&mut circuits);
        let mut nodes_before = Phases::new();
        let mut node_count = 0;
        let mut most_nodes = 0;
        for circuit in &circuits {
            nodes_before.push(node_count);
            node_count += circuit.graph.nodes.len() as u32;
            most_nodes = most_nodes.max(circuit.graph.nodes.len());
        }
        Executable {
            exits: circuits.iter().map(Exit::of).collect(),
            phases: circuits.into_iter().map(Arc::new).collect(),
            nodes_before,
            most_nodes,
        }
    }

    /// Joins circuits that came from a file, or says why they make no program.
    pub(super) fn checked(circuits: Vec<Circuit>) -> Result<Executable, String> {
        let graphs = circuits.iter().enumerate();
        let graphs = graphs.map(|(index, circuit)| (Phase::new(index), &circuit.graph));
        verify_phases(graphs).map_err(|malformed| match malformed.phase {
            Some(phase) => format!("in phase {}, {}", phase.index(), malformed.problem),
            None => malformed.problem,
        })?;
        Ok(Executable::new(circuits))
    }

    /// Returns the circuits that the bytes of a `.csab` file describe. A placed program reaches the
    /// emulator in no other way, so every cycle count is that of a real configuration.
    pub fn decode(bytes: &[u8]) -> Result<Executable, Diagnostic> {
        let phases = decode_phases(bytes)?.into_iter();
        let circuits = phases.map(|configuration| trace(&configuration));
        let circuits: Vec<Circuit> = circuits.collect::<Result<_, _>>()?;
        check_one_side(&circuits)?;
        Executable::checked(circuits).map_err(cannot_load)
    }

    /// Returns the contents of a `.csab` file, or `None` if the program was not placed.
    pub fn encode(&self) -> Option<Vec<u8>> {
        let placed = self.circuits().map(|it| it.configuration.as_ref());
        Some(encode_phases(&placed.collect::<Option<Vec<_>>>()?))
    }

    /// Returns the circuit that a run starts with. It also stands for what all phases share.
    pub fn first(&self) -> &Circuit {
        &self.phases[Phase::FIRST]
    }

    pub fn circuits(&self) -> impl Iterator<Item = &Circuit> + Clone {
        self.phases.values().map(Arc::as_ref)
    }

    /// Returns `None` for a phase that has no `next`, and so always ends the run.
    pub fn exit(&self, phase: Phase) -> Option<Exit> {
        self.exits[phase]
    }

    /// Returns whether there is more to the program than one run of one phase.
    pub fn is_phased(&self) -> bool {
        self.phases.len() > 1 || self.exit(Phase::FIRST).is_some()
    }

    /// Returns the number of operators that users are told, over all phases.
    pub fn operator_count(&self) -> usize {
        self.circuits().map(|it| it.graph.operator_count()).sum()
    }

    /// Returns the number of nodes in the largest phase.
    pub fn most_nodes(&self) -> usize {
        self.most_nodes
    }

    /// Returns the number of storages in the phase that has the most.
    pub fn most_storages(&self) -> usize {
        let counts = self.circuits().map(|it| it.graph.storages.len());
        counts.max().unwrap_or(0)
    }

    pub fn calls_cluster(&self) -> bool {
        self.circuits().any(Circuit::calls_cluster)
    }

    /// Numbers the nodes of all phases in one series.
    pub fn number_of(&self, phase: Phase, node: Node) -> u32 {
        self.nodes_before[phase] + node.as_u32()
    }

    /// The inverse of [`Executable::number_of`].
    pub fn node_numbered(&self, number: u32) -> Option<(Phase, Node)> {
        let starts = self.nodes_before.values().as_slice();
        let phase = Phase::new(starts.partition_point(|&start| start <= number) - 1);
        let index = (number - self.nodes_before[phase]) as usize;
        (index < self.phases[phase].graph.nodes.len()).then(|| (phase, Node::new(index)))
    }
}

impl From<Circuit> for Executable {
    fn from(circuit: Circuit) -> Executable {
        Executable::new([circuit])
    }
}

fn share_common_parts(circuits: &mut [Circuit]) {
    let fabric = Arc::clone(&circuits[0].fabric);
    let merged = merge_source_maps(circuits.iter().flat_map(|it| &it.source_map));
    // A phase with no operators lies on neither side of the border.
    let is_privileged = circuits.iter().any(|circuit| circuit.is_privileged);
    for circuit in circuits {
        circuit.fabric = Arc::clone(&fabric);
        circuit.is_privileged = is_privileged;
        if let Some((own, merged)) = circuit.source_map.as_mut().zip(merged.as_ref()) {
            own.loops = Arc::clone(&merged.loops);
        }
    }
}

fn check_one_side(circuits: &[Circuit]) -> Result<(), Diagnostic> {
    let is_of_user = |circuit: &Circuit| !circuit.is_privileged && !circuit.graph.nodes.is_empty();
    let privileged = circuits.iter().position(|circuit| circuit.is_privileged);
    let Some(phase) = privileged.filter(|_| circuits.iter().any(is_of_user)) else {
        return Ok(());
    };
    let message =
        format!("this is a user's configuration, but its phase {phase} sets privileged PEs");
    Err(Diagnostic::error("privilege-violation", message).help("build it again for this fabric"))
}
