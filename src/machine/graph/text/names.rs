//! The names that a `.dfg` file gave to its phases, operators, storages and loops.

use std::fmt::Display;

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::machine::graph::phases::Phase;
use crate::machine::graph::types::{Loop, Node, Storage};

/// What stands after `@` for the end of the run.
pub(super) const END: &str = "end";

/// A graph holds no names, so these are kept beside it for printing it again. Whatever has no name
/// here goes by its number, as in `n3`.
#[derive(Default)]
pub struct Names {
    pub(super) phases: SecondaryMap<Phase, PhaseNames>,
}

/// The name of one phase, and those that are declared in it.
#[derive(Clone, Default)]
pub(super) struct PhaseNames {
    pub own: String,
    pub nodes: SecondaryMap<Node, String>,
    pub storages: SecondaryMap<Storage, String>,
    pub loops: SecondaryMap<Loop, String>,
}

impl Names {
    pub(super) fn of_phase(&self, phase: Phase) -> String {
        if phase == Phase::END {
            END.to_owned()
        } else if self.phases[phase].own.is_empty() {
            phase.index().to_string()
        } else {
            self.phases[phase].own.clone()
        }
    }
}

impl PhaseNames {
    pub fn of_node(&self, node: Node) -> String {
        name_or_number(&self.nodes, node)
    }

    pub fn of_storage(&self, storage: Storage) -> String {
        name_or_number(&self.storages, storage)
    }

    pub fn of_loop(&self, key: Loop) -> String {
        name_or_number(&self.loops, key)
    }
}

fn name_or_number<K: EntityRef + Display>(names: &SecondaryMap<K, String>, key: K) -> String {
    if names[key].is_empty() {
        key.to_string()
    } else {
        names[key].clone()
    }
}
