//! A checked program, which can be evaluated or compiled.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::configuration::Configuration;
use super::error::{Error, Warning};
use super::exception::SourceException;
use super::network::warnings_about;
use super::passes::PassDump;
use super::pipeline::front::{self, FrontOptions, RootFile};
use super::pipeline::with_large_stack;
use super::pipeline::{CompileOptions, Compiled, Design, Mapping, compile};
use super::remark::Remark;
use super::signature::{Arguments, Signature};
use super::value::{Results, Value};
use crate::base::source::{Diagnostic, Sources};
use crate::base::value::{Destination, Passage};
use crate::ir::Kernel;
use crate::ir::eval::{self, Limits, Watcher};
use crate::machine::graph::Phases;
use crate::machine::graph::text::{self, Names};
use crate::sim::cluster::MOST_NODES;
use crate::sim::host::bad_cluster;

/// A program with no errors, together with the settings of the [`Compiler`](crate::Compiler) that
/// analysed it.
///
/// ```
/// let source = "fn main(x: i64) -> i64 { let spare = 1; x * x }";
/// let program = csa::Compiler::new().analyse(source)?;
/// assert_eq!(program.warnings().len(), 1);
///
/// let expected = program.eval([7i64.into()])?.result;
/// assert_eq!(program.compile()?.launch([7i64.into()])?.finish()?, expected);
/// # Ok::<(), csa::Error>(())
/// ```
pub struct Program {
    design: Design,
    /// What a `.dfg` file calls its operators. It is empty for a `.csa` file.
    pub(super) graph_names: Names,
    sources: Arc<Sources>,
    warnings: Vec<Warning>,
    pub(super) options: CompileOptions,
}

/// Why `eval` gave no results.
pub enum EvalFailure {
    Exception(SourceException),
    /// The nodes of a cluster wait for each other for ever.
    Deadlock(Diagnostic),
    /// The program is a dataflow graph, and `eval` runs only the IR.
    NotSource(Diagnostic),
    /// The watcher has ended it.
    Interrupted,
}

impl Program {
    pub(super) fn new(
        root: &RootFile,
        front_options: &FrontOptions,
        options: CompileOptions,
    ) -> Result<Program, Error> {
        let mut sources = Sources::default();
        let mut found = Vec::new();
        let mut graph_names = Names::default();
        let design = if root.is_graph() {
            let file = sources.add(&root.name, &root.text);
            let (graphs, names) = with_large_stack(|| text::parse(file, &sources))
                .map_err(|errors| Error::new(errors, &sources))?;
            graph_names = names;
            Design::Graph(graphs)
        } else {
            let translate = || front::kernel(root, front_options, &mut sources, &mut found);
            let Some(kernel) = with_large_stack(translate) else {
                return Err(Error::new(found, &sources));
            };
            Design::Kernel(kernel)
        };
        let sources = Arc::new(sources);
        Ok(Program {
            design,
            graph_names,
            warnings: Warning::all(found, &sources),
            sources,
            options,
        })
    }

    /// The warnings about its source, in the order of the source.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// What its entry function takes and returns.
    pub fn signature(&self) -> Signature {
        Signature(self.design.signature().clone())
    }

    /// Optimises, places and routes it.
    pub fn compile(&self) -> Result<Configuration, Error> {
        self.compile_as(Mapping::Mapped, &mut Vec::new())
    }

    /// Evaluates it step by step, as `csa eval` does. That is the reference for what it means, and
    /// depends on no fabric and no optimisation.
    ///
    /// It takes one argument for each parameter, in order. An exception is an error whose code is
    /// the exception's kind. A program that was read from a `.dfg` file gives `not-source`.
    pub fn eval(&self, arguments: impl IntoIterator<Item = Value>) -> Result<Results, Error> {
        Ok(self.eval_cluster(arguments, 1)?.remove(0))
    }

    /// Evaluates it as [`Program::eval`] does, on each of the `nodes` of a cluster. Each node has
    /// its own copy of the arguments, and the results are in the order of the nodes.
    pub fn eval_cluster(
        &self,
        arguments: impl IntoIterator<Item = Value>,
        nodes: u32,
    ) -> Result<Vec<Results>, Error> {
        if !(1..=MOST_NODES).contains(&nodes) {
            let message = format!("a cluster has from 1 to {MOST_NODES} nodes, not {nodes}");
            return Err(Error::of(bad_cluster(message)));
        }
        let arguments = self.signature().check(arguments);
        let arguments = arguments.map_err(|errors| Error::new(errors, &self.sources))?;
        let mut printed = vec![Vec::new(); nodes as usize];
        let evaluated = self.evaluate(arguments, nodes, &mut |rank, lines| {
            printed[rank as usize].extend_from_slice(lines);
            ControlFlow::Continue(())
        });
        let mut results = evaluated.map_err(|failure| match failure {
            EvalFailure::Interrupted => unreachable!("the watcher always goes on"),
            EvalFailure::Exception(exception) => self.error(exception.diagnostic()),
            EvalFailure::Deadlock(problem) | EvalFailure::NotSource(problem) => self.error(problem),
        })?;
        for (of_node, lines) in results.iter_mut().zip(printed) {
            of_node.printed = Passage::join(&lines, Destination::Output);
            of_node.printed_to_stderr = Passage::join(&lines, Destination::Errors);
        }
        Ok(results)
    }

