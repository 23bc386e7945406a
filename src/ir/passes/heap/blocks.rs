//! Builds the code that finds the memory for one array. Addresses are `i64` numbers of bytes.

use super::sites::Site;
use crate::base::value::Operation::{Add, And, Div, Eq, Gt, Max, Min, Mul, Or, Shl, Shr, Sub};
use crate::ir::passes::sizes::checked_count;
use crate::ir::{Builder, Op, Storage, Type, Value};

/// The addresses from `top` up to `limit`.
#[derive(Clone, Copy)]
pub struct FreeMemory {
    pub top: Value,
    pub limit: Value,
    /// Both ends are multiples of this many bytes, the size of the largest element in the heap.
    alignment: u64,
}

/// The slots of a pool lie one after another. Before the first allocation their length is 0.
#[derive(Clone, Copy)]
pub struct Pool {
    pub start: Value,
    /// In elements.
    pub slot_length: Value,
}

/// The memory that a site gets.
pub struct Block {
    pub address: Value,
    /// In elements.
    pub length: Value,
}

impl FreeMemory {
    /// Adds the heap's storage, all of which is free.
    pub fn of_new_heap(builder: &mut Builder, sites: &[Site]) -> FreeMemory {
        let heap = builder.add(Op::Heap, &[], &[Type::I64; 2], Vec::new());
        let limit = builder.compute(Add, &heap);
        let in_heap = sites.iter().filter(|site| site.uses_heap());
        let alignment = in_heap.map(element_bytes).max().unwrap_or(1);
        FreeMemory {
            top: heap[0],
            limit,
            alignment,
        }
    }

    /// Divides the free memory equally, for lanes that allocate at the same time.
    pub fn split(self, builder: &mut Builder, parts: usize) -> Vec<FreeMemory> {
        let part_bytes = self.count_fitting(builder, parts as u64);
        let part_bytes = self.align_down(builder, part_bytes);
        let mut top = self.top;
        let mut next_part = || {
            let limit = builder.compute(Add, &[top, part_bytes]);
            let part = FreeMemory { top, limit, ..self };
            top = limit;
            part
        };
        (0..parts).map(|_| next_part()).collect()
    }

    /// Pushes the array of `site` on the stack. The code raises if it does not fit.
    pub fn push_array(&mut self, builder: &mut Builder, site: &Site) -> Block {
        let fitting = self.count_fitting(builder, element_bytes(site));
        let length = checked_count(builder, &site.dimensions, fitting);
        self.push(builder, site, length)
    }

    /// Pushes one of `sharers` equal parts of the free memory on the stack.
    pub fn push_share(&mut self, builder: &mut Builder, site: &Site, sharers: usize) -> Block {
        let length = self.count_fitting(builder, element_bytes(site) * sharers as u64);
        self.push(builder, site, length)
    }

    fn push(&mut self, builder: &mut Builder, site: &Site, length: Value) -> Block {
        let address = self.top;
        let bytes = self.aligned_bytes(builder, length, element_bytes(site));
        self.top = builder.compute(Add, &[address, bytes]);
        Block { address, length }
    }

    /// Takes a slot of `pool` for the array of `site`. The code raises if it does not fit.
    ///
    /// If the slots are too short, the pool moves to new memory below the limit, and the survivors
    /// stay where they are. The new slots are more than twice as long, so all the memory that a
    /// pool has left behind is less than what it uses. But they take at most half of the memory
    /// that slots of the exact length would leave free.
    pub fn take_slot(&mut self, builder: &mut Builder, site: &Site, pool: &mut Pool) -> Block {
        // The pool takes this many bytes for each element of a slot's length.
        let bytes_per_length = slot_count(site) * element_bytes(site);
        let fitting = self.count_fitting(builder, bytes_per_length);
        let longest = builder.compute(Max, &[fitting, pool.slot_length]);
        let length = checked_count(builder, &site.dimensions, longest);

        let must_grow = builder.compute(Gt, &[length, pool.slot_length]);
        let wanted = builder.compute(Add, &[length, pool.slot_length]);
        let twice_affordable = builder.compute(Add, &[length, fitting]);
        let affordable = builder.compute_with(Shr, twice_affordable, 1);
        let grown_length = builder.compute(Min, &[wanted, affordable]);
        let grown_bytes = self.aligned_bytes(builder, grown_length, bytes_per_length);
        let grown_start = builder.compute(Sub, &[self.limit, grown_bytes]);
        self.limit = builder.select(must_grow, grown_start, self.limit);
        pool.start = builder.select(must_grow, grown_start, pool.start);
        pool.slot_length = builder.select(must_grow, grown_length, pool.slot_length);

        let address = free_slot(builder, site, *pool);
        Block { address, length }
    }

