//! Generates functions, closures, and calls of both.
//!
//! A function's first parameter is `depth`. A recursive call passes `depth - 1` and is made only
//! while `depth` is positive, so every recursion ends.

use super::generator::Generator;
use super::scope::{AliasSet, ArrayVariable, Callable, MAX_LOOP_DEPTH, ScalarVariable, Scope};
use crate::base::value::ScalarType::{self, *};

/// The fuel that a group of functions brings, so that their bodies are not all trivial.
const FUNCTION_FUEL: usize = 4;

/// One or two functions with the same signature. If they are recursive, each may call either.
struct FunctionGroup {
    names: Vec<String>,
    parameter: ScalarType,
    takes_array: bool,
    result: ScalarType,
    is_recursive: bool,
}

impl FunctionGroup {
    fn callable(&self, name: &str, depth: &str) -> Callable {
        Callable {
            call_prefix: format!("{name}({depth}, "),
            parameter: self.parameter,
            takes_array: self.takes_array,
            result: self.result,
            is_closure: false,
        }
    }
}

/// Where a function's recursive call stands.
#[derive(Clone, Copy)]
enum Recursion {
    Tail,
    NonTail,
    InLoop,
}

impl Generator {
    /// Generates a call of something in scope, or of a new function.
    pub fn call(&mut self, ty: ScalarType) -> String {
        let callable = if self.scope.callables.is_empty() || self.choices.one_in(4) {
            self.define_functions(ty)
        } else {
            self.choices.pick(&self.scope.callables)
        };
        let call = self.call_of(&callable);
        self.convert(call, callable.result, ty)
    }

    fn call_of(&mut self, callable: &Callable) -> String {
        let mut arguments = self.expression(callable.parameter);
        if callable.takes_array {
            let array = self.pick_array(|array| array.is_mutable_vector_of(I64));
            arguments += ", ";
            arguments += array.as_ref().map_or("array(1, 4)", |array| &array.name);
        }
        format!("{}{arguments})", callable.call_prefix)
    }

    pub fn closure(&mut self, parameters: &[ScalarType], result: ScalarType) -> String {
        self.scoped(|inner| {
            inner.scope.loop_depth += 1;
            let declare = |&ty: &ScalarType| format!("{}: {ty}", inner.declare_scalar(ty));
            let parameters: Vec<String> = parameters.iter().map(declare).collect();
            format!("|{}| {}", parameters.join(", "), inner.block(result))
        })
    }

    pub fn let_closure(&mut self) -> String {
        let parameter = self.pick_scalar_type();
        let result = self.pick_scalar_type();
        let name = self.new_name("g");
        let closure = self.closure(&[parameter], result);
        self.scope.callables.push(Callable {
            call_prefix: format!("{name}("),
            parameter,
            takes_array: false,
            result,
            is_closure: true,
        });
        format!("let {name} = {closure};")
    }

    /// Defines a group of functions, and brings the first of them into scope.
    fn define_functions(&mut self, result: ScalarType) -> Callable {
        let count = self.choices.pick(&[1, 1, 2]);
        let group = FunctionGroup {
            names: (0..count).map(|_| self.new_name("f")).collect(),
            parameter: self.pick_scalar_type(),
            takes_array: self.choices.all_but_one_in(3),
            result,
            is_recursive: self.choices.all_but_one_in(3),
        };
        self.fuel += FUNCTION_FUEL;
        for name in &group.names {
            let definition = self.scoped(|inner| inner.function(name, &group));
            self.functions += &definition;
        }
        let depth = self.choices.pick(&["1", "2", "2", "0"]);
        let callable = group.callable(&group.names[0], depth);
        self.scope.callables.push(callable.clone());
        callable
    }

    /// Generates one function of a group. It replaces the scope, which the caller must restore.
    fn function(&mut self, name: &str, group: &FunctionGroup) -> String {
        self.scope = Scope {
            loop_depth: self.scope.loop_depth.max(MAX_LOOP_DEPTH - 1),
            ..Scope::default()
        };
        let parameters = self.declare_function_parameters(group);
        let signature = format!("fn {name}({parameters}) -> {}", group.result);
        let base_case = self.block(group.result);
        if !group.is_recursive {
            return format!("{signature} {base_case}\n");
        }
        let recursive_case = self.recursive_case(group);
        format!("{signature} {{ if depth <= 0 {base_case} else {{\n{recursive_case}\n}} }}\n")
    }

    fn declare_function_parameters(&mut self, group: &FunctionGroup) -> String {
        self.scope.scalars.push(ScalarVariable::new("depth", I64));
        let scalar = self.declare_scalar(group.parameter);
        let mut parameters = format!("depth: i64, {scalar}: {}", group.parameter);
        if group.takes_array {
            parameters += ", r: mut [i64; k]";
            self.scope.arrays.push(ArrayVariable {
                name: "r".to_owned(),
                element: I64,
                mutable: true,
                sizes: vec!["k".to_owned()],
                // It is the only array from outside that is in scope, so one parameter can stand
                // for them all.
                aliases: AliasSet::ALLOCATED.union(AliasSet::parameter(0)),
            });
        }
        parameters
    }

    /// Generates statements and a value, with at least one call of a function of the group.
    fn recursive_case(&mut self, group: &FunctionGroup) -> String {
        use Recursion::*;
        let result = group.result;
        let callee = group.callable(&self.choices.pick(&group.names), "depth - 1");
        self.scope.callables.push(callee.clone());
        let statements = self.few_statements();
        let value = match self.choices.pick(&[Tail, NonTail, InLoop]) {
            Tail => self.call_of(&callee),
            NonTail => {
                let call = self.call_of(&callee);
                let name = self.declare_scalar(result);
                let after = self.few_statements();
                format!("let {name} = {call};\n{after}{}", self.expression(result))
            }
            InLoop => {
                let header = self.for_header(&[]);
                let call = self.call_of(&callee);
                let operator = if result == Bool { "^" } else { "+" };
                format!("loop total: {result} = zero() {header} {{ total {operator} {call} }}")
            }
        };
        statements + &value
    }
}
