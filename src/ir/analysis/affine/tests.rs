//! Compares the dependences of random nests with an enumeration of their iterations.

use std::collections::BTreeSet;

use cranelift_entity::EntityRef;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

use super::{Forms, Nest, System, later};
use crate::base::source::{File, Span};
use crate::base::value::Operation::{Add, Mul};
use crate::base::value::{Argument, Counting, ScalarType, Signature};
use crate::ir::analysis::Linear;
use crate::ir::{Address, Builder, Function, LoopInfo, LoopRange, Op, Storage, Type, Value};

/// `constant + factors · (n, i, j, k)`, where `n` is a symbol and the rest are the counters.
#[derive(Clone, Copy, Debug)]
struct Sum {
    constant: i64,
    factors: [i64; 4],
}

impl Sum {
    fn at(self, values: &[i64]) -> i64 {
        let terms = self.factors.iter().zip(values);
        self.constant + terms.map(|(factor, value)| factor * value).sum::<i64>()
    }

    fn add(self, builder: &mut Builder, values: &[Value]) -> Value {
        let mut total = builder.index(self.constant);
        for (&factor, &value) in self.factors.iter().zip(values) {
            let term = builder.compute_with(Mul, value, factor as u64);
            total = builder.compute(Add, &[total, term]);
        }
        total
    }
}

#[derive(Debug)]
struct Loop {
    start: Sum,
    end: Sum,
    step: i64,
}

/// An access at `row × n + column`.
#[derive(Debug)]
struct Access {
    row: Sum,
    column: Sum,
    writes: bool,
}

/// A perfect nest, whose accesses all use one array.
#[derive(Debug)]
struct Example {
    loops: Vec<Loop>,
    accesses: Vec<Access>,
}

/// The source, the sink, and the depth of the loop that carries the dependence.
type Kind = (usize, usize, Option<usize>);

fn pick(random: &mut ChaCha8Rng, options: &[i64]) -> i64 {
    options[random.next_u32() as usize % options.len()]
}

/// Returns a sum of the first `depth` counters, and of `n` with the factor `symbol`.
fn random_sum(random: &mut ChaCha8Rng, symbol: i64, depth: usize, factors: &[i64]) -> Sum {
    let mut sum = Sum {
        constant: pick(random, &[0, 0, 0, 1, -1, 2]),
        factors: [symbol, 0, 0, 0],
    };
    for factor in &mut sum.factors[1..=depth] {
        *factor = pick(random, factors);
    }
    sum
}

fn random_example(random: &mut ChaCha8Rng) -> Example {
    let depth = pick(random, &[1, 2, 2, 3]) as usize;
    let mut loops = Vec::new();
    for outer in 0..depth {
        let low = random_sum(random, 0, outer, &[0, 0, 0, 1]);
        let high = random_sum(random, 1, 0, &[]);
        let step = pick(random, &[1, 1, 1, -1, 2, -3]);
        let (start, end) = if step > 0 { (low, high) } else { (high, low) };
        loops.push(Loop { start, end, step });
    }
    let row_factors: &[i64] = if pick(random, &[0, 1]) == 0 {
        &[0]
    } else {
        &[0, 1]
    };
    let mut accesses = Vec::new();
    for position in 0..2 {
        accesses.push(Access {
            row: random_sum(random, 0, depth, row_factors),
            column: random_sum(random, 0, depth, &[0, 0, 1, 1, -1, 2]),
            writes: position == 1 || pick(random, &[0, 0, 1]) == 1,
        });
    }
    Example { loops, accesses }
}

impl Example {
    /// Returns the function, and its `n`, which is the number of a cluster's nodes.
    fn function(&self) -> (Function, Value) {
        let mut builder = Builder::new(Span::new(File::new(0), 0, 0).into());
        builder.open(Vec::new());
        let n = builder.simple(Op::Argument(Argument::Ranks), &[], Type::I64);
        let storage = Storage {
            element: ScalarType::I64,
            capacity: None,
            stack: false,
        };
        let base = builder.storage(storage).base;
        self.add_loops(&mut builder, base, &[n]);
        let body = builder.close(Vec::new());
        (builder.finish("nest".to_owned(), body), n)
    }

    fn add_loops(&self, builder: &mut Builder, base: Value, values: &[Value]) {
        let Some(next) = self.loops.get(values.len() - 1) else {
            for access in &self.accesses {
                let row = access.row.add(builder, values);
                let row_start = builder.compute(Mul, &[row, values[0]]);
                let column = access.column.add(builder, values);
                let index = builder.compute(Add, &[row_start, column]);
                if access.writes {
                    builder.store(Address { base, index }, index);
                } else {
                    builder.load(Address { base, index }, Type::I64);
                }
            }
            return;
        };
        let range = LoopRange {
            start: next.start.add(builder, values),
            end: next.end.add(builder, values),
            step: builder.index(next.step),
        };
        let info = LoopInfo {
            counting: Counting::INDICES,
            parallel: false,
            copies: None,
            weight: Some(1),
        };
        builder.for_loop(info, range, &[], |builder, counter, _| {
            self.add_loops(builder, base, &[values, &[counter]].concat());
            Vec::new()
        });
    }

    /// Lists the iterations in order, each as `n` and then its counters.
    fn iterations(&self, values: &[i64]) -> Vec<Vec<i64>> {
        let Some(next) = self.loops.get(values.len() - 1) else {
            return vec![values.to_vec()];
        };
        let mut found = Vec::new();
        let mut counter = next.start.at(values);
        while (next.end.at(values) - counter) * next.step > 0 {
            found.extend(self.iterations(&[values, &[counter]].concat()));
            counter += next.step;
        }
        found
    }

