//! Generates `let` statements that name an array: a view, a choice of two arrays, or a new one.
//!
//! Views and choices give one memory several names, which tests the compiler's alias analysis.

use super::generator::Generator;
use super::scope::{AliasSet, ArrayVariable};
use crate::base::value::ScalarType::{self, *};

#[derive(Clone, Copy)]
enum ArrayForm {
    View,
    Reshaped,
    Choice,
    Literal,
    Mapped,
    Filled,
}

/// The two sides of `let VARIABLE = VALUE;`.
struct Binding {
    variable: ArrayVariable,
    value: String,
}

impl Generator {
    pub fn let_array(&mut self) -> String {
        use ArrayForm::*;
        let Some(source) = self.pick_any_array() else {
            return String::new();
        };
        let name = self.new_name("r");
        let element = self.pick_scalar_type();
        let forms = [
            (2, View),
            (1, Reshaped),
            (1, Choice),
            (1, Literal),
            (1, Mapped),
            (2, Filled),
        ];
        let Binding { variable, value } = match self.choices.weighted(&forms) {
            View if source.is_vector() => self.slice_of(name, source),
            View => self.row_of(name, source),
            Reshaped => self.reshaped(name, source),
            Choice if source.is_vector() => self.choice_with(name, source),
            Literal => self.array_literal(name, element),
            Mapped if source.is_vector() => self.mapped_array(name, element, source),
            Choice | Mapped | Filled => self.filled_array(name, element, &source.sizes[0]),
        };
        let statement = format!("let {} = {value};", variable.name);
        self.scope.arrays.push(variable);
        statement
    }

    /// A vector goes through a matrix of one row, and a matrix through a vector.
    fn reshaped(&mut self, name: String, source: ArrayVariable) -> Binding {
        let spare = usize::from(self.omits_guard());
        let count = format!("({}) + {spare}", source.sizes.join(") * ("));
        let between = if source.is_vector() { "1, " } else { "" };
        let sizes = source.sizes.join(", ");
        let value = format!(
            "reshape(reshape({}, {between}{count}), {sizes})",
            source.name
        );
        let variable = ArrayVariable { name, ..source };
        Binding { variable, value }
    }

    fn row_of(&mut self, name: String, matrix: ArrayVariable) -> Binding {
        let value = format!("{}[{}]", matrix.name, self.index(&matrix.sizes[0]));
        let variable = ArrayVariable {
            name,
            sizes: matrix.sizes[1..].to_vec(),
            ..matrix
        };
        Binding { variable, value }
    }

    /// The guard leaves the slice the four elements that every array must have.
    fn slice_of(&mut self, name: String, vector: ArrayVariable) -> Binding {
        let start = if self.omits_guard() {
            self.atom(I64)
        } else {
            format!("min({} & 3, {} - 4)", self.atom(I64), vector.sizes[0])
        };
        let end = self.choices.pick(&[String::new(), format!("{start} + 4")]);
        let value = format!("{}[{start}..{end}]", vector.name);
        let variable = ArrayVariable {
            sizes: vec![format!("len({name})")],
            name,
            ..vector
        };
        Binding { variable, value }
    }

    /// Chooses at run time between `first` and another vector, which may be a new one.
    fn choice_with(&mut self, name: String, first: ArrayVariable) -> Binding {
        let second = self.pick_array(|it| it.element == first.element && it.is_vector());
        let second = second.expect("`first` itself is in scope");
        let condition = self.expression(Bool);
        let otherwise = if self.choices.one_in(3) {
            format!("array({0}[0], len({0}) + 1)", second.name)
        } else {
            second.name.clone()
        };
        let value = format!("if {condition} {{ {} }} else {{ {otherwise} }}", first.name);
        let variable = ArrayVariable {
            sizes: vec![format!("len({name})")],
            name,
            element: first.element,
            mutable: first.mutable && second.mutable,
            aliases: first
                .aliases
                .union(second.aliases)
                .union(AliasSet::ALLOCATED),
        };
        Binding { variable, value }
    }

    fn array_literal(&mut self, name: String, element: ScalarType) -> Binding {
        let elements: Vec<String> = (0..4).map(|_| self.atom(element)).collect();
        let value = format!("[{}]", elements.join(", "));
        let variable = ArrayVariable {
            mutable: false,
            ..allocated(name, element, vec!["4i64".to_owned()])
        };
        Binding { variable, value }
    }

    /// Computes a new vector from `source` with a function of the standard library.
    fn mapped_array(
        &mut self,
        name: String,
        element: ScalarType,
        source: ArrayVariable,
    ) -> Binding {
        let value = match self.choices.pick(&["map", "map2", "scan"]) {
            "map" => {
                let closure = self.closure(&[source.element], element);
                format!("map({}, {closure})", source.name)
            }
            "map2" => {
                let closure = self.closure(&[source.element; 2], element);
                format!("map2({0}, {0}, {closure})", source.name)
            }
            _ => {
                let first = self.atom(element);
                let closure = self.closure(&[element, source.element], element);
                format!("scan({}, {first}, {closure})", source.name)
            }
        };
        let variable = allocated(name, element, source.sizes);
        Binding { variable, value }
    }

    /// Calls `array`. Each dimension has the size `known_size`, a constant size or a computed one.
    fn filled_array(&mut self, name: String, element: ScalarType, known_size: &str) -> Binding {
        let candidates = [
            known_size.to_owned(),
            "4i64".to_owned(),
            format!("(4 + ({} & 3))", self.atom(I64)),
        ];
        let rank = self.choices.pick(&[1, 1, 1, 2]);
        let sizes: Vec<String> = (0..rank).map(|_| self.choices.pick(&candidates)).collect();
        let value = format!("array({}, {})", self.atom(element), sizes.join(", "));
        let variable = allocated(name, element, sizes);
        Binding { variable, value }
    }
}

/// Describes a mutable array that the program has just allocated.
fn allocated(name: String, element: ScalarType, sizes: Vec<String>) -> ArrayVariable {
    ArrayVariable {
        name,
        element,
        mutable: true,
        sizes,
        aliases: AliasSet::ALLOCATED,
    }
}
