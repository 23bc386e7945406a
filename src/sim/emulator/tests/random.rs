//! Makes random circuits on random fabrics, with the state in which each starts.
//!
//! A circuit passes `graph::verify`, but its types need not match and its tokens need not balance.
//! So many runs raise or deadlock, which the engines must get right too. The fabrics are tiny, so
//! that queues fill, banks conflict and cache lines are evicted within a few cycles.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

use super::random_queues::add_queue;
use crate::base::value::Operation::{self, *};
use crate::base::value::{Atomic, Check, Counting, ResultType, ScalarOp, ScalarType};
use crate::machine::config::Circuit;
use crate::machine::fabric::{self, Fabric, MemoryModel};
use crate::machine::graph::{
    self, Graph, Input, Node, NodeData, Output, Sink, Storage, StorageData, Word,
};
use crate::machine::operator::{self, MemoryKind, Operator, Width, memory_port, seq_port};
use crate::sim::emulator::token::Token;
use crate::sim::emulator::{InputState, Jitter, Memory, OperatorState, Pages, State};

/// It is odd, so that an aligned element can reach past the end.
const MEMORY_BYTES: u64 = 2045;
/// The two scratchpads lie in the pages from here on.
const SCRATCHPADS_START: u64 = 2048;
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

    pub fn choose<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u64) as usize]
    }

    /// Mostly small, so that it makes a valid index or a short loop.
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
        let width = self.choose(&[Width::Word, Width::Word, Width::Bit]);
        // These are the integer types.
        let ty = self.choose(&ScalarType::ALL[1..9]);
        match self.below(28) {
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
            10 => Operator::Reduce(self.scalar_op(|op| Operator::Reduce(op).is_valid())),
            24 => Operator::Scan(self.scalar_op(|op| Operator::Scan(op).is_valid())),
            25 => {
                let least = self.choose(&[1, 2, 5]);
                let most = least + self.choose(&[0, 1, 6]);
                Operator::Ahead { least, most }
            }
            26 => Operator::Cursor(width, self.choose(&[1, 2, 5])),
            27 => Operator::Dispatch(self.choose(&[1, 2, 5])),
            11 => Operator::Check(
                self.choose(&[Check::INDEX, Check::ASSERT, Check::STEP]),
                width,
            ),
            12..18 => Operator::Arithmetic(self.scalar_op(|_| true)),
            _ if self.one_in(5) => Operator::Memory(operator::Memory {
                kind: MemoryKind::Atomic(self.choose(&[Atomic::Add, Atomic::Add, Atomic::Max])),
                element: self.choose(&[ScalarType::F32, ScalarType::F64]),
                scratchpad: self.one_in(4),
            }),
            _ if self.one_in(3) => {
                use ScalarType::{Bool, F32, I8, I16, I32, U8};
                Operator::Memory(operator::Memory {
                    kind: self
                        .choose(&[MemoryKind::PackedLoadStream, MemoryKind::PackedStoreStream]),
                    element: self.choose(&[Bool, I8, U8, I16, I32, F32]),
                    scratchpad: self.one_in(4),
                })
            }
            _ => {
                use MemoryKind::{
                    Load, LoadStream, QuietLoad, QuietLoadStream, Store, StoreStream,
                };
                let atomic = MemoryKind::Atomic(self.choose(&Atomic::ALL));
                let kind = self.choose(&[
                    Load,
                    QuietLoad,
                    Store,
                    LoadStream,
                    QuietLoadStream,
                    StoreStream,
                    atomic,
                ]);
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
        fabric.latency.float_add = self.choose(&[1, 4, 30]);
        fabric.queues = fabric::Queues {
            word: self.choose(&[1, 2, 4]),
            bit: self.choose(&[2, 16]),
        };
        fabric.memory.model =
            self.choose(&[MemoryModel::Cache, MemoryModel::Cache, MemoryModel::Fixed]);
        fabric.memory.in_flight = self.choose(&[1, 3, 64]);
        fabric.memory.latency = self.choose(&[1, 4]);
        fabric.memory.banks = self.choose(&[1, 2, 16]);
        fabric.cache = fabric::Cache {
            bytes: 128,
            ways: 2,
            line_bytes: 16,
            miss_latency: self.choose(&[3, 60]),
            bytes_per_cycle: self.choose(&[5, 64]),
        };
        fabric.load_store_queues.entries = self.choose(&[2, 3, 7, 32]);
        fabric.exception.drain_cycles = self.choose(&[0, 30, 10_000, 10_000, 10_000]);
        fabric
    }

    /// Makes a channel into the node at `position`. Most come from an earlier node, so that tokens
    /// get somewhere. The others may close a cycle, and so start with a token.
    fn channel(&mut self, operators: &[Operator], position: usize) -> Input {
        let is_forward = position > 0 && !self.one_in(10);
        let candidates = if is_forward {
            position
        } else {
            operators.len()
        };
        let from = self.below(candidates as u64) as usize;
        let port = match operators[from] {
            Operator::Result(_) | Operator::Keep(_) | Operator::Next => None,
            Operator::Memory(memory) if !memory.kind.reads() => Some(memory_port::DONE),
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

    /// A `base` is seldom a channel, because most random words are no valid address.
    fn wants_channel(&mut self, name: &str) -> bool {
        self.one_in(4) && (name != "base" || self.one_in(4))
    }

    /// Makes an input that is not a channel.
    fn fixed_input(&mut self, name: &str) -> Input {
        let connected_once_in = if name == "length?" { 2 } else { 4 };
        if name.ends_with('?') && !self.one_in(connected_once_in) {
            return Input::Unused;
        }
        immediate(match name {
            // An array here reaches past the end of the memory.
            "base" if self.one_in(20) => MEMORY_BYTES - 17,
            "base" => 4 * u64::from(self.one_in(10)) + 8 * self.below(100),
            "step" if self.one_in(2) => 1,
            "index" if self.one_in(8) => self.below(10).wrapping_neg(),
            "length?" | "limit" => 15 + self.below(100),
            _ => self.word(),
        })
    }

    fn node(&mut self, operators: &[Operator], position: usize) -> NodeData {
        let operator = operators[position];
        let names = operator.inputs();
        // Every operator needs at least one input that is a channel.
        let mut sure_channel = self.below(names.len() as u64) as usize;
        if let Operator::Memory(_) = operator {
            sure_channel = sure_channel.max(memory_port::AFTER);
        }
        let mut inputs = Vec::new();
        for (port, &name) in names.iter().enumerate() {
            inputs.push(if position == 0 {
                source_input(port)
            } else if port == sure_channel || self.wants_channel(name) {
                self.channel(operators, position)
            } else {
                self.fixed_input(name)
            });
        }
        let on_scratchpad = matches!(operator, Operator::Memory(memory) if memory.scratchpad);
        let scratchpad = on_scratchpad.then(|| Storage::from_u32(self.below(2) as u32));
        NodeData {
            operator,
            inputs,
            scratchpad,
            debug: Default::default(),
        }
    }

    fn graph(&mut self, max_nodes: u64) -> Graph {
        let mut operators = vec![Operator::Seq(Counting::INDICES)];
        let count = max_nodes / 2 + self.below(max_nodes / 2);
        operators.extend((0..count).map(|_| self.operator()));
        operators.push(Operator::Result(0));
        let nodes = (0..operators.len())
            .map(|position| self.node(&operators, position))
            .collect();
        let mut graph = Graph {
            nodes,
            ..Graph::default()
        };
        graph.signature.result = ResultType::Scalar(ScalarType::U64);
        let scratchpad = StorageData {
            element: ScalarType::U8,
            capacity: Some(SCRATCHPAD_BYTES),
            contents: Vec::new(),
            scratchpad: true,
            span: None,
        };
        graph.storages = [scratchpad.clone(), scratchpad].into_iter().collect();
        for queue in 0..self.choose(&[0, 0, 0, 1, 2]) {
            add_queue(self, &mut graph, queue);
        }
        graph::verify(&graph).unwrap();
        graph
    }
}

pub fn immediate(value: u64) -> Input {
    Input::Immediate(Word::Const(value))
}

/// Returns an input of node 0. That is a `seq` which counts to 20 and restarts itself with its own
/// `go`, so that every circuit has a source of tokens.
fn source_input(port: usize) -> Input {
    match port {
        seq_port::LO => immediate(0),
        seq_port::HI => immediate(20),
        seq_port::STEP => immediate(1),
        _ => Input::Channel {
            from: Some(Output {
                node: Node::from_u32(0),
                port: seq_port::GO,
            }),
            first: vec![Word::Const(0)],
        },
    }
}

/// Returns a circuit, and the state in which it starts.
pub fn machine(dice: &mut Dice, max_nodes: u64) -> (Circuit, State) {
    let circuit = circuit(dice, max_nodes);
    let memory = memory(dice, &circuit.fabric);
    let nodes = circuit.graph.nodes.iter();
    let operators =
        nodes.map(|(node, data)| first_state(data, circuit.elements[node].configured_at));
    let jitter = dice.one_in(5).then(|| Jitter {
        seed: dice.below(100),
    });
    let state = State {
        loaded_at: 0,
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

/// Makes a circuit with random routes and random times of configuration.
fn circuit(dice: &mut Dice, max_nodes: u64) -> Circuit {
    let graph = dice.graph(max_nodes);
    let fabric = dice.fabric();
    let mut circuit = Circuit::unplaced(graph, fabric, Default::default(), |_: Sink| 0);
    circuit.configured_at = dice.choose(&[0, 10, 200]);
    // One stuck consumer soon stops a whole circuit, unless its channels are deep.
    let extra_slots = dice.choose(&[0, 2, 300]);
    for element in circuit.elements.values_mut() {
        element.configured_at = dice.below(circuit.configured_at + 1);
        for link in &mut element.links {
            link.stages = dice.choose(&[0, 0, 0, 1, 3]);
            link.extra_slots = dice.choose(&[0, extra_slots, extra_slots]);
            let route_configured_at = dice.below(circuit.configured_at + 1);
            link.open_at = element.configured_at.max(route_configured_at);
        }
    }
    circuit
}

/// Makes a memory in which most 64-bit words are small.
fn memory(dice: &mut Dice, fabric: &Fabric) -> Memory {
    let size = SCRATCHPADS_START + 2 * SCRATCHPAD_BYTES;
    let mut contents = vec![0; size as usize];
    for word in contents.chunks_mut(8) {
        word[0] = dice.below(50) as u8;
        if dice.one_in(8) {
            word.fill_with(|| dice.below(256) as u8);
        }
    }
    let mut pages = Pages::new(size).unwrap();
    pages.write_bytes(0, &contents).unwrap();
    let starts = [SCRATCHPADS_START, SCRATCHPADS_START + SCRATCHPAD_BYTES];
    let scratchpads = starts
        .into_iter()
        .map(|start| start..start + SCRATCHPAD_BYTES);
    Memory::new(fabric, pages, MEMORY_BYTES, scratchpads.collect(), 2)
}

/// The first tokens arrive in the cycle `arrives`.
fn first_state(data: &NodeData, arrives: u64) -> OperatorState {
    let value = |word: &Word| match *word {
        Word::Const(value) => value,
        _ => unreachable!("all are constants"),
    };
    let token = |word: &Word| Token {
        value: value(word),
        arrives,
    };
    let inputs = data.inputs.iter().map(|input| match input {
        Input::Unused => InputState::Unused,
        Input::Immediate(word) => InputState::Immediate(value(word)),
        Input::Channel { first, .. } => InputState::Channel(first.iter().map(token).collect()),
    });
    OperatorState {
        inputs: inputs.collect(),
        ..OperatorState::default()
    }
}
