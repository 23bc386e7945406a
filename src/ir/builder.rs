//! Appends instructions to a function, region by region.

use cranelift_entity::PrimaryMap;

use super::{Inst, Op, Origin, Region, Type, Value, Values};
use crate::base::value::{Check, Operation, ScalarType};

pub struct Builder {
    pub types: PrimaryMap<Value, Type>,
    /// The origin of the instructions added from now on.
    pub origin: Origin,
    open: Vec<Region>,
}

impl Builder {
    /// Goes on from the values in `types`. No region is open yet.
    pub fn new(types: PrimaryMap<Value, Type>, origin: Origin) -> Builder {
        Builder {
            types,
            origin,
            open: Vec::new(),
        }
    }

    pub fn value(&mut self, ty: Type) -> Value {
        self.types.push(ty)
    }

    pub fn scalar_type(&self, value: Value) -> ScalarType {
        match self.types[value] {
            Type::Scalar(ty) => ty,
            Type::Base => ScalarType::U64,
            Type::Token => ScalarType::Bool,
        }
    }

    /// Starts a region, which takes all instructions until it is closed.
    pub fn open(&mut self, params: Vec<Value>) {
        self.open.push(Region {
            params,
            ..Region::default()
        });
    }

    pub fn close(&mut self, yields: Vec<Value>) -> Region {
        Region {
            yields,
            ..self.open.pop().expect("a region is open")
        }
    }

    pub fn push(&mut self, inst: Inst) {
        self.open
            .last_mut()
            .expect("a region is open")
            .insts
            .push(inst);
    }

    pub fn add(
        &mut self,
        op: Op,
        args: &[Value],
        result_types: &[Type],
        regions: Vec<Region>,
    ) -> Values {
        let results: Values = result_types.iter().map(|&ty| self.value(ty)).collect();
        self.push(Inst {
            op,
            args: args.into(),
            results: results.clone(),
            regions,
            origin: self.origin,
        });
        results
    }

    /// Adds an instruction with one result and no regions.
    pub fn simple(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        self.add(op, args, &[ty], Vec::new())[0]
    }

    pub fn constant(&mut self, ty: ScalarType, word: u64) -> Value {
        self.simple(Op::Const(ty.wrap(word)), &[], Type::Scalar(ty))
    }

    pub fn index(&mut self, number: i64) -> Value {
        self.constant(ScalarType::I64, number as u64)
    }

    /// The operation takes its type from the first operand.
    pub fn compute(&mut self, operation: Operation, args: &[Value]) -> Value {
        let op = operation.on(self.scalar_type(args[0]));
        self.simple(Op::Scalar(op), args, Type::Scalar(op.result_type()))
    }

    pub fn convert(&mut self, value: Value, to: ScalarType) -> Value {
        if self.scalar_type(value) == to {
            value
        } else {
            self.compute(Operation::Convert(to), &[value])
        }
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

    pub fn types_of(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.types[value]).collect()
    }

    /// New values with the types of `values`.
    pub fn values_like(&mut self, values: &[Value]) -> Vec<Value> {
        values
            .iter()
            .map(|&value| self.value(self.types[value]))
            .collect()
    }

    pub fn branch(&mut self, condition: Value, then: Region, otherwise: Region) -> Values {
        let types = self.types_of(&then.yields);
        self.add(Op::If, &[condition], &types, vec![then, otherwise])
    }
}
