//! Recognises counted loops, and adds them as a `For`. It looks at the lowered loop and not at its
//! syntax, so `for (i = 0; i < n; i++)`, `while (n--)` and `while (p != end) *p++ = 0` all count.
//!
//! ```text
//! while i = first {                       for k in first..n, counting in i64 {
//!     header: i < n                 =>        i = k as int
//!     body:   work(i); i + 1 }                work(i) }
//! ```
//!
//! Legal when the header has no effect, its test compares a *counter* with a bound that the loop
//! does not change, and each iteration adds the same step to that counter. The counter must also
//! not wrap before the test fails. Where that depends on a bound that is not known yet:
//!
//! | the counter | what is done |
//! | --- | --- |
//! | is narrow, or unsigned and falling | it may be meant to wrap: the loop stays a `While` |
//! | has 32 bits | a check before the loop raises `overflow` in the place of a wrap |
//! | has 64 bits, and a constant step | nothing, since no run is long enough |

use rustc_hash::FxHashSet;

use super::loops::{LoweredLoop, State};
use super::lowerer::{Event, Lowerer};
use super::words::Word;
use crate::base::value::Operation::{self, *};
use crate::base::value::ScalarType;
use crate::ir::{Inst, Op, Value};

/// A 64-bit counter with a larger step could wrap within a run.
const LARGEST_SAFE_STEP: i128 = 1 << 20;

/// A loop that goes on while `counter + lead OP bound`.
pub struct Counted {
    pub counter: State,
    /// The counter's type.
    pub ty: ScalarType,
    /// What the test adds to the counter, as `++i < n` does.
    pub lead: i128,
    pub comparison: Operation,
    /// Its type is that of the comparison.
    pub bound: Word,
    pub step: Word,
    pub wrap: Wrap,
    /// The values that may differ from one iteration to the next.
    pub variant: FxHashSet<Value>,
}

/// Whether a counter can wrap before its test fails.
#[derive(Clone, Copy, PartialEq)]
pub enum Wrap {
    Impossible,
    /// A check before the loop must rule it out.
    Checked,
}

impl Counted {
    pub fn rises(&self) -> bool {
        self.step.as_integer().is_none_or(|step| step > 0)
    }

    pub fn is_inclusive(&self) -> bool {
        matches!(self.comparison, Le | Ge)
    }
}

