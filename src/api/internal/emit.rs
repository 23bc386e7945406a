//! Compiles a program as far as one stage, and returns what that stage makes.

use crate::api::error::Error;
use crate::api::passes::PassDump;
use crate::api::pipeline::compile::{Compiled, Mapping};
use crate::api::pipeline::with_large_stack;
use crate::api::program::{Program, needs_source};
use crate::api::remark::Remark;
use crate::back::map;
use crate::base::source::Diagnostic;
use crate::machine::graph;
use crate::machine::graph::text::Text;

#[derive(Clone, Copy)]
pub enum Artifact {
    /// The optimised IR, as text.
    Ir,
    /// The dataflow graph, as `.dfg` text.
    Graph,
    /// The dataflow graph, for Graphviz.
    Dot,
    /// A picture of the grid, as text.
    Placement,
    /// The contents of a `.csab` file.
    Configuration,
}

pub struct Emitted {
    pub bytes: Vec<u8>,
    /// The number of operators in the graph.
    pub operators: usize,
    pub remarks: Vec<Remark>,
}

impl Program {
    /// Makes an artifact. Only those that need placement fail when the graph does not fit.
    /// `dumps` is as for [`Program::compile_as`].
    pub(crate) fn emit(
        &self,
        artifact: Artifact,
        dumps: &mut Vec<PassDump>,
    ) -> Result<Emitted, Error> {
        let mapping = match artifact {
            Artifact::Ir | Artifact::Graph | Artifact::Dot => Mapping::Unmapped,
            Artifact::Placement | Artifact::Configuration => Mapping::Mapped,
        };
        with_large_stack(|| {
            let compiled = self.run_stages(mapping, dumps)?;
            let bytes = self.encode(&compiled, artifact);
            Ok(Emitted {
                bytes: bytes.map_err(|problem| self.error(problem))?,
                operators: compiled.operator_count(),
                remarks: Remark::all(&compiled.remarks, self.sources()),
            })
        })
    }

    fn encode(&self, compiled: &Compiled, artifact: Artifact) -> Result<Vec<u8>, Diagnostic> {
        let phase = &compiled.phases[graph::Phase::FIRST];
        let placed = || phase.configuration.as_ref().expect("it was mapped");
        let text = match artifact {
            Artifact::Ir => match &phase.ir {
                Some(ir) => ir.function.to_string(),
                None => return Err(needs_source("--emit ir")),
            },
            Artifact::Graph => {
                let text = Text {
                    graph: &phase.graph,
                    names: &self.graph_names,
                };
                text.to_string()
            }
            Artifact::Dot => graph::dot(&phase.graph, self.sources()),
            Artifact::Placement => map::picture(placed())?,
            Artifact::Configuration => return Ok(compiled.encode().expect("it was mapped")),
        };
        Ok(text.into_bytes())
    }
}