    /// Returns an iteration's normalised variables.
    fn variables(&self, values: &[i64]) -> Vec<i64> {
        let variable = |(each, &counter): (&Loop, &i64)| match each.step {
            1 | -1 => counter * each.step,
            step => (counter - each.start.at(values)) / step,
        };
        self.loops.iter().zip(&values[1..]).map(variable).collect()
    }

    /// Calls `visit` for each two accesses to one element of which one writes, the earlier first.
    fn each_conflict(&self, n: i64, mut visit: impl FnMut(Kind, &[i64], &[i64])) {
        let iterations = self.iterations(&[n]);
        let mut events = Vec::new();
        for values in &iterations {
            for (position, access) in self.accesses.iter().enumerate() {
                events.push((
                    position,
                    values,
                    access.row.at(values) * n + access.column.at(values),
                ));
            }
        }
        for (time, &(source, first, index)) in events.iter().enumerate() {
            for &(sink, second, _) in events[time + 1..].iter().filter(|it| it.2 == index) {
                if self.accesses[source].writes || self.accesses[sink].writes {
                    let carrier = first[1..]
                        .iter()
                        .zip(&second[1..])
                        .position(|(a, b)| a != b);
                    visit((source, sink, carrier), first, second);
                }
            }
        }
    }
}

fn holds(system: &System, assignment: &[(Value, i64)]) -> bool {
    let value = |sum: &Linear| {
        let substitute = |sum: Linear, &(value, number): &(Value, i64)| {
            sum.substitute(value, &Linear::number(number.into()))
        };
        let constant = assignment
            .iter()
            .fold(sum.clone(), substitute)
            .as_constant();
        constant.expect("the system has only the variables and `n`")
    };
    system.inequalities.iter().all(|it| value(it) >= 0)
        && system.equalities.iter().all(|it| value(it) == 0)
}

#[test]
fn every_conflict_is_found_and_few_others_are() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let (mut real, mut spurious) = (0, 0);
    for _ in 0..600 {
        let example = random_example(&mut random);
        let (function, symbol) = example.function();
        let forms = Forms::new(&function, &Signature::default());
        let root = function.body.insts.last().unwrap();
        let nest = Nest::of(root, &forms).unwrap();
        let dependences = nest.dependences(&forms);

        let mut seen: BTreeSet<Kind> = BTreeSet::new();
        for n in 0..8 {
            example.each_conflict(n, |kind, first, second| {
                let mut assignment = vec![(symbol, n)];
                let variables = || nest.loops.iter().map(|it| it.variable.unwrap());
                assignment.extend(variables().zip(example.variables(first)));
                assignment.extend(variables().map(later).zip(example.variables(second)));
                let mut of_kind = dependences
                    .iter()
                    .filter(|it| (it.source, it.sink, it.carrier) == kind);
                assert!(
                    of_kind.any(|it| holds(&it.system, &assignment)),
                    "{kind:?} from {first:?} to {second:?} is missed in {example:?}"
                );
                seen.insert(kind);
            });
        }
        // Where the indices are linear, the analysis should be all but exact.
        if example.accesses.iter().all(|it| it.row.factors == [0; 4]) {
            let claimed: BTreeSet<Kind> = dependences
                .iter()
                .map(|it| (it.source, it.sink, it.carrier))
                .collect();
            real += seen.len();
            spurious += claimed.difference(&seen).count();
        }
    }
    assert!(
        real > 500 && spurious * 10 < real,
        "{spurious} against {real}"
    );
}

/// Returns the dependences of `for i in 1..n { for j in 1..n - 1 { a[i][j] = a[i + rows][j +
/// columns] } }`, each as its carrier and its least distance there.
fn stencil_dependences(rows: i64, columns: i64) -> Vec<(Kind, i128)> {
    let sum = |constant, factors| Sum { constant, factors };
    let each = |margin: i64| Loop {
        start: sum(1, [0; 4]),
        end: sum(-margin, [1, 0, 0, 0]),
        step: 1,
    };
    let access = |rows, columns, writes| Access {
        row: sum(rows, [0, 1, 0, 0]),
        column: sum(columns, [0, 0, 1, 0]),
        writes,
    };
    let example = Example {
        loops: vec![each(0), each(1)],
        accesses: vec![access(rows, columns, false), access(0, 0, true)],
    };
    let (function, _) = example.function();
    let forms = Forms::new(&function, &Signature::default());
    let nest = Nest::of(function.body.insts.last().unwrap(), &forms).unwrap();
    let describe = |it: &super::Dependence| {
        let variable = it.carrier.and_then(|at| nest.loops[at].variable);
        let distance = variable.map_or(0, |variable| it.least_distance(variable, 100));
        ((it.source, it.sink, it.carrier), distance)
    };
    nest.dependences(&forms).iter().map(describe).collect()
}

#[test]
fn flattened_subscripts_have_exact_distances() {
    assert_eq!(stencil_dependences(0, 0), [((0, 1, None), 0)]);
    assert_eq!(stencil_dependences(0, -1), [((1, 0, Some(1)), 1)]);
    assert_eq!(stencil_dependences(0, 1), [((0, 1, Some(1)), 1)]);
    assert_eq!(stencil_dependences(-7, 1), [((1, 0, Some(0)), 7)]);
    assert_eq!(stencil_dependences(3, -1), [((0, 1, Some(0)), 3)]);
}
