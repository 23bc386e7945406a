//! The table of a program's types, and the walks over a type.
//!
//! Types share their parts, so a type may be exponentially larger than the table: each
//! `let a = (a, a);` doubles it. Every walk is therefore charged to one budget. Once that is spent,
//! walks return at once, and the checker reports `type-limit`.

use std::rc::Rc;

use cranelift_entity::PrimaryMap;
use smallvec::{SmallVec, smallvec};

use super::class::Class;
use super::solver::Solver;
use super::ty::{ArrayType, Mutability, Ty, TyKind, Unknown};
use crate::base::source::Span;
use crate::base::value::ScalarType;

/// The number of parts of tuples and functions that all walks together may visit.
const BUDGET: usize = 4_000_000;

/// Bounds the recursion of a walk. Going deeper spends the whole budget.
const MAX_TYPE_DEPTH: usize = 1000;

pub struct Types {
    pub kinds: PrimaryMap<Ty, TyKind>,
    pub solver: Solver,
    budget: usize,
}

impl Types {
    pub fn new() -> Types {
        let mut kinds = PrimaryMap::new();
        kinds.push(TyKind::Error);
        kinds.push(TyKind::Tuple(Rc::default()));
        for scalar in ScalarType::ALL {
            kinds.push(TyKind::Scalar(scalar));
        }
        Types {
            kinds,
            solver: Solver::default(),
            budget: BUDGET,
        }
    }

    pub fn add(&mut self, kind: TyKind) -> Ty {
        self.kinds.push(kind)
    }

    pub fn tuple(&mut self, parts: Vec<Ty>) -> Ty {
        if parts.is_empty() {
            Ty::UNIT
        } else {
            self.add(TyKind::Tuple(parts.into()))
        }
    }

    pub fn array(&mut self, element: Ty, rank: usize, mutability: Mutability) -> Ty {
        self.add(TyKind::Array(ArrayType {
            element,
            rank,
            mutability,
        }))
    }

    pub fn function(&mut self, parameters: Rc<[Ty]>, result: Ty) -> Ty {
        self.add(TyKind::Function { parameters, result })
    }

    pub fn unknown(&mut self, class: Class, origin: Span) -> Ty {
        self.add(TyKind::Unknown(Unknown {
            class,
            of_literal: false,
            origin,
            height: 0,
        }))
    }

    /// Adds the type of a literal that has no suffix.
    pub fn unknown_of_literal(&mut self, class: Class, origin: Span) -> Ty {
        self.add(TyKind::Unknown(Unknown {
            class,
            of_literal: true,
            origin,
            height: 0,
        }))
    }

    /// Follows solved unknowns to the type that they stand for.
    pub fn resolve(&self, mut ty: Ty) -> Ty {
        while let TyKind::Solved(next) = self.kinds[ty] {
            ty = next;
        }
        ty
    }

    /// Returns the kind of the resolved type, which is never `Solved`.
    pub fn kind(&self, ty: Ty) -> &TyKind {
        &self.kinds[self.resolve(ty)]
    }

