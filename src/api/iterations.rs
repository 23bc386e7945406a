//! Counts the iterations of the source's loops for a profile, by evaluating the program.
//!
//! The loops of a scheduled nest do not run the source's iterations one by one, so the fabric
//! cannot count those. But a circuit holds its sources, and `eval` can run them on a copy of the
//! arguments. That says nothing about a part of a run, and it never gives a cycle count.

use super::pipeline::front::{self, FrontOptions};
use super::pipeline::with_large_stack;
use super::run::Run;
use crate::base::source::SourceLoopData;
use crate::base::value::{Data, try_copy};
use crate::io::report::{Evaluation, NoEvaluation};
use crate::ir::Kernel;
use crate::ir::eval::{self, Limits};
use crate::machine::config::Circuit;
use crate::sim::host::{Context, Stop};

/// The compiler removes a loop whose result is unused, however long it is, and `eval` does not. So
/// an evaluation is limited to these steps, and so many more for each firing of the run.
const BASE_STEPS: u64 = 20_000_000;
const STEPS_PER_FIRING: u64 = 200;

/// Returns a copy of the arguments of a run in which nothing has fired yet.
pub(super) fn first_arguments(context: &Context) -> Result<Vec<Data>, NoEvaluation> {
    if context.counters().firings > 0 {
        return Err(NoEvaluation::PartOfRun);
    }
    context.arguments().map_err(|_| NoEvaluation::Failed)
}

impl Run {
    /// Evaluates the program, if the profile covers the whole of a run that has finished.
    pub(super) fn evaluate_loops(&self) -> Result<Evaluation, NoEvaluation> {
        let context = &self.context;
        let arguments = self.first_arguments.as_ref().map_err(|&reason| reason)?;
        if self.last_stop != Stop::Finished {
            return Err(NoEvaluation::PartOfRun);
        }
        let counters = context.counters();
        if counters.supplied > 0 {
            return Err(NoEvaluation::SuppliedValues);
        }
        let circuit = context.circuit();
        let limits = Limits {
            steps: BASE_STEPS.saturating_add(counters.firings.saturating_mul(STEPS_PER_FIRING)),
            stack_calls: circuit.fabric.memory.stack_calls.into(),
            ..Limits::default()
        };
        let nodes = context.nodes().count() as u32;
        let arguments = try_copy(arguments).ok_or(NoEvaluation::Failed)?;
        let finished = with_large_stack(|| {
            let kernel = kernel_of(circuit).ok_or(NoEvaluation::NoSource)?;
            let finished = eval::count_loops(&kernel, arguments, &limits, nodes);
            finished.map_err(|_| NoEvaluation::Failed)
        });
        let node = finished?.swap_remove(0);
        let has_same_results = context.results() == Ok((node.result, node.arguments));
        Ok(Evaluation {
            counts: node.loop_counts,
            may_differ: node.has_unordered_atomics || !has_same_results,
        })
    }
}

/// Translates a circuit's sources again. It is `None` unless that gives the program that the
/// circuit was compiled from, as it may not if another release compiled it.
fn kernel_of(circuit: &Circuit) -> Option<Kernel> {
    let map = circuit.source_map.as_ref()?;
    let signature = &circuit.graph.signature;
    // The file that gave a constant its value may have changed since.
    if map.constants.iter().any(|(_, text)| text.starts_with('@')) {
        return None;
    }
    let options = FrontOptions {
        entry: Some(signature.name.clone()),
        constants: map.constants.clone(),
        ..FrontOptions::default()
    };
    let kernel = front::stored_kernel(&circuit.sources, &options)?;
    // The map has the recursions too, after the loops.
    let is_mapped =
        |(id, data): (_, &SourceLoopData)| map.loops.get(id).is_some_and(|it| it.span == data.span);
    let is_same = kernel.signature == *signature && kernel.program.loops.iter().all(is_mapped);
    is_same.then_some(kernel)
}
