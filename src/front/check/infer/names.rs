//! Finds what a name in an expression stands for: a local, or else an item of the module.

use std::rc::Rc;

use crate::base::source::{Diagnostic, Span, is_slip_for};
use crate::base::value::ScalarType;
use crate::front::check::body::FirstOrderPlace;
use crate::front::check::builtin::Builtin;
use crate::front::check::checked::{Def, DefKind, Reference, Target};
use crate::front::check::checker::Checker;
use crate::front::check::foreign;
use crate::front::check::library::{self, Export};
use crate::front::check::scopes::Lookup;
use crate::front::check::types::{Class, Ty, TyKind};
use crate::front::check::wording::with_help;
use crate::front::syntax::ast::{Expr, Name};

impl Checker<'_> {
    /// Returns the type of a name, and records its target. `call` is the call whose callee the name
    /// is, if any. A call of a built-in never gets here.
    pub fn infer_name(&mut self, expr: Expr, name: &Name, call: Option<Expr>) -> Ty {
        if let Some(local) = self.find_local(&name.text) {
            self.checked.targets.insert(expr, Target::Local(local));
            return self.use_local(local);
        }
        let def = match self.use_item(&name.text) {
            Lookup::Found(def) => def,
            Lookup::Broken => return self.already_reported(),
            Lookup::Missing => {
                let role = call.map_or(Role::Value, |_| Role::Callee);
                return self.fail_unknown_name(name, role);
            }
        };

        let type_arguments = self.new_type_arguments(def, name.span);
        let definition = &self.checked.definitions[def];
        let (target, ty) = match definition.kind {
            DefKind::Function(_) => {
                let ty = self.instantiate(def, &type_arguments);
                (Target::Function(def, type_arguments.clone()), ty)
            }
            DefKind::Constant(..) => (Target::Constant(def), definition.signature.result),
            _ => return self.fail(type_as_value(name)),
        };
        self.checked.targets.insert(expr, target);
        self.add_reference(Reference {
            target: def,
            span: name.span,
            type_arguments,
            call,
        });
        // An error in the item's signature may leave unknowns here, which must not be reported.
        self.body.broken |= self.checked.types.holds_error(ty);
        ty
    }

    /// Returns whether the name is neither a local nor an item. An item is marked as used.
    pub fn is_unbound(&mut self, name: &Name) -> bool {
        self.find_local(&name.text).is_none() && self.use_item(&name.text) == Lookup::Missing
    }

    pub fn add_reference(&mut self, reference: Reference) {
        let definition = &mut self.checked.definitions[self.body.def];
        definition.references.push(reference);
    }

    /// Returns a new unknown for each type parameter of `def`, for its use at `span`.
    fn new_type_arguments(&mut self, def: Def, span: Span) -> Rc<[Ty]> {
        let mut arguments = Vec::new();
        for parameter in self.checked.definitions[def].signature.generics.clone() {
            let class = self.checked.types.class(parameter);
            let argument = self.checked.types.unknown(class, span);
            // Every other class has only scalars in it.
            if class == Class::ANY {
                let place = FirstOrderPlace::TypeArgument { parameter };
                self.require_first_order(argument, span, place);
            }
            arguments.push(argument);
        }
        arguments.into()
    }

    /// Returns the type of a function, with these arguments for its type parameters.
    fn instantiate(&mut self, def: Def, type_arguments: &[Ty]) -> Ty {
        let signature = &self.checked.definitions[def].signature;
        let types = &mut self.checked.types;
        let ty = types.function(signature.parameters[..].into(), signature.result);
        if type_arguments.is_empty() {
            ty
        } else {
            types.substitute(ty, type_arguments)
        }
    }

    fn fail_unknown_name(&mut self, name: &Name, role: Role) -> Ty {
        if Builtin::from_name(&name.text).is_some() && !self.was_dropped_by_parser(&name.text) {
            return self.fail(builtin_as_value(name));
        }
        if !self.should_report_unknown(name) {
            return self.already_reported();
        }
        let is_scalar_type = ScalarType::from_name(&name.text).is_some();
        if is_scalar_type || self.body.generics.contains_key(&name.text) {
            return self.fail(type_as_value(name));
        }
        self.fail(self.unknown_name(name, role))
    }

    fn unknown_name(&self, name: &Name, role: Role) -> Diagnostic {
        let problem = Diagnostic::error("unknown-name", format!("there is no `{name}` here"))
            .label(name.span, "unknown name");
        if !self.may_suggest_names() {
            return problem;
        }
        let earlier_locals = self.body.all_locals.iter().rev();
        let out_of_scope = earlier_locals
            .map(|&local| &self.checked.locals[local])
            .find(|earlier| earlier.text == name.text);
        if let Some(earlier) = out_of_scope {
            let label = format!("this `{name}` ends with its block or loop");
            let help = "make the value that you need the result of that block or loop, and bind \
                        that with `let`";
            problem.label(earlier.span, label).help(help)
        } else {
            self.suggest_for_unknown(problem, name, role)
        }
    }

    /// A name that the library or another language has is more likely meant than mistyped.
    fn suggest_for_unknown(&self, problem: Diagnostic, name: &Name, role: Role) -> Diagnostic {
        let in_library = library::module_of(&name.text)
            .map(|module| format!("the library has one: `use std::{module}::{name};`"));
        let Some(known) = in_library.or_else(|| foreign::value_help(&name.text)) else {
            let typo = self.suggest_own(name, role);
            return with_help(problem, typo.or_else(|| suggest_standard(name, role)));
        };
        // A variable may have any name, so `sum` may still be a typo of `sums`.
        let typo = self.suggest_own(name, role).filter(|_| role == Role::Value);
        with_help(problem, typo).help(known)
    }

    /// Returns a help that names the value in scope which `name` may be a typo of.
    pub fn suggest_value(&self, name: &Name) -> Option<String> {
        self.suggest_own(name, Role::Value)
    }

    /// Suggests one of the program's own names that can play this role.
    fn suggest_own(&self, name: &Name, role: Role) -> Option<String> {
        let types = &self.checked.types;
        let may_be_called = |ty: Ty| {
            matches!(types.kind(ty), TyKind::Function { .. }) || types.is_unconstrained(ty)
        };
        let innermost_first = self.body.scope_stack.iter().rev();
        let locals = innermost_first
            .filter(|&&local| role == Role::Value || may_be_called(self.local_info[local].ty))
            .map(|&local| &*self.checked.locals[local].text);
        let items = self.item_names(|def| {
            let is_suitable = match self.checked.definitions[def].kind {
                DefKind::Alias(_) => false,
                DefKind::Constant(..) => role == Role::Value,
                // A function is seldom a value in its own body.
                _ => role == Role::Callee || def != self.body.def,
            };
            let text = &self.checked.definitions[def].name.text;
            is_suitable && (!self.checked.in_library(def) || is_slip_for(&name.text, text))
        });
        self.did_you_mean(&name.text, locals.chain(items))
    }
}

