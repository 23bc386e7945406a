//! What is known of a function's values before it is split. Each piece is told what concerns its
//! inputs, so that its nests are optimised as well as they would have been in place.

use rustc_hash::FxHashMap;

use crate::ir::analysis::{Interval, Intervals, Linear, Ranges, Roots};
use crate::ir::passes::lengths::Lengths;
use crate::ir::phase::Inequality;
use crate::ir::{Builder, Flat, InstId, Op, Region, Type, Value};

/// How many of the inequalities that hold at a loop are looked at.
const MOST_INEQUALITIES: usize = 128;

pub struct Facts {
    pub intervals: Intervals,
    pub roots: Roots,
    pub lengths: Lengths,
    /// The sums that are not negative, at each instruction that has a loop.
    inequalities: FxHashMap<InstId, Vec<Linear>>,
}

impl Facts {
    pub fn of(flat: &Flat) -> Facts {
        let function = &flat.function;
        let mut facts = Facts {
            intervals: Ranges::intervals(function, &flat.signature),
            roots: Roots::new(function),
            lengths: Lengths::of(&function.body, &flat.signature, &flat.tables),
            inequalities: FxHashMap::default(),
        };
        let mut ranges = Ranges::new(&function.types, &flat.signature);
        facts.collect_inequalities(&function.body, &mut ranges);
        facts
    }

    fn collect_inequalities(&mut self, region: &Region, ranges: &mut Ranges) {
        for inst in &region.insts {
            if inst.is_or_holds_loop() {
                let holding = ranges.inequalities(MOST_INEQUALITIES);
                self.inequalities.insert(inst.id, holding);
            }
            for inner in &inst.regions {
                let checkpoint = ranges.enter(inst, inner);
                self.collect_inequalities(inner, ranges);
                ranges.leave(checkpoint);
            }
            ranges.pass(inst);
        }
    }

    /// Adds an `Assume` for all that is known of a piece's `inputs` where `first_nest` starts.
    pub fn add_assumptions(&self, builder: &mut Builder, inputs: &[Input], first_nest: InstId) {
        for input in inputs {
            let Type::Scalar(ty) = builder.types[input.leaf] else {
                continue;
            };
            if !ty.is_integer() {
                continue;
            }
            let (known, any) = (self.intervals[input.value], Interval::of_type(ty));
            let leaf = Linear::of(input.leaf);
            if known.min > any.min {
                assume(builder, &leaf.clone().offset(-known.min));
            }
            if known.max < any.max {
                assume(builder, &leaf.times(-1).offset(known.max));
            }
        }

        let leaves: FxHashMap<Value, Value> = inputs.iter().map(|it| (it.value, it.leaf)).collect();
        for sum in &self.inequalities[&first_nest] {
            if sum.all_values(|value| leaves.contains_key(&value)) {
                assume(builder, &sum.renamed(|value| leaves[&value]));
            }
        }
    }
}

/// A value of the whole function that a piece gets as an immediate, other than a constant.
#[derive(Clone, Copy)]
pub struct Input {
    pub value: Value,
    /// The piece's name for it.
    pub leaf: Value,
}

/// Adds the fact that `sum` is not negative, unless its numbers are too large to be of use.
fn assume(builder: &mut Builder, sum: &Linear) -> Option<()> {
    let mut inequality = Inequality {
        constant: sum.constant.try_into().ok()?,
        factors: [0; Inequality::MOST_TERMS],
    };
    for (position, term) in sum.terms.iter().enumerate() {
        *inequality.factors.get_mut(position)? = term.factor.try_into().ok()?;
    }
    let leaves: Vec<Value> = sum.values().collect();
    builder.add(Op::Assume(inequality), &leaves, &[], Vec::new());
    Some(())
}
