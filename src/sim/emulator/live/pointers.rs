//! The raw pointers of a running circuit, behind safe types.
//!
//! A firing follows several links and does little else, so an index with a bounds check on each
//! link would be much of its cost. The links are pointers instead, and only this module follows
//! them.
//!
//! Invariant: every pointer leads into a [`Frozen`] array that outlives it. `wiring` promises that
//! when it builds a circuit. The arrays are only ever borrowed shared, and change through `Cell`s.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::ops::{Deref, Range};
use std::ptr::{self, NonNull};

/// An array whose elements never move and are never borrowed mutably, even if its owner moves.
pub struct Frozen<T>(Vec<T>);

impl<T> Frozen<T> {
    /// Leaves the elements at the addresses that they have in `elements`.
    pub fn new(elements: Vec<T>) -> Frozen<T> {
        Frozen(elements)
    }
}

impl<T> Deref for Frozen<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.0
    }
}

/// A type to whose values a [`Pointer`] may point.
///
/// # Safety
/// Every value that is given to [`Pointer::to`] must lie in a [`Frozen`] array, and no pointer to
/// it may be followed after that array is dropped.
pub unsafe trait Pinned {}

/// A shared reference without a lifetime, for values that point to each other.
pub struct Pointer<T>(NonNull<T>);

impl<T> Clone for Pointer<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Pointer<T> {}

impl<T: Pinned> Pointer<T> {
    #[inline(always)]
    pub fn to(value: &T) -> Pointer<T> {
        Pointer(NonNull::from(value))
    }

    /// Returns a pointer to a value that does not exist yet.
    ///
    /// # Safety
    /// Before the pointer is followed, `place` must hold a value that is fit for [`Pointer::to`].
    pub unsafe fn to_future_value(place: NonNull<T>) -> Pointer<T> {
        Pointer(place)
    }
}

impl<T> Deref for Pointer<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: both constructors require `T: Pinned`, so the value is alive and in its place.
        unsafe { self.0.as_ref() }
    }
}

/// An item of a ring, with the link to the next one. An entry has the address of its item.
#[repr(C)]
pub struct Entry<T> {
    item: T,
    next: Cell<*const Entry<T>>,
}

impl<T> Deref for Entry<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.item
    }
}

/// Circular linked lists that share one array. Every link leads to an entry of that array.
pub struct Rings<T>(Frozen<Entry<T>>);

impl<T> Rings<T> {
    /// Cuts `items` into consecutive rings of the given lengths, which must use up the items.
    pub fn new(items: Vec<T>, lengths: &[usize]) -> Rings<T> {
        assert_eq!(lengths.iter().sum::<usize>(), items.len());
        let unlinked = items.into_iter().map(|item| Entry {
            item,
            next: Cell::new(ptr::null()),
        });
        let entries = Frozen::new(unlinked.collect());
        let mut start = 0;
        for &length in lengths {
            let ring = &entries[start..start + length];
            for (position, entry) in ring.iter().enumerate() {
                entry.next.set(&ring[(position + 1) % length]);
            }
            start += length;
        }
        Rings(entries)
    }

    pub fn entries(&self) -> &[Entry<T>] {
        &self.0
    }

    /// Returns a cursor that stands `position` steps into the ring with these entries.
    ///
    /// # Safety
    /// The cursor must not be used after `self` is dropped, nor on another thread than `self`.
    pub unsafe fn cursor(&self, ring: Range<usize>, position: usize) -> Cursor<T> {
        let ring = &self.0[ring];
        Cursor(Cell::new(&ring[position % ring.len()]))
    }
}

/// A position in one of some [`Rings`].
pub struct Cursor<T>(Cell<*const Entry<T>>);

impl<T> Cursor<T> {
    #[inline(always)]
    pub fn entry(&self) -> &Entry<T> {
        // SAFETY: a cursor starts at an entry of `Rings` that outlive it, and stays in its ring.
        unsafe { &*self.0.get() }
    }

    /// Moves on from `entry`, which is `self.entry()`. The caller has it already, and passing it
    /// saves a load that the compiler could not remove.
    #[inline(always)]
    pub fn move_past(&self, entry: &Entry<T>) {
        debug_assert!(ptr::eq(entry, self.0.get()));
        self.0.set(entry.next.get());
    }

    /// `entry` must be in the cursor's ring.
    pub fn move_to(&self, entry: &Entry<T>) {
        debug_assert!(self.entries().any(|it| ptr::eq(it, entry)));
        self.0.set(entry);
    }

    /// Goes once round the ring, starting at the cursor, which stays where it is.
    #[inline]
    pub fn entries(&self) -> impl Iterator<Item = &Entry<T>> {
        std::iter::successors(Some(self.entry()), |entry| {
            let next = entry.next.get();
            // SAFETY: a link leads to an entry of the same `Rings`, which outlive the cursor.
            (next != self.0.get()).then(|| unsafe { &*next })
        })
    }
}
