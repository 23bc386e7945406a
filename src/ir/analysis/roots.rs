//! Which allocations each base may be. Calls must have been inlined.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::base::value::Argument;
use crate::ir::{Function, Inst, Op, Table, Type, Value};

/// An allocation. Two different roots never overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Root {
    Parameter(u32),
    Table(Table),
    /// An `Alloc` or a `Storage`, by the base that it gives.
    Fresh(Value),
}

pub struct Roots {
    of: SecondaryMap<Value, SmallVec<[Root; 2]>>,
}

impl Roots {
    pub fn new(function: &Function) -> Roots {
        let mut of: SecondaryMap<Value, SmallVec<[Root; 2]>> = SecondaryMap::new();
        let mut flows_to: SecondaryMap<Value, Vec<Value>> = SecondaryMap::new();
        // A stack's contents go by the name of its capacity, which is no base and so is free for that.
        let mut contents: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
        let mut news: Vec<(Value, Root)> = Vec::new();
        let is_base = |value: &Value| function.types[*value] == Type::Base;
        function.body.visit(&mut |inst| {
            match inst.op {
                Op::Argument(Argument::Address(parameter)) => {
                    news.push((inst.results[0], Root::Parameter(parameter)))
                }
                Op::Table(table) => news.push((inst.results[0], Root::Table(table))),
                Op::Alloc { .. } | Op::Storage(_) => {
                    news.push((inst.results[0], Root::Fresh(inst.results[0])));
                    contents[inst.results[0]] = Some(inst.results[1]);
                }
                Op::Access(_) | Op::Fused(_) => {
                    if let Some(contents) = contents[inst.args[0]] {
                        inst.args[1..]
                            .iter()
                            .copied()
                            .filter(is_base)
                            .for_each(|base| flows_to[base].push(contents));
                        flows_to[contents].extend(inst.results.iter().copied().filter(is_base));
                    }
                }
                _ => {}
            }
            for (from, to) in flows(inst).into_iter().filter(|(from, _)| is_base(from)) {
                flows_to[from].push(to);
            }
        });
        while let Some((value, root)) = news.pop() {
            if let Err(at) = of[value].binary_search(&root) {
                of[value].insert(at, root);
                news.extend(flows_to[value].iter().map(|&next| (next, root)));
            }
        }
        Roots { of }
    }

    /// Sorted.
    pub fn of(&self, base: Value) -> &[Root] {
        &self.of[base]
    }

    pub fn may_overlap(&self, a: Value, b: Value) -> bool {
        self.of(a).iter().any(|root| self.of(b).contains(root))
    }
}

/// The pairs of values of which the first may become the second.
pub fn flows(inst: &Inst) -> Vec<(Value, Value)> {
    let to_results = |values: &[Value]| {
        values
            .iter()
            .copied()
            .zip(inst.results.iter().copied())
            .collect::<Vec<_>>()
    };
    let mut pairs: Vec<_> = inst
        .states()
        .flat_map(|state| [(state.first, state.param), (state.next, state.param)])
        .collect();
    match inst.op {
        Op::Select => pairs.extend([
            (inst.args[1], inst.results[0]),
            (inst.args[2], inst.results[0]),
        ]),
        Op::If => pairs.extend(inst.regions.iter().flat_map(|arm| to_results(&arm.yields))),
        Op::For(_) => pairs.extend(to_results(&inst.regions[0].params[1..])),
        Op::While => pairs.extend(to_results(&inst.regions[0].yields[1..])),
        _ => {}
    }
    pairs
}
