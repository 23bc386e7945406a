//! Makes the arguments for one run of a program.
//!
//! The scalars come first. Every access is then enumerated, and each array that has no declared
//! shape gets the least one that holds them all. A fault is made by taking one element or row off
//! that shape, or by spoiling one divisor or float, so it mostly comes in a last iteration.

use super::super::choices::Choices;
use super::affine::{SIZES, Symbol, Values};
use super::generator::Generator;
use super::signature::{Program, Source, mentions};
use super::storage::{Role, Storage};
use crate::base::value::ScalarType::{self, *};
use crate::base::value::{Array, Data, Scalar};

/// A run that would have more elements in one array is given smaller sizes.
const MOST_ELEMENTS: i128 = 100_000;

/// The choices behind one run. They are made before the program's, so that they keep their place
/// in the recording while it is shrunk.
pub struct Plan {
    sizes: [i128; SIZES.len()],
    /// Whether one size in use is replaced with this larger one.
    long_size: Option<i128>,
    /// About how many accesses the run may make.
    budget: usize,
    twist: Twist,
    /// The seed of everything else.
    seed: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Twist {
    None,
    /// The arrays are larger than they need be, so a stray store changes an element.
    Slack,
    Fault,
    /// One scalar is negative or extreme, and the arrays take no account of it.
    WildScalar,
}

impl Plan {
    /// Plans an ordinary run, a larger one, a tiny one, and one that is likely to raise.
    pub fn for_each_run(choices: &mut Choices) -> Vec<Plan> {
        let calm = [Twist::None, Twist::None, Twist::Slack];
        let rough = [Twist::None, Twist::Fault, Twist::Fault, Twist::WildScalar];
        let ordinary = Plan::new(choices, 4, 13, &calm);
        let mut larger = Plan::new(choices, 5, 24, &calm);
        larger.budget *= 5;
        larger.long_size = match choices.below(4) {
            0 => None,
            1 | 2 => Some(choices.pick(&[31, 32, 33, 37, 63, 64, 65, 70, 129])),
            _ => Some(choices.pick(&[257, 258, 261, 290, 256, 515])),
        };
        let tiny = Plan::new(
            choices,
            0,
            3,
            &[Twist::None, Twist::Slack, Twist::WildScalar],
        );
        vec![ordinary, larger, tiny, Plan::new(choices, 2, 9, &rough)]
    }

    fn new(choices: &mut Choices, least: usize, most: usize, twists: &[Twist]) -> Plan {
        Plan {
            sizes: SIZES.map(|_| (least + choices.below(most - least + 1)) as i128),
            long_size: None,
            budget: 5000,
            twist: choices.pick(twists),
            seed: choices.below(1000) as u64,
        }
    }
}

/// What one storage needs in one run.
struct Layout {
    /// The size of each dimension. A flat array's strides follow from these.
    sizes: Vec<i128>,
    /// The least shape of its argument.
    shape: Vec<i128>,
}

/// The kind of numbers in a run's data.
#[derive(Clone, Copy)]
enum Numbers {
    Ordinary,
    /// Mostly `-0.0`, which a sum loses if a masked iteration adds `0.0` to it. Integers are small.
    Zeros,
    /// Some are NaNs with payloads, infinities, or integers at the limits of their type.
    Special,
}

/// Returns `None` if even the least sizes make too long a run.
pub fn arguments(generator: &Generator, program: &Program, plan: &Plan) -> Option<Vec<Data>> {
    let mut builder = Builder {
        generator,
        program,
        plan,
        random: Choices::random(plan.seed),
    };
    builder.build()
}

struct Builder<'a> {
    generator: &'a Generator,
    program: &'a Program,
    plan: &'a Plan,
    random: Choices,
}

