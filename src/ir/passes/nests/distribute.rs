//! Loop distribution: makes several loops of one, so that each is a perfect nest that can have a
//! schedule of its own.
//!
//! ```text
//! for i in 0..n {                         for i in 0..n { a[i][k] /= pivot; }
//!     a[i][k] /= pivot;             =>    for i in 0..n {
//!     for j in 0..n { a[i][j] -= …; }         for j in 0..n { a[i][j] -= …; }
//! }                                       }
//! ```
//!
//! The body is cut into *pieces*, which keep their order. A later piece that needs a value of an
//! earlier one computes it again if it can. Otherwise the value crosses in a temporary array, which
//! is known as scalar expansion. The loop then runs in strips, so that the array has a fixed size.
//!
//! A cut is legal unless the loop carries a dependence backward over it: from an access after the
//! cut to an access before it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::value::Operation::Sub;
use crate::base::value::Signature;
use crate::ir::analysis::affine::{Forms, Nest};
use crate::ir::copy::Renaming;
use crate::ir::passes::iterations::{counts_up_moderately, in_strips, strip_length};
use crate::ir::passes::remarks::{Remarks, Transformation};
use crate::ir::rewrite::edit;
use crate::ir::{
    Address, Builder, ForLoop, Function, Inst, InstId, LoopInfo, LoopRange, Op, Region, Storage,
    Type, Value,
};

/// The iterations in a strip. Each strip waits for its pieces in turn, so it should be long.
const STRIP: u64 = 1024;

/// Distributes the innermost loops that want it. Returns whether there were any, since the loops
/// around them may then want it too.
pub fn distribute(function: &mut Function, signature: &Signature, remarks: &mut Remarks) -> bool {
    if !function
        .body
        .any(&|inst| inst.op.is_loop() && inst.holds_loop())
    {
        return false;
    }
    let mut distributor = Distributor {
        forms: Forms::new(function, signature),
        remarks,
    };
    let mut found = false;
    edit(function, |builder, body| {
        found = distributor.region(builder, body, None);
    });
    found
}

struct Distributor<'a, 'b> {
    forms: Forms,
    remarks: &'a mut Remarks<'b>,
}

impl Distributor<'_, '_> {
    /// `outer` is the counter of the loop whose body the region is, if that loop has no state.
    fn region(&mut self, builder: &mut Builder, region: &mut Region, outer: Option<Value>) -> bool {
        let mut found = false;
        for mut inst in builder.reopen(region) {
            let for_loop = inst.as_for();
            let has_written_count = for_loop.is_some_and(|it| it.info().copies.is_some());
            let stateless = for_loop.filter(|it| it.state_params().is_empty());
            let counter = stateless.map(|it| it.counter());
            let mut found_inside = false;
            for inner in inst.regions.iter_mut().filter(|_| !has_written_count) {
                found_inside |= self.region(builder, inner, counter);
            }
            let may_cut = !found_inside && !has_written_count;
            let plan = may_cut.then(|| Plan::of(&inst, outer, &self.forms, builder));
            match plan.flatten() {
                Some(plan) => {
                    self.remark(&inst, &plan);
                    builder.origin = inst.origin;
                    plan.add(builder);
                    found = true;
                }
                None => builder.push(inst),
            }
            found |= found_inside;
        }
        builder.close_into(region);
        found
    }

    fn remark(&mut self, inst: &Inst, plan: &Plan) {
        let span = inst.origin.span;
        let name = self.remarks.loop_name(span);
        let message = format!("distributed {name} into {} loops", plan.pieces.len());
        self.remarks.did(span, Transformation::Distribute, message);
        if !plan.expanded.is_empty() {
            let message = "passed values between those loops in temporary arrays".to_owned();
            self.remarks.did(span, Transformation::Expand, message);
        }
    }
}

/// One of the new loops.
#[derive(Default)]
struct Piece {
    /// The positions in the body of its instructions, with those that it repeats.
    insts: Vec<usize>,
    /// The values that it takes from temporary arrays.
    fetched: Vec<Value>,
    /// It computes the loop's state.
    has_state: bool,
}

struct Plan<'a> {
    root: &'a Inst,
    for_loop: ForLoop<'a>,
    pieces: Vec<Piece>,
    /// The values that cross in temporary arrays.
    expanded: Vec<Value>,
    /// The most iterations that the loop has, if it is a short strip already.
    strip: Option<u64>,
}

