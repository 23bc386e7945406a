//! Generates nests of any form: loops with and without state, branches, stores and fresh arrays.
//!
//! `depth` is everywhere the number of loops that a statement is to nest, one inside another.

use super::affine::Affine;
use super::generator::Generator;
use super::storage::{ArrayName, Role};

impl Generator {
    /// Returns a statement of that depth, and now and then others before or after it.
    pub fn block(&mut self, depth: usize) -> String {
        let mut block = String::new();
        if self.adds(6) {
            block += &self.local();
        }
        block += &self.extra_statement();
        block += &self.statement(depth);
        if self.adds(5) {
            let depth = self.choices.pick(&[depth, depth, depth.saturating_sub(1)]);
            block += &self.statement(depth);
        }
        block + &self.extra_statement()
    }

    /// Now and then returns a statement without a loop, which makes its nest imperfect.
    pub fn extra_statement(&mut self) -> String {
        if self.adds(if self.style.is_tangled { 4 } else { 12 }) {
            self.statement(0)
        } else {
            String::new()
        }
    }

    pub fn statement(&mut self, depth: usize) -> String {
        if self.style.has_branches && self.adds(4) {
            return self.branch(depth);
        }
        if depth == 0 {
            return self.assignment();
        }
        match self.choices.below(12) {
            0..8 => self.plain_loop(depth),
            8..11 => self.reduction(depth),
            _ => self.through_fresh_array(depth),
        }
    }

    pub fn plain_loop(&mut self, depth: usize) -> String {
        let range = self.range();
        self.for_loop(range, |generator| generator.block(depth - 1))
    }

    fn local(&mut self) -> String {
        let value = self.value();
        let name = self.new_name("v");
        self.locals.push(name.clone());
        format!("let {name} = {value};\n")
    }

    fn branch(&mut self, depth: usize) -> String {
        let arm = |generator: &mut Generator| generator.statement(depth);
        let other_arm = |generator: &mut Generator| {
            if generator.adds(2) {
                generator.assignment()
            } else {
                String::new()
            }
        };
        if self.domain.depth() == 0 || self.choices.one_in(2) {
            let condition = self.condition();
            let taken = self.scoped(arm);
            return format!(
                "if {condition} {{\n{taken}}} else {{\n{}}}\n",
                other_arm(self)
            );
        }
        let level = self.choices.below(self.domain.depth());
        let threshold = self.threshold(level);
        if self.choices.one_in(2) {
            self.split(level, threshold, arm, other_arm) + "\n"
        } else {
            self.split(level, threshold, other_arm, arm) + "\n"
        }
    }

    fn assignment(&mut self) -> String {
        let target = self.target();
        let value = self.value();
        self.assign(&target, value)
    }

    /// Picks or makes an array to write.
    pub fn target(&mut self) -> ArrayName {
        if self
            .choices
            .one_in(if self.style.is_tangled { 2 } else { 5 })
            && let Some(array) = self.pick_array(ArrayName::is_mutable)
        {
            return self.alias_of(&array);
        }
        let mut subscripts = if self.choices.one_in(3) {
            self.shared_subscripts()
        } else {
            self.distinct_subscripts()
        };
        if self.style.is_tangled {
            // This leaves room for reads of earlier elements.
            let margin = self.between(0, 2);
            for form in &mut subscripts {
                *form = self.domain.lift(*form - margin) + margin;
            }
        }
        self.new_array(Role::Output, &subscripts)
    }

    /// Stores `value`, or combines it with the old element. An element that several iterations
    /// write is mostly combined, so that none of their values is lost.
    pub fn assign(&mut self, target: &ArrayName, value: String) -> String {
        let subscripts = if self.style.is_tangled && self.choices.one_in(4) {
            self.near_home_of(target)
        } else {
            self.home_of(target)
        };
        let is_shared = subscripts.len() < self.domain.depth();
        if !self.choices.one_in(if is_shared { 8 } else { 2 }) {
            return self.accumulate(target, &subscripts, value);
        }
        self.store(target, &subscripts, "=", value)
    }

    pub fn accumulate(&mut self, target: &ArrayName, at: &[Affine], value: String) -> String {
        if !self.choices.one_in(3) {
            let operator = self.choices.pick(&["+=", "+=", "-="]);
            return self.store(target, at, operator, value);
        }
        let old = self.load(target, at);
        let new = self.recurrence(old, value);
        self.store(target, at, "=", new)
    }

