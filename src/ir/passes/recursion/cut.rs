//! Cuts recursive functions into basic blocks at their calls. A branch or a loop that holds a call
//! becomes jumps between blocks. One that holds none stays whole.

use std::mem::take;

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use super::blocks::{Block, BlockData, BlockGraph, Edge, Exit};
use super::invariants::{FixedParameters, fixed_parameters};
use crate::base::value::{Operation, ScalarType};
use crate::ir::copy::Renaming;
use crate::ir::passes::iterations::Numbered;
use crate::ir::{Builder, Func, Function, Inst, Op, Region, Type, Value};

/// Returns the blocks of the functions of `group` that `entry` reaches, and the builder of the
/// function that is to replace `entry`. That function's body is open, and holds the constants and
/// the storage that all blocks share.
pub fn cut_at_calls(
    functions: &PrimaryMap<Func, Function>,
    group: &[Func],
    entry: Func,
) -> (Builder, BlockGraph) {
    let entry_function = &functions[entry];
    let mut first_insts = group
        .iter()
        .filter_map(|&member| functions[member].body.insts.first());
    let origin = first_insts
        .next()
        .expect("a recursive group has a call")
        .origin;
    let mut builder = Builder::new(origin);
    let mut outer_params = Vec::new();
    for &param in &entry_function.body.params {
        outer_params.push(builder.value(entry_function.types[param]));
    }
    builder.open(outer_params.clone());

    let mut cutter = Cutter {
        builder,
        blocks: PrimaryMap::new(),
        first_blocks: FxHashMap::default(),
        fixed: fixed_parameters(functions, entry),
    };
    let mut reached = group.to_vec();
    reached.retain(|member| cutter.fixed.contains_key(member));
    for &member in &reached {
        let block = cutter.new_block(&[]);
        cutter.first_blocks.insert(member, block);
    }
    for &member in &reached {
        cutter.cut_function(member, &functions[member], &outer_params);
    }

    let results = entry_function.body.yields.iter();
    let graph = BlockGraph {
        name: entry_function.name.clone(),
        entry: cutter.call_edge(entry, &outer_params),
        blocks: cutter.blocks,
        result_types: results.map(|&value| entry_function.types[value]).collect(),
    };
    (cutter.builder, graph)
}

struct Cutter {
    builder: Builder,
    blocks: PrimaryMap<Block, BlockData>,
    first_blocks: FxHashMap<Func, Block>,
    fixed: FixedParameters,
}

/// The two blocks after a test.
struct Arms {
    if_true: Block,
    if_false: Block,
}

impl Cutter {
    fn new_block(&mut self, params: &[Value]) -> Block {
        self.blocks.push(BlockData {
            params: params.to_vec(),
            ..BlockData::default()
        })
    }

    /// Ends `block` with a test of `condition`, and returns the new blocks that follow.
    fn end_with_test(&mut self, block: Block, condition: Value) -> Arms {
        let if_true = self.new_block(&[]);
        let if_false = self.new_block(&[]);
        self.blocks[block].exit = Exit::Branch {
            condition,
            if_true,
            if_false,
        };
        Arms { if_true, if_false }
    }

    /// Adds to `block` the instructions that `build` makes.
    fn append<T>(&mut self, block: Block, build: impl FnOnce(&mut Builder) -> T) -> T {
        self.builder.append_to(&mut self.blocks[block].insts, build)
    }

    /// Returns the edge into a function. It passes only the arguments that are not fixed.
    fn call_edge(&self, callee: Func, all_args: &[Value]) -> Edge {
        let mut args = Vec::new();
        for (&arg, source) in all_args.iter().zip(&self.fixed[&callee]) {
            if source.is_none() {
                args.push(arg);
            }
        }
        Edge {
            target: self.first_blocks[&callee],
            args,
        }
    }

    /// Copies a function into the new one, and cuts the copy.
    fn cut_function(&mut self, func: Func, function: &Function, outer_params: &[Value]) {
        let block = self.first_blocks[&func];
        let mut renaming = Renaming::default();
        for (&param, &source) in function.body.params.iter().zip(&self.fixed[&func]) {
            if let Some(position) = source {
                renaming.insert(param, outer_params[position]);
            } else {
                let passed = self.builder.value(function.types[param]);
                self.blocks[block].params.push(passed);
                renaming.insert(param, passed);
            }
        }
        let mut copy = Region::default();
        for inst in &function.body.insts {
            copy.insts
                .push(self.builder.copy_from(function, inst, &mut renaming));
        }
        copy.yields = renaming.get_all(&function.body.yields);
        self.cut_region(copy, block, None);
    }

