//! The area and the energy of a whole run, summed over the nodes of its cluster.

use crate::api::run::Run;
use crate::io::report::cost::{AreaEstimate, EnergyEstimate};

/// The area of all the accelerators of a run.
#[derive(Clone, Copy)]
pub struct TotalArea {
    pub used_kge: f64,
    pub present_kge: f64,
}

impl Run {
    pub(crate) fn total_area(&self) -> TotalArea {
        let each = AreaEstimate::of(self.context.executable());
        let nodes = self.context.nodes().count() as f64;
        // An area is a whole number of gates, which keeps the product free of rounding errors.
        let of_all_nodes = |kge: f64| (kge * 1e3).round() * nodes / 1e3;
        TotalArea {
            used_kge: of_all_nodes(each.used_kge),
            present_kge: of_all_nodes(each.present_kge),
        }
    }

    /// Starts to count the events that cost energy. It slows the run as a profile does.
    pub(crate) fn count_energy(&mut self) {
        self.context.observe_every_node();
    }

    /// Returns `None` unless [`Run::count_energy`] was called, which must be before cycle 0.
    pub(crate) fn total_picojoules(&self) -> Option<f64> {
        let mut estimates = Vec::new();
        for node in self.context.nodes() {
            let observation = node.observation()?;
            estimates.push(EnergyEstimate::of(node, observation, self.cycles()));
        }
        Some(EnergyEstimate::total_picojoules(&estimates))
    }
}
