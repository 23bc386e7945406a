//! Loops. One with a condition becomes a `While`, and any other a `For`.

use super::{Built, Bundle, Frame};
use crate::base::source::Span;
use crate::base::value::{Check, Counting, Operation, ScalarType};
use crate::front::syntax::ast::{Expr, ForClause, Iterable, Loop, Step};
use crate::ir::{self, Op, Type, Value};

/// The evaluated head of a `for`.
struct Trips {
    lo: Value,
    hi: Value,
    /// Checked against zero; `None` is 1.
    step: Option<Value>,
    inclusive: bool,
    /// The array whose elements are visited, and how it was written.
    array: Option<(Bundle, Expr)>,
}

/// How a counter with any step moves, without ever wrapping.
struct Stride {
    upward: Value,
    /// The step's magnitude, as a `u64`.
    length: Value,
    /// The step in the counter's type.
    step: Value,
}

impl Frame<'_, '_> {
    pub(super) fn repeat(&mut self, keyword: Span, repeat: &Loop) -> Built<Bundle> {
        let first = repeat
            .state
            .as_ref()
            .map_or(Ok(Bundle::unit()), |state| self.expr(state.value))?;
        let trips = repeat
            .for_clause
            .as_ref()
            .map(|each| self.trips(each).map(|trips| (each, trips)))
            .transpose()?;
        self.at(keyword);
        let words = match (trips, repeat.condition) {
            (Some((each, trips)), None) => self.counted(keyword, repeat, each, &trips, &first)?,
            (Some((each, trips)), Some(condition)) => {
                self.counted_while(keyword, repeat, each, &trips, condition, &first)?
            }
            (None, Some(condition)) => self.plain_while(keyword, repeat, condition, &first)?,
            (None, None) => unreachable!("the grammar gives each loop an end"),
        };
        Ok(Bundle {
            shape: first.shape,
            words,
        })
    }

    fn trips(&mut self, each: &ForClause) -> Built<Trips> {
        match each.iterable {
            Iterable::Elements(written) => {
                let array = self.expr(written)?;
                let (lo, hi) = (self.builder.index(0), array.dimensions()[0]);
                Ok(Trips {
                    lo,
                    hi,
                    step: None,
                    inclusive: false,
                    array: Some((array, written)),
                })
            }
            Iterable::Range(ref range) => {
                let (lo, hi, mut step) = (self.scalar(range.lo)?, self.scalar(range.hi)?, None);
                if let Some(Step {
                    keyword,
                    value: written,
                }) = range.step
                {
                    let value = self.scalar(written)?;
                    self.at(keyword);
                    let zero = self.builder.constant(self.builder.scalar_type(value), 0);
                    step = Some(self.builder.check(Check::STEP, value, zero));
                }
                Ok(Trips {
                    lo,
                    hi,
                    step,
                    inclusive: range.inclusive,
                    array: None,
                })
            }
        }
    }

    /// Binds the state to new values, and gives them.
    fn enter(&mut self, repeat: &Loop, first: &Bundle) -> Vec<Value> {
        let words = self.builder.values_like(&first.words);
        if let Some(state) = &repeat.state {
            self.bind(
                &state.pattern,
                Bundle {
                    shape: first.shape,
                    words: words[..].into(),
                },
            );
        }
        words
    }

    /// The value of the loop's variable when the counter is `counter`.
    fn variable(&mut self, trips: &Trips, counter: Value) -> Bundle {
        let Some((array, written)) = &trips.array else {
            return self.scalar_bundle(counter);
        };
        self.at(self.ast[*written].span);
        self.select(array, &[counter], *written)
    }

    fn step_of(&mut self, trips: &Trips) -> Value {
        trips
            .step
            .unwrap_or_else(|| self.builder.constant(self.builder.scalar_type(trips.lo), 1))
    }

    fn counted(
        &mut self,
        keyword: Span,
        repeat: &Loop,
        each: &ForClause,
        trips: &Trips,
        first: &Bundle,
    ) -> Built<ir::Values> {
        let step = self.step_of(trips);
        let (ty, step_ty) = (
            self.builder.scalar_type(trips.lo),
            self.builder.scalar_type(step),
        );
        let counting = Counting {
            ty,
            step_ty,
            inclusive: trips.inclusive,
        };
        let op = Op::For(ir::LoopInfo {
            counting,
            parallel: each.parallel,
            copies: self.copies(each),
        });

        let (counter, state) = (
            self.builder.value(Type::Scalar(ty)),
            self.enter(repeat, first),
        );
        self.builder.open([&[counter], &state[..]].concat());
        let variable = self.variable(trips, counter);
        self.bind(&each.variable, variable);
        let next = self.expr(repeat.body)?;
        let body = self.builder.close(next.words.to_vec());

        self.at(keyword);
        let (args, types) = (
            [&[trips.lo, trips.hi, step], &first.words[..]].concat(),
            self.builder.types_of(&state),
        );
        Ok(self.builder.add(op, &args, &types, vec![body]))
    }

