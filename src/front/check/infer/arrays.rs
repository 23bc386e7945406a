//! Indexing, views, stores, array literals and the parts of tuples.
//!
//! Each asks about a type that may not be known yet, as in `|a| a[0]`. Such a question is postponed until
//! the type is solved.

use super::mismatch::{Demand, Why};
use crate::base::source::{Diagnostic, Span};
use crate::base::value::{MAX_RANK, Operation};
use crate::front::check::types::Mutability;
use crate::front::check::{Checker, Class, Ty, TyKind, counted};
use crate::front::syntax::ast::{Expr, ExprKind, Name};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Question {
    Part(usize),
    /// With this many indices.
    Index(usize),
    Store(usize),
    View,
    Length,
    /// What `for` visits.
    Elements,
}

#[derive(Clone, Copy)]
pub struct Postponed {
    asked: Asked,
    answer: Ty,
}

#[derive(Clone, Copy)]
struct Asked {
    question: Question,
    expr: Expr,
    subject: Expr,
    ty: Ty,
}

pub fn too_many_dimensions(rank: usize, span: Span) -> Diagnostic {
    Diagnostic::error(
        "rank-limit",
        format!("an array has at most {MAX_RANK} dimensions"),
    )
    .label(span, format!("this has {rank}"))
    .help("fold two dimensions into one")
}

