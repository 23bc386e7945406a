//! What is known of integer values: an interval, a linear form, and inequalities between them.
//!
//! A pass walks the function in order and tells `Ranges` what it enters and passes, so that what is proved
//! holds at that place only.
//!
//! Invariant: the result of a check is never known to be positive, and what a check shows is known only of its
//! result. So whatever is proved from a check is about a value that waits for it. Nothing is known of the result
//! of a load, or of an operation that can raise, because the host may supply any value for it.

use cranelift_entity::{PrimaryMap, SecondaryMap};

use super::{Definitions, Linear};
use crate::base::value::{
    Argument, MAX_DIMENSION, Operation, ParameterType, ScalarType, Signature, Size, Test,
};
use crate::ir::{Function, Inst, Op, Region, Type, Value};

/// The least and the greatest value.
pub type Interval = (i128, i128);

const MOST_TERMS: usize = 6;
/// How many inequalities one proof may try.
const PROOF_STEPS: u32 = 64;

#[derive(Clone, Default)]
struct Known {
    interval: Interval,
    /// Equal to the value modulo its type's width.
    form: Linear,
    /// Whether `form` is equal to it outright.
    exact: bool,
    /// Its place in the order of definition.
    rank: u32,
    /// How many of the loops around it may change it.
    depth: u32,
    /// Sums that are not negative, and in which this is the latest value.
    facts: Vec<Linear>,
}

pub struct Ranges<'a> {
    types: &'a PrimaryMap<Value, Type>,
    signature: &'a Signature,
    pub definitions: Definitions,
    known: SecondaryMap<Value, Known>,
    defined: u32,
    depth: u32,
    /// The values under which the facts in force were filed.
    filed: Vec<Value>,
}

/// Where to go back to on leaving a region.
pub struct Mark {
    filed: usize,
    depth: u32,
}

