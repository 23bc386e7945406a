//! Folds constants, applies identities, shares common subexpressions, and resolves branches and loop state that
//! are known. Constants, arguments and tables end up at the top of the function, once each.

mod algebra;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::base::value::{Array, Operation, ScalarType};
use crate::ir::analysis::Definitions;
use crate::ir::walk::edit;
use crate::ir::{
    Access, AccessKind, Builder, Function, Inst, Op, Region, Table, Type, Value, Values,
};

/// A loop's state may turn out fixed only once an inner loop's has, which takes another round.
const MOST_ROUNDS: usize = 8;

struct Folder<'a> {
    builder: &'a mut Builder,
    tables: &'a PrimaryMap<Table, Array>,
    definitions: Definitions,
    replaced: SecondaryMap<Value, Option<Value>>,
    prologue: Vec<Inst>,
    leaves: FxHashMap<(Op, Type), Value>,
    /// The expressions in sight, and the order in which they came into it.
    available: FxHashMap<(Op, Values), Value>,
    scoped: Vec<(Op, Values)>,
    /// The conditions of the branches around this place.
    decided: FxHashMap<Value, bool>,
    again: bool,
    /// Values numbered below this are shared but not simplified.
    settled: usize,
}

/// The first `settled` values keep every operand that they depend on, and if there are any, so do all branches and
/// loops. That is for after `order`, when a dependence may stand in for a token.
pub fn fold(function: &mut Function, tables: &PrimaryMap<Table, Array>, settled: usize) {
    for _ in 0..MOST_ROUNDS {
        let mut again = false;
        edit(function, |builder, body| {
            let mut folder = Folder {
                builder,
                tables,
                definitions: Definitions::default(),
                replaced: SecondaryMap::new(),
                prologue: Vec::new(),
                leaves: FxHashMap::default(),
                available: FxHashMap::default(),
                scoped: Vec::new(),
                decided: FxHashMap::default(),
                again: false,
                settled,
            };
            let mut body = folder.region(body);
            body.insts.splice(0..0, folder.prologue);
            again = folder.again;
            body
        });
        if !again {
            break;
        }
    }
}

