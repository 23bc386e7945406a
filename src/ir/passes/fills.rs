//! Drops the fill of a fresh array whose first use is a nest that writes all its elements.
//!
//! ```text
//! let c = array(0, n, m);                       let c = an array of n × m elements;
//! for i in 0..n { for j in 0..m {          =>   for i in 0..n { for j in 0..m {
//!     c[i × m + j] = f(i, j); } }                   c[i × m + j] = f(i, j); } }
//! ```
//!
//! Legal when the store runs in every iteration, its indices are all those of the array, and the
//! nest's other accesses to the array come after it and have the same index.

use rustc_hash::FxHashSet;

use crate::base::value::Signature;
use crate::ir::analysis::Ranges;
use crate::ir::analysis::affine::{Polynomial, multiplied_out};
use crate::ir::{AllocInst, ForLoop, Function, Inst, InstId, Region, Value};

pub fn drop_needless_fills(function: &mut Function, signature: &Signature) {
    let has_fill = |inst: &Inst| inst.as_alloc().is_some_and(|it| it.fill().is_some());
    if !function.body.any(&has_fill) {
        return;
    }
    let mut ranges = Ranges::new(&function.types, signature);
    ranges.walk(&function.body, &mut |_, _| {});
    let mut needless = FxHashSet::default();
    find_needless_fills(&function.body, &ranges, &mut needless);
    function.body.visit_mut(&mut |inst| {
        if needless.contains(&inst.id) {
            inst.remove_fill();
        }
    });
}

fn find_needless_fills(region: &Region, ranges: &Ranges, needless: &mut FxHashSet<InstId>) {
    for (position, inst) in region.insts.iter().enumerate() {
        for inner in &inst.regions {
            find_needless_fills(inner, ranges, needless);
        }
        let Some(alloc) = inst.as_alloc() else {
            continue;
        };
        let mut later = region.insts[position..].iter();
        let first_user = later.find(|it| count_uses(it, alloc.base()) > 0);
        if first_user.is_some_and(|nest| writes_whole_array(nest, alloc, ranges) == Some(true)) {
            needless.insert(inst.id);
        }
    }
}

fn count_uses(inst: &Inst, value: Value) -> usize {
    let mut count = 0;
    inst.each_use(&mut |used| count += usize::from(used == value));
    count
}

fn writes_whole_array(nest: &Inst, alloc: AllocInst, ranges: &Ranges) -> Option<bool> {
    let base = alloc.base();
    let mut loops: Vec<ForLoop> = Vec::new();
    let mut first_user = nest;
    while let Some(for_loop) = first_user.as_for() {
        loops.push(for_loop);
        let mut insts = for_loop.body().insts.iter();
        first_user = insts.find(|it| count_uses(it, base) > 0)?;
    }
    let store = first_user.as_plain_store()?;
    let index = ranges.definitions.unchecked(store.index());
    let mut same_element = 0;
    nest.visit(&mut |inst| {
        let access = inst.as_plain_access().filter(|it| it.base() == base);
        let is_same = access.is_some_and(|it| ranges.definitions.unchecked(it.index()) == index);
        same_element += usize::from(is_same);
    });
    if same_element != count_uses(nest, base) {
        return None;
    }

    // A new array starts at its offset.
    let polynomial = |value: Value| multiplied_out(&ranges.as_index(value), ranges);
    let index = polynomial(index)?.substitute(alloc.offset(), &Polynomial::default());
    let mut length = Polynomial::number(1);
    for &dimension in alloc.dimensions() {
        length = length.product(&polynomial(ranges.definitions.unchecked(dimension))?);
    }

    // Each loop must move by as many elements as those with shorter strides cover.
    let varying = nest.defined_values();
    let mut covered = Polynomial::number(1);
    let mut dense_index = Polynomial::default();
    while !loops.is_empty() {
        let moves_on = |it: &ForLoop| index.stride(it.counter()) == covered;
        let for_loop = loops.swap_remove(loops.iter().position(moves_on)?);
        let [start, _, step] = for_loop.range().values();
        let is_plain =
            [start, step].map(|it| ranges.definitions.constant(it)) == [Some(0), Some(1)];
        let trips = ranges.exact(for_loop.end());
        let trips = trips.offset(for_loop.counting().inclusive.into());
        let is_dimension =
            |&dimension: &Value| ranges.exact(ranges.definitions.unchecked(dimension)) == trips;
        // A negative dimension raises before the nest starts.
        let is_natural =
            ranges.bounds(&trips).min >= 0 || alloc.dimensions().iter().any(is_dimension);
        if !is_plain || !is_natural || varying.contains(&for_loop.end()) {
            return None;
        }
        dense_index = dense_index.plus(&covered.product(&Polynomial::of(for_loop.counter())));
        covered = covered.product(&multiplied_out(&trips, ranges)?);
    }
    Some(index == dense_index && covered == length)
}
