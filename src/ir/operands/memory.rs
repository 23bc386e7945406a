//! The operands of the instructions that allocate and access memory.

use crate::base::value::{Atomic, Exchange, ScalarType};
use crate::ir::function::{Inst, Origin};
use crate::ir::ids::{InstId, Value};
use crate::ir::op::{Access, AccessKind, Fused, Op, QueueSlot};

/// The positions of an access's first arguments.
const BASE: usize = 0;
const INDEX: usize = 1;
const VALUE: usize = 2;

/// An element of an array. Equal addresses are the same element, but unequal ones may be too.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Address {
    pub base: Value,
    pub index: Value,
}

/// An `Op::Access` or an `Op::Fused`.
#[derive(Clone, Copy)]
pub struct AccessInst<'a> {
    inst: &'a Inst,
    form: Fused,
}

impl<'a> AccessInst<'a> {
    pub fn id(self) -> InstId {
        self.inst.id
    }

    pub fn origin(self) -> Origin {
        self.inst.origin
    }

    pub fn access(self) -> Access {
        self.form.access
    }

    pub fn kind(self) -> AccessKind {
        self.form.access.kind
    }

    pub fn reads(self) -> bool {
        self.form.access.reads()
    }

    pub fn writes(self) -> bool {
        self.form.access.writes()
    }

    pub fn is_stream(self) -> bool {
        self.form.streams
    }

    pub fn base(self) -> Value {
        self.inst.args[BASE]
    }

    pub fn index(self) -> Value {
        self.inst.args[INDEX]
    }

    pub fn address(self) -> Address {
        Address {
            base: self.base(),
            index: self.index(),
        }
    }

    /// Returns the value that a store writes, or that an update applies.
    pub fn value(self) -> Value {
        self.inst.args[VALUE]
    }

    /// Returns `value`, followed by a compare-and-swap's expected value. A load has no operands.
    pub fn operands(self) -> &'a [Value] {
        &self.inst.args[VALUE..][..self.access().operand_count()]
    }

    /// Returns the condition under which the access takes place, if it has one.
    pub fn guard(self) -> Option<Value> {
        let access = self.access();
        access.guarded.then(|| self.inst.args[access.arity() - 1])
    }

    pub fn queue_slot(self) -> Option<QueueSlot> {
        self.access().queued
    }

    pub fn is_quiet(self) -> bool {
        self.form.quiet
    }

    /// Returns the length against which the access checks its own index, if it does.
    pub fn length(self) -> Option<Value> {
        self.form
            .checked
            .then(|| self.inst.args[self.access().arity()])
    }

    /// Returns a stream's step and count. Other accesses have neither.
    pub fn step_and_count(self) -> &'a [Value] {
        if self.is_stream() {
            self.after_length()
        } else {
            &[]
        }
    }

    /// Returns the tokens that the access waits for. A stream has none of its own.
    pub fn waits(self) -> &'a [Value] {
        if self.is_stream() {
            &[]
        } else {
            self.after_length()
        }
    }

    fn after_length(self) -> &'a [Value] {
        &self.inst.args[self.access().arity() + usize::from(self.form.checked)..]
    }

    /// Returns the value that a load or an update reads.
    pub fn loaded(self) -> Value {
        self.inst.results[0]
    }

    /// Returns the token that says that the access is complete, if it has one.
    pub fn token(self) -> Option<Value> {
        self.inst.results.get(usize::from(self.reads())).copied()
    }
}

#[derive(Clone, Copy)]
pub struct AllocInst<'a> {
    inst: &'a Inst,
    element: ScalarType,
    rank: usize,
}

impl<'a> AllocInst<'a> {
    pub fn element(self) -> ScalarType {
        self.element
    }

    pub fn dimensions(self) -> &'a [Value] {
        &self.inst.args[..self.rank]
    }

    /// Returns the value that every element starts with, if there is one.
    pub fn fill(self) -> Option<Value> {
        self.inst.args.get(self.rank).copied()
    }

    pub fn base(self) -> Value {
        self.inst.results[0]
    }

    pub fn offset(self) -> Value {
        self.inst.results[1]
    }
}

/// The results of an `Op::Storage`.
#[derive(Clone, Copy)]
pub struct StorageValues {
    pub base: Value,
    pub capacity: Value,
}

/// The arrays of a `put`, which copies from this node to another or to itself.
#[derive(Clone, Copy)]
pub struct PutBases {
    pub source: Value,
    pub target: Value,
}

/// The operands of a `Push` or a `Pop`.
#[derive(Clone, Copy)]
pub struct QueueOperands {
    pub queue: Value,
    pub guard: Value,
    /// What a `Push` appends, or what a `Pop` gives if its guard fails.
    pub value: Value,
}

impl Inst {
    pub fn as_queue_access(&self) -> Option<QueueOperands> {
        let (Op::Push | Op::Pop, &[queue, guard, value]) = (self.op, &self.args[..]) else {
            return None;
        };
        Some(QueueOperands {
            queue,
            guard,
            value,
        })
    }

    /// Returns whether this is an access that the scheduler of loop nests has laid out.
    pub fn is_scheduled_access(&self) -> bool {
        self.as_access()
            .is_some_and(|access| access.access().alias_set.is_some())
    }

