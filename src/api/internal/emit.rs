//! Compiles a program as far as one stage, and returns what that stage makes.

use crate::api::error::{Error, Warning};
use crate::api::passes::PassDump;
use crate::api::pipeline::with_large_stack;
use crate::api::pipeline::{Compiled, CompiledPhase, Mapping};
use crate::api::program::{Program, needs_source};
use crate::api::remark::Remark;
use crate::back::map;
use crate::base::source::Diagnostic;
use crate::machine::graph::text::Text;
use crate::machine::graph::{self, Graph, Phase, Phases};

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
    /// The number of operators in all phases.
    pub operators: usize,
    pub remarks: Vec<Remark>,
    pub warnings: Vec<Warning>,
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
                warnings: self.warnings_of(&compiled),
            })
        })
    }

    fn encode(&self, compiled: &Compiled, artifact: Artifact) -> Result<Vec<u8>, Diagnostic> {
        let graphs = || -> Phases<Graph> {
            let phases = compiled.phases.values();
            phases.map(|phase| phase.graph.clone()).collect()
        };
        let text = match artifact {
            Artifact::Ir => each_under_heading(compiled, "// ", |phase| match &phase.ir {
                Some(ir) => Ok(ir.function.to_string()),
                None => Err(needs_source("--emit ir")),
            })?,
            Artifact::Graph => {
                let text = Text {
                    phases: &graphs(),
                    names: &self.graph_names,
                };
                text.to_string()
            }
            Artifact::Dot => graph::dot(&graphs(), self.sources()),
            Artifact::Placement => each_under_heading(compiled, "", |phase| {
                map::picture(phase.configuration.as_ref().expect("it was mapped"))
            })?,
            Artifact::Configuration => return Ok(compiled.encode().expect("it was mapped")),
        };
        Ok(text.into_bytes())
    }
}

/// Joins the texts that `describe` gives for the phases. If there are several, each gets a heading
/// that starts with `marker`.
fn each_under_heading(
    compiled: &Compiled,
    marker: &str,
    describe: impl Fn(&CompiledPhase) -> Result<String, Diagnostic>,
) -> Result<String, Diagnostic> {
    if compiled.phases.len() == 1 {
        return describe(&compiled.phases[Phase::FIRST]);
    }
    let mut parts = Vec::new();
    for (number, phase) in compiled.phases.values().enumerate() {
        let operators = phase.graph.operator_count();
        let heading = format!("{marker}phase {number}: {operators} operator(s)");
        parts.push(format!("{heading}\n{}\n", describe(phase)?.trim_end()));
    }
    Ok(parts.join("\n"))
}
