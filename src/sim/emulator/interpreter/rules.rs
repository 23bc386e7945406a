//! The firing rule of each operator without a port, as `docs/fabric.md` gives it.
//!
//! A rule asks for its tokens and its free slots, commits, and only then takes and sends. The order
//! of its requests decides which cause a profile or a deadlock report names. An input that is not
//! connected is the immediate 0, so a rule may ask for it like any other.
//!
//! Every rule is inlined into its kernels, where constant arguments fold away. `cases` holds
//! the same rules as data, and the tests compare both with a plain stepper.

use super::visit::{Fired, Mode, Visit};
use crate::base::value::{Check, Counting, Operation, ScalarOp, ScalarType};
use crate::machine::operator::{
    all_port, arithmetic_port, carry_port, check_port, pick_port, reduce_port, repeat_port,
    result_port, scan_port, select_port, seq_port, stride_port, switch_port,
};

/// The argument of `next_needs` for a unit whose next firing may need no input at all.
pub const NO_INPUT: u8 = 0;

/// Steering operators.
impl<M: Mode, const IMMEDIATES: u8> Visit<'_, M, IMMEDIATES> {
    #[inline(always)]
    pub fn pick(&mut self) -> Fired {
        use pick_port::{CONTROL, IF_FALSE, VALUE};
        let control = self.need(CONTROL)?;
        let chosen = self.need(IF_FALSE + usize::from(control.value != 0))?;
        let output = self.need_output(VALUE)?;
        self.commit()?;
        self.take(control);
        self.take(chosen);
        self.forward(output, chosen.value);
        self.next_needs(1 << CONTROL)
    }

    #[inline(always)]
    pub fn switch(&mut self) -> Fired {
        use switch_port::{CONTROL, IF_FALSE, VALUE};
        let control = self.need(CONTROL)?;
        let value = self.need(VALUE)?;
        let output = self.need_output(IF_FALSE + u8::from(control.value != 0))?;
        self.commit()?;
        self.take(control);
        self.take(value);
        self.forward(output, value.value);
        self.next_needs(1 << CONTROL | 1 << VALUE)
    }

    #[inline(always)]
    pub fn select(&mut self) -> Fired {
        use select_port::{CONTROL, IF_FALSE, IF_TRUE, VALUE};
        let control = self.need(CONTROL)?;
        let if_false = self.need(IF_FALSE)?;
        let if_true = self.need(IF_TRUE)?;
        let output = self.need_output(VALUE)?;
        self.commit()?;
        self.take(control);
        self.take(if_false);
        self.take(if_true);
        let chosen =
            std::hint::select_unpredictable(control.value != 0, if_true.value, if_false.value);
        self.forward(output, chosen);
        self.next_needs(1 << CONTROL | 1 << IF_FALSE | 1 << IF_TRUE)
    }

    #[inline(always)]
    pub fn carry(&mut self) -> Fired {
        use carry_port::{EXIT, FIRST, GO, NEXT};
        let go = self.need(GO)?;
        // `NEXT` follows `FIRST`, and `BODY` follows `EXIT`, so neither choice needs a branch.
        let value = self.need(FIRST + usize::from(self.unit.active.get()))?;
        let iterates = go.value != 0;
        let output = self.need_output(EXIT + u8::from(iterates))?;
        self.commit()?;
        self.take(go);
        self.take(value);
        self.forward(output, value.value);
        self.unit.active.set(iterates);
        if iterates {
            self.next_needs(1 << GO | 1 << NEXT)
        } else {
            self.next_needs(1 << GO | 1 << FIRST)
        }
    }

    #[inline(always)]
    pub fn repeat(&mut self) -> Fired {
        use repeat_port::{GO, OUT, VALUE};
        let go = self.need(GO)?;
        let value = self.need(VALUE)?;
        if go.value != 0 {
            let output = self.need_output(OUT)?;
            self.commit()?;
            self.take(go);
            self.forward(output, value.value);
            return self.next_needs(1 << GO);
        }
        self.commit()?;
        self.take(go);
        self.take(value);
        // Only a `hold`, which shares this rule, is ever active.
        self.unit.active.set(false);
        self.next_needs(1 << VALUE)
    }

    #[inline(always)]
    pub fn hold(&mut self) -> Fired {
        use repeat_port::{GO, OUT, VALUE};
        if self.unit.active.get() {
            return self.repeat();
        }
        let value = self.need(VALUE)?;
        let output = self.need_output(OUT)?;
        self.commit()?;
        self.forward(output, value.value);
        self.unit.active.set(true);
        self.next_needs(1 << GO)
    }

    /// Also the rule of `fence` and `buffer`.
    #[inline(always)]
    pub fn all(&mut self) -> Fired {
        use all_port::{A, B, C, OUT, VALUE};
        let value = self.need(VALUE)?;
        let a = self.need(A)?;
        let b = self.need(B)?;
        let c = self.need(C)?;
        let output = self.need_output(OUT)?;
        self.commit()?;
        self.take(value);
        self.take(a);
        self.take(b);
        self.take(c);
        self.forward(output, value.value);
        self.next_needs(1 << VALUE | 1 << A | 1 << B | 1 << C)
    }

    /// A `result` fires once, so it schedules no further visit.
    #[inline(always)]
    pub fn result(&mut self) -> Fired {
        if self.unit.active.get() {
            return None;
        }
        let value = self.need(result_port::VALUE)?;
        self.commit()?;
        self.take(value);
        self.unit.registers.next.set(value.value);
        self.unit.active.set(true);
        Some(())
    }
}

