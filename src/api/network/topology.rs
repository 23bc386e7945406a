//! Finds topologies and machines by the names that users give them.

use std::path::Path;

use crate::base::source::Diagnostic;
use crate::io::data::read_text;
use crate::machine::network::{Machine, Topology};

pub fn bad_network(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("bad-network", message)
}

/// Reads a name such as `mesh:8x8`, or the edge list that `file:PATH` names.
pub fn read_topology(name: &str) -> Result<Topology, Diagnostic> {
    let Some(path) = name.strip_prefix("file:") else {
        return name.parse::<Topology>().map_err(bad_network);
    };
    let in_file = |problem: &str| format!("`{path}`: {problem}");
    let text = read_text(Path::new(path)).map_err(|mut problem| {
        problem.message = in_file(&problem.message);
        problem
    })?;
    Topology::from_edge_list(&text).map_err(|problem| bad_network(in_file(&problem)))
}

pub fn find_machine(name: &str) -> Result<Machine, Diagnostic> {
    Machine::named(name).map_err(bad_network)
}

/// Returns the topology that the machine has with this many nodes.
pub fn machine_topology(machine: &Machine, nodes: u32) -> Result<Topology, Diagnostic> {
    machine.topology(nodes).map_err(bad_network)
}
