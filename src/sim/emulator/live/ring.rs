//! Channels as rings of slots, one slot for each token of room.
//!
//! A slot's stamp says from which cycle it can be used: by the consumer if it holds a token, and else by the
//! producer. A firing writes only stamps of later cycles, so the order of visits within a cycle cannot matter.
//!
//! Invariant: every `next` and every cursor points into one [`Slots`], which outlives its [`End`]s.

use std::cell::Cell;

use super::unit::UnitRef;
use super::wheel::Wheel;
use crate::sim::emulator::Token;

/// A stamp is twice a cycle, with these two bits.
pub const EMPTY: u64 = 1 << 63;
/// The operator at the other end sleeps until this slot changes hands.
const AWAITED: u64 = 1;
/// Held for the reply to an access that is not yet granted: empty, and never free.
pub const RESERVED: u64 = !AWAITED;

/// The greatest stamp of a token that can be used in some cycle.
#[derive(Clone, Copy)]
pub struct Clock(u64);

impl Clock {
    /// After everything that is on its way has arrived.
    pub const EVENTUALLY: Clock = Clock(EMPTY - 3);

    #[inline(always)]
    pub fn at(cycle: u64) -> Clock {
        Clock(cycle << 1 | AWAITED)
    }

    #[inline(always)]
    pub fn cycle(self) -> u64 {
        self.0 >> 1
    }

    /// As generated code holds it.
    pub fn word(self) -> u64 {
        self.0
    }

    pub fn from_word(word: u64) -> Clock {
        Clock(word)
    }
}

#[derive(Clone, Copy)]
pub struct Stamp(u64);

impl Stamp {
    #[inline(always)]
    pub fn has_token(self, clock: Clock) -> bool {
        self.0 <= clock.0
    }

    #[inline(always)]
    pub fn has_room(self, clock: Clock) -> bool {
        self.0 as i64 <= (clock.0 | EMPTY) as i64
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0 & EMPTY != 0
    }

