//! Runs a circuit on one set of arguments, and compares the outcome with `eval`'s.
//!
//! `eval` runs the IR from before any pass, so it is the reference.

use std::fmt;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use crate::api::pipeline::front::{self, FrontOptions, RootFile};
use crate::api::pipeline::{CompileOptions, Compiled, Design, Mapping, compile};
use crate::base::source::{Diagnostic, Sources, render};
use crate::base::value::{Data, Destination, ExceptionKind, Extent, Passage};
use crate::ir::Kernel;
use crate::ir::eval::{self, Finished, Limits};
use crate::machine::config::{Circuit, Executable};
use crate::machine::fabric::{Fabric, Queues};
use crate::machine::graph::{Graph, NodeData};
use crate::machine::operator::{Operator, Width};
use crate::sim::emulator::Engine;
use crate::sim::host::{Context, Exception, RunOptions, Stop};

/// Far more cycles than any generated program takes.
const MAX_CYCLES: u64 = 30_000_000;

/// The one refusal of a supplied value that is no failure. A pass that moves a load, or makes a
/// stream of it, may leave the load's check behind. The run then stays at its exception.
const CHECK_WITHOUT_LOAD: &str = "no load uses this index";

pub struct Failure {
    /// The stage or the way of running that went wrong. Shrinking keeps this the same.
    pub way: String,
    detail: String,
}

impl Failure {
    pub fn new(way: &str, detail: String) -> Failure {
        let way = way.to_owned();
        Failure { way, detail }
    }

    pub fn noting(mut self, note: &str) -> Failure {
        self.detail += &format!("\n{note}");
        self
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.way, self.detail)
    }
}

pub fn catching_panics<T>(test: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(test))
        .unwrap_or_else(|_| Err(Failure::new("a panic", "see its message above".to_owned())))
}

/// A program that has passed the front end.
pub struct Source {
    pub kernel: Kernel,
    pub sources: Sources,
}

impl Source {
    pub fn new(text: &str) -> Result<Source, Failure> {
        let program = RootFile {
            name: "generated.csa".to_owned(),
            text: text.to_owned(),
            folder: None,
        };
        let mut sources = Sources::default();
        let mut diagnostics = Vec::new();
        let options = FrontOptions::default();
        match front::kernel(&program, &options, &mut sources, &mut diagnostics) {
            Some(kernel) => Ok(Source { kernel, sources }),
            None => {
                let error = diagnostics.iter().find(|it| it.is_error()).unwrap();
                Err(Failure::new("refused", render(error, &sources, false)))
            }
        }
    }

    pub fn compile(
        &self,
        options: &CompileOptions,
        mapping: Mapping,
    ) -> Result<Compiled, Diagnostic> {
        let design = Design::Kernel(self.kernel.clone());
        compile(design, options, &self.sources, mapping, &mut Vec::new())
    }
}

pub fn evaluate(kernel: &Kernel, arguments: &[Data], steps: u64) -> Result<Finished, eval::Stop> {
    evaluate_printing(kernel, arguments, steps, &mut String::new())
}

fn evaluate_printing(
    kernel: &Kernel,
    arguments: &[Data],
    steps: u64,
    printed: &mut String,
) -> Result<Finished, eval::Stop> {
    let watcher = &mut |_, lines: &[Passage]| {
        *printed += &Passage::join(lines, Destination::Output);
        ControlFlow::Continue(())
    };
    let limits = Limits {
        steps,
        ..Limits::default()
    };
    let nodes = 1;
    Ok(eval::run(kernel, arguments.to_vec(), &limits, nodes, watcher)?.remove(0))
}

/// Makes the circuits that are likeliest to deadlock if a graph depends on its queues' depth.
pub fn with_smallest_queues(
    graphs: impl IntoIterator<Item = Graph>,
    mut fabric: Fabric,
    source: &Source,
) -> Executable {
    fabric.queues = Queues { word: 2, bit: 2 };
    fabric.memory.in_flight = 1;
    without_slack(graphs, &fabric, source)
}

/// Makes circuits whose channels have no slots but those of the fabric's queues.
pub fn without_slack(
    graphs: impl IntoIterator<Item = Graph>,
    fabric: &Fabric,
    source: &Source,
) -> Executable {
    let circuit = |graph| Circuit::unplaced(graph, fabric.clone(), source.sources.clone(), |_| 0);
    Executable::new(graphs.into_iter().map(circuit))
}

/// The arguments of one run, and how it must end.
pub struct Case {
    pub arguments: Vec<Data>,
    /// `None` if the run must end in an exception.
    pub expected: Option<Finished>,
    pub printed: String,
    /// The exception at which `eval` stops.
    raised: Option<eval::Exception>,
    /// If there is one, the run must raise, and reach `expected` with the supplied values.
    pub supply: Option<Supply>,
}

pub struct Supply {
    pub value: &'static str,
    /// The lines of the source that may raise. An exception elsewhere is not serviced.
    pub lines: Vec<usize>,
}

/// A run that has stopped.
pub struct Run {
    context: Context,
    pub stop: Stop,
}

