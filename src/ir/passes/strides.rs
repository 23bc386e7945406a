//! Turns values that move evenly with a loop's counter into strides, and accesses at such indices into streams.
//!
//! It runs after `order`: an access streams only if it has no token to wait for, or to give, in each iteration.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::value::ScalarType::I64;
use crate::base::value::{Counting, Operation, Signature};
use crate::ir::analysis::{Definitions, Interval, Ranges};
use crate::ir::walk::{keep, rewrite};
use crate::ir::{Builder, Function, Fused, Inst, Op, Type, Value};

/// `first + step × iterations so far`. Both are `i64`s from before the loop.
#[derive(Clone, Copy)]
struct Affine {
    first: Value,
    step: Value,
}

struct Strider<'a> {
    /// Open just before the loop.
    builder: &'a mut Builder,
    intervals: &'a SecondaryMap<Value, Interval>,
    varying: FxHashSet<Value>,
    affine: FxHashMap<Value, Affine>,
}

pub fn make_strides(function: &mut Function, signature: &Signature) {
    let intervals = Ranges::intervals(function, signature);
    let (definitions, uses) = (Definitions::of(&function.body), function.body.use_counts());
    rewrite(function, &mut |builder, mut inst| {
        if let Op::For(this) = inst.op {
            let varying = inst.regions[0].params.iter().copied().collect();
            let mut strider = Strider {
                builder,
                intervals: &intervals,
                varying,
                affine: FxHashMap::default(),
            };
            let count = strider.count(&inst, this.counting, &definitions);
            strider.body(&mut inst, count, &definitions, &uses);
        }
        keep(builder, inst)
    });
}

