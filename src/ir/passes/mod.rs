//! The passes between the elaborator's IR and lowering, and their order.

mod accumulate;
mod allocate;
mod bounds;
mod carry;
mod collectives;
mod costs;
mod counting;
mod dead;
mod fold;
mod fuse_checks;
mod fusion;
mod hoist;
mod if_convert;
mod inline;
mod lanes;
mod order;
mod overlap;
mod reassociate;
mod recursion;
mod reuse;
mod speculate;
mod strength;
mod strides;
mod unroll;
mod updates;

use cranelift_entity::PrimaryMap;

pub use costs::Costs;

use super::analysis::Accesses;
use super::verify::verify;
use super::{Function, Kernel, Note, Table};
use crate::base::source::{Diagnostic, Span};
use crate::base::value::{Array, Signature};

/// How many instructions inlining and unrolling may add. No fabric runs a tenth as many operators.
/// A fuzzer would spend its time on programs that large.
const GROWTH_LIMIT: usize = if cfg!(fuzzing) { 4_000 } else { 400_000 };

/// How large a program may be once it is simplified: four times the PEs and 32 times the ports of `large`.
const MOST_INSTRUCTIONS: usize = 1 << 16;
const MOST_TOUCHES: usize = 1 << 13;

/// Each takes a round over the whole function.
const MOST_FUSIONS: usize = 64;

/// Which limit a program has passed.
enum TooLarge {
    Growth,
    Instructions,
    Touches,
}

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
    pub fast_math: bool,
    /// How many copies of a loop's body may be laid out unasked. With 0, short loops are not unrolled either.
    pub most_copies: u32,
    pub costs: Costs,
}

/// A whole program as one function with no calls.
#[derive(Clone, Debug)]
pub struct Flat {
    pub function: Function,
    pub tables: PrimaryMap<Table, Array>,
    pub notes: PrimaryMap<Note, String>,
    pub signature: Signature,
    pub span: Span,
    /// The least `PassOptions::most_copies` that would have given the same.
    pub copies_added: u32,
}

impl TooLarge {
    fn spend(budget: &mut usize, instructions: usize) -> Result<(), TooLarge> {
        *budget = budget.checked_sub(instructions).ok_or(TooLarge::Growth)?;
        Ok(())
    }

    fn report(self, entry: Span) -> Diagnostic {
        let (limit, what) = match self {
            TooLarge::Growth => (GROWTH_LIMIT, "operations"),
            TooLarge::Instructions => (MOST_INSTRUCTIONS, "simplified operations"),
            TooLarge::Touches => (MOST_TOUCHES, "memory accesses"),
        };
        Diagnostic::error("too-large", "this program is too large to lay out")
            .label(entry, format!("grows past {limit} {what} once its calls and unrolled loops are expanded"))
            .help("every call gets its own copy of the function, so call it from a loop, or unroll less")
    }
}

/// Inlines every call, and turns recursion into loops with stacks of `stack_calls` calls.
pub fn flatten(kernel: Kernel, stack_calls: u32) -> Result<Flat, Diagnostic> {
    let (mut functions, mut budget) = (kernel.program.functions, GROWTH_LIMIT);
    for group in inline::groups(&functions, kernel.entry) {
        for &function in &group {
            inline::inline(&mut functions, function, &group, &mut budget)
                .map_err(|error| error.report(kernel.span))?;
        }
        if !inline::callees(&functions[group[0]]).is_empty() {
            recursion::remove(
                &mut functions,
                &group,
                &kernel.program.tables,
                stack_calls,
                &mut budget,
            )
            .map_err(|error| error.report(kernel.span))?;
        }
    }
    let mut function = std::mem::take(&mut functions[kernel.entry]);
    collectives::keep_collectives_in_order(&mut function);
    function.name.clone_from(&kernel.signature.name);
    let (tables, notes) = (kernel.program.tables, kernel.program.notes);
    Ok(Flat {
        function,
        tables,
        notes,
        signature: kernel.signature,
        span: kernel.span,
        copies_added: 0,
    }
    .verified("flatten"))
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

    /// Refuses early what no fabric could run, since many passes are to come and ordering compares every two accesses.
    fn within_limits(self) -> Result<Flat, TooLarge> {
        let body = &self.function.body;
        match (
            body.size(),
            body.insts.iter().map(Accesses::count).sum::<usize>(),
        ) {
            (size, _) if size > MOST_INSTRUCTIONS => Err(TooLarge::Instructions),
            (_, touches) if touches > MOST_TOUCHES => Err(TooLarge::Touches),
            _ => Ok(self),
        }
    }

    fn tidy(self) -> Flat {
        self.tidy_from(0)
    }

    /// Runs a pass, and simplifies only what that adds.
    fn extend(self, name: &str, pass: impl FnOnce(&mut Function, &Signature)) -> Flat {
        let settled = self.function.types.len();
        self.run(name, pass)
            .run("hoist", |function, _| hoist::hoist_invariants(function))
            .tidy_from(settled)
    }

    fn tidy_from(mut self, settled: usize) -> Flat {
        fold::fold(&mut self.function, &self.tables, settled);
        self.verified("fold")
            .run("dead", |function, _| dead::remove_dead_code(function))
    }

    fn regroup(self, options: PassOptions) -> Flat {
        self.run("dead", |function, _| dead::remove_dead_code(function))
            .run("reassociate", |function, _| {
                reassociate::reassociate(function, options.costs, options.fast_math)
            })
            .tidy()
    }

    fn order(self, precise: bool) -> Flat {
        self.run("order", |function, signature| {
            order::order_memory(function, signature, precise)
        })
        .run("dead", |function, _| dead::remove_dead_code(function))
    }

    fn simplify(self) -> Flat {
        self.tidy().sharpen()
    }

    fn sharpen(self) -> Flat {
        self.run("bounds", bounds::use_ranges)
            .run("hoist", |function, _| hoist::hoist_invariants(function))
            .tidy()
    }
}

