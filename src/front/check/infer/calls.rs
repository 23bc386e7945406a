//! The types of calls and closures.

use std::rc::Rc;

use super::expr::Expectation;
use super::locals::PatternNames;
use crate::base::source::Diagnostic;
use crate::base::value::Operation;
use crate::front::check::builtin::Builtin;
use crate::front::check::cause::Reason;
use crate::front::check::checked::Target;
use crate::front::check::checker::Checker;
use crate::front::check::types::{Class, Ty, TyKind};
use crate::front::check::wording::counted;
use crate::front::syntax::ast::{ClosureParameter, Expr, ExprKind, Name};

struct FunctionType {
    parameters: Rc<[Ty]>,
    result: Ty,
}

impl Checker<'_> {
    pub fn infer_call(&mut self, call: Expr, callee: Expr, arguments: &[Expr]) -> Ty {
        let callee_type = if let ExprKind::Name(name) = &self.ast[callee].kind {
            if let Some(builtin) = self.find_builtin(name) {
                self.checked
                    .targets
                    .insert(callee, Target::Builtin(builtin));
                return self.infer_builtin_call(builtin, call, callee, arguments);
            }
            self.infer_name(callee, name, Some(call))
        } else {
            self.infer(callee)
        };
        if self.checked.types.is_unconstrained(callee_type) {
            self.solve_as_function(callee_type, call, arguments);
        }
        let Some(function) = self.as_function(callee_type) else {
            if !self.checked.types.is_error(callee_type) {
                self.fail(self.not_a_function(callee, callee_type));
            }
            self.infer_arguments_alone(arguments);
            return self.already_reported();
        };

        let is_generic = match self.checked.targets.get(&callee) {
            Some(Target::Function(_, type_arguments)) => !type_arguments.is_empty(),
            _ => false,
        };
        let arguments_agree = self.check_arguments(call, callee, arguments, &function.parameters);
        // A generic function's result depends on its arguments, so a wrong one spoils it.
        if is_generic && !arguments_agree {
            Ty::ERROR
        } else {
            function.result
        }
    }

    /// A local or an item hides the built-in of the same name.
    fn find_builtin(&mut self, name: &Name) -> Option<Builtin> {
        if !self.is_unbound(name) {
            return None;
        }
        let builtin = Builtin::from_name(&name.text);
        if builtin.is_none() && self.checked.in_library(self.body.def) {
            return Builtin::from_library_name(&name.text);
        }
        builtin
    }

    fn as_function(&self, ty: Ty) -> Option<FunctionType> {
        match self.checked.types.kind(ty) {
            TyKind::Function { parameters, result } => Some(FunctionType {
                parameters: parameters.clone(),
                result: *result,
            }),
            _ => None,
        }
    }

    /// In `|f| f(x)`, the call is what shows that `f` is a function of one parameter.
    fn solve_as_function(&mut self, unknown: Ty, call: Expr, arguments: &[Expr]) {
        let types = &mut self.checked.types;
        let parameters = arguments
            .iter()
            .map(|&argument| types.unknown(Class::ANY, self.ast[argument].span))
            .collect();
        let result = types.unknown(Class::ANY, self.ast[call].span);
        let function = types.function(parameters, result);
        types.solve(unknown, function);
        self.process_deferred();
    }

    fn not_a_function(&self, callee: Expr, ty: Ty) -> Diagnostic {
        let help = match (self.checked.types.kind(ty), &self.ast[callee].kind) {
            (TyKind::Array(_), _) => "an array is indexed with brackets: `a[i]`",
            (_, ExprKind::Name(_)) => {
                "if a function has this name too, the nearer binding hides it; rename that"
            }
            _ => "is an operator or a `;` missing before the `(`?",
        };
        let message = format!("{} is not a function", self.quote(callee, "this"));
        let found = self.checked.types.describe(ty);
        Diagnostic::error("not-a-function", message)
            .label(self.ast[callee].span, format!("this is {found}"))
            .help(help)
    }

    /// Looks for mistakes inside the arguments of a call that is itself wrong.
    pub fn infer_arguments_alone(&mut self, arguments: &[Expr]) {
        for &argument in arguments {
            // A string may be right for the function that was meant, such as `assert`.
            if !matches!(self.ast[argument].kind, ExprKind::String(_)) {
                self.infer(argument);
            }
        }
    }

    /// Returns whether all the arguments agree with their parameters.
    pub fn check_arguments(
        &mut self,
        call: Expr,
        callee: Expr,
        arguments: &[Expr],
        parameters: &[Ty],
    ) -> bool {
        if arguments.len() != parameters.len() {
            self.fail(self.wrong_argument_count(call, callee, arguments.len(), parameters.len()));
            self.infer_arguments_alone(arguments);
            return false;
        }
        let mut all_agree = true;
        for (position, (&argument, &parameter)) in arguments.iter().zip(parameters).enumerate() {
            let ty = self.expect(argument, parameter, Reason::Argument { callee, position });
            all_agree &= ty != Ty::ERROR;
        }
        all_agree
    }

    fn wrong_argument_count(
        &self,
        call: Expr,
        callee: Expr,
        given: usize,
        needed: usize,
    ) -> Diagnostic {
        let name = self.quote(callee, "this function");
        let takes = counted(needed, "argument", "arguments");
        let message = format!("{name} takes {takes}, but is given {given}");
        let label = if given < needed {
            "too few"
        } else {
            "too many"
        };
        let problem =
            Diagnostic::error("argument-count", message).label(self.ast[call].place, label);
        match self.checked.targets.get(&callee) {
            Some(&Target::Function(def, _)) => {
                problem.label(self.checked.definitions[def].name.span, "defined here")
            }
            Some(Target::Builtin(Builtin::Array)) => {
                problem.help("write `array(value, n)`, or `array(value, n, m)`")
            }
            Some(Target::Builtin(Builtin::Reshape)) => {
                problem.help("write `reshape(a, n)`, or `reshape(a, n, m)`")
            }
            Some(Target::Builtin(Builtin::Assert)) => {
                problem.help("write `assert(x > 0)`, or `assert(x > 0, \"x is {}\", x)`")
            }
            Some(Target::Builtin(Builtin::Zero)) => {
                problem.help("`zero()` is one number; an array of zeros is `array(0, n)`")
            }
            Some(Target::Builtin(Builtin::Scalar(Operation::Min | Operation::Max))) => {
                problem.help("it compares two numbers; nest calls for more, or loop over an array")
            }
            _ => problem,
        }
    }

    /// If `hint` is a function type with as many parameters, it gives their types to the closure's
    /// parameters that have no annotation.
    pub fn infer_closure(
        &mut self,
        closure: Expr,
        parameters: &[ClosureParameter],
        body: Expr,
        hint: Option<Ty>,
    ) -> Ty {
        let expected = hint
            .and_then(|hint| self.as_function(hint))
            .filter(|function| function.parameters.len() == parameters.len());
        let expected_result = expected.as_ref().map(|function| Expectation {
            ty: function.result,
            reason: Reason::ClosureResult,
        });
        let (ty, captures) = self.collect_captures(|this| {
            this.in_scope(|this| {
                let parameters = this.bind_closure_parameters(parameters, expected.as_ref());
                let result = this.check_expr(body, expected_result);
                this.checked.types.function(parameters, result)
            })
        });
        self.checked.captures.insert(closure, captures);
        ty
    }

    fn bind_closure_parameters(
        &mut self,
        parameters: &[ClosureParameter],
        expected: Option<&FunctionType>,
    ) -> Rc<[Ty]> {
        let mut types = Vec::new();
        let mut names = PatternNames::default();
        for (position, parameter) in parameters.iter().enumerate() {
            let ty = if let Some(annotation) = parameter.annotation {
                self.resolve_type(annotation)
            } else if let Some(expected) = expected {
                expected.parameters[position]
            } else {
                let span = self.ast.pattern_span(&parameter.pattern);
                self.checked.types.unknown(Class::ANY, span)
            };
            self.bind_pattern(&parameter.pattern, ty, &mut names);
            types.push(ty);
        }
        types.into()
    }
}