    /// Returns the next value of a sum, a minimum or another recurrence.
    pub fn recurrence(&mut self, old: String, term: String) -> String {
        match self.choices.below(12) {
            0..5 => format!("({old} + {term})"),
            5 => format!("({term} - {old})"),
            6 => format!("min({old}, {term})"),
            7 => format!("max({term}, {old})"),
            8 | 9 => format!("({} + {term})", self.scaled(old)),
            10 => format!(
                "(if {} {{ {old} + {term} }} else {{ {old} }})",
                self.condition()
            ),
            _ => self.combine(old, term),
        }
    }

    /// Returns a loop with state, and a statement that uses the last state.
    fn reduction(&mut self, depth: usize) -> String {
        let count = self.choices.weighted(&[(6, 1), (2, 2), (1, 3)]);
        let state: Vec<String> = (0..count).map(|_| self.new_name("v")).collect();
        let first: Vec<String> = (0..count).map(|_| self.first_state()).collect();
        let value = self.loop_with_state(&state, &tuple(&first), depth);
        let mut text = format!("let {} = {value};\n", tuple(&state));
        self.locals.extend(state.clone());

        let result = state.into_iter().reduce(|a, b| self.combine(a, b));
        let result = result.expect("there is some state");
        let use_result = |generator: &mut Generator| {
            let target = generator.target();
            let mut value = result;
            if generator.adds(3) {
                let operand = generator.operand();
                value = generator.combine(value, operand);
            }
            generator.assign(&target, value)
        };
        if self.adds(4) {
            let range = self.range();
            text += &self.for_loop(range, use_result);
        } else if self.domain.depth() > 0 {
            text += &use_result(self);
        }
        text
    }

    pub fn first_state(&mut self) -> String {
        if self.adds(3) {
            self.operand()
        } else {
            self.literal()
        }
    }

    fn loop_with_state(&mut self, state: &[String], first: &str, depth: usize) -> String {
        let range = self.range();
        let each = self.each(range, |generator| generator.next_state(state, depth - 1));
        format!("loop {} = {first} {each}", tuple(state))
    }

    fn next_state(&mut self, state: &[String], depth: usize) -> String {
        if self.choices.one_in(5) {
            self.locals.extend_from_slice(state);
        }
        let mut body = self.extra_statement();
        if depth > 0 && !self.choices.one_in(3) {
            let inner = self.loop_with_state(state, &tuple(state), depth);
            if !self.adds(4) {
                return format!("{body}{inner}\n");
            }
            body += &format!("let {} = {inner};\n", tuple(state));
        } else if depth > 0 {
            body += &self.statement(depth);
        } else if self.adds(4) {
            body += &self.local();
        }
        let mut next = Vec::new();
        for variable in state {
            // One variable may take over another's value, as in a shift register.
            let old = if self.choices.one_in(6) {
                self.choices.pick(state)
            } else {
                variable.clone()
            };
            let term = self.value();
            next.push(match self.choices.below(12) {
                10 => old,
                11 => term,
                _ => self.recurrence(old, term),
            });
        }
        body += &format!("let {} = {};\n", tuple(state), tuple(&next));
        if self.adds(6) {
            let target = self.target();
            body += &self.assign(&target, state[0].clone());
        }
        format!("{body}{}\n", tuple(state))
    }

    /// Returns a loop that fills a fresh vector, and another that reads it.
    fn through_fresh_array(&mut self, depth: usize) -> String {
        let range = self.range();
        let at = [range.counter.form()];
        let fresh = self.new_array(Role::Fresh, &at);
        let mut text = format!("let {} = {};\n", fresh.name, self.allocation(&fresh));
        text += &self.for_loop(range, |generator| {
            let inner = match depth {
                1 => String::new(),
                _ => generator.statement(depth - 1),
            };
            let value = generator.value();
            inner + &generator.assign(&fresh, value)
        });
        text + &self.for_loop(range, |generator| {
            let at = generator.near_home_of(&fresh);
            let value = generator.load(&fresh, &at);
            let target = generator.target();
            generator.assign(&target, value)
        })
    }

    /// Returns the call of `array` that makes a fresh array.
    pub fn allocation(&mut self, fresh: &ArrayName) -> String {
        let storage = &self.storages[fresh.storages[0]];
        let sizes: Vec<String> = (0..storage.rank).map(|it| storage.size_name(it)).collect();
        format!("array({}, {})", self.literal(), sizes.join(", "))
    }
}

pub fn tuple(parts: &[String]) -> String {
    match parts {
        [only] => only.clone(),
        _ => format!("({})", parts.join(", ")),
    }
}
