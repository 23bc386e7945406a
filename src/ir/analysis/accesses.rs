//! Which accesses may touch the same element, within an iteration and between iterations.
//!
//! Accesses are numbered in program order, so those inside one instruction are a range of numbers.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::{Linear, Ranges, Root, Roots};
use crate::base::value::{Atomic, Exchange, MAX_DIMENSION, Operation, Signature};
use crate::ir::{AccessKind, Function, Inst, Op, Region, Value};

/// An `Access`, a `Claim`, a `Fence` or a cluster operation.
pub struct Touch {
    /// `None` for a fence, which touches everything.
    pub base: Option<Value>,
    pub writes: bool,
    /// The array that a `put` writes, which may be on this node. What follows the `put` may not touch those elements.
    pub target: Option<Value>,
    /// It is a cluster operation that must keep its place even where there is no array.
    pub blocks: bool,
    /// The index modulo 2^64, seen through checks. `None` where it is the whole array.
    pub index: Option<Linear>,
    /// Where it is known to be within one row of a matrix.
    row: Option<Row>,
    /// An update whose order among others like it cannot be seen.
    commutes: Option<Atomic>,
    /// For each loop around it, from the outermost.
    footprints: Vec<Option<Footprint>>,
}

/// The elements from `start + number × length`, for `length`.
struct Row {
    start: Linear,
    number: Linear,
    length: Value,
}

/// How an index moves with a loop's counter. Accesses with equal footprints never meet in different iterations.
/// Each step but the last is a row of a matrix, and the last is the counter itself.
type Footprint = Vec<Step>;

#[derive(PartialEq)]
enum Step {
    Row { start: Linear, length: Value },
    Counter { start: Linear, factor: i128 },
}

pub struct Accesses {
    pub touches: Vec<Touch>,
    pub roots: Roots,
    /// The number of loops around each fresh array's definition.
    depth_of: FxHashMap<Root, u32>,
    /// `Ranges::depth` of the values in indices.
    depths: SecondaryMap<Value, u32>,
}

struct Collector<'a> {
    ranges: Ranges<'a>,
    uses: SecondaryMap<Value, u32>,
    /// For each loop around this place, its counter and the least distance between two of its values.
    counters: Vec<Option<(Value, i128)>>,
    found: Accesses,
}

impl Accesses {
    pub fn new(function: &Function, signature: &Signature) -> Accesses {
        let found = Accesses {
            touches: Vec::new(),
            roots: Roots::new(function),
            depth_of: FxHashMap::default(),
            depths: SecondaryMap::new(),
        };
        let ranges = Ranges::new(&function.types, signature);
        let mut collector = Collector {
            ranges,
            uses: function.body.use_counts(),
            counters: Vec::new(),
            found,
        };
        collector.region(&function.body);
        collector.found
    }

    pub fn is_touch(inst: &Inst) -> bool {
        matches!(
            inst.op,
            Op::Access(_) | Op::Fused(_) | Op::Claim | Op::Fence | Op::Cluster(_)
        )
    }

    /// How many touches an instruction holds.
    pub fn count(inst: &Inst) -> usize {
        let mut count = 0;
        inst.visit(&mut |inner| count += usize::from(Accesses::is_touch(inner)));
        count
    }

    /// Whether their order matters, for all that their arrays tell.
    pub fn may_clash(&self, a: &Touch, b: &Touch) -> bool {
        self.share_an_array(a, b) || self.is_before_put(a, b) || self.is_before_put(b, a)
    }

    fn share_an_array(&self, a: &Touch, b: &Touch) -> bool {
        match (a.base, b.base) {
            (Some(x), Some(y)) => (a.writes || b.writes) && self.roots.may_overlap(x, y),
            _ => true,
        }
    }

    fn is_before_put(&self, earlier: &Touch, put: &Touch) -> bool {
        matches!((earlier.base, earlier.target, put.target), (Some(x), None, Some(y)) if self.roots.may_overlap(x, y))
    }

    fn may_clash_in_order(&self, a: &Touch, b: &Touch) -> bool {
        self.may_clash(a, b) && (a.commutes.is_none() || a.commutes != b.commutes)
    }

    /// Whether they differ by a constant, in index or in row, for as long as the values that `is_fixed` stay.
    fn are_apart(a: &Touch, b: &Touch, is_fixed: impl Fn(Value) -> bool) -> bool {
        let holds_still = |sum: &Linear| sum.terms.iter().all(|term| is_fixed(term.0));
        let differ = |x: &Linear, y: &Linear| {
            x.terms == y.terms && x.constant != y.constant && holds_still(x)
        };
        matches!((&a.index, &b.index), (Some(x), Some(y)) if differ(x, y))
            || matches!((&a.row, &b.row), (Some(x), Some(y)) if x.start == y.start && x.length == y.length
                && holds_still(&x.start) && is_fixed(x.length) && differ(&x.number, &y.number))
    }

