//! Finds topologies and machines by the names that users give them.

use std::path::Path;

use crate::base::source::Diagnostic;
use crate::io::data::read_text;
use crate::machine::network::{Machine, Topology};

pub fn bad_network(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("bad-network", message)
}

/// Reads a name such as `mesh:8x8`, and the edge list that a `file:PATH` in it names.
pub fn read_topology(name: &str) -> Result<Topology, Diagnostic> {
    let Some(path) = Topology::file_in(name) else {
        return name.parse::<Topology>().map_err(bad_network);
    };
    let text = read_text(Path::new(path)).map_err(|mut problem| {
        problem.message = format!("`{path}`: {}", problem.message);
        problem
    })?;
    Topology::with_file(name, &text).map_err(bad_network)
}

pub fn find_machine(name: &str) -> Result<Machine, Diagnostic> {
    Machine::named(name).map_err(bad_network)
}

/// Returns the topology that the machine has with this many nodes.
pub fn machine_topology(machine: &Machine, nodes: u32) -> Result<Topology, Diagnostic> {
    machine.topology(nodes).map_err(bad_network)
}
