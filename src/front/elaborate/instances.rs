//! Builds the bodies of IR functions. Their parameters follow the convention that `calls` gives.

use std::rc::Rc;

use super::body::{BodyBuilder, Position};
use super::bundle::Bundle;
use super::elaborator::{Built, Constants, DeclaredFunction, Elaborator, Instance};
use super::mono_types::{MonoKind, MonoType};
use crate::front::check::{Def, DefKind};
use crate::front::syntax::ast::{Expr, ExprKind, Function, Local};
use crate::ir::{Func, Type, Value};

impl Elaborator<'_> {
    /// Adds a function with no parameters, whose instructions and result come from `build`. Then
    /// builds every function that it reaches.
    pub fn build_root(
        &mut self,
        def: Def,
        name: String,
        constants: &Constants,
        build: impl FnOnce(&mut BodyBuilder) -> Built<Bundle>,
    ) -> Built<DeclaredFunction> {
        let func = self.reserve_function();
        let mut body = BodyBuilder::new(self, constants, def, Rc::default(), None);
        body.builder.open(Vec::new());
        let result = build(&mut body)?;
        body.finish(func, name, &result);

        while let Some((instance, func)) = self.pending.pop() {
            self.build_instance(&instance, func, constants)?;
        }
        Ok(DeclaredFunction {
            func,
            result: result.ty,
        })
    }

    /// Builds the body of an instance as `func`, and returns the type of its result.
    pub fn build_instance(
        &mut self,
        instance: &Instance,
        func: Func,
        constants: &Constants,
    ) -> Built<MonoType> {
        let callee = self.types.callee(instance.function).clone();
        let definition = &self.checked.definitions[callee.def];
        let mut body = BodyBuilder::new(
            self,
            constants,
            callee.def,
            callee.type_arguments,
            instance.call_site,
        );
        let arguments = body.intern_type(MonoKind::Tuple(instance.arguments[..].into()))?;
        let mut name = definition.name.to_string();
        let result = match (callee.closure, definition.kind) {
            (Some(closure), _) => {
                name += ".closure";
                body.closure_body(closure, arguments, callee.captures)?
            }
            (None, DefKind::Function(function)) => {
                body.function_body(function, instance.function, arguments)?
            }
            _ => unreachable!("only functions are called"),
        };
        body.finish(func, name, &result);
        Ok(result.ty)
    }
}

impl BodyBuilder<'_, '_> {
    fn closure_body(
        &mut self,
        closure: Expr,
        arguments: MonoType,
        captures: MonoType,
    ) -> Built<Bundle> {
        let ExprKind::Closure { parameters, body } = &self.ast[closure].kind else {
            unreachable!("it is a closure")
        };
        let arguments = self.new_parameters(arguments);
        let captures = self.new_parameters(captures);
        self.builder
            .open([&arguments.values[..], &captures.values[..]].concat());

        let captured_locals = self.checked.captures[&closure].iter().copied();
        let captured_values = captures.split(&self.shared.types);
        self.locals.extend(captured_locals.zip(captured_values));
        self.bind_parts(parameters.iter().map(|it| &it.pattern), &arguments);
        self.expr_at(*body, Position::Tail)
    }

    fn new_parameters(&mut self, ty: MonoType) -> Bundle {
        let types = self.shared.types.ir_types(ty);
        let values = types.into_iter().map(|ty| self.builder.value(ty)).collect();
        Bundle { ty, values }
    }

    fn function_body(
        &mut self,
        function: &Function,
        function_type: MonoType,
        arguments: MonoType,
    ) -> Built<Bundle> {
        let signature = &self.checked.definitions[self.def].signature;
        let lone_names = self.lone_names(function_type, arguments);

        // Each IR value of the arguments is a parameter, except the lengths that are lone names.
        let mut passed: Vec<Option<Value>> = Vec::new();
        for (ty, name) in self
            .shared
            .types
            .ir_types(arguments)
            .iter()
            .zip(&lone_names)
        {
            passed.push(name.is_none().then(|| self.builder.value(*ty)));
        }
        let mut params: Vec<Value> = passed.iter().flatten().copied().collect();
        for &size in &signature.sizes {
            let value = self.builder.value(Type::I64);
            params.push(value);
            self.locals.insert(size, self.scalar_bundle(value));
        }
        self.builder.open(params);

        // Those lengths take the value of their name, which is an `i64` parameter or a size.
        let value_of = |name: Local| match function.position_of(name) {
            Some(position) => passed[self.shared.types.value_range(arguments, &[position]).start],
            None => Some(self.locals[&name].scalar()),
        };
        let values = passed.iter().zip(lone_names).map(|(&passed, name)| {
            let value = passed.or_else(|| value_of(name?));
            value.expect("a value is either passed or named")
        });
        let arguments = Bundle {
            ty: arguments,
            values: values.collect(),
        };
        self.bind_parts(function.parameters.iter().map(|it| &it.pattern), &arguments);

        // If the result's lengths are checked after the body, a call at its end is no tail call.
        let position = if signature.result_dimensions.is_empty() {
            Position::Tail
        } else {
            Position::Inner
        };
        let result = self.expr_at(function.body, position)?;
        Ok(self.check_result(result))
    }
}
