//! Finds how many elements an array's allocation has. A load that may run in vain needs that, so
//! that it reads nothing outside the allocation.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use crate::base::value::{Argument, Array, Operation, ParameterType, Signature};
use crate::ir::{Builder, Inst, Op, Region, Table, Type, Value};

#[derive(Clone, Copy)]
enum Length {
    Parameter { parameter: u32, rank: u8 },
    Constant(u64),
    Value(Value),
}

/// The lengths, by the base. A base that a branch or a loop has chosen has none.
pub struct Lengths(FxHashMap<Value, Length>);

impl Lengths {
    pub fn of(body: &Region, signature: &Signature, tables: &PrimaryMap<Table, Array>) -> Lengths {
        let mut lengths = Lengths(FxHashMap::default());
        body.visit(&mut |inst| {
            let length = match inst.op {
                Op::Argument(Argument::Address(parameter)) => {
                    let ty = &signature.parameters[parameter as usize].ty;
                    let ParameterType::Array { dimensions, .. } = ty else {
                        unreachable!("only an array has an address");
                    };
                    let rank = dimensions.len() as u8;
                    Length::Parameter { parameter, rank }
                }
                Op::Table(table) => Length::Constant(tables[table].count() as u64),
                Op::Storage(_) | Op::Reserve(_) => Length::Value(inst.results[1]),
                _ => return lengths.record(inst),
            };
            lengths.0.insert(inst.result(), length);
        });
        lengths
    }

    /// Enters the length that an `Op::Length` states.
    pub fn record(&mut self, inst: &Inst) {
        if inst.op == Op::Length {
            self.0.insert(inst.args[0], Length::Value(inst.args[1]));
        }
    }

    pub fn knows(&self, base: Value) -> bool {
        self.0.contains_key(&base)
    }

    /// Returns the length, if a value holds it. That of a parameter or a table is known anywhere.
    pub fn value(&self, base: Value) -> Option<Value> {
        match self.0.get(&base)? {
            Length::Value(count) => Some(*count),
            Length::Parameter { .. } | Length::Constant(_) => None,
        }
    }

    /// Adds the length of a base that it `knows`.
    pub fn add(&self, builder: &mut Builder, base: Value) -> Value {
        match self.0[&base] {
            Length::Parameter { parameter, rank } => {
                let mut count = add_dimension(builder, parameter, 0);
                for axis in 1..rank {
                    let dimension = add_dimension(builder, parameter, axis);
                    count = builder.compute(Operation::Mul, &[count, dimension]);
                }
                count
            }
            Length::Constant(count) => builder.index(count as i64),
            Length::Value(count) => count,
        }
    }
}

fn add_dimension(builder: &mut Builder, parameter: u32, axis: u8) -> Value {
    let argument = Argument::Dimension { parameter, axis };
    builder.simple(Op::Argument(argument), &[], Type::I64)
}
