//! Runs blocks as one loop.
//!
//! A *point* is a block that control can reach in more than one way, or by a return. The loop's state is the
//! number of the next point, the point to return to, the stack's depth, and slots for the values that a point
//! needs. Slots and stacks are shared by type: the n-th `i64` of every point goes in the same one.

use cranelift_entity::SecondaryMap;

use super::blocks::{Block, Blocks, Exit};
use crate::base::value::{Check, Operation, ScalarType};
use crate::ir::passes::allocate::{add_storage, add_store};
use crate::ir::passes::counting::{region, shifted};
use crate::ir::walk::{Renaming, renamed};
use crate::ir::{Access, AccessKind, Builder, Function, Op, Storage, Type, Value};

/// The point after the outermost call.
const FINISHED: i64 = 0;
/// The next point, the point to return to, and the depth.
const REGISTERS: usize = 3;

/// Places by type.
#[derive(Default)]
struct Slots(Vec<Type>);

impl Slots {
    /// A different place for each of `types`. Lists that start alike get the same places for that start.
    fn assign(&mut self, types: &[Type]) -> Vec<usize> {
        let mut taken: Vec<usize> = Vec::new();
        for &ty in types {
            let free = (0..self.0.len()).find(|slot| self.0[*slot] == ty && !taken.contains(slot));
            taken.push(free.unwrap_or_else(|| {
                self.0.push(ty);
                self.0.len() - 1
            }));
        }
        taken
    }
}

struct Machine<'a> {
    blocks: &'a cranelift_entity::PrimaryMap<Block, super::blocks::BlockData>,
    needs: &'a SecondaryMap<Block, std::collections::BTreeSet<Value>>,
    /// Each point's number is one more than its position.
    points: Vec<Block>,
    is_return_point: SecondaryMap<Block, bool>,
    slots: Slots,
    frame: Slots,
    stacks: Vec<Value>,
    stack_calls: Value,
}

/// The point to return to, and the depth.
#[derive(Clone, Copy)]
struct Caller {
    point: Value,
    depth: Value,
}

pub fn build(cut: Blocks, stack_calls: u32) -> Function {
    let Blocks {
        name,
        mut builder,
        blocks,
        start,
        results,
        needs,
    } = cut;
    let (slots, frame, limit) = (
        Slots::default(),
        Slots::default(),
        builder.index(stack_calls.into()),
    );
    let (points, is_return_point, stacks) = (Vec::new(), SecondaryMap::new(), Vec::new());
    let mut machine = Machine {
        blocks: &blocks,
        needs: &needs,
        points,
        is_return_point,
        slots,
        frame,
        stacks,
        stack_calls: limit,
    };
    machine.find_points(start.0);
    let result_slots = machine.slots.assign(&results);
    for point in machine.points.clone() {
        machine
            .slots
            .assign(&builder.types_of(&machine.inputs(point)));
        if machine.is_return_point[point] {
            machine
                .frame
                .assign(&[vec![Type::I64], builder.types_of(&machine.saved(point))].concat());
        }
    }
    for ty in machine.frame.0.clone() {
        let storage = Storage {
            element: element(ty),
            capacity: Some(stack_calls.into()),
            stack: true,
        };
        machine.stacks.push(add_storage(&mut builder, storage).0);
    }

    let (finished, origin) = (builder.index(FINISHED), builder.origin);
    let outermost = Caller {
        point: finished,
        depth: builder.index(0),
    };
    let first = machine.go_to(&mut builder, start.0, outermost, &start.1);
    let state = builder.values_like(&first);
    builder.open(state.clone());
    let go_on = builder.compute(Operation::Ne, &[state[0], finished]);
    let header = builder.close(
        [go_on]
            .into_iter()
            .chain(result_slots.iter().map(|slot| state[REGISTERS + slot]))
            .collect(),
    );
    let body = region(&mut builder, |builder| {
        machine.dispatch(builder, 0..machine.points.len(), &state)
    });
    builder.origin = origin;
    let yields = builder
        .add(Op::While, &first, &results, vec![header, body])
        .to_vec();
    Function {
        name,
        body: builder.close(yields),
        types: builder.types,
    }
}

fn element(ty: Type) -> ScalarType {
    if let Type::Scalar(ty) = ty {
        ty
    } else {
        ScalarType::U64
    }
}

/// The state in which control goes to the point `number` with `values`.
fn state(
    builder: &mut Builder,
    slots: &Slots,
    number: Value,
    caller: Caller,
    values: &[Value],
) -> Vec<Value> {
    let mut filled: Vec<Value> = slots
        .0
        .iter()
        .map(|&ty| builder.simple(Op::Const(0), &[], ty))
        .collect();
    let places = Slots(slots.0.clone()).assign(&builder.types_of(values));
    places
        .into_iter()
        .zip(values)
        .for_each(|(slot, &value)| filled[slot] = value);
    [vec![number, caller.point, caller.depth], filled].concat()
}

