//! Makes a parallel loop sequential if it prints, or holds a collective operation of a cluster. So
//! it does if the iterations of an OpenMP loop share a variable, other than in a reduction.
//!
//! ```text
//! par for i in 0..n { barrier() }    =>    for i in 0..n { barrier() }
//! ```
//!
//! Lines must come in the order of the iterations, and every node must reach its collectives in the
//! same order. Lanes would guarantee neither. The change is always legal, since running in order is
//! one way to run a parallel loop.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::accumulation::{FloatOrder, Reduction};
use super::remarks::Remarks;
use crate::ir::analysis::{Definitions, Root, Roots};
use crate::ir::{ForLoop, Function, Inst, Op, Region, State, Value};

pub fn keep_prints_and_collectives_in_order(function: &mut Function) {
    serialise_loops(&mut function.body);
}

/// Returns whether the region holds a print or a collective, at any depth.
fn serialise_loops(region: &mut Region) -> bool {
    let mut found = false;
    for inst in &mut region.insts {
        let mut found_inside = false;
        for inner in &mut inst.regions {
            found_inside |= serialise_loops(inner);
        }
        if found_inside {
            make_sequential(inst);
        }
        let is_collective = matches!(inst.op, Op::Cluster(op) if op.exchange.is_collective());
        found |= found_inside || is_collective || inst.op.is_print();
    }
    found
}

/// Dead code should have gone, because most of the state that C gives a loop is never read.
pub fn keep_shared_variables_in_order(function: &mut Function, remarks: &mut Remarks) {
    let is_parallel = |inst: &Inst| inst.as_for().is_some_and(|it| it.info().parallel);
    if !function.body.any(&is_parallel) {
        return;
    }
    let definitions = Definitions::of(&function.body);
    let uses = function.body.use_counts();
    let roots = Roots::new(function);
    // A variable of C that a parallel loop shares is an array of one element, with a note that
    // names it.
    let mut variables: FxHashSet<Root> = FxHashSet::default();
    function.body.visit(&mut |inst| {
        let is_one = |&dimension| definitions.constant(dimension) == Some(1);
        let alloc = inst.as_alloc().filter(|_| inst.origin.note.is_some());
        let variable = alloc.filter(|it| it.dimensions().iter().all(is_one));
        variables.extend(variable.map(|it| Root::Fresh(it.base())));
    });
    let stores_to_variable = |of_loop: &Inst| {
        let is_shared = |root: &Root| {
            let makes_it = |inst: &Inst| inst.fresh_base().map(Root::Fresh) == Some(*root);
            variables.contains(root) && !of_loop.any(&makes_it)
        };
        of_loop.any(&|inst| {
            let store = inst.as_plain_store();
            store.is_some_and(|store| roots.of(store.base()).iter().any(is_shared))
        })
    };
    function.body.visit_mut(&mut |inst| {
        let Some(for_loop) = inst.as_for().filter(|it| it.info().parallel) else {
            return;
        };
        let has_other_state = !for_loop
            .states()
            .all(|it| is_reduction(it, for_loop, &definitions, &uses));
        if has_other_state || stores_to_variable(inst) {
            let span = inst.origin.span;
            let name = remarks.loop_name(span);
            let message = format!("{name} is sequential: its iterations have a variable in common");
            remarks.held_back(span, message);
            make_sequential(inst);
        }
    });
}

/// With `collapse`, a loop only hands its state to the loop inside it, which has the steps.
fn is_reduction(
    state: State,
    for_loop: ForLoop,
    definitions: &Definitions,
    uses: &SecondaryMap<Value, u32>,
) -> bool {
    let is_reduced_by = |inner: ForLoop| {
        let mut inner_states = inner.states().zip(inner.final_state());
        inner_states.any(|(it, &result)| {
            let is_handed_on = it.first == state.param && result == state.next;
            is_handed_on && is_reduction(it, inner, definitions, uses)
        })
    };
    let mut inner_loops = for_loop.body().insts.iter().filter_map(Inst::as_for);
    let has_no_other_use = uses[state.param] == 1 && uses[state.next] == 1;
    Reduction::of(state, 0, definitions, uses, FloatOrder::WhereMarked).is_some()
        || has_no_other_use && inner_loops.any(is_reduced_by)
}

fn make_sequential(inst: &mut Inst) {
    if let Op::For(info) = &mut inst.op
        && info.parallel
    {
        info.parallel = false;
        info.copies = None;
    }
}
