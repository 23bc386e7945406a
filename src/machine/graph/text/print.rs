//! Writes a graph as `.dfg` text, which reads back to the same graph.

use std::fmt::{Display, Formatter, Result};

use cranelift_entity::{EntityRef, SecondaryMap};

use super::{Names, VERSION};
use crate::base::value::{Argument, Scalar, ScalarType};
use crate::machine::graph::{Graph, Input, Node, Output, Storage, Word};

pub struct Text<'a> {
    pub graph: &'a Graph,
    pub names: &'a Names,
}

fn name<K: EntityRef + Display>(names: &SecondaryMap<K, String>, key: K) -> String {
    if names[key].is_empty() {
        key.to_string()
    } else {
        names[key].clone()
    }
}

impl Display for Text<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let Text { graph, names } = self;
        writeln!(f, "version {VERSION}\n\n{}\n", graph.signature)?;
        graph
            .storages
            .keys()
            .try_for_each(|storage| self.write_storage(f, storage))?;
        for (this, data) in &graph.loops {
            let parent = data.parent.map_or(String::new(), |parent| {
                format!(" in {}", name(&names.loops, parent))
            });
            let trips = data
                .trips
                .map_or(String::new(), |trips| format!(" trips {trips}"));
            writeln!(f, "loop {}{parent}{trips}", name(&names.loops, this))?;
        }
        if !graph.storages.is_empty() || !graph.loops.is_empty() {
            writeln!(f)?;
        }
        graph
            .nodes
            .keys()
            .try_for_each(|node| self.write_node(f, node))
    }
}

/// A float where it is known to be one, and otherwise the word as an integer.
fn literal(word: u64, ty: Option<ScalarType>) -> String {
    match ty.filter(|ty| ty.is_float()) {
        Some(ty) if ty.float(word).is_finite() => Scalar { ty, word }.to_string(),
        None if (word as i64).unsigned_abs() < 1 << 32 => (word as i64).to_string(),
        _ => format!("{word:#x}"),
    }
}

impl Text<'_> {
    fn write_storage(&self, f: &mut Formatter<'_>, storage: Storage) -> Result {
        let data = &self.graph.storages[storage];
        let size = data
            .capacity
            .map_or(String::new(), |capacity| format!("; {capacity}"));
        let keyword = if data.scratchpad {
            "scratchpad"
        } else {
            "storage"
        };
        write!(
            f,
            "{keyword} {}: [{}{size}]",
            name(&self.names.storages, storage),
            data.element
        )?;
        let elements = data.contents.chunks_exact(data.element.bytes());
        let words: Vec<String> = elements
            .map(|bytes| literal(data.element.read(bytes), Some(data.element)))
            .collect();
        if words.is_empty() {
            writeln!(f)
        } else {
            writeln!(f, " = [{}]", words.join(", "))
        }
    }

    fn write_node(&self, f: &mut Formatter<'_>, node: Node) -> Result {
        let (data, mut inputs) = (&self.graph.nodes[node], Vec::new());
        for (port, (input, name)) in data.inputs.iter().zip(data.operator.inputs()).enumerate() {
            let word = |&word: &Word| self.word(node, port, word);
            let text = match input {
                Input::Unused => continue,
                Input::Immediate(immediate) => word(immediate),
                Input::Channel {
                    from: Some(from),
                    first,
                } if first.is_empty() => self.output(*from),
                Input::Channel { from, first } => {
                    let from = from.map_or(String::new(), |from| format!(" {}", self.output(from)));
                    format!(
                        "[{}]{from}",
                        first.iter().map(word).collect::<Vec<_>>().join(", ")
                    )
                }
            };
            inputs.push(format!("{}: {text}", name.trim_end_matches('?')));
        }
        write!(
            f,
            "{} = {}({})",
            name(&self.names.nodes, node),
            data.operator,
            inputs.join(", ")
        )?;
        if let Some(scratchpad) = data.scratchpad {
            write!(f, " on {}", name(&self.names.storages, scratchpad))?;
        }
        if let Some(inside) = data.debug.inside {
            write!(f, " in {}", name(&self.names.loops, inside))?;
        }
        if let Some(note) = &data.debug.note {
            write!(
                f,
                " \"{}\"",
                note.replace('\\', "\\\\")
                    .replace('"', "\\\"")
                    .replace('\n', "\\n")
            )?;
        }
        writeln!(f)
    }

    fn output(&self, output: Output) -> String {
        let node = name(&self.names.nodes, output.node);
        match self.graph.nodes[output.node].operator.outputs()[usize::from(output.port)] {
            "value" => node,
            port => format!("{node}.{port}"),
        }
    }

    /// A word as it is written at this input.
    pub fn word(&self, node: Node, port: usize, word: Word) -> String {
        let parameter = |position: u32| &self.graph.signature.parameters[position as usize].name;
        match word {
            Word::Const(word) => literal(word, self.graph.nodes[node].operator.input(port).ty),
            Word::Argument(Argument::Scalar(position) | Argument::Address(position)) => {
                format!("${}", parameter(position))
            }
            Word::Argument(Argument::Dimension {
                parameter: position,
                axis,
            }) => {
                format!("${}.{axis}", parameter(position))
            }
            Word::Argument(Argument::Rank) => "$node.rank".to_owned(),
            Word::Argument(Argument::Ranks) => "$node.ranks".to_owned(),
            Word::Address(storage) => format!("&{}", name(&self.names.storages, storage)),
            Word::Capacity(storage) => format!("&{}.0", name(&self.names.storages, storage)),
        }
    }
}