    pub fn as_scalar(&self, ty: Ty) -> Option<ScalarType> {
        match *self.kind(ty) {
            TyKind::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    /// Returns the position of `ty` among its function's type parameters, if it is one.
    pub fn parameter_position(&self, ty: Ty) -> Option<usize> {
        match *self.kind(ty) {
            TyKind::Parameter { position, .. } => Some(position),
            _ => None,
        }
    }

    pub fn is_error(&self, ty: Ty) -> bool {
        self.resolve(ty) == Ty::ERROR
    }

    /// Returns whether `ty` is an unknown that could still be any type.
    pub fn is_unconstrained(&self, ty: Ty) -> bool {
        matches!(self.kind(ty), TyKind::Unknown(unknown) if unknown.class == Class::ANY)
    }

    /// Returns a class that has every type which `ty` may turn out to be.
    pub fn class(&self, ty: Ty) -> Class {
        match *self.kind(ty) {
            TyKind::Scalar(ScalarType::Bool) => Class::BOOL,
            TyKind::Scalar(scalar) if scalar.is_float() => Class::FLOAT,
            TyKind::Scalar(_) => Class::INT,
            TyKind::Parameter { class, .. } | TyKind::Unknown(Unknown { class, .. }) => class,
            _ => Class::ANY,
        }
    }

    pub fn is_budget_spent(&self) -> bool {
        self.budget == 0
    }

    /// Charges for visiting the parts of `ty`, which is `depth` levels into a walk. Returns whether
    /// the walk may go on.
    pub(super) fn charge(&mut self, ty: Ty, depth: usize) -> bool {
        let own_cost = usize::from(depth > 0);
        let cost = match self.kind(ty) {
            _ if depth > MAX_TYPE_DEPTH => BUDGET,
            TyKind::Tuple(parts) => own_cost + parts.len(),
            TyKind::Function { parameters, .. } => own_cost + parameters.len(),
            _ => 0,
        };
        self.budget = self.budget.saturating_sub(cost);
        !self.is_budget_spent()
    }

    /// Returns whether `ty`, or any part of it, passes the test.
    pub fn any_part(&mut self, ty: Ty, test: impl Fn(Ty, &TyKind) -> bool) -> bool {
        let mut worklist: SmallVec<[Ty; 8]> = smallvec![ty];
        while let Some(part) = worklist.pop() {
            // This walk does not recurse, so its real depth does not matter.
            if !self.charge(part, 1) {
                break;
            }
            match self.kind(part) {
                kind if test(self.resolve(part), kind) => return true,
                TyKind::Tuple(parts) => worklist.extend_from_slice(parts),
                TyKind::Function { parameters, result } => {
                    worklist.extend_from_slice(parameters);
                    worklist.push(*result);
                }
                TyKind::Array(array) => worklist.push(array.element),
                _ => {}
            }
        }
        false
    }

    pub fn holds_function(&mut self, ty: Ty) -> bool {
        self.any_part(ty, |_, kind| matches!(kind, TyKind::Function { .. }))
    }

    pub fn holds_error(&mut self, ty: Ty) -> bool {
        self.any_part(ty, |part, _| part == Ty::ERROR)
    }

    /// Copies `ty`, and replaces each leaf with what `replace` returns for it. A leaf is a part
    /// that is neither a tuple nor a function. Parts that do not change are shared.
    pub(super) fn map_leaves(
        &mut self,
        ty: Ty,
        depth: usize,
        replace: &mut impl FnMut(&mut Types, Ty) -> Ty,
    ) -> Ty {
        if !self.charge(ty, depth) {
            return Ty::ERROR;
        }
        let kind = self.kind(ty).clone();
        let mut map_part = |&part: &Ty| self.map_leaves(part, depth + 1, replace);
        match kind {
            TyKind::Tuple(parts) => {
                let new_parts: Rc<[Ty]> = parts.iter().map(map_part).collect();
                if new_parts == parts {
                    return ty;
                }
                self.add(TyKind::Tuple(new_parts))
            }
            TyKind::Function { parameters, result } => {
                let new_parameters: Rc<[Ty]> = parameters.iter().map(&mut map_part).collect();
                let new_result = map_part(&result);
                if new_parameters == parameters && new_result == result {
                    return ty;
                }
                self.function(new_parameters, new_result)
            }
            _ => replace(self, ty),
        }
    }

    /// Replaces the type parameters in `ty` with `arguments`.
    pub fn substitute(&mut self, ty: Ty, arguments: &[Ty]) -> Ty {
        let argument_for = |types: &Types, ty: Ty| match types.parameter_position(ty) {
            Some(position) => arguments[position],
            None => ty,
        };
        self.map_leaves(ty, 0, &mut |types, leaf| {
            let TyKind::Array(array) = *types.kind(leaf) else {
                return argument_for(types, leaf);
            };
            let element = argument_for(types, array.element);
            if element == array.element {
                return leaf;
            }
            types.array(element, array.rank, array.mutability)
        })
    }
}
