//! What lowering knows of a value: a constant, or the IR value that will hold it.

use super::objects::{Target, TargetSet};
use crate::base::value::{Scalar, ScalarType};
use crate::front::c::types::Type;
use crate::ir::{self, Table, Value};

/// The type of a pointer's tag.
pub const TAG_TYPE: ScalarType = ScalarType::I32;

/// One word of the machine. What is known when compiling needs no IR value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Word {
    Constant(Scalar),
    Computed(Value),
    /// A tag that is known.
    Target(Target),
    /// A tag that is one of two or more.
    Tag(Value, TargetSet),
    /// The base of a table.
    Table(Table),
    /// The base of an array that does not exist.
    NoBase,
}

impl Word {
    pub const FALSE: Word = Word::constant(ScalarType::Bool, 0);
    pub const TRUE: Word = Word::constant(ScalarType::Bool, 1);
    pub const ZERO: Word = Word::index(0);
    pub const ONE: Word = Word::index(1);

    pub const fn constant(ty: ScalarType, word: u64) -> Word {
        let word = ty.wrap(word);
        Word::Constant(Scalar { ty, word })
    }

    /// Returns an `i64` constant.
    pub const fn index(number: i64) -> Word {
        Word::constant(ScalarType::I64, number as u64)
    }

    pub const fn count(number: u64) -> Word {
        Word::constant(ScalarType::I64, number)
    }

    /// Returns its IR value, unless it is known when compiling.
    pub fn computed(self) -> Option<Value> {
        match self {
            Word::Computed(value) | Word::Tag(value, _) => Some(value),
            _ => None,
        }
    }

    pub fn as_integer(self) -> Option<i128> {
        match self {
            Word::Constant(it) if !it.ty.is_float() => Some(it.ty.integer(it.word)),
            _ => None,
        }
    }

    /// Returns the bits of a constant or a known tag.
    pub fn bits(self) -> Option<u64> {
        match self {
            Word::Constant(scalar) => Some(scalar.word),
            Word::Target(target) => Some(target.as_u32().into()),
            _ => None,
        }
    }
}

/// What is known of a word whose value is not.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Plain(ir::Type),
    Tag(TargetSet),
}

impl Shape {
    pub fn ty(self) -> ir::Type {
        match self {
            Shape::Plain(ty) => ty,
            Shape::Tag(_) => ir::Type::Scalar(TAG_TYPE),
        }
    }
}

/// One of the words of a C value. A scalar has the first, and a pointer has the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Part {
    Scalar,
    Tag,
    Start,
    Parent,
    Index,
}

impl Part {
    pub fn all_of(ty: &Type) -> &'static [Part] {
        match ty {
            Type::Scalar(_) => &[Part::Scalar],
            Type::Pointer(_) => &[Part::Tag, Part::Start, Part::Parent, Part::Index],
            _ => &[],
        }
    }

    /// Returns the type of this part of a value of the type `whole`.
    pub fn ty(self, whole: &Type) -> ScalarType {
        match (self, whole) {
            (Part::Scalar, &Type::Scalar(ty)) => ty,
            (Part::Tag, _) => TAG_TYPE,
            _ => ScalarType::I64,
        }
    }

    pub fn zero(self, whole: &Type) -> Word {
        match self {
            Part::Tag => Word::Target(Target::NULL),
            _ => Word::constant(self.ty(whole), 0),
        }
    }
}

/// A pointer. In most, all words but the index are constants, and so cost nothing.
///
/// `&grid[4].hits[1]` has the tag of `grid.hits`, the parent 4 and the index 1.
#[derive(Clone, Copy, PartialEq)]
pub struct Pointer {
    pub tag: Word,
    /// For an object in an arena, the element at which this one starts. For others it is 0.
    pub start: Word,
    /// For a member, the number of the structure that it is a member of. For others it is 0.
    pub parent: Word,
    /// It counts elements from the start of the object, or of the member.
    pub index: Word,
    /// It is known to be in a live element of its object, so that needs no check.
    pub is_in_object: bool,
    /// It is known not to have left its member.
    pub is_in_member: bool,
}

impl Pointer {
    pub const NULL: Pointer = Pointer::to(Target::NULL);

    pub const fn to(target: Target) -> Pointer {
        Pointer {
            tag: Word::Target(target),
            start: Word::ZERO,
            parent: Word::ZERO,
            index: Word::ZERO,
            is_in_object: false,
            is_in_member: false,
        }
    }

    /// Returns the same pointer, of which nothing is known any more.
    pub fn unchecked(self) -> Pointer {
        Pointer {
            is_in_object: false,
            is_in_member: false,
            ..self
        }
    }
}

/// The value of a C expression.
#[derive(Clone, Copy, PartialEq)]
pub enum Datum {
    /// The expression is `void`, or a jump has left it.
    Nothing,
    Scalar(Word),
    Pointer(Pointer),
}

impl Datum {
    /// Returns a value of a type, from the word for each of its parts.
    pub fn from_parts(ty: &Type, mut word_for: impl FnMut(Part) -> Word) -> Datum {
        let words: Vec<Word> = Part::all_of(ty)
            .iter()
            .map(|&part| word_for(part))
            .collect();
        Datum::from_words(&words)
    }

    pub fn from_words(words: &[Word]) -> Datum {
        match *words {
            [word] => Datum::Scalar(word),
            [tag, start, parent, index] => Datum::Pointer(Pointer {
                tag,
                start,
                parent,
                index,
                ..Pointer::NULL
            }),
            _ => Datum::Nothing,
        }
    }

    pub fn zero(ty: &Type) -> Datum {
        Datum::from_parts(ty, |part| part.zero(ty))
    }

    pub fn parts(self) -> Vec<(Part, Word)> {
        match self {
            Datum::Nothing => Vec::new(),
            Datum::Scalar(word) => vec![(Part::Scalar, word)],
            Datum::Pointer(it) => vec![
                (Part::Tag, it.tag),
                (Part::Start, it.start),
                (Part::Parent, it.parent),
                (Part::Index, it.index),
            ],
        }
    }

    pub fn words(self) -> Vec<Word> {
        self.parts().into_iter().map(|(_, word)| word).collect()
    }

    pub fn scalar(self) -> Word {
        match self {
            Datum::Scalar(word) => word,
            _ => unreachable!("the checker has asked for a scalar"),
        }
    }

    pub fn pointer(self) -> Pointer {
        match self {
            Datum::Pointer(pointer) => pointer,
            _ => unreachable!("the checker has asked for a pointer"),
        }
    }
}
