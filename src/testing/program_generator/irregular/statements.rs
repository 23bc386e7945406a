//! Writes the statements of a loop's body: indirect loads and updates, branches and asserts.

use super::generator::{Generator, Table};

const MAX_BRANCH_DEPTH: usize = 3;

impl Generator {
    /// Returns no statement, or a few.
    pub fn statements(&mut self) -> String {
        let mut text = String::new();
        while self.fuel > 0 && self.choices.one_in(2) {
            text += &self.statement();
        }
        text
    }

    pub fn some_statements(&mut self) -> String {
        self.statement() + &self.statements()
    }

    /// Returns statements one time in three. The others leave a loop in its textbook form.
    pub fn extras(&mut self) -> String {
        if self.choices.one_in(3) {
            self.statement()
        } else {
            String::new()
        }
    }

    fn statement(&mut self) -> String {
        self.fuel = self.fuel.saturating_sub(1);
        let has_fuel = self.fuel > 0;
        match self.choices.below(24) {
            0..10 if !self.scope.is_read_only => self.update(),
            10..15 if has_fuel && self.scope.branches < MAX_BRANCH_DEPTH => self.branch(),
            15 | 16 => {
                let slot = self.slot();
                let name = self.fresh("k");
                self.scope.slots.push(name.clone());
                format!("let {name} = {slot};\n")
            }
            17 => format!("assert({} || {});\n", self.likely(), self.likely()),
            18 | 19 if !self.scope.items.is_empty() => {
                let item = self.scope.items[self.scope.items.len() - 1].clone();
                let operator = self.choices.pick(&["=", "=", "+="]);
                format!("out[{item}] {operator} {};\n", self.value(self.types.int))
            }
            20 if has_fuel && self.scope.loops == 1 => self.search(),
            _ => {
                let table = self.table();
                let element = self.element(table);
                format!("let {} = {element};\n", self.declare("t", table.element))
            }
        }
    }

    fn branch(&mut self) -> String {
        let condition = self.condition();
        let arm = |generator: &mut Generator| {
            generator.scope.branches += 1;
            generator.some_statements()
        };
        let mut text = format!("if {condition} {{\n{}}}", self.scoped(arm));
        if self.choices.one_in(2) {
            text += &format!(" else {{\n{}}}", self.scoped(arm));
        }
        text + "\n"
    }

    /// Returns a statement that stores to a table.
    pub fn update(&mut self) -> String {
        let table = self.table();
        let ty = table.element;
        let element = self.element(table);
        match self.choices.below(12) {
            0 => {
                let other = self.element(table);
                let old = self.declare("t", ty);
                format!("let {old} = {element};\n{element} = {other};\n{other} = {old};\n")
            }
            1 | 2 => {
                let value = self.storable(table);
                let new = self.declare("t", ty);
                format!("let {new} = {value};\nif {new} < {element} {{ {element} = {new}; }}\n")
            }
            3..6 if table.name != "next" => {
                let operator = self.choices.pick(&["+=", "+=", "-=", "*="]);
                format!("{element} {operator} {};\n", self.value(ty))
            }
            6..10 if table.name != "next" => {
                format!("{element} = {};\n", self.combined(&element, ty))
            }
            _ => format!("{element} = {};\n", self.storable(table)),
        }
    }

    /// The table `next` holds indices, and must go on doing so.
    fn storable(&mut self, table: Table) -> String {
        match table.name {
            "next" => format!("({} as {})", self.slot(), table.element),
            _ => self.value(table.element),
        }
    }
}