impl Case {
    /// Returns `None` if `eval` finds a data race, or takes more than `max_steps`.
    pub fn new(source: &Source, arguments: &[Data], max_steps: u64) -> Option<Case> {
        let mut printed = String::new();
        let evaluated = evaluate_printing(&source.kernel, arguments, max_steps, &mut printed);
        let (expected, raised) = match evaluated {
            Ok(finished) => (Some(finished), None),
            Err(eval::Stop::Exception(raised)) if raised.kind != ExceptionKind::DataRace => {
                (None, Some(raised))
            }
            Err(_) => return None,
        };
        Some(Case {
            arguments: arguments.to_vec(),
            expected,
            printed,
            raised,
            supply: None,
        })
    }

    /// Each engine must agree with `eval`, and the two must also agree on every counter.
    pub fn check_both_engines(
        &self,
        way: &str,
        executable: &Arc<Executable>,
    ) -> Result<(), Failure> {
        let observe = |engine: Engine| {
            let Run { context, stop } = self.check_run(way, executable, None, engine)?;
            Ok((stop, context.counters(), context.results().ok()))
        };
        let interpreted = observe(Engine::Interpreter)?;
        let compiled = observe(Engine::Jit)?;
        if interpreted != compiled {
            let way = format!("{way}, the engines differ");
            return Err(Failure::new(
                &way,
                format!("{interpreted:?} against {compiled:?}"),
            ));
        }
        Ok(())
    }

    /// Runs a circuit, and fails unless it ends as expected.
    pub fn check_run(
        &self,
        way: &str,
        executable: &Arc<Executable>,
        jitter: Option<u64>,
        engine: Engine,
    ) -> Result<Run, Failure> {
        let options = RunOptions {
            jitter,
            ..RunOptions::default()
        };
        let failure = |error: Diagnostic| Failure::new(way, error.message);
        let mut context = Context::launch(executable.clone(), self.arguments.clone(), options)
            .map_err(failure)?;
        context.set_engine(engine);
        let outcome =
            context.run_supplying(MAX_CYCLES, |_, it| self.value_for(executable.first(), it));
        let stop = match outcome {
            Ok(stop) => stop,
            Err(refusal) if refusal.message.ends_with(CHECK_WITHOUT_LOAD) => {
                let stop = context.run(MAX_CYCLES);
                return Ok(Run { context, stop });
            }
            Err(refusal) => return Err(failure(refusal)),
        };
        let text = context.written_text(0);
        let printed = text.take_stream(Destination::Output, Extent::Everything);
        let run = Run { context, stop };
        self.compare_outcome(&run)
            .and_then(|()| self.compare_text(&printed, &run))
            .map_err(|difference| Failure::new(way, difference))?;
        Ok(run)
    }

    /// Compares the lines, and the message and the calls of a failed `assert`.
    fn compare_text(&self, printed: &str, run: &Run) -> Result<(), String> {
        if printed != self.printed {
            return Err(format!("it prints {printed:?}, not {:?}", self.printed));
        }
        let (Stop::Exception(got), Some(wanted)) = (&run.stop, &self.raised) else {
            return Ok(());
        };
        if got.kind != ExceptionKind::AssertionFailed || got.span != Some(wanted.span) {
            return Ok(());
        }
        // Another copy of the `assert` may fail first, and then it shows other values.
        let phases = run.context.executable().circuits();
        let nodes = phases.flat_map(|circuit| circuit.graph.nodes.values());
        let is_copy = |data: &&NodeData| {
            let is_condition = matches!(data.operator, Operator::Check(_, Width::Bit));
            is_condition && data.debug.span == got.span
        };
        let has_one_copy = nodes.filter(is_copy).count() == 1;
        let is_alike = got.message == wanted.message && got.calls == wanted.calls;
        if got.message.contains('?') || (has_one_copy && !is_alike) {
            return Err(format!("it raises {got:?}, not {wanted:?}"));
        }
        Ok(())
    }

    fn value_for(&self, circuit: &Circuit, raised: &Exception) -> Option<String> {
        let supply = self.supply.as_ref()?;
        let line = circuit.sources.position(raised.span?).line;
        let is_expected = supply.lines.contains(&line) && raised.kind != ExceptionKind::MemoryFault;
        is_expected.then(|| supply.value.to_owned())
    }

    /// The fabric may reach later faults than `eval` did, and report any of them. A memory fault is
    /// never right, though, because it means that an access escaped its bounds check.
    fn compare_outcome(&self, run: &Run) -> Result<(), String> {
        match (&run.stop, &self.expected) {
            (Stop::Finished, _)
                if self.supply.is_some() && run.context.counters().supplied == 0 =>
            {
                Err("`eval` raises, but the run needs no supplied value".to_owned())
            }
            (Stop::Finished, Some(expected)) => compare_values(&run.context, expected),
            (Stop::Exception(raised), None) if raised.kind != ExceptionKind::MemoryFault => Ok(()),
            (stop, Some(_)) => Err(format!("`eval` finishes, but the run ends in {stop:?}")),
            (stop, None) => Err(format!("`eval` raises, but the run ends in {stop:?}")),
        }
    }
}

fn compare_values(context: &Context, expected: &Finished) -> Result<(), String> {
    let (result, arguments) = context.results().map_err(|error| error.message)?;
    let mut pairs = arguments.iter().zip(&expected.arguments);
    if let Some(position) = pairs.position(|(got, wanted)| got != wanted) {
        return Err(format!("argument {position} is left different"));
    }
    if result != expected.result {
        return Err(format!(
            "the result is {result:?}, not {:?}",
            expected.result
        ));
    }
    Ok(())
}
