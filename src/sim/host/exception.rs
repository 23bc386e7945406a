//! Turns the fault of a halted operator into an exception that a user can read.
//!
//! A [`Fault`] is what the hardware reports: an operator, a kind and some raw words. An
//! [`Exception`] adds a message in the terms of the program, and the place in the source.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::base::source::{Calls, KeptCaller, Span};
use crate::base::value::{Check, ExceptionKind, FormatString, Misuse, Scalar, WrittenText};
use crate::machine::config::{Circuit, Site};
use crate::machine::graph::{AssertionNote, Graph, Node, NodeData};
use crate::machine::operator::{Memory, Operator};
use crate::sim::emulator::Fault;

#[derive(Clone, Debug, PartialEq)]
pub struct Exception {
    pub kind: ExceptionKind,
    pub message: String,
    pub span: Option<Span>,
    pub calls: Calls,
    /// The graph's node that halted.
    pub node: Node,
    pub operator: Operator,
    /// Where the operator is in the grid. It is `None` in a circuit that was not placed.
    pub site: Option<Site>,
    /// The cycle in which the operator halted.
    pub cycle: u64,
    /// The words of the fault: see [`Fault::operands`].
    pub operands: Vec<u64>,
    /// In a cluster of several accelerators, the rank of the one on which the operator halted.
    pub rank: Option<u32>,
    /// In a program of several phases, the number of the operator's own.
    pub phase: Option<u32>,
}

impl Exception {
    /// Returns the exception to report for `faults`, or `None` if there are none.
    ///
    /// That is the first failed `assert`, or else the first fault. Operators do not wait for an
    /// `assert`, so an earlier fault may be only a result of what the `assert` was meant to catch.
    pub(super) fn from_faults(
        circuit: &Circuit,
        faults: &[Fault],
        text: &WrittenText,
        kept: &BTreeMap<u32, u64>,
    ) -> Option<Exception> {
        let is_assertion = |fault: &&Fault| fault.kind == ExceptionKind::AssertionFailed;
        let fault = faults.iter().find(is_assertion).or(faults.first())?;
        let data = &circuit.graph.nodes[fault.node];
        let mut exception = Exception {
            kind: fault.kind,
            message: describe(data, fault, text),
            span: data.debug.span,
            calls: calls_under_way(data, kept),
            node: fault.node,
            operator: data.operator,
            site: circuit.elements[fault.node].site,
            cycle: fault.cycle,
            operands: fault.operands.clone(),
            rank: None,
            phase: None,
        };
        if is_assertion(&fault)
            && let Some(message) = describe_with_values(&circuit.graph, data, faults)
        {
            exception.message = message;
        }
        if has_outgrown_its_share(&circuit.graph, data) {
            exception.message += ". This configuration has no heap, which takes more PEs, so each \
                                  `array` has an equal share of the memory";
        }
        if let Some(message) = describe_privilege_violation(circuit, fault) {
            exception.kind = ExceptionKind::PrivilegeViolation;
            exception.message = message;
        }
        Some(exception)
    }
}

/// Returns the calls that have led to an operator. In a shared phase, the `kept` words tell.
fn calls_under_way(halted: &NodeData, kept: &BTreeMap<u32, u64>) -> Calls {
    let holds = |it: &KeptCaller| kept.get(&it.slot) == Some(&it.caller);
    let mut paths = halted.debug.call_paths.iter();
    let taken = paths.find(|path| path.when.iter().all(holds));
    taken.map(|path| path.calls.clone()).unwrap_or_default()
}

/// Returns the message of an `assert` that shows scalars, if the halted operator is part of one.
/// The values are in the faults of its other checks, unless the drain has ended before those.
fn describe_with_values(graph: &Graph, halted: &NodeData, faults: &[Fault]) -> Option<String> {
    let note = AssertionNote::of(halted)?;
    let mut values = FxHashMap::default();
    for fault in faults {
        if let Some(other) = AssertionNote::of(&graph.nodes[fault.node])
            && other.copy == note.copy
            && let Some((shown, &word)) = other.value.zip(fault.operands.first())
        {
            let (ty, word) = (shown.ty, shown.ty.wrap(word));
            values.insert(shown.position, Scalar { ty, word });
        }
    }
    let format = FormatString::parse_compiled(note.format).ok()?;
    Some(format.show(|position| values.get(&position).copied()))
}

