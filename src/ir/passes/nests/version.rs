//! Loop versioning: takes the bounds checks out of a nest, by testing its extreme indices once.
//!
//! ```text
//! for i in 0..n {                          if n × n - 1 < len {
//!     for j in 0..n {                          for i { for j { a[i × n + j] = 0; } }
//!         a[check(i × n + j < len)] = 0;  =>   } else {
//!     }                                        the nest as it was
//! }                                        }
//! ```
//!
//! The test never raises. If it fails, the plain copy runs, so a fault comes at its own access, and
//! the host can supply a value for it. Later passes lay that copy out once, and leave it alone.
//!
//! Legal when each checked value is affine, because it is then least and greatest where each
//! counter is at one of its bounds. The test also keeps the symbols small enough that neither it
//! nor an index can overflow. An index in a narrower type is read as its [guess](super::guesses), and
//! the test shows that this is right too.

use rustc_hash::FxHashMap;

use super::calculator::{Calculator, all_of};
use super::guesses::{Guesses, Obligations};
use crate::base::value::Operation::{Eq, Ge, Le};
use crate::base::value::{ScalarType, Signature, Test};
use crate::ir::analysis::affine::{Forms, MODERATE, Nest, Polynomial, Reference, loop_bounds};
use crate::ir::analysis::{Interval, Linear};
use crate::ir::copy::Renaming;
use crate::ir::passes::remarks::{Remarks, Transformation};
use crate::ir::rewrite::{Rewrite, rewrite};
use crate::ir::{Builder, Function, Inst, InstId, LoopInfo, Op, Region, State, Value};

/// The bits of an `i64` that a tested polynomial may take.
const SAFE_BITS: u32 = 62;
/// A test that allows its symbols fewer bits than this would fail on ordinary sizes.
const LEAST_SYMBOL_BITS: u32 = 11;

