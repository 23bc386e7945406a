//! Generates the headers of `for` loops, and the ranges that they run over.
//!
//! Each rule brings the loop's variable into scope and raises the loop depth, so the caller must be
//! inside `Generator::scoped`. Bounds that are computed are masked, which keeps every loop short.

use super::generator::Generator;
use super::scope::{Counter, ScalarVariable};
use crate::base::value::ScalarType::{self, *};

/// The two halves of `for VARIABLE in RANGE`.
pub struct Iteration {
    pub variable: String,
    pub range: String,
}

#[derive(Clone, Copy)]
enum RangeForm {
    Indices,
    Elements,
    Computed,
    Constant,
    AtTypeLimit,
}

#[derive(Clone, Copy)]
enum StepForm {
    Absent,
    Computed,
    Constant,
}

impl Generator {
    /// Generates `for … in …`, sometimes with `unroll` before it or `while …` after it.
    ///
    /// The condition of the `while` may also use the loop's `state`.
    pub fn for_header(&mut self, state: &[ScalarVariable]) -> String {
        let unrolls = [(6, ""), (1, "unroll(2) "), (1, "unroll(WAYS) ")];
        let unroll = self.choices.weighted(&unrolls);
        let Iteration { variable, range } = self.iteration();
        let header = format!("{unroll}for {variable} in {range}");
        if !self.choices.one_in(6) {
            return header;
        }
        self.scoped(|inner| {
            inner.scope.scalars.extend_from_slice(state);
            format!("{header} while {}", inner.expression(Bool))
        })
    }

    fn iteration(&mut self) -> Iteration {
        use RangeForm::*;
        let form = self.choices.weighted(&[
            (8, Indices),
            (2, Elements),
            (2, Computed),
            (2, Constant),
            (1, AtTypeLimit),
        ]);
        match (form, self.pick_any_array()) {
            (Indices, Some(array)) => {
                let size = self.choices.pick(&array.sizes);
                self.iterate_indices(&size)
            }
            (Elements, Some(array)) if array.is_vector() => {
                self.enter_loop(array.element, array.name)
            }
            (Computed, _) => {
                let ty = self.pick_integer_type();
                let range = self.computed_range(ty);
                self.enter_loop(ty, range)
            }
            (AtTypeLimit, _) => {
                let ty = self.pick_integer_type();
                let range = self.range_at_type_limit(ty);
                self.enter_loop(ty, range)
            }
            _ => {
                let range = format!("0..{}i64", self.choices.below(5));
                self.enter_loop(I64, range)
            }
        }
    }

    fn enter_loop(&mut self, ty: ScalarType, range: String) -> Iteration {
        let variable = self.declare_loop_variable(ty);
        Iteration { variable, range }
    }

    fn declare_loop_variable(&mut self, ty: ScalarType) -> String {
        self.scope.loop_depth += 1;
        self.declare_scalar(ty)
    }

    fn computed_range(&mut self, ty: ScalarType) -> String {
        use StepForm::*;
        let low = self.atom(ty);
        let high = self.expression(ty);
        let dots = self.choices.pick(&["..", "..="]);
        let step = match self.choices.pick(&[Absent, Absent, Computed, Constant]) {
            Absent => String::new(),
            // Without its guard, the step may be zero.
            Computed if self.omits_guard() => format!(" step {}", self.atom(I32)),
            Computed => format!(" step ({} & 2) - 1", self.atom(I32)),
            Constant => format!(" step {}", self.choices.pick(&["2", "-1", "3u8", "-2"])),
        };
        format!("({low} & 3){dots}({high} & 7){step}")
    }

    /// Generates a range whose counter would overflow if it took one more step.
    fn range_at_type_limit(&mut self, ty: ScalarType) -> String {
        let distance = format!("({} & 3)", self.atom(ty));
        let (min, max) = ty.limits();
        self.choices.pick(&[
            format!("({max}{ty} - {distance})..={max}"),
            format!("({min}{ty} + {distance})..={min} step -2"),
        ])
    }

    /// Generates a loop over indices below `size`, and makes its counter the newest in scope.
    pub fn iterate_indices(&mut self, size: &str) -> Iteration {
        let margin = self.choices.pick(&[0, 0, 1, 1, 2]);
        if self.choices.one_in(6) {
            return self.iterate_shifted_indices(size);
        }
        let variable = self.declare_loop_variable(I64);
        self.scope.counters.push(Counter {
            expression: variable.clone(),
            size: size.to_owned(),
            margin,
        });
        let range = self.choices.weighted(&[
            (6, format!("{margin}..{size} - {margin}")),
            (1, format!("{margin}..{size} - {margin} step 2")),
            (1, format!("{size} - 1 - {margin}..={margin} step -1")),
        ]);
        Iteration { variable, range }
    }

    /// Generates bounds that may come from a load, but cancel in the trip count and in the indices.
    fn iterate_shifted_indices(&mut self, size: &str) -> Iteration {
        let shift = format!("({} & 15)", self.atom(I64));
        let iteration = self.enter_loop(I64, format!("{shift}..{shift} + 4"));
        self.scope.counters.push(Counter {
            expression: format!("({} - {shift})", iteration.variable),
            size: size.to_owned(),
            margin: 0,
        });
        iteration
    }
}
