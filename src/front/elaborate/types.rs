//! Turns the checker's types into monomorphic ones, and makes a bundle of each kind.

use std::rc::Rc;

use super::body::BodyBuilder;
use super::bundle::Bundle;
use super::elaborator::Built;
use super::mono_types::{Callee, MonoKind, MonoType};
use crate::base::value::ScalarType;
use crate::front::check::{Def, Ty, TyKind};
use crate::ir::{Value, Values};

/// Bounds the tuples, closures, scalars and arrays in one value, and so the depth of its type too.
const MAX_PARTS: usize = 10_000;

impl BodyBuilder<'_, '_> {
    /// Interns the type of a tuple or a function, unless it is too large.
    pub fn intern_type(&mut self, kind: MonoKind) -> Built<MonoType> {
        let ty = self.shared.types.intern(kind);
        let parts = self.shared.types.part_count(ty);
        self.shared.work += parts;
        if parts > MAX_PARTS {
            let message = format!(
                "a value has more than {MAX_PARTS} parts, counting inside tuples and closures"
            );
            return Err(self.limit_error(message, "keep large collections in arrays"));
        }
        Ok(ty)
    }

    /// Returns `None` if `ty` holds a function, since the checker's type does not say which one.
    pub fn mono_type(&mut self, ty: Ty) -> Built<Option<MonoType>> {
        let mono_type = match self.checked.types.kind(ty) {
            &TyKind::Scalar(scalar) => MonoType::scalar(scalar),
            &TyKind::Parameter { position, .. } => self.type_arguments[position],
            TyKind::Array(array) => {
                let element = self.scalar_type(array.element);
                self.shared.types.array(element, array.rank)
            }
            TyKind::Tuple(types) => {
                let mut parts = Vec::new();
                for &ty in types.iter() {
                    let Some(part) = self.nested(|this| this.mono_type(ty))? else {
                        return Ok(None);
                    };
                    parts.push(part);
                }
                self.intern_type(MonoKind::Tuple(parts.into()))?
            }
            TyKind::Function { .. } => return Ok(None),
            TyKind::Error | TyKind::Unknown(_) | TyKind::Solved(_) => {
                unreachable!("the checker has solved every type")
            }
        };
        Ok(Some(mono_type))
    }

    pub fn scalar_type(&self, ty: Ty) -> ScalarType {
        match *self.checked.types.kind(ty) {
            TyKind::Scalar(scalar) => scalar,
            TyKind::Parameter { position, .. } => {
                self.shared.types.element(self.type_arguments[position])
            }
            _ => unreachable!("the checker has found a scalar"),
        }
    }

    pub fn element_type(&self, array: &Bundle) -> ScalarType {
        self.shared.types.element(array.ty)
    }

    pub fn scalar_bundle(&self, value: Value) -> Bundle {
        Bundle {
            ty: MonoType::scalar(self.builder.scalar_type(value)),
            values: Values::from_slice(&[value]),
        }
    }

    pub fn array_bundle(
        &mut self,
        element: ScalarType,
        base: Value,
        offset: Value,
        lengths: &[Value],
    ) -> Bundle {
        Bundle {
            ty: self.shared.types.array(element, lengths.len()),
            values: [base, offset].iter().chain(lengths).copied().collect(),
        }
    }

    pub fn tuple_bundle(&mut self, parts: &[Bundle]) -> Built<Bundle> {
        let part_types = parts.iter().map(|part| part.ty).collect();
        let values = parts.iter().flat_map(|part| &part.values);
        Ok(Bundle {
            ty: self.intern_type(MonoKind::Tuple(part_types))?,
            values: values.copied().collect(),
        })
    }

    /// Returns a `fn` item as a value. It captures nothing, so it has no IR values.
    pub fn item_bundle(&mut self, def: Def, type_arguments: Rc<[MonoType]>) -> Built<Bundle> {
        let callee = Callee {
            def,
            closure: None,
            type_arguments,
            captures: MonoType::UNIT,
        };
        Ok(Bundle {
            ty: self.intern_type(MonoKind::Function(callee))?,
            values: Values::new(),
        })
    }
}
