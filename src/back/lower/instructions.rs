//! Walks the IR, and lowers the instructions that have no regions and use no memory port.

use super::lowering::{BufferChain, Lowering};
use super::scope::{Scope, ScopeKind, Signal};
use crate::base::value::ScalarType;
use crate::ir::{Inst, Label, Op, Pace, Region, Table, Type, Value};
use crate::machine::graph::{Phase, Storage, StorageData, Word};
use crate::machine::operator::Operator;

pub fn word_of_label(label: Label) -> Word {
    match label {
        Label::END => Word::Phase(Phase::END),
        _ => Word::Phase(Phase::from_u32(label.as_u32())),
    }
}

impl Lowering<'_> {
    /// Lowers the whole function, with a `result` operator for each word that it returns.
    pub fn function(&mut self) {
        let body = &self.flat.function.body;
        let root = self.new_scope(ScopeKind::Root, None);
        self.region(body, root);
        for (word, &value) in body.yields.iter().enumerate() {
            self.latch(Operator::Result(word as u32), value, root);
        }
    }

    /// Adds an operator that holds `value` for the host.
    fn latch(&mut self, operator: Operator, value: Value, scope: Scope) {
        let signal = self.signal(value, scope);
        let node = self.add_firing(operator, &[signal], scope);
        self.needed.push(node);
    }

    pub fn region(&mut self, region: &Region, scope: Scope) {
        self.code(region.insts.iter(), scope);
    }

    pub fn code<'i>(&mut self, insts: impl Iterator<Item = &'i Inst>, scope: Scope) {
        let owners_origin = self.origin;
        for inst in insts {
            self.origin = inst.origin;
            self.inst(inst, scope);
        }
        self.origin = owners_origin;
    }

    fn inst(&mut self, inst: &Inst, scope: Scope) {
        const MATCHED: &str = "the view matches the operation";
        match inst.op {
            Op::Const(word) => self.immediate(inst.result(), Word::Const(word), scope),
            Op::Argument(argument) => {
                self.immediate(inst.result(), Word::Argument(argument), scope)
            }
            Op::Table(table) => {
                let storage = self.table(table);
                self.immediate(inst.result(), Word::Address(storage), scope);
            }
            Op::Storage(storage) => self.storage(inst, storage.element, storage.capacity, scope),
            Op::Heap => self.storage(inst, ScalarType::U8, None, scope),
            Op::Kept(slot) => self.immediate(inst.result(), Word::Kept(slot.as_u32()), scope),
            Op::Label(label) => self.immediate(inst.result(), word_of_label(label), scope),
            Op::Keep(slot) => self.latch(Operator::Keep(slot.as_u32()), inst.args[0], scope),
            Op::Give(word) => self.latch(Operator::Result(word), inst.args[0], scope),
            Op::Next => self.latch(Operator::Next, inst.args[0], scope),
            Op::Assume(_) | Op::Length | Op::FreeMemory => {}
            Op::Scalar(op) if op.keeps_the_word() => self.define_as(inst.result(), inst.args[0]),
            Op::Scalar(op) => self.expression(inst, Operator::Arithmetic(op), &inst.args, scope),
            Op::Check(_) if !inst.shown_values().is_empty() => self.showing_assertion(inst, scope),
            Op::Check(check) => {
                let operator = Operator::Check(check, self.width(inst.result()));
                self.expression(inst, operator, &inst.args, scope);
            }
            Op::Select => {
                let select = inst.as_select().expect(MATCHED);
                let inputs = [select.condition, select.if_false, select.if_true];
                self.expression(
                    inst,
                    Operator::Select(self.width(inst.result())),
                    &inputs,
                    scope,
                );
            }
            Op::Place | Op::AddressOf => self.define_as(inst.result(), inst.args[0]),
            Op::After if self.flat.function.types[inst.result()] != Type::Token => {
                self.value_after(inst, scope)
            }
            Op::After => {
                let tokens = self.signals(&inst.args, scope);
                let joined = self.join(&tokens, scope).unwrap_or(Signal::ZERO);
                self.define(inst.result(), scope, joined);
            }
            Op::Stride => {
                let stride = inst.as_stride().expect(MATCHED);
                let signal = self.stride(ScalarType::I64, stride.first, stride.step, scope);
                self.define(inst.result(), scope, signal);
            }
            Op::Announce { element, slot } => self.announce(element, slot, &inst.args, scope),
            Op::Access(_) | Op::Fused(_) if inst.queue_slot().is_some() => {
                self.queued_access(inst.as_access().expect(MATCHED), scope)
            }
            Op::Prefetch { .. } => match self.prefetched.get(&inst.result()) {
                Some(&signal) => self.define(inst.result(), scope, signal),
                None => self.define_as(inst.result(), inst.args[0]),
            },
            // The loop that holds it has dealt with it.
            Op::Advance => {}
            Op::Access(_) | Op::Fused(_) => self.access(inst.as_access().expect(MATCHED), scope),
            Op::Queue { buffers } => {
                let first = None;
                self.queues
                    .insert(inst.result(), BufferChain { buffers, first });
            }
            Op::Pop => self.pop(inst.as_queue_access().expect(MATCHED), inst.result(), scope),
            Op::Push => self.push(inst.as_queue_access().expect(MATCHED), scope),
            Op::Print(piece) => self.print(piece, inst, scope),
            Op::Fence => self.fence(inst, scope),
            Op::Cluster(op) => self.cluster_operation(op, inst, scope),
            Op::If => self.branch(inst.as_branch().expect(MATCHED), scope),
            Op::For(_) => {
                let for_loop = inst.as_for().expect(MATCHED);
                match self.interleaving(for_loop) {
                    Some(interleaving) => self.interleaved_loop(for_loop, &interleaving, scope),
                    None => self.for_loop(for_loop, scope),
                }
            }
            Op::While(Pace::Ahead { least, most, .. }) => {
                self.ahead_loop(inst.as_while().expect(MATCHED), least, most, scope)
            }
            Op::While(_) => self.while_loop(inst.as_while().expect(MATCHED), scope),
            Op::Lanes => self.lanes(inst, scope),
            Op::Alloc { .. }
            | Op::Reserve(_)
            | Op::Release { .. }
            | Op::Claim
            | Op::Call { .. } => {
                unreachable!("`ir::optimise` leaves none of these")
            }
        }
    }

    fn immediate(&mut self, value: Value, word: Word, scope: Scope) {
        self.define(value, scope, Signal::Immediate(word));
    }

    /// Lowers an instruction to one `operator`, whose inputs are the `operands`.
    fn expression(&mut self, inst: &Inst, operator: Operator, operands: &[Value], scope: Scope) {
        let inputs = self.signals(operands, scope);
        let node = self.add_firing(operator, &inputs, scope);
        // An operator that can raise must run even if nothing uses its result.
        if !self.definitions.is_pure(inst) {
            self.needed.push(node);
        }
        self.define(inst.result(), scope, Signal::result_of(node));
    }

    /// Lowers an `After` that passes data on.
    fn value_after(&mut self, inst: &Inst, scope: Scope) {
        let (&value, waits) = inst.args.split_first().expect("an `After` has a value");
        let tokens = self.signals(waits, scope);
        let Some(joined) = self.join(&tokens, scope) else {
            return self.define_as(inst.result(), value);
        };
        let inputs = [self.signal(value, scope), joined];
        let node = self.add_firing(Operator::All(self.width(value)), &inputs, scope);
        self.define(inst.result(), scope, Signal::result_of(node));
    }

    /// Everything in a graph runs side by side already, so lanes need no operators of their own.
    fn lanes(&mut self, inst: &Inst, scope: Scope) {
        for lane in &inst.regions {
            self.region(lane, scope);
        }
        for (&result, value) in inst.results.iter().zip(inst.lane_yields()) {
            self.define_as(result, value);
        }
    }

    /// The host chooses a storage's address and capacity at launch, so both are immediates.
    fn storage(&mut self, inst: &Inst, element: ScalarType, capacity: Option<u64>, scope: Scope) {
        let storage = self.graph.storages.push(StorageData {
            element,
            capacity,
            contents: Vec::new(),
            scratchpad: false,
            span: Some(inst.origin.span),
        });
        let words = [Word::Address(storage), Word::Capacity(storage)];
        for (&result, word) in inst.results.iter().zip(words) {
            self.immediate(result, word, scope);
        }
    }

    /// Returns the one storage that holds a table.
    fn table(&mut self, table: Table) -> Storage {
        *self.tables.entry(table).or_insert_with(|| {
            let array = &self.flat.tables[table];
            self.graph.storages.push(StorageData {
                element: array.element,
                capacity: Some(array.count() as u64),
                contents: array.bytes.clone(),
                scratchpad: false,
                span: Some(self.origin.span),
            })
        })
    }
}
