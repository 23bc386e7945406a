//! Monomorphic types: all that is known about a value at compile time.
//!
//! Unlike the checker's types, these have no type parameters and no `mut`, and the type of a
//! function says which function it is. They are interned, so equal types have equal indices.
//!
//! A type also fixes the IR values that carry a value of that type, in this order:
//!
//! | type | IR values |
//! | --- | --- |
//! | a scalar | one |
//! | an array | its base, its offset from the base, and its length along each axis |
//! | a tuple | those of its parts, left to right |
//! | a function | those of its captures, of which a `fn` item has none |

use std::ops::Range;
use std::rc::Rc;

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::base::value::{ResultType, ScalarType};
use crate::front::check::Def;
use crate::front::syntax::ast::Expr;
use crate::ir::Type;

/// Positions among the IR values of an array.
pub const BASE: usize = 0;
pub const OFFSET: usize = 1;
pub const FIRST_LENGTH: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MonoType(u32);
entity_impl!(MonoType, "mono");

// `MonoTypes::new` interns the first types in this order.
impl MonoType {
    pub const UNIT: MonoType = MonoType(0);

    pub const fn scalar(ty: ScalarType) -> MonoType {
        MonoType(1 + ty as u32)
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum MonoKind {
    Scalar(ScalarType),
    Array { element: ScalarType, rank: usize },
    Tuple(Rc<[MonoType]>),
    Function(Callee),
}

/// A `fn` item or a closure, with all its types known.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Callee {
    /// The item itself, or the definition that the closure is in.
    pub def: Def,
    pub closure: Option<Expr>,
    /// The type arguments of `def`.
    pub type_arguments: Rc<[MonoType]>,
    /// The tuple of the captured values.
    pub captures: MonoType,
}

struct Entry {
    kind: MonoKind,
    value_count: usize,
    part_count: usize,
}

pub struct MonoTypes {
    entries: PrimaryMap<MonoType, Entry>,
    interned: FxHashMap<MonoKind, MonoType>,
}

impl MonoTypes {
    pub fn new() -> MonoTypes {
        let mut types = MonoTypes {
            entries: PrimaryMap::new(),
            interned: FxHashMap::default(),
        };
        types.intern(MonoKind::Tuple(Rc::default()));
        for scalar in ScalarType::ALL {
            types.intern(MonoKind::Scalar(scalar));
        }
        types
    }

    pub fn intern(&mut self, kind: MonoKind) -> MonoType {
        if let Some(&ty) = self.interned.get(&kind) {
            return ty;
        }
        let children = match &kind {
            MonoKind::Scalar(_) | MonoKind::Array { .. } => &[],
            MonoKind::Tuple(parts) => &parts[..],
            MonoKind::Function(callee) => std::slice::from_ref(&callee.captures),
        };
        let value_count = match kind {
            MonoKind::Scalar(_) => 1,
            MonoKind::Array { rank, .. } => FIRST_LENGTH + rank,
            MonoKind::Tuple(_) | MonoKind::Function(_) => self.total_value_count(children),
        };
        let inner_parts: usize = children.iter().map(|&ty| self.part_count(ty)).sum();
        let ty = self.entries.push(Entry {
            kind: kind.clone(),
            value_count,
            part_count: 1 + inner_parts,
        });
        self.interned.insert(kind, ty);
        ty
    }

    pub fn array(&mut self, element: ScalarType, rank: usize) -> MonoType {
        self.intern(MonoKind::Array { element, rank })
    }

    pub fn kind(&self, ty: MonoType) -> &MonoKind {
        &self.entries[ty].kind
    }

    /// Returns the number of IR values that carry a value of this type.
    pub fn value_count(&self, ty: MonoType) -> usize {
        self.entries[ty].value_count
    }

    fn total_value_count(&self, types: &[MonoType]) -> usize {
        types.iter().map(|&ty| self.value_count(ty)).sum()
    }

    /// Returns the number of tuples, functions, scalars and arrays in the type, itself included.
    pub fn part_count(&self, ty: MonoType) -> usize {
        self.entries[ty].part_count
    }

    pub fn callee(&self, function: MonoType) -> &Callee {
        let MonoKind::Function(callee) = self.kind(function) else {
            unreachable!("the checker lets only functions be called")
        };
        callee
    }

    /// Returns a scalar's own type, or the type of an array's elements.
    pub fn element(&self, ty: MonoType) -> ScalarType {
        let (&MonoKind::Scalar(element) | &MonoKind::Array { element, .. }) = self.kind(ty) else {
            unreachable!("the checker has found a scalar or an array")
        };
        element
    }

    pub fn parts(&self, tuple: MonoType) -> &[MonoType] {
        let MonoKind::Tuple(parts) = self.kind(tuple) else {
            unreachable!("the checker has found a tuple")
        };
        parts
    }

    /// Follows a path through nested tuples, and returns where that part's IR values are among
    /// those of the whole.
    pub fn value_range(&self, whole: MonoType, path: &[usize]) -> Range<usize> {
        let mut ty = whole;
        let mut start = 0;
        for &position in path {
            let parts = self.parts(ty);
            start += self.total_value_count(&parts[..position]);
            ty = parts[position];
        }
        start..start + self.value_count(ty)
    }

    /// Returns the types of the IR values that carry a value of this type.
    pub fn ir_types(&self, ty: MonoType) -> Vec<Type> {
        let mut types = Vec::new();
        let mut stack = vec![ty];
        while let Some(ty) = stack.pop() {
            match self.kind(ty) {
                &MonoKind::Scalar(scalar) => types.push(Type::Scalar(scalar)),
                &MonoKind::Array { rank, .. } => {
                    types.extend([Type::Base, Type::I64]);
                    types.extend(std::iter::repeat_n(Type::I64, rank));
                }
                MonoKind::Tuple(parts) => stack.extend(parts.iter().rev()),
                MonoKind::Function(callee) => stack.push(callee.captures),
            }
        }
        types
    }

    /// Returns the type as the host sees it. It must hold no function.
    pub fn result_type(&self, ty: MonoType) -> ResultType {
        match *self.kind(ty) {
            MonoKind::Scalar(scalar) => ResultType::Scalar(scalar),
            MonoKind::Array { element, rank } => ResultType::Array { element, rank },
            _ => {
                let parts = self.parts(ty).iter();
                ResultType::Tuple(parts.map(|&part| self.result_type(part)).collect())
            }
        }
    }
}
