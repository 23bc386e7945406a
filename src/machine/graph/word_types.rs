//! Infers the type of the words that each operator sends, so that they can be shown as numbers.
//!
//! A token is only a word, and neither a constant nor a steering operator has a type. Here the
//! `select` sends `f64` words, which only its consumer shows:
//!
//! ```text
//! weight = select(is_odd, 0x4000000000000000, 0x4010000000000000)
//! term = mul.f64(weight, y)
//! ```
//!
//! A steering operator takes the first type that one of these steps gives it:
//!
//! 1. a float type, if all its consumers read that type;
//! 2. the type of a producer or of an argument whose words it passes on;
//! 3. the type that any consumer reads, or that a neighbouring steering operator has.
//!
//! The steps can disagree, because a bit cast or a widening conversion needs no operator. Step 1
//! comes first since the bits of a float say nothing to a reader.
//!
//! A kept word has a type if all the phases that write or read its slot agree on one.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::phases::Phases;
use super::types::{Graph, Input, Node, Output, Sink, Word};
use crate::base::value::{Argument, ParameterType, ResultType, ScalarType};
use crate::machine::operator::{Operator, Width};

/// The names of the inputs whose tokens a steering operator passes on. They must match the names
/// in `machine/operator/table.rs`.
const FORWARDED_INPUTS: [&str; 5] = ["value", "first", "next", "if_false", "if_true"];

pub struct WordTypes<'a> {
    graph: &'a Graph,
    /// For each operator, the type of the words that it sends, if that is known.
    sent: SecondaryMap<Node, Option<ScalarType>>,
    /// For each operator, the inputs that its words go to. Channels of bits are left out.
    sinks: SecondaryMap<Node, Vec<Sink>>,
    /// The type of each word of the program's result.
    result: Vec<ScalarType>,
    /// The types of the kept words that this graph writes or reads, as far as they are known.
    kept: SlotTypes,
}

/// The type of the words in each slot. It is `None` for a slot that holds several types in turn.
type SlotTypes = FxHashMap<u32, Option<ScalarType>>;

