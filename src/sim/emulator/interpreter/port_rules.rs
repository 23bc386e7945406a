//! The firing rules of the operators with a port, which are written as those of `rules` are.
//!
//! A firing only issues an access or a call. The port does the rest.

use super::rules::NO_INPUT;
use super::visit::{Fired, FreeOutput, Mode, Visit};
use crate::base::value::{Atomic, ClusterOp, Request};
use crate::machine::operator::{MemoryKind, cluster_port, memory_port};
use crate::sim::emulator::live::ClusterCall;
use crate::sim::emulator::ports::Element;
use crate::sim::emulator::state::Access;

impl<M: Mode, const IMMEDIATES: u8> Visit<'_, M, IMMEDIATES> {
    /// The rule of a load, a store, an atomic or an announce.
    #[inline(always)]
    pub fn access(&mut self, kind: MemoryKind) -> Fired {
        use memory_port::{AFTER, BASE, EXPECTED, INDEX, LENGTH, STORED};
        let index = self.need(INDEX)?;
        let after = self.need(AFTER)?;
        let base = self.need(BASE)?;
        let length = self.need(LENGTH)?;
        let stored = if kind.writes() {
            Some(self.need(STORED)?)
        } else {
            None
        };
        let expected = if kind == MemoryKind::Atomic(Atomic::Cas) {
            Some(self.need(EXPECTED)?)
        } else {
            None
        };
        let guard = match kind.guard_input() {
            Some(input) => Some(self.need(input)?),
            None => None,
        };
        let element = Element {
            is_given_up: guard.is_some_and(|guard| guard.value == 0),
            ..Element::alone(base.value, length.value, index.value)
        };
        let access = Access {
            address: None,
            value: stored.map_or(0, |stored| stored.value),
            expected: expected.map_or(0, |expected| expected.value),
            sends_done: true,
        };
        self.issue(kind, Some(element), access)?;
        self.take(index);
        self.take(after);
        self.take(base);
        self.take(length);
        if let Some(stored) = stored {
            self.take(stored);
        }
        if let Some(expected) = expected {
            self.take(expected);
        }
        if let Some(guard) = guard {
            self.take(guard);
        }
        self.next_needs(1 << INDEX | 1 << AFTER | u8::from(kind.writes()) << STORED)
    }

    #[inline(always)]
    pub fn stream(&mut self, kind: MemoryKind) -> Fired {
        use memory_port::{AFTER, BASE, COUNT, INDEX, LENGTH, STEP};
        let registers = &self.unit.registers;
        if self.unit.active.get() {
            let element = Element::alone(
                registers.base.get(),
                registers.length.get(),
                registers.next.get(),
            );
            self.stream_one(kind, element, registers.step.get(), registers.left.get())?;
            return self.next_needs(NO_INPUT);
        }
        let index = self.need(INDEX)?;
        let after = self.need(AFTER)?;
        let base = self.need(BASE)?;
        let length = self.need(LENGTH)?;
        let step = self.need(STEP)?;
        let count = self.need(COUNT)?;
        if count.value as i64 > 0 {
            let element = Element::alone(base.value, length.value, index.value);
            self.stream_one(kind, element, step.value, count.value)?;
        } else {
            let only_done = Access {
                sends_done: true,
                ..Access::default()
            };
            self.issue(kind, None, only_done)?;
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
        self.next_needs(NO_INPUT)
    }

    /// Commits one firing of a stream that has `left` elements to go, this one included.
    #[inline(always)]
    fn stream_one(&mut self, kind: MemoryKind, element: Element, step: u64, left: u64) -> Fired {
        let stored = if kind.writes() {
            Some(self.need(memory_port::STREAM_STORED)?)
        } else {
            None
        };
        let access = Access {
            value: stored.map_or(0, |stored| stored.value),
            sends_done: left == 1,
            ..Access::default()
        };
        let element = element.in_stream(step, left, self.unit.active.get());
        self.issue(kind, Some(element), access)?;
        if let Some(stored) = stored {
            self.take(stored);
        }
        let registers = &self.unit.registers;
        registers.next.set(element.index.wrapping_add(step));
        registers.left.set(left.wrapping_sub(1));
        self.unit.active.set(left != 1);
        Some(())
    }

    /// The rule of a cluster operator.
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
        let mut outputs = [None, None];
        for output in [cluster_port::VALUE, cluster_port::DONE] {
            if self.unit.is_connected[usize::from(output)] {
                outputs[usize::from(output)] = Some(self.need_output(output)?);
            }
        }
        self.need_free_port()?;
        self.commit()?;
        inputs.into_iter().for_each(|input| self.take(input));
        outputs.into_iter().flatten().for_each(FreeOutput::reserve);
        self.shared.ports.issue(self.unit.port, Access::CALL);
        let [_after, operands @ ..] = inputs.map(|input| input.value);
        self.shared.calls.push(ClusterCall {
            cycle: self.clock.cycle(),
            node: self.unit.node,
            request: Request { op, operands },
        });
        self.next_needs(NO_INPUT)
    }

    /// Asks that the unit's port can take one more access.
    #[inline(always)]
    fn need_free_port(&mut self) -> Option<()> {
        // Nothing wakes a unit for a grant, so it polls while all its accesses wait.
        let free_at = self.shared.ports.get(self.unit.port).free_at();
        self.not_before(free_at.unwrap_or(self.clock.cycle() + 1))
    }

    /// Asks for a free port and for slots for the replies, and commits. It then checks `element`,
    /// and hands `access` to the port with that element's address. A packed store hands an
    /// access over only at the end of each group.
    #[inline(always)]
    fn issue(&mut self, kind: MemoryKind, element: Option<Element>, mut access: Access) -> Fired {
        use memory_port::{DONE, VALUE};
        let is_connected = |output: u8| self.unit.is_connected[usize::from(output)];
        let sends_value = kind.reads() && element.is_some() && is_connected(VALUE);
        let sends_done = access.sends_done && is_connected(DONE);
        let value = if sends_value {
            Some(self.need_output(VALUE)?)
        } else {
            None
        };
        let done = if sends_done {
            Some(self.need_output(DONE)?)
        } else {
            None
        };
        self.need_free_port()?;
        self.commit()?;
        if let Some(element) = element {
            let port = self.shared.ports.get(self.unit.port);
            match port.prepare(kind, element, access) {
                Ok(Some(prepared)) => access = prepared,
                Ok(None) => return Some(()),
                Err(fault) => return self.raise(fault.kind(), fault.operands()),
            }
        }
        self.shared.ports.issue(self.unit.port, access);
        if let Some(value) = value {
            value.reserve();
        }
        if let Some(done) = done {
            done.reserve();
        }
        Some(())
    }
}
