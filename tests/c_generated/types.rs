//! The types of generated programs, and how C spells them.

use std::rc::Rc;

#[derive(Clone, PartialEq)]
pub enum Type {
    Integer(&'static str),
    Real(&'static str),
    Array(Rc<Type>, Length),
    Structure(Rc<Structure>),
    /// A pointer that always has at least so many elements in front of it.
    Pointer(Rc<Type>, usize),
}

#[derive(Clone, PartialEq)]
pub enum Length {
    Fixed(usize),
    /// The name of a variable that never changes, and is at least 2.
    Variable(String),
}

#[derive(PartialEq)]
pub struct Structure {
    pub name: String,
    pub members: Vec<(String, Type)>,
}

pub const INT: Type = Type::Integer("int");

/// Stands for the type of any loop counter. Nothing is declared with it, or printed as it.
pub const COUNTER: Type = Type::Integer("counter");

pub const INTEGERS: [&str; 12] = [
    "_Bool",
    "char",
    "signed char",
    "unsigned char",
    "short",
    "unsigned short",
    "int",
    "unsigned",
    "long",
    "unsigned long",
    "long long",
    "unsigned long long",
];

impl Length {
    pub fn text(&self) -> String {
        match self {
            Length::Fixed(length) => length.to_string(),
            Length::Variable(name) => name.clone(),
        }
    }

    pub fn at_least(&self) -> usize {
        match self {
            Length::Fixed(length) => *length,
            Length::Variable(_) => 2,
        }
    }
}

impl Type {
    pub fn array(&self, length: usize) -> Type {
        Type::Array(Rc::new(self.clone()), Length::Fixed(length))
    }

    pub fn pointer(&self, extent: usize) -> Type {
        Type::Pointer(Rc::new(self.clone()), extent)
    }

    pub fn is_integer(&self) -> bool {
        matches!(self, Type::Integer(_))
    }

    pub fn is_real(&self) -> bool {
        matches!(self, Type::Real(_))
    }

    pub fn is_scalar(&self) -> bool {
        self.is_integer() || self.is_real()
    }

    pub fn is_pointer(&self) -> bool {
        matches!(self, Type::Pointer(..))
    }

    pub fn holds_pointer(&self) -> bool {
        match self {
            Type::Integer(_) | Type::Real(_) => false,
            Type::Array(element, _) => element.holds_pointer(),
            Type::Structure(it) => it.members.iter().any(|(_, ty)| ty.holds_pointer()),
            Type::Pointer(..) => true,
        }
    }

    /// Declares `name` with this type. An empty name gives the type as a cast has it.
    pub fn declare(&self, name: &str) -> String {
        match self {
            Type::Integer(base) | Type::Real(base) => format!("{base} {name}").trim().to_string(),
            Type::Structure(it) => format!("{} {name}", it.name).trim().to_string(),
            Type::Array(element, length) if name.starts_with('*') => {
                element.declare(&format!("({name})[{}]", length.text()))
            }
            Type::Array(element, length) => element.declare(&format!("{name}[{}]", length.text())),
            Type::Pointer(target, _) => target.declare(&format!("*{name}")),
        }
    }

    /// The conversion with which `printf` shows every bit of a scalar.
    pub fn conversion(&self) -> &'static str {
        match self {
            Type::Integer("unsigned") => "%u",
            Type::Integer("long") => "%ld",
            Type::Integer("unsigned long") => "%lu",
            Type::Integer("long long") => "%lld",
            Type::Integer("unsigned long long") => "%llu",
            Type::Real("float") => "%.9g",
            Type::Real(_) => "%.17g",
            _ => "%d",
        }
    }
}
