//! Checks the IR's invariants: each value is defined once, before its uses and in their sight, with the right type.

use cranelift_entity::SecondaryMap;

use super::{AccessKind, Function, Inst, Op, Region, Type, Value};
use crate::base::value::{Operation, ScalarType};

#[derive(Clone, Copy, Default, PartialEq)]
enum Sight {
    #[default]
    Undefined,
    Visible,
    Gone,
}

struct Verifier<'a> {
    function: &'a Function,
    sight: SecondaryMap<Value, Sight>,
    visible: Vec<Value>,
}

pub fn verify(function: &Function) -> Result<(), String> {
    Verifier {
        function,
        sight: SecondaryMap::new(),
        visible: Vec::new(),
    }
    .region(&function.body)
}

impl Verifier<'_> {
    fn define(&mut self, values: &[Value]) -> Result<(), String> {
        for &value in values {
            if std::mem::replace(&mut self.sight[value], Sight::Visible) != Sight::Undefined {
                return Err(format!("{value} is defined twice"));
            }
            self.visible.push(value);
        }
        Ok(())
    }

    fn use_all(&self, values: &[Value]) -> Result<(), String> {
        let unseen = values
            .iter()
            .find(|&&value| self.sight[value] != Sight::Visible);
        unseen.map_or(Ok(()), |value| {
            Err(format!("{value} is used where it is not visible"))
        })
    }

    fn region(&mut self, region: &Region) -> Result<(), String> {
        self.define(&region.params)?;
        for inst in &region.insts {
            self.use_all(&inst.args)?;
            let mark = self.visible.len();
            for (index, inner) in inst.regions.iter().enumerate() {
                self.region(inner)?;
                if inst.op != Op::While || index == 1 {
                    self.visible
                        .drain(mark..)
                        .for_each(|value| self.sight[value] = Sight::Gone);
                }
            }
            self.define(&inst.results)?;
            if !self.is_well_typed(inst) {
                return Err(format!(
                    "{:?} of {:?} giving {:?} is ill typed",
                    inst.op, inst.args, inst.results
                ));
            }
        }
        self.use_all(&region.yields)
    }

    fn is_well_typed(&self, inst: &Inst) -> bool {
        let types = |values: &[Value]| {
            values
                .iter()
                .map(|&value| self.function.types[value])
                .collect::<Vec<Type>>()
        };
        let (args, results) = (types(&inst.args), types(&inst.results));
        let states_agree = inst
            .states()
            .all(|state| types(&[state.first, state.next]) == types(&[state.param; 2]));
        let yields = |index: usize| types(&inst.regions[index].yields);
        match inst.op {
            Op::Scalar(op) => {
                use Operation::{Rotl, Rotr, Shl, Shr};
                let alike = if matches!(op.operation, Shl | Shr | Rotl | Rotr) {
                    1
                } else {
                    args.len()
                };
                op.is_valid()
                    && args.len() == op.operation.arity()
                    && args[..alike].iter().all(|&ty| ty == Type::Scalar(op.ty))
                    && results == [Type::Scalar(op.result_type())]
            }
            Op::Select => args == [Type::BOOL, results[0], results[0]],
            Op::Check(_) | Op::Stride => args == [results[0], results[0]],
            Op::After => args[0] == results[0],
            Op::Access(access) | Op::Fused(super::Fused { access, .. }) => {
                // A stack keeps bases as `u64`.
                let holds = |ty: Type| {
                    ty == Type::Scalar(access.element)
                        || ty == Type::Base && access.element == ScalarType::U64
                };
                args[..2] == [Type::Base, Type::I64]
                    && args[2..access.arity()].iter().all(|&ty| holds(ty))
                    && (access.kind == AccessKind::Store || holds(results[0]))
            }
            Op::If => args == [Type::BOOL] && yields(0) == results && yields(1) == results,
            Op::For(this) => {
                let (counter, params) = (
                    Type::Scalar(this.counting.ty),
                    types(&inst.regions[0].params),
                );
                args[..3] == [counter, counter, Type::Scalar(this.counting.step_ty)]
                    && params[0] == counter
                    && inst.states().count() == params.len() - 1
                    && states_agree
                    && yields(0) == results
            }
            Op::While => {
                [inst.regions[0].params.len(), yields(1).len()] == [args.len(); 2]
                    && states_agree
                    && yields(0).split_first() == Some((&Type::BOOL, &results))
            }
            Op::Lanes => (0..inst.regions.len()).flat_map(yields).eq(results),
            Op::Const(word) => !matches!(results[0], Type::Scalar(ty) if ty.wrap(word) != word),
            Op::Alloc { .. } | Op::Storage(_) => results == [Type::Base, Type::I64],
            Op::Cluster(op) => op.is_valid() && args.len() >= op.exchange.operands(),
            Op::Argument(_) | Op::Table(_) | Op::Fence | Op::Call { .. } | Op::Claim => true,
        }
    }
}
