//! The state that all the functions of one program share while they are built.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::mono_types::{MonoType, MonoTypes};
use crate::base::source::{Diagnostic, SourceLoop, SourceLoopData, Span};
use crate::base::value::{Array, Data};
use crate::front::check::{Checked, Def};
use crate::ir::{self, Func, Note, Op, Table, Type};

/// The values of the constants and loop counts that have been evaluated.
pub type Constants = FxHashMap<Def, Data>;

/// The error is boxed to keep the stack frames of the deep recursion small.
pub type Built<T> = Result<T, Box<Diagnostic>>;

pub struct Elaborator<'a> {
    pub checked: &'a Checked<'a>,
    pub program: ir::Program,
    pub types: MonoTypes,
    pub instances: FxHashMap<Instance, InstanceState>,
    /// The instances that are called, but have no body yet.
    pub pending: Vec<(Instance, Func)>,
    /// For each constant that has been used, the instructions that make its value.
    pub constant_recipes: FxHashMap<Def, Rc<ConstantRecipe>>,
    /// The place of a call of `std::cluster`, once there has been one.
    pub cluster_call: Option<Span>,
    /// The place of a `print`, once there has been one.
    pub print_call: Option<Span>,
    /// A rough count of the values and types made so far, which bounds time and memory.
    pub work: usize,
    /// The depth of the elaborator's own recursion.
    pub depth: usize,
    tables: FxHashMap<Array, Table>,
    notes: FxHashMap<String, Note>,
    /// The loops, by their keyword and the place at which they are shown.
    loops: FxHashMap<[Span; 2], SourceLoop>,
}

/// Two calls share an IR function if they agree in all of this.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Instance {
    /// A function's type, which says what is called.
    pub function: MonoType,
    pub arguments: Vec<MonoType>,
    /// For a function of the standard library, the call in the user's code that leads to it.
    pub call_site: Option<Span>,
}

#[derive(Clone, Copy)]
pub enum InstanceState {
    /// Its body is being built, in order to learn the type of its result.
    InProgress,
    Callable(DeclaredFunction),
}

/// An IR function that can be called, though its body may still be pending.
#[derive(Clone, Copy)]
pub struct DeclaredFunction {
    pub func: Func,
    pub result: MonoType,
}

pub struct ConstantRecipe {
    pub ty: MonoType,
    /// For each IR value of the constant, the operation that makes it and its type.
    pub ops: Vec<(Op, Type)>,
}

impl<'a> Elaborator<'a> {
    pub fn new(checked: &'a Checked<'a>) -> Elaborator<'a> {
        Elaborator {
            checked,
            program: ir::Program::default(),
            types: MonoTypes::new(),
            instances: FxHashMap::default(),
            pending: Vec::new(),
            constant_recipes: FxHashMap::default(),
            cluster_call: None,
            print_call: None,
            work: 0,
            depth: 0,
            tables: FxHashMap::default(),
            notes: FxHashMap::default(),
            loops: FxHashMap::default(),
        }
    }

    /// Adds a function with an empty body, so that calls can name it before it is built.
    pub fn reserve_function(&mut self) -> Func {
        self.program.functions.push(ir::Function::default())
    }

    /// Returns the read-only table with these contents. Equal arrays share one.
    pub fn intern_table(&mut self, array: Array) -> Table {
        let entry = self.tables.entry(array);
        *entry.or_insert_with_key(|array| self.program.tables.push(array.clone()))
    }

    /// Returns the loop with this keyword. A library's loop is `shown_at` the user's call.
    pub fn intern_loop(&mut self, keyword: Span, shown_at: Span) -> SourceLoop {
        let entry = self.loops.entry([keyword, shown_at]);
        *entry.or_insert_with(|| self.program.loops.push(SourceLoopData::new(shown_at)))
    }

    pub fn intern_note(&mut self, note: String) -> Note {
        let entry = self.notes.entry(note);
        *entry.or_insert_with_key(|note| self.program.notes.push(note.clone()))
    }
}
