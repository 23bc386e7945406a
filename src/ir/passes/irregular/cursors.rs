//! Recognises a *cursor*: a state variable that either stays or moves by a fixed step.
//!
//! ```text
//! i' = select(x <= y, i + 1, i)             moves by 1 if x <= y
//! j' = j - select(p, 0, select(q, 2, 0))    moves by -2 if !p && q
//! ```

use crate::base::value::Operation::{Add, And, Convert, Not, Or, Sub};
use crate::base::value::ScalarType;
use crate::ir::analysis::Definitions;
use crate::ir::{Builder, Op, State, Value};

/// Expressions share their parts, so a walk through them without these bounds could take for ever.
const MOST_CHOICES: u32 = 16;
const MOST_NEGATED_LEVELS: u32 = 3;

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
    pub param: Value,
    pub step: i64,
    movement: Movement,
}

impl Cursor {
    pub fn of(state: State, definitions: &Definitions) -> Option<Cursor> {
        let mut matcher = Matcher {
            definitions,
            param: state.param,
            step: None,
            choices_left: MOST_CHOICES,
        };
        let movement = matcher.position(state.next)?;
        let step = matcher.step?;
        matches!(movement, Movement::Either { .. }).then_some(Cursor {
            param: state.param,
            step,
            movement,
        })
    }

    /// Adds the `bool` that says whether the cursor moves.
    pub fn add_condition(&self, builder: &mut Builder, definitions: &Definitions) -> Value {
        self.movement.add_condition(builder, definitions)
    }
}

struct Matcher<'a> {
    definitions: &'a Definitions,
    param: Value,
    /// The one step that has been seen so far.
    step: Option<i64>,
    choices_left: u32,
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
        self.choices_left = self.choices_left.checked_sub(1)?;
        Some(Movement::Either {
            condition,
            if_true: Box::new(arm(self, if_true)?),
            if_false: Box::new(arm(self, if_false)?),
        })
    }
}

impl Movement {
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
            return add_negation(builder, definitions, *condition, MOST_NEGATED_LEVELS);
        }
        let if_true = if_true.add_condition(builder, definitions);
        let if_false = if_false.add_condition(builder, definitions);
        builder.select(*condition, if_true, if_false)
    }
}

/// Adds `!condition`. By De Morgan's laws the negation goes to the comparisons, where folding can
/// absorb it, so that it adds no cycle to the recurrence.
fn add_negation(
    builder: &mut Builder,
    definitions: &Definitions,
    condition: Value,
    levels: u32,
) -> Value {
    if levels == 0 {
        return builder.compute(Not, &[condition]);
    }
    let (op, args) = (definitions.op(condition), definitions.args(condition));
    let mut negate = |value: Value| add_negation(builder, definitions, value, levels - 1);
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
