//! Limits on a program's size, so that one that would take too long to compile is refused promptly.

use crate::base::source::{Diagnostic, Span};
use crate::ir::Function;

/// How many instructions inlining and unrolling may add. The limit is lower for a fuzzer,
/// which would otherwise spend its time on programs that large.
const MOST_GROWTH: usize = if cfg!(fuzzing) { 4_000 } else { 400_000 };

/// How large a simplified program may be: four times the PEs of the `large` fabric, and 32 times
/// its ports. Many passes follow, and memory ordering compares every two accesses.
const MOST_INSTRUCTIONS: usize = 1 << 16;
const MOST_ACCESSES: usize = 1 << 13;

/// Which limit a program has passed.
pub enum TooLarge {
    Growth,
    Instructions,
    Accesses,
}

impl TooLarge {
    pub fn diagnostic(self, entry: Span) -> Diagnostic {
        let (limit, what) = match self {
            TooLarge::Growth => (MOST_GROWTH, "operations"),
            TooLarge::Instructions => (MOST_INSTRUCTIONS, "simplified operations"),
            TooLarge::Accesses => (MOST_ACCESSES, "memory accesses"),
        };
        let label =
            format!("grows past {limit} {what} once its calls and unrolled loops are expanded");
        let help = "every call gets its own copy of the function, so call it from a loop";
        Diagnostic::error("too-large", "this program is too large to lay out")
            .label(entry, label)
            .help(help)
    }
}

/// How many more instructions the passes that copy code may add.
pub struct GrowthBudget {
    left: usize,
}

impl GrowthBudget {
    pub fn full() -> GrowthBudget {
        GrowthBudget { left: MOST_GROWTH }
    }

    pub fn spend(&mut self, instructions: usize) -> Result<(), TooLarge> {
        self.left = self
            .left
            .checked_sub(instructions)
            .ok_or(TooLarge::Growth)?;
        Ok(())
    }
}

pub fn check_size(function: &Function) -> Result<(), TooLarge> {
    if function.body.size() > MOST_INSTRUCTIONS {
        return Err(TooLarge::Instructions);
    }
    if function.body.count(|inst| inst.op.uses_memory()) > MOST_ACCESSES {
        return Err(TooLarge::Accesses);
    }
    Ok(())
}
