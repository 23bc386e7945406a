//! What is known of a value at compile time: its type with every function resolved, and `mut` forgotten.
//!
//! Equal shapes have equal indices. A value's words are its scalars and arrays, left to right, with a closure's
//! captures in its place; an array is its base, its offset and its dimensions.

use std::ops::Range;
use std::rc::Rc;

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use super::{Built, Bundle, Frame};
use crate::base::value::{ResultType, ScalarType};
use crate::front::check::{Def, Ty, TyKind};
use crate::front::syntax::ast::Expr;
use crate::ir::{Type, Value};

/// Bounds the tuples, closures, scalars and arrays in one value, and so the depth of a shape too.
const MAX_PARTS: usize = 10_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Shape(u32);
entity_impl!(Shape, "shape");

impl Shape {
    pub const UNIT: Shape = Shape(0);

    pub const fn scalar(ty: ScalarType) -> Shape {
        Shape(1 + ty as u32)
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Form {
    Scalar(ScalarType),
    Array { element: ScalarType, rank: usize },
    Tuple(Rc<[Shape]>),
    Function(Function),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Function {
    pub code: Code,
    /// Those of the definition that the code is in.
    pub type_arguments: Rc<[Shape]>,
    /// A tuple.
    pub captures: Shape,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Code {
    pub def: Def,
    /// A closure inside the definition, or else the definition itself.
    pub closure: Option<Expr>,
}

struct Entry {
    form: Form,
    words: usize,
    parts: usize,
}

pub struct Shapes {
    entries: PrimaryMap<Shape, Entry>,
    known: FxHashMap<Form, Shape>,
}

impl Shapes {
    pub fn new() -> Shapes {
        let mut shapes = Shapes {
            entries: PrimaryMap::new(),
            known: FxHashMap::default(),
        };
        for form in [Form::Tuple(Rc::default())]
            .into_iter()
            .chain(ScalarType::ALL.map(Form::Scalar))
        {
            shapes.intern(form);
        }
        shapes
    }

    fn intern(&mut self, form: Form) -> Shape {
        let entries = &mut self.entries;
        *self.known.entry(form).or_insert_with_key(|form| {
            let (words, inner) = match form {
                Form::Scalar(_) => (1, 0),
                Form::Array { rank, .. } => (2 + rank, 0),
                Form::Function(function) => (
                    entries[function.captures].words,
                    entries[function.captures].parts,
                ),
                Form::Tuple(parts) => parts
                    .iter()
                    .map(|&part| &entries[part])
                    .fold((0, 0), |sum, part| (sum.0 + part.words, sum.1 + part.parts)),
            };
            entries.push(Entry {
                form: form.clone(),
                words,
                parts: inner + 1,
            })
        })
    }

    pub fn array(&mut self, element: ScalarType, rank: usize) -> Shape {
        self.intern(Form::Array { element, rank })
    }

    pub fn form(&self, shape: Shape) -> &Form {
        &self.entries[shape].form
    }

    pub fn function(&self, shape: Shape) -> &Function {
        let Form::Function(function) = self.form(shape) else {
            unreachable!("the checker lets only functions be called")
        };
        function
    }

    pub fn element(&self, shape: Shape) -> ScalarType {
        let (&Form::Scalar(element) | &Form::Array { element, .. }) = self.form(shape) else {
            unreachable!("the checker has found a scalar or an array")
        };
        element
    }

    fn parts(&self, tuple: Shape) -> &[Shape] {
        let Form::Tuple(parts) = self.form(tuple) else {
            unreachable!("the checker has found a tuple")
        };
        parts
    }

    /// The shape at the end of a path through tuples, and where its words are.
    pub fn locate(&self, mut shape: Shape, path: &[usize]) -> (Shape, Range<usize>) {
        let mut start = 0;
        for &position in path {
            let parts = self.parts(shape);
            start += parts[..position]
                .iter()
                .map(|&part| self.entries[part].words)
                .sum::<usize>();
            shape = parts[position];
        }
        (shape, start..start + self.entries[shape].words)
    }

    pub fn split(&self, tuple: &Bundle) -> Vec<Bundle> {
        let mut words = tuple.words.iter().copied();
        let part = |&shape: &Shape| Bundle {
            shape,
            words: words.by_ref().take(self.entries[shape].words).collect(),
        };
        self.parts(tuple.shape).iter().map(part).collect()
    }

    pub fn word_types(&self, shape: Shape) -> Vec<Type> {
        let (mut types, mut waiting) = (Vec::new(), vec![shape]);
        while let Some(shape) = waiting.pop() {
            match self.form(shape) {
                &Form::Scalar(ty) => types.push(Type::Scalar(ty)),
                &Form::Array { rank, .. } => {
                    types.extend([Type::Base].into_iter().chain(vec![Type::I64; 1 + rank]))
                }
                Form::Tuple(parts) => waiting.extend(parts.iter().rev()),
                Form::Function(function) => waiting.push(function.captures),
            }
        }
        types
    }

    pub fn result_type(&self, shape: Shape) -> ResultType {
        match *self.form(shape) {
            Form::Scalar(ty) => ResultType::Scalar(ty),
            Form::Array { element, rank } => ResultType::Array { element, rank },
            _ => ResultType::Tuple(
                self.parts(shape)
                    .iter()
                    .map(|&part| self.result_type(part))
                    .collect(),
            ),
        }
    }
}

impl Bundle {
    pub fn unit() -> Bundle {
        Bundle {
            shape: Shape::UNIT,
            words: Default::default(),
        }
    }
}

impl Frame<'_, '_> {
    pub(super) fn shape(&mut self, form: Form) -> Built<Shape> {
        let shape = self.shared.shapes.intern(form);
        let parts = self.shared.shapes.entries[shape].parts;
        self.shared.work += parts;
        if parts > MAX_PARTS {
            let message = format!(
                "a value has more than {MAX_PARTS} parts, counting inside tuples and closures"
            );
            return Err(self.limit(message, "keep large collections in arrays"));
        }
        Ok(shape)
    }

    /// `None` for a type that holds a function, since the type does not say which.
    pub(super) fn shape_of(&mut self, ty: Ty) -> Built<Option<Shape>> {
        Ok(Some(match self.checked.types.kind(ty) {
            &TyKind::Scalar(ty) => Shape::scalar(ty),
            &TyKind::Parameter { position, .. } => self.type_arguments[position],
            TyKind::Array(array) => {
                let element = self.scalar_type(array.element);
                self.shared.shapes.array(element, array.rank)
            }
            TyKind::Tuple(types) => {
                let mut parts = Vec::new();
                for &ty in types.iter() {
                    let Some(part) = self.nested(|this| this.shape_of(ty))? else {
                        return Ok(None);
                    };
                    parts.push(part);
                }
                self.shape(Form::Tuple(parts.into()))?
            }
            TyKind::Function { .. } => return Ok(None),
            TyKind::Error | TyKind::Unknown(_) | TyKind::Solved(_) => {
                unreachable!("the checker has solved every type")
            }
        }))
    }

    pub(super) fn scalar_type(&self, ty: Ty) -> ScalarType {
        match *self.checked.types.kind(ty) {
            TyKind::Scalar(ty) => ty,
            TyKind::Parameter { position, .. } => {
                self.shared.shapes.element(self.type_arguments[position])
            }
            _ => unreachable!("the checker has found a scalar"),
        }
    }

    pub(super) fn scalar_bundle(&self, value: Value) -> Bundle {
        Bundle {
            shape: Shape::scalar(self.builder.scalar_type(value)),
            words: [value][..].into(),
        }
    }

    pub(super) fn tuple(&mut self, parts: &[Bundle]) -> Built<Bundle> {
        let shape = self.shape(Form::Tuple(parts.iter().map(|part| part.shape).collect()))?;
        Ok(Bundle {
            shape,
            words: parts
                .iter()
                .flat_map(|part| part.words.iter().copied())
                .collect(),
        })
    }
}
