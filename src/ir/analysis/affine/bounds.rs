//! Derives the bounds of loops in a new order from the constraints on their iterations.
//!
//! ```text
//! for i in 0..n { for j in 0..=i { … } }    =>    for j in 0..n { for i in j..n { … } }
//! ```
//!
//! The innermost loop takes the constraints that mention its variable. Eliminating that variable
//! leaves the constraints for the loops further out.

use super::system::{System, eliminate};
use crate::ir::analysis::linear::Linear;
use crate::ir::ids::Value;

/// Bounds with larger factors could overflow when they are combined.
const LARGEST_FACTOR: i128 = 64;

pub fn has_small_factors(sum: &Linear) -> bool {
    sum.terms.iter().all(|it| it.factor.abs() <= LARGEST_FACTOR)
}

/// Returns the bounds of each of the loops over `variables`, which go from the outermost inward.
/// Fails if the bounds could overflow.
pub fn loop_bounds(
    constraints: &[Linear],
    variables: &[Value],
    facts: &System,
) -> Option<Vec<Vec<Linear>>> {
    let mut levels: Vec<Vec<Linear>> = Vec::new();
    let mut left = constraints.to_vec();
    for &variable in variables.iter().rev() {
        let own = left.iter().filter(|it| it.factor(variable) != 0);
        levels.insert(0, own.cloned().collect());
        left = eliminate(&left, variable).constraints;
        left.sort_unstable();
        left.dedup();
        if !left.iter().all(has_small_factors) {
            return None;
        }
    }
    let mut known = facts.clone();
    for (level, &variable) in levels.iter_mut().zip(variables) {
        remove_redundant(level, variable, &known);
        known.inequalities.extend(level.iter().cloned());
    }
    Some(levels)
}

/// Returns the bounds of `variable` alone, whatever the `others` are.
pub fn outermost_bounds(
    constraints: &[Linear],
    variable: Value,
    others: &[Value],
    facts: &System,
) -> Option<Vec<Linear>> {
    let mut variables = vec![variable];
    variables.extend(others.iter().filter(|&&other| other != variable));
    Some(loop_bounds(constraints, &variables, facts)?.swap_remove(0))
}

/// Removes each bound that follows from the others and from what is `known`. One bound stays on
/// each side in any case.
pub fn remove_redundant(bounds: &mut Vec<Linear>, variable: Value, known: &System) {
    for position in (0..bounds.len()).rev() {
        let bound = bounds.remove(position);
        let side = |sum: &Linear| sum.factor(variable).signum();
        let has_another = bounds.iter().any(|other| side(other) == side(&bound));
        let mut others = known.clone();
        others.inequalities.extend(bounds.iter().cloned());
        if !has_another || !others.implies(&bound) {
            bounds.insert(position, bound);
        }
    }
}