    /// Returns the size of `count` things of `bytes` bytes each, rounded up to the alignment.
    fn aligned_bytes(self, builder: &mut Builder, count: Value, bytes: u64) -> Value {
        let total = multiply(builder, count, bytes);
        if bytes.is_multiple_of(self.alignment) {
            return total;
        }
        let padded = builder.compute_with(Add, total, self.alignment - 1);
        self.align_down(builder, padded)
    }

    fn align_down(self, builder: &mut Builder, bytes: Value) -> Value {
        builder.compute_with(And, bytes, !(self.alignment - 1))
    }

    /// Returns how many things of `bytes` bytes each fit.
    fn count_fitting(self, builder: &mut Builder, bytes: u64) -> Value {
        let free_bytes = builder.compute(Sub, &[self.limit, self.top]);
        match bytes {
            1 => free_bytes,
            _ if bytes.is_power_of_two() => {
                builder.compute_with(Shr, free_bytes, bytes.ilog2().into())
            }
            _ => builder.compute_with(Div, free_bytes, bytes),
        }
    }
}

/// Takes a slot for an array of a constant `length`, from a pool that has a storage of its own.
pub fn take_constant_slot(builder: &mut Builder, site: &Site, length: u64) -> Block {
    let storage = builder.storage(Storage {
        element: site.element,
        capacity: Some(slot_count(site) * length),
        stack: false,
    });
    let pool = Pool {
        start: address_of(builder, storage.base),
        slot_length: builder.index(length as i64),
    };
    Block {
        address: free_slot(builder, site, pool),
        length: pool.slot_length,
    }
}

fn slot_count(site: &Site) -> u64 {
    site.survivors.len() as u64 + 1
}

/// Returns the address of the first slot that holds no survivor. Each round steps over a slot that
/// is taken, and there is a round for each survivor.
fn free_slot(builder: &mut Builder, site: &Site, pool: Pool) -> Value {
    let slot_bytes = multiply(builder, pool.slot_length, element_bytes(site));
    let mut survivors = Vec::new();
    for &base in &site.survivors {
        survivors.push(address_of(builder, base));
    }
    let mut slot = pool.start;
    for _ in &survivors {
        let mut is_taken = builder.compute(Eq, &[slot, survivors[0]]);
        for &survivor in &survivors[1..] {
            let holds_survivor = builder.compute(Eq, &[slot, survivor]);
            is_taken = builder.compute(Or, &[is_taken, holds_survivor]);
        }
        let next_slot = builder.compute(Add, &[slot, slot_bytes]);
        slot = builder.select(is_taken, next_slot, slot);
    }
    slot
}

fn element_bytes(site: &Site) -> u64 {
    site.element.bytes() as u64
}

fn address_of(builder: &mut Builder, base: Value) -> Value {
    builder.simple(Op::AddressOf, &[base], Type::I64)
}

/// Shifts where it can, because multiplier PEs are scarce.
fn multiply(builder: &mut Builder, value: Value, factor: u64) -> Value {
    match factor {
        1 => value,
        _ if factor.is_power_of_two() => builder.compute_with(Shl, value, factor.ilog2().into()),
        _ => builder.compute_with(Mul, value, factor),
    }
}
