//! Builds the code that every allocation needs: the checks of its size, and the loop that fills it.

use crate::base::value::Operation::{Add, Div, Lt, Max, Min, Mul};
use crate::base::value::{Check, Counting, MAX_DIMENSION, ScalarType};
use crate::ir::analysis::Definitions;
use crate::ir::{Address, AllocInst, Builder, LoopInfo, LoopRange, Op, Value};

/// A larger array lies in the heap, even if its size is constant. The program is then refused only
/// if it reaches the allocation.
const LARGEST_FIXED_BYTES: u64 = 1 << 20;

/// Where an array lies. These stand for the results of its `Alloc`.
#[derive(Clone, Copy)]
pub struct Placement {
    pub base: Value,
    pub offset: Value,
}

impl Placement {
    pub fn as_results(self) -> Vec<Value> {
        vec![self.base, self.offset]
    }
}

/// Returns an array's number of elements, if it is a valid constant and small.
pub fn fixed_count(
    element: ScalarType,
    dimensions: &[Value],
    definitions: &Definitions,
) -> Option<u64> {
    let mut count: u64 = 1;
    for &dimension in dimensions {
        let size = definitions
            .constant(definitions.unchecked(dimension))
            .filter(|&size| size <= MAX_DIMENSION)?;
        count = count.checked_mul(size)?;
    }
    let largest = LARGEST_FIXED_BYTES / element.bytes() as u64;
    (count <= largest).then_some(count)
}

/// Adds checks that no dimension is negative, and returns the dimensions that have passed.
pub fn checked_dimensions(builder: &mut Builder, alloc: AllocInst) -> Vec<Value> {
    let largest_natural = builder.index(i64::MAX);
    let check = |&dimension: &Value| builder.check(Check::SIZE, dimension, largest_natural);
    alloc.dimensions().iter().map(check).collect()
}

/// Adds code for the product of `sizes`, which raises unless that is at most `free`. No size may be
/// negative.
///
/// The product could overflow. So each size is checked before it is multiplied in, against `free`
/// divided by the product so far. An array with a zero dimension takes no memory, so its other
/// dimensions may be as large as the language allows.
pub fn checked_count(builder: &mut Builder, sizes: &[Value], free: Value) -> Value {
    let one = builder.index(1);
    let largest_dimension = builder.index(MAX_DIMENSION as i64);
    let mut smallest = sizes[0];
    for &size in &sizes[1..] {
        smallest = builder.compute(Min, &[smallest, size]);
    }

    let mut count = one;
    for (axis, &size) in sizes.iter().enumerate() {
        let mut limit = free;
        if sizes.len() > 1 {
            let divisor = builder.compute(Max, &[count, one]);
            let is_empty = builder.compute(Lt, &[smallest, one]);
            if axis > 0 {
                limit = builder.compute(Div, &[free, divisor]);
            }
            limit = builder.select(is_empty, largest_dimension, limit);
        }
        let checked = builder.check(Check::CAPACITY, size, limit);
        count = if axis == 0 {
            checked
        } else {
            builder.compute(Mul, &[count, checked])
        };
    }
    count
}

/// Makes the accesses to `base` wait until `count` has passed its checks.
pub fn claim(builder: &mut Builder, base: Value, count: Value) {
    builder.add(Op::Claim, &[base, count], &[], Vec::new());
}

/// Adds the loop that gives `count` elements their first value, if `alloc` has one. `copies` is as
/// in `LoopInfo`.
pub fn fill(
    builder: &mut Builder,
    alloc: AllocInst,
    placement: Placement,
    count: Value,
    copies: Option<u32>,
) {
    let Some(value) = alloc.fill() else {
        return;
    };
    let range = LoopRange {
        start: builder.index(0),
        end: count,
        step: builder.index(1),
    };
    let info = LoopInfo {
        counting: Counting::INDICES,
        parallel: true,
        copies,
        weight: Some(0),
    };
    builder.for_loop(info, range, &[], |builder, counter, _| {
        let index = builder.compute(Add, &[placement.offset, counter]);
        builder.store(
            Address {
                base: placement.base,
                index,
            },
            value,
        );
        Vec::new()
    });
}
