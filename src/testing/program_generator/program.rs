//! The frame of a generated program, and what its parts know of each other.
//!
//! Programs are well typed and end: every loop is short, and every recursion counts down. Every array has at least
//! four elements in each dimension, so `& 3` makes a safe index that often meets another. A few operations are
//! left unguarded, so some programs raise.

use super::choices::Choices;
use crate::base::value::ScalarType::{self, *};
use crate::base::value::{Array, Data, Scalar};

const PRELUDE: &str = "\
use std::array::{filter, fold, map, map2, reverse, scan, sum, tabulate};
type Pair = (i64, i32);
const TABLE: [i64; 6] = [3, -1, 4, 1, -5, 9];
const SQUARES: [i32; WAYS + 2] = tabulate(WAYS + 2, |i| (i * i) as i32);
const WAYS: i64 = 3;
fn either<T>(first: bool, x: T, y: T) -> T { if first { x } else { y } }
fn twice<T>(f: fn(T) -> T) -> fn(T) -> T { |x| f(f(x)) }
fn bump<T: Num>(to: mut [T; k], from: [T; k], at: i64) -> T { to[at] += from[k - 1 - at] + 1; from[at] }
";

pub struct Generated {
    pub text: String,
    pub arguments: Vec<Data>,
}

#[derive(Clone)]
pub struct ArrayName {
    pub name: String,
    pub element: ScalarType,
    pub mutable: bool,
    /// An expression for each dimension.
    pub sizes: Vec<String>,
    /// A bit for each entry array that it may be. A fresh array has `FRESH`.
    pub roots: u32,
}

pub const FRESH: u32 = 1 << 16;

/// A loop's counter, which stays at least `margin` away from both ends of `0..size`.
#[derive(Clone)]
pub struct Counter {
    pub name: String,
    pub size: String,
    pub margin: usize,
}

#[derive(Clone)]
pub struct Callable {
    /// All of a call up to the generated arguments.
    pub opening: String,
    pub scalars: Vec<ScalarType>,
    /// Whether it also takes a `mut [i64]`.
    pub takes_array: bool,
    pub result: ScalarType,
}

/// The names in sight.
#[derive(Clone, Default)]
pub struct Scope {
    pub scalars: Vec<(String, ScalarType)>,
    pub arrays: Vec<ArrayName>,
    pub counters: Vec<Counter>,
    pub callables: Vec<Callable>,
    pub loops: usize,
}

pub struct Generator {
    pub choices: Choices,
    pub scope: Scope,
    pub items: String,
    /// About how many more constructs may be made.
    pub fuel: usize,
    /// Whether this program may leave an operation unguarded.
    pub reckless: bool,
    names: usize,
}

pub fn generate(choices: Choices) -> (Generated, Vec<u32>) {
    let mut generator = Generator {
        choices,
        scope: Scope::default(),
        items: String::new(),
        fuel: 0,
        reckless: false,
        names: 0,
    };
    let program = generator.program();
    (program, generator.choices.made)
}

