//! Builds the page's timeline of the phases, and chooses the phase that the page opens on.

use std::cmp::Reverse;

use serde_json::{Value, json};

use crate::machine::graph::Phase;
use crate::sim::host::{Observation, PhaseTime};

/// Each slice is a list of triples: a phase, its cycles there, and those of them for configuring.
pub fn timeline(observation: &Observation) -> Value {
    let timeline = &observation.timeline;
    let triple = |(phase, time): (&Phase, &PhaseTime)| {
        json!([phase.as_u32(), time.cycles, time.configuring])
    };
    let slices = timeline.slices.iter();
    let slices = slices.map(|slice| slice.iter().map(triple).collect::<Value>());
    json!({"sliceCycles": timeline.slice_cycles, "slices": slices.collect::<Value>()})
}

/// Returns the phase that runs in the cycle that the user chose for the replay, or else the one
/// that has the most cycles.
pub fn phase_to_show(observation: &Observation) -> Phase {
    let phases = || observation.phases.iter();
    let replayed = phases().filter(|(_, it)| !it.window.cycles.is_empty());
    let earliest = replayed.min_by_key(|(_, it)| it.window.start);
    let chosen = earliest.filter(|_| observation.windows_from.is_some());
    let longest = || phases().min_by_key(|(_, it)| Reverse(it.time.cycles));
    chosen
        .or_else(longest)
        .map_or(Phase::FIRST, |(phase, _)| phase)
}
