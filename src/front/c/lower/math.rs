//! Calls of the part of `math.h` that is `std::math`.

use super::lowerer::Lowerer;
use super::words::{Datum, Word};
use crate::base::value::ScalarType;
use crate::ir::{self, Flat, Op, Origin};

const WITH_ONE_ARGUMENT: [&str; 19] = [
    "exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "cbrt", "sin", "cos", "tan", "asin",
    "acos", "atan", "sinh", "cosh", "tanh", "erf", "round",
];
const WITH_TWO_ARGUMENTS: [&str; 4] = ["pow", "hypot", "atan2", "fmod"];

impl Lowerer<'_> {
    /// Calls the function `name` of `std::math`, if there is one. C knows it as `c_name`.
    pub fn call_math(
        &mut self,
        name: &str,
        c_name: &str,
        arguments: &[Datum],
        ty: ScalarType,
    ) -> Option<Word> {
        let exists = match arguments.len() {
            1 => WITH_ONE_ARGUMENT.contains(&name),
            2 => WITH_TWO_ARGUMENTS.contains(&name),
            _ => false,
        };
        let arguments = self.scalars(arguments, ty).filter(|_| exists)?;
        let flat = self.math.function(name, arguments.len(), ty);
        let function = self.adopt(&flat);
        let op = Op::Call {
            callee: self.round.output.functions.push(function),
            tail: false,
            name: self.name_of_call(c_name),
        };
        let args = self.values(&arguments);
        Some(Word::Computed(self.builder().simple(
            op,
            &args,
            ir::Type::Scalar(ty),
        )))
    }

    /// Returns a compiled entry as a function of this program, at the place of the current call.
    fn adopt(&mut self, flat: &Flat) -> ir::Function {
        let mut function = flat.function.clone();
        self.work += function.body.size() / 4;
        let body = &mut function.body;
        let arguments = body
            .insts
            .extract_if(.., |it| matches!(it.op, Op::Argument(_)));
        body.params = arguments.map(|it| it.results[0]).collect();
        body.visit_mut(&mut |inst| {
            if let Op::Table(table) = &mut inst.op {
                *table = self.table(flat.tables[*table].clone());
            }
            inst.origin = Origin {
                note: inst.origin.note.map(|it| self.note(&flat.notes[it])),
                source_loop: inst
                    .origin
                    .source_loop
                    .map(|_| self.source_loop(self.span())),
                rounds_as_written: true,
                ..self.span().into()
            };
        });
        function
    }
}
