//! Streams that advance under a condition, as the two inputs of a merge do.
//!
//! ```text
//! x = load a, i                  x = prefetch load(a, i), i
//! y = load b, j             =>   y = prefetch load(b, j), j
//! i' = i + (x <= y)              advance i, x <= y
//! j' = j + (x > y)               advance j, x > y
//! ```
//!
//! A *cursor* is a state variable that either stays or moves by a fixed step. Its next positions are
//! known, though not when it will reach them. So the elements there are loaded ahead, and wait in a
//! buffer. The recurrence from one comparison to the next then has no load on it.
//!
//! Legal in a header that runs ahead, for arrays that the loop does not write.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::value::Operation::{Add, And, Convert, Not, Or, Sub};
use crate::base::value::ScalarType;
use crate::ir::analysis::{Definitions, Slice};
use crate::ir::copy::Renaming;
use crate::ir::{Builder, Inst, Op, State, Value};

/// How many positions are loaded ahead of a cursor. At a few cycles each, they cover a cache miss.
/// A run of the loop takes twice as many cycles to fill the buffer and to empty it.
pub const CURSOR_LEAD: u32 = 12;

/// Whether a cursor moves in an iteration, as a decision tree.
enum Movement {
    Stays,
    Moves,
    Either {
        condition: Value,
        if_true: Box<Movement>,
        if_false: Box<Movement>,
    },
}

pub struct Cursor {
    param: Value,
    step: i64,
    movement: Movement,
}

impl Cursor {
    pub fn of(state: State, definitions: &Definitions) -> Option<Cursor> {
        let mut matcher = Matcher {
            definitions,
            param: state.param,
            step: None,
        };
        let movement = matcher.position(state.next)?;
        let step = matcher.step?;
        matches!(movement, Movement::Either { .. }).then_some(Cursor {
            param: state.param,
            step,
            movement,
        })
    }
}

struct Matcher<'a> {
    definitions: &'a Definitions,
    param: Value,
    /// The one step that has been seen so far.
    step: Option<i64>,
}

impl Matcher<'_> {
    /// Matches a value that the cursor may have in the next iteration.
    fn position(&mut self, value: Value) -> Option<Movement> {
        if value == self.param {
            return Some(Movement::Stays);
        }
        let Some(sum) = self.definitions.binary(value) else {
            return self.choice(value, Matcher::position);
        };
        let ty = sum.op.ty;
        match sum.op.operation {
            _ if !ty.is_integer() => None,
            Add if sum.left == self.param => self.distance(sum.right, ty, 1),
            Add if sum.right == self.param => self.distance(sum.left, ty, 1),
            Sub if sum.left == self.param => self.distance(sum.right, ty, -1),
            _ => None,
        }
    }

    /// Matches an amount that is multiplied by `sign` and added to the cursor.
    fn distance(&mut self, value: Value, ty: ScalarType, sign: i64) -> Option<Movement> {
        if let Some(word) = self.definitions.constant(value) {
            return self.fixed_distance((word as i64).wrapping_mul(sign));
        }
        if let Some((op, condition)) = self.definitions.unary(value)
            && op == Convert(ty).on(ScalarType::Bool)
        {
            return Some(Movement::Either {
                condition,
                if_true: Box::new(self.fixed_distance(sign)?),
                if_false: Box::new(Movement::Stays),
            });
        }
        self.choice(value, |matcher, arm| matcher.distance(arm, ty, sign))
    }

    fn fixed_distance(&mut self, distance: i64) -> Option<Movement> {
        if distance == 0 {
            return Some(Movement::Stays);
        }
        (*self.step.get_or_insert(distance) == distance).then_some(Movement::Moves)
    }

    /// Matches a selection between two values, each of which `arm` matches.
    fn choice(
        &mut self,
        value: Value,
        arm: impl Fn(&mut Self, Value) -> Option<Movement>,
    ) -> Option<Movement> {
        let definitions = self.definitions;
        let (Some(Op::Select), &[condition, if_true, if_false]) =
            (definitions.op(value), definitions.args(value))
        else {
            return None;
        };
        Some(Movement::Either {
            condition,
            if_true: Box::new(arm(self, if_true)?),
            if_false: Box::new(arm(self, if_false)?),
        })
    }
}

impl Movement {
    /// Adds the `bool` that says whether the cursor moves.
    fn add_condition(&self, builder: &mut Builder, definitions: &Definitions) -> Value {
        let Movement::Either {
            condition,
            if_true,
            if_false,
        } = self
        else {
            let moves = matches!(self, Movement::Moves);
            return builder.constant(ScalarType::Bool, moves.into());
        };
        if let (Movement::Stays, Movement::Moves) = (&**if_true, &**if_false) {
            return add_negation(builder, definitions, *condition);
        }
        let if_true = if_true.add_condition(builder, definitions);
        let if_false = if_false.add_condition(builder, definitions);
        builder.select(*condition, if_true, if_false)
    }
}

