//! Graphs in the shapes that the compiler makes.

use cranelift_entity::EntityRef;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

use crate::base::source::{Sources, Span};
use crate::base::value::ScalarType::{F64, I64};
use crate::base::value::{Counting, Operation, ResultType};
use crate::machine::graph::{
    DebugInfo, Graph, Input, Loop, LoopData, Node, NodeData, Output, StorageData, Word,
};
use crate::machine::operator::{Memory, MemoryKind, Operator, Width};

pub struct Builder {
    graph: Graph,
    inside: Option<Loop>,
    /// Of the operators that are added next.
    pub span: Span,
}

pub fn number(value: u64) -> Input {
    Input::Immediate(Word::Const(value))
}

pub fn once(value: u64) -> Input {
    Input::Channel {
        from: None,
        first: vec![Word::Const(value)],
    }
}

impl Builder {
    pub fn new() -> Builder {
        Builder {
            graph: Graph::default(),
            inside: None,
            span: Span::new(Sources::default().add("", ""), 0, 0),
        }
    }

    pub fn add(&mut self, operator: Operator, inputs: &[&Input]) -> [Input; 2] {
        let debug = DebugInfo {
            span: Some(self.span),
            note: None,
            inside: self.inside,
        };
        let inputs = inputs.iter().map(|&input| input.clone()).collect();
        let node = self.graph.nodes.push(NodeData {
            operator,
            inputs,
            scratchpad: None,
            debug,
        });
        [0, 1].map(|port| Input::from(Output { node, port }))
    }

    pub fn value(&mut self, operator: Operator, inputs: &[&Input]) -> Input {
        let [value, _] = self.add(operator, inputs);
        value
    }

    pub fn integer(&mut self, operation: Operation, a: &Input, b: &Input) -> Input {
        self.value(Operator::Arithmetic(operation.on(I64)), &[a, b])
    }

    /// The sum of what `body` makes of each counter below `trips` and the go stream.
    pub fn sum(
        &mut self,
        trips: &Input,
        body: impl FnOnce(&mut Builder, &Input, &Input) -> Input,
    ) -> Input {
        let parent = self.inside;
        self.inside = Some(self.graph.loops.push(LoopData {
            parent,
            span: self.span,
            trips: None,
        }));
        let seq = Operator::Seq(Counting::INDICES);
        let [counter, go] = self.add(seq, &[&number(0), trips, &number(1), &Input::Unused]);
        let term = body(self, &counter, &go);
        let sum = self.value(
            Operator::Reduce(Operation::Add.on(I64)),
            &[&go, &number(0), &term],
        );
        self.inside = parent;
        sum
    }

    /// The state of a loop, which starts at 1 and becomes what `step` makes of it.
    pub fn carry(&mut self, go: &Input, step: impl FnOnce(&mut Builder, &Input) -> Input) -> Input {
        let [_, state] = self.add(
            Operator::Carry(Width::Word),
            &[go, &number(1), &Input::Unused],
        );
        self.graph.nodes[state.producer().unwrap().node].inputs[2] = step(self, &state);
        state
    }

    /// Loads from a new table of zeros, at each index.
    pub fn look_up<const N: usize>(
        &mut self,
        length: u64,
        scratchpad: bool,
        indices: [&Input; N],
    ) -> [Input; N] {
        let table = StorageData {
            element: I64,
            capacity: Some(length),
            contents: Vec::new(),
            scratchpad,
            span: None,
        };
        let storage = self.graph.storages.push(table);
        let load = Operator::Memory(Memory {
            kind: MemoryKind::Load,
            element: I64,
            scratchpad,
        });
        indices.map(|index| {
            let value = self.value(
                load,
                &[
                    &Input::Immediate(Word::Address(storage)),
                    &Input::Unused,
                    &Input::Unused,
                    index,
                ],
            );
            self.graph.nodes[value.producer().unwrap().node].scratchpad =
                scratchpad.then_some(storage);
            value
        })
    }

    pub fn finish(mut self, result: &Input) -> Graph {
        self.add(Operator::Result(0), &[result]);
        self.graph.signature.result = ResultType::Scalar(I64);
        assert_eq!(crate::machine::graph::verify(&self.graph), Ok(()));
        self.graph
    }
}

