//! Puts the values that are known at compile time into the IR: literals, constants and loop counts.

use std::rc::Rc;

use super::body::BodyBuilder;
use super::bundle::Bundle;
use super::elaborator::{Built, ConstantRecipe};
use super::mono_types::{MonoKind, MonoType};
use crate::base::value::{Data, Scalar, ScalarType};
use crate::front::check::{Builtin, Def, Target};
use crate::front::syntax::ast::{Expr, ExprKind, ForClause};
use crate::ir::{Op, Type};

/// The most copies of a loop's body that `par` and `unroll` can ask for.
pub const MAX_COPIES: u32 = 4096;

impl BodyBuilder<'_, '_> {
    /// Returns the value of a literal, or of the name of a scalar constant.
    pub fn known_scalar(&self, expr: Expr) -> Option<Scalar> {
        match (&self.ast[expr].kind, self.checked.targets.get(&expr)) {
            (&ExprKind::Bool(truth), _) => Some(Scalar {
                ty: ScalarType::Bool,
                word: truth.into(),
            }),
            (ExprKind::Number(number), _) => {
                let ty = self.scalar_type(self.checked.expr_types[expr]);
                let word = number.word(ty)?;
                Some(Scalar { ty, word })
            }
            (_, Some(&Target::Constant(def))) => self.scalar_constant(def),
            _ => None,
        }
    }

    /// Returns the value of a condition of the form `is_f32(x)`, which its instance's types decide.
    pub fn known_type_test(&self, condition: Expr) -> Option<bool> {
        let ExprKind::Call { callee, arguments } = &self.ast[condition].kind else {
            return None;
        };
        let target = self.checked.targets.get(callee)?;
        matches!(target, Target::Builtin(Builtin::IsF32)).then(|| self.is_f32(arguments[0]))
    }

    pub fn is_f32(&self, expr: Expr) -> bool {
        self.scalar_type(self.checked.expr_types[expr]) == ScalarType::F32
    }

    /// Returns the value of a number or a constant in a dimension.
    pub fn known_size(&self, size: Expr) -> i64 {
        let scalar = self.known_scalar(size);
        let scalar = scalar.expect("the checker allows nothing else in a dimension");
        scalar.word as i64
    }

    fn scalar_constant(&self, def: Def) -> Option<Scalar> {
        match self.constants[&def] {
            Data::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    /// Returns how many copies of its body a loop asks for: eight for `par(2) unroll(4)`.
    pub fn requested_copies(&self, clause: &ForClause) -> Option<u32> {
        let counts = clause.lanes.iter().chain(&clause.unroll);
        counts
            .filter_map(|count| self.scalar_constant(self.checked.counts[count]))
            .map(|count| count.word as u32)
            .reduce(|lanes, unroll| (lanes * unroll).min(MAX_COPIES))
    }

    /// Adds the instructions that make the value of a constant.
    pub fn constant(&mut self, def: Def) -> Built<Bundle> {
        let recipe = self.recipe_for(def)?;
        let add = |&(op, ty): &(Op, Type)| self.builder.simple(op, &[], ty);
        Ok(Bundle {
            ty: recipe.ty,
            values: recipe.ops.iter().map(add).collect(),
        })
    }

    /// The recipe is kept, so that a large array is copied and hashed once and not at each use.
    fn recipe_for(&mut self, def: Def) -> Built<Rc<ConstantRecipe>> {
        if let Some(recipe) = self.shared.constant_recipes.get(&def) {
            return Ok(recipe.clone());
        }
        let mut ops = Vec::new();
        let ty = self.append_ops(&self.constants[&def], &mut ops)?;
        let recipe = Rc::new(ConstantRecipe { ty, ops });
        self.shared.constant_recipes.insert(def, recipe.clone());
        Ok(recipe)
    }

    /// Appends an operation for each IR value of `data`, and returns its type.
    fn append_ops(&mut self, data: &Data, ops: &mut Vec<(Op, Type)>) -> Built<MonoType> {
        match data {
            Data::Scalar(scalar) => {
                ops.push((Op::Const(scalar.word), Type::Scalar(scalar.ty)));
                Ok(MonoType::scalar(scalar.ty))
            }
            Data::Array(array) => {
                let table = self.shared.intern_table(array.clone());
                let offset = 0;
                ops.push((Op::Table(table), Type::Base));
                ops.push((Op::Const(offset), Type::I64));
                for &length in &array.shape {
                    ops.push((Op::Const(length), Type::I64));
                }
                Ok(self.shared.types.array(array.element, array.shape.len()))
            }
            Data::Tuple(parts) => {
                let types = parts.iter().map(|part| self.append_ops(part, ops));
                let types = types.collect::<Built<_>>()?;
                self.intern_type(MonoKind::Tuple(types))
            }
        }
    }
}
