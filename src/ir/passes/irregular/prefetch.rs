//! Streams that advance under a condition, as the two inputs of a merge do.
//!
//! ```text
//! x = load a, i                  x = prefetch load(a, i), i
//! y = load b, j             =>   y = prefetch load(b, j), j
//! i' = i + (x <= y)              advance i, x <= y
//! j' = j + (x > y)               advance j, x > y
//! ```
//!
//! The next positions of a cursor are known, though not when it will reach them. So the elements
//! there are loaded ahead, and wait in a buffer. So do tests such as `i < n`. The recurrence from
//! one comparison to the next then has no load on it.
//!
//! Legal in a header that runs ahead, for arrays that the loop does not write.

use rustc_hash::{FxHashMap, FxHashSet};

use super::cursors::Cursor;
use crate::ir::analysis::{Definitions, Slice};
use crate::ir::copy::Renaming;
use crate::ir::{Builder, Inst, Op, Value};

/// How many positions are loaded ahead of a cursor. At a few cycles each, they cover a cache miss.
/// A run of the loop takes twice as many cycles to fill the buffer and to empty it.
pub const PREFETCH_DISTANCE: u32 = 12;

/// What a value of the header changes with. A value without an entry does not change.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    /// It is the cursor with this number, or arithmetic on that alone.
    Position(usize),
    /// It is loaded from such a position. What follows the load stays in the loop, so that the test
    /// can wait for the load itself.
    Element(usize),
    Other,
}

type Sources = FxHashMap<Value, Source>;

/// Prefetches what the cursors of a loop need in order to decide on their moves, if that includes a
/// load. `is_read_only` tests an array's base.
pub fn prefetch_at_cursors(
    builder: &mut Builder,
    of_loop: &mut Inst,
    definitions: &mut Definitions,
    is_read_only: impl Fn(Value) -> bool,
) {
    of_loop.visit(&mut |inst| definitions.record(inst));
    let while_loop = of_loop.as_while().expect("a while loop");
    let tested = while_loop.tested_states().into_iter();
    let cursors: Vec<Cursor> = tested
        .filter_map(|it| Cursor::of(it, definitions))
        .collect();
    let mut code = while_loop.header().insts.clone();
    let conditions: Vec<Value> = builder.append_to(&mut code, |builder| {
        let conditions = cursors
            .iter()
            .map(|it| it.add_condition(builder, definitions));
        conditions.collect()
    });

    let mut sources: Sources = of_loop
        .states()
        .map(|it| (it.param, Source::Other))
        .collect();
    for (number, cursor) in cursors.iter().enumerate() {
        sources.insert(cursor.param, Source::Position(number));
    }
    for inst in &code {
        let may_run_early = match inst.as_access() {
            Some(load) => is_read_only(load.base()),
            None => definitions.is_pure(inst),
        };
        let source = source_of(inst, may_run_early, &sources);
        sources.extend(source.map(|source| (inst.result(), source)));
    }
    let wanted = inputs_of_decisions(&code, &conditions, &sources);
    if !wanted
        .iter()
        .any(|it| matches!(sources.get(it), Some(Source::Element(_))))
    {
        return;
    }

    let [header, body] = of_loop.header_and_body_mut();
    builder.reopen(header);
    let mut renaming = Renaming::default();
    for mut inst in code {
        let result = inst.result();
        let cursor = cursor_number(result, &sources).map(|number| &cursors[number]);
        if cursor.is_none() {
            renaming.apply(&mut inst.args);
        }
        builder.origin = inst.origin;
        builder.push(inst);
        if let Some(cursor) = cursor.filter(|_| wanted.contains(&result)) {
            let op = Op::Prefetch { step: cursor.step };
            let prefetched = builder.simple(op, &[result, cursor.param], builder.types[result]);
            renaming.insert(result, prefetched);
        }
    }
    for (cursor, &condition) in cursors.iter().zip(&conditions) {
        let args = [cursor.param, renaming.get(condition)];
        builder.add(Op::Advance, &args, &[], Vec::new());
    }
    builder.close_into(header);
    renaming.apply(&mut header.yields);
    renaming.apply_in(body);
}

fn source_of(inst: &Inst, may_run_early: bool, sources: &Sources) -> Option<Source> {
    let is_load = inst.as_access().is_some();
    let changing: Vec<Source> = inst
        .args
        .iter()
        .filter_map(|arg| sources.get(arg))
        .copied()
        .collect();
    match changing.first() {
        _ if !may_run_early => Some(Source::Other),
        None if !is_load => None,
        Some(&Source::Position(number)) if changing.iter().all(|&it| it == changing[0]) => {
            Some(if is_load {
                Source::Element(number)
            } else {
                Source::Position(number)
            })
        }
        _ => Some(Source::Other),
    }
}

/// Returns the number of the one cursor that `value` changes with, if there is one.
fn cursor_number(value: Value, sources: &Sources) -> Option<usize> {
    match *sources.get(&value)? {
        Source::Position(number) | Source::Element(number) => Some(number),
        Source::Other => None,
    }
}

/// Returns the operands of the code that computes `conditions` and cannot be prefetched itself.
fn inputs_of_decisions(code: &[Inst], conditions: &[Value], sources: &Sources) -> FxHashSet<Value> {
    let slice = Slice::of(code.iter(), conditions);
    let mut inputs = FxHashSet::default();
    for inst in code {
        if slice.contains(inst) && cursor_number(inst.result(), sources).is_none() {
            inputs.extend(&inst.args);
        }
    }
    inputs
}
