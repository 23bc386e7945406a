//! Works out the signature of each item from the types that its declaration writes.
//!
//! Nothing is inferred here. The dimensions are only collected: they may name constants, so `sizes`
//! checks them later, when every signature is known.

use rustc_hash::FxHashMap;

use super::body::Body;
use super::checked::{Def, DefKind, Signature};
use super::checker::{AliasState, Checker};
use super::types::{Class, Mutability, Ty, TyKind};
use super::wording::bound_twice;
use crate::base::source::Diagnostic;
use crate::base::value::ScalarType;
use crate::front::syntax::ast::{Function, Generic, Name, Pattern, TypeExpr};

impl Checker<'_> {
    /// Fills in the signature of `def`. For an alias, this may be called in the middle of another
    /// definition, so it leaves `self.body` as it found it.
    pub fn check_signature(&mut self, def: Def) {
        if self.aliases.contains_key(&def) {
            return;
        }
        let outer_body = std::mem::replace(&mut self.body, Body::new(def, &self.checked));
        self.body.in_signature = true;
        let signature = match self.checked.definitions[def].kind {
            DefKind::Function(function) => self.function_signature(function),
            DefKind::Constant(written, _) => self.constant_signature(written),
            DefKind::Alias(written) => self.alias_signature(def, written),
            DefKind::Count(_) | DefKind::Broken => Signature::default(),
        };
        let definition = &mut self.checked.definitions[def];
        definition.signature = signature;
        definition.broken |= self.body.broken;
        self.body = outer_body;
    }

    fn function_signature(&mut self, function: &Function) -> Signature {
        let mut signature = Signature::default();
        for (position, generic) in function.generics.iter().enumerate() {
            let ty = self.declare_type_parameter(position, generic);
            signature.generics.push(ty);
        }
        for (position, parameter) in function.parameters.iter().enumerate() {
            let ty = self.resolve_sized_type(parameter.ty, &[position], &mut signature.dimensions);
            signature.parameters.push(ty);
        }
        signature.result = match function.result {
            Some(result) => self.resolve_sized_type(result, &[], &mut signature.result_dimensions),
            None => Ty::UNIT,
        };
        signature
    }

    fn constant_signature(&mut self, written: TypeExpr) -> Signature {
        let mut signature = Signature::default();
        signature.result = self.resolve_sized_type(written, &[], &mut signature.result_dimensions);
        self.check_constant_type(written, signature.result);
        signature
    }

    fn alias_signature(&mut self, def: Def, written: TypeExpr) -> Signature {
        self.aliases.insert(def, AliasState::InProgress);
        let name = self.checked.definitions[def].name.clone();
        self.refuse_scalar_name(&name);
        let result = self.resolve_type(written);
        self.aliases.insert(def, AliasState::Resolved);
        Signature {
            result,
            ..Signature::default()
        }
    }

    fn declare_type_parameter(&mut self, position: usize, generic: &Generic) -> Ty {
        let name = &generic.name;
        self.refuse_scalar_name(name);
        let ty = match generic.bound.as_ref().map_or(Ok(Class::ANY), bound_class) {
            Ok(class) => self.checked.types.add(TyKind::Parameter {
                position,
                class,
                name: name.text.clone(),
            }),
            Err(problem) => self.fail(problem),
        };
        self.body.generics.insert(name.text.clone(), ty);
        ty
    }

    fn refuse_scalar_name(&mut self, name: &Name) {
        if ScalarType::from_name(&name.text).is_some() {
            let message = format!("`{name}` is a built-in type already");
            let problem = Diagnostic::error("duplicate-name", message);
            self.fail(problem.label(name.span, "choose another name"));
        }
    }

    fn check_constant_type(&mut self, written: TypeExpr, ty: Ty) {
        let is_mutable_array = |_, kind: &TyKind| match kind {
            TyKind::Array(array) => array.mutability == Mutability::Mutable,
            _ => false,
        };
        let problem = if self.checked.types.holds_function(ty) {
            Diagnostic::error("invalid-constant", "a constant cannot hold a function")
                .help("declare it with `fn`")
        } else if self.checked.types.any_part(ty, is_mutable_array) {
            Diagnostic::error("invalid-constant", "a constant cannot hold a `mut` array")
                .help("remove `mut`; for an array to write, call `array(value, n)` in a function")
        } else {
            return;
        };
        self.fail(problem.label(self.ast.types[written].span, "in this type"));
    }

    /// Brings a function's type parameters, parameters and sizes into scope for its body, and fills
    /// in `signature.sizes`.
    pub fn bind_signature(&mut self, function: &Function, signature: &mut Signature) {
        let mut names: Vec<&Name> = Vec::new();
        for (generic, &ty) in function.generics.iter().zip(&signature.generics) {
            names.push(&generic.name);
            self.body.generics.insert(generic.name.text.clone(), ty);
        }
        for (parameter, &ty) in function.parameters.iter().zip(&signature.parameters) {
            if let Pattern::Bind(local) = parameter.pattern {
                names.push(&self.ast.locals[local]);
                self.bind(local, ty);
                self.local_info[local].parameter_type = Some(parameter.ty);
            }
        }
        for dimension in &signature.dimensions {
            if let Some(name) = self.new_size_name(dimension.size) {
                names.push(name);
                let size = self.checked.locals.push(name.clone());
                self.bind(size, Ty::I64);
                signature.sizes.push(size);
            }
        }
        self.refuse_duplicates(&names);
    }

    fn refuse_duplicates(&mut self, names: &[&Name]) {
        let mut seen = FxHashMap::default();
        for name in names {
            if let Some(other) = seen.insert(&name.text, name.span) {
                let first = other.min(name.span);
                let second = other.max(name.span);
                self.fail(bound_twice(&name.text, "signature", first, second));
            }
        }
    }
}

fn bound_class(bound: &Name) -> Result<Class, Diagnostic> {
    match &*bound.text {
        "Num" => Ok(Class::NUM),
        "Int" => Ok(Class::INT),
        "Float" => Ok(Class::FLOAT),
        _ => {
            let message = format!("`{bound}` is not a bound");
            let help =
                "the bounds are `Num`, `Int` and `Float`; with none, a parameter takes any type";
            Err(Diagnostic::error("unknown-bound", message)
                .label(bound.span, "not known")
                .help(help))
        }
    }
}
