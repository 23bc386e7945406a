//! Channels as rings of slots, with one slot for each token that the channel can hold.
//!
//! The producer and the consumer each have an [`End`], which goes round the ring. A slot's *stamp*
//! says from which cycle it can be used: by the consumer if it holds a token, and otherwise by the
//! producer. Latency, route stages and configuration are all just later stamps.
//!
//! A firing writes only stamps of later cycles. No operator can therefore see a firing of the
//! current cycle, and the order of visits within a cycle does not matter.
//!
//! A stamp is one word, so that "is there a token?" and "is this slot free?" are each one
//! comparison with the [`Clock`]:
//!
//! | bit 63 | bits 62 to 1 | bit 0 |
//! | --- | --- | --- |
//! | `EMPTY` | the cycle | `AWAITED` |

use std::cell::Cell;
use std::ops::Range;

use super::pointers::{Cursor, Entry, Pointer, Rings};
use super::wheel::{Scheduled, Wheel};
use crate::sim::emulator::token::Token;

/// The slot holds no token.
const EMPTY: u64 = 1 << 63;
/// The operator at the other end sleeps until this slot is filled or freed.
const AWAITED: u64 = 1;
/// The stamp of a slot that is held for the reply to an access that is not yet granted. It reads
/// as empty, and as free only after the end of time.
const RESERVED: u64 = !AWAITED;
/// The difference between the stamps, or the clocks, of consecutive cycles.
const ONE_CYCLE: u64 = 2;

/// A cycle, encoded as the greatest stamp of a token that can be used in it.
#[derive(Clone, Copy)]
pub struct Clock(u64);

impl Clock {
    /// A time after every token has arrived, at which only reserved slots are still not free.
    pub const EVENTUALLY: Clock = Clock(EMPTY - 3);

    #[inline(always)]
    pub fn at(cycle: u64) -> Clock {
        Clock(cycle << 1 | AWAITED)
    }

    #[inline(always)]
    pub fn cycle(self) -> u64 {
        self.0 >> 1
    }
}

#[derive(Clone, Copy)]
pub struct Stamp(u64);

impl Stamp {
    /// As an unsigned number, the stamp of an empty slot is greater than every clock.
    #[inline(always)]
    pub fn has_token(self, clock: Clock) -> bool {
        self.0 <= clock.0
    }

    /// As a signed number, the stamp of a full slot is greater than that of every empty one.
    #[inline(always)]
    pub fn is_free(self, clock: Clock) -> bool {
        self.0 as i64 <= (clock.0 | EMPTY) as i64
    }

    /// Whether the slot has no token, not even one that is still on its way.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0 & EMPTY != 0
    }

    #[inline(always)]
    pub fn is_reserved(self) -> bool {
        self.0 >= RESERVED
    }

    /// Whether the slot has a token, or is reserved for one.
    pub fn is_occupied(self) -> bool {
        !self.is_empty() || self.is_reserved()
    }

    #[inline(always)]
    pub fn is_awaited(self) -> bool {
        self.0 & AWAITED != 0
    }

    #[inline(always)]
    pub fn cycle(self) -> u64 {
        (self.0 & !EMPTY) >> 1
    }
}

pub type Slot = Entry<SlotContents>;

/// Identifies a slot of a circuit without borrowing it. It is the slot's address.
pub type SlotId = usize;

pub struct SlotContents {
    stamp: Cell<u64>,
    pub value: Cell<u64>,
}

impl SlotContents {
    fn new(stamp: u64, value: u64) -> SlotContents {
        SlotContents {
            stamp: Cell::new(stamp),
            value: Cell::new(value),
        }
    }

    #[inline(always)]
    pub fn stamp(&self) -> Stamp {
        Stamp(self.stamp.get())
    }

    pub fn replace_token(&self, value: u64, arrives: u64) {
        self.value.set(value);
        self.stamp.set(arrives << 1);
    }

    /// Empties the slot, and lets the producer use it from `cycle` on.
    pub fn free_from(&self, cycle: u64) {
        self.stamp.set(EMPTY | cycle << 1);
    }

    pub fn hold_for_reply(&self) {
        self.stamp.set(RESERVED);
    }

    /// If the slot is empty, keeps the producer from using it before `cycle`.
    pub fn close_until(&self, cycle: u64) {
        if self.stamp().is_empty() {
            let stamp = self.stamp.get();
            let closed = EMPTY | cycle << 1 | stamp & AWAITED;
            self.stamp.set(stamp.max(closed));
        }
    }

    pub fn clear_awaited(&self) {
        self.stamp.set(self.stamp.get() & !AWAITED);
    }

    #[inline(always)]
    pub fn mark_awaited(&self) {
        self.stamp.set(self.stamp.get() | AWAITED);
    }
}

/// Where a ring lies among the slots, and what its first slots held when it was made.
#[derive(Clone, Copy)]
pub struct Ring {
    start: usize,
    capacity: usize,
    /// This many slots hold tokens.
    pub tokens: usize,
    /// This many slots after the tokens are reserved for replies.
    pub reserved: usize,
}

impl Ring {
    pub fn slots(self) -> Range<usize> {
        self.start..self.start + self.capacity
    }
}

