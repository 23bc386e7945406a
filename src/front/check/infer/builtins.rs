//! The types of the built-in functions.
//!
//! Most built-ins are generic. Each call gets a signature with fresh unknowns, and its arguments
//! are then checked like those of any other call.

use super::operators::operand_class;
use crate::base::source::Span;
use crate::base::value::{Atomic, Exchange, MAX_RANK, Operation};
use crate::front::check::body::ProjectionKind;
use crate::front::check::builtin::Builtin;
use crate::front::check::cause::Reason;
use crate::front::check::checker::Checker;
use crate::front::check::types::{Class, Mutability, Ty, Types};
use crate::front::check::wording::too_many_dimensions;
use crate::front::syntax::ast::Expr;

impl Checker<'_> {
    pub fn infer_builtin_call(
        &mut self,
        builtin: Builtin,
        call: Expr,
        callee: Expr,
        arguments: &[Expr],
    ) -> Ty {
        let span = self.ast[call].span;
        match (builtin, arguments) {
            // No signature can say "an array of any rank" or "a string".
            (Builtin::Len, &[array]) => {
                self.infer_projection(ProjectionKind::Length, call, array, &[])
            }
            (Builtin::Assert, &[condition, message, ref values @ ..]) => {
                self.infer_assertion(condition, message, values)
            }
            (Builtin::Print, _) => self.infer_print(call, arguments),
            (Builtin::Reshape, &[array, ref sizes @ ..])
                if (1..=MAX_RANK).contains(&sizes.len()) =>
            {
                self.infer_reshape(call, array, sizes)
            }
            (Builtin::Array | Builtin::Reshape, [_, lengths @ ..]) if lengths.len() > MAX_RANK => {
                self.fail(too_many_dimensions(lengths.len(), span))
            }
            _ => {
                let types = &mut self.checked.types;
                let (parameters, result) = instantiate(types, builtin, arguments.len(), span);
                if self.check_arguments(call, callee, arguments, &parameters) {
                    result
                } else {
                    Ty::ERROR
                }
            }
        }
    }

    fn infer_reshape(&mut self, call: Expr, array: Expr, sizes: &[Expr]) -> Ty {
        let kind = ProjectionKind::Reshape { rank: sizes.len() };
        let ty = self.infer_projection(kind, call, array, &[]);
        for &size in sizes {
            self.expect_class(size, Class::INT, Reason::Integer("a size"));
        }
        ty
    }
}

/// Returns the types of the parameters and of the result, for the call at `span`.
fn instantiate(
    types: &mut Types,
    builtin: Builtin,
    argument_count: usize,
    span: Span,
) -> (Vec<Ty>, Ty) {
    match builtin {
        // Only a call with the wrong number of arguments gets here, so only the count matters.
        Builtin::Len => (vec![Ty::ERROR], Ty::I64),
        Builtin::Reshape => (vec![Ty::ERROR; 2], Ty::ERROR),
        Builtin::Print => unreachable!("its format string gives its parameters"),
        Builtin::Zero => (Vec::new(), types.unknown(Class::SCALAR, span)),
        Builtin::Assert => (vec![Ty::BOOL], Ty::UNIT),
        Builtin::Array => {
            let element = types.unknown(Class::SCALAR, span);
            let rank = argument_count.saturating_sub(1).max(1);
            let mut parameters = vec![element];
            parameters.extend((0..rank).map(|_| types.unknown(Class::INT, span)));
            (parameters, types.array(element, rank, Mutability::Mutable))
        }
        Builtin::Scalar(operation) => {
            let ty = types.unknown(operand_class(operation), span);
            let parameters = match operation {
                Operation::Rotl | Operation::Rotr => vec![ty, types.unknown(Class::INT, span)],
                _ => vec![ty; operation.arity()],
            };
            (parameters, ty)
        }
        Builtin::Bits(from) => {
            let to = Operation::Bitcast.on(from).result_type();
            (vec![Ty::scalar(from)], Ty::scalar(to))
        }
        Builtin::AtomicLoad => {
            let element = types.unknown(Class::SCALAR, span);
            let array = types.array(element, 1, Mutability::ReadOnly);
            let index = types.unknown(Class::INT, span);
            (vec![array, index], element)
        }
        Builtin::AtomicStore => {
            let element = types.unknown(Class::SCALAR, span);
            let array = types.array(element, 1, Mutability::Mutable);
            let index = types.unknown(Class::INT, span);
            (vec![array, index, element], Ty::UNIT)
        }
        Builtin::AtomicUpdate(update) => {
            let class = match update {
                Atomic::Cas | Atomic::And | Atomic::Or | Atomic::Xor => Class::INT,
                _ => Class::NUM,
            };
            let element = types.unknown(class, span);
            let array = types.array(element, 1, Mutability::Mutable);
            let index = types.unknown(Class::INT, span);
            let parameters = match update {
                Atomic::Cas => vec![array, index, element, element],
                _ => vec![array, index, element],
            };
            (parameters, element)
        }
        Builtin::Fence | Builtin::Cluster(Exchange::Barrier) => (Vec::new(), Ty::UNIT),
        Builtin::Rank | Builtin::Ranks => (Vec::new(), Ty::I64),
        Builtin::IsF32 => (vec![types.unknown(Class::FLOAT, span)], Ty::BOOL),
        Builtin::Cluster(Exchange::AllSum) => {
            let ty = types.unknown(Class::NUM, span);
            (vec![ty], ty)
        }
        Builtin::Cluster(exchange) => {
            let element = types.unknown(Class::SCALAR, span);
            let to = types.array(element, 1, Mutability::Mutable);
            let from = types.array(element, 1, Mutability::ReadOnly);
            let node = Ty::I64;
            let parameters = match exchange {
                Exchange::Broadcast => vec![to, node],
                _ => vec![to, from, node],
            };
            (parameters, Ty::UNIT)
        }
    }
}
