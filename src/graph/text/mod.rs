//! The `.dfg` text form of a graph. `docs/formats.md` describes it.

mod print;

const VERSION: u32 = 1;
