//! Counts the head and the tail of a worklist in `i64`, where the source has them in `i32`.
//! `worklists` must know that the tail never falls, and a narrow one could wrap.
//!
//! ```text
//! loop (head, tail): (i32, i32) while head < tail {       the same loop, with
//!     … list[tail as i64] = v; tail += 1 …           =>   (head, tail): (i64, i64)
//! }
//! ```
//!
//! Legal when no step can wrap. The head stays below the tail. The tail takes each step
//! beside a store at its old value, and the check of that store raises long before.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::value::Operation::{Add, Convert, Gt, Lt};
use crate::base::value::ScalarType::{I32, I64};
use crate::base::value::{Check, Signature};
use crate::ir::analysis::{Definitions, Ranges, flows};
use crate::ir::copy::Renaming;
use crate::ir::rewrite::{Rewrite, rewrite};
use crate::ir::{Builder, Function, Inst, InstId, Op, Region, Type, Value};

const GREATEST_STEP: u64 = 1 << 12;
/// In an array with at most this many elements, an index can take a step without wrapping.
const MOST_ELEMENTS: u64 = (1 << 31) - GREATEST_STEP;

/// No array is larger than `memory_bytes`.
pub fn widen_worklists(function: &mut Function, signature: &Signature, memory_bytes: u64) {
    let definitions = Definitions::of(&function.body);
    let is_candidate = |inst: &Inst| head_and_tail(inst, &definitions).is_some();
    if !function.body.any(&is_candidate) {
        return;
    }
    let mut safe_steps: FxHashSet<Value> = FxHashSet::default();
    let mut cursors: FxHashMap<InstId, Vec<Value>> = FxHashMap::default();
    let mut ranges = Ranges::new(&function.types, signature);
    ranges.walk(&function.body, &mut |ranges, inst| {
        for region in &inst.regions {
            safe_steps.extend(steps_beside_stores(region, ranges, memory_bytes));
        }
        safe_steps.extend(step_of_head(inst, &definitions));
        let holds_another = inst.regions.iter().any(|inner| inner.any(&is_candidate));
        if !holds_another && let Some(values) = cursor_values(inst, &definitions, &safe_steps) {
            cursors.insert(inst.id, values);
        }
    });
    rewrite(function, |builder, mut inst| {
        let Some(values) = cursors.get(&inst.id) else {
            return Rewrite::Keep(inst);
        };
        let mut wide = Renaming::default();
        for &value in values {
            wide.insert(value, builder.value(Type::I64));
        }
        for (position, state) in inst.states().collect::<Vec<_>>().into_iter().enumerate() {
            if values.contains(&state.param) {
                inst.set_first_state(position, builder.convert(state.first, I64));
            }
        }
        let results = inst.results.to_vec();
        add_widened(builder, inst, &wide);
        Rewrite::Replace(results)
    });
}

/// Returns the two `i32` variables of a `While` that runs while the first is below the second.
fn head_and_tail(inst: &Inst, definitions: &Definitions) -> Option<[Value; 2]> {
    let while_loop = inst.as_while()?;
    let test = definitions.binary(while_loop.condition())?;
    let operands = match test.op.operation {
        Lt => [test.left, test.right],
        Gt => [test.right, test.left],
        _ => return None,
    };
    let is_state = |value: &Value| while_loop.state_params().contains(value);
    (test.op.ty == I32 && operands.iter().all(is_state)).then_some(operands)
}

/// Returns the body's sum `head + 1`, which is at most the tail.
fn step_of_head(inst: &Inst, definitions: &Definitions) -> Option<Value> {
    let [head, _] = head_and_tail(inst, definitions)?;
    let adds_one = |inner: &&Inst| {
        let sum = inner.as_binary().filter(|it| it.op.operation == Add);
        sum.is_some_and(|it| it.left == head && definitions.constant(it.right) == Some(1))
    };
    let mut body = inst.as_while()?.body().insts.iter();
    body.find(adds_one).map(Inst::result)
}

