//! The evaluator's arrays, with a mark-and-sweep garbage collector. A base is the index of an
//! allocation.
//!
//! Arrays hold only scalars, so no array leads to another, and marking visits only the roots.

use std::sync::Arc;

use super::history::{History, Time};
use crate::base::value::{Array, Parameter, ParameterType, ScalarType, host_can_allocate};

/// What an allocation costs beyond its elements. Counting it makes empty arrays get collected too.
const OVERHEAD: u64 = size_of::<Allocation>() as u64;

/// At least this many bytes are allocated between two collections, unless the heap is full.
const MIN_COLLECTION_INTERVAL: u64 = 1 << 20;

/// The creation time of a read-only array. It seems to be private to every iteration, so its reads,
/// which cannot race, are never recorded.
const NEVER_SHARED: Time = Time::MAX;

#[derive(Default)]
pub struct Allocation {
    pub bytes: Vec<u8>,
    /// When it was made, by the clock of `par_races`. Iterations that began later may share it.
    pub created: Time,
    pub par_history: History,
    /// Only a `mut` argument of a program that has a `put` or a `get` has this history.
    pub node_history: Option<Box<History>>,
    /// The name of the parameter, if this is an argument.
    pub parameter: Option<Box<str>>,
    /// See `Alloc::description`.
    pub description: Option<Arc<str>>,
    /// Arguments, tables and arenas live for the whole run. Neither they nor a free slot are
    /// collectable.
    collectable: bool,
}

impl Allocation {
    /// Names the array for a message.
    pub fn describe(&self) -> String {
        match &self.parameter {
            Some(name) => format!("`{name}`"),
            None => self.description.as_deref().unwrap_or("an array").to_owned(),
        }
    }
}

/// Consecutive elements of one allocation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Slice {
    pub base: u64,
    pub offset: u64,
    pub count: u64,
}

impl Slice {
    pub fn indices(self) -> std::ops::Range<usize> {
        self.offset as usize..(self.offset + self.count) as usize
    }
}

pub struct Heap {
    allocations: Vec<Allocation>,
    free_slots: Vec<usize>,
    /// The bytes in collectable allocations, reachable or not. It never exceeds `limit`.
    used_bytes: u64,
    bytes_until_collection: u64,
    limit: u64,
}

impl Heap {
    pub fn new(limit: u64) -> Heap {
        Heap {
            allocations: Vec::new(),
            free_slots: Vec::new(),
            used_bytes: 0,
            bytes_until_collection: MIN_COLLECTION_INTERVAL,
            limit,
        }
    }

    #[inline(always)]
    pub fn get(&mut self, base: u64) -> &mut Allocation {
        &mut self.allocations[base as usize]
    }

    /// Adds the elements of an argument, and returns their base.
    pub fn add_argument(&mut self, bytes: Vec<u8>, parameter: &Parameter) -> u64 {
        let created = match parameter.ty {
            ParameterType::Array { mutable: true, .. } => 0,
            _ => NEVER_SHARED,
        };
        self.insert(Allocation {
            bytes,
            created,
            parameter: Some(parameter.name.as_str().into()),
            ..Allocation::default()
        })
    }

    /// Adds the elements of a read-only table, and returns their base.
    pub fn add_table(&mut self, bytes: Vec<u8>) -> u64 {
        self.insert(Allocation {
            bytes,
            created: NEVER_SHARED,
            ..Allocation::default()
        })
    }

    /// Adds an *arena*: zeroed memory that the program divides up by itself. The `sharers`, of
    /// which this is one, together get as many bytes as the limit allows the other arrays.
    pub fn add_arena(&mut self, element: ScalarType, sharers: u64) -> Slice {
        let mut size = self.limit / sharers;
        // If this computer is short of memory, half of what it has is left for the rest.
        while size > 0 && !host_can_allocate(size.saturating_mul(2)) {
            size /= 2;
        }
        let base = self.insert(Allocation {
            // The operating system provides a page of zeros only when it is first used.
            bytes: vec![0; size as usize],
            ..Allocation::default()
        });
        Slice {
            base,
            offset: 0,
            count: size / element.bytes() as u64,
        }
    }

