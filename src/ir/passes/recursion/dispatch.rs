//! Builds one `While` loop that runs a graph of blocks, as a state machine.
//!
//! A *point* is a block that control can reach in more than one way, or by a return. Each iteration
//! of the loop runs from one point to the next. Every other block has one predecessor, and its code
//! simply follows that block's.
//!
//! The loop's state has three registers: the next point, the point that the current call returns
//! to, and the stack's depth. After those come slots for the values that the next point needs.
//!
//! A call pushes a frame: the caller's own return point, and the values that the caller needs after
//! the call. The continuation pops that frame. Each slot of a frame has an array of its own,
//! indexed by the depth.

use std::collections::BTreeSet;
use std::ops::Range;

use cranelift_entity::SecondaryMap;

use super::blocks::{Block, BlockGraph, Edge, Exit};
use super::slots::Slots;
use crate::base::value::{Check, Operation};
use crate::ir::copy::Renaming;
use crate::ir::{Address, Builder, Function, Op, Storage, Type, Value};

/// The number of the point to which the outermost call returns. The others are numbered from 1.
const FINISHED: i64 = 0;

/// Where the current call returns to, and how many frames are on the stack.
#[derive(Clone, Copy)]
struct Activation {
    return_point: Value,
    depth: Value,
}

/// The loop's state.
struct MachineState {
    point: Value,
    activation: Activation,
    slots: Vec<Value>,
}

impl MachineState {
    fn from_values(values: &[Value]) -> MachineState {
        let &[point, return_point, depth, ref slots @ ..] = values else {
            unreachable!("the state begins with three registers");
        };
        MachineState {
            point,
            activation: Activation {
                return_point,
                depth,
            },
            slots: slots.to_vec(),
        }
    }

    fn into_values(self) -> Vec<Value> {
        let registers = vec![
            self.point,
            self.activation.return_point,
            self.activation.depth,
        ];
        [registers, self.slots].concat()
    }
}

/// Finishes the function that `cut` has begun. Its stack holds `stack_calls` frames.
pub fn build_loop(mut builder: Builder, graph: &BlockGraph, stack_calls: u32) -> Function {
    let machine = Machine::new(&mut builder, graph, stack_calls);
    let origin = builder.origin;
    let finished = builder.index(FINISHED);
    let outermost = Activation {
        return_point: finished,
        depth: builder.index(0),
    };
    let first_state = machine.go_to(
        &mut builder,
        graph.entry.target,
        outermost,
        &graph.entry.args,
    );

    let params = builder.values_like(&first_state);
    let state = MachineState::from_values(&params);
    builder.open(params);
    let mut header_yields = vec![builder.compute(Operation::Ne, &[state.point, finished])];
    for slot in machine.state_slots.assign(&graph.result_types) {
        header_yields.push(state.slots[slot]);
    }
    let header = builder.close(header_yields);
    let body = builder.region(|builder| machine.dispatch(builder, 0..machine.points.len(), &state));

    builder.origin = origin;
    let results = builder.add(
        Op::WHILE,
        &first_state,
        &graph.result_types,
        vec![header, body],
    );
    let function_body = builder.close(results.to_vec());
    builder.finish(graph.name.clone(), function_body)
}

struct Machine<'a> {
    graph: &'a BlockGraph,
    live_in: SecondaryMap<Block, BTreeSet<Value>>,
    /// The number of a point is one more than its position here.
    points: Vec<Block>,
    /// The points that a call returns to.
    is_continuation: SecondaryMap<Block, bool>,
    state_slots: Slots,
    frame_slots: Slots,
    /// The base of the array for each of the `frame_slots`.
    stacks: Vec<Value>,
    stack_limit: Value,
}

