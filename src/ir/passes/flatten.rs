//! Makes one function of a whole kernel, since the fabric has no calls: it inlines every call, and
//! turns recursion into loops.

use super::limits::{GrowthBudget, TooLarge};
use super::{inline, recursion, serialise};
use crate::base::source::{Diagnostic, SourceLoop, SourceLoops};
use crate::ir::call_chains::CallChains;
use crate::ir::{Flat, Func, Kernel, Program, Region};

/// Flattens a kernel. Each recursion gets a stack with space for `stack_calls` calls.
pub fn flatten(kernel: Kernel, stack_calls: u32) -> Result<Flat, Diagnostic> {
    let Kernel {
        mut program,
        entry,
        signature,
        span,
    } = kernel;
    let call_chains =
        remove_calls(&mut program, entry, stack_calls).map_err(|error| error.diagnostic(span))?;
    let mut function = std::mem::take(&mut program.functions[entry]);
    serialise::keep_prints_and_collectives_in_order(&mut function);
    function.name.clone_from(&signature.name);
    note_parents(&function.body, None, &mut program.loops);
    Ok(Flat {
        function,
        tables: program.tables,
        notes: program.notes,
        call_chains: call_chains.into(),
        loops: program.loops,
        signature,
        span,
    })
}

/// Records how the source nests its loops, before any pass changes that.
fn note_parents(region: &Region, parent: Option<SourceLoop>, loops: &mut SourceLoops) {
    for inst in &region.insts {
        let source_loop = inst.origin.source_loop.filter(|_| inst.op.is_loop());
        if let Some(source_loop) = source_loop {
            loops[source_loop].add_parent(parent);
        }
        for inner in &inst.regions {
            note_parents(inner, source_loop.or(parent), loops);
        }
    }
}

/// Works from the leaves of the call graph up, so that a function is free of calls by the time that
/// it is inlined.
fn remove_calls(
    program: &mut Program,
    entry: Func,
    stack_calls: u32,
) -> Result<CallChains, TooLarge> {
    let mut chains = CallChains::default();
    let mut budget = GrowthBudget::full();
    for group in inline::call_groups(&program.functions, entry) {
        for &member in &group {
            inline::inline_calls(
                &mut program.functions,
                member,
                &group,
                &mut budget,
                &mut chains,
            )?;
        }
        // Only calls within the group are left. If one member has any, all have.
        let is_recursive = !inline::callees(&program.functions[group[0]]).is_empty();
        if is_recursive {
            recursion::remove(program, &group, stack_calls, &mut budget)?;
        }
    }
    Ok(chains)
}
