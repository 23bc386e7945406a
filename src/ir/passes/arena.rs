//! Builds the code that allocates an array at run time: a bump allocator, the checks of the size,
//! and the loop that fills the array.

use crate::base::value::Operation::{Add, Div, Lt, Max, Min, Mul, Sub};
use crate::base::value::{Check, Counting, MAX_DIMENSION, ScalarType};
use crate::ir::{Address, AllocInst, Builder, LoopInfo, LoopRange, Op, Storage, Type, Value};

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

/// Memory for the arrays of one `Alloc` that are alive together. They lie one after another.
#[derive(Clone, Copy)]
pub struct Arena {
    base: Value,
    capacity: Value,
    /// The base of a one-element array that holds the *top*: the offset of the first free element.
    top_cell: Value,
}

impl Arena {
    pub fn new(builder: &mut Builder, element: ScalarType) -> Arena {
        let elements = builder.storage(Storage {
            element,
            capacity: None,
            stack: false,
        });
        let cell = builder.storage(Storage {
            element: ScalarType::I64,
            capacity: Some(1),
            stack: false,
        });
        Arena {
            base: elements.base,
            capacity: elements.capacity,
            top_cell: cell.base,
        }
    }

    fn top_address(self, builder: &mut Builder) -> Address {
        Address {
            base: self.top_cell,
            index: builder.index(0),
        }
    }

    /// Adds code that moves the top. Lowering it frees every array above the new top.
    pub fn set_top(self, builder: &mut Builder, top: Value) {
        let address = self.top_address(builder);
        builder.store(address, top);
    }

    /// Adds code that takes the array of `alloc` from the top of the arena, and fills it.
    pub fn allocate(self, builder: &mut Builder, alloc: AllocInst) -> Placement {
        let address = self.top_address(builder);
        let offset = builder.load(address, Type::I64);
        let free = builder.compute(Sub, &[self.capacity, offset]);
        let count = checked_count(builder, alloc, self.base, free);
        let top = builder.compute(Add, &[offset, count]);
        self.set_top(builder, top);
        let placement = Placement {
            base: self.base,
            offset,
        };
        fill(builder, alloc, placement, count);
        placement
    }
}

/// Adds code for the array's number of elements, which raises unless that is at most `free`.
/// Accesses to `base` wait for it.
///
/// The product of the dimensions could overflow. So each dimension is checked before it is
/// multiplied in, against `free` divided by the product so far. An array with a zero dimension
/// takes no memory, so its other dimensions may be as large as the language allows.
pub fn checked_count(builder: &mut Builder, alloc: AllocInst, base: Value, free: Value) -> Value {
    let one = builder.index(1);
    let largest_dimension = builder.index(MAX_DIMENSION as i64);
    let largest_natural = builder.index(i64::MAX);
    let mut sizes = Vec::new();
    for &dimension in alloc.dimensions() {
        sizes.push(builder.check(Check::SIZE, dimension, largest_natural));
    }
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
    builder.add(Op::Claim, &[base, count], &[], Vec::new());
    count
}

/// Adds the loop that gives `count` elements their first value, if `alloc` has one.
pub fn fill(builder: &mut Builder, alloc: AllocInst, placement: Placement, count: Value) {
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
        copies: Some(1),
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
