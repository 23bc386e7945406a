//! The built-ins: their names and their types.

use super::arrays::{Question, too_many_dimensions};
use super::expr::operand_class;
use super::mismatch::Why;
use crate::base::source::Diagnostic;
use crate::base::value::{Atomic, Exchange, MAX_RANK, Operation, ScalarType};
use crate::front::check::types::Mutability;
use crate::front::check::{Checker, Class, Ty, TyKind};
use crate::front::syntax::ast::{Expr, ExprKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Builtin {
    Len,
    Zero,
    Assert,
    Array,
    Fence,
    Scalar(Operation),
    /// A bit cast from this type.
    Bits(ScalarType),
    AtomicLoad,
    AtomicStore,
    AtomicUpdate(Atomic),
    Rank,
    Ranks,
    Cluster(Exchange),
}

const BUILTINS: [(&str, Builtin); 34] = [
    ("len", Builtin::Len),
    ("zero", Builtin::Zero),
    ("assert", Builtin::Assert),
    ("array", Builtin::Array),
    ("fence", Builtin::Fence),
    ("min", Builtin::Scalar(Operation::Min)),
    ("max", Builtin::Scalar(Operation::Max)),
    ("abs", Builtin::Scalar(Operation::Abs)),
    ("sqrt", Builtin::Scalar(Operation::Sqrt)),
    ("floor", Builtin::Scalar(Operation::Floor)),
    ("ceil", Builtin::Scalar(Operation::Ceil)),
    ("trunc", Builtin::Scalar(Operation::Trunc)),
    ("nearest", Builtin::Scalar(Operation::Nearest)),
    ("copysign", Builtin::Scalar(Operation::Copysign)),
    ("fma", Builtin::Scalar(Operation::Fma)),
    ("clz", Builtin::Scalar(Operation::Clz)),
    ("ctz", Builtin::Scalar(Operation::Ctz)),
    ("popcount", Builtin::Scalar(Operation::Popcount)),
    ("rotl", Builtin::Scalar(Operation::Rotl)),
    ("rotr", Builtin::Scalar(Operation::Rotr)),
    ("f32_bits", Builtin::Bits(ScalarType::F32)),
    ("f64_bits", Builtin::Bits(ScalarType::F64)),
    ("f32_from_bits", Builtin::Bits(ScalarType::U32)),
    ("f64_from_bits", Builtin::Bits(ScalarType::U64)),
    ("atomic_load", Builtin::AtomicLoad),
    ("atomic_store", Builtin::AtomicStore),
    ("atomic_add", Builtin::AtomicUpdate(Atomic::Add)),
    ("atomic_min", Builtin::AtomicUpdate(Atomic::Min)),
    ("atomic_max", Builtin::AtomicUpdate(Atomic::Max)),
    ("atomic_swap", Builtin::AtomicUpdate(Atomic::Swap)),
    ("atomic_and", Builtin::AtomicUpdate(Atomic::And)),
    ("atomic_or", Builtin::AtomicUpdate(Atomic::Or)),
    ("atomic_xor", Builtin::AtomicUpdate(Atomic::Xor)),
    ("atomic_cas", Builtin::AtomicUpdate(Atomic::Cas)),
];

impl Builtin {
    pub(in crate::front::check) fn from_name(name: &str) -> Option<Builtin> {
        BUILTINS
            .iter()
            .find(|(known, _)| *known == name)
            .map(|&(_, builtin)| builtin)
    }

    /// Those behind `std::cluster`, which only the library can name.
    pub(in crate::front::check) fn from_library_name(name: &str) -> Option<Builtin> {
        match name.strip_prefix("cluster_")? {
            "rank" => Some(Builtin::Rank),
            "ranks" => Some(Builtin::Ranks),
            name => Exchange::ALL
                .into_iter()
                .find(|exchange| exchange.name() == name)
                .map(Builtin::Cluster),
        }
    }

    pub(in crate::front::check) fn names() -> impl Iterator<Item = &'static str> {
        BUILTINS.iter().map(|&(name, _)| name)
    }
}