impl<'a> WordTypes<'a> {
    /// Infers the types in each phase of a program.
    pub fn infer(graphs: impl Iterator<Item = &'a Graph> + Clone) -> Phases<WordTypes<'a>> {
        let mut slots = SlotTypes::default();
        for graph in graphs.clone() {
            let types = WordTypes::infer_one(graph, SlotTypes::default());
            for (slot, sink) in slot_uses(graph) {
                if let Some(ty) = types.of_input(sink) {
                    let known = slots.entry(slot).or_insert(Some(ty));
                    *known = known.filter(|&other| other == ty);
                }
            }
        }
        let with_slots = |graph| {
            let used = slot_uses(graph).into_iter().map(|(slot, _)| slot);
            let kept = used.filter_map(|slot| Some((slot, *slots.get(&slot)?)));
            WordTypes::infer_one(graph, kept.collect())
        };
        graphs.map(with_slots).collect()
    }

    fn infer_one(graph: &'a Graph, kept: SlotTypes) -> WordTypes<'a> {
        let mut types = WordTypes {
            graph,
            sent: SecondaryMap::new(),
            sinks: SecondaryMap::new(),
            result: result_word_types(&graph.signature.result),
            kept,
        };
        for (node, data) in &graph.nodes {
            types.sent[node] = data.operator.describe().value_type;
        }
        for (from, sink) in graph.channels() {
            if graph.width(from) == Width::Word {
                types.sinks[from.node].push(sink);
            }
        }
        types.propagate(WordTypes::float_read_by_all);
        types.propagate(WordTypes::type_received);
        types.propagate(|types, node| {
            let read_by_any = || types.types_read(node).flatten().next();
            types.type_received(node).or_else(read_by_any)
        });
        types
    }

    /// Returns the type of an output's tokens. Words that nothing explains count as `i64`.
    pub fn of_output(&self, output: Output) -> ScalarType {
        match self.graph.width(output) {
            Width::Bit => ScalarType::Bool,
            Width::Word => self.sent[output.node].unwrap_or(ScalarType::I64),
        }
    }

    /// Returns the type that an input's words have, if it is known.
    pub fn of_input(&self, sink: Sink) -> Option<ScalarType> {
        match self.graph.nodes[sink.node].operator {
            Operator::Result(word) => self.result.get(word as usize).copied(),
            Operator::Keep(slot) => self.sent[sink.node].or(self.kept_type(slot)),
            _ if is_forwarded(self.graph, sink) => self.sent[sink.node],
            operator => operator.input(usize::from(sink.port)).ty,
        }
    }

    /// Gives operators that have no type the one that `rule` finds, until it finds no more. A rule
    /// may look only at an operator's neighbours.
    fn propagate(&mut self, rule: impl Fn(&Self, Node) -> Option<ScalarType>) {
        let graph = self.graph;
        let mut worklist: Vec<Node> = graph.nodes.keys().collect();
        while let Some(node) = worklist.pop() {
            if self.sent[node].is_some() {
                continue;
            }
            self.sent[node] = rule(self, node);
            if self.sent[node].is_some() {
                let producers = graph.nodes[node].inputs.iter().filter_map(Input::producer);
                worklist.extend(producers.map(|output| output.node));
                worklist.extend(self.sinks[node].iter().map(|sink| sink.node));
            }
        }
    }

    fn types_read(&self, node: Node) -> impl Iterator<Item = Option<ScalarType>> {
        self.sinks[node].iter().map(|&sink| self.of_input(sink))
    }

    fn float_read_by_all(&self, node: Node) -> Option<ScalarType> {
        let mut types = self.types_read(node);
        let first = types.next()??;
        let all_agree = types.all(|other| other == Some(first));
        (first.is_float() && all_agree).then_some(first)
    }

    /// Returns the first type that is known among the words that `node` passes on.
    fn type_received(&self, node: Node) -> Option<ScalarType> {
        let ports = 0..self.graph.nodes[node].inputs.len() as u8;
        let sinks = ports.map(|port| Sink { node, port });
        let mut forwarded = sinks.filter(|&sink| is_forwarded(self.graph, sink));
        forwarded.find_map(|sink| self.type_arriving(self.graph.input(sink)))
    }

    fn type_arriving(&self, input: &Input) -> Option<ScalarType> {
        match input {
            Input::Unused => None,
            Input::Immediate(word) => self.word_type(*word),
            Input::Channel { from, first } => {
                let word_output = from.filter(|&from| self.graph.width(from) == Width::Word);
                let sent = word_output.and_then(|from| self.sent[from.node]);
                sent.or_else(|| self.word_type(*first.first()?))
            }
        }
    }

    /// Returns the type of a word that is a scalar argument or was kept.
    fn word_type(&self, word: Word) -> Option<ScalarType> {
        let position = match word {
            Word::Argument(Argument::Scalar(position)) => position,
            Word::Kept(slot) => return self.kept_type(slot),
            _ => return None,
        };
        match self.graph.signature.parameters[position as usize].ty {
            ParameterType::Scalar(ty) => Some(ty),
            ParameterType::Array { .. } => None,
        }
    }

    fn kept_type(&self, slot: u32) -> Option<ScalarType> {
        *self.kept.get(&slot)?
    }
}

/// Returns whether `sink` is an input whose tokens a steering operator passes on or latches.
pub(super) fn is_forwarded(graph: &Graph, sink: Sink) -> bool {
    let operator = graph.nodes[sink.node].operator;
    let name = operator.input(usize::from(sink.port)).name;
    let latches = matches!(operator, Operator::Keep(_) | Operator::Next);
    latches || (operator.describe().value_type.is_none() && FORWARDED_INPUTS.contains(&name))
}

/// Returns each input that writes or reads a kept word, after the number of its slot.
fn slot_uses(graph: &Graph) -> Vec<(u32, Sink)> {
    let mut uses = Vec::new();
    for (node, data) in &graph.nodes {
        for (input, port) in data.inputs.iter().zip(0..) {
            let sink = Sink { node, port };
            if let Operator::Keep(slot) = data.operator {
                uses.push((slot, sink));
            }
            for word in input.words() {
                if let Word::Kept(slot) = *word {
                    uses.push((slot, sink));
                }
            }
        }
    }
    uses
}

fn result_word_types(result: &ResultType) -> Vec<ScalarType> {
    match result {
        ResultType::Scalar(ty) => vec![*ty],
        ResultType::Array { .. } => vec![ScalarType::I64; result.words()],
        ResultType::Tuple(parts) => parts.iter().flat_map(result_word_types).collect(),
    }
}
