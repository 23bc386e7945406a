//! Random circuits: well formed, but with no care for types, balance or sense.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

use crate::base::value::Operation::{self, *};
use crate::base::value::{Atomic, Check, Counting, ResultType, ScalarOp, ScalarType};
use crate::machine::config::Circuit;
use crate::machine::fabric::{self, Fabric, MemoryModel};
use crate::machine::graph::{
    self, Graph, Input, Node, NodeData, Output, Sink, Storage, StorageData, Word,
};
use crate::machine::operator::{self, MemoryKind, Operator, Width};
use crate::sim::emulator::{InputState, Jitter, Memory, OperatorState, Pages, State, Token};

const MEMORY_BYTES: u64 = 2045;
const SCRATCHPAD_BYTES: u64 = 1024;
const OPERATIONS: [Operation; 34] = [
    Add, Sub, Mul, Div, Rem, Min, Max, And, Or, Xor, Shl, Shr, Rotl, Rotr, Eq, Ne, Lt, Le, Gt, Ge,
    Copysign, Fma, Neg, Not, Abs, Sqrt, Floor, Ceil, Trunc, Nearest, Clz, Ctz, Popcount, Bitcast,
];

pub struct Dice(ChaCha8Rng);

impl Dice {
    pub fn new(seed: u64) -> Dice {
        Dice(ChaCha8Rng::seed_from_u64(seed))
    }

    pub fn below(&mut self, limit: u64) -> u64 {
        self.0.next_u64() % limit
    }

    pub fn one_in(&mut self, chances: u64) -> bool {
        self.below(chances) == 0
    }

    fn choose<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u64) as usize]
    }

    fn word(&mut self) -> u64 {
        match self.below(12) {
            0 => self.0.next_u64(),
            1 => self.choose(&[u64::MAX, 1 << 63, 1 << 31, 1.5f64.to_bits()]),
            2..5 => self.below(2),
            _ => self.below(40),
        }
    }

    fn scalar_op(&mut self, fits: impl Fn(ScalarOp) -> bool) -> ScalarOp {
        loop {
            let conversion = Convert(self.choose(&ScalarType::ALL));
            let operation = if self.one_in(12) {
                conversion
            } else {
                self.choose(&OPERATIONS)
            };
            let op = operation.on(self.choose(&ScalarType::ALL));
            if op.is_valid() && fits(op) {
                return op;
            }
        }
    }

    fn operator(&mut self) -> Operator {
        let (width, ty) = (
            self.choose(&[Width::Word, Width::Word, Width::Bit]),
            self.choose(&ScalarType::ALL[1..9]),
        );
        match self.below(24) {
            0 => Operator::Pick(width),
            1 => Operator::Switch(width),
            2 => Operator::Select(width),
            3 => Operator::Carry(width),
            4 => Operator::Repeat(width),
            5 => Operator::Hold(width),
            6 => self.choose(&[
                Operator::All(width),
                Operator::Fence,
                Operator::Buffer(width, 5),
            ]),
            7 | 8 => Operator::Seq(Counting {
                ty,
                step_ty: ScalarType::I64,
                inclusive: self.one_in(2),
            }),
            9 => Operator::Stride(ty),
            10 => Operator::Reduce(self.scalar_op(|op| {
                op.operation.arity() == 2 && !op.can_raise() && op.result_type() == op.ty
            })),
            11 => Operator::Check(
                self.choose(&[Check::INDEX, Check::ASSERT, Check::STEP]),
                width,
            ),
            12..18 => Operator::Arithmetic(self.scalar_op(|_| true)),
            _ => {
                use MemoryKind::{Load, LoadStream, Store, StoreStream};
                let atomic = MemoryKind::Atomic(self.choose(&Atomic::ALL));
                let kind = self.choose(&[Load, Load, Store, LoadStream, StoreStream, atomic]);
                Operator::Memory(operator::Memory {
                    kind,
                    element: ty,
                    scratchpad: self.one_in(4),
                })
            }
        }
    }

    fn fabric(&mut self) -> Fabric {
        let mut fabric = Fabric::default();
        fabric.latency.basic = self.choose(&[1, 1, 1, 2]);
        fabric.latency.divide = self.choose(&[16, 64, 150]);
        fabric.queues = fabric::Queues {
            word: self.choose(&[1, 2, 4]),
            bit: self.choose(&[2, 16]),
        };
        fabric.memory.model =
            self.choose(&[MemoryModel::Cache, MemoryModel::Cache, MemoryModel::Fixed]);
        fabric.memory.in_flight = self.choose(&[1, 3, 64]);
        fabric.memory.latency = self.choose(&[1, 4]);
        fabric.memory.banks = self.choose(&[1, 2, 16]);
        let (miss_latency, bytes_per_cycle) = (self.choose(&[3, 60]), self.choose(&[5, 64]));
        fabric.cache = fabric::Cache {
            bytes: 128,
            ways: 2,
            line_bytes: 16,
            miss_latency,
            bytes_per_cycle,
        };
        fabric.exception.drain_cycles = self.choose(&[0, 30, 10_000, 10_000, 10_000]);
        fabric
    }

    /// Mostly from an earlier node, so that tokens get somewhere.
    fn channel(&mut self, operators: &[Operator], position: usize) -> Input {
        let is_forward = position > 0 && !self.one_in(10);
        let from = self.below(if is_forward {
            position
        } else {
            operators.len()
        } as u64) as usize;
        let port = match operators[from] {
            Operator::Result(_) => None,
            Operator::Memory(memory) if !memory.kind.reads() => Some(1),
            other => Some(self.below(other.outputs().len() as u64) as u8),
        };
        let first = if is_forward && !self.one_in(8) {
            Vec::new()
        } else {
            vec![Word::Const(self.word())]
        };
        Input::Channel {
            from: port.map(|port| Output {
                node: Node::from_u32(from as u32),
                port,
            }),
            first,
        }
    }

    fn node(&mut self, operators: &[Operator], position: usize) -> NodeData {
        let operator = operators[position];
        let names = operator.inputs();
        let sure_channel = self.below(names.len() as u64) as usize;
        let sure_channel = if let Operator::Memory(_) = operator {
            sure_channel.max(2)
        } else {
            sure_channel
        };
        let mut input = |(port, &name): (usize, &&str)| {
            let constant = |value| Input::Immediate(Word::Const(value));
            match name {
                "after?" if position == 0 => Input::Channel {
                    from: Some(Output {
                        node: Node::from_u32(0),
                        port: 1,
                    }),
                    first: vec![Word::Const(0)],
                },
                "lo" | "hi" | "step" if position == 0 => constant([0, 20, 1][port]),
                _ if port == sure_channel
                    || (self.one_in(4) && (name != "base" || self.one_in(4))) =>
                {
                    self.channel(operators, position)
                }
                _ if name.ends_with('?') && !self.one_in(4) => Input::Unused,
                "base" => constant(8 * self.below(100)),
                "length?" | "limit" => constant(15 + self.below(100)),
                _ => constant(self.word()),
            }
        };
        let inputs = names.iter().enumerate().map(&mut input).collect();
        let on_scratchpad = matches!(operator, Operator::Memory(memory) if memory.scratchpad);
        let scratchpad = on_scratchpad.then(|| Storage::from_u32(self.below(2) as u32));
        NodeData {
            operator,
            inputs,
            scratchpad,
            debug: Default::default(),
        }
    }

    fn graph(&mut self, most_nodes: u64) -> Graph {
        let mut operators = vec![Operator::Seq(Counting::INDICES)];
        operators.extend((0..most_nodes / 2 + self.below(most_nodes / 2)).map(|_| self.operator()));
        operators.push(Operator::Result(0));
        let nodes = (0..operators.len())
            .map(|position| self.node(&operators, position))
            .collect();
        let mut graph = Graph {
            nodes,
            ..Graph::default()
        };
        graph.signature.result = ResultType::Scalar(ScalarType::U64);
        let (element, capacity) = (ScalarType::U8, Some(SCRATCHPAD_BYTES));
        let scratchpad = StorageData {
            element,
            capacity,
            contents: Vec::new(),
            scratchpad: true,
            span: None,
        };
        graph.storages = [scratchpad.clone(), scratchpad].into_iter().collect();
        graph::verify(&graph).unwrap();
        graph
    }
}

