//! The firing rules of `ahead`, `cursor` and `dispatch`, which let a loop start an iteration before
//! the one in front of it has finished. They are written as those in `rules` are.
//!
//! `live::Registers` says what each register holds.

use super::rules::NO_INPUT;
use super::visit::{Fired, Mode, Operand, Visit};
use crate::machine::operator::{ahead_port, cursor_port, dispatch_port};

impl<'a, M: Mode, const IMMEDIATES: u8> Visit<'a, M, IMMEDIATES> {
    #[inline(always)]
    pub fn ahead(&mut self, least: u8, most: u8) -> Fired {
        use ahead_port::{GO, START, TEST};
        let tests = &self.unit.registers.next;
        let owed = &self.unit.registers.left;
        if !self.unit.active.get() {
            let start = self.need(START)?;
            let go = self.need_output(GO)?;
            self.commit()?;
            self.take(start);
            self.send(go, 1);
            tests.set(0);
            owed.set(u64::from(least) - 1);
            self.unit.active.set(true);
        } else if owed.get() > 0 {
            let go = self.need_output(GO)?;
            self.commit()?;
            self.send(go, 1);
            owed.set(owed.get() - 1);
        } else {
            let test = self.need(TEST)?;
            let go = self.need_output(GO)?;
            self.commit()?;
            self.take(test);
            self.send(go, u64::from(test.value != 0));
            if test.value == 0 {
                self.unit.active.set(false);
                return self.next_needs(1 << START);
            }
            // Every second test adds one to the lead. The count stops at an even number.
            owed.set(tests.get() & 1);
            tests.set((tests.get() + 1).min(2 * u64::from(most - least)));
        }
        self.next_needs(if owed.get() > 0 { NO_INPUT } else { 1 << TEST })
    }

    #[inline(always)]
    pub fn cursor(&mut self, depth: u8) -> Fired {
        let registers = &self.unit.registers;
        if !self.unit.active.get() {
            self.need(cursor_port::GO)?;
            self.fetch_ahead(u64::from(depth))
        } else if registers.step.get() != 0 {
            let go = self.need(cursor_port::GO)?;
            let advance = self.need(cursor_port::ADVANCE)?;
            self.read(go, Some(advance), depth)
        } else if registers.next.get() != 0 {
            self.drop_fetched()
        } else if registers.left.get() > 0 {
            self.fetch_ahead(registers.left.get())
        } else {
            let go = self.need(cursor_port::GO)?;
            self.read(go, None, depth)
        }
    }

    /// Asks for one of the `left` values that a `cursor` fetches before its loop starts.
    #[inline(always)]
    fn fetch_ahead(&mut self, left: u64) -> Fired {
        let fetch = self.need_output(cursor_port::FETCH)?;
        self.commit()?;
        self.send(fetch, 1);
        self.unit.registers.next.set(0);
        self.unit.registers.step.set(0);
        self.unit.registers.left.set(left - 1);
        self.unit.active.set(true);
        self.next_needs(NO_INPUT)
    }

    /// Fires a `cursor` on a token of `go`. The first firing of a run has no `advance`.
    #[inline(always)]
    fn read(&mut self, go: Operand<'a>, advance: Option<Operand<'a>>, depth: u8) -> Fired {
        use cursor_port::{ADVANCE, FETCH, GO, OUT, VALUE};
        let registers = &self.unit.registers;
        if go.value == 0 {
            let fetch = self.need_output(FETCH)?;
            self.commit()?;
            self.send(fetch, 0);
            registers.next.set(1);
            registers.left.set(u64::from(depth) - 1);
        } else if advance.is_none_or(|advance| advance.value != 0) {
            let value = self.need(VALUE)?;
            let output = self.need_output(OUT)?;
            let fetch = self.need_output(FETCH)?;
            self.commit()?;
            self.take(value);
            self.forward(output, value.value);
            self.send(fetch, 1);
            registers.next.set(value.value);
        } else {
            let output = self.need_output(OUT)?;
            self.commit()?;
            self.forward(output, registers.next.get());
        }
        self.take(go);
        if let Some(advance) = advance {
            self.take(advance);
        }
        registers.step.set(u64::from(go.value != 0));
        if go.value != 0 {
            self.next_needs(1 << GO | 1 << ADVANCE)
        } else {
            self.next_needs(1 << VALUE)
        }
    }

    /// Drops one of the values that a `cursor` has fetched in vain.
    #[inline(always)]
    fn drop_fetched(&mut self) -> Fired {
        use cursor_port::{GO, VALUE};
        let later = &self.unit.registers.left;
        let value = self.need(VALUE)?;
        self.commit()?;
        self.take(value);
        if later.get() == 0 {
            self.unit.active.set(false);
            return self.next_needs(1 << GO);
        }
        later.set(later.get() - 1);
        self.next_needs(1 << VALUE)
    }

    #[inline(always)]
    pub fn dispatch(&mut self, threads: u8) -> Fired {
        use dispatch_port::{AGAIN, GO, TASK, TEST};
        let registers = &self.unit.registers;
        let threads = u64::from(threads);
        let is_active = self.unit.active.get();
        let mut live = if is_active {
            registers.next.get() + 1
        } else {
            0
        };
        let mut is_closed = is_active && registers.step.get() != 0;

        let mut test = None;
        if is_closed || live == threads {
            test = Some(self.need(TEST)?);
        }
        let goes_round = test.is_some_and(|test| test.value != 0);
        let mut task = None;
        if !is_closed && !goes_round {
            task = Some(self.need(TASK)?);
        }
        let starts = task.is_some_and(|task| task.value != 0);
        live -= u64::from(test.is_some() && !goes_round);
        live += u64::from(starts);
        is_closed |= task.is_some() && !starts;

        if goes_round || starts {
            let again = self.need_output(AGAIN)?;
            let go = self.need_output(GO)?;
            self.commit()?;
            self.send(again, u64::from(goes_round));
            self.send(go, 1);
        } else if live == 0 {
            let go = self.need_output(GO)?;
            self.commit()?;
            self.send(go, 0);
        } else {
            self.commit()?;
        }
        for operand in [test, task].into_iter().flatten() {
            self.take(operand);
        }
        self.unit.active.set(live > 0);
        if live == 0 {
            return self.next_needs(1 << TASK);
        }
        let free = if is_closed { 0 } else { threads - live };
        registers.next.set(live - 1);
        registers.step.set(u64::from(is_closed));
        registers.left.set(free);
        self.next_needs(if free > 0 { 1 << TASK } else { 1 << TEST })
    }
}
