//! Reads `struct`, `union` and `enum`: the types that have a tag.

use lang_c::ast::{EnumType, StructDeclaration, StructField, StructKind, StructType};
use lang_c::span::Node;

use super::checker::Checker;
use super::declarators::declared_name;
use super::scopes::Symbol;
use crate::base::source::Span;
use crate::base::value::{Scalar, ScalarType};
use crate::front::c::errors::{self, Checked, Feature, invalid};
use crate::front::c::structs::{Member, StructData, StructState};
use crate::front::c::types::{Length, Struct, Type};

/// The members of a structure that have been read, and the first reason to refuse it.
#[derive(Default)]
struct Members {
    list: Vec<Member>,
    refusal: Option<(Feature, Span)>,
}

impl Members {
    fn refuse(&mut self, feature: Feature, span: Option<Span>) {
        self.refusal = self.refusal.or(span.map(|span| (feature, span)));
    }
}

impl Checker<'_> {
    pub fn struct_type(&mut self, written: &Node<StructType>) -> Checked<Type> {
        let tag = written.node.identifier.as_ref().map(|it| &*it.node.name);
        let keyword = self.span(&written.node.kind);
        let is_union = written.node.kind.node == StructKind::Union;
        let Some(declarations) = &written.node.declarations else {
            if is_union {
                return Ok(Type::Unsupported(errors::UNION, keyword));
            }
            let known = tag.and_then(|tag| self.scopes.find_tag(tag)).cloned();
            return Ok(known.unwrap_or_else(|| Type::Struct(self.new_struct(tag))));
        };

        let id = match tag.and_then(|tag| self.scopes.find_innermost_tag(tag)) {
            Some(&Type::Struct(id)) => id,
            _ => self.new_struct(tag),
        };
        if !matches!(self.program.structs.all[id].state, StructState::Incomplete) {
            let name = self.describe(&Type::Struct(id));
            return Err(invalid(keyword, format!("`{name}` is defined twice")));
        }
        let mut members = Members::default();
        members.refuse(errors::UNION, is_union.then_some(keyword));
        members.refuse(errors::PACKING, self.unit.packing_at(written.span.start));
        for declaration in declarations {
            match &declaration.node {
                StructDeclaration::Field(field) => self.add_members(&field.node, &mut members)?,
                StructDeclaration::StaticAssert(assertion) => self.static_assertion(assertion)?,
            }
        }
        if let Some((feature, span)) = members.refusal {
            return Ok(self.refuse_type(Type::Struct(id), feature, span));
        }
        self.program.structs.define(id, members.list, keyword)?;
        Ok(Type::Struct(id))
    }

    fn new_struct(&mut self, tag: Option<&str>) -> Struct {
        let id = self.program.structs.all.push(StructData {
            tag: tag.map(str::to_owned),
            members: Vec::new(),
            part_count: 0,
            state: StructState::Incomplete,
        });
        if let Some(tag) = tag {
            self.scopes.define_tag(tag, Type::Struct(id));
        }
        id
    }

    /// Makes every use of a type that has just been defined an error.
    pub fn refuse_type(&mut self, ty: Type, feature: Feature, span: Span) -> Type {
        let Type::Struct(id) = ty else {
            return Type::Unsupported(feature, span);
        };
        let data = &mut self.program.structs.all[id];
        data.members.clear();
        data.state = StructState::Unsupported(feature, span);
        ty
    }

    fn add_members(&mut self, field: &StructField, members: &mut Members) -> Checked<()> {
        let specifiers = self.type_specifiers(&field.specifiers)?;
        let base = specifiers.base.ty;
        members.refuse(errors::PACKING, specifiers.layout_attribute);
        if let Type::Struct(id) = base
            && field.declarators.is_empty()
            && self.program.structs.all[id].tag.is_none()
        {
            self.add_member(None, base.clone(), members);
        }
        for written in &field.declarators {
            let span = self.span(written);
            members.refuse(
                errors::BIT_FIELD,
                written.node.bit_width.as_ref().and(Some(span)),
            );
            let Some(declarator) = &written.node.declarator else {
                continue;
            };
            let ty = self.declared_type(base.clone(), declarator)?;
            let packing = self.layout_attribute(&declarator.node.extensions);
            members.refuse(errors::PACKING, packing);
            let is_flexible = matches!(ty, Type::Array(_, Length::Unknown | Length::Fixed(0)));
            members.refuse(errors::FLEXIBLE_MEMBER, is_flexible.then_some(span));
            members.refuse(
                errors::VARIABLE_MEMBER,
                ty.count().is_none().then_some(span),
            );
            let name = declared_name(declarator).map(|name| name.node.name.clone());
            self.add_member(name, ty, members);
        }
        Ok(())
    }

    fn add_member(&self, name: Option<String>, ty: Type, members: &mut Members) {
        if let Some((feature, span)) = self.program.structs.unsupported_feature(&ty) {
            members.refuse(feature, Some(span));
        }
        let offset = 0;
        members.list.push(Member { name, ty, offset });
    }

    /// As in GCC, an `enum` with no negative value is unsigned, though its constants are `int`.
    pub fn enum_type(&mut self, written: &Node<EnumType>) -> Checked<Type> {
        use ScalarType::{I32, I64, U32, U64};
        let tag = written.node.identifier.as_ref().map(|it| &*it.node.name);
        if written.node.enumerators.is_empty() {
            let known = tag.and_then(|tag| self.scopes.find_tag(tag)).cloned();
            return Ok(known.unwrap_or(Type::Scalar(U32)));
        }
        let mut values: Vec<i128> = Vec::new();
        for enumerator in &written.node.enumerators {
            let value = match &enumerator.node.expression {
                Some(expression) => self.integer_constant(expression)?,
                None => values.last().map_or(0, |last| last + 1),
            };
            values.push(value);
            let ty = first_that_holds(&[I32, U32, I64, U64], &[value]);
            let word = ty.wrap(value as u64);
            let name = &enumerator.node.identifier.node.name;
            self.scopes
                .define(name, Symbol::Enumerator(Scalar { ty, word }));
        }
        let ty = Type::Scalar(first_that_holds(&[U32, I32, U64, I64], &values));
        if let Some(tag) = tag {
            self.scopes.define_tag(tag, ty.clone());
        }
        Ok(ty)
    }
}

/// Returns the first of the integer types that has all the values, or else the last.
pub fn first_that_holds(types: &[ScalarType], values: &[i128]) -> ScalarType {
    let holds = |ty: &ScalarType| {
        let (least, greatest) = ty.limits();
        values.iter().all(|it| (least..=greatest).contains(it))
    };
    let found = types.iter().copied().find(holds);
    found.unwrap_or(types[types.len() - 1])
}
