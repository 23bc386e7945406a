//! Loop interchange: an order for a kernel's loops, and their bounds in that order.
//!
//! The parallel loops go outermost, and the sequential ones follow in the order of the source. One
//! loop is the *inner loop*, which starts an iteration in every cycle. A run of it is a *pass*.
//!
//! Legal because no dependence crosses a parallel loop, so such a loop may stand anywhere.

use super::band::Band;
use super::kernel::Kernel;
use crate::ir::Value;
use crate::ir::analysis::Linear;
use crate::ir::analysis::affine::{System, eliminate, loop_bounds, remove_redundant};

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// Every loop is parallel.
    Parallel,
    /// A parallel loop has gone inside the sequential ones. Its iterations take turns in the
    /// body, which hides the latency of a recurrence. Their accumulators wait in queues.
    Interleaved,
    /// The last sequential loop is the inner one, and the accumulators are its state.
    Sequential,
}

pub struct Layout {
    pub form: Form,
    /// The positions of the dimensions around the inner loop, from the outermost.
    pub parallel: Vec<usize>,
    pub sequential: Vec<usize>,
    pub inner: usize,
    /// The bounds of each dimension, by its position in the band.
    pub bounds: Vec<Vec<Linear>>,
    /// For each dimension, whether its loop must run once for the sake of the frame although it may
    /// have no iterations.
    pub may_run_in_vain: Vec<bool>,
    /// Constraints on the symbols, without which the source runs no iteration.
    pub conditions: Vec<Linear>,
}

impl Layout {
    /// Returns the layout that has `inner` as its inner loop, if that is legal.
    pub fn new(kernel: &Kernel, inner: usize) -> Option<Layout> {
        let band = &kernel.band;
        let form = if kernel.sequential.is_empty() {
            Form::Parallel
        } else if kernel.parallel.contains(&inner) {
            Form::Interleaved
        } else if kernel.sequential.last() == Some(&inner) && flows_forward(band, inner) {
            Form::Sequential
        } else {
            return None;
        };
        // The frame would run at the wrong times if a loop around it moved inside.
        let is_framed = |&at: &usize| band.dimensions[at].is_framed;
        if band.has_frame() && !kernel.sequential.iter().all(is_framed) {
            return None;
        }
        let others = |all: &[usize]| all.iter().copied().filter(|&at| at != inner).collect();
        let mut layout = Layout {
            form,
            parallel: others(&kernel.parallel),
            sequential: others(&kernel.sequential),
            inner,
            bounds: vec![Vec::new(); band.dimensions.len()],
            may_run_in_vain: vec![false; band.dimensions.len()],
            conditions: Vec::new(),
        };
        let known = layout.bound_parallel_loops(kernel)?;
        layout.bound_sequential_loops(kernel, known);
        Some(layout)
    }

    /// Returns what is known inside the parallel loops.
    fn bound_parallel_loops(&mut self, kernel: &Kernel) -> Option<System> {
        let band = &kernel.band;
        // With a frame, these mention no sequential variable, and there is nothing to eliminate.
        let mut constraints = band.frame_constraints();
        for &position in kernel.sequential.iter().rev() {
            let variable = band.dimensions[position].variable;
            let projection = eliminate(&constraints, variable);
            // A promoted element must not be touched where the source has no iteration.
            if !projection.is_exact && !kernel.promotions.is_empty() {
                return None;
            }
            constraints = projection.constraints;
        }
        if !kernel.promotions.is_empty() {
            let is_condition = |it: &&Linear| it.all_values(|value| !band.is_variable(value));
            let conditions = constraints.iter().filter(is_condition);
            self.conditions
                .extend(conditions.filter(|it| !band.facts.implies(it)).cloned());
        }

        let mut order = self.parallel.clone();
        order.extend((self.form != Form::Sequential).then_some(self.inner));
        let variables: Vec<Value> = order
            .iter()
            .map(|&at| band.dimensions[at].variable)
            .collect();
        let levels = loop_bounds(&constraints, &variables, &band.facts)?;
        let mut known = band.facts.clone();
        known.inequalities.extend(self.conditions.clone());
        for (position, bounds) in order.into_iter().zip(levels) {
            known.inequalities.extend(bounds.clone());
            self.bounds[position] = bounds;
        }
        Some(known)
    }

    /// Gives each constraint that has a sequential variable to the innermost such loop.
    fn bound_sequential_loops(&mut self, kernel: &Kernel, mut known: System) {
        let band = &kernel.band;
        let mut left = band.constraints.clone();
        for &position in kernel.sequential.iter().rev() {
            let variable = band.dimensions[position].variable;
            self.bounds[position] = left.extract_if(.., |it| it.factor(variable) != 0).collect();
        }
        for &position in &kernel.sequential {
            let variable = band.dimensions[position].variable;
            let bounds = &mut self.bounds[position];
            remove_redundant(bounds, variable, &known);
            let has_iterations = eliminate(bounds, variable);
            let always_runs = has_iterations.is_exact
                && has_iterations
                    .constraints
                    .iter()
                    .all(|it| known.implies(it));
            known.inequalities.extend(bounds.clone());
            self.may_run_in_vain[position] = !always_runs && self.marks_passes(kernel);
        }
    }

    /// Returns the positions of all the dimensions, from the outermost loop to the inner one.
    pub fn order(&self) -> Vec<usize> {
        [&self.parallel[..], &self.sequential, &[self.inner]].concat()
    }

    /// Returns whether the inner loop must know its first and its last pass, to run the frame.
    pub fn marks_passes(&self, kernel: &Kernel) -> bool {
        let has_frame = kernel.band.has_frame() || !kernel.promotions.is_empty();
        self.form == Form::Interleaved && has_frame
    }

    /// Returns whether the inner loop is parallel and its range is the same in every pass, so that
    /// it can be cut into lanes or tiles outside all other loops.
    pub fn has_fixed_inner_range(&self, band: &Band) -> bool {
        let variable = band.dimensions[self.inner].variable;
        let is_fixed = |value: Value| value == variable || !band.is_variable(value);
        let bounds = &self.bounds[self.inner];
        self.form != Form::Sequential && bounds.iter().all(|it| it.all_values(is_fixed))
    }
}

/// Returns whether each dependence that a loop carries goes forward in the body. Order within an
/// iteration is then enough, because one operator's accesses stay in order.
fn flows_forward(band: &Band, position: usize) -> bool {
    let variable = band.dimensions[position].variable;
    let mut carried = band
        .links
        .iter()
        .filter(|link| link.carrier == Some(variable));
    carried.all(|link| link.dependence.source <= link.dependence.sink)
}
