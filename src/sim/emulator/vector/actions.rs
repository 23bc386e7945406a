//! What the units of a block do in the firings of their steady plans.
//!
//! An *action* is one thing that a unit does in each such firing, such as an addition. It has one
//! bit of its unit's field. It tests for no token or slot, because the net has done that. The
//! actions of a block are interpreted at first, and compiled once the block has proved to be busy.

use std::cmp::Reverse;

use super::layout::Layout;
use super::net::Counter;
use super::shortlist::Shortlist;
use super::values::{Operand, Values};
use crate::base::value::{Check, ExceptionKind, ScalarOp};
use crate::machine::operator::MemoryKind;
use crate::sim::emulator::bits::set_bits;
use crate::sim::emulator::jit::{BlockCode, Computation, Place, Report, Statement, compile_blocks};

/// Compiling a block takes about as long as interpreting so many actions.
const COMPILING_COST: u64 = 40_000;
/// When some block has paid for its code, those that have paid one part in so many get theirs too.
const NEARLY_PAID_SHARE: u64 = 8;
/// Generated code reaches a word by an offset of 31 bits.
const MOST_WORDS_APART: u32 = 1 << 27;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Job {
    #[default]
    Copy,
    /// Gives the second operand if the first is not zero, and otherwise the third.
    Choose,
    Apply(ScalarOp),
    /// Gives the first operand, if it passes the check against the second.
    Check(Check),
    /// Issues an access. A stream's plan ends when one element is left.
    Issue(MemoryKind),
}

#[derive(Clone, Copy, Default)]
pub struct Action {
    pub job: Job,
    pub operands: [Operand; 3],
    /// It is `None` if nothing reads the result.
    pub result: Option<Operand>,
    /// Whether a job other than `Apply` passes on only the lowest bit.
    pub keeps_lowest_bit: bool,
    /// The position in `Layout::rings` of the result's ring, if that steers.
    pub steering_ring: Option<u32>,
    /// If the result is a register that steers, the truth at which it ends the plan.
    pub ends_plan_at: Option<bool>,
    /// Whether it is due only where a loop starts or ends, and so is not worth compiling.
    pub is_rare: bool,
}

impl Action {
    #[inline(always)]
    pub fn compute(&self, values: &Values) -> Result<u64, ExceptionKind> {
        let operand = |number: usize| values.read(self.operands[number]);
        let mask = if self.keeps_lowest_bit { 1 } else { u64::MAX };
        match self.job {
            Job::Copy => Ok(operand(0) & mask),
            Job::Choose => Ok(operand(if operand(0) != 0 { 1 } else { 2 }) & mask),
            Job::Apply(op) => op.apply(operand(0), operand(1), operand(2)),
            Job::Check(check) if check.test.holds(operand(0), operand(1)) => Ok(operand(0) & mask),
            Job::Check(check) => Err(check.raises),
            Job::Issue(_) => unreachable!("an issue computes no word"),
        }
    }

    /// Returns `None` if it is rare, may raise or issues an access.
    fn as_statement(&self, bit: usize, values: &Values) -> Option<Statement> {
        let mut operands = self.operands.map(|it| values.place(it));
        // A float has to come from memory anyway.
        if matches!(self.job, Job::Apply(op) if op.ty.is_float()) {
            operands = self.operands.map(|it| values.place_in_memory(it));
        }
        let report = match (self.steering_ring, self.ends_plan_at) {
            (Some(_), _) => Report::IfTruthChanges,
            (None, Some(truth)) => Report::IfTruthIs(truth),
            (None, None) => Report::Never,
        };
        let computation = match self.job {
            _ if self.is_rare => return None,
            Job::Copy => Computation::Copy,
            Job::Choose => Computation::Choose,
            Job::Apply(op) if !op.can_raise() => Computation::Apply(op),
            Job::Apply(_) | Job::Check(_) | Job::Issue(_) => return None,
        };
        Some(Statement {
            bit: bit as u8,
            computation,
            operands,
            result: self
                .result
                .map_or(Place::Constant(0), |it| values.place(it)),
            keeps_lowest_bit: self.keeps_lowest_bit,
            report,
        })
    }
}

/// How the actions of one block are carried out.
#[derive(Default)]
pub struct BlockActions {
    /// The actions that `code` carries out.
    pub compiled: u64,
    pub code: Option<BlockCode>,
    /// Where in `Values` the words of the code start.
    pub first_word: usize,
    /// The actions that the code has reported in this cycle.
    pub reported: u64,
    /// How many actions have been interpreted.
    pub interpreted_count: u64,
}

