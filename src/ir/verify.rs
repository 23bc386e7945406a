//! Checks the IR's invariants: each value is defined once, is visible wherever it is used, and has
//! the type that its use needs. No two instructions, and no two regions, have the same id.
//!
//! Builds with debug assertions run this after every pass, so that a fault shows in the pass that
//! made it.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::function::{Function, Inst, Region, Type};
use super::ids::{InstId, RegionId, Value};
use super::op::Op;
use super::operands::{AccessInst, ForLoop, WhileLoop};
use crate::base::value::{Operation, ScalarOp, ScalarType};

#[derive(Clone, Copy, Default, PartialEq)]
enum Status {
    #[default]
    Undefined,
    Visible,
    OutOfScope,
}

struct Verifier<'a> {
    function: &'a Function,
    status: SecondaryMap<Value, Status>,
    /// The visible values, in the order of their definitions.
    visible: Vec<Value>,
    seen_insts: FxHashSet<InstId>,
    seen_regions: FxHashSet<RegionId>,
}

/// Describes the first broken invariant, if there is one.
pub fn verify(function: &Function) -> Result<(), String> {
    let mut verifier = Verifier {
        function,
        status: SecondaryMap::new(),
        visible: Vec::new(),
        seen_insts: FxHashSet::default(),
        seen_regions: FxHashSet::default(),
    };
    verifier.region(&function.body)
}

/// Definitions and uses.
impl Verifier<'_> {
    fn region(&mut self, region: &Region) -> Result<(), String> {
        if !self.seen_regions.insert(region.id) {
            return Err(format!("{} appears twice", region.id));
        }
        self.define(&region.params)?;
        for inst in &region.insts {
            self.inst(inst)?;
        }
        self.require_visible(&region.yields)
    }

    fn inst(&mut self, inst: &Inst) -> Result<(), String> {
        if !self.seen_insts.insert(inst.id) {
            return Err(format!("{} appears twice", inst.id));
        }
        self.require_visible(&inst.args)?;
        let visible_before = self.visible.len();
        for region in &inst.regions {
            self.region(region)?;
            // The values of a while loop's header stay visible in its body.
            if !inst.op.is_while() {
                self.end_scope(visible_before);
            }
        }
        self.end_scope(visible_before);
        self.define(&inst.results)?;
        if !self.is_well_typed(inst) {
            let Inst {
                op, args, results, ..
            } = inst;
            return Err(format!(
                "{op:?} of {args:?} giving {results:?} is ill typed"
            ));
        }
        Ok(())
    }

    fn define(&mut self, values: &[Value]) -> Result<(), String> {
        for &value in values {
            if self.status[value] != Status::Undefined {
                return Err(format!("{value} is defined twice"));
            }
            self.status[value] = Status::Visible;
            self.visible.push(value);
        }
        Ok(())
    }

    fn end_scope(&mut self, visible_before: usize) {
        for value in self.visible.drain(visible_before..) {
            self.status[value] = Status::OutOfScope;
        }
    }

    fn require_visible(&self, values: &[Value]) -> Result<(), String> {
        for &value in values {
            if self.status[value] != Status::Visible {
                return Err(format!("{value} is used where it is not visible"));
            }
        }
        Ok(())
    }
}

