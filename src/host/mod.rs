//! The processor beside the fabric: it launches a circuit, runs it, and reads what it left.
//!
//! It lays out memory and patches words in, and computes nothing of the program.

mod deadlock;
mod exception;
mod layout;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use cranelift_entity::PrimaryMap;

pub use deadlock::Deadlock;
pub use exception::Exception;

use crate::config::Circuit;
use crate::emulator::{Activity, InputState, Interpreter, Jitter, Memory, OperatorState, State, Token};
use crate::graph::{Input, Node, NodeData, Word};
use crate::operator::Operator;
use crate::source::Diagnostic;
use crate::value::Data;
use layout::Layout;

#[derive(Clone, Copy, Debug, Default)]
pub struct RunOptions {
    /// The seed for random stalls of operators and memory.
    pub jitter: Option<u64>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Stop {
    Finished,
    /// It reached the cycle that was asked for, and can go on.
    Paused,
    Exception(Exception),
    Deadlock(Deadlock),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Counters {
    /// From the start of configuration.
    pub cycles: u64,
    /// The cycle in which the last element is configured.
    pub configure_cycles: u64,
    pub firings: u64,
    /// Those to scratchpads too.
    pub accesses: u64,
    pub misses: u64,
    /// One for each cycle that an access waited for another at a bank or a scratchpad.
    pub conflicts: u64,
}

/// One run of a circuit, with its memory.
pub struct Context {
    circuit: Arc<Circuit>,
    layout: Layout,
    engine: Interpreter,
}

impl Context {
    /// `arguments` must suit the circuit's signature.
    pub fn launch(circuit: Arc<Circuit>, arguments: Vec<Data>, options: RunOptions) -> Result<Context, Diagnostic> {
        let (layout, memory) = Layout::new(&circuit, arguments)?;
        let engine = Interpreter::load(&circuit, first_state(&circuit, &layout, memory, options));
        Ok(Context { circuit, layout, engine })
    }

    /// Runs the cycles before `until_cycle`. Any number of calls come to the same as the last alone.
    pub fn run(&mut self, until_cycle: u64) -> Stop {
        if !self.engine.run(until_cycle) {
            return Stop::Paused;
        }
        if let Some(exception) = Exception::among(&self.circuit, self.engine.faults()) {
            return Stop::Exception(exception);
        }
        let operators = self.engine.operators(&self.circuit);
        Deadlock::find(&self.circuit, &operators, || self.engine.waits()).map_or(Stop::Finished, Stop::Deadlock)
    }

    /// The result of a run that has finished, and its arguments as it left them.
    pub fn results(&self) -> Result<(Data, Vec<Data>), Diagnostic> {
        let (graph, memory) = (&self.circuit.graph, self.engine.memory());
        let mut words = vec![0; graph.signature.result.words()];
        for (node, state) in &self.engine.operators(&self.circuit) {
            match (graph.nodes[node].operator, state.activity) {
                (Operator::Result(word), Activity::Given(value)) => words[word as usize] = value,
                (Operator::Result(_), _) => {
                    return Err(Diagnostic::error("run-not-finished", "the run has not given its result"));
                }
                _ => {}
            }
        }
        let mut read = |element, base, offset, shape: &[u64]| layout::read_array(memory, element, base, offset, shape);
        Ok((graph.signature.result.assemble(&words, &mut read)?, self.layout.arguments(memory)?))
    }

    pub fn counters(&self) -> Counters {
        let memory = self.engine.memory();
        Counters {
            cycles: self.engine.cycle(),
            configure_cycles: self.circuit.configured_at,
            firings: self.engine.firings(),
            accesses: memory.accesses,
            misses: memory.misses(),
            conflicts: memory.conflicts,
        }
    }
}

fn first_state(circuit: &Circuit, layout: &Layout, memory: Memory, options: RunOptions) -> State {
    let patch = |word: Word| layout.patch(word, &circuit.graph, &memory);
    let operator = |(node, data): (Node, &NodeData)| {
        let arrives = circuit.elements[node].configured_at;
        let input = |input: &Input| match input {
            Input::Unused => InputState::Unused,
            &Input::Immediate(word) => InputState::Immediate(patch(word)),
            Input::Channel { first, .. } => {
                InputState::Channel(first.iter().map(|&word| Token { value: patch(word), arrives }).collect())
            }
        };
        OperatorState { inputs: data.inputs.iter().map(input).collect(), ..OperatorState::default() }
    };
    let operators: PrimaryMap<Node, OperatorState> = circuit.graph.nodes.iter().map(operator).collect();
    let jitter = options.jitter.map(|seed| Jitter { seed });
    State { cycle: 0, firings: 0, operators, faults: Vec::new(), memory, jitter }
}