/// How a name is used.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Callee,
    Value,
}

/// Suggests a built-in, or an item of the library together with its `use`.
fn suggest_standard(name: &Name, role: Role) -> Option<String> {
    let builtin = Builtin::names().find(|builtin| is_slip_for(&name.text, builtin));
    if let (Role::Callee, Some(builtin)) = (role, builtin) {
        return Some(format!("did you mean `{builtin}`?"));
    }
    let Export { module, name, .. } = library::exports().find(|export| match role {
        Role::Callee => export.is_function && is_slip_for(&name.text, export.name),
        // `e` is more often a variable than Euler's number.
        Role::Value => {
            !export.is_function
                && name.text.len() > 1
                && name.text.eq_ignore_ascii_case(export.name)
        }
    })?;
    Some(format!(
        "did you mean `{name}`? It needs `use std::{module}::{name};`"
    ))
}

fn builtin_as_value(name: &Name) -> Diagnostic {
    let message = format!("the built-in `{name}` can only be called");
    let help = format!("to pass it on, wrap it in a closure, such as `|x| {name}(x)`");
    Diagnostic::error("builtin-as-value", message)
        .label(name.span, "it is not a value")
        .help(help)
}

fn type_as_value(name: &Name) -> Diagnostic {
    Diagnostic::error("type-as-value", format!("`{name}` is a type, not a value"))
        .label(name.span, "a value is needed here")
        .help(format!("to convert a number, write `x as {name}`"))
}
