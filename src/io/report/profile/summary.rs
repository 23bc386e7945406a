//! Gathers all the figures of a profile.

use super::counts::{Evaluation, NoEvaluation, count};
use super::in_vain::InVain;
use super::loops::{LoopRow, loop_rows};
use super::measured::Measurements;
use super::network::NetworkUse;
use super::outline::{LoopPlace, outline};
use super::phases::{PhaseRow, configuration_limit, phase_rows};
use super::resources::{ArrayHome, PeUse, array_homes, most_pes};
use crate::io::report::cost::{AreaEstimate, EnergyEstimate};
use crate::machine::graph::Phases;
use crate::sim::host::{Context, Observation};

/// The profile of a run. All figures but `network` cover only the cycles that were observed.
pub struct Profile {
    pub cycles: u64,
    /// Those of the cycles that went into the first configuration and the changes of phase.
    pub configuring: u64,
    /// Whether the program has several phases, or one that can run again.
    pub is_phased: bool,
    pub phases: Phases<PhaseRow>,
    /// Words on the changes of phase, if they limit the run.
    pub limit: Option<String>,
    /// One row for each loop, in the order of the source.
    pub loops: Vec<LoopRow>,
    pub outline: Vec<LoopPlace>,
    /// Why the iterations of some loops are unknown, if any are.
    pub why_uncounted: Option<&'static str>,
    pub in_vain: InVain,
    /// One entry for each class of site, with the most that any phase uses.
    pub pes: Vec<PeUse>,
    pub arrays: Vec<ArrayHome>,
    pub accesses: u64,
    pub misses: u64,
    pub conflicts: u64,
    /// It is `None` unless the circuit is placed on a fabric of several tiles.
    pub network: Option<NetworkUse>,
    pub area: AreaEstimate,
    pub energy: EnergyEstimate,
}

/// Returns the profile of a run so far, from its observation.
pub fn profile(
    context: &Context,
    observation: &Observation,
    evaluation: Result<Evaluation, NoEvaluation>,
) -> Profile {
    let executable = context.executable();
    let measurements = Measurements::new(executable, observation);
    let phases = phase_rows(&measurements);
    let counts = count(&measurements, evaluation);
    let loops = loop_rows(&measurements, &counts);
    let has_unknown_count = loops.iter().any(|row| row.count.iterations.is_none());
    let why_uncounted = counts.no_evaluation.filter(|_| has_unknown_count);
    Profile {
        cycles: observation.cycles,
        configuring: observation.configuring(),
        is_phased: executable.is_phased(),
        limit: configuration_limit(observation),
        outline: outline(&measurements, &loops),
        loops,
        why_uncounted: why_uncounted.map(NoEvaluation::words),
        in_vain: InVain::of(measurements.usages()),
        pes: most_pes(phases.values().map(|row| row.pes.as_slice())),
        phases,
        arrays: array_homes(executable),
        accesses: observation.accesses,
        misses: observation.misses,
        conflicts: observation.conflicts,
        network: NetworkUse::of(context),
        area: AreaEstimate::of(executable),
        energy: EnergyEstimate::of(context, observation, observation.cycles),
    }
}
