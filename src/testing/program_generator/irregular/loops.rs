//! Writes a nest: a loop over the items, over rows of them, or over independent searches.
//!
//! Every loop binds its last state to new variables, which later code or the result then uses.

use super::super::program::comma_separated;
use super::generator::{Generator, Variable};
use crate::base::value::ScalarType::{self, I64};

/// One variable of a loop's state.
pub struct Carried {
    pub variable: Variable,
    pub first: String,
}

impl Generator {
    pub fn nest(&mut self) -> String {
        match self.choices.below(22) {
            0..4 => self.over_items(Generator::updates),
            4..6 => self.while_over_items("0", "n", Generator::updates),
            6 | 7 => self.while_over_items("0", "n", Generator::extras),
            8 => self.for_with_exit("0..n", Generator::statements),
            9..12 => self.over_rows(),
            12..17 => self.independent_searches(),
            17..20 => self.cursor_loop(),
            _ => self.rearranging(),
        }
    }

    fn updates(&mut self) -> String {
        self.statements() + &self.update() + &self.statements()
    }

    /// Makes a variable of a loop's state. It is not yet in scope.
    pub fn carried(&mut self, stem: &str, ty: ScalarType, first: &str) -> Carried {
        Carried {
            variable: Variable {
                name: self.fresh(stem),
                ty,
            },
            first: first.to_owned(),
        }
    }

