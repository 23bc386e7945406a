//! Adds a counted loop as a `For`, with the checks that its counter will not wrap.
//!
//! What the header computes from outside the loop moves in front of it. The rest of the header runs
//! in each iteration, and once more after the last, as it would have in the `While`.

use super::counted::{Counted, Wrap, is_pure, uses_any};
use super::loops::LoweredLoop;
use super::lowerer::Lowerer;
use super::words::Word;
use crate::base::value::Operation::*;
use crate::base::value::{Check, Counting, ScalarType};
use crate::front::c::tree::Loop;
use crate::ir::{Inst, LoopInfo, Op, Region, Type, Value};

impl Lowerer<'_> {
    /// Returns the words of the loop's exits.
    pub fn add_for(
        &mut self,
        looping: &Loop,
        mut lowered: LoweredLoop,
        counted: Counted,
    ) -> Vec<Word> {
        let parallel = looping.is_parallel && self.stays_parallel(&lowered);
        let is_invariant = |inst: &Inst| !uses_any(inst, &counted.variant);
        let of_header = lowered.header.insts.extract_if(.., |it| is_invariant(it));
        let of_body = lowered
            .body
            .insts
            .extract_if(.., |it| is_pure(it) && is_invariant(it));
        for inst in of_header.chain(of_body) {
            self.builder().push(inst);
        }
        let (counting, range) = self.range(&counted);
        let unroll = looping
            .unroll
            .map(|count| count.min(most_copies(counting, range)));
        let info = LoopInfo {
            counting,
            parallel,
            copies: unroll.filter(|_| !parallel),
            ..LoopInfo::SEQUENTIAL
        };

        let body = self.for_body(&lowered, &counted, counting.ty);
        let first: Vec<Word> = lowered.state.iter().map(|it| it.first).collect();
        let first = self.values(&first);
        let results = self.builder().values_like(&first);
        let args = [self.values(&range), first].concat();
        self.push_loop(looping, Op::For(info), &args, &results, vec![body]);
        self.run_last_header(lowered, &results)
    }

    /// Returns how the loop counts, and its start, end and step. Adds the checks that it needs.
    fn range(&mut self, counted: &Counted) -> (Counting, [Word; 3]) {
        use ScalarType::{I64, U64};
        let ty = if counted.ty == U64 { U64 } else { I64 };
        let bound_type = self.scalar_type(counted.bound);
        let start = self.add(
            counted.counter.first,
            Word::constant(counted.ty, counted.lead as u64),
        );
        let start = self.convert(start, bound_type);
        let [start, end] = [start, counted.bound].map(|word| {
            // Only a loop that never ends comes near such a bound.
            let largest = Word::constant(U64, i64::MAX as u64);
            let is_huge = bound_type == U64 && ty == I64 && self.interval(word).1 > i64::MAX.into();
            let word = if is_huge {
                self.compute(Min, &[word, largest])
            } else {
                word
            };
            self.convert(word, ty)
        });
        let mut step = self.convert(counted.step, I64);
        if counted.wrap == Wrap::Checked {
            self.check_counter(counted, [start, end, step]);
        }
        if step.as_integer().is_none() {
            step = self.compute(Max, &[step, Word::ONE]);
        }
        let counting = Counting {
            ty,
            step_ty: I64,
            inclusive: counted.is_inclusive(),
        };
        (counting, [start, end, step])
    }

    /// Checks the *margins* by which the counter stays clear of a wrap. None may be negative.
    fn check_counter(&mut self, counted: &Counted, [start, mut end, step]: [Word; 3]) {
        let mut margins = Vec::new();
        let spare = i64::from(!counted.is_inclusive());
        if counted.step.as_integer().is_none() {
            let runs = self.compute(counted.comparison, &[start, end]);
            let margin = self.subtract(step, Word::ONE);
            margins.push(self.select(runs, margin, Word::ZERO));
            if counted.ty.bits() < 64 {
                // The step may be huge, so the bound is lowered to just hold the last counter.
                let highest = self.subtract(end, Word::index(spare));
                let distance = self.subtract(highest, start);
                let divisor = self.compute(Max, &[step, Word::ONE]);
                let unused = self.compute(Rem, &[distance, divisor]);
                let lowered = self.subtract(end, unused);
                end = self.select(runs, lowered, Word::index(i32::MIN.into()));
            }
        }
        let (least, greatest) = counted.ty.limits();
        match (counted.comparison, counted.rises()) {
            (Ne, true) => margins.push(self.subtract(end, start)),
            (Ne, false) => margins.push(self.subtract(start, end)),
            _ if counted.ty.bits() == 64 => {}
            (_, true) => {
                let last_bound = self.subtract(Word::index(greatest as i64 + spare), step);
                margins.push(self.subtract(last_bound, end));
            }
            (_, false) => {
                let last_bound = self.subtract(Word::index(least as i64 - spare), step);
                margins.push(self.subtract(end, last_bound));
            }
        }
        for margin in margins {
            self.check(Check::COUNTER, margin, Word::index(i64::MAX), "");
        }
    }

    /// Returns the body of the `For`. It computes the C counter from its own, which has the type
    /// `ty`. The C counter also stays in the state, but only for its value after the loop.
    fn for_body(&mut self, lowered: &LoweredLoop, counted: &Counted, ty: ScalarType) -> Region {
        let own = counted.counter.param;
        let counter = self.builder().value(Type::Scalar(ty));
        let mut params = vec![counter];
        for state in &lowered.state {
            let is_counter = state.param == own;
            params.push(if is_counter {
                self.builder().value_like(own)
            } else {
                state.param
            });
        }
        self.builder().open(params);
        let untested = self.subtract(
            Word::Computed(counter),
            Word::constant(ty, counted.lead as u64),
        );
        let untested = self.value(untested);
        self.push(
            Op::Scalar(Convert(counted.ty).on(ty)),
            &[untested],
            &[own],
            Vec::new(),
        );
        for inst in lowered.header.insts.iter().chain(&lowered.body.insts) {
            self.builder().push(inst.clone());
        }
        let yields = lowered.state.iter().map(|it| self.value(it.next)).collect();
        self.builder().close(yields)
    }

    /// The header runs once more than the body. Returns the exits that it gives for the last state.
    fn run_last_header(&mut self, lowered: LoweredLoop, last_state: &[Value]) -> Vec<Word> {
        let unused_counter = self.value(Word::ZERO);
        let mut header = lowered.header;
        header.params = vec![unused_counter];
        header
            .params
            .extend(lowered.state.iter().map(|it| it.param));
        header.yields = lowered
            .exits
            .iter()
            .map(|&(_, word)| self.value(word))
            .collect();
        let values = self
            .builder()
            .add_iteration(&header, unused_counter, last_state);
        let exit = |(&(_, word), value): (&(_, Word), Value)| match word {
            Word::Computed(_) => Word::Computed(value),
            Word::Tag(_, targets) => Word::Tag(value, targets),
            known => known,
        };
        lowered.exits.iter().zip(values).map(exit).collect()
    }
}

/// A pragma often asks for more copies than there are iterations, to mean all of them.
fn most_copies(counting: Counting, range: [Word; 3]) -> u32 {
    const MOST_COPIES: u64 = 4096;
    match range.map(Word::bits) {
        [Some(start), Some(end), Some(step)] => {
            counting.trips(start, end, step).clamp(1, MOST_COPIES) as u32
        }
        _ => MOST_COPIES as u32,
    }
}
