//! Lowers a branch. Switches steer values into the arms, and a `pick` takes each result from the
//! arm that ran.

use super::lowering::Lowering;
use super::scope::{Scope, ScopeKind, Signal};
use crate::ir::{Branch, Region, Value};
use crate::machine::operator::{Operator, Width, switch_port};

/// The two scopes between which a condition chooses.
pub struct Arms {
    pub condition: Signal,
    pub if_true: Scope,
    pub if_false: Scope,
}

impl Lowering<'_> {
    pub fn branch(&mut self, branch: Branch, parent: Scope) {
        let arms = self.arms(branch.condition(), parent);
        let if_true = self.arm(branch.then_arm(), arms.if_true);
        let if_false = self.arm(branch.else_arm(), arms.if_false);

        for (position, &result) in branch.results().iter().enumerate() {
            let inputs = [arms.condition, if_false[position], if_true[position]];
            let pick = self.add_firing(Operator::Pick(self.width(result)), &inputs, parent);
            self.define(result, parent, Signal::result_of(pick));
        }
    }

    pub fn arms(&mut self, condition: Value, parent: Scope) -> Arms {
        let condition = self.signal(condition, parent);
        let condition = self.as_token(condition, Width::Bit, parent);
        let [if_true, if_false] = [switch_port::IF_TRUE, switch_port::IF_FALSE].map(|output| {
            let kind = ScopeKind::Arm {
                parent,
                condition,
                switch_output: output,
            };
            self.new_scope(kind, self.scopes[parent].inside)
        });
        Arms {
            condition,
            if_true,
            if_false,
        }
    }

    /// Lowers one arm, and returns its yields.
    fn arm(&mut self, region: &Region, scope: Scope) -> Vec<Signal> {
        self.region(region, scope);
        self.signals(&region.yields, scope)
    }
}
