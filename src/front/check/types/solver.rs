//! The constraints that unification cannot settle on the spot.
//!
//! **Mutability.** A `mut` array may be used as a read-only one, but not the reverse. So the
//! mutability of an inferred array is a variable, and each use of the array is an edge in a flow
//! graph. A variable is mutable until a read-only array reaches it along the edges. It is an error
//! for a read-only array to reach a place that is declared `mut`.
//!
//! **Deferred projections.** In `|a| a[0]`, the indexing must wait until the type of `a` is known.
//! The solver notes which projections wait for which unknown, and queues them when it is solved.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use super::ty::{Mutability, MutabilityVar, Ty};
use crate::front::check::cause::Cause;

#[derive(Default)]
pub struct Solver {
    variables: PrimaryMap<MutabilityVar, Variable>,
    /// For each unknown, the positions of the deferred projections that wait for it.
    waiting: FxHashMap<Ty, Vec<usize>>,
    /// The positions of the deferred projections whose unknown has been solved.
    pub ready: Vec<usize>,
    /// The places that need a `mut` array, and that a read-only one has reached.
    pub refused_writes: Vec<Cause>,
}

#[derive(Default)]
struct Variable {
    read_only: bool,
    /// The edges that leave this variable. Each is followed at most once, and is then dropped.
    flows: Vec<Flow>,
}

struct Flow {
    to: Mutability,
    cause: Cause,
}

impl Solver {
    pub fn new_mutability(&mut self) -> Mutability {
        Mutability::Inferred(self.variables.push(Variable::default()))
    }

    pub fn is_read_only(&self, mutability: Mutability) -> bool {
        match mutability {
            Mutability::ReadOnly => true,
            Mutability::Mutable => false,
            Mutability::Inferred(variable) => self.variables[variable].read_only,
        }
    }

    /// Records that an array with the mutability `from` is used where `to` is expected.
    pub fn add_flow(&mut self, from: Mutability, to: Mutability, cause: Cause) {
        let flow = Flow { to, cause };
        if self.is_read_only(from) {
            self.propagate_read_only(flow);
        } else if let Mutability::Inferred(variable) = from {
            self.variables[variable].flows.push(flow);
        }
    }

    fn propagate_read_only(&mut self, first: Flow) {
        let mut worklist = vec![first];
        while let Some(flow) = worklist.pop() {
            match flow.to {
                Mutability::ReadOnly => {}
                Mutability::Mutable => self.refused_writes.push(flow.cause),
                Mutability::Inferred(variable) => {
                    let variable = &mut self.variables[variable];
                    variable.read_only = true;
                    worklist.append(&mut variable.flows);
                }
            }
        }
    }

    pub fn wait_for(&mut self, unknown: Ty, deferred: usize) {
        self.waiting.entry(unknown).or_default().push(deferred);
    }

    /// Makes whatever waits for the unknown `from` wait for the unknown `to` instead.
    pub(super) fn move_waiting(&mut self, from: Ty, to: Ty) {
        if let Some(mut deferred) = self.waiting.remove(&from) {
            self.waiting.entry(to).or_default().append(&mut deferred);
        }
    }

    pub(super) fn wake(&mut self, solved: Ty) {
        let deferred = self.waiting.remove(&solved).unwrap_or_default();
        self.ready.extend(deferred);
    }
}
