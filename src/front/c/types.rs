//! C's types, with the sizes that they have on x86-64.
//!
//! Qualifiers change no result, so types have none. Integer types of the same width and sign are
//! one type, as `long` and `long long` are.

use std::rc::Rc;

use cranelift_entity::{PrimaryMap, entity_impl};

use super::errors::{Checked, Feature, invalid, unsupported};
use crate::base::source::Span;
use crate::base::value::ScalarType;

/// No object is larger, so no size or offset can overflow.
const MOST_BYTES: u64 = 1 << 47;
const POINTER_BYTES: u64 = 8;

/// A variable of the program, or one that the compiler has added.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Variable(u32);
entity_impl!(Variable, "variable");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Struct(u32);
entity_impl!(Struct, "struct");

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Void,
    Scalar(ScalarType),
    Pointer(Rc<Type>),
    Array(Rc<Type>, Length),
    Struct(Struct),
    Function(Rc<FunctionType>),
    /// It may be named and pointed to, but no value of it may be used. The span is where it is
    /// written.
    Unsupported(Feature, Span),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Length {
    Fixed(u64),
    /// An `i64` variable holds it, from the point where the type is written.
    Variable(Variable),
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FunctionType {
    pub result: Type,
    pub parameters: Vec<Type>,
    /// It ends with `...`, or has no prototype.
    pub takes_more: bool,
}

impl Type {
    pub const BOOL: Type = Type::Scalar(ScalarType::Bool);
    pub const CHAR: Type = Type::Scalar(ScalarType::I8);
    pub const INT: Type = Type::Scalar(ScalarType::I32);
    pub const LONG: Type = Type::Scalar(ScalarType::I64);
    pub const SIZE: Type = Type::Scalar(ScalarType::U64);

    pub fn pointer_to(self) -> Type {
        Type::Pointer(Rc::new(self))
    }

    pub fn array_of(self, length: Length) -> Type {
        Type::Array(Rc::new(self), length)
    }

    /// Returns the type of the value that stands for an argument or a result in a call.
    pub fn as_passed(&self) -> Type {
        match self {
            Type::Struct(_) => self.clone().pointer_to(),
            _ => self.clone(),
        }
    }

    pub fn as_scalar(&self) -> Option<ScalarType> {
        match *self {
            Type::Scalar(ty) => Some(ty),
            _ => None,
        }
    }

    pub fn pointee(&self) -> Option<&Type> {
        match self {
            Type::Pointer(pointee) => Some(pointee),
            _ => None,
        }
    }

    pub fn is_array(&self) -> bool {
        matches!(self, Type::Array(..))
    }

    /// Returns whether it is an integer type or `_Bool`.
    pub fn is_integer(&self) -> bool {
        self.as_scalar().is_some_and(|ty| !ty.is_float())
    }

    pub fn is_character(&self) -> bool {
        matches!(self, Type::Scalar(ScalarType::I8 | ScalarType::U8))
    }

    /// Returns what is left once all dimensions are removed: `int` for `int[2][3]`, and for `int`.
    pub fn element(&self) -> &Type {
        match self {
            Type::Array(inner, _) => inner.element(),
            _ => self,
        }
    }

    /// Returns the dimensions, from the outermost. Only an array has any.
    pub fn dimensions(&self) -> Vec<Length> {
        match self {
            Type::Array(inner, length) => [vec![*length], inner.dimensions()].concat(),
            _ => Vec::new(),
        }
    }

    /// Returns how many of its `element`s it holds, if that is a constant.
    pub fn count(&self) -> Option<u64> {
        match self {
            Type::Array(inner, Length::Fixed(length)) => {
                Some(inner.count()?.saturating_mul(*length))
            }
            Type::Array(..) => None,
            _ => Some(1),
        }
    }
}

#[derive(Clone)]
pub struct Member {
    /// It is `None` for an anonymous structure, whose members count as the outer one's.
    pub name: Option<String>,
    pub ty: Type,
    /// In bytes.
    pub offset: u64,
}

impl Member {
    pub fn count(&self) -> u64 {
        self.ty.count().expect("a member has a fixed size")
    }
}

#[derive(Clone, Copy)]
pub struct Layout {
    pub bytes: u64,
    pub alignment: u64,
}

pub struct StructData {
    pub tag: Option<String>,
    pub members: Vec<Member>,
    pub state: StructState,
}

#[derive(Clone, Copy)]
pub enum StructState {
    Incomplete,
    Complete(Layout),
    Unsupported(Feature, Span),
}

/// The positions of the members that lead from a structure to something inside it.
pub type MemberPath = Vec<usize>;

/// All the structure types of a program.
#[derive(Default)]
pub struct Structs {
    pub all: PrimaryMap<Struct, StructData>,
}

/// Sizes.
impl Structs {
    /// Completes a structure. Each member is put at the next multiple of its alignment.
    pub fn define(&mut self, id: Struct, mut members: Vec<Member>, span: Span) -> Checked<()> {
        let mut bytes: u64 = 0;
        let mut alignment = 1;
        for member in &mut members {
            let layout = self.layout(&member.ty, span)?;
            member.offset = bytes.next_multiple_of(layout.alignment);
            bytes = (member.offset + layout.bytes).min(2 * MOST_BYTES);
            alignment = alignment.max(layout.alignment);
        }
        let bytes = bytes.next_multiple_of(alignment);
        self.all[id].members = members;
        self.all[id].state = StructState::Complete(Layout { bytes, alignment });
        Ok(())
    }

    /// Returns the layout of a type of fixed size, or says why the code at `span` cannot use it.
    pub fn layout(&self, ty: &Type, span: Span) -> Checked<Layout> {
        if let Some((feature, written)) = self.unsupported_feature(ty) {
            let mut error = unsupported(span, feature);
            if written != span {
                *error = error.label(written, "the type comes from here");
            }
            return Err(error);
        }
        let name = || self.describe(ty);
        match self.fixed_layout(ty) {
            Some(layout) if layout.bytes <= MOST_BYTES => Ok(layout),
            Some(_) => Err(invalid(span, format!("`{}` is too large", name()))),
            None => Err(invalid(
                span,
                format!("the size of `{}` is not known", name()),
            )),
        }
    }

    pub fn unsupported_feature(&self, ty: &Type) -> Option<(Feature, Span)> {
        match *ty.element() {
            Type::Unsupported(feature, span) => Some((feature, span)),
            Type::Struct(id) => match self.all[id].state {
                StructState::Unsupported(feature, span) => Some((feature, span)),
                _ => None,
            },
            _ => None,
        }
    }

    pub fn fixed_layout(&self, ty: &Type) -> Option<Layout> {
        let aligned_to_size = |bytes: u64| Layout {
            bytes,
            alignment: bytes,
        };
        let element = match *ty.element() {
            Type::Scalar(scalar) => aligned_to_size(scalar.bytes() as u64),
            Type::Pointer(_) => aligned_to_size(POINTER_BYTES),
            Type::Struct(id) if let StructState::Complete(layout) = self.all[id].state => layout,
            _ => return None,
        };
        let bytes = element.bytes.saturating_mul(ty.count()?);
        Some(Layout { bytes, ..element })
    }

    /// Returns the size of a type that `layout` has accepted. An empty structure counts as one
    /// byte, so that the result can be divided by.
    pub fn bytes(&self, ty: &Type) -> u64 {
        self.fixed_layout(ty).map_or(1, |it| it.bytes.max(1))
    }
}

/// Members.
impl Structs {
    /// Only a structure has any.
    pub fn members(&self, ty: &Type) -> &[Member] {
        match *ty {
            Type::Struct(id) => &self.all[id].members,
            _ => &[],
        }
    }

    pub fn find_member(&self, ty: &Type, name: &str) -> Option<MemberPath> {
        let mut members = self.members(ty).iter().enumerate();
        members.find_map(|(position, member)| match &member.name {
            Some(own) => (own == name).then(|| vec![position]),
            None => Some([vec![position], self.find_member(&member.ty, name)?].concat()),
        })
    }

    /// Returns the members along `path`, from the outermost.
    pub fn along<'a>(&'a self, ty: &Type, path: &[usize]) -> Vec<&'a Member> {
        let mut members: Vec<&Member> = Vec::new();
        for &position in path {
            let outer = members.last().map_or(ty, |member| &member.ty);
            members.push(&self.members(outer.element())[position]);
        }
        members
    }

    /// Returns the paths to everything in `ty` whose element type `is_wanted`, in memory order.
    pub fn paths_to(&self, ty: &Type, is_wanted: &impl Fn(&Type) -> bool) -> Vec<MemberPath> {
        if is_wanted(ty.element()) {
            return vec![Vec::new()];
        }
        let mut paths = Vec::new();
        for (position, member) in self.members(ty.element()).iter().enumerate() {
            let inner = self.paths_to(&member.ty, is_wanted).into_iter();
            paths.extend(inner.map(|rest| [vec![position], rest].concat()));
        }
        paths
    }

    /// Returns the paths to all the scalars and pointers in `ty`.
    pub fn leaves(&self, ty: &Type) -> Vec<MemberPath> {
        self.paths_to(ty, &|it| matches!(it, Type::Scalar(_) | Type::Pointer(_)))
    }

    pub fn holds_array(&self, ty: &Type) -> bool {
        let mut members = self.members(ty).iter();
        ty.is_array() || members.any(|member| self.holds_array(&member.ty))
    }
}

