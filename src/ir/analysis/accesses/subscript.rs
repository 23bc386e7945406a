//! Describes an index in the forms that the dependence tests compare.
//!
//! The IR has only flat indices, so `a[i][j]` arrives as `i × n + j`. Where range analysis proves
//! `0 <= j < n`, we recover the row `i` from that sum. This is known as delinearisation.

use crate::base::value::{MAX_DIMENSION, Operation};
use crate::ir::analysis::linear::Linear;
use crate::ir::analysis::ranges::Ranges;
use crate::ir::ids::Value;

/// A window is kept below this many elements, so that indices cannot wrap around.
const WINDOW_LIMIT: i128 = 1 << 20;

/// What is known of an access's index.
pub struct Subscript {
    /// The index modulo 2^64, with checks looked through.
    pub index: Linear,
    /// The row of a matrix that is known to hold the element.
    pub row: Option<Row>,
    /// The footprint in each loop around the access, from the outermost, where it has one.
    pub footprints: Vec<Option<Footprint>>,
}

/// The `length` elements from `start + number × length`.
pub struct Row {
    pub start: Linear,
    pub number: Linear,
    pub length: Value,
}

/// The part of an array that belongs to one iteration of a loop.
///
/// In `for i { a[2 * i] = a[2 * i + 1] }`, iteration `i` stays within a window of two elements. In
/// `for i { for j { a[i * n + j] = 0 } }`, it stays within row `i`. Different iterations have
/// different windows or rows. So accesses with equal footprints never meet in different iterations.
#[derive(PartialEq)]
pub enum Footprint {
    /// The index is in a window that moves by `factor` for each unit of the loop's counter.
    Window { start: Linear, factor: i128 },
    /// The index is in a row of a matrix, and the row's number has a footprint of its own.
    Row {
        start: Linear,
        length: Value,
        number: Box<Footprint>,
    },
}

/// The counter of a `For`.
#[derive(Clone, Copy)]
pub struct Counter {
    pub value: Value,
    /// The least distance between two values of the counter.
    pub spacing: i128,
}

/// One way to read an index as `number × length + column`, with `0 <= column < length`.
struct RowProduct {
    number: Value,
    length: Value,
}

/// Describes `index`, at the point that `ranges` has reached. `counters` has an entry for each loop
/// around that point, from the outermost. A `While` has no counter.
pub fn describe(index: Value, ranges: &Ranges, counters: &[Option<Counter>]) -> Subscript {
    let form = ranges.modular(index);
    let mut footprints = Vec::new();
    for (depth, counter) in counters.iter().enumerate() {
        footprints.push(counter.and_then(|counter| footprint(form, counter, depth, ranges)));
    }
    Subscript {
        index: look_through_checks(form, ranges, &|_| true),
        row: row(form, ranges),
        footprints,
    }
}

/// Replaces each check's result in `sum` with the sum that was checked, if `accept` allows that
/// sum.
fn look_through_checks(sum: &Linear, ranges: &Ranges, accept: &impl Fn(&Linear) -> bool) -> Linear {
    let mut replaced = sum.clone();
    for term in &sum.terms {
        let unchecked = ranges.definitions.unchecked(term.value);
        if unchecked == term.value {
            continue;
        }
        let inner = look_through_checks(&ranges.as_index(unchecked), ranges, accept);
        if accept(&inner) {
            let without_term = replaced.plus_scaled(-term.factor, &Linear::of(term.value));
            replaced = without_term.plus_scaled(term.factor, &inner);
        }
    }
    replaced.wrapped()
}

/// Finds the footprint of `index` in the loop that has `counter`, and `depth` loops around it.
fn footprint(index: &Linear, counter: Counter, depth: usize, ranges: &Ranges) -> Option<Footprint> {
    let is_invariant = |value: Value| ranges.loop_depth(value) <= depth;
    // The check of an inner loop's subscript stays, because its result has the tighter range.
    let moves_only_with_counter =
        |sum: &Linear| sum.all_values(|value| value == counter.value || is_invariant(value));
    let index = look_through_checks(index, ranges, &moves_only_with_counter);
    let start = index.terms_where(is_invariant);
    let moving = index.minus(&start);

    if moving.factor(counter.value) != 0 {
        return window(start, &moving, counter, ranges);
    }
    moving.terms.iter().find_map(|term| {
        let mut readings = row_products(&moving, term.value, ranges);
        let row = readings.find(|row| is_invariant(row.length))?;
        let number = footprint(ranges.modular(row.number), counter, depth, ranges)?;
        Some(Footprint::Row {
            start: start.clone(),
            length: row.length,
            number: Box::new(number),
        })
    })
}

/// Finds the window of the index `start + moving`, where `moving` has a term for the counter.
///
/// From one iteration to the next, that term moves by at least `width`. The rest of `moving` must
/// stay between two neighbouring multiples of `width`. The number of that stretch is added to
/// `start`, so that `a[i]` and `a[i + 1]` get different footprints.
fn window(
    mut start: Linear,
    moving: &Linear,
    counter: Counter,
    ranges: &Ranges,
) -> Option<Footprint> {
    let factor = moving.factor(counter.value);
    let width = factor.abs().checked_mul(counter.spacing)?;
    if !(1..WINDOW_LIMIT).contains(&width) {
        return None;
    }
    let rest = ranges.bounds(&moving.plus_scaled(-factor, &Linear::of(counter.value)));
    start.constant = rest.min.div_euclid(width);
    let stays_in_window = start.constant == rest.max.div_euclid(width);

    let counted = ranges.interval(counter.value);
    let never_wraps = factor.abs() == 1 || (counted.max - counted.min) * factor.abs() < 1 << 63;
    (stays_in_window && never_wraps).then_some(Footprint::Window { start, factor })
}

/// Returns the ways to read `index` as `product + column`, where `product` is a row's number times
/// the row's length, and the column is provably within the row.
fn row_products(
    index: &Linear,
    product: Value,
    ranges: &Ranges,
) -> impl Iterator<Item = RowProduct> {
    let mut readings = Vec::new();
    if index.factor(product) == 1
        && let Some((left, right)) = ranges.definitions.operands_of(product, Operation::Mul)
    {
        readings.push(RowProduct {
            number: left,
            length: right,
        });
        readings.push(RowProduct {
            number: right,
            length: left,
        });
    }
    let column = index.minus(&Linear::of(product));
    readings.into_iter().filter(move |row| {
        let columns_after = ranges.exact(row.length).minus(&column).offset(-1);
        ranges.interval(row.length).max <= MAX_DIMENSION.into()
            && ranges.is_not_negative(&column)
            && ranges.is_not_negative(&columns_after)
    })
}

/// Finds the row that holds `index`.
fn row(index: &Linear, ranges: &Ranges) -> Option<Row> {
    // The matrix starts either at the base, or at an offset that no loop changes.
    let is_product = |value: Value| {
        ranges
            .definitions
            .operands_of(value, Operation::Mul)
            .is_some()
    };
    let offset = index.terms_where(|value| ranges.loop_depth(value) == 0 && !is_product(value));
    [Linear::default(), offset].into_iter().find_map(|start| {
        let rest = index.minus(&start);
        let mut terms = rest.terms.iter();
        let found = terms.find_map(|term| row_products(&rest, term.value, ranges).next())?;
        let number = look_through_checks(ranges.modular(found.number), ranges, &|_| true);
        Some(Row {
            start,
            number,
            length: found.length,
        })
    })
}
