//! Stores what is known at one point of a function, and proves inequalities from it.

use cranelift_entity::{PrimaryMap, SecondaryMap};

use crate::base::value::{Argument, ScalarType, Signature};
use crate::ir::analysis::definitions::Definitions;
use crate::ir::analysis::interval::Interval;
use crate::ir::analysis::linear::{Linear, Term};
use crate::ir::function::Type;
use crate::ir::ids::Value;

/// How many inequalities one proof may try.
const MOST_PROOF_STEPS: u32 = 64;
/// A proof gives up on larger numbers, so that its own arithmetic cannot overflow.
const LARGEST_CONSTANT: u128 = 1 << 100;
const LARGEST_FACTOR: u128 = 1 << 30;

/// An interval for each integer value, which holds wherever the value is visible.
pub type Intervals = SecondaryMap<Value, Interval>;

/// What is known of one value.
#[derive(Clone, Default)]
pub(super) struct Known {
    pub interval: Interval,
    /// A sum that equals the value, modulo the width of the value's type.
    pub form: Linear,
    /// The form cannot have wrapped around, so it equals the value outright.
    pub is_exact: bool,
    /// The value's place in the order of definition, from 1.
    pub rank: u32,
    /// See `Ranges::loop_depth`.
    pub loop_depth: usize,
    /// Sums that are known not to be negative, and in which this is the latest value.
    pub inequalities: Vec<Linear>,
}

pub struct Ranges<'a> {
    pub(super) types: &'a PrimaryMap<Value, Type>,
    pub(super) signature: &'a Signature,
    /// The instructions that the walk has passed.
    pub definitions: Definitions,
    pub(super) known: SecondaryMap<Value, Known>,
    values_defined: u32,
    /// The arguments so far that are valid dimensions.
    pub(super) sizes: Vec<(Argument, Value)>,
    /// The first value that has read each scalar argument. Later ones may have other types.
    pub(super) scalars: Vec<(Argument, Value)>,
    /// Sums that are not negative because the loops around the current point have an iteration.
    pub(super) loop_spans: Vec<Linear>,
    /// The number of loops around the current point.
    pub(super) current_depth: usize,
    /// The number of regions around the current point, but for the function's body.
    pub(super) region_depth: usize,
    /// For each inequality in force, from the oldest, the value that stores it.
    pub(super) inequality_owners: Vec<Value>,
}

