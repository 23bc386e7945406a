//! Gathers all the figures of a profile.

use super::loops::{LoopRow, loop_rows};
use super::network::NetworkUse;
use super::resources::{ArrayHome, PeUse, array_homes, pe_use};
use crate::io::report::energy::{self, EnergyPart};
use crate::sim::host::{Context, Observation};

/// The profile of a run. All figures but `network` cover only the cycles that were observed.
pub struct Profile {
    pub cycles: u64,
    /// One row for each loop, in the order of the source.
    pub loops: Vec<LoopRow>,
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
pub fn profile(context: &Context) -> Profile {
    let circuit = context.circuit();
    let empty = Observation::default();
    let observation = context.observation().unwrap_or(&empty);
    Profile {
        cycles: observation.cycles,
        loops: loop_rows(circuit, observation),
        pes: pe_use(circuit),
        arrays: array_homes(circuit),
        accesses: observation.accesses,
        misses: observation.misses,
        conflicts: observation.conflicts,
        network: NetworkUse::of(context),
        energy: energy::estimate(circuit, observation),
    }
}
