//! The table of types, with the unknowns of inference, and how types are written in messages.
//!
//! Types share their parts, so one may be exponentially larger than the table. Every walk is therefore paid
//! for from one budget; once that is spent, `is_exhausted` holds and walks do nothing.

use std::fmt::Write;
use std::rc::Rc;

use cranelift_entity::{PrimaryMap, entity_impl};

use super::unify::Solver;
use crate::base::source::Span;
use crate::base::value::ScalarType;

const BUDGET: usize = 4_000_000;
const MAX_TYPE_DEPTH: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
pub struct Ty(u32);
entity_impl!(Ty, "ty");

impl Ty {
    pub const ERROR: Ty = Ty(0);
    pub const UNIT: Ty = Ty(1);
    pub const BOOL: Ty = Ty::scalar(ScalarType::Bool);
    pub const I64: Ty = Ty::scalar(ScalarType::I64);

    pub const fn scalar(ty: ScalarType) -> Ty {
        Ty(2 + ty as u32)
    }
}

#[derive(Clone)]
pub enum TyKind {
    /// Agrees with every type.
    Error,
    Scalar(ScalarType),
    Tuple(Rc<[Ty]>),
    Array {
        element: Ty,
        rank: usize,
        mutability: Mutability,
    },
    Function {
        parameters: Rc<[Ty]>,
        result: Ty,
    },
    Parameter {
        position: usize,
        class: Class,
        name: Rc<str>,
    },
    Unknown(Unknown),
    /// An unknown that has been solved.
    Solved(Ty),
}

#[derive(Clone, Copy)]
pub struct Unknown {
    pub class: Class,
    /// A literal has this type, so it has a default.
    pub of_literal: bool,
    pub origin: Span,
    /// Bounds the longest chain of `Same` that ends here.
    pub height: u8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mutability {
    ReadOnly,
    Mutable,
    /// Writable unless a read-only array turns out to flow here.
    Inferred(usize),
}

/// A set of sorts of type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Class(u8);

impl Class {
    pub const BOOL: Class = Class(1);
    pub const INT: Class = Class(2);
    pub const FLOAT: Class = Class(4);
    pub const NUM: Class = Class(2 | 4);
    pub const BITS: Class = Class(1 | 2);
    pub const SCALAR: Class = Class(1 | 2 | 4);
    pub const ANY: Class = Class(15);

    pub fn includes(self, other: Class) -> bool {
        other.0 & !self.0 == 0
    }

    pub fn meet(self, other: Class) -> Option<Class> {
        Some(Class(self.0 & other.0)).filter(|both| both.0 != 0)
    }

    pub fn describe(self) -> &'static str {
        match self {
            Class::BOOL => "`bool`",
            Class::INT => "an integer",
            Class::FLOAT => "a float",
            Class::NUM => "a number",
            Class::BITS => "an integer or a `bool`",
            Class::SCALAR => "a number or a `bool`",
            _ => "any type",
        }
    }
}

pub struct Types {
    pub(in crate::front::check) kinds: PrimaryMap<Ty, TyKind>,
    pub(in crate::front::check) solver: Solver,
    budget: usize,
}

impl Types {
    pub(in crate::front::check) fn new() -> Types {
        let fixed = [TyKind::Error, TyKind::Tuple(Rc::new([]))]
            .into_iter()
            .chain(ScalarType::ALL.map(TyKind::Scalar));
        Types {
            kinds: fixed.collect(),
            solver: Solver::default(),
            budget: BUDGET,
        }
    }

    pub fn resolve(&self, mut ty: Ty) -> Ty {
        while let TyKind::Solved(next) = self.kinds[ty] {
            ty = next;
        }
        ty
    }

    /// Never `Same`.
    pub fn kind(&self, ty: Ty) -> &TyKind {
        &self.kinds[self.resolve(ty)]
    }

    pub fn as_scalar(&self, ty: Ty) -> Option<ScalarType> {
        if let &TyKind::Scalar(scalar) = self.kind(ty) {
            Some(scalar)
        } else {
            None
        }
    }

    pub(in crate::front::check) fn is_error(&self, ty: Ty) -> bool {
        self.resolve(ty) == Ty::ERROR
    }

    pub(in crate::front::check) fn add(&mut self, kind: TyKind) -> Ty {
        self.kinds.push(kind)
    }

    pub(in crate::front::check) fn tuple(&mut self, parts: Vec<Ty>) -> Ty {
        if parts.is_empty() {
            Ty::UNIT
        } else {
            self.add(TyKind::Tuple(parts.into()))
        }
    }

    pub(in crate::front::check) fn unknown(&mut self, class: Class, origin: Span) -> Ty {
        self.add(TyKind::Unknown(Unknown {
            class,
            of_literal: false,
            origin,
            height: 0,
        }))
    }

    /// The sorts that the type may turn out to be.
    pub(in crate::front::check) fn class(&self, ty: Ty) -> Class {
        match *self.kind(ty) {
            TyKind::Scalar(ScalarType::Bool) => Class::BOOL,
            TyKind::Scalar(scalar) if scalar.is_float() => Class::FLOAT,
            TyKind::Scalar(_) => Class::INT,
            TyKind::Parameter { class, .. } | TyKind::Unknown(Unknown { class, .. }) => class,
            _ => Class::ANY,
        }
    }

    pub(in crate::front::check) fn is_exhausted(&self) -> bool {
        self.budget == 0
    }