impl Generator {
    fn program(&mut self) -> Generated {
        (self.fuel, self.reckless) = (10 + self.choices.below(45), self.choices.one_in(6));
        let [n, h, w] = [9, 2, 3].map(|spread| 4 + self.choices.below(spread) as u64);
        let mut random = Choices::random(self.choices.below(1000) as u64);
        let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
        let (row, matrix): (&[_], &[_]) = (&[("n", n)], &[("h", h), ("w", w)]);
        let arrays = [
            ("a", I64, true, row),
            ("b", I64, true, row),
            ("c", I32, true, row),
            ("d", F64, true, row),
            ("keys", U8, false, row),
            ("grid", I64, true, matrix),
        ];
        for (position, (name, element, mutable, shape)) in arrays.into_iter().enumerate() {
            let (sizes, shape): (Vec<String>, Vec<u64>) = shape
                .iter()
                .map(|&(name, size)| (name.to_owned(), size))
                .unzip();
            parameters.push(format!(
                "{name}: {}[{element}; {}]",
                if mutable { "mut " } else { "" },
                sizes.join(", ")
            ));
            let words: Vec<u64> = (0..shape.iter().product())
                .map(|_| word(&mut random, element))
                .collect();
            arguments.push(Data::Array(Array::from_words(element, shape, words)));
            self.scope.arrays.push(ArrayName {
                name: name.to_owned(),
                element,
                mutable,
                sizes,
                roots: 1 << position,
            });
        }
        for (name, ty) in [
            ("x", I64),
            ("y", I32),
            ("z", F64),
            ("flag", Bool),
            ("u", U8),
        ] {
            parameters.push(format!("{name}: {ty}"));
            arguments.push(Data::Scalar(Scalar {
                ty,
                word: word(&mut random, ty),
            }));
            self.scope.scalars.push((name.to_owned(), ty));
        }
        self.scope.scalars.push(("n".to_owned(), I64));
        for (name, element, size) in [("TABLE", I64, "6"), ("SQUARES", I32, "5")] {
            self.scope.arrays.push(ArrayName {
                name: name.to_owned(),
                element,
                mutable: false,
                sizes: vec![size.to_owned()],
                roots: 0,
            });
        }

        let mut body = String::new();
        while self.fuel > 0 && self.choices.below(12) > 0 {
            body += &self.statement();
        }
        // The newest names hold what the statements worked out.
        let (mut types, mut values): (Vec<String>, Vec<String>) = self
            .scope
            .scalars
            .iter()
            .skip(6)
            .rev()
            .take(4)
            .map(|(name, ty)| (ty.to_string(), name.clone()))
            .unzip();
        if let Some(array) = self
            .scope
            .arrays
            .iter()
            .rfind(|array| array.roots & FRESH != 0 && array.sizes.len() == 1)
        {
            types.push(format!("[{}]", array.element));
            values.push(array.name.clone());
        }
        let (parameters, types, values) =
            (parameters.join(", "), types.join(", "), values.join(", "));
        Generated {
            text: format!(
                "{PRELUDE}{}fn main({parameters}) -> ({types}) {{\n{body}({values})\n}}\n",
                self.items
            ),
            arguments,
        }
    }

    pub fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn scalar_type(&mut self) -> ScalarType {
        self.choices.pick(&[
            I64, I64, I64, I64, I64, I32, I32, F64, F64, Bool, U8, I8, I16, U16, U32, U64, F32,
        ])
    }

    pub fn integer_type(&mut self) -> ScalarType {
        self.choices.pick(&[I64, I64, I32, U8, I8, U64, U32, I16])
    }

    pub fn is_unguarded(&mut self) -> bool {
        self.reckless && self.choices.one_in(5)
    }

    /// Whether there is fuel for one more construct.
    pub fn spend(&mut self) -> bool {
        self.fuel
            .checked_sub(1)
            .map(|rest| self.fuel = rest)
            .is_some()
    }

    /// Names that `build` brings into sight go out of it afterwards.
    pub fn scoped<T>(&mut self, build: impl FnOnce(&mut Generator) -> T) -> T {
        let outer = self.scope.clone();
        let built = build(self);
        self.scope = outer;
        built
    }

    pub fn bind(&mut self, ty: ScalarType) -> String {
        let name = self.name("v");
        self.scope.scalars.push((name.clone(), ty));
        name
    }

    /// An array in sight that passes `test`. Newer ones and the first are favoured, so that accesses meet.
    pub fn array(&mut self, test: impl Fn(&ArrayName) -> bool) -> Option<ArrayName> {
        let fitting: Vec<ArrayName> = self
            .scope
            .arrays
            .iter()
            .filter(|array| test(array))
            .cloned()
            .collect();
        let favourites = [fitting.first()?.clone(), fitting.last()?.clone()];
        Some(self.choices.pick(if self.fuel.is_multiple_of(2) {
            &favourites[..]
        } else {
            &fitting
        }))
    }
}

fn word(random: &mut Choices, ty: ScalarType) -> u64 {
    let number = random.below(16) as i64
        - if ty.is_signed() || ty.is_float() {
            4
        } else {
            0
        };
    if ty.is_float() {
        ty.float_word(number as f64 / 3.0)
    } else {
        ty.wrap(number as u64)
    }
}
