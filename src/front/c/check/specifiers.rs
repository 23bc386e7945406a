//! Reads the words in front of a declarator, such as `static const unsigned long`.

use lang_c::ast::{
    DeclarationSpecifier, Extension, SpecifierQualifier, StorageClassSpecifier, TS18661FloatFormat,
    TypeName, TypeOf, TypeQualifier, TypeSpecifier,
};
use lang_c::span::Node;

use super::checker::Checker;
use super::scopes::{QualifiedType, Symbol};
use crate::base::source::Span;
use crate::base::value::ScalarType;
use crate::front::c::errors::{self, Checked, invalid};
use crate::front::c::types::Type;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Storage {
    #[default]
    Automatic,
    Static,
    Extern,
    Typedef,
}

pub struct Specifiers {
    pub base: QualifiedType,
    pub storage: Storage,
    /// The place of an attribute that would change the layout of a structure.
    pub layout_attribute: Option<Span>,
}

/// The specifiers, sorted by their kinds.
#[derive(Default)]
struct Words<'a> {
    types: Vec<&'a Node<TypeSpecifier>>,
    is_const: bool,
    storage: Storage,
    extensions: Vec<&'a [Node<Extension>]>,
}

impl Checker<'_> {
    pub fn declaration_specifiers(
        &mut self,
        specifiers: &[Node<DeclarationSpecifier>],
    ) -> Checked<Specifiers> {
        let mut words = Words::default();
        for specifier in specifiers {
            match &specifier.node {
                DeclarationSpecifier::StorageClass(class) => match class.node {
                    StorageClassSpecifier::Typedef => words.storage = Storage::Typedef,
                    StorageClassSpecifier::Extern => words.storage = Storage::Extern,
                    StorageClassSpecifier::Static => words.storage = Storage::Static,
                    _ => {}
                },
                DeclarationSpecifier::TypeSpecifier(ty) => words.types.push(ty),
                DeclarationSpecifier::TypeQualifier(it) => {
                    words.is_const |= it.node == TypeQualifier::Const;
                }
                DeclarationSpecifier::Extension(extensions) => words.extensions.push(extensions),
                DeclarationSpecifier::Function(_) | DeclarationSpecifier::Alignment(_) => {}
            }
        }
        self.combine(words)
    }

    pub fn type_specifiers(
        &mut self,
        specifiers: &[Node<SpecifierQualifier>],
    ) -> Checked<Specifiers> {
        let mut words = Words::default();
        for specifier in specifiers {
            match &specifier.node {
                SpecifierQualifier::TypeSpecifier(ty) => words.types.push(ty),
                SpecifierQualifier::TypeQualifier(it) => {
                    words.is_const |= it.node == TypeQualifier::Const;
                }
                SpecifierQualifier::Extension(extensions) => words.extensions.push(extensions),
            }
        }
        self.combine(words)
    }

    /// Reads the type of a cast or a `sizeof`.
    pub fn type_name(&mut self, name: &Node<TypeName>) -> Checked<Type> {
        let base = self.type_specifiers(&name.node.specifiers)?.base.ty;
        match &name.node.declarator {
            Some(declarator) => self.declared_type(base, declarator),
            None => Ok(base),
        }
    }

    fn combine(&mut self, words: Words) -> Checked<Specifiers> {
        let mut base = self.named_type(&words.types)?;
        base.is_const |= words.is_const;
        let attributes = || words.extensions.iter();
        let layout_attribute = attributes().find_map(|it| self.layout_attribute(it));
        if let Some(span) = layout_attribute
            && words.types.iter().any(|it| defines_members(&it.node))
        {
            base.ty = self.refuse_type(base.ty, errors::PACKING, span);
        }
        if let Some(span) = attributes().find_map(|it| self.behaviour_attribute(it)) {
            base.ty = Type::Unsupported(errors::ATTRIBUTE, span);
        }
        Ok(Specifiers {
            base,
            storage: words.storage,
            layout_attribute,
        })
    }

    fn named_type(&mut self, words: &[&Node<TypeSpecifier>]) -> Checked<QualifiedType> {
        let ty = match words.first().map(|word| &word.node) {
            Some(TypeSpecifier::TypedefName(name)) => return self.typedef_name(name),
            Some(TypeSpecifier::Struct(definition)) => self.struct_type(definition)?,
            Some(TypeSpecifier::Enum(definition)) => self.enum_type(definition)?,
            Some(TypeSpecifier::Atomic(name)) => self.type_name(name)?,
            Some(TypeSpecifier::TypeOf(operand)) => match &operand.node {
                TypeOf::Expression(expression) => self.expression(expression)?.ty,
                TypeOf::Type(name) => self.type_name(name)?,
            },
            _ => self.arithmetic_type(words),
        };
        let is_const = false;
        Ok(QualifiedType { ty, is_const })
    }

    fn typedef_name(&self, name: &Node<lang_c::ast::Identifier>) -> Checked<QualifiedType> {
        let text = &name.node.name;
        match self.scopes.find(text) {
            Some(Symbol::Typedef(ty)) => Ok(ty.clone()),
            Some(Symbol::Broken(error)) => Err(error.clone()),
            None if text == "__builtin_va_list" => Ok(QualifiedType {
                ty: Type::Unsupported(errors::VARIADIC, self.span(name)),
                is_const: false,
            }),
            _ => Err(invalid(self.span(name), format!("`{text}` is not a type"))),
        }
    }

    /// With no word at all, the type is `int`, as in old C.
    fn arithmetic_type(&self, words: &[&Node<TypeSpecifier>]) -> Type {
        use ScalarType::*;
        let has = |wanted: TypeSpecifier| words.iter().any(|word| word.node == wanted);
        let refuse = |feature| {
            let span = self.span(words[0]).to(self.span(words[words.len() - 1]));
            Type::Unsupported(feature, span)
        };
        let signed_or = |signed: ScalarType, unsigned: ScalarType| {
            Type::Scalar(if has(TypeSpecifier::Unsigned) {
                unsigned
            } else {
                signed
            })
        };
        match words.first().map(|word| &word.node) {
            _ if has(TypeSpecifier::Complex) => refuse(errors::COMPLEX),
            Some(TypeSpecifier::TS18661Float(float)) => match (&float.format, float.width) {
                (TS18661FloatFormat::BinaryInterchange, 32) => Type::Scalar(F32),
                (TS18661FloatFormat::BinaryInterchange, 64) => Type::Scalar(F64),
                _ => refuse(errors::OTHER_FLOAT),
            },
            _ if has(TypeSpecifier::Void) => Type::Void,
            _ if has(TypeSpecifier::Bool) => Type::BOOL,
            _ if has(TypeSpecifier::Float) => Type::Scalar(F32),
            _ if has(TypeSpecifier::Double) && has(TypeSpecifier::Long) => {
                refuse(errors::LONG_DOUBLE)
            }
            _ if has(TypeSpecifier::Double) => Type::Scalar(F64),
            _ if has(TypeSpecifier::Char) => signed_or(I8, U8),
            _ if has(TypeSpecifier::Short) => signed_or(I16, U16),
            _ if has(TypeSpecifier::Long) => signed_or(I64, U64),
            _ => signed_or(I32, U32),
        }
    }
}

fn defines_members(specifier: &TypeSpecifier) -> bool {
    match specifier {
        TypeSpecifier::Struct(it) => it.node.declarations.is_some(),
        TypeSpecifier::Enum(it) => !it.node.enumerators.is_empty(),
        _ => false,
    }
}
