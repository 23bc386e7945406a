//! The caller's side of a call. `instances` builds the callee.
//!
//! The IR arguments of a closure are the values of its arguments, and then its captures. Those of a
//! `fn` item are the values of its arguments, and then its sizes. A length that the signature gives
//! as a lone name is left out, because the callee has that name's value already:
//!
//! ```text
//! fn dot(a: [f64; n], b: [f64; n])    =>    dot(a_base, a_offset, b_base, b_offset, n)
//! ```
//!
//! So inside `dot`, both lengths and `n` are one IR value, and the passes can see that they agree.

use super::body::{BodyBuilder, Position};
use super::bundle::Bundle;
use super::elaborator::{Built, DeclaredFunction, Instance, InstanceState};
use super::mono_types::MonoType;
use crate::front::check::{Target, Ty};
use crate::front::syntax::ast::{Expr, Local};
use crate::ir::{Note, Op, Value};

impl BodyBuilder<'_, '_> {
    pub fn call(
        &mut self,
        call: Expr,
        callee: Expr,
        arguments: &[Expr],
        position: Position,
    ) -> Built<Bundle> {
        if let Some(&Target::Builtin(builtin)) = self.checked.targets.get(&callee) {
            return self.builtin(builtin, call, arguments);
        }
        let function = self.expr(callee)?;
        let mut arguments = self.exprs(arguments)?;
        self.set_origin(self.ast[call].place);
        let callee = self.shared.types.callee(function.ty);
        let implicit = match callee.closure {
            Some(_) => function.values.to_vec(),
            None => self.check_arguments(callee.def, &mut arguments)?,
        };
        let result = self.checked.expr_types[call];
        let name = self.name_for_exceptions(function.ty);
        self.add_call(function.ty, &arguments, &implicit, result, position, name)
    }

    /// Returns what an exception calls `function`. It leaves out the library's calls of itself.
    fn name_for_exceptions(&mut self, function: MonoType) -> Option<Note> {
        let callee = self.shared.types.callee(function);
        if self.call_site.is_some() && self.checked.in_library(callee.def) {
            return None;
        }
        let name = match callee.closure {
            Some(_) => "closure".to_owned(),
            None => self.checked.definitions[callee.def].name.to_string(),
        };
        Some(self.shared.intern_note(name))
    }

    /// Adds a call whose arguments are known to have the right lengths. The `implicit` arguments
    /// are a closure's captures, or a `fn` item's sizes.
    pub fn add_call(
        &mut self,
        function: MonoType,
        arguments: &[Bundle],
        implicit: &[Value],
        result: Ty,
        position: Position,
        name: Option<Note>,
    ) -> Built<Bundle> {
        let all = self.tuple_bundle(arguments)?;
        let names = self.lone_names(function, all.ty);
        let mut args = Vec::new();
        for (&value, lone_name) in all.values.iter().zip(names) {
            if lone_name.is_none() {
                args.push(value);
            }
        }
        args.extend(implicit);

        let def = self.shared.types.callee(function).def;
        let in_library = self.checked.in_library(def);
        let instance = Instance {
            function,
            arguments: arguments.iter().map(|argument| argument.ty).collect(),
            call_site: in_library.then_some(self.builder.origin.span),
        };
        let declared = self.declare_instance(instance, result)?;
        let op = Op::Call {
            callee: declared.func,
            tail: position == Position::Tail,
            name,
        };
        let result_types = self.shared.types.ir_types(declared.result);
        Ok(Bundle {
            ty: declared.result,
            values: self.builder.add(op, &args, &result_types, Vec::new()),
        })
    }

    /// For each IR value of the tuple `arguments`, returns the parameter or size that it equals, if
    /// it is a length that the signature of `function` gives as a lone name.
    pub fn lone_names(&self, function: MonoType, arguments: MonoType) -> Vec<Option<Local>> {
        let callee = self.shared.types.callee(function);
        let mut names = vec![None; self.shared.types.value_count(arguments)];
        if callee.closure.is_none() {
            for dimension in &self.checked.definitions[callee.def].signature.dimensions {
                let length = self.find_length(arguments, dimension);
                names[length.position] = self.checked.lone_name(dimension);
            }
        }
        names
    }

    /// Returns the IR function of an instance, and adds it if it is new.
    ///
    /// The checker's type usually says all about the result. The body can then be built later,
    /// which is what lets a function call itself. If the result holds a function, only building the
    /// body shows which one, so that is done at once.
    fn declare_instance(&mut self, instance: Instance, result: Ty) -> Built<DeclaredFunction> {
        match self.shared.instances.get(&instance) {
            Some(&InstanceState::Callable(declared)) => return Ok(declared),
            Some(InstanceState::InProgress) => {
                let message = "the function that this call gives depends on the call itself".into();
                return Err(self.limit_error(message, "functions are resolved at compile time"));
            }
            None => {}
        }
        let func = self.shared.reserve_function();
        let result = if let Some(result) = self.mono_type(result)? {
            self.shared.pending.push((instance.clone(), func));
            result
        } else {
            let instances = &mut self.shared.instances;
            instances.insert(instance.clone(), InstanceState::InProgress);
            self.shared
                .build_instance(&instance, func, self.constants)?
        };
        let declared = DeclaredFunction { func, result };
        let instances = &mut self.shared.instances;
        instances.insert(instance, InstanceState::Callable(declared));
        Ok(declared)
    }
}
