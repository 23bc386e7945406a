//! Writes the channels of a top module, and connects operators' inputs and outputs to them.

use cranelift_entity::SecondaryMap;

use super::interface::expression;
use super::signals;
use super::syntax::{self, BIT, Body, FALSE, Instance, TRUE, WORD};
use crate::machine::config::Circuit;
use crate::machine::fabric::SLOTS_PER_STAGE;
use crate::machine::graph::{Graph, Input, Node, Output, Sink};
use crate::machine::operator::{MAX_OUTPUTS, Width};

/// A top module while it is written, one operator at a time.
pub struct Wiring<'a> {
    pub circuit: &'a Circuit,
    pub graph: &'a Graph,
    pub body: Body,
    /// The signals of which any says that the current operator has a token on its way.
    pub busy: Vec<String>,
    /// The signals that together say that the current operator and its queues are at rest.
    pub at_rest: Vec<String>,
    consumers: SecondaryMap<Node, [Vec<Sink>; MAX_OUTPUTS]>,
    /// How many channels with a producer have been written.
    routes: usize,
}

impl<'a> Wiring<'a> {
    pub fn new(circuit: &'a Circuit) -> Wiring<'a> {
        Wiring {
            circuit,
            graph: &circuit.graph,
            body: Body::default(),
            busy: Vec::new(),
            at_rest: Vec::new(),
            consumers: circuit.graph.consumers(),
            routes: 0,
        }
    }

    /// Writes the channel into `sink`. The sinks must come in the order of `Graph::channels`, which
    /// is that of the routes' enables.
    pub fn add_channel(&mut self, sink: Sink) {
        let graph = self.graph;
        let wire = |name| signals::of_input(graph, sink, name);
        let mut channel = Instance::new("csa_channel", wire("channel"));
        channel.connect_clock();
        self.size_channel(&mut channel, sink);
        self.connect_first_tokens(&mut channel, sink);
        self.connect_producer(&mut channel, sink);

        self.body.declare(BIT, &wire("ready"));
        channel.drive("out_valid", BIT, &wire("valid"));
        channel.connect("out_ready", wire("ready"));
        if self.is_only_awaited(sink) {
            channel.leave_open("out_data", WORD);
        } else {
            channel.drive("out_data", WORD, &wire("data"));
        }
        channel.drive("busy", BIT, &wire("busy"));
        channel.drive("at_rest", BIT, &wire("at_rest"));
        self.busy.push(wire("busy"));
        self.at_rest.push(wire("at_rest"));
        self.body.add(channel);
    }

    fn size_channel(&self, channel: &mut Instance, sink: Sink) {
        let producer = self.graph.input(sink).producer();
        let is_bit = producer.is_some_and(|from| self.graph.width(from) == Width::Bit);
        let stages = self.circuit.link(sink).stages;
        let queue_slots = self.circuit.capacity(sink) - SLOTS_PER_STAGE * stages;
        channel.parameter("WIDTH", if is_bit { 1 } else { 64 });
        channel.parameter("STAGES", stages);
        channel.parameter("QUEUE_SLOTS", queue_slots);
    }

    fn connect_first_tokens(&self, channel: &mut Instance, sink: Sink) {
        let input = self.graph.input(sink);
        let first = input.first_tokens();
        if first.is_empty() {
            channel.connect("first_tokens", "'0");
            return;
        }
        let words = first.iter().map(|&word| expression(self.graph, word));
        channel.parameter("FIRST_TOKENS", first.len());
        channel.parameter("RESTING_TOKENS", input.resting_tokens());
        channel.connect("first_tokens", syntax::concatenation(words));
    }

    fn connect_producer(&mut self, channel: &mut Instance, sink: Sink) {
        let Some(from) = self.graph.input(sink).producer() else {
            for pin in ["enable", "reserve", "in_valid"] {
                channel.connect(pin, FALSE);
            }
            channel.connect("in_data", "'0");
            channel.leave_open("in_ready", BIT);
            return;
        };
        let sent = |name| signals::of_output(self.graph, from, name);
        let has_slot = signals::of_input(self.graph, sink, "has_slot");
        if self.has_latency(from.node) {
            channel.parameter("HAS_LATENCY", TRUE);
            channel.connect("reserve", sent("reserve"));
        } else {
            channel.connect("reserve", sent("valid"));
        }
        channel.connect("enable", format!("route_enable[{}]", self.routes));
        channel.connect("in_valid", sent("valid"));
        channel.connect("in_ready", &has_slot);
        channel.connect("in_data", sent("data"));
        self.body.declare(BIT, &has_slot);
        self.routes += 1;
    }

    /// Returns whether an operator's tokens may leave it later than the cycle of their firing.
    pub fn has_latency(&self, node: Node) -> bool {
        let operator = self.graph.nodes[node].operator;
        operator.request().is_some() || self.circuit.fabric.latency(operator) > 1
    }

    /// Returns whether an operator waits for the tokens of an input, and ignores their values.
    fn is_only_awaited(&self, sink: Sink) -> bool {
        let operator = self.graph.nodes[sink.node].operator;
        let input = operator.input(sink.port.into());
        let is_dependency = input.is_optional && input.name != "length";
        is_dependency || input.name == "start"
    }

    /// Returns the word at an input. That of an input which is not connected is zero.
    pub fn data_at(&self, sink: Sink) -> String {
        match self.graph.input(sink) {
            Input::Channel { .. } if !self.is_only_awaited(sink) => {
                signals::of_input(self.graph, sink, "data")
            }
            Input::Immediate(word) => expression(self.graph, *word),
            _ => syntax::word(0),
        }
    }

    /// Connects all inputs of `node` to the pins of their names.
    pub fn connect_inputs(&self, instance: &mut Instance, node: Node) {
        let inputs = self.graph.nodes[node].operator.input_ports();
        for (input, port) in inputs.zip(0..) {
            let sink = Sink { node, port };
            let pin = |wire| format!("{}_{wire}", input.name);
            if self.graph.input(sink).is_channel() {
                for wire in ["valid", "ready"] {
                    instance.connect(&pin(wire), signals::of_input(self.graph, sink, wire));
                }
            } else {
                instance.connect(&pin("valid"), TRUE);
                instance.leave_open(&pin("ready"), BIT);
            }
            if !self.is_only_awaited(sink) {
                instance.connect(&pin("data"), self.data_at(sink));
            }
        }
    }

    /// Gives a constant to an input that the module has, if the operator `node` lacks it.
    pub fn tie_off(&self, instance: &mut Instance, node: Node, input: &str, value: u64) {
        if !self.graph.nodes[node].operator.inputs().contains(&input) {
            instance.connect(&format!("{input}_valid"), TRUE);
            instance.leave_open(&format!("{input}_ready"), BIT);
            instance.connect(&format!("{input}_data"), syntax::word(value));
        }
    }

    pub fn is_connected(&self, output: Output) -> bool {
        !self.sinks_of(output).is_empty()
    }

    fn sinks_of(&self, output: Output) -> &[Sink] {
        &self.consumers[output.node][usize::from(output.port)]
    }

    /// Returns an expression that holds if every channel of an output has a free slot.
    pub fn has_slots(&self, output: Output) -> String {
        let has_slot = |&sink: &Sink| signals::of_input(self.graph, sink, "has_slot");
        let terms: Vec<String> = self.sinks_of(output).iter().map(has_slot).collect();
        syntax::all_of(&terms)
    }

    /// Lets a pin drive one of the wires of an output, which its channels read.
    pub fn send(&mut self, instance: &mut Instance, pin: &str, output: Output, wire: &str) {
        let ty = if wire == "data" { WORD } else { BIT };
        if self.is_connected(output) {
            let wire = signals::of_output(self.graph, output, wire);
            self.body.declare(ty, &wire);
            instance.connect(pin, wire);
        } else {
            instance.leave_open(pin, ty);
        }
    }

    /// Lets a pin say whether the current operator is busy, or is at rest.
    pub fn watch(&mut self, instance: &mut Instance, pin: &str, wire: String) {
        instance.drive(pin, BIT, &wire);
        if pin == "busy" {
            self.busy.push(wire);
        } else {
            self.at_rest.push(wire);
        }
    }
}
