//! Turns a checked program into IR: it instantiates generics, resolves closures and evaluates constants.
//!
//! There is one IR function for each function or closure, set of type arguments and set of argument shapes.
//! A closure's captures are extra parameters. Nothing is inlined or optimised here.
//!
//! Invariant: no origin is in the standard library. A library function is instantiated for each place in the
//! user's code that leads to it, and all its instructions get that place.

mod arrays;
mod builtins;
mod calls;
mod constants;
mod entry;
mod expr;
mod loops;
mod mono_types;
mod sizes;

use std::rc::Rc;

use rustc_hash::FxHashMap;

pub use constants::{Constants, evaluate_constants};
pub use entry::kernel;

use crate::base::source::{Diagnostic, Span};
use crate::base::value::{Array, Check};
use crate::front::check::{Checked, Def};
use crate::front::syntax::ast::{Ast, Expr, ExprKind, Local};
use crate::ir::{self, Builder, Func, Note, Table, Values};
use mono_types::{Code, Shape, Shapes};

/// Bounds the instructions, their operands and the functions of one program, taken together.
const MAX_WORK: usize = 4_000_000;
const MAX_INSTANCES: usize = 50_000;
/// Bounds the recursion: an expression may wait for a function whose result holds a closure, and so on.
const MAX_DEPTH: usize = 10_000;

/// Only a limit makes elaboration fail.
type Built<T> = Result<T, Box<Diagnostic>>;

/// A value of the language, as the IR values that carry it.
#[derive(Clone)]
struct Bundle {
    shape: Shape,
    words: Values,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Instance {
    /// A shape that is a function.
    callee: Shape,
    arguments: Vec<Shape>,
    /// For library code, the call in the user's code.
    site: Option<Span>,
}

struct Elaborator<'a> {
    checked: &'a Checked<'a>,
    program: ir::Program,
    shapes: Shapes,
    /// Each instance's function, and the shape of its result once that is known.
    instances: FxHashMap<Instance, (Func, Option<Shape>)>,
    /// Instances that are called, but have no body yet.
    waiting: Vec<(Instance, Func)>,
    tables: FxHashMap<Array, Table>,
    /// Each constant that is used, as its shape and its words.
    laid_out: FxHashMap<Def, Rc<constants::ConstantWords>>,
    notes: FxHashMap<String, Note>,
    /// A call of `std::cluster`, once there is one.
    cluster_use: Option<Span>,
    work: usize,
    depth: usize,
}

/// Builds the body of one IR function.
struct Frame<'a, 'b> {
    shared: &'b mut Elaborator<'a>,
    checked: &'a Checked<'a>,
    ast: &'a Ast,
    constants: &'b Constants,
    builder: Builder,
    locals: FxHashMap<Local, Bundle>,
    /// The definition that this code is in.
    def: Def,
    type_arguments: Rc<[Shape]>,
    site: Option<Span>,
}

impl<'a> Elaborator<'a> {
    fn new(checked: &'a Checked<'a>) -> Elaborator<'a> {
        Elaborator {
            checked,
            program: ir::Program::default(),
            shapes: Shapes::new(),
            instances: FxHashMap::default(),
            waiting: Vec::new(),
            tables: FxHashMap::default(),
            laid_out: FxHashMap::default(),
            notes: FxHashMap::default(),
            cluster_use: None,
            work: 0,
            depth: 0,
        }
    }

    /// Adds a function without parameters that yields what `body` gives, and all the functions that it needs.
    fn root(
        &mut self,
        def: Def,
        name: String,
        constants: &Constants,
        body: impl FnOnce(&mut Frame) -> Built<Bundle>,
    ) -> Built<(Func, Shape)> {
        let func = self.program.functions.push(ir::Function::default());
        let mut frame = Frame::new(self, constants, def, Rc::default(), None);
        frame.builder.open(Vec::new());
        let result = body(&mut frame)?;
        frame.finish(func, name, &result);
        while let Some((instance, func)) = self.waiting.pop() {
            self.define(&instance, func, constants)?;
        }
        Ok((func, result.shape))
    }

    fn table(&mut self, array: Array) -> Table {
        *self
            .tables
            .entry(array)
            .or_insert_with_key(|array| self.program.tables.push(array.clone()))
    }
}

