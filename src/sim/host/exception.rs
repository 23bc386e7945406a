//! Puts a halted operator's message into the user's words.

use super::privilege;
use crate::base::source::Span;
use crate::base::value::{Check, ExceptionKind, Misuse};
use crate::machine::config::{Circuit, Site};
use crate::machine::graph::{Node, NodeData};
use crate::machine::operator::Operator;
use crate::sim::emulator::Fault;

#[derive(Clone, Debug, PartialEq)]
pub struct Exception {
    pub kind: ExceptionKind,
    pub message: String,
    pub span: Option<Span>,
    pub node: Node,
    /// Its name is its `Display`.
    pub operator: Operator,
    /// `None` in a circuit that was not placed.
    pub site: Option<Site>,
    /// The cycle in which the operator halted.
    pub cycle: u64,
    pub operands: Vec<u64>,
    /// Its node, in a cluster of several.
    pub rank: Option<u32>,
}

impl Exception {
    /// The first failed `assert`, since other faults may only follow from what it guards, or else the first fault.
    pub(super) fn among(circuit: &Circuit, faults: &[Fault]) -> Option<Exception> {
        let fault = faults
            .iter()
            .find(|fault| fault.kind == ExceptionKind::AssertionFailed)
            .or(faults.first())?;
        let data = &circuit.graph.nodes[fault.node];
        let (kind, message) = match privilege::violation(circuit, fault) {
            Some(message) => (ExceptionKind::PrivilegeViolation, message),
            None => (fault.kind, describe(data, fault)),
        };
        Some(Exception {
            kind,
            message,
            span: data.debug.span,
            node: fault.node,
            operator: data.operator,
            site: circuit.elements[fault.node].site,
            cycle: fault.cycle,
            operands: fault.operands.clone(),
            rank: None,
        })
    }
}

fn describe(data: &NodeData, fault: &Fault) -> String {
    let [a, b] = [0, 1].map(|position| fault.operands.get(position).copied().unwrap_or(0));
    let note = data.debug.note.as_deref();
    match (data.operator, fault.kind) {
        (operator, ExceptionKind::SoftError) => {
            let input = operator
                .inputs()
                .get(b as usize)
                .map_or("?", |name| name.trim_end_matches('?'));
            format!(
                "a bit has flipped: the token {a:#x} at the input `{input}` has the wrong parity"
            )
        }
        (Operator::Cluster(op), _) => Misuse::from_words(&fault.operands)
            .map_or(format!("`{op}` has failed"), |it| it.to_string()),
        (Operator::Arithmetic(op), kind) => op.describe(kind, a, b),
        (Operator::Check(check, _), _) => check.describe(a, b, note),
        (Operator::Memory(_), ExceptionKind::OutOfBounds) => Check::INDEX.describe(a, b, note),
        (Operator::Memory(_), ExceptionKind::OutOfMemory) => {
            format!("this computer has no memory left to hold the address {a}")
        }
        (Operator::Memory(memory), _) if !a.is_multiple_of(memory.element.bytes() as u64) => {
            format!("the address {a} is not aligned for `{}`", memory.element)
        }
        (Operator::Memory(memory), _) if memory.scratchpad => {
            format!("the address {a} is outside the scratchpad")
        }
        (Operator::Memory(_), _) => format!("the address {a} is outside the context's memory"),
        // Only `seq` is left.
        _ => Check::STEP.describe(0, 0, note),
    }
}
