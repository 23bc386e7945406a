//! A *bundle* is one value of the language, as the IR values that carry it. `mono_types` gives
//! their order.

use super::mono_types::{BASE, FIRST_LENGTH, MonoType, MonoTypes, OFFSET};
use crate::ir::{Value, Values};

#[derive(Clone)]
pub struct Bundle {
    pub ty: MonoType,
    pub values: Values,
}

impl Bundle {
    pub fn unit() -> Bundle {
        Bundle {
            ty: MonoType::UNIT,
            values: Values::new(),
        }
    }

    /// Returns the IR value of a scalar.
    pub fn scalar(&self) -> Value {
        self.values[0]
    }

    /// Returns the IR value of a bundle that has exactly one.
    pub fn single_value(&self) -> Option<Value> {
        match self.values[..] {
            [value] => Some(value),
            _ => None,
        }
    }

    pub fn base(&self) -> Value {
        self.values[BASE]
    }

    pub fn offset(&self) -> Value {
        self.values[OFFSET]
    }

    pub fn lengths(&self) -> &[Value] {
        &self.values[FIRST_LENGTH..]
    }

    /// Returns one part of a tuple.
    pub fn part(&self, position: usize, types: &MonoTypes) -> Bundle {
        Bundle {
            ty: types.parts(self.ty)[position],
            values: self.values[types.value_range(self.ty, &[position])].into(),
        }
    }

    /// Returns all the parts of a tuple.
    pub fn split(&self, types: &MonoTypes) -> Vec<Bundle> {
        let mut values = self.values.iter().copied();
        let take_part = |&ty: &MonoType| Bundle {
            ty,
            values: values.by_ref().take(types.value_count(ty)).collect(),
        };
        types.parts(self.ty).iter().map(take_part).collect()
    }
}