pub fn machine(dice: &mut Dice, most_nodes: u64) -> (Circuit, State) {
    let mut circuit = Circuit::unplaced(
        dice.graph(most_nodes),
        dice.fabric(),
        Default::default(),
        |_: Sink| 0,
    );
    circuit.configured_at = dice.choose(&[0, 10, 200]);
    // One stuck consumer soon stops a whole circuit, unless its channels are deep.
    let extra_slots = dice.choose(&[0, 2, 300]);
    for element in circuit.elements.values_mut() {
        element.configured_at = dice.below(circuit.configured_at + 1);
        for link in &mut element.links {
            (link.stages, link.extra_slots) = (
                dice.choose(&[0, 0, 0, 1, 3]),
                dice.choose(&[0, extra_slots, extra_slots]),
            );
            link.open_at = element
                .configured_at
                .max(dice.below(circuit.configured_at + 1));
        }
    }
    let mut pages = Pages::new(2048 + 2 * SCRATCHPAD_BYTES).unwrap();
    let contents: Vec<u8> = (0..4096)
        .map(|at| if at % 8 == 0 { dice.below(50) as u8 } else { 0 })
        .collect();
    pages.write_bytes(0, &contents).unwrap();
    let scratchpads = [2048, 2048 + SCRATCHPAD_BYTES].map(|start| start..start + SCRATCHPAD_BYTES);
    let memory = Memory::new(
        &circuit.fabric,
        pages,
        MEMORY_BYTES,
        scratchpads.into_iter().collect(),
    );
    let operators = circuit
        .graph
        .nodes
        .iter()
        .map(|(node, data)| first_state(data, circuit.elements[node].configured_at));
    let jitter = dice.one_in(5).then(|| Jitter {
        seed: dice.below(100),
    });
    let state = State {
        cycle: 0,
        firings: 0,
        operators: operators.collect(),
        faults: Vec::new(),
        memory,
        jitter,
        tiles: None,
    };
    (circuit, state)
}

fn first_state(data: &NodeData, arrives: u64) -> OperatorState {
    let value = |word: &Word| {
        if let &Word::Const(value) = word {
            value
        } else {
            unreachable!("all are constants")
        }
    };
    let inputs = data.inputs.iter().map(|input| match input {
        Input::Unused => InputState::Unused,
        Input::Immediate(word) => InputState::Immediate(value(word)),
        Input::Channel { first, .. } => InputState::Channel(
            first
                .iter()
                .map(|word| Token {
                    value: value(word),
                    arrives,
                })
                .collect(),
        ),
    });
    OperatorState {
        inputs: inputs.collect(),
        ..OperatorState::default()
    }
}
