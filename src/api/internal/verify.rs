//! Compares a run on the fabric with `eval`, for `csa run --verify`.
//!
//! The two must agree to the bit, or else raise the same exception. The language allows a
//! difference in four cases, and there it is only a warning:
//!
//! - the program has several faults, and the fabric reaches another one first;
//! - atomics of different `par` iterations meet on one element, so their order is free;
//! - `--fast-math` or an OpenMP `reduction` has reordered float operations;
//! - one of the two reaches its limit on memory or on recursion, and those limits differ.

use std::ops::ControlFlow;

use crate::api::digest::Digest;
use crate::api::error::Error;
use crate::api::pipeline::with_large_stack;
use crate::api::program::Program;
use crate::api::run::Run;
use crate::api::signature::Arguments;
use crate::api::value::Results;
use crate::base::source::Diagnostic;
use crate::base::value::{Array, Data, ExceptionKind, Passage, Scalar};
use crate::ir::eval::{self, Finished, Limits};
use crate::ir::{Inst, Kernel};
use crate::sim::host;

/// What a run is compared with.
pub struct Reference {
    pub program: Program,
    /// Whether the host revokes a buffer. That raises a memory fault which `eval` cannot see.
    pub revokes_buffer: bool,
}

pub enum Verdict {
    Agrees,
    /// The diagnostic is an error, or a warning if the language allows the difference.
    Differs(Diagnostic),
    /// The host has supplied values, which `eval` cannot take.
    HasSuppliedValues,
    /// The run has not ended, or the host has caused its exception.
    NothingToCompare,
}

/// How a run on the fabric ended.
enum Ending<'a> {
    /// With the results of each node.
    Finished(Vec<Results>),
    Raised(&'a host::Exception),
}

/// How closely two floats must agree.
#[derive(Clone, Copy, PartialEq)]
enum Precision {
    Exact,
    /// They may differ as much as sums do that were added in different orders.
    Reordered,
}

impl Reference {
    /// Evaluates the program on the arguments that `run` was launched with, and compares the two.
    /// The run must have a digest, and its lines must have been taken.
    pub fn compare(&self, run: &Run, arguments: Arguments) -> Result<Verdict, Error> {
        if run.counters().supplied > 0 {
            return Ok(Verdict::HasSuppliedValues);
        }
        let ending = match &run.last_stop {
            host::Stop::Finished => Ending::Finished(run.node_results().collect::<Result<_, _>>()?),
            host::Stop::Exception(raised) if !self.is_caused_by_host(raised.kind) => {
                Ending::Raised(raised)
            }
            host::Stop::Exception(_) | host::Stop::Paused | host::Stop::Deadlock(_) => {
                return Ok(Verdict::NothingToCompare);
            }
        };
        let limits = Limits {
            stack_calls: run.context.circuit().fabric.memory.stack_calls.into(),
            ..Limits::default()
        };
        let nodes = run.context.nodes().count() as u32;
        let kernel = self.program.require_source("--verify").map_err(Error::of)?;
        let mut printed = Digest::default();
        let watcher = &mut |rank, lines: &[Passage]| {
            printed.add(rank, lines);
            ControlFlow::Continue(())
        };
        let evaluated =
            with_large_stack(|| eval::run(kernel, arguments.0, &limits, nodes, watcher));
        let must_print_alike = self.must_print_alike(&evaluated, kernel, nodes);
        let verdict = match evaluated {
            Ok(expected) => self.compare_with_results(&expected, &ending),
            Err(stop) => self.compare_with_failure(stop, &ending),
        };
        Ok(match verdict {
            Verdict::Agrees if Some(printed) != run.printed_digest => {
                let difference = "the fabric prints other text than `eval`".to_owned();
                if must_print_alike {
                    forbidden(difference)
                } else {
                    allowed(difference)
                }
            }
            verdict => verdict,
        })
    }

    fn must_print_alike(
        &self,
        evaluated: &Result<Vec<Finished>, eval::Stop>,
        kernel: &Kernel,
        nodes: u32,
    ) -> bool {
        let is_determined = match evaluated {
            Ok(finished) => !finished.iter().any(|node| node.has_unordered_atomics),
            // An exception stops a cluster's other nodes wherever they are. And `eval` does not say
            // whether atomics have met before it.
            Err(eval::Stop::Exception(raised)) => {
                nodes == 1 && !is_a_limit(raised.kind) && !has_atomics(kernel)
            }
            Err(_) => false,
        };
        is_determined && !self.may_reorder_floats()
    }

    fn may_reorder_floats(&self) -> bool {
        let source = self.program.require_source("--verify");
        self.program.options.fast_math || source.is_ok_and(has_float_reductions)
    }

    fn is_caused_by_host(&self, kind: ExceptionKind) -> bool {
        kind == ExceptionKind::SoftError
            || (kind == ExceptionKind::MemoryFault && self.revokes_buffer)
    }

