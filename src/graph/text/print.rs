//! Writes a graph as `.dfg` text.

use std::fmt::{Display, Formatter, Result};

use crate::graph::{Graph, Input, Node, Output, Storage, StorageData, Word};
use crate::operator::{Operator, memory_port};
use crate::value::{Argument, Scalar, ScalarType};

impl Display for Graph {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        writeln!(f, "version {}\n\n{}\n", super::VERSION, self.signature)?;
        for (storage, data) in &self.storages {
            write_storage(f, storage, data)?;
        }
        for (this, data) in &self.loops {
            let parent = data.parent.map_or(String::new(), |parent| format!(" in {parent}"));
            writeln!(f, "loop {this}{parent}{}", data.trips.map_or(String::new(), |trips| format!(" trips {trips}")))?;
        }
        if !self.storages.is_empty() || !self.loops.is_empty() {
            writeln!(f)?;
        }
        self.nodes.keys().try_for_each(|node| self.write_node(f, node))
    }
}

fn write_storage(f: &mut Formatter<'_>, storage: Storage, data: &StorageData) -> Result {
    let size = data.capacity.map_or(String::new(), |capacity| format!("; {capacity}"));
    write!(f, "{} {storage}: [{}{size}]", if data.scratchpad { "scratchpad" } else { "storage" }, data.element)?;
    let elements = data.contents.chunks_exact(data.element.bytes());
    let words: Vec<String> = elements.map(|bytes| literal(data.element.read(bytes), Some(data.element))).collect();
    if words.is_empty() { writeln!(f) } else { writeln!(f, " = [{}]", words.join(", ")) }
}

/// A float where it is known to be one, and otherwise the word as an integer.
fn literal(word: u64, ty: Option<ScalarType>) -> String {
    match ty.filter(|ty| ty.is_float() && ty.wrap(word) == word && ty.float(word).is_finite()) {
        Some(ScalarType::F32) => format!("{}f32", Scalar { ty: ScalarType::F32, word }),
        Some(ty) => Scalar { ty, word }.to_string(),
        None if (word as i64).unsigned_abs() < 1 << 32 => (word as i64).to_string(),
        None => format!("{word:#x}"),
    }
}

impl Graph {
    fn write_node(&self, f: &mut Formatter<'_>, node: Node) -> Result {
        let data = &self.nodes[node];
        let mut inputs = Vec::new();
        for (port, (input, name)) in data.inputs.iter().zip(data.operator.inputs()).enumerate() {
            let word = |&word: &Word| self.word_text(node, port, word);
            let text = match input {
                Input::Unused => continue,
                Input::Immediate(immediate) => word(immediate),
                Input::Channel { from: Some(from), first } if first.is_empty() => self.output_text(*from),
                Input::Channel { from, first } => {
                    let from = from.map_or(String::new(), |from| format!(" {}", self.output_text(from)));
                    format!("[{}]{from}", first.iter().map(word).collect::<Vec<_>>().join(", "))
                }
            };
            inputs.push(format!("{}: {text}", name.trim_end_matches('?')));
        }
        write!(f, "{node} = {}({})", data.operator, inputs.join(", "))?;
        if let Some(scratchpad) = data.scratchpad {
            write!(f, " on {scratchpad}")?;
        }
        if let Some(inside) = data.debug.inside {
            write!(f, " in {inside}")?;
        }
        if let Some(note) = &data.debug.note {
            write!(f, " \"{}\"", note.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))?;
        }
        writeln!(f)
    }

    fn output_text(&self, output: Output) -> String {
        match self.nodes[output.node].operator.outputs()[usize::from(output.port)] {
            "value" => output.node.to_string(),
            port => format!("{}.{port}", output.node),
        }
    }

    /// A word as it is written at this input.
    pub(in crate::graph) fn word_text(&self, node: Node, port: usize, word: Word) -> String {
        let parameter = |position: u32| &self.signature.parameters[position as usize].name;
        match word {
            Word::Const(word) => literal(
                word,
                match self.nodes[node].operator {
                    Operator::Arithmetic(op) => Some(op.ty),
                    Operator::Reduce(op) if port > 0 => Some(op.ty),
                    Operator::Memory(memory)
                        if port > memory_port::INDEX + 2 * usize::from(memory.kind.is_stream()) =>
                    {
                        Some(memory.element)
                    }
                    _ => None,
                },
            ),
            Word::Argument(Argument::Scalar(position) | Argument::Address(position)) => {
                format!("${}", parameter(position))
            }
            Word::Argument(Argument::Dimension { parameter: position, axis }) => {
                format!("${}.{axis}", parameter(position))
            }
            Word::Address(storage) => format!("&{storage}"),
            Word::Capacity(storage) => format!("&{storage}.0"),
        }
    }
}
