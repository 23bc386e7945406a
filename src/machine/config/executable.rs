//! A whole program as the host runs it: a circuit for each phase.
//!
//! Invariant: the graphs have passed `graph::verify_phases`. The circuits have the same fabric and
//! sources, and lie on the same side of a privileged border. Either all were placed, or none.

use std::sync::Arc;

use super::circuit::Circuit;
use super::settings::Configuration;
use super::trace::trace;
use crate::base::source::Diagnostic;
use crate::machine::graph::{Phase, Phases};

#[derive(Clone, Debug, PartialEq)]
pub struct Executable {
    pub phases: Phases<Arc<Circuit>>,
}

impl Executable {
    pub fn new(circuits: impl IntoIterator<Item = Circuit>) -> Executable {
        Executable {
            phases: circuits.into_iter().map(Arc::new).collect(),
        }
    }

    /// Returns the circuits that the bytes of a `.csab` file describe. A placed program reaches the
    /// emulator in no other way, so every cycle count is that of a real configuration.
    pub fn decode(bytes: &[u8]) -> Result<Executable, Diagnostic> {
        Ok(trace(&Configuration::decode(bytes)?)?.into())
    }

    /// Returns the circuit that a run starts with. It also stands for what all phases share.
    pub fn first(&self) -> &Circuit {
        &self.phases[Phase::FIRST]
    }

    pub fn circuits(&self) -> impl Iterator<Item = &Circuit> {
        self.phases.values().map(Arc::as_ref)
    }

    /// Returns the number of operators that users are told, over all phases.
    pub fn operator_count(&self) -> usize {
        self.circuits().map(|it| it.graph.operator_count()).sum()
    }

    pub fn calls_cluster(&self) -> bool {
        self.circuits().any(Circuit::calls_cluster)
    }
}

impl From<Circuit> for Executable {
    fn from(circuit: Circuit) -> Executable {
        Executable::new([circuit])
    }
}