    fn plain_while(
        &mut self,
        keyword: Span,
        repeat: &Loop,
        condition: Expr,
        first: &Bundle,
    ) -> Built<ir::Values> {
        let state = self.enter(repeat, first);
        self.builder.open(state.clone());
        let go_on = self.scalar(condition)?;
        let header = self.builder.close([&[go_on], &state[..]].concat());
        self.builder.open(Vec::new());
        let next = self.expr(repeat.body)?;
        let body = self.builder.close(next.words.to_vec());
        self.at(keyword);
        Ok(self.builder.add(
            Op::While,
            &first.words,
            &self.builder.types_of(&state),
            vec![header, body],
        ))
    }

    /// The state of the `While` starts with the counter and, unless `counter < hi` tells, whether it is in range.
    fn counted_while(
        &mut self,
        keyword: Span,
        repeat: &Loop,
        each: &ForClause,
        trips: &Trips,
        condition: Expr,
        first: &Bundle,
    ) -> Built<ir::Values> {
        let stride = (trips.inclusive || trips.step.is_some()).then(|| self.stride(trips));
        let mut start = vec![trips.lo];
        start.extend(stride.as_ref().map(|stride| self.has_trips(trips, stride)));

        let (control, state) = (self.builder.values_like(&start), self.enter(repeat, first));
        let counter = control[0];
        self.builder.open([&control[..], &state[..]].concat());
        let in_range = control
            .get(1)
            .copied()
            .unwrap_or_else(|| self.builder.compute(Operation::Lt, &[counter, trips.hi]));
        let (go_on, variable) = self.guarded(keyword, in_range, each, trips, counter, condition)?;
        let header = self.builder.close([&[go_on], &state[..]].concat());

        self.builder.open(Vec::new());
        self.bind(&each.variable, variable);
        let next = self.expr(repeat.body)?;
        self.at(keyword);
        let step = stride
            .as_ref()
            .map(|stride| stride.step)
            .unwrap_or_else(|| self.step_of(trips));
        let mut yields = vec![self.builder.compute(Operation::Add, &[counter, step])];
        yields.extend(
            stride
                .as_ref()
                .map(|stride| self.has_next(trips, stride, counter)),
        );
        let body = self.builder.close([&yields[..], &next.words[..]].concat());

        let (args, types) = (
            [&start[..], &first.words[..]].concat(),
            self.builder.types_of(&state),
        );
        Ok(self
            .builder
            .add(Op::While, &args, &types, vec![header, body]))
    }

    /// Reads the variable and evaluates the condition, but only for a counter that is in range.
    fn guarded(
        &mut self,
        keyword: Span,
        in_range: Value,
        each: &ForClause,
        trips: &Trips,
        counter: Value,
        condition: Expr,
    ) -> Built<(Value, Bundle)> {
        self.builder.open(Vec::new());
        let mut variable = self.variable(trips, counter);
        // Of the variable's words only an element, or a row's offset, is made inside the branch.
        let made = trips
            .array
            .as_ref()
            .map(|_| usize::from(variable.words.len() > 1));
        self.bind(&each.variable, variable.clone());
        let yields: Vec<Value> = [self.scalar(condition)?]
            .into_iter()
            .chain(made.map(|word| variable.words[word]))
            .collect();
        let then = self.builder.close(yields);

        self.at(keyword);
        self.builder.open(Vec::new());
        let zeros = then
            .yields
            .iter()
            .map(|&value| self.builder.constant(self.builder.scalar_type(value), 0))
            .collect();
        let otherwise = self.builder.close(zeros);
        let results = self.builder.branch(in_range, then, otherwise);
        if let Some(word) = made {
            variable.words[word] = results[1];
        }
        Ok((results[0], variable))
    }

    fn stride(&mut self, trips: &Trips) -> Stride {
        let step = self.step_of(trips);
        let (step_ty, builder) = (self.builder.scalar_type(step), &mut self.builder);
        let zero = builder.constant(step_ty, 0);
        let mut length = step;
        if step_ty.is_signed() {
            let wide = builder.convert(step, ScalarType::I64);
            length = builder.compute(Operation::Abs, &[wide]);
        }
        Stride {
            upward: builder.compute(Operation::Gt, &[step, zero]),
            length: builder.convert(length, ScalarType::U64),
            step: builder.convert(step, builder.scalar_type(trips.lo)),
        }
    }

    /// Whether `near` comes before `far`, or is `far` in a range that includes its end.
    fn precedes(&mut self, trips: &Trips, near: Value, far: Value) -> Value {
        self.builder.compute(
            if trips.inclusive {
                Operation::Le
            } else {
                Operation::Lt
            },
            &[near, far],
        )
    }

    fn has_trips(&mut self, trips: &Trips, stride: &Stride) -> Value {
        let (up, down) = (
            self.precedes(trips, trips.lo, trips.hi),
            self.precedes(trips, trips.hi, trips.lo),
        );
        self.builder.select(stride.upward, up, down)
    }

    /// The counter is in range, so its distance from the end fits a `u64`.
    fn has_next(&mut self, trips: &Trips, stride: &Stride, counter: Value) -> Value {
        let builder = &mut self.builder;
        let (here, end) = (
            builder.convert(counter, ScalarType::U64),
            builder.convert(trips.hi, ScalarType::U64),
        );
        let (up, down) = (
            builder.compute(Operation::Sub, &[end, here]),
            builder.compute(Operation::Sub, &[here, end]),
        );
        let distance = builder.select(stride.upward, up, down);
        self.precedes(trips, stride.length, distance)
    }
}
