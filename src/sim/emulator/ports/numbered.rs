//! A ring that keeps the latest of some numbered items.

#![allow(unsafe_code)]

pub struct Numbered<T> {
    items: Box<[T]>,
    /// One less than the length of `items`, which is a power of two.
    mask: usize,
}

impl<T: Clone + Default> Numbered<T> {
    /// Makes a ring in which at least `capacity` consecutive numbers have entries of their own.
    pub fn new(capacity: usize) -> Numbered<T> {
        let length = capacity.next_power_of_two();
        Numbered {
            items: vec![T::default(); length].into(),
            mask: length - 1,
        }
    }

    /// Each access comes here several times, so this spares it the bounds check.
    #[inline(always)]
    pub fn at(&self, number: u64) -> &T {
        // SAFETY: `mask` is less than the length.
        unsafe { self.items.get_unchecked(number as usize & self.mask) }
    }
}
