//! The functions of the C library that are built in, because C itself cannot express them here.

use super::copies::Overlap;
use super::lowerer::{Event, Lowerer};
use super::slots::Slot;
use super::words::{Datum, Word};
use crate::base::value::ScalarType::{self, Bool, F32, F64, I32, U8, U32, U64};
use crate::base::value::{Check, Operation};
use crate::front::c::errors::{Checked, refusal, undefined};
use crate::front::c::tree::{Function, Label, Site};
use crate::front::c::types::Type;

/// The functions of `math.h` that are one operator. Each has a twin for `float`, which ends in `f`.
const FLOAT_OPERATIONS: [(&str, Operation); 9] = [
    ("sqrt", Operation::Sqrt),
    ("fabs", Operation::Abs),
    ("floor", Operation::Floor),
    ("ceil", Operation::Ceil),
    ("trunc", Operation::Trunc),
    ("rint", Operation::Nearest),
    ("nearbyint", Operation::Nearest),
    ("copysign", Operation::Copysign),
    ("fma", Operation::Fma),
];

/// GCC's `__builtin_…`. Each has twins for 64 bits, which end in `l` and `ll`.
const BIT_OPERATIONS: [(&str, Operation); 3] = [
    ("clz", Operation::Clz),
    ("ctz", Operation::Ctz),
    ("popcount", Operation::Popcount),
];

impl Lowerer<'_> {
    /// Lowers a call of a function that has no body.
    pub fn builtin(
        &mut self,
        function: Function,
        site: Site,
        arguments: &[Datum],
        result: &Type,
    ) -> Checked<Datum> {
        use Datum::{Nothing, Pointer, Scalar};
        let full_name = &self.program.functions[function].name;
        let name = full_name.trim_start_matches("__builtin_");
        Ok(match (name, arguments) {
            ("malloc", &[Scalar(bytes)]) => {
                let bytes = self.convert(bytes, U64);
                Pointer(self.malloc(site, bytes))
            }
            ("free", &[Pointer(pointer)]) => {
                self.free(pointer);
                Nothing
            }
            ("__csa_size_of_block", &[Pointer(pointer)]) => Scalar(self.size_of_block(pointer)),
            ("__csa_byte", &[Pointer(pointer), Scalar(number)]) => {
                Scalar(self.byte(pointer, number))
            }
            ("__csa_advance", &[Pointer(pointer), Scalar(bytes)]) => {
                Pointer(self.advance(pointer, bytes))
            }
            ("memset", &[Pointer(to), Scalar(byte), Scalar(bytes)]) => {
                let (byte, bytes) = (self.convert(byte, U8), self.convert(bytes, U64));
                self.fill_bytes(to, byte, bytes);
                Pointer(to)
            }
            ("memcpy" | "memmove", &[Pointer(to), Pointer(from), Scalar(bytes)]) => {
                let overlap = if name == "memmove" {
                    Overlap::Allowed
                } else {
                    Overlap::Forbidden
                };
                let bytes = self.convert(bytes, U64);
                self.copy_bytes(to, from, bytes, overlap);
                Pointer(to)
            }
            ("exit" | "_Exit" | "_exit", &[Scalar(status)]) => {
                let status = self.convert(status, I32);
                self.write(Slot::ExitStatus, status);
                self.write(Slot::Leaving(Label::PROGRAM), Word::TRUE);
                Nothing
            }
            ("printf" | "fprintf", _) if *result != Type::Void => {
                let feature = format!("using the result of `{name}`");
                return Err(refusal(
                    self.span(),
                    &feature,
                    "call it as a statement of its own",
                ));
            }
            ("printf", &[Pointer(format), ref values @ ..]) => {
                self.print(None, format, values, site)?;
                Nothing
            }
            ("fprintf", &[Pointer(file), Pointer(format), ref values @ ..]) => {
                self.print(Some(file), format, values, site)?;
                Nothing
            }
            ("expect", &[value, _]) => value,
            ("__csa_assert", &[Scalar(holds), Pointer(message)]) => {
                let holds = self.convert(holds, Bool);
                let message = self.literal_text(message).unwrap_or_default();
                self.check(
                    Check::ASSERT,
                    holds,
                    Word::FALSE,
                    &String::from_utf8_lossy(&message),
                );
                Nothing
            }
            ("__csa_in_order", &[Pointer(name)]) => {
                let name = self.literal_text(name).unwrap_or_default();
                let name = String::from_utf8_lossy(&name).replace('`', "");
                self.round.events.push(Event::InOrder(format!("`{name}`")));
                Nothing
            }
            ("__csa_thread_number_is_used", []) => {
                self.round.events.push(Event::ThreadNumber);
                Nothing
            }
            _ => {
                let value = self.numeric_builtin(name, full_name, arguments);
                Scalar(value.ok_or_else(|| undefined(self.span(), full_name, "body"))?)
            }
        })
    }

    /// Works out a call of the library's string functions on literals. Programs choose among many
    /// branches in that way, and only the chosen one should take room on the fabric.
    pub fn known_result(&self, function: Function, arguments: &[Datum]) -> Option<Datum> {
        let data = &self.program.functions[function];
        let text = |position: usize| match arguments.get(position) {
            Some(&Datum::Pointer(pointer)) if data.is_library => self.literal_text(pointer),
            _ => None,
        };
        let most = match data.name.as_str() {
            "strlen" => return Some(Datum::Scalar(Word::constant(U64, text(0)?.len() as u64))),
            "strcmp" => usize::MAX,
            "strncmp" => arguments.get(2)?.words()[0].bits()? as usize,
            _ => return None,
        };
        let [left, right] = [text(0)?, text(1)?].map(|it| it.into_iter().chain([0]).take(most));
        let mut differences = left.zip(right).map(|(a, b)| i64::from(a) - i64::from(b));
        let difference = differences.find(|&it| it != 0).unwrap_or(0);
        Some(Datum::Scalar(Word::constant(I32, difference as u64)))
    }

    fn numeric_builtin(
        &mut self,
        name: &str,
        full_name: &str,
        arguments: &[Datum],
    ) -> Option<Word> {
        for (stem, operation) in BIT_OPERATIONS.into_iter().filter(|_| name != full_name) {
            let ty = match name.strip_prefix(stem) {
                Some("") => U32,
                Some("l" | "ll") => U64,
                _ => continue,
            };
            let operands = self.scalars(arguments, ty).filter(|it| it.len() == 1)?;
            let count = self.compute(operation, &operands);
            return Some(self.convert(count, I32));
        }
        // `erf` itself ends in `f`, so the name as it stands is tried first.
        let for_float = name.strip_suffix('f').map(|stem| (stem, F32));
        std::iter::once((name, F64))
            .chain(for_float)
            .find_map(|(stem, ty)| {
                let Some(&(_, operation)) = FLOAT_OPERATIONS.iter().find(|it| it.0 == stem) else {
                    return self.call_math(stem, name, arguments, ty);
                };
                let operands = self
                    .scalars(arguments, ty)
                    .filter(|it| it.len() == operation.arity())?;
                Some(self.compute(operation, &operands))
            })
    }

    /// Returns the arguments converted to one type, if all are scalars.
    pub fn scalars(&mut self, arguments: &[Datum], ty: ScalarType) -> Option<Vec<Word>> {
        let converted = |argument: &Datum| match *argument {
            Datum::Scalar(word) => Some(self.convert(word, ty)),
            _ => None,
        };
        arguments.iter().map(converted).collect()
    }
}