impl Lowerer<'_> {
    pub fn as_counted(&self, lowered: &LoweredLoop) -> Option<Counted> {
        let (comparison, &[left, right]) = self.definition(lowered.goes_on)? else {
            return None;
        };
        if !self.scalar_type(left).is_integer() || !self.has_steady_header(lowered) {
            return None;
        }
        let variant = variant_values(lowered)?;
        let is_variant = |word: Word| word.computed().is_some_and(|it| variant.contains(&it));
        let (tested, comparison, bound) = match (is_variant(left), is_variant(right)) {
            (true, false) => (left, comparison, right),
            (false, true) => (right, mirrored(comparison), left),
            _ => return None,
        };
        let tested = self.without_widening(tested);
        let ty = self.scalar_type(tested);
        let (counter, lead) = lowered.state.iter().find_map(|&it| {
            let is_of_type = ty.is_integer() && self.scalar_type(it.first) == ty;
            Some((
                it,
                self.distance(it.param, tested, ty).filter(|_| is_of_type)?,
            ))
        })?;
        let step = self.step_of(counter, ty).filter(|&it| !is_variant(it))?;
        let mut counted = Counted {
            counter,
            ty,
            lead,
            comparison,
            bound,
            step,
            wrap: Wrap::Impossible,
            variant,
        };
        counted.wrap = self.wrap(&counted)?;
        Some(counted)
    }

    /// Returns whether the header has no effect, and reads no memory that the loop may write.
    fn has_steady_header(&self, lowered: &LoweredLoop) -> bool {
        let all = &self.round.events[lowered.header_events..];
        let header = &self.round.events[lowered.header_events..lowered.body_events];
        header.iter().all(|event| match *event {
            Event::Load(cell) => {
                !all.contains(&Event::Store(cell)) && !all.contains(&Event::Recursion)
            }
            // An array must start anew in each iteration.
            Event::Start(object) => self.facts.planes_of(object).is_empty(),
            Event::ThreadNumber => true,
            Event::Store(_) | Event::Effect | Event::Recursion | Event::InOrder(_) => false,
        })
    }

    /// Looks through the one conversion that brings an integer to the type of a comparison.
    fn without_widening(&self, word: Word) -> Word {
        match self.definition(word) {
            Some((Convert(to), &[original]))
                if let from = self.scalar_type(original)
                    && from.is_integer()
                    && (from.bits() < to.bits()
                        || (from.bits() == to.bits() && from.is_signed())) =>
            {
                original
            }
            _ => word,
        }
    }

    /// Returns the constant `c` for which `word` is `param + c`, modulo the width of `ty`.
    fn distance(&self, param: Value, word: Word, ty: ScalarType) -> Option<i128> {
        let own = self.scalar_type(word);
        if !own.is_integer() || own.bits() < ty.bits() {
            return None;
        }
        if word == Word::Computed(param) {
            return Some(0);
        }
        let sum = match self.definition(word)? {
            (Convert(_), &[original]) => self.distance(param, original, ty)?,
            (Add, &[a, b]) if let Some(constant) = a.as_integer() => {
                self.distance(param, b, ty)? + constant
            }
            (Add, &[a, b]) => self.distance(param, a, ty)? + b.as_integer()?,
            (Sub, &[a, b]) => self.distance(param, a, ty)? - b.as_integer()?,
            _ => return None,
        };
        let unused_bits = 128 - ty.bits();
        Some(sum << unused_bits >> unused_bits)
    }

    /// A constant step is an `i64`. Any other has the counter's type, which must be signed.
    fn step_of(&self, counter: State, ty: ScalarType) -> Option<Word> {
        if let Some(step) = self.distance(counter.param, counter.next, ty) {
            return (step != 0).then(|| Word::index(step as i64));
        }
        match self.definition(counter.next).filter(|_| ty.is_signed())? {
            (Add, &[a, step] | &[step, a]) if a == Word::Computed(counter.param) => Some(step),
            _ => None,
        }
    }

    /// Returns `None` if the loop cannot be a `For`.
    fn wrap(&self, counted: &Counted) -> Option<Wrap> {
        let &Counted { ty, comparison, .. } = counted;
        let bound_type = self.scalar_type(counted.bound);
        let suits_direction = match comparison {
            Lt | Le => counted.rises(),
            Gt | Ge => !counted.rises(),
            Ne => counted.step.as_integer().is_some(),
            _ => false,
        };
        // A negative counter would be compared as a huge one. If it rises, the loop is then empty.
        let changes_sign = ty.is_signed() && !bound_type.is_signed();
        if !suits_direction || (changes_sign && !matches!(comparison, Lt | Le)) {
            return None;
        }
        let Some(step) = counted.step.as_integer() else {
            return (bound_type == ty).then_some(Wrap::Checked);
        };
        let (least, greatest) = ty.limits();
        let (least_bound, greatest_bound) = self.interval(counted.bound);
        let start = counted.counter.first.as_integer();
        let start = start.map(|it| ty.integer(ty.wrap((it + counted.lead) as u64)));
        let (least_start, greatest_start) = start.map_or((least, greatest), |it| (it, it));
        // The test fails at the latest when the counter is this far past the bound.
        let overshoot = step.abs() - i128::from(!counted.is_inclusive());

        let cannot_wrap = match comparison {
            Ne if step.abs() > 1 => {
                let distance = counted.bound.as_integer()? - start?;
                let is_met = distance % step == 0 && distance / step >= 0;
                return (is_met && (least..=greatest).contains(&least_bound))
                    .then_some(Wrap::Impossible);
            }
            Ne if step > 0 => greatest_start <= least_bound && greatest_bound <= greatest,
            Ne => greatest_bound <= least_start && least <= least_bound,
            _ if step > 0 => greatest_bound + overshoot <= greatest,
            _ => least <= least_bound - overshoot,
        };
        if cannot_wrap {
            return Some(Wrap::Impossible);
        }
        let is_known =
            counted.bound.as_integer().is_some() && (comparison != Ne || start.is_some());
        let may_be_meant = ty.bits() < 32 || (!ty.is_signed() && (step < 0 || comparison == Ne));
        if is_known || may_be_meant {
            return None;
        }
        match comparison {
            Ne => (bound_type == ty).then_some(Wrap::Checked),
            _ if ty.bits() == 64 => (step.abs() <= LARGEST_SAFE_STEP).then_some(Wrap::Impossible),
            _ => Some(Wrap::Checked),
        }
    }

    /// Returns the least and the greatest value that an integer may have, by its type.
    pub fn interval(&self, word: Word) -> (i128, i128) {
        if let Some(number) = word.as_integer() {
            return (number, number);
        }
        let (least, greatest) = self.scalar_type(word).limits();
        let narrow = self.scalar_type(self.without_widening(word)).limits();
        if least <= narrow.0 && narrow.1 <= greatest {
            narrow
        } else {
            (least, greatest)
        }
    }
}

fn mirrored(comparison: Operation) -> Operation {
    match comparison {
        Lt => Gt,
        Gt => Lt,
        Le => Ge,
        Ge => Le,
        other => other,
    }
}

pub fn is_pure(inst: &Inst) -> bool {
    matches!(inst.op, Op::Select) || matches!(inst.op, Op::Scalar(op) if !op.can_raise())
}

/// Finds the values that must stay in the loop. The rest of the header runs at least once, so it
/// can run once before the loop. Fails unless what stays in the header is plain arithmetic.
fn variant_values(lowered: &LoweredLoop) -> Option<FxHashSet<Value>> {
    let mut variant: FxHashSet<Value> = lowered.state.iter().map(|it| it.param).collect();
    for inst in &lowered.header.insts {
        if uses_any(inst, &variant) {
            variant.insert(*inst.results.first().filter(|_| is_pure(inst))?);
        }
    }
    for inst in &lowered.body.insts {
        if !is_pure(inst) || uses_any(inst, &variant) {
            variant.extend(&inst.results);
        }
    }
    Some(variant)
}

pub fn uses_any(inst: &Inst, values: &FxHashSet<Value>) -> bool {
    let mut uses = false;
    inst.each_use(&mut |value| uses |= values.contains(&value));
    uses
}