/// Planning the points, the slots and the stacks.
impl<'a> Machine<'a> {
    fn new(builder: &mut Builder, graph: &'a BlockGraph, stack_calls: u32) -> Machine<'a> {
        let mut machine = Machine {
            graph,
            live_in: graph.live_in(),
            points: Vec::new(),
            is_continuation: SecondaryMap::new(),
            state_slots: Slots::default(),
            frame_slots: Slots::default(),
            stacks: Vec::new(),
            stack_limit: builder.index(stack_calls.into()),
        };
        machine.find_points();
        machine.state_slots.reserve(&graph.result_types);
        for &point in &machine.points {
            machine
                .state_slots
                .reserve(&builder.types_of(&machine.inputs(point)));
            if machine.is_continuation[point] {
                machine
                    .frame_slots
                    .reserve(&machine.frame_types(builder, point));
            }
        }
        for ty in machine.frame_slots.types() {
            let capacity = Some(stack_calls.into());
            let storage = Storage {
                element: ty.representation(),
                capacity,
                stack: true,
            };
            machine.stacks.push(builder.storage(storage).base);
        }
        machine
    }

    fn find_points(&mut self) {
        let entry = self.graph.entry.target;
        let mut edges_into: SecondaryMap<Block, u32> = SecondaryMap::new();
        let mut worklist = vec![entry];
        while let Some(block) = worklist.pop() {
            edges_into[block] += 1;
            if edges_into[block] > 1 {
                continue;
            }
            match &self.graph.blocks[block].exit {
                Exit::Jump(edge) => worklist.push(edge.target),
                Exit::Branch {
                    if_true, if_false, ..
                } => worklist.extend([if_true, if_false]),
                Exit::Call {
                    callee,
                    continuation,
                    ..
                } => {
                    worklist.extend([*continuation, callee.target]);
                    self.is_continuation[*continuation] = true;
                }
                Exit::Return(_) => {}
            }
        }
        let is_point =
            |&block: &Block| block == entry || edges_into[block] > 1 || self.is_continuation[block];
        self.points = self.graph.blocks.keys().filter(is_point).collect();
    }

    fn live_values(&self, block: Block) -> Vec<Value> {
        self.live_in[block].iter().copied().collect()
    }

    /// Returns the values that reach a point in the state's slots. A continuation finds its live
    /// values in its frame instead.
    fn inputs(&self, point: Block) -> Vec<Value> {
        let mut inputs = self.graph.blocks[point].params.clone();
        if !self.is_continuation[point] {
            inputs.extend(&self.live_in[point]);
        }
        inputs
    }

    /// Returns the types in a continuation's frame: a return point, and then the live values.
    fn frame_types(&self, builder: &Builder, continuation: Block) -> Vec<Type> {
        [
            vec![Type::I64],
            builder.types_of(&self.live_values(continuation)),
        ]
        .concat()
    }
}

/// Building the loop's body. A function that returns values returns the loop's next state.
impl Machine<'_> {
    fn point_number(&self, builder: &mut Builder, point: Block) -> Value {
        let position = self.points.iter().position(|&other| other == point);
        builder.index(position.expect("the block is a point") as i64 + 1)
    }

    /// Returns the state in which control goes to a known point with `inputs`.
    fn go_to(
        &self,
        builder: &mut Builder,
        point: Block,
        activation: Activation,
        inputs: &[Value],
    ) -> Vec<Value> {
        let number = self.point_number(builder, point);
        self.go_to_number(builder, number, activation, inputs)
    }

    fn go_to_number(
        &self,
        builder: &mut Builder,
        point: Value,
        activation: Activation,
        inputs: &[Value],
    ) -> Vec<Value> {
        let slot_types = self.state_slots.types().iter();
        let mut slots: Vec<Value> = slot_types.map(|&ty| builder.zero(ty)).collect();
        let assigned = self.state_slots.assign(&builder.types_of(inputs));
        for (slot, &input) in assigned.into_iter().zip(inputs) {
            slots[slot] = input;
        }
        MachineState {
            point,
            activation,
            slots,
        }
        .into_values()
    }

    /// Adds a binary search for the current point among some `positions` in `points`, with the code
    /// of each point at its leaf.
    fn dispatch(
        &self,
        builder: &mut Builder,
        positions: Range<usize>,
        state: &MachineState,
    ) -> Vec<Value> {
        if positions.len() == 1 {
            return self.run_point(builder, self.points[positions.start], state);
        }
        let middle = positions.start + positions.len() / 2;
        // Numbers are one more than positions, so `middle` is the last number of the first half.
        let in_first_half = builder.compute_with(Operation::Le, state.point, middle as u64);
        let first =
            builder.region(|builder| self.dispatch(builder, positions.start..middle, state));
        let second = builder.region(|builder| self.dispatch(builder, middle..positions.end, state));
        builder.branch(in_first_half, first, second).to_vec()
    }

