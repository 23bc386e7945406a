//! Generates memory accesses: loads, stores, atomics and their indices.
//!
//! Most indices are a loop's counter plus a small offset. That gives the dependence analysis
//! accesses at a known distance, which are the ones that it may wrongly take to be independent.

use super::generator::Generator;
use super::scope::{ArrayVariable, Counter};
use crate::base::value::ScalarType::{self, *};

#[derive(Clone, Copy)]
enum IndexForm {
    Constant,
    Masked,
    Last,
    Clamped,
}

impl Generator {
    pub fn load(&mut self, ty: ScalarType) -> String {
        let of_same_type = self.pick_array(|array| array.element == ty);
        let Some(array) = of_same_type.or_else(|| self.pick_any_array()) else {
            return self.atom(ty);
        };
        let value = if array.mutable && array.is_vector() && self.choices.one_in(6) {
            self.atomic(&array)
        } else {
            self.element(&array)
        };
        self.convert(value, array.element, ty)
    }

    fn atomic(&mut self, array: &ArrayVariable) -> String {
        let ArrayVariable { name, element, .. } = array;
        let index = self.index(&array.sizes[0]);
        let operand = self.expression(*element);
        let operation = self.choices.pick(if element.is_integer() {
            &["add", "swap", "min", "max", "xor", "and", "or", "cas"]
        } else {
            &["add", "swap", "min", "max"]
        });
        if *element == Bool {
            format!("atomic_load({name}, {index})")
        } else if operation == "cas" {
            let expected = self.atom(*element);
            format!("atomic_cas({name}, {index}, {expected}, {operand})")
        } else {
            format!("atomic_{operation}({name}, {index}, {operand})")
        }
    }

    /// Generates a store, or nothing if no array in scope is mutable.
    pub fn store(&mut self) -> String {
        let Some(array) = self.pick_array(|array| array.mutable) else {
            return String::new();
        };
        let element = self.element(&array);
        self.assignment(&element, array.element)
    }

    pub fn assignment(&mut self, element: &str, ty: ScalarType) -> String {
        let operator = self.choices.pick(match ty {
            Bool => &["="],
            F32 | F64 => &["=", "=", "+=", "+=", "-=", "*="],
            _ => &["=", "=", "+=", "+=", "-=", "*=", "^=", "|="],
        });
        format!("{element} {operator} {};", self.expression(ty))
    }

    /// Generates `a[i]`, `a[i, j]` or `a[i][j]`.
    fn element(&mut self, array: &ArrayVariable) -> String {
        let indices: Vec<String> = array.sizes.iter().map(|size| self.index(size)).collect();
        let separator = self.choices.pick(&[", ", ", ", "]["]);
        format!("{}[{}]", array.name, indices.join(separator))
    }

    /// Generates an index into a dimension of this size.
    pub fn index(&mut self, size: &str) -> String {
        use IndexForm::*;
        if self.omits_guard() {
            let base = self.atom(I64);
            let adjustment = self.choices.pick(&["", "- 1", "+ 1", "* 2"]);
            return format!("({base} {adjustment})");
        }
        let mut counters = self.scope.counters.clone();
        counters.retain(|counter| counter.size == size);
        if !counters.is_empty() && !self.choices.one_in(6) {
            let counter = self.choices.pick(&counters);
            return self.index_from_counter(&counter);
        }
        let forms = [(3, Constant), (4, Masked), (1, Last), (1, Clamped)];
        match self.choices.weighted(&forms) {
            Constant => self.choices.below(4).to_string(),
            Masked => {
                let ty = self.pick_integer_type();
                format!("({} & 3)", self.expression(ty))
            }
            Last => format!("({size} - 1)"),
            Clamped => format!("min(max({}, 0), {size} - 1)", self.expression(I64)),
        }
    }

    fn index_from_counter(&mut self, counter: &Counter) -> String {
        let offset = self.choices.pick(match counter.margin {
            0 => &[0],
            1 => &[0, -1, 1, 0],
            _ => &[0, -1, 1, 0, -2, 2],
        });
        if self.choices.one_in(8) {
            format!("({} - 1 - {})", counter.size, counter.expression)
        } else {
            format!("({} + {offset})", counter.expression)
        }
    }
}