impl Checker<'_> {
    /// The type of `expr`, which looks into `subject`.
    pub(in crate::front::check) fn index(
        &mut self,
        expr: Expr,
        subject: Expr,
        indices: &[Expr],
        question: Question,
    ) -> Ty {
        let ty = self.infer(subject);
        for &index in indices {
            self.expect_class(index, Class::INT, Why::Integer("an index"));
        }
        let (asked, types) = (
            Asked {
                question,
                expr,
                subject,
                ty,
            },
            &mut self.out.types,
        );
        if !matches!(types.kind(ty), TyKind::Unknown(unknown) if unknown.class == Class::ANY) {
            let answer = self.answer(asked);
            self.catch_up();
            return answer;
        }
        let answer = if question == Question::Length {
            Ty::I64
        } else {
            types.unknown(Class::ANY, self.ast[expr].span)
        };
        types
            .solver
            .watch(types.resolve(ty), self.body.postponed.len());
        self.body.postponed.push(Postponed { asked, answer });
        answer
    }

    /// Answers the questions whose types have been solved, and reports the writes that have been refused.
    pub(in crate::front::check) fn catch_up(&mut self) {
        while let Some(woken) = self.out.types.solver.woken.pop() {
            let Postponed {
                asked,
                answer: assumed,
            } = self.body.postponed[woken];
            let (answer, demand) = (
                self.answer(asked),
                Demand {
                    expr: asked.expr,
                    why: Why::Use,
                },
            );
            if !self.out.types.accept(answer, assumed, demand) {
                self.fail(self.mismatch(answer, assumed, demand));
            }
        }
        while let Some(demand) = self.out.types.solver.refused_writes.pop() {
            self.fail(self.read_only(demand));
        }
    }

    fn answer(&mut self, asked: Asked) -> Ty {
        let types = &mut self.out.types;
        match (types.kind(asked.ty), asked.question) {
            (TyKind::Error, _) => Ty::ERROR,
            (TyKind::Tuple(parts), Question::Part(position)) if position < parts.len() => {
                parts[position]
            }
            (TyKind::Array { .. }, Question::View) => asked.ty,
            (TyKind::Array { .. }, Question::Length) => Ty::I64,
            (
                &TyKind::Array {
                    element,
                    rank,
                    mutability,
                },
                Question::Store(count),
            ) if count == rank => {
                types.solver.flow(
                    mutability,
                    Mutability::Mutable,
                    Demand {
                        expr: asked.subject,
                        why: Why::Write,
                    },
                );
                element
            }
            (TyKind::Array { .. }, Question::Elements) => self.answer(Asked {
                question: Question::Index(1),
                ..asked
            }),
            (
                &TyKind::Array {
                    element,
                    rank,
                    mutability,
                },
                Question::Index(count),
            ) if count <= rank => {
                if count == rank {
                    element
                } else {
                    types.add(TyKind::Array {
                        element,
                        rank: rank - count,
                        mutability,
                    })
                }
            }
            _ => self.fail(self.unanswerable(asked)),
        }
    }

    fn unanswerable(
        &self,
        Asked {
            question,
            expr,
            subject,
            ty,
        }: Asked,
    ) -> Diagnostic {
        let (place, name, found) = (
            self.ast[expr].place,
            self.quote(subject, "this"),
            self.out.types.describe(ty),
        );
        let subject_is = |code, message: String| {
            Diagnostic::error(code, message)
                .label(self.ast[subject].span, format!("this is {found}"))
        };
        match (self.out.types.kind(ty), question) {
            (TyKind::Tuple(parts), Question::Part(position)) => {
                let has = counted(parts.len(), "part", "parts");
                Diagnostic::error(
                    "missing-part",
                    format!("a tuple of {has} has no part {position}"),
                )
                .label(place, format!("{name} is {found}"))
                .help("parts are numbered from 0")
            }
            (TyKind::Array { .. }, Question::Part(position)) => {
                subject_is("not-a-tuple", format!("{name} is not a tuple"))
                    .help(format!("index an array with `[{position}]`"))
            }
            (_, Question::Part(_)) => subject_is(
                "not-a-tuple",
                format!("{name} is not a tuple, so it has no parts"),
            ),
            (&TyKind::Array { rank, .. }, Question::Index(count) | Question::Store(count)) => {
                let (has, given) = (
                    counted(rank, "dimension", "dimensions"),
                    counted(count, "index", "indices"),
                );
                Diagnostic::error("index-count", format!("{name} has {has}, but is given {given}"))
                    .label(place, format!("{name} is {found}"))
                    .help(match count < rank {
                        true => "a store writes one element, so it gives every index; copy a row with a loop",
                        false => "an array's type gives its dimensions: `[T; rows, columns]` has two",
                    })
            }
            (_, Question::Elements) => subject_is(
                "not-an-array",
                format!("`for` needs a range or an array, not {found}"),
            )
            .help("to count, write a range: `for i in 0..n`"),
            (kind, _) => {
                let diagnostic = subject_is("not-an-array", format!("{name} is not an array"));
                match kind {
                    TyKind::Tuple(_) => {
                        diagnostic.help("the parts of a tuple are `t.0`, `t.1` and so on")
                    }
                    TyKind::Function { .. } => {
                        diagnostic.help("a function is called with parentheses: `f(x)`")
                    }
                    _ => diagnostic,
                }
            }
        }
    }

    pub(in crate::front::check) fn store(
        &mut self,
        expr: Expr,
        target: Expr,
        operation: Option<Operation>,
        value: Expr,
    ) -> Ty {
        let ExprKind::Index { array, ref indices } = self.ast[target].kind else {
            self.infer(value);
            return self
                .refuse_new_state(expr, target, value)
                .unwrap_or_else(|| self.refuse_assignment(target));
        };
        let element = self.index(target, array, indices, Question::Store(indices.len()));
        if let Some(operation) = operation {
            let ty = self.infer(value);
            self.binary(expr, operation, (target, element), (value, ty));
        } else {
            self.expect(value, element, Why::Stored(array));
        }
        Ty::UNIT
    }

    /// Refuses an assignment to the state of the innermost loop, if that is what this is.
    fn refuse_new_state(&mut self, store: Expr, target: Expr, value: Expr) -> Option<Ty> {
        let ExprKind::Name(name) = &self.ast[target].kind else {
            return None;
        };
        let (bound, state) = (
            self.out.locals[self.local(&name.text)?].span,
            self.body.innermost_loop.state?,
        );
        if !(state.start..state.end).contains(&bound.start) {
            return None;
        }
        self.body.innermost_loop.assigns_state = true;
        let written = self.sources.snippet(self.ast[value].span);
        let written = if written.len() > 40 || written.contains('\n') {
            "…"
        } else {
            written
        };
        let operator = self
            .sources
            .snippet(self.ast[store].place)
            .trim_end_matches('=');
        let needs_parentheses = match self.ast[value].kind {
            ExprKind::Binary(Operation::Mul | Operation::Div | Operation::Rem, ..) => {
                !matches!(operator, "+" | "-")
            }
            ExprKind::Binary(..) | ExprKind::ShortCircuit { .. } => true,
            _ => false,
        };
        let next = match operator {
            "" => written.to_owned(),
            _ if needs_parentheses => format!("{name} {operator} ({written})"),
            _ => format!("{name} {operator} {written}"),
        };
        let help = match state == bound {
            true => {
                format!("the body's value is the next `{name}`: let it give `{next}`, with no `;`")
            }
            false => format!(
                "the body's value is the next state: let it give a tuple, with `{next}` for `{name}`"
            ),
        };
        Some(
            self.fail(
                Diagnostic::error("invalid-assignment", format!("`{name}` cannot be assigned"))
                    .label(self.ast[target].span, "only the elements of an array can")
                    .label(bound, "it is this loop's state")
                    .help(help),
            ),
        )
    }

    fn refuse_assignment(&mut self, target: Expr) -> Ty {
        let refused = Diagnostic::error(
            "invalid-assignment",
            format!("{} cannot be assigned", self.quote(target, "this")),
        )
        .label(self.ast[target].span, "only the elements of an array can");
        let is_while = self.body.innermost_loop.is_while;
        let state = |name: &str| match is_while {
            true => {
                format!(
                    "a value that changes is a loop's state: `loop {name} = 0 while {name} < n {{ {name} + 1 }}`"
                )
            }
            false => format!(
                "a value that changes is a loop's state: `loop {name} = 0 for x in a {{ {name} + x }}`"
            ),
        };
        match &self.ast[target].kind {
            ExprKind::Error => self.already_reported(),
            ExprKind::Name(name) if self.is_doubtful(&name.text) => self.already_reported(),
            ExprKind::Name(name) if self.local(&name.text).is_none() && self.item(&name.text).is_none() => {
                self.assume_bound(name);
                self.fail(refused.help(format!("bind a new name with `let {name} = …;`")))
            }
            ExprKind::Name(name) => self.fail(
                refused
                    .help(format!("a name is bound once; `let {name} = …;` makes a new one for the rest of the block"))
                    .help(state(&name.text)),
            ),
            ExprKind::View { .. } => self.fail(refused.help("write each element in a loop, or use `std::array::copy`")),
            ExprKind::Tuple(parts) => {
                for &part in parts {
                    if let ExprKind::Name(name) = &self.ast[part].kind {
                        self.assume_bound(name);
                    }
                }
                self.fail(refused.help("bind new names with `let (a, b) = …;`, and store one element at a time"))
            }
            _ => self.fail(refused.help("tuples never change: bind a new one with `let`")),
        }
    }

    fn assume_bound(&mut self, name: &Name) {
        let local = self.out.locals.push(name.clone());
        self.bind(local, Ty::ERROR);
    }

    pub(in crate::front::check) fn array_literal(&mut self, literal: Expr) -> Ty {
        let invalid = |message: String| Diagnostic::error("invalid-array-literal", message);
        let length = |expr: Expr| {
            if let ExprKind::Array(elements) = &self.ast[expr].kind {
                Some(elements)
            } else {
                None
            }
        };
        let (mut level, mut rank) = (vec![literal], 0);
        while let Some(first) = length(level[0]) {
            let mut inner = Vec::new();
            for &row in &level {
                let Some(elements) = length(row).filter(|elements| elements.len() == first.len())
                else {
                    return self.fail(
                        invalid("the rows of an array literal are literals of equal length".into())
                            .label(self.ast[row].span, "this is not")
                            .label(
                                self.ast[level[0]].span,
                                format!("the first row has {}", first.len()),
                            ),
                    );
                };
                inner.extend(elements);
            }
            if inner.is_empty() {
                let empty = invalid("an array literal has at least one element".into());
                return self.fail(
                    empty
                        .label(self.ast[level[0]].span, "this is empty")
                        .help("write `array(0, 0)`"),
                );
            }
            (level, rank) = (inner, rank + 1);
        }
        if rank > MAX_RANK {
            return self.fail(too_many_dimensions(rank, self.ast[literal].span));
        }
        let mut element = self.infer(level[0]);
        if !self.out.types.require(element, Class::SCALAR) {
            element = self.not_an_element(element, self.ast[level[0]].span);
        }
        for &other in &level[1..] {
            if self.expect(other, element, Why::Element(level[0])) == Ty::ERROR {
                element = Ty::ERROR;
            }
        }
        self.out.types.add(TyKind::Array {
            element,
            rank,
            mutability: Mutability::ReadOnly,
        })
    }

    pub(in crate::front::check) fn not_an_element(&mut self, ty: Ty, span: Span) -> Ty {
        let help = match self.out.types.kind(ty) {
            TyKind::Array { .. } => {
                "an array of rows is `[T; _, _]`; make one with `array(value, rows, columns)`"
                    .into()
            }
            TyKind::Tuple(_) => "keep each part in an array of its own".into(),
            _ => self
                .bound_hint(ty, Class::SCALAR)
                .unwrap_or("an element is a number or a `bool`".into()),
        };
        let message = format!(
            "an array holds scalars, not {}",
            self.out.types.describe(ty)
        );
        self.fail(
            Diagnostic::error("invalid-element", message)
                .label(span, "not a scalar")
                .help(help),
        )
    }
}
