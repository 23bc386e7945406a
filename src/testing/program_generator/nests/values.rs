//! Generates the values that a nest computes. Each is an operand as it stands, in parentheses if
//! it needs them.

use super::affine::{Affine, constant};
use super::generator::Generator;
use super::storage::{ArrayName, Role};

impl Generator {
    pub fn value(&mut self) -> String {
        let mut value = self.operand();
        while self.adds(2) {
            let operand = self.operand();
            value = self.combine(value, operand);
        }
        if self.style.has_branches && self.adds(4) {
            let condition = self.condition();
            value = format!(
                "(if {condition} {{ {value} }} else {{ {} }})",
                self.operand()
            );
        }
        self.maybe_faulting(value)
    }

    pub fn combine(&mut self, left: String, right: String) -> String {
        let is_float = self.style.element.is_float();
        match self.choices.below(12) {
            0..4 => format!("({left} + {right})"),
            4 | 5 => format!("({right} - {left})"),
            6..9 => format!("({left} * {right})"),
            9 => format!("{}({left}, {right})", self.choices.pick(&["min", "max"])),
            10 if is_float => format!("({left} / (abs({right}) + 1))"),
            10 => format!("({left} ^ {right})"),
            _ => format!("({} + {right})", self.scaled(left)),
        }
    }

    /// Multiplies by a number that keeps a long recurrence from reaching infinity or zero.
    pub fn scaled(&self, value: String) -> String {
        let is_float = self.style.element.is_float();
        format!("({value} * {})", if is_float { "0.3" } else { "3" })
    }

    pub fn operand(&mut self) -> String {
        match self.choices.below(12) {
            0..4 => self.new_input(Role::Input),
            4 | 5 => self.reread(|it| it.role == Role::Input),
            6 | 7 if self.style.is_tangled => self.reread(ArrayName::is_mutable),
            6..10 if !self.locals.is_empty() => self.choices.pick(&self.locals),
            6 => self.new_input(Role::Table),
            7 | 8 if self.style.is_tangled => self.reread(ArrayName::is_mutable),
            10 if self.domain.depth() > 0 => {
                let counter = self.choices.pick(&self.domain.counters());
                format!("({counter} as {})", self.style.element)
            }
            11 => "s".to_owned(),
            _ => self.new_input(Role::Input),
        }
    }

    pub fn literal(&mut self) -> String {
        let ty = self.style.element;
        let options = if ty.is_float() {
            ["0.0", "0.0", "-0.0", "0.7"]
        } else {
            ["0", "0", "1", "100"]
        };
        format!("{}{ty}", self.choices.pick(&options))
    }

    /// Loads from an array that nothing else has used yet.
    pub fn new_input(&mut self, role: Role) -> String {
        let subscripts = if self.choices.one_in(3) {
            self.distinct_subscripts()
        } else {
            self.shared_subscripts()
        };
        let array = self.new_array(role, &subscripts);
        self.load(&array, &subscripts)
    }

    /// The role of an input whose subscripts the caller chooses.
    pub fn input_role(&mut self) -> Role {
        if self.style.has_faults && self.choices.one_in(2) {
            Role::Short
        } else {
            Role::Input
        }
    }

    /// Loads from an array that passes `test`, near to its first access.
    fn reread(&mut self, test: impl Fn(&ArrayName) -> bool) -> String {
        let Some(array) = self.pick_array(test) else {
            return self.new_input(Role::Input);
        };
        let array = self.alias_of(&array);
        let subscripts = self.near_home_of(&array);
        self.load(&array, &subscripts)
    }

    /// In a program with faults, often passes `value` through an operation that may raise.
    pub fn maybe_faulting(&mut self, value: String) -> String {
        if !self.style.has_faults || !self.choices.one_in(2) {
            return value;
        }
        let ty = self.style.element;
        match self.choices.below(6) {
            0 | 1 => format!("({value} + {})", self.new_input(Role::Short)),
            2 | 3 if ty.is_integer() => {
                let divisor = self.new_input(Role::Divisors);
                if self.choices.one_in(4) {
                    format!("(if {divisor} != 0 {{ {value} / {divisor} }} else {{ s }})")
                } else {
                    format!("divide({value}, {divisor})")
                }
            }
            4 if ty.is_integer() && self.domain.depth() > 0 => {
                // The divisor is zero in the last iteration, or would be in the one after it.
                let level = self.choices.pick(&self.domain.levels);
                let left = level.most - level.range.counter.form() + self.between(0, 1);
                format!("divide({value}, ({left}) as {ty})")
            }
            _ => {
                let subscripts = self.distinct_subscripts();
                let floats = self.new_array(Role::Converted, &subscripts);
                let float = self.element(&floats, &subscripts);
                format!("({value} + convert_{}({float}))", floats.name)
            }
        }
    }

    /// Returns a test of the data, of the counters or of an argument.
    pub fn condition(&mut self) -> String {
        let counters = self.domain.counters();
        match self.choices.below(6) {
            3 if !counters.is_empty() => {
                let depth = self.choices.below(counters.len());
                let comparison = self.choices.pick(&["==", "!=", "<", ">"]);
                format!("{} {comparison} {}", counters[depth], self.threshold(depth))
            }
            4 if !counters.is_empty() => {
                let sum = self.choices.pick(&counters) + counters[counters.len() - 1];
                format!("({sum}) & 2 == 0")
            }
            5 => "flag".to_owned(),
            _ => format!("{} > s", self.operand()),
        }
    }

    /// Returns a value that the counter at `depth` is likely to pass.
    pub fn threshold(&mut self, depth: usize) -> Affine {
        let level = self.domain.levels[depth];
        match self.choices.below(4) {
            0 => level.least + 1,
            1 => level.most,
            2 if depth > 0 => self.domain.counters()[self.choices.below(depth)],
            2 => level.least + constant(3),
            _ => level.least + self.distance(),
        }
    }
}
