//! What an observed run has measured: how each operator and each loop spent its cycles.
//!
//! `observer` fills these types in, and `io::report` turns them into profiles, waveforms and pages.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use cranelift_entity::SecondaryMap;

use super::queue_usage::QueueUsage;
use super::timeline::{PhaseTime, Timeline};
use crate::base::source::SourceLoop;
use crate::machine::config::Executable;
use crate::machine::graph::{CutLoops, Graph, Loop, Node, Phase, Phases, SourceMap, cut_loops};
use crate::machine::operator::MAX_OUTPUTS;
use crate::sim::emulator::Wait;
use crate::sim::emulator::tiles::Flow;

/// The measurements of a run. All counts cover only the cycles that were observed.
#[derive(Default)]
pub struct Observation {
    /// The cycle in which observation began.
    pub first_cycle: u64,
    pub cycles: u64,
    /// The cycles that went into changes of phase: from a drain until the next phase is configured.
    pub reconfiguring: u64,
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

/// How one operator spent its cycles.
#[derive(Clone, Default)]
pub struct Usage {
    pub firings: u64,
    /// The cycles in which the operator lacked a token while it had work to do. Its work starts
    /// when it first fires or its loop first works, and ends with its last firing.
    pub starved: u64,
    /// The cycles in which it lacked a free slot in a channel that it sends to.
    pub blocked: u64,
    /// The firings that belong to an iteration of its loop: those that sent or took a true `go`,
    /// took a true `control` or `test`, or issued an element of a stream. Of an `ahead` and a
    /// `dispatch`, only the tests count.
    pub iterations: u64,
    /// The iterations that an `ahead` started beyond its loop's exit, or the values that a `cursor`
    /// dropped.
    pub in_vain: u64,
    /// The number of tokens that it sent on each connected output.
    pub sent: [u64; MAX_OUTPUTS],
    /// Its accesses that took effect in memory or in its scratchpad. A quiet load or a packed
    /// stream may have fewer of those than firings.
    pub accesses: u64,
    /// The cycles in which it requested an access and was not granted one.
    pub refused: u64,
    /// The cycles by which cache misses delayed its replies.
    pub miss_delay: u64,
    /// The cycles by which the adders of float atomics delayed its replies.
    pub adder_delay: u64,
    /// What its load-store queue did with its accesses, if it is a member of one.
    pub queued: QueueUsage,
    /// The cycles in which its loop was working, from each of its `iterations` to its next firing.
    /// The loop's other working cycles went into starting and ending its runs.
    pub cycles_in_runs: u64,
    /// The cycles between its firings, with one entry for each cause.
    pub stalls: Vec<Stall>,
}

impl Usage {
    /// Returns the cycles of all stalls together in which its loop was working.
    pub fn stall_cycles(&self) -> u64 {
        self.stalls.iter().map(|stall| stall.cycles).sum()
    }
}

/// Cycles in which an operator did not fire.
///
/// The whole gap between two firings is charged to what the operator waited for last, since that is
/// what decided when it could fire.
#[derive(Clone, Copy, Default)]
pub struct Stall {
    /// `None` means that the operator waited for itself: a `reduce` for its last operation, or a
    /// memory operator for its accesses in flight.
    pub cause: Option<Wait>,
    /// The cycles in which the operator's loop was working.
    pub cycles: u64,
    /// The cycles in which it was not.
    pub idle_cycles: u64,
}

/// How one loop of the graph spent its cycles.
///
/// A loop is *working* in a cycle if an operator in it, at any depth, fires or has a token or an
/// access on its way.
#[derive(Clone, Default)]
pub struct LoopUsage {
    /// The cycles in which this loop was working.
    pub working: u64,
    /// The cycles in which any loop inside it was working.
    pub inner_working: u64,
    /// Those of its working cycles in which its phase was not yet wholly configured.
    pub while_configuring: u64,
}

/// What one operator did in a cycle in which it fired or sent a token.
#[derive(Clone, Copy, Debug)]
pub struct Firing {
    pub node: Node,
    /// The token on each connected output. A memory operator sends when its access is granted.
    pub sent: [Option<u64>; MAX_OUTPUTS],
    /// Whether the operator did not fire in this cycle, but only sent the reply to an access that
    /// it had issued earlier.
    pub is_late: bool,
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
