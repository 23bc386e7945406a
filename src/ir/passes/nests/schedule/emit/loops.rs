//! Adds a kernel's loops, down to its inner loop.
//!
//! ```text
//! wavefronts, parts and blocks
//!     lanes of the inner loop; its tiles, if its range is fixed
//!         the parallel loops, one of them perhaps in lanes
//!             the tiles, otherwise
//!                 the sequential loops
//! ```

use super::emitter::{Emitter, Point, new_loop};
use crate::base::value::Operation::{Abs, Add, Eq, Ge, Max, Min, Sub};
use crate::ir::analysis::affine::MODERATE;
use crate::ir::analysis::{Interval, Linear};
use crate::ir::passes::nests::calculator::{Extent, all_of, floor_divide};
use crate::ir::passes::nests::extremes::within;
use crate::ir::passes::nests::schedule::layout::Form;
use crate::ir::passes::nests::schedule::outer::OuterKind;
use crate::ir::passes::nests::version::plain_copy;
use crate::ir::{Builder, Inst, LoopRange, Op, Value};

/// With a shorter distance, the loop as it was is quicker than blocks.
const LEAST_DISTANCE: u64 = 3;
/// This is beyond every bound that is computed from moderate symbols.
const UNBOUNDED: i64 = 1 << 54;

