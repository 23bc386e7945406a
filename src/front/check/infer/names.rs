//! Finds what a name in an expression stands for: a local, or else an item of the module.

use std::rc::Rc;

use crate::base::source::{Diagnostic, Span};
use crate::base::value::ScalarType;
use crate::front::check::body::FirstOrderPlace;
use crate::front::check::builtin::Builtin;
use crate::front::check::checked::{Def, DefKind, Reference, Target};
use crate::front::check::checker::Checker;
use crate::front::check::library;
use crate::front::check::scopes::Lookup;
use crate::front::check::types::{Class, Ty};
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
            Lookup::Missing => return self.fail_unknown_name(name),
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

    fn fail_unknown_name(&mut self, name: &Name) -> Ty {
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
        self.fail(self.unknown_name(name))
    }

    fn unknown_name(&self, name: &Name) -> Diagnostic {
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
        } else if let Some(module) = library::module_of(&name.text) {
            with_help(problem, self.suggest_value(name))
                .help(format!("the library has one: `use std::{module}::{name};`"))
        } else if let Some(help) = foreign_name_help(&name.text) {
            problem.help(help)
        } else {
            with_help(problem, self.suggest_value(name))
        }
    }

    /// Returns a help that names the value in scope which `name` may be a typo of.
    pub fn suggest_value(&self, name: &Name) -> Option<String> {
        let innermost_first = self.body.scope_stack.iter().rev();
        let locals = innermost_first.map(|&local| &*self.checked.locals[local].text);
        // A dimension cannot call anything, so no built-in is suggested in a signature.
        let builtins = Builtin::names().filter(|_| !self.body.in_signature);
        let known = locals.chain(self.value_names()).chain(builtins);
        self.did_you_mean(&name.text, known)
    }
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

/// Returns a help for a name from another language.
fn foreign_name_help(name: &str) -> Option<&'static str> {
    Some(match name {
        "True" | "False" | "TRUE" | "FALSE" => "write `true` or `false`",
        "None" | "null" | "NULL" | "nil" => {
            "there is no null; use a special number such as -1, or a tuple with a `bool`"
        }
        "range" => "a range is written `0..n`, or `0..n step 2`",
        "enumerate" | "zip" => "loop over the indices: `for i in 0..len(a) { … a[i] … }`",
        "print" | "println" | "printf" | "puts" => {
            "a program shows values by returning them from `main`"
        }
        "int" | "float" | "double" | "long" => "convert a number with `x as i64` or `x as f64`",
        "length" | "size" | "sizeof" | "strlen" => "the length of an array is `len(a)`",
        "malloc" | "calloc" | "zeros" | "vec" => "make an array with `array(0, n)`",
        "round" | "rint" => "`nearest(x)` rounds to the nearest whole number, with ties to even",
        "fabs" | "fmin" | "fmax" | "sqrtf" => {
            "`abs`, `min`, `max` and `sqrt` work on floats of either width"
        }
        "pass" => "an empty block is `{}`",
        "not" => "`not` is written `!`",
        _ => return None,
    })
}
