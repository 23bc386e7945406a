//! Checks that each number literal fits its type.
//!
//! In a generic function, a literal's type may be a type parameter. Such a literal must fit every
//! type that the parameter stands for anywhere in the program, so it is checked after all bodies.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use rustc_hash::FxHashMap;

use crate::base::source::{Diagnostic, Span};
use crate::base::value::ScalarType;
use crate::front::check::checked::Def;
use crate::front::check::checker::Checker;
use crate::front::check::types::TyKind;
use crate::front::syntax::ast::{Expr, ExprKind};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct TypeParameter {
    function: Def,
    position: usize,
}

/// The fact that a type parameter stands for a scalar type, because of the use at `span`.
#[derive(Clone, Copy)]
struct Instantiation {
    parameter: TypeParameter,
    ty: ScalarType,
    span: Span,
}

/// For each type parameter, the scalar types that it stands for, each with a use that causes it.
type ScalarArguments = FxHashMap<TypeParameter, BTreeMap<ScalarType, Span>>;

impl Checker<'_> {
    /// Checks the literals of the current body, once its types are solved.
    pub fn check_literals(&mut self) {
        let had_error = self.body.broken;
        for literal in std::mem::take(&mut self.body.literals) {
            // After an error, a literal may be an `i64` only because the use that would have fixed
            // its type was lost. The operand of a cast has no such use.
            let may_be_wrong_default = had_error && !self.body.casts.contains_key(&literal);
            match *self.checked.types.kind(self.checked.expr_types[literal]) {
                TyKind::Parameter { .. } => self.generic_literals.push((self.body.def, literal)),
                TyKind::Scalar(ScalarType::I64) if may_be_wrong_default => {}
                TyKind::Scalar(ty) => {
                    if let Some(problem) = self.range_error(literal, ty) {
                        self.fail(problem.help(self.range_help(literal, ty)));
                    }
                }
                _ => {}
            }
        }
    }

    fn fits(&self, literal: Expr, ty: ScalarType) -> bool {
        match self.ast[literal].kind {
            ExprKind::Number(number) => number.word(ty).is_some(),
            _ => unreachable!("only numbers are recorded as literals"),
        }
    }

    /// Returns an error, with no help yet, if the literal does not fit `ty`.
    fn range_error(&self, literal: Expr, ty: ScalarType) -> Option<Diagnostic> {
        if self.fits(literal, ty) {
            return None;
        }
        let label = if ty.is_float() {
            format!("as `{ty}` it would round to infinity")
        } else {
            let (least, greatest) = ty.limits();
            format!("`{ty}` goes from {least} to {greatest}")
        };
        let quoted = self.quote(literal, "this literal");
        let message = format!("{quoted} does not fit `{ty}`");
        let span = self.ast[literal].span;
        Some(Diagnostic::error("literal-out-of-range", message).label(span, label))
    }

    fn range_help(&self, literal: Expr, ty: ScalarType) -> String {
        let node = &self.ast[literal];
        let text = self.sources.snippet(node.place);
        let has_suffix = matches!(node.kind, ExprKind::Number(number) if number.suffix.is_some());
        let cast_target = self.body.casts.get(&literal);
        let cast_target = cast_target.and_then(|&target| self.checked.types.as_scalar(target));
        let unsigned = ScalarType::from_name(&ty.name().replace('i', "u"));

        if has_suffix {
            "give it the suffix of a type that holds it".into()
        } else if let Some(target) = cast_target
            && target.is_integer()
            && self.fits(literal, target)
        {
            format!("`as` gives its operand no hint; use a suffix: `{text}{target}`")
        } else if let Some(unsigned) = unsigned
            && self.fits(literal, unsigned)
        {
            format!(
                "use a type that holds it, or for the same bits write `{text}{unsigned} as {ty}`"
            )
        } else {
            "a literal takes the type that its use needs; use a wider type there".into()
        }
    }

    /// Checks the literals whose type is a type parameter, once every body has been checked.
    pub fn check_generic_literals(&mut self) {
        let arguments = self.scalar_arguments();
        for (function, literal) in std::mem::take(&mut self.generic_literals) {
            if let Some(problem) = self.generic_range_error(function, literal, &arguments) {
                self.diagnostics.push(problem);
                self.checked.definitions[function].broken = true;
            }
        }
    }

    fn generic_range_error(
        &self,
        function: Def,
        literal: Expr,
        arguments: &ScalarArguments,
    ) -> Option<Diagnostic> {
        let literal_type = self.checked.expr_types[literal];
        let position = self.checked.types.parameter_position(literal_type)?;
        let mut uses = arguments.get(&TypeParameter { function, position })?.iter();
        let (&ty, &span) = uses.find(|&(&ty, _)| !self.fits(literal, ty))?;

        let parameter = self.checked.types.describe(literal_type);
        let mut problem = self
            .range_error(literal, ty)?
            .label(span, format!("{parameter} is `{ty}` because of this use"))
            .help("a literal must fit every type that its function is used at");
        // The first label is the error's place, which should be in the user's code.
        if self.checked.in_library(function) {
            problem.labels.reverse();
        }
        Some(problem)
    }

    /// Finds the scalar types that each type parameter stands for. A use gives either a scalar, or
    /// a type parameter of the caller, whose own types then flow on to the callee.
    fn scalar_arguments(&self) -> ScalarArguments {
        let types = &self.checked.types;
        let mut flows_to: FxHashMap<TypeParameter, Vec<TypeParameter>> = FxHashMap::default();
        let mut worklist = Vec::new();
        // The worklist is a stack. Filling it in reverse makes the earliest use the one to blame.
        for (caller, definition) in self.checked.definitions.iter().rev() {
            for reference in definition.references.iter().rev() {
                for (position, &argument) in reference.type_arguments.iter().enumerate() {
                    let parameter = TypeParameter {
                        function: reference.target,
                        position,
                    };
                    if let Some(ty) = types.as_scalar(argument) {
                        worklist.push(Instantiation {
                            parameter,
                            ty,
                            span: reference.span,
                        });
                    } else if let Some(position) = types.parameter_position(argument) {
                        let own = TypeParameter {
                            function: caller,
                            position,
                        };
                        flows_to.entry(own).or_default().push(parameter);
                    }
                }
            }
        }

        let mut arguments = ScalarArguments::default();
        while let Some(found) = worklist.pop() {
            let known = arguments.entry(found.parameter).or_default();
            if let Entry::Vacant(entry) = known.entry(found.ty) {
                entry.insert(found.span);
                for &parameter in flows_to.get(&found.parameter).into_iter().flatten() {
                    worklist.push(Instantiation { parameter, ..found });
                }
            }
        }
        arguments
    }
}
