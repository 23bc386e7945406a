//! Compares what the vector engine counts for a profile with the samples of single steps.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::SecondaryMap;
use pretty_assertions::assert_eq;

use super::random::{self, Dice};
use super::{CYCLES, invent_a_loop};
use crate::base::source::SourceLoop;
use crate::machine::config::Circuit;
use crate::machine::graph::{Loop, Node};
use crate::sim::emulator::tiles::Flow;
use crate::sim::emulator::{Emulator, Firing, Ledger, LoopUsage, OpenCounts, State, Usage};

/// An emulator, with all that it has counted.
struct Observed<'a> {
    circuit: &'a Circuit,
    emulator: Emulator,
    open: OpenCounts,
    nodes: SecondaryMap<Node, Usage>,
    loops: SecondaryMap<Loop, LoopUsage>,
    hosts: BTreeMap<SourceLoop, Vec<Loop>>,
    source_working: SecondaryMap<SourceLoop, u64>,
    flows: BTreeMap<u32, BTreeSet<Flow>>,
    firings: Vec<Vec<Firing>>,
}

impl Observed<'_> {
    fn new(circuit: &Circuit, state: State) -> Observed<'_> {
        let all_loops = circuit.graph.loops.keys().collect();
        Observed {
            circuit,
            emulator: Emulator::load(circuit, state),
            open: OpenCounts::default(),
            nodes: SecondaryMap::new(),
            loops: SecondaryMap::new(),
            hosts: BTreeMap::from([(SourceLoop::from_u32(0), all_loops)]),
            source_working: SecondaryMap::new(),
            flows: BTreeMap::new(),
            firings: Vec::new(),
        }
    }

    fn split(&mut self) -> (&mut Emulator, Ledger<'_>) {
        let ledger = Ledger {
            graph: &self.circuit.graph,
            is_configuring: false,
            open: &mut self.open,
            nodes: &mut self.nodes,
            loops: &mut self.loops,
            hosts: &self.hosts,
            source_working: &mut self.source_working,
            flows: &mut self.flows,
        };
        (&mut self.emulator, ledger)
    }

    /// Returns whether the run is over.
    fn step(&mut self) -> bool {
        let mut samples = SecondaryMap::new();
        let (emulator, ledger) = self.split();
        let cycle = emulator.cycle();
        let is_over = emulator.step(&mut samples, ledger);
        if emulator.cycle() > cycle {
            let firings = samples.iter().filter_map(|(node, it)| it.firing(node));
            self.firings.push(firings.collect());
        }
        is_over
    }

    /// Returns how many cycles the vector engine has run.
    fn run_counting(&mut self, until: u64) -> usize {
        let (emulator, ledger) = self.split();
        let kept = emulator.run_counting(until, ledger, usize::MAX);
        self.firings.extend_from_slice(&kept);
        kept.len()
    }
}

/// Compares one random circuit, and returns how many of its cycles the vector engine has counted.
fn compare(seed: u64, max_nodes: u64) -> usize {
    let dice = &mut Dice::new(seed);
    let (mut circuit, state) = random::machine(dice, max_nodes);
    // No fabric file may have a queue of one slot, and a probe could not tell that it was sent to.
    if circuit.fabric.queues.word == 1 {
        return 0;
    }
    for _ in 0..dice.below(4) {
        invent_a_loop(&mut circuit, dice);
    }
    let mut stepped = Observed::new(&circuit, state.clone());
    while stepped.emulator.cycle() < CYCLES && !stepped.step() {}

    let mut counted = Observed::new(&circuit, state);
    let mut counted_cycles = 0;
    while counted.emulator.cycle() < CYCLES {
        let until = CYCLES.min(counted.emulator.cycle() + dice.below(400));
        counted_cycles += counted.run_counting(until);
        let may_step = counted.emulator.cycle() < CYCLES;
        if may_step && (counted.emulator.cycle() < until || dice.one_in(2)) && counted.step() {
            break;
        }
    }

    let graph = &circuit.graph;
    assert_eq!(
        counted.emulator.cycle(),
        stepped.emulator.cycle(),
        "seed {seed}"
    );
    for (cycle, firings) in counted.firings.iter().enumerate() {
        assert_eq!(
            firings, &stepped.firings[cycle],
            "seed {seed}, cycle {cycle}"
        );
    }
    for id in graph.loops.keys() {
        assert_eq!(counted.loops[id], stepped.loops[id], "seed {seed}, {id}");
    }
    for (node, data) in &graph.nodes {
        let operator = data.operator;
        assert_eq!(
            counted.nodes[node], stepped.nodes[node],
            "seed {seed}, {node}, {operator:?}"
        );
    }
    assert!(
        counted.source_working == stepped.source_working,
        "seed {seed}"
    );
    counted_cycles
}

#[test]
fn the_vector_engine_counts_what_single_steps_show() {
    let small: usize = (0..1000).map(|seed| compare(seed, 24)).sum();
    let large: usize = (1000..1100).map(|seed| compare(seed, 300)).sum();
    assert!(
        small.min(large) > 2000,
        "{small} and {large} cycles test too little"
    );
}
