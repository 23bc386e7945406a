//! Writes the instance of an operator that does not access memory, and the pipelines behind it.

use super::channels::Wiring;
use super::interface::latch_port;
use super::signals;
use super::syntax::{BIT, FAULT, Instance, TRUE, WORD, bit, constant};
use crate::base::value::{Operation, ScalarOp};
use crate::machine::graph::{Node, Output};
use crate::machine::operator::Operator;

/// Returns whether an operator's module has the output `fault`, and may set it.
pub fn can_raise(operator: Operator) -> bool {
    match operator {
        Operator::Arithmetic(op) => op.can_raise(),
        Operator::Memory(access) => !access.is_announce(),
        Operator::Seq(_) | Operator::Check(..) => true,
        _ => false,
    }
}

/// Connects the pins that every firing rule has.
pub fn connect_rule(wiring: &mut Wiring, instance: &mut Instance, node: Node) {
    let operator = wiring.graph.nodes[node].operator;
    let number = node.as_u32();
    if operator.describe().state.is_some() {
        instance.connect_clock();
        wiring.watch(instance, "at_rest", signals::of_node(node, "at_rest"));
    }
    instance.connect("enable", format!("operator_enable[{number}]"));
    instance.connect("fired", format!("fired[{number}]"));
    if can_raise(operator) {
        instance.drive("fault", FAULT, &signals::of_node(node, "fault"));
    } else if matches!(operator, Operator::Arithmetic(_) | Operator::Memory(_)) {
        instance.leave_open("fault", FAULT);
    }
    wiring.connect_inputs(instance, node);
}

pub fn add_operator(wiring: &mut Wiring, node: Node, name: String) {
    let operator = wiring.graph.nodes[node].operator;
    let mut instance = Instance::new(module_of(operator), name);
    set_parameters(&mut instance, operator);
    connect_rule(wiring, &mut instance, node);
    connect_special_pins(wiring, &mut instance, node);

    let mut pipelines = Vec::new();
    for port in 0..operator.outputs().len() as u8 {
        let output = Output { node, port };
        let pin = |wire| format!("{}_{wire}", signals::output_pin(operator, port));
        instance.connect(&pin("ready"), wiring.has_slots(output));
        if wiring.has_latency(node) && wiring.is_connected(output) {
            let computed = signals::of_output(wiring.graph, output, "computed");
            wiring.send(&mut instance, &pin("valid"), output, "reserve");
            instance.drive(&pin("data"), WORD, &computed);
            pipelines.push(pipeline(wiring, output, &computed));
        } else {
            wiring.send(&mut instance, &pin("valid"), output, "valid");
            wiring.send(&mut instance, &pin("data"), output, "data");
        }
    }
    wiring.body.add(instance);
    for pipeline in pipelines {
        wiring.body.add(pipeline);
    }
}

fn module_of(operator: Operator) -> &'static str {
    match operator {
        Operator::Pick(_) => "csa_pick",
        Operator::Switch(_) => "csa_switch",
        Operator::Select(_) => "csa_select",
        Operator::Carry(_) => "csa_carry",
        Operator::Repeat(_) => "csa_repeat",
        Operator::Hold(_) => "csa_hold",
        Operator::All(_) => "csa_all",
        Operator::Seq(_) => "csa_seq",
        Operator::Stride(_) => "csa_stride",
        Operator::Reduce(_) | Operator::Scan(_) => "csa_reduce",
        Operator::Arithmetic(_) => "csa_compute",
        Operator::Check(..) => "csa_check",
        Operator::Fence => "csa_fence",
        Operator::Buffer(..) => "csa_buffer",
        Operator::Result(_) | Operator::Keep(_) | Operator::Next => "csa_result",
        Operator::Ahead { .. } => "csa_ahead",
        Operator::Cursor(..) => "csa_cursor",
        Operator::Dispatch(_) => "csa_dispatch",
        Operator::Memory(_) => unreachable!("`memory` writes these"),
        Operator::Cluster(_) => unreachable!("the export refuses these"),
    }
}

fn set_parameters(instance: &mut Instance, operator: Operator) {
    match operator {
        Operator::Seq(counting) => {
            instance.parameter("TYPE", constant(counting.ty.name()));
            instance.parameter("STEP_TYPE", constant(counting.step_ty.name()));
            instance.parameter("INCLUSIVE", bit(counting.inclusive));
        }
        Operator::Stride(ty) => instance.parameter("TYPE", constant(ty.name())),
        Operator::Arithmetic(op) | Operator::Reduce(op) | Operator::Scan(op) => {
            set_operation(instance, op);
        }
        Operator::Check(check, _) => {
            instance.parameter("TEST", constant(check.test.name()));
            instance.parameter("RAISES", constant(check.raises.name()));
        }
        Operator::Ahead { least, most } => {
            instance.parameter("LEAST", least);
            instance.parameter("MOST", most);
        }
        Operator::Cursor(_, depth) => instance.parameter("DEPTH", depth),
        Operator::Dispatch(threads) => instance.parameter("THREADS", threads),
        _ => {}
    }
}

fn set_operation(instance: &mut Instance, op: ScalarOp) {
    instance.parameter("OPERATION", constant(op.operation.name()));
    instance.parameter("TYPE", constant(op.ty.name()));
    if let Operation::Convert(to) = op.operation {
        instance.parameter("TO", constant(to.name()));
    }
}

/// Connects what a module has besides the inputs and outputs of its operator.
fn connect_special_pins(wiring: &mut Wiring, instance: &mut Instance, node: Node) {
    let operator = wiring.graph.nodes[node].operator;
    if operator.is_latch() {
        instance.connect("word", latch_port(wiring.graph, node));
    }
    if let Operator::Arithmetic(_) = operator {
        wiring.tie_off(instance, node, "b", 0);
        wiring.tie_off(instance, node, "c", 0);
    }
    if let Operator::Reduce(_) | Operator::Scan(_) = operator {
        instance.parameter("LATENCY", wiring.circuit.fabric.latency(operator));
        wiring.watch(instance, "busy", signals::of_node(node, "busy"));
    }
    if let Operator::Reduce(_) = operator {
        instance.leave_open("running_valid", BIT);
        instance.connect("running_ready", TRUE);
        instance.leave_open("running_data", WORD);
    }
}

/// Returns the registers that delay an output's tokens by the operator's latency.
fn pipeline(wiring: &mut Wiring, output: Output, computed: &str) -> Instance {
    let graph = wiring.graph;
    let wire = |name| signals::of_output(graph, output, name);
    let operator = graph.nodes[output.node].operator;
    let mut pipeline = Instance::new("csa_pipeline", wire("pipeline"));
    // The consumer's queue is the last register.
    pipeline.parameter("REGISTERS", wiring.circuit.fabric.latency(operator) - 1);
    pipeline.connect_clock();
    pipeline.connect("in_valid", wire("reserve"));
    pipeline.connect("in_data", computed);
    wiring.send(&mut pipeline, "out_valid", output, "valid");
    wiring.send(&mut pipeline, "out_data", output, "data");
    wiring.watch(&mut pipeline, "busy", wire("busy"));
    pipeline
}