/// Comparing and naming.
impl Structs {
    /// Returns whether an object of one type may be read as the other. Signs do not matter, nor do
    /// pointers' types. Two files that include one header have a structure each, and those are
    /// alike.
    pub fn are_alike(&self, a: &Type, b: &Type) -> bool {
        match (a, b) {
            (Type::Scalar(a), Type::Scalar(b)) => {
                a == b || (a.is_integer() && b.is_integer() && a.bits() == b.bits())
            }
            (Type::Pointer(_), Type::Pointer(_)) => true,
            (Type::Array(a, a_length), Type::Array(b, b_length)) => {
                a_length == b_length && self.are_alike(a, b)
            }
            (&Type::Struct(a), &Type::Struct(b)) => a == b || self.have_like_members(a, b),
            _ => false,
        }
    }

    fn have_like_members(&self, a: Struct, b: Struct) -> bool {
        let (a, b) = (&self.all[a].members, &self.all[b].members);
        let are_alike = |(a, b): (&Member, &Member)| self.are_alike(&a.ty, &b.ty);
        !a.is_empty() && a.len() == b.len() && a.iter().zip(b).all(are_alike)
    }

    /// Writes a type for a message.
    pub fn describe(&self, ty: &Type) -> String {
        match ty {
            Type::Void => "void".to_owned(),
            Type::Scalar(scalar) => scalar_name(*scalar).to_owned(),
            Type::Pointer(pointee) => format!("{} *", self.describe(pointee)).replace("* *", "**"),
            Type::Array(..) => {
                let brackets = ty.dimensions().into_iter().map(|length| match length {
                    Length::Fixed(length) => format!("[{length}]"),
                    _ => "[]".to_owned(),
                });
                self.describe(ty.element()) + &brackets.collect::<String>()
            }
            &Type::Struct(id) => {
                format!("struct {}", self.all[id].tag.as_deref().unwrap_or("{…}"))
            }
            Type::Function(function) => format!("{} (…)", self.describe(&function.result)),
            Type::Unsupported(feature, _) => feature.name.replace('`', ""),
        }
    }
}

fn scalar_name(ty: ScalarType) -> &'static str {
    match ty {
        ScalarType::Bool => "_Bool",
        ScalarType::I8 => "char",
        ScalarType::I16 => "short",
        ScalarType::I32 => "int",
        ScalarType::I64 => "long",
        ScalarType::U8 => "unsigned char",
        ScalarType::U16 => "unsigned short",
        ScalarType::U32 => "unsigned",
        ScalarType::U64 => "unsigned long",
        ScalarType::F32 => "float",
        ScalarType::F64 => "double",
    }
}
