//! Adds the tests of whether a copy of the body is an iteration of the source.
//!
//! A copy needs a test for each bound that its loop does not already ensure. A test that the inner
//! loop changes compares the iteration's number with a limit, so that `strides` can still make a
//! stream of an access under it.

use super::emitter::{BodyCopy, Emitter, Point};
use crate::base::value::Operation::{Ge, Lt};
use crate::ir::analysis::Linear;
use crate::ir::passes::nests::calculator::all_of;
use crate::ir::passes::nests::schedule::band::Phase;
use crate::ir::passes::nests::schedule::layout::Form;
use crate::ir::{Builder, Value};

impl Emitter<'_> {
    /// Returns the tests that `copy` is within the bounds of the parallel loops.
    pub(super) fn parallel_guards(
        &self,
        builder: &mut Builder,
        copy: &BodyCopy,
        point: &mut Point,
    ) -> Vec<Value> {
        let mut guards = Vec::new();
        for condition in &self.layout.conditions {
            guards.push(point.calculator.holds(builder, condition));
        }
        for &dimension in &self.kernel.parallel {
            guards.extend(self.bound_guards(builder, dimension, copy, point));
        }
        guards
    }

    /// Returns the tests that `copy` is within the bounds of the sequential loops.
    pub(super) fn sequential_guards(
        &self,
        builder: &mut Builder,
        copy: &BodyCopy,
        point: &mut Point,
    ) -> Vec<Value> {
        let mut guards = Vec::new();
        for &dimension in &self.kernel.sequential {
            guards.extend(self.bound_guards(builder, dimension, copy, point));
        }
        guards
    }

    /// Returns the test that the inner loop is past the iterations that only fill its windows.
    pub(super) fn warm_guard(&self, builder: &mut Builder, point: &Point) -> Option<Value> {
        let lead = self.sharing.lead() as u64;
        let iteration = point.iteration.filter(|_| lead > 0)?;
        Some(builder.compute_with(Ge, iteration, lead))
    }

    /// Returns the test that this is the pass in which a phase runs, if it does not run in all.
    pub(super) fn phase_guard(
        &self,
        builder: &mut Builder,
        phase: Phase,
        point: &Point,
    ) -> Option<Value> {
        match phase {
            _ if self.layout.form != Form::Interleaved => None,
            Phase::Prologue => all_of(builder, &point.are_first),
            Phase::Body => None,
            Phase::Epilogue => all_of(builder, &point.are_last),
        }
    }

    fn bound_guards(
        &self,
        builder: &mut Builder,
        dimension: usize,
        copy: &BodyCopy,
        point: &mut Point,
    ) -> Vec<Value> {
        let mut guards = Vec::new();
        for bound in &self.layout.bounds[dimension] {
            if !self.loop_ensures(bound, dimension, copy) {
                let in_copy = bound.clone().offset(self.gain_in(bound, copy));
                guards.push(self.test(builder, &in_copy, point));
            }
        }
        guards
    }

    fn loop_ensures(&self, bound: &Linear, dimension: usize, copy: &BodyCopy) -> bool {
        let is_upper = bound.factor(self.dimension(dimension).variable) < 0;
        let is_outer = dimension != self.layout.inner;
        let follows_inner_loop = is_outer && bound.factor(self.inner_variable()) != 0;
        if follows_inner_loop || (is_upper && self.layout.may_run_in_vain[dimension]) {
            return false;
        }
        self.gain_in(bound, copy) >= self.slack(bound, dimension)
            || self.has_whole_groups(dimension)
    }

    /// Returns whether a loop's bounds are constants, and its length is a multiple of its factor.
    fn has_whole_groups(&self, dimension: usize) -> bool {
        let [first, second] = &self.layout.bounds[dimension][..] else {
            return false;
        };
        let is_plain =
            |bound: &Linear| matches!(&bound.terms[..], [term] if term.factor.abs() == 1);
        let length = first.constant + second.constant + 1;
        let factor = i128::from(self.schedule.factors[dimension]);
        is_plain(first) && is_plain(second) && length % factor == 0
    }

    fn test(&self, builder: &mut Builder, constraint: &Linear, point: &mut Point) -> Value {
        let variable = self.inner_variable();
        let rate = constraint.factor(variable);
        let Some(iteration) = point.iteration.filter(|_| rate != 0) else {
            return point.calculator.holds(builder, constraint);
        };
        let in_iteration = constraint.plus_scaled(rate, &Linear::of(iteration));
        let limit = point.calculator.bound(builder, iteration, &in_iteration);
        builder.compute(if rate > 0 { Ge } else { Lt }, &[iteration, limit])
    }
}
