//! Written types: aliases, annotations, and the signatures of items with their dimensions.

use rustc_hash::FxHashMap;

use super::infer::definition::Body;
use super::scopes::bound_twice;
use super::types::Mutability;
use super::{Checker, Class, Def, DefKind, Dimension, Signature, Target, Ty, TyKind};
use crate::base::source::{Diagnostic, nearest};
use crate::base::value::{MAX_RANK, Operation, ScalarType};
use crate::front::syntax::ast::Parameter;
use crate::front::syntax::ast::{
    Expr, ExprKind, Function, Generic, Name, Pattern, TypeExpr, TypeKind,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    Started,
    Done,
}

/// Where a type may have dimensions, this collects them.
struct Dimensions<'a> {
    path: Vec<usize>,
    found: &'a mut Vec<Dimension>,
}

impl Checker<'_> {
    pub(super) fn signature(&mut self, def: Def) {
        if self.aliases.contains_key(&def) {
            return;
        }
        let outer = std::mem::replace(&mut self.body, Body::new(def, &self.out));
        self.body.in_signature = true;
        let mut signature = Signature::default();
        match self.out.definitions[def].kind {
            DefKind::Function(function) => signature = self.function_signature(function),
            DefKind::Constant(ty, _) => {
                signature.result =
                    self.sized_type(ty, Vec::new(), &mut signature.result_dimensions);
                self.check_constant_type(ty, signature.result);
            }
            DefKind::Alias(ty) => {
                self.aliases.insert(def, Progress::Started);
                self.refuse_scalar_name(&self.out.definitions[def].name.clone());
                signature.result = self.written_type(ty);
                self.aliases.insert(def, Progress::Done);
            }
            DefKind::Count(_) | DefKind::Broken => {}
        }
        let definition = &mut self.out.definitions[def];
        definition.signature = signature;
        definition.broken |= std::mem::replace(&mut self.body, outer).broken;
    }

    fn function_signature(&mut self, function: &Function) -> Signature {
        let generics = function.generics.iter().enumerate();
        let generics = generics
            .map(|(position, generic)| self.type_parameter(position, generic))
            .collect();
        let mut signature = Signature {
            generics,
            result: Ty::UNIT,
            ..Signature::default()
        };
        for (position, &Parameter { ty, .. }) in function.parameters.iter().enumerate() {
            signature.parameters.push(self.sized_type(
                ty,
                vec![position],
                &mut signature.dimensions,
            ));
        }
        if let Some(result) = function.result {
            signature.result =
                self.sized_type(result, Vec::new(), &mut signature.result_dimensions);
        }
        signature
    }

    fn type_parameter(&mut self, position: usize, Generic { name, bound }: &Generic) -> Ty {
        self.refuse_scalar_name(name);
        let class = match bound.as_ref().map(|bound| (&*bound.text, bound.span)) {
            None => Class::ANY,
            Some(("Num", _)) => Class::NUM,
            Some(("Int", _)) => Class::INT,
            Some(("Float", _)) => Class::FLOAT,
            Some((other, span)) => {
                self.body.generics.insert(name.text.clone(), Ty::ERROR);
                return self.fail(
                    Diagnostic::error("unknown-bound", format!("`{other}` is not a bound"))
                        .label(span, "not known")
                        .help("the bounds are `Num`, `Int` and `Float`; with none, a parameter takes any type"),
                );
            }
        };
        let ty = self.out.types.add(TyKind::Parameter {
            position,
            class,
            name: name.text.clone(),
        });
        self.body.generics.insert(name.text.clone(), ty);
        ty
    }

    fn refuse_scalar_name(&mut self, name: &Name) {
        if ScalarType::from_name(&name.text).is_some() {
            let message = format!("`{name}` is a built-in type already");
            self.fail(
                Diagnostic::error("duplicate-name", message)
                    .label(name.span, "choose another name"),
            );
        }
    }

    fn check_constant_type(&mut self, written: TypeExpr, ty: Ty) {
        let (what, help) = if self.out.types.holds_function(ty) {
            ("a function", "declare it with `fn`")
        } else if self.out.types.any(ty, |_, kind| {
            matches!(
                kind,
                TyKind::Array {
                    mutability: Mutability::Mutable,
                    ..
                }
            )
        }) {
            (
                "a `mut` array",
                "remove `mut`; for an array to write, call `array(value, n)` in a function",
            )
        } else {
            return;
        };
        let diagnostic =
            Diagnostic::error("invalid-constant", format!("a constant cannot hold {what}"));
        self.fail(
            diagnostic
                .label(self.ast.types[written].span, "in this type")
                .help(help),
        );
    }

    /// A type all of whose dimensions must be `_`.
    pub(super) fn written_type(&mut self, ty: TypeExpr) -> Ty {
        self.lower(ty, None)
    }

    fn sized_type(&mut self, ty: TypeExpr, path: Vec<usize>, found: &mut Vec<Dimension>) -> Ty {
        self.lower(ty, Some(&mut Dimensions { path, found }))
    }

    fn lower(&mut self, ty: TypeExpr, mut dimensions: Option<&mut Dimensions>) -> Ty {
        let node = &self.ast.types[ty];
        self.nested(node.span, |this| match &node.kind {
            TypeKind::Error => this.already_reported(),
            TypeKind::Named(name) => this.named_type(name),
            TypeKind::Tuple(written) => {
                let mut parts = Vec::new();
                for (position, &part) in written.iter().enumerate() {
                    dimensions.iter_mut().for_each(|dimensions| dimensions.path.push(position));
                    parts.push(this.lower(part, dimensions.as_deref_mut()));
                    dimensions.iter_mut().for_each(|dimensions| _ = dimensions.path.pop());
                }
                this.out.types.tuple(parts)
            }
            TypeKind::Function { parameters, result } => {
                let parameters = parameters.iter().map(|&parameter| this.written_type(parameter)).collect();
                let result = result.map_or(Ty::UNIT, |result| this.written_type(result));
                this.out.types.add(TyKind::Function { parameters, result })
            }
            TypeKind::Array { mutable, element, dimensions: written } => {
                let mut sizes = written.iter().enumerate().filter_map(|(axis, size)| Some((axis, (*size)?)));
                if let Some(Dimensions { path, found }) = dimensions {
                    found.extend(sizes.map(|(axis, size)| Dimension { path: path.clone(), axis, size }));
                } else if let Some((_, size)) = sizes.next() {
                    this.fail(
                        Diagnostic::error("misplaced-size", "a dimension must be `_` here")
                            .label(this.ast[size].span, "write `_`")
                            .help("only a `fn` item's own parameters and result, and a `const`, can state sizes"),
                    );
                }
                let (element, rank) = (this.element_type(*element), written.len());
                if rank > MAX_RANK {
                    return this.fail(super::infer::arrays::too_many_dimensions(rank, node.span));
                } else if element == Ty::ERROR {
                    return element;
                }
                this.out.types.add(TyKind::Array {
                    element,
                    rank,
                    mutability: if *mutable { Mutability::Mutable } else { Mutability::ReadOnly },
                })
            }
        })
    }

    fn element_type(&mut self, written: TypeExpr) -> Ty {
        let ty = self.written_type(written);
        if let TyKind::Parameter {
            class: class @ Class::ANY,
            ..
        } = &mut self.out.types.kinds[ty]
            && self.body.in_signature
        {
            *class = Class::SCALAR;
        }
        if self.out.types.require(ty, Class::SCALAR) {
            ty
        } else {
            self.not_an_element(ty, self.ast.types[written].span)
        }
    }

    fn named_type(&mut self, name: &Name) -> Ty {
        if let Some(scalar) = ScalarType::from_name(&name.text) {
            return Ty::scalar(scalar);
        } else if let Some(&parameter) = self.body.generics.get(&name.text) {
            self.body.generic_mentions += 1;
            return parameter;
        }
        match self.item(&name.text) {
            Some(None) => self.already_reported(),
            Some(Some(def)) if matches!(self.out.definitions[def].kind, DefKind::Alias(_)) => {
                self.alias(def, name)
            }
            _ if self.is_doubtful(&name.text)
                || !self.body.unknown_names.insert(name.text.clone()) =>
            {
                self.already_reported()
            }
            _ => self.fail(self.unknown_type(name)),
        }
    }

    fn alias(&mut self, def: Def, name: &Name) -> Ty {
        if self.aliases.get(&def) == Some(&Progress::Started) {
            self.aliases.insert(def, Progress::Done);
            return self.fail(
                Diagnostic::error("recursive-type", format!("the type `{name}` mentions itself"))
                    .label(name.span, "mentioned here")
                    .label(self.out.definitions[def].name.span, "in its own definition")
                    .help("`type` only gives a type another name; link values by their indices in an array"),
            );
        }
        self.signature(def);
        self.body.broken |= self.out.definitions[def].broken;
        self.out.definitions[def].signature.result
    }

    fn unknown_type(&self, name: &Name) -> Diagnostic {
        let diagnostic = Diagnostic::error("unknown-type", format!("there is no type `{name}`"))
            .label(name.span, "not a type");
        diagnostic.help(match &*name.text {
            "int" | "long" | "short" | "integer" | "Int" | "isize" => {
                "integer types name their width: `i64`, `i32`, …".into()
            }
            "usize" | "size_t" => "lengths and indices are `i64`".into(),
            "uint" | "unsigned" => "unsigned types name their width: `u64`, `u32`, …".into(),
            "float" | "double" | "real" | "Float" => {
                "float types name their width: `f64` or `f32`".into()
            }
            "char" | "byte" => "a character or a byte is a `u8`".into(),
            "str" | "string" | "String" => "text is an array of bytes, `[u8]`".into(),
            "boolean" => "write `bool`".into(),
            "void" | "None" => "leave the result type out, or write `()`".into(),
            "Vec" | "list" | "array" => {
                "an array's type is `[f64]`, or `mut [f64]` to write it".into()
            }
            text => {
                let mut generics: Vec<&str> =
                    self.body.generics.keys().map(|name| &**name).collect();
                generics.sort_unstable();
                let known = generics
                    .into_iter()
                    .chain(self.item_names(true))
                    .chain(ScalarType::ALL.map(|ty| ty.name()));
                match self.may_search().then(|| nearest(text, known)).flatten() {
                    Some(meant) => format!("did you mean `{meant}`?"),
                    None if text.len() == 1 => {
                        format!("declare it as a type parameter: `fn name<{text}>(…)`")
                    }
                    None => {
                        "the scalar types are `bool`, `i8` to `i64`, `u8` to `u64`, `f32` and `f64`"
                            .into()
                    }
                }
            }
        })
    }

    /// Brings a function's type parameters, parameters and sizes into scope.
    pub(super) fn bind_signature(&mut self, function: &Function, signature: &mut Signature) {
        let mut seen = FxHashMap::default();
        let mut names: Vec<&Name> = function
            .generics
            .iter()
            .map(|generic| &generic.name)
            .collect();
        self.body.generics.extend(
            names
                .iter()
                .map(|name| name.text.clone())
                .zip(signature.generics.iter().copied()),
        );
        for (
            Parameter {
                pattern,
                ty: written,
            },
            &ty,
        ) in function.parameters.iter().zip(&signature.parameters)
        {
            if let &Pattern::Bind(local) = pattern {
                names.push(&self.ast.locals[local]);
                self.bind(local, ty);
                self.bindings[local].parameter_type = Some(*written);
            }
        }
        for dimension in &signature.dimensions {
            let ExprKind::Name(name) = &self.ast[dimension.size].kind else {
                continue;
            };
            let is_constant = |this: &mut Self| {
                let def = this.scopes[this.body.module]
                    .get(&name.text)
                    .map(|entry| entry.def);
                def.is_some_and(|def| {
                    def.is_none_or(|def| {
                        matches!(this.out.definitions[def].kind, DefKind::Constant(..))
                    })
                })
            };
            if self.local(&name.text).is_none() && !is_constant(self) {
                let size = self.out.locals.push(name.clone());
                names.push(name);
                self.bind(size, Ty::I64);
                signature.sizes.push(size);
            }
        }
        for name in names {
            if let Some(first) = seen.insert(&name.text, name.span) {
                self.fail(bound_twice(
                    &name.text,
                    "signature",
                    first.min(name.span),
                    first.max(name.span),
                ));
            }
        }
    }

    /// Checks a dimension: an `i64` expression of a simple form.
    pub(super) fn size(&mut self, size: Expr) -> Ty {
        use Operation::{Add, Div, Mul, Sub};
        let node = &self.ast[size];
        let invalid = |message: String, help: &str| {
            Diagnostic::error("invalid-size", message)
                .label(node.span, "used as a dimension")
                .help(help)
        };
        self.nested(node.span, |this| match &node.kind {
            ExprKind::Error => this.already_reported(),
            &ExprKind::Binary(Add | Sub | Mul | Div, left, right) => this.size(left).min(this.size(right)),
            ExprKind::Number(number)
                if !number.negative
                    && number.suffix.is_none_or(|suffix| suffix == ScalarType::I64)
                    && number.word(ScalarType::I64).is_some() =>
            {
                this.out.expr_types[size] = Ty::I64;
                Ty::I64
            }
            ExprKind::Name(name) if this.local(&name.text).is_none() && this.item(&name.text).is_none() => {
                if !this.body.unknown_names.insert(name.text.clone()) || this.is_doubtful(&name.text) {
                    return this.already_reported();
                }
                let help = format!(
                    "a new name is a size only where it stands alone as a parameter's dimension, \
                     as in `[f64; {name}]`; or add a parameter `{name}: i64`"
                );
                let diagnostic = invalid(format!("nothing gives the size `{name}` a value"), &help);
                this.fail(this.suggest(diagnostic, name))
            }
            ExprKind::Name(name) => {
                let ty = this.name(size, name, None);
                let is_value = !matches!(this.out.targets.get(&size), Some(Target::Function(..)));
                if this.out.types.is_error(ty) || (is_value && this.out.types.resolve(ty) == Ty::I64) {
                    return ty;
                }
                let message = format!("a dimension is an `i64`, but `{name}` is {}", this.out.types.describe(ty));
                this.fail(invalid(message, "declare it as an `i64`, or use another name for the size"))
            }
            _ => this.fail(invalid(
                "this cannot be a dimension".into(),
                "a dimension is `_`, or is made of sizes, `i64` parameters, constants and whole numbers with `+ - * /`",
            )),
        })
    }
}
