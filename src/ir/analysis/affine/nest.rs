//! One loop nest: a `For`, with the loops and the accesses inside it.
//!
//! Each loop gets a *variable* that rises by 1 in each iteration. The variable has the counter's
//! name. It is the counter if the step is 1, minus the counter if the step is -1, and otherwise the
//! number of the iteration. This is known as loop normalisation.

use super::forms::{Forms, MODERATE, SMALL_FACTOR};
use super::polynomial::{Monomial, Polynomial};
use super::system::System;
use crate::base::value::Operation::{And, Gt, Le, Lt, Or};
use crate::ir::analysis::linear::Linear;
use crate::ir::function::Inst;
use crate::ir::ids::{InstId, LoopId, Value};
use crate::ir::op::Op;
use crate::ir::operands::ForLoop;

/// Every two accesses are compared, so larger nests are not analysed.
const MOST_REFERENCES: usize = 128;
const MOST_DEPTH: usize = 8;
/// Polynomials with larger factors are left alone, so that differences of them cannot wrap.
const LARGEST_INDEX_FACTOR: i128 = 1 << 30;

#[derive(Clone)]
pub struct NestLoop {
    pub id: LoopId,
    /// A `While` has none, and nor does a `For` whose step is unknown.
    pub variable: Option<Value>,
    /// The counter, in terms of the variables.
    pub counter: Linear,
    /// The bounds that are affine, each as a sum that is not negative.
    pub constraints: Vec<Linear>,
}

impl NestLoop {
    /// Returns whether the constraints describe the loop's range exactly.
    pub fn is_affine(&self) -> bool {
        self.constraints.len() == 2
    }
}

/// A load, a store or a check.
#[derive(Clone)]
pub struct Reference {
    pub inst: InstId,
    /// The positions in `Nest::loops` of the loops around it, from the outermost.
    pub loops: Vec<usize>,
    /// The index in terms of the variables, if it is affine.
    pub index: Option<Polynomial>,
    pub conditions: Conditions,
}

/// What the branches around a reference say of the counters.
#[derive(Clone, Default)]
pub struct Conditions {
    /// Sums in the variables that are not negative where the reference runs.
    pub constraints: Vec<Linear>,
    /// Some branch may test a counter in another way.
    pub has_others: bool,
}

#[derive(Clone)]
pub struct Nest {
    /// In program order, so the first holds all the others.
    pub loops: Vec<NestLoop>,
    /// The loads and stores, in program order.
    pub references: Vec<Reference>,
    /// The checks, with the checked value as the index.
    pub checks: Vec<Reference>,
    /// What is known of the symbols.
    pub facts: System,
}

impl Nest {
    /// Describes the nest of `root`. Fails if that is too large, or uses memory in other ways than
    /// by plain loads and stores.
    pub fn of(root: &Inst, forms: &Forms) -> Option<Nest> {
        let id = root.as_for()?.id();
        let is_other_use = |inst: &Inst| {
            let is_plain = inst.as_plain_access().is_some();
            (inst.op.uses_memory() && !is_plain) || inst.fresh_base().is_some()
        };
        if forms.accesses.within(root.id).len() > MOST_REFERENCES || root.any(&is_other_use) {
            return None;
        }
        let mut collector = Collector {
            forms,
            root: id,
            around: Vec::new(),
            nest: Nest {
                loops: Vec::new(),
                references: Vec::new(),
                checks: Vec::new(),
                facts: System::default(),
            },
        };
        collector.inst(root, &Conditions::default())?;
        let mut nest = collector.nest;
        nest.facts = forms.facts_about(nest.symbols(), id);
        Some(nest)
    }

    pub fn is_variable(&self, value: Value) -> bool {
        self.loops.iter().any(|it| it.variable == Some(value))
    }

    /// Returns the symbols of all bounds and indices.
    fn symbols(&self) -> Vec<Value> {
        let references = self.references.iter().chain(&self.checks);
        let indices = references.filter_map(|reference| reference.index.as_ref());
        let mut symbols: Vec<Value> = indices.flat_map(Polynomial::values).collect();
        symbols.extend(self.bound_symbols());
        symbols.retain(|&value| !self.is_variable(value));
        symbols
    }

    /// Returns the symbols on which the loops' ranges depend, each once.
    pub fn bound_symbols(&self) -> Vec<Value> {
        let sums = self.loops.iter().flat_map(|it| &it.constraints);
        let mut symbols: Vec<Value> = sums.flat_map(Linear::values).collect();
        symbols.retain(|&value| !self.is_variable(value));
        symbols.sort_unstable();
        symbols.dedup();
        symbols
    }

    /// Returns whether a symbol is known to be moderate.
    pub fn is_moderate(&self, symbol: Value, forms: &Forms) -> bool {
        let interval = forms.intervals[symbol];
        let is_within = |sign: i128| {
            let margin = Linear::of(symbol).times(sign).offset(MODERATE);
            self.facts.implies(&margin)
        };
        (interval.min >= -MODERATE || is_within(1)) && (interval.max <= MODERATE || is_within(-1))
    }
}

struct Collector<'a> {
    forms: &'a Forms,
    root: LoopId,
    /// The positions of the loops around the current point.
    around: Vec<usize>,
    nest: Nest,
}

