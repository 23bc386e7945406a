//! Writes indices, numbers and conditions. Each needs no parentheses round it to be an operand,
//! except a condition.

use super::generator::{Generator, Table};
use crate::base::value::ScalarType::{self, I64};

pub fn converted(value: String, from: ScalarType, to: ScalarType) -> String {
    if from == to {
        value
    } else {
        format!("({value} as {to})")
    }
}

impl Generator {
    /// Returns an index into the arrays of `n` items, if one is in scope.
    pub fn item(&mut self) -> Option<String> {
        let item = self.recent(&self.scope.items.clone())?;
        Some(match self.choices.below(30) {
            27 => format!("(n - 1 - {item} as i64)"),
            28 => format!("({item} / 2)"),
            29 => format!("max({item} - 1, 0)"),
            _ => item,
        })
    }

    /// Returns an index into the tables. A few are not valid in every run.
    pub fn slot(&mut self) -> String {
        if self.choices.below(5) < 3
            && let Some(slot) = self.recent(&self.scope.slots.clone())
        {
            return slot;
        }
        let loaded = match self.item() {
            Some(item) => format!("{}[{item}]", self.choices.pick(&["at", "at", "to"])),
            None => self
                .recent(&self.scope.slots.clone())
                .unwrap_or("0".to_owned()),
        };
        let has_links = self.tables.iter().any(|table| table.name == "next");
        match self.choices.below(40) {
            20..32 if has_links => format!("next[{loaded}]"),
            32 => format!("next[{loaded}]"),
            33 | 34 => format!("(({} as i64 & 255) % m)", self.operand(self.types.int)),
            35 => format!("({loaded} / 2)"),
            36 => format!("(m - 1 - {loaded} as i64)"),
            37 => format!("min({loaded} as i64 + 1, m - 1)"),
            38 => self.choices.pick(&["0", "(m - 1)"]).to_owned(),
            39 if self.choices.one_in(3) => format!("({loaded} + 1)"),
            _ => loaded,
        }
    }

    pub fn table(&mut self) -> Table {
        self.choices.pick(&self.tables)
    }

    /// Returns an element of a table, to load or to store.
    pub fn element(&mut self, table: Table) -> String {
        let slot = self.slot();
        if table.name != "grid" {
            return format!("{}[{slot}]", table.name);
        }
        match self.choices.below(4) {
            0 => format!("grid[{slot}, 0]"),
            1 => format!("grid[{slot}][{}]", self.choices.below(3)),
            _ => format!("grid[{slot}, {} % 3]", self.slot()),
        }
    }

    pub fn number_type(&mut self) -> ScalarType {
        self.choices
            .pick(&[self.types.int, self.types.int, self.types.float])
    }

    /// Returns an element of an input at the current item, or else some other number.
    pub fn input(&mut self, ty: ScalarType) -> String {
        match self.item() {
            Some(item) if ty.is_float() => format!("x[{item}]"),
            Some(item) => converted(format!("w[{item}]"), self.types.int, ty),
            None => converted("limit".to_owned(), self.types.int, ty),
        }
    }

    /// Returns a variable, a load or a literal.
    pub fn operand(&mut self, ty: ScalarType) -> String {
        // Converting a float to an integer would raise too often.
        let suits = |other: ScalarType| ty.is_float() || !other.is_float();
        match self.choices.below(10) {
            0 => return format!("{}{ty}", self.literal(ty)),
            1..4 => {
                let mut variables = self.scope.variables.clone();
                variables.retain(|variable| suits(variable.ty));
                if let Some(variable) = self.recent(&variables) {
                    return converted(variable.name, variable.ty, ty);
                }
            }
            4..7 => {
                let table = self.table();
                if suits(table.element) {
                    return converted(self.element(table), table.element, ty);
                }
            }
            _ => {}
        }
        self.input(ty)
    }

    pub fn literal(&mut self, ty: ScalarType) -> &'static str {
        if ty.is_float() {
            self.choices.pick(&["0.5", "1.0", "0.1", "2.5"])
        } else {
            self.choices.pick(&["1", "2", "3", "7"])
        }
    }

    pub fn value(&mut self, ty: ScalarType) -> String {
        let first = self.operand(ty);
        if self.choices.one_in(2) {
            self.combined(&first, ty)
        } else {
            first
        }
    }

    /// Returns a number that is computed from `first`.
    pub fn combined(&mut self, first: &str, ty: ScalarType) -> String {
        let second = self.operand(ty);
        let literal = self.literal(ty);
        match self.choices.below(14) {
            0..4 => format!("({first} + {second})"),
            4 => format!("({first} - {second})"),
            5 => format!("({first} * {literal} + {second})"),
            6 => format!("min({first} + {literal}, {second})"),
            7 => format!("max({first}, {second})"),
            8 => format!("({first} * {second})"),
            9 => format!(
                "(if {} {{ {second} }} else {{ {first} + {literal} }})",
                self.comparison()
            ),
            10 if ty.is_float() => format!("({first} / {second})"),
            10 => format!("({first} / (({second} & 7) + 1))"),
            11 if !ty.is_float() => format!("({first} ^ {second})"),
            _ => format!("({first} + {literal})"),
        }
    }

    fn comparison(&mut self) -> String {
        let ty = self.number_type();
        let first = self.operand(ty);
        let relation = self.choices.pick(&["<", ">", "<=", "!=", ">="]);
        match self.choices.below(4) {
            0 => format!("{first} {relation} {}", self.literal(ty)),
            1 if !ty.is_float() => format!("{first} & 1 == 0"),
            _ => format!("{first} {relation} {}", self.operand(ty)),
        }
    }

    /// Returns the condition of a branch, which may go either way.
    pub fn condition(&mut self) -> String {
        let first = self.comparison();
        match self.choices.below(8) {
            6 => format!("{first} && {}", self.comparison()),
            7 => format!("{first} || {}", self.comparison()),
            _ => first,
        }
    }

    /// Returns a condition that usually holds, so that a loop that tests it runs for a while.
    pub fn likely(&mut self) -> String {
        let first = self.likely_comparison();
        match self.choices.below(10) {
            6 | 7 => format!("{first} && {}", self.likely_comparison()),
            8 => format!("({first} || {})", self.comparison()),
            9 => format!("({} || {first})", self.comparison()),
            _ => first,
        }
    }

    fn likely_comparison(&mut self) -> String {
        let int = self.types.int;
        let float = self.types.float;
        let input = self.input(int);
        match self.choices.below(14) {
            0 | 1 => format!("{input} != limit"),
            2 => format!("{input} < limit"),
            3 => format!("{} * {} < 14.0", self.input(float), self.operand(float)),
            4 | 5 => format!("{} != limit", self.value(int)),
            6 => format!("{input} != 0 && 1000 / {input} > 10"),
            // This divides by zero just after it has ended the loop, or in its place.
            7 => format!("100 / ({input} - limit + 1) != 100"),
            8 => format!("({} * 2.0) as {int} != limit", self.operand(float)),
            9 => format!("!({} > 3.9)", self.value(float)),
            _ => match self.recent(&self.scope.variables.clone()) {
                Some(sum) if sum.ty.is_float() => format!("{} < 40.0", sum.name),
                Some(sum) => format!("{} < 20 * limit as i64", converted(sum.name, sum.ty, I64)),
                None => format!("{input} != 0"),
            },
        }
    }
}
