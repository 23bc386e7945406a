//! Builds small graphs by hand, in the shapes that the compiler makes.
//!
//! A value is an `Input`: what an operator is given in order to read that value.

use crate::base::source::{Sources, Span};
use crate::base::value::ScalarType::I64;
use crate::base::value::{Counting, Operation, ResultType};
use crate::machine::graph::{
    DebugInfo, Graph, Input, Loop, LoopData, Node, NodeData, Output, StorageData, Word, verify,
};
use crate::machine::operator::{Memory, MemoryKind, Operator, Width, carry_port};

pub struct Builder {
    graph: Graph,
    /// The loop and the span of the operators that are added next.
    pub inside: Option<Loop>,
    pub span: Span,
}

/// The streams that drive a loop's body.
pub struct LoopStreams {
    pub counter: Input,
    pub go: Input,
}

#[derive(Clone, Copy, PartialEq)]
pub enum TableIn {
    MainMemory,
    Scratchpad,
}

/// Returns a constant that is there for every firing.
pub fn constant(value: u64) -> Input {
    Input::Immediate(Word::Const(value))
}

/// Returns a channel that holds one token and has no producer.
pub fn one_token(value: u64) -> Input {
    Input::Channel {
        from: None,
        first: vec![Word::Const(value)],
    }
}

/// Returns a graph whose result is the sum of what `body` gives in each iteration of one loop.
pub fn one_loop(trips: u64, body: impl FnOnce(&mut Builder, &LoopStreams) -> Input) -> Graph {
    let mut builder = Builder::new();
    let sum = builder.sum(&one_token(trips), body);
    builder.finish(&sum)
}

fn producer(value: &Input) -> Node {
    value.producer().unwrap().node
}

impl Builder {
    pub fn new() -> Builder {
        Builder {
            graph: Graph::default(),
            inside: None,
            span: Span::new(Sources::default().add("", ""), 0, 0),
        }
    }

    /// Adds an operator, and returns its first two outputs, whether or not it has that many.
    pub fn add(&mut self, operator: Operator, inputs: &[&Input]) -> [Input; 2] {
        let node = self.graph.nodes.push(NodeData {
            operator,
            inputs: inputs.iter().map(|&input| input.clone()).collect(),
            scratchpad: None,
            debug: DebugInfo {
                call_paths: Default::default(),
                span: Some(self.span),
                note: None,
                inside: self.inside,
            },
        });
        [0, 1].map(|port| Input::from(Output { node, port }))
    }

    /// Adds an operator, and returns its first output.
    pub fn value(&mut self, operator: Operator, inputs: &[&Input]) -> Input {
        let [value, _] = self.add(operator, inputs);
        value
    }

    pub fn integer(&mut self, operation: Operation, a: &Input, b: &Input) -> Input {
        self.value(Operator::Arithmetic(operation.on(I64)), &[a, b])
    }

    pub fn declare_loop(&mut self, parent: Option<Loop>, trips: Option<u64>) -> Loop {
        self.graph.loops.push(LoopData {
            parent,
            span: self.span,
            trips,
        })
    }

    /// Adds a loop over `0..trips`, and returns the sum of what `body` gives in each iteration.
    pub fn sum(
        &mut self,
        trips: &Input,
        body: impl FnOnce(&mut Builder, &LoopStreams) -> Input,
    ) -> Input {
        let parent = self.inside;
        self.inside = Some(self.declare_loop(parent, None));
        let seq = Operator::Seq(Counting::INDICES);
        let [counter, go] = self.add(seq, &[&constant(0), trips, &constant(1), &Input::Unused]);
        let streams = LoopStreams { counter, go };
        let term = body(self, &streams);
        let reduce = Operator::Reduce(Operation::Add.on(I64));
        let sum = self.value(reduce, &[&streams.go, &constant(0), &term]);
        self.inside = parent;
        sum
    }

    /// Adds a loop's state, which starts at 1. `step` computes its next value.
    pub fn carry(&mut self, go: &Input, step: impl FnOnce(&mut Builder, &Input) -> Input) -> Input {
        let carry = Operator::Carry(Width::Word);
        let [_exit, state] = self.add(carry, &[go, &constant(1), &Input::Unused]);
        let next = step(self, &state);
        self.graph.nodes[producer(&state)].inputs[carry_port::NEXT] = next;
        state
    }

    /// Adds a table of zeros, and a load from it for each index.
    pub fn look_up<const N: usize>(
        &mut self,
        length: u64,
        table_in: TableIn,
        indices: [&Input; N],
    ) -> [Input; N] {
        let scratchpad = table_in == TableIn::Scratchpad;
        let storage = self.graph.storages.push(StorageData {
            element: I64,
            capacity: Some(length),
            contents: Vec::new(),
            scratchpad,
            span: None,
        });
        let load = Operator::Memory(Memory {
            kind: MemoryKind::Load,
            element: I64,
            scratchpad,
        });
        let base = Input::Immediate(Word::Address(storage));
        indices.map(|index| {
            let value = self.value(load, &[&base, &Input::Unused, &Input::Unused, index]);
            self.graph.nodes[producer(&value)].scratchpad = scratchpad.then_some(storage);
            value
        })
    }

    /// Makes `result` the graph's result, and verifies the graph.
    pub fn finish(mut self, result: &Input) -> Graph {
        self.add(Operator::Result(0), &[result]);
        self.graph.signature.result = ResultType::Scalar(I64);
        assert_eq!(verify(&self.graph), Ok(()));
        self.graph
    }
}
