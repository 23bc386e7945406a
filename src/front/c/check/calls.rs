//! Calls. A structure is passed as the address of a copy, and is returned into a temporary.
//!
//! ```text
//! a = plus(b, c)    =>    a = *plus(&result, &(first = b), &(second = c))
//! ```

use std::rc::Rc;

use lang_c::ast::{CallExpression, Expression, Identifier};
use lang_c::span::Node;

use super::checker::{Checker, Operand};
use super::scopes::Symbol;
use super::specifiers::Storage;
use crate::base::source::Span;
use crate::front::c::errors::{self, Checked, invalid, unsupported};
use crate::front::c::tree::{Call, Expr, ExprKind};
use crate::front::c::types::{FunctionType, Type};

impl Checker<'_> {
    pub fn call(&mut self, call: &Node<CallExpression>) -> Checked<Operand> {
        let span = self.span(&call.node.callee);
        let callee = match &call.node.callee.node {
            Expression::Identifier(name) if self.scopes.find(&name.node.name).is_none() => {
                self.undeclared_function(name)?
            }
            _ => self.expression(&call.node.callee)?,
        };
        let callee = match callee.ty {
            Type::Function(_) => callee,
            _ => self.read(callee)?,
        };
        let Type::Function(ty) = callee.ty.pointee().unwrap_or(&callee.ty).clone() else {
            return Err(self.wrong_type(&callee, "a function", span));
        };
        if self.function.is_none() {
            return Err(invalid(span, "outside a function, nothing can be called"));
        }
        self.note_call(&callee.expr);
        require_arguments(&ty, call.node.arguments.len(), span)?;

        let mut arguments = Vec::new();
        let mut result = ty.result.clone();
        if result != Type::Void {
            self.program.structs.layout(&result, span)?;
        }
        if let Type::Struct(_) = result {
            arguments.push(self.temporary_struct(result.clone(), span).expr);
            result = result.pointer_to();
        }
        for (position, argument) in call.node.arguments.iter().enumerate() {
            let argument = self.expression(argument)?;
            arguments.push(self.argument(argument, ty.parameters.get(position))?);
        }
        let call = Call {
            site: self.new_site(),
            callee: callee.expr,
            arguments,
            result,
        };
        Ok(Operand::value(
            Expr::new(ExprKind::Call(call), span),
            ty.result.clone(),
        ))
    }

    fn argument(&mut self, argument: Operand, parameter: Option<&Type>) -> Checked<Expr> {
        let span = argument.span();
        let argument = match parameter {
            Some(ty) => self.convert(argument, ty)?,
            None => self.promote_argument(argument)?,
        };
        if let Type::Struct(_) = argument.ty {
            let copy = self.temporary_struct(argument.ty.clone(), span);
            return Ok(self.store(copy, argument, span)?.expr);
        }
        Ok(argument.expr)
    }

    fn temporary_struct(&mut self, ty: Type, span: Span) -> Operand {
        let variable = self.new_temporary(ty);
        let place = self.variable(variable, span);
        let start = Vec::from_iter(self.start(variable, span));
        Operand::place(Expr::after(start, Some(place.expr), span), place.ty)
    }

    /// As in old C, a function that is not declared is taken to give an `int`. One that the library
    /// or another file has declared keeps its own type, also after `__builtin_`.
    fn undeclared_function(&mut self, name: &Node<Identifier>) -> Checked<Operand> {
        let span = self.span(name);
        let text = &name.node.name;
        if text.starts_with("__builtin_va_") {
            return Err(unsupported(span, errors::VARIADIC));
        }
        let plain = self.externals.get(text.trim_start_matches("__builtin_"));
        let function = match self.externals.get(text).or(plain) {
            Some(&Symbol::Function(function)) => function,
            _ => {
                let ty = FunctionType {
                    result: Type::INT,
                    parameters: Vec::new(),
                    takes_more: true,
                };
                self.declare_function(text, span, Rc::new(ty), Storage::Extern)
            }
        };
        Ok(self.function_operand(function, span))
    }

    fn note_call(&mut self, callee: &Expr) {
        let caller = self.state().id;
        let caller = &mut self.program.functions[caller];
        match *callee.kind {
            ExprKind::Function(function) => caller.callees.push(function),
            _ => caller.calls_pointer = true,
        }
    }
}

fn require_arguments(ty: &FunctionType, given: usize, span: Span) -> Checked<()> {
    let wanted = ty.parameters.len();
    if given == wanted || (given > wanted && ty.takes_more) {
        return Ok(());
    }
    let plural = if wanted == 1 { "" } else { "s" };
    let message = format!("this function takes {wanted} argument{plural}, but is given {given}");
    Err(invalid(span, message))
}
