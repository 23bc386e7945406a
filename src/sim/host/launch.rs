//! Launches a program: lays out its memory and builds the machine's state before the first cycle.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::allocation_check::{check_memory_for_engine, copy_arguments};
use super::cluster::bad_cluster;
use super::context::{Cluster, Context};
use super::memory_layout::MemoryLayout;
use super::patching::{Membership, Patcher};
use super::phase_state::PhaseState;
use crate::base::source::Diagnostic;
use crate::base::value::Data;
use crate::machine::config::Executable;
use crate::machine::graph::Phase;
use crate::sim::cluster::{Interconnect, Shape};
use crate::sim::emulator::{Emulator, Jitter, Load, State};

#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    /// The seed for random stalls of operators and memory.
    pub jitter: Option<u64>,
    /// The cluster to run on. If this is `None`, a program that has cluster operators runs on a
    /// cluster of one node.
    pub cluster: Option<Shape>,
    /// Whether the run starts with its arguments in the cache, as far as they fit.
    pub is_warm: bool,
}

impl Context {
    /// Returns a context that is about to run cycle 0. `arguments` must match the program's
    /// signature. Each node of a cluster gets its own copy of them.
    pub fn launch(
        executable: Arc<Executable>,
        arguments: Vec<Data>,
        options: RunOptions,
    ) -> Result<Context, Diagnostic> {
        if let Some(shape) = &options.cluster {
            launch_cluster(&executable, &arguments, &options, shape.clone())
        } else if executable.calls_cluster() {
            launch_cluster(&executable, &arguments, &options, Shape::new(1))
        } else {
            launch_node(executable, arguments, &options, Membership::ALONE)
        }
    }
}

/// Launches every node of a cluster, and returns node 0, which owns the others.
fn launch_cluster(
    executable: &Arc<Executable>,
    arguments: &[Data],
    options: &RunOptions,
    shape: Shape,
) -> Result<Context, Diagnostic> {
    let ranks = shape.nodes;
    let launch_rank = |rank: u32| {
        let arguments = copy_arguments(arguments)?;
        let membership = Membership { rank, ranks };
        launch_node(Arc::clone(executable), arguments, options, membership)
    };
    let mut first = launch_rank(0)?;
    let interconnect = Interconnect::new(&executable.first().fabric, shape).map_err(bad_cluster)?;
    let peers = (1..ranks).map(launch_rank).collect::<Result<_, _>>()?;
    first.cluster = Some(Box::new(Cluster::new(peers, interconnect, first.cycle())));
    Ok(first)
}

fn launch_node(
    executable: Arc<Executable>,
    arguments: Vec<Data>,
    options: &RunOptions,
    membership: Membership,
) -> Result<Context, Diagnostic> {
    check_memory_for_engine(&executable)?;
    let (layout, mut memory) = MemoryLayout::new(&executable, arguments)?;
    if options.is_warm {
        layout.warm_cache(&mut memory);
    }
    let circuit = executable.first();
    let patcher = Patcher {
        graph: &circuit.graph,
        storages: &layout.storages[Phase::FIRST],
        layout: &layout,
        membership,
        kept: &BTreeMap::new(),
    };
    let load = Load {
        circuit,
        at: 0,
        value_of: &|word| patcher.value_of(word),
    };
    // Each node of a cluster has a seed of its own, so that the nodes do not stall in step.
    let jitter = options.jitter.map(|seed| Jitter {
        seed: seed.wrapping_add(membership.rank.into()),
    });
    let state = State {
        jitter,
        ..State::at_start_of(load, memory)
    };
    let engine = Emulator::load(circuit, state);
    let phases = PhaseState::new(&executable);
    Ok(Context::new(executable, phases, layout, membership, engine))
}
