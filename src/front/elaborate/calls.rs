//! Calls, and the IR functions that they lead to.
//!
//! A function's IR parameters are its arguments' words, less the dimensions that are a lone name, and then its
//! sizes. A closure's are its arguments' words, and then its captures.

use super::constants::Constants;
use super::mono_types::{Form, Function, Shape};
use super::{Built, Bundle, Elaborator, Frame, Instance};
use crate::front::check::{DefKind, Signature, Target, Ty};
use crate::front::syntax::ast::{self, Expr, ExprKind, Local, Pattern};
use crate::ir::{self, Func, Op, Value};

impl Frame<'_, '_> {
    pub(super) fn call(
        &mut self,
        call: Expr,
        callee: Expr,
        arguments: &[Expr],
        tail: bool,
    ) -> Built<Bundle> {
        if let Some(&Target::Builtin(builtin)) = self.checked.targets.get(&callee) {
            return self.builtin(builtin, call, arguments);
        }
        let (callee, mut arguments) = (self.expr(callee)?, self.all(arguments)?);
        self.at(self.ast[call].place);
        let code = self.code(callee.shape);
        let extra = if code.closure.is_some() {
            callee.words.to_vec()
        } else {
            self.check_arguments(code.def, &mut arguments)?
        };
        self.invoke(
            callee.shape,
            &arguments,
            &extra,
            self.checked.expr_types[call],
            tail,
        )
    }

    /// Calls with arguments whose shapes are known to be right. `extra` are the sizes, or the captures.
    pub(super) fn invoke(
        &mut self,
        callee: Shape,
        arguments: &[Bundle],
        extra: &[Value],
        result: Ty,
        tail: bool,
    ) -> Built<Bundle> {
        let code = self.code(callee);
        let site = self
            .checked
            .in_library(code.def)
            .then_some(self.builder.origin.span);
        let instance = Instance {
            callee,
            arguments: arguments.iter().map(|argument| argument.shape).collect(),
            site,
        };
        let all = self.tuple(arguments)?;
        let names = self.named_words(callee, all.shape);
        let passed = all
            .words
            .iter()
            .zip(names)
            .filter(|(_, name)| name.is_none())
            .map(|(word, _)| word);
        let args: Vec<Value> = passed.chain(extra).copied().collect();
        let (func, shape) = self.instance(instance, result)?;
        let types = self.shared.shapes.word_types(shape);
        Ok(Bundle {
            shape,
            words: self
                .builder
                .add(Op::Call { callee: func, tail }, &args, &types, Vec::new()),
        })
    }

    /// For each word of the arguments, the parameter or size that it is, if it is a dimension with a lone name.
    fn named_words(&self, callee: Shape, arguments: Shape) -> Vec<Option<Local>> {
        let (code, shapes) = (self.code(callee), &self.shared.shapes);
        let mut names = vec![None; shapes.locate(arguments, &[]).1.len()];
        if code.closure.is_none() {
            for dimension in &self.checked.definitions[code.def].signature.dimensions {
                names[self.word_of(arguments, dimension).0] = self.checked.lone_name(dimension);
            }
        }
        names
    }

    /// A body is built later if the result's shape follows from its type, which is what allows recursion.
    fn instance(&mut self, instance: Instance, result: Ty) -> Built<(Func, Shape)> {
        match self.shared.instances.get(&instance) {
            Some(&(func, Some(shape))) => return Ok((func, shape)),
            Some(_) => {
                let message = "the function that this call gives depends on the call itself".into();
                return Err(self.limit(message, "functions are resolved at compile time"));
            }
            None => {}
        }
        let func = self.shared.program.functions.push(ir::Function::default());
        let shape = if let Some(shape) = self.shape_of(result)? {
            self.shared.waiting.push((instance.clone(), func));
            shape
        } else {
            self.shared.instances.insert(instance.clone(), (func, None));
            self.shared.define(&instance, func, self.constants)?
        };
        self.shared.instances.insert(instance, (func, Some(shape)));
        Ok((func, shape))
    }

