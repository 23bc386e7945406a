//! Makes one phase of pieces that differ only in their inputs, as those do that come from several
//! calls of one function. That phase is then a subroutine.
//!
//! ```text
//! phase 0:  nest(a, b); next phase 1          phase 0:  keep a, b and phase 1; next phase 2
//! phase 1:  nest(c, d); next phase 3    =>    phase 1:  keep c, d and phase 3; next phase 2
//!                                             phase 2:  nest(kept, kept); next kept
//! ```
//!
//! The nest is placed and routed once, and the emulator generates code for it once. Each call costs
//! one or two small phases more, so only pieces with much work are shared.
//!
//! Legal when the pieces have the same code, and the same is known of their inputs. A piece must
//! not hand on a storage of its own, since all calls would then get the same one.

use rustc_hash::FxHashMap;

use super::piece::{Names, Piece};
use crate::ir::analysis::{Definitions, Ranges, Root, Roots};
use crate::ir::passes::dead::remove_dead_code;
use crate::ir::passes::lengths::Lengths;
use crate::ir::passes::weights::Weights;
use crate::ir::phase::{ForeignBases, Pointees};
use crate::ir::rewrite::edit;
use crate::ir::{Builder, Function, Inst, Label, Op, Origin, Slot, Type, Value};

/// A piece is shared only if it is estimated to have this many iterations.
const LEAST_ITERATIONS: f64 = 4096.0;

/// Returns the pieces in the same order, each subroutine after its first call.
pub fn share_configurations(pieces: Vec<Piece>, names: &mut Names) -> Vec<Piece> {
    let calls: Vec<Option<Call>> = pieces.iter().map(Call::of).collect();
    let mut counts: FxHashMap<&Shape, usize> = FxHashMap::default();
    for call in calls.iter().flatten() {
        *counts.entry(&call.shape).or_default() += 1;
    }

    let mut subroutines: FxHashMap<&Shape, Subroutine> = FxHashMap::default();
    let mut shared = Vec::new();
    for (piece, call) in pieces.into_iter().zip(&calls) {
        let Some(call) = call.as_ref().filter(|call| counts[&call.shape] > 1) else {
            shared.push(piece);
            continue;
        };
        let is_first = !subroutines.contains_key(&call.shape);
        let entry = subroutines.entry(&call.shape);
        let subroutine = entry.or_insert_with(|| Subroutine::new(call, names));
        let resumption = (!call.outputs.is_empty()).then(|| names.label());
        shared.push(subroutine.caller(&piece, call, resumption.unwrap_or(call.next)));
        if is_first {
            shared.push(subroutine.body(&piece, call));
        }
        shared.extend(resumption.map(|label| subroutine.resumption(&piece, call, label)));
    }
    shared
}

/// A function, with numbers for the names of its values, its inputs and its arrays.
#[derive(Default, PartialEq, Eq, Hash)]
struct Shape {
    code: Vec<Symbol>,
    /// The assumptions, each as its constant and its terms: an input and a factor.
    facts: Vec<(i64, Vec<(usize, i16)>)>,
    inputs: Vec<InputShape>,
}

#[derive(PartialEq, Eq, Hash)]
enum Symbol {
    Operation(Op, Origin),
    Keep,
    Constant(Op, Type),
    Input(usize),
    Local(usize),
    Definition(Type),
    StartOfRegion,
    EndOfRegion,
}

#[derive(PartialEq, Eq, Hash)]
struct InputShape {
    ty: Type,
    /// For a base, the arrays that it may point to.
    arrays: Vec<u32>,
    has_length: bool,
}

/// A piece, seen as a call of the subroutine that has its shape.
struct Call {
    shape: Shape,
    /// The leaves that the code uses, but for the constants.
    inputs: Vec<Value>,
    outputs: Vec<(Slot, Type)>,
    next: Label,
}

impl Call {
    fn of(piece: &Piece) -> Option<Call> {
        let function = &piece.flat.function;
        let definitions = Definitions::of(&function.body);
        let (last, code) = function.body.insts.split_last()?;
        let Op::Label(next) = definitions.op(last.args[0])? else {
            return None;
        };
        if !may_be_shared(function) || iterations(piece, &definitions) < LEAST_ITERATIONS {
            return None;
        }
        let mut reader = ShapeReader {
            function,
            definitions: &definitions,
            locals: FxHashMap::default(),
            call: Call {
                shape: Shape::default(),
                inputs: Vec::new(),
                outputs: Vec::new(),
                next,
            },
        };
        let is_code = |inst: &&Inst| !matches!(inst.op, Op::Assume(_) | Op::Length);
        for inst in code.iter().filter(is_code).filter(|it| !it.op.is_leaf()) {
            reader.inst(inst);
        }
        let mut call = reader.call;
        call.describe_inputs(piece);
        Some(call)
    }

