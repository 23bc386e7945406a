//! Generates scalar expressions. Each is an operand as it stands: a name, a call, or in parentheses.

use super::program::{ArrayName, Generator};
use crate::base::value::ScalarType::{self, *};

impl Generator {
    pub fn expression(&mut self, ty: ScalarType) -> String {
        if !self.spend() {
            return self.atom(ty);
        }
        match self.choices.weighted(&[16, 10, 12, 3, 3, 2, 3, 1]) {
            0 => self.atom(ty),
            1 => self.load(ty),
            2 => self.operation(ty),
            3 => format!(
                "(if {} {} else {})",
                self.expression(Bool),
                self.block(ty),
                self.block(ty)
            ),
            4 => self.accumulation(ty),
            5 => self.call(ty),
            6 => {
                let from = self.scalar_type();
                let value = self.expression(from);
                self.convert(value, from, ty)
            }
            _ => self.through_functions(ty),
        }
    }

    pub fn atom(&mut self, ty: ScalarType) -> String {
        let names: Vec<String> = self
            .scope
            .scalars
            .iter()
            .rev()
            .filter(|name| name.1 == ty)
            .map(|name| name.0.clone())
            .take(5)
            .collect();
        if names.is_empty() || self.choices.below(4) == 0 {
            self.literal(ty)
        } else {
            self.choices.pick(&names)
        }
    }

    pub fn literal(&mut self, ty: ScalarType) -> String {
        if ty == Bool {
            return self.choices.pick(&["false", "true"]).to_owned();
        }
        if ty.is_float() {
            return format!(
                "({}{ty})",
                self.choices
                    .pick(&["0.0", "1.0", "-0.0", "0.1", "-2.5", "2.0", "1e30"])
            );
        }
        let (least, most) = ty.limits();
        let number = self.choices.pick(&[
            0,
            1,
            1,
            2,
            3,
            4,
            5,
            7,
            8,
            100,
            -1,
            -1,
            -3,
            most,
            most - 1,
            least,
        ]);
        format!("({}{ty})", number.max(least))
    }

    pub fn convert(&mut self, value: String, from: ScalarType, to: ScalarType) -> String {
        if from == to {
            value
        } else if to == Bool {
            format!("({value} > {})", self.literal(from))
        } else if from.is_float() && to.is_integer() && !self.is_unguarded() {
            let name = self.name("t");
            format!(
                "({{ let {name} = abs({value}); if {name} < 100.0 {{ {name} as {to} }} else {{ 7 }} }})"
            )
        } else {
            format!("({value} as {to})")
        }
    }

    fn operation(&mut self, ty: ScalarType) -> String {
        if ty == Bool && self.choices.below(3) < 2 {
            let compared = self.choices.pick(&[I64, I64, I32, F64, U8, U64]);
            let operator = self.choices.pick(&["<", "<=", ">", ">=", "==", "!="]);
            return format!(
                "({} {operator} {})",
                self.expression(compared),
                self.expression(compared)
            );
        }
        let forms: &[&str] = match ty {
            Bool => &[
                "(A && B)", "(A || B)", "(!A)", "(A & B)", "(A | B)", "(A ^ B)", "(A == B)",
            ],
            F32 | F64 => &[
                "(A + B)",
                "(A - B)",
                "(A * B)",
                "(A / B)",
                "(-A)",
                "min(A, B)",
                "max(A, B)",
                "abs(A)",
                "sqrt(A)",
                "floor(A)",
                "nearest(A)",
                "copysign(A, B)",
                "fma(A, B, L)",
            ],
            _ => &[
                "(A + B)",
                "(A + B)",
                "(A + L)",
                "(A - B)",
                "(A * B)",
                "(A * L)",
                "(A & B)",
                "(A | B)",
                "(A ^ B)",
                "(A << L)",
                "(A >> B)",
                "(A >> 1)",
                "(A / D)",
                "(A % D)",
                "(-A)",
                "(!A)",
                "min(A, B)",
                "max(A, L)",
                "abs(A)",
                "popcount(A)",
                "clz(A)",
                "rotl(A, B)",
            ],
        };
        let part = |symbol: char, this: &mut Generator| match symbol {
            'A' | 'B' => this.expression(ty),
            'L' => this.literal(ty),
            'D' if this.is_unguarded() => this.expression(ty),
            'D' if this.choices.one_in(3) => format!("(({} & 7) + 1)", this.expression(ty)),
            'D' => this
                .choices
                .pick(&["2", "1", "3", "4", "16", "7"])
                .to_owned(),
            other => other.to_string(),
        };
        self.choices
            .pick(forms)
            .chars()
            .map(|symbol| part(symbol, self))
            .collect()
    }

    /// An index into a dimension of this size.
    pub fn index(&mut self, size: &str) -> String {
        let counters: Vec<_> = self
            .scope
            .counters
            .iter()
            .filter(|counter| counter.size == size)
            .cloned()
            .collect();
        if self.is_unguarded() {
            return format!(
                "({} {})",
                self.atom(I64),
                self.choices.pick(&["", "- 1", "+ 1", "* 2"])
            );
        }
        if !counters.is_empty() && self.choices.below(6) < 5 {
            let counter = self.choices.pick(&counters);
            let offset = self
                .choices
                .pick(&[0, -1, 1, 0, -2, 2][..[1, 4, 6][counter.margin]]);
            return match self.choices.one_in(8) {
                true => format!("({size} - 1 - {})", counter.name),
                false => format!("({} + {offset})", counter.name),
            };
        }
        match self.choices.weighted(&[3, 4, 1, 1]) {
            0 => self.choices.below(4).to_string(),
            1 => {
                let ty = self.integer_type();
                format!("({} & 3)", self.expression(ty))
            }
            2 => format!("({size} - 1)"),
            _ => format!("min(max({}, 0), {size} - 1)", self.expression(I64)),
        }
    }

