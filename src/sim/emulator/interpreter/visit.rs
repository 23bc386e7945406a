//! One look at one unit in one cycle: the words in which the firing rules are written.
//!
//! A rule first asks for all that it needs, and gives up with `?` at the first thing that is missing. Only after
//! [`Visit::commit`] may it change anything.
//!
//! Invariant, while only due units are visited: a unit that can fire again is either due no later than that, or has
//! marked one slot that must change hands first. So each visit ends in at most one of the two.

use std::marker::PhantomData;

use super::Core;
use super::ring::{Clock, End, Slot, Stamp};
use super::unit::{Fan, Unit};
use crate::base::value::ExceptionKind;
use crate::machine::graph::Node;

pub trait Mode {
    const WAKES: bool = false;
    const PROBES: bool = false;
}

/// Every unit is visited in every cycle, so none needs waking.
pub struct Dense;
impl Mode for Dense {}

/// Only the units that are due are visited.
pub struct Sparse;
impl Mode for Sparse {
    const WAKES: bool = true;
}

/// Finds what a unit lacks, and changes nothing.
pub struct Probe;
impl Mode for Probe {
    const PROBES: bool = true;
}

/// What a probe finds.
#[derive(Clone, Copy, PartialEq)]
pub enum Lack {
    Nothing,
    Token {
        input: u8,
    },
    Room {
        consumer: Node,
        input: u8,
    },
    /// It will never fire again.
    Spent,
}

/// `None` if the unit did not fire.
pub type Fired = Option<()>;

/// Bit `i` of `IMMEDIATES` promises that input `i` is not a channel, which saves looking.
pub struct Visit<'a, M, const IMMEDIATES: u8> {
    pub unit: &'a Unit,
    pub core: &'a mut Core,
    pub clock: Clock,
    mode: PhantomData<M>,
}

/// A token that is there, and not yet taken.
#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub value: u64,
    input: usize,
    slot: &'a Slot,
    stamp: Stamp,
}

/// An output that has room in all its channels.
pub struct Room<'a> {
    fan: &'a Fan,
    slot: &'a Slot,
    stamp: Stamp,
}

impl Room<'_> {
    /// Holds the room for a reply. The output must be connected.
    #[inline(always)]
    pub fn reserve(self) {
        self.fan.ends().for_each(End::reserve);
    }
}

impl<'a, M: Mode, const IMMEDIATES: u8> Visit<'a, M, IMMEDIATES> {
    #[inline(always)]
    pub fn new(unit: &'a Unit, core: &'a mut Core, clock: Clock) -> Self {
        Visit {
            unit,
            core,
            clock,
            mode: PhantomData,
        }
    }

    #[inline(always)]
    pub fn need(&mut self, input: usize) -> Option<Operand<'a>> {
        let slot = self.unit.inputs[input].slot();
        let stamp = slot.stamp();
        if IMMEDIATES >> input & 1 != 0 || stamp.has_token(self.clock) {
            return Some(Operand {
                value: slot.value.get(),
                input,
                slot,
                stamp,
            });
        }
        if M::PROBES {
            self.core.lack = Lack::Token { input: input as u8 };
        } else if M::WAKES {
            self.unit.late_input.set(input as u8);
            if stamp.is_empty() {
                slot.mark_awaited()
            } else {
                self.wake_at(stamp.cycle())
            }
        }
        None
    }

    #[inline(always)]
    pub fn room(&mut self, output: usize) -> Option<Room<'a>> {
        let fan = &self.unit.outputs[output];
        let (slot, stamp) = self.free_slot(&fan.first)?;
        for end in fan.other_ends() {
            self.free_slot(end)?;
        }
        Some(Room { fan, slot, stamp })
    }

    #[inline(always)]
    fn free_slot(&mut self, end: &'a End) -> Option<(&'a Slot, Stamp)> {
        let slot = end.slot();
        let stamp = slot.stamp();
        if stamp.has_room(self.clock) {
            return Some((slot, stamp));
        }
        if M::PROBES {
            self.core.lack = Lack::Room {
                consumer: end.peer.node,
                input: end.input,
            };
        } else if M::WAKES {
            match stamp.is_empty() {
                false => slot.mark_awaited(),
                // The mark of a reserved slot is its consumer's, so its producer keeps asking.
                true if stamp.is_reserved() => self.wake_at(self.clock.cycle() + 1),
                true => self.wake_at(stamp.cycle()),
            }
        }
        None
    }

    #[inline(always)]
    pub fn not_before(&mut self, cycle: u64) -> Option<()> {
        if cycle > self.clock.cycle() {
            self.wake_at(cycle);
            return None;
        }
        Some(())
    }

    /// The unit has all that it needs.
    #[inline(always)]
    pub fn commit(&mut self) -> Option<()> {
        if M::PROBES {
            self.core.lack = Lack::Nothing;
            return None;
        }
        Some(())
    }

    #[inline(always)]
    pub fn take(&mut self, operand: Operand) {
        if IMMEDIATES >> operand.input & 1 == 0 {
            self.pass(
                &self.unit.inputs[operand.input],
                operand.slot,
                operand.stamp,
            );
        }
    }

    #[inline(always)]
    pub fn send(&mut self, room: Room, value: u64) {
        room.slot.value.set(value);
        self.pass(&room.fan.first, room.slot, room.stamp);
        for end in room.fan.other_ends() {
            let slot = end.slot();
            slot.value.set(value);
            self.pass(end, slot, slot.stamp());
        }
    }

    #[inline(always)]
    fn pass(&mut self, end: &End, slot: &Slot, before: Stamp) {
        let after = end.pass(slot, self.clock);
        if M::WAKES && before.is_awaited() {
            self.core.wheel.wake(&end.peer, after.cycle());
        }
    }

    /// Ends a firing. The next one is sure to need the inputs whose bits are set in `needed`.
    #[inline(always)]
    pub fn next_needs(&mut self, needed: u8) -> Fired {
        let needed = needed & !IMMEDIATES;
        if M::WAKES && needed == 0 {
            self.wake_at(self.clock.cycle() + 1);
        } else if M::WAKES {
            let late = self.unit.late_input.get();
            let is_choice = !needed.is_power_of_two() && needed >> late & 1 != 0;
            let slot = self.unit.inputs[if is_choice {
                usize::from(late)
            } else {
                needed.trailing_zeros() as usize
            }]
            .slot();
            let stamp = slot.stamp();
            if stamp.is_empty() {
                slot.mark_awaited()
            } else {
                self.wake_at(stamp.cycle().max(self.clock.cycle() + 1))
            }
        }
        Some(())
    }

    #[inline(always)]
    pub fn wake_at(&mut self, cycle: u64) {
        if M::WAKES {
            self.core.wheel.wake(self.unit, cycle);
        }
    }

    /// Halts the unit. It keeps its tokens, so any later visit ends here again.
    #[inline(always)]
    pub fn raise(&mut self, kind: ExceptionKind, operands: &[u64]) -> Fired {
        if !self.unit.halted.replace(true) {
            self.core
                .raise(self.unit.node, self.clock.cycle(), kind, operands);
        }
        None
    }
}
