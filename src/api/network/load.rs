//! Prepares a network for measurements under synthetic traffic.

use super::description::Description;
use super::topology::bad_network;
use crate::base::source::Diagnostic;
use crate::machine::network::{Experiment, LoadPoint, Settings, Switching, Traffic};

/// The default lengths of the phases are in flits' times, so that they suit any clock.
const WARMUP_FLITS: u32 = 2500;
const MEASURED_FLITS: u32 = 7500;

/// The synthetic traffic of a measurement, and how long it runs. Start from the default, which is
/// that of `csa net load`, and change its fields.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Workload {
    /// Where packets go. The default is [`Traffic::Uniform`].
    pub traffic: Traffic,
    /// The length of every packet. The default is 4.
    pub packet_flits: u32,
    /// The cycles before the measurement starts. `None` is the time of 2,500 flits.
    pub warmup_cycles: Option<u32>,
    /// The cycles whose packets are measured. `None` is the time of 7,500 flits.
    pub measured_cycles: Option<u32>,
}

impl Default for Workload {
    fn default() -> Workload {
        Workload {
            traffic: Traffic::Uniform,
            packet_flits: 4,
            warmup_cycles: None,
            measured_cycles: None,
        }
    }
}

/// A network and a workload, ready to be measured at one load after another.
pub struct LoadTest {
    settings: Settings,
    experiment: Experiment,
    /// The length of a cycle, if an option or a machine gave a rate or a time.
    pub cycle_ns: Option<f64>,
    /// The rate of a link, which is a load of 1.
    pub gbit_per_s: f64,
}

impl LoadTest {
    pub fn new(description: &Description, workload: &Workload) -> Result<LoadTest, Diagnostic> {
        let mut resolved = description.resolve_with_clock()?;
        check_workload(description, workload)?;
        resolved.set_longest_packet(workload.packet_flits);

        let flit_cycles = resolved.settings.flit_cycles;
        let default_warmup = WARMUP_FLITS * flit_cycles;
        let default_window = MEASURED_FLITS * flit_cycles;
        Ok(LoadTest {
            experiment: Experiment {
                traffic: workload.traffic,
                warmup_cycles: workload.warmup_cycles.unwrap_or(default_warmup),
                window_cycles: workload.measured_cycles.unwrap_or(default_window),
            },
            cycle_ns: resolved.has_real_time.then(|| resolved.cycle_ns()),
            gbit_per_s: resolved.gbit_per_s,
            settings: resolved.settings,
        })
    }

    pub fn switching(&self) -> Switching {
        self.settings.switching
    }

    pub fn measure(&self, offered: f64) -> Result<LoadPoint, Diagnostic> {
        if !(0.0..=1.0).contains(&offered) {
            return Err(bad_network(format!("a load is from 0 to 1, not {offered}")));
        }
        let point = self.experiment.run(&self.settings, offered);
        point.map_err(bad_network)
    }
}

fn check_workload(description: &Description, workload: &Workload) -> Result<(), Diagnostic> {
    if let Some(machine) = description.machine
        && let Some(longest) = machine.packet_flits()
        && workload.packet_flits > longest
    {
        return Err(bad_network(format!(
            "this machine's packets have at most {longest} flits"
        )));
    }
    if workload.measured_cycles == Some(0) {
        return Err(bad_network("at least one cycle must be measured"));
    }
    Ok(())
}
