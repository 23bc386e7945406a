//! Lists the ports of a phase's top module, and what the test bench connects to each.

use super::signals;
use super::syntax::{self, ADDRESS, BIT, BYTE, FAULT, NUMBER, WORD, vector};
use super::text::identifier_part;
use crate::base::value::Argument;
use crate::machine::config::Circuit;
use crate::machine::graph::{Graph, Node, Phase, Word};
use crate::machine::operator::Operator;

/// A word that is not known until a run is launched, and so is an input of the design.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HostWord {
    /// An immediate or a first token. One that is the same in all phases is given as the first's.
    Patched(Phase, Word),
    /// The size of the context's memory.
    MemoryBytes,
}

impl HostWord {
    /// Returns `None` for a word that the design has as a constant.
    pub fn of(phase: Phase, word: Word) -> Option<HostWord> {
        match word {
            Word::Const(_) | Word::Phase(_) => None,
            Word::Address(_) | Word::Capacity(_) => Some(HostWord::Patched(phase, word)),
            Word::Argument(_) | Word::Kept(_) => Some(HostWord::Patched(Phase::FIRST, word)),
        }
    }

    /// Returns the name of its port. `graph` may be any phase's.
    pub fn name(self, graph: &Graph) -> String {
        match self {
            HostWord::Patched(_, word) => expression(graph, word),
            HostWord::MemoryBytes => "memory_bytes".to_owned(),
        }
    }
}

/// Returns the constant or the port that gives an immediate or a first token.
pub fn expression(graph: &Graph, word: Word) -> String {
    let of_parameter = |number: u32, suffix: &str| {
        let name = &graph.signature.parameters[number as usize].name;
        identifier_part(&format!("arg{number} {name}")) + suffix
    };
    match word {
        Word::Const(value) => syntax::word(value),
        Word::Phase(phase) => syntax::word(phase.as_u32().into()),
        Word::Argument(Argument::Scalar(parameter)) => of_parameter(parameter, ""),
        Word::Argument(Argument::Address(parameter)) => of_parameter(parameter, "_address"),
        Word::Argument(Argument::Dimension { parameter, axis }) => {
            of_parameter(parameter, &format!("_size{axis}"))
        }
        Word::Argument(Argument::Rank) => "rank".to_owned(),
        Word::Argument(Argument::Ranks) => "ranks".to_owned(),
        Word::Address(storage) => format!("{storage}_address"),
        Word::Capacity(storage) => format!("{storage}_capacity"),
        Word::Kept(slot) => format!("kept_{slot}"),
    }
}

/// Returns whether an operator makes requests of the memory outside the design.
pub fn has_memory_port(operator: Operator) -> bool {
    matches!(operator, Operator::Memory(it) if !it.scratchpad && !it.is_announce())
}

/// Returns the name of the port that gives the word of a `result`, a `keep` or a `next`.
pub fn latch_port(graph: &Graph, node: Node) -> String {
    let mnemonic = graph.nodes[node].operator.to_string();
    signals::of_node(node, &identifier_part(&mnemonic))
}

/// The outputs of a memory port, with their types. Its one input is `reply_data`.
pub const REQUEST: [(&str, &str); 4] = [
    ("request_valid", BIT),
    ("request_address", ADDRESS),
    ("request_write_bytes", BYTE),
    ("request_data", WORD),
];

/// The inputs through which the configuration writes the scratchpads, with their types.
pub const FILL: [(&str, &str); 4] = [
    ("fill", BIT),
    ("fill_scratchpad", NUMBER),
    ("fill_index", NUMBER),
    ("fill_data", WORD),
];

/// A fault has room for the range of a `seq`, which has the most operands.
pub const FAULT_OPERANDS: usize = 3;

pub struct Port {
    pub is_input: bool,
    pub ty: String,
    pub name: String,
    /// The signal of the test bench that it is connected to, without the phase's prefix.
    pub in_test_bench: String,
}

/// Some ports that belong together.
pub struct PortGroup {
    pub comment: &'static str,
    pub ports: Vec<Port>,
}

/// What the ports of one phase's top module depend on.
pub struct Interface<'a> {
    pub circuit: &'a Circuit,
    pub words: Vec<HostWord>,
    /// The operators that have a memory port, in the order in which their accesses take effect.
    pub memory_ports: Vec<Node>,
    pub latches: Vec<Node>,
    /// The number of channels that have a producer.
    pub routes: usize,
}