impl Checker<'_> {
    pub(in crate::front::check) fn builtin(
        &mut self,
        builtin: Builtin,
        call: Expr,
        callee: Expr,
        arguments: &[Expr],
    ) -> Ty {
        let (span, types) = (self.ast[call].span, &mut self.out.types);
        let (parameters, result) = match (builtin, arguments) {
            (Builtin::Len, &[array]) => return self.index(call, array, &[], Question::Length),
            (Builtin::Len, _) => (vec![Ty::ERROR], Ty::I64),
            (Builtin::Zero, _) => (Vec::new(), types.unknown(Class::SCALAR, span)),
            (Builtin::Fence | Builtin::Cluster(Exchange::Barrier), _) => (Vec::new(), Ty::UNIT),
            (Builtin::Rank | Builtin::Ranks, _) => (Vec::new(), Ty::I64),
            (Builtin::Cluster(Exchange::AllSum), _) => {
                let ty = types.unknown(Class::NUM, span);
                (vec![ty], ty)
            }
            (Builtin::Cluster(exchange), _) => {
                let element = types.unknown(Class::SCALAR, span);
                let [to, from] = [Mutability::Mutable, Mutability::ReadOnly].map(|mutability| {
                    types.add(TyKind::Array {
                        element,
                        rank: 1,
                        mutability,
                    })
                });
                (
                    if exchange == Exchange::Broadcast {
                        vec![to, Ty::I64]
                    } else {
                        vec![to, from, Ty::I64]
                    },
                    Ty::UNIT,
                )
            }
            (Builtin::Assert, &[condition, message]) => return self.assertion(condition, message),
            (Builtin::Assert, _) => (vec![Ty::BOOL], Ty::UNIT),
            (Builtin::Array, _) if arguments.len() > 1 + MAX_RANK => {
                return self.fail(too_many_dimensions(arguments.len() - 1, span));
            }
            (Builtin::Array, _) => {
                let (element, rank) = (
                    types.unknown(Class::SCALAR, span),
                    arguments.len().max(2) - 1,
                );
                let parameters = [element]
                    .into_iter()
                    .chain((0..rank).map(|_| types.unknown(Class::INT, span)))
                    .collect();
                (
                    parameters,
                    types.add(TyKind::Array {
                        element,
                        rank,
                        mutability: Mutability::Mutable,
                    }),
                )
            }
            (Builtin::Scalar(operation), _) => {
                let ty = types.unknown(operand_class(operation), span);
                match operation {
                    Operation::Rotl | Operation::Rotr => {
                        (vec![ty, types.unknown(Class::INT, span)], ty)
                    }
                    _ => (vec![ty; operation.arity()], ty),
                }
            }
            (Builtin::Bits(from), _) => (
                vec![Ty::scalar(from)],
                Ty::scalar(Operation::Bitcast.on(from).result_type()),
            ),
            (Builtin::AtomicLoad | Builtin::AtomicStore | Builtin::AtomicUpdate(_), _) => {
                let (class, mutability, operands) = match builtin {
                    Builtin::AtomicLoad => (Class::SCALAR, Mutability::ReadOnly, 0),
                    Builtin::AtomicStore => (Class::SCALAR, Mutability::Mutable, 1),
                    Builtin::AtomicUpdate(Atomic::Cas) => (Class::INT, Mutability::Mutable, 2),
                    Builtin::AtomicUpdate(Atomic::And | Atomic::Or | Atomic::Xor) => {
                        (Class::INT, Mutability::Mutable, 1)
                    }
                    _ => (Class::NUM, Mutability::Mutable, 1),
                };
                let element = types.unknown(class, span);
                let place = [
                    types.add(TyKind::Array {
                        element,
                        rank: 1,
                        mutability,
                    }),
                    types.unknown(Class::INT, span),
                ];
                let result = if builtin == Builtin::AtomicStore {
                    Ty::UNIT
                } else {
                    element
                };
                (
                    place
                        .into_iter()
                        .chain(std::iter::repeat_n(element, operands))
                        .collect(),
                    result,
                )
            }
        };
        if self.arguments(call, callee, arguments, &parameters) {
            result
        } else {
            Ty::ERROR
        }
    }

    fn assertion(&mut self, condition: Expr, message: Expr) -> Ty {
        self.expect(condition, Ty::BOOL, Why::Condition);
        match self.ast[message].kind {
            ExprKind::String(_) => {}
            ExprKind::Error => _ = self.already_reported(),
            _ => {
                self.fail(
                    Diagnostic::error("misplaced-string", "the message of an `assert` is a string")
                        .label(self.ast[message].span, "not a string")
                        .help("write `assert(x > 0, \"x must be positive\")`"),
                );
            }
        }
        Ty::UNIT
    }
}
