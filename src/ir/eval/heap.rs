//! The evaluator's arrays. A base is an allocation's number.
//!
//! Elements are scalars, so the roots are all that is reachable, and a collection is one sweep.

use super::par_races::{History, Time};
use crate::base::value::{Array, ScalarType};

/// What an allocation costs beyond its elements, so that empty ones are collected too.
const OVERHEAD: u64 = size_of::<Allocation>() as u64;

/// Collections are at least this many bytes apart.
const LEAST_INTERVAL: u64 = 1 << 20;

#[derive(Default)]
pub struct Allocation {
    pub bytes: Vec<u8>,
    /// Iterations that began later may share it. `Time::MAX` if it is read-only, and so cannot race.
    pub born: Time,
    pub history: History,
    /// For an entry array that other nodes may reach and that can change.
    pub exposure: Option<Box<History>>,
    /// The parameter that it is the argument of.
    pub name: Option<Box<str>>,
    collectable: bool,
}

pub struct Heap {
    allocations: Vec<Allocation>,
    free: Vec<usize>,
    /// Bytes in collectable allocations, reachable or not.
    held: u64,
    /// Bytes to hand out before the next collection.
    allowance: u64,
    limit: u64,
}

impl Heap {
    pub fn new(limit: u64) -> Heap {
        Heap {
            allocations: Vec::new(),
            free: Vec::new(),
            held: 0,
            allowance: LEAST_INTERVAL,
            limit,
        }
    }

    #[inline(always)]
    pub fn get(&mut self, base: u64) -> &mut Allocation {
        &mut self.allocations[base as usize]
    }

    /// Takes in an array that lives for the whole run, and gives its base.
    pub fn adopt(&mut self, bytes: Vec<u8>, writable: bool, name: Option<&str>) -> u64 {
        let born = if writable { 0 } else { Time::MAX };
        self.insert(Allocation {
            bytes,
            born,
            name: name.map(Box::from),
            ..Allocation::default()
        })
    }

    fn insert(&mut self, allocation: Allocation) -> u64 {
        let base = self.free.pop().unwrap_or_else(|| {
            self.allocations.push(Allocation::default());
            self.allocations.len() - 1
        });
        self.allocations[base] = allocation;
        base as u64
    }

    /// How many more elements fit within the limit.
    pub fn room(&self, element: ScalarType) -> u64 {
        (self.limit - self.held) / element.bytes() as u64
    }

    /// Makes an array of `count` times `fill`, unless the limit or the host has no room for it.
    pub fn allocate(
        &mut self,
        element: ScalarType,
        count: u64,
        fill: u64,
        born: Time,
        roots: impl Iterator<Item = u64>,
    ) -> Option<u64> {
        let size = count.saturating_mul(element.bytes() as u64);
        if size.saturating_add(OVERHEAD) > self.allowance || count > self.room(element) {
            self.collect(roots);
        }
        if count > self.room(element) {
            return None;
        }
        let bytes = filled(element, size as usize, fill)?;
        self.held += size;
        self.allowance = self.allowance.saturating_sub(size + OVERHEAD);
        Some(self.insert(Allocation {
            bytes,
            born,
            collectable: true,
            ..Allocation::default()
        }))
    }

    fn collect(&mut self, roots: impl Iterator<Item = u64>) {
        let mut reachable = vec![false; self.allocations.len()];
        let mut visited = 0;
        for base in roots {
            visited += 1;
            // A placeholder base names nothing.
            if let Some(mark) = reachable.get_mut(base as usize) {
                *mark = true;
            }
        }
        for (base, allocation) in self.allocations.iter_mut().enumerate() {
            if allocation.collectable && !reachable[base] {
                self.held -= std::mem::take(allocation).bytes.len() as u64;
                self.free.push(base);
            }
        }
        // Collecting less often as there is more to visit keeps its share of the time constant.
        self.allowance = LEAST_INTERVAL + self.held / 4 + visited * OVERHEAD;
    }

    pub fn write(&mut self, element: ScalarType, base: u64, offset: u64, bytes: &[u8]) {
        if !bytes.is_empty() {
            self.get(base).bytes[offset as usize * element.bytes()..][..bytes.len()]
                .copy_from_slice(bytes);
        }
    }

    /// A copy of the elements that a view shows.
    pub fn view(&self, element: ScalarType, base: u64, offset: u64, shape: &[u64]) -> Array {
        let size = shape.iter().fold(element.bytes(), |size, &length| {
            size.wrapping_mul(length as usize)
        });
        let bytes = match size {
            0 => Vec::new(),
            _ => self.allocations[base as usize].bytes[offset as usize * element.bytes()..][..size]
                .to_vec(),
        };
        Array {
            element,
            shape: shape.to_vec(),
            bytes,
        }
    }
}

fn filled(element: ScalarType, size: usize, fill: u64) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size).ok()?;
    bytes.extend_from_slice(&fill.to_le_bytes()[..element.bytes().min(size)]);
    while bytes.len() < size {
        bytes.extend_from_within(..bytes.len().min(size - bytes.len()));
    }
    Some(bytes)
}
