//! Appends instructions to a function, region by region.
//!
//! The builder keeps a stack of open regions. A new instruction goes to the end of the top one.

use cranelift_entity::PrimaryMap;

use super::function::{Function, FusedLoop, Inst, Origin, Region, Type, Values};
use super::ids::{IdSource, InstId, Value};
use super::op::{Access, AccessKind, LoopInfo, Op, Storage};
use super::operands::{Address, LoopRange, StorageValues};
use super::phase::{ForeignBases, Label, Slot};
use crate::base::source::SourceLoop;
use crate::base::value::{Check, Operation, ScalarType};

pub struct Builder {
    pub types: PrimaryMap<Value, Type>,
    /// The origin of the instructions that are added from now on.
    pub origin: Origin,
    pub(super) ids: IdSource,
    /// See `Function::dissolved_loops`.
    pub dissolved_loops: Vec<SourceLoop>,
    pub(super) fused_loops: Vec<FusedLoop>,
    open_regions: Vec<Region>,
}

/// Functions, regions and values.
impl Builder {
    /// Starts a new function. No region is open yet.
    pub fn new(origin: Origin) -> Builder {
        Builder {
            types: PrimaryMap::new(),
            origin,
            ids: IdSource::default(),
            dissolved_loops: Vec::new(),
            fused_loops: Vec::new(),
            open_regions: Vec::new(),
        }
    }

    /// Returns the function whose `body` this builder has made.
    pub fn finish(self, name: String, body: Region) -> Function {
        Function {
            name,
            types: self.types,
            ids: self.ids,
            body,
            dissolved_loops: self.dissolved_loops,
            fused_loops: self.fused_loops,
            foreign_bases: ForeignBases::default(),
        }
    }

    /// Records for the profile that one loop's body has moved into another's.
    pub fn note_fusion(&mut self, absorbed: Origin, into: Origin) {
        self.dissolved_loops.extend(absorbed.source_loop);
        if let Some((absorbed, into)) = absorbed.source_loop.zip(into.source_loop) {
            self.fused_loops.push(FusedLoop { absorbed, into });
        }
    }

    /// Starts a new region, which takes all instructions until it is closed.
    pub fn open(&mut self, params: Vec<Value>) {
        let id = self.ids.next_region();
        self.open_regions.push(Region {
            id,
            params,
            ..Region::default()
        });
    }

    /// Takes the instructions out of `region`, and opens it again. The caller pushes those that it
    /// wants to keep, among any new ones, and then calls `close_into`.
    pub fn reopen(&mut self, region: &mut Region) -> Vec<Inst> {
        self.open_regions.push(Region::default());
        std::mem::take(&mut region.insts)
    }

    pub fn close(&mut self, yields: Vec<Value>) -> Region {
        let region = self.open_regions.pop().expect("a region is open");
        Region { yields, ..region }
    }

    /// Gives the region that was reopened last its new instructions.
    pub fn close_into(&mut self, region: &mut Region) {
        region.insts = self.close(Vec::new()).insts;
    }

    /// Returns a region with no parameters. `build` adds its instructions and returns its yields.
    pub fn region(&mut self, build: impl FnOnce(&mut Builder) -> Vec<Value>) -> Region {
        self.open(Vec::new());
        let yields = build(self);
        self.close(yields)
    }

    /// Runs `build`, and puts the instructions that it adds into `insts` at `position`.
    pub fn insert_at<T>(
        &mut self,
        insts: &mut Vec<Inst>,
        position: usize,
        build: impl FnOnce(&mut Builder) -> T,
    ) -> T {
        self.open_regions.push(Region::default());
        let built = build(self);
        insts.splice(position..position, self.close(Vec::new()).insts);
        built
    }

    /// Runs `build`, and puts the instructions that it adds at the end of `insts`.
    pub fn append_to<T>(
        &mut self,
        insts: &mut Vec<Inst>,
        build: impl FnOnce(&mut Builder) -> T,
    ) -> T {
        self.insert_at(insts, insts.len(), build)
    }

    /// Returns a new value, which the caller must define as a parameter or a result.
    pub fn value(&mut self, ty: Type) -> Value {
        self.types.push(ty)
    }

    pub fn value_like(&mut self, value: Value) -> Value {
        self.value(self.types[value])
    }

    /// Returns new values with the types of `values`.
    pub fn values_like(&mut self, values: &[Value]) -> Vec<Value> {
        values.iter().map(|&value| self.value_like(value)).collect()
    }

    pub fn types_of(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.types[value]).collect()
    }

    pub fn scalar_type(&self, value: Value) -> ScalarType {
        self.types[value].representation()
    }
}

/// Instructions in general.
impl Builder {
    /// Returns an instruction with a new id and no regions, without adding it.
    pub fn new_inst(&mut self, op: Op, args: &[Value], results: &[Value]) -> Inst {
        Inst {
            id: self.ids.next_inst(),
            op,
            args: args.into(),
            results: results.into(),
            regions: Vec::new(),
            origin: self.origin,
        }
    }

    pub fn push(&mut self, inst: Inst) {
        let region = self.open_regions.last_mut().expect("a region is open");
        region.insts.push(inst);
    }

