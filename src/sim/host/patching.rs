//! Gives a value to each word that a circuit leaves open, such as an argument, an array's address
//! or a kept word. The host does that at each load, so an engine sees only numbers.

use std::collections::BTreeMap;

use super::memory_layout::MemoryLayout;
use crate::base::value::{Argument, Data};
use crate::machine::graph::{Graph, Word};
use crate::sim::emulator::StorageRanges;

/// Which node of a cluster a context is.
#[derive(Clone, Copy)]
pub struct Membership {
    pub rank: u32,
    /// The number of nodes in the cluster.
    pub ranks: u32,
}

impl Membership {
    pub const ALONE: Membership = Membership { rank: 0, ranks: 1 };
}

/// All that the words of one phase may depend on.
pub struct Patcher<'a> {
    pub graph: &'a Graph,
    pub storages: &'a StorageRanges,
    pub layout: &'a MemoryLayout,
    pub membership: Membership,
    pub kept: &'a BTreeMap<u32, u64>,
}

impl Patcher<'_> {
    pub fn value_of(&self, word: Word) -> u64 {
        let storages = &self.graph.storages;
        match word {
            Word::Const(value) => value,
            Word::Argument(argument) => self.value_of_argument(argument),
            // Each scratchpad has an address space of its own.
            Word::Address(storage) if storages[storage].scratchpad => 0,
            Word::Address(storage) => self.storages[storage].start,
            Word::Capacity(storage) => {
                let range = &self.storages[storage];
                (range.end - range.start) / storages[storage].element.bytes() as u64
            }
            Word::Kept(slot) => self.kept.get(&slot).copied().unwrap_or(0),
            Word::Phase(phase) => phase.as_u32().into(),
        }
    }

    fn value_of_argument(&self, argument: Argument) -> u64 {
        match argument {
            Argument::Rank => self.membership.rank.into(),
            Argument::Ranks => self.membership.ranks.into(),
            Argument::Scalar(parameter) | Argument::Address(parameter) => {
                self.layout.arguments[parameter as usize].word()
            }
            Argument::Dimension { parameter, axis } => {
                let argument = &self.layout.arguments[parameter as usize];
                let parameters = &self.graph.signature.parameters;
                match &argument.data {
                    Data::Array(array) => parameters[parameter as usize].length_of(array, axis),
                    _ => argument.word(),
                }
            }
        }
    }
}