pub fn one_loop(trips: u64, body: impl FnOnce(&mut Builder, &Input, &Input) -> Input) -> Graph {
    let mut builder = Builder::new();
    let sum = builder.sum(&once(trips), body);
    builder.finish(&sum)
}

/// Each round is `x = (x ^ (x >> 7)) * 5 + counter`, so the counter waits ever longer.
pub fn mixer(trips: u64, rounds: usize) -> Graph {
    one_loop(trips, |builder, counter, _| {
        (0..rounds).fold(counter.clone(), |x, _| {
            let shifted = builder.integer(Operation::Shr, &x, &number(7));
            let mixed = builder.integer(Operation::Xor, &x, &shifted);
            let product = builder.integer(Operation::Mul, &mixed, &number(5));
            builder.integer(Operation::Add, &product, counter)
        })
    })
}

/// A loop with no recurrence and this many operators of each kind, each fed from the `reach` before it.
pub fn tangle(seed: u64, trips: u64, reach: usize, counts: Counts) -> Graph {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut below = move |bound: usize| random.next_u32() as usize % bound;
    let mut kinds: Vec<usize> = counts
        .iter()
        .enumerate()
        .flat_map(|(kind, &count)| vec![kind; count])
        .collect();
    one_loop(trips, |builder, counter, go| {
        let (mut values, mut flag) = (vec![counter.clone()], None);
        while !kinds.is_empty() {
            let kind = kinds.swap_remove(below(kinds.len()));
            let [a, b] =
                [(); 2].map(|()| values[values.len() - 1 - below(reach.min(values.len()))].clone());
            let value = match (kind, &flag) {
                (0, Some(flag)) if below(2) == 0 => {
                    builder.value(Operator::Select(Width::Word), &[flag, &a, &b])
                }
                (0, _) => builder.value(
                    Operator::Repeat(Width::Word),
                    &[go, &once(below(100) as u64)],
                ),
                (1, _) if below(8) == 0 => {
                    flag = Some(builder.integer(Operation::Lt, &a, &b));
                    continue;
                }
                (1, _) => builder.integer(
                    [Operation::Add, Operation::Xor, Operation::Sub][below(3)],
                    &a,
                    &b,
                ),
                (2, _) => builder.integer(Operation::Mul, &a, &b),
                (3, _) => {
                    builder.value(Operator::Arithmetic(Operation::Copysign.on(F64)), &[&a, &b])
                }
                _ => builder.look_up(trips, false, [counter])[0].clone(),
            };
            values.push(value);
        }
        values.pop().unwrap()
    })
}

/// Control, integer, multiplier and float operators, and loads.
pub type Counts = [usize; 5];

/// Operators joined at random, in loops that are labelled at random. It is well formed and means nothing.
pub fn nonsense(seed: u64) -> Graph {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut below = move |bound: usize| random.next_u32() as usize % bound;
    let mut builder = Builder::new();
    let some_loop = |count: usize, drawn: usize| (drawn < count).then(|| Loop::new(drawn));
    let (loops, nodes) = (below(5), 1 + below(40));
    for made in 0..loops {
        let trips = [None, Some(0), Some(u64::MAX)][below(3)];
        builder.graph.loops.push(LoopData {
            parent: some_loop(made, below(made + 1)),
            span: builder.span,
            trips,
        });
    }
    for _ in 0..nodes {
        let width = [Width::Bit, Width::Word][below(2)];
        let steering = [
            Operator::Pick,
            Operator::Switch,
            Operator::Carry,
            Operator::Hold,
        ]
        .map(|kind| kind(width));
        let others = [
            Operator::Seq(Counting::INDICES),
            Operator::Arithmetic(Operation::Div.on(I64)),
            Operator::Fence,
        ];
        let operator = [&steering[..], &others].concat()[below(7)];
        let mut input = || Input::Channel {
            from: Some(Output {
                node: Node::new(below(nodes)),
                port: 0,
            }),
            first: vec![Word::Const(below(2) as u64); below(8).saturating_sub(5)],
        };
        let inputs: Vec<Input> = operator.inputs().iter().map(|_| input()).collect();
        builder.inside = some_loop(loops, below(loops + 1));
        builder.add(operator, &inputs.iter().collect::<Vec<_>>());
    }
    builder.finish(&once(0))
}