/// Sequencing operators.
impl<M: Mode, const IMMEDIATES: u8> Visit<'_, M, IMMEDIATES> {
    #[inline(always)]
    pub fn seq(&mut self, counting: Counting) -> Fired {
        use seq_port::{AFTER, HI, LO, STEP};
        let registers = &self.unit.registers;
        if self.unit.active.get() {
            return self.count(
                registers.next.get(),
                registers.step.get(),
                registers.left.get(),
            );
        }
        let lo = self.need(LO)?;
        let hi = self.need(HI)?;
        let step = self.need(STEP)?;
        let after = self.need(AFTER)?;
        if step.value == 0 {
            self.commit()?;
            return self.raise(Check::STEP.raises, &[lo.value, hi.value, step.value]);
        }
        let trips = counting.trips(lo.value, hi.value, step.value);
        self.count(lo.value, step.value, trips)?;
        registers.step.set(step.value);
        self.take(lo);
        self.take(hi);
        self.take(step);
        self.take(after);
        Some(())
    }

    /// Commits one firing of a `seq` that has `left` trips to go.
    #[inline(always)]
    fn count(&mut self, next: u64, step: u64, left: u64) -> Fired {
        let go = self.need_output(seq_port::GO)?;
        if left == 0 {
            self.commit()?;
            self.send(go, 0);
            self.unit.active.set(false);
        } else {
            let counter = self.need_output(seq_port::COUNTER)?;
            self.commit()?;
            self.send(counter, next);
            self.send(go, 1);
            self.unit.registers.next.set(next.wrapping_add(step));
            self.unit.registers.left.set(left - 1);
            self.unit.active.set(true);
        }
        self.next_needs(NO_INPUT)
    }

    #[inline(always)]
    pub fn stride(&mut self, ty: ScalarType) -> Fired {
        use stride_port::{FIRST, GO, STEP, VALUE};
        let registers = &self.unit.registers;
        let go = self.need(GO)?;
        let start = if self.unit.active.get() {
            None
        } else {
            Some((self.need(FIRST)?, self.need(STEP)?))
        };
        let output = if go.value != 0 {
            Some(self.need_output(VALUE)?)
        } else {
            None
        };
        self.commit()?;
        self.take(go);
        if let Some((first, step)) = start {
            registers.next.set(first.value);
            registers.step.set(step.value);
            self.take(first);
            self.take(step);
        }
        if let Some(output) = output {
            let value = registers.next.get();
            self.send(output, value);
            let next = combine(Operation::Add.on(ty), value, registers.step.get());
            registers.next.set(next);
        }
        self.unit.active.set(go.value != 0);
        self.next_needs(1 << GO)
    }

    #[inline(always)]
    pub fn reduce(&mut self, op: ScalarOp) -> Fired {
        self.accumulate(op, None)
    }

    #[inline(always)]
    pub fn scan(&mut self, op: ScalarOp) -> Fired {
        self.accumulate(op, Some(scan_port::RUNNING))
    }

    /// `running` is the output, if any, that gets the accumulator before each step.
    #[inline(always)]
    fn accumulate(&mut self, op: ScalarOp, running: Option<u8>) -> Fired {
        use reduce_port::{FIRST, GO, OUT, VALUE};
        let registers = &self.unit.registers;
        let go = self.need(GO)?;
        self.not_before(registers.free_at.get())?;
        let first = if self.unit.active.get() {
            None
        } else {
            Some(self.need(FIRST)?)
        };
        let accumulator = first.map_or(registers.next.get(), |first| first.value);
        if go.value != 0 {
            let value = self.need(VALUE)?;
            let running = match running {
                Some(port) => Some(self.need_output(port)?),
                None => None,
            };
            self.commit()?;
            self.take(value);
            if let Some(output) = running {
                self.send(output, accumulator);
            }
            registers.next.set(combine(op, accumulator, value.value));
        } else {
            let output = self.need_output(OUT)?;
            self.commit()?;
            self.send(output, accumulator);
        }
        self.take(go);
        if let Some(first) = first {
            self.take(first);
        }
        self.unit.active.set(go.value != 0);
        let free_at = self.clock.cycle() + self.unit.latency;
        registers.free_at.set(free_at);
        self.wake_at(free_at);
        Some(())
    }
}

/// Applies an operation that cannot raise. `graph::verify` allows no other in a `reduce`.
#[inline(always)]
fn combine(op: ScalarOp, a: u64, b: u64) -> u64 {
    op.apply(a, b, 0).unwrap_or(0)
}

/// Arithmetic operators.
impl<M: Mode, const IMMEDIATES: u8> Visit<'_, M, IMMEDIATES> {
    #[inline(always)]
    pub fn arithmetic(&mut self, op: ScalarOp) -> Fired {
        use arithmetic_port::{A, B, C, VALUE};
        let a = self.need(A)?;
        let b = self.need(B)?;
        let c = self.need(C)?;
        let output = self.need_output(VALUE)?;
        self.commit()?;
        match op.apply(a.value, b.value, c.value) {
            Ok(value) => {
                self.take(a);
                self.take(b);
                self.take(c);
                self.send(output, value);
                self.next_needs(1 << A | 1 << B | 1 << C)
            }
            // No operation with three operands can raise.
            Err(kind) => self.raise(kind, &[a.value, b.value][..op.operation.arity()]),
        }
    }

    #[inline(always)]
    pub fn check(&mut self, check: Check) -> Fired {
        use check_port::{LIMIT, OUT, VALUE};
        let value = self.need(VALUE)?;
        let limit = self.need(LIMIT)?;
        let output = self.need_output(OUT)?;
        self.commit()?;
        if !check.test.holds(value.value, limit.value) {
            return self.raise(check.raises, &[value.value, limit.value]);
        }
        self.take(value);
        self.take(limit);
        self.forward(output, value.value);
        self.next_needs(1 << VALUE | 1 << LIMIT)
    }
}