impl Emitter<'_> {
    /// Adds the code that stands for the loop `root`.
    pub fn add(&self, builder: &mut Builder, root: &Inst) {
        let mut point = Point::default();
        let tests = self.entry_tests(builder, &mut point);
        let Some(passes) = all_of(builder, &tests) else {
            return self.unless_empty(builder, point);
        };
        let scheduled = builder.region(|builder| {
            self.unless_empty(builder, point);
            Vec::new()
        });
        let plain = plain_copy(builder, root);
        builder.origin = root.origin;
        builder.branch(passes, scheduled, plain);
    }

    /// Skips a nest that has no iterations, if its loops have changed places. A long loop could now
    /// stand outside the empty one.
    fn unless_empty(&self, builder: &mut Builder, mut point: Point) {
        let keeps_order = self.layout.order().is_sorted()
            && self.schedule.tile.is_none()
            && self.kernel.outer.is_empty();
        let needs = self.kernel.band.needs.iter().filter(|_| !keeps_order);
        let tests: Vec<Value> = needs
            .map(|need| point.calculator.holds(builder, need))
            .collect();
        let Some(has_iterations) = all_of(builder, &tests) else {
            return self.outer_loops(builder, 0, point);
        };
        let origin = builder.origin;
        let loops = builder.region(|builder| {
            self.outer_loops(builder, 0, point);
            Vec::new()
        });
        let nothing = builder.region(|_| Vec::new());
        builder.origin = origin;
        builder.branch(has_iterations, loops, nothing);
    }

    /// Adds the tests that the new bounds cannot overflow, and that blocks are long enough.
    fn entry_tests(&self, builder: &mut Builder, point: &mut Point) -> Vec<Value> {
        let mut tests = Vec::new();
        for &symbol in &self.kernel.band.unbounded_symbols {
            let moderate = Interval::new(-MODERATE, MODERATE);
            tests.extend(within(builder, symbol, moderate, self.forms));
        }
        for outer in &self.kernel.outer {
            if let OuterKind::Blocks { distance, size, .. } = &outer.kind {
                let signed = point.calculator.sum(builder, distance);
                let length = builder.compute(Abs, &[signed]);
                point.calculator.bind(*size, length);
                if distance.as_constant().is_none() {
                    tests.push(builder.compute_with(Ge, length, LEAST_DISTANCE));
                }
            }
        }
        tests
    }

    fn outer_loops(&self, builder: &mut Builder, depth: usize, mut point: Point) {
        let Some(outer) = self.kernel.outer.get(depth) else {
            return self.inner_lanes(builder, point);
        };
        builder.origin = outer.origin;
        let (variable, bounds, step) = match &outer.kind {
            OuterKind::Wavefront { front, bounds, .. } => (*front, bounds, Linear::number(1)),
            OuterKind::Blocks {
                start,
                bounds,
                size,
                ..
            } => (*start, bounds, Linear::of(*size)),
            OuterKind::Parts {
                point: middle,
                start,
                end,
            } => {
                let middle = point.calculator.sum(builder, middle);
                return parts(builder, middle, |builder, part| {
                    point.calculator.bind(*start, part.start);
                    point.calculator.bind(*end, part.end);
                    self.outer_loops(builder, depth + 1, point);
                });
            }
        };
        let Extent { start, end } = point.calculator.extent(builder, variable, bounds);
        let step = point.calculator.sum(builder, &step);
        let range = LoopRange { start, end, step };
        builder.for_loop(new_loop(false), range, &[], |builder, counter, _| {
            point.calculator.bind(variable, counter);
            self.outer_loops(builder, depth + 1, point);
            Vec::new()
        });
    }

    /// Returns the range that a loop needs for all copies of the loops around it.
    pub(super) fn extent(
        &self,
        builder: &mut Builder,
        dimension: usize,
        point: &mut Point,
    ) -> Extent {
        let mut bounds = Vec::new();
        for bound in &self.layout.bounds[dimension] {
            let mut bound = bound.clone().offset(self.slack(bound, dimension));
            // A sequential loop must cover the range of each iteration of the inner loop too.
            if let Some(inner) = point
                .inner
                .filter(|_| self.layout.sequential.contains(&dimension))
            {
                let loosest = match bound.factor(self.inner_variable()) {
                    1.. => Linear::of(inner.end).offset(-1),
                    _ => Linear::of(inner.start),
                };
                bound = bound.substitute(self.inner_variable(), &loosest);
            }
            bounds.push(bound);
        }
        let variable = self.dimension(dimension).variable;
        point.calculator.extent(builder, variable, &bounds)
    }

    pub(super) fn inner_extent(&self, builder: &mut Builder, point: &mut Point) -> Extent {
        match point.inner {
            Some(extent) => extent,
            None => self.extent(builder, self.layout.inner, point),
        }
    }

    fn lanes_of(&self, dimension: usize) -> u32 {
        if self.schedule.lane_dimension == dimension {
            self.schedule.lanes
        } else {
            1
        }
    }

    /// Gives each lane one unbroken stretch of the inner loop, which suits streams and windows.
    fn inner_lanes(&self, builder: &mut Builder, mut point: Point) {
        let lanes = self.lanes_of(self.layout.inner);
        if lanes == 1 {
            return self.outer_tiles(builder, point);
        }
        builder.origin = self.dimension(self.layout.inner).origin;
        let whole = self.inner_extent(builder, &mut point);
        let length = builder.compute(Sub, &[whole.end, whole.start]);
        let rounded = builder.offset(length, i128::from(lanes) - 1);
        let rounded = builder.compute_with(Max, rounded, 0);
        let share = floor_divide(builder, rounded, lanes.into());
        let mut stretches = Vec::new();
        let mut start = whole.start;
        for _ in 0..lanes {
            let next = builder.compute(Add, &[start, share]);
            let end = builder.compute(Min, &[next, whole.end]);
            stretches.push(Extent { start, end });
            start = next;
        }
        in_lanes(builder, lanes, |builder, lane| {
            let mut point = point.clone();
            point.inner = Some(stretches[lane as usize]);
            self.outer_tiles(builder, point);
        });
    }

    fn has_outer_tiles(&self) -> bool {
        self.layout.has_fixed_inner_range(&self.kernel.band)
    }

    fn outer_tiles(&self, builder: &mut Builder, point: Point) {
        let tile = self.schedule.tile.filter(|_| self.has_outer_tiles());
        self.tiles(builder, tile, point, |builder, point| {
            self.parallel_loops(builder, 0, point)
        });
    }

    fn tiles(
        &self,
        builder: &mut Builder,
        tile: Option<u32>,
        mut point: Point,
        add_inside: impl FnOnce(&mut Builder, Point),
    ) {
        let inner = self.dimension(self.layout.inner);
        let is_known = inner.is_exact && self.has_outer_tiles();
        let Some(tile) = tile.filter(|&tile| !is_known || inner.trips > f64::from(tile)) else {
            return add_inside(builder, point);
        };
        builder.origin = inner.origin;
        let Extent { start, end } = self.inner_extent(builder, &mut point);
        let step = builder.index(tile.into());
        let range = LoopRange { start, end, step };
        builder.for_loop(new_loop(true), range, &[], |builder, start, _| {
            let full_end = builder.compute(Add, &[start, step]);
            let end = builder.compute(Min, &[full_end, end]);
            point.inner = Some(Extent { start, end });
            add_inside(builder, point);
            Vec::new()
        });
    }

    /// The lanes of a parallel loop take its groups in turn, which shares a triangle out evenly.
    fn parallel_loops(&self, builder: &mut Builder, depth: usize, mut point: Point) {
        let Some(&dimension) = self.layout.parallel.get(depth) else {
            let tile = self.schedule.tile.filter(|_| !self.has_outer_tiles());
            return self.tiles(builder, tile, point, |builder, point| {
                self.passes(builder, point)
            });
        };
        let described = self.dimension(dimension);
        builder.origin = described.origin;
        let Extent { start, end } = self.extent(builder, dimension, &mut point);
        let lanes = self.lanes_of(dimension);
        let factor = self.schedule.factors[dimension];
        in_lanes(builder, lanes, |builder, lane| {
            builder.origin = described.origin;
            let start = builder.offset(start, (lane * factor).into());
            let step = builder.index((lanes * factor).into());
            let range = LoopRange { start, end, step };
            builder.for_loop(new_loop(true), range, &[], |builder, counter, _| {
                let mut point = point.clone();
                point.calculator.bind(described.variable, counter);
                self.parallel_loops(builder, depth + 1, point);
                Vec::new()
            });
        });
    }

    /// Adds the sequential loops from `depth` inward, with `add_pass` inside them, and returns
    /// their final state.
    pub(super) fn sequential_loops(
        &self,
        builder: &mut Builder,
        depth: usize,
        mut point: Point,
        state: &[Value],
        add_pass: &impl Fn(&mut Builder, Point, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let Some(&dimension) = self.layout.sequential.get(depth) else {
            return add_pass(builder, point, state);
        };
        let described = self.dimension(dimension);
        builder.origin = described.origin;
        let Extent { start, mut end } = self.extent(builder, dimension, &mut point);
        // The frame runs in the first and in the last pass, so there must be one.
        if self.layout.marks_passes(self.kernel) {
            let after_start = builder.offset(start, 1);
            end = builder.compute(Max, &[end, after_start]);
        }
        let is_parallel = match self.layout.form {
            Form::Sequential => self
                .kernel
                .band
                .links
                .iter()
                .all(|it| it.carrier != Some(described.variable)),
            _ => !self.kernel.has_ordered_passes,
        };
        let step = builder.index(self.schedule.factors[dimension].into());
        let last_start = builder.compute(Sub, &[end, step]);
        let range = LoopRange { start, end, step };
        builder.for_loop(
            new_loop(is_parallel),
            range,
            state,
            |builder, counter, state| {
                point.calculator.bind(described.variable, counter);
                point.are_first.push(builder.compute(Eq, &[counter, start]));
                point
                    .are_last
                    .push(builder.compute(Ge, &[counter, last_start]));
                self.sequential_loops(builder, depth + 1, point, state, add_pass)
            },
        )
    }
}

