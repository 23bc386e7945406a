//! Scalar replacement of aggregates: turns a small fresh array whose indices are all constants into
//! one value for each element.
//!
//! ```text
//! let t = array(0, 2);                      let (x, y) = loop (x, y) = (0, 0) for i in 0..n {
//! for i in 0..n { t[0] += a[i];       =>        (x + a[i], y + b[i])
//!                 t[1] += b[i]; }           };
//! ```
//!
//! An element that a loop writes becomes its state, and one that a branch writes becomes its
//! result.
//!
//! Legal when the array's base is used only by those accesses and by the loop that fills it, so
//! that nothing else can reach its elements.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::remarks::{Remarks, Transformation};
use crate::ir::analysis::Definitions;
use crate::ir::copy::Renaming;
use crate::ir::rewrite::edit;
use crate::ir::{Builder, Function, Inst, Op, Region, State, Storage, Value};

/// Each element costs a steering operator in every loop that it passes through.
const MOST_ELEMENTS: u64 = 16;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Element {
    base: Value,
    index: u64,
}

/// The value that each element has at some point.
type Contents = BTreeMap<Element, Value>;

pub fn replace_small_arrays(function: &mut Function, remarks: &mut Remarks) {
    let mut replacer = Replacer {
        definitions: Definitions::of(&function.body),
        lengths: FxHashMap::default(),
        renaming: Renaming::default(),
    };
    function.body.visit(&mut |inst| {
        if let Op::Storage(Storage {
            capacity: Some(length @ ..=MOST_ELEMENTS),
            stack: false,
            ..
        }) = inst.op
        {
            replacer.lengths.insert(inst.result(), length);
        }
    });
    let mut other_uses = function.body.use_counts();
    function.body.visit(&mut |inst| {
        let filled = replacer.filled_by(inst).map(|(base, _)| base);
        if let Some(base) = filled.or(replacer.element_of(inst).map(|it| it.base)) {
            other_uses[base] -= 1;
        }
    });
    // An element that a `par` loop writes would become its state, and make it sequential.
    function.body.visit(&mut |inst| {
        let is_parallel = inst.as_for().is_some_and(|it| it.info().parallel);
        if is_parallel && replacer.filled_by(inst).is_none() {
            inst.visit(&mut |inner| {
                let base = inner.as_plain_store().map(|store| store.base());
                if let Some(base) =
                    base.filter(|&it| !inst.any(&|own| own.fresh_base() == Some(it)))
                {
                    other_uses[base] += 1;
                }
            });
        }
    });
    replacer.lengths.retain(|&base, _| other_uses[base] == 0);
    if !replacer.lengths.is_empty() {
        edit(function, |builder, body| {
            replacer.region(builder, body, &mut Contents::new(), remarks)
        });
    }
}

struct Replacer {
    definitions: Definitions,
    /// The arrays to replace, by their bases.
    lengths: FxHashMap<Value, u64>,
    renaming: Renaming,
}

impl Replacer {
    fn element_of(&self, inst: &Inst) -> Option<Element> {
        let access = inst.as_plain_access()?;
        let base = access.base();
        let index = self.definitions.constant(access.index())?;
        (index < *self.lengths.get(&base)?).then_some(Element { base, index })
    }

    /// Returns the base and the value, if `inst` is a loop that only gives every element that
    /// value.
    fn filled_by(&self, inst: &Inst) -> Option<(Value, Value)> {
        let for_loop = inst.as_for().filter(|_| inst.results.is_empty())?;
        let [only] = &for_loop.body().insts[..] else {
            return None;
        };
        let store = only.as_plain_store()?;
        let range = for_loop
            .range()
            .values()
            .map(|it| self.definitions.constant(it));
        let covers_array = range == [0, *self.lengths.get(&store.base())?, 1].map(Some)
            && !for_loop.counting().inclusive
            && store.index() == for_loop.counter();
        (covers_array && store.value() != for_loop.counter())
            .then_some((store.base(), store.value()))
    }

