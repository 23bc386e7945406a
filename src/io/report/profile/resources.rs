//! Counts the PEs that a circuit uses, and says where its arrays are. Neither depends on the run.

use super::wording::at_line;
use crate::base::value::ParameterType;
use crate::io::report::cost::sites_in_use;
use crate::machine::config::{Circuit, Executable};
use crate::machine::graph::Storage;
use crate::machine::operator::Class;

/// How many sites of one class the circuit uses, and how many the fabric has.
#[derive(Clone)]
pub struct PeUse {
    pub class: Class,
    pub used: usize,
    pub present: usize,
}

/// Where one array is kept.
pub struct ArrayHome {
    pub name: String,
    pub is_in_scratchpad: bool,
    /// Words such as "memory" or "a scratchpad".
    pub place: String,
}

pub fn pe_use(circuit: &Circuit) -> Vec<PeUse> {
    let used = sites_in_use(circuit);
    let use_of = |class: Class| PeUse {
        class,
        used: used[class as usize],
        present: circuit.fabric.count(class),
    };
    Class::ALL.into_iter().map(use_of).collect()
}

/// Returns, for each class, the most sites that any one phase uses.
pub fn most_pes<'a>(mut phases: impl Iterator<Item = &'a [PeUse]>) -> Vec<PeUse> {
    let mut most = phases.next().unwrap_or_default().to_vec();
    for phase in phases {
        for (most, own) in most.iter_mut().zip(phase) {
            most.used = most.used.max(own.used);
        }
    }
    most
}

/// Lists the array arguments, which are always in memory, and then each phase's own arrays.
pub fn array_homes(executable: &Executable) -> Vec<ArrayHome> {
    let in_memory = |name: String| ArrayHome {
        name,
        is_in_scratchpad: false,
        place: "memory".to_owned(),
    };
    let mut homes = Vec::new();
    for parameter in &executable.first().graph.signature.parameters {
        if matches!(parameter.ty, ParameterType::Array { .. }) {
            homes.push(in_memory(parameter.name.clone()));
        }
    }
    for (number, circuit) in executable.circuits().enumerate() {
        for (storage, data) in &circuit.graph.storages {
            let name = storage_name(circuit, storage);
            if !data.scratchpad {
                homes.push(in_memory(name));
                continue;
            }
            let mut place = scratchpad_place(circuit, storage);
            if executable.is_phased() {
                place += &format!(", in phase {number}");
            }
            homes.push(ArrayHome {
                name,
                is_in_scratchpad: true,
                place,
            });
        }
    }
    homes
}

/// Returns words such as "the table of 4 `i64` at line 1". A storage has no name of its own.
fn storage_name(circuit: &Circuit, storage: Storage) -> String {
    if circuit.graph.heap() == Some(storage) {
        return "the heap of fresh arrays".to_owned();
    }
    if circuit.graph.is_log(storage) {
        return "the log of printed values".to_owned();
    }
    let data = &circuit.graph.storages[storage];
    let kind = if data.contents.is_empty() {
        "array"
    } else {
        "table"
    };
    let element = data.element;
    let place = at_line(circuit, data.span);
    match data.capacity {
        Some(capacity) => format!("the {kind} of {capacity} `{element}`{place}"),
        None => format!("the {kind} of `{element}`{place}"),
    }
}

fn scratchpad_place(circuit: &Circuit, storage: Storage) -> String {
    let nodes = &circuit.graph.nodes;
    let user = nodes
        .keys()
        .find(|&node| nodes[node].scratchpad == Some(storage));
    match user.and_then(|node| circuit.elements[node].site) {
        Some(site) => format!("the scratchpad at {}", site.describe(&circuit.fabric)),
        None => "a scratchpad".to_owned(),
    }
}