/// Questions.
impl<'a> Ranges<'a> {
    /// Starts at the top of a function, where nothing is known.
    pub fn new(types: &'a PrimaryMap<Value, Type>, signature: &'a Signature) -> Ranges<'a> {
        Ranges {
            types,
            signature,
            definitions: Definitions::default(),
            known: SecondaryMap::new(),
            values_defined: 0,
            sizes: Vec::new(),
            scalars: Vec::new(),
            loop_spans: Vec::new(),
            current_depth: 0,
            region_depth: 0,
            inequality_owners: Vec::new(),
        }
    }

    pub fn interval(&self, value: Value) -> Interval {
        self.known[value].interval
    }

    /// Returns how many of the loops around a value, from the outermost, may change it. The value
    /// is invariant in every loop that has at least this many loops around it.
    pub fn loop_depth(&self, value: Value) -> usize {
        self.known[value].loop_depth
    }

    /// Returns a sum that equals the value, modulo the width of the value's type.
    pub fn modular(&self, value: Value) -> &Linear {
        &self.known[value].form
    }

    /// Returns a sum that equals the value modulo 2^64, which is how an index is computed.
    pub fn as_index(&self, value: Value) -> Linear {
        if self.types[value] == Type::I64 {
            self.modular(value).clone()
        } else {
            self.exact(value)
        }
    }

    /// Returns a sum that equals the value.
    pub fn exact(&self, value: Value) -> Linear {
        let known = &self.known[value];
        if known.is_exact {
            known.form.clone()
        } else {
            Linear::of(value)
        }
    }

    /// Returns the interval of a sum, from the intervals of its values.
    pub fn bounds(&self, sum: &Linear) -> Interval {
        sum.bounds(|value| self.interval(value))
    }

    /// Returns the sums that are known not to be negative here, at most `most` of the latest ones.
    pub fn inequalities(&self, most: usize) -> Vec<Linear> {
        let mut owners: Vec<Value> = Vec::new();
        for &owner in self.inequality_owners.iter().rev().take(most) {
            if !owners.contains(&owner) {
                owners.push(owner);
            }
        }
        let facts = owners.iter().flat_map(|&it| &self.known[it].inequalities);
        facts.take(most).cloned().collect()
    }

    /// Returns whether `sum >= 0` is provable.
    pub fn is_not_negative(&self, sum: &Linear) -> bool {
        let mut steps_left = MOST_PROOF_STEPS;
        self.prove(sum, &mut steps_left)
    }

    /// Also tries to prove `sum >= 0` from the fact that the loops around this point do run.
    pub fn is_not_negative_in_loops(&self, sum: &Linear) -> bool {
        let follows_from = |span: &Linear| self.is_not_negative(&sum.minus(span));
        self.is_not_negative(sum) || self.loop_spans.iter().any(follows_from)
    }

    /// Returns whether a sum provably lies in `interval`.
    pub fn is_within(&self, sum: &Linear, interval: Interval) -> bool {
        self.is_not_negative(&sum.clone().offset(-interval.min))
            && self.is_not_negative(&sum.times(-1).offset(interval.max))
    }

    /// Returns whether `value >= 0` is provable.
    pub fn is_natural(&self, value: Value) -> bool {
        self.interval(value).min >= 0 || self.is_not_negative(&self.exact(value))
    }

    /// Returns whether `a < b` is provable.
    pub fn is_less(&self, a: Value, b: Value) -> bool {
        self.is_ordered(a, 1, b)
    }

    /// Returns whether `a <= b` is provable.
    pub fn is_at_most(&self, a: Value, b: Value) -> bool {
        self.is_ordered(a, 0, b)
    }

    /// Returns whether `a + gap <= b` is provable.
    fn is_ordered(&self, a: Value, gap: i128, b: Value) -> bool {
        self.interval(a).max + gap <= self.interval(b).min
            || self.is_not_negative(&self.margin(a, gap, b))
    }

    /// Returns `b - a - gap`, which is not negative just when `a + gap <= b`.
    pub(super) fn margin(&self, a: Value, gap: i128, b: Value) -> Linear {
        self.exact(b).minus(&self.exact(a)).offset(-gap)
    }

    /// Tries to prove `goal >= 0` by eliminating one value at a time, as in Fourier-Motzkin
    /// elimination.
    ///
    /// If `fact >= 0` is known, it is enough to prove `goal - k × fact >= 0` for a positive `k`. We
    /// choose a fact and a `k` that cancel the goal's latest value. What is left has only earlier
    /// values, so the search ends. For example, the goal `n - i - 1` and the fact `m - i - 1` leave
    /// the goal `n - m`.
    fn prove(&self, goal: &Linear, steps_left: &mut u32) -> bool {
        let is_too_large = goal.constant.unsigned_abs() > LARGEST_CONSTANT
            || goal
                .terms
                .iter()
                .any(|term| term.factor.unsigned_abs() > LARGEST_FACTOR);
        if is_too_large {
            return false;
        }
        if self.bounds(goal).min >= 0 {
            return true;
        }
        let Some(Term { value, factor }) = self.latest_term(goal) else {
            return false;
        };
        for fact in self.facts_that_bound(value, factor.signum()) {
            if *steps_left == 0 {
                return false;
            }
            *steps_left -= 1;
            if self.prove(&goal.plus_scaled(-factor.abs(), &fact), steps_left) {
                return true;
            }
        }
        false
    }

    /// Returns sums that are not negative, in which `value` is the latest value and has the factor
    /// `sign`. The value's interval always gives one, which comes last.
    pub fn facts_that_bound(&self, value: Value, sign: i128) -> impl Iterator<Item = Linear> {
        let interval = self.interval(value);
        let from_interval = if sign > 0 {
            Linear::of(value).offset(-interval.min)
        } else {
            Linear::of(value).times(-1).offset(interval.max)
        };
        let newest_first = self.known[value].inequalities.iter().rev();
        let bounding = newest_first.filter(move |fact| fact.factor(value) == sign);
        bounding.cloned().chain([from_interval])
    }

    /// Returns the one of `values` that was defined last.
    pub fn latest(&self, values: impl Iterator<Item = Value>) -> Option<Value> {
        values.max_by_key(|&value| self.known[value].rank)
    }

    /// Returns the term whose value was defined last.
    fn latest_term(&self, sum: &Linear) -> Option<Term> {
        let terms = sum.terms.iter().copied();
        terms.max_by_key(|term| self.known[term.value].rank)
    }
}

/// Ways to add knowledge.
impl Ranges<'_> {
    /// Returns the type of a value that is an integer or a `bool`.
    pub(super) fn integer_type(&self, value: Value) -> Option<ScalarType> {
        match self.types[value] {
            Type::Scalar(ty) if !ty.is_float() => Some(ty),
            _ => None,
        }
    }

    /// Enters a new value, of which only the type is known.
    pub(super) fn introduce(&mut self, value: Value) {
        self.values_defined += 1;
        self.known[value] = Known {
            interval: self
                .integer_type(value)
                .map(Interval::of_type)
                .unwrap_or_default(),
            form: Linear::of(value),
            is_exact: true,
            rank: self.values_defined,
            loop_depth: self.current_depth,
            inequalities: Vec::new(),
        };
    }

    /// Records that `value` lies in `interval`.
    pub(super) fn narrow(&mut self, value: Value, interval: Interval) {
        // If the intersection is empty, this code never runs, and nothing need be known of it.
        if let Some(narrower) = self.interval(value).intersection(interval) {
            self.known[value].interval = narrower;
        }
    }

    /// Records that `a + gap <= b`, until the current region is left.
    pub(super) fn assume_ordered(&mut self, a: Value, gap: i128, b: Value) {
        self.assume_not_negative(self.margin(a, gap, b));
    }

    pub(super) fn assume_not_negative(&mut self, fact: Linear) {
        if let Some(latest) = self.latest_term(&fact) {
            self.known[latest.value].inequalities.push(fact);
            self.inequality_owners.push(latest.value);
        }
    }
}
