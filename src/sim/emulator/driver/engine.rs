//! The ways to step a circuit. The choice among them changes only the speed of the emulator.

/// Starting the compiler takes about as long as interpreting this many firings.
const FIRINGS_TO_START: u64 = 200_000;
/// Compiling one unit takes about as long as interpreting this many firings.
const FIRINGS_PER_UNIT: u64 = 25_000;

/// Which engine steps a circuit. Results, cycles and firings are the same under all of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// Starts in the interpreter, and compiles once the run has gone on for long enough to pay for
    /// that.
    #[default]
    Auto,
    /// Never compiles.
    Interpreter,
    /// Compiles as soon as the fabric is configured. Where Cranelift does not support the host, it
    /// interprets.
    Jit,
}

impl Engine {
    /// Returns how many firings to interpret before compiling a circuit of this size.
    pub(super) fn firings_before_compiling(self, unit_count: usize) -> u64 {
        match self {
            Engine::Auto => FIRINGS_TO_START + FIRINGS_PER_UNIT * unit_count as u64,
            Engine::Interpreter => u64::MAX,
            Engine::Jit => 0,
        }
    }
}

/// Which units a cycle visits.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Schedule {
    /// Those that the timing wheel has due.
    #[default]
    Sparse,
    /// All of them.
    Dense,
}

impl Schedule {
    pub(super) fn other(self) -> Schedule {
        match self {
            Schedule::Sparse => Schedule::Dense,
            Schedule::Dense => Schedule::Sparse,
        }
    }
}
