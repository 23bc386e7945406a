//! Binds patterns, and finds what the names in expressions stand for.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::definition::Holder;
use crate::base::source::{Diagnostic, Span, nearest};
use crate::base::value::ScalarType;
use crate::front::check::scopes::bound_twice;
use crate::front::check::{
    Builtin, Checker, Class, Def, DefKind, Mention, Target, Ty, TyKind, counted, library,
};
use crate::front::syntax::ast::{Expr, Local, Name, Pattern, TypeExpr};

#[derive(Clone, Default)]
pub struct Bound {
    pub ty: Ty,
    pub uses: usize,
    /// For a parameter of a `fn` item.
    pub parameter_type: Option<TypeExpr>,
    pub shadows: Option<Local>,
    /// How many blocks are around it.
    pub blocks: usize,
    /// Whether the innermost loop around it is a `while`.
    pub in_while: bool,
    /// How many closures are around it.
    closures: usize,
}

/// The names bound so far in one pattern, parameter list or loop header.
pub type Group = FxHashMap<Rc<str>, Span>;

impl Checker<'_> {
    pub(in crate::front::check) fn bind(&mut self, local: Local, ty: Ty) {
        let shadows = self
            .body
            .visible
            .insert(self.out.locals[local].text.clone(), local);
        let (blocks, closures) = (self.body.open_blocks, self.body.captures.len());
        let in_while = self.body.innermost_loop.is_while;
        self.bindings[local] = Bound {
            ty,
            uses: 0,
            parameter_type: None,
            shadows,
            blocks,
            in_while,
            closures,
        };
        self.body.stack.push(local);
        self.body.bound.push(local);
    }

    /// Runs `inner`, and then forgets the names that it bound.
    pub(in crate::front::check) fn scoped<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> T {
        let height = self.body.stack.len();
        self.body.open_blocks += 1;
        let result = inner(self);
        self.body.open_blocks -= 1;
        for local in self.body.stack.drain(height..).rev() {
            let name = &self.out.locals[local].text;
            match self.bindings[local].shadows {
                Some(outer) => self.body.visible.insert(name.clone(), outer),
                None => self.body.visible.remove(name),
            };
        }
        result
    }

    pub(in crate::front::check) fn local(&self, name: &str) -> Option<Local> {
        self.body.visible.get(name).copied()
    }

    pub(in crate::front::check) fn bind_pattern(
        &mut self,
        pattern: &Pattern,
        ty: Ty,
        group: &mut Group,
    ) {
        match pattern {
            Pattern::Ignore(_) => {}
            &Pattern::Bind(local) => {
                let name = &self.ast.locals[local];
                let ty = match group.insert(name.text.clone(), name.span) {
                    Some(first) => self.fail(bound_twice(
                        &name.text,
                        "pattern or header",
                        first,
                        name.span,
                    )),
                    None => ty,
                };
                self.bind(local, ty);
            }
            Pattern::Tuple(span, patterns) => {
                let parts = self.parts_for(*span, patterns, ty);
                for (pattern, &part) in patterns.iter().zip(parts.iter()) {
                    self.bind_pattern(pattern, part, group);
                }
            }
        }
    }

    fn parts_for(&mut self, span: Span, patterns: &[Pattern], ty: Ty) -> Rc<[Ty]> {
        match self.out.types.kind(ty) {
            TyKind::Tuple(parts) if parts.len() == patterns.len() => return parts.clone(),
            TyKind::Unknown(unknown) if unknown.class == Class::ANY => {
                let spans: Vec<Span> = patterns
                    .iter()
                    .map(|pattern| self.ast.pattern_span(pattern))
                    .collect();
                let parts: Vec<Ty> = spans
                    .into_iter()
                    .map(|span| self.out.types.unknown(Class::ANY, span))
                    .collect();
                let tuple = self.out.types.tuple(parts.clone());
                self.out.types.solve(self.out.types.resolve(ty), tuple);
                self.catch_up();
                return parts.into();
            }
            TyKind::Error => {}
            _ => {
                let (parts, found) = (
                    counted(patterns.len(), "part", "parts"),
                    self.out.types.describe(ty),
                );
                let message =
                    format!("this pattern is a tuple of {parts}, but the value is {found}");
                let diagnostic = Diagnostic::error("pattern-mismatch", message)
                    .label(span, format!("it has {parts}"));
                self.fail(diagnostic.help("give a tuple one name, or `_`, for each of its parts"));
            }
        }
        vec![Ty::ERROR; patterns.len()].into()
    }

    /// The type of a name that is not a called built-in. `call` is the call whose callee it is.
    pub(in crate::front::check) fn name(
        &mut self,
        expr: Expr,
        name: &Name,
        call: Option<Expr>,
    ) -> Ty {
        if let Some(local) = self.local(&name.text) {
            self.bindings[local].uses += 1;
            for captures in self.body.captures[self.bindings[local].closures..]
                .iter_mut()
                .rev()
            {
                if !captures.insert(local) {
                    break;
                }
            }
            self.out.targets.insert(expr, Target::Local(local));
            return self.bindings[local].ty;
        }
        let def = match self.item(&name.text) {
            Some(Some(def)) => def,
            Some(None) => return self.already_reported(),
            None => return self.unknown_name(name),
        };
        let (target, ty) = match self.out.definitions[def].kind {
            DefKind::Function(_) => self.instantiate(def, name.span),
            DefKind::Constant(..) => (
                Target::Constant(def),
                self.out.definitions[def].signature.result,
            ),
            _ => return self.fail(type_as_value(name)),
        };
        let type_arguments = if let Target::Function(_, arguments) = &target {
            arguments.clone()
        } else {
            Rc::default()
        };
        self.out.definitions[self.body.def].mentions.push(Mention {
            target: def,
            span: name.span,
            type_arguments,
            call,
        });
        self.out.targets.insert(expr, target);
        // Its type may have holes, which would leave unknowns here.
        self.body.broken |= self.out.types.any(ty, |part, _| part == Ty::ERROR);
        ty
    }

    fn instantiate(&mut self, def: Def, span: Span) -> (Target, Ty) {
        let (types, signature) = (&mut self.out.types, &self.out.definitions[def].signature);
        let mut arguments = Vec::new();
        for &generic in &signature.generics {
            let class = types.class(generic);
            let argument = types.unknown(class, span);
            if class == Class::ANY {
                self.body
                    .function_free
                    .push((argument, span, Holder::TypeArgument(generic)));
            }
            arguments.push(argument);
        }
        let ty = types.add(TyKind::Function {
            parameters: signature.parameters[..].into(),
            result: signature.result,
        });
        let ty = if arguments.is_empty() {
            ty
        } else {
            types.substitute(ty, &arguments)
        };
        (Target::Function(def, arguments.into()), ty)
    }

    fn unknown_name(&mut self, name: &Name) -> Ty {
        if Builtin::from_name(&name.text).is_some() && !self.is_doubtful(&name.text) {
            return self.fail(
                Diagnostic::error(
                    "builtin-as-value",
                    format!("the built-in `{name}` can only be called"),
                )
                .label(name.span, "it is not a value")
                .help(format!(
                    "to pass it on, wrap it in a closure, such as `|x| {name}(x)`"
                )),
            );
        } else if self.is_doubtful(&name.text) || !self.body.unknown_names.insert(name.text.clone())
        {
            return self.already_reported();
        } else if ScalarType::from_name(&name.text).is_some()
            || self.body.generics.contains_key(&name.text)
        {
            return self.fail(type_as_value(name));
        }
        let diagnostic = Diagnostic::error("unknown-name", format!("there is no `{name}` here"))
            .label(name.span, "unknown name");
        if !self.may_search() {
            return self.fail(diagnostic);
        }
        let ended = self
            .body
            .bound
            .iter()
            .rev()
            .map(|&local| &self.out.locals[local])
            .find(|old| old.text == name.text);
        self.fail(if let Some(ended) = ended {
            diagnostic
                .label(ended.span, format!("this `{name}` ends with its block or loop"))
                .help("make the value that you need the result of that block or loop, and bind that with `let`")
        } else if let Some(module) = library::module_of(&name.text) {
            self.suggest(diagnostic, name).help(format!("the library has one: `use std::{module}::{name};`"))
        } else if let Some(help) = foreign_name(&name.text) {
            diagnostic.help(help)
        } else {
            self.suggest(diagnostic, name)
        })
    }

    pub(in crate::front::check) fn suggest(
        &self,
        diagnostic: Diagnostic,
        name: &Name,
    ) -> Diagnostic {
        let locals = self
            .body
            .stack
            .iter()
            .rev()
            .map(|&local| &*self.out.locals[local].text);
        let builtins = Builtin::names()
            .filter(|_| !self.body.in_signature)
            .map(|name| -> &str { name });
        let known = locals.chain(self.item_names(false)).chain(builtins);
        match self
            .may_search()
            .then(|| nearest(&name.text, known))
            .flatten()
        {
            Some(meant) => diagnostic.help(format!("did you mean `{meant}`?")),
            None => diagnostic,
        }
    }
}

fn type_as_value(name: &Name) -> Diagnostic {
    Diagnostic::error("type-as-value", format!("`{name}` is a type, not a value"))
        .label(name.span, "a value is needed here")
        .help(format!("to convert a number, write `x as {name}`"))
}

fn foreign_name(name: &str) -> Option<&'static str> {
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
