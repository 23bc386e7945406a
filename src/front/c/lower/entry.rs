//! Builds the function that the host starts. It starts the globals, reads the arguments, calls the
//! entry function, and yields the result.

use rustc_hash::FxHashMap;

use super::elements::Elements;
use super::frames::Frame;
use super::lowerer::Lowerer;
use super::objects::{Context, Object, ObjectKind};
use super::signature::{Entry, EntryParameter, takes_argv};
use super::slots::{Field, Plane, Slot};
use super::words::{Datum, Part, Pointer, Word};
use crate::base::value::{Argument, Operation, ParameterType, ScalarType, Size};
use crate::front::c::tree::{Label, Site};
use crate::front::c::types::Type;
use crate::ir::{self, Func, Op};

/// The words of the scalar parameters and of the named sizes.
type NamedWords = FxHashMap<String, Word>;

impl Lowerer<'_> {
    pub fn entry_function(&mut self, entry: &Entry) -> Func {
        let data = &self.program.functions[entry.function];
        self.round
            .frames
            .push(Frame::new(Context::PROGRAM, data.span));
        self.start_arenas();
        self.start_globals();

        let mut arguments = self.arguments(entry);
        let result_type = &data.ty.result;
        if let Type::Struct(_) = result_type {
            let result = self.new_value(ObjectKind::Result, result_type, "the result");
            arguments.insert(0, Datum::Pointer(result));
        }
        let result = self.call_function(
            entry.function,
            Site::ENTRY,
            &arguments,
            &result_type.as_passed(),
        );
        let words = match (result, arguments.first()) {
            (Datum::Scalar(word), _) => vec![self.or_exit_status(word)],
            (Datum::Pointer(_), Some(address)) => self.scalars_at(address.pointer(), result_type),
            _ => Vec::new(),
        };
        let frame = self.round.frames.pop().expect("it was pushed above");
        self.round.output.tables = self.all_tables();
        let function = frame.finish(format!("{}.entry", data.name), &words);
        self.round.output.functions.push(function)
    }

    fn start_globals(&mut self) {
        let entry = self.span();
        for (variable, data) in &self.program.variables {
            if let Some(initials) = &data.initial
                && self.program.structs.layout(&data.ty, self.span()).is_ok()
            {
                self.at(data.span.unwrap_or(entry));
                self.declare(variable, initials);
            }
        }
        self.at(entry);
    }

    fn or_exit_status(&mut self, result: Word) -> Word {
        let has_exited = self.read(Slot::Leaving(Label::PROGRAM));
        let status = self.read(Slot::ExitStatus);
        let status = self.convert(status, self.scalar_type(result));
        self.select(has_exited, status, result)
    }

    fn scalars_at(&mut self, address: Pointer, ty: &Type) -> Vec<Word> {
        if ty.as_scalar().is_some() {
            return self.load_at(address, ty).words();
        }
        let mut words = Vec::new();
        for (position, member) in self.program.structs.members(ty).iter().enumerate() {
            let inner = self.member(address, ty, position);
            words.extend(self.scalars_at(inner, &member.ty));
        }
        words
    }

    fn arguments(&mut self, entry: &Entry) -> Vec<Datum> {
        if let Some(argv) = self
            .program
            .argv
            .filter(|_| takes_argv(self.program, entry.function))
        {
            let argc = Word::constant(ScalarType::I32, 1);
            let argv = self.address_of(argv).unchecked();
            // The environment is empty, as the end of `argv` is.
            let environment = Pointer {
                index: Word::ONE,
                ..argv
            };
            return vec![
                Datum::Scalar(argc),
                Datum::Pointer(argv),
                Datum::Pointer(environment),
            ];
        }
        let mut named = NamedWords::default();
        for (position, parameter) in (0..).zip(&entry.signature.parameters) {
            if let ParameterType::Scalar(ty) = parameter.ty {
                let word = self.argument(Argument::Scalar(position), ir::Type::Scalar(ty));
                named.insert(parameter.name.clone(), word);
            }
        }
        let mut arguments = Vec::new();
        for (position, parameter) in entry.parameters.iter().enumerate() {
            arguments.push(match parameter.element {
                _ if !parameter.dimensions.is_empty() => {
                    Datum::Pointer(self.array_argument(position, parameter, &named))
                }
                Type::Scalar(_) => Datum::Scalar(named[&parameter.declared.name]),
                _ => Datum::Pointer(self.struct_argument(position, parameter, entry, &named)),
            });
        }
        arguments
    }

    fn argument(&mut self, argument: Argument, ty: ir::Type) -> Word {
        Word::Computed(self.builder().simple(Op::Argument(argument), &[], ty))
    }

    fn entry_object(&mut self, kind: ObjectKind, element: &Type, description: &str) -> Object {
        let describe = || (Some(element.clone()), description.to_owned());
        self.objects.object(kind, Context::PROGRAM, describe)
    }

    fn array_argument(
        &mut self,
        position: usize,
        parameter: &EntryParameter,
        named: &NamedWords,
    ) -> Pointer {
        let description = format!("`{}`", parameter.declared.name);
        let object = self.entry_object(
            ObjectKind::Argument(position),
            parameter.element,
            &description,
        );
        self.objects.all[object].is_read_only = parameter.declared.is_const;
        for (path, host_position) in &parameter.fields {
            let cell = self.objects.target(object, path);
            let base = self.argument(Argument::Address(*host_position), ir::Type::Base);
            let part = Part::Scalar;
            self.write(Slot::Of(object, Field::Base(Plane { cell, part })), base);
        }
        // A size that the signature gives is computed, so that the passes can relate it to others.
        let mut length = Word::ONE;
        for (axis, dimension) in (0..).zip(&parameter.dimensions) {
            let written = dimension.as_ref().and_then(|it| self.size(it, named));
            let dimension = match (written, parameter.fields.first()) {
                (Some(word), _) => word,
                (None, Some(&(_, parameter))) => {
                    self.argument(Argument::Dimension { parameter, axis }, ir::Type::I64)
                }
                (None, None) => Word::ZERO,
            };
            length = self.multiply(length, dimension);
        }
        self.write(Slot::Of(object, Field::Length), length);
        Pointer::to(self.objects.target(object, &[]))
    }

    fn size(&mut self, size: &Size, named: &NamedWords) -> Option<Word> {
        Some(match size {
            &Size::Number(number) => Word::index(number),
            Size::Name(name) => self.convert(*named.get(name)?, ScalarType::I64),
            Size::Binary(operation, left, right) => {
                let operands = [self.size(left, named)?, self.size(right, named)?];
                self.compute(*operation, &operands)
            }
        })
    }

    /// Starts an object with one element of zeros.
    fn new_value(&mut self, kind: ObjectKind, ty: &Type, description: &str) -> Pointer {
        let object = self.entry_object(kind, ty, description);
        self.start_object(object, &[], &[]);
        Pointer::to(self.objects.target(object, &[]))
    }

    /// The function may change a structure that it is given by value, so it gets a copy.
    fn struct_argument(
        &mut self,
        position: usize,
        parameter: &EntryParameter,
        entry: &Entry,
        named: &NamedWords,
    ) -> Pointer {
        let description = format!("`{}`", parameter.declared.name);
        let pointer = self.new_value(ObjectKind::Copy(position), parameter.element, &description);
        let object = self.owner(self.targets(pointer.tag)[0]);
        for (path, host_position) in &parameter.fields {
            let cell = self.objects.target(object, path);
            let ty = self.type_of(cell).clone();
            let host = &entry.signature.parameters[*host_position as usize];
            let ParameterType::Array { element, .. } = host.ty else {
                self.store_at(Pointer::to(cell), &ty, Datum::Scalar(named[&host.name]));
                continue;
            };
            let given = Elements {
                base: self.argument(Argument::Address(*host_position), ir::Type::Base),
                offset: Word::ZERO,
            };
            let length = Word::count(self.member_length(cell));
            self.for_each_index(Word::count(self.count_per_element(cell)), |this, number| {
                let address = this.element_address(given, number);
                let value = this.builder().load(address, ir::Type::Scalar(element));
                let own = Pointer {
                    parent: this.compute(Operation::Div, &[number, length]),
                    index: this.compute(Operation::Rem, &[number, length]),
                    is_in_object: true,
                    is_in_member: true,
                    ..Pointer::to(cell)
                };
                this.store_at(own, &ty, Datum::Scalar(Word::Computed(value)));
            });
        }
        pointer
    }
}
