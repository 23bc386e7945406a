//! The names that a `.dfg` file gave to its operators, storages and loops.

use std::fmt::Display;

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::machine::graph::types::{Loop, Node, Storage};

/// A graph holds no names, so these are kept beside it for printing it again. Whatever has no name
/// here goes by its number, as in `n3`.
#[derive(Default)]
pub struct Names {
    pub(super) nodes: SecondaryMap<Node, String>,
    pub(super) storages: SecondaryMap<Storage, String>,
    pub(super) loops: SecondaryMap<Loop, String>,
}

impl Names {
    pub(super) fn of_node(&self, node: Node) -> String {
        name_or_number(&self.nodes, node)
    }

    pub(super) fn of_storage(&self, storage: Storage) -> String {
        name_or_number(&self.storages, storage)
    }

    pub(super) fn of_loop(&self, key: Loop) -> String {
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
