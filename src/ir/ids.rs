//! The typed ids of the IR. An analysis is a side table on these ids.
//!
//! Values, instructions and regions are numbered within their function. An instruction or a region
//! keeps its id when a pass moves or edits it. A copy gets a new id, and no id is given out twice.
//! Ids say nothing about program order.

use cranelift_entity::packed_option::ReservedValue;
use cranelift_entity::{EntityRef, entity_impl};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct InstId(u32);
entity_impl!(InstId, "inst");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RegionId(u32);
entity_impl!(RegionId, "region");

impl Default for RegionId {
    /// The id of the placeholder that `std::mem::take` leaves in place of a region.
    fn default() -> RegionId {
        RegionId::reserved_value()
    }
}

/// A `For` or a `While`. It has the number of its instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct LoopId(u32);
entity_impl!(LoopId, "loop");

impl LoopId {
    pub(super) fn of(inst: InstId) -> LoopId {
        LoopId::new(inst.index())
    }

    pub fn inst(self) -> InstId {
        InstId::new(self.index())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Func(u32);
entity_impl!(Func, "f");

/// A read-only array whose elements are known at compile time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Table(u32);
entity_impl!(Table, "table");

/// Some text for the host: a part of a check's message, a format string, or a function's name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Note(u32);
entity_impl!(Note, "note");

/// An allocation. Two different roots never use the same memory at the same time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Root {
    Parameter(u32),
    Table(Table),
    /// An instruction that makes an array, named by the base that it gives.
    Fresh(Value),
    /// An instruction of another phase that makes an array. Each phase has its own numbering.
    Foreign(u32),
}

/// Gives out the ids of one function's instructions and regions.
#[derive(Clone, Debug, Default)]
pub struct IdSource {
    insts: u32,
    regions: u32,
}

impl IdSource {
    pub fn next_inst(&mut self) -> InstId {
        let id = InstId(self.insts);
        self.insts += 1;
        id
    }

    pub fn next_region(&mut self) -> RegionId {
        let id = RegionId(self.regions);
        self.regions += 1;
        id
    }
}
