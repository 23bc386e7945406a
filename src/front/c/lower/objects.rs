//! The objects of a program, and the things that a pointer can point to.
//!
//! An *object* is a variable, an allocation or an argument of the entry. It is a row of *elements*,
//! which are no arrays: `struct P grid[2][3]` has six. A local or a `malloc` is one object for each
//! *context*, that is, for each chain of calls that leads to it.
//!
//! A *target* is an object's elements, or one member of all of them, such as `grid.x`. A target
//! that is a scalar or a pointer is a *cell*. All the values of a cell lie in one IR array.

use std::collections::BTreeSet;
use std::hash::Hash;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::front::c::structs::MemberPath;
use crate::front::c::tree::{Function, Site};
use crate::front::c::types::{Type, Variable};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Context(u32);
entity_impl!(Context, "context");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Object(u32);
entity_impl!(Object, "object");

/// Its number is the tag of the pointers that point to it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Target(u32);
entity_impl!(Target, "target");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TargetSet(u32);
entity_impl!(TargetSet, "targets");

impl Context {
    /// Outside all functions, where the globals are.
    pub const PROGRAM: Context = Context(0);
}

impl Target {
    pub const NULL: Target = Target(0);
    /// Something that is gone, or was never there.
    pub const DANGLING: Target = Target(1);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum ContextData {
    Program,
    Call(Context, Site, Function),
    /// One of the functions of the recursion that the `Call` has entered. All calls of it within
    /// that recursion share this context.
    Recursive(Context, Function),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum ObjectKind {
    Variable(Variable),
    Allocation(Site),
    /// The array that the host gives for the parameter at this position.
    Argument(usize),
    /// The entry's own copy of the structure that it is given at this position.
    Copy(usize),
    /// The structure that the entry returns.
    Result,
}

pub struct ObjectData {
    pub kind: ObjectKind,
    pub context: Context,
    /// An allocation has none until a pointer to it is given a type.
    pub element: Option<Type>,
    /// What a message calls it.
    pub description: String,
    pub is_read_only: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum TargetData {
    Null,
    Dangling,
    Function(Function),
    Data(Object, MemberPath),
}

/// A table that gives equal things the same id.
pub struct Interned<Id: EntityRef, Data> {
    pub data: PrimaryMap<Id, Data>,
    ids: FxHashMap<Data, Id>,
}

impl<Id: EntityRef, Data: Clone + Eq + Hash> Interned<Id, Data> {
    fn starting_with(first: impl IntoIterator<Item = Data>) -> Self {
        let mut table = Interned {
            data: PrimaryMap::new(),
            ids: FxHashMap::default(),
        };
        for data in first {
            table.id(data);
        }
        table
    }

    pub fn id(&mut self, data: Data) -> Id {
        let entry = self.ids.entry(data);
        *entry.or_insert_with_key(|data| self.data.push(data.clone()))
    }
}

/// These ids stay the same from one round of lowering to the next.
pub struct Objects {
    pub contexts: Interned<Context, ContextData>,
    pub targets: Interned<Target, TargetData>,
    pub sets: Interned<TargetSet, BTreeSet<Target>>,
    pub all: PrimaryMap<Object, ObjectData>,
    ids: FxHashMap<(ObjectKind, Context), Object>,
}

impl Objects {
    pub fn new() -> Objects {
        Objects {
            contexts: Interned::starting_with([ContextData::Program]),
            targets: Interned::starting_with([TargetData::Null, TargetData::Dangling]),
            sets: Interned::starting_with([]),
            all: PrimaryMap::new(),
            ids: FxHashMap::default(),
        }
    }

    /// Returns an object. If it is new, `describe` gives its element type and its description.
    pub fn object(
        &mut self,
        kind: ObjectKind,
        context: Context,
        describe: impl FnOnce() -> (Option<Type>, String),
    ) -> Object {
        *self.ids.entry((kind, context)).or_insert_with(|| {
            let (element, description) = describe();
            self.all.push(ObjectData {
                kind,
                context,
                element,
                description,
                is_read_only: false,
            })
        })
    }

    pub fn target(&mut self, object: Object, path: &[usize]) -> Target {
        self.targets.id(TargetData::Data(object, path.to_vec()))
    }

    pub fn object_of(&self, target: Target) -> Option<Object> {
        match self.targets.data[target] {
            TargetData::Data(object, _) => Some(object),
            _ => None,
        }
    }

    /// It is empty unless the target is a member.
    pub fn path(&self, target: Target) -> &[usize] {
        match &self.targets.data[target] {
            TargetData::Data(_, path) => path,
            _ => &[],
        }
    }

    pub fn is_allocation(&self, object: Object) -> bool {
        matches!(self.all[object].kind, ObjectKind::Allocation(_))
    }

    /// Returns whether an object belongs to `outer`, or to a call that is made from there.
    pub fn is_within(&self, object: Object, outer: Context) -> bool {
        let caller = |&context: &Context| match self.contexts.data[context] {
            ContextData::Program => None,
            ContextData::Call(caller, ..) | ContextData::Recursive(caller, _) => Some(caller),
        };
        let mut outwards = std::iter::successors(Some(self.all[object].context), caller);
        outwards.any(|context| context == outer)
    }
}