impl Collector<'_> {
    fn inst(&mut self, inst: &Inst, conditions: &Conditions) -> Option<()> {
        if let Some(index) = self.forms.indices.get(&inst.id) {
            let reference = Reference {
                inst: inst.id,
                loops: self.around.clone(),
                index: self.in_variables(index),
                conditions: conditions.clone(),
            };
            if inst.as_check().is_some() {
                self.nest.checks.push(reference);
            } else {
                self.nest.references.push(reference);
            }
        }
        let depth = self.around.len();
        if let Some(id) = inst.loop_id() {
            let described = inst.as_for().and_then(|for_loop| self.normalise(for_loop));
            self.around.push(self.nest.loops.len());
            self.nest.loops.push(described.unwrap_or(NestLoop {
                id,
                variable: None,
                counter: Linear::default(),
                constraints: Vec::new(),
            }));
        }
        if self.around.len() > MOST_DEPTH {
            return None;
        }
        for (position, region) in inst.regions.iter().enumerate() {
            let mut conditions = conditions.clone();
            if let Some(branch) = inst.as_branch() {
                let holds = position == 0;
                self.add_condition(branch.condition(), holds, &mut conditions, MOST_DEPTH);
            }
            for inner in &region.insts {
                self.inst(inner, &conditions)?;
            }
        }
        self.around.truncate(depth);
        Some(())
    }

    /// Notes whether `condition` holds. It is taken apart through `levels` operations.
    fn add_condition(&self, condition: Value, holds: bool, known: &mut Conditions, levels: usize) {
        let of_both = if holds { And } else { Or };
        if let Some((left, right)) = self.forms.definitions.operands_of(condition, of_both)
            && levels > 0
        {
            self.add_condition(left, holds, known, levels - 1);
            self.add_condition(right, holds, known, levels - 1);
        } else if let Some(constraint) = self.as_constraint(condition, holds) {
            known.constraints.push(constraint);
        } else {
            known.has_others |= self.may_follow_counter(condition, MOST_DEPTH);
        }
    }

    fn as_constraint(&self, condition: Value, holds: bool) -> Option<Linear> {
        let operands = self.forms.comparison(condition)?;
        let excess = operands.left.minus(&operands.right);
        let if_true = match self.forms.definitions.binary(condition)?.op.operation {
            Lt => excess.times(-1).offset(-1),
            Le => excess.times(-1),
            Gt => excess.offset(-1),
            _ => excess,
        };
        let if_false = if_true.times(-1).offset(-1);
        self.bound_in_variables(if holds { &if_true } else { &if_false })
    }

    /// Returns whether a value may be computed from a counter, other than by loading. The search
    /// goes through `levels` operations.
    fn may_follow_counter(&self, value: Value, levels: usize) -> bool {
        let definitions = &self.forms.definitions;
        match definitions.op(value) {
            _ if self.forms.is_outside(value, self.root) => false,
            Some(Op::Access(_)) => false,
            Some(op) if op.is_expression() && levels > 0 => {
                let mut operands = definitions.args(value).iter();
                operands.any(|&operand| self.may_follow_counter(operand, levels - 1))
            }
            _ => true,
        }
    }

    fn normalise(&self, for_loop: ForLoop) -> Option<NestLoop> {
        let range = &self.forms.ranges[&for_loop.id()];
        let is_small = |step: &i128| (1..=SMALL_FACTOR).contains(&step.abs());
        let step = range.step.filter(is_small)?;
        let start = self.bound_in_variables(&range.start);
        let end = self.bound_in_variables(&range.end);

        let variable = Linear::of(for_loop.counter());
        let direction = step.signum();
        let counter = match &start {
            Some(start) if step != direction => start.plus_scaled(step, &variable),
            _ => variable.times(direction),
        };
        let excluded_end = i128::from(!for_loop.counting().inclusive);
        let after_start = start.map(|start| counter.minus(&start).times(direction));
        let before_end = end.map(|end| end.minus(&counter).times(direction).offset(-excluded_end));
        Some(NestLoop {
            id: for_loop.id(),
            variable: Some(for_loop.counter()),
            counter,
            constraints: after_start.into_iter().chain(before_end).collect(),
        })
    }

    fn bound_in_variables(&self, bound: &Linear) -> Option<Linear> {
        let sum = self.in_variables(&Polynomial::from(bound))?.as_linear()?;
        let has_small_factors = sum.terms.iter().all(|it| it.factor.abs() <= SMALL_FACTOR);
        (has_small_factors && sum.constant.abs() <= MODERATE).then_some(sum)
    }

    /// Rewrites a polynomial in the counters of the loops around the current point. Fails unless
    /// each term has at most one counter, and otherwise only symbols.
    fn in_variables(&self, polynomial: &Polynomial) -> Option<Polynomial> {
        let loops = || self.around.iter().map(|&at| &self.nest.loops[at]);
        for (monomial, _) in polynomial.terms() {
            let mut inside = monomial
                .iter()
                .filter(|&&value| !self.forms.is_outside(value, self.root));
            let is_counter = |&value: &Value| loops().any(|it| it.variable == Some(value));
            if !inside.next().is_none_or(is_counter) || inside.next().is_some() {
                return None;
            }
        }
        // An inner counter's form has outer variables, which must not be substituted again.
        let mut rewritten = polynomial.clone();
        for nest_loop in loops() {
            if let Some(variable) = nest_loop.variable {
                rewritten = rewritten.substitute(variable, &Polynomial::from(&nest_loop.counter));
            }
        }
        let is_small = |(monomial, factor): (&Monomial, i128)| {
            let largest = match monomial[..] {
                [] => MODERATE,
                _ => LARGEST_INDEX_FACTOR,
            };
            factor.unsigned_abs() <= largest as u128
        };
        let has_small_factors = rewritten.terms().all(is_small);
        has_small_factors.then_some(rewritten)
    }
}
