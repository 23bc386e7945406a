//! Maps a graph, checks the configuration, and runs it on the emulator.

use std::sync::Arc;

use crate::back::map::{Effort, check, map, unmapped};
use crate::base::source::{Diagnostic, Sources};
use crate::base::value::Data;
use crate::machine::config::{Circuit, Configuration, trace};
use crate::machine::fabric::Fabric;
use crate::machine::graph::Graph;
use crate::sim::host::{Context, RunOptions, Stop};

const MAX_CYCLES: u64 = 1_000_000;

/// Returns a built-in fabric with some keys changed.
pub fn fabric(name: &str, settings: &[(&str, &str)]) -> Fabric {
    let mut fabric = Fabric::built_in(name).unwrap();
    for (key, value) in settings {
        fabric.set(key, value).unwrap();
    }
    fabric
}

pub fn map_and_check(graph: &Graph, fabric: &Fabric, seed: u64) -> Configuration {
    let configuration = map(graph, fabric, &Sources::default(), seed, Effort::Full).unwrap();
    assert_eq!(check(graph, &configuration), Ok(()));
    configuration
}

#[track_caller]
pub fn mapping_error(graph: &Graph, fabric: &Fabric) -> Diagnostic {
    map(graph, fabric, &Sources::default(), 0, Effort::Full).unwrap_err()
}

pub struct Outcome {
    pub result: u64,
    /// The cycles after configuration.
    pub cycles: u64,
}

/// Returns `None` unless the run finishes with a scalar result.
pub fn run(circuit: Circuit) -> Option<Outcome> {
    let mut context =
        Context::launch(Arc::new(circuit.into()), Vec::new(), RunOptions::default()).unwrap();
    if context.run(MAX_CYCLES) != Stop::Finished {
        return None;
    }
    let Data::Scalar(result) = context.results().unwrap().0 else {
        return None;
    };
    let counters = context.counters();
    Some(Outcome {
        result: result.word,
        cycles: counters.cycles.saturating_sub(counters.configure_cycles),
    })
}

/// Runs a graph unmapped, and mapped with three seeds. Every run must take at most `max_cycles`,
/// and all must give the same result, which is returned.
#[track_caller]
pub fn assert_runs_within(graph: &Graph, fabric: &Fabric, max_cycles: u64) -> u64 {
    let ideal = run(unmapped(graph.clone(), fabric.clone(), Sources::default())).unwrap();
    for seed in 0..3 {
        let routed = run(trace(&map_and_check(graph, fabric, seed)).unwrap()).unwrap();
        assert_eq!(routed.result, ideal.result);
        assert!(
            ideal.cycles.max(routed.cycles) <= max_cycles,
            "seed {seed}: {} cycles routed and {} unmapped, not {max_cycles}",
            routed.cycles,
            ideal.cycles
        );
    }
    ideal.result
}
