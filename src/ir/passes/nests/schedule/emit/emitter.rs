//! What the code of a scheduled kernel is made from, and what is known at each point of it.

use crate::base::value::Counting;
use crate::ir::analysis::Linear;
use crate::ir::analysis::affine::{Forms, Polynomial};
use crate::ir::passes::lengths::Lengths;
use crate::ir::passes::nests::calculator::{Calculator, Extent};
use crate::ir::passes::nests::schedule::band::Dimension;
use crate::ir::passes::nests::schedule::kernel::Kernel;
use crate::ir::passes::nests::schedule::layout::Layout;
use crate::ir::passes::nests::schedule::model::Schedule;
use crate::ir::passes::nests::schedule::reuse::{Families, Sharing};
use crate::ir::{LoopInfo, Value};

pub struct Emitter<'a> {
    pub kernel: &'a Kernel,
    pub layout: &'a Layout,
    pub families: &'a Families,
    pub schedule: &'a Schedule,
    pub sharing: Sharing,
    pub forms: &'a Forms,
    /// `None` if no load may run in vain.
    pub lengths: Option<&'a Lengths>,
    /// The number of this nest in its alias sets.
    pub number: u32,
}

/// One point of the new code.
#[derive(Clone, Default)]
pub struct Point {
    /// It has each variable's value in the first copy of the body.
    pub calculator: Calculator,
    /// The range of the inner loop, once a lane or a tile has fixed it.
    pub inner: Option<Extent>,
    /// In the inner loop, the number of its iterations so far. Its variable then stands for the
    /// value in the first iteration.
    pub iteration: Option<Value>,
    /// In the sequential loops, the tests that each is in its first, and in its last, iteration.
    pub are_first: Vec<Value>,
    pub are_last: Vec<Value>,
}

/// A copy of the body: how far each dimension's variable is beyond that of the first copy.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct BodyCopy(pub Vec<u32>);

/// Returns the description of a new loop, which later passes are to leave as it is.
pub fn new_loop(parallel: bool) -> LoopInfo {
    LoopInfo {
        counting: Counting::INDICES,
        parallel,
        copies: Some(1),
        weight: None,
    }
}

impl Emitter<'_> {
    pub fn dimension(&self, position: usize) -> &Dimension {
        &self.kernel.band.dimensions[position]
    }

    pub fn inner_variable(&self) -> Value {
        self.dimension(self.layout.inner).variable
    }

    /// Returns the copies that differ from `first` in `dimensions`, in the order of the source.
    pub fn copies_along(&self, first: &BodyCopy, dimensions: &[usize]) -> Vec<BodyCopy> {
        let mut copies = vec![first.clone()];
        for &dimension in dimensions {
            let vary = |copy: BodyCopy| {
                (0..self.schedule.factors[dimension]).map(move |offset| {
                    let mut copy = copy.clone();
                    copy.0[dimension] = offset;
                    copy
                })
            };
            copies = copies.into_iter().flat_map(vary).collect();
        }
        copies
    }

    /// Returns the copies that have a frame and accumulators of their own.
    pub fn parallel_copies(&self) -> Vec<BodyCopy> {
        let first = BodyCopy(vec![0; self.schedule.factors.len()]);
        self.copies_along(&first, &self.layout.parallel)
    }

    /// Returns what a polynomial is in `copy`, in terms of the first copy's variables.
    pub fn in_copy(&self, polynomial: &Polynomial, copy: &BodyCopy) -> Polynomial {
        let mut shifted = polynomial.clone();
        for (dimension, &offset) in self.kernel.band.dimensions.iter().zip(&copy.0) {
            shifted = shifted.plus_scaled(offset.into(), &polynomial.stride(dimension.variable));
        }
        shifted
    }

    /// Returns how much greater a constraint is in `copy` than in the first copy.
    pub fn gain_in(&self, constraint: &Linear, copy: &BodyCopy) -> i128 {
        let offsets = self.kernel.band.dimensions.iter().zip(&copy.0);
        offsets
            .map(|(it, &offset)| constraint.factor(it.variable) * i128::from(offset))
            .sum()
    }

    /// Returns how much a bound of `dimension` must be loosened, so that its loop covers the range
    /// of every copy of the other loops.
    pub fn slack(&self, constraint: &Linear, dimension: usize) -> i128 {
        let factors = self.schedule.factors.iter().enumerate();
        let others = factors.filter(|&(position, _)| position != dimension);
        let gains = others.map(|(position, &factor)| {
            let rate = constraint.factor(self.dimension(position).variable);
            rate.max(0) * i128::from(factor - 1)
        });
        gains.sum()
    }
}
