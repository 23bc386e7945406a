//! What an observed run has measured: how each operator and each loop spent its cycles.
//!
//! `observer` fills these types in, and `io::report` turns them into profiles, waveforms and pages.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use cranelift_entity::SecondaryMap;

use super::timeline::{PhaseTime, Timeline};
use crate::base::source::SourceLoop;
use crate::machine::config::Executable;
use crate::machine::graph::{CutLoops, Graph, Loop, Node, Phase, Phases, SourceMap, cut_loops};
use crate::sim::emulator::tiles::Flow;
use crate::sim::emulator::{Firing, LoopUsage, Usage};

/// The measurements of a run. All counts cover only the cycles that were observed.
#[derive(Default)]
pub struct Observation {
    /// The cycle in which observation began.
    pub first_cycle: u64,
    pub cycles: u64,
    /// The cycles that went into changes of phase: from a drain until the next phase is configured.
    pub reconfiguring: u64,
    /// The bits of the first configuration, if it was observed from its start.
    pub first_configuration_bits: u64,
    /// The bits that were read out and streamed in at the changes of phase that began.
    pub reconfiguration_bits: u64,
    pub phases: Phases<PhaseObservation>,
    /// As `WindowPlan::from`.
    pub windows_from: Option<u64>,
    pub cut_loops: CutLoops,
    pub timeline: Timeline,
    /// For each loop of the source, the cycles in which any of its hosts in any phase was working.
    pub source_working: SecondaryMap<SourceLoop, u64>,
    pub accesses: u64,
    pub misses: u64,
    /// The dirty lines that went back to memory.
    pub write_backs: u64,
    pub conflicts: u64,
    /// One for each link between tiles that a flit crossed.
    pub flit_hops: u64,
}

/// The measurements of one phase, summed over its turns.
#[derive(Default)]
pub struct PhaseObservation {
    /// Its turns, with one that was under way when observation began.
    pub runs: u64,
    pub time: PhaseTime,
    pub nodes: SecondaryMap<Node, Usage>,
    pub loops: SecondaryMap<Loop, LoopUsage>,
    /// The circuit's map, or one that was inferred if it has none.
    pub source_map: SourceMap,
    /// The `SourceMap::hosts` of each loop of the source that may work in this phase.
    pub hosts: BTreeMap<SourceLoop, Vec<Loop>>,
    /// For the number of each link between tiles, the flows that have used it.
    pub flows: BTreeMap<u32, BTreeSet<Flow>>,
    /// The cycles that have run of those that the `WindowPlan` asks for.
    pub window: Window,
}

impl Observation {
    /// Returns an observation of no cycles.
    pub fn new(executable: &Executable, first_cycle: u64) -> Observation {
        let circuits = || executable.circuits();
        let stored: Option<Vec<_>> = circuits().map(|it| it.source_map.clone()).collect();
        let maps = stored.unwrap_or_else(|| SourceMap::infer(circuits().map(|it| &it.graph)));
        let graphs: Phases<&Graph> = circuits().map(|it| &it.graph).collect();
        let cut_loops = cut_loops(&graphs, &maps[0].loops);
        let mut phases = Phases::new();
        for ((phase, graph), source_map) in graphs.iter().zip(maps) {
            let mut hosts = BTreeMap::new();
            for source in source_map.touched() {
                // A function may be called inside a cut loop and outside it too.
                let is_outside = cut_loops
                    .get(&source)
                    .is_some_and(|it| !it.contains(&phase));
                if !is_outside || !source_map.copies(source).is_empty() {
                    hosts.insert(source, source_map.hosts(graph, source));
                }
            }
            phases.push(PhaseObservation {
                source_map,
                hosts,
                ..PhaseObservation::default()
            });
        }
        Observation {
            first_cycle,
            phases,
            cut_loops,
            ..Observation::default()
        }
    }

    /// Returns the cycles of the first configuration and of all changes of phase.
    pub fn configuring(&self) -> u64 {
        self.phases.values().map(|it| it.time.configuring).sum()
    }
}

/// The firings of some consecutive cycles.
#[derive(Clone, Default)]
pub struct Window {
    /// The cycle that the first entry of `cycles` describes.
    pub start: u64,
    pub cycles: Vec<Arc<[Firing]>>,
}

/// One cycle of a trace. A trace may leave out a cycle that is as idle as the one before.
#[derive(Clone, Debug)]
pub struct TracedCycle {
    pub cycle: u64,
    pub phase: Phase,
    pub is_configuring: bool,
    /// In the order of their nodes.
    pub firings: Arc<[Firing]>,
}
