//! Writes a program as `.dfg` text, which reads back to the same graphs but for their source spans.

use std::fmt::{Display, Formatter, Result};

use super::heading::{FIRST_VERSION, version_needed};
use super::literal::{quote, write_literal};
use super::names::{Names, PhaseNames};
use crate::base::value::{Argument, ScalarType};
use crate::machine::graph::phases::{Phase, Phases};
use crate::machine::graph::types::{Graph, Input, Loop, Node, Output, Storage, Word};

/// Displays a program, which must have passed `verify_phases`, as a whole `.dfg` file.
pub struct Text<'a> {
    pub phases: &'a Phases<Graph>,
    pub names: &'a Names,
}

impl Display for Text<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let version = version_needed(self.phases);
        let signature = &self.phases[Phase::FIRST].signature;
        writeln!(f, "version {version}\n\n{signature}")?;
        for (phase, graph) in self.phases {
            writeln!(f)?;
            if version > FIRST_VERSION {
                writeln!(f, "phase {}", self.names.of_phase(phase))?;
            }
            PhaseText::new(graph, phase, self.names).fmt(f)?;
        }
        Ok(())
    }
}

/// Displays the storages, loops and operators of one phase.
pub struct PhaseText<'a> {
    graph: &'a Graph,
    names: &'a PhaseNames,
    program_names: &'a Names,
}

impl Display for PhaseText<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let graph = self.graph;
        for storage in graph.storages.keys() {
            self.write_storage(f, storage)?;
        }
        for key in graph.loops.keys() {
            self.write_loop(f, key)?;
        }
        if !graph.storages.is_empty() || !graph.loops.is_empty() {
            writeln!(f)?;
        }
        for node in graph.nodes.keys() {
            self.write_node(f, node)?;
        }
        Ok(())
    }
}

impl<'a> PhaseText<'a> {
    pub fn new(graph: &'a Graph, phase: Phase, program_names: &'a Names) -> PhaseText<'a> {
        PhaseText {
            graph,
            names: &program_names.phases[phase],
            program_names,
        }
    }

    fn write_storage(&self, f: &mut Formatter<'_>, storage: Storage) -> Result {
        let data = &self.graph.storages[storage];
        let element = data.element;
        let keyword = if data.scratchpad {
            "scratchpad"
        } else {
            "storage"
        };
        write!(f, "{keyword} {}: ", self.names.of_storage(storage))?;
        match data.capacity {
            Some(capacity) => write!(f, "[{element}; {capacity}]")?,
            None => write!(f, "[{element}]")?,
        }
        let words: Vec<String> = data
            .contents
            .chunks_exact(element.bytes())
            .map(|bytes| write_literal(element.read(bytes), Some(element)))
            .collect();
        if !words.is_empty() {
            write!(f, " = [{}]", words.join(", "))?;
        }
        writeln!(f)
    }

    fn write_loop(&self, f: &mut Formatter<'_>, key: Loop) -> Result {
        let data = &self.graph.loops[key];
        write!(f, "loop {}", self.names.of_loop(key))?;
        if let Some(parent) = data.parent {
            write!(f, " in {}", self.names.of_loop(parent))?;
        }
        if let Some(trips) = data.trips {
            write!(f, " trips {trips}")?;
        }
        writeln!(f)
    }

    fn write_node(&self, f: &mut Formatter<'_>, node: Node) -> Result {
        let data = &self.graph.nodes[node];
        let mut inputs = Vec::new();
        for (input, port) in data.inputs.iter().zip(data.operator.input_ports()) {
            if let Some(text) = self.input(input, port.ty) {
                inputs.push(format!("{}: {text}", port.name));
            }
        }
        let name = self.names.of_node(node);
        write!(f, "{name} = {}({})", data.operator, inputs.join(", "))?;
        if let Some(scratchpad) = data.scratchpad {
            write!(f, " on {}", self.names.of_storage(scratchpad))?;
        }
        if let Some(inside) = data.debug.inside {
            write!(f, " in {}", self.names.of_loop(inside))?;
        }
        if let Some(note) = &data.debug.note {
            write!(f, " {}", quote(note))?;
        }
        writeln!(f)
    }

    /// Returns the text of an input. An unused input is not written.
    fn input(&self, input: &Input, ty: Option<ScalarType>) -> Option<String> {
        let (from, first) = match input {
            Input::Unused => return None,
            Input::Immediate(word) => return Some(self.word(*word, ty)),
            Input::Channel { from, first } => (*from, first),
        };
        let words: Vec<String> = first.iter().map(|&word| self.word(word, ty)).collect();
        Some(match from {
            Some(output) if first.is_empty() => self.output(output),
            Some(output) => format!("[{}] {}", words.join(", "), self.output(output)),
            None => format!("[{}]", words.join(", ")),
        })
    }

    fn output(&self, output: Output) -> String {
        let node = self.names.of_node(output.node);
        let operator = self.graph.nodes[output.node].operator;
        match operator.output_name(output.port) {
            "value" => node,
            port => format!("{node}.{port}"),
        }
    }

    /// Returns a word as it is written at an input whose constants have the type `ty`.
    pub fn word(&self, word: Word, ty: Option<ScalarType>) -> String {
        match word {
            Word::Const(word) => write_literal(word, ty),
            Word::Argument(argument) => format!("${}", self.argument(argument)),
            Word::Address(storage) => format!("&{}", self.names.of_storage(storage)),
            Word::Capacity(storage) => format!("&{}.0", self.names.of_storage(storage)),
            Word::Kept(slot) => format!("kept.{slot}"),
            Word::Phase(phase) => format!("@{}", self.program_names.of_phase(phase)),
        }
    }

    fn argument(&self, argument: Argument) -> String {
        let name_of = |parameter: u32| &self.graph.signature.parameters[parameter as usize].name;
        match argument {
            Argument::Scalar(parameter) | Argument::Address(parameter) => {
                name_of(parameter).clone()
            }
            Argument::Dimension { parameter, axis } => format!("{}.{axis}", name_of(parameter)),
            Argument::Rank => "node.rank".to_owned(),
            Argument::Ranks => "node.ranks".to_owned(),
        }
    }
}
