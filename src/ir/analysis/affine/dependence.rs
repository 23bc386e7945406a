//! Finds a nest's dependences: the pairs of iterations in which two accesses use one element, and
//! at least one of them writes it.
//!
//! A dependence is a system of constraints on two iterations. The earlier, the *source*, has the
//! loops' own variables. The later, the *sink*, has a `later` copy of each. The *distance* in a
//! loop is the difference of the two, and any question about it is one of feasibility.
//!
//! ```text
//! for i in 2..n { a[i] = a[i - 2] + 1; }      2 <= i < i' < n,  i = i' - 2
//! ```

use cranelift_entity::EntityRef;

use super::forms::Forms;
use super::nest::{Nest, Reference};
use super::polynomial::Polynomial;
use super::system::{System, gcd};
use crate::ir::analysis::linear::Linear;
use crate::ir::ids::Value;

/// The sink's variables are numbered from here, above every real value.
const FIRST_LATER_VARIABLE: usize = 1 << 31;

/// A smaller factor of an index is more likely a stride than the length of a row.
const SHORTEST_ROW: i128 = 3;

/// Returns the name that a loop's variable has in the sink's iteration.
pub fn later(variable: Value) -> Value {
    Value::new(FIRST_LATER_VARIABLE + variable.index())
}

/// Returns how far a loop's variable moves from the source to the sink.
pub fn distance(variable: Value) -> Linear {
    Linear::of(later(variable)).minus(&Linear::of(variable))
}

#[derive(Clone)]
pub struct Dependence {
    /// The two accesses, by their positions in `Nest::references`.
    pub source: usize,
    pub sink: usize,
    /// The outermost loop in which the iterations differ, which is said to *carry* the dependence,
    /// by its position in `Nest::loops`. It is `None` if they differ in no loop around both.
    pub carrier: Option<usize>,
    pub system: System,
}

impl Dependence {
    /// Returns the part of the dependence that also satisfies `system`'s further constraints.
    pub fn restricted(&self, system: System) -> Option<Dependence> {
        system.is_feasible().then(|| Dependence { system, ..*self })
    }

    /// Returns whether both iterations are proved to have the same value of a loop's variable.
    pub fn stays_within(&self, variable: Value) -> bool {
        let distance = distance(variable);
        self.system.equalities.contains(&distance) || self.system.implies_zero(&distance)
    }

    /// Returns the greatest number up to `most` that the distance in a loop is proved to reach.
    pub fn least_distance(&self, variable: Value, most: i128) -> i128 {
        let (mut proved, mut unproved) = (0, most + 1);
        while proved + 1 < unproved {
            let middle = (proved + unproved) / 2;
            if self.system.implies(&distance(variable).offset(-middle)) {
                proved = middle;
            } else {
                unproved = middle;
            }
        }
        proved
    }
}

impl Nest {
    pub fn dependences(&self, forms: &Forms) -> Vec<Dependence> {
        self.dependences_where(forms, |_| true)
    }

    /// Returns the dependences that the outermost loop carries.
    pub fn outer_dependences(&self, forms: &Forms) -> Vec<Dependence> {
        self.dependences_where(forms, |carrier| carrier == Some(0))
    }

    fn dependences_where(
        &self,
        forms: &Forms,
        is_wanted: impl Fn(Option<usize>) -> bool,
    ) -> Vec<Dependence> {
        let mut found = Vec::new();
        for source in 0..self.references.len() {
            for sink in 0..self.references.len() {
                let pair = Pair {
                    nest: self,
                    forms,
                    source,
                    sink,
                };
                pair.add_dependences(&is_wanted, &mut found);
            }
        }
        found
    }
}

/// Two accesses, of which `source` is to run first.
struct Pair<'a> {
    nest: &'a Nest,
    forms: &'a Forms,
    source: usize,
    sink: usize,
}

