//! Joins the compiled phases into one program: a `.csab` file, or the circuits to emulate.

use super::options::{Compiled, CompiledPhase};
use crate::back::map;
use crate::base::source::{Diagnostic, Sources};
use crate::machine::config::{Circuit, Executable, MAX_UNPLACED_SLOTS, encode_phases};
use crate::machine::fabric::Fabric;

impl Compiled {
    /// Returns the contents of a `.csab` file, or `None` if the program is unmapped.
    pub fn encode(&self) -> Option<Vec<u8>> {
        let placed = self.phases.values().map(|it| it.configuration.as_ref());
        Some(encode_phases(&placed.collect::<Option<Vec<_>>>()?))
    }

    /// Returns the circuits to emulate. Without configurations, they have no routing delays.
    pub fn executable(self, fabric: Fabric, sources: &Sources) -> Result<Executable, Diagnostic> {
        if let Some(bytes) = self.encode() {
            return Executable::decode(&bytes);
        }
        let phases = self.phases.into_iter();
        let circuits = phases.map(|(_, phase)| unmapped(phase, &fabric, sources));
        Ok(Executable::new(circuits.collect::<Result<Vec<_>, _>>()?))
    }

    /// Returns the number of operators that users are told, over all phases.
    pub fn operator_count(&self) -> usize {
        let phases = self.phases.values();
        phases.map(|phase| phase.graph.operator_count()).sum()
    }
}

fn unmapped(
    phase: CompiledPhase,
    fabric: &Fabric,
    sources: &Sources,
) -> Result<Circuit, Diagnostic> {
    let mut circuit = map::unmapped(phase.graph, fabric.clone(), sources.clone());
    circuit.source_map = phase.source_map;
    let slots = circuit.slots();
    if slots > MAX_UNPLACED_SLOTS {
        let message = format!("this graph's channels have {slots} slots");
        let help = format!("the limit is {MAX_UNPLACED_SLOTS}; use shorter buffers or queues");
        return Err(Diagnostic::error("too-large", message).help(help));
    }
    Ok(circuit)
}
