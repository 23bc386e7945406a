//! Evaluates constants and loop counts at compile time.
//!
//! Each one is elaborated into a function with no parameters, which `ir::eval` then runs. So a
//! constant means exactly what the same expression would at run time. The checker has put the
//! constants in order, so those that one depends on already have their values.

use cranelift_entity::SecondaryMap;

use super::elaborator::{Built, Constants, Elaborator};
use super::known_values::MAX_COPIES;
use crate::base::source::{Diagnostic, Span};
use crate::base::value::Data;
use crate::front::check::{Checked, Def, DefKind, Definition};
use crate::ir::eval::{self, Stop};

const MILLION: u64 = 1_000_000;
/// The steps that one constant may take. A fuzzer often writes endless loops, so it gets fewer.
const MAX_STEPS: u64 = if cfg!(fuzzing) {
    100_000
} else {
    100 * MILLION
};
const MAX_TOTAL_STEPS: u64 = 500 * MILLION;
/// Bounds the arrays of all constants together.
const MAX_TOTAL_MIB: u64 = 128;
/// A constant may take nearly all its steps before it raises, so only this many are tried.
const MAX_EXCEPTIONS: u32 = 20;

/// Adds to `constants` those that it lacks. A constant that depends on one that has failed is left
/// out, and gets no error of its own.
pub fn evaluate_constants(
    checked: &Checked,
    constants: &mut Constants,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let mut evaluator = ConstantEvaluator {
        elaborator: Elaborator::new(checked),
        total_steps: 0,
        total_bytes: 0,
        exceptions: 0,
    };
    let mut failures = Failures::new(checked);
    for &def in &checked.constants {
        if constants.contains_key(&def) || failures.is_affected[def] {
            continue;
        }
        match evaluator.evaluate(def, constants) {
            Ok(value) => {
                constants.insert(def, value);
            }
            Err(problem) => {
                let must_stop = evaluator.must_stop_after(&problem);
                diagnostics.push(*problem);
                if must_stop {
                    return;
                }
                failures.add(def);
            }
        }
    }
}

/// Keeps track of the definitions that depend on a constant which has failed.
struct Failures {
    users: SecondaryMap<Def, Vec<Def>>,
    is_affected: SecondaryMap<Def, bool>,
}

impl Failures {
    fn new(checked: &Checked) -> Failures {
        let mut users = SecondaryMap::<Def, Vec<Def>>::new();
        for (def, definition) in &checked.definitions {
            for reference in &definition.references {
                users[reference.target].push(def);
            }
        }
        Failures {
            users,
            is_affected: SecondaryMap::new(),
        }
    }

    fn add(&mut self, failed: Def) {
        let mut worklist = vec![failed];
        while let Some(def) = worklist.pop() {
            self.is_affected[def] = true;
            // This empties the list, so no edge is followed twice, even in a cycle.
            worklist.append(&mut self.users[def]);
        }
    }
}

struct ConstantEvaluator<'a> {
    /// All constants share one program, so a function that several of them call is built once.
    elaborator: Elaborator<'a>,
    total_steps: u64,
    total_bytes: u64,
    exceptions: u32,
}

