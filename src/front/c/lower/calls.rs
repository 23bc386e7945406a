//! Calls. Each call has an IR function of its own, since the fabric needs a copy for it anyway.
//! So the callee is lowered with all that is known at the call, such as where its pointers point.
//!
//! ```text
//! int total;                                   total' = add(total, x)
//! void add(int *p) { total += *p; }      =>
//! add(&x);                                     fn add(total, x) { total + x }
//! ```
//!
//! The function's parameters are the slots that it reads, and its results those that it changes.

use super::frames::Frame;
use super::lowerer::Lowerer;
use super::objects::{Context, ContextData, Target, TargetData};
use super::slots::Slot;
use super::words::{Datum, Pointer, Shape, Word};
use crate::base::value::{Check, ScalarType};
use crate::front::c::errors::{Checked, invalid};
use crate::front::c::tree::{Function, Site};
use crate::front::c::types::Type;
use crate::ir::{self, Func, Note, Op, Value};

impl Lowerer<'_> {
    /// Calls whichever function `callee` points to. The caller takes the result to be a `result`.
    pub fn call(
        &mut self,
        callee: Pointer,
        site: Site,
        arguments: &[Datum],
        result: &Type,
    ) -> Datum {
        let as_function = |target: Target| match self.objects.targets.data[target] {
            TargetData::Function(function) => Some((target, function)),
            _ => None,
        };
        let mut functions: Vec<_> = self
            .targets(callee.tag)
            .into_iter()
            .filter_map(as_function)
            .collect();
        // A pointer in memory may seem to have the targets of other pointers too.
        let gives_result = |function: Function| {
            let own = self.program.functions[function].ty.result.as_passed();
            *result == Type::Void || self.program.structs.are_alike(&own, result)
        };
        let suits = |&(_, it): &(Target, Function)| self.suits(it, arguments) && gives_result(it);
        if functions.iter().any(suits) {
            functions.retain(suits);
        }
        let targets: Vec<Target> = functions.iter().map(|it| it.0).collect();
        let is_function = self.is_among(callee.tag, &targets);
        let count = self.convert(is_function, ScalarType::I64);
        self.check(
            Check::INDEX,
            Word::ZERO,
            count,
            "the functions that this pointer points to",
        );
        self.call_one_of(callee.tag, &functions, site, arguments, result)
    }

    fn call_one_of(
        &mut self,
        tag: Word,
        functions: &[(Target, Function)],
        site: Site,
        arguments: &[Datum],
        result: &Type,
    ) -> Datum {
        let Some((&(target, function), others)) = functions.split_first() else {
            return Datum::zero(result);
        };
        let is_this = self.is_among(tag, &[target]);
        self.branch(
            is_this,
            |this| this.call_function(function, site, arguments, result),
            |this| this.call_one_of(tag, others, site, arguments, result),
        )
    }

    fn suits(&self, function: Function, arguments: &[Datum]) -> bool {
        let parameters = self.passed_types(function);
        let suits = |(ty, argument): (&Type, &Datum)| {
            ty.as_scalar().is_some() == matches!(argument, Datum::Scalar(_))
        };
        parameters.len() <= arguments.len() && parameters.iter().zip(arguments).all(suits)
    }

    /// Returns the types of a function's arguments as they are passed, and so with no structure.
    fn passed_types(&self, function: Function) -> Vec<Type> {
        let ty = &self.program.functions[function].ty;
        let for_result = Some(&ty.result).filter(|it| matches!(it, Type::Struct(_)));
        for_result
            .into_iter()
            .chain(&ty.parameters)
            .map(Type::as_passed)
            .collect()
    }

    pub fn call_function(
        &mut self,
        function: Function,
        site: Site,
        arguments: &[Datum],
        result: &Type,
    ) -> Datum {
        let outcome = self
            .converted_arguments(function, arguments)
            .and_then(|arguments| {
                let value = match self.program.functions[function].body {
                    Some(_) if let Some(known) = self.known_result(function, &arguments) => known,
                    Some(_) => self.call_body(function, site, &arguments),
                    None => self.builtin(function, site, &arguments, result)?,
                };
                self.converted_result(function, value, result)
            });
        outcome.unwrap_or_else(|error| {
            self.report(error);
            Datum::zero(result)
        })
    }

    /// With no prototype in sight, the caller has not converted the arguments.
    fn converted_arguments(
        &mut self,
        function: Function,
        arguments: &[Datum],
    ) -> Checked<Vec<Datum>> {
        let mut converted = arguments.to_vec();
        for (argument, ty) in converted.iter_mut().zip(self.passed_types(function)) {
            match (*argument, ty) {
                (Datum::Scalar(word), Type::Scalar(ty)) => {
                    *argument = Datum::Scalar(self.convert(word, ty))
                }
                (Datum::Scalar(word), _) if word.bits() == Some(0) => {
                    *argument = Datum::Pointer(Pointer::NULL)
                }
                _ => {}
            }
        }
        if self.suits(function, &converted) {
            return Ok(converted);
        }
        let name = &self.program.functions[function].name;
        Err(invalid(
            self.span(),
            format!("these are not the arguments that `{name}` takes"),
        ))
    }

    fn converted_result(
        &mut self,
        function: Function,
        value: Datum,
        wanted: &Type,
    ) -> Checked<Datum> {
        match (value, wanted) {
            (_, Type::Void) => Ok(Datum::Nothing),
            (Datum::Nothing, _) => Ok(Datum::zero(wanted)),
            (Datum::Pointer(pointer), Type::Pointer(_)) => Ok(Datum::Pointer(pointer.unchecked())),
            (Datum::Scalar(word), &Type::Scalar(ty))
                if let own = self.scalar_type(word)
                    && (own == ty || !(own.is_float() || ty.is_float())) =>
            {
                Ok(Datum::Scalar(self.convert(word, ty)))
            }
            _ => {
                let name = &self.program.functions[function].name;
                let wanted = self.program.structs.describe(wanted);
                let error = invalid(self.span(), format!("`{name}` does not give `{wanted}`"));
                Err(Box::new(
                    error.help("declare it before this call, or include its header"),
                ))
            }
        }
    }

    fn call_body(&mut self, function: Function, site: Site, arguments: &[Datum]) -> Datum {
        if self.is_out_of_work() {
            return Datum::Nothing;
        }
        let mut argument_slots = Vec::new();
        for (position, argument) in arguments.iter().enumerate() {
            for (part, word) in argument.parts() {
                argument_slots.push(Slot::Argument(position, part));
                self.write(Slot::Argument(position, part), word);
            }
        }
        let call = ContextData::Call(self.current().context, site, function);
        let context = self.objects.contexts.id(call);
        if self.recursions.is_recursive(function) {
            self.call_recursive(function, context);
        } else {
            self.call_own_copy(function, context);
        }
        for slot in argument_slots {
            self.frame().slots.take(slot);
        }
        let ty = self.program.functions[function].ty.result.as_passed();
        let slots = &mut self.frame().slots;
        Datum::from_parts(&ty, |part| {
            slots.take(Slot::Result(part)).unwrap_or(part.zero(&ty))
        })
    }

    fn call_own_copy(&mut self, function: Function, context: Context) {
        self.enter_function(function, context);
        let changed = self.lower_function(function);
        let parameters = self.current().parameters.clone();
        // A constant, or a word that the caller has passed, needs no result.
        let (mut constants, mut passed_back) = (Vec::new(), Vec::new());
        let (mut results, mut yields) = (Vec::new(), Vec::new());
        for (slot, word) in changed {
            if word.computed().is_none() {
                constants.push((slot, word));
            } else if let Some(position) = parameters
                .iter()
                .position(|it| Some(it.1) == word.computed())
            {
                passed_back.push((slot, position));
            } else {
                results.push((slot, self.shape(word)));
                yields.push(word);
            }
        }
        let built = self.leave_function(function, &yields);
        let func = self.round.output.functions.push(built);

        let args: Vec<Word> = parameters
            .iter()
            .map(|&(slot, _)| self.read(slot))
            .collect();
        self.add_call(func, function, &args, &results);
        let passed_back = passed_back
            .into_iter()
            .map(|(slot, position)| (slot, args[position]));
        for (slot, word) in passed_back.chain(constants) {
            self.write(slot, word);
        }
    }

    pub fn enter_function(&mut self, function: Function, context: Context) {
        let data = &self.program.functions[function];
        let call_site = data.is_library.then(|| self.span());
        let mut frame = Frame::new(context, call_site.unwrap_or(data.span));
        frame.call_site = call_site;
        self.round.frames.push(frame);
    }

    /// Lowers the body of the function that has been entered. Returns the slots that it changes.
    pub fn lower_function(&mut self, function: Function) -> Vec<(Slot, Word)> {
        let body = self.program.functions[function].body.as_ref();
        for (part, word) in self.expr(&body.expect("it has a body").expr).parts() {
            self.write(Slot::Result(part), word);
        }
        let frame = self.current();
        let changed = frame
            .slots
            .iter()
            .filter(|(slot, word)| frame.inputs.get(slot) != Some(word));
        changed.collect()
    }

    pub fn leave_function(&mut self, function: Function, results: &[Word]) -> ir::Function {
        let frame = self
            .round
            .frames
            .pop()
            .expect("a function has been entered");
        frame.finish(self.program.functions[function].name.clone(), results)
    }

    /// Adds a call, and gives its results to their slots.
    pub fn add_call(
        &mut self,
        callee: Func,
        function: Function,
        args: &[Word],
        results: &[(Slot, Shape)],
    ) {
        let name = self.name_of_call(&self.program.functions[function].name);
        let args = self.values(args);
        let values: Vec<Value> = results
            .iter()
            .map(|it| self.builder().value(it.1.ty()))
            .collect();
        let tail = false;
        self.push(Op::Call { callee, tail, name }, &args, &values, Vec::new());
        for (&(slot, shape), value) in results.iter().zip(values) {
            self.write(slot, self.word_of(value, shape));
        }
    }

    /// Returns what an exception calls the callee. Users see neither the call of the entry nor
    /// those within the library.
    pub fn name_of_call(&mut self, name: &str) -> Option<Note> {
        let is_seen = self.round.frames.len() > 1 && self.current().call_site.is_none();
        is_seen.then(|| self.note(name))
    }
}