impl Folder<'_> {
    fn resolve(&mut self, value: Value) -> Value {
        let value = self.replaced[value].unwrap_or(value);
        match self.decided.get(&value) {
            Some(&holds) => self.constant(ScalarType::Bool, holds.into()),
            None => value,
        }
    }

    fn leaf(&mut self, op: Op, ty: Type) -> Value {
        *self.leaves.entry((op, ty)).or_insert_with(|| {
            let (value, origin) = (self.builder.value(ty), self.builder.origin);
            let inst = Inst {
                op,
                args: Values::new(),
                results: [value][..].into(),
                regions: Vec::new(),
                origin,
            };
            self.definitions.record(&inst);
            self.prologue.push(inst);
            value
        })
    }

    fn constant(&mut self, ty: ScalarType, word: u64) -> Value {
        self.leaf(Op::Const(ty.wrap(word)), Type::Scalar(ty))
    }

    /// The value of an expression: a simpler one, one that is already there, or a new instruction.
    fn make(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        self.simplify(op, args)
            .unwrap_or_else(|| self.share(op, args, ty))
    }

    fn share(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        let key = (op, Values::from(args));
        if let Some(&known) = self.available.get(&key) {
            return known;
        }
        let (value, origin) = (self.builder.value(ty), self.builder.origin);
        self.push(Inst {
            op,
            args: key.1.clone(),
            results: [value][..].into(),
            regions: Vec::new(),
            origin,
        });
        self.available.insert(key.clone(), value);
        self.scoped.push(key);
        value
    }

    fn compute(&mut self, operation: Operation, args: &[Value]) -> Value {
        let op = operation.on(self.builder.scalar_type(args[0]));
        self.make(Op::Scalar(op), args, Type::Scalar(op.result_type()))
    }

    fn push(&mut self, inst: Inst) {
        self.definitions.record(&inst);
        self.builder.push(inst);
    }

    fn forget_since(&mut self, mark: usize) {
        for key in self.scoped.drain(mark..) {
            self.available.remove(&key);
        }
    }

    /// Leaves what the region computes in sight.
    fn region(&mut self, mut region: Region) -> Region {
        self.builder.open(std::mem::take(&mut region.params));
        let yields = self.contents(region);
        self.builder.close(yields)
    }

    fn scope(&mut self, region: Region) -> Region {
        let mark = self.scoped.len();
        let region = self.region(region);
        self.forget_since(mark);
        region
    }

    fn contents(&mut self, region: Region) -> Vec<Value> {
        region.insts.into_iter().for_each(|inst| self.inst(inst));
        region
            .yields
            .into_iter()
            .map(|value| self.resolve(value))
            .collect()
    }

    fn replace(&mut self, results: &[Value], values: &[Value]) {
        results
            .iter()
            .zip(values)
            .for_each(|(&result, &value)| self.replaced[result] = Some(value));
    }

    fn inst(&mut self, mut inst: Inst) {
        inst.args = inst.args.iter().map(|&arg| self.resolve(arg)).collect();
        self.builder.origin = inst.origin;
        let ty = inst
            .results
            .first()
            .map(|&result| self.builder.types[result]);
        let value = match (inst.op, ty) {
            (op, Some(ty)) if op.is_leaf() => self.leaf(op, ty),
            (Op::Scalar(_) | Op::Select | Op::Check(_), Some(ty))
                if inst.results[0].index() < self.settled =>
            {
                self.share(inst.op, &inst.args, ty)
            }
            (Op::Scalar(_) | Op::Select | Op::Check(_), Some(ty)) => {
                self.make(inst.op, &inst.args, ty)
            }
            (
                Op::Access(Access {
                    kind: AccessKind::Load,
                    element,
                    ..
                }),
                _,
            ) => match self.table_entry(&inst) {
                Some(word) => self.constant(element, word),
                None => return self.push(inst),
            },
            (Op::If, _) if self.settled == 0 => return self.branch(inst),
            (Op::For(_) | Op::While, _) => return self.repetition(inst),
            _ => {
                inst.regions = inst
                    .regions
                    .into_iter()
                    .map(|region| self.scope(region))
                    .collect();
                return self.push(inst);
            }
        };
        self.replace(&inst.results, &[value]);
    }

    fn table_entry(&self, load: &Inst) -> Option<u64> {
        let (Op::Table(table), _) = self.definitions.get(load.args[0])? else {
            return None;
        };
        let index = self.definitions.constant(load.args[1])?;
        (index < self.tables[table].count() as u64).then(|| self.tables[table].word(index as usize))
    }

    fn branch(&mut self, mut inst: Inst) {
        if let Some((Operation::Not, args)) = self.definitions.operation(inst.args[0]) {
            inst.args[0] = args[0];
            inst.regions.swap(0, 1);
        }
        let condition = self.resolve(inst.args[0]);
        if let Some(holds) = self.definitions.constant(condition) {
            let yields = self.contents(inst.regions.swap_remove(usize::from(holds == 0)));
            return self.replace(&inst.results, &yields);
        }
        for (arm, holds) in [(0, true), (1, false)] {
            self.decided.insert(condition, holds);
            inst.regions[arm] = self.scope(std::mem::take(&mut inst.regions[arm]));
        }
        self.decided.remove(&condition);
        let mut first_with: FxHashMap<(Value, Value), Value> = FxHashMap::default();
        for (at, &result) in inst.results.iter().enumerate() {
            let (a, b) = (inst.regions[0].yields[at], inst.regions[1].yields[at]);
            let words = (self.definitions.constant(a), self.definitions.constant(b));
            self.replaced[result] = Some(match self.builder.types[result] {
                _ if a == b => a,
                Type::BOOL if words == (Some(1), Some(0)) => condition,
                _ => *first_with.entry((a, b)).or_insert(result),
            });
        }
        self.push(inst);
    }

    fn repetition(&mut self, mut inst: Inst) {
        let states: Vec<_> = inst.states().filter(|_| self.settled == 0).collect();
        for (part, state) in states.into_iter().enumerate().rev() {
            if state.next == state.param || self.resolve(state.next) == state.first {
                self.replaced[state.param] = Some(state.first);
                if inst.op != Op::While {
                    self.replaced[inst.results[part]] = Some(state.first);
                }
                inst.remove_state(part);
            }
        }
        if let Op::For(this) = inst.op
            && let [Some(lo), Some(hi), Some(step @ 1..)] =
                [0, 1, 2].map(|at| self.definitions.constant(inst.args[at]))
            && self.settled == 0
            && let trips @ 0..=1 = this.counting.trips(lo, hi, step)
        {
            let (body, mut state) = (inst.regions.remove(0), inst.args[3..].to_vec());
            if trips == 1 {
                self.replace(&body.params, &[&inst.args[..1], &state[..]].concat());
                state = self.contents(body);
            }
            return self.replace(&inst.results, &state);
        }
        let mark = self.scoped.len();
        inst.regions = inst
            .regions
            .into_iter()
            .map(|region| self.region(region))
            .collect();
        self.forget_since(mark);
        self.again |= self.settled == 0
            && inst
                .states()
                .any(|state| state.next == state.param || state.next == state.first);
        if inst.op == Op::While && self.settled == 0 {
            let mut inside: Vec<Value> = inst.regions[0].params.clone();
            inside.extend(
                inst.regions[0]
                    .insts
                    .iter()
                    .flat_map(|inner| &inner.results),
            );
            for (&result, &exit) in inst.results.iter().zip(&inst.regions[0].yields[1..]) {
                self.replaced[result] = Some(exit).filter(|exit| !inside.contains(exit));
            }
        }
        self.push(inst);
    }
}
