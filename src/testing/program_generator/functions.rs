//! Generates functions, plain and recursive, and calls to them.

use super::program::{ArrayName, Callable, FRESH, Generator, Scope};
use crate::base::value::ScalarType::{self, *};

impl Generator {
    pub fn call(&mut self, ty: ScalarType) -> String {
        let known = self.scope.callables.clone();
        let callable = if known.is_empty() || self.choices.one_in(4) {
            self.function(ty)
        } else {
            self.choices.pick(&known)
        };
        let call = self.call_of(&callable);
        self.convert(call, callable.result, ty)
    }

    fn call_of(&mut self, callable: &Callable) -> String {
        let mut arguments: Vec<String> = callable
            .scalars
            .iter()
            .map(|&ty| self.expression(ty))
            .collect();
        if callable.takes_array {
            let array =
                self.array(|array| array.mutable && array.element == I64 && array.sizes.len() == 1);
            arguments.push(array.map_or("array(1, 4)".to_owned(), |array| array.name));
        }
        format!("{}{})", callable.opening, arguments.join(", "))
    }

    /// Defines one or two functions that may call each other, with a first parameter that counts down.
    fn function(&mut self, result: ScalarType) -> Callable {
        let names: Vec<String> = (0..self.choices.pick(&[1, 1, 2]))
            .map(|_| self.name("f"))
            .collect();
        let (scalars, takes_array) = (vec![self.scalar_type()], self.choices.below(3) > 0);
        let callable = |name: &str, depth: &str| Callable {
            opening: format!("{name}({depth}, "),
            scalars: scalars.clone(),
            takes_array,
            result,
        };
        let is_recursive = self.choices.below(3) > 0;
        self.fuel += 4;
        for name in &names {
            let item = self.scoped(|this| {
                this.scope = Scope { loops: this.scope.loops.max(2), ..Scope::default() };
                this.scope.scalars.push(("depth".to_owned(), I64));
                let mut parameters = format!("depth: i64, {}: {}", this.bind(scalars[0]), scalars[0]);
                if takes_array {
                    parameters += ", r: mut [i64; k]";
                    let sizes = vec!["k".to_owned()];
                    this.scope.arrays.push(ArrayName {
                        name: "r".to_owned(),
                        element: I64,
                        mutable: true,
                        sizes,
                        roots: FRESH | 1,
                    });
                }
                let last = this.block(result);
                if !is_recursive {
                    return format!("fn {name}({parameters}) -> {result} {last}\n");
                }
                let again = callable(&this.choices.pick(&names), "depth - 1");
                this.scope.callables.push(again.clone());
                let before = this.statements(3);
                let rest = match this.choices.below(3) {
                    0 => this.call_of(&again),
                    1 => {
                        let call = this.call_of(&again);
                        format!(
                            "let {} = {call};\n{}{}",
                            this.bind(result),
                            this.statements(3),
                            this.expression(result)
                        )
                    }
                    _ => {
                        let (header, call) = (this.header(&[]), this.call_of(&again));
                        let operator = if result == Bool { "^" } else { "+" };
                        format!("loop total: {result} = zero() {header} {{ total {operator} {call} }}")
                    }
                };
                format!("fn {name}({parameters}) -> {result} {{ if depth <= 0 {last} else {{\n{before}{rest}\n}} }}\n")
            });
            self.items += &item;
        }
        let callable = callable(&names[0], self.choices.pick(&["1", "2", "2", "0"]));
        self.scope.callables.push(callable.clone());
        callable
    }
}