    /// Does the work of [`Program::eval_cluster`], and keeps the kinds of failure apart. The
    /// printed lines go to `watcher`, and not into the results.
    pub(crate) fn evaluate(
        &self,
        arguments: Arguments,
        nodes: u32,
        watcher: Watcher,
    ) -> Result<Vec<Results>, EvalFailure> {
        let kernel = self
            .require_source("eval")
            .map_err(EvalFailure::NotSource)?;
        let limits = Limits::default();
        match with_large_stack(|| eval::run(kernel, arguments.0, &limits, nodes, watcher)) {
            Ok(finished) => {
                let results = |node: eval::Finished| Results::new(node.result, node.arguments);
                Ok(finished.into_iter().map(results).collect())
            }
            Err(eval::Stop::Exception(exception)) => {
                let exception = SourceException::of_eval(exception, &self.sources);
                Err(EvalFailure::Exception(exception))
            }
            Err(eval::Stop::Interrupted) => Err(EvalFailure::Interrupted),
            Err(eval::Stop::Deadlock(deadlock)) => {
                let error = Diagnostic::error("deadlock", deadlock.message);
                let error = error.label(deadlock.span, "it waits here");
                Err(EvalFailure::Deadlock(error))
            }
            Err(eval::Stop::StepLimit) => unreachable!("the limit of 2^64 steps is out of reach"),
        }
    }

    /// Compiles it. An unmapped configuration can be launched but not saved, so this is not public.
    ///
    /// `dumps` gets the IR that `--print-after` asks for, even if compiling fails.
    pub(crate) fn compile_as(
        &self,
        mapping: Mapping,
        dumps: &mut Vec<PassDump>,
    ) -> Result<Configuration, Error> {
        with_large_stack(|| {
            let compiled = self.run_stages(mapping, dumps)?;
            let remarks = Remark::all(&compiled.remarks, &self.sources);
            let warnings = self.warnings_of(&compiled);
            let executable = compiled.executable(self.options.fabric.clone(), &self.sources);
            let executable = executable.map_err(|problem| self.error(problem))?;
            Ok(Configuration::new(
                executable,
                dumps.clone(),
                remarks,
                warnings,
            ))
        })
    }

    /// Runs the stages after the front end. The caller must be on a large stack.
    pub(super) fn run_stages(
        &self,
        mapping: Mapping,
        dumps: &mut Vec<PassDump>,
    ) -> Result<Compiled, Error> {
        let design = self.design.clone();
        let mut ir_dumps = Vec::new();
        let compiled = compile(design, &self.options, &self.sources, mapping, &mut ir_dumps);
        *dumps = ir_dumps.into_iter().map(PassDump::new).collect();
        compiled.map_err(|problem| self.error(problem))
    }

    pub(super) fn warnings_of(&self, compiled: &Compiled) -> Vec<Warning> {
        let mut warnings = compiled.warnings.clone();
        let fabric = &self.options.fabric;
        if fabric.is_tiled()
            && let Ok(settings) = fabric.network_settings()
        {
            warnings.extend(warnings_about(&settings));
        }
        Warning::all(warnings, &self.sources)
    }

    /// Returns the IR, or an error that says that `feature` needs it.
    pub(crate) fn require_source(&self, feature: &str) -> Result<&Kernel, Diagnostic> {
        match &self.design {
            Design::Kernel(kernel) => Ok(kernel),
            Design::Graph(_) => Err(needs_source(feature)),
        }
    }

    pub(crate) fn sources(&self) -> &Sources {
        &self.sources
    }

    pub(super) fn error(&self, problem: Diagnostic) -> Error {
        Error::new(vec![problem], &self.sources)
    }
}

/// Dropping the IR recurses as deep as the program nests, which the caller's stack may not allow.
impl Drop for Program {
    fn drop(&mut self) {
        let design = std::mem::replace(&mut self.design, Design::Graph(Phases::new()));
        with_large_stack(|| drop(design));
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Program({})", self.design.signature())
    }
}

/// Returns the error for a flag or a method that was used on a `.dfg` file, but needs source.
pub fn needs_source(feature: &str) -> Diagnostic {
    let message = format!("`{feature}` needs a program's source, and this is a graph");
    Diagnostic::error("not-source", message).help("give the `.csa` file")
}