impl Pair<'_> {
    fn references(&self) -> [&Reference; 2] {
        [self.source, self.sink].map(|position| &self.nest.references[position])
    }

    fn add_dependences(
        &self,
        is_wanted: impl Fn(Option<usize>) -> bool,
        found: &mut Vec<Dependence>,
    ) {
        let [source, sink] = self.references();
        let accesses = &self.forms.accesses;
        let [first, second] = [source, sink].map(|reference| accesses.of(reference.inst));
        if !accesses.arrays_conflict(first, second) {
            return;
        }
        let mut add = |carrier: Option<usize>, system: &System| {
            if is_wanted(carrier) && system.is_feasible() {
                found.push(Dependence {
                    source: self.source,
                    sink: self.sink,
                    carrier,
                    system: system.clone(),
                });
            }
        };
        let common = source.loops.iter().zip(&sink.loops);
        let common: Vec<usize> = common.filter(|(a, b)| a == b).map(|(&a, _)| a).collect();

        for mut system in self.same_element(first.base == second.base) {
            for &position in &common {
                let nest_loop = &self.nest.loops[position];
                let distance = nest_loop.variable.map(distance);
                // The simpler tests of `Accesses` also know of `par`, and of new arrays.
                if accesses.conflict_across(first, second, nest_loop.id) {
                    let mut carried = system.clone();
                    let moves_on = distance.clone().map(|it| it.offset(-1));
                    carried.inequalities.extend(moves_on);
                    add(Some(position), &carried);
                }
                system.equalities.extend(distance);
            }
            if self.source < self.sink && accesses.conflict_within(first, second) {
                add(None, &system);
            }
        }
    }

    /// Returns systems that together cover the iterations in which both accesses use one element.
    fn same_element(&self, have_same_base: bool) -> Vec<System> {
        let [source, sink] = self.references();
        let in_sink = |value: Value| {
            if self.nest.is_variable(value) {
                later(value)
            } else {
                value
            }
        };
        let constraints = |reference: &Reference| -> Vec<Linear> {
            let loops = reference.loops.iter().map(|&at| &self.nest.loops[at]);
            loops.flat_map(|it| it.constraints.clone()).collect()
        };
        let mut domain = self.nest.facts.clone();
        domain.inequalities.extend(constraints(source));
        let sink_constraints = constraints(sink);
        let renamed = sink_constraints.iter().map(|sum| sum.renamed(in_sink));
        domain.inequalities.extend(renamed);

        match (&source.index, &sink.index) {
            (Some(first), Some(second)) if have_same_base => {
                solve(&first.minus(&second.renamed(in_sink)), domain)
            }
            _ => vec![domain],
        }
    }
}

/// Returns linear systems that together cover the points of `domain` at which `difference` is zero.
///
/// This is delinearisation. Write the difference as `rows × length + columns`. If `columns` is less
/// than two rows' lengths from zero, the difference is zero only where `rows` is -1, 0 or 1, and
/// `columns` makes up for that. Nearly always, only the case of 0 is feasible.
fn solve(difference: &Polynomial, mut domain: System) -> Vec<System> {
    let linear = difference.as_linear();
    let readings: Vec<Rows> = match &linear {
        Some(sum) => Rows::of_constant_lengths(sum),
        None => difference
            .values()
            .filter_map(|it| Rows::of(difference, it))
            .collect(),
    };
    let Some(reading) = readings.iter().find(|it| it.has_near_columns(&domain)) else {
        domain.equalities.extend(linear);
        return vec![domain];
    };
    let mut systems = Vec::new();
    for rows in -1..=1 {
        let case = domain.and_zero(reading.columns.plus_scaled(rows, &reading.length));
        if case.is_feasible() {
            systems.extend(solve(&reading.rows.minus(&Polynomial::number(rows)), case));
        }
    }
    systems
}

/// A polynomial, read as `rows × length + columns`.
struct Rows {
    rows: Polynomial,
    length: Linear,
    columns: Linear,
}

