//! Where an observed run's cycles went, in terms of the source. `docs/profiling.md` defines each figure.

mod limit;
mod loops;
mod network;
mod print;

use std::collections::BTreeSet;

use self::network::NetworkUse;
use super::energy;
use crate::base::source::{Position, Span};
use crate::base::value::ParameterType;
use crate::machine::config::Circuit;
use crate::machine::graph::Storage;
use crate::machine::operator::Class;
use crate::sim::host::{Context, Observation};

pub struct Profile {
    /// How many were observed.
    pub cycles: u64,
    /// In the order of the source.
    pub loops: Vec<LoopRow>,
    pub pes: [PeUse; 6],
    pub arrays: Vec<ArrayHome>,
    pub accesses: u64,
    pub misses: u64,
    pub conflicts: u64,
    pub network: Option<NetworkUse>,
    /// An estimate, by what it was spent on.
    pub energy_pj: [(&'static str, f64); 5],
}

/// One loop of the source, with all its lanes and copies.
pub struct LoopRow {
    pub position: Position,
    pub iterations: u64,
    /// Those in which it had work in hand.
    pub cycles: u64,
    /// What holds it back, in words.
    pub limit: String,
}

impl LoopRow {
    /// `None` if there was no iteration.
    pub fn cycles_per_iteration(&self) -> Option<f64> {
        (self.iterations > 0).then(|| self.cycles as f64 / self.iterations as f64)
    }
}

pub struct PeUse {
    pub class: Class,
    pub used: usize,
    pub present: usize,
}

pub struct ArrayHome {
    pub name: String,
    pub is_in_scratchpad: bool,
    /// In words.
    pub place: String,
}

/// It counts nothing if the context was not observed.
pub fn profile(context: &Context) -> Profile {
    let (circuit, nothing) = (context.circuit(), Observation::default());
    let observation = context.observation().unwrap_or(&nothing);
    Profile {
        cycles: observation.cycles,
        loops: loops::rows(circuit, observation),
        pes: pe_use(circuit),
        arrays: array_homes(circuit),
        accesses: observation.accesses,
        misses: observation.misses,
        conflicts: observation.conflicts,
        network: NetworkUse::of(context),
        energy_pj: energy::estimate(circuit, observation),
    }
}

/// An operator that was not placed counts for the class that fits it best.
fn pe_use(circuit: &Circuit) -> [PeUse; 6] {
    let (fabric, mut used, mut scratchpads) = (&circuit.fabric, [0; 6], BTreeSet::new());
    let classes = fabric.classes();
    for (node, data) in &circuit.graph.nodes {
        if data
            .scratchpad
            .is_some_and(|storage| !scratchpads.insert(storage))
        {
            continue;
        }
        let class = match (data.operator.classes()[0], circuit.elements[node].site) {
            (best @ Class::Port, _) | (best, None) => best,
            (_, Some(site)) => classes[fabric.grid.index(site.cell())],
        };
        used[class as usize] += 1;
    }
    Class::ALL.map(|class| PeUse {
        class,
        used: used[class as usize],
        present: fabric.count(class),
    })
}

fn array_homes(circuit: &Circuit) -> Vec<ArrayHome> {
    let in_memory = |name: String| ArrayHome {
        name,
        is_in_scratchpad: false,
        place: "memory".to_owned(),
    };
    let parameters = circuit.graph.signature.parameters.iter();
    let arguments =
        parameters.filter(|parameter| matches!(parameter.ty, ParameterType::Array { .. }));
    let storages = circuit.graph.storages.iter().map(|(storage, data)| {
        let kind = if data.contents.is_empty() {
            "array"
        } else {
            "table"
        };
        let size = data
            .capacity
            .map_or(String::new(), |capacity| format!("{capacity} "));
        let name = format!(
            "the {kind} of {size}`{}`{}",
            data.element,
            at_line(circuit, data.span)
        );
        match data.scratchpad {
            true => ArrayHome {
                name,
                is_in_scratchpad: true,
                place: scratchpad_place(circuit, storage),
            },
            false => in_memory(name),
        }
    });
    arguments
        .map(|parameter| in_memory(parameter.name.clone()))
        .chain(storages)
        .collect()
}

fn scratchpad_place(circuit: &Circuit, storage: Storage) -> String {
    let user = circuit
        .graph
        .nodes
        .iter()
        .find(|(_, data)| data.scratchpad == Some(storage));
    match user.and_then(|(node, _)| circuit.elements[node].site) {
        Some(site) => format!("the scratchpad at {}", site.describe(&circuit.fabric)),
        None => "a scratchpad".to_owned(),
    }
}

/// Words that follow a name. They give the file too if the loops and operators come from several.
fn at_line(circuit: &Circuit, span: Option<Span>) -> String {
    let Some(span) = span else {
        return String::new();
    };
    let Position { file, line, .. } = circuit.sources.position(span);
    let mut spans = circuit
        .graph
        .nodes
        .values()
        .filter_map(|data| data.debug.span);
    if spans.all(|other| other.file == span.file) {
        format!(" at line {line}")
    } else {
        format!(" at {file}:{line}")
    }
}