    fn elements(&self, base: Value) -> impl Iterator<Item = Element> + use<> {
        (0..self.lengths[&base]).map(move |index| Element { base, index })
    }

    /// Returns the elements that exist before `inst`, and that it writes at any depth.
    fn written_in(&self, inst: &Inst, contents: &Contents) -> Vec<Element> {
        let mut written = Vec::new();
        inst.visit(&mut |inner| {
            written.extend(
                self.element_of(inner)
                    .filter(|_| inner.as_plain_store().is_some()),
            );
            written.extend(
                self.filled_by(inner)
                    .into_iter()
                    .flat_map(|it| self.elements(it.0)),
            );
        });
        contents
            .keys()
            .copied()
            .filter(|it| written.contains(it))
            .collect()
    }

    fn region(
        &mut self,
        builder: &mut Builder,
        region: &mut Region,
        contents: &mut Contents,
        remarks: &mut Remarks,
    ) {
        for mut inst in builder.reopen(region) {
            self.renaming.apply(&mut inst.args);
            builder.origin = inst.origin;
            if let Some((base, value)) = self.filled_by(&inst) {
                builder.dissolved_loops.extend(inst.origin.source_loop);
                contents.extend(self.elements(base).map(|it| (it, self.renaming.get(value))));
            } else if let Some(element) = self.element_of(&inst) {
                match inst.as_plain_store() {
                    Some(store) => _ = contents.insert(element, store.value()),
                    None => self.renaming.insert(inst.result(), contents[&element]),
                }
            } else {
                if let Op::Storage(storage) = inst.op
                    && self.lengths.contains_key(&inst.result())
                {
                    let zero = builder.constant(storage.element, 0);
                    contents.extend(self.elements(inst.result()).map(|it| (it, zero)));
                    let message = "kept this array's elements as values".to_owned();
                    remarks.did(inst.origin.span, Transformation::SmallArray, message);
                }
                self.thread(builder, &mut inst, contents, remarks);
                builder.push(inst);
            }
        }
        builder.close_into(region);
        self.renaming.apply(&mut region.yields);
    }

    /// Takes the elements through the regions of a branch or a loop.
    fn thread(
        &mut self,
        builder: &mut Builder,
        inst: &mut Inst,
        contents: &mut Contents,
        remarks: &mut Remarks,
    ) {
        if inst.regions.is_empty() {
            return;
        }
        let written = self.written_in(inst, contents);
        let values =
            |contents: &Contents| -> Vec<Value> { written.iter().map(|it| contents[it]).collect() };
        let firsts = values(contents);
        let params = if inst.op.is_loop() {
            builder.values_like(&firsts)
        } else {
            firsts.clone()
        };
        let results = builder.values_like(&firsts);

        // The values at the end of each region. A `While`'s body goes on from its header.
        let mut ends: Vec<Vec<Value>> = Vec::new();
        for region in &mut inst.regions {
            let starts = ends
                .last()
                .filter(|_| inst.op.is_while())
                .unwrap_or(&params);
            let mut inside = contents.clone();
            inside.extend(written.iter().copied().zip(starts.iter().copied()));
            self.region(builder, region, &mut inside, remarks);
            ends.push(values(&inside));
        }
        for (position, &result) in results.iter().enumerate() {
            let state = State {
                first: firsts[position],
                param: params[position],
                next: ends[ends.len() - 1][position],
            };
            match inst.op {
                Op::For(_) => inst.add_for_state(state, result),
                Op::While(_) => inst.add_while_state(state, ends[0][position], result),
                _ => {
                    inst.results.push(result);
                    for (arm, values) in inst.regions.iter_mut().zip(&ends) {
                        arm.yields.push(values[position]);
                    }
                }
            }
        }
        contents.extend(written.into_iter().zip(results));
    }
}
