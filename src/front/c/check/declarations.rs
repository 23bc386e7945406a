//! Declarations of variables, functions and type names, and how those of several files are linked.

use std::rc::Rc;

use lang_c::ast::{Declaration, InitDeclarator, Initializer, StaticAssert};
use lang_c::span::Node;

use super::checker::Checker;
use super::declarators::{declared_name, is_function};
use super::scopes::{QualifiedType, Symbol};
use super::specifiers::{Specifiers, Storage};
use crate::base::source::Span;
use crate::front::c::errors::{self, Checked, invalid};
use crate::front::c::read::PragmaKind;
use crate::front::c::tree::{Function, FunctionData, Stmt, VariableProblem};
use crate::front::c::types::{FunctionType, Length, Type, Variable};

/// One name of a declaration, with all that is said of it.
struct Declared<'a> {
    name: &'a str,
    span: Span,
    ty: Type,
    is_const: bool,
    storage: Storage,
    initialiser: Option<&'a Node<Initializer>>,
}

impl Checker<'_> {
    /// A name whose declaration has an error repeats that error where it is used.
    pub fn global_declaration(&mut self, declaration: &Node<Declaration>) {
        let known_problems = self.program.problems.len();
        self.declaration(declaration, &mut Vec::new());
        let mut found = self.program.problems.split_off(known_problems);
        found.retain(|problem| !errors::is_refusal(problem));
        self.program.problems.extend(found);
    }

    pub fn declaration(&mut self, declaration: &Node<Declaration>, out: &mut Vec<Stmt>) {
        let specifiers = self.declaration_specifiers(&declaration.node.specifiers);
        if let Err(error) = &specifiers {
            out.push(self.refused(error.clone()));
        }
        for written in &declaration.node.declarators {
            let outcome = match &specifiers {
                Ok(specifiers) => self.declare(specifiers, &written.node, out),
                Err(error) => Err(error.clone()),
            };
            if let Err(error) = outcome {
                if let Some(name) = declared_name(&written.node.declarator) {
                    self.scopes
                        .define(&name.node.name, Symbol::Broken(error.clone()));
                }
                out.push(self.refused(error));
            }
        }
    }

    fn declare(
        &mut self,
        specifiers: &Specifiers,
        written: &InitDeclarator,
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        let Some(name) = declared_name(&written.declarator) else {
            return Ok(());
        };
        let declared = Declared {
            name: &name.node.name,
            span: self.span(name),
            ty: self.declared_type(specifiers.base.ty.clone(), &written.declarator)?,
            is_const: specifiers.base.is_const,
            storage: specifiers.storage,
            initialiser: written.initializer.as_ref(),
        };
        out.append(&mut self.dimension_statements);
        if is_function(&written.declarator) {
            self.refuse_attribute(&declared.ty);
        }
        match (declared.storage, &declared.ty) {
            (Storage::Typedef, _) => {
                let mut ty = declared.ty;
                let packing = self.layout_attribute(&written.declarator.node.extensions);
                if let (Some(span), Type::Struct(_)) = (packing, &ty) {
                    ty = Type::Unsupported(errors::PACKING, span);
                }
                let is_const = declared.is_const;
                let symbol = Symbol::Typedef(QualifiedType { ty, is_const });
                self.scopes.define(declared.name, symbol);
            }
            (storage, Type::Function(ty)) => {
                self.declare_function(declared.name, declared.span, ty.clone(), storage);
            }
            (Storage::Extern, _) => self.declare_global(&declared),
            _ if self.scopes.is_at_file_level() => self.declare_global(&declared),
            _ => self.declare_local(&declared, out)?,
        }
        Ok(())
    }

    /// Returns what an earlier declaration of a function or a global has made of the name.
    fn linked(&self, name: &str, storage: Storage) -> Option<Symbol> {
        let in_file = self.scopes.find_in_file(name);
        let elsewhere = self
            .externals
            .get(name)
            .filter(|_| storage != Storage::Static);
        let is_external = |symbol: &&Symbol| match (symbol, self.externals.get(name)) {
            (Symbol::Function(own), Some(Symbol::Function(shared))) => own == shared,
            _ => false,
        };
        // A `static` function may take a name that a header has declared.
        let in_file = in_file.filter(|it| storage != Storage::Static || !is_external(it));
        in_file.or(elsewhere).cloned()
    }

    fn link(&mut self, name: &str, symbol: Symbol, storage: Storage) {
        if storage != Storage::Static {
            self.externals.insert(name.to_owned(), symbol);
        }
    }

    pub fn declare_function(
        &mut self,
        name: &str,
        span: Span,
        ty: Rc<FunctionType>,
        storage: Storage,
    ) -> Function {
        let function = match self.linked(name, storage) {
            Some(Symbol::Function(known)) => known,
            _ => {
                let function = self.program.functions.push(FunctionData {
                    name: name.to_owned(),
                    span,
                    ty: ty.clone(),
                    body: None,
                    is_library: false,
                    is_pointed_to: false,
                    callees: Vec::new(),
                    calls_pointer: false,
                });
                self.link(name, Symbol::Function(function), storage);
                function
            }
        };
        let has_prototype = !ty.takes_more || !ty.parameters.is_empty();
        let data = &mut self.program.functions[function];
        if has_prototype && (data.body.is_none() || data.is_library) {
            data.ty = ty;
        }
        self.scopes.define(name, Symbol::Function(function));
        function
    }

    fn declare_global(&mut self, declared: &Declared) {
        let variable = match self.linked(declared.name, declared.storage) {
            Some(Symbol::Variable(known)) => known,
            _ => {
                let variable = self.new_named(declared);
                let undefined = VariableProblem::Undefined(declared.name.to_owned());
                self.program.variables[variable].problem = Some(undefined);
                self.link(declared.name, Symbol::Variable(variable), declared.storage);
                variable
            }
        };
        self.scopes
            .define(declared.name, Symbol::Variable(variable));
        // The type may be known better now, or be this file's own copy of a structure.
        if declared.ty.count().is_some() {
            let data = &mut self.program.variables[variable];
            let is_like = self.program.structs.are_alike(&data.ty, &declared.ty);
            if self.program.structs.fixed_layout(&data.ty).is_none() || is_like {
                data.ty = declared.ty.clone();
            } else if self.program.structs.fixed_layout(&declared.ty).is_some() {
                let message = format!("`{}` is declared with two types", declared.name);
                self.program
                    .fatal_problems
                    .push(*invalid(declared.span, message));
                return;
            }
        }
        if declared.storage != Storage::Extern || declared.initialiser.is_some() {
            self.define_static(variable, declared);
        }
    }

    fn new_named(&mut self, declared: &Declared) -> Variable {
        let variable = self.new_variable(format!("`{}`", declared.name), declared.ty.clone());
        let is_pointer = declared.ty.element().pointee().is_some();
        self.program.variables[variable].is_const = declared.is_const && !is_pointer;
        variable
    }

    /// Gives a variable its contents at the start of the program.
    fn define_static(&mut self, variable: Variable, declared: &Declared) {
        let data = &mut self.program.variables[variable];
        if data.initial.is_none() {
            data.span = Some(declared.span).filter(|_| !self.unit.is_library);
            data.initial = Some(Vec::new());
            data.problem = None;
        }
        if let Err(error) = self.initialise_static(variable, declared) {
            self.refused(error.clone());
            self.program.variables[variable].problem = Some(VariableProblem::Refused(error));
        }
    }

    fn initialise_static(&mut self, variable: Variable, declared: &Declared) -> Checked<()> {
        if let Some(initialiser) = declared.initialiser {
            if let Some(first) = self.initialised.insert(variable, declared.span) {
                let error = invalid(
                    declared.span,
                    format!("`{}` is defined twice", declared.name),
                );
                return Err(Box::new(error.label(first, "it is first defined here")));
            }
            let initial = self.static_initialiser(variable, initialiser)?;
            self.program.variables[variable].initial = Some(initial);
        }
        match &self.program.variables[variable].ty {
            // A later declaration may give the length.
            Type::Array(_, Length::Unknown) if self.scopes.is_at_file_level() => Ok(()),
            ty if ty.count().is_none() => Err(invalid(
                declared.span,
                "a `static` array must have a constant length",
            )),
            _ => Ok(()),
        }
    }

    fn declare_local(&mut self, declared: &Declared, out: &mut Vec<Stmt>) -> Checked<()> {
        if self.scopes.is_in_innermost(declared.name) {
            let message = format!("`{}` is declared twice in one block", declared.name);
            return Err(invalid(declared.span, message));
        }
        self.program
            .structs
            .layout(declared.ty.element(), declared.span)?;
        let variable = self.new_named(declared);
        self.scopes
            .define(declared.name, Symbol::Variable(variable));
        if declared.storage == Storage::Static {
            self.define_static(variable, declared);
            return Ok(());
        }
        self.scopes.add_variable(variable);
        match declared.initialiser {
            Some(initialiser) => {
                self.local_initialiser(variable, initialiser, declared.span, out)?
            }
            None => out.extend(self.start(variable, declared.span)),
        }
        let ty = &self.program.variables[variable].ty;
        if ty.count().is_some() || ty.dimensions().contains(&Length::Unknown) {
            self.program.structs.layout(ty, declared.span)?;
        }
        Ok(())
    }

    /// Returns the statement that starts a local variable as zeros, unless its block does that.
    pub fn start(&self, variable: Variable, span: Span) -> Option<Stmt> {
        let ty = &self.program.variables[variable].ty;
        let needs_memory = self.program.structs.holds_array(ty);
        needs_memory.then(|| Stmt::Declare(variable, Vec::new(), span))
    }

    /// A pragma outside the functions may change any of them.
    pub fn global_pragmas<T>(&mut self, item: &Node<T>) {
        for pragma in self.unit.pragmas_before(item.span.start) {
            if let PragmaKind::Unsupported(name) = &pragma.kind {
                let error = errors::refusal(pragma.span, name, "remove the pragma");
                self.program.fatal_problems.push(*error);
            }
        }
    }

    pub fn global_assertion(&mut self, assertion: &Node<StaticAssert>) {
        if let Err(error) = self.static_assertion(assertion)
            && !errors::is_refusal(&error)
        {
            self.program.fatal_problems.push(*error);
        }
    }

    pub fn static_assertion(&mut self, assertion: &Node<StaticAssert>) -> Checked<()> {
        if self.integer_constant(&assertion.node.expression)? != 0 {
            return Ok(());
        }
        let message = assertion.node.message.node.concat();
        Err(invalid(
            self.span(assertion),
            format!("a static assertion fails: {message}"),
        ))
    }
}
