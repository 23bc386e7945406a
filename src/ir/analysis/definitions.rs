//! Which instruction made each value.

use cranelift_entity::SecondaryMap;

use crate::base::value::Operation;
use crate::ir::{Inst, Op, Region, Value, Values};

#[derive(Default)]
pub struct Definitions {
    /// For the first result of each instruction without regions.
    made_by: SecondaryMap<Value, Option<(Op, Values)>>,
}

impl Definitions {
    pub fn of(region: &Region) -> Definitions {
        let mut definitions = Definitions::default();
        region.visit(&mut |inst| definitions.record(inst));
        definitions
    }

    pub fn record(&mut self, inst: &Inst) {
        if let (Some(&result), true) = (inst.results.first(), inst.regions.is_empty()) {
            self.made_by[result] = Some((inst.op, inst.args.clone()));
        }
    }

    pub fn get(&self, value: Value) -> Option<(Op, &[Value])> {
        self.made_by[value]
            .as_ref()
            .map(|(op, args)| (*op, args.as_slice()))
    }

    pub fn constant(&self, value: Value) -> Option<u64> {
        if let Some((Op::Const(word), _)) = self.get(value) {
            Some(word)
        } else {
            None
        }
    }

    pub fn is_leaf(&self, value: Value) -> bool {
        self.get(value).is_some_and(|(op, _)| op.is_leaf())
    }

    pub fn operation(&self, value: Value) -> Option<(Operation, &[Value])> {
        if let Some((Op::Scalar(op), args)) = self.get(value) {
            Some((op.operation, args))
        } else {
            None
        }
    }

    /// The operands of `value`, if it is the result of this binary operation.
    pub fn binary(&self, value: Value, wanted: Operation) -> Option<(Value, Value)> {
        self.operation(value)
            .filter(|&(operation, _)| operation == wanted)
            .map(|(_, args)| (args[0], args[1]))
    }

    /// The value before the checks that passed it on.
    pub fn unchecked(&self, mut value: Value) -> Value {
        while let Some((Op::Check(_), args)) = self.get(value) {
            value = args[0];
        }
        value
    }

    /// Whether it is arithmetic that cannot raise, so that it may be moved, dropped or run needlessly.
    pub fn is_pure(&self, inst: &Inst) -> bool {
        match inst.op {
            Op::Scalar(op) if op.can_raise() => {
                let divisor = inst.args.get(1).and_then(|&divisor| self.constant(divisor));
                divisor.is_some_and(|word| word != 0 && op.ty.integer(word) != -1)
            }
            Op::Scalar(_) | Op::Select => true,
            op => op.is_leaf(),
        }
    }
}
