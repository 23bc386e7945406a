//! An operator as the interpreter holds it.

use std::cell::Cell;

use super::kernels::VisitOne;
use super::ring::End;
use crate::emulator::Activity;
use crate::graph::Node;
use crate::operator::{MAX_INPUTS, MAX_OUTPUTS, Operator};

/// In the order of use, so that a simple operator touches few of the host's cache lines.
#[repr(C)]
pub struct Unit {
    pub visit: VisitOne,
    /// Its place among the units.
    pub index: u32,
    /// The input that it last lacked, which is likely to be the last to arrive next time too.
    pub late_input: Cell<u8>,
    /// Whether it is not at rest.
    pub active: Cell<bool>,
    pub halted: Cell<bool>,
    /// The bits of a steered token that its tracks carry.
    pub width_mask: u64,
    pub outputs: [Fan; MAX_OUTPUTS],
    /// An input that is not connected, or that the operator lacks, is the immediate 0.
    pub inputs: [End; MAX_INPUTS],
    pub registers: Registers,
    pub latency: u64,
    /// A memory operator's place among the ports.
    pub port: usize,
    pub operator: Operator,
    pub node: Node,
}

/// The channels of one output.
pub struct Fan {
    /// It drops its tokens if the output is not connected.
    pub first: End,
    pub others: Box<[End]>,
}

/// The words of an [`Activity`], under the same names.
#[derive(Default)]
pub struct Registers {
    /// Also the accumulator of a `reduce` and the word of a `result`.
    pub next: Cell<u64>,
    pub step: Cell<u64>,
    pub left: Cell<u64>,
    pub base: Cell<u64>,
    pub length: Cell<u64>,
    /// The first cycle in which a `reduce` may fire.
    pub free_at: Cell<u64>,
}

impl Registers {
    pub fn new(activity: Activity, free_at: u64) -> Registers {
        let words = match activity {
            Activity::AtRest | Activity::Looping => [0; 5],
            Activity::Counting { next, step, left } => [next, step, left, 0, 0],
            Activity::Striding { next, step } => [next, step, 0, 0, 0],
            Activity::Reducing { accumulator: word } | Activity::Given(word) => [word, 0, 0, 0, 0],
            Activity::Streaming { next, step, left, base, length } => [next, step, left, base, length],
        };
        let [next, step, left, base, length] = words.map(Cell::new);
        Registers { next, step, left, base, length, free_at: Cell::new(free_at) }
    }
}

impl Unit {
    pub fn activity(&self) -> Activity {
        let Registers { next, step, left, base, length, .. } = &self.registers;
        let [next, step, left, base, length] = [next, step, left, base, length].map(Cell::get);
        match self.operator {
            _ if !self.active.get() => Activity::AtRest,
            Operator::Seq(_) => Activity::Counting { next, step, left },
            Operator::Stride(_) => Activity::Striding { next, step },
            Operator::Reduce(_) => Activity::Reducing { accumulator: next },
            Operator::Memory(_) => Activity::Streaming { next, step, left, base, length },
            Operator::Result(_) => Activity::Given(next),
            _ => Activity::Looping,
        }
    }
}