impl Strider<'_> {
    /// The number of iterations, or less than one for none, if that is cheap and cannot overflow.
    fn count(
        &mut self,
        inst: &Inst,
        counting: Counting,
        definitions: &Definitions,
    ) -> Option<Value> {
        let step = counting
            .step_ty
            .integer(definitions.constant(inst.args[2])?);
        let (from, to) = if step > 0 {
            (inst.args[0], inst.args[1])
        } else {
            (inst.args[1], inst.args[0])
        };
        let (spacing, (start, end)) = (step.abs(), (self.intervals[from], self.intervals[to]));
        let round_up = spacing - i128::from(!counting.inclusive);
        if spacing == 0
            || end.0 - start.1 < I64.limits().0
            || end.1 - start.0 + round_up > I64.limits().1
        {
            return None;
        }
        let (from, to) = (
            self.builder.convert(from, I64),
            self.builder.convert(to, I64),
        );
        let (span, round_up) = (
            self.builder.compute(Operation::Sub, &[to, from]),
            self.builder.index(round_up as i64),
        );
        let reach = self.builder.compute(Operation::Add, &[span, round_up]);
        let (operation, operand) = match i64::try_from(spacing).ok()? {
            spacing if spacing.count_ones() == 1 => {
                (Operation::Shr, spacing.trailing_zeros().into())
            }
            spacing => (Operation::Div, spacing),
        };
        let operand = self.builder.index(operand);
        Some(self.builder.compute(operation, &[reach, operand]))
    }

    fn body(
        &mut self,
        this: &mut Inst,
        count: Option<Value>,
        definitions: &Definitions,
        uses: &SecondaryMap<Value, u32>,
    ) {
        let (states, counter, lo) = (
            this.states().count(),
            this.regions[0].params[0],
            this.args[0],
        );
        let whole = Affine {
            first: self.builder.convert(lo, I64),
            step: self.builder.convert(this.args[2], I64),
        };
        self.affine.insert(counter, whole);
        let body = &mut this.regions[0];
        let gathered = &body.yields[states..];
        for inst in &mut body.insts {
            if !matches!(inst.op, Op::Storage(_)) {
                self.varying.extend(inst.results.iter().copied());
            }
            if let Some(affine) = self.evolution(inst) {
                self.affine.insert(inst.results[0], affine);
                // One operation on the counter is as cheap as a stride, whose start may need an operator too.
                let is_cheap = inst.args[0] == counter
                    && !definitions.is_leaf(lo)
                    && inst.args[1..]
                        .iter()
                        .all(|&arg| definitions.constant(arg).is_some());
                if self
                    .builder
                    .types_of(&inst.args)
                    .iter()
                    .all(|&ty| ty == Type::I64)
                    && self.builder.types[inst.results[0]] == Type::I64
                    && !is_cheap
                {
                    (inst.op, inst.args) = (Op::Stride, [affine.first, affine.step][..].into());
                }
            } else if let (Some(fused), Some(count)) = (inst.op.as_access(), count) {
                let token = inst.results.get(usize::from(fused.access.reads()));
                if token.is_none_or(|token| uses[*token] == 1 && gathered.contains(token)) {
                    self.stream(inst, fused, count);
                }
            }
        }
    }

    fn stream(&mut self, inst: &mut Inst, fused: Fused, count: Value) {
        let (access, waits) = (
            fused.access,
            inst.args.len() > fused.access.arity() + usize::from(fused.checked),
        );
        let mut fixed = inst.args[..1].iter().chain(&inst.args[access.arity()..]);
        if waits || access.reads() && access.writes() || fixed.any(|arg| self.varying.contains(arg))
        {
            return;
        }
        if let Some(index) = self.operand(inst.args[1]) {
            inst.op = Op::Fused(Fused {
                streams: true,
                ..fused
            });
            inst.args[1] = index.first;
            inst.args.extend([index.step, count]);
        }
    }

    fn operand(&mut self, value: Value) -> Option<Affine> {
        match self.varying.contains(&value) {
            true => self.affine.get(&value).copied(),
            false => Some(Affine {
                first: self.builder.convert(value, I64),
                step: self.builder.index(0),
            }),
        }
    }

    fn evolution(&mut self, inst: &Inst) -> Option<Affine> {
        use Operation::*;
        let Op::Scalar(op) = inst.op else { return None };
        let (a, b) = (inst.args[0], inst.args[inst.args.len() - 1]);
        if !op.ty.is_integer() || !self.affine.contains_key(&a) && !self.affine.contains_key(&b) {
            return None;
        }
        // Narrower arithmetic counts only where it cannot wrap, which is where something is known of its result.
        let ty = op.result_type();
        if !ty.is_integer() || ty.bits() < 64 && !self.never_wraps(op.operation, a, b, ty.limits())
        {
            return None;
        }
        let both = |this: &mut Self, operation: Operation, x: Affine, y: Affine| Affine {
            first: this.builder.compute(operation, &[x.first, y.first]),
            step: this.builder.compute(operation, &[x.step, y.step]),
        };
        let (x, y) = (self.operand(a)?, self.operand(b)?);
        let scale = |factor: Affine| Affine {
            first: factor.first,
            step: factor.first,
        };
        match (
            op.operation,
            self.varying.contains(&a),
            self.varying.contains(&b),
        ) {
            (Convert(_), ..) => Some(x),
            (Add | Sub, ..) => Some(both(self, op.operation, x, y)),
            (Mul | Shl, true, false) => Some(both(self, op.operation, x, scale(y))),
            (Mul, false, true) => Some(both(self, Mul, y, scale(x))),
            _ => None,
        }
    }

    fn never_wraps(
        &self,
        operation: Operation,
        a: Value,
        b: Value,
        (least, most): Interval,
    ) -> bool {
        let (x, y) = (self.intervals[a], self.intervals[b]);
        let (low, high) = match operation {
            Operation::Add => (x.0 + y.0, x.1 + y.1),
            Operation::Sub => (x.0 - y.1, x.1 - y.0),
            _ => return false,
        };
        least <= low && high <= most
    }
}