    fn compare_with_failure(&self, stop: eval::Stop, ending: &Ending) -> Verdict {
        match (stop, ending) {
            (eval::Stop::StepLimit | eval::Stop::Interrupted, _) => {
                unreachable!("2^64 steps are out of reach, and the watcher always goes on")
            }
            // Only `eval` finds data races, and a program with one is wrong however its run ended.
            (eval::Stop::Exception(race), _) if race.kind == ExceptionKind::DataRace => {
                Verdict::Differs(data_race_error(race))
            }
            (eval::Stop::Exception(expected), Ending::Raised(got)) => {
                compare_exceptions(got, expected)
            }
            (eval::Stop::Deadlock(deadlock), Ending::Raised(got)) => {
                let (kind, why) = (got.kind.name(), deadlock.message);
                let difference = format!("the fabric raises `{kind}`, but by `eval` {why}");
                Verdict::Differs(different_faults(difference))
            }
            (eval::Stop::Deadlock(deadlock), Ending::Finished(_)) => {
                let why = deadlock.message;
                forbidden(format!("the fabric finishes, but by `eval` {why}"))
            }
            (eval::Stop::Exception(raised), Ending::Finished(_)) => {
                let kind = raised.kind.name();
                let difference = format!("`eval` raises `{kind}`, but the fabric finishes");
                if is_a_limit(raised.kind) || self.may_reorder_floats() {
                    allowed(difference)
                } else {
                    forbidden(difference)
                }
            }
        }
    }

    fn compare_with_results(&self, expected: &[Finished], ending: &Ending) -> Verdict {
        let may_be_reordered =
            self.may_reorder_floats() || expected.iter().any(|node| node.has_unordered_atomics);
        match ending {
            Ending::Raised(raised) => {
                let name = raised.kind.name();
                let difference = format!("the fabric raises `{name}`, but `eval` finishes");
                if is_a_limit(raised.kind) || may_be_reordered {
                    allowed(difference)
                } else {
                    forbidden(difference)
                }
            }
            Ending::Finished(got) if may_be_reordered => self
                .difference_in_nodes(got, expected, Precision::Reordered)
                .map_or(Verdict::Agrees, allowed),
            Ending::Finished(got) => self
                .difference_in_nodes(got, expected, Precision::Exact)
                .map_or(Verdict::Agrees, forbidden),
        }
    }

    fn difference_in_nodes(
        &self,
        got: &[Results],
        expected: &[Finished],
        precision: Precision,
    ) -> Option<String> {
        for (rank, (results, wanted)) in got.iter().zip(expected).enumerate() {
            match self.difference_in_results(results, wanted, precision) {
                Some(words) if got.len() > 1 => return Some(format!("on node {rank}, {words}")),
                Some(words) => return Some(words),
                None => {}
            }
        }
        None
    }

    fn difference_in_results(
        &self,
        got: &Results,
        wanted: &Finished,
        precision: Precision,
    ) -> Option<String> {
        let parameters = self.program.signature().parameters().into_iter();
        let arguments = got.arguments.iter().zip(&wanted.arguments);
        let in_arguments = parameters
            .zip(arguments)
            .find_map(|(parameter, (got, wanted))| {
                first_difference(&parameter.name, &got.0, wanted, precision)
            });
        in_arguments
            .or_else(|| first_difference("result", &got.result.0, &wanted.result, precision))
    }
}

fn has_float_reductions(kernel: &Kernel) -> bool {
    let is_step = |inst: &Inst| {
        inst.origin.may_reorder && inst.as_binary().is_some_and(|it| it.op.ty.is_float())
    };
    let mut functions = kernel.program.functions.values();
    functions.any(|function| function.body.any(&is_step))
}

fn has_atomics(kernel: &Kernel) -> bool {
    let is_atomic = |inst: &Inst| inst.as_access().is_some_and(|it| it.access().shared);
    let mut functions = kernel.program.functions.values();
    functions.any(|function| function.body.any(&is_atomic))
}

/// Two exceptions are the same if they have the same kind, place, node and message.
fn compare_exceptions(got: &host::Exception, expected: eval::Exception) -> Verdict {
    let on_fabric = describe_exception(got.kind, got.rank, &got.message);
    let by_eval = describe_exception(expected.kind, expected.node, &expected.message);
    let is_same_place = got.span.is_none_or(|span| span == expected.span);
    // The two have different limits, which their messages give.
    let is_same_limit = got.kind == expected.kind && is_a_limit(got.kind);
    if is_same_limit || (on_fabric == by_eval && is_same_place) {
        return Verdict::Agrees;
    }
    let difference = format!("the fabric raises {on_fabric}, but `eval` raises {by_eval}");
    let mut warning = different_faults(difference).label(expected.span, "`eval` stops here");
    if let Some(span) = got.span.filter(|_| !is_same_place) {
        warning = warning.label(span, "the fabric stops here");
    }
    Verdict::Differs(warning)
}

