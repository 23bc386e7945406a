//! The rest of `math.h`, which is `std::math`. The language's own front end compiles each function
//! that is called, so `exp` gives the same bits from C as from a `.csa` file.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::lowerer::Lowerer;
use super::words::{Datum, Word};
use crate::base::source::Sources;
use crate::base::value::ScalarType;
use crate::front::check::{self, Imports};
use crate::front::elaborate::{self, Constants};
use crate::ir::{self, Flat, Op, Origin};

const WITH_ONE_ARGUMENT: [&str; 19] = [
    "exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "cbrt", "sin", "cos", "tan", "asin",
    "acos", "atan", "sinh", "cosh", "tanh", "erf", "round",
];
const WITH_TWO_ARGUMENTS: [&str; 4] = ["pow", "hypot", "atan2", "fmod"];

/// The functions that have been compiled, by their names and types.
#[derive(Default)]
pub struct MathLibrary {
    compiled: FxHashMap<(String, ScalarType), Rc<Flat>>,
}

impl MathLibrary {
    fn function(&mut self, name: &str, arity: usize, ty: ScalarType) -> Rc<Flat> {
        let entry = self.compiled.entry((name.to_owned(), ty));
        let compile = || Rc::new(compile(name, arity, ty).expect("the library compiles"));
        entry.or_insert_with(compile).clone()
    }
}

/// Compiles a program whose entry only calls the function.
fn compile(name: &str, arity: usize, ty: ScalarType) -> Option<Flat> {
    let names = &["x", "y"][..arity];
    let parameters: Vec<String> = names.iter().map(|it| format!("{it}: {ty}")).collect();
    let (parameters, arguments) = (parameters.join(", "), names.join(", "));
    let text =
        format!("use std::math::{name}; fn main({parameters}) -> {ty} {{ {name}({arguments}) }}");

    let (mut sources, mut found) = (Sources::default(), Vec::new());
    let (ast, modules) = check::load(
        "main.csa",
        &text,
        Imports::Folder(None),
        &mut sources,
        &mut found,
    )?;
    let checked = check::check(&ast, &modules, &sources, "main", &mut found);
    let mut constants = Constants::default();
    elaborate::evaluate_constants(&checked, &mut constants, &mut found);
    let kernel = elaborate::kernel(&checked, &constants, checked.find("main")?).ok()?;
    ir::flatten(kernel, 0).ok()
}

impl Lowerer<'_> {
    /// Calls the function `name` of `std::math`, if there is one. C knows it as `c_name`.
    pub fn call_math(
        &mut self,
        name: &str,
        c_name: &str,
        arguments: &[Datum],
        ty: ScalarType,
    ) -> Option<Word> {
        let exists = match arguments.len() {
            1 => WITH_ONE_ARGUMENT.contains(&name),
            2 => WITH_TWO_ARGUMENTS.contains(&name),
            _ => false,
        };
        let arguments = self.scalars(arguments, ty).filter(|_| exists)?;
        let flat = self.math.function(name, arguments.len(), ty);
        let function = self.adopt(&flat);
        let op = Op::Call {
            callee: self.round.output.functions.push(function),
            tail: false,
            name: self.name_of_call(c_name),
        };
        let args = self.values(&arguments);
        Some(Word::Computed(self.builder().simple(
            op,
            &args,
            ir::Type::Scalar(ty),
        )))
    }

    /// Returns a compiled entry as a function of this program, at the place of the current call.
    fn adopt(&mut self, flat: &Flat) -> ir::Function {
        let mut function = flat.function.clone();
        self.work += function.body.size() / 4;
        let body = &mut function.body;
        let arguments = body
            .insts
            .extract_if(.., |it| matches!(it.op, Op::Argument(_)));
        body.params = arguments.map(|it| it.results[0]).collect();
        body.visit_mut(&mut |inst| {
            if let Op::Table(table) = &mut inst.op {
                *table = self.table(flat.tables[*table].clone());
            }
            inst.origin = Origin {
                note: inst.origin.note.map(|it| self.note(&flat.notes[it])),
                source_loop: inst
                    .origin
                    .source_loop
                    .map(|_| self.source_loop(self.span())),
                rounds_as_written: true,
                ..self.span().into()
            };
        });
        function
    }
}
