//! Generates the arithmetic of some operators of the vector engine, as one run of code with no
//! branch on which of them fire.
//!
//! ```text
//! ring_7[position_2] = ring_3[position_0] * ring_5[position_1]
//! ring_9[position_6] = if due & 32 { ring_7[position_5] } else { ring_2[position_4] }
//! register = if due & 128 { register + ring_9[position_7] } else { register }
//! ```
//!
//! An operator that does not fire computes from stale words, and writes a word of its ring that
//! holds no token. That costs less than a branch that the host cannot predict.
//!
//! The code holds no address, and no value but integer immediates. So equal blocks share it: those
//! of like lanes, of a cluster's nodes, and of the runs of a sweep.

use std::sync::{LazyLock, Mutex, PoisonError};

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Type, Value};
use cranelift_frontend::FunctionBuilder;
use rustc_hash::{FxHashMap, FxHashSet};

use super::arithmetic::{as_word, emit_total_operation};
use super::code::{BlockCode, Compiler, WeakBlockCode};
use crate::base::value::{Operation, ScalarOp, ScalarType};

/// The most words in a ring.
pub const MOST_RING_WORDS: usize = 256;

/// A word of the array on which the code works.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    Constant(u64),
    Fixed(u32),
    /// The word of the ring at `start` that the byte number `position` points to.
    InRing {
        start: u32,
        position: u8,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Computation {
    Copy,
    /// Gives the second operand if the first is not zero, and otherwise the third.
    Choose,
    /// The operation must not be able to raise.
    Apply(ScalarOp),
}

/// When the code reports a statement that was due.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Report {
    Never,
    /// If a fixed result has this truth.
    IfTruthIs(bool),
    /// If the result's truth differs from the word before its ring, which is 1 or 0.
    IfTruthChanges,
}

/// Statements that have the same ring as their result belong to one operator, and at most one of
/// them is due. A fixed result changes only if its statement is due.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Statement {
    /// Its bit in the word of due statements, and in that of the reported ones.
    pub bit: u8,
    pub computation: Computation,
    pub operands: [Place; 3],
    pub result: Place,
    pub keeps_lowest_bit: bool,
    pub report: Report,
}

impl Statement {
    fn gives_one_bit(&self) -> bool {
        use Operation::{Eq, Ge, Gt, Le, Lt, Ne};
        match self.computation {
            Computation::Apply(op) => matches!(op.operation, Eq | Ne | Lt | Le | Gt | Ge),
            Computation::Copy | Computation::Choose => self.keeps_lowest_bit,
        }
    }
}

/// The code of every block that is still in use.
static SHARED: LazyLock<Mutex<FxHashMap<Vec<Statement>, WeakBlockCode>>> =
    LazyLock::new(Mutex::default);

/// Returns the code of each block, or `None` if the host cannot run generated code. The code that
/// is new lies close together.
pub fn compile_blocks(blocks: &[Vec<Statement>]) -> Option<Vec<BlockCode>> {
    // A node that waits here for another is likely to need the same code.
    let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
    let mut known: FxHashMap<&[Statement], BlockCode> = FxHashMap::default();
    let mut new: Vec<&[Statement]> = Vec::new();
    let mut seen = FxHashSet::default();
    for block in blocks.iter().filter(|&block| seen.insert(block)) {
        match shared.get(block).and_then(WeakBlockCode::upgrade) {
            Some(code) => _ = known.insert(block, code),
            None => new.push(block),
        }
    }
    if !new.is_empty() {
        let extents: Vec<usize> = new.iter().map(|block| extent(block)).collect();
        let compiled =
            Compiler::new()?.compile_blocks(&extents, |number, builder, parameters| {
                emit_block(builder, parameters, new[number]);
            })?;
        shared.retain(|_, code| code.upgrade().is_some());
        for (&block, code) in new.iter().zip(compiled) {
            shared.insert(block.to_vec(), code.downgrade());
            known.insert(block, code);
        }
    }
    Some(
        blocks
            .iter()
            .map(|block| known[&block[..]].clone())
            .collect(),
    )
}

