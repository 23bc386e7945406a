//! Cuts recursive functions into blocks at their calls. Branches and loops that hold no call stay whole.

use std::collections::BTreeSet;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;

use super::invariants::fixed_parameters;
use crate::base::value::{Operation, ScalarType};
use crate::ir::passes::counting::{Numbered, shifted};
use crate::ir::walk::{Renaming, renamed};
use crate::ir::{Builder, Func, Function, Inst, Op, Origin, Region, Type, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Block(u32);
entity_impl!(Block, "block");

#[derive(Default)]
pub struct BlockData {
    pub params: Vec<Value>,
    pub insts: Vec<Inst>,
    pub exit: Exit,
}

pub enum Exit {
    Jump(Block, Vec<Value>),
    Branch(Value, [Block; 2]),
    /// The parameters of `then` are the results.
    Call {
        callee: Block,
        args: Vec<Value>,
        then: Block,
        origin: Origin,
    },
    Return(Vec<Value>),
}

impl Default for Exit {
    fn default() -> Exit {
        Exit::Return(Vec::new())
    }
}

pub struct Blocks {
    pub name: String,
    /// Open at the top of the new function, after the constants and the storage that all blocks share.
    pub builder: Builder,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub start: (Block, Vec<Value>),
    pub results: Vec<Type>,
    /// The values that each block needs from earlier ones, besides its parameters.
    pub needs: SecondaryMap<Block, BTreeSet<Value>>,
}

struct Cutter {
    builder: Builder,
    blocks: PrimaryMap<Block, BlockData>,
    /// Each function's first block, and which of its parameters are passed.
    entries: FxHashMap<Func, (Block, Vec<bool>)>,
}

pub fn cut(functions: &PrimaryMap<Func, Function>, group: &[Func], entry: Func) -> Blocks {
    let (main, fixed) = (&functions[entry], fixed_parameters(functions, entry));
    let origin = group
        .iter()
        .find_map(|&member| functions[member].body.insts.first())
        .map(|inst| inst.origin);
    let mut builder = Builder::new(
        PrimaryMap::new(),
        origin.unwrap_or_else(|| unreachable!("a recursive group has a call")),
    );
    let outer: Vec<Value> = main
        .body
        .params
        .iter()
        .map(|&param| builder.value(main.types[param]))
        .collect();
    builder.open(outer.clone());
    let mut cutter = Cutter {
        builder,
        blocks: PrimaryMap::new(),
        entries: FxHashMap::default(),
    };
    let reached: Vec<Func> = group
        .iter()
        .copied()
        .filter(|member| fixed.contains_key(member))
        .collect();
    for &member in &reached {
        let block = cutter.blocks.push(BlockData::default());
        cutter.entries.insert(
            member,
            (block, fixed[&member].iter().map(Option::is_none).collect()),
        );
    }
    for &member in &reached {
        let (function, block, mut renaming) = (
            &functions[member],
            cutter.entries[&member].0,
            Renaming::default(),
        );
        for (&param, source) in function.body.params.iter().zip(&fixed[&member]) {
            let value = source.map_or_else(
                || cutter.builder.value(function.types[param]),
                |source| outer[source],
            );
            cutter.blocks[block]
                .params
                .extend(source.is_none().then_some(value));
            renaming.insert(param, value);
        }
        let copy = |inst| {
            cutter
                .builder
                .copy(inst, &mut renaming, Some(&function.types))
        };
        let insts = function.body.insts.iter().map(copy).collect();
        let yields = function
            .body
            .yields
            .iter()
            .map(|&value| renamed(&renaming, value))
            .collect();
        cutter.region(
            block,
            Region {
                params: Vec::new(),
                insts,
                yields,
            },
            None,
        );
    }
    let (start, needs) = (cutter.passed(entry, &outer), liveness(&cutter.blocks));
    let results = main
        .body
        .yields
        .iter()
        .map(|&value| main.types[value])
        .collect();
    Blocks {
        name: main.name.clone(),
        builder: cutter.builder,
        blocks: cutter.blocks,
        start,
        results,
        needs,
    }
}

impl Cutter {
    fn block(&mut self, params: &[Value]) -> Block {
        self.blocks.push(BlockData {
            params: params.to_vec(),
            ..BlockData::default()
        })
    }

    fn passed(&self, callee: Func, args: &[Value]) -> (Block, Vec<Value>) {
        let (block, is_passed) = &self.entries[&callee];
        (
            *block,
            args.iter()
                .zip(is_passed)
                .filter(|(_, passed)| **passed)
                .map(|(&arg, _)| arg)
                .collect(),
        )
    }

    /// Adds to `block` what `build` makes.
    fn extend<T>(&mut self, block: Block, build: impl FnOnce(&mut Builder) -> T) -> T {
        self.builder.open(Vec::new());
        let made = build(&mut self.builder);
        self.blocks[block]
            .insts
            .extend(self.builder.close(Vec::new()).insts);
        made
    }

    /// Goes on from `block` with a region, whose yields go to `after`, or are returned.
    fn region(&mut self, mut block: Block, region: Region, after: Option<Block>) {
        let count = region.insts.len();
        for (position, inst) in region.insts.into_iter().enumerate() {
            let is_value = position + 1 == count && inst.results[..] == region.yields[..];
            match inst.op {
                _ if inst.op.is_leaf() || matches!(inst.op, Op::Storage(_)) => {
                    self.builder.push(inst)
                }
                _ if !inst.any(&|inner| matches!(inner.op, Op::Call { .. })) => {
                    self.blocks[block].insts.push(inst)
                }
                // Nothing after a tail call is left to do, though folding may have changed how its results are named.
                Op::Call { callee, tail: true } => {
                    let (callee, args) = self.passed(callee, &inst.args);
                    self.blocks[block].exit = Exit::Jump(callee, args);
                    return;
                }
                Op::If if is_value => return self.branch(block, inst, after),
                _ => {
                    let next = self.block(&inst.results);
                    self.cut_at(block, inst, next);
                    block = next;
                }
            }
        }
        self.blocks[block].exit = after.map_or(Exit::Return(region.yields.clone()), |after| {
            Exit::Jump(after, region.yields)
        });
    }

    fn branch(&mut self, block: Block, inst: Inst, after: Option<Block>) {
        let arms = [self.block(&[]), self.block(&[])];
        self.blocks[block].exit = Exit::Branch(inst.args[0], arms);
        arms.into_iter()
            .zip(inst.regions)
            .for_each(|(arm, region)| self.region(arm, region, after));
    }

    fn cut_at(&mut self, block: Block, mut inst: Inst, next: Block) {
        self.builder.origin = inst.origin;
        match inst.op {
            Op::Call { callee, .. } => {
                let (callee, args) = self.passed(callee, &inst.args);
                self.blocks[block].exit = Exit::Call {
                    callee,
                    args,
                    then: next,
                    origin: inst.origin,
                };
            }
            Op::If => self.branch(block, inst, Some(next)),
            Op::While => {
                let (body, header) = (inst.regions.remove(1), inst.regions.remove(0));
                let (start, likeness) = (
                    self.block(&header.params),
                    self.builder.values_like(&header.yields),
                );
                // The header's values stay in sight, so the body needs no parameters.
                let (test, arms) = (self.block(&likeness), [self.block(&[]), self.block(&[])]);
                self.blocks[block].exit = Exit::Jump(start, inst.args.to_vec());
                self.blocks[test].exit = Exit::Branch(likeness[0], arms);
                self.blocks[arms[1]].exit = Exit::Jump(next, likeness[1..].to_vec());
                self.region(start, header, Some(test));
                self.region(arms[0], body, Some(start));
            }
            Op::For(this) => {
                let (numbered, zero) = self.extend(block, |builder| {
                    (
                        Numbered::new(builder, this.counting, &inst.args),
                        builder.constant(ScalarType::U64, 0),
                    )
                });
                let body = inst.regions.remove(0);
                let (state, more, number) = (
                    &body.params[1..],
                    self.builder.value(Type::BOOL),
                    self.builder.values_like(&[zero])[0],
                );
                let (start, arms) = (
                    self.block(&[&[more, number], state].concat()),
                    [self.block(&[]), self.block(&[])],
                );
                self.blocks[block].exit =
                    Exit::Jump(start, [&[numbered.has_any, zero], &inst.args[3..]].concat());
                self.blocks[start].exit = Exit::Branch(more, arms);
                self.blocks[arms[1]].exit = Exit::Jump(next, state.to_vec());
                let next_state = self.builder.values_like(state);
                let (counter, first, step) = (
                    self.extend(arms[0], |builder| numbered.counter(builder, number)),
                    self.block(&body.params[..1]),
                    self.block(&next_state),
                );
                self.blocks[arms[0]].exit = Exit::Jump(first, vec![counter]);
                let advanced = self.extend(step, |builder| {
                    [
                        builder.compute(Operation::Lt, &[number, numbered.last]),
                        shifted(builder, number, 1),
                    ]
                });
                self.blocks[step].exit = Exit::Jump(start, [&advanced[..], &next_state].concat());
                self.region(first, body, Some(step));
            }
            _ => unreachable!("only calls, branches and loops hold calls"),
        }
    }
}

fn liveness(blocks: &PrimaryMap<Block, BlockData>) -> SecondaryMap<Block, BTreeSet<Value>> {
    let mut home: FxHashMap<Value, Block> = FxHashMap::default();
    for (block, data) in blocks {
        home.extend(
            data.params
                .iter()
                .chain(data.insts.iter().flat_map(|inst| &inst.results))
                .map(|&value| (value, block)),
        );
    }
    let mut needs: SecondaryMap<Block, BTreeSet<Value>> = SecondaryMap::new();
    let mut grown = true;
    while std::mem::take(&mut grown) {
        for (block, data) in blocks.iter().rev() {
            let (mut used, successors): (Vec<Value>, &[Block]) = match &data.exit {
                Exit::Jump(target, args) => (args.clone(), std::slice::from_ref(target)),
                Exit::Branch(condition, arms) => (vec![*condition], arms),
                Exit::Call { args, then, .. } => (args.clone(), std::slice::from_ref(then)),
                Exit::Return(values) => (values.clone(), &[]),
            };
            data.insts
                .iter()
                .for_each(|inst| inst.each_use(&mut |value| used.push(value)));
            used.extend(successors.iter().flat_map(|&successor| &needs[successor]));
            for value in used
                .into_iter()
                .filter(|value| home.get(value).is_some_and(|&home| home != block))
            {
                grown |= needs[block].insert(value);
            }
        }
    }
    needs
}
