//! The firings of memory operators, once the net has found that they can fire.
//!
//! These are the interpreter's rules `access` and `stream` from their commit on.

use super::layout::UnitLayout;
use super::workspace::Workspace;
use crate::base::value::Atomic;
use crate::machine::operator::MemoryKind;
use crate::machine::operator::memory_port::{BASE, EXPECTED, INDEX, LENGTH, STORED, STREAM_STORED};
use crate::sim::emulator::ports::Element;
use crate::sim::emulator::state::Access;

/// The host fetches the element of an access into its own cache so many accesses ahead.
const PREFETCH_DISTANCE: u8 = 6;

impl Workspace<'_> {
    /// Fires a load, a store, an atomic or an announce.
    #[inline(always)]
    pub fn issue_access(&mut self, layout: &UnitLayout, kind: MemoryKind) {
        let read = |input: usize| self.values.read(layout.operands[input]);
        let element = Element {
            is_given_up: kind.guard_input().is_some_and(|guard| read(guard) == 0),
            ..Element::alone(read(BASE), read(LENGTH), read(INDEX))
        };
        let is_cas = kind == MemoryKind::Atomic(Atomic::Cas);
        let access = Access {
            address: None,
            value: if kind.writes() { read(STORED) } else { 0 },
            expected: if is_cas { read(EXPECTED) } else { 0 },
            sends_done: true,
        };
        self.issue(layout, kind, element, access);

        // The indices of the next accesses have often been sent already. If not, this does no harm.
        let later_index =
            self.values
                .read_ahead(layout.operands[INDEX], layout.index_wrap, PREFETCH_DISTANCE);
        let port = self.shared.ports.get(layout.port);
        self.shared
            .memory
            .pages
            .prefetch(port.address_of(element.base, later_index));
    }

    /// Fires a stream for the element that its registers name. Returns how many are left after it,
    /// or `None` if it raises.
    #[inline(always)]
    pub fn issue_element(
        &mut self,
        layout: &UnitLayout,
        kind: MemoryKind,
        is_under_way: bool,
    ) -> Option<u64> {
        let registers = &layout.unit.registers;
        let index = registers.next.get();
        let step = registers.step.get();
        let left = registers.left.get();
        let element = Element::alone(registers.base.get(), registers.length.get(), index);
        let element = element.in_stream(step, left, is_under_way);
        let mut access = Access {
            sends_done: left == 1,
            ..Access::default()
        };
        if kind.writes() {
            access.value = self.values.read(layout.operands[STREAM_STORED]);
        }
        self.issue(layout, kind, element, access)?;
        registers.next.set(index.wrapping_add(step));
        registers.left.set(left.wrapping_sub(1));
        Some(left.wrapping_sub(1))
    }

    /// Makes an access of a stream wait for its grant.
    #[inline(always)]
    pub fn hand_over(&mut self, layout: &UnitLayout, access: Access) {
        if layout.has_segments {
            self.streams.add_access(layout, access, self.values);
        } else {
            self.shared.ports.issue(layout.port, access);
        }
    }

    /// Returns `None` if it raises.
    #[inline(always)]
    fn issue(
        &mut self,
        layout: &UnitLayout,
        kind: MemoryKind,
        element: Element,
        access: Access,
    ) -> Option<()> {
        let ports = &mut self.shared.ports;
        match ports.get(layout.port).prepare(kind, element, access) {
            Ok(Some(access)) if kind.is_stream() => self.hand_over(layout, access),
            Ok(Some(access)) => ports.issue(layout.port, access),
            // The port's entries are the last counter of the field.
            Ok(None) => self.net.remove_use(layout.last.block(), layout.last.bit()),
            Err(fault) => {
                self.raise(layout, fault.kind(), fault.operands());
                return None;
            }
        }
        Some(())
    }
}
