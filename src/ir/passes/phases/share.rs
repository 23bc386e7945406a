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
//! a few small phases more, so only pieces with much work are shared.
//!
//! Legal when the pieces have the same code, and the same is known of their inputs. A piece must
//! not hand on a storage of its own, since all calls would then get the same one.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::piece::{Names, Piece, Plan};
use super::shape::{Call, InputShape, Shape, lengths_in};
use super::split::split;
use crate::ir::analysis::{Definitions, Ranges, Root};
use crate::ir::call_chains::Link;
use crate::ir::passes::dead::remove_dead_code;
use crate::ir::passes::weights::Weights;
use crate::ir::phase::{ForeignBases, Pointees};
use crate::ir::rewrite::edit;
use crate::ir::{Builder, Inst, Label, Op, Slot, Type};

/// A piece is shared only if it is estimated to have this many iterations.
const LEAST_ITERATIONS: f64 = 4096.0;

/// Returns the pieces in the same order, each subroutine after its first call.
pub fn share_configurations(pieces: Vec<Piece>, names: &mut Names) -> Vec<Piece> {
    let candidates = pieces.iter().map(|piece| Candidate::of(piece, names));
    let candidates: Vec<Option<Candidate>> = candidates.collect();
    let mut calls: FxHashMap<&Shape, Vec<&Call>> = FxHashMap::default();
    for Candidate { call, .. } in candidates.iter().flatten() {
        calls.entry(&call.shape).or_default().push(call);
    }

    let mut subroutines: FxHashMap<&Shape, Subroutine> = FxHashMap::default();
    let mut shared = Vec::new();
    for (piece, candidate) in pieces.into_iter().zip(&candidates) {
        let Some(candidate) = candidate
            .as_ref()
            .filter(|it| calls[&it.call.shape].len() > 1)
        else {
            shared.push(piece);
            continue;
        };
        let Candidate { nests, call, .. } = candidate;
        let is_first = !subroutines.contains_key(&call.shape);
        let entry = subroutines.entry(&call.shape);
        let subroutine = entry.or_insert_with(|| Subroutine::new(call, names));
        let resumption = (!call.outputs.is_empty()).then(|| names.label());
        shared.extend_from_slice(&candidate.before);
        shared.push(subroutine.caller(nests, call, resumption.unwrap_or(call.next)));
        if is_first {
            let mut body = subroutine.body(nests, call);
            choose_calls_by_caller(&mut body, &calls[&call.shape], subroutine.which_caller);
            shared.push(body);
        }
        shared.extend(resumption.map(|label| subroutine.resumption(nests, call, label)));
        shared.extend_from_slice(&candidate.after);
    }
    shared
}

/// Lets an exception in a subroutine name the calls of whichever caller's number is in `slot`. The
/// subroutine's code is that of the first of its `callers`.
fn choose_calls_by_caller(body: &mut Piece, callers: &[&Call], slot: Slot) {
    let call_chains = Arc::make_mut(&mut body.flat.call_chains);
    let mut choices = FxHashMap::default();
    for (position, &(inst, _)) in callers[0].chains.iter().enumerate() {
        let chains = callers.iter().map(|it| it.chains[position].1).collect();
        choices.insert(inst, call_chains.intern(Link::OfCaller { slot, chains }));
    }
    let code = &mut body.flat.function.body;
    code.visit_mut(&mut |inst| inst.origin.calls = choices.get(&inst.id).copied());
}

/// A piece that might be shared, cut around its nests. The code before and after them, such as that
/// which finds an array's address, differs from call to call.
struct Candidate {
    before: Vec<Piece>,
    nests: Piece,
    after: Vec<Piece>,
    call: Call,
}

impl Candidate {
    fn of(piece: &Piece, names: &mut Names) -> Option<Candidate> {
        if iterations(piece) < LEAST_ITERATIONS {
            return None;
        }
        let insts = &piece.flat.function.body.insts;
        let first_nest = insts.iter().position(Inst::is_or_holds_loop)?;
        let last_nest = insts.iter().rfind(|inst| inst.is_or_holds_loop())?;
        let mut plan = Plan::default();
        plan.cuts.insert(last_nest.id);
        // A storage that came from another phase could not be a scratchpad.
        let prologue = &insts[..first_nest];
        if !prologue.iter().any(|inst| inst.as_storage().is_some()) {
            let is_work = |inst: &&Inst| !inst.op.is_leaf() && !inst.op.is_annotation();
            plan.cuts
                .extend(prologue.iter().rfind(is_work).map(|inst| inst.id));
        }

        let mut parts = split(piece.clone(), &plan, names);
        let position = parts.iter().position(|part| part.nest_count() > 0)?;
        let after = parts.split_off(position + 1);
        let nests = parts.pop()?;
        Some(Candidate {
            call: Call::of(&nests)?,
            before: parts,
            nests,
            after,
        })
    }
}

fn iterations(piece: &Piece) -> f64 {
    let function = &piece.flat.function;
    let definitions = Definitions::of(&function.body);
    let intervals = Ranges::intervals(function, &piece.flat.signature);
    let weights = Weights::new(&function.body, &intervals, &definitions);
    let chains = weights.chains(&function.body).into_iter();
    let of_each = chains.map(|chain| chain.runs[0] * chain.trips.iter().product::<f64>());
    of_each.sum()
}

/// The label of a shared phase, and the slots through which it is called.
struct Subroutine {
    label: Label,
    inputs: Vec<Parameter>,
    outputs: Vec<Slot>,
    /// It holds the label of the phase to go back to.
    way_back: Slot,
    /// It holds the number of the caller, which only the host reads, at an exception.
    which_caller: Slot,
    callers_so_far: i64,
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
            which_caller: names.slot(),
            callers_so_far: 0,
        }
    }

    /// Returns the piece that takes the place of `piece`, and hands its inputs to the subroutine.
    fn caller(&mut self, piece: &Piece, call: &Call, way_back: Label) -> Piece {
        let number = self.callers_so_far;
        self.callers_so_far += 1;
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
            let number = builder.index(number);
            builder.keep(self.which_caller, number);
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
