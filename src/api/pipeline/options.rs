//! What the back half of the compiler is asked for, and what it makes.

use crate::base::source::Diagnostic;
use crate::ir::{Flat, Level, PassName, Remark};
use crate::machine::config::Configuration;
use crate::machine::fabric::Fabric;
use crate::machine::graph::{Graph, Phases, SourceMap};

#[derive(Clone, Debug, Default)]
pub struct CompileOptions {
    pub fabric: Fabric,
    pub level: Level,
    pub fast_math: bool,
    pub phasing: Phasing,
    /// The seed of the placer.
    pub seed: u64,
    pub skip_passes: Vec<PassName>,
    pub print_after: Vec<PassName>,
    /// The constants that the front end has replaced. They are only recorded, in the source map.
    pub constants: Vec<(String, String)>,
}

/// Whether a program may be split into phases: configurations that take the fabric in turn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phasing {
    /// `--phases auto`: it is split where it must be, and where that makes it faster.
    #[default]
    Auto,
    /// `--phases one`: it stays in one configuration, or is refused if it does not fit.
    One,
}

/// Whether compiling goes on from the dataflow graph to placement and routing.
#[derive(Clone, Copy, PartialEq)]
pub enum Mapping {
    Mapped,
    /// As for `--unmapped`: the graph is still sized for the fabric, but it need not fit. It runs
    /// with no routing delay.
    Unmapped,
}

#[derive(Default)]
pub struct Compiled {
    pub phases: Phases<CompiledPhase>,
    pub remarks: Vec<Remark>,
    pub warnings: Vec<Diagnostic>,
}

pub struct CompiledPhase {
    /// `None` for a graph that was written by hand.
    pub ir: Option<Flat>,
    pub graph: Graph,
    /// `None` for a graph that was written by hand.
    pub source_map: Option<SourceMap>,
    /// `None` if the graph is unmapped.
    pub configuration: Option<Configuration>,
}
