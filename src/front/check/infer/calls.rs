//! The types of calls and closures.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::mismatch::Why;
use super::names::Group;
use crate::base::source::Diagnostic;
use crate::front::check::{Builtin, Checker, Class, Target, Ty, TyKind, counted};
use crate::front::syntax::ast::{ClosureParameter, Expr, ExprKind};

impl Checker<'_> {
    pub(in crate::front::check) fn call(
        &mut self,
        call: Expr,
        callee: Expr,
        arguments: &[Expr],
    ) -> Ty {
        let ty = match &self.ast[callee].kind {
            ExprKind::Name(name) => {
                let is_free = self.local(&name.text).is_none() && self.item(&name.text).is_none();
                let hidden = || {
                    Builtin::from_library_name(&name.text)
                        .filter(|_| self.out.in_library(self.body.def))
                };
                if let Some(builtin) = Builtin::from_name(&name.text)
                    .or_else(hidden)
                    .filter(|_| is_free)
                {
                    self.out.targets.insert(callee, Target::Builtin(builtin));
                    return self.builtin(builtin, call, callee, arguments);
                }
                self.name(callee, name, Some(call))
            }
            _ => self.infer(callee),
        };
        let Some((parameters, result)) = self.callable(ty, call, callee, arguments) else {
            self.check_alone(arguments);
            return self.already_reported();
        };
        let is_generic = matches!(self.out.targets.get(&callee), Some(Target::Function(_, types)) if !types.is_empty());
        if self.arguments(call, callee, arguments, &parameters) || !is_generic {
            result
        } else {
            Ty::ERROR
        }
    }

    fn callable(
        &mut self,
        ty: Ty,
        call: Expr,
        callee: Expr,
        arguments: &[Expr],
    ) -> Option<(Rc<[Ty]>, Ty)> {
        let types = &mut self.out.types;
        let help = match types.kind(ty) {
            TyKind::Function { parameters, result } => return Some((parameters.clone(), *result)),
            TyKind::Error => return None,
            TyKind::Unknown(unknown) if unknown.class == Class::ANY => {
                let parameters: Rc<[Ty]> = arguments
                    .iter()
                    .map(|&it| types.unknown(Class::ANY, self.ast[it].span))
                    .collect();
                let result = types.unknown(Class::ANY, self.ast[call].span);
                let function = types.add(TyKind::Function {
                    parameters: parameters.clone(),
                    result,
                });
                types.solve(types.resolve(ty), function);
                self.catch_up();
                return Some((parameters, result));
            }
            TyKind::Array { .. } => "an array is indexed with brackets: `a[i]`",
            _ if matches!(self.ast[callee].kind, ExprKind::Name(_)) => {
                "if a function has this name too, the nearer binding hides it; rename that"
            }
            _ => "is an operator or a `;` missing before the `(`?",
        };
        let found = types.describe(ty);
        self.fail(
            Diagnostic::error(
                "not-a-function",
                format!("{} is not a function", self.quote(callee, "this")),
            )
            .label(self.ast[callee].span, format!("this is {found}"))
            .help(help),
        );
        None
    }

    /// Looks for mistakes inside the arguments of a call that is itself wrong.
    fn check_alone(&mut self, arguments: &[Expr]) {
        for &argument in arguments {
            if !matches!(self.ast[argument].kind, ExprKind::String(_)) {
                self.infer(argument);
            }
        }
    }

    /// Whether all the arguments suit their parameters.
    pub(in crate::front::check) fn arguments(
        &mut self,
        call: Expr,
        callee: Expr,
        arguments: &[Expr],
        parameters: &[Ty],
    ) -> bool {
        if arguments.len() == parameters.len() {
            let mut suit = true;
            for (position, (&argument, &parameter)) in arguments.iter().zip(parameters).enumerate()
            {
                suit &= self.expect(argument, parameter, Why::Argument { callee, position })
                    != Ty::ERROR;
            }
            return suit;
        }
        let (name, takes) = (
            self.quote(callee, "this function"),
            counted(parameters.len(), "argument", "arguments"),
        );
        let diagnostic = Diagnostic::error(
            "argument-count",
            format!("{name} takes {takes}, but is given {}", arguments.len()),
        )
        .label(
            self.ast[call].place,
            if arguments.len() < parameters.len() {
                "too few"
            } else {
                "too many"
            },
        );
        self.fail(match self.out.targets.get(&callee) {
            Some(&Target::Function(def, _)) => {
                diagnostic.label(self.out.definitions[def].name.span, "defined here")
            }
            Some(Target::Builtin(Builtin::Array)) => {
                diagnostic.help("write `array(value, n)`, or `array(value, n, m)`")
            }
            _ => diagnostic,
        });
        self.check_alone(arguments);
        false
    }

    /// A function type that is expected gives its types to the parameters that have none.
    pub(in crate::front::check) fn closure(
        &mut self,
        closure: Expr,
        written: &[ClosureParameter],
        body: Expr,
        hint: Option<Ty>,
    ) -> Ty {
        let expected = match hint.map(|hint| self.out.types.kind(hint)) {
            Some(TyKind::Function { parameters, result }) if parameters.len() == written.len() => {
                Some((parameters.clone(), *result))
            }
            _ => None,
        };
        self.body.captures.push(BTreeSet::new());
        let (parameters, result) = self.scoped(|this| {
            let (mut parameters, mut group) = (Vec::new(), Group::default());
            for (
                position,
                ClosureParameter {
                    pattern,
                    annotation,
                },
            ) in written.iter().enumerate()
            {
                let ty = match (annotation, &expected) {
                    (Some(annotation), _) => this.written_type(*annotation),
                    (None, Some((expected, _))) => expected[position],
                    (None, None) => this
                        .out
                        .types
                        .unknown(Class::ANY, this.ast.pattern_span(pattern)),
                };
                this.bind_pattern(pattern, ty, &mut group);
                parameters.push(ty);
            }
            (
                parameters.into(),
                this.expr(
                    body,
                    expected.map(|(_, result)| (result, Why::ClosureResult)),
                ),
            )
        });
        let captures = self.body.captures.pop().unwrap_or_default();
        self.out
            .captures
            .insert(closure, captures.into_iter().collect());
        self.out.types.add(TyKind::Function { parameters, result })
    }
}
