//! Loops. A loop with no `while` clause becomes a `For`, and any other becomes a `While`.
//!
//! A loop that has both clauses keeps its counter in the state of the `While`:
//!
//! ```text
//! loop s = first                     while (i, s) = (lo, first) {
//! for i in lo..hi while c {    =>        header: if i < hi { c } else { false }
//!     next                               body:   (i + 1, next)
//! }                                  }
//! ```
//!
//! That is right only if the counter cannot wrap. With `..=` or a `step` it can, as in
//! `0u8..=255`. The state then also has a flag that says whether the counter is in range, which
//! each iteration works out from the distance that is left to the end.

use super::body::BodyBuilder;
use super::bundle::Bundle;
use super::elaborator::Built;
use super::mono_types::OFFSET;
use crate::base::source::{SourceLoop, Span};
use crate::base::value::{Check, Counting, Operation, ScalarType};
use crate::front::syntax::ast::{Expr, ForClause, Iterable, Loop, Step};
use crate::ir::{LoopInfo, Op, Region, Type, Value, Values};

/// What every kind of loop is built from.
struct LoopParts<'a> {
    source: &'a Loop,
    /// The origin of the loop's own instructions.
    id: SourceLoop,
    keyword: Span,
    first_state: Bundle,
}

/// A `for` clause whose range or array has been evaluated.
struct Iteration<'a> {
    clause: &'a ForClause,
    lo: Value,
    hi: Value,
    /// The step, which has been checked against zero. `None` stands for 1.
    step: Option<Value>,
    inclusive: bool,
    /// For `for x in a`, the array and its expression. The range is then that of its indices.
    array: Option<(Bundle, Expr)>,
}

/// A step of any integer type, in the forms that are needed to test for the end without wrapping.
struct GeneralStep {
    is_positive: Value,
    /// Its absolute value, as a `u64`.
    magnitude: Value,
    /// Its value in the counter's type.
    increment: Value,
}

impl BodyBuilder<'_, '_> {
    pub fn loop_expr(&mut self, expr: Expr, source: &Loop) -> Built<Bundle> {
        let first_state = match &source.state {
            Some(binding) => self.expr(binding.value)?,
            None => Bundle::unit(),
        };
        let iteration = match &source.for_clause {
            Some(clause) => Some(self.evaluate_for_clause(clause)?),
            None => None,
        };
        let keyword = self.ast[expr].place;
        let shown_at = self.call_site.unwrap_or(keyword);
        let parts = LoopParts {
            source,
            id: self.shared.intern_loop(keyword, shown_at),
            keyword,
            first_state,
        };
        self.set_origin(parts.keyword);
        let values = match (&iteration, source.condition) {
            (Some(iteration), None) => self.for_loop(&parts, iteration)?,
            (Some(iteration), Some(condition)) => {
                self.for_while_loop(&parts, iteration, condition)?
            }
            (None, Some(condition)) => self.while_loop(&parts, condition)?,
            (None, None) => unreachable!("the grammar gives each loop an end"),
        };
        let ty = parts.first_state.ty;
        Ok(Bundle { ty, values })
    }