    /// Returns the statement `let (a, b) = loop (a, b) = (…) rest;`, and binds the state's names.
    pub fn loop_statement<'a>(
        &mut self,
        state: impl IntoIterator<Item = &'a Carried>,
        rest: &str,
    ) -> String {
        let state: Vec<&Carried> = state.into_iter().collect();
        if state.is_empty() {
            return format!("{rest}\n");
        }
        let names = comma_separated(&state, |it| &it.variable.name);
        let firsts = comma_separated(&state, |it| &it.first);
        self.scope
            .variables
            .extend(state.iter().map(|it| it.variable.clone()));
        format!("let ({names}) = loop ({names}) = ({firsts}) {rest};\n")
    }

    /// Makes up to two running sums.
    pub fn sums(&mut self) -> Vec<Carried> {
        let count = self.choices.weighted(&[(4, 0), (4, 1), (1, 2)]);
        let sum = |_| {
            let ty = self.number_type();
            self.carried(
                "s",
                ty,
                &format!("{}{ty}", if ty.is_float() { "0.0" } else { "0" }),
            )
        };
        (0..count).map(sum).collect()
    }

    /// Lets a loop's test and body read its sums, one time in two.
    fn share(&mut self, sums: &[Carried]) {
        if self.choices.one_in(2) {
            self.scope
                .variables
                .extend(sums.iter().map(|it| it.variable.clone()));
        }
    }

    /// Returns the tuple of a loop's next state: `leading`, and then the next value of each sum.
    pub fn next_state(&mut self, leading: &[String], sums: &[Carried]) -> String {
        let mut parts = leading.to_vec();
        for Carried { variable, .. } in sums {
            parts.push(if self.choices.one_in(3) {
                self.combined(&variable.name, variable.ty)
            } else {
                format!("{} + {}", variable.name, self.value(variable.ty))
            });
        }
        if parts.is_empty() {
            String::new()
        } else {
            format!("({})\n", parts.join(", "))
        }
    }

    /// Writes `header { body }` with some sums. `body` binds what the header names.
    fn summing(&mut self, header: &str, body: impl FnOnce(&mut Generator) -> String) -> String {
        let sums = self.sums();
        let block = self.in_loop(|generator| {
            if generator.choices.one_in(3) {
                generator.share(&sums);
            }
            body(generator) + &generator.next_state(&[], &sums)
        });
        self.loop_statement(&sums, &format!("{header} {{\n{block}}}"))
    }

    /// Writes a `for` over all items, or most.
    pub fn over_items(&mut self, body: impl FnOnce(&mut Generator) -> String) -> String {
        if self.choices.one_in(6) {
            let slot = self.fresh("k");
            return self.summing(&format!("for {slot} in at"), |generator| {
                generator.scope.slots.push(slot);
                body(generator)
            });
        }
        let range = self.choices.weighted(&[
            (8, "0..n"),
            (1, "1..n"),
            (1, "0..n step 2"),
            (1, "n - 1..=0 step -1"),
        ]);
        self.for_in(range, body)
    }

    /// `range` must hold only items.
    pub fn for_in(&mut self, range: &str, body: impl FnOnce(&mut Generator) -> String) -> String {
        let item = self.fresh("i");
        self.summing(&format!("for {item} in {range}"), |generator| {
            generator.scope.items.push(item);
            body(generator)
        })
    }

    /// Writes a `for … while` that counts its iterations.
    pub fn for_with_exit(&mut self, range: &str, body: fn(&mut Generator) -> String) -> String {
        let item = self.fresh("i");
        let count = self.carried("count", I64, "0");
        let sums = self.sums();
        let rest = self.in_loop(|generator| {
            generator.scope.items.push(item.clone());
            generator.share(&sums);
            let test = generator.likely();
            let body = body(generator);
            let next = generator.next_state(&[format!("{} + 1", count.variable.name)], &sums);
            format!("for {item} in {range} while {test} {{\n{body}{next}}}")
        });
        self.loop_statement([&count].into_iter().chain(&sums), &rest)
    }

    /// Writes a `while` that steps through the items from `low` to `high`, both of type `i64`,
    /// until a test fails. Some have no bound, and may run off the end of an array.
    pub fn while_over_items(
        &mut self,
        low: &str,
        high: &str,
        body: fn(&mut Generator) -> String,
    ) -> String {
        let counts_down = self.choices.one_in(5);
        let first = if counts_down {
            format!("{high} - 1")
        } else {
            low.to_owned()
        };
        let counter = self.carried("i", I64, &first);
        let item = &counter.variable.name;
        let sums = self.sums();
        let rest = self.in_loop(|generator| {
            generator.scope.items.push(item.clone());
            generator.share(&sums);
            let bound = if counts_down {
                format!("{item} >= {low}")
            } else {
                format!("{item} < {high}")
            };
            let test = match generator.choices.below(12) {
                8 => bound,
                9 => format!("w[{item}] < limit - 1"),
                10 => format!("w[{item}] != 0 && {}", generator.likely()),
                11 => format!("w[{item}] > 1 && {bound}"),
                _ => format!("{bound} && {}", generator.likely()),
            };
            let body = body(generator);
            let step = match generator.choices.below(10) {
                8 => "2".to_owned(),
                9 => format!("(1 + (w[{item}] & 1) as i64)"),
                _ => "1".to_owned(),
            };
            let sign = if counts_down { '-' } else { '+' };
            let next = generator.next_state(&[format!("{item} {sign} {step}")], &sums);
            format!("while {test} {{\n{body}{next}}}")
        });
        self.loop_statement([&counter].into_iter().chain(&sums), &rest)
    }

    /// Writes a loop over the rows of a sparse matrix, with accesses before and after each row.
    fn over_rows(&mut self) -> String {
        let row = self.fresh("row");
        self.summing(&format!("for {row} in 0..r"), |generator| {
            let is_independent = generator.choices.one_in(2);
            generator.scope.is_read_only = is_independent;
            let slot = generator.fresh("k");
            let mut text = format!("let {slot} = {row} % max(m, 1);\n");
            generator.scope.slots.push(slot);
            text += &generator.extras();
            let low = format!("starts[{row}]");
            let high = format!("starts[{row} + 1]");
            let body = match (is_independent, generator.choices.one_in(3)) {
                (true, _) => Generator::extras,
                (false, true) => Generator::statements,
                (false, false) => Generator::updates,
            };
            text += &match generator.choices.below(6) {
                4 => generator.for_with_exit(&format!("{low}..{high}"), body),
                5 => generator.while_over_items(
                    &format!("({low} as i64)"),
                    &format!("({high} as i64)"),
                    body,
                ),
                _ => generator.for_in(&format!("{low}..{high}"), body),
            };
            text += &generator.extras();
            text + &generator.store_latest(&format!("sums[{row}]"), generator.types.float)
        })
    }

    /// Writes a loop over the items or an image, each of whose iterations makes a search.
    fn independent_searches(&mut self) -> String {
        let search_into = |generator: &mut Generator, place: &str| {
            generator.scope.is_read_only = !generator.choices.one_in(6);
            let mut text = generator.extras() + &generator.search();
            if generator.choices.one_in(8) {
                text += &generator.search();
            }
            text += &generator.store_latest(place, generator.types.int);
            text + &generator.extras()
        };
        if !self.choices.one_in(4) {
            return self.for_in("0..n", |generator| {
                let place = format!("out[{}]", generator.scope.items[0]);
                search_into(generator, &place)
            });
        }
        let row = self.fresh("row");
        let column = self.fresh("column");
        self.summing(&format!("for {row} in 0..r"), |generator| {
            generator.summing(&format!("for {column} in 0..c"), |generator| {
                let seed = generator.declare("seed", I64);
                let text = format!("let {seed} = {row} * c + {column};\n");
                text + &search_into(generator, &format!("image[{row}, {column}]"))
            })
        })
    }

    /// Stores one of the latest variables to `place`, whose type is `ty`.
    fn store_latest(&mut self, place: &str, ty: ScalarType) -> String {
        let mut variables = self.scope.variables.clone();
        variables.retain(|variable| ty.is_float() || !variable.ty.is_float());
        match self.recent(&variables) {
            Some(variable) => format!("{place} = {} as {ty};\n", variable.name),
            None => String::new(),
        }
    }
}
