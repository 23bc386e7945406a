//! The firing rule of each operator in `docs/fabric.md`. Inputs and outputs are numbered as in `Operator::inputs`
//! and `Operator::outputs`.
//!
//! Every rule is inlined into its kernels, where constant arguments fold away.

use super::port::NOT_GRANTED;
use super::visit::{Fired, Mode, Room, Visit};
use crate::base::value::{
    Atomic, Check, ClusterOp, Counting, ExceptionKind, Operation, Request, ScalarOp, ScalarType,
};
use crate::machine::operator::MemoryKind;
use crate::machine::operator::memory_port::{AFTER, BASE, DONE, INDEX, LENGTH, VALUE};
use crate::sim::emulator::state::Access;

/// The inputs of a memory operator that follow those which all of them have.
pub const WRITTEN: usize = 4;
pub const EXPECTED: usize = 5;
const STREAM_STEP: usize = 4;
const STREAM_COUNT: usize = 5;
pub const STREAM_WRITTEN: usize = 6;

impl<M: Mode, const IMMEDIATES: u8> Visit<'_, M, IMMEDIATES> {
    #[inline(always)]
    pub fn pick(&mut self) -> Fired {
        let control = self.need(0)?;
        let value = self.need(1 + usize::from(control.value != 0))?;
        let room = self.room(0)?;
        self.commit()?;
        self.take(control);
        self.take(value);
        self.send(room, value.value & self.unit.width_mask);
        self.next_needs(0b1)
    }

    #[inline(always)]
    pub fn switch(&mut self) -> Fired {
        let (control, value) = (self.need(0)?, self.need(1)?);
        let room = self.room(usize::from(control.value != 0))?;
        self.commit()?;
        self.take(control);
        self.take(value);
        self.send(room, value.value & self.unit.width_mask);
        self.next_needs(0b11)
    }

    #[inline(always)]
    pub fn select(&mut self) -> Fired {
        let (control, if_false, if_true) = (self.need(0)?, self.need(1)?, self.need(2)?);
        let room = self.room(0)?;
        self.commit()?;
        self.take(control);
        self.take(if_false);
        self.take(if_true);
        let value =
            std::hint::select_unpredictable(control.value != 0, if_true.value, if_false.value);
        self.send(room, value & self.unit.width_mask);
        self.next_needs(0b111)
    }

    #[inline(always)]
    pub fn carry(&mut self) -> Fired {
        let go = self.need(0)?;
        let value = self.need(1 + usize::from(self.unit.active.get()))?;
        let goes = go.value != 0;
        let room = self.room(usize::from(goes))?;
        self.commit()?;
        self.take(go);
        self.take(value);
        self.send(room, value.value & self.unit.width_mask);
        self.unit.active.set(goes);
        if goes {
            self.next_needs(0b101)
        } else {
            self.next_needs(0b11)
        }
    }

    #[inline(always)]
    pub fn repeat(&mut self) -> Fired {
        let (go, value) = (self.need(0)?, self.need(1)?);
        if go.value != 0 {
            let room = self.room(0)?;
            self.commit()?;
            self.take(go);
            self.send(room, value.value & self.unit.width_mask);
            return self.next_needs(0b1);
        }
        self.commit()?;
        self.take(go);
        self.take(value);
        self.unit.active.set(false);
        self.next_needs(0b10)
    }

    #[inline(always)]
    pub fn hold(&mut self) -> Fired {
        if self.unit.active.get() {
            return self.repeat();
        }
        let value = self.need(1)?;
        let room = self.room(0)?;
        self.commit()?;
        self.send(room, value.value & self.unit.width_mask);
        self.unit.active.set(true);
        self.next_needs(0b1)
    }

    /// Also `fence` and `buffer`.
    #[inline(always)]
    pub fn all(&mut self) -> Fired {
        let (value, a, b, c) = (self.need(0)?, self.need(1)?, self.need(2)?, self.need(3)?);
        let room = self.room(0)?;
        self.commit()?;
        self.take(value);
        self.take(a);
        self.take(b);
        self.take(c);
        self.send(room, value.value & self.unit.width_mask);
        self.next_needs(0b1111)
    }

    #[inline(always)]
    pub fn result(&mut self) -> Fired {
        if self.unit.active.get() {
            return None;
        }
        let value = self.need(0)?;
        self.commit()?;
        self.take(value);
        self.unit.registers.next.set(value.value);
        self.unit.active.set(true);
        Some(())
    }

    #[inline(always)]
    pub fn seq(&mut self, counting: Counting) -> Fired {
        let registers = &self.unit.registers;
        if self.unit.active.get() {
            return self.count(
                registers.next.get(),
                registers.step.get(),
                registers.left.get(),
            );
        }
        let (lo, hi, step, after) = (self.need(0)?, self.need(1)?, self.need(2)?, self.need(3)?);
        if step.value == 0 {
            self.commit()?;
            return self.raise(Check::STEP.raises, &[lo.value, hi.value, step.value]);
        }
        self.count(
            lo.value,
            step.value,
            counting.trips(lo.value, hi.value, step.value),
        )?;
        registers.step.set(step.value);
        self.take(lo);
        self.take(hi);
        self.take(step);
        self.take(after);
        Some(())
    }

    #[inline(always)]
    fn count(&mut self, next: u64, step: u64, left: u64) -> Fired {
        let go = self.room(1)?;
        if left == 0 {
            self.commit()?;
            self.send(go, 0);
            self.unit.active.set(false);
        } else {
            let counter = self.room(0)?;
            self.commit()?;
            self.send(counter, next);
            self.send(go, 1);
            self.unit.registers.next.set(next.wrapping_add(step));
            self.unit.registers.left.set(left - 1);
            self.unit.active.set(true);
        }
        self.next_needs(0)
    }

    #[inline(always)]
    pub fn stride(&mut self, ty: ScalarType) -> Fired {
        let (go, registers) = (self.need(0)?, &self.unit.registers);
        let start = if self.unit.active.get() {
            None
        } else {
            Some((self.need(1)?, self.need(2)?))
        };
        let room = if go.value != 0 {
            Some(self.room(0)?)
        } else {
            None
        };
        self.commit()?;
        self.take(go);
        if let Some((first, step)) = start {
            registers.next.set(first.value);
            registers.step.set(step.value);
            self.take(first);
            self.take(step);
        }
        if let Some(room) = room {
            let value = registers.next.get();
            self.send(room, value);
            registers
                .next
                .set(combine(Operation::Add.on(ty), value, registers.step.get()));
        }
        self.unit.active.set(go.value != 0);
        self.next_needs(0b1)
    }

    #[inline(always)]
    pub fn reduce(&mut self, op: ScalarOp) -> Fired {
        let (go, registers) = (self.need(0)?, &self.unit.registers);
        self.not_before(registers.free_at.get())?;
        let first = if self.unit.active.get() {
            None
        } else {
            Some(self.need(1)?)
        };
        let accumulator = first.map_or(registers.next.get(), |first| first.value);
        if go.value != 0 {
            let value = self.need(2)?;
            self.commit()?;
            self.take(value);
            registers.next.set(combine(op, accumulator, value.value));
        } else {
            let room = self.room(0)?;
            self.commit()?;
            self.send(room, accumulator);
        }
        self.take(go);
        if let Some(first) = first {
            self.take(first);
        }
        self.unit.active.set(go.value != 0);
        let free_at = self.clock.cycle() + self.unit.latency;
        registers.free_at.set(free_at);
        self.wake_at(free_at);
        Some(())
    }

    /// The inputs past the operation's arity are immediates.
    #[inline(always)]
    pub fn arithmetic(&mut self, op: ScalarOp) -> Fired {
        let (a, b, c) = (self.need(0)?, self.need(1)?, self.need(2)?);
        let room = self.room(0)?;
        self.commit()?;
        match op.apply(a.value, b.value, c.value) {
            Ok(value) => {
                self.take(a);
                self.take(b);
                self.take(c);
                self.send(room, value);
                self.next_needs(0b111)
            }
            Err(kind) => self.raise(kind, &[a.value, b.value][..op.operation.arity()]),
        }
    }

    #[inline(always)]
    pub fn check(&mut self, check: Check) -> Fired {
        let (value, limit) = (self.need(0)?, self.need(1)?);
        let room = self.room(0)?;
        self.commit()?;
        if !check.test.holds(value.value, limit.value) {
            return self.raise(check.raises, &[value.value, limit.value]);
        }
        self.take(value);
        self.take(limit);
        self.send(room, value.value & self.unit.width_mask);
        self.next_needs(0b11)
    }

    /// A load, a store or an atomic.
    #[inline(always)]
    pub fn access(&mut self, kind: MemoryKind) -> Fired {
        let (index, after) = (self.need(INDEX)?, self.need(AFTER)?);
        let (base, length) = (self.need(BASE)?, self.need(LENGTH)?);
        let written = if kind.writes() {
            Some(self.need(WRITTEN)?)
        } else {
            None
        };
        let expected = if kind == MemoryKind::Atomic(Atomic::Cas) {
            Some(self.need(EXPECTED)?)
        } else {
            None
        };
        let (value, expected_value) = (
            written.map_or(0, |it| it.value),
            expected.map_or(0, |it| it.value),
        );
        let element = Element {
            base: base.value,
            length: length.value,
            index: index.value,
        };
        self.issue(
            kind,
            Some(element),
            Access {
                address: None,
                value,
                expected: expected_value,
                sends_done: true,
            },
        )?;
        self.take(index);
        self.take(after);
        self.take(base);
        self.take(length);
        if let Some(written) = written {
            self.take(written);
        }
        if let Some(expected) = expected {
            self.take(expected);
        }
        self.next_needs(1 << INDEX | 1 << AFTER | u8::from(kind.writes()) << WRITTEN)
    }

    #[inline(always)]
    pub fn stream(&mut self, kind: MemoryKind) -> Fired {
        let registers = &self.unit.registers;
        if self.unit.active.get() {
            let element = Element {
                base: registers.base.get(),
                length: registers.length.get(),
                index: registers.next.get(),
            };
            self.stream_one(kind, element, registers.step.get(), registers.left.get())?;
            return self.next_needs(0);
        }
        let (index, after, base, length) = (
            self.need(INDEX)?,
            self.need(AFTER)?,
            self.need(BASE)?,
            self.need(LENGTH)?,
        );
        let (step, count) = (self.need(STREAM_STEP)?, self.need(STREAM_COUNT)?);
        if count.value as i64 > 0 {
            let element = Element {
                base: base.value,
                length: length.value,
                index: index.value,
            };
            self.stream_one(kind, element, step.value, count.value)?;
        } else {
            self.issue(
                kind,
                None,
                Access {
                    sends_done: true,
                    ..Access::default()
                },
            )?;
        }
        registers.base.set(base.value);
        registers.length.set(length.value);
        registers.step.set(step.value);
        self.take(index);
        self.take(after);
        self.take(base);
        self.take(length);
        self.take(step);
        self.take(count);
        self.next_needs(0)
    }

    #[inline(always)]
    fn stream_one(&mut self, kind: MemoryKind, element: Element, step: u64, left: u64) -> Fired {
        let written = if kind.writes() {
            Some(self.need(STREAM_WRITTEN)?)
        } else {
            None
        };
        let value = written.map_or(0, |written| written.value);
        self.issue(
            kind,
            Some(element),
            Access {
                value,
                sends_done: left == 1,
                ..Access::default()
            },
        )?;
        if let Some(written) = written {
            self.take(written);
        }
        self.unit
            .registers
            .next
            .set(element.index.wrapping_add(step));
        self.unit.registers.left.set(left.wrapping_sub(1));
        self.unit.active.set(left != 1);
        Some(())
    }

    #[inline(always)]
    fn port_is_free(&mut self) -> Option<()> {
        let free_at = self.core.ports.get(self.unit.port).free_at();
        self.not_before(if free_at == NOT_GRANTED {
            self.clock.cycle() + 1
        } else {
            free_at
        })
    }

    pub fn call(&mut self, op: ClusterOp) -> Fired {
        let inputs = [
            self.need(0)?,
            self.need(1)?,
            self.need(2)?,
            self.need(3)?,
            self.need(4)?,
            self.need(5)?,
            self.need(6)?,
        ];
        let mut rooms = [None, None];
        for output in (0..rooms.len()).filter(|&output| self.unit.is_connected[output]) {
            rooms[output] = Some(self.room(output)?);
        }
        self.port_is_free()?;
        self.commit()?;
        inputs.into_iter().for_each(|input| self.take(input));
        rooms.into_iter().flatten().for_each(Room::reserve);
        self.core.ports.issue(self.unit.port, Access::CALL);
        let request = Request {
            op,
            operands: std::array::from_fn(|operand| inputs[1 + operand].value),
        };
        self.core
            .calls
            .push((self.clock.cycle(), self.unit.node, request));
        self.next_needs(0)
    }

    /// Hands `access` to the unit's port with the address of `element`, if there is room for it and its replies.
    #[inline(always)]
    fn issue(&mut self, kind: MemoryKind, element: Option<Element>, mut access: Access) -> Fired {
        let is_connected = |output: u8| self.unit.is_connected[usize::from(output)];
        let sends_value = kind.reads() && element.is_some() && is_connected(VALUE);
        let sends_done = access.sends_done && is_connected(DONE);
        let value = if sends_value {
            Some(self.room(usize::from(VALUE))?)
        } else {
            None
        };
        let done = if sends_done {
            Some(self.room(usize::from(DONE))?)
        } else {
            None
        };
        self.port_is_free()?;
        self.commit()?;
        if let Some(Element {
            base,
            length,
            index,
        }) = element
        {
            let port = self.core.ports.get(self.unit.port);
            if !Check::INDEX.test.holds(index, length) && port.checks_index {
                return self.raise(Check::INDEX.raises, &[index, length]);
            }
            match port.locate(base, index) {
                Ok(address) => access.address = Some(address),
                Err(address) => return self.raise(ExceptionKind::MemoryFault, &[address]),
            }
        }
        self.core.ports.issue(self.unit.port, access);
        if let Some(room) = value {
            room.reserve();
        }
        if let Some(room) = done {
            room.reserve();
        }
        Some(())
    }
}

#[derive(Clone, Copy)]
struct Element {
    base: u64,
    length: u64,
    index: u64,
}

/// `graph::verify` lets only operations that cannot raise come here.
#[inline(always)]
fn combine(op: ScalarOp, a: u64, b: u64) -> u64 {
    op.apply(a, b, 0).unwrap_or(0)
}
