//! Definitions of functions.
//!
//! ```text
//! int f(int x) {                 { x = argument 0;
//!     if (x) return 1;    =>       done: { if x != 0 { result = 1; leave done }
//!     return 2;                            result = 2; leave done }
//! }                                result }
//! ```

use std::rc::Rc;

use lang_c::ast::{
    Declaration, DerivedDeclarator, FunctionDefinition, Identifier, Label as WrittenLabel,
    Statement,
};
use lang_c::span::{Node, Span as WrittenSpan};
use lang_c::visit::{self, Visit};
use rustc_hash::{FxHashMap, FxHashSet};

use super::checker::{Checker, FunctionState, Operand};
use super::declarators::{adjusted, declared_name, derivations, parameter_list};
use super::scopes::{QualifiedType, Symbol};
use crate::base::source::Span;
use crate::front::c::errors::{Checked, invalid, unsupported};
use crate::front::c::tree::{Block, Body, Expr, ExprKind, Function, Initial, Parameter, Stmt};
use crate::front::c::types::{FunctionType, Length, Type};

impl Checker<'_> {
    pub fn function_definition(&mut self, definition: &Node<FunctionDefinition>) {
        let Some(name) = declared_name(&definition.node.declarator) else {
            return;
        };
        match self.declare_defined_function(&definition.node, name) {
            Ok(function) => self.function_body(function, &definition.node),
            Err(error) => {
                self.scopes
                    .define(&name.node.name, Symbol::Broken(error.clone()));
                self.refused(error);
            }
        }
    }

    fn declare_defined_function(
        &mut self,
        definition: &FunctionDefinition,
        name: &Node<Identifier>,
    ) -> Checked<Function> {
        let span = self.span(name);
        let name = &name.node.name;
        let specifiers = self.declaration_specifiers(&definition.specifiers)?;
        let ty = self.declared_type(specifiers.base.ty, &definition.declarator)?;
        self.refuse_attribute(&ty);
        let ty = match ty {
            Type::Function(ty) => ty,
            Type::Unsupported(feature, span) => return Err(unsupported(span, feature)),
            _ => {
                return Err(invalid(
                    span,
                    format!("`{name}` has a body, but is no function"),
                ));
            }
        };
        let function = self.declare_function(name, span, ty.clone(), specifiers.storage);
        let data = &mut self.program.functions[function];
        // Several files may include one `inline` definition.
        if data.body.is_some() && !data.is_library && data.span != span {
            let error = invalid(span, format!("`{name}` is defined twice"));
            let error = error.label(data.span, "it is first defined here");
            self.program.fatal_problems.push(error);
        }
        data.span = span;
        data.ty = ty;
        data.is_library = self.unit.is_library;
        data.callees.clear();
        Ok(function)
    }

    fn function_body(&mut self, function: Function, definition: &FunctionDefinition) {
        let span = self.program.functions[function].span;
        self.function = Some(FunctionState {
            id: function,
            result_type: self.program.functions[function].ty.result.clone(),
            result: None,
            return_label: self.new_label(),
            break_label: None,
            continue_label: None,
            left: FxHashSet::default(),
            goto_labels: FxHashMap::default(),
            switch: None,
            variables_before_team: 0,
            team_reductions: Vec::new(),
        });
        let mut parameters = Vec::new();
        let mut result = None;
        let block = self.scoped(|this, out| {
            result = this.declare_result(span, out)?;
            this.declare_parameters(definition, &mut parameters, out)?;
            this.declare_labels(&definition.statement)?;
            let mut body = this.block_of(&definition.statement);
            this.remove_gotos(&mut body)?;
            out.push(Stmt::Labelled(this.state().return_label, body));
            Ok(())
        });
        self.function = None;
        let expr = Expr::new(ExprKind::Block(block, result), span);
        let data = &mut self.program.functions[function];
        let takes_arguments = data.name == "main" && !parameters.is_empty();
        data.body = Some(Body { parameters, expr });
        if takes_arguments {
            self.declare_argv(span);
        }
    }

    /// Returns the expression that reads the result at the end, unless the function gives none.
    fn declare_result(&mut self, span: Span, out: &mut Vec<Stmt>) -> Checked<Option<Expr>> {
        let ty = self.state().result_type.clone();
        if ty == Type::Void {
            return Ok(None);
        }
        self.program.structs.layout(&ty, span)?;
        let passed = ty.as_passed();
        let result = self.new_temporary(passed.clone());
        self.state().result = Some(result);
        if passed != ty {
            out.push(self.set(result, Expr::new(ExprKind::Argument(0, passed), span)));
        }
        Ok(Some(self.get(result, span)))
    }

    fn declare_parameters(
        &mut self,
        definition: &FunctionDefinition,
        parameters: &mut Vec<Parameter>,
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        match derivations(&definition.declarator)
            .last()
            .map(|it| &it.node)
        {
            Some(DerivedDeclarator::Function(prototype)) => {
                for written in parameter_list(&prototype.node) {
                    let ty = self.parameter_type(&written.node)?;
                    let name = written.node.declarator.as_ref().and_then(declared_name);
                    let span = name.map_or_else(|| self.span(written), |name| self.span(name));
                    let name = name.map_or(parameters.len().to_string(), |it| it.node.name.clone());
                    if ty.ty != Type::Void {
                        self.declare_parameter(name, span, ty, parameters, out)?;
                    }
                }
            }
            Some(DerivedDeclarator::KRFunction(names)) => {
                for name in names {
                    let ty = self.old_style_type(&name.node.name, &definition.declarations)?;
                    let span = self.span(name);
                    self.declare_parameter(name.node.name.clone(), span, ty, parameters, out)?;
                }
                self.note_old_style_parameters(parameters);
            }
            _ => {}
        }
        Ok(())
    }

    /// Finds a parameter's type among the declarations of `f(a, b) int a; char *b; { … }`.
    fn old_style_type(
        &mut self,
        name: &str,
        declarations: &[Node<Declaration>],
    ) -> Checked<QualifiedType> {
        for declaration in declarations {
            for written in &declaration.node.declarators {
                let declarator = &written.node.declarator;
                if declared_name(declarator).is_some_and(|it| it.node.name == name) {
                    let base = self
                        .declaration_specifiers(&declaration.node.specifiers)?
                        .base;
                    let ty = self.declared_type(base.ty, declarator)?;
                    return Ok(QualifiedType { ty, ..base });
                }
            }
        }
        Ok(QualifiedType {
            ty: Type::INT,
            is_const: false,
        })
    }

    fn note_old_style_parameters(&mut self, parameters: &[Parameter]) {
        let function = self.state().id;
        let data = &mut self.program.functions[function];
        data.ty = Rc::new(FunctionType {
            result: data.ty.result.clone(),
            parameters: parameters.iter().map(|it| adjusted(&it.ty)).collect(),
            takes_more: true,
        });
    }

    fn declare_parameter(
        &mut self,
        name: String,
        span: Span,
        QualifiedType { ty, is_const }: QualifiedType,
        parameters: &mut Vec<Parameter>,
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        out.append(&mut self.dimension_statements);
        self.program.structs.layout(&adjusted(&ty), span)?;
        let passed = adjusted(&ty).as_passed();
        let variable = self.new_local(format!("`{name}`"), passed.clone());
        let symbol = match ty {
            Type::Struct(_) => Symbol::Indirect(variable),
            _ => Symbol::Variable(variable),
        };
        self.scopes.define(&name, symbol);

        let returns_struct = matches!(self.state().result_type, Type::Struct(_));
        let position = usize::from(returns_struct) + parameters.len();
        out.push(self.set(
            variable,
            Expr::new(ExprKind::Argument(position, passed), span),
        ));
        parameters.push(Parameter {
            name,
            span,
            ty,
            is_const,
            variable,
        });
        Ok(())
    }

    /// Numbers the labels that some `goto` names. The others are only comments.
    fn declare_labels(&mut self, body: &Node<Statement>) -> Checked<()> {
        let mut found = LabelNames::default();
        found.visit_statement(&body.node, &body.span);
        for name in found.used {
            let text = &name.node.name;
            let problem = match found.defined.iter().filter(|it| **it == text).count() {
                0 => format!("there is no label `{text}` in this function"),
                1 => {
                    let label = self.new_label();
                    self.state().goto_labels.insert(text.clone(), label);
                    continue;
                }
                _ => format!("this function has two labels `{text}`"),
            };
            return Err(invalid(self.span(name), problem));
        }
        Ok(())
    }

    /// Adds `char *argv[] = {"main", NULL}`.
    fn declare_argv(&mut self, span: Span) {
        let name = self.string(b"main".to_vec(), span);
        let ty = Type::CHAR.pointer_to().array_of(Length::Fixed(2));
        let argv = self.new_variable("`argv`".to_owned(), ty);
        self.program.variables[argv].initial = Some(vec![Initial {
            path: Vec::new(),
            index: 0,
            value: name.expr,
        }]);
        self.program.argv = Some(argv);
    }

    /// Returns the statements of `return value;`.
    pub fn return_statement(&mut self, value: Option<Operand>) -> Checked<Stmt> {
        let mut statements = Vec::new();
        let ty = self.state().result_type.clone();
        match (value, self.state().result) {
            (Some(value), Some(result)) => {
                let span = value.span();
                let place = match ty {
                    Type::Struct(_) => Operand::place(self.get(result, span), ty),
                    _ => self.variable(result, span),
                };
                statements.push(Stmt::Expr(self.store(place, value, span)?.expr));
            }
            (Some(value), None) => statements.push(Stmt::Expr(value.expr)),
            (None, _) => {}
        }
        statements.push(Stmt::Leave(self.state().return_label));
        Ok(Stmt::Block(Block::of(statements)))
    }
}

#[derive(Default)]
struct LabelNames<'a> {
    used: Vec<&'a Node<Identifier>>,
    defined: Vec<&'a String>,
}

impl<'a> Visit<'a> for LabelNames<'a> {
    fn visit_statement(&mut self, statement: &'a Statement, span: &'a WrittenSpan) {
        match statement {
            Statement::Goto(name) => self.used.push(name),
            Statement::Labeled(it) if let WrittenLabel::Identifier(name) = &it.node.label.node => {
                self.defined.push(&name.node.name);
            }
            _ => {}
        }
        visit::visit_statement(self, statement, span);
    }
}