impl<'a> Ranges<'a> {
    pub fn new(types: &'a PrimaryMap<Value, Type>, signature: &'a Signature) -> Ranges<'a> {
        let (definitions, known) = (Definitions::default(), SecondaryMap::new());
        Ranges {
            types,
            signature,
            definitions,
            known,
            defined: 0,
            depth: 0,
            filed: Vec::new(),
        }
    }

    /// The interval of every integer value, which holds wherever the value is visible.
    pub fn intervals(function: &Function, signature: &Signature) -> SecondaryMap<Value, Interval> {
        fn walk(ranges: &mut Ranges, region: &Region) {
            for inst in &region.insts {
                for (index, inner) in inst.regions.iter().enumerate() {
                    let mark = ranges.enter(inst, index);
                    walk(ranges, inner);
                    ranges.leave(mark);
                }
                ranges.pass(inst);
            }
        }
        let mut ranges = Ranges::new(&function.types, signature);
        walk(&mut ranges, &function.body);
        let mut intervals = SecondaryMap::with_default((i64::MIN.into(), u64::MAX.into()));
        for (value, known) in ranges.known.iter().filter(|(_, known)| known.rank > 0) {
            intervals[value] = known.interval;
        }
        intervals
    }

    pub fn interval(&self, value: Value) -> Interval {
        self.known[value].interval
    }

    /// The number of loops, from the outermost, past which a value is the same in every iteration.
    pub fn depth(&self, value: Value) -> u32 {
        self.known[value].depth
    }

    /// Equal to the value modulo its type's width.
    pub fn modular(&self, value: Value) -> &Linear {
        &self.known[value].form
    }

    /// Equal to the value modulo 2^64.
    pub fn as_index(&self, value: Value) -> Linear {
        if self.types[value] == Type::I64 {
            self.modular(value).clone()
        } else {
            self.exact(value)
        }
    }

    pub fn exact(&self, value: Value) -> Linear {
        match &self.known[value] {
            Known {
                exact: true, form, ..
            } => form.clone(),
            _ => Linear::of(value),
        }
    }

    pub fn bounds(&self, sum: &Linear) -> Interval {
        sum.terms.iter().fold(
            (sum.constant, sum.constant),
            |(least, most), &(value, factor)| {
                let (low, high) = self.interval(value);
                let (a, b) = (low.saturating_mul(factor), high.saturating_mul(factor));
                (
                    least.saturating_add(a.min(b)),
                    most.saturating_add(a.max(b)),
                )
            },
        )
    }

    pub fn is_not_negative(&self, sum: &Linear) -> bool {
        self.prove(sum, &mut { PROOF_STEPS })
    }

    /// Whether `a + gap <= b`.
    pub fn is_ordered(&self, a: Value, gap: i128, b: Value) -> bool {
        self.interval(a).1 + gap <= self.interval(b).0
            || self.is_not_negative(&self.exact(b).minus(&self.exact(a)).offset(-gap))
    }

    pub fn is_natural(&self, value: Value) -> bool {
        self.interval(value).0 >= 0 || self.is_not_negative(&self.exact(value))
    }

    /// Takes the latest value out of the goal, by a fact about it or by its interval, until a number is left.
    fn prove(&self, goal: &Linear, steps: &mut u32) -> bool {
        if goal.constant.unsigned_abs() > 1 << 100
            || goal
                .terms
                .iter()
                .any(|term| term.1.unsigned_abs() > 1 << 30)
        {
            return false;
        }
        if self.bounds(goal).0 >= 0 {
            return true;
        }
        let Some((latest, factor)) = self.latest(goal) else {
            return false;
        };
        let (low, high) = self.interval(latest);
        let from_interval = Linear::of(latest)
            .offset(if factor > 0 { -low } else { -high })
            .times(factor.signum());
        let facts = self.known[latest]
            .facts
            .iter()
            .rev()
            .filter(|fact| fact.factor(latest) == factor.signum());
        facts.chain([&from_interval]).any(|fact| {
            *steps > 0 && {
                *steps -= 1;
                self.prove(&goal.plus(-factor.abs(), fact), steps)
            }
        })
    }

    fn latest(&self, sum: &Linear) -> Option<(Value, i128)> {
        sum.terms
            .iter()
            .copied()
            .max_by_key(|term| self.known[term.0].rank)
    }

    /// Notes that `a + gap <= b`.
    fn assume_ordered(&mut self, a: Value, gap: i128, b: Value) {
        let fact = self.exact(b).minus(&self.exact(a)).offset(-gap);
        if let Some((latest, _)) = self.latest(&fact) {
            self.known[latest].facts.push(fact);
            self.filed.push(latest);
        }
    }

    fn assume(&mut self, condition: Value, holds: bool, depth: u32) {
        let Some((Op::Scalar(op), args)) = self.definitions.get(condition).filter(|_| depth < 8)
        else {
            return;
        };
        let (a, b) = (args[0], args[args.len() - 1]);
        match (op.operation, holds) {
            (Operation::Not, _) => self.assume(a, !holds, depth + 1),
            (Operation::And, true) | (Operation::Or, false) => {
                self.assume(a, holds, depth + 1);
                self.assume(b, holds, depth + 1);
            }
            _ if !op.ty.is_integer() => {}
            (Operation::Lt, true) | (Operation::Ge, false) => self.assume_ordered(a, 1, b),
            (Operation::Le, true) | (Operation::Gt, false) => self.assume_ordered(a, 0, b),
            (Operation::Gt, true) | (Operation::Le, false) => self.assume_ordered(b, 1, a),
            (Operation::Ge, true) | (Operation::Lt, false) => self.assume_ordered(b, 0, a),
            (Operation::Eq, true) | (Operation::Ne, false) => {
                self.assume_ordered(a, 0, b);
                self.assume_ordered(b, 0, a);
            }
            _ => {}
        }
    }

    fn integer_type(&self, value: Value) -> Option<ScalarType> {
        match self.types[value] {
            Type::Scalar(ty) if !ty.is_float() => Some(ty),
            _ => None,
        }
    }

    fn introduce(&mut self, value: Value) {
        let interval = self.integer_type(value).map_or((0, 0), ScalarType::limits);
        self.defined += 1;
        let (rank, depth) = (self.defined, self.depth);
        self.known[value] = Known {
            interval,
            form: Linear::of(value),
            exact: true,
            rank,
            depth,
            facts: Vec::new(),
        };
    }

    fn narrow(&mut self, value: Value, (low, high): Interval) {
        let interval = &mut self.known[value].interval;
        // An empty interval is of code that never runs, about which nothing need be known.
        if low.max(interval.0) <= high.min(interval.1) {
            *interval = (low.max(interval.0), high.min(interval.1));
        }
    }

    /// Goes into a region of `inst`. The body of a `While` is entered after its header has been left.
    pub fn enter(&mut self, inst: &Inst, region: usize) -> Mark {
        let mark = Mark {
            filed: self.filed.len(),
            depth: self.depth,
        };
        self.depth += u32::from(inst.op.is_loop());
        inst.regions[region]
            .params
            .iter()
            .for_each(|&param| self.introduce(param));
        match inst.op {
            Op::If => self.assume(inst.args[0], region == 0, 0),
            Op::While if region == 1 => self.assume(inst.regions[0].yields[0], true, 0),
            Op::For(this) => {
                let (counter, lo, hi) = (inst.regions[0].params[0], inst.args[0], inst.args[1]);
                let (gap, step) = (
                    i128::from(!this.counting.inclusive),
                    self.interval(inst.args[2]),
                );
                let ends = match step {
                    (0.., _) => Some((lo, 0, hi, gap)),
                    (_, ..=0) => Some((hi, gap, lo, 0)),
                    _ => None,
                };
                if let Some((least, above, most, below)) = ends {
                    self.narrow(
                        counter,
                        (
                            self.interval(least).0 + above,
                            self.interval(most).1 - below,
                        ),
                    );
                    self.assume_ordered(least, above, counter);
                    self.assume_ordered(counter, below, most);
                }
            }
            _ => {}
        }
        mark
    }

    pub fn leave(&mut self, mark: Mark) {
        for value in self.filed.drain(mark.filed..) {
            self.known[value].facts.pop();
        }
        self.depth = mark.depth;
    }

    /// Learns of the results of `inst`, after its regions.
    pub fn pass(&mut self, inst: &Inst) {
        self.definitions.record(inst);
        inst.results
            .iter()
            .for_each(|&result| self.introduce(result));
        if matches!(inst.op, Op::Scalar(_) | Op::Select | Op::Check(_)) || inst.op.is_leaf() {
            self.known[inst.results[0]].depth = inst
                .args
                .iter()
                .map(|&arg| self.depth(arg))
                .max()
                .unwrap_or(0);
        }
        let Some((result, ty)) = inst
            .results
            .first()
            .and_then(|&result| Some((result, self.integer_type(result)?)))
        else {
            return;
        };
        match inst.op {
            Op::Const(word) => {
                self.narrow(result, (ty.integer(word), ty.integer(word)));
                self.known[result].form = Linear::number(ty.integer(word));
            }
            Op::Argument(argument) if self.is_dimension(argument) => {
                self.narrow(result, (0, MAX_DIMENSION.into()))
            }
            Op::Select => {
                let (a, b) = (self.interval(inst.args[1]), self.interval(inst.args[2]));
                self.narrow(result, (a.0.min(b.0), a.1.max(b.1)));
            }
            Op::Check(check) => self.pass_check(check.test, result, inst.args[0], inst.args[1]),
            Op::Scalar(op) if !op.ty.is_float() && self.definitions.is_pure(inst) => {
                self.pass_arithmetic(
                    op.operation,
                    ty,
                    result,
                    inst.args[0],
                    inst.args[inst.args.len() - 1],
                );
            }
            _ => {}
        }
    }

    fn is_dimension(&self, argument: Argument) -> bool {
        let Argument::Scalar(parameter) = argument else {
            return true;
        };
        let name = &self.signature.parameters[parameter as usize].name;
        self.signature
            .parameters
            .iter()
            .any(|other| match &other.ty {
                ParameterType::Array { dimensions, .. } => dimensions
                    .iter()
                    .any(|size| matches!(size, Some(Size::Name(size)) if size == name)),
                ParameterType::Scalar(_) => false,
            })
    }

    fn pass_check(&mut self, test: Test, result: Value, value: Value, limit: Value) {
        let (low, high) = self.interval(value);
        self.narrow(result, (low.min(0), high.max(0)));
        if test != Test::Differs && self.is_natural(limit) {
            self.narrow(result, (0, self.interval(limit).1));
            self.assume_ordered(result, i128::from(test == Test::Below), limit);
        }
    }

    fn pass_arithmetic(
        &mut self,
        operation: Operation,
        ty: ScalarType,
        result: Value,
        a: Value,
        b: Value,
    ) {
        use Operation::*;
        let (x, y) = (self.interval(a), self.interval(b));
        let number = self.definitions.constant(b).map(|_| y.0);
        let count = number.map(|count| count as u32 & (ty.bits() - 1));
        let form = match (operation, number, count) {
            (Add, ..) => Some(self.modular(a).plus(1, self.modular(b))),
            (Sub, ..) => Some(self.modular(a).minus(self.modular(b))),
            (Neg, ..) => Some(self.modular(a).times(-1)),
            (Mul, Some(factor), _) => Some(self.modular(a).times(factor)),
            (Shl, _, Some(count)) => Some(self.modular(a).times(1 << count)),
            (Convert(_), ..) => Some(self.exact(a)),
            _ => None,
        };
        let fits = |(low, high): Interval| ty.limits().0 <= low && high <= ty.limits().1;
        if let Some(form) = form
            .map(Linear::wrapped)
            .filter(|form| form.terms.len() <= MOST_TERMS)
        {
            let bounds = self.bounds(&form);
            if fits(bounds) {
                let natural = bounds.0 < 0 && operation == Sub && self.is_not_negative(&form);
                self.narrow(result, (if natural { 0 } else { bounds.0 }, bounds.1));
            }
            (self.known[result].form, self.known[result].exact) = (form, fits(bounds));
        }
        let interval = match (operation, number, count) {
            (Convert(_), ..) => x,
            (Mul, ..) if x.0 >= 0 && y.0 >= 0 => (x.0.saturating_mul(y.0), x.1.saturating_mul(y.1)),
            (Div, Some(divisor @ 1..), _) => (x.0 / divisor, x.1 / divisor),
            (Rem, Some(divisor), _) => (
                if self.is_natural(a) {
                    0
                } else {
                    1 - divisor.abs()
                },
                divisor.abs() - 1,
            ),
            (Shr, _, Some(count)) => (x.0 >> count, x.1 >> count),
            (Shr, ..) => (x.0.min(0), x.1.max(0)),
            (And, ..) if x.0 >= 0 || y.0 >= 0 => (
                0,
                [x, y]
                    .iter()
                    .filter(|side| side.0 >= 0)
                    .map(|side| side.1)
                    .min()
                    .unwrap_or(0),
            ),
            (Or | Xor, ..) if x.0 >= 0 && y.0 >= 0 => (
                0,
                (x.1.max(y.1) as u128 + 1).next_power_of_two() as i128 - 1,
            ),
            (Min, ..) => (x.0.min(y.0), x.1.min(y.1)),
            (Max, ..) => (x.0.max(y.0), x.1.max(y.1)),
            (Abs, ..) => (0, x.0.abs().max(x.1.abs())),
            (Clz | Ctz | Popcount, ..) => (0, ty.bits().into()),
            _ => return,
        };
        if fits(interval) {
            self.narrow(result, interval);
        }
        match operation {
            Min => [a, b]
                .into_iter()
                .for_each(|operand| self.assume_ordered(result, 0, operand)),
            Max => [a, b]
                .into_iter()
                .for_each(|operand| self.assume_ordered(operand, 0, result)),
            Div | Shr if x.0 >= 0 && interval.0 >= 0 => self.assume_ordered(result, 0, a),
            _ => {}
        }
    }
}
