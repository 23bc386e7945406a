//! The test that `version` puts before a nest: the least and the greatest value of each check.
//!
//! If the test passes, so does every check that it stands for, and every guess is right. The test
//! itself cannot raise or overflow.

use rustc_hash::FxHashMap;

use super::calculator::{Calculator, all_of};
use super::guesses::Obligations;
use crate::base::value::Operation::{Eq, Ge, Le};
use crate::base::value::{ScalarType, Test};
use crate::ir::analysis::affine::{Forms, MODERATE, Nest, Polynomial, Reference, loop_bounds};
use crate::ir::analysis::{Interval, Linear};
use crate::ir::{Builder, Inst, InstId, State, Value};

/// The bits of an `i64` that a tested polynomial may take.
const SAFE_BITS: u32 = 62;
/// A test that allows its symbols fewer bits than this would fail on ordinary sizes.
const LEAST_SYMBOL_BITS: u32 = 11;

#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    NoChecks,
    /// The fast copy keeps some checks, and so gets no schedule. But its stores have indices that
    /// dependence analysis can follow, so it may get lanes and threads.
    PlainStores,
}

pub struct HopefulNest {
    /// The nest with its guesses, in which values still wait for their checks.
    pub guessing: Inst,
    pub obligations: Obligations,
}

pub fn has_written_count(inst: &Inst) -> bool {
    inst.as_for().is_some_and(|it| it.info().copies.is_some())
}

/// What must hold before a nest, for all its checks to pass.
#[derive(Default)]
pub struct NestTest {
    /// The values in which each symbol must lie.
    symbols: Vec<(Value, Interval)>,
    /// Pairs of which the first must be at most the second.
    orders: Vec<[Polynomial; 2]>,
    /// Pairs that must be equal.
    equal: Vec<[Value; 2]>,
    /// The checks that the test does not stand for.
    pub kept: Vec<InstId>,
}

impl NestTest {
    /// Returns the test for a nest that has checks, if it reaches the goal.
    pub fn of(
        hopeful: &HopefulNest,
        goal: Goal,
        forms: &Forms,
        builder: &Builder,
    ) -> Option<NestTest> {
        let HopefulNest {
            guessing: root,
            obligations,
        } = hopeful;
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
        if nest.checks.is_empty()
            || goal == Goal::NoChecks && !is_regular
            || root.any(&has_written_count)
        {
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
        let mut frees_a_store = false;
        for reference in real_checks {
            let inst = checks[&reference.inst];
            let Some(domain) = test.stand_for(inst, reference, &nest, forms, builder) else {
                test.kept.push(inst.id);
                continue;
            };
            if store_indices.contains(&inst.result()) {
                let index = reference.index.as_ref()?;
                test.keep_rows_apart(index, &domain, &nest);
                let is_guess = mock_checks.iter().any(|it| it.index == reference.index);
                frees_a_store |= is_guess || index.degree() > 1;
            }
        }
        let reaches_goal = match goal {
            Goal::NoChecks => test.kept.is_empty(),
            Goal::PlainStores => frees_a_store,
        };
        if !reaches_goal {
            return None;
        }
        for reference in mock_checks {
            test.keep_within(reference, obligations.limits[&reference.inst], &nest)?;
        }
        let moderate = Interval::new(-MODERATE, MODERATE);
        let bound_symbols = nest.bound_symbols().into_iter();
        test.symbols.extend(bound_symbols.map(|it| (it, moderate)));
        test.may_pass(&nest).then_some(test)
    }

    /// Tests the extremes of a check's value, if that is affine. Returns where the check runs.
    fn stand_for(
        &mut self,
        inst: &Inst,
        reference: &Reference,
        nest: &Nest,
        forms: &Forms,
        builder: &Builder,
    ) -> Option<Domain> {
        let check = inst.as_check()?;
        let gap = match check.check.test {
            Test::Below => 1,
            Test::AtMost => 0,
            Test::Equal | Test::Differs => return None,
        };
        let is_index = builder.scalar_type(check.value) == ScalarType::I64;
        let has_fixed_limit = forms.is_outside(check.limit, nest.loops[0].id);
        // A check may rely on a test of a counter that we cannot read, and then ours would fail.
        if reference.conditions.has_others || !is_index || !has_fixed_limit {
            return None;
        }
        let value = reference.index.as_ref()?;
        let domain = Domain::of(reference, nest)?;
        let least = domain.extreme(value, -1)?;
        let greatest = domain.extreme(value, 1)?;
        self.keep_small(&[value, &least, &greatest], nest)?;
        self.orders.push([Polynomial::default(), least]);
        if forms.definitions.constant(check.limit) != Some(i64::MAX as u64) {
            let beyond = greatest.plus(&Polynomial::number(gap));
            self.orders.push([beyond, Polynomial::of(check.limit)]);
        }
        Some(domain)
    }

    /// Tests that a guess stays within `limits`. Most guesses are indices, whose extremes are
    /// tested already. It is then enough that their array is not too long.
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
    pub fn add(mut self, builder: &mut Builder, forms: &Forms) -> Value {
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
    /// The bounds that come from branches.
    conditions: Vec<Linear>,
}

impl Domain {
    fn of(reference: &Reference, nest: &Nest) -> Option<Domain> {
        let loops = || reference.loops.iter().map(|&at| &nest.loops[at]);
        let variables: Vec<Value> = loops().map(|it| it.variable).collect::<Option<_>>()?;
        let mut constraints: Vec<Linear> = loops().flat_map(|it| it.constraints.clone()).collect();
        let conditions = reference.conditions.constraints.clone();
        constraints.extend(conditions.clone());
        let bounds = loop_bounds(&constraints, &variables, &nest.facts)?;
        Some(Domain {
            variables,
            bounds,
            conditions,
        })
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
            let candidates = bounds.iter().filter(|it| it.factor(variable) == wanted);
            let at_bounds = candidates.map(|constraint| {
                let bound =
                    Polynomial::of(variable).plus_scaled(-wanted, &Polynomial::from(constraint));
                (extreme.substitute(variable, &bound), constraint)
            });
            // Any bound is right. One that guards the index cancels variables, and is the tightest.
            let best = at_bounds.min_by_key(|(at_bound, constraint)| {
                let left = self.variables.iter().filter(|&&it| at_bound.mentions(it));
                let variables_left = if self.conditions.is_empty() {
                    0
                } else {
                    left.count()
                };
                (variables_left, !self.conditions.contains(constraint))
            });
            extreme = best?.0;
        }
        Some(extreme)
    }
}
