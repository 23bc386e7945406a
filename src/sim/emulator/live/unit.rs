//! An operator as the interpreter holds it.

use std::cell::Cell;
use std::ptr::NonNull;

use super::kernels::{VisitAll, VisitOne};
use super::ring::End;
use crate::machine::graph::{Loop, Node};
use crate::machine::operator::{MAX_INPUTS, MAX_OUTPUTS, Operator};
use crate::sim::emulator::Activity;

/// In the order of use, so that a simple operator touches few of the host's cache lines.
#[repr(C)]
pub struct Unit {
    pub visit: VisitOne,
    /// The next in its list of the wheel.
    pub next_due: Cell<Option<UnitRef>>,
    /// The input that it last lacked, which is likely to be the last to arrive next time too.
    pub late_input: Cell<u8>,
    /// Whether it is not at rest.
    pub active: Cell<bool>,
    pub halted: Cell<bool>,
    pub is_connected: [bool; MAX_OUTPUTS],
    /// The bits of a steered token that its tracks carry.
    pub width_mask: u64,
    /// An output that is not connected has one end, which drops its tokens.
    pub outputs: [Fan; MAX_OUTPUTS],
    /// An input that is not connected, or that the operator lacks, is the immediate 0.
    pub inputs: [End; MAX_INPUTS],
    pub registers: Registers,
    pub latency: u64,
    /// A memory operator's place among the ports.
    pub port: usize,
    pub operator: Operator,
    pub node: Node,
    /// For generated code, which leaves some visits to the interpreter.
    pub visit_dense: VisitAll,
    /// Only groups units for the JIT, so a wrong one can cost only time.
    pub inside: Option<Loop>,
    /// It is outside the innermost loops, and neither is a memory operator nor waits for one's reply.
    pub is_outer: bool,
    /// It is a memory operator, or has a channel to or from another tile.
    pub reaches_out: bool,
}

/// Invariant: it points to a unit of the interpreter that holds it. Those never move, and are never borrowed mutably.
#[derive(Clone, Copy)]
pub struct UnitRef(NonNull<Unit>);

impl UnitRef {
    #[inline(always)]
    pub fn to(unit: &Unit) -> UnitRef {
        UnitRef(NonNull::from(unit))
    }

    /// # Safety
    /// A unit must be put at `place` before this is followed, and stay there for as long as it may be.
    pub unsafe fn to_come(place: NonNull<Unit>) -> UnitRef {
        UnitRef(place)
    }
}

impl std::ops::Deref for UnitRef {
    type Target = Unit;

    #[inline(always)]
    fn deref(&self) -> &Unit {
        // SAFETY: by the invariant. The wheel and the ends, which alone hold these, are dropped with the units.
        unsafe { self.0.as_ref() }
    }
}

/// The channels of one output. It is a list because most have one channel, and then one test ends the walk.
pub struct Fan {
    pub first: End,
    others: Option<Box<Fan>>,
}

impl Fan {
    pub fn single(first: End) -> Fan {
        Fan {
            first,
            others: None,
        }
    }

    pub fn new(ends: impl DoubleEndedIterator<Item = End>) -> Option<Fan> {
        ends.rev().fold(None, |others, first| {
            Some(Fan {
                first,
                others: others.map(Box::new),
            })
        })
    }

    #[inline(always)]
    pub fn ends(&self) -> impl Iterator<Item = &End> {
        Fan::walk(Some(self))
    }

    #[inline(always)]
    pub fn other_ends(&self) -> impl Iterator<Item = &End> {
        Fan::walk(self.others.as_deref())
    }

    #[inline(always)]
    fn walk(from: Option<&Fan>) -> impl Iterator<Item = &End> {
        std::iter::successors(from, |fan| fan.others.as_deref()).map(|fan| &fan.first)
    }
}

/// Without recursion, so that a wide fan-out cannot overflow the stack.
impl Drop for Fan {
    fn drop(&mut self) {
        while let Some(mut next) = self.others.take() {
            self.others = next.others.take();
        }
    }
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
            Activity::Streaming {
                next,
                step,
                left,
                base,
                length,
            } => [next, step, left, base, length],
        };
        let [next, step, left, base, length] = words.map(Cell::new);
        Registers {
            next,
            step,
            left,
            base,
            length,
            free_at: Cell::new(free_at),
        }
    }
}

impl Unit {
    pub fn activity(&self) -> Activity {
        let Registers {
            next,
            step,
            left,
            base,
            length,
            ..
        } = &self.registers;
        let [next, step, left, base, length] = [next, step, left, base, length].map(Cell::get);
        match self.operator {
            _ if !self.active.get() => Activity::AtRest,
            Operator::Seq(_) => Activity::Counting { next, step, left },
            Operator::Stride(_) => Activity::Striding { next, step },
            Operator::Reduce(_) => Activity::Reducing { accumulator: next },
            Operator::Memory(_) => Activity::Streaming {
                next,
                step,
                left,
                base,
                length,
            },
            Operator::Result(_) => Activity::Given(next),
            _ => Activity::Looping,
        }
    }
}
