//! Keeps an element in the fabric from one iteration to the next, in the place of a load.
//!
//! That is an element which the last iteration stored or loaded, or one that the loop never changes. The first
//! iteration's is loaded before the loop, if it runs at all.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::counting::{Numbered, region};
use crate::base::value::Signature;
use crate::ir::analysis::{Accesses, Definitions};
use crate::ir::walk::{Renaming, State, edit, renamed};
use crate::ir::{Access, AccessKind, Builder, Function, Inst, Loop, Op, Region, Value};

/// Every pair is compared, and the largest fabric has no more ports.
const MOST_ACCESSES: usize = 256;

struct Carrier<'a> {
    builder: &'a mut Builder,
    accesses: &'a Accesses,
    definitions: Definitions,
    /// Whether to go beyond stored elements that move with the counter. That costs operators, and spares the banks.
    eagerly: bool,
    next: usize,
    renaming: Renaming,
}

pub fn carry_elements(function: &mut Function, signature: &Signature, eagerly: bool) {
    let accesses = Accesses::new(function, signature);
    edit(function, |builder, body| {
        let (definitions, renaming) = (Definitions::of(&body), Renaming::default());
        let mut carrier = Carrier {
            builder,
            accesses: &accesses,
            definitions,
            eagerly,
            next: 0,
            renaming,
        };
        let mut body = carrier.region(body);
        body.rename(&carrier.renaming);
        body
    });
}

impl Carrier<'_> {
    fn region(&mut self, region: Region) -> Region {
        self.builder.open(region.params);
        for mut inst in region.insts {
            let touches = self.next..self.next + Accesses::count(&inst);
            let mut is_innermost = true;
            inst.regions
                .iter()
                .for_each(|inner| is_innermost &= !inner.any(&|inst| inst.op.is_loop()));
            match inst.op {
                Op::For(this) if is_innermost && touches.len() <= MOST_ACCESSES => {
                    self.innermost(&mut inst, this, touches.clone())
                }
                _ => {
                    inst.regions = inst
                        .regions
                        .into_iter()
                        .map(|inner| self.region(inner))
                        .collect()
                }
            }
            self.next = touches.end;
            self.builder.push(inst);
        }
        self.builder.close(region.yields)
    }

    fn innermost(&mut self, inst: &mut Inst, this: Loop, touches: Range<usize>) {
        // The position and the number of each plain access that every iteration makes.
        let (mut direct, mut number): (Vec<(usize, usize, AccessKind)>, usize) =
            (Vec::new(), touches.start);
        for (position, inner) in inst.regions[0].insts.iter().enumerate() {
            if let Op::Access(Access {
                kind,
                shared: false,
                ..
            }) = inner.op
            {
                direct.push((position, number, kind));
            }
            number += Accesses::count(inner);
        }
        let (counter, step) = (
            inst.regions[0].params[0],
            self.definitions.constant(inst.args[2]),
        );
        let (mut preloads, mut stored): (Vec<Vec<usize>>, Vec<Option<Value>>) = Default::default();
        for &(position, load, _) in direct.iter().filter(|access| access.2 == AccessKind::Load) {
            let body = &inst.regions[0];
            let Some((slice, moves)) = self
                .slice(body, position)
                .filter(|&(_, moves)| moves || self.eagerly)
            else {
                continue;
            };
            let mut writers = touches
                .clone()
                .filter(|&other| self.accesses.may_ever_overwrite(other, load));
            let source = match (writers.next(), writers.next(), step) {
                (None, ..) if !moves => None,
                (None, _, Some(step)) if self.eagerly => {
                    let is_ahead = |&&(at, other, kind): &&(usize, usize, AccessKind)| {
                        kind == AccessKind::Load
                            && body.insts[at].args[0] == body.insts[position].args[0]
                            && self.accesses.follows(
                                load,
                                other,
                                counter,
                                this.counting.step_ty.integer(step),
                            )
                    };
                    let Some(ahead) = direct.iter().find(is_ahead) else {
                        continue;
                    };
                    Some(body.insts[ahead.0].results[0])
                }
                (Some(writer), None, Some(step)) if !this.parallel => {
                    let store = direct
                        .iter()
                        .find(|access| access.1 == writer && access.2 == AccessKind::Store);
                    let Some(store) = store.map(|access| &body.insts[access.0]) else {
                        continue;
                    };
                    let is_next = self.accesses.follows(
                        load,
                        writer,
                        counter,
                        this.counting.step_ty.integer(step),
                    );
                    if !is_next || store.args[0] != body.insts[position].args[0] {
                        continue;
                    }
                    Some(store.args[2])
                }
                _ => continue,
            };
            preloads.push(slice);
            stored.push(source);
        }
        if preloads.is_empty() {
            return;
        }

        let loads: Vec<Value> = preloads
            .iter()
            .map(|slice| inst.regions[0].insts[slice[slice.len() - 1]].results[0])
            .collect();
        let firsts = self.preload(inst, this, &preloads, &loads);
        inst.regions[0].insts.retain(|inner| {
            inner
                .results
                .first()
                .is_none_or(|result| !loads.contains(result))
        });
        for ((param, first), next) in loads.into_iter().zip(firsts).zip(stored) {
            match next {
                Some(next) => inst.add_state(
                    State { first, param, next },
                    self.builder.value(self.builder.types[param]),
                ),
                None => _ = self.renaming.insert(param, first),
            }
        }
    }

    /// The positions of a load and of all that it needs in the body, and whether that includes the counter.
    fn slice(&self, body: &Region, load: usize) -> Option<(Vec<usize>, bool)> {
        let (mut needed, mut slice): (FxHashSet<Value>, _) =
            (body.insts[load].args.iter().copied().collect(), vec![load]);
        for (position, inst) in body.insts[..load].iter().enumerate().rev() {
            if inst.results.iter().any(|result| needed.contains(result)) {
                if !self.definitions.is_pure(inst) && !matches!(inst.op, Op::Check(_)) {
                    return None;
                }
                needed.extend(inst.args.iter().copied());
                slice.insert(0, position);
            }
        }
        let base_is_fixed = slice.iter().all(|&position| {
            !body.insts[position]
                .results
                .contains(&body.insts[load].args[0])
        });
        (base_is_fixed && body.params[1..].iter().all(|state| !needed.contains(state)))
            .then(|| (slice, needed.contains(&body.params[0])))
    }

    fn preload(
        &mut self,
        inst: &Inst,
        this: Loop,
        slices: &[Vec<usize>],
        loads: &[Value],
    ) -> Vec<Value> {
        self.builder.origin = inst.origin;
        let (body, runs) = (
            &inst.regions[0],
            Numbered::has_any(self.builder, this.counting, &inst.args),
        );
        let load = region(self.builder, |builder| {
            let mut renaming: Renaming = [(body.params[0], inst.args[0])].into_iter().collect();
            for &position in slices.iter().flatten() {
                let copy = builder.copy(&body.insts[position], &mut renaming, None);
                builder.push(copy);
            }
            loads.iter().map(|&load| renamed(&renaming, load)).collect()
        });
        let skip = region(self.builder, |builder| {
            loads
                .iter()
                .map(|&load| builder.simple(Op::Const(0), &[], builder.types[load]))
                .collect()
        });
        self.builder.branch(runs, load, skip).to_vec()
    }
}