/// Returns whether the halted operator checks an array's size against a share of the free memory,
/// and not against the heap.
fn has_outgrown_its_share(graph: &Graph, halted: &NodeData) -> bool {
    let is_capacity_check = matches!(halted.operator, Operator::Check(Check::CAPACITY, _));
    let mut storages = graph.storages.values();
    let has_shares = storages.any(|storage| storage.capacity.is_none());
    is_capacity_check && has_shares && graph.heap().is_none()
}

/// Returns a message if the fault is an access by a user's context to privileged memory.
///
/// The engines know nothing about privilege. To them the address is simply outside the context's
/// memory, so they raise a memory fault.
fn describe_privilege_violation(circuit: &Circuit, fault: &Fault) -> Option<String> {
    let Operator::Memory(access) = circuit.graph.nodes[fault.node].operator else {
        return None;
    };
    if circuit.is_privileged || access.scratchpad || fault.kind != ExceptionKind::MemoryFault {
        return None;
    }
    let address = *fault.operands.first()?;
    // The privileged memory starts where the user's ends.
    let start = circuit.fabric.user_memory_bytes();
    if !(start..circuit.fabric.memory.bytes).contains(&address) {
        return None;
    }
    Some(format!(
        "the address {address} is in privileged memory, which starts at {start}"
    ))
}

fn describe(data: &NodeData, fault: &Fault, text: &WrittenText) -> String {
    // A fault from a snapshot may have any number of operands.
    let first = fault.operands.first().copied().unwrap_or(0);
    let second = fault.operands.get(1).copied().unwrap_or(0);
    let note = data.debug.note.as_deref().map(|note| text.resolve(note));
    let note = note.as_deref();
    if fault.kind == ExceptionKind::SoftError {
        return describe_soft_error(data.operator, first, second);
    }
    match data.operator {
        Operator::Cluster(op) => match Misuse::from_words(&fault.operands) {
            Some(misuse) => misuse.to_string(),
            None => format!("`{op}` has failed"),
        },
        Operator::Arithmetic(op) => op.describe(fault.kind, first, second),
        Operator::Check(check, _) => check.describe(first, second, note),
        Operator::Memory(_) if fault.kind == ExceptionKind::OutOfBounds => {
            Check::INDEX.describe(first, second, note)
        }
        Operator::Memory(access) => describe_bad_address(access, fault.kind, first),
        Operator::Next if fault.kind == ExceptionKind::OutOfMemory => {
            format!("this computer has no memory left to load phase {first}")
        }
        Operator::Next => format!(
            "`next` names the phase {}, but the program's phases are 0 to {}",
            first as i64,
            second.saturating_sub(1)
        ),
        // The only other operator that can fault is `seq`, when its step is zero.
        _ => Check::STEP.describe(0, 0, note),
    }
}

fn describe_soft_error(consumer: Operator, token: u64, port: u64) -> String {
    let input = consumer.input_ports().nth(port as usize);
    let input = input.map_or("?", |input| input.name);
    format!("a bit has flipped: the token {token:#x} at the input `{input}` has the wrong parity")
}

fn describe_bad_address(access: Memory, kind: ExceptionKind, address: u64) -> String {
    let element = access.element;
    if kind == ExceptionKind::OutOfMemory {
        format!("this computer has no memory left to hold the address {address}")
    } else if !address.is_multiple_of(element.bytes() as u64) {
        format!("the address {address} is not aligned for `{element}`")
    } else if access.scratchpad {
        format!("the address {address} is outside the scratchpad")
    } else {
        format!("the address {address} is outside the context's memory")
    }
}
