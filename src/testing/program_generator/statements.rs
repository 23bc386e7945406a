//! Generates statements. The rules for stores, loops, arrays and closures are in other files.

use super::generator::Generator;
use super::scope::MAX_LOOP_DEPTH;
use crate::base::value::ScalarType::Bool;

/// A grammar rule for a statement.
type Rule = fn(&mut Generator) -> String;

impl Generator {
    /// Generates one statement and a line break.
    pub fn statement(&mut self) -> String {
        // A rule that is not allowed here gets the weight 0.
        let has_fuel = usize::from(self.take_fuel());
        let may_loop = usize::from(self.fuel > 0 && self.scope.loop_depth < MAX_LOOP_DEPTH);
        let may_loop_long = usize::from(self.scope.loop_depth < MAX_LOOP_DEPTH - 1);
        let rule = self.choices.weighted::<Rule>(&[
            (9, Generator::store),
            (5, Generator::let_scalar),
            (4 * has_fuel, Generator::if_statement),
            (6 * may_loop, Generator::for_loop),
            (2 * may_loop, Generator::while_loop),
            (2 * may_loop, Generator::parallel_loop),
            (2 * may_loop, Generator::loop_of_arrays),
            (4 * has_fuel, Generator::let_array),
            (has_fuel, Generator::let_closure),
            (has_fuel, Generator::assert_or_fence),
            (5 * usize::from(self.prints), Generator::print),
            (may_loop_long, Generator::long_loop),
        ]);
        rule(self) + "\n"
    }

    /// Generates at most `max` statements, and none once the fuel has run out.
    pub fn statements(&mut self, max: usize) -> String {
        if self.fuel == 0 {
            return String::new();
        }
        let count = self.choices.below(max + 1);
        (0..count).map(|_| self.statement()).collect()
    }

    pub fn few_statements(&mut self) -> String {
        self.statements(2)
    }

    /// Generates at least one statement.
    pub fn some_statements(&mut self) -> String {
        let first = self.statement();
        first + &self.few_statements()
    }

    /// Generates braces around at least one statement.
    pub fn body(&mut self) -> String {
        self.scoped(|inner| format!("{{\n{}}}", inner.some_statements()))
    }

    fn let_scalar(&mut self) -> String {
        let ty = self.pick_scalar_type();
        let value = self.expression(ty);
        format!("let {}: {ty} = {value};", self.declare_scalar(ty))
    }

    fn if_statement(&mut self) -> String {
        let condition = self.expression(Bool);
        let if_true = self.body();
        if self.choices.one_in(2) {
            format!("if {condition} {if_true} else {}", self.body())
        } else {
            format!("if {condition} {if_true}")
        }
    }

    fn assert_or_fence(&mut self) -> String {
        if self.omits_guard() {
            let condition = self.expression(Bool);
            if self.choices.one_in(2) {
                return format!("assert({condition}, {});", self.formatted_text());
            }
            return format!("assert({condition});");
        }
        let never_raising = ["fence();", "assert(WAYS > 0);"];
        self.choices.pick(&never_raising).to_owned()
    }
}