    /// Whether their order matters within one run of a region that holds them in different instructions, `a` first.
    pub fn clash_within(&self, a: &Touch, b: &Touch) -> bool {
        match a.target {
            Some(_) => self.share_an_array(a, b),
            None => self.may_clash_in_order(a, b) && !Accesses::are_apart(a, b, |_| true),
        }
    }

    /// Whether their order matters between iterations of a loop that has `depth` loops around it.
    pub fn clash_across(&self, a: &Touch, b: &Touch, depth: usize, parallel: bool) -> bool {
        if parallel {
            // The promise is about the program's arrays, and iterations that each make one reuse its storage.
            return self.is_made_inside(a, depth)
                && self.is_made_inside(b, depth)
                && self.may_clash(a, b);
        }
        let move_alike =
            a.footprints[depth].is_some() && a.footprints[depth] == b.footprints[depth];
        self.may_clash_in_order(a, b)
            && !move_alike
            && !Accesses::are_apart(a, b, |value| self.depths[value] as usize <= depth)
    }

    /// Whether two different touches of a loop clash between its iterations.
    pub fn need_tokens_across(&self, inside: Range<usize>, depth: usize, parallel: bool) -> bool {
        let touches = &self.touches[inside];
        touches.iter().enumerate().any(|(at, a)| {
            touches[at + 1..]
                .iter()
                .any(|b| self.clash_across(a, b, depth, parallel))
        })
    }

    /// Whether one of the `later` touches may write the element of an earlier one, in the same run of its region.
    pub fn may_overwrite(&self, later: Range<usize>, earlier: usize) -> bool {
        self.touches[later]
            .iter()
            .any(|touch| touch.writes && self.clash_within(touch, &self.touches[earlier]))
    }

    /// Whether `other` may write the element of `load` in any iteration of the innermost loop, which holds both.
    pub fn may_ever_overwrite(&self, other: usize, load: usize) -> bool {
        let (other, load) = (&self.touches[other], &self.touches[load]);
        other.writes
            && (self.clash_within(other, load)
                || self.clash_across(other, load, load.footprints.len() - 1, false))
    }

    /// Whether `load` has the index that `store` had one iteration before, in the innermost loop.
    pub fn follows(&self, load: usize, store: usize, counter: Value, step: i128) -> bool {
        let depth = self.touches[load].footprints.len() - 1;
        let (Some(read), Some(written)) = (&self.touches[load].index, &self.touches[store].index)
        else {
            return false;
        };
        let moved = written.factor(counter).wrapping_mul(step);
        read.terms
            .iter()
            .all(|term| term.0 == counter || self.depths[term.0] as usize <= depth)
            && *read == written.clone().offset(moved.wrapping_neg()).wrapped()
            && (moved as i64 != 0 || load < store)
    }

    /// Whether it may touch an array made inside more than `depth` loops.
    pub fn is_made_inside(&self, touch: &Touch, depth: usize) -> bool {
        let roots = touch.base.map_or(&[][..], |base| self.roots.of(base));
        roots.iter().any(|root| {
            self.depth_of
                .get(root)
                .is_some_and(|&made| made as usize > depth)
        })
    }

    /// Whether the iterations of the loop that holds `inside` could run in any order, each with its own fresh arrays.
    pub fn are_independent(&self, inside: Range<usize>, depth: usize) -> bool {
        let is_private = |touch: &Touch| {
            touch
                .base
                .is_some_and(|base| self.roots.of(base).len() == 1)
                && self.is_made_inside(touch, depth)
        };
        let shared: Vec<&Touch> = self.touches[inside]
            .iter()
            .filter(|touch| !is_private(touch))
            .collect();
        let clashes = |(at, a): (usize, &&Touch)| {
            shared[at..]
                .iter()
                .any(|b| self.clash_across(a, b, depth, false))
        };
        !shared.iter().enumerate().any(clashes)
    }
}

