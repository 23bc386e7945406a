//! Attaches a privileged context to a user's context, so that the two run in the same cycles.
//!
//! The two share no PE, track, port or byte of memory, so neither can change what the other does or
//! when. The host can therefore emulate them one after the other: whenever the user's context has
//! run some cycles, the privileged one runs as many.

use super::context::Context;
use crate::base::source::Diagnostic;
use crate::machine::fabric::Difference;

impl Context {
    /// Makes `privileged` run in every cycle that this context runs from now on.
    pub fn run_beside(&mut self, privileged: Context) -> Result<(), Diagnostic> {
        if !privileged.circuit.is_privileged {
            let message = "a user's context cannot be kept running in the privileged region";
            return Err(Diagnostic::error("privilege-violation", message)
                .help("compile it with `--privileged`"));
        }
        if self.circuit.is_privileged || self.beside.is_some() {
            let message = "the privileged region already holds a context";
            return Err(Diagnostic::error("cannot-run-beside", message)
                .help("run one privileged context at a time"));
        }
        self.check_same_fabric(&privileged)?;
        self.beside = Some(Box::new(privileged));
        Ok(())
    }

    /// Detaches and returns the privileged context that runs beside this one.
    pub fn take_beside(&mut self) -> Option<Context> {
        self.beside.take().map(|context| *context)
    }

    /// Checks that two contexts were compiled for the same hardware. The fabrics' names, and their
    /// costs in area and energy, may differ.
    pub(super) fn check_same_fabric(&self, other: &Context) -> Result<(), Diagnostic> {
        let difference = self.circuit.fabric.difference(&other.circuit.fabric);
        let Some(Difference { key, ours, theirs }) = difference else {
            return Ok(());
        };
        let message = format!(
            "the contexts are for different fabrics: `{key}` is {ours} for one and {theirs} for \
             another"
        );
        Err(Diagnostic::error("fabrics-differ", message)
            .help("compile them all with the same `--fabric` and `--set`"))
    }
}
