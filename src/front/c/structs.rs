//! The structure types of a program, and all that needs them: sizes, members, likeness and names.

use super::errors::{Checked, Feature, invalid, unsupported};
use super::types::{Length, Struct, Type};
use crate::base::source::Span;
use crate::base::value::ScalarType;
use cranelift_entity::PrimaryMap;

/// No object is larger, so no size or offset can overflow.
const MOST_BYTES: u64 = 1 << 47;
/// Nesting can double the members at each level, and many functions go through all of them.
const MOST_PARTS: usize = 10_000;
const POINTER_BYTES: u64 = 8;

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
    /// The number of members, with those of the structures among them.
    pub part_count: usize,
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
        let parts = members.iter().map(|it| 1 + self.part_count(&it.ty)).sum();
        if parts > MOST_PARTS {
            return Err(invalid(
                span,
                format!("this has more than {MOST_PARTS} members, counting nested ones"),
            ));
        }
        self.all[id].part_count = parts;
        let bytes = bytes.next_multiple_of(alignment);
        self.all[id].members = members;
        self.all[id].state = StructState::Complete(Layout { bytes, alignment });
        Ok(())
    }

    fn part_count(&self, ty: &Type) -> usize {
        match *ty.element() {
            Type::Struct(id) => self.all[id].part_count,
            _ => 0,
        }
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
