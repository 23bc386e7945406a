//! The state for building one IR function, and the limits on how far a program may expand. Each
//! kind of expression adds its methods to [`BodyBuilder`] in a file of its own.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::bundle::Bundle;
use super::elaborator::{Built, Constants, Elaborator};
use super::mono_types::MonoType;
use crate::base::source::{Diagnostic, Span};
use crate::base::value::Check;
use crate::front::check::{Checked, Def};
use crate::front::syntax::ast::{Ast, Local, Pattern};
use crate::ir::{Builder, Func, Value};

/// Bounds `Elaborator::work`.
const MAX_WORK: usize = 4_000_000;
const MAX_INSTANCES: usize = 50_000;
/// Bounds the recursion. It can be deeper than any one expression, because a call whose result
/// holds a function has the callee's body built on the spot.
const MAX_DEPTH: usize = 10_000;

pub struct BodyBuilder<'a, 'b> {
    pub shared: &'b mut Elaborator<'a>,
    pub checked: &'a Checked<'a>,
    pub ast: &'a Ast,
    pub constants: &'b Constants,
    pub builder: Builder,
    /// Each binding is a local of its own, so nothing needs to be removed at the end of a scope.
    pub locals: FxHashMap<Local, Bundle>,
    /// The definition that this code is in.
    pub def: Def,
    pub type_arguments: Rc<[MonoType]>,
    /// In the standard library, the call in the user's code that is every instruction's origin.
    pub call_site: Option<Span>,
}

/// Where an expression stands in its function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Position {
    /// Its value is the function's result, so a call here is a tail call.
    Tail,
    Inner,
}

impl<'a, 'b> BodyBuilder<'a, 'b> {
    pub fn new(
        shared: &'b mut Elaborator<'a>,
        constants: &'b Constants,
        def: Def,
        type_arguments: Rc<[MonoType]>,
        call_site: Option<Span>,
    ) -> BodyBuilder<'a, 'b> {
        let checked = shared.checked;
        let origin = call_site.unwrap_or(checked.definitions[def].name.span);
        BodyBuilder {
            shared,
            checked,
            ast: checked.ast,
            constants,
            builder: Builder::new(origin.into()),
            locals: FxHashMap::default(),
            def,
            type_arguments,
            call_site,
        }
    }

    /// Closes the function's region with `result`, and stores the function as `func`.
    pub fn finish(mut self, func: Func, name: String, result: &Bundle) {
        let body = self.builder.close(result.values.to_vec());
        self.shared.work += self.builder.types.len();
        self.shared.program.functions[func] = self.builder.finish(name, body);
    }

    /// Sets the place at which an exception of the following instructions is reported. Building an
    /// operand changes it, so an expression sets it again before it adds its own instruction.
    pub fn set_origin(&mut self, span: Span) {
        self.builder.origin = self.call_site.unwrap_or(span).into();
        self.builder.origin.rounds_as_written = self.checked.in_math_library(self.def);
    }

    pub fn bind(&mut self, pattern: &Pattern, value: Bundle) {
        match pattern {
            Pattern::Ignore(_) => {}
            &Pattern::Bind(local) => {
                self.locals.insert(local, value);
            }
            Pattern::Tuple(_, patterns) => self.bind_parts(patterns, &value),
        }
    }

    /// Binds each pattern to the matching part of a tuple.
    pub fn bind_parts<'p>(
        &mut self,
        patterns: impl IntoIterator<Item = &'p Pattern>,
        tuple: &Bundle,
    ) {
        for (pattern, part) in patterns.into_iter().zip(tuple.split(&self.shared.types)) {
            self.bind(pattern, part);
        }
    }

    /// Adds a check, and returns its result. The `note` goes into the exception's message.
    pub fn check(
        &mut self,
        check: Check,
        value: Value,
        limit: Value,
        note: Option<String>,
    ) -> Value {
        self.builder.origin.note = note.map(|note| self.shared.intern_note(note));
        let result = self.builder.check(check, value, limit);
        self.builder.origin.note = None;
        result
    }

    /// Runs `inner` one level deeper, if the limits allow.
    pub fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Built<T>) -> Built<T> {
        self.check_limits()?;
        self.shared.depth += 1;
        let result = inner(self);
        self.shared.depth -= 1;
        result
    }

    fn check_limits(&self) -> Built<()> {
        if self.shared.depth >= MAX_DEPTH {
            let message = format!(
                "closures that are made from other closures nest more than {MAX_DEPTH} deep"
            );
            let help = "use a loop in place of a long chain of closures";
            return Err(self.limit_error(message, help));
        }
        let work = self.shared.work + self.builder.types.len();
        if work > MAX_WORK || self.shared.instances.len() > MAX_INSTANCES {
            let message = format!(
                "the program expands to over {MAX_INSTANCES} functions or {MAX_WORK} values"
            );
            let help = "a function is copied for each set of types and closures that it is given";
            return Err(self.limit_error(message, help));
        }
        Ok(())
    }

    pub fn limit_error(&self, message: String, help: &str) -> Box<Diagnostic> {
        let problem = Diagnostic::error("expansion-limit", message)
            .label(self.builder.origin.span, "the limit is reached here")
            .help(help);
        Box::new(problem)
    }
}