/// Takes a flat program to the form that `lower` needs: no `Alloc` or `Claim`, and all memory order explicit.
pub fn optimise(flat: Flat, options: PassOptions) -> Result<Flat, Diagnostic> {
    let span = flat.span;
    let optimised = match options.level {
        Level::Plain => flat
            .run("allocate", |function, _| allocate::allocate(function))
            .within_limits()
            .map(|flat| flat.order(false)),
        Level::Size | Level::Speed => run_all(flat, options),
    };
    optimised.map_err(|error| error.report(span))
}

fn run_all(flat: Flat, options: PassOptions) -> Result<Flat, TooLarge> {
    let (is_for_speed, mut budget) = (options.level == Level::Speed, GROWTH_LIMIT);
    let convert_branches = |function: &mut Function, _: &Signature| {
        if_convert::convert_branches(function, options.costs)
    };

    let mut flat = flat
        .tidy()
        .within_limits()?
        .sharpen()
        .run("if_convert", convert_branches)
        .simplify();
    for _ in 0..MOST_FUSIONS {
        if !fusion::fuse_loops(&mut flat.function) {
            break;
        }
        flat = flat.verified("fusion").tidy();
    }
    flat = flat
        .run("allocate", |function, _| allocate::allocate(function))
        .simplify();
    unroll::unroll(&mut flat.function, &flat.signature, &mut budget)?;
    flat = flat.verified("unroll").tidy().within_limits()?.sharpen();
    while is_for_speed
        && options.most_copies > 0
        && unroll::plan_short_loops(&mut flat.function, &flat.signature)
    {
        flat.copies_added = 1;
        unroll::unroll(&mut flat.function, &flat.signature, &mut budget)?;
        flat = flat.verified("unroll").tidy().within_limits()?.sharpen();
    }

    flat = flat
        .run("reuse", reuse::reuse_loads)
        .run("if_convert", convert_branches)
        .tidy()
        .run("carry", |function, signature| {
            carry::carry_elements(function, signature, false)
        })
        .regroup(options)
        .run("updates", updates::merge_updates)
        .run("accumulate", |function, _| {
            accumulate::unconditional_updates(function)
        })
        .regroup(options)
        .run("accumulate", |function, _| {
            accumulate::restart_inner_sums(function, options.fast_math)
        })
        .regroup(options);
    if is_for_speed {
        flat.copies_added = flat.copies_added.max(overlap::plan_overlap(
            &mut flat.function,
            &flat.signature,
            options,
        ));
        unroll::unroll(&mut flat.function, &flat.signature, &mut budget)?;
    }
    lanes::make_lanes(&mut flat.function, &flat.signature, &mut budget)?;
    flat = flat.verified("lanes").tidy().within_limits()?.sharpen();
    if is_for_speed {
        flat = flat
            .run("carry", |function, signature| {
                carry::carry_elements(function, signature, true)
            })
            .simplify();
    }

    let reduce_strength = |function: &mut Function, signature: &Signature| {
        strength::reduce_strength(function, signature, is_for_speed)
    };
    flat = flat
        .run("strength", reduce_strength)
        .tidy()
        .regroup(options);
    if options.fast_math {
        flat = flat.run("strength", |function, _| {
            strength::fuse_multiplications(function)
        });
    }
    flat = flat.simplify();
    if is_for_speed {
        flat = flat.run("speculate", |function, _| speculate::speculate(function));
    }
    Ok(flat
        .order(true)
        .run("fuse_checks", |function, _| {
            fuse_checks::fuse_checks(function)
        })
        .extend("strides", strides::make_strides)
        .extend("strength", reduce_strength))
}