impl Rows {
    /// Takes a multiple of `symbol` as the length. It must be a factor of every product.
    fn of(polynomial: &Polynomial, symbol: Value) -> Option<Rows> {
        let products = polynomial.terms_where(|monomial| monomial.len() > 1);
        let scale = products.terms().map(|(_, factor)| factor).fold(0, gcd);
        let mut rows = Polynomial::default();
        for (monomial, factor) in polynomial.stride(symbol).terms() {
            rows.add_term(monomial, factor / scale);
        }
        let length = Linear::of(symbol).times(scale);
        let columns = polynomial.minus(&rows.product(&Polynomial::from(&length)));
        Some(Rows {
            rows,
            length,
            columns: columns.as_linear()?,
        })
    }

    /// Takes each large factor of a sum as the length, the largest first. Elimination alone would
    /// find fractions that solve `28 i + j = 28 j' + i'`.
    fn of_constant_lengths(sum: &Linear) -> Vec<Rows> {
        let mut lengths: Vec<i128> = sum.terms.iter().map(|it| it.factor.abs()).collect();
        lengths.retain(|&it| it >= SHORTEST_ROW);
        lengths.sort_unstable();
        lengths.dedup();
        let with_length = |length: i128| {
            let whole_rows = (sum.constant + length / 2).div_euclid(length);
            let mut rows = Linear::number(whole_rows);
            for term in sum.terms.iter().filter(|it| it.factor % length == 0) {
                rows = rows.plus_scaled(term.factor / length, &Linear::of(term.value));
            }
            let columns = sum.plus_scaled(-length, &rows);
            columns.as_constant().is_none().then(|| Rows {
                rows: Polynomial::from(&rows),
                length: Linear::number(length),
                columns,
            })
        };
        lengths.into_iter().rev().filter_map(with_length).collect()
    }

    fn has_near_columns(&self, domain: &System) -> bool {
        let limit = self.length.times(2).offset(-1);
        domain.implies(&limit.minus(&self.columns)) && domain.implies(&limit.plus(&self.columns))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Solves `length × (a - c) + (b - d) + shift = 0` for `a, b, c, d` in `0..=most`.
    fn systems(length: i128, shift: i128, most: i128, extra: &[Linear]) -> Vec<System> {
        let [a, b, c, d] = [0, 1, 2, 3].map(|it| Linear::of(Value::new(it)));
        let bounds = [&a, &b, &c, &d].map(|it| [it.clone(), it.times(-1).offset(most)]);
        let domain = System::of([bounds.concat(), extra.to_vec()].concat());
        let difference = a.minus(&c).times(length).plus(&b.minus(&d)).offset(shift);
        solve(&Polynomial::from(&difference), domain)
    }

    #[test]
    fn rows_of_a_constant_length_cover_exactly_the_solutions() {
        for (length, shift, most) in [(4, 0, 3), (4, 5, 3), (4, -7, 3), (3, 1, 4), (5, 2, 3)] {
            let systems = systems(length, shift, most, &[]);
            for number in 0..(most + 1).pow(4) {
                let point = [0, 1, 2, 3].map(|digit| number / (most + 1).pow(digit) % (most + 1));
                let value_of = |sum: &Linear| {
                    let terms = sum
                        .terms
                        .iter()
                        .map(|it| it.factor * point[it.value.index()]);
                    sum.constant + terms.sum::<i128>()
                };
                let holds = |it: &System| it.equalities.iter().all(|sum| value_of(sum) == 0);
                let [a, b, c, d] = point;
                assert_eq!(
                    systems.iter().any(holds),
                    length * (a - c) + b - d + shift == 0
                );
            }
        }
    }

    #[test]
    fn an_element_above_the_diagonal_is_never_one_below_it() {
        let [a, b, c, d] = [0, 1, 2, 3].map(|it| Linear::of(Value::new(it)));
        let sides = [b.minus(&a), c.minus(&d).offset(-1)];
        assert!(!systems(28, 0, 27, &sides).iter().any(System::is_feasible));
    }
}
