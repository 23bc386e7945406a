//! The reference for what a program means: evaluation one step at a time, left to right.
//!
//! It takes the IR as elaboration gives it, before any pass, so it can judge them all. Calls use no native
//! stack, arrays that nothing can reach are reclaimed, and every `par` loop's promise is checked.

mod bytecode;
mod cluster;
mod compile;
mod heap;
mod interpreter;
mod node_races;
mod par_races;
#[cfg(test)]
mod tests;

use bytecode::Code;
use heap::Heap;
use interpreter::Machine;

use super::{Func, Kernel, Program};
use crate::base::source::Span;
use crate::base::value::{Argument, Data, ExceptionKind, ParameterType, ResultType, try_copy};

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// A step is about one operation, or the filling of a few elements of a new array.
    pub steps: u64,
    /// How many recursive calls that are not tail calls may be under way at once.
    pub stack_calls: u64,
    /// How much the reachable arrays that the program has made may hold.
    pub live_bytes: u64,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits {
            steps: u64::MAX,
            stack_calls: 10_000,
            live_bytes: 4 << 30,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finished {
    pub result: Data,
    /// As the run left them.
    pub arguments: Vec<Data>,
    /// Atomics of different `par` iterations met on one element, so other results may be right too.
    pub met_free_order: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Evaluated {
    pub value: Data,
    pub steps: u64,
}

/// Why a run gave no result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    Exception(Exception),
    Deadlock(Deadlock),
    StepLimit,
}

/// Nodes wait for ever at the collective at `span`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Deadlock {
    pub message: String,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exception {
    pub kind: ExceptionKind,
    pub message: String,
    pub span: Span,
    /// The earlier access of a data race.
    pub other: Option<Span>,
    /// Where there are several.
    pub node: Option<u32>,
}

/// How each of so many nodes ends. `arguments` must agree with the kernel's signature, in types and in shapes.
pub fn run(
    kernel: &Kernel,
    arguments: Vec<Data>,
    limits: &Limits,
    nodes: u32,
) -> Result<Vec<Finished>, Stop> {
    let mut copies: Vec<Vec<Data>> = (1..nodes)
        .map(|_| try_copy(&arguments))
        .collect::<Option<_>>()
        .ok_or_else(|| {
            let message = format!("this machine has no room for {nodes} copies of the arguments");
            Stop::Exception(Exception {
                kind: ExceptionKind::OutOfMemory,
                message,
                span: kernel.span,
                other: None,
                node: None,
            })
        })?;
    copies.push(arguments);
    let (mut codes, mut heaps, mut words) = (Vec::new(), Vec::new(), Vec::new());
    for (arguments, rank) in copies.iter_mut().zip(0..) {
        let (code, heap);
        (code, heap, words) = load(kernel, arguments, limits, (rank, nodes.into()));
        codes.push(code);
        heaps.push(heap);
    }
    let machines = codes
        .iter()
        .zip(heaps)
        .zip(0..)
        .map(|((code, heap), rank)| {
            Machine::new(&kernel.program, code, heap, limits, (rank, nodes))
        });
    let mut machines: Vec<Machine> = machines.collect();
    let results = cluster::run(&mut machines, &kernel.signature.result)?;
    let finish = |((mut machine, mut arguments), result): ((Machine, Vec<Data>), Data)| {
        for (argument, &base) in arguments.iter_mut().zip(&words) {
            if let Data::Array(array) = argument {
                array.bytes = std::mem::take(&mut machine.heap.get(base).bytes);
            }
        }
        Finished {
            result,
            arguments,
            met_free_order: machine.races.met_free_order,
        }
    };
    Ok(machines
        .into_iter()
        .zip(copies)
        .zip(results)
        .map(finish)
        .collect())
}

/// One node's code and heap, and the word of each argument, which is the same on all. It takes the arrays' bytes.
fn load(
    kernel: &Kernel,
    arguments: &mut [Data],
    limits: &Limits,
    (rank, ranks): (u64, u64),
) -> (Code, Heap, Vec<u64>) {
    let mut heap = Heap::new(limits.live_bytes);
    let (mut words, mut mutable) = (Vec::new(), Vec::new());
    for (argument, parameter) in arguments.iter_mut().zip(&kernel.signature.parameters) {
        let writable = matches!(parameter.ty, ParameterType::Array { mutable: true, .. });
        words.push(match argument {
            Data::Scalar(scalar) => scalar.word,
            Data::Array(array) => heap.adopt(
                std::mem::take(&mut array.bytes),
                writable,
                Some(&parameter.name),
            ),
            Data::Tuple(_) => unreachable!("an entry function takes no tuples"),
        });
        mutable.extend(words.last().filter(|_| writable).copied());
    }
    let argument_word = |argument| match argument {
        Argument::Scalar(parameter) | Argument::Address(parameter) => words[parameter as usize],
        Argument::Rank => rank,
        Argument::Ranks => ranks,
        Argument::Dimension { parameter, axis } => match &arguments[parameter as usize] {
            Data::Array(array) => array.shape[usize::from(axis)],
            _ => unreachable!("only an array has dimensions"),
        },
    };
    let code = compile::flatten(&kernel.program, kernel.entry, &argument_word, &mut heap);
    if code.reaches_other_nodes() {
        mutable
            .into_iter()
            .for_each(|base| heap.get(base).exposure = Some(Box::default()));
    }
    (code, heap, words)
}

/// Evaluates a function that has no parameters. Only the functions that it can reach need be complete.
pub fn constant(
    program: &Program,
    function: Func,
    result: &ResultType,
    max_steps: u64,
) -> Result<Evaluated, Stop> {
    let limits = Limits {
        steps: max_steps,
        ..Limits::default()
    };
    let mut heap = Heap::new(limits.live_bytes);
    let code = compile::flatten(
        program,
        function,
        &|_| unreachable!("a constant reads no argument"),
        &mut heap,
    );
    let mut machine = Machine::new(program, &code, heap, &limits, (0, 1));
    let value = machine
        .run(result)?
        .into_result()
        .expect("a constant calls no node");
    Ok(Evaluated {
        value,
        steps: max_steps - machine.steps_left,
    })
}
