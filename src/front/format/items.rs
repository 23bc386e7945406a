//! Prints a file's items, and the types and patterns in them.

use super::document::Doc;
use super::lists::Breaking;
use super::printer::Printer;
use crate::front::syntax::TokenKind;
use crate::front::syntax::ast::{
    Declaration, DeclarationKind, Expr, Function, Generic, Item, Pattern, TypeExpr, TypeKind, Use,
};

impl<'a> Printer<'a> {
    /// Each item starts a line, and a function has a blank line on each side.
    pub fn file(&mut self, items: &[Item]) -> Doc<'a> {
        let mut doc = self.start_of_file();
        let Some(first) = items.first() else {
            return doc;
        };
        doc += self.item(first);
        for neighbours in items.windows(2) {
            doc += if neighbours.iter().any(is_function) {
                self.new_paragraph()
            } else {
                self.new_line()
            };
            doc += self.item(&neighbours[1]);
        }
        doc + self.closing_line("").inside + self.docs.newline()
    }

    fn item(&mut self, item: &Item) -> Doc<'a> {
        match item {
            Item::Use(import) => self.import(import),
            Item::Declaration(declaration) => self.declaration(declaration),
        }
    }

    fn import(&mut self, import: &Use) -> Doc<'a> {
        let mut doc = self.token() + self.space();
        for _ in &import.path {
            doc += self.token() + self.token() + self.no_space();
        }
        doc += if self.next_is(TokenKind::OpenBrace) {
            let names = self.list(&import.names, Breaking::Filled, |printer, _| {
                printer.token()
            });
            names.group()
        } else {
            self.token()
        };
        doc + self.token()
    }

    fn declaration(&mut self, declaration: &Declaration) -> Doc<'a> {
        let mut doc = self.docs.nothing();
        if declaration.public {
            doc += self.token() + self.space();
        }
        doc += self.token() + self.space() + self.token();
        doc + match declaration.kind {
            DeclarationKind::Constant { ty, value } => {
                self.annotation(Some(ty)) + self.assigned(value) + self.token()
            }
            DeclarationKind::Alias(ty) => self.spaced_token() + self.ty(ty) + self.token(),
            DeclarationKind::Function(ref function) => self.function(function),
            DeclarationKind::Broken => unreachable!("the file has no syntax error"),
        }
    }

    /// Prints what follows a function's name.
    fn function(&mut self, function: &Function) -> Doc<'a> {
        let mut doc = self.docs.nothing();
        if self.next_is(TokenKind::Less) {
            doc += self.plain_list(&function.generics, Self::generic);
        }
        doc += self.no_space();
        let parameters = self.list(
            &function.parameters,
            Breaking::OnePerLine,
            |printer, parameter| {
                printer.pattern(&parameter.pattern) + printer.annotation(Some(parameter.ty))
            },
        );
        // With the result in their group, the parameters break before the result does.
        doc += (parameters.ungrouped() + self.result(function.result)).group();
        doc + self.space() + self.function_body(function.body)
    }

    fn generic(&mut self, generic: &Generic) -> Doc<'a> {
        let name = self.token();
        match generic.bound {
            Some(_) => name + self.token() + self.space() + self.token(),
            None => name,
        }
    }

    /// `: type`
    pub fn annotation(&mut self, ty: Option<TypeExpr>) -> Doc<'a> {
        match ty {
            Some(ty) => self.token() + self.space() + self.ty(ty),
            None => self.docs.nothing(),
        }
    }

    /// `-> type`
    fn result(&mut self, ty: Option<TypeExpr>) -> Doc<'a> {
        match ty {
            Some(ty) => self.spaced_token() + self.ty(ty),
            None => self.docs.nothing(),
        }
    }

    fn ty(&mut self, ty: TypeExpr) -> Doc<'a> {
        let node = &self.ast.types[ty];
        let print_type = |printer: &mut Self, &ty: &TypeExpr| printer.ty(ty);
        self.in_parentheses(node.span.start, |printer| match &node.kind {
            TypeKind::Named(_) | TypeKind::Error => printer.token(),
            TypeKind::Tuple(parts) => printer.plain_list(parts, print_type),
            TypeKind::Array {
                element,
                dimensions,
                ..
            } => printer.array_type(*element, dimensions),
            TypeKind::Function { parameters, result } => {
                printer.token()
                    + printer.plain_list(parameters, print_type)
                    + printer.result(*result)
            }
        })
    }

    fn array_type(&mut self, element: TypeExpr, dimensions: &[Option<Expr>]) -> Doc<'a> {
        let mut doc = self.docs.nothing();
        if self.next_is(TokenKind::Mut) {
            doc += self.token() + self.space();
        }
        doc += self.token() + self.ty(element);
        // `[f64]` has a dimension in the tree, but none in the source.
        if self.next_is(TokenKind::Semicolon) {
            for dimension in dimensions {
                doc += self.token() + self.space();
                doc += match *dimension {
                    Some(size) => self.expr(size),
                    None => self.token(),
                };
            }
        }
        doc + self.token()
    }

    pub fn pattern(&mut self, pattern: &Pattern) -> Doc<'a> {
        let start = self.ast.pattern_span(pattern).start;
        self.in_parentheses(start, |printer| match pattern {
            Pattern::Bind(_) | Pattern::Ignore(_) => printer.token(),
            Pattern::Tuple(_, parts) => printer.plain_list(parts, Self::pattern),
        })
    }
}

fn is_function(item: &Item) -> bool {
    let Item::Declaration(declaration) = item else {
        return false;
    };
    matches!(declaration.kind, DeclarationKind::Function(_))
}
