//! Expressions with no side effects, so the order of their evaluation cannot matter.
//!
//! Each is a cast expression or has brackets around it. An integer may have any value. A real stays
//! below a million in size: every rule maps that range into itself, so each conversion is defined.

use crate::generator::{Feature, Generator};
use crate::types::{INTEGERS, Type};

const EDGES: &str = "127 128 255 256 (-128) 32767 32768 65535 (-32768) 2147483647 \
    (-2147483647-1) 2147483648 0x80000000 0xffffffff 4294967295 1u 3u 7L (-1L) 5ul 1000003 \
    0x7fffffffffffffff 0x8000000000000000 18446744073709551615ull 0x123456789abcdefLL \
    'a' '\\377' 017";

impl Generator {
    pub fn constant(&mut self, ty: &Type) -> String {
        if ty.is_real() {
            let reals = "0.0 1.0 0.5f 0.1 0.1f (-2.75) 3.3f 1e-3 1234.567 (-7) 255.9 0x1.8p3";
            return self.random.word(reals).to_string();
        }
        if self.uses(Feature::AllIntegers, 35) {
            return self.random.word(EDGES).to_string();
        }
        match self.random.below(6) {
            0 => format!("(-{})", self.random.between(1, 100)),
            1 => self.random.below(1000).to_string(),
            _ => self.random.below(10).to_string(),
        }
    }

    /// A value that may be assigned to something of that type, if there is one here.
    pub fn value(&mut self, ty: &Type, size: usize) -> Option<String> {
        match ty {
            Type::Integer(_) | Type::Real(_) => Some(self.scalar(ty, size)),
            Type::Pointer(target, extent) => self.address(target, *extent, self.scope.depth),
            Type::Array(..) => None,
            Type::Structure(_) => match self.place(|it| it.ty == *ty) {
                Some(place) if self.random.percent(80) => Some(self.spell(&place)),
                _ => Some(format!(
                    "({}){}",
                    ty.declare(""),
                    self.initialiser(ty, false)
                )),
            },
        }
    }

    pub fn scalar(&mut self, ty: &Type, size: usize) -> String {
        let holds_any_real = matches!(ty, Type::Integer("int" | "long" | "long long" | "_Bool"));
        if ty.is_real() || (holds_any_real && self.uses(Feature::Reals, 15)) {
            self.real(size)
        } else {
            self.integer(size)
        }
    }

    fn leaf(&mut self, is_real: bool) -> String {
        match self.place(|it| it.ty.is_scalar() && it.ty.is_real() == is_real) {
            Some(place) if self.random.percent(80) => self.spell(&place),
            _ if is_real => self.constant(&Type::Real("double")),
            _ => self.constant(&Type::Integer("int")),
        }
    }

    /// `size` is the greatest depth of operators.
    pub fn integer(&mut self, size: usize) -> String {
        if size == 0 {
            return self.leaf(false);
        }
        if self.random.percent(25)
            && let Some(call) = self.pure_call(Type::is_integer)
        {
            return call;
        }
        if self.uses(Feature::Reals, 15) {
            return self.integer_from_real(size - 1);
        }
        let left = self.integer(size - 1);
        let right_size = self.random.below(size);
        let right = self.integer(right_size);
        match self.random.below(16) {
            0 => format!("({}{left})", self.random.word("- ~ ! +")),
            1 => self.division(&left, &right),
            2 => self.shift(&left, &right),
            3 => self.condition(),
            4 => format!("({} ? {left} : {right})", self.condition()),
            5..=7 if self.has(Feature::AllIntegers) => match self.random.below(12) {
                0 => format!("sizeof({left} + {right})"),
                _ => format!("({}){left}", self.random.pick(&INTEGERS)),
            },
            _ => format!(
                "({left} {} {right})",
                self.random.word("+ + + - - * * & | ^")
            ),
        }
    }

    /// A number that is neither 0 nor -1, made from `value` or not.
    pub fn divisor(&mut self, value: &str) -> String {
        match self.random.below(4) {
            0 => format!("(({value} & 7) + 1)"),
            1 => format!("(({value} & 7) - 9)"),
            _ => self.random.word("2 3 4 7 10 16 (-2) (-5) 1000").to_string(),
        }
    }

    fn division(&mut self, left: &str, right: &str) -> String {
        format!(
            "({left} {} {})",
            self.random.word("/ %"),
            self.divisor(right)
        )
    }

    fn shift(&mut self, left: &str, right: &str) -> String {
        let operator = self.random.word("<< >> >>");
        match self.random.below(4) {
            0 => format!("({left} {operator} ({right} & 31))"),
            1 => format!("(({left} + 0L) {operator} ({right} & 63))"),
            _ => format!(
                "({left} {operator} {})",
                self.random.word("1 2 3 7 8 16 31")
            ),
        }
    }

