//! Small graphs built by hand, whose results and cycles are worked out from `docs/fabric.md`.

mod load_store_queues;
mod memory;
mod operators;
mod packed_streams;
mod run_ahead;
mod stops;
mod timing;

use std::sync::Arc;

use super::{Context, Counters, Deadlock, Exception, RunOptions, Stop};
use crate::base::value::ScalarType::I64;
use crate::base::value::{
    Argument, Array, Counting, Data, Operation, Parameter, ParameterType, ResultType, ScalarType,
};
use crate::machine::config::Circuit;
use crate::machine::fabric::{Fabric, MemoryModel};
use crate::machine::graph::{
    self, Graph, Input, Node, NodeData, Output, Storage, StorageData, Word,
};
use crate::machine::operator::{self, MemoryKind, Operator, Width};

const UNUSED: Input = Input::Unused;

fn constant(value: i64) -> Input {
    Input::Immediate(Word::Const(value as u64))
}

/// A channel without a producer.
fn tokens(values: &[i64]) -> Input {
    Input::Channel {
        from: None,
        first: values
            .iter()
            .map(|&value| Word::Const(value as u64))
            .collect(),
    }
}

fn output(node: Node, port: u8) -> Input {
    Input::from(Output { node, port })
}

fn value(node: Node) -> Input {
    output(node, 0)
}

fn access(kind: MemoryKind, element: ScalarType) -> Operator {
    Operator::Memory(operator::Memory {
        kind,
        element,
        scratchpad: false,
    })
}

/// A graph in the making, with its fabric and its arguments.
struct Sketch {
    graph: Graph,
    fabric: Fabric,
    arguments: Vec<Data>,
    options: RunOptions,
}

impl Sketch {
    /// On the fixed memory model.
    fn new() -> Sketch {
        let mut sketch = Sketch::cached();
        sketch.fabric.memory.model = MemoryModel::Fixed;
        sketch
    }

    fn cached() -> Sketch {
        Sketch {
            graph: Graph::default(),
            fabric: Fabric::default(),
            arguments: Vec::new(),
            options: Default::default(),
        }
    }

    fn add(&mut self, operator: Operator, inputs: impl Into<Vec<Input>>) -> Node {
        self.graph.nodes.push(NodeData {
            operator,
            inputs: inputs.into(),
            scratchpad: None,
            debug: Default::default(),
        })
    }

    fn apply(&mut self, operation: Operation, a: Input, b: Input) -> Node {
        self.add(Operator::Arithmetic(operation.on(I64)), [a, b])
    }

    fn range(&mut self, trips: i64) -> Node {
        self.add(
            Operator::Seq(Counting::INDICES),
            [tokens(&[0]), constant(trips), constant(1), UNUSED],
        )
    }

    /// Adds a word to the result.
    fn give(&mut self, input: Input) -> Node {
        let ResultType::Tuple(parts) = &mut self.graph.signature.result else {
            unreachable!("it starts as `()`")
        };
        parts.push(ResultType::Scalar(I64));
        let word = parts.len() as u32 - 1;
        self.add(Operator::Result(word), [input])
    }

    /// Adds an array argument, and gives its address.
    fn array(&mut self, words: &[i64]) -> Input {
        let ty = ParameterType::Array {
            element: I64,
            mutable: true,
            dimensions: vec![None],
        };
        self.graph.signature.parameters.push(Parameter {
            name: format!("a{}", self.arguments.len()),
            ty,
        });
        let array = Array::from_words(
            I64,
            vec![words.len() as u64],
            words.iter().map(|&word| word as u64),
        );
        self.arguments.push(Data::Array(array));
        Input::Immediate(Word::Argument(Argument::Address(
            self.arguments.len() as u32 - 1,
        )))
    }

    fn storage(&mut self, capacity: Option<u64>, contents: &[i64], scratchpad: bool) -> Storage {
        let contents = contents
            .iter()
            .flat_map(|word| word.to_le_bytes())
            .collect();
        self.graph.storages.push(StorageData {
            element: I64,
            capacity,
            contents,
            scratchpad,
            span: None,
        })
    }

    fn load(&mut self, base: &Input, index: Input) -> Node {
        self.add(
            access(MemoryKind::Load, I64),
            [base.clone(), UNUSED, UNUSED, index],
        )
    }

    /// Stores exactly `count` tokens of `input` in a new argument.
    fn collect(&mut self, input: Input, count: usize) -> Node {
        let base = self.array(&vec![-1; count]);
        let inputs = [
            base,
            UNUSED,
            UNUSED,
            tokens(&[0]),
            constant(1),
            constant(count as i64),
            input,
        ];
        self.add(access(MemoryKind::StoreStream, I64), inputs)
    }

    fn circuit(&self) -> Circuit {
        graph::verify(&self.graph).unwrap();
        Circuit::unplaced(
            self.graph.clone(),
            self.fabric.clone(),
            Default::default(),
            |_| 0,
        )
    }

    fn launch(&self, circuit: Circuit) -> Context {
        Context::launch(
            Arc::new(circuit.into()),
            self.arguments.clone(),
            self.options.clone(),
        )
        .unwrap()
    }

    fn stop(&self) -> (Stop, Counters) {
        let mut context = self.launch(self.circuit());
        (context.run(u64::MAX), context.counters())
    }

    fn finish(&self) -> Outcome {
        self.finish_on(self.circuit())
    }

    fn finish_on(&self, circuit: Circuit) -> Outcome {
        let mut context = self.launch(circuit);
        assert_eq!(context.run(u64::MAX), Stop::Finished);
        let (result, arguments) = context.results().unwrap();
        Outcome {
            result: words(&result),
            arrays: arguments.iter().map(words).collect(),
            counters: context.counters(),
        }
    }
}

struct Outcome {
    result: Vec<i64>,
    arrays: Vec<Vec<i64>>,
    counters: Counters,
}

fn words(data: &Data) -> Vec<i64> {
    match data {
        Data::Scalar(scalar) => vec![scalar.word as i64],
        Data::Array(array) => array.words().map(|word| word as i64).collect(),
        Data::Tuple(parts) => parts.iter().flat_map(words).collect(),
    }
}
