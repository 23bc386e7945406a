//! Families of graphs that are hard to map.

use cranelift_entity::EntityRef;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

use super::builder::{Builder, LoopStreams, TableIn, constant, one_loop, one_token};
use crate::base::value::ScalarType::{F64, I64};
use crate::base::value::{Counting, Operation};
use crate::machine::graph::{Graph, Input, Loop, Node, Output, Word};
use crate::machine::operator::{Class, Operator, Width};

struct Random(ChaCha8Rng);

impl Random {
    fn new(seed: u64) -> Random {
        Random(ChaCha8Rng::seed_from_u64(seed))
    }

    fn below(&mut self, bound: usize) -> usize {
        self.0.next_u32() as usize % bound
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())]
    }

    /// Picks one of the first `count` loops, or no loop.
    fn pick_loop(&mut self, count: usize) -> Option<Loop> {
        let drawn = self.below(count + 1);
        (drawn < count).then(|| Loop::new(drawn))
    }
}

/// Returns a loop that repeats `x = (x ^ (x >> 7)) * 5 + counter` in each iteration.
///
/// Every round needs the counter later than the one before, so its channels need ever more slots.
pub fn deep_pipeline(trips: u64, rounds: usize) -> Graph {
    one_loop(trips, |builder, LoopStreams { counter, .. }| {
        let mut x = counter.clone();
        for _ in 0..rounds {
            let shifted = builder.integer(Operation::Shr, &x, &constant(7));
            let mixed = builder.integer(Operation::Xor, &x, &shifted);
            let product = builder.integer(Operation::Mul, &mixed, &constant(5));
            x = builder.integer(Operation::Add, &product, counter);
        }
        x
    })
}

/// Returns a loop with `rows` chains of `columns` multiply-adds, as in a jammed matrix product.
///
/// Each column's load feeds every chain, and the loop's `go` feeds a `repeat` for each multiplier.
/// The loads give 0.0, so each chain hands on the counter that it starts with.
pub fn multiply_add_block(trips: u64, rows: usize, columns: usize) -> Graph {
    let float = |operation: Operation| Operator::Arithmetic(operation.on(F64));
    one_loop(trips, |builder, LoopStreams { counter, go }| {
        let mut sums = vec![counter.clone(); rows];
        for _ in 0..columns {
            let [loaded] = builder.look_up(trips, TableIn::MainMemory, [counter]);
            for sum in &mut sums {
                let factor = builder.value(Operator::Repeat(Width::Word), &[go, &one_token(1)]);
                let product = builder.value(float(Operation::Mul), &[&factor, &loaded]);
                *sum = builder.value(float(Operation::Add), &[sum, &product]);
            }
        }
        let add = |a: Input, b: Input| builder.integer(Operation::Add, &a, &b);
        sums.into_iter().reduce(add).unwrap()
    })
}

/// A loop without recurrences, whose body is a random acyclic graph.
#[derive(Default)]
pub struct RandomLoop {
    pub seed: u64,
    pub trips: u64,
    /// Each operand is one of this many newest values. More of them make longer channels.
    pub recent_values: usize,
    // How many operators there are for each class of site.
    pub control: usize,
    pub integer: usize,
    pub multiplier: usize,
    pub float: usize,
    pub loads: usize,
}

impl RandomLoop {
    pub fn graph(&self) -> Graph {
        one_loop(self.trips, |builder, streams| self.body(builder, streams))
    }

    fn body(&self, builder: &mut Builder, LoopStreams { counter, go }: &LoopStreams) -> Input {
        let mut random = Random::new(self.seed);
        let mut to_add = [
            vec![Class::Control; self.control],
            vec![Class::Integer; self.integer],
            vec![Class::Multiplier; self.multiplier],
            vec![Class::Float; self.float],
            vec![Class::Port; self.loads],
        ]
        .concat();
        let mut values = vec![counter.clone()];
        let mut condition = None;
        while !to_add.is_empty() {
            let class = to_add.swap_remove(random.below(to_add.len()));
            let a = self.pick_operand(&values, &mut random);
            let b = self.pick_operand(&values, &mut random);
            let value = match (class, &condition) {
                (Class::Control, Some(condition)) if random.below(2) == 0 => {
                    builder.value(Operator::Select(Width::Word), &[condition, &a, &b])
                }
                (Class::Control, _) => {
                    let invariant = one_token(random.below(100) as u64);
                    builder.value(Operator::Repeat(Width::Word), &[go, &invariant])
                }
                (Class::Integer, _) if random.below(8) == 0 => {
                    condition = Some(builder.integer(Operation::Lt, &a, &b));
                    continue;
                }
                (Class::Integer, _) => {
                    let operation = random.pick(&[Operation::Add, Operation::Xor, Operation::Sub]);
                    builder.integer(operation, &a, &b)
                }
                (Class::Multiplier, _) => builder.integer(Operation::Mul, &a, &b),
                (Class::Float, _) => {
                    builder.value(Operator::Arithmetic(Operation::Copysign.on(F64)), &[&a, &b])
                }
                _ => {
                    let [loaded] = builder.look_up(self.trips, TableIn::MainMemory, [counter]);
                    loaded
                }
            };
            values.push(value);
        }
        values.pop().unwrap()
    }

    fn pick_operand(&self, values: &[Input], random: &mut Random) -> Input {
        let age = random.below(self.recent_values.min(values.len()));
        values[values.len() - 1 - age].clone()
    }
}

/// Returns operators that are joined at random, and labelled with loops at random.
///
/// The graph is well formed but computes nothing, so it breaks every assumption that the mapper
/// might make about the compiler's graphs.
pub fn arbitrary_graph(seed: u64) -> Graph {
    let mut random = Random::new(seed);
    let mut builder = Builder::new();
    let loop_count = random.below(5);
    let node_count = 1 + random.below(40);
    for loops_so_far in 0..loop_count {
        let trips = random.pick(&[None, Some(0), Some(u64::MAX)]);
        builder.declare_loop(random.pick_loop(loops_so_far), trips);
    }
    for _ in 0..node_count {
        let width = random.pick(&[Width::Bit, Width::Word]);
        let operator = random.pick(&[
            Operator::Pick(width),
            Operator::Switch(width),
            Operator::Carry(width),
            Operator::Hold(width),
            Operator::Seq(Counting::INDICES),
            Operator::Arithmetic(Operation::Div.on(I64)),
            Operator::Fence,
        ]);
        let inputs: Vec<Input> = (0..operator.inputs().len())
            .map(|_| arbitrary_channel(&mut random, node_count))
            .collect();
        builder.inside = random.pick_loop(loop_count);
        builder.add(operator, &inputs.iter().collect::<Vec<_>>());
    }
    builder.finish(&one_token(0))
}

fn arbitrary_channel(random: &mut Random, node_count: usize) -> Input {
    let node = Node::new(random.below(node_count));
    let token = Word::Const(random.below(2) as u64);
    let first_tokens = random.pick(&[0, 0, 0, 0, 0, 0, 1, 2]);
    Input::Channel {
        from: Some(Output { node, port: 0 }),
        first: vec![token; first_tokens],
    }
}