fn in_lanes(builder: &mut Builder, lanes: u32, mut add_lane: impl FnMut(&mut Builder, u32)) {
    if lanes == 1 {
        return add_lane(builder, 0);
    }
    let mut regions = Vec::new();
    for lane in 0..lanes {
        regions.push(builder.region(|builder| {
            add_lane(builder, lane);
            Vec::new()
        }));
    }
    builder.add(Op::Lanes, &[], &[], regions);
}

/// Adds a loop over the numbers below `middle`, `middle` itself, and the numbers above it.
fn parts(builder: &mut Builder, middle: Value, add_part: impl FnOnce(&mut Builder, Extent)) {
    let [start, end, step] = [-1, 2, 1].map(|number| builder.index(number));
    let range = LoopRange { start, end, step };
    builder.for_loop(new_loop(false), range, &[], |builder, side, _| {
        let start = builder.compute(Add, &[middle, side]);
        let end = builder.offset(start, 1);
        let is_below = builder.compute_with(Eq, side, -1_i64 as u64);
        let is_above = builder.compute_with(Eq, side, 1);
        let [least, greatest] = [-UNBOUNDED, UNBOUNDED].map(|number| builder.index(number));
        let start = builder.select(is_below, least, start);
        let end = builder.select(is_above, greatest, end);
        add_part(builder, Extent { start, end });
        Vec::new()
    });
}