/// Returns the sums `x + step` of a region that also stores at the index `x`.
fn steps_beside_stores(region: &Region, ranges: &Ranges, memory_bytes: u64) -> Vec<Value> {
    let definitions = &ranges.definitions;
    let stored_at = |inst: &Inst| {
        let store = inst.as_plain_store()?;
        let &[index, length] = definitions.args(store.index()) else {
            return None;
        };
        let is_short = ranges.interval(length).max <= MOST_ELEMENTS.into()
            || memory_bytes / store.access().element.bytes() as u64 <= MOST_ELEMENTS;
        let is_checked = definitions.op(store.index()) == Some(Op::Check(Check::INDEX));
        let (op, narrow) = definitions.unary(index)?;
        (is_short && is_checked && op == Convert(I64).on(I32)).then_some(narrow)
    };
    let mut steps = Vec::new();
    // Nothing that could show a sum that has wrapped may come between it and the store.
    let may_show = |inst: &Inst| !inst.regions.is_empty() || inst.op.is_print();
    for run in region.insts.split(may_show) {
        let indices: Vec<Value> = run.iter().filter_map(stored_at).collect();
        for inst in run {
            if let Some(sum) = inst.as_binary().filter(|it| it.op == Add.on(I32))
                && definitions
                    .constant(sum.right)
                    .is_some_and(|it| it <= GREATEST_STEP)
                && indices.contains(&sum.left)
            {
                steps.push(inst.result());
            }
        }
    }
    steps
}

/// Returns all the values that the head and the tail go through, if they take only safe steps.
fn cursor_values(
    of_loop: &Inst,
    definitions: &Definitions,
    safe_steps: &FxHashSet<Value>,
) -> Option<Vec<Value>> {
    let mut values = head_and_tail(of_loop, definitions)?.to_vec();
    let mut all_flows = Vec::new();
    of_loop.visit(&mut |inst| all_flows.extend(flows(inst)));
    // The loop's first values are converted before it.
    for state in of_loop.states() {
        let is_first = |from: Value, to: Value| from == state.first && to == state.param;
        let position = all_flows.iter().position(|it| is_first(it.from, it.to))?;
        all_flows.swap_remove(position);
    }
    let mut visited = 0;
    while let Some(&value) = values.get(visited) {
        visited += 1;
        let sources = all_flows.iter().filter(|it| it.to == value);
        let mut related: Vec<Value> = sources.map(|it| it.from).collect();
        if related.is_empty() {
            let (moved, step) = definitions.operands_of(value, Add)?;
            definitions
                .constant(step)
                .filter(|_| safe_steps.contains(&value))?;
            related.push(moved);
        }
        related.extend(
            all_flows
                .iter()
                .filter(|it| it.from == value)
                .map(|it| it.to),
        );
        for other in related {
            if !values.contains(&other) {
                values.push(other);
            }
        }
    }
    let inside = of_loop.defined_values();
    values
        .iter()
        .all(|it| inside.contains(it))
        .then_some(values)
}

/// Adds `inst` with the `wide` values in the place of the cursors' own, which become conversions.
fn add_widened(builder: &mut Builder, mut inst: Inst, wide: &Renaming) {
    let is_cursor = |value: &Value| wide.get(*value) != *value;
    for region in &mut inst.regions {
        let insts = builder.reopen(region);
        define_from_wide(builder, &region.params, wide);
        for inner in insts {
            add_widened(builder, inner, wide);
        }
        builder.close_into(region);
        wide.apply(&mut region.params);
        wide.apply(&mut region.yields);
    }
    let gives_cursor = inst.results.iter().any(is_cursor);
    if let Op::Scalar(op) = inst.op {
        let reads_number = op.operation.is_comparison() || matches!(op.operation, Convert(_));
        if gives_cursor || reads_number && inst.args.iter().any(is_cursor) {
            let args = wide.get_all(&inst.args).into_iter();
            let args: Vec<Value> = args.map(|arg| builder.convert(arg, I64)).collect();
            inst.replace_op(Op::Scalar(op.operation.on(I64)), &args);
        }
    } else if inst.op == Op::Select {
        wide.apply(&mut inst.args);
    }
    for (position, state) in inst.states().collect::<Vec<_>>().into_iter().enumerate() {
        inst.set_first_state(position, wide.get(state.first));
    }
    let results = inst.results.clone();
    wide.apply(&mut inst.results);
    builder.push(inst);
    define_from_wide(builder, &results, wide);
}

fn define_from_wide(builder: &mut Builder, values: &[Value], wide: &Renaming) {
    for &value in values.iter().filter(|&&it| wide.get(it) != it) {
        let convert = Op::Scalar(Convert(I32).on(I64));
        let conversion = builder.new_inst(convert, &[wide.get(value)], &[value]);
        builder.push(conversion);
    }
}