impl Machine<'_> {
    fn find_points(&mut self, start: Block) {
        let mut ways: SecondaryMap<Block, u32> = SecondaryMap::new();
        // Each way in, and for how many it counts: two makes a point.
        let mut arrivals = vec![(start, 2)];
        while let Some((block, weight)) = arrivals.pop() {
            if ways[block] == 0 {
                match self.blocks[block].exit {
                    Exit::Jump(target, _) => arrivals.push((target, 1)),
                    Exit::Branch(_, arms) => arrivals.extend(arms.map(|arm| (arm, 1))),
                    Exit::Call { callee, then, .. } => {
                        arrivals.extend([(then, 2), (callee, 1)]);
                        self.is_return_point[then] = true;
                    }
                    Exit::Return(_) => {}
                }
            }
            ways[block] += weight;
        }
        self.points = self
            .blocks
            .keys()
            .filter(|&block| ways[block] >= 2)
            .collect();
    }

    fn saved(&self, point: Block) -> Vec<Value> {
        self.needs[point].iter().copied().collect()
    }

    /// What reaches a point in slots.
    fn inputs(&self, point: Block) -> Vec<Value> {
        let passed = if self.is_return_point[point] {
            Vec::new()
        } else {
            self.saved(point)
        };
        [self.blocks[point].params.clone(), passed].concat()
    }

    fn number(&self, builder: &mut Builder, point: Block) -> Value {
        builder.index(
            self.points
                .iter()
                .position(|&other| other == point)
                .map_or(FINISHED, |position| position as i64 + 1),
        )
    }

    fn go_to(
        &self,
        builder: &mut Builder,
        point: Block,
        caller: Caller,
        inputs: &[Value],
    ) -> Vec<Value> {
        let number = self.number(builder, point);
        state(builder, &self.slots, number, caller, inputs)
    }

    /// Chooses among some points by halving, and gives the next state.
    fn dispatch(
        &self,
        builder: &mut Builder,
        among: std::ops::Range<usize>,
        state: &[Value],
    ) -> Vec<Value> {
        if among.len() > 1 {
            let middle = among.start + among.len() / 2;
            let last_of_first_half = builder.index(middle as i64);
            let is_early = builder.compute(Operation::Le, &[state[0], last_of_first_half]);
            let [early, late] = [among.start..middle, middle..among.end]
                .map(|half| region(builder, |builder| self.dispatch(builder, half, state)));
            return builder.branch(is_early, early, late).to_vec();
        }
        let (point, mut caller) = (
            self.points[among.start],
            Caller {
                point: state[1],
                depth: state[2],
            },
        );
        let inputs = self.inputs(point);
        let places = Slots(self.slots.0.clone()).assign(&builder.types_of(&inputs));
        let mut renaming: Renaming = inputs
            .into_iter()
            .zip(places)
            .map(|(value, slot)| (value, state[REGISTERS + slot]))
            .collect();
        if self.is_return_point[point] {
            let (saved, depth) = (self.saved(point), shifted(builder, caller.depth, -1));
            let frame = self.frame_of(&saved, &builder.types);
            let load = |(stack, ty): (Value, Type)| {
                builder.simple(
                    Op::Access(Access::plain(AccessKind::Load, element(ty))),
                    &[stack, depth],
                    ty,
                )
            };
            let loaded: Vec<Value> = frame.into_iter().map(load).collect();
            caller = Caller {
                point: loaded[0],
                depth,
            };
            renaming.extend(saved.into_iter().zip(loaded[1..].iter().copied()));
        }
        self.run(builder, point, caller, renaming)
    }

    /// The stacks that hold the point to return to, and then `saved`.
    fn frame_of(
        &self,
        saved: &[Value],
        types: &cranelift_entity::PrimaryMap<Value, Type>,
    ) -> Vec<(Value, Type)> {
        let types: Vec<Type> = [Type::I64]
            .into_iter()
            .chain(saved.iter().map(|&value| types[value]))
            .collect();
        Slots(self.frame.0.clone())
            .assign(&types)
            .into_iter()
            .map(|slot| self.stacks[slot])
            .zip(types)
            .collect()
    }

    /// Adds a block and those that only it leads to, and gives the next state.
    fn run(
        &self,
        builder: &mut Builder,
        block: Block,
        mut caller: Caller,
        mut renaming: Renaming,
    ) -> Vec<Value> {
        for inst in &self.blocks[block].insts {
            let copy = builder.copy(inst, &mut renaming, None);
            builder.push(copy);
        }
        let current = |values: &[Value]| {
            values
                .iter()
                .map(|&value| renamed(&renaming, value))
                .collect::<Vec<Value>>()
        };
        let (target, args) = match &self.blocks[block].exit {
            Exit::Return(values) => {
                return state(builder, &self.slots, caller.point, caller, &current(values));
            }
            Exit::Branch(condition, arms) => {
                let [then, otherwise] = arms.map(|arm| {
                    region(builder, |builder| {
                        self.run(builder, arm, caller, renaming.clone())
                    })
                });
                return builder
                    .branch(renamed(&renaming, *condition), then, otherwise)
                    .to_vec();
            }
            Exit::Jump(target, args) => (*target, current(args)),
            Exit::Call {
                callee,
                args,
                then,
                origin,
            } => {
                builder.origin = *origin;
                let (saved, depth) = (
                    self.saved(*then),
                    builder.check(Check::STACK, caller.depth, self.stack_calls),
                );
                let values = [caller.point].into_iter().chain(current(&saved));
                for ((stack, ty), value) in self
                    .frame_of(&saved, &builder.types)
                    .into_iter()
                    .zip(values)
                {
                    add_store(builder, element(ty), [stack, depth, value]);
                }
                caller = Caller {
                    point: self.number(builder, *then),
                    depth: shifted(builder, depth, 1),
                };
                (*callee, current(args))
            }
        };
        if self.points.contains(&target) {
            return self.go_to(
                builder,
                target,
                caller,
                &[args, current(&self.saved(target))].concat(),
            );
        }
        renaming.extend(self.blocks[target].params.iter().copied().zip(args));
        self.run(builder, target, caller, renaming)
    }
}
