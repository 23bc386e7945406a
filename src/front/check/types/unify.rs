//! Unification: it makes two types agree, by solving the unknowns in them.
//!
//! The unknowns form a union-find forest. Two unknowns are merged by pointing one at the other, and
//! an unknown that meets any other type is pointed at a copy of that type.
//!
//! Agreement is symmetric except for mutability, because a `mut` array may be used as a read-only
//! one. That is why an unknown gets a copy: each array in the copy has a fresh mutability variable.
//! So `if c { a } else { b }` is accepted when only `a` is `mut`, and its result is read-only.
//!
//! A unification that fails is not undone. The definition is broken by then, so its types no longer
//! matter.

use super::class::Class;
use super::table::Types;
use super::ty::{Ty, TyKind, Unknown};
use crate::front::check::cause::Cause;

impl Types {
    /// Tries to make a value of type `found` acceptable where `expected` is wanted. A wrong
    /// mutability does not count as a failure here, but is queued in `solver.refused_writes`.
    pub fn unify(&mut self, found: Ty, expected: Ty, cause: Cause) -> bool {
        self.unify_at(found, expected, cause, 0)
    }

    fn unify_at(&mut self, found: Ty, expected: Ty, cause: Cause, depth: usize) -> bool {
        let found = self.resolve(found);
        let expected = self.resolve(expected);
        if found == expected || !self.charge(found, depth) {
            return true;
        }
        let depth = depth + 1;
        match (self.kinds[found].clone(), self.kinds[expected].clone()) {
            (TyKind::Unknown(_), TyKind::Unknown(_)) => self.merge(found, expected),
            // Unifying the copy with its model then adds the flows between their arrays.
            (TyKind::Unknown(_), _) => {
                self.solve_as_copy(found, expected) && self.unify_at(found, expected, cause, depth)
            }
            (_, TyKind::Unknown(_)) => {
                self.solve_as_copy(expected, found) && self.unify_at(found, expected, cause, depth)
            }
            (TyKind::Error, _) | (_, TyKind::Error) => true,
            (TyKind::Tuple(found), TyKind::Tuple(expected)) => {
                self.unify_each(&found, &expected, cause, depth)
            }
            (
                TyKind::Function {
                    parameters: found_parameters,
                    result: found_result,
                },
                TyKind::Function { parameters, result },
            ) => {
                // Arguments flow into the function that was found, so parameters are contravariant.
                self.unify_each(&parameters, &found_parameters, cause, depth)
                    && self.unify_at(found_result, result, cause, depth)
            }
            (TyKind::Array(found), TyKind::Array(expected)) => {
                let agrees = found.rank == expected.rank
                    && self.unify_at(found.element, expected.element, cause, depth);
                if agrees {
                    self.solver
                        .add_flow(found.mutability, expected.mutability, cause);
                }
                agrees
            }
            _ => false,
        }
    }

    fn unify_each(&mut self, found: &[Ty], expected: &[Ty], cause: Cause, depth: usize) -> bool {
        let mut pairs = found.iter().zip(expected);
        found.len() == expected.len()
            && pairs.all(|(&found, &expected)| self.unify_at(found, expected, cause, depth))
    }

    fn as_unknown(&self, ty: Ty) -> Unknown {
        let TyKind::Unknown(unknown) = self.kinds[ty] else {
            unreachable!("the caller has found an unknown")
        };
        unknown
    }

    /// Merges two unknowns, unless no type is in both their classes. The taller tree's root stays
    /// the root, which keeps the chains that `resolve` follows logarithmic in length.
    fn merge(&mut self, first: Ty, second: Ty) -> bool {
        let (child, root) = if self.as_unknown(first).height <= self.as_unknown(second).height {
            (first, second)
        } else {
            (second, first)
        };
        let of_child = self.as_unknown(child);
        let of_root = self.as_unknown(root);
        let Some(class) = of_child.class.intersection(of_root.class) else {
            return false;
        };
        self.kinds[root] = TyKind::Unknown(Unknown {
            class,
            of_literal: of_child.of_literal || of_root.of_literal,
            origin: of_child.origin.min(of_root.origin),
            height: of_root.height.max(of_child.height + 1),
        });
        self.kinds[child] = TyKind::Solved(root);
        self.solver.move_waiting(child, root);
        true
    }

    /// Solves `unknown` as a copy of `model` in which each array has a fresh mutability variable.
    fn solve_as_copy(&mut self, unknown: Ty, model: Ty) -> bool {
        if !self.constrain(model, self.as_unknown(unknown).class) {
            return false;
        }
        // The occurs check: no finite type contains itself.
        if self.any_part(model, |part, _| part == unknown) {
            return false;
        }
        let copy = self.map_leaves(model, 0, &mut |types, leaf| match *types.kind(leaf) {
            TyKind::Array(array) => {
                let mutability = types.solver.new_mutability();
                types.array(array.element, array.rank, mutability)
            }
            _ => leaf,
        });
        self.solve(unknown, copy);
        true
    }

    /// Makes `unknown` stand for `solution`. The caller has checked that its class allows that.
    pub fn solve(&mut self, unknown: Ty, solution: Ty) {
        let unknown = self.resolve(unknown);
        self.kinds[unknown] = TyKind::Solved(solution);
        self.solver.wake(unknown);
    }

    /// Returns whether `ty` is in the class. An unknown is narrowed to the class, if it can be.
    pub fn constrain(&mut self, ty: Ty, class: Class) -> bool {
        let ty = self.resolve(ty);
        match &mut self.kinds[ty] {
            TyKind::Unknown(unknown) => {
                let Some(narrowed) = unknown.class.intersection(class) else {
                    return false;
                };
                unknown.class = narrowed;
                true
            }
            TyKind::Error => true,
            _ => class.includes(self.class(ty)),
        }
    }
}