/// Versions the outermost nests that allow it. Each round tries the loops inside those that did not.
pub fn make_versions(function: &mut Function, signature: &Signature, remarks: &mut Remarks) {
    let mut attempts = Attempts::default();
    add_outermost_loops(&function.body, &mut attempts);
    if attempts.is_empty() {
        return;
    }
    let guesses = Guesses::add(function);
    while !attempts.is_empty() {
        let Hopeful { copy, mut nests } = Hopeful::of(function, &attempts, &guesses);
        let forms = Forms::new(&copy, signature);
        attempts.clear();
        rewrite(function, |builder, inst| {
            let Some((nest, obligations)) = nests.remove(&inst.id) else {
                return Rewrite::Keep(inst);
            };
            let Some(test) = NestTest::of(&nest, &obligations, &forms, builder) else {
                if obligations.is_empty() {
                    add_outermost_loops(&inst.regions[0], &mut attempts);
                } else {
                    attempts.insert(inst.id, Attempt::AsWritten);
                }
                return Rewrite::Keep(inst);
            };
            let message = "tested the extreme indices once, and took the bounds checks out";
            remarks.did(inst.origin.span, Transformation::Version, message.into());
            let passes = test.add(builder, &forms);
            let fast = unchecked_copy(builder, nest);
            let plain = plain_copy(builder, &inst);
            let branch = builder.new_inst(Op::If, &[passes], &inst.results);
            let regions = vec![fast, plain];
            Rewrite::Keep(Inst { regions, ..branch })
        });
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Attempt {
    WithGuesses,
    AsWritten,
}

/// The nests to try in one round. None holds another.
type Attempts = FxHashMap<InstId, Attempt>;

/// Adds the outermost `For`s of a region that have checks.
fn add_outermost_loops(region: &Region, attempts: &mut Attempts) {
    for inst in region.insts.iter().filter(|it| !has_written_count(it)) {
        if inst.as_for().is_none() {
            for inner in &inst.regions {
                add_outermost_loops(inner, attempts);
            }
        } else if inst.any(&|it| it.as_check().is_some()) {
            attempts.insert(inst.id, Attempt::WithGuesses);
        }
    }
}

/// A copy of the function in which some nests do what they would if all went well: they use their
/// guesses, and no value waits for its check. If the copy's checks pass, the two do the same.
struct Hopeful {
    copy: Function,
    nests: FxHashMap<InstId, (Inst, Obligations)>,
}

impl Hopeful {
    fn of(function: &Function, attempts: &Attempts, guesses: &Guesses) -> Hopeful {
        let mut copy = function.clone();
        let mut nests = FxHashMap::default();
        copy.body.visit_mut(&mut |inst| {
            let obligations = match attempts.get(&inst.id) {
                Some(Attempt::WithGuesses) => guesses.apply(inst),
                Some(Attempt::AsWritten) => Obligations::default(),
                None => return,
            };
            let mut unchecked = Renaming::default();
            inst.visit(&mut |inner| {
                if let Some(check) = inner.as_check() {
                    unchecked.insert(inner.result(), unchecked.get(check.value));
                }
            });
            unchecked.apply_in(inst.body_mut());
            nests.insert(inst.id, (inst.clone(), obligations));
        });
        Hopeful { copy, nests }
    }
}

fn has_written_count(inst: &Inst) -> bool {
    inst.as_for().is_some_and(|it| it.info().copies.is_some())
}

/// Returns a region with a copy of a hopeful nest, but for its checks.
fn unchecked_copy(builder: &mut Builder, mut nest: Inst) -> Region {
    fn remove_checks(region: &mut Region) {
        region.insts.retain(|inst| inst.as_check().is_none());
        for inst in &mut region.insts {
            inst.regions.iter_mut().for_each(remove_checks);
        }
    }
    remove_checks(nest.body_mut());
    builder.region_with_copy(&nest)
}

/// Returns a region with a copy of `nest` that is to be laid out as it is, once.
pub fn plain_copy(builder: &mut Builder, nest: &Inst) -> Region {
    fn ask_for_one_copy(region: &mut Region) {
        for inst in &mut region.insts {
            if let Op::For(info) = inst.op {
                let copies = Some(1);
                inst.op = Op::For(LoopInfo { copies, ..info });
            }
            inst.regions.iter_mut().for_each(ask_for_one_copy);
        }
    }
    let mut plain = builder.region_with_copy(nest);
    ask_for_one_copy(&mut plain);
    plain
}

/// What must hold before a nest, for all its checks to pass.
#[derive(Default)]
struct NestTest {
    /// The values in which each symbol must lie.
    symbols: Vec<(Value, Interval)>,
    /// Pairs of which the first must be at most the second.
    orders: Vec<[Polynomial; 2]>,
    /// Pairs that must be equal.
    equal: Vec<[Value; 2]>,
}

impl NestTest {
    /// Returns the test for a nest that has checks, if it can stand for all of them.
    fn of(
        root: &Inst,
        obligations: &Obligations,
        forms: &Forms,
        builder: &Builder,
    ) -> Option<NestTest> {
        let id = root.as_for()?.id();
        // A float sum along a row of a sparse matrix has no schedule to gain, and a second copy of
        // its loop would keep the rows from having threads.
        let is_row = !root.holds_loop() && forms.definitions.has_loaded_range(root.as_for()?);
        let is_float = |state: State| builder.scalar_type(state.param).is_float();
        if is_row && root.states().any(is_float) {
            return None;
        }
        let nest = Nest::of(root, forms)?;
        let is_regular = nest.loops.iter().all(|it| it.is_affine());
        // The plain copy has no copies of its loops, and so would make a written count inexact.
        if nest.checks.is_empty() || !is_regular || root.any(&has_written_count) {
            return None;
        }
        let mut checks: FxHashMap<InstId, &Inst> = FxHashMap::default();
        let mut store_indices: Vec<Value> = Vec::new();
        root.visit(&mut |inst| {
            checks.insert(inst.id, inst);
            store_indices.extend(inst.as_plain_store().map(|store| store.index()));
        });

        let mut test = NestTest::default();
        test.equal.clone_from(&obligations.equal);
        let is_mock = |it: &&Reference| obligations.limits.contains_key(&it.inst);
        let (mock_checks, real_checks): (Vec<_>, Vec<_>) = nest.checks.iter().partition(is_mock);
        for reference in real_checks {
            let check = checks[&reference.inst].as_check()?;
            let gap = match check.check.test {
                Test::Below => 1,
                Test::AtMost => 0,
                Test::Equal | Test::Differs => return None,
            };
            // A check under a test of a counter may rely on that test, and then ours would fail.
            let is_index = builder.scalar_type(check.value) == ScalarType::I64;
            if reference.is_conditional || !is_index || !forms.is_outside(check.limit, id) {
                return None;
            }
            let value = reference.index.as_ref()?;
            let domain = Domain::of(reference, &nest)?;
            let least = domain.extreme(value, -1)?;
            let greatest = domain.extreme(value, 1)?;
            test.keep_small(&[value, &least, &greatest], &nest)?;
            let beyond = greatest.plus(&Polynomial::number(gap));
            test.orders.push([Polynomial::default(), least]);
            if forms.definitions.constant(check.limit) != Some(i64::MAX as u64) {
                test.orders.push([beyond, Polynomial::of(check.limit)]);
            }
            if store_indices.contains(&check.value) {
                test.keep_rows_apart(value, &domain, &nest);
            }
        }
        for reference in mock_checks {
            test.keep_within(reference, obligations.limits[&reference.inst], &nest)?;
        }
        let moderate = Interval::new(-MODERATE, MODERATE);
        let bound_symbols = nest.bound_symbols().into_iter();
        test.symbols.extend(bound_symbols.map(|it| (it, moderate)));
        test.may_pass(&nest).then_some(test)
    }

    /// Tests that a guess stays within `limits`. Most guesses are indices, whose extremes are tested
    /// already. It is then enough that their array is not too long.
    fn keep_within(&mut self, guess: &Reference, limits: Interval, nest: &Nest) -> Option<()> {
        let value = guess.index.as_ref()?;
        let domain = Domain::of(guess, nest)?;
        let least = domain.extreme(value, -1)?;
        let greatest = domain.extreme(value, 1)?;
        self.keep_small(&[value, &least, &greatest], nest)?;
        if !self
            .orders
            .contains(&[Polynomial::default(), least.clone()])
        {
            self.orders.push([Polynomial::number(limits.min), least]);
        }
        let mut beyond = greatest.plus(&Polynomial::number(1));
        // An array may well be longer than a type of fewer bits can count.
        if limits.max >= i32::MAX.into()
            && let Some([_, length]) = self.orders.iter().find(|[it, _]| *it == beyond)
        {
            beyond = length.clone();
        }
        self.orders
            .push([beyond, Polynomial::number(limits.max + 1)]);
        Some(())
    }

    /// For an index such as `i × stride + j`, also tests that the columns are fewer than `stride`.
    /// Dependence analysis then knows that different rows have different elements.
    fn keep_rows_apart(&mut self, index: &Polynomial, domain: &Domain, nest: &Nest) -> Option<()> {
        let strides = domain.variables.iter().map(|&it| index.stride(it));
        let mut row_lengths = strides.filter(|it| it.as_constant().is_none());
        let row_length = row_lengths
            .next()
            .filter(|it| it.terms().all(|(_, factor)| factor > 0))?;
        if row_lengths.any(|other| other != row_length) {
            return None;
        }
        let column = index.terms_where(|it| it.len() == 1 && nest.is_variable(it[0]));
        let width = domain
            .extreme(&column, 1)?
            .minus(&domain.extreme(&column, -1)?);
        let width = width.plus(&Polynomial::number(1));
        self.keep_small(&[&width], nest)?;
        self.orders.push([width, row_length]);
        Some(())
    }

    /// Returns false if the test is sure to fail, since its extremes are too cautious.
    fn may_pass(&self, nest: &Nest) -> bool {
        let margins = self
            .orders
            .iter()
            .map(|[lesser, greater]| greater.minus(lesser));
        let mut system = nest.facts.clone();
        system
            .inequalities
            .extend(margins.filter_map(|it| it.as_linear()));
        system.is_feasible()
    }

    /// Bounds the symbols of polynomials so that none can overflow. A symbol in a product must not
    /// be negative either, since `extreme` takes the sign of a stride from its factors.
    fn keep_small(&mut self, polynomials: &[&Polynomial], nest: &Nest) -> Option<()> {
        for polynomial in polynomials {
            let factors: i128 = polynomial.terms().map(|(_, factor)| factor.abs()).sum();
            let spare_bits = SAFE_BITS.checked_sub((factors + 1).ilog2() + 1)?;
            for (monomial, _) in polynomial.terms().filter(|(it, _)| !it.is_empty()) {
                let bits = spare_bits / monomial.len() as u32;
                if bits < LEAST_SYMBOL_BITS {
                    return None;
                }
                let most = MODERATE.min(1 << bits);
                let is_stride =
                    monomial.len() > 1 && monomial.iter().any(|&it| nest.is_variable(it));
                let allowed = Interval::new(if is_stride { 0 } else { -most }, most);
                let symbols = monomial.iter().filter(|&&it| !nest.is_variable(it));
                self.symbols.extend(symbols.map(|&it| (it, allowed)));
            }
        }
        Some(())
    }

    /// Adds the test.
    fn add(mut self, builder: &mut Builder, forms: &Forms) -> Value {
        self.symbols.sort_by_key(|&(symbol, _)| symbol);
        let mut conditions = Vec::new();
        for bounds in self.symbols.chunk_by(|a, b| a.0 == b.0) {
            let symbol = bounds[0].0;
            let least = bounds
                .iter()
                .map(|(_, it)| it.min)
                .fold(i128::MIN, i128::max);
            let most = bounds
                .iter()
                .map(|(_, it)| it.max)
                .fold(i128::MAX, i128::min);
            conditions.extend(within(builder, symbol, Interval::new(least, most), forms));
        }
        for pair in &self.equal {
            conditions.push(builder.compute(Eq, pair));
        }
        let mut calculator = Calculator::default();
        for (position, order @ [lesser, greater]) in self.orders.iter().enumerate() {
            if self.orders[..position].contains(order) {
                continue;
            }
            let lesser = calculator.polynomial(builder, lesser);
            let greater = calculator.polynomial(builder, greater);
            conditions.push(builder.compute(Le, &[lesser, greater]));
        }
        all_of(builder, &conditions).expect("the nest has a check")
    }
}

/// Adds the tests that `symbol` is in `allowed`, but for those that it is known to pass.
pub fn within(
    builder: &mut Builder,
    symbol: Value,
    allowed: Interval,
    forms: &Forms,
) -> Vec<Value> {
    let known = forms.intervals[symbol];
    let mut conditions = Vec::new();
    if known.min < allowed.min {
        conditions.push(builder.compute_with(Ge, symbol, allowed.min as u64));
    }
    if known.max > allowed.max {
        conditions.push(builder.compute_with(Le, symbol, allowed.max as u64));
    }
    conditions
}

/// The loops around a check, each with the bounds within which the check runs at all.
struct Domain {
    variables: Vec<Value>,
    bounds: Vec<Vec<Linear>>,
}

impl Domain {
    fn of(reference: &Reference, nest: &Nest) -> Option<Domain> {
        let loops = || reference.loops.iter().map(|&at| &nest.loops[at]);
        let variables: Vec<Value> = loops().map(|it| it.variable).collect::<Option<_>>()?;
        let constraints: Vec<Linear> = loops().flat_map(|it| it.constraints.clone()).collect();
        let bounds = loop_bounds(&constraints, &variables, &nest.facts)?;
        Some(Domain { variables, bounds })
    }

    /// Returns a bound that a polynomial does not exceed if `sign` is 1, and that it does not fall
    /// below if `sign` is -1. Each variable is replaced by one of its bounds, the innermost first.
    fn extreme(&self, value: &Polynomial, sign: i128) -> Option<Polynomial> {
        let mut extreme = value.clone();
        for (&variable, bounds) in self.variables.iter().zip(&self.bounds).rev() {
            let stride = extreme.stride(variable);
            let Some((_, factor)) = stride.terms().next() else {
                continue;
            };
            if stride
                .terms()
                .any(|(_, other)| other.signum() != factor.signum())
            {
                return None;
            }
            // An upper bound is a constraint in which the variable has the factor -1.
            let wanted = -sign * factor.signum();
            let constraint = bounds.iter().find(|it| it.factor(variable) == wanted)?;
            let bound =
                Polynomial::of(variable).plus_scaled(-wanted, &Polynomial::from(constraint));
            extreme = extreme.substitute(variable, &bound);
        }
        Some(extreme)
    }
}
