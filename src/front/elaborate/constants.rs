//! Evaluates constants and loop counts at compile time, and puts their values into the IR.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::mono_types::{Form, Shape};
use super::{Built, Bundle, Elaborator, Frame};
use crate::base::source::Diagnostic;
use crate::base::value::{Data, Scalar, ScalarType};
use crate::front::check::{Checked, Def, DefKind, Target};
use crate::front::syntax::ast::{Expr, ExprKind, ForClause};
use crate::ir::eval::{self, Stop};
use crate::ir::{Op, Type};

/// For one constant, and for all together. A fuzzer writes endless loops all the time, and its steps are slow.
const MAX_STEPS: u64 = if cfg!(fuzzing) { 100_000 } else { 100_000_000 };
const MAX_TOTAL_STEPS: u64 = 500_000_000;
const MAX_FAILURES: u32 = 20;
const MAX_COPIES: u32 = 4096;
/// Bounds the arrays of all constants together.
const MAX_BYTES: u64 = 128 << 20;

pub type Constants = FxHashMap<Def, Data>;

/// A constant's shape, and the instruction that makes each of its words.
pub struct ConstantWords {
    shape: Shape,
    words: Vec<(Op, Type)>,
}

/// Adds to `constants` those that it lacks. One that depends on a constant that fails is left out in silence.
pub fn evaluate_constants(
    checked: &Checked,
    constants: &mut Constants,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let mut elaborator = Elaborator::new(checked);
    let (mut tainted, mut spent) = (Tainted::new(checked), Spent::default());
    for &def in &checked.constants {
        if constants.contains_key(&def) || tainted.marked[def] {
            continue;
        }
        match elaborator.evaluate(def, constants, &mut spent) {
            Ok(value) => _ = constants.insert(def, value),
            Err(problem) => {
                // A limit may leave functions half built, and reaching one again would take as long again.
                let is_limit = problem.code.ends_with("-limit") || elaborator.cluster_use.is_some();
                diagnostics.push(*problem);
                if is_limit || spent.failures >= MAX_FAILURES {
                    return;
                }
                tainted.spread(def);
            }
        }
    }
}

#[derive(Default)]
struct Spent {
    steps: u64,
    bytes: u64,
    failures: u32,
}

/// The definitions that depend on a constant that has failed.
struct Tainted {
    mentioned_by: cranelift_entity::SecondaryMap<Def, Vec<Def>>,
    marked: cranelift_entity::SecondaryMap<Def, bool>,
}

impl Tainted {
    fn new(checked: &Checked) -> Tainted {
        let mut tainted = Tainted {
            mentioned_by: Default::default(),
            marked: Default::default(),
        };
        for (def, definition) in &checked.definitions {
            definition
                .references
                .iter()
                .for_each(|mention| tainted.mentioned_by[mention.target].push(def));
        }
        tainted
    }

    fn spread(&mut self, failed: Def) {
        let mut waiting = vec![failed];
        while let Some(def) = waiting.pop() {
            self.marked[def] = true;
            waiting.append(&mut self.mentioned_by[def]);
        }
    }
}

