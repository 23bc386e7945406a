//! A *unit* is one operator of a running circuit: its registers, its ends of channels, and the
//! code that fires it.

use std::cell::Cell;

use super::fanout::Fanout;
use super::pointers::Pointer;
use super::ring::{Clock, End};
use super::shared::Shared;
use super::wheel::Scheduled;
use crate::machine::graph::{Loop, Node};
use crate::machine::operator::{MAX_INPUTS, MAX_OUTPUTS, Operator};
use crate::sim::emulator::state::Activity;

/// Fires a unit if it can, schedules its next visit, and returns whether it fired.
pub type VisitSparse = fn(&Unit, &mut Shared<Unit>, Clock) -> bool;
/// Fires those of the units that can, and returns how many did. It schedules nothing.
pub type VisitDense = fn(&[Unit], &mut Shared<Unit>, Clock) -> u64;

/// One firing rule, compiled for each of the two schedules.
#[derive(Clone, Copy)]
pub struct Kernel {
    pub sparse: VisitSparse,
    pub dense: VisitDense,
}

/// The fields are in the order of use, so that a simple operator needs few of the host's cache
/// lines.
#[repr(C)]
pub struct Unit {
    pub visit_sparse: VisitSparse,
    /// The next unit in the same list of the timing wheel.
    pub next_due: Cell<Option<Pointer<Unit>>>,
    /// The input that it last lacked, which is likely to be the last to arrive next time too.
    pub late_input: Cell<u8>,
    /// False while the operator is at rest.
    pub active: Cell<bool>,
    /// Whether it has raised an exception.
    pub halted: Cell<bool>,
    /// Whether each output has a consumer.
    pub is_connected: [bool; MAX_OUTPUTS],
    /// The bits that it passes on of a token that it steers: the lowest, or all.
    pub width_mask: u64,
    /// An output that is not connected has one end, which discards its tokens.
    pub outputs: [Fanout<Unit>; MAX_OUTPUTS],
    /// An input that is not connected, or that the operator does not have, is the immediate 0.
    pub inputs: [End<Unit>; MAX_INPUTS],
    pub registers: Registers,
    pub latency: u64,
    /// The number of its port, if it is a memory or a cluster operator.
    pub port: usize,
    pub operator: Operator,
    pub node: Node,
    /// The loop that it belongs to. To the engines this is only a way to group units, so a wrong
    /// loop changes no run.
    pub inside: Option<Loop>,
    /// Its loop has no other loop inside it. Other units are idle in most cycles.
    pub is_innermost: bool,
    /// It has a port, or a channel to or from another tile. Its timing then depends on more than
    /// its own loop, so that loop gets no traces.
    pub is_external: bool,
    /// Whether each input is an immediate that may differ from one load of the circuit to the next.
    /// Generated code reads such a word from its slot, and builds any other immediate in.
    pub has_kept_word: [bool; MAX_INPUTS],
    /// Whether each input is a channel with only its first tokens, which no operator feeds.
    pub is_unfed: [bool; MAX_INPUTS],
    /// The cycles from the start of a load until it is configured.
    pub configured_after: u64,
}

impl Scheduled for Unit {
    #[inline(always)]
    fn next_due(&self) -> &Cell<Option<Pointer<Unit>>> {
        &self.next_due
    }
}

/// The words of an [`Activity`], under the same names where it has them. The rules in `cases`
/// choose a case by whether a register is zero, so the other activities are laid out as follows.
///
/// | activity | `next` | `step` | `left` |
/// | --- | --- | --- | --- |
/// | `Leading` | `tests` | | `owed` |
/// | `Fetching` | 0 | 0 | `left` |
/// | `Reading` | `value` | 1 | |
/// | `Dropping` | 1 | 0 | `left` - 1 |
/// | `Dispatching` | `live` - 1 | `is_closed` | the threads that it still has space for |
#[derive(Default)]
pub struct Registers {
    /// Also the accumulator of a `reduce` and the word of a latch.
    pub next: Cell<u64>,
    pub step: Cell<u64>,
    pub left: Cell<u64>,
    pub base: Cell<u64>,
    pub length: Cell<u64>,
    /// The first cycle in which a `reduce` may fire again.
    pub free_at: Cell<u64>,
}

impl Registers {
    pub fn new(operator: Operator, activity: Activity, free_at: u64) -> Registers {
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
            Activity::Leading { owed, tests } => [tests, 0, owed, 0, 0],
            Activity::Fetching { left } => [0, 0, left, 0, 0],
            Activity::Reading { value } => [value, 1, 0, 0, 0],
            Activity::Dropping { left } => [1, 0, left - 1, 0, 0],
            Activity::Dispatching { live, is_closed } => {
                let free = match operator {
                    Operator::Dispatch(threads) if !is_closed => u64::from(threads) - live,
                    _ => 0,
                };
                [live - 1, u64::from(is_closed), free, 0, 0]
            }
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
    /// The inverse of [`Registers::new`].
    pub fn activity(&self) -> Activity {
        if !self.active.get() {
            return Activity::AtRest;
        }
        let next = self.registers.next.get();
        let step = self.registers.step.get();
        let left = self.registers.left.get();
        match self.operator {
            Operator::Seq(_) => Activity::Counting { next, step, left },
            Operator::Stride(_) => Activity::Striding { next, step },
            Operator::Reduce(_) | Operator::Scan(_) => Activity::Reducing { accumulator: next },
            Operator::Ahead { .. } => Activity::Leading {
                owed: left,
                tests: next,
            },
            Operator::Cursor(..) if step != 0 => Activity::Reading { value: next },
            Operator::Cursor(..) if next != 0 => Activity::Dropping { left: left + 1 },
            Operator::Cursor(..) => Activity::Fetching { left },
            Operator::Dispatch(_) => Activity::Dispatching {
                live: next + 1,
                is_closed: step != 0,
            },
            Operator::Memory(_) => Activity::Streaming {
                next,
                step,
                left,
                base: self.registers.base.get(),
                length: self.registers.length.get(),
            },
            Operator::Result(_) | Operator::Keep(_) | Operator::Next => Activity::Given(next),
            _ => Activity::Looping,
        }
    }

    pub fn has_port(&self) -> bool {
        self.operator.request().is_some()
    }

    /// Returns the producer's end of each channel that an output feeds.
    pub fn connected_ends(&self, output: usize) -> impl Iterator<Item = &End<Unit>> {
        let is_connected = self.is_connected[output];
        self.outputs[output].ends().filter(move |_| is_connected)
    }
}