    pub fn element(&mut self, array: &ArrayName) -> String {
        let indices: Vec<String> = array.sizes.iter().map(|size| self.index(size)).collect();
        format!(
            "{}[{}]",
            array.name,
            indices.join(self.choices.pick(&[", ", ", ", "]["]))
        )
    }

    fn load(&mut self, ty: ScalarType) -> String {
        let Some(array) = self
            .array(|array| array.element == ty)
            .or_else(|| self.array(|_| true))
        else {
            return self.atom(ty);
        };
        let value = if array.mutable && array.sizes.len() == 1 && self.choices.one_in(6) {
            let (index, operand) = (self.index(&array.sizes[0]), self.expression(array.element));
            let atomics = ["add", "swap", "min", "max", "xor", "and", "or", "cas"];
            match self
                .choices
                .pick(&atomics[..if array.element.is_integer() { 8 } else { 4 }])
            {
                _ if array.element == Bool => format!("atomic_load({}, {index})", array.name),
                "cas" => format!(
                    "atomic_cas({}, {index}, {}, {operand})",
                    array.name,
                    self.atom(array.element)
                ),
                atomic => format!("atomic_{atomic}({}, {index}, {operand})", array.name),
            }
        } else {
            self.element(&array)
        };
        self.convert(value, array.element, ty)
    }

    /// Statements and then a value, in braces.
    pub fn block(&mut self, ty: ScalarType) -> String {
        self.scoped(|this| format!("{{ {}{} }}", this.statements(3), this.expression(ty)))
    }

    /// A loop with one scalar for its state, often in a shape that the optimiser looks for.
    pub fn accumulation(&mut self, ty: ScalarType) -> String {
        if self.scope.loops >= 3 {
            return self.atom(ty);
        }
        let first = self.expression(ty);
        self.scoped(|this| {
            let state = this.name("s");
            let header = this.header(&[(state.clone(), ty)]);
            let operator = this.choices.pick(match ty {
                Bool => &["^", "|", "&"][..],
                F32 | F64 => &["+", "-", "*"],
                _ => &["+", "+", "-", "^", "*", "|"],
            });
            let shape = this.choices.below(5);
            if shape >= 3 {
                this.scope.scalars.push((state.clone(), ty));
            }
            let statements = this.statements(3);
            let next = match shape {
                0 | 3 => format!("{state} {operator} {}", this.expression(ty)),
                1 => format!(
                    "if {} {{ {state} {operator} {} }} else {{ {state} }}",
                    this.expression(Bool),
                    this.expression(ty)
                ),
                2 => {
                    let (inner, header) = (this.name("s"), this.header(&[]));
                    format!(
                        "loop {inner} = {state} {header} {{ {inner} {operator} {} }}",
                        this.expression(ty)
                    )
                }
                _ => this.expression(ty),
            };
            format!("(loop {state} = {first} {header} {{ {statements}{next} }})")
        })
    }

    /// Uses generics, closures, aliases or the standard library.
    fn through_functions(&mut self, ty: ScalarType) -> String {
        let Some(array) = self.array(|array| array.sizes.len() == 1 && array.element != Bool)
        else {
            return self.atom(ty);
        };
        let (name, element) = (&array.name, array.element);
        match self.choices.below(7) {
            0 => format!(
                "either({}, {}, {})",
                self.expression(Bool),
                self.expression(ty),
                self.atom(ty)
            ),
            1 => format!("twice({})({})", self.closure(&[ty], ty), self.atom(ty)),
            2 => format!(
                "fold({name}, {}, {})",
                self.atom(ty),
                self.closure(&[ty, element], ty)
            ),
            3 => {
                let total = format!("sum(map({name}, {}))", self.closure(&[element], I64));
                self.convert(total, I64, ty)
            }
            4 => {
                let kept = format!("sum(filter({name}, {}))", self.closure(&[element], Bool));
                self.convert(kept, element, ty)
            }
            5 => {
                let pair = format!(
                    "({{ let pair: Pair = ({}, {}); pair.0 - pair.1 as i64 }})",
                    self.expression(I64),
                    self.atom(I32)
                );
                self.convert(pair, I64, ty)
            }
            _ => match self
                .array(|other| other.mutable && other.element == element && other.sizes.len() == 1)
            {
                Some(to) if to.sizes == array.sizes || self.is_unguarded() => {
                    let call = format!("bump({}, {name}, {} & 3)", to.name, self.atom(I64));
                    self.convert(call, element, ty)
                }
                _ => self.atom(ty),
            },
        }
    }

    pub fn closure(&mut self, parameters: &[ScalarType], result: ScalarType) -> String {
        self.scoped(|this| {
            this.scope.loops += 1;
            let parameters: Vec<String> = parameters
                .iter()
                .map(|&ty| format!("{}: {ty}", this.bind(ty)))
                .collect();
            format!("|{}| {}", parameters.join(", "), this.block(result))
        })
    }
}