    fn insert(&mut self, allocation: Allocation) -> u64 {
        let slot = self.free_slots.pop().unwrap_or_else(|| {
            self.allocations.push(Allocation::default());
            self.allocations.len() - 1
        });
        self.allocations[slot] = allocation;
        slot as u64
    }

    /// Returns how many more elements fit within the limit.
    pub fn capacity_left(&self, element: ScalarType) -> u64 {
        (self.limit - self.used_bytes) / element.bytes() as u64
    }

    /// Makes an array of `count` copies of `fill`, and returns its base. Returns `None` if that
    /// would exceed the limit, or the memory of the computer that runs the evaluator.
    pub fn allocate(
        &mut self,
        element: ScalarType,
        count: u64,
        fill: u64,
        created: Time,
        roots: impl Iterator<Item = u64>,
    ) -> Option<u64> {
        let size = count.saturating_mul(element.bytes() as u64);
        let cost = size.saturating_add(OVERHEAD);
        if cost > self.bytes_until_collection || count > self.capacity_left(element) {
            self.collect_garbage(roots);
        }
        if count > self.capacity_left(element) {
            return None;
        }
        let bytes = filled(element, size as usize, fill)?;
        self.used_bytes += size;
        self.bytes_until_collection = self.bytes_until_collection.saturating_sub(cost);
        Some(self.insert(Allocation {
            bytes,
            created,
            collectable: true,
            ..Allocation::default()
        }))
    }

    fn collect_garbage(&mut self, roots: impl Iterator<Item = u64>) {
        let mut reachable = vec![false; self.allocations.len()];
        let mut root_count = 0;
        for base in roots {
            root_count += 1;
            // A root may be a placeholder, which need not be the base of any allocation.
            if let Some(mark) = reachable.get_mut(base as usize) {
                *mark = true;
            }
        }
        for (slot, allocation) in self.allocations.iter_mut().enumerate() {
            if allocation.collectable && !reachable[slot] {
                self.used_bytes -= std::mem::take(allocation).bytes.len() as u64;
                self.free_slots.push(slot);
            }
        }
        // The more a collection has to visit, the longer the wait for the next one. That keeps the
        // collector's share of the time constant.
        self.bytes_until_collection =
            MIN_COLLECTION_INTERVAL + self.used_bytes / 4 + root_count * OVERHEAD;
    }

    /// Returns a copy of the elements of a view. An empty view's base and offset are not looked at.
    pub fn read_view(&self, element: ScalarType, base: u64, offset: u64, shape: &[u64]) -> Array {
        // The product can wrap only on the way to a length of 0.
        let size = shape.iter().fold(element.bytes(), |size, &length| {
            size.wrapping_mul(length as usize)
        });
        let mut bytes = Vec::new();
        if size > 0 {
            let start = offset as usize * element.bytes();
            bytes = self.allocations[base as usize].bytes[start..][..size].to_vec();
        }
        Array {
            element,
            shape: shape.to_vec(),
            bytes,
        }
    }

    pub fn read_slice(&self, element: ScalarType, slice: Slice) -> Vec<u8> {
        let view = self.read_view(element, slice.base, slice.offset, &[slice.count]);
        view.bytes
    }

    pub fn write_slice(&mut self, element: ScalarType, slice: Slice, bytes: &[u8]) {
        if !bytes.is_empty() {
            let start = slice.offset as usize * element.bytes();
            self.get(slice.base).bytes[start..][..bytes.len()].copy_from_slice(bytes);
        }
    }
}

/// Returns `size` bytes of copies of `fill`. Each round doubles the copies that are there.
fn filled(element: ScalarType, size: usize, fill: u64) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size).ok()?;
    bytes.extend_from_slice(&fill.to_le_bytes()[..element.bytes().min(size)]);
    while bytes.len() < size {
        bytes.extend_from_within(..bytes.len().min(size - bytes.len()));
    }
    Some(bytes)
}