    /// Returns the slot of a queued access, or of an `Announce`.
    pub fn queue_slot(&self) -> Option<QueueSlot> {
        match self.op {
            Op::Announce { slot, .. } => Some(slot),
            _ => self.as_access()?.queue_slot(),
        }
    }

    pub fn as_access(&self) -> Option<AccessInst<'_>> {
        let form = match self.op {
            Op::Access(access) => Fused {
                access,
                checked: false,
                quiet: false,
                streams: false,
            },
            Op::Fused(fused) => fused,
            _ => return None,
        };
        Some(AccessInst { inst: self, form })
    }

    /// Views a load that is neither atomic nor scheduled, so that a pass may remove or repeat it.
    pub fn as_plain_load(&self) -> Option<AccessInst<'_>> {
        self.as_plain(AccessKind::Load)
    }

    /// Views a store that is neither atomic nor scheduled.
    pub fn as_plain_store(&self) -> Option<AccessInst<'_>> {
        self.as_plain(AccessKind::Store)
    }

    pub fn as_plain_access(&self) -> Option<AccessInst<'_>> {
        self.as_plain_load().or(self.as_plain_store())
    }

    fn as_plain(&self, kind: AccessKind) -> Option<AccessInst<'_>> {
        match self.op {
            Op::Access(access) if access == Access::plain(kind, access.element) => self.as_access(),
            _ => None,
        }
    }

    pub fn as_alloc(&self) -> Option<AllocInst<'_>> {
        let Op::Alloc { element, rank } = self.op else {
            return None;
        };
        Some(AllocInst {
            inst: self,
            element,
            rank: usize::from(rank),
        })
    }

    pub fn as_storage(&self) -> Option<StorageValues> {
        let (Op::Storage(_), &[base, capacity]) = (self.op, &self.results[..]) else {
            return None;
        };
        Some(StorageValues { base, capacity })
    }

    /// Returns the base of the new array, if this instruction makes one.
    pub fn fresh_base(&self) -> Option<Value> {
        let makes_an_array = matches!(
            self.op,
            Op::Alloc { .. } | Op::Storage(_) | Op::Reserve(_) | Op::Place
        );
        makes_an_array.then(|| self.results[0])
    }

    /// Returns the base of the array, if this is a `Claim`.
    pub fn claimed_base(&self) -> Option<Value> {
        (self.op == Op::Claim).then(|| self.args[BASE])
    }

    pub fn as_put(&self) -> Option<PutBases> {
        let is_put = matches!(self.op, Op::Cluster(op) if op.exchange == Exchange::Put);
        is_put.then(|| PutBases {
            source: self.args[0],
            target: self.args[4],
        })
    }
}

/// Edits of memory instructions. Each must be given an instruction of the kind that it names.
impl Inst {
    /// Takes the fill away from an `Alloc`.
    pub fn remove_fill(&mut self) {
        let rank = self.as_alloc().expect("an allocation").dimensions().len();
        self.args.truncate(rank);
    }

    /// Turns a store into a read-modify-write, which gives the element's `old` value.
    pub fn make_update(&mut self, atomic: Atomic, operand: Value, old: Value) {
        let kind = AccessKind::Update(atomic);
        self.op = Op::Access(Access {
            kind,
            ..self.access_form().access
        });
        self.args[VALUE] = operand;
        self.results.push(old);
    }

    /// Notes that nothing in the loop around a plain load writes its element.
    pub fn make_settled(&mut self) {
        self.op = Op::Access(Access {
            settled: true,
            ..self.access_form().access
        });
    }

    /// Makes a load or a store a member of a load-store queue.
    pub fn make_queued(&mut self, slot: QueueSlot) {
        let (Op::Access(access) | Op::Fused(Fused { access, .. })) = &mut self.op else {
            unreachable!("only an access has a place in a queue");
        };
        access.queued = Some(slot);
    }

    /// Makes an access take an unchecked `index`, and check it against `length` itself.
    pub fn make_checked(&mut self, index: Value, length: Value) {
        let form = self.access_form();
        self.op = Op::Fused(Fused {
            checked: true,
            ..form
        });
        self.args[INDEX] = index;
        self.args.insert(form.access.arity(), length);
    }

    /// Makes a load give 0 for an index that is not below `length`.
    pub fn make_quiet(&mut self, length: Value) {
        self.make_checked(self.args[INDEX], length);
        self.op = Op::Fused(Fused {
            quiet: true,
            ..self.access_form()
        });
    }

    /// Turns an access that waits for no token into a stream of `count` elements.
    pub fn make_stream(&mut self, first_index: Value, step: Value, count: Value) {
        self.op = Op::Fused(Fused {
            streams: true,
            ..self.access_form()
        });
        self.args[INDEX] = first_index;
        self.args.extend([step, count]);
    }

    /// Puts `token` in the place of a `Claim`'s base, so that the claim can become an `After`.
    pub fn replace_claimed_base(&mut self, token: Value) {
        self.args[BASE] = token;
    }

    fn access_form(&self) -> Fused {
        self.as_access().expect("an access").form
    }
}