pub struct Actions {
    /// The action that has the bit of each counter, if any.
    all: Vec<Option<Action>>,
    pub blocks: Vec<BlockActions>,
    /// The blocks that have more to do in this cycle than their code has done.
    pub unfinished: Shortlist,
    /// Whether a block is compiled long before it has paid for that.
    pub is_eager: bool,
    host_can_compile: bool,
}

impl Actions {
    pub fn new(layout: &Layout) -> Actions {
        let blocks = (0..layout.roles.len() / 64).map(|_| BlockActions::default());
        Actions {
            all: vec![None; layout.roles.len()],
            blocks: blocks.collect(),
            unfinished: Shortlist::new(layout.roles.len() / 64),
            is_eager: false,
            host_can_compile: true,
        }
    }

    /// Gives each action a free bit of a field, in their order, and returns those bits. It adds
    /// none if the field has too few.
    pub fn add(&mut self, block: usize, field: u64, actions: &[Action]) -> Option<u64> {
        let entries = &mut self.all[64 * block..][..64];
        let free: Vec<usize> = set_bits(field)
            .filter(|&it| entries[it].is_none())
            .collect();
        let mut bits = 0;
        for (&index, &action) in free.get(..actions.len())?.iter().zip(actions) {
            entries[index] = Some(action);
            bits |= 1 << index;
        }
        Some(bits)
    }

    #[inline(always)]
    pub fn at(&self, counter: Counter) -> &Action {
        self.all[counter.0 as usize]
            .as_ref()
            .expect("a plan has it")
    }

    /// Compiles the blocks among `awake` that have paid for it.
    pub fn compile_busy_blocks(&mut self, awake: &[u32], layout: &Layout, values: &Values) {
        // Even an eager engine waits a little in a large circuit, so that the code of its busy
        // blocks is made together and lies together.
        let eager_cost = (self.blocks.len() as u64).pow(2);
        let paid = if self.is_eager {
            eager_cost.min(COMPILING_COST)
        } else {
            COMPILING_COST
        };
        let nearly_paid = paid.div_ceil(NEARLY_PAID_SHARE);
        let has_come_to = |block: &BlockActions, count: u64| {
            block.code.is_none() && block.interpreted_count >= count
        };
        let any_has_paid = awake
            .iter()
            .any(|&it| has_come_to(&self.blocks[it as usize], paid));
        if !any_has_paid || !self.host_can_compile {
            return;
        }
        let all = 0..self.blocks.len();
        let busy: Vec<usize> = all
            .filter(|&it| has_come_to(&self.blocks[it], nearly_paid))
            .collect();
        let statements: Vec<_> = busy
            .iter()
            .map(|&it| self.statements(it, layout, values))
            .collect();
        let Some(codes) = compile_blocks(&statements) else {
            self.host_can_compile = false;
            return;
        };
        for ((number, statements), code) in busy.into_iter().zip(statements).zip(codes) {
            let block = &mut self.blocks[number];
            block.compiled = statements.iter().fold(0, |bits, it| bits | 1 << it.bit);
            block.code = Some(code);
        }
    }

    /// Returns the statements of a block. Their words count from its `first_word`, which this sets,
    /// so that like blocks have equal statements.
    fn statements(&mut self, number: usize, layout: &Layout, values: &Values) -> Vec<Statement> {
        let actions = self.all[64 * number..][..64].iter().enumerate();
        let mut statements: Vec<Statement> = actions
            .filter_map(|(bit, action)| action.as_ref()?.as_statement(bit, values))
            .collect();
        // Consumers mostly follow their producers. In the reverse order, the host seldom has to
        // find out whether a load is for a word that it has just stored.
        statements.sort_by_key(|it| Reverse(layout.owner(Counter::at(number, it.bit.into()))));
        let places = statements
            .iter_mut()
            .flat_map(|it| it.operands.iter_mut().chain([&mut it.result]));
        let mut indices: Vec<&mut u32> = places
            .filter_map(|place| match place {
                Place::Constant(_) => None,
                Place::Fixed(index) | Place::InRing { start: index, .. } => Some(index),
            })
            .collect();
        // The word before a ring may be its last truth.
        let first_word = indices.iter().map(|index| **index - 1).min().unwrap_or(0);
        indices.iter_mut().for_each(|index| **index -= first_word);
        if indices.iter().any(|index| **index > MOST_WORDS_APART) {
            statements.clear();
        }
        self.blocks[number].first_word = first_word as usize;
        statements
    }
}