impl Elaborator<'_> {
    fn evaluate(&mut self, def: Def, constants: &Constants, spent: &mut Spent) -> Built<Data> {
        let definition = &self.checked.definitions[def];
        let name = &definition.name;
        let (value, what) = match definition.kind {
            DefKind::Constant(_, value) => (value, format!("the constant `{name}`")),
            DefKind::Count(count) => (count, format!("the count of `{name}`")),
            _ => unreachable!("only constants and counts are evaluated"),
        };
        let (func, shape) = self.root(def, name.to_string(), constants, |frame| {
            frame
                .expr(value)
                .and_then(|value| frame.check_result(value))
        })?;
        if let Some(call) = self.cluster_use {
            let error =
                Diagnostic::error("cluster-in-constant", format!("{what} uses `std::cluster`"));
            let error = error
                .label(call, "there are nodes only at run time")
                .label(name.span, "evaluated at compile time");
            return Err(Box::new(error.help("compute it in a function, with `let`")));
        }
        let too_much = |message: String, help: &str| {
            Diagnostic::error("constant-limit", message)
                .label(name.span, "evaluated at compile time")
                .help(help)
        };
        let problem = match eval::constant(
            &self.program,
            func,
            &self.shapes.result_type(shape),
            MAX_STEPS,
        ) {
            Err(Stop::StepLimit) => too_much(
                format!(
                    "{what} takes more than {} million steps",
                    MAX_STEPS / 1_000_000
                ),
                "check that its loops end, or compute it at run time",
            ),
            Err(Stop::Deadlock(_)) => unreachable!("a constant waits for no node"),
            Err(Stop::Exception(exception)) => {
                // It may have taken nearly all its steps, and many more may do the same.
                spent.failures += 1;
                let message = format!(
                    "{what} raises `{}`: {}",
                    exception.kind.name(),
                    exception.message
                );
                let diagnostic = Diagnostic::error("constant-exception", message)
                    .label(exception.span, "raised here");
                diagnostic.label(name.span, "while this is evaluated, at compile time")
            }
            Ok(evaluated) => {
                spent.bytes += evaluated.value.bytes();
                spent.steps += evaluated.steps;
                match (&evaluated.value, definition.kind) {
                    (&Data::Scalar(count), DefKind::Count(_))
                        if !(1..=MAX_COPIES.into()).contains(&count.ty.integer(count.word)) =>
                    {
                        Diagnostic::error("invalid-count", format!("{what} is {count}"))
                            .label(name.span, format!("it must be from 1 to {MAX_COPIES}"))
                            .help("it says how many copies of the body are laid out, not how often the loop runs")
                    }
                    _ if spent.steps > MAX_TOTAL_STEPS => too_much(
                        format!(
                            "with {what}, the constants take more than {} million steps",
                            MAX_TOTAL_STEPS / 1_000_000
                        ),
                        "compute some of them at run time",
                    ),
                    _ if spent.bytes > MAX_BYTES => too_much(
                        format!("with {what}, the constants take more than {} MiB", MAX_BYTES >> 20),
                        "pass large arrays to the program as arguments",
                    ),
                    _ => return Ok(evaluated.value),
                }
            }
        };
        Err(Box::new(problem))
    }
}

impl Frame<'_, '_> {
    /// The value of a literal, or of the name of a scalar constant.
    pub(super) fn known_scalar(&self, expr: Expr) -> Option<Scalar> {
        match (&self.ast[expr].kind, self.checked.targets.get(&expr)) {
            (&ExprKind::Bool(truth), _) => Some(Scalar {
                ty: ScalarType::Bool,
                word: truth.into(),
            }),
            (ExprKind::Number(number), _) => {
                let ty = self.scalar_type(self.checked.expr_types[expr]);
                Some(Scalar {
                    ty,
                    word: number.word(ty)?,
                })
            }
            (_, Some(&Target::Constant(def))) => self.scalar_constant(def),
            _ => None,
        }
    }

    fn scalar_constant(&self, def: Def) -> Option<Scalar> {
        if let Data::Scalar(scalar) = self.constants[&def] {
            Some(scalar)
        } else {
            None
        }
    }

    /// `par(2) unroll(4)` asks for eight copies.
    pub(super) fn copies(&self, each: &ForClause) -> Option<u32> {
        let counts = each
            .lanes
            .iter()
            .chain(&each.unroll)
            .filter_map(|count| self.scalar_constant(self.checked.counts[count]));
        counts
            .map(|count| count.word as u32)
            .reduce(|lanes, unroll| (lanes * unroll).min(MAX_COPIES))
    }

    pub(super) fn constant(&mut self, def: Def) -> Built<Bundle> {
        if !self.shared.laid_out.contains_key(&def) {
            let mut words = Vec::new();
            let shape = self.lay_out(&self.constants[&def], &mut words)?;
            self.shared
                .laid_out
                .insert(def, Rc::new(ConstantWords { shape, words }));
        }
        let layout = self.shared.laid_out[&def].clone();
        Ok(Bundle {
            shape: layout.shape,
            words: layout
                .words
                .iter()
                .map(|&(op, ty)| self.builder.simple(op, &[], ty))
                .collect(),
        })
    }

    fn lay_out(&mut self, data: &Data, words: &mut Vec<(Op, Type)>) -> Built<Shape> {
        match data {
            Data::Scalar(scalar) => {
                words.push((Op::Const(scalar.word), Type::Scalar(scalar.ty)));
                Ok(Shape::scalar(scalar.ty))
            }
            Data::Array(array) => {
                words.push((Op::Table(self.shared.table(array.clone())), Type::Base));
                words.extend(
                    [0].iter()
                        .chain(&array.shape)
                        .map(|&number| (Op::Const(number), Type::I64)),
                );
                Ok(self.shared.shapes.array(array.element, array.shape.len()))
            }
            Data::Tuple(parts) => {
                let parts = parts
                    .iter()
                    .map(|part| self.lay_out(part, words))
                    .collect::<Built<_>>()?;
                self.shape(Form::Tuple(parts))
            }
        }
    }
}
