//! The nest generator's state. Its rules are methods that make some choices and return text.

use super::super::choices::Choices;
use super::affine::COUNTERS;
use super::domain::{Domain, Range};
use super::storage::{ArrayName, Storage};
use crate::base::value::ScalarType::{self, *};

pub const INTEGERS: [ScalarType; 8] = [I64, I32, I16, I8, U64, U32, U16, U8];

/// No optional statement is added after this many accesses, so that a nest fits a small fabric.
const MOST_ACCESSES: usize = 9;

pub struct Generator {
    pub choices: Choices,
    pub style: Style,
    pub storages: Vec<Storage>,
    /// The names of arrays. One is made when a statement first wants it.
    pub arrays: Vec<ArrayName>,
    /// The `let` statements of the views, which go before the first nest.
    pub views: String,
    /// The scalars in scope. All have the type `style.element`.
    pub locals: Vec<String>,
    pub domain: Domain,
    /// The range of the latest loop at each depth. A later loop often has the same.
    pub latest_ranges: [Option<Range>; COUNTERS.len()],
    names_used: usize,
}

/// What holds for a whole program. Most programs lack each irregularity altogether, since a single
/// one may keep the optimiser from acting.
pub struct Style {
    /// The type of the counters and the sizes.
    pub index: ScalarType,
    /// The type in which the statements compute.
    pub element: ScalarType,
    /// Whether steps may differ from 1, and bounds may be `lo` and `hi`.
    pub has_odd_ranges: bool,
    /// Whether any statement may read what another iteration writes.
    pub is_tangled: bool,
    pub has_views: bool,
    pub has_branches: bool,
    /// Whether there are divisions, conversions and loads for which a value can be supplied.
    pub has_faults: bool,
    /// Whether loops may be marked `par` or `unroll`.
    pub has_marks: bool,
    pub flattens: bool,
    /// Subscripts are computed in `i32`.
    pub narrows: bool,
    /// Whether most shapes are written in the signature, so that checks can be proved.
    pub declares_shapes: bool,
}

impl Generator {
    pub fn new(mut choices: Choices) -> Generator {
        let integer = choices.pick(&INTEGERS);
        let style = Style {
            index: choices.weighted(&[(24, I64), (6, I32), (1, U32), (1, I16)]),
            element: choices.pick(&[I64, F64, F64, F32, F32, I32, integer, integer]),
            has_odd_ranges: choices.one_in(3),
            is_tangled: choices.one_in(3),
            has_views: choices.one_in(6),
            has_branches: choices.one_in(4),
            has_faults: choices.one_in(5),
            has_marks: choices.one_in(4),
            flattens: choices.one_in(5),
            narrows: choices.one_in(4),
            declares_shapes: choices.one_in(2),
        };
        Generator {
            choices,
            style,
            storages: Vec::new(),
            arrays: Vec::new(),
            views: String::new(),
            locals: Vec::new(),
            domain: Domain::default(),
            latest_ranges: [None; COUNTERS.len()],
            names_used: 0,
        }
    }

    pub fn new_name(&mut self, prefix: &str) -> String {
        self.names_used += 1;
        format!("{prefix}{}", self.names_used)
    }

    /// Runs `build`, and then takes its locals, fresh arrays and loops out of scope again.
    pub fn scoped<T>(&mut self, build: impl FnOnce(&mut Generator) -> T) -> T {
        let domain = self.domain.clone();
        let outer_locals = self.locals.len();
        let outer_arrays = self.arrays.len();
        let built = build(self);
        self.domain = domain;
        self.locals.truncate(outer_locals);
        for array in &mut self.arrays[outer_arrays..] {
            array.is_in_scope &= !array.is_fresh();
        }
        built
    }

    /// Chooses whether to add something optional: one time in `odds`, while the program is small.
    pub fn adds(&mut self, odds: usize) -> bool {
        let accesses: usize = self.storages.iter().map(|it| it.accesses.len()).sum();
        self.choices.one_in(odds) && accesses < MOST_ACCESSES
    }

    /// Returns a number in `least..=most`.
    pub fn between(&mut self, least: i64, most: i64) -> i64 {
        least + self.choices.below((most - least + 1) as usize) as i64
    }
}