/// Adds `!condition`. By De Morgan's laws the negation goes to the comparisons, where folding can
/// absorb it, so that it adds no cycle to the recurrence.
fn add_negation(builder: &mut Builder, definitions: &Definitions, condition: Value) -> Value {
    let (op, args) = (definitions.op(condition), definitions.args(condition));
    let mut negate = |value: Value| add_negation(builder, definitions, value);
    match (op, args) {
        (Some(Op::Select), &[choice, if_true, if_false]) => {
            let [if_true, if_false] = [if_true, if_false].map(negate);
            builder.select(choice, if_true, if_false)
        }
        (Some(Op::Scalar(op)), &[left, right]) if matches!(op.operation, And | Or) => {
            let operands = [negate(left), negate(right)];
            builder.compute(if op.operation == And { Or } else { And }, &operands)
        }
        _ => builder.compute(Not, &[condition]),
    }
}

/// Prefetches what the cursors of a loop need in order to decide on their moves, if that includes a
/// load. The loop's header must be ready to run ahead. `is_read_only` tests an array's base.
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

    let mut header = while_loop.header().insts.clone();
    let mut moves = Vec::new();
    builder.append_to(&mut header, |builder| {
        for cursor in &cursors {
            moves.push(cursor.movement.add_condition(builder, definitions));
        }
    });
    let owners = Owners::of(of_loop, &header, &cursors, definitions, is_read_only);
    let prefetched = owners.frontier(&header, &Slice::of(header.iter(), &moves));
    let is_prefetched_load =
        |inst: &Inst| inst.as_access().is_some() && prefetched.contains(&inst.result());
    if !header.iter().any(is_prefetched_load) {
        return;
    }

    let [old_header, body] = of_loop.header_and_body_mut();
    let mut renaming = Renaming::default();
    builder.reopen(old_header);
    for mut inst in header {
        let result = inst.result();
        let owner = owners.cursor_of.get(&result);
        if owner.is_none() {
            renaming.apply(&mut inst.args);
        }
        builder.origin = inst.origin;
        builder.push(inst);
        if let Some(cursor) = owner.filter(|_| prefetched.contains(&result)) {
            let op = Op::Prefetch { step: cursor.step };
            let ahead = builder.simple(op, &[result, cursor.param], builder.types[result]);
            renaming.insert(result, ahead);
        }
    }
    for (cursor, &condition) in cursors.iter().zip(&moves) {
        let args = [cursor.param, renaming.get(condition)];
        builder.add(Op::Advance, &args, &[], Vec::new());
    }
    builder.close_into(old_header);
    renaming.apply(&mut old_header.yields);
    renaming.apply_in(body);
}

/// The values of a header that depend on one cursor, and on nothing else that changes.
struct Owners<'a> {
    cursor_of: FxHashMap<Value, &'a Cursor>,
}

impl<'a> Owners<'a> {
    fn of(
        of_loop: &Inst,
        header: &[Inst],
        cursors: &'a [Cursor],
        definitions: &Definitions,
        is_read_only: impl Fn(Value) -> bool,
    ) -> Owners<'a> {
        let mut cursor_of: FxHashMap<Value, &Cursor> = FxHashMap::default();
        cursor_of.extend(cursors.iter().map(|cursor| (cursor.param, cursor)));
        let mut varying: FxHashSet<Value> = of_loop.states().map(|state| state.param).collect();
        // What follows a load is left in the loop, so that the test can wait for the load itself.
        let mut loaded: FxHashSet<Value> = FxHashSet::default();
        for inst in header {
            let load = inst.as_access();
            let may_move = load.map_or(definitions.is_pure(inst), |it| is_read_only(it.base()));
            let mut operands = inst.args.iter().filter(|&arg| varying.contains(arg));
            let owner_of = |arg: &Value| cursor_of.get(arg).filter(|_| !loaded.contains(arg));
            let owner = operands.clone().next().and_then(owner_of).copied();
            let is_invariant = may_move && load.is_none() && operands.clone().next().is_none();
            if let Some(owner) = owner
                && may_move
                && operands.all(|arg| owner_of(arg).is_some_and(|it| it.param == owner.param))
            {
                cursor_of.insert(inst.result(), owner);
            }
            if !is_invariant {
                varying.insert(inst.result());
            }
            loaded.extend(load.map(|it| it.loaded()));
        }
        Owners { cursor_of }
    }

    /// Returns the owned values that the other instructions of `slice` use.
    fn frontier(&self, header: &[Inst], slice: &Slice) -> FxHashSet<Value> {
        let is_user =
            |inst: &&Inst| slice.contains(inst) && !self.cursor_of.contains_key(&inst.result());
        let is_computed = |value: &Value| {
            self.cursor_of
                .get(value)
                .is_some_and(|it| it.param != *value)
        };
        let used = header.iter().filter(is_user).flat_map(|inst| &inst.args);
        used.copied().filter(is_computed).collect()
    }
}
