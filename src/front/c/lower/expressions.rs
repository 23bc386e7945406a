//! Goes through an expression from left to right, and hands each kind to the module that knows it.

use super::lowerer::Lowerer;
use super::objects::TargetData;
use super::slots::Slot;
use super::words::{Datum, Pointer, Word};
use crate::base::source::Span;
use crate::front::c::tree::{Expr, ExprKind, Update};

impl Lowerer<'_> {
    pub fn expr(&mut self, expr: &Expr) -> Datum {
        self.work += 1;
        let span = expr.span;
        match &*expr.kind {
            &ExprKind::Constant(scalar) => Datum::Scalar(Word::Constant(scalar)),
            ExprKind::Compute(operation, operands) => {
                self.operation(&Vec::from_iter(operands), span, |this, operands| {
                    let words: Vec<Word> = operands.iter().map(|it| it.scalar()).collect();
                    Datum::Scalar(this.compute(*operation, &words))
                })
            }
            ExprKind::Reduce(operation, total, part) => {
                self.operation(&[total, part], span, |this, it| {
                    this.builder().origin.may_reorder = true;
                    Datum::Scalar(this.compute(*operation, &[it[0].scalar(), it[1].scalar()]))
                })
            }
            ExprKind::Conditional {
                condition,
                then,
                otherwise,
            } => self.operation(&[condition], span, |this, it| {
                this.branch(
                    it[0].scalar(),
                    |this| this.expr(then),
                    |this| this.expr(otherwise),
                )
            }),
            ExprKind::Block(block, value) => self.operation(&[], span, |this, _| {
                this.block_with_value(block, value.as_ref())
            }),
            ExprKind::Call(call) => {
                let operands = std::iter::once(&call.callee).chain(&call.arguments);
                self.operation(&Vec::from_iter(operands), span, |this, it| {
                    this.call(it[0].pointer(), call.site, &it[1..], &call.result)
                })
            }
            ExprKind::Argument(position, ty) => {
                Datum::from_parts(ty, |part| self.read(Slot::Argument(*position, part)))
            }

            ExprKind::Null => Datum::Pointer(Pointer::NULL),
            &ExprKind::AddressOf(variable) => Datum::Pointer(self.address_of(variable)),
            &ExprKind::Function(function) => Datum::Pointer(Pointer::to(
                self.objects.targets.id(TargetData::Function(function)),
            )),
            ExprKind::Member(outer, ty, position) => self.operation(&[outer], span, |this, it| {
                Datum::Pointer(this.member(it[0].pointer(), ty, *position))
            }),
            ExprKind::Subscript(subscript) => {
                let operands = [
                    &subscript.array,
                    &subscript.index,
                    &subscript.length,
                    &subscript.stride,
                ];
                self.operation(&operands, span, |this, it| {
                    let [index, length, stride] = [it[1], it[2], it[3]].map(Datum::scalar);
                    Datum::Pointer(this.subscript(
                        it[0].pointer(),
                        index,
                        length,
                        stride,
                        subscript,
                    ))
                })
            }
            ExprKind::Offset(pointer, count, element) => {
                self.operation(&[pointer, count], span, |this, it| {
                    Datum::Pointer(this.offset(it[0].pointer(), it[1].scalar(), element))
                })
            }
            ExprKind::CastPointer(pointer, element) => {
                self.operation(&[pointer], span, |this, it| {
                    Datum::Pointer(this.cast(it[0].pointer(), element))
                })
            }
            ExprKind::ComparePointers(operation, left, right) => {
                self.operation(&[left, right], span, |this, it| {
                    Datum::Scalar(this.compare(*operation, it[0].pointer(), it[1].pointer()))
                })
            }
            ExprKind::Difference(left, right, element) => {
                self.operation(&[left, right], span, |this, it| {
                    Datum::Scalar(this.difference(it[0].pointer(), it[1].pointer(), element))
                })
            }

            ExprKind::Load(address, ty) => self.operation(&[address], span, |this, it| {
                this.load_at(it[0].pointer(), ty)
            }),
            ExprKind::Store(address, value, ty) => {
                self.operation(&[address, value], span, |this, it| {
                    this.store_at(it[0].pointer(), ty, it[1]);
                    it[1]
                })
            }
            ExprKind::Update(update) => {
                self.operation(&[&update.address, &update.operand], span, |this, it| {
                    this.update(update, it[0].pointer(), it[1], span)
                })
            }
            ExprKind::Old => self.round.update.expect("it is in an update")[0],
            ExprKind::Operand => self.round.update.expect("it is in an update")[1],
            ExprKind::Atomic(atomic, address, operand, ty) => {
                self.operation(&[address, operand], span, |this, it| {
                    this.atomic_at(*atomic, it[0].pointer(), it[1].scalar(), *ty);
                    Datum::Nothing
                })
            }
            ExprKind::Copy(to, from, ty) => self.operation(&[to, from], span, |this, it| {
                this.copy(it[0].pointer(), it[1].pointer(), ty);
                it[0]
            }),
        }
    }

    /// Evaluates the operands, and then lets `apply` do the operation, unless one of them has
    /// started a jump, as a call of `exit` does.
    pub fn operation(
        &mut self,
        operands: &[&Expr],
        span: Span,
        apply: impl FnOnce(&mut Self, &[Datum]) -> Datum,
    ) -> Datum {
        let operands: Vec<Datum> = operands.iter().map(|it| self.expr(it)).collect();
        if operands.contains(&Datum::Nothing) {
            return Datum::Nothing;
        }
        self.at(span);
        self.unless_leaving(|this| apply(this, &operands))
    }

    fn update(&mut self, update: &Update, address: Pointer, operand: Datum, span: Span) -> Datum {
        let location = self.locate_for_store(address, &update.ty);
        let old = self.load(&location);
        self.round.update = Some([old, operand]);
        let new = self.expr(&update.new);
        self.at(span);
        self.store(&location, new);
        if update.gives_old { old } else { new }
    }
}