    /// Returns the id of the instruction that was added last to the open region.
    pub fn latest_inst(&self) -> InstId {
        let region = self.open_regions.last().expect("a region is open");
        region.insts.last().expect("an instruction was added").id
    }

    /// Adds an instruction, and returns its new results.
    pub fn add(
        &mut self,
        op: Op,
        args: &[Value],
        result_types: &[Type],
        regions: Vec<Region>,
    ) -> Values {
        let results: Values = result_types.iter().map(|&ty| self.value(ty)).collect();
        let inst = self.new_inst(op, args, &results);
        self.push(Inst { regions, ..inst });
        results
    }

    /// Adds an instruction with one result and no regions.
    pub fn simple(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        self.add(op, args, &[ty], Vec::new())[0]
    }
}

/// Expressions.
impl Builder {
    pub fn constant(&mut self, ty: ScalarType, word: u64) -> Value {
        self.simple(Op::Const(ty.wrap(word)), &[], Type::Scalar(ty))
    }

    /// Adds an `i64` constant.
    pub fn index(&mut self, number: i64) -> Value {
        self.constant(ScalarType::I64, number as u64)
    }

    /// Adds the constant 0 of any type: a placeholder, or a token that waits for nothing.
    pub fn zero(&mut self, ty: Type) -> Value {
        self.simple(Op::Const(0), &[], ty)
    }

    /// Adds arithmetic. The operation takes its type from the first operand.
    pub fn compute(&mut self, operation: Operation, args: &[Value]) -> Value {
        let op = operation.on(self.scalar_type(args[0]));
        self.simple(Op::Scalar(op), args, Type::Scalar(op.result_type()))
    }

    /// Adds arithmetic on `value` and a constant of its type.
    pub fn compute_with(&mut self, operation: Operation, value: Value, word: u64) -> Value {
        let constant = self.constant(self.scalar_type(value), word);
        self.compute(operation, &[value, constant])
    }

    /// Adds `value + amount`, which wraps.
    pub fn offset(&mut self, value: Value, amount: i128) -> Value {
        self.compute_with(Operation::Add, value, amount as u64)
    }

    pub fn convert(&mut self, value: Value, to: ScalarType) -> Value {
        if self.scalar_type(value) == to {
            return value;
        }
        self.compute(Operation::Convert(to), &[value])
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.simple(
            Op::Select,
            &[condition, if_true, if_false],
            self.types[if_true],
        )
    }

    pub fn check(&mut self, check: Check, value: Value, limit: Value) -> Value {
        self.simple(Op::Check(check), &[value, limit], self.types[value])
    }
}

/// Memory, branches and loops.
impl Builder {
    pub fn storage(&mut self, storage: Storage) -> StorageValues {
        let results = self.add(
            Op::Storage(storage),
            &[],
            &[Type::Base, Type::I64],
            Vec::new(),
        );
        StorageValues {
            base: results[0],
            capacity: results[1],
        }
    }

    pub fn load(&mut self, address: Address, ty: Type) -> Value {
        let access = Access::plain(AccessKind::Load, ty.representation());
        self.simple(Op::Access(access), &[address.base, address.index], ty)
    }

    pub fn store(&mut self, address: Address, value: Value) {
        let access = Access::plain(AccessKind::Store, self.scalar_type(value));
        let args = [address.base, address.index, value];
        self.add(Op::Access(access), &args, &[], Vec::new());
    }

    pub fn branch(&mut self, condition: Value, then: Region, otherwise: Region) -> Values {
        let types = self.types_of(&then.yields);
        self.add(Op::If, &[condition], &types, vec![then, otherwise])
    }

    /// Adds a `For`, and returns its final state. `build` adds the body: it is given the counter
    /// and the state, and returns the next state. The loop has the origin from before `build`.
    pub fn for_loop(
        &mut self,
        info: LoopInfo,
        range: LoopRange,
        first_state: &[Value],
        build: impl FnOnce(&mut Builder, Value, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let counter = self.value_like(range.start);
        let state = self.values_like(first_state);
        self.open([&[counter], &state[..]].concat());
        let origin = self.origin;
        let next_state = build(self, counter, &state);
        self.origin = origin;
        let body = self.close(next_state);

        let args = [&range.values(), first_state].concat();
        let types = self.types_of(first_state);
        self.add(Op::For(info), &args, &types, vec![body]).to_vec()
    }
}

/// Phases.
impl Builder {
    pub fn label(&mut self, label: Label) -> Value {
        self.simple(Op::Label(label), &[], Type::Scalar(ScalarType::U64))
    }

    pub fn keep(&mut self, slot: Slot, value: Value) {
        self.add(Op::Keep(slot), &[value], &[], Vec::new());
    }

    /// Ends a phase. `target` is the label of the next one.
    pub fn next(&mut self, target: Value) {
        self.add(Op::Next, &[target], &[], Vec::new());
    }

    /// Ends a phase that is always followed by the same one.
    pub fn jump(&mut self, label: Label) {
        let target = self.label(label);
        self.next(target);
    }
}
