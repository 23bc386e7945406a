//! Generates a whole program: a fixed prelude, a `main` with a random body, and its arguments.
//!
//! Programs are well typed, and they end, because every loop is short and every recursion counts
//! down. Every array has at least four elements in each dimension, so `& 3` makes a safe index that
//! often equals another. A few operations are left without a guard, so some programs raise.

use super::choices::Choices;
use super::generator::Generator;
use super::scope::{AliasSet, ArrayVariable, ScalarVariable};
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
fn bump<T: Num>(to: mut [T; k], from: [T; k], at: i64) -> T { \
to[at] += from[k - 1 - at] + 1; from[at] }
";

const MIN_SIZE: u64 = 4;
const MAX_SCALAR_RESULTS: usize = 4;

pub struct GeneratedProgram {
    pub text: String,
    pub arguments: Vec<Data>,
    /// The choices that were made. Replaying them gives the same program.
    pub recording: Vec<u32>,
}

/// A parameter of `main`.
struct Parameter {
    declaration: String,
    argument: Data,
}

/// A named size in the signature of `main`, with its value in this program's arguments.
#[derive(Clone, Copy)]
struct Size {
    name: &'static str,
    value: u64,
}

/// One part of the tuple that `main` returns.
struct Returned {
    name: String,
    ty: String,
}

pub fn generate(choices: Choices) -> GeneratedProgram {
    generate_at_least(0, choices)
}

/// Generates a program whose `main` has at least so many statements.
pub fn generate_at_least(statements: usize, choices: Choices) -> GeneratedProgram {
    let mut generator = Generator::new(choices);
    let parameters = generator.declare_parameters();
    generator.declare_constants();
    let first_local = generator.scope.scalars.len();
    let mut body: String = (0..statements).map(|_| generator.statement()).collect();
    while generator.fuel > 0 && generator.choices.all_but_one_in(12) {
        body += &generator.statement();
    }
    let returned = generator.returned(first_local);

    let declarations = comma_separated(&parameters, |it| &it.declaration);
    let types = comma_separated(&returned, |it| &it.ty);
    let values = comma_separated(&returned, |it| &it.name);
    let main = format!("fn main({declarations}) -> ({types}) {{\n{body}({values})\n}}\n");
    GeneratedProgram {
        text: format!("{PRELUDE}{}{main}", generator.functions),
        arguments: parameters.into_iter().map(|it| it.argument).collect(),
        recording: generator.choices.recording,
    }
}

pub fn comma_separated<T>(items: &[T], text: impl Fn(&T) -> &str) -> String {
    items.iter().map(text).collect::<Vec<_>>().join(", ")
}

impl Generator {
    /// Brings the parameters of `main` into scope. Every program has the same ones.
    fn declare_parameters(&mut self) -> Vec<Parameter> {
        let n = self.pick_size("n", 9);
        let h = self.pick_size("h", 2);
        let w = self.pick_size("w", 3);
        // The data has a seed of its own, so that it takes only one place in the recording.
        let mut data = Choices::random(self.choices.below(1000) as u64);

        let mut parameters = Vec::new();
        for (name, element, qualifier, sizes) in [
            ("a", I64, "mut ", &[n][..]),
            ("b", I64, "mut ", &[n]),
            ("c", I32, "mut ", &[n]),
            ("d", F64, "mut ", &[n]),
            ("keys", U8, "", &[n]),
            ("grid", I64, "mut ", &[h, w]),
        ] {
            self.scope.arrays.push(ArrayVariable {
                name: name.to_owned(),
                element,
                mutable: !qualifier.is_empty(),
                sizes: sizes.iter().map(|size| size.name.to_owned()).collect(),
                aliases: AliasSet::parameter(parameters.len()),
            });
            let size_names = comma_separated(sizes, |size| size.name);
            parameters.push(Parameter {
                declaration: format!("{name}: {qualifier}[{element}; {size_names}]"),
                argument: random_array(&mut data, element, sizes),
            });
        }
        for (name, ty) in [
            ("x", I64),
            ("y", I32),
            ("z", F64),
            ("flag", Bool),
            ("u", U8),
        ] {
            self.scope.scalars.push(ScalarVariable::new(name, ty));
            let word = random_word(&mut data, ty);
            parameters.push(Parameter {
                declaration: format!("{name}: {ty}"),
                argument: Data::Scalar(Scalar { ty, word }),
            });
        }
        self.scope.scalars.push(ScalarVariable::new(n.name, I64));
        parameters
    }

    /// Picks one of the `count` least sizes.
    fn pick_size(&mut self, name: &'static str, count: usize) -> Size {
        let value = MIN_SIZE + self.choices.below(count) as u64;
        Size { name, value }
    }

    /// Brings the prelude's arrays into scope.
    fn declare_constants(&mut self) {
        for (name, element, size) in [("TABLE", I64, "6"), ("SQUARES", I32, "5")] {
            self.scope.arrays.push(ArrayVariable {
                name: name.to_owned(),
                element,
                mutable: false,
                sizes: vec![size.to_owned()],
                aliases: AliasSet::EMPTY,
            });
        }
    }

    /// Returns the newest local scalars and the newest allocated vector. They hold what the body
    /// has computed, which would be dead code otherwise.
    fn returned(&self, first_local: usize) -> Vec<Returned> {
        let locals = &self.scope.scalars[first_local..];
        let mut returned = Vec::new();
        for scalar in locals.iter().rev().take(MAX_SCALAR_RESULTS) {
            returned.push(Returned {
                name: scalar.name.clone(),
                ty: scalar.ty.to_string(),
            });
        }
        let is_allocated_vector = |array: &&ArrayVariable| {
            array.aliases.overlaps(AliasSet::ALLOCATED) && array.is_vector()
        };
        if let Some(array) = self.scope.arrays.iter().rfind(is_allocated_vector) {
            returned.push(Returned {
                name: array.name.clone(),
                ty: format!("[{}]", array.element),
            });
        }
        returned
    }
}

fn random_array(data: &mut Choices, element: ScalarType, sizes: &[Size]) -> Data {
    let shape: Vec<u64> = sizes.iter().map(|size| size.value).collect();
    let length: u64 = shape.iter().product();
    let words: Vec<u64> = (0..length).map(|_| random_word(data, element)).collect();
    Data::Array(Array::from_words(element, shape, words))
}

/// Returns one of 16 small numbers. Floats are thirds, so that the order of a sum shows.
fn random_word(data: &mut Choices, ty: ScalarType) -> u64 {
    let least = if ty.is_signed() || ty.is_float() {
        -4
    } else {
        0
    };
    let number = least + data.below(16) as i64;
    if ty.is_float() {
        ty.float_word(number as f64 / 3.0)
    } else {
        ty.wrap(number as u64)
    }
}