/// Types.
impl Verifier<'_> {
    fn type_of(&self, value: Value) -> Type {
        self.function.types[value]
    }

    fn types(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.type_of(value)).collect()
    }

    fn is_well_typed(&self, inst: &Inst) -> bool {
        let args = self.types(&inst.args);
        let results = self.types(&inst.results);
        let mut yields = inst.regions.iter().map(|region| self.types(&region.yields));
        match inst.op {
            Op::Const(word) => match results[..] {
                [Type::Scalar(ty)] => ty.wrap(word) == word,
                _ => results.len() == 1,
            },
            Op::Scalar(op) => arithmetic_is_well_typed(op, &args, &results),
            Op::Select => matches!(results[..], [ty] if args == [Type::BOOL, ty, ty]),
            Op::Check(_) if inst.op.is_assert() => {
                args.starts_with(&[Type::BOOL; 2]) && results == [Type::BOOL]
            }
            Op::Check(_) | Op::Stride => matches!(results[..], [ty] if args == [ty, ty]),
            Op::After => matches!(results[..], [ty] if args.first() == Some(&ty)),
            Op::Access(_) | Op::Fused(_) => inst
                .as_access()
                .is_some_and(|access| self.access_is_well_typed(access)),
            Op::If => args == [Type::BOOL] && yields.len() == 2 && yields.all(|arm| arm == results),
            Op::For(_) => {
                let range_and_state = inst.as_for().is_some_and(|it| self.for_is_well_typed(it));
                range_and_state && yields.all(|body| body == results)
            }
            Op::While(_) => inst
                .as_while()
                .is_some_and(|it| self.while_is_well_typed(it)),
            Op::Lanes => yields.flatten().eq(results),
            Op::Alloc { .. } | Op::Storage(_) | Op::Reserve(_) => {
                results == [Type::Base, Type::I64]
            }
            Op::Place => args == [Type::I64] && results == [Type::Base],
            Op::AddressOf => args == [Type::Base] && results == [Type::I64],
            Op::Release { .. } | Op::Queue { .. } => results == [Type::Token],
            Op::Push => matches!(args[..], [Type::Token, Type::BOOL, _]) && results.is_empty(),
            Op::Pop => matches!(results[..], [ty] if args == [Type::Token, Type::BOOL, ty]),
            Op::Announce { .. } => args == [Type::Base, Type::I64] && results.is_empty(),
            Op::Prefetch { .. } => matches!(args[..], [ty, _] if results == [ty]),
            Op::Advance => matches!(args[..], [_, Type::BOOL]) && results.is_empty(),
            Op::Cluster(op) => op.is_valid() && args.len() >= op.exchange.operands(),
            Op::Print(_) => matches!(args[..], [Type::Scalar(_), ..]),
            Op::Heap => results == [Type::I64; 2],
            Op::Keep(_) | Op::Give(_) | Op::Next => args.len() == 1 && results.is_empty(),
            Op::Length => args == [Type::Base, Type::I64],
            Op::FreeMemory => args == [Type::I64; 2],
            Op::Kept(_) | Op::Label(_) | Op::Assume(_) => true,
            Op::Argument(_) | Op::Table(_) | Op::Fence | Op::Call { .. } | Op::Claim => true,
        }
    }

    fn access_is_well_typed(&self, access: AccessInst) -> bool {
        let element = access.access().element;
        let is_element = |value: Value| match self.type_of(value) {
            Type::Scalar(ty) => ty == element,
            // A call stack keeps bases as `u64`.
            Type::Base => element == ScalarType::U64,
            Type::Token => false,
        };
        self.type_of(access.base()) == Type::Base
            && self.type_of(access.index()) == Type::I64
            && access.operands().iter().all(|&operand| is_element(operand))
            && access
                .guard()
                .is_none_or(|guard| self.type_of(guard) == Type::BOOL)
            && (!access.reads() || is_element(access.loaded()))
    }

    fn for_is_well_typed(&self, for_loop: ForLoop) -> bool {
        let counter = Type::Scalar(for_loop.counting().ty);
        let step = Type::Scalar(for_loop.counting().step_ty);
        let state = self.types(for_loop.state_params());
        self.types(&for_loop.range().values()) == [counter, counter, step]
            && self.type_of(for_loop.counter()) == counter
            && self.types(for_loop.first_state()) == state
            && self.types(for_loop.next_state()) == state
    }

    fn while_is_well_typed(&self, while_loop: WhileLoop) -> bool {
        let state = self.types(while_loop.state_params());
        self.type_of(while_loop.condition()) == Type::BOOL
            && self.types(while_loop.first_state()) == state
            && self.types(while_loop.next_state()) == state
            && self.types(while_loop.exits()) == self.types(while_loop.results())
    }
}

fn arithmetic_is_well_typed(op: ScalarOp, args: &[Type], results: &[Type]) -> bool {
    use Operation::{Rotl, Rotr, Shl, Shr};
    if !op.is_valid() || args.len() != op.operation.arity() {
        return false;
    }
    // The count of a shift or a rotation may have any integer type.
    let typed_args = match op.operation {
        Shl | Shr | Rotl | Rotr => &args[..1],
        _ => args,
    };
    typed_args.iter().all(|&ty| ty == Type::Scalar(op.ty))
        && results == [Type::Scalar(op.result_type())]
}