    /// Pays for visiting the parts of `ty`.
    pub(in crate::front::check) fn afford(&mut self, ty: Ty, depth: usize) -> bool {
        let cost = match self.kind(ty) {
            _ if depth > MAX_TYPE_DEPTH => BUDGET,
            TyKind::Tuple(parts)
            | TyKind::Function {
                parameters: parts, ..
            } => parts.len() + usize::from(depth > 0),
            _ => 0,
        };
        self.budget = self.budget.saturating_sub(cost);
        !self.is_exhausted()
    }

    /// Whether `ty` or any part of it passes the test.
    pub(in crate::front::check) fn any(
        &mut self,
        ty: Ty,
        test: impl Fn(Ty, &TyKind) -> bool,
    ) -> bool {
        let mut waiting = smallvec::SmallVec::<[Ty; 8]>::from_slice(&[ty]);
        while let Some(ty) = waiting.pop().filter(|&ty| self.afford(ty, 1)) {
            match self.kind(ty) {
                kind if test(self.resolve(ty), kind) => return true,
                TyKind::Tuple(parts) => waiting.extend_from_slice(parts),
                TyKind::Function { parameters, result } => {
                    waiting.extend(parameters.iter().chain([result]).copied())
                }
                &TyKind::Array { element, .. } => waiting.push(element),
                _ => {}
            }
        }
        false
    }

    pub(in crate::front::check) fn holds_function(&mut self, ty: Ty) -> bool {
        self.any(ty, |_, kind| matches!(kind, TyKind::Function { .. }))
    }

    /// Copies `ty` with what `leaf` gives for each part that is no tuple or function. Unchanged parts are shared.
    pub(in crate::front::check) fn rewrite(
        &mut self,
        ty: Ty,
        depth: usize,
        leaf: &mut impl FnMut(&mut Types, Ty) -> Ty,
    ) -> Ty {
        if !self.afford(ty, depth) {
            return Ty::ERROR;
        }
        let mut all = |types: &mut Types, parts: &[Ty]| -> Rc<[Ty]> {
            parts
                .iter()
                .map(|&part| types.rewrite(part, depth + 1, leaf))
                .collect()
        };
        match self.kind(ty).clone() {
            TyKind::Tuple(parts) => {
                let copies = all(self, &parts);
                if copies == parts {
                    ty
                } else {
                    self.add(TyKind::Tuple(copies))
                }
            }
            TyKind::Function {
                parameters: before,
                result: gave,
            } => {
                let (parameters, result) = (all(self, &before), all(self, &[gave])[0]);
                if parameters == before && result == gave {
                    ty
                } else {
                    self.add(TyKind::Function { parameters, result })
                }
            }
            _ => leaf(self, ty),
        }
    }

    /// Puts `arguments` in the place of type parameters.
    pub(in crate::front::check) fn substitute(&mut self, ty: Ty, arguments: &[Ty]) -> Ty {
        let argument = |types: &Types, ty: Ty| match *types.kind(ty) {
            TyKind::Parameter { position, .. } => arguments[position],
            _ => ty,
        };
        self.rewrite(ty, 0, &mut |types, ty| match *types.kind(ty) {
            TyKind::Array {
                element,
                rank,
                mutability,
            } if argument(types, element) != element => types.add(TyKind::Array {
                element: argument(types, element),
                rank,
                mutability,
            }),
            _ => argument(types, ty),
        })
    }

    /// For a sentence: "`[f64]`", or "a number" for what is not known yet.
    pub(in crate::front::check) fn describe(&self, ty: Ty) -> String {
        if let TyKind::Unknown(unknown) = self.kind(ty) {
            return unknown.class.describe().to_owned();
        }
        let mut text = String::new();
        self.write(ty, &mut text);
        format!("`{text}`")
    }

    fn write(&self, ty: Ty, text: &mut String) {
        const LONG: usize = 120;
        let list = |parts: &[Ty], text: &mut String| {
            text.push('(');
            for (position, &part) in parts.iter().enumerate() {
                text.push_str(if position > 0 { ", " } else { "" });
                if text.len() > LONG {
                    text.push('…');
                    break;
                }
                self.write(part, text);
            }
            text.push(')');
        };
        match self.kind(ty) {
            TyKind::Scalar(scalar) => text.push_str(scalar.name()),
            TyKind::Parameter { name, .. } => text.push_str(name),
            TyKind::Tuple(parts) => list(parts, text),
            &TyKind::Array {
                element,
                rank,
                mutability,
            } => {
                text.push_str(if self.solver.is_read_only(mutability) {
                    "["
                } else {
                    "mut ["
                });
                self.write(element, text);
                let _ = if rank > 1 {
                    write!(text, "; _{}]", ", _".repeat(rank - 1))
                } else {
                    write!(text, "]")
                };
            }
            TyKind::Function { parameters, result } => {
                text.push_str("fn");
                list(parameters, text);
                if self.resolve(*result) != Ty::UNIT && text.len() <= LONG {
                    text.push_str(" -> ");
                    self.write(*result, text);
                }
            }
            TyKind::Unknown(unknown) => text.push_str(match unknown.class {
                Class::INT => "integer",
                Class::FLOAT => "float",
                Class::NUM => "number",
                _ => "_",
            }),
            TyKind::Error | TyKind::Solved(_) => text.push('_'),
        }
    }
}
