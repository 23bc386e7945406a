//! Lowers a branch. Switches steer values into the arms, and a `pick` takes each result from the
//! arm that ran.

use super::lowering::Lowering;
use super::scope::{Scope, ScopeKind, Signal};
use crate::ir::{Branch, Region};
use crate::machine::operator::{Operator, Width, switch_port};

impl Lowering<'_> {
    pub fn branch(&mut self, branch: Branch, parent: Scope) {
        let condition = self.signal(branch.condition(), parent);
        let condition = self.as_token(condition, Width::Bit, parent);
        let then_kind = ScopeKind::Arm {
            parent,
            condition,
            switch_output: switch_port::IF_TRUE,
        };
        let if_true = self.arm(branch.then_arm(), then_kind, parent);
        let else_kind = ScopeKind::Arm {
            parent,
            condition,
            switch_output: switch_port::IF_FALSE,
        };
        let if_false = self.arm(branch.else_arm(), else_kind, parent);

        for (position, &result) in branch.results().iter().enumerate() {
            let inputs = [condition, if_false[position], if_true[position]];
            let pick = self.add_firing(Operator::Pick(self.width(result)), &inputs, parent);
            self.define(result, parent, Signal::result_of(pick));
        }
    }

    /// Lowers one arm, and returns its yields.
    fn arm(&mut self, region: &Region, kind: ScopeKind, parent: Scope) -> Vec<Signal> {
        let scope = self.new_scope(kind, self.scopes[parent].inside);
        self.region(region, scope);
        self.signals(&region.yields, scope)
    }
}
