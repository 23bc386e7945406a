//! Shares places among lists of values that are never alive together, as a register allocator
//! would.

use crate::ir::Type;

/// A row of typed places. The n-th `i64` of every list goes into the n-th `i64` slot.
#[derive(Default)]
pub struct Slots {
    types: Vec<Type>,
}

impl Slots {
    pub fn types(&self) -> &[Type] {
        &self.types
    }

    /// Adds slots until a list of values with these types fits.
    pub fn reserve(&mut self, list: &[Type]) {
        for (position, &ty) in list.iter().enumerate() {
            if self.slot_for(ty, &list[..position]).is_none() {
                self.types.push(ty);
            }
        }
    }

    /// Returns the slot of each value of a list that has been reserved. Two lists that begin with
    /// the same types get the same slots for those.
    pub fn assign(&self, list: &[Type]) -> Vec<usize> {
        let slot_at = |position: usize| self.slot_for(list[position], &list[..position]);
        let slots = (0..list.len()).map(slot_at);
        slots
            .collect::<Option<_>>()
            .expect("the list has been reserved")
    }

    /// Returns the first slot of type `ty` that the `earlier` values of a list leave free.
    fn slot_for(&self, ty: Type, earlier: &[Type]) -> Option<usize> {
        let taken = earlier.iter().filter(|&&other| other == ty).count();
        (0..self.types.len())
            .filter(|&slot| self.types[slot] == ty)
            .nth(taken)
    }
}