    #[inline(always)]
    pub fn is_reserved(self) -> bool {
        self.0 >= RESERVED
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

pub struct Slot {
    stamp: Cell<u64>,
    pub value: Cell<u64>,
    next: Cell<*const Slot>,
}

/// Where generated code finds the fields of a slot.
pub const STAMP_AT: i32 = std::mem::offset_of!(Slot, stamp) as i32;
pub const VALUE_AT: i32 = std::mem::offset_of!(Slot, value) as i32;
pub const NEXT_AT: i32 = std::mem::offset_of!(Slot, next) as i32;

impl Slot {
    fn new(stamp: u64, value: u64) -> Slot {
        Slot {
            stamp: Cell::new(stamp),
            value: Cell::new(value),
            next: Cell::new(std::ptr::null()),
        }
    }

    #[inline(always)]
    pub fn stamp(&self) -> Stamp {
        Stamp(self.stamp.get())
    }

    /// Replaces the token that it holds.
    pub fn hold(&self, value: u64, arrives: u64) {
        self.value.set(value);
        self.stamp.set(arrives << 1);
    }

    /// If it is free, it is so no sooner than `cycle`.
    pub fn close_until(&self, cycle: u64) {
        if self.stamp().is_empty() {
            self.stamp.set(
                self.stamp
                    .get()
                    .max(EMPTY | cycle << 1 | self.stamp.get() & AWAITED),
            );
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

/// Where a ring lies among the slots.
#[derive(Clone, Copy)]
pub struct Ring {
    start: usize,
    room: usize,
}

/// The rings of a circuit, while slots may still be added.
#[derive(Default)]
pub struct SlotsBuilder {
    slots: Vec<Slot>,
    rings: Vec<Ring>,
}

impl SlotsBuilder {
    /// A ring of `tokens`, then `reserved` slots, then slots that are free from the cycle `opens`.
    pub fn ring(&mut self, room: usize, tokens: &[Token], reserved: usize, opens: u64) -> Ring {
        let ring = Ring {
            start: self.slots.len(),
            room: room.max(tokens.len() + reserved).max(1),
        };
        self.slots.extend(
            tokens
                .iter()
                .map(|token| Slot::new(token.arrives << 1, token.value)),
        );
        self.slots
            .resize_with(self.slots.len() + reserved, || Slot::new(RESERVED, 0));
        self.slots
            .resize_with(ring.start + ring.room, || Slot::new(EMPTY | opens << 1, 0));
        self.rings.push(ring);
        ring
    }

    pub fn finish(self) -> Slots {
        for Ring { start, room } in self.rings {
            for position in 0..room {
                self.slots[start + position]
                    .next
                    .set(&self.slots[start + (position + 1) % room]);
            }
        }
        Slots(self.slots)
    }
}

/// It never grows, so its slots never move.
pub struct Slots(Vec<Slot>);

/// What an end does to the slot that it passes.
#[derive(Clone, Copy)]
pub enum Role {
    /// Frees it for the next cycle.
    Take,
    /// Leaves the token there: the ring is an immediate.
    Keep,
    /// Fills it with a token that arrives so many cycles later.
    Send(u64),
    /// Leaves it free: the output is not connected.
    Drop,
}

impl Slots {
    /// # Safety
    /// The end must not be used after `self` is dropped, nor on another thread than the other ends of `self`.
    pub unsafe fn end(
        &self,
        ring: Ring,
        position: usize,
        role: Role,
        peer: UnitRef,
        input: u8,
    ) -> End {
        let change = match role {
            Role::Take => EMPTY + 2,
            Role::Keep => 0,
            Role::Send(delay) => delay << 1,
            Role::Drop => EMPTY,
        };
        let cursor = Cell::new(std::ptr::from_ref(
            &self.0[ring.start + position % ring.room],
        ));
        End {
            cursor,
            change: change.wrapping_sub(AWAITED),
            peer,
            input,
        }
    }

    /// The cycle in which the last token arrives.
    pub fn last_arrival(&self) -> u64 {
        self.0
            .iter()
            .map(Slot::stamp)
            .filter(|stamp| !stamp.is_empty())
            .map(Stamp::cycle)
            .max()
            .unwrap_or(0)
    }
}

/// The producer's or the consumer's place in a ring.
pub struct End {
    cursor: Cell<*const Slot>,
    /// From the clock to the stamp that it leaves. This makes every [`Role`] the same instructions.
    change: u64,
    /// The unit at the other end.
    pub peer: UnitRef,
    /// Which of the consumer's inputs the ring feeds.
    pub input: u8,
}

impl End {
    #[inline(always)]
    pub fn slot(&self) -> &Slot {
        // SAFETY: a cursor is only ever set to a slot of the `Slots` that `Slots::end` promised would outlive it.
        unsafe { &*self.cursor.get() }
    }

    /// Moves on from `slot`, which is `self.slot()`, and gives the stamp that it leaves there.
    #[inline(always)]
    pub fn pass(&self, slot: &Slot, clock: Clock) -> Stamp {
        let stamp = clock.0.wrapping_add(self.change);
        self.cursor.set(slot.next.get());
        slot.stamp.set(stamp);
        Stamp(stamp)
    }

    /// As [`End::pass`], and wakes the other end if it sleeps on this slot.
    #[inline(always)]
    pub fn pass_and_wake(&self, clock: Clock, wheel: &mut Wheel) {
        let slot = self.slot();
        let before = slot.stamp();
        let after = self.pass(slot, clock);
        if before.is_awaited() {
            wheel.wake(&self.peer, after.cycle());
        }
    }

    /// Moves on, and changes nothing.
    pub fn skip(&self) {
        self.cursor.set(self.slot().next.get());
    }

    /// Moves on, and leaves the slot for another end to fill. Its consumer sleeps on.
    #[inline(always)]
    pub fn reserve(&self) {
        let slot = self.slot();
        self.cursor.set(slot.next.get());
        slot.stamp.set(slot.stamp.get() | RESERVED);
    }

    pub fn cursor(&self) -> &Cell<*const Slot> {
        &self.cursor
    }

    pub fn change(&self) -> u64 {
        self.change
    }

    pub fn is_immediate(&self) -> bool {
        self.change.wrapping_add(AWAITED) == 0
    }

    /// The cycles from a send until its token arrives.
    pub fn delay(&self) -> u64 {
        self.change.wrapping_add(AWAITED) >> 1
    }

    pub fn has_token(&self, cycle: u64) -> bool {
        self.slot().stamp().has_token(Clock::at(cycle))
    }

    /// Once round the ring, from this end.
    #[inline]
    pub fn slots(&self) -> impl Iterator<Item = &Slot> {
        std::iter::successors(Some(self.slot()), |slot| {
            let next = slot.next.get();
            // SAFETY: as for a cursor.
            (next != self.cursor.get()).then(|| unsafe { &*next })
        })
    }

    /// The tokens ahead of a consumer, as seen in `cycle`.
    pub fn tokens(&self, cycle: u64) -> Vec<Token> {
        let token = |slot: &Slot| Token {
            value: slot.value.get(),
            arrives: slot.stamp().cycle().max(cycle),
        };
        self.slots()
            .take_while(|slot| !slot.stamp().is_empty())
            .map(token)
            .collect()
    }
}
