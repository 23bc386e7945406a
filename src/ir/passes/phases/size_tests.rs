//! Lets the run choose whether a loop is split, because that depends on its sizes.
//!
//! ```text
//!                               if n × n × n >= 40000 {
//! for b in 0..batches {             the loop, which is opened
//!     two nests of n³     =>    } else {
//! }                                 a copy of it, which stays in one phase
//!                               }
//! ```
//!
//! An opened loop pays for its configurations in every iteration, which only large nests are worth.
//! The test measures the loop's heaviest nest, as far as its ranges are known before the loop.

use rustc_hash::{FxHashMap, FxHashSet};

use super::piece::Plan;
use crate::base::value::Operation::{Ge, Max, Min, Mul, Sub};
use crate::base::value::ScalarType::I64;
use crate::ir::analysis::Definitions;
use crate::ir::passes::heap::may_be_copied;
use crate::ir::passes::weights::Weights;
use crate::ir::rewrite::edit;
use crate::ir::{Builder, Function, Inst, InstId, Op, Region, Value};

/// The product of the lengths may take this many bits.
const PRODUCT_BITS: usize = 60;

/// Says that a loop is worth opening if the product of some lengths is at least `least`.
pub struct SizeTest {
    lengths: Vec<Length>,
    least: i64,
}

/// The iterations of a loop that counts up by 1. An unknown start counts as 0.
struct Length {
    start: Option<Value>,
    end: Value,
}

impl SizeTest {
    /// Returns the test that a loop's nests have `part` of the work that `weights` guesses. There
    /// is none if no length of the heaviest nest is both unknown now, and known before the loop.
    pub fn of(
        outer: &Inst,
        part: f64,
        weights: &Weights,
        definitions: &Definitions,
    ) -> Option<SizeTest> {
        let chains = outer.regions.iter().flat_map(|it| weights.chains(it));
        let nests = chains.map(|chain| [chain.around, chain.loops].concat());
        let guess = |loops: &Vec<&Inst>| loops.iter().map(|it| weights.trips(it)).product::<f64>();
        let heaviest = nests.max_by(|a, b| guess(a).total_cmp(&guess(b)))?;

        let inside = outer.defined_values();
        let mut lengths = Vec::new();
        let mut least = part;
        for inst in heaviest {
            if let Some(length) = Length::of(inst, &inside, definitions) {
                lengths.push(length);
                least *= weights.trips(inst);
            }
        }
        let least = least as i64;
        (!lengths.is_empty() && may_be_copied(outer)).then_some(SizeTest { lengths, least })
    }

    fn add(&self, builder: &mut Builder) -> Value {
        let longest = 1 << (PRODUCT_BITS / self.lengths.len());
        let mut product = builder.index(1);
        for length in &self.lengths {
            let mut count = builder.convert(length.end, I64);
            if let Some(start) = length.start {
                let start = builder.convert(start, I64);
                count = builder.compute(Sub, &[count, start]);
            }
            let count = builder.compute_with(Max, count, 0);
            let count = builder.compute_with(Min, count, longest);
            product = builder.compute(Mul, &[product, count]);
        }
        builder.compute_with(Ge, product, self.least as u64)
    }
}

impl Length {
    /// `inside` has the values that are not known before the outer loop.
    fn of(inst: &Inst, inside: &FxHashSet<Value>, definitions: &Definitions) -> Option<Length> {
        let for_loop = inst.as_for()?;
        let is_known = |value: &Value| !inside.contains(value);
        // A strip ends at the lesser of its own end and that of the whole range.
        let mut ends = vec![for_loop.end()];
        if let Some((left, right)) = definitions.operands_of(for_loop.end(), Min) {
            ends.extend([left, right]);
        }
        let end = ends.into_iter().find(is_known)?;
        let counts_up_by_one = definitions.constant(for_loop.step()) == Some(1);
        let start = Some(for_loop.start()).filter(is_known);
        (counts_up_by_one && definitions.constant(end).is_none()).then_some(Length { start, end })
    }
}

/// Puts each loop that has a test under a branch, which `plan` then opens too.
pub fn add_size_tests(
    function: &mut Function,
    tests: &FxHashMap<InstId, SizeTest>,
    plan: &mut Plan,
) {
    edit(function, |builder, body| {
        add_in_region(builder, body, tests, plan)
    });
}

fn add_in_region(
    builder: &mut Builder,
    region: &mut Region,
    tests: &FxHashMap<InstId, SizeTest>,
    plan: &mut Plan,
) {
    for mut inst in builder.reopen(region) {
        // The copy is made first, so that it has none of the tests of the loops inside.
        let has_test = tests.contains_key(&inst.id);
        let closed = has_test.then(|| builder.region_with_copy(&inst));
        for inner in &mut inst.regions {
            add_in_region(builder, inner, tests, plan);
        }
        let Some(closed) = closed else {
            builder.push(inst);
            continue;
        };

        builder.origin = inst.origin.span.into();
        let is_large = tests[&inst.id].add(builder);
        let branch = builder.new_inst(Op::If, &[is_large], &inst.results);
        plan.opened.insert(branch.id);
        if plan.cuts.remove(&inst.id) {
            plan.cuts.insert(branch.id);
        }
        let opened = builder.region(|builder| {
            let results = builder.values_like(&inst.results);
            inst.results = results[..].into();
            builder.push(inst);
            results
        });
        let regions = vec![opened, closed];
        builder.push(Inst { regions, ..branch });
    }
    builder.close_into(region);
}
