//! Turns a type as the source writes it into a [`Ty`].
//!
//! A `Ty` holds an array's rank but not its lengths. The dimensions of a signature are collected
//! beside the type, and everywhere else a dimension must be `_`.

use super::checked::{Def, DefKind, Dimension};
use super::checker::{AliasState, Checker};
use super::foreign;
use super::scopes::Lookup;
use super::types::{Class, Mutability, Ty, TyKind};
use super::wording::too_many_dimensions;
use crate::base::source::{Diagnostic, Span};
use crate::base::value::{MAX_RANK, ScalarType};
use crate::front::syntax::ast::{Expr, Name, TypeExpr, TypeKind};

/// Collects the dimensions of a type in a signature.
struct DimensionList<'a> {
    /// The positions that lead through tuples to the type that is being resolved.
    path: Vec<usize>,
    found: &'a mut Vec<Dimension>,
}

impl Checker<'_> {
    /// Resolves a type whose dimensions must all be `_`.
    pub fn resolve_type(&mut self, written: TypeExpr) -> Ty {
        self.resolve_type_into(written, None)
    }

    /// Resolves a type in a signature, and adds its dimensions to `found`, under `path`.
    pub fn resolve_sized_type(
        &mut self,
        written: TypeExpr,
        path: &[usize],
        found: &mut Vec<Dimension>,
    ) -> Ty {
        let path = path.to_vec();
        self.resolve_type_into(written, Some(&mut DimensionList { path, found }))
    }

    fn resolve_type_into(&mut self, written: TypeExpr, list: Option<&mut DimensionList>) -> Ty {
        let node = &self.ast.types[written];
        self.nested(node.span, |this| match &node.kind {
            TypeKind::Error => this.already_reported(),
            TypeKind::Named(name) => this.resolve_type_name(name),
            TypeKind::Tuple(parts) => this.resolve_tuple(parts, list),
            TypeKind::Function { parameters, result } => {
                let parameters = parameters.iter().map(|&ty| this.resolve_type(ty)).collect();
                let result = result.map_or(Ty::UNIT, |ty| this.resolve_type(ty));
                this.checked.types.function(parameters, result)
            }
            TypeKind::Array {
                mutable,
                element,
                dimensions,
            } => {
                this.collect_dimensions(dimensions, list);
                let mutability = if *mutable {
                    Mutability::Mutable
                } else {
                    Mutability::ReadOnly
                };
                this.resolve_array(*element, dimensions.len(), mutability, node.span)
            }
        })
    }

    fn resolve_tuple(&mut self, written: &[TypeExpr], mut list: Option<&mut DimensionList>) -> Ty {
        let mut parts = Vec::new();
        for (position, &part) in written.iter().enumerate() {
            if let Some(list) = &mut list {
                list.path.push(position);
            }
            parts.push(self.resolve_type_into(part, list.as_deref_mut()));
            if let Some(list) = &mut list {
                list.path.pop();
            }
        }
        self.checked.types.tuple(parts)
    }

    /// Adds an array's dimensions to the list. If there is no list, they must all be `_`.
    fn collect_dimensions(&mut self, sizes: &[Option<Expr>], list: Option<&mut DimensionList>) {
        if let Some(list) = list {
            for (axis, &size) in sizes.iter().enumerate() {
                if let Some(size) = size {
                    let path = list.path.clone();
                    list.found.push(Dimension { path, axis, size });
                }
            }
        } else if let Some(&size) = sizes.iter().flatten().next() {
            let help =
                "only a `fn` item's own parameters and result, and a `const`, can state sizes";
            self.fail(
                Diagnostic::error("misplaced-size", "a dimension must be `_` here")
                    .label(self.ast[size].span, "write `_`")
                    .help(help),
            );
        }
    }

    fn resolve_array(
        &mut self,
        element: TypeExpr,
        rank: usize,
        mutability: Mutability,
        span: Span,
    ) -> Ty {
        let element = self.resolve_element_type(element);
        if rank > MAX_RANK {
            self.fail(too_many_dimensions(rank, span))
        } else if element == Ty::ERROR {
            Ty::ERROR
        } else {
            self.checked.types.array(element, rank, mutability)
        }
    }

    fn resolve_element_type(&mut self, written: TypeExpr) -> Ty {
        let ty = self.resolve_type(written);
        // In `fn f<T>(a: [T])`, being an element is what bounds `T` to the scalars.
        if self.body.in_signature
            && let TyKind::Parameter { class, .. } = &mut self.checked.types.kinds[ty]
            && *class == Class::ANY
        {
            *class = Class::SCALAR;
        }
        self.require_element_type(ty, self.ast.types[written].span)
    }

    /// Returns `ty` if an array can hold it, and otherwise reports an error at `span`.
    pub fn require_element_type(&mut self, ty: Ty, span: Span) -> Ty {
        let types = &mut self.checked.types;
        if types.constrain(ty, Class::SCALAR) {
            return ty;
        }
        let help = match types.kind(ty) {
            TyKind::Array(_) => {
                "an array of rows is `[T; _, _]`; make one with `array(value, rows, columns)`"
                    .into()
            }
            TyKind::Tuple(_) => "keep each part in an array of its own".into(),
            _ => types
                .suggest_bound(ty, Class::SCALAR)
                .unwrap_or("an element is a number or a `bool`".into()),
        };
        let message = format!("an array holds scalars, not {}", types.describe(ty));
        self.fail(
            Diagnostic::error("invalid-element", message)
                .label(span, "not a scalar")
                .help(help),
        )
    }

    fn resolve_type_name(&mut self, name: &Name) -> Ty {
        if let Some(scalar) = ScalarType::from_name(&name.text) {
            return Ty::scalar(scalar);
        }
        if let Some(&parameter) = self.body.generics.get(&name.text) {
            self.body.generic_uses += 1;
            return parameter;
        }
        let item = self.use_item(&name.text);
        if let Lookup::Found(def) = item
            && let DefKind::Alias(_) = self.checked.definitions[def].kind
        {
            self.resolve_alias(def, name)
        } else if item != Lookup::Broken && self.should_report_unknown(name) {
            self.fail(self.unknown_type(name))
        } else {
            self.already_reported()
        }
    }

    fn resolve_alias(&mut self, def: Def, name: &Name) -> Ty {
        if self.aliases.get(&def) == Some(&AliasState::InProgress) {
            // The alias counts as resolved from here on, so that its cycle is reported once.
            self.aliases.insert(def, AliasState::Resolved);
            let declared = self.checked.definitions[def].name.span;
            let message = format!("the type `{name}` mentions itself");
            let help =
                "`type` only gives a type another name; link values by their indices in an array";
            return self.fail(
                Diagnostic::error("recursive-type", message)
                    .label(name.span, "mentioned here")
                    .label(declared, "in its own definition")
                    .help(help),
            );
        }
        self.check_signature(def);
        let alias = &self.checked.definitions[def];
        self.body.broken |= alias.broken;
        alias.signature.result
    }

    fn unknown_type(&self, name: &Name) -> Diagnostic {
        let mut generics: Vec<&str> = self.body.generics.keys().map(|name| &**name).collect();
        // The first of two equally near names is suggested, so hash order must not decide.
        generics.sort_unstable();
        let known = generics.into_iter().chain(self.type_names());

        let help = if let Some(help) = foreign::type_help(&name.text) {
            help
        } else if let Some(help) = self.did_you_mean(&name.text, known) {
            help
        } else if name.text.len() == 1 {
            format!("declare it as a type parameter: `fn name<{name}>(…)`")
        } else {
            foreign::SCALAR_TYPES.to_owned()
        };
        Diagnostic::error("unknown-type", format!("there is no type `{name}`"))
            .label(name.span, "not a type")
            .help(help)
    }
}
