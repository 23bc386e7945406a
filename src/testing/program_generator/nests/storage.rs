//! What the generator records of each array: its use, its accesses, and the shape that they need.

use super::affine::{Affine, SCALARS, Symbol, constant};
use super::domain::Domain;
use crate::base::value::ScalarType;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Input,
    /// A `mut` parameter.
    Output,
    /// Made by `array`.
    Fresh,
    /// A constant, if its length turns out to be one. Otherwise it is an input.
    Table,
    /// An input that is often too short. A value is supplied for each element that it lacks.
    Short,
    /// An input in which one element may be zero.
    Divisors,
    /// An input of floats, of which one may fit no integer type.
    Converted,
}

/// The memory of one parameter or fresh array.
pub struct Storage {
    pub name: String,
    pub element: ScalarType,
    pub role: Role,
    pub rank: usize,
    /// Whether it is a vector that is indexed as `a[i * a_1 + j]`.
    pub is_flat: bool,
    pub sizing: Sizing,
    pub accesses: Vec<Access>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sizing {
    /// The shape is known only at run time.
    Measured,
    /// The shape is written in terms of the scalars, and covers every access.
    Declared,
    /// It is written without its constant terms, so `j + 1` may reach past the end of a row.
    Trimmed,
}

pub struct Access {
    pub domain: Domain,
    pub subscripts: Vec<Affine>,
}

impl Storage {
    /// Returns the size of a dimension as the program writes it, or `None` if it is measured.
    pub fn declared_size(&self, dimension: usize) -> Option<Affine> {
        let mut size = constant(0);
        for access in &self.accesses {
            let needed = access.domain.most(access.subscripts[dimension]) + 1;
            let is_signed = |it: Symbol| it.may_be_negative() && needed.mentions(it);
            if SCALARS.into_iter().any(is_signed) {
                return None;
            }
            size = size.cover(needed);
        }
        match self.sizing {
            Sizing::Measured => None,
            Sizing::Trimmed if !size.is_constant() => Some(size - size.constant),
            Sizing::Declared | Sizing::Trimmed => Some(size),
        }
    }

    /// The name of the scalar that holds a dimension's size, for a flat or a fresh array.
    pub fn size_name(&self, dimension: usize) -> String {
        format!("{}_{dimension}", self.name)
    }
}

/// A name through which statements reach one storage, or one of two.
#[derive(Clone)]
pub struct ArrayName {
    pub name: String,
    pub role: Role,
    /// Indices into `Generator::storages`.
    pub storages: Vec<usize>,
    pub window: Window,
    /// The subscripts of its first access. Most other accesses are at a small distance from them.
    pub home: Vec<Affine>,
    pub is_in_scope: bool,
}

/// The part of a storage that a name reaches.
#[derive(Clone, Copy, PartialEq)]
pub enum Window {
    Whole,
    /// `a[start..]`
    From(Affine),
    /// `a[row]`
    Row(Affine),
}

impl ArrayName {
    pub fn is_fresh(&self) -> bool {
        self.role == Role::Fresh
    }

    pub fn is_mutable(&self) -> bool {
        matches!(self.role, Role::Output | Role::Fresh)
    }
}

impl Window {
    /// Turns subscripts of the window into subscripts of its storage.
    pub fn locate(self, subscripts: &[Affine]) -> Vec<Affine> {
        let mut located = subscripts.to_vec();
        match self {
            Window::Whole => {}
            Window::From(start) => located[0] = located[0] + start,
            Window::Row(row) => located.insert(0, row),
        }
        located
    }
}
