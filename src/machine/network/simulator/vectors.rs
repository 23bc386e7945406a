//! Two conveniences for the simulator's vectors: 32-bit indices, and a filter that does not branch.

use std::ops::{Index, IndexMut};

/// A vector with 32-bit indices.
pub struct Table<T>(pub Vec<T>);

impl<T: Clone> Table<T> {
    pub fn filled(value: T, len: u32) -> Table<T> {
        Table(vec![value; len as usize])
    }
}

impl<T> Table<T> {
    pub fn len(&self) -> u32 {
        self.0.len() as u32
    }
}

impl<T> Index<u32> for Table<T> {
    type Output = T;

    fn index(&self, index: u32) -> &T {
        &self.0[index as usize]
    }
}

impl<T> IndexMut<u32> for Table<T> {
    fn index_mut(&mut self, index: u32) -> &mut T {
        &mut self.0[index as usize]
    }
}

/// Does what `Vec::retain` does, without a branch on the answer. Who wins an arbiter is close to
/// random, so the processor would often mispredict that branch.
#[inline]
pub fn retain_branchless<T: Copy>(list: &mut Vec<T>, mut is_wanted: impl FnMut(T) -> bool) {
    let items = &mut list[..];
    let mut kept = 0;
    for index in 0..items.len() {
        let item = items[index];
        let is_kept = is_wanted(item);
        // An unwanted item is copied too, and the next item overwrites it.
        items[kept] = item;
        kept += usize::from(is_kept);
    }
    list.truncate(kept);
}