/// Returns how many words the statements may reach.
fn extent(statements: &[Statement]) -> usize {
    let places = statements
        .iter()
        .flat_map(|it| it.operands.into_iter().chain([it.result]));
    let ends = places.map(|place| match place {
        Place::Constant(_) => 0,
        Place::Fixed(index) => index as usize + 1,
        Place::InRing { start, .. } => start as usize + MOST_RING_WORDS,
    });
    ends.max().unwrap_or(0)
}

fn emit_block(
    builder: &mut FunctionBuilder,
    [words, positions, due]: [Value; 3],
    statements: &[Statement],
) {
    let reported = builder.ins().iconst(I64, 0);
    let mut emitter = Emitter {
        builder,
        words,
        positions,
        due,
        reported,
    };
    for (index, statement) in statements.iter().enumerate() {
        let has_same_result = |other: &&Statement| other.result == statement.result;
        match statement.result {
            Place::InRing { .. } if statements[..index].iter().any(|it| has_same_result(&it)) => {}
            Place::InRing { .. } => {
                let writers: Vec<&Statement> = statements.iter().filter(has_same_result).collect();
                emitter.write_ring(&writers);
            }
            Place::Fixed(_) => emitter.write_register(statement),
            Place::Constant(_) => {}
        }
    }
    let reported = emitter.builder.ins().band(emitter.reported, due);
    emitter.builder.ins().return_(&[reported]);
}

struct Emitter<'a, 'b> {
    builder: &'a mut FunctionBuilder<'b>,
    words: Value,
    positions: Value,
    due: Value,
    /// The statements to report, if they are due.
    reported: Value,
}

impl Emitter<'_, '_> {
    /// Returns a register and an offset that add up to the address of a word.
    fn address(&mut self, place: Place) -> (Value, i32) {
        let offset_of = |index: u32| i32::try_from(8 * u64::from(index)).expect("it is checked");
        match place {
            Place::Constant(_) => unreachable!("a constant has no address"),
            Place::Fixed(index) => (self.words, offset_of(index)),
            Place::InRing { start, position } => {
                assert!(position < 64);
                let flags = MemFlagsData::trusted();
                let offset = i32::from(position);
                let index = self
                    .builder
                    .ins()
                    .uload8(I64, flags, self.positions, offset);
                let bytes = self.builder.ins().ishl_imm_s(index, 3);
                (self.builder.ins().iadd(self.words, bytes), offset_of(start))
            }
        }
    }

    fn load(&mut self, place: Place, ty: Type) -> Value {
        if let Place::Constant(word) = place {
            return self.builder.ins().iconst(I64, word as i64);
        }
        let (base, offset) = self.address(place);
        self.builder
            .ins()
            .load(ty, MemFlagsData::trusted(), base, offset)
    }

    fn store(&mut self, place: Place, value: Value) {
        let (base, offset) = self.address(place);
        self.builder
            .ins()
            .store(MemFlagsData::trusted(), value, base, offset);
    }

    /// Returns a word, or a float that has the bits of one.
    fn compute(&mut self, statement: &Statement) -> Value {
        let [a, b, c] = statement.operands;
        let value = match statement.computation {
            Computation::Copy => match a {
                Place::Constant(word) if statement.keeps_lowest_bit => {
                    return self.load(Place::Constant(word & 1), I64);
                }
                _ => self.load(a, I64),
            },
            Computation::Choose => {
                let [control, if_true, if_false] = [a, b, c].map(|it| self.load(it, I64));
                self.builder.ins().select(control, if_true, if_false)
            }
            Computation::Apply(op) => {
                let ty = if op.ty == ScalarType::F64 { F64 } else { I64 };
                let operands = [a, b, c].map(|it| self.load(it, ty));
                return emit_total_operation(self.builder, op, operands);
            }
        };
        if statement.keeps_lowest_bit {
            self.builder.ins().band_imm_s(value, 1)
        } else {
            value
        }
    }