    /// Cuts a region whose code starts in `block`. Its yields go to the block `after`. If there is
    /// none, the function returns them.
    fn cut_region(&mut self, region: Region, mut block: Block, after: Option<Block>) {
        let inst_count = region.insts.len();
        for (position, inst) in region.insts.into_iter().enumerate() {
            if inst.op.is_leaf() || inst.as_storage().is_some() {
                self.builder.push(inst);
                continue;
            }
            if !inst.any(&|inner| matches!(inner.op, Op::Call { .. })) {
                self.blocks[block].insts.push(inst);
                continue;
            }
            let is_regions_value =
                position + 1 == inst_count && inst.results[..] == region.yields[..];
            match inst.op {
                // Nothing is left to do after a tail call, whatever folding has made of its
                // results.
                Op::Call {
                    callee, tail: true, ..
                } => {
                    self.blocks[block].exit = Exit::Jump(self.call_edge(callee, &inst.args));
                    return;
                }
                // The arms can leave the region directly, with no block to join them.
                Op::If if is_regions_value => return self.cut_branch(inst, block, after),
                _ => {
                    let continuation = self.new_block(&inst.results);
                    self.cut_inst(inst, block, continuation);
                    block = continuation;
                }
            }
        }
        self.blocks[block].exit = match after {
            Some(after) => Exit::jump(after, region.yields),
            None => Exit::Return(region.yields),
        };
    }

    /// Ends `block` with an instruction that is or holds a call. Its results go to `continuation`.
    fn cut_inst(&mut self, inst: Inst, block: Block, continuation: Block) {
        self.builder.origin = inst.origin;
        match inst.op {
            Op::Call { callee, .. } => {
                let callee = self.call_edge(callee, &inst.args);
                self.blocks[block].exit = Exit::Call {
                    callee,
                    continuation,
                    origin: inst.origin,
                };
            }
            Op::If => self.cut_branch(inst, block, Some(continuation)),
            Op::While(_) => self.cut_while(inst, block, continuation),
            Op::For(_) => self.cut_for(inst, block, continuation),
            _ => unreachable!("only calls, branches and loops hold calls"),
        }
    }

    fn cut_branch(&mut self, mut inst: Inst, block: Block, after: Option<Block>) {
        let condition = inst
            .as_branch()
            .expect("the instruction is a branch")
            .condition();
        let [then_arm, else_arm] = inst.arms_mut().map(take);
        let arms = self.end_with_test(block, condition);
        self.cut_region(then_arm, arms.if_true, after);
        self.cut_region(else_arm, arms.if_false, after);
    }

    /// ```text
    /// block:                    jump top(first state)
    /// top(state):               the header; jump test(condition, exits)
    /// test(condition, exits):   if condition { the body; jump top(next state) }
    ///                           else { jump continuation(exits) }
    /// ```
    fn cut_while(&mut self, mut inst: Inst, block: Block, continuation: Block) {
        let while_loop = inst.as_while().expect("the instruction is a while loop");
        let top = self.new_block(while_loop.state_params());
        self.blocks[block].exit = Exit::jump(top, while_loop.first_state().to_vec());

        let condition = self.builder.value(Type::BOOL);
        let exits = self.builder.values_like(while_loop.exits());
        let test = self.new_block(&[&[condition], &exits[..]].concat());
        let arms = self.end_with_test(test, condition);
        self.blocks[arms.if_false].exit = Exit::jump(continuation, exits);

        // The header's values stay visible in the body, so the body's block needs no parameters.
        let [header, body] = inst.header_and_body_mut().map(take);
        self.cut_region(header, top, Some(test));
        self.cut_region(body, arms.if_true, Some(top));
    }

    /// ```text
    /// block:                      jump top(has iterations, 0, first state)
    /// top(more, number, state):   if more { jump iteration(the counter for number) }
    ///                             else { jump continuation(state) }
    /// iteration(counter):         the body; jump latch(next state)
    /// latch(next state):          jump top(number < last, number + 1, next state)
    /// ```
    fn cut_for(&mut self, mut inst: Inst, block: Block, continuation: Block) {
        let for_loop = inst.as_for().expect("the instruction is a for loop");
        let state = for_loop.state_params();
        let numbered = self.append(block, |builder| Numbered::new(builder, for_loop));
        let zero = self.append(block, |builder| builder.constant(ScalarType::U64, 0));

        let more = self.builder.value(Type::BOOL);
        let number = self.builder.value_like(zero);
        let top = self.new_block(&[&[more, number], state].concat());
        let first_args = [&[numbered.has_iterations, zero], for_loop.first_state()].concat();
        self.blocks[block].exit = Exit::jump(top, first_args);
        let arms = self.end_with_test(top, more);
        self.blocks[arms.if_false].exit = Exit::jump(continuation, state.to_vec());

        let next_state = self.builder.values_like(state);
        let counter = self.append(arms.if_true, |builder| numbered.counter(builder, number));
        let iteration = self.new_block(&[for_loop.counter()]);
        self.blocks[arms.if_true].exit = Exit::jump(iteration, vec![counter]);

        let latch = self.new_block(&next_state);
        let next_args = self.append(latch, |builder| {
            let has_next = builder.compute(Operation::Lt, &[number, numbered.last]);
            let next_number = builder.offset(number, 1);
            [&[has_next, next_number], &next_state[..]].concat()
        });
        self.blocks[latch].exit = Exit::jump(top, next_args);
        self.cut_region(take(inst.body_mut()), iteration, Some(latch));
    }
}