    fn parameters(&mut self, shape: Shape) -> Bundle {
        let types = self.shared.shapes.word_types(shape);
        Bundle {
            shape,
            words: types.into_iter().map(|ty| self.builder.value(ty)).collect(),
        }
    }

    fn closure_body(&mut self, closure: Expr, arguments: Shape, captures: Shape) -> Built<Bundle> {
        let ExprKind::Closure {
            ref parameters,
            body,
        } = self.ast[closure].kind
        else {
            unreachable!("it is a closure")
        };
        let (arguments, captures) = (self.parameters(arguments), self.parameters(captures));
        self.builder
            .open([&arguments.words[..], &captures.words[..]].concat());
        self.locals.extend(
            self.checked.captures[&closure]
                .iter()
                .copied()
                .zip(self.shared.shapes.split(&captures)),
        );
        self.bind_parameters(
            parameters.iter().map(|parameter| &parameter.pattern),
            &arguments,
        );
        self.expr_in(body, true)
    }

    fn function_body(
        &mut self,
        function: &ast::Function,
        signature: &Signature,
        callee: Shape,
        shape: Shape,
    ) -> Built<Bundle> {
        let (types, names) = (
            self.shared.shapes.word_types(shape),
            self.named_words(callee, shape),
        );
        let words: Vec<Option<Value>> = types
            .into_iter()
            .zip(&names)
            .map(|(ty, name)| name.is_none().then(|| self.builder.value(ty)))
            .collect();
        let sizes: Vec<Value> = signature
            .sizes
            .iter()
            .map(|_| self.builder.value(ir::Type::I64))
            .collect();
        self.builder
            .open(words.iter().flatten().chain(&sizes).copied().collect());
        for (&size, &value) in signature.sizes.iter().zip(&sizes) {
            self.locals.insert(size, self.scalar_bundle(value));
        }
        let named = |name: Local| match function.position_of(name) {
            Some(position) => words[self.shared.shapes.locate(shape, &[position]).1.start],
            None => Some(self.locals[&name].words[0]),
        };
        let words = words
            .iter()
            .zip(names)
            .filter_map(|(word, name)| name.map_or(*word, named))
            .collect();
        self.bind_parameters(
            function
                .parameters
                .iter()
                .map(|parameter| &parameter.pattern),
            &Bundle { shape, words },
        );
        let result = self.expr_in(function.body, signature.result_dimensions.is_empty())?;
        self.check_result(result)
    }

    fn bind_parameters<'p>(
        &mut self,
        patterns: impl Iterator<Item = &'p Pattern>,
        arguments: &Bundle,
    ) {
        for (pattern, argument) in patterns.zip(self.shared.shapes.split(arguments)) {
            self.bind(pattern, argument);
        }
    }
}

impl Elaborator<'_> {
    /// Builds the body of an instance, and gives the shape of its result.
    pub(super) fn define(
        &mut self,
        instance: &Instance,
        func: Func,
        constants: &Constants,
    ) -> Built<Shape> {
        let Function {
            code,
            type_arguments,
            captures,
        } = self.shapes.function(instance.callee).clone();
        let definition = &self.checked.definitions[code.def];
        let mut frame = Frame::new(self, constants, code.def, type_arguments, instance.site);
        let arguments = frame.shape(Form::Tuple(instance.arguments[..].into()))?;
        let (result, suffix) = match (code.closure, definition.kind) {
            (Some(closure), _) => (
                frame.closure_body(closure, arguments, captures)?,
                ".closure",
            ),
            (None, DefKind::Function(function)) => (
                frame.function_body(function, &definition.signature, instance.callee, arguments)?,
                "",
            ),
            _ => unreachable!("only functions are called"),
        };
        frame.finish(func, format!("{}{suffix}", definition.name), &result);
        Ok(result.shape)
    }
}
