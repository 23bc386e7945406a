//! The evaluator: the reference for what a program means. It runs one step at a time, left to
//! right.
//!
//! It takes the IR as elaboration gives it, before any pass, so its answer can judge all the passes
//! and the fabric. The IR is first compiled to register bytecode, because walking regions is slow.
//!
//! - Calls use no native stack, so only [`Limits`] bounds the depth of recursion.
//! - Arrays that nothing can reach are freed, so a loop that allocates runs in bounded memory.
//! - Every data race is reported, whether between `par` iterations or between a cluster's nodes.
//!
//! | job | modules |
//! | --- | --- |
//! | IR to bytecode | `bytecode`, `compile` |
//! | running one node | `interpreter`, `heap`, `outcome` |
//! | running several nodes | `cluster` |
//! | finding races | `accesses`, `par_races`, `node_races`, `history` |

mod accesses;
mod bytecode;
mod cluster;
mod compile;
mod heap;
mod history;
mod interpreter;
mod node_races;
mod outcome;
mod par_races;
#[cfg(test)]
mod tests;

pub use outcome::{Evaluated, Exception, Finished, Limits, Stop, Watcher};

use std::ops::ControlFlow;

use self::bytecode::Code;
use self::compile::{Loops, compile};
use self::heap::Heap;
use self::interpreter::{Interpreter, Node};
use crate::base::value::{
    Argument, Data, ExceptionKind, ParameterType, Passage, ResultType, Signature, try_copy,
};
use crate::ir::{Func, Kernel, Program};

/// Runs a kernel on each of `nodes` nodes, and returns how each one ends. The `arguments` must
/// agree with the kernel's signature in types and in shapes. Every node gets its own copy of them.
pub fn run(
    kernel: &Kernel,
    arguments: Vec<Data>,
    limits: &Limits,
    nodes: u32,
    watcher: Watcher,
) -> Result<Vec<Finished>, Stop> {
    run_nodes(kernel, arguments, limits, nodes, Loops::Uncounted, watcher)
}

/// Runs a kernel as [`run`] does, and counts the runs and the iterations of each of its loops.
pub fn count_loops(
    kernel: &Kernel,
    arguments: Vec<Data>,
    limits: &Limits,
    nodes: u32,
) -> Result<Vec<Finished>, Stop> {
    run_nodes(
        kernel,
        arguments,
        limits,
        nodes,
        Loops::Counted,
        &mut unwatched,
    )
}

/// The watcher that drops all lines, and never interrupts.
pub fn unwatched(_rank: u32, _lines: &[Passage]) -> ControlFlow<()> {
    ControlFlow::Continue(())
}

fn run_nodes(
    kernel: &Kernel,
    arguments: Vec<Data>,
    limits: &Limits,
    nodes: u32,
    loops: Loops,
    watcher: Watcher,
) -> Result<Vec<Finished>, Stop> {
    let mut codes = Vec::new();
    let mut heaps = Vec::new();
    let mut loaded = Vec::new();
    for (rank, arguments) in (0..).zip(copy_for_each_node(kernel, arguments, nodes)?) {
        let mut heap = Heap::new(limits.live_bytes);
        let arguments = LoadedArguments::new(kernel, arguments, &mut heap);
        let code = arguments.compile(kernel, Node { rank, count: nodes }, &mut heap, loops);
        codes.push(code);
        heaps.push(heap);
        loaded.push(arguments);
    }

    let mut interpreters = Vec::new();
    for (rank, (code, heap)) in (0..).zip(codes.iter().zip(heaps)) {
        let node = Node { rank, count: nodes };
        interpreters.push(Interpreter::new(&kernel.program, code, heap, limits, node));
    }
    let results = cluster::run(&mut interpreters, &kernel.signature.result, watcher)?;

    let mut finished = Vec::new();
    for ((interpreter, arguments), result) in interpreters.iter_mut().zip(loaded).zip(results) {
        finished.push(Finished {
            result,
            arguments: arguments.unload(&mut interpreter.heap),
            has_unordered_atomics: interpreter.par_races.has_unordered_atomics,
            loop_counts: std::mem::take(&mut interpreter.loop_counts),
        });
    }
    Ok(finished)
}