/// Choosing the cuts.
impl<'a> Plan<'a> {
    fn of(root: &'a Inst, outer: Option<Value>, forms: &Forms, builder: &Builder) -> Option<Self> {
        let for_loop = root.as_for()?;
        if !root.holds_loop() && outer.is_none() {
            return None;
        }
        let nest = Nest::of(root, forms)?;
        if !nest.checks.is_empty() || !nest.loops.iter().all(|it| it.is_affine()) {
            return None;
        }
        let body = Body::new(for_loop, &nest, forms);
        let mut cuts = match outer {
            Some(outer) if !root.holds_loop() => body.cuts_between_statements(outer),
            _ if for_loop.state_params().is_empty() => body.cuts_around_loops(),
            _ => return None,
        };
        if cuts.is_empty() {
            return None;
        }
        let dependences = nest.dependences(forms);
        for dependence in dependences.iter().filter(|it| it.carrier == Some(0)) {
            let [source, sink] = [dependence.source, dependence.sink].map(|it| body.position(it));
            cuts.retain(|&cut| !(sink < cut && cut <= source));
        }
        let ends = dependences.iter().flat_map(|it| [it.source, it.sink]);
        let dependent: FxHashSet<usize> = ends.map(|it| body.position(it)).collect();

        let plan = body.cut(root, &cuts, &dependent)?;
        let is_scalar = |&value: &Value| matches!(builder.types[value], Type::Scalar(_));
        let can_expand = plan.expanded.iter().all(is_scalar)
            && for_loop.state_params().is_empty()
            && counts_up_moderately(for_loop, &forms.intervals);
        (plan.pieces.len() > 1 && (plan.expanded.is_empty() || can_expand)).then_some(plan)
    }
}

/// The body of a loop that may be cut. A cut is the position of the first instruction after it.
struct Body<'a, 'b> {
    for_loop: ForLoop<'a>,
    insts: &'a [Inst],
    nest: &'b Nest,
    forms: &'b Forms,
    /// For each instruction at any depth, the position of the one that holds it.
    holders: FxHashMap<InstId, usize>,
}

impl<'a, 'b> Body<'a, 'b> {
    fn new(for_loop: ForLoop<'a>, nest: &'b Nest, forms: &'b Forms) -> Self {
        let insts = &for_loop.body().insts[..];
        let holders = for_loop.body().holders();
        Body {
            for_loop,
            insts,
            nest,
            forms,
            holders,
        }
    }

    /// Returns the position of the instruction that holds one of the nest's references.
    fn position(&self, reference: usize) -> usize {
        self.holders[&self.nest.references[reference].inst]
    }

    /// Returns, for each store in the instruction at `position`, whether it moves with `counter`.
    fn stores_move_with(&self, position: usize, counter: Value) -> Vec<bool> {
        let held = self.nest.references.iter().filter(|reference| {
            let writes = self.forms.accesses.of(reference.inst).writes;
            writes && self.holders[&reference.inst] == position
        });
        held.map(|it| it.index.as_ref().is_none_or(|it| it.mentions(counter)))
            .collect()
    }

    /// Puts each inner loop into a piece of its own. A loop that computes sums keeps the code
    /// around it, which starts and finishes them.
    fn cuts_around_loops(&self) -> Vec<usize> {
        let mut cuts = Vec::new();
        let mut has_seen_loop = false;
        for (position, inst) in self.insts.iter().enumerate() {
            if !inst.is_or_holds_loop() {
                continue;
            }
            let Some(inner) = inst.as_for() else {
                return Vec::new();
            };
            let moves = self.stores_move_with(position, inner.counter());
            let computes_sums = !inner.state_params().is_empty() || moves.contains(&false);
            if has_seen_loop || !computes_sums {
                cuts.push(position);
            }
            if !computes_sums {
                cuts.push(position + 1);
            }
            has_seen_loop = computes_sums;
        }
        cuts
    }

    /// Separates the statements of an innermost loop if one sums along this loop and another along
    /// the loop around it. Together they leave neither loop parallel.
    fn cuts_between_statements(&self, outer: Value) -> Vec<usize> {
        let positions = 0..self.insts.len();
        let sums_along = |counter: Value| {
            let is_fixed = |at: usize| self.stores_move_with(at, counter).contains(&false);
            positions.clone().any(is_fixed)
        };
        let has_state = !self.for_loop.state_params().is_empty();
        if !sums_along(outer) || !(has_state || sums_along(self.for_loop.counter())) {
            return Vec::new();
        }
        let stores = positions.filter(|&at| !self.stores_move_with(at, outer).is_empty());
        stores.map(|position| position + 1).collect()
    }