impl Collector<'_> {
    fn region(&mut self, region: &Region) {
        for inst in &region.insts {
            for (index, inner) in inst.regions.iter().enumerate() {
                let mark = self.ranges.enter(inst, index);
                match inst.op {
                    Op::For(_) => {
                        let (least, most) = self.ranges.interval(inst.args[2]);
                        self.counters.push(Some((
                            inner.params[0],
                            if least == most { least.abs() } else { 1 },
                        )));
                    }
                    Op::While => self.counters.push(None),
                    _ => {}
                }
                self.region(inner);
                self.counters
                    .truncate(self.counters.len() - usize::from(inst.op.is_loop()));
                self.ranges.leave(mark);
            }
            self.ranges.pass(inst);
            inst.regions
                .iter()
                .flat_map(|inner| &inner.params)
                .chain(&inst.results)
                .for_each(|&value| self.found.depths[value] = self.ranges.depth(value));
            if matches!(inst.op, Op::Alloc { .. } | Op::Storage(_)) {
                self.found
                    .depth_of
                    .insert(Root::Fresh(inst.results[0]), self.counters.len() as u32);
            } else if Accesses::is_touch(inst) {
                let touch = self.touch(inst);
                self.found.touches.push(touch);
            }
        }
    }

    fn touch(&self, inst: &Inst) -> Touch {
        let target = matches!(inst.op, Op::Cluster(op) if op.exchange == Exchange::Put)
            .then(|| inst.args[4]);
        let blocks = matches!(inst.op, Op::Cluster(_)) && target.is_none();
        let base = inst
            .args
            .first()
            .copied()
            .filter(|_| inst.op != Op::Fence && !blocks);
        let Some(access) = inst.op.as_access().map(|fused| fused.access) else {
            let footprints = self.counters.iter().map(|_| None).collect();
            return Touch {
                base,
                writes: target.is_none(),
                target,
                blocks,
                index: None,
                row: None,
                commutes: None,
                footprints,
            };
        };
        let commutes = match access.kind {
            AccessKind::Update(atomic)
                if access.element.is_integer() && self.uses[inst.results[0]] == 0 =>
            {
                atomic.operation().map(|_| atomic)
            }
            _ => None,
        };
        let form = self.ranges.modular(inst.args[1]);
        let footprints = (0..self.counters.len())
            .map(|depth| self.footprint(form, depth))
            .collect();
        let index = Some(self.see_through(form, &|_| true));
        Touch {
            base,
            writes: access.writes(),
            target,
            blocks,
            index,
            row: self.row(form),
            commutes,
            footprints,
        }
    }

    /// Puts what was checked in the place of a check's result, wherever `wanted` accepts the outcome.
    fn see_through(&self, sum: &Linear, wanted: &impl Fn(&Linear) -> bool) -> Linear {
        let mut seen = sum.clone();
        for &(value, factor) in &sum.terms {
            let inner = self.ranges.definitions.unchecked(value);
            if inner != value {
                let inner = self.see_through(&self.ranges.as_index(inner), wanted);
                if wanted(&inner) {
                    seen = seen.plus(-factor, &Linear::of(value)).plus(factor, &inner);
                }
            }
        }
        seen.wrapped()
    }

    fn footprint(&self, index: &Linear, depth: usize) -> Option<Footprint> {
        let (counter, spacing) = self.counters[depth]?;
        let is_fixed = |value: Value| self.ranges.depth(value) as usize <= depth;
        let index = self.see_through(index, &|inner| {
            inner
                .terms
                .iter()
                .all(|term| term.0 == counter || is_fixed(term.0))
        });
        let mut start = index.only(is_fixed);
        let moving = index.minus(&start);

        let factor = moving.factor(counter);
        if factor != 0 {
            // Each iteration has a window of elements. Keeping the numbers small keeps the index from wrapping.
            let window = factor
                .abs()
                .checked_mul(spacing)
                .filter(|window| (1..1 << 20).contains(window))?;
            let (first, last) = self.ranges.interval(counter);
            let (low, high) = self
                .ranges
                .bounds(&moving.plus(-factor, &Linear::of(counter)));
            start.constant = low.div_euclid(window);
            let holds = start.constant == high.div_euclid(window)
                && (factor.abs() == 1 || (last - first) * factor.abs() < 1 << 63);
            return holds.then(|| vec![Step::Counter { start, factor }]);
        }

        moving.terms.iter().find_map(|&(product, _)| {
            let (row, length) = self
                .row_of(&moving, product)
                .find(|&(_, length)| is_fixed(length))?;
            let mut steps = self.footprint(self.ranges.modular(row), depth)?;
            steps.insert(
                0,
                Step::Row {
                    start: start.clone(),
                    length,
                },
            );
            Some(steps)
        })
    }

    /// The ways to read `index` as `row × length + column`, with that product and a column below the length.
    fn row_of(&self, index: &Linear, product: Value) -> impl Iterator<Item = (Value, Value)> {
        let factors = self
            .ranges
            .definitions
            .binary(product, Operation::Mul)
            .filter(|_| index.factor(product) == 1);
        let column = index.minus(&Linear::of(product));
        factors
            .into_iter()
            .flat_map(|(a, b)| [(a, b), (b, a)])
            .filter(move |&(_, length)| {
                self.ranges.interval(length).1 <= MAX_DIMENSION.into()
                    && self.ranges.is_not_negative(&column)
                    && self
                        .ranges
                        .is_not_negative(&self.ranges.exact(length).minus(&column).offset(-1))
            })
    }

    fn row(&self, index: &Linear) -> Option<Row> {
        let start = index.only(|value| {
            self.ranges.depth(value) == 0
                && self
                    .ranges
                    .definitions
                    .binary(value, Operation::Mul)
                    .is_none()
        });
        [Linear::default(), start].into_iter().find_map(|start| {
            let rest = index.minus(&start);
            let (row, length) = rest
                .terms
                .iter()
                .find_map(|&(product, _)| self.row_of(&rest, product).next())?;
            Some(Row {
                start,
                number: self.see_through(self.ranges.modular(row), &|_| true),
                length,
            })
        })
    }
}
