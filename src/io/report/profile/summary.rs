//! Gathers all the figures of a profile.

use super::counts::{Evaluation, NoEvaluation, count};
use super::loops::{LoopRow, loop_rows};
use super::measured::Measurements;
use super::network::NetworkUse;
use super::outline::{LoopPlace, outline};
use super::resources::{ArrayHome, PeUse, array_homes, pe_use};
use crate::io::report::energy::{self, EnergyPart};
use crate::sim::host::{Context, Observation};

/// The profile of a run. All figures but `network` cover only the cycles that were observed.
pub struct Profile {
    pub cycles: u64,
    /// One row for each loop, in the order of the source.
    pub loops: Vec<LoopRow>,
    pub outline: Vec<LoopPlace>,
    /// Why the iterations of some loops are unknown, if any are.
    pub why_uncounted: Option<&'static str>,
    /// One entry for each class of site.
    pub pes: Vec<PeUse>,
    pub arrays: Vec<ArrayHome>,
    pub accesses: u64,
    pub misses: u64,
    pub conflicts: u64,
    /// It is `None` unless the circuit is placed on a fabric of several tiles.
    pub network: Option<NetworkUse>,
    pub energy: Vec<EnergyPart>,
}

/// Returns the profile of a run so far. If the run was not observed, it covers no cycles.
pub fn profile(context: &Context, evaluation: Result<Evaluation, NoEvaluation>) -> Profile {
    let circuit = context.circuit();
    let empty = Observation::default();
    let observation = context.observation().unwrap_or(&empty);
    let measurements = Measurements::new(circuit, observation);
    let counts = count(&measurements, evaluation);
    let loops = loop_rows(&measurements, &counts);
    let has_unknown_count = loops.iter().any(|row| row.count.iterations.is_none());
    let why_uncounted = counts.no_evaluation.filter(|_| has_unknown_count);
    Profile {
        cycles: observation.cycles,
        outline: outline(&circuit.graph, measurements.map(), &loops),
        loops,
        why_uncounted: why_uncounted.map(NoEvaluation::words),
        pes: pe_use(circuit),
        arrays: array_homes(circuit),
        accesses: observation.accesses,
        misses: observation.misses,
        conflicts: observation.conflicts,
        network: NetworkUse::of(context),
        energy: energy::estimate(circuit, observation),
    }
}
