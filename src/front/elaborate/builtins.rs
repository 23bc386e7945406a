//! Calls of built-ins.

use super::{Built, Bundle, Frame};
use crate::base::value::{Argument, Check, ClusterOp, Exchange, Operation, ScalarType};
use crate::front::check::Builtin;
use crate::front::syntax::ast::{Expr, ExprKind};
use crate::ir::{AccessKind, Op, Type, Value};

impl Frame<'_, '_> {
    pub(super) fn builtin(
        &mut self,
        builtin: Builtin,
        call: Expr,
        written: &[Expr],
    ) -> Built<Bundle> {
        let arguments = self.all(if builtin == Builtin::Assert {
            &written[..1]
        } else {
            written
        })?;
        let words: Vec<Value> = arguments.iter().map(|argument| argument.words[0]).collect();
        self.at(self.ast[call].place);
        let value = match builtin {
            Builtin::Len => arguments[0].dimensions()[0],
            Builtin::Zero => self
                .builder
                .constant(self.scalar_type(self.checked.expr_types[call]), 0),
            Builtin::Scalar(operation) => self.builder.compute(operation, &words),
            Builtin::Bits(_) => self.builder.compute(Operation::Bitcast, &words),
            Builtin::Assert => {
                let message = match written.get(1).map(|&message| &self.ast[message].kind) {
                    Some(ExprKind::String(message)) => Some(message.clone()),
                    _ => None,
                };
                let no = self.builder.constant(ScalarType::Bool, 0);
                self.check(Check::ASSERT, words[0], no, message);
                return Ok(Bundle::unit());
            }
            Builtin::Fence => {
                self.builder.add(Op::Fence, &[], &[], Vec::new());
                return Ok(Bundle::unit());
            }
            Builtin::Rank | Builtin::Ranks => {
                self.shared.cluster_use = Some(self.builder.origin.span);
                let argument = if builtin == Builtin::Rank {
                    Argument::Rank
                } else {
                    Argument::Ranks
                };
                self.builder.simple(Op::Argument(argument), &[], Type::I64)
            }
            Builtin::Cluster(exchange) => return Ok(self.exchange(exchange, &arguments)),
            Builtin::Array => {
                let dimensions: Vec<Value> = words[1..]
                    .iter()
                    .map(|&size| self.dimension(size))
                    .collect();
                return Ok(self.allocate(
                    self.builder.scalar_type(words[0]),
                    &dimensions,
                    Some(words[0]),
                ));
            }
            Builtin::AtomicLoad | Builtin::AtomicStore | Builtin::AtomicUpdate(_) => {
                let kind = match builtin {
                    Builtin::AtomicUpdate(atomic) => AccessKind::Update(atomic),
                    Builtin::AtomicStore => AccessKind::Store,
                    _ => AccessKind::Load,
                };
                let at = self.locate(&arguments[0], &words[1..2], written[0]);
                // `atomic_cas` is written with the expected value first, and the IR has it last.
                let operands: Vec<Value> = words[2..].iter().rev().copied().collect();
                return Ok(self.access(&arguments[0], at, kind, true, &operands));
            }
        };
        Ok(self.scalar_bundle(value))
    }

    fn exchange(&mut self, exchange: Exchange, arguments: &[Bundle]) -> Bundle {
        self.shared.cluster_use = Some(self.builder.origin.span);
        let (element, operands) = match arguments {
            [] => (ScalarType::Bool, Vec::new()),
            [value] => (
                self.builder.scalar_type(value.words[0]),
                value.words.to_vec(),
            ),
            [array, root] => (
                self.shared.shapes.element(array.shape),
                [&array.words[..], &root.words].concat(),
            ),
            [to, from, node, ..] => {
                // Either length may be the one that has passed the check of their equality.
                let count = self
                    .builder
                    .compute(Operation::Min, &[to.dimensions()[0], from.dimensions()[0]]);
                let (near, far) = if exchange == Exchange::Put {
                    (from, to)
                } else {
                    (to, from)
                };
                (
                    self.shared.shapes.element(to.shape),
                    [&near.words[..2], &[count, node.words[0]], &far.words[..2]].concat(),
                )
            }
        };
        let result = (exchange == Exchange::AllSum).then_some(Type::Scalar(element));
        let results = self.builder.add(
            Op::Cluster(ClusterOp { exchange, element }),
            &operands,
            result.as_slice(),
            Vec::new(),
        );
        results
            .first()
            .map_or(Bundle::unit(), |&sum| self.scalar_bundle(sum))
    }

    /// A huge `u64` is too large, not negative.
    fn dimension(&mut self, mut size: Value) -> Value {
        if self.builder.scalar_type(size) == ScalarType::U64 {
            let greatest = self.builder.constant(ScalarType::U64, i64::MAX as u64);
            size = self.builder.compute(Operation::Min, &[size, greatest]);
        }
        self.builder.convert(size, ScalarType::I64)
    }
}
