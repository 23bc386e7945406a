//! Calls of built-ins. Each becomes a few instructions, and never an IR call.

use super::body::BodyBuilder;
use super::bundle::Bundle;
use super::elaborator::Built;
use crate::base::value::{Argument, ClusterOp, Exchange, Operation, ScalarType};
use crate::front::check::Builtin;
use crate::front::syntax::ast::Expr;
use crate::ir::{Access, AccessKind, Op, Type, Value};

impl BodyBuilder<'_, '_> {
    pub fn builtin(&mut self, builtin: Builtin, call: Expr, exprs: &[Expr]) -> Built<Bundle> {
        let arguments = match builtin {
            // These take a string, which has no value.
            Builtin::Assert => return self.assertion(call, exprs),
            Builtin::Print => return self.print(call, exprs),
            _ => self.exprs(exprs)?,
        };
        self.set_origin(self.ast[call].place);
        Ok(match builtin {
            Builtin::Len => self.scalar_bundle(arguments[0].lengths()[0]),
            Builtin::Zero => {
                let ty = self.scalar_type(self.checked.expr_types[call]);
                let zero = self.builder.constant(ty, 0);
                self.scalar_bundle(zero)
            }
            Builtin::Scalar(operation) => self.arithmetic(operation, &arguments),
            Builtin::Bits(_) => self.arithmetic(Operation::Bitcast, &arguments),
            Builtin::Assert | Builtin::Print => unreachable!("they are built above"),
            Builtin::Array => self.filled_array(arguments[0].scalar(), &arguments[1..]),
            Builtin::Reshape => {
                let sizes = self.sizes(&arguments[1..]);
                self.reshape(&arguments[0], &sizes, exprs[0])
            }
            Builtin::Fence => self.add_effect(Op::Fence, &[], None),
            Builtin::AtomicLoad => self.atomic(AccessKind::Load, &arguments, exprs[0]),
            Builtin::AtomicStore => self.atomic(AccessKind::Store, &arguments, exprs[0]),
            Builtin::AtomicUpdate(update) => {
                self.atomic(AccessKind::Update(update), &arguments, exprs[0])
            }
            Builtin::Rank => self.cluster_argument(Argument::Rank),
            Builtin::Ranks => self.cluster_argument(Argument::Ranks),
            Builtin::Cluster(exchange) => self.exchange(exchange, &arguments),
            Builtin::IsF32 => {
                let is_f32 = self.is_f32(exprs[0]);
                let truth = self.builder.constant(ScalarType::Bool, is_f32.into());
                self.scalar_bundle(truth)
            }
        })
    }

    /// Adds an instruction that has one scalar result, or none.
    fn add_effect(&mut self, op: Op, args: &[Value], result: Option<ScalarType>) -> Bundle {
        if let Some(ty) = result {
            let value = self.builder.simple(op, args, Type::Scalar(ty));
            return self.scalar_bundle(value);
        }
        self.builder.add(op, args, &[], Vec::new());
        Bundle::unit()
    }

    fn arithmetic(&mut self, operation: Operation, arguments: &[Bundle]) -> Bundle {
        let operands: Vec<Value> = arguments.iter().map(Bundle::scalar).collect();
        let value = self.builder.compute(operation, &operands);
        self.scalar_bundle(value)
    }

    fn filled_array(&mut self, fill: Value, lengths: &[Bundle]) -> Bundle {
        let lengths = self.sizes(lengths);
        self.allocate(self.builder.scalar_type(fill), &lengths, Some(fill))
    }

    fn sizes(&mut self, arguments: &[Bundle]) -> Vec<Value> {
        let to_i64 = |size: &Bundle| self.saturate_to_i64(size.scalar());
        arguments.iter().map(to_i64).collect()
    }

    /// A huge `u64` length must raise `out-of-memory`, and not wrap to a negative length.
    fn saturate_to_i64(&mut self, mut length: Value) -> Value {
        if self.builder.scalar_type(length) == ScalarType::U64 {
            let greatest = i64::MAX as u64;
            length = self.builder.compute_with(Operation::Min, length, greatest);
        }
        self.builder.convert(length, ScalarType::I64)
    }

    fn atomic(&mut self, kind: AccessKind, arguments: &[Bundle], array_expr: Expr) -> Bundle {
        let [array, index, operands @ ..] = arguments else {
            unreachable!("an atomic takes an array and an index")
        };
        let address = self.checked_address(array, &[index.scalar()], array_expr);
        let mut args = vec![address.base, address.index];
        // `atomic_cas` is written with the expected value first, and the IR has it last.
        args.extend(operands.iter().rev().map(Bundle::scalar));
        let access = Access {
            shared: true,
            ..Access::plain(kind, self.element_type(array))
        };
        let result = access.reads().then_some(access.element);
        self.add_effect(Op::Access(access), &args, result)
    }

    fn cluster_argument(&mut self, argument: Argument) -> Bundle {
        self.shared.cluster_call = Some(self.builder.origin.span);
        let value = self.read_argument(argument, Type::I64);
        self.scalar_bundle(value)
    }

    fn exchange(&mut self, exchange: Exchange, arguments: &[Bundle]) -> Bundle {
        self.shared.cluster_call = Some(self.builder.origin.span);
        let args = match (exchange, arguments) {
            (Exchange::Barrier, []) => Vec::new(),
            (Exchange::AllSum, [value]) => vec![value.scalar()],
            (Exchange::Broadcast, [array, root]) => [&array.values[..], &[root.scalar()]].concat(),
            (Exchange::Put | Exchange::Get, [to, from, node]) => {
                // The caller has checked that the two lengths are equal, but only one of them is
                // that check's result. Using both makes the transfer wait for the check.
                let lengths = [to.lengths()[0], from.lengths()[0]];
                let count = self.builder.compute(Operation::Min, &lengths);
                let (local, remote) = match exchange {
                    Exchange::Put => (from, to),
                    _ => (to, from),
                };
                vec![
                    local.base(),
                    local.offset(),
                    count,
                    node.scalar(),
                    remote.base(),
                    remote.offset(),
                ]
            }
            _ => unreachable!("the checker has counted the arguments"),
        };
        // A barrier moves no data, so its element type is arbitrary.
        let first = arguments.first();
        let element = first.map_or(ScalarType::Bool, |first| self.element_type(first));
        let result = (exchange == Exchange::AllSum).then_some(element);
        self.add_effect(Op::Cluster(ClusterOp { exchange, element }), &args, result)
    }
}
