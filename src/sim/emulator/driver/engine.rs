//! The ways to step a circuit. The choice among them changes only the speed of the emulator.

/// Which engine steps a circuit. Results, cycles and firings are the same under all of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// Starts in the interpreter, and goes on as [`Engine::Jit`] once the run has gone on for long
    /// enough to pay for that.
    #[default]
    Auto,
    /// Only interprets.
    Interpreter,
    /// Specialises for the circuit at once. The host's vector instructions then step the timing,
    /// and generated code computes the values.
    Jit,
}

/// Which units the interpreter visits in a cycle.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Schedule {
    /// Those that the timing wheel has due.
    #[default]
    Sparse,
    /// All of them.
    Dense,
}