fn describe_exception(kind: ExceptionKind, node: Option<u32>, message: &str) -> String {
    match node {
        Some(node) => format!("`{}` on node {node} ({message})", kind.name()),
        None => format!("`{}` ({message})", kind.name()),
    }
}

fn different_faults(difference: String) -> Diagnostic {
    Diagnostic::warning("results-may-differ", difference)
        .help("where a program has several faults, the fabric may report any that it reaches")
}

fn is_a_limit(kind: ExceptionKind) -> bool {
    kind == ExceptionKind::OutOfMemory || kind == ExceptionKind::StackOverflow
}

fn allowed(difference: String) -> Verdict {
    Verdict::Differs(Diagnostic::warning("results-may-differ", difference).help(
        "this is allowed where atomics of a `par` loop meet, under `--fast-math`, and at the \
         limits of memory",
    ))
}

fn forbidden(difference: String) -> Verdict {
    let help = "this is a bug in csa: please report it, with the program and its arguments";
    Verdict::Differs(Diagnostic::error("results-differ", difference).help(help))
}

fn data_race_error(race: eval::Exception) -> Diagnostic {
    let error = Diagnostic::error(race.kind.name(), race.message).label(race.span, "this access");
    match race.other {
        Some(span) => error.label(span, "the other access"),
        None => error,
    }
}

/// Describes the first scalar in which two values differ. `name` is what the program calls them.
fn first_difference(name: &str, got: &Data, wanted: &Data, precision: Precision) -> Option<String> {
    match (got, wanted) {
        _ if got == wanted => None,
        (Data::Scalar(got), Data::Scalar(wanted)) => {
            difference_in_scalars(name, *got, *wanted, precision)
        }
        (Data::Array(got), Data::Array(wanted)) if got.shape == wanted.shape => {
            difference_in_arrays(name, got, wanted, precision)
        }
        (Data::Tuple(got), Data::Tuple(wanted)) => {
            let mut parts = got.iter().zip(wanted).enumerate();
            parts.find_map(|(index, (got, wanted))| {
                first_difference(&format!("{name}.{index}"), got, wanted, precision)
            })
        }
        _ => Some(format!(
            "`{name}` has another shape on the fabric than by `eval`"
        )),
    }
}

fn difference_in_arrays(
    name: &str,
    got: &Array,
    wanted: &Array,
    precision: Precision,
) -> Option<String> {
    let scalar = |word| Scalar {
        ty: got.element,
        word,
    };
    let words = got.words().zip(wanted.words()).enumerate();
    let mut unequal = words.filter(|(_, (got, wanted))| got != wanted);
    unequal.find_map(|(position, (got_word, wanted_word))| {
        let element = format!("{name}[{}]", subscripts(position as u64, &got.shape));
        difference_in_scalars(&element, scalar(got_word), scalar(wanted_word), precision)
    })
}

/// Describes two scalars whose bits differ, unless `precision` lets them count as equal.
fn difference_in_scalars(
    name: &str,
    got: Scalar,
    wanted: Scalar,
    precision: Precision,
) -> Option<String> {
    let ty = got.ty;
    if precision == Precision::Reordered && ty.is_float() {
        let tolerance = if ty.bits() == 32 { 1e-4 } else { 1e-9 };
        let exact = ty.float(wanted.word);
        let error = (ty.float(got.word) - exact).abs();
        // The tolerance is relative for large numbers, and absolute near zero.
        if error <= tolerance * exact.abs().max(1.0) {
            return None;
        }
    }
    Some(format!(
        "`{name}` is {got} on the fabric, but {wanted} by `eval`"
    ))
}

/// Returns the subscripts of the element at a row-major position, with commas between them.
fn subscripts(position: u64, shape: &[u64]) -> String {
    let subscript = |axis: usize| {
        let stride: u64 = shape[axis + 1..].iter().product();
        (position / stride % shape[axis]).to_string()
    };
    let subscripts: Vec<String> = (0..shape.len()).map(subscript).collect();
    subscripts.join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::value::ScalarType;

    #[test]
    fn a_difference_names_its_element() {
        let matrix = |third: f64| {
            let words = [0.0, 1.0, third, 3.0].map(f64::to_bits);
            Data::Array(Array::from_words(ScalarType::F64, vec![2, 2], words))
        };
        let found =
            |third, precision| first_difference("m", &matrix(third), &matrix(2.0), precision);
        assert_eq!(
            found(2.5, Precision::Reordered).unwrap(),
            "`m[1, 0]` is 2.5 on the fabric, but 2.0 by `eval`"
        );
        assert!(found(2.0 + 1e-12, Precision::Exact).is_some());
        assert_eq!(found(2.0 + 1e-12, Precision::Reordered), None);
    }
}