    fn run_point(&self, builder: &mut Builder, point: Block, state: &MachineState) -> Vec<Value> {
        let inputs = self.inputs(point);
        let assigned = self.state_slots.assign(&builder.types_of(&inputs));
        let mut renaming = Renaming::default();
        for (input, slot) in inputs.into_iter().zip(assigned) {
            renaming.insert(input, state.slots[slot]);
        }
        let mut activation = state.activation;
        if self.is_continuation[point] {
            activation = self.pop_frame(builder, point, activation, &mut renaming);
        }
        self.run_block(builder, point, activation, renaming)
    }

    /// Adds a block, and the blocks that follow it up to the next points. `renaming` takes the
    /// blocks' values to those in the loop.
    fn run_block(
        &self,
        builder: &mut Builder,
        block: Block,
        activation: Activation,
        mut renaming: Renaming,
    ) -> Vec<Value> {
        let data = &self.graph.blocks[block];
        for inst in &data.insts {
            builder.add_copy(inst, &mut renaming);
        }
        match &data.exit {
            Exit::Jump(edge) => self.follow(builder, edge, activation, renaming),
            Exit::Branch {
                condition,
                if_true,
                if_false,
            } => {
                let [then_arm, else_arm] = [*if_true, *if_false].map(|arm| {
                    builder.region(|builder| {
                        self.run_block(builder, arm, activation, renaming.clone())
                    })
                });
                builder
                    .branch(renaming.get(*condition), then_arm, else_arm)
                    .to_vec()
            }
            Exit::Call {
                callee,
                continuation,
                origin,
            } => {
                builder.origin = *origin;
                let inner = self.push_frame(builder, *continuation, activation, &renaming);
                self.follow(builder, callee, inner, renaming)
            }
            Exit::Return(values) => {
                let results = renaming.get_all(values);
                self.go_to_number(builder, activation.return_point, activation, &results)
            }
        }
    }

    /// Goes along an edge: into the next iteration if it leads to a point, and else straight on.
    fn follow(
        &self,
        builder: &mut Builder,
        edge: &Edge,
        activation: Activation,
        mut renaming: Renaming,
    ) -> Vec<Value> {
        let args = renaming.get_all(&edge.args);
        if self.points.contains(&edge.target) {
            let live = renaming.get_all(&self.live_values(edge.target));
            return self.go_to(builder, edge.target, activation, &[args, live].concat());
        }
        renaming.insert_all(&self.graph.blocks[edge.target].params, &args);
        self.run_block(builder, edge.target, activation, renaming)
    }

    /// Saves what `continuation` will need, and returns the callee's activation.
    fn push_frame(
        &self,
        builder: &mut Builder,
        continuation: Block,
        caller: Activation,
        renaming: &Renaming,
    ) -> Activation {
        let depth = builder.check(Check::STACK, caller.depth, self.stack_limit);
        let mut frame = vec![caller.return_point];
        frame.extend(renaming.get_all(&self.live_values(continuation)));
        let assigned = self
            .frame_slots
            .assign(&self.frame_types(builder, continuation));
        for (slot, value) in assigned.into_iter().zip(frame) {
            builder.store(
                Address {
                    base: self.stacks[slot],
                    index: depth,
                },
                value,
            );
        }
        Activation {
            return_point: self.point_number(builder, continuation),
            depth: builder.offset(depth, 1),
        }
    }

    /// Loads what `continuation` needs into `renaming`, and returns the caller's activation.
    fn pop_frame(
        &self,
        builder: &mut Builder,
        continuation: Block,
        callee: Activation,
        renaming: &mut Renaming,
    ) -> Activation {
        let depth = builder.offset(callee.depth, -1);
        let types = self.frame_types(builder, continuation);
        let mut frame = Vec::new();
        for (slot, ty) in self.frame_slots.assign(&types).into_iter().zip(types) {
            frame.push(builder.load(
                Address {
                    base: self.stacks[slot],
                    index: depth,
                },
                ty,
            ));
        }
        let return_point = frame.remove(0);
        renaming.insert_all(&self.live_values(continuation), &frame);
        Activation {
            return_point,
            depth,
        }
    }
}
