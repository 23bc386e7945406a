//! Generates scalar expressions.
//!
//! Each is a name, a call, an element or in parentheses, so it can be used as an operand whatever
//! the operator's precedence.

use super::generator::Generator;
use super::scope::ArrayVariable;
use crate::base::value::ScalarType::{self, *};

/// A grammar rule for an expression of a given type.
type Rule = fn(&mut Generator, ScalarType) -> String;

/// An atom names one of this many newest scalars of its type, so that values feed each other.
const RECENT_NAMES: usize = 5;

// In these templates `A` and `B` stand for expressions, `L` for a literal and `D` for a divisor.
const BOOL_OPERATIONS: &[&str] = &[
    "(A && B)", "(A || B)", "(!A)", "(A & B)", "(A | B)", "(A ^ B)", "(A == B)",
];
const FLOAT_OPERATIONS: &[&str] = &[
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
];
const INTEGER_OPERATIONS: &[&str] = &[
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
];

/// A use of something that the prelude defines or imports.
#[derive(Clone, Copy)]
enum PreludeUse {
    Either,
    Twice,
    Fold,
    SumOfMap,
    SumOfFilter,
    Pair,
    Bump,
}

impl Generator {
    pub fn expression(&mut self, ty: ScalarType) -> String {
        if !self.take_fuel() {
            return self.atom(ty);
        }
        let rule = self.choices.weighted::<Rule>(&[
            (16, Generator::atom),
            (10, Generator::load),
            (12, Generator::operation),
            (3, Generator::if_expression),
            (3, Generator::accumulation),
            (2, Generator::call),
            (3, Generator::conversion),
            (1, Generator::prelude_use),
        ]);
        rule(self, ty)
    }

    /// Generates a name or a literal.
    pub fn atom(&mut self, ty: ScalarType) -> String {
        let newest_first = self.scope.scalars.iter().rev();
        let recent: Vec<_> = newest_first
            .filter(|scalar| scalar.ty == ty)
            .take(RECENT_NAMES)
            .collect();
        if !recent.is_empty() && self.choices.all_but_one_in(4) {
            self.choices.pick(&recent).name.clone()
        } else {
            self.literal(ty)
        }
    }

    fn literal(&mut self, ty: ScalarType) -> String {
        if ty == Bool {
            return self.choices.pick(&["false", "true"]).to_owned();
        }
        if ty.is_float() {
            let numbers = ["0.0", "1.0", "-0.0", "0.1", "-2.5", "2.0", "1e30"];
            return format!("({}{ty})", self.choices.pick(&numbers));
        }
        let (min, max) = ty.limits();
        let numbers = [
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
            max,
            max - 1,
            min,
        ];
        // An unsigned type gets 0 in the place of a negative number.
        format!("({}{ty})", self.choices.pick(&numbers).max(min))
    }

    /// Generates braces around some statements and a value.
    pub fn block(&mut self, ty: ScalarType) -> String {
        self.scoped(|inner| {
            let statements = inner.few_statements();
            let value = inner.expression(ty);
            format!("{{ {statements}{value} }}")
        })
    }

    fn if_expression(&mut self, ty: ScalarType) -> String {
        let condition = self.expression(Bool);
        let if_true = self.block(ty);
        let if_false = self.block(ty);
        format!("(if {condition} {if_true} else {if_false})")
    }

    fn conversion(&mut self, ty: ScalarType) -> String {
        let from = self.pick_scalar_type();
        let value = self.expression(from);
        self.convert(value, from, ty)
    }

    /// Wraps an expression of one type so that it has another.
    pub fn convert(&mut self, value: String, from: ScalarType, to: ScalarType) -> String {
        if from == to {
            value
        } else if to == Bool {
            format!("({value} > {})", self.literal(from))
        } else if from.is_float() && to.is_integer() && !self.omits_guard() {
            // A float that is out of the integer's range would raise.
            let name = self.new_name("t");
            let guarded = format!("if {name} < 100.0 {{ {name} as {to} }} else {{ 7 }}");
            format!("({{ let {name} = abs({value}); {guarded} }})")
        } else {
            format!("({value} as {to})")
        }
    }

    fn operation(&mut self, ty: ScalarType) -> String {
        if ty == Bool && !self.choices.one_in(3) {
            return self.comparison();
        }
        let template = self.choices.pick(match ty {
            Bool => BOOL_OPERATIONS,
            F32 | F64 => FLOAT_OPERATIONS,
            _ => INTEGER_OPERATIONS,
        });
        let expand = |symbol: char| match symbol {
            'A' | 'B' => self.expression(ty),
            'L' => self.literal(ty),
            'D' => self.divisor(ty),
            other => other.to_string(),
        };
        template.chars().map(expand).collect()
    }

    fn comparison(&mut self) -> String {
        let ty = self.choices.pick(&[I64, I64, I32, F64, U8, U64]);
        let operator = self.choices.pick(&["<", "<=", ">", ">=", "==", "!="]);
        let left = self.expression(ty);
        let right = self.expression(ty);
        format!("({left} {operator} {right})")
    }

    fn divisor(&mut self, ty: ScalarType) -> String {
        if self.omits_guard() {
            self.expression(ty)
        } else if self.choices.one_in(3) {
            format!("(({} & 7) + 1)", self.expression(ty))
        } else {
            let constants = ["2", "1", "3", "4", "16", "7"];
            self.choices.pick(&constants).to_owned()
        }
    }

    /// Exercises generics, closures, type aliases and the standard library.
    fn prelude_use(&mut self, ty: ScalarType) -> String {
        use PreludeUse::*;
        let Some(array) = self.pick_array(|it| it.is_vector() && it.element != Bool) else {
            return self.atom(ty);
        };
        let uses = [Either, Twice, Fold, SumOfMap, SumOfFilter, Pair, Bump];
        match self.choices.pick(&uses) {
            Either => {
                let condition = self.expression(Bool);
                let first = self.expression(ty);
                let second = self.atom(ty);
                format!("either({condition}, {first}, {second})")
            }
            Twice => {
                let closure = self.closure(&[ty], ty);
                format!("twice({closure})({})", self.atom(ty))
            }
            Fold => {
                let first = self.atom(ty);
                let closure = self.closure(&[ty, array.element], ty);
                format!("fold({}, {first}, {closure})", array.name)
            }
            SumOfMap => {
                let closure = self.closure(&[array.element], I64);
                self.convert(format!("sum(map({}, {closure}))", array.name), I64, ty)
            }
            SumOfFilter => {
                let closure = self.closure(&[array.element], Bool);
                let sum = format!("sum(filter({}, {closure}))", array.name);
                self.convert(sum, array.element, ty)
            }
            Pair => {
                let first = self.expression(I64);
                let second = self.atom(I32);
                let binding = format!("let pair: Pair = ({first}, {second});");
                self.convert(format!("({{ {binding} pair.0 - pair.1 as i64 }})"), I64, ty)
            }
            Bump => self.bump(&array, ty),
        }
    }

    /// Calls `bump`, whose two arrays may be the same one. It raises if their sizes differ.
    fn bump(&mut self, from: &ArrayVariable, ty: ScalarType) -> String {
        match self.pick_array(|to| to.is_mutable_vector_of(from.element)) {
            Some(to) if to.sizes == from.sizes || self.omits_guard() => {
                let call = format!("bump({}, {}, {} & 3)", to.name, from.name, self.atom(I64));
                self.convert(call, from.element, ty)
            }
            _ => self.atom(ty),
        }
    }
}