    /// Works out each piece's instructions, from the last piece to the first. The instructions at
    /// the `dependent` positions take part in a dependence, and so must keep their places.
    fn cut(
        &self,
        root: &'a Inst,
        cuts: &[usize],
        dependent: &FxHashSet<usize>,
    ) -> Option<Plan<'a>> {
        let definitions = &self.forms.definitions;
        let has_effect = |inst: &Inst| {
            let is_control = matches!(inst.op, Op::If | Op::For(_));
            !is_control && !definitions.is_pure(inst) && inst.as_plain_load().is_none()
        };
        let mut plan = Plan {
            root,
            for_loop: self.for_loop,
            pieces: Vec::new(),
            expanded: Vec::new(),
            strip: strip_length(self.for_loop, definitions).filter(|&it| it <= STRIP),
        };
        let mut end = self.insts.len();
        for &start in cuts.iter().rev().chain(&[0]) {
            let mut piece = Piece::default();
            let mut needed: FxHashSet<Value> = FxHashSet::default();
            if plan.pieces.is_empty() && !self.for_loop.state_params().is_empty() {
                piece.has_state = true;
                needed.extend(self.for_loop.next_state());
            }
            for (position, inst) in self.insts[..end].iter().enumerate().rev() {
                let is_own = position >= start;
                let is_needed = inst.results.iter().any(|it| needed.contains(it));
                let is_kept = inst.results.iter().any(|it| plan.expanded.contains(it));
                let can_repeat =
                    inst.regions.is_empty() && !has_effect(inst) && !dependent.contains(&position);
                if is_own && (is_kept || inst.any(&has_effect))
                    || is_needed && (is_own || can_repeat)
                {
                    piece.insts.insert(0, position);
                    inst.each_use(&mut |value| needed.extend([value]));
                } else if is_needed {
                    let results = inst.results.iter();
                    piece
                        .fetched
                        .extend(results.filter(|it| needed.contains(it)));
                }
            }
            let mut state = self.for_loop.state_params().iter();
            if !piece.has_state && state.any(|it| needed.contains(it)) {
                return None;
            }
            plan.expanded.extend(&piece.fetched);
            if piece.has_state || !piece.insts.is_empty() {
                plan.pieces.insert(0, piece);
            }
            end = start;
        }
        plan.expanded.sort_unstable();
        plan.expanded.dedup();
        Some(plan)
    }
}

/// Adding the new loops.
impl Plan<'_> {
    fn add(&self, builder: &mut Builder) {
        let range = self.for_loop.range();
        if self.expanded.is_empty() {
            return self.add_pieces(builder, range, &[]);
        }
        let mut arrays = Vec::new();
        for &value in &self.expanded {
            let storage = Storage {
                element: builder.scalar_type(value),
                capacity: Some(self.strip.unwrap_or(STRIP)),
                stack: false,
            };
            arrays.push(builder.storage(storage).base);
        }
        if self.strip.is_some() {
            return self.add_pieces(builder, range, &arrays);
        }
        let info = LoopInfo {
            parallel: false,
            ..self.for_loop.info()
        };
        in_strips(builder, info, range, STRIP, |builder, strip| {
            self.add_pieces(builder, strip, &arrays)
        });
    }

    fn add_pieces(&self, builder: &mut Builder, range: LoopRange, arrays: &[Value]) {
        // An iteration of the source is now spread over the pieces.
        let info = LoopInfo {
            weight: None,
            ..self.for_loop.info()
        };
        for piece in &self.pieces {
            let counter = builder.value_like(range.start);
            let state_count = usize::from(piece.has_state) * self.root.results.len();
            let state = builder.values_like(&self.root.results[..state_count]);
            builder.open([&[counter], &state[..]].concat());
            let mut renaming = Renaming::default();
            renaming.insert(self.for_loop.counter(), counter);
            renaming.insert_all(self.for_loop.state_params(), &state);
            self.add_body(builder, piece, range.start, arrays, &mut renaming);
            let body = builder.close(renaming.get_all(&self.for_loop.next_state()[..state_count]));

            let args = [&range.values(), &self.for_loop.first_state()[..state_count]].concat();
            let new_loop =
                builder.new_inst(Op::For(info), &args, &self.root.results[..state_count]);
            let regions = vec![body];
            builder.push(Inst {
                regions,
                ..new_loop
            });
        }
    }

    fn add_body(
        &self,
        builder: &mut Builder,
        piece: &Piece,
        start: Value,
        arrays: &[Value],
        renaming: &mut Renaming,
    ) {
        let counter = renaming.get(self.for_loop.counter());
        let index = builder.compute(Sub, &[counter, start]);
        let address = |value: Value| {
            let position = self.expanded.iter().position(|&it| it == value)?;
            let base = arrays[position];
            Some(Address { base, index })
        };
        for &value in &piece.fetched {
            let address = address(value).expect("a fetched value is expanded");
            renaming.insert(value, builder.load(address, builder.types[value]));
        }
        for &position in &piece.insts {
            let inst = &self.for_loop.body().insts[position];
            builder.add_copy(inst, renaming);
            for &result in &inst.results {
                if let Some(address) = address(result) {
                    builder.store(address, renaming.get(result));
                }
            }
        }
    }
}