impl<'a, 'b> Frame<'a, 'b> {
    fn new(
        shared: &'b mut Elaborator<'a>,
        constants: &'b Constants,
        def: Def,
        type_arguments: Rc<[Shape]>,
        site: Option<Span>,
    ) -> Frame<'a, 'b> {
        let checked = shared.checked;
        let builder = Builder::new(site.unwrap_or(checked.definitions[def].name.span).into());
        let locals = FxHashMap::default();
        Frame {
            shared,
            checked,
            ast: checked.ast,
            constants,
            builder,
            locals,
            def,
            type_arguments,
            site,
        }
    }

    fn finish(mut self, func: Func, name: String, result: &Bundle) {
        let body = self.builder.close(result.words.to_vec());
        self.shared.work += self.builder.types.len();
        self.shared.program.functions[func] = self.builder.finish(name, body);
    }

    /// Gives the instructions that follow this origin.
    fn at(&mut self, span: Span) {
        self.builder.origin = self.site.unwrap_or(span).into();
    }

    fn check(
        &mut self,
        check: Check,
        value: ir::Value,
        limit: ir::Value,
        note: Option<String>,
    ) -> ir::Value {
        let Elaborator { notes, program, .. } = &mut *self.shared;
        self.builder.origin.note = note.map(|note| {
            *notes
                .entry(note)
                .or_insert_with_key(|note| program.notes.push(note.clone()))
        });
        let checked = self.builder.check(check, value, limit);
        self.builder.origin.note = None;
        checked
    }

    fn limit(&self, message: String, help: &str) -> Box<Diagnostic> {
        let diagnostic = Diagnostic::error("expansion-limit", message);
        Box::new(
            diagnostic
                .label(self.builder.origin.span, "the limit is reached here")
                .help(help),
        )
    }

    /// Runs `inner` one level deeper, if the limits allow.
    fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Built<T>) -> Built<T> {
        if self.shared.depth >= MAX_DEPTH {
            let message = format!(
                "closures that are made from other closures nest more than {MAX_DEPTH} deep"
            );
            return Err(self.limit(message, "use a loop in place of a long chain of closures"));
        } else if self.shared.work + self.builder.types.len() > MAX_WORK
            || self.shared.instances.len() > MAX_INSTANCES
        {
            let message = format!(
                "the program expands to over {MAX_INSTANCES} functions or {MAX_WORK} values"
            );
            return Err(self.limit(
                message,
                "a function is copied for each set of types and closures that it is given",
            ));
        }
        self.shared.depth += 1;
        let result = inner(self);
        self.shared.depth -= 1;
        result
    }

    /// How messages name an array: "`a`", "a row of `m`".
    fn describe(&self, array: Expr) -> Option<String> {
        let named = |expr: Expr| {
            if let ExprKind::Name(name) = &self.ast[expr].kind {
                Some(name)
            } else {
                None
            }
        };
        match self.ast[array].kind {
            ExprKind::Index { array, .. } => named(array).map(|name| format!("a row of `{name}`")),
            ExprKind::View { array, .. } => named(array).map(|name| format!("a view of `{name}`")),
            _ => named(array).map(|name| format!("`{name}`")),
        }
    }

    fn code(&self, function: Shape) -> Code {
        self.shared.shapes.function(function).code
    }
}

/// "`a`" for rank 1, else "dimension 1 of `m`".
fn describe_axis(array: Option<&str>, axis: usize, rank: usize) -> Option<String> {
    if rank == 1 {
        array.map(str::to_owned)
    } else {
        Some(format!(
            "dimension {axis} of {}",
            array.unwrap_or("the array")
        ))
    }
}