    fn position_of(&self, leaf: Value) -> Option<usize> {
        self.inputs.iter().position(|&input| input == leaf)
    }

    fn describe_inputs(&mut self, piece: &Piece) {
        let function = &piece.flat.function;
        let roots = Roots::new(function);
        let lengths = lengths_in(piece);
        let mut numbers: FxHashMap<Root, u32> = FxHashMap::default();
        for &input in &self.inputs {
            let mut arrays = Vec::new();
            for &root in roots.of(input) {
                let unused = numbers.len() as u32;
                arrays.push(*numbers.entry(root).or_insert(unused));
            }
            self.shape.inputs.push(InputShape {
                ty: function.types[input],
                arrays,
                has_length: lengths.knows(input),
            });
        }
        let facts = function.body.insts.iter().filter_map(|it| self.fact(it));
        self.shape.facts = facts.collect();
        self.shape.facts.sort_unstable();
        self.shape.facts.dedup();
    }

    /// Returns what an instruction assumes, if that is about inputs alone.
    fn fact(&self, inst: &Inst) -> Option<(i64, Vec<(usize, i16)>)> {
        let Op::Assume(inequality) = inst.op else {
            return None;
        };
        let mut terms = Vec::new();
        for (&leaf, factor) in inst.args.iter().zip(inequality.factors) {
            terms.push((self.position_of(leaf)?, factor));
        }
        terms.sort_unstable();
        Some((inequality.constant, terms))
    }
}

fn may_be_shared(function: &Function) -> bool {
    let body = &function.body;
    let has_storage = body.any(&|inst| matches!(inst.op, Op::Storage(_) | Op::Heap));
    let keeps = body.any(&|inst| matches!(inst.op, Op::Keep(_)));
    let is_particular =
        |inst: &Inst| matches!(inst.op, Op::Give(_) | Op::Cluster(_)) || function.loads_base(inst);
    let mut pointees = function.foreign_bases.in_slots.values();
    let may_hand_on_storage = has_storage && keeps;
    !may_hand_on_storage && !body.any(&is_particular) && !pointees.any(|it| it.may_be_own)
}

fn iterations(piece: &Piece, definitions: &Definitions) -> f64 {
    let function = &piece.flat.function;
    let intervals = Ranges::intervals(function, &piece.flat.signature);
    let weights = Weights::new(&function.body, &intervals, definitions);
    let chains = weights.chains(&function.body).into_iter();
    let of_each = chains.map(|chain| chain.runs[0] * chain.trips.iter().product::<f64>());
    of_each.sum()
}

fn lengths_in(piece: &Piece) -> Lengths {
    let flat = &piece.flat;
    Lengths::of(&flat.function.body, &flat.signature, &flat.tables)
}

struct ShapeReader<'a> {
    function: &'a Function,
    definitions: &'a Definitions,
    locals: FxHashMap<Value, usize>,
    call: Call,
}

impl ShapeReader<'_> {
    fn inst(&mut self, inst: &Inst) {
        if let Op::Keep(slot) = inst.op {
            let ty = self.function.types[inst.args[0]];
            self.call.outputs.push((slot, ty));
            self.add(Symbol::Keep);
        } else {
            self.add(Symbol::Operation(inst.op, inst.origin));
        }
        self.uses(&inst.args);
        for region in &inst.regions {
            self.add(Symbol::StartOfRegion);
            self.define(&region.params);
            for inner in &region.insts {
                self.inst(inner);
            }
            self.add(Symbol::EndOfRegion);
            self.uses(&region.yields);
        }
        self.define(&inst.results);
    }

    fn add(&mut self, symbol: Symbol) {
        self.call.shape.code.push(symbol);
    }

    fn define(&mut self, values: &[Value]) {
        for &value in values {
            self.locals.insert(value, self.locals.len());
            self.add(Symbol::Definition(self.function.types[value]));
        }
    }

    fn uses(&mut self, values: &[Value]) {
        for &value in values {
            let symbol = match (self.locals.get(&value), self.definitions.op(value)) {
                (Some(&number), _) => Symbol::Local(number),
                (None, Some(op @ (Op::Const(_) | Op::Table(_)))) => {
                    Symbol::Constant(op, self.function.types[value])
                }
                (None, _) => Symbol::Input(self.call.position_of(value).unwrap_or_else(|| {
                    self.call.inputs.push(value);
                    self.call.inputs.len() - 1
                })),
            };
            self.add(symbol);
        }
    }
}

