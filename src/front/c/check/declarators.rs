//! Reads declarators: the `*`, `[]` and `()` around a name, which derive its type from another.
//!
//! A dimension that is no constant is kept in a variable of its own, since the type must not change
//! when `n` does:
//!
//! ```text
//! double a[n][n + 1];    =>    long rows = n, columns = n + 1;  double a[rows][columns];
//! ```

use std::rc::Rc;

use lang_c::ast::{
    ArraySize, Declarator, DeclaratorKind, DerivedDeclarator, Ellipsis, Expression,
    FunctionDeclarator, Identifier, ParameterDeclaration,
};
use lang_c::span::Node;

use super::checker::Checker;
use super::scopes::{QualifiedType, Symbol};
use crate::front::c::errors::{self, Checked, invalid};
use crate::front::c::types::{FunctionType, Length, Type};

pub fn declared_name(declarator: &Node<Declarator>) -> Option<&Node<Identifier>> {
    match &declarator.node.kind.node {
        DeclaratorKind::Abstract => None,
        DeclaratorKind::Identifier(name) => Some(name),
        DeclaratorKind::Declarator(inner) => declared_name(inner),
    }
}

/// Returns the derivations in the order in which they apply. In `int *(*p)[3]` those are a pointer,
/// an array and a pointer.
pub fn derivations(declarator: &Node<Declarator>) -> Vec<&Node<DerivedDeclarator>> {
    let is_pointer = |it: &&Node<DerivedDeclarator>| {
        matches!(
            it.node,
            DerivedDeclarator::Pointer(_) | DerivedDeclarator::Block(_)
        )
    };
    let (mut all, suffixes): (Vec<_>, Vec<_>) =
        declarator.node.derived.iter().partition(is_pointer);
    all.extend(suffixes.into_iter().rev());
    if let DeclaratorKind::Declarator(inner) = &declarator.node.kind.node {
        all.extend(derivations(inner));
    }
    all
}

pub fn is_function(declarator: &Node<Declarator>) -> bool {
    let last = derivations(declarator).pop().map(|it| &it.node);
    matches!(
        last,
        Some(DerivedDeclarator::Function(_) | DerivedDeclarator::KRFunction(_))
    )
}

/// Returns the type that a parameter has, if it is declared with `ty`.
pub fn adjusted(ty: &Type) -> Type {
    match ty {
        Type::Array(row, _) => Type::Pointer(row.clone()),
        Type::Function(_) => ty.clone().pointer_to(),
        _ => ty.clone(),
    }
}

/// Returns the parameters of a prototype. `(void)` has none.
pub fn parameter_list(declarator: &FunctionDeclarator) -> &[Node<ParameterDeclaration>] {
    use lang_c::ast::{DeclarationSpecifier, TypeSpecifier};
    if let [only] = &declarator.parameters[..]
        && let [specifier] = &only.node.specifiers[..]
        && let DeclarationSpecifier::TypeSpecifier(ty) = &specifier.node
        && ty.node == TypeSpecifier::Void
        && only.node.declarator.is_none()
    {
        return &[];
    }
    &declarator.parameters
}

impl Checker<'_> {
    pub fn declared_type(&mut self, base: Type, declarator: &Node<Declarator>) -> Checked<Type> {
        let mut ty = base;
        for derivation in derivations(declarator) {
            ty = match &derivation.node {
                DerivedDeclarator::Pointer(_) | DerivedDeclarator::Block(_) => ty.pointer_to(),
                DerivedDeclarator::Array(array) => ty.array_of(self.length(&array.node.size)?),
                DerivedDeclarator::Function(function) => self.prototype(ty, &function.node)?,
                DerivedDeclarator::KRFunction(_) => Type::Function(Rc::new(FunctionType {
                    result: ty,
                    parameters: Vec::new(),
                    takes_more: true,
                })),
            };
        }
        Ok(
            match self.behaviour_attribute(&declarator.node.extensions) {
                Some(span) => Type::Unsupported(errors::ATTRIBUTE, span),
                None => ty,
            },
        )
    }

    fn length(&mut self, size: &ArraySize) -> Checked<Length> {
        match size {
            ArraySize::Unknown | ArraySize::VariableUnknown => Ok(Length::Unknown),
            ArraySize::VariableExpression(size) | ArraySize::StaticExpression(size) => {
                self.written_length(size)
            }
        }
    }

    fn written_length(&mut self, size: &Node<Expression>) -> Checked<Length> {
        let span = self.span(size);
        // A `sizeof` in the expression takes the statements that are waiting.
        let waiting = std::mem::take(&mut self.dimension_statements);
        let length = self.value(size)?;
        self.dimension_statements = waiting;
        let length = self.as_index(length)?;
        if let Some(constant) = length.as_constant() {
            let length = u64::try_from(constant.word as i64);
            let negative = |_| invalid(span, "the length of an array cannot be negative");
            return length.map(Length::Fixed).map_err(negative);
        }
        if self.scopes.is_at_file_level() {
            let error = invalid(
                span,
                "outside a function, an array's length must be a constant",
            );
            return Err(Box::new(
                error.help("use a macro or an `enum`, and not a variable"),
            ));
        }
        let variable = self.new_temporary(Type::LONG);
        self.program.variables[variable].dimension = Some(length.clone());
        let statement = self.set(variable, length);
        self.dimension_statements.push(statement);
        Ok(Length::Variable(variable))
    }

    /// The dimensions in a prototype are never worked out. A definition reads its parameters again.
    fn prototype(&mut self, result: Type, declarator: &FunctionDeclarator) -> Checked<Type> {
        let waiting = std::mem::take(&mut self.dimension_statements);
        self.scopes.enter();
        let parameters = parameter_list(declarator).iter();
        let parameters: Checked<Vec<Type>> =
            parameters.map(|it| self.prototype_parameter(it)).collect();
        self.scopes.leave();
        self.dimension_statements = waiting;
        let mut parameters = parameters?;
        parameters.retain(|ty| *ty != Type::Void);
        Ok(Type::Function(Rc::new(FunctionType {
            result,
            parameters,
            takes_more: declarator.ellipsis == Ellipsis::Some,
        })))
    }

    fn prototype_parameter(&mut self, parameter: &Node<ParameterDeclaration>) -> Checked<Type> {
        let ty = adjusted(&self.parameter_type(&parameter.node)?.ty);
        if let Some(name) = parameter.node.declarator.as_ref().and_then(declared_name) {
            let variable = self.new_temporary(ty.clone());
            self.scopes
                .define(&name.node.name, Symbol::Variable(variable));
        }
        Ok(ty)
    }

    pub fn parameter_type(&mut self, parameter: &ParameterDeclaration) -> Checked<QualifiedType> {
        let mut qualified = self.declaration_specifiers(&parameter.specifiers)?.base;
        if let Some(declarator) = &parameter.declarator {
            qualified.ty = self.declared_type(qualified.ty, declarator)?;
        }
        Ok(qualified)
    }
}
