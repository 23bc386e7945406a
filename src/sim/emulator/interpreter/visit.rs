//! A *visit* tries to fire one unit in one cycle. This module has the steps in which the firing
//! rules are written.
//!
//! A rule first asks for all that it needs, and gives up with `?` at the first thing that is
//! missing. It may change something only after [`Visit::commit`]. The [`Mode`] decides what else
//! each step does, so one rule serves the dense schedule, the sparse schedule and probes.
//!
//! Invariant, under the sparse schedule: a unit that can fire again is either on the wheel for that
//! cycle or an earlier one, or has marked one slot as awaited. Whoever fills or frees that slot
//! puts the unit on the wheel. So every visit ends by doing at most one of these two things.

use std::marker::PhantomData;

use crate::base::value::ExceptionKind;
use crate::machine::graph::Sink;
use crate::sim::emulator::live::{Clock, End, Fanout, Readiness, Shared, Slot, Stamp, Unit};

pub trait Mode {
    /// Whether a visit keeps the timing wheel up to date.
    const WAKES: bool = false;
    /// Whether a visit only reports the unit's readiness, and does not fire it.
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

/// Finds what a unit lacks, and changes nothing but `Shared::readiness`.
pub struct Probe;
impl Mode for Probe {
    const PROBES: bool = true;
}

/// `Some` if the unit fired. It is an `Option` so that a rule can give up with `?`.
pub type Fired = Option<()>;

/// Bit `i` of `IMMEDIATES` promises that input `i` is not a channel. Such an input is neither
/// tested nor taken.
pub struct Visit<'a, M, const IMMEDIATES: u8> {
    pub unit: &'a Unit,
    pub shared: &'a mut Shared,
    pub clock: Clock,
    mode: PhantomData<M>,
}

/// A token that has arrived and is not yet taken.
#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub value: u64,
    input: usize,
    slot: &'a Slot,
    stamp: Stamp,
}

/// Proof that every channel of an output has a free slot.
pub struct FreeOutput<'a> {
    fanout: &'a Fanout,
    /// The slot of the first channel, and its stamp. Keeping them saves loading them again.
    slot: &'a Slot,
    stamp: Stamp,
}

impl FreeOutput<'_> {
    /// Holds the free slots for a reply. The output must be connected.
    #[inline(always)]
    pub fn reserve(self) {
        self.fanout.ends().for_each(End::reserve);
    }
}

impl<'a, M: Mode, const IMMEDIATES: u8> Visit<'a, M, IMMEDIATES> {
    #[inline(always)]
    pub fn new(unit: &'a Unit, shared: &'a mut Shared, clock: Clock) -> Self {
        Visit {
            unit,
            shared,
            clock,
            mode: PhantomData,
        }
    }

    /// Asks for a token at an input.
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
            self.shared.readiness = Readiness::NeedsToken(Sink {
                node: self.unit.node,
                port: input as u8,
            });
        } else if M::WAKES {
            self.unit.late_input.set(input as u8);
            if stamp.is_empty() {
                slot.mark_awaited();
            } else {
                self.wake_at(stamp.cycle());
            }
        }
        None
    }

    /// Asks for a free slot in every channel of an output.
    #[inline(always)]
    pub fn need_output(&mut self, output: u8) -> Option<FreeOutput<'a>> {
        let fanout = &self.unit.outputs[usize::from(output)];
        let (slot, stamp) = self.need_free_slot(&fanout.first)?;
        for end in fanout.other_ends() {
            self.need_free_slot(end)?;
        }
        Some(FreeOutput {
            fanout,
            slot,
            stamp,
        })
    }

    #[inline(always)]
    fn need_free_slot(&mut self, end: &'a End) -> Option<(&'a Slot, Stamp)> {
        let slot = end.slot();
        let stamp = slot.stamp();
        if stamp.is_free(self.clock) {
            return Some((slot, stamp));
        }
        if M::PROBES {
            self.shared.readiness = Readiness::NeedsFreeSlot(Sink {
                node: end.peer.node,
                port: end.input,
            });
        } else if M::WAKES {
            if !stamp.is_empty() {
                slot.mark_awaited();
            } else if stamp.is_reserved() {
                // Only the consumer may mark a reserved slot, so the producer polls it.
                self.wake_at(self.clock.cycle() + 1);
            } else {
                self.wake_at(stamp.cycle());
            }
        }
        None
    }

    /// Asks that `cycle` has come.
    #[inline(always)]
    pub fn not_before(&mut self, cycle: u64) -> Option<()> {
        if cycle > self.clock.cycle() {
            self.wake_at(cycle);
            return None;
        }
        Some(())
    }

    /// Declares that the unit has all that it needs. A probe ends here.
    #[inline(always)]
    pub fn commit(&mut self) -> Option<()> {
        if M::PROBES {
            self.shared.readiness = Readiness::Ready;
            return None;
        }
        Some(())
    }

    #[inline(always)]
    pub fn take(&mut self, operand: Operand) {
        if IMMEDIATES >> operand.input & 1 == 0 {
            let end = &self.unit.inputs[operand.input];
            self.pass(end, operand.slot, operand.stamp);
        }
    }

    #[inline(always)]
    pub fn send(&mut self, output: FreeOutput, value: u64) {
        output.slot.value.set(value);
        self.pass(&output.fanout.first, output.slot, output.stamp);
        for end in output.fanout.other_ends() {
            let slot = end.slot();
            slot.value.set(value);
            self.pass(end, slot, slot.stamp());
        }
    }

    /// Sends a value that came from an input, cut to the width of the output.
    #[inline(always)]
    pub fn forward(&mut self, output: FreeOutput, value: u64) {
        self.send(output, value & self.unit.width_mask);
    }

    #[inline(always)]
    fn pass(&mut self, end: &End, slot: &Slot, before: Stamp) {
        let after = end.pass(slot, self.clock);
        if M::WAKES && before.is_awaited() {
            self.shared.wheel.wake(&end.peer, after.cycle());
        }
    }

    /// Ends a firing, and schedules the next visit.
    ///
    /// The next firing is sure to need the inputs whose bits are set in `needed`, so the unit can
    /// sleep on any one of them. It picks the one that came late last time, to be woken in vain
    /// less often.
    #[inline(always)]
    pub fn next_needs(&mut self, needed: u8) -> Fired {
        if !M::WAKES {
            return Some(());
        }
        let needed = needed & !IMMEDIATES;
        if needed == 0 {
            self.wake_at(self.clock.cycle() + 1);
            return Some(());
        }
        let late = self.unit.late_input.get();
        let has_choice = !needed.is_power_of_two();
        let input = if has_choice && needed >> late & 1 != 0 {
            usize::from(late)
        } else {
            needed.trailing_zeros() as usize
        };
        let slot = self.unit.inputs[input].slot();
        let stamp = slot.stamp();
        if stamp.is_empty() {
            slot.mark_awaited();
        } else {
            self.wake_at(stamp.cycle().max(self.clock.cycle() + 1));
        }
        Some(())
    }

    #[inline(always)]
    pub fn wake_at(&mut self, cycle: u64) {
        if M::WAKES {
            self.shared.wheel.wake(self.unit, cycle);
        }
    }

    /// Halts the unit with a fault. The unit keeps its tokens, so any later visit ends here again,
    /// and only the first is recorded.
    #[inline(always)]
    pub fn raise(&mut self, kind: ExceptionKind, operands: &[u64]) -> Fired {
        if !self.unit.halted.replace(true) {
            let cycle = self.clock.cycle();
            self.shared.raise(self.unit.node, cycle, kind, operands);
        }
        None
    }
}
