//! Reads the report of the test bench: one event on each line.

use crate::base::value::ExceptionKind;
use crate::machine::graph::{Node, Phase};
use crate::sim::emulator::{Fault, LogEntry};

/// The kinds of exception in the order of `csa_pkg::fault_t`, in which the first has the number 1.
const FAULT_KINDS: [ExceptionKind; 11] = [
    ExceptionKind::DivideByZero,
    ExceptionKind::Overflow,
    ExceptionKind::InvalidConversion,
    ExceptionKind::InvalidArgument,
    ExceptionKind::OutOfBounds,
    ExceptionKind::ShapeMismatch,
    ExceptionKind::AssertionFailed,
    ExceptionKind::OutOfMemory,
    ExceptionKind::StackOverflow,
    ExceptionKind::MemoryFault,
    ExceptionKind::PrivilegeViolation,
];

/// Something that has happened in the simulated design. Operators are those of the current phase.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// The run has come as far as this cycle.
    Cycle(u64),
    Logged(LogEntry),
    /// The operands are padded with zeros.
    Halted(Fault),
    /// The phase has drained, and this latch has this word.
    Latched {
        node: Node,
        word: u64,
    },
    /// The phase before has drained in `cycle`, and the turn of this one begins.
    Turn {
        phase: Phase,
        cycle: u64,
    },
    /// The fabric is still, but this operator keeps the phase from draining.
    Unfinished(Node),
    /// An aligned word of the memory, as the run has left it.
    Memory {
        address: u64,
        word: u64,
    },
    /// The last event.
    End {
        ending: Ending,
        cycle: u64,
        firings: u64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Finished,
    /// The run has reached its limit of cycles.
    Paused,
    Halted,
    Deadlock,
}

impl Event {
    /// Returns `None` if the line is no event.
    pub fn parse(line: &str) -> Option<Event> {
        let fields: Vec<&str> = line.split(' ').collect();
        Some(match fields[..] {
            ["cycle", cycle] => Event::Cycle(cycle.parse().ok()?),
            ["log", node, word] => Event::Logged(LogEntry {
                node: operator(node)?,
                word: hexadecimal(word)?,
            }),
            ["fault", node, cycle, kind, ref operands @ ..] => Event::Halted(Fault {
                node: operator(node)?,
                cycle: cycle.parse().ok()?,
                kind: fault_kind(kind)?,
                operands: Option::from_iter(operands.iter().map(|it| hexadecimal(it)))?,
            }),
            ["latch", node, word] => Event::Latched {
                node: operator(node)?,
                word: hexadecimal(word)?,
            },
            ["phase", phase, cycle] => Event::Turn {
                phase: Phase::from_u32(phase.parse().ok()?),
                cycle: cycle.parse().ok()?,
            },
            ["unfinished", node] => Event::Unfinished(operator(node)?),
            ["memory", address, word] => Event::Memory {
                address: address.parse().ok()?,
                word: hexadecimal(word)?,
            },
            ["end", how, cycle, firings] => Event::End {
                ending: ending(how)?,
                cycle: cycle.parse().ok()?,
                firings: firings.parse().ok()?,
            },
            _ => return None,
        })
    }
}

fn operator(number: &str) -> Option<Node> {
    number.parse().ok().map(Node::from_u32)
}

fn hexadecimal(digits: &str) -> Option<u64> {
    u64::from_str_radix(digits, 16).ok()
}

fn fault_kind(number: &str) -> Option<ExceptionKind> {
    let position = number.parse::<usize>().ok()?.checked_sub(1)?;
    FAULT_KINDS.get(position).copied()
}

fn ending(name: &str) -> Option<Ending> {
    match name {
        "finished" => Some(Ending::Finished),
        "paused" => Some(Ending::Paused),
        "halted" => Some(Ending::Halted),
        "deadlock" => Some(Ending::Deadlock),
        _ => None,
    }
}
