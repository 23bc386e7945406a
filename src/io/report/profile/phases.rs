//! Makes one row for each phase, and says whether configuring is what limits the run.

use super::measured::Measurements;
use super::resources::{PeUse, pe_use};
use super::wording::percent;
use crate::base::source::Position;
use crate::machine::graph::{Phase, Phases};
use crate::sim::host::{Observation, PhaseObservation, PhaseTime};

/// Configuring limits a run if it takes one in so many of its cycles.
const LIMITING_CYCLES: u64 = 3;

pub struct PhaseRow {
    /// The place of its `Graph::main_span`.
    pub position: Option<Position>,
    pub operators: usize,
    pub runs: u64,
    pub time: PhaseTime,
    pub pes: Vec<PeUse>,
}

pub fn phase_rows(measurements: &Measurements) -> Phases<PhaseRow> {
    let row = |(phase, observed): (Phase, &PhaseObservation)| {
        let circuit = &measurements.executable.phases[phase];
        PhaseRow {
            position: circuit
                .graph
                .main_span()
                .map(|span| circuit.sources.position(span)),
            operators: circuit.graph.operator_count(),
            runs: observed.runs,
            time: observed.time,
            pes: pe_use(circuit),
        }
    };
    measurements.observation.phases.iter().map(row).collect()
}

/// Returns words on the limit of the whole run, if that is the changes of phase. The first
/// configuration does not count, since every program needs one.
pub fn configuration_limit(observation: &Observation) -> Option<String> {
    let cycles = observation.reconfiguring;
    if cycles == 0 || cycles * LIMITING_CYCLES < observation.cycles {
        return None;
    }
    let share = percent(cycles, observation.cycles);
    let turns: u64 = observation.phases.values().map(|it| it.runs).sum();
    let mut words = format!(
        "configuration: {} change(s) of phase take {share} of the cycles (see \
         `configuration.bits_per_cycle`)",
        (turns - 1).max(1)
    );
    let phases = observation.phases.iter();
    let (phase, costliest) = phases.max_by_key(|(_, it)| it.time.configuring)?;
    if costliest.runs > 1 {
        words += &format!(
            "; phase {} costs most, as it is loaded {} times",
            phase.as_u32(),
            costliest.runs
        );
    }
    Some(words)
}