    fn evaluate_for_clause<'c>(&mut self, clause: &'c ForClause) -> Built<Iteration<'c>> {
        Ok(match clause.iterable {
            Iterable::Elements(array_expr) => {
                let array = self.expr(array_expr)?;
                Iteration {
                    clause,
                    lo: self.builder.index(0),
                    hi: array.lengths()[0],
                    step: None,
                    inclusive: false,
                    array: Some((array, array_expr)),
                }
            }
            Iterable::Range(ref range) => Iteration {
                clause,
                lo: self.scalar(range.lo)?,
                hi: self.scalar(range.hi)?,
                step: range.step.map(|step| self.checked_step(step)).transpose()?,
                inclusive: range.inclusive,
                array: None,
            },
        })
    }

    fn checked_step(&mut self, step: Step) -> Built<Value> {
        let value = self.scalar(step.value)?;
        self.set_origin(step.keyword);
        let zero = self.zero_like(value);
        Ok(self.builder.check(Check::STEP, value, zero))
    }

    fn zero_like(&mut self, value: Value) -> Value {
        self.builder.constant(self.builder.scalar_type(value), 0)
    }

    fn step_or_one(&mut self, iteration: &Iteration) -> Value {
        let ty = self.builder.scalar_type(iteration.lo);
        let one = || self.builder.constant(ty, 1);
        iteration.step.unwrap_or_else(one)
    }

    /// Makes the region parameters that hold the state, and binds the state's pattern to them.
    fn bind_state(&mut self, parts: &LoopParts) -> Vec<Value> {
        let params = self.builder.values_like(&parts.first_state.values);
        if let Some(binding) = &parts.source.state {
            let state = Bundle {
                ty: parts.first_state.ty,
                values: params[..].into(),
            };
            self.bind(&binding.pattern, state);
        }
        params
    }

    /// Returns the loop variable's value: the counter, or the element or row that it indexes.
    fn loop_variable(&mut self, iteration: &Iteration, counter: Value) -> Bundle {
        let Some((array, array_expr)) = &iteration.array else {
            return self.scalar_bundle(counter);
        };
        self.set_origin(self.ast[*array_expr].span);
        self.element_or_row(array, &[counter], *array_expr)
    }

    /// Adds the loop's instruction, and returns the final state.
    fn add_loop(
        &mut self,
        parts: &LoopParts,
        op: Op,
        args: &[Value],
        regions: Vec<Region>,
    ) -> Values {
        let types = self.builder.types_of(&parts.first_state.values);
        self.builder.origin.source_loop = Some(parts.id);
        let results = self.builder.add(op, args, &types, regions);
        self.builder.origin.source_loop = None;
        results
    }

    fn for_loop(&mut self, parts: &LoopParts, iteration: &Iteration) -> Built<Values> {
        let step = self.step_or_one(iteration);
        let counting = Counting {
            ty: self.builder.scalar_type(iteration.lo),
            step_ty: self.builder.scalar_type(step),
            inclusive: iteration.inclusive,
        };
        let info = LoopInfo {
            counting,
            parallel: iteration.clause.parallel,
            copies: self.requested_copies(iteration.clause),
            weight: Some(1),
        };

        let counter = self.builder.value(Type::Scalar(counting.ty));
        let state = self.bind_state(parts);
        self.builder.open([&[counter], &state[..]].concat());
        let variable = self.loop_variable(iteration, counter);
        self.bind(&iteration.clause.variable, variable);
        let next_state = self.expr(parts.source.body)?;
        let body = self.builder.close(next_state.values.to_vec());

        self.set_origin(parts.keyword);
        let range = [iteration.lo, iteration.hi, step];
        let args = [&range[..], &parts.first_state.values].concat();
        Ok(self.add_loop(parts, Op::For(info), &args, vec![body]))
    }

    fn while_loop(&mut self, parts: &LoopParts, condition: Expr) -> Built<Values> {
        let state = self.bind_state(parts);
        self.builder.open(state.clone());
        let continues = self.scalar(condition)?;
        let header = self.builder.close([&[continues], &state[..]].concat());

        self.builder.open(Vec::new());
        let next_state = self.expr(parts.source.body)?;
        let body = self.builder.close(next_state.values.to_vec());

        self.set_origin(parts.keyword);
        let args = &parts.first_state.values;
        let regions = vec![header, body];
        Ok(self.add_loop(parts, Op::WHILE, args, regions))
    }

    fn for_while_loop(
        &mut self,
        parts: &LoopParts,
        iteration: &Iteration,
        condition: Expr,
    ) -> Built<Values> {
        let may_wrap = iteration.inclusive || iteration.step.is_some();
        let general_step = may_wrap.then(|| self.general_step(iteration));

        // The control state comes before the user's state: the counter, and then perhaps the flag.
        let mut first_control = vec![iteration.lo];
        if let Some(step) = &general_step {
            first_control.push(self.has_first_iteration(iteration, step));
        }
        let control = self.builder.values_like(&first_control);
        let counter = control[0];
        let state = self.bind_state(parts);

        self.builder.open([&control[..], &state[..]].concat());
        let in_range = match control.get(1) {
            Some(&flag) => flag,
            None => self.is_before(iteration, counter, iteration.hi),
        };
        let (continues, variable) =
            self.guarded_condition(parts, iteration, in_range, counter, condition)?;
        let header = self.builder.close([&[continues], &state[..]].concat());

        self.builder.open(Vec::new());
        self.bind(&iteration.clause.variable, variable);
        let next_state = self.expr(parts.source.body)?;
        self.set_origin(parts.keyword);
        let mut yields = self.next_control(iteration, general_step.as_ref(), counter);
        yields.extend(next_state.values);
        let body = self.builder.close(yields);

        let args = [&first_control[..], &parts.first_state.values].concat();
        let regions = vec![header, body];
        Ok(self.add_loop(parts, Op::WHILE, &args, regions))
    }

    /// Builds `if in_range { condition } else { false }`, and reads the loop's variable inside the
    /// branch. Returns the branch's value, and the variable as the loop's body can see it.
    fn guarded_condition(
        &mut self,
        parts: &LoopParts,
        iteration: &Iteration,
        in_range: Value,
        counter: Value,
        condition: Expr,
    ) -> Built<(Value, Bundle)> {
        self.builder.open(Vec::new());
        let mut variable = self.loop_variable(iteration, counter);
        self.bind(&iteration.clause.variable, variable.clone());
        let mut yields = vec![self.scalar(condition)?];

        // A loaded element, or a row's offset, is defined inside the branch, so the branch must
        // yield it. All the variable's other IR values are defined outside.
        let defined_inside = match &iteration.array {
            None => None,
            Some((array, _)) if array.lengths().len() == 1 => Some(0),
            Some(_) => Some(OFFSET),
        };
        yields.extend(defined_inside.map(|position| variable.values[position]));
        let then_arm = self.builder.close(yields);

        // The first zero is `false`, which ends the loop, so the other is never used.
        self.set_origin(parts.keyword);
        self.builder.open(Vec::new());
        let zeros = then_arm.yields.iter().map(|&value| self.zero_like(value));
        let zeros = zeros.collect();
        let else_arm = self.builder.close(zeros);

        let results = self.builder.branch(in_range, then_arm, else_arm);
        if let Some(position) = defined_inside {
            variable.values[position] = results[1];
        }
        Ok((results[0], variable))
    }

    /// Returns the next counter and, if the step is general, whether that counter is in range.
    fn next_control(
        &mut self,
        iteration: &Iteration,
        step: Option<&GeneralStep>,
        counter: Value,
    ) -> Vec<Value> {
        let Some(step) = step else {
            return vec![self.builder.compute_with(Operation::Add, counter, 1)];
        };
        let operands = [counter, step.increment];
        let next_counter = self.builder.compute(Operation::Add, &operands);
        let in_range = self.has_next_iteration(iteration, step, counter);
        vec![next_counter, in_range]
    }

    fn general_step(&mut self, iteration: &Iteration) -> GeneralStep {
        let step = self.step_or_one(iteration);
        let zero = self.zero_like(step);
        let builder = &mut self.builder;
        let mut magnitude = step;
        if builder.scalar_type(step).is_signed() {
            // Widening comes first, because `abs` wraps for the most negative value of a type.
            let wide = builder.convert(step, ScalarType::I64);
            magnitude = builder.compute(Operation::Abs, &[wide]);
        }
        GeneralStep {
            is_positive: builder.compute(Operation::Gt, &[step, zero]),
            magnitude: builder.convert(magnitude, ScalarType::U64),
            increment: builder.convert(step, builder.scalar_type(iteration.lo)),
        }
    }

    /// Builds `a < b`, or `a <= b` if the range includes its end.
    fn is_before(&mut self, iteration: &Iteration, a: Value, b: Value) -> Value {
        let operation = if iteration.inclusive {
            Operation::Le
        } else {
            Operation::Lt
        };
        self.builder.compute(operation, &[a, b])
    }

    fn has_first_iteration(&mut self, iteration: &Iteration, step: &GeneralStep) -> Value {
        let upwards = self.is_before(iteration, iteration.lo, iteration.hi);
        let downwards = self.is_before(iteration, iteration.hi, iteration.lo);
        self.builder.select(step.is_positive, upwards, downwards)
    }

    /// Compares the step with the distance from the counter to the end. The counter is in range, so
    /// that distance is not negative, and fits a `u64`.
    fn has_next_iteration(
        &mut self,
        iteration: &Iteration,
        step: &GeneralStep,
        counter: Value,
    ) -> Value {
        let builder = &mut self.builder;
        let here = builder.convert(counter, ScalarType::U64);
        let end = builder.convert(iteration.hi, ScalarType::U64);
        let upwards = builder.compute(Operation::Sub, &[end, here]);
        let downwards = builder.compute(Operation::Sub, &[here, end]);
        let distance = builder.select(step.is_positive, upwards, downwards);
        self.is_before(iteration, step.magnitude, distance)
    }
}
