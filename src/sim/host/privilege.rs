//! A privileged context beside a user's.
//!
//! The two have no PE, track, port or byte in common, so neither can change what the other does or when.

use super::Context;
use crate::base::source::Diagnostic;
use crate::base::value::ExceptionKind;
use crate::machine::config::Circuit;
use crate::machine::fabric::Difference;
use crate::machine::operator::Operator;
use crate::sim::emulator::Fault;

/// The message, if a fault is a user's access to privileged memory.
pub fn violation(circuit: &Circuit, fault: &Fault) -> Option<String> {
    let (fabric, &address) = (&circuit.fabric, fault.operands.first()?);
    let strays = fault.kind == ExceptionKind::MemoryFault
        && matches!(circuit.graph.nodes[fault.node].operator, Operator::Memory(memory) if !memory.scratchpad);
    let range = fabric.user_memory_bytes()..fabric.memory.bytes;
    (strays && !circuit.is_privileged && range.contains(&address)).then(|| {
        format!(
            "the address {address} is in privileged memory, which starts at {}",
            range.start
        )
    })
}

impl Context {
    /// Has `privileged` run in every cycle that this context runs from now on.
    pub fn run_beside(&mut self, privileged: Context) -> Result<(), Diagnostic> {
        let refuse = |message: &str, help: &str| {
            Err(Diagnostic::error("cannot-run-beside", message).help(help))
        };
        if !privileged.circuit.is_privileged {
            let message = "a user's context cannot be kept running in the privileged region";
            return Err(Diagnostic::error("privilege-violation", message)
                .help("compile it with `--privileged`"));
        }
        if self.circuit.is_privileged || self.beside.is_some() {
            return refuse(
                "the privileged region already holds a context",
                "run one privileged context at a time",
            );
        }
        self.check_same_fabric(&privileged)?;
        self.beside = Some(Box::new(privileged));
        Ok(())
    }

    pub fn take_beside(&mut self) -> Option<Context> {
        self.beside.take().map(|context| *context)
    }

    /// Names do not count.
    pub(super) fn check_same_fabric(&self, other: &Context) -> Result<(), Diagnostic> {
        let Some(Difference { key, ours, theirs }) =
            self.circuit.fabric.difference(&other.circuit.fabric)
        else {
            return Ok(());
        };
        let message = format!(
            "the contexts are for different fabrics: `{key}` is {ours} for one and {theirs} for another"
        );
        Err(Diagnostic::error("fabrics-differ", message)
            .help("compile them all with the same `--fabric` and `--set`"))
    }
}