impl Interface<'_> {
    pub fn of(phase: Phase, circuit: &Circuit) -> Interface<'_> {
        let graph = &circuit.graph;
        let inputs = graph.nodes.values().flat_map(|data| &data.inputs);
        let mut words = Vec::new();
        for &word in inputs.flat_map(|input| input.words()) {
            words.extend(HostWord::of(phase, word).filter(|it| !words.contains(it)));
        }
        let nodes_that = |test: fn(Operator) -> bool| -> Vec<Node> {
            let nodes = graph.nodes.keys();
            nodes.filter(|&it| test(graph.nodes[it].operator)).collect()
        };
        if !nodes_that(Operator::accesses_main_memory).is_empty() {
            words.push(HostWord::MemoryBytes);
        }
        Interface {
            circuit,
            words,
            memory_ports: nodes_that(has_memory_port),
            latches: nodes_that(Operator::is_latch),
            routes: graph.channels().count(),
        }
    }

    pub fn operators(&self) -> usize {
        self.circuit.graph.nodes.len()
    }

    /// Returns the groups that have a port.
    pub fn port_groups(&self) -> Vec<PortGroup> {
        let mut groups = vec![
            self.control(),
            self.host_words(),
            self.fills(),
            self.requests(),
            self.latched_words(),
            self.status(),
            faults(),
        ];
        groups.retain(|group| !group.ports.is_empty());
        groups
    }

    /// Returns the ports that a top module has whatever its operators are.
    pub fn ports_of_every_phase(&self) -> Vec<Port> {
        let mut ports = self.clock_and_enables();
        ports.extend(self.status().ports);
        ports.extend(faults().ports);
        ports
    }

    fn clock_and_enables(&self) -> Vec<Port> {
        vec![
            input(BIT, "clock"),
            input(BIT, "reset"),
            input(&vector(self.operators()), "operator_enable"),
        ]
    }

    fn control(&self) -> PortGroup {
        let mut ports = self.clock_and_enables();
        if self.routes > 0 {
            ports.push(input(&vector(self.routes), "route_enable"));
        }
        let comment = "A reset loads the first tokens. An enable says that its part is configured.";
        PortGroup { comment, ports }
    }

    fn host_words(&self) -> PortGroup {
        let port = |(index, word): (usize, &HostWord)| Port {
            in_test_bench: format!("words[{index}]"),
            ..input(WORD, &word.name(&self.circuit.graph))
        };
        PortGroup {
            comment: "The host holds these words steady, from the reset on.",
            ports: self.words.iter().enumerate().map(port).collect(),
        }
    }

    fn fills(&self) -> PortGroup {
        let mut nodes = self.circuit.graph.nodes.values();
        let mut ports = Vec::new();
        if nodes.any(|data| data.scratchpad.is_some()) {
            ports.extend(FILL.map(|(name, ty)| input(ty, name)));
        }
        let comment = "During the reset, the host writes each word of each scratchpad.";
        PortGroup { comment, ports }
    }

    fn requests(&self) -> PortGroup {
        let mut ports = Vec::new();
        for (index, &node) in self.memory_ports.iter().enumerate() {
            let requests = REQUEST.map(|(name, ty)| output(ty, name));
            for port in requests.into_iter().chain([input(WORD, "reply_data")]) {
                ports.push(Port {
                    name: signals::of_node(node, &port.name),
                    in_test_bench: format!("{}[{index}]", port.name),
                    ..port
                });
            }
        }
        let comment = "The memory serves the requests of a cycle in this order, within that cycle.";
        PortGroup { comment, ports }
    }

    fn latched_words(&self) -> PortGroup {
        let port = |&node: &Node| output(WORD, &latch_port(&self.circuit.graph, node));
        PortGroup {
            comment: "The host reads these words when the phase has drained.",
            ports: self.latches.iter().map(port).collect(),
        }
    }

    fn status(&self) -> PortGroup {
        let for_each_operator = vector(self.operators());
        PortGroup {
            comment: "Operator nI has bit I. The phase has drained if it is still and all at rest.",
            ports: vec![
                output(&for_each_operator, "fired"),
                output(&for_each_operator, "halted"),
                output(&for_each_operator, "at_rest"),
                output(BIT, "still"),
            ],
        }
    }
}

fn faults() -> PortGroup {
    PortGroup {
        comment: "The host asks a halted operator, by its number, what it has raised.",
        ports: vec![
            input(NUMBER, "fault_select"),
            output(FAULT, "fault"),
            output(&vector(64 * FAULT_OPERANDS), "fault_operands"),
        ],
    }
}

fn input(ty: &str, name: &str) -> Port {
    Port {
        is_input: true,
        ty: ty.to_owned(),
        name: name.to_owned(),
        in_test_bench: name.to_owned(),
    }
}

fn output(ty: &str, name: &str) -> Port {
    Port {
        is_input: false,
        ..input(ty, name)
    }
}
