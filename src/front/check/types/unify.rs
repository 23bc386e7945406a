//! Solves for unknown types.
//!
//! Shapes are unified. Only whether an array is `mut` has a direction: an unknown takes the shape of the type
//! that it meets, with an open access for each array, and read-only-ness then spreads along the recorded flows.

use rustc_hash::FxHashMap;

use super::table::{Class, Mutability, Ty, TyKind, Types, Unknown};
use crate::front::check::infer::mismatch::Demand;

#[derive(Default)]
pub struct Solver {
    open: Vec<Open>,
    /// The numbers of the postponed questions that wait for each unknown.
    watchers: FxHashMap<Ty, Vec<usize>>,
    /// Postponed questions that can now be answered.
    pub woken: Vec<usize>,
    /// Demands for a `mut` array that a read-only one has reached.
    pub refused_writes: Vec<Demand>,
}

#[derive(Default)]
struct Open {
    read_only: bool,
    flows_to: Vec<(Mutability, Demand)>,
}

impl Solver {
    pub fn is_read_only(&self, mutability: Mutability) -> bool {
        match mutability {
            Mutability::Inferred(open) => self.open[open].read_only,
            _ => mutability == Mutability::ReadOnly,
        }
    }

    pub fn flow(&mut self, from: Mutability, to: Mutability, demand: Demand) {
        if !self.is_read_only(from) {
            if let Mutability::Inferred(open) = from {
                self.open[open].flows_to.push((to, demand));
            }
            return;
        }
        let mut reached = vec![(to, demand)];
        while let Some((mutability, demand)) = reached.pop() {
            match mutability {
                Mutability::ReadOnly => {}
                Mutability::Mutable => self.refused_writes.push(demand),
                Mutability::Inferred(open) => {
                    self.open[open].read_only = true;
                    reached.append(&mut self.open[open].flows_to);
                }
            }
        }
    }

    pub fn watch(&mut self, unknown: Ty, question: usize) {
        self.watchers.entry(unknown).or_default().push(question);
    }
}

impl Types {
    /// Makes a `found` acceptable where an `expected` is wanted, if it can be.
    pub(in crate::front::check) fn accept(
        &mut self,
        found: Ty,
        expected: Ty,
        demand: Demand,
    ) -> bool {
        self.relate(found, expected, demand, 0)
    }

    fn relate(&mut self, found: Ty, expected: Ty, demand: Demand, depth: usize) -> bool {
        let (found, expected) = (self.resolve(found), self.resolve(expected));
        if found == expected || !self.afford(found, depth) {
            return true;
        }
        let all = |types: &mut Types, found: &[Ty], expected: &[Ty]| {
            found.len() == expected.len()
                && found
                    .iter()
                    .zip(expected)
                    .all(|(&a, &b)| types.relate(a, b, demand, depth + 1))
        };
        match (self.kinds[found].clone(), self.kinds[expected].clone()) {
            (TyKind::Unknown(first), TyKind::Unknown(second)) => {
                self.merge((found, first), (expected, second))
            }
            (TyKind::Unknown(unknown), _) => {
                self.shape(found, unknown, expected) && all(self, &[found], &[expected])
            }
            (_, TyKind::Unknown(unknown)) => {
                self.shape(expected, unknown, found) && all(self, &[found], &[expected])
            }
            (TyKind::Error, _) | (_, TyKind::Error) => true,
            (TyKind::Tuple(found), TyKind::Tuple(expected)) => all(self, &found, &expected),
            (
                TyKind::Function {
                    parameters: takes,
                    result: gives,
                },
                TyKind::Function { parameters, result },
            ) => all(self, &parameters, &takes) && all(self, &[gives], &[result]),
            (
                TyKind::Array {
                    element: holds,
                    rank: has,
                    mutability: from,
                },
                TyKind::Array {
                    element,
                    rank,
                    mutability,
                },
            ) => {
                let agrees = has == rank && all(self, &[holds], &[element]);
                if agrees {
                    self.solver.flow(from, mutability, demand);
                }
                agrees
            }
            _ => false,
        }
    }

    fn merge(&mut self, first: (Ty, Unknown), second: (Ty, Unknown)) -> bool {
        let ((lower, under), (upper, over)) = if first.1.height <= second.1.height {
            (first, second)
        } else {
            (second, first)
        };
        let Some(class) = under.class.meet(over.class) else {
            return false;
        };
        let (of_literal, height) = (
            under.of_literal || over.of_literal,
            over.height.max(under.height + 1),
        );
        self.kinds[upper] = TyKind::Unknown(Unknown {
            class,
            of_literal,
            origin: under.origin.min(over.origin),
            height,
        });
        self.kinds[lower] = TyKind::Solved(upper);
        if let Some(mut questions) = self.solver.watchers.remove(&lower) {
            self.solver
                .watchers
                .entry(upper)
                .or_default()
                .append(&mut questions);
        }
        true
    }

    /// Gives the unknown `ty` the shape of `model`.
    fn shape(&mut self, ty: Ty, unknown: Unknown, model: Ty) -> bool {
        if !self.require(model, unknown.class) || self.any(model, |part, _| part == ty) {
            return false;
        }
        let opened = self.rewrite(model, 0, &mut |types, part| match *types.kind(part) {
            TyKind::Array { element, rank, .. } => {
                types.solver.open.push(Open::default());
                types.add(TyKind::Array {
                    element,
                    rank,
                    mutability: Mutability::Inferred(types.solver.open.len() - 1),
                })
            }
            _ => part,
        });
        self.solve(ty, opened);
        true
    }

    pub(in crate::front::check) fn solve(&mut self, unknown: Ty, solution: Ty) {
        self.kinds[unknown] = TyKind::Solved(solution);
        self.solver
            .woken
            .extend(self.solver.watchers.remove(&unknown).unwrap_or_default());
    }

    /// Confines `ty` to the class, if it can be.
    pub(in crate::front::check) fn require(&mut self, ty: Ty, class: Class) -> bool {
        let ty = self.resolve(ty);
        match &mut self.kinds[ty] {
            TyKind::Unknown(unknown) => unknown
                .class
                .meet(class)
                .map(|both| unknown.class = both)
                .is_some(),
            TyKind::Error => true,
            _ => class.includes(self.class(ty)),
        }
    }
}