impl Builder<'_> {
    fn build(&mut self) -> Option<Vec<Data>> {
        let (mut values, mut layouts) = self.values_within_budget()?;
        match self.plan.twist {
            Twist::None | Twist::Slack => {}
            Twist::Fault => self.shorten_an_array(&mut layouts),
            Twist::WildScalar => self.replace_a_scalar(&mut values),
        }
        let kinds = [
            (6, Numbers::Ordinary),
            (1, Numbers::Zeros),
            (1, Numbers::Special),
        ];
        let numbers = self.random.weighted(&kinds);
        let index = self.generator.style.index;
        let scalar = |ty: ScalarType, word: u64| Data::Scalar(Scalar { ty, word });
        let integer = |number: i128| scalar(index, index.wrap(number as u64));
        let mut arguments = Vec::new();
        for parameter in &self.program.parameters {
            arguments.push(match parameter.source {
                Source::Symbol(symbol) => integer(values[symbol as usize]),
                Source::Random(ty) => scalar(ty, self.word(ty, numbers)),
                Source::Size { storage, dimension } => integer(layouts[storage].sizes[dimension]),
                Source::Array {
                    storage,
                    is_declared,
                } => {
                    let shape = self.shape(storage, &layouts[storage], is_declared);
                    self.array(&self.generator.storages[storage], shape, numbers)
                }
            });
        }
        Some(arguments)
    }

    /// Lowers the planned sizes until the run is short enough. A long size is lowered last.
    fn values_within_budget(&mut self) -> Option<(Values, Vec<Layout>)> {
        let mut values = Values::default();
        for (symbol, size) in SIZES.into_iter().zip(self.plan.sizes) {
            values[symbol as usize] = size;
        }
        values[Symbol::Gap as usize] = self.random.pick(&[1, 2, 3, 0, 1, 2, 4, 5, 8, 17, 40]);
        // Until `lo` is chosen, `hi` holds the length of their range.
        values[Symbol::Hi as usize] = self.random.pick(&self.plan.sizes);
        let mut lengths = [SIZES.as_slice(), &[Symbol::Hi]].concat();
        lengths.retain(|it| mentions(&self.program.text, it.name()));
        let mut long = None;
        if let Some(size) = self.plan.long_size
            && !lengths.is_empty()
        {
            let symbol = lengths.remove(self.random.below(lengths.len()));
            values[symbol as usize] = size;
            long = Some(symbol);
        }
        lengths.push(Symbol::Gap);
        loop {
            let placed = self.with_lo(values);
            if let Some(layouts) = self.layouts(&placed) {
                return Some((placed, layouts));
            }
            let others = lengths
                .iter()
                .copied()
                .filter(|&it| values[it as usize] > 3);
            let symbol = others.max_by_key(|&it| values[it as usize]).or(long)?;
            let size = &mut values[symbol as usize];
            if *size == 0 {
                return None;
            }
            *size = *size * 3 / 4;
        }
    }

    /// Moves the range `lo..hi` to near zero or to one end of its type.
    fn with_lo(&mut self, mut values: Values) -> Values {
        let length = values[Symbol::Hi as usize];
        let (least, most) = self.generator.style.index.limits();
        let lo = self
            .random
            .pick(&[0, 1, -1, -3, -length, 1000, least, most - length]);
        values[Symbol::Lo as usize] = lo;
        values[Symbol::Hi as usize] = lo + length;
        values
    }

    fn layouts(&mut self, values: &Values) -> Option<Vec<Layout>> {
        let mut budget = self.plan.budget;
        let storages = self.generator.storages.iter();
        storages
            .map(|it| self.layout(it, values, &mut budget))
            .collect()
    }

    fn layout(&mut self, storage: &Storage, values: &Values, budget: &mut usize) -> Option<Layout> {
        let mut elements: Vec<Vec<i128>> = Vec::new();
        for access in &storage.accesses {
            access.domain.enumerate(*values, budget, &mut |point| {
                elements.push(access.subscripts.iter().map(|it| it.value(point)).collect());
            })?;
        }
        let mut sizes = Vec::new();
        for dimension in 0..storage.rank {
            let needed = elements
                .iter()
                .map(|it| it[dimension] + 1)
                .fold(0, i128::max);
            sizes.push(match storage.declared_size(dimension) {
                Some(size) => size.value(values),
                // A leading dimension that is less than the width makes the rows overlap.
                None if storage.is_flat => (needed + self.random.pick(&[0, 0, 0, 1, 3, -1])).max(0),
                None => needed,
            });
        }
        let count = |sizes: &[i128]| {
            sizes
                .iter()
                .try_fold(1, |all, &it| it.max(1).checked_mul(all))
        };
        count(&sizes).filter(|&count| count <= MOST_ELEMENTS)?;
        let mut shape = sizes.clone();
        if storage.is_flat {
            let flatten = |element: &Vec<i128>| {
                let subscripts = element.iter().zip(&sizes);
                subscripts.fold(0, |row, (subscript, size)| row * size + subscript)
            };
            shape = vec![elements.iter().map(flatten).fold(-1, i128::max) + 1];
            count(&shape).filter(|&count| count <= MOST_ELEMENTS)?;
        }
        Some(Layout { sizes, shape })
    }

    /// A program with operations that take a supplied value is to raise in those alone.
    fn shorten_an_array(&mut self, layouts: &mut [Layout]) {
        if !self.generator.style.has_faults && !layouts.is_empty() {
            let shape = &mut layouts[self.random.below(layouts.len())].shape;
            self.shorten(shape);
        }
    }

    fn shorten(&mut self, shape: &mut [i128]) {
        let size = &mut shape[self.random.below(shape.len())];
        *size = (*size - 1).max(0);
    }

    fn replace_a_scalar(&mut self, values: &mut Values) {
        let mut free = Vec::new();
        for parameter in &self.program.parameters {
            if let Source::Symbol(symbol) = parameter.source
                && !self
                    .program
                    .written_sizes
                    .iter()
                    .any(|it| it.mentions(symbol))
            {
                free.push(symbol);
            }
        }
        if !free.is_empty() {
            let index = self.generator.style.index;
            let (least, most) = index.limits();
            let root = 1 << (index.bits() / 2);
            let options = [
                -1,
                -2,
                -7,
                least,
                least + 1,
                most,
                most - 1,
                most / 2 + 1,
                root,
            ];
            values[self.random.pick(&free) as usize] = self.random.pick(&options);
        }
    }

    /// Whether a short array, an array of divisors or one of floats is to cause a fault.
    fn spoils(&mut self) -> bool {
        self.plan.twist == Twist::Fault || self.random.one_in(4)
    }

    fn shape(&mut self, storage: usize, layout: &Layout, is_declared: bool) -> Vec<u64> {
        let storage = &self.generator.storages[storage];
        let mut shape = layout.shape.clone();
        if is_declared && storage.is_flat {
            shape = vec![layout.sizes.iter().product()];
        } else if is_declared {
            shape = layout.sizes.clone();
        } else if storage.role == Role::Short && self.spoils() {
            self.shorten(&mut shape);
        } else if self.plan.twist == Twist::Slack {
            for size in &mut shape {
                *size += self.random.below(4) as i128;
            }
        }
        shape.into_iter().map(|size| size as u64).collect()
    }

    fn array(&mut self, storage: &Storage, shape: Vec<u64>, numbers: Numbers) -> Data {
        let ty = storage.element;
        let count = shape.iter().product::<u64>() as usize;
        let word = |_| match storage.role {
            Role::Divisors => 1 + self.random.below(9) as u64,
            Role::Converted => ty.float_word(self.random.below(300) as f64 / 3.0),
            _ => self.word(ty, numbers),
        };
        let mut words: Vec<u64> = (0..count).map(word).collect();
        let bad_word = match storage.role {
            Role::Divisors => Some(0),
            Role::Converted => Some(ty.float_word(self.random.pick(&[f64::NAN, 1e30]))),
            _ => None,
        };
        if let Some(bad_word) = bad_word
            && count > 0
            && self.spoils()
        {
            let anywhere = self.random.below(count);
            words[self.random.pick(&[count - 1, count - 1, 0, anywhere])] = bad_word;
        }
        Data::Array(Array::from_words(ty, shape, words))
    }

    fn word(&mut self, ty: ScalarType, numbers: Numbers) -> u64 {
        if ty == Bool {
            return self.random.below(2) as u64;
        }
        if ty.is_float() {
            return self.float_word(ty, numbers);
        }
        let (least, most) = ty.limits();
        let number = match numbers {
            Numbers::Zeros => self.random.below(3) as i128,
            Numbers::Special if self.random.one_in(4) => self.random.pick(&[least, most, -1]),
            _ => self.random.below(2000) as i128 - 500,
        };
        ty.wrap(number as u64)
    }

    /// Ordinary floats fill their fractions and differ in size, so the order of a sum shows.
    fn float_word(&mut self, ty: ScalarType, numbers: Numbers) -> u64 {
        match numbers {
            Numbers::Zeros => {
                ty.float_word(self.random.weighted(&[(14, -0.0), (1, 0.0), (1, 1.0)]))
            }
            Numbers::Special if self.random.one_in(16) => {
                let sign = (self.random.below(2) as u64) << (ty.bits() - 1);
                let payload = self.random.below(4) as u64;
                ty.float_word(self.random.pick(&[f64::NAN, f64::INFINITY, 0.0])) | sign | payload
            }
            _ => {
                let numerator = self.random.below(2000) as f64 - 900.0;
                ty.float_word(numerator / self.random.pick(&[701.0, 997.0, 9001.0]))
            }
        }
    }
}