    /// Returns the result of a statement if that is due, and otherwise `other`.
    fn if_due(&mut self, statement: &Statement, other: Value) -> Value {
        let own = self.compute(statement);
        let [own, other] = [own, other].map(|it| as_word(self.builder, it));
        let is_due = self.builder.ins().band_imm_s(self.due, 1 << statement.bit);
        self.builder.ins().select(is_due, own, other)
    }

    fn write_ring(&mut self, writers: &[&Statement]) {
        let first = writers[0];
        let mut value = self.compute(first);
        for writer in &writers[1..] {
            value = self.if_due(writer, value);
        }
        self.store(first.result, value);
        if let (Report::IfTruthChanges, Place::InRing { start, .. }) = (first.report, first.result)
        {
            let mut truth = as_word(self.builder, value);
            if !writers.iter().all(|it| it.gives_one_bit()) {
                let is_true = self.builder.ins().icmp_imm_s(IntCC::NotEqual, truth, 0);
                truth = self.builder.ins().uextend(I64, is_true);
            }
            let last_truth = self.load(Place::Fixed(start - 1), I64);
            let has_changed = self.builder.ins().bxor(truth, last_truth);
            self.report(writers, has_changed);
        }
    }

    fn write_register(&mut self, statement: &Statement) {
        let old = self.load(statement.result, I64);
        let new = self.if_due(statement, old);
        self.store(statement.result, new);
        if let Report::IfTruthIs(truth) = statement.report {
            let comparison = if truth { IntCC::NotEqual } else { IntCC::Equal };
            let has_truth = self.builder.ins().icmp_imm_s(comparison, new, 0);
            let has_truth = self.builder.ins().uextend(I64, has_truth);
            self.report(&[statement], has_truth);
        }
    }

    /// `flag` is 1 or 0.
    fn report(&mut self, statements: &[&Statement], flag: Value) {
        let bits = match statements {
            [only] => self.builder.ins().ishl_imm_s(flag, i64::from(only.bit)),
            _ => {
                let all = statements.iter().fold(0, |bits, it| bits | 1 << it.bit);
                self.builder.ins().imul_imm_s(flag, all)
            }
        };
        self.reported = self.builder.ins().bor(self.reported, bits);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns `ring_8[position_2] = ring_4[position_1] + addend`, and a count of its firings.
    fn block(addend: u64) -> Vec<Statement> {
        let add = Computation::Apply(Operation::Add.on(ScalarType::I64));
        let ring = |start, position| Place::InRing { start, position };
        let statement = |bit, operand, addend, result| Statement {
            bit,
            computation: add,
            operands: [operand, Place::Constant(addend), Place::Constant(0)],
            result,
            keeps_lowest_bit: false,
            report: Report::Never,
        };
        vec![
            statement(0, ring(4, 1), addend, ring(8, 2)),
            statement(1, Place::Fixed(0), 1, Place::Fixed(0)),
        ]
    }

    #[test]
    fn a_register_changes_only_when_its_statement_is_due() {
        let code = compile_blocks(&[block(7)]).unwrap().remove(0);
        let mut words = vec![0; 300];
        words[4 + 3] = 35;
        let mut positions = [0; 64];
        positions[1..3].copy_from_slice(&[3, 1]);
        for due in [0b11, 0b00, 0b11] {
            code.run(&mut words, &positions, due);
        }
        assert_eq!((words[0], words[8 + 1]), (2, 42));
    }

    #[test]
    fn equal_blocks_share_their_code() {
        let lanes = compile_blocks(&[block(100), block(200), block(100)]).unwrap();
        let other_node = compile_blocks(&[block(200)]).unwrap();
        assert!(lanes[0].is_same_as(&lanes[2]));
        assert!(lanes[1].is_same_as(&other_node[0]));
        assert!(!lanes[0].is_same_as(&lanes[1]));
    }
}
