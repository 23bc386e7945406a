//! Checks the body of one function or constant, and then what had to wait for its final types.

use cranelift_entity::EntityRef;

use crate::base::source::{Diagnostic, Span};
use crate::base::value::ScalarType;
use crate::front::check::body::{Body, FirstOrder, FirstOrderPlace};
use crate::front::check::cause::Reason;
use crate::front::check::checked::{Def, DefKind};
use crate::front::check::checker::Checker;
use crate::front::check::types::{Class, Ty, TyKind};

impl Checker<'_> {
    pub fn check_body(&mut self, def: Def) {
        self.body = Body::new(def, &self.checked);
        // Whatever is added to these two tables from here on belongs to this body.
        let first_type = self.checked.types.kinds.len();
        let first_count = self.checked.definitions.len();

        let mut signature = self.checked.definitions[def].signature.clone();
        let (value, reason) = match self.checked.definitions[def].kind {
            DefKind::Function(function) => {
                self.bind_signature(function, &mut signature);
                (function.body, Reason::FunctionResult)
            }
            DefKind::Constant(ty, value) => (value, Reason::Annotation(ty)),
            DefKind::Count(_) | DefKind::Alias(_) | DefKind::Broken => return,
        };
        self.body.in_signature = true;
        let dimensions = signature.dimensions.iter();
        for dimension in dimensions.chain(&signature.result_dimensions) {
            self.check_dimension(dimension.size);
        }
        self.body.in_signature = false;
        self.expect(value, signature.result, reason);
        self.checked.definitions[def].signature = signature;

        self.finish_inference(first_type);
        if !self.body.broken {
            self.warn_of_unused_locals();
        }
        let counts = (first_count..self.checked.definitions.len()).map(Def::new);
        for def in counts.chain([def]) {
            self.checked.definitions[def].broken |= self.body.broken;
        }
    }

    fn finish_inference(&mut self, first_type: usize) {
        self.apply_default_types(first_type);
        self.check_literals();
        self.check_generic_casts();
        self.check_first_order_types();
        if self.checked.types.is_budget_spent() {
            self.fail_type_limit();
        }
        // An error leaves unknowns behind, and they are no mistake of their own.
        if !self.body.broken {
            self.refuse_unsolved_types(first_type);
        }
    }

    /// Makes a literal whose type nothing has fixed an `i64`, or an `f64` if it must be a float.
    fn apply_default_types(&mut self, first_type: usize) {
        let types = &mut self.checked.types;
        for ty in (first_type..types.kinds.len()).map(Ty::new) {
            let TyKind::Unknown(unknown) = types.kinds[ty] else {
                continue;
            };
            match unknown.class {
                // This class has only one type, so no literal is needed.
                Class::BOOL => types.solve(ty, Ty::BOOL),
                Class::FLOAT if unknown.of_literal => types.solve(ty, Ty::scalar(ScalarType::F64)),
                _ if unknown.of_literal => types.solve(ty, Ty::I64),
                _ => {}
            }
        }
        self.process_deferred();
    }

    fn refuse_unsolved_types(&mut self, first_type: usize) {
        let kinds = self.checked.types.kinds.values().as_slice();
        let origins = kinds[first_type..].iter().filter_map(|kind| match kind {
            TyKind::Unknown(unknown) => Some(unknown.origin),
            _ => None,
        });
        if let Some(origin) = origins.min() {
            self.fail(
                Diagnostic::error("ambiguous-type", "nothing fixes the type of this")
                    .label(origin, "its type is not known")
                    .help("write the type out, as in `|x: f64| …` or `let x: f64 = …;`"),
            );
        }
    }

    fn check_first_order_types(&mut self) {
        let mut previous: Option<Span> = None;
        for required in std::mem::take(&mut self.body.first_order) {
            if !self.checked.types.holds_function(required.ty) {
                continue;
            }
            // An `if` or a loop is recorded after those inside it. If it starts no later than the
            // previous offender, it encloses that one, and the two count as one mistake.
            let is_same_mistake = previous.is_some_and(|inner| required.span.start <= inner.start);
            previous = Some(required.span);
            if !is_same_mistake {
                self.fail(self.function_at_run_time(&required));
            }
        }
    }

    fn function_at_run_time(&self, required: &FirstOrder) -> Diagnostic {
        let types = &self.checked.types;
        let (message, help) = match required.place {
            FirstOrderPlace::IfResult => (
                "a function cannot be the result of an `if`".to_owned(),
                "put the choice inside one closure: `|x| if c { f(x) } else { g(x) }`",
            ),
            FirstOrderPlace::LoopState => (
                "a function cannot be part of a loop's state".to_owned(),
                "bind it with `let` before the loop",
            ),
            FirstOrderPlace::TypeArgument { parameter } => {
                let parameter = types.describe(parameter);
                (
                    format!("the type parameter {parameter} cannot stand for a function"),
                    "give that parameter a function type, such as `fn(A) -> B`",
                )
            }
        };
        let found = types.describe(required.ty);
        Diagnostic::error("function-at-run-time", message)
            .label(required.span, format!("here it is {found}"))
            .help(format!("functions are resolved at compile time; {help}"))
    }

    /// The budget is shared, so every later body is broken too. Only the first gets an error.
    fn fail_type_limit(&mut self) {
        self.body.broken = true;
        if self.reported_type_limit {
            return;
        }
        self.reported_type_limit = true;
        let name = &self.checked.definitions[self.body.def].name;
        let message = format!("the types in `{name}` are too large to check");
        self.diagnostics.push(
            Diagnostic::error("type-limit", message)
                .label(name.span, "its tuples or closures are nested too much")
                .help("keep large collections in arrays"),
        );
    }
}