/// The rings of a circuit, while more may still be added.
#[derive(Default)]
pub struct RingsBuilder {
    slots: Vec<SlotContents>,
    capacities: Vec<usize>,
}

impl RingsBuilder {
    /// Adds a ring of `tokens`, then `reserved` slots, then slots that are free from cycle `opens`.
    pub fn add(&mut self, capacity: usize, tokens: &[Token], reserved: usize, opens: u64) -> Ring {
        let ring = Ring {
            start: self.slots.len(),
            capacity: capacity.max(tokens.len() + reserved).max(1),
            tokens: tokens.len(),
            reserved,
        };
        for token in tokens {
            let full = SlotContents::new(token.arrives << 1, token.value);
            self.slots.push(full);
        }
        for _ in 0..reserved {
            self.slots.push(SlotContents::new(RESERVED, 0));
        }
        let free = || SlotContents::new(EMPTY | opens << 1, 0);
        self.slots.resize_with(ring.slots().end, free);
        self.capacities.push(ring.capacity);
        ring
    }

    pub fn finish(self) -> Rings<SlotContents> {
        Rings::new(self.slots, &self.capacities)
    }
}

/// What an end does to each slot that it passes.
#[derive(Clone, Copy)]
pub enum Role {
    /// Takes the token, which frees the slot for the next cycle.
    Take,
    /// Leaves the token there. The ring is an immediate.
    Keep,
    /// Fills the slot with a token that arrives `delay` cycles later.
    Send { delay: u64 },
    /// Leaves the slot free. The output is not connected.
    Discard,
}

/// The producer's or the consumer's position in a ring.
pub struct End<U> {
    cursor: Cursor<SlotContents>,
    /// Added to the clock, this gives the stamp that the end leaves in a slot. Every [`Role`] thus
    /// runs the same instructions, without a branch.
    stamp_delta: u64,
    /// The unit at the other end.
    pub peer: Pointer<U>,
    /// Which of the consumer's inputs the ring feeds.
    pub input: u8,
}

impl<U: Scheduled> End<U> {
    pub fn new(cursor: Cursor<SlotContents>, role: Role, peer: Pointer<U>, input: u8) -> End<U> {
        let delta = match role {
            Role::Take => EMPTY + ONE_CYCLE,
            Role::Keep => 0,
            Role::Send { delay } => delay * ONE_CYCLE,
            Role::Discard => EMPTY,
        };
        End {
            cursor,
            // A clock has the bit `AWAITED`, and a new stamp must not.
            stamp_delta: delta.wrapping_sub(AWAITED),
            peer,
            input,
        }
    }

    #[inline(always)]
    pub fn slot(&self) -> &Slot {
        self.cursor.entry()
    }

    pub fn slot_id(&self) -> SlotId {
        std::ptr::from_ref(self.slot()).addr()
    }

    /// Moves on from `slot`, which is `self.slot()`, and returns the stamp that it leaves there.
    #[inline(always)]
    pub fn pass(&self, slot: &Slot, clock: Clock) -> Stamp {
        let stamp = clock.0.wrapping_add(self.stamp_delta);
        self.cursor.move_past(slot);
        slot.stamp.set(stamp);
        Stamp(stamp)
    }

    /// Passes the current slot, and wakes the unit at the other end if it sleeps on that slot.
    #[inline(always)]
    pub fn pass_and_wake(&self, clock: Clock, wheel: &mut Wheel<U>) {
        let slot = self.slot();
        let before = slot.stamp();
        let after = self.pass(slot, clock);
        if before.is_awaited() {
            wheel.wake(&self.peer, after.cycle());
        }
    }

    /// Moves on without changing the slot.
    pub fn skip(&self) {
        self.cursor.move_past(self.slot());
    }

    /// Puts it at `slot`, which must be in its ring.
    pub fn move_to(&self, slot: &Slot) {
        self.cursor.move_to(slot);
    }

    /// Moves on, and leaves the slot for a port to fill. A consumer that sleeps on it sleeps on.
    #[inline(always)]
    pub fn reserve(&self) {
        let slot = self.slot();
        self.cursor.move_past(slot);
        slot.stamp.set(slot.stamp.get() | RESERVED);
    }

    pub fn is_immediate(&self) -> bool {
        self.stamp_delta.wrapping_add(AWAITED) == 0
    }

    /// Returns the cycles from a send at this end until its token arrives.
    pub fn delay(&self) -> u64 {
        self.stamp_delta.wrapping_add(AWAITED) / ONE_CYCLE
    }

    pub fn has_token(&self, cycle: u64) -> bool {
        self.slot().stamp().has_token(Clock::at(cycle))
    }

    /// Goes once round the ring, from this end.
    #[inline]
    pub fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.cursor.entries()
    }

    /// Counts the tokens ahead of a consumer's end.
    pub fn token_count(&self) -> usize {
        let slots = self.slots();
        slots.take_while(|slot| !slot.stamp().is_empty()).count()
    }

    /// Returns the tokens ahead of a consumer's end. Those that have arrived are dated `cycle`.
    pub fn tokens(&self, cycle: u64) -> Vec<Token> {
        self.slots()
            .take_while(|slot| !slot.stamp().is_empty())
            .map(|slot| Token {
                value: slot.value.get(),
                arrives: slot.stamp().cycle().max(cycle),
            })
            .collect()
    }
}
