//! Turns the operands of a memory operator's firing into an access, or into a fault.

use super::packer::StreamPosition;
use super::port::Port;
use crate::base::value::{Check, ExceptionKind};
use crate::machine::operator::MemoryKind;
use crate::sim::emulator::state::Access;

/// The element `index` of the array at `base`, which has `length` elements.
#[derive(Clone, Copy)]
pub struct Element {
    pub base: u64,
    pub length: u64,
    pub index: u64,
    /// How many consecutive elements the operator is to access from here on, this one included.
    pub consecutive: u64,
    /// Whether the operator's last firing was for the element before it in the array.
    pub follows_neighbour: bool,
    /// Whether the operator's guard is false.
    pub is_given_up: bool,
}

impl Element {
    #[inline(always)]
    pub fn alone(base: u64, length: u64, index: u64) -> Element {
        Element {
            base,
            length,
            index,
            consecutive: 1,
            follows_neighbour: false,
            is_given_up: false,
        }
    }

    /// Makes it the first of `left` elements of a stream. `is_under_way` says whether the stream
    /// has issued an element before it.
    #[inline(always)]
    pub fn in_stream(self, step: u64, left: u64, is_under_way: bool) -> Element {
        Element {
            consecutive: if step == 1 { left } else { 1 },
            follows_neighbour: step == 1 && is_under_way,
            ..self
        }
    }
}

#[derive(Clone, Copy)]
pub enum AccessFault {
    /// The index and the length.
    OutOfBounds([u64; 2]),
    /// The address, which is outside the port's address space or is not aligned.
    BadAddress(u64),
}

impl AccessFault {
    pub fn kind(self) -> ExceptionKind {
        match self {
            AccessFault::OutOfBounds(_) => Check::INDEX.raises,
            AccessFault::BadAddress(_) => ExceptionKind::MemoryFault,
        }
    }

    pub fn operands(&self) -> &[u64] {
        match self {
            AccessFault::OutOfBounds(operands) => operands,
            AccessFault::BadAddress(address) => std::slice::from_ref(address),
        }
    }
}

impl Port {
    /// Checks `element`, and returns `access` with that element's address. A packed store returns
    /// an access only at the end of each group.
    #[inline(always)]
    pub fn prepare(
        &self,
        kind: MemoryKind,
        element: Element,
        mut access: Access,
    ) -> Result<Option<Access>, AccessFault> {
        let address = self.locate(kind, element)?;
        access.address = Some(address);
        if !kind.is_packed() || address == Access::SKIPPED {
            return Ok(Some(access));
        }
        let position = self.stream_position(element, address);
        Ok(if kind.reads() {
            Some(self.packer.pack_load(position, access))
        } else {
            self.packer.pack_store(position, access)
        })
    }

    /// Returns a number below which every index of an array passes the checks.
    pub fn elements_in_bounds(&self, base: u64, length: u64) -> u64 {
        if base & (self.element_bytes - 1) != 0 {
            return 0;
        }
        let in_space = self.size.saturating_sub(base) >> self.element_bytes.trailing_zeros();
        if self.checks_index {
            in_space.min(length)
        } else {
            in_space
        }
    }

    /// Returns where in the pages an element lies, if it passes the checks.
    #[inline(always)]
    pub fn address_of(&self, base: u64, index: u64) -> u64 {
        let offset = index.wrapping_mul(self.element_bytes);
        self.origin.wrapping_add(base).wrapping_add(offset)
    }

    /// Returns an element's address in the pages, or [`Access::SKIPPED`].
    #[inline(always)]
    fn locate(&self, kind: MemoryKind, element: Element) -> Result<u64, AccessFault> {
        let is_announce = matches!(kind, MemoryKind::Announce(_));
        let is_out_of_bounds = self.checks_index & (element.index >= element.length);
        let offset = element.index.wrapping_mul(self.element_bytes);
        let address = element.base.wrapping_add(offset);
        let is_bad = (address >= self.size) | (address & (self.element_bytes - 1) != 0);
        if is_out_of_bounds | is_bad {
            std::hint::cold_path();
            return if element.is_given_up || is_announce || (is_out_of_bounds && kind.is_quiet()) {
                Ok(Access::SKIPPED)
            } else if is_out_of_bounds {
                Err(AccessFault::OutOfBounds([element.index, element.length]))
            } else {
                Err(AccessFault::BadAddress(address))
            };
        }
        let in_pages = self.origin + address;
        Ok(std::hint::select_unpredictable(
            element.is_given_up,
            Access::SKIPPED,
            in_pages,
        ))
    }

    /// Cuts the consecutive elements around `element` down to those that are in bounds.
    #[inline(always)]
    fn stream_position(&self, element: Element, address: u64) -> StreamPosition {
        let in_space = (self.origin + self.size - address) >> self.element_bytes.trailing_zeros();
        let mut position = StreamPosition {
            address,
            follows_neighbour: element.follows_neighbour,
            consecutive: element.consecutive.min(in_space),
        };
        if self.checks_index {
            position.follows_neighbour &= element.index != 0;
            position.consecutive = position.consecutive.min(element.length - element.index);
        }
        position
    }
}
