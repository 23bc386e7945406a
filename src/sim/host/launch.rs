//! Launches a circuit: lays out its memory and builds the machine's state before the first cycle.
//!
//! A circuit names some words that are known only at launch, such as an argument's value or an
//! array's address. Launching replaces each with a number, so an engine sees only numbers.

use std::sync::Arc;

use super::allocation_check::{check_memory_for_engine, copy_arguments};
use super::cluster::bad_cluster;
use super::context::{Cluster, Context};
use super::memory_layout::MemoryLayout;
use crate::base::source::Diagnostic;
use crate::base::value::{Argument, Data};
use crate::machine::config::{Circuit, Executable};
use crate::machine::graph::{Input, Node, Phase, Word};
use crate::sim::cluster::{Interconnect, Shape};
use crate::sim::emulator::tiles::Plan;
use crate::sim::emulator::{Emulator, InputState, Jitter, Memory, OperatorState, State, Token};

#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    /// The seed for random stalls of operators and memory.
    pub jitter: Option<u64>,
    /// The cluster to run on. If this is `None`, a circuit that has cluster operators runs on a
    /// cluster of one node.
    pub cluster: Option<Shape>,
}

/// Which node of a cluster a context is.
#[derive(Clone, Copy)]
struct Membership {
    rank: u32,
    /// The number of nodes in the cluster.
    ranks: u32,
}

impl Context {
    /// Returns a context that is about to run cycle 0. `arguments` must match the circuit's
    /// signature. Each node of a cluster gets its own copy of them.
    pub fn launch(
        executable: Arc<Executable>,
        arguments: Vec<Data>,
        options: RunOptions,
    ) -> Result<Context, Diagnostic> {
        let circuit = Arc::clone(&executable.phases[Phase::FIRST]);
        if let Some(shape) = &options.cluster {
            launch_cluster(&circuit, &arguments, &options, shape.clone())
        } else if circuit.calls_cluster() {
            launch_cluster(&circuit, &arguments, &options, Shape::new(1))
        } else {
            let alone = Membership { rank: 0, ranks: 1 };
            launch_node(circuit, arguments, &options, alone)
        }
    }
}

/// Launches every node of a cluster, and returns node 0, which owns the others.
fn launch_cluster(
    circuit: &Arc<Circuit>,
    arguments: &[Data],
    options: &RunOptions,
    shape: Shape,
) -> Result<Context, Diagnostic> {
    let ranks = shape.nodes;
    let launch_rank = |rank: u32| {
        let arguments = copy_arguments(arguments)?;
        let membership = Membership { rank, ranks };
        launch_node(Arc::clone(circuit), arguments, options, membership)
    };
    let mut first = launch_rank(0)?;
    let interconnect = Interconnect::new(&circuit.fabric, shape).map_err(bad_cluster)?;
    let peers = (1..ranks).map(launch_rank).collect::<Result<_, _>>()?;
    first.cluster = Some(Box::new(Cluster::new(peers, interconnect, first.cycle())));
    Ok(first)
}

fn launch_node(
    circuit: Arc<Circuit>,
    arguments: Vec<Data>,
    options: &RunOptions,
    membership: Membership,
) -> Result<Context, Diagnostic> {
    check_memory_for_engine(&circuit)?;
    let (layout, memory) = MemoryLayout::new(&circuit, arguments)?;
    let patcher = Patcher {
        circuit: &circuit,
        layout: &layout,
        memory: &memory,
        membership,
    };
    let nodes = circuit.graph.nodes.keys();
    let operators = nodes.map(|node| patcher.initial_state(node)).collect();
    // Each node of a cluster has a seed of its own, so that the nodes do not stall in step.
    let jitter = options.jitter.map(|seed| Jitter {
        seed: seed.wrapping_add(membership.rank.into()),
    });
    let state = State {
        cycle: 0,
        firings: 0,
        operators,
        faults: Vec::new(),
        memory,
        jitter,
        tiles: Plan::of(&circuit).map(|plan| plan.first_state()),
    };
    let engine = Emulator::load(&circuit, state);
    Ok(Context::new(circuit, layout, engine))
}

/// Replaces the words that a circuit leaves open with their values in this run.
struct Patcher<'a> {
    circuit: &'a Circuit,
    layout: &'a MemoryLayout,
    memory: &'a Memory,
    membership: Membership,
}

impl Patcher<'_> {
    /// Returns an operator at rest, with its immediates and the initial tokens of its channels.
    fn initial_state(&self, node: Node) -> OperatorState {
        // Initial tokens are part of an element's configuration, and arrive with it.
        let arrives = self.circuit.elements[node].configured_at;
        let token = |&word: &Word| Token {
            value: self.value_of(word),
            arrives,
        };
        let input_state = |input: &Input| match input {
            Input::Unused => InputState::Unused,
            Input::Immediate(word) => InputState::Immediate(self.value_of(*word)),
            Input::Channel { first, .. } => InputState::Channel(first.iter().map(token).collect()),
        };
        let inputs = &self.circuit.graph.nodes[node].inputs;
        OperatorState {
            inputs: inputs.iter().map(input_state).collect(),
            ..OperatorState::default()
        }
    }

    fn value_of(&self, word: Word) -> u64 {
        let storages = &self.circuit.graph.storages;
        match word {
            Word::Const(value) => value,
            Word::Kept(_) => 0,
            Word::Phase(phase) => phase.as_u32().into(),
            Word::Argument(argument) => self.value_of_argument(argument),
            // Each scratchpad has an address space of its own.
            Word::Address(storage) if storages[storage].scratchpad => 0,
            Word::Address(storage) => self.memory.storages[storage].start,
            Word::Capacity(storage) => {
                let range = &self.memory.storages[storage];
                (range.end - range.start) / storages[storage].element.bytes() as u64
            }
        }
    }

    fn value_of_argument(&self, argument: Argument) -> u64 {
        match argument {
            Argument::Rank => self.membership.rank.into(),
            Argument::Ranks => self.membership.ranks.into(),
            Argument::Scalar(parameter) | Argument::Address(parameter) => {
                self.layout.arguments[parameter as usize].word()
            }
            Argument::Dimension { parameter, axis } => {
                let argument = &self.layout.arguments[parameter as usize];
                match &argument.data {
                    Data::Array(array) => array.shape[usize::from(axis)],
                    _ => argument.word(),
                }
            }
        }
    }
}
