//! Builds a bump allocator for an `Alloc` of which any number of arrays may be alive together.
//! Those are the arrays on a call stack, and without a heap also the arrays that a loop carries.

use super::sizes::{Placement, checked_count, checked_dimensions, claim, fill};
use crate::base::value::Operation::{Add, Sub};
use crate::base::value::ScalarType;
use crate::ir::{Address, AllocInst, Builder, Storage, Type, Value};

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
        let sizes = checked_dimensions(builder, alloc);
        let count = checked_count(builder, &sizes, free);
        claim(builder, self.base, count);
        let top = builder.compute(Add, &[offset, count]);
        self.set_top(builder, top);
        let placement = Placement {
            base: self.base,
            offset,
        };
        fill(builder, alloc, placement, count, None);
        placement
    }
}
