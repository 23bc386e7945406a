//! The state of the generator: its choices, and what the code that it writes next may name.
//!
//! The grammar's rules are methods of [`Generator`], and return text. `parameters` lists the arrays
//! that they may name.

use super::super::choices::Choices;
use crate::base::value::ScalarType::{self, F32, F64, I32, I64, U8};

/// The types of one program's data. Counters are always `i64`.
#[derive(Clone, Copy)]
pub struct Types {
    pub int: ScalarType,
    pub float: ScalarType,
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub ty: ScalarType,
}

/// An array of `m` slots, which a loop reads and updates at indices that depend on data.
#[derive(Clone, Copy)]
pub struct Table {
    pub name: &'static str,
    pub element: ScalarType,
}

#[derive(Clone, Default)]
pub struct Scope {
    pub variables: Vec<Variable>,
    /// Names of valid indices into the arrays of `n` items.
    pub items: Vec<String>,
    /// Names of valid indices into the tables.
    pub slots: Vec<String>,
    /// How many loops and branches are round this point.
    pub loops: usize,
    pub branches: usize,
    /// Whether stores to the tables are ruled out, so that iterations stay independent.
    pub is_read_only: bool,
}

pub struct Generator {
    pub choices: Choices,
    pub types: Types,
    pub scope: Scope,
    pub tables: Vec<Table>,
    /// Whether a loop over a whole array is inside another.
    pub is_quadratic: bool,
    /// How many more statements may be written. It keeps the programs small.
    pub fuel: usize,
    names: usize,
}

impl Generator {
    pub fn new(mut choices: Choices) -> Generator {
        let types = Types {
            int: choices.pick(&[I64, I32, I32]),
            float: choices.pick(&[F64, F64, F32]),
        };
        Generator {
            fuel: 2 + choices.below(8),
            choices,
            types,
            scope: Scope::default(),
            tables: Vec::new(),
            is_quadratic: false,
            names: 0,
        }
    }

    /// Chooses few tables, so that accesses meet. Returns the statements that make any views.
    pub fn choose_tables(&mut self) -> String {
        let (names, views): (&[&'static str], &str) = self.choices.weighted(&[
            (5, (&["v"][..], "")),
            (3, (&["f"], "")),
            (2, (&["v", "u"], "")),
            (2, (&["v", "f"], "")),
            (2, (&["next"], "")),
            (1, (&["v", "next"], "")),
            (1, (&["bytes"], "")),
            (2, (&["grid"], "")),
            (
                1,
                (
                    &["lower", "upper"],
                    "let (lower, upper) = (wide[..m], wide[2..]);\n",
                ),
            ),
            (
                1,
                (
                    &["v", "either"],
                    "let either = if limit % 2 == 0 { v } else { u };\n",
                ),
            ),
        ]);
        for &name in names {
            let element = match name {
                "f" => self.types.float,
                "bytes" => U8,
                _ => self.types.int,
            };
            self.tables.push(Table { name, element });
        }
        views.to_owned()
    }

    pub fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    /// Brings a new variable into scope, and returns its name.
    pub fn declare(&mut self, stem: &str, ty: ScalarType) -> String {
        let name = self.fresh(stem);
        self.bind(&name, ty);
        name
    }

    pub fn bind(&mut self, name: &str, ty: ScalarType) {
        let name = name.to_owned();
        self.scope.variables.push(Variable { name, ty });
    }

    /// Writes code whose names end with it.
    pub fn scoped<T>(&mut self, write: impl FnOnce(&mut Generator) -> T) -> T {
        let outer = self.scope.clone();
        let written = write(self);
        self.scope = outer;
        written
    }

    /// As [`Generator::scoped`], for a loop's test and body.
    pub fn in_loop<T>(&mut self, write: impl FnOnce(&mut Generator) -> T) -> T {
        self.scoped(|generator| {
            generator.scope.loops += 1;
            write(generator)
        })
    }

    /// Picks one of `options`, most often the last.
    pub fn recent<T: Clone>(&mut self, options: &[T]) -> Option<T> {
        let last = options.last()?.clone();
        Some(if self.choices.one_in(3) {
            self.choices.pick(options)
        } else {
            last
        })
    }
}