/// Evaluates a function that has no parameters. Only the functions that it reaches need bodies.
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
    let no_arguments = |_| unreachable!("a constant reads no argument");
    let code = compile(
        program,
        function,
        &no_arguments,
        &mut heap,
        Loops::Uncounted,
    );
    let node = Node { rank: 0, count: 1 };
    let interpreter = Interpreter::new(program, &code, heap, &limits, node);
    let mut nodes = [interpreter];
    let value = cluster::run(&mut nodes, result, &mut unwatched)?.remove(0);
    let steps = max_steps - nodes[0].steps_left;
    Ok(Evaluated { value, steps })
}

fn copy_for_each_node(
    kernel: &Kernel,
    arguments: Vec<Data>,
    nodes: u32,
) -> Result<Vec<Vec<Data>>, Stop> {
    let copies: Option<Vec<_>> = (1..nodes).map(|_| try_copy(&arguments)).collect();
    let Some(mut copies) = copies else {
        let message = format!("this machine has no room for {nodes} copies of the arguments");
        let exception = Exception::new(ExceptionKind::OutOfMemory, message, kernel.span);
        return Err(Stop::Exception(exception));
    };
    copies.push(arguments);
    Ok(copies)
}

/// One node's arguments, while the elements of their arrays are in that node's heap.
///
/// Every node loads its arguments first and in the same order. So a parameter has the same base on
/// all nodes, and a `put` can name the remote array by the local one's base.
struct LoadedArguments {
    arguments: Vec<Data>,
    /// For each argument, a scalar's value or an array's base.
    words: Vec<u64>,
    mutable_bases: Vec<u64>,
}

impl LoadedArguments {
    fn new(kernel: &Kernel, arguments: Vec<Data>, heap: &mut Heap) -> LoadedArguments {
        let parameters = &kernel.signature.parameters;
        let pairs = parameters.iter().zip(arguments);
        let mut arguments: Vec<Data> = pairs.map(|(it, argument)| it.hold(argument)).collect();
        let mut words = Vec::new();
        let mut mutable_bases = Vec::new();
        for (argument, parameter) in arguments.iter_mut().zip(parameters) {
            let word = match argument {
                Data::Scalar(scalar) => scalar.word,
                Data::Array(array) => {
                    heap.add_argument(std::mem::take(&mut array.bytes), parameter)
                }
                Data::Tuple(_) => unreachable!("an entry function takes no tuples"),
            };
            words.push(word);
            if let ParameterType::Array { mutable: true, .. } = parameter.ty {
                mutable_bases.push(word);
            }
        }
        LoadedArguments {
            arguments,
            words,
            mutable_bases,
        }
    }

    /// Compiles the kernel for one node. The arguments and the node's rank become constants.
    fn compile(&self, kernel: &Kernel, node: Node, heap: &mut Heap, loops: Loops) -> Code {
        let word_of = |argument| self.word_of(argument, &kernel.signature, node);
        let code = compile(&kernel.program, kernel.entry, &word_of, heap, loops);
        if code.has_put_or_get() {
            for &base in &self.mutable_bases {
                heap.get(base).node_history = Some(Box::default());
            }
        }
        code
    }

    fn word_of(&self, argument: Argument, signature: &Signature, node: Node) -> u64 {
        match argument {
            Argument::Scalar(parameter) | Argument::Address(parameter) => {
                self.words[parameter as usize]
            }
            Argument::Dimension { parameter, axis } => match &self.arguments[parameter as usize] {
                Data::Array(array) => {
                    signature.parameters[parameter as usize].length_of(array, axis)
                }
                _ => unreachable!("only an array has dimensions"),
            },
            Argument::Rank => node.rank.into(),
            Argument::Ranks => node.count.into(),
        }
    }

    /// Returns the arguments, with the elements that the run has left in them.
    fn unload(self, heap: &mut Heap) -> Vec<Data> {
        let unload = |(argument, base)| match argument {
            Data::Array(mut array) => {
                array.bytes = std::mem::take(&mut heap.get(base).bytes);
                array.into_data()
            }
            other => other,
        };
        self.arguments
            .into_iter()
            .zip(self.words)
            .map(unload)
            .collect()
    }
}