    fn integer_from_real(&mut self, size: usize) -> String {
        let real = self.real(size);
        match self.random.below(6) {
            0 => format!("(unsigned)fabs({real})"),
            1 => format!("(unsigned long)(fabs({real}) * 1.8e13)"),
            2 => format!("(short)({real} / 32)"),
            _ => format!("({}){real}", self.random.word("int long _Bool")),
        }
    }

    pub fn real(&mut self, size: usize) -> String {
        if size == 0 {
            return self.leaf(true);
        }
        if self.random.percent(25)
            && let Some(call) = self.pure_call(Type::is_real)
        {
            return call;
        }
        let left = self.real(size - 1);
        let right = self.real(0);
        match self.random.below(12) {
            0 => format!("(({left} + {right}) / 2)"),
            1 => format!("({left} * 0.5f - {right} * 0.3f)"),
            2 => format!("({left} * {right} / 1048576)"),
            3 => format!("({left} / (1.0f + fabsf({right})))"),
            4 => format!("(-{left})"),
            5 => format!("sqrt(fabs({left}))"),
            6 => format!("({}){left}", self.random.word("float double")),
            7 => format!("({} ? {left} : {right})", self.condition()),
            8 => format!("({left} * 0.7 + (short){})", self.integer(size - 1)),
            9 => format!("{}({left})", self.random.word("floor ceil trunc floorf")),
            10 => format!(
                "({} * {})",
                self.integer(size - 1),
                self.random.word("1e-14 1e-14f")
            ),
            _ => format!("(float)({} % 1000)", self.integer(size - 1)),
        }
    }

    pub fn condition(&mut self) -> String {
        let comparison = self.random.word("< <= > >= == != < >");
        if self.uses(Feature::Pointers, 10)
            && let Some(Type::Pointer(target, _)) = self.pointer_type()
            && let Some(left) = self.value(&target.pointer(1), 0)
            && let Some(right) = self.value(&target.pointer(1), 0)
        {
            return format!("({left} {} {right})", self.random.word("== !="));
        }
        if self.uses(Feature::Reals, 20) {
            let is_real = self.random.percent(60);
            return format!("({} {comparison} {})", self.real(0), self.leaf(is_real));
        }
        let left = match self.place(|it| it.ty.is_integer()) {
            Some(place) => self.spell(&place),
            None => self.integer(0),
        };
        match self.random.below(10) {
            0 => format!(
                "({} {} {left})",
                self.condition(),
                self.random.word("&& ||")
            ),
            1 => format!("(!{})", self.condition()),
            2 | 3 => format!("({left} & {})", self.random.word("1 2 3 4")),
            4 => format!("({left} % 3 == {})", self.random.below(3)),
            _ => format!("({left} {comparison} {})", self.integer(0)),
        }
    }

    /// For a type that holds pointers, the caller has made sure that they have targets.
    pub fn initialiser(&mut self, ty: &Type, is_constant: bool) -> String {
        let parts: Vec<(String, Type)> = match ty {
            Type::Array(element, length) => (0..length.at_least())
                .map(|index| (format!("[{index}]"), (**element).clone()))
                .collect(),
            Type::Structure(structure) => (structure.members.iter())
                .map(|(name, ty)| (format!(".{name}"), ty.clone()))
                .collect(),
            Type::Pointer(..) => return self.value(ty, 0).unwrap(),
            _ if is_constant || self.random.percent(70) => return self.constant(ty),
            _ => return self.scalar(ty, 0),
        };
        let is_whole = ty.holds_pointer() || self.random.percent(65);
        let count = if is_whole {
            parts.len()
        } else {
            self.random.between(1, parts.len().min(3))
        };
        let has_designators = !is_whole && self.random.percent(70);
        let first = if has_designators {
            self.random.below(parts.len())
        } else {
            0
        };
        let mut items = Vec::new();
        for (designator, ty) in parts.iter().cycle().skip(first).take(count) {
            let item = self.initialiser(ty, is_constant);
            items.push(if has_designators {
                format!("{designator} = {item}")
            } else {
                item
            });
        }
        format!("{{{}}}", items.join(", "))
    }
}

/// Takes off the brackets around a whole expression.
pub fn bare(expression: &str) -> &str {
    let mut open = 0;
    for (position, character) in expression.char_indices() {
        open += i32::from(character == '(') - i32::from(character == ')');
        if open == 0 {
            let is_whole = position > 0 && position + 1 == expression.len();
            return if is_whole {
                &expression[1..position]
            } else {
                expression
            };
        }
    }
    expression
}
