//! The passes between the elaborator's IR and lowering, and their order.

mod allocate;
mod bounds;
mod counting;
mod dead;
mod fold;
mod fuse_checks;
mod hoist;
mod inline;
mod lanes;
mod order;
mod recursion;
mod strides;
mod unroll;

use cranelift_entity::PrimaryMap;

use super::verify::verify;
use super::{Function, Kernel, Note, Table};
use crate::source::{Diagnostic, Span};
use crate::value::{Array, Signature};

/// How many instructions inlining and unrolling may add. No fabric runs a tenth as many operators.
const GROWTH_LIMIT: usize = 400_000;

/// Growth past [`GROWTH_LIMIT`].
struct TooLarge;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Level {
    /// `-O0`: plain lowering.
    Plain,
    /// `-Os`: no unrolling or lanes beyond those asked for.
    Size,
    #[default]
    Speed,
}

#[derive(Clone, Copy, Debug)]
pub struct PassOptions {
    pub level: Level,
}

/// A whole program as one function with no calls.
#[derive(Clone, Debug)]
pub struct Flat {
    pub function: Function,
    pub tables: PrimaryMap<Table, Array>,
    pub notes: PrimaryMap<Note, String>,
    pub signature: Signature,
    pub span: Span,
}

impl TooLarge {
    fn spend(budget: &mut usize, instructions: usize) -> Result<(), TooLarge> {
        *budget = budget.checked_sub(instructions).ok_or(TooLarge)?;
        Ok(())
    }

    fn report(self, entry: Span) -> Diagnostic {
        Diagnostic::error("too-large", "this program is too large to lay out")
            .label(
                entry,
                format!("grows past {GROWTH_LIMIT} operations once its calls and unrolled loops are expanded"),
            )
            .help("every call gets its own copy of the function, so call it from a loop, or unroll less")
    }
}

/// Inlines every call, and turns recursion into loops with stacks of `stack_calls` calls.
pub fn flatten(kernel: Kernel, stack_calls: u32) -> Result<Flat, Diagnostic> {
    let (mut functions, mut budget) = (kernel.program.functions, GROWTH_LIMIT);
    for group in inline::groups(&functions, kernel.entry) {
        for &function in &group {
            inline::inline(&mut functions, function, &group, &mut budget).map_err(|error| error.report(kernel.span))?;
        }
        if !inline::callees(&functions[group[0]]).is_empty() {
            recursion::remove(&mut functions, &group, &kernel.program.tables, stack_calls, &mut budget)
                .map_err(|error| error.report(kernel.span))?;
        }
    }
    let mut function = std::mem::take(&mut functions[kernel.entry]);
    function.name.clone_from(&kernel.signature.name);
    let (tables, notes) = (kernel.program.tables, kernel.program.notes);
    Ok(Flat { function, tables, notes, signature: kernel.signature, span: kernel.span }.verified("flatten"))
}

impl Flat {
    fn verified(self, pass: &str) -> Flat {
        if cfg!(debug_assertions)
            && let Err(problem) = verify(&self.function)
        {
            panic!("after `{pass}`, {problem}:\n{}", self.function);
        }
        self
    }

    fn run(mut self, name: &str, pass: impl FnOnce(&mut Function, &Signature)) -> Flat {
        pass(&mut self.function, &self.signature);
        self.verified(name)
    }

    fn tidy(mut self) -> Flat {
        fold::fold(&mut self.function, &self.tables);
        self.verified("fold").run("dead", |function, _| dead::remove_dead_code(function))
    }

    fn simplify(self) -> Flat {
        self.tidy()
            .run("bounds", bounds::use_ranges)
            .run("hoist", |function, _| hoist::hoist_invariants(function))
            .tidy()
    }
}

/// Takes a flat program to the form that `lower` needs: no `Alloc` or `Claim`, and all memory order explicit.
pub fn optimise(flat: Flat, options: PassOptions) -> Result<Flat, Diagnostic> {
    let (span, mut budget) = (flat.span, GROWTH_LIMIT);
    if options.level == Level::Plain {
        return Ok(flat
            .run("allocate", |function, _| allocate::allocate(function))
            .run("order", |function, signature| order::order_memory(function, signature, false))
            .run("dead", |function, _| dead::remove_dead_code(function)));
    }
    let mut flat = flat.simplify().run("allocate", |function, _| allocate::allocate(function)).simplify();
    unroll::unroll(&mut flat.function, &flat.signature, &mut budget).map_err(|error| error.report(span))?;
    lanes::make_lanes(&mut flat.function, &flat.signature, &mut budget).map_err(|error| error.report(span))?;
    Ok(flat
        .verified("lanes")
        .simplify()
        .run("order", |function, signature| order::order_memory(function, signature, true))
        .run("dead", |function, _| dead::remove_dead_code(function))
        .run("fuse_checks", |function, _| fuse_checks::fuse_checks(function))
        .run("strides", strides::make_strides)
        .tidy()
        .run("hoist", |function, _| hoist::hoist_invariants(function)))
}