impl ConstantEvaluator<'_> {
    fn evaluate(&mut self, def: Def, constants: &Constants) -> Built<Data> {
        let elaborator = &mut self.elaborator;
        let definition = &elaborator.checked.definitions[def];
        let (DefKind::Constant(_, expr) | DefKind::Count(expr)) = definition.kind else {
            unreachable!("only constants and counts are evaluated")
        };
        let root = elaborator.build_root(def, definition.name.to_string(), constants, |body| {
            let value = body.expr(expr)?;
            Ok(body.check_result(value))
        })?;
        if let Some(call) = elaborator.cluster_call {
            return Err(uses_cluster(definition, call).into());
        }
        if let Some(call) = elaborator.print_call {
            return Err(prints(definition, call).into());
        }

        let result_type = elaborator.types.result_type(root.result);
        let outcome = eval::constant(&elaborator.program, root.func, &result_type, MAX_STEPS);
        let evaluated = match outcome {
            Ok(evaluated) => evaluated,
            Err(Stop::StepLimit) => return Err(too_many_steps(definition).into()),
            Err(Stop::Exception(exception)) => {
                self.exceptions += 1;
                return Err(raised(definition, &exception).into());
            }
            Err(Stop::Deadlock(_) | Stop::Interrupted) => {
                unreachable!("a constant waits for no node, and has no watcher")
            }
        };
        self.total_steps += evaluated.steps;
        self.total_bytes += evaluated.value.bytes();
        check_count(definition, &evaluated.value)?;
        self.check_totals(definition)?;
        Ok(evaluated.value)
    }

    fn check_totals(&self, definition: &Definition) -> Result<(), Diagnostic> {
        let exceeds = |limit: String| {
            let what = describe(definition);
            let message = format!("with {what}, the constants take more than {limit}");
            constant_limit(definition, message)
        };
        if self.total_steps > MAX_TOTAL_STEPS {
            let limit = format!("{} million steps", MAX_TOTAL_STEPS / MILLION);
            return Err(exceeds(limit).help("compute some of them at run time"));
        }
        if self.total_bytes > MAX_TOTAL_MIB << 20 {
            let limit = format!("{MAX_TOTAL_MIB} MiB");
            return Err(exceeds(limit).help("pass large arrays to the program as arguments"));
        }
        Ok(())
    }

    /// A limit may leave functions half built, and reaching it again would take as long again. A
    /// call of `std::cluster` or `print` stays recorded, so later constants would be blamed for it.
    fn must_stop_after(&self, problem: &Diagnostic) -> bool {
        problem.code.ends_with("-limit")
            || self.elaborator.cluster_call.is_some()
            || self.elaborator.print_call.is_some()
            || self.exceptions >= MAX_EXCEPTIONS
    }
}

/// Checks the range of a loop's count. Any other constant passes.
fn check_count(definition: &Definition, value: &Data) -> Result<(), Diagnostic> {
    let (DefKind::Count(_), Data::Scalar(count)) = (definition.kind, value) else {
        return Ok(());
    };
    if (1..=MAX_COPIES.into()).contains(&count.ty.integer(count.word)) {
        return Ok(());
    }
    let message = format!("{} is {count}", describe(definition));
    let label = format!("it must be from 1 to {MAX_COPIES}");
    Err(Diagnostic::error("invalid-count", message)
        .label(definition.name.span, label)
        .help("it says how many copies of the body are laid out, not how often the loop runs"))
}

fn describe(definition: &Definition) -> String {
    match definition.kind {
        DefKind::Count(_) => format!("the count of `{}`", definition.name),
        _ => format!("the constant `{}`", definition.name),
    }
}

fn uses_cluster(definition: &Definition, call: Span) -> Diagnostic {
    let message = format!("{} uses `std::cluster`", describe(definition));
    Diagnostic::error("cluster-in-constant", message)
        .label(call, "there are nodes only at run time")
        .label(definition.name.span, "evaluated at compile time")
        .help("compute it in a function, with `let`")
}

fn prints(definition: &Definition, call: Span) -> Diagnostic {
    let message = format!("{} uses `print`", describe(definition));
    Diagnostic::error("print-in-constant", message)
        .label(call, "lines are written only at run time")
        .label(definition.name.span, "evaluated at compile time")
        .help("compute it in a function, with `let`")
}

fn raised(definition: &Definition, exception: &eval::Exception) -> Diagnostic {
    let what = describe(definition);
    let kind = exception.kind.name();
    let message = format!("{what} raises `{kind}`: {}", exception.message);
    let declared = definition.name.span;
    Diagnostic::error("constant-exception", message)
        .label(exception.span, "raised here")
        .label(declared, "while this is evaluated, at compile time")
}

fn too_many_steps(definition: &Definition) -> Diagnostic {
    let what = describe(definition);
    let millions = MAX_STEPS / MILLION;
    let message = format!("{what} takes more than {millions} million steps");
    constant_limit(definition, message).help("check that its loops end, or compute it at run time")
}

fn constant_limit(definition: &Definition, message: String) -> Diagnostic {
    Diagnostic::error("constant-limit", message)
        .label(definition.name.span, "evaluated at compile time")
}