/// The label of a shared phase, and the slots through which it is called.
struct Subroutine {
    label: Label,
    inputs: Vec<Parameter>,
    outputs: Vec<Slot>,
    /// It holds the label of the phase to go back to.
    way_back: Slot,
}

struct Parameter {
    slot: Slot,
    /// For a base, the slot for its array's length.
    length: Option<Slot>,
}

impl Subroutine {
    fn new(call: &Call, names: &mut Names) -> Subroutine {
        let parameter = |input: &InputShape| Parameter {
            slot: names.slot(),
            length: input.has_length.then(|| names.slot()),
        };
        Subroutine {
            inputs: call.shape.inputs.iter().map(parameter).collect(),
            outputs: call.outputs.iter().map(|_| names.slot()).collect(),
            label: names.label(),
            way_back: names.slot(),
        }
    }

    /// Returns the piece that takes the place of `piece`, and hands its inputs to the subroutine.
    fn caller(&self, piece: &Piece, call: &Call, way_back: Label) -> Piece {
        let lengths = lengths_in(piece);
        rebuilt(piece, piece.label, |builder, old| {
            for leaf in old.into_iter().filter(|inst| inst.op.is_leaf()) {
                builder.push(leaf);
            }
            for (&input, parameter) in call.inputs.iter().zip(&self.inputs) {
                builder.keep(parameter.slot, input);
                if let Some(slot) = parameter.length {
                    let length = lengths.add(builder, input);
                    builder.keep(slot, length);
                }
            }
            let way_back = builder.label(way_back);
            builder.keep(self.way_back, way_back);
            builder.jump(self.label);
        })
    }

    /// Returns the subroutine itself, with the code of `piece`.
    fn body(&self, piece: &Piece, call: &Call) -> Piece {
        let mut outputs = self.outputs.iter();
        let mut body = rebuilt(piece, self.label, |builder, old| {
            for mut inst in old {
                match inst.op {
                    Op::Assume(_) if call.fact(&inst).is_none() => {}
                    Op::Length if call.position_of(inst.args[0]).is_some() => {}
                    Op::Next => {
                        let ty = builder.types[inst.args[0]];
                        let way_back = builder.simple(Op::Kept(self.way_back), &[], ty);
                        builder.next(way_back);
                    }
                    Op::Keep(_) => {
                        inst.op = Op::Keep(*outputs.next().expect("each `Keep` has a slot"));
                        builder.push(inst);
                    }
                    _ => match inst.results.first().and_then(|&it| call.position_of(it)) {
                        Some(position) => self.inputs[position].define(builder, inst),
                        None => builder.push(inst),
                    },
                }
            }
        });

        let mut foreign_bases = ForeignBases::default();
        for (input, parameter) in call.shape.inputs.iter().zip(&self.inputs) {
            let pointees = Pointees {
                roots: input.arrays.iter().copied().map(Root::Foreign).collect(),
                may_be_own: false,
            };
            foreign_bases.in_slots.insert(parameter.slot, pointees);
        }
        body.flat.function.foreign_bases = foreign_bases;
        body
    }

    /// Returns the piece that moves the subroutine's outputs to where `piece` kept its own.
    fn resumption(&self, piece: &Piece, call: &Call, label: Label) -> Piece {
        rebuilt(piece, label, |builder, _| {
            for (&from, &(to, ty)) in self.outputs.iter().zip(&call.outputs) {
                let value = builder.simple(Op::Kept(from), &[], ty);
                builder.keep(to, value);
            }
            builder.jump(call.next);
        })
    }
}

impl Parameter {
    /// Adds `leaf`, which now takes its value from the parameter's slot.
    fn define(&self, builder: &mut Builder, mut leaf: Inst) {
        let value = leaf.result();
        leaf.op = Op::Kept(self.slot);
        builder.push(leaf);
        if let Some(slot) = self.length {
            let count = builder.simple(Op::Kept(slot), &[], Type::I64);
            builder.add(Op::Length, &[value, count], &[], Vec::new());
        }
    }
}

/// Returns a piece whose instructions `build` adds. It is given those of `piece`.
fn rebuilt(piece: &Piece, label: Label, build: impl FnOnce(&mut Builder, Vec<Inst>)) -> Piece {
    let mut function = piece.flat.function.clone();
    edit(&mut function, |builder, body| {
        let old = builder.reopen(body);
        build(builder, old);
        builder.close_into(body);
    });
    remove_dead_code(&mut function);
    piece.sibling(label, function)
}
