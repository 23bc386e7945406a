//! Compiles the functions of `std::math` with the language's own front end. So `exp` gives the same
//! bits from C as from a `.csa` file.

use crate::base::source::Sources;
use crate::base::value::ScalarType;
use crate::front::check::{self, Imports};
use crate::front::elaborate::{self, Constants};
use crate::ir::{self, Flat};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// The functions that have been compiled, by their names and types.
#[derive(Default)]
pub struct MathLibrary {
    compiled: FxHashMap<(String, ScalarType), Rc<Flat>>,
}

impl MathLibrary {
    pub fn function(&mut self, name: &str, arity: usize, ty: ScalarType) -> Rc<Flat> {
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
