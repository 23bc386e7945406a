//! Lowers optimised IR to a dataflow graph.
//!
//! Invariant: every value yields exactly one token each time its region runs, and every operator in a region
//! waits, through its inputs, for the control of that region. So the graph needs no more than two slots a channel,
//! ends with only its resting tokens, and gives results that no timing can change.

mod control;
mod memory;
mod prune;
mod scope;
mod scratchpads;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

use self::scope::{Scope, ScopeData, Signal};
use crate::base::value::{Operation, ScalarOp};
use crate::ir::{Definitions, Flat, Inst, Level, Op, Origin, Region, Table, Type, Value};
use crate::machine::fabric::Fabric;
use crate::machine::graph::{Graph, Node, Storage, StorageData, Word};
use crate::machine::operator::{Operator, Width};

struct Lowering<'a> {
    flat: &'a Flat,
    level: Level,
    definitions: Definitions,
    uses: SecondaryMap<Value, u32>,
    graph: Graph,
    scopes: PrimaryMap<Scope, ScopeData>,
    /// Where each value is made, and on what it comes out.
    homes: SecondaryMap<Value, Option<(Scope, Signal)>>,
    /// Signals already brought into a scope.
    imports: FxHashMap<(Signal, Scope), Signal>,
    /// By control and value, so that both outputs of a switch are used.
    switches: FxHashMap<(Signal, Signal), Node>,
    tables: FxHashMap<Table, Storage>,
    /// The operators that stay even if nothing uses their outputs.
    needed: Vec<Node>,
    origin: Origin,
}

pub fn lower(flat: &Flat, level: Level, fabric: &Fabric) -> Graph {
    let body = &flat.function.body;
    let mut lowering = Lowering {
        flat,
        level,
        definitions: Definitions::of(body),
        uses: body.use_counts(),
        graph: Graph {
            signature: flat.signature.clone(),
            ..Graph::default()
        },
        scopes: PrimaryMap::new(),
        homes: SecondaryMap::new(),
        imports: FxHashMap::default(),
        switches: FxHashMap::default(),
        tables: FxHashMap::default(),
        needed: Vec::new(),
        origin: flat.span.into(),
    };
    let root = lowering.scopes.push(ScopeData::default());
    lowering.region(body, root);
    lowering.origin = flat.span.into();
    for (word, &value) in body.yields.iter().enumerate() {
        let signal = lowering.get(value, root);
        let node = lowering.fire(Operator::Result(word as u32), &[signal], root);
        lowering.needed.push(node);
    }
    let mut graph = lowering.graph;
    prune::keep_needed(&mut graph, lowering.needed);
    if level != Level::Plain {
        scratchpads::place(&mut graph, fabric);
    }
    debug_assert_eq!(crate::machine::graph::verify(&graph), Ok(()));
    graph
}

impl Lowering<'_> {
    fn width(&self, value: Value) -> Width {
        match self.flat.function.types[value] {
            Type::Scalar(ty) => Width::of(ty),
            Type::Base => Width::Word,
            Type::Token => Width::Bit,
        }
    }

    fn region(&mut self, region: &Region, scope: Scope) {
        let outer = self.origin;
        for inst in &region.insts {
            self.origin = inst.origin;
            self.inst(inst, scope);
        }
        self.origin = outer;
    }

    fn inst(&mut self, inst: &Inst, scope: Scope) {
        let signal = match inst.op {
            Op::Const(word) => Signal::number(word),
            Op::Argument(argument) => Signal::Immediate(Word::Argument(argument)),
            Op::Table(table) => Signal::Immediate(Word::Address(self.table(table))),
            Op::Storage(storage) => {
                let (element, capacity, span) =
                    (storage.element, storage.capacity, Some(inst.origin.span));
                let data = StorageData {
                    element,
                    capacity,
                    contents: Vec::new(),
                    scratchpad: false,
                    span,
                };
                let storage = self.graph.storages.push(data);
                self.define(
                    inst.results[1],
                    scope,
                    Signal::Immediate(Word::Capacity(storage)),
                );
                Signal::Immediate(Word::Address(storage))
            }
            Op::Scalar(op) if keeps_the_word(op) => {
                self.homes[inst.results[0]] = self.homes[inst.args[0]];
                return;
            }
            Op::Scalar(op) => self.compute(Operator::Arithmetic(op), inst, &inst.args, scope),
            Op::Check(check) => self.compute(
                Operator::Check(check, self.width(inst.args[0])),
                inst,
                &inst.args,
                scope,
            ),
            Op::Select => {
                let operator = Operator::Select(self.width(inst.results[0]));
                self.compute(
                    operator,
                    inst,
                    &[inst.args[0], inst.args[2], inst.args[1]],
                    scope,
                )
            }
            Op::After => {
                let tokens = self.get_all(&inst.args, scope);
                self.join(&tokens, scope).unwrap_or(Signal::number(0))
            }
            Op::Stride => self.stride(
                crate::base::value::ScalarType::I64,
                inst.args[0],
                inst.args[1],
                scope,
            ),
            Op::Access(_) | Op::Fused(_) => return self.access(inst, scope),
            Op::Fence => return self.fence(inst, scope),
            Op::Cluster(op) => return self.call(op, inst, scope),
            Op::If => return self.branch(inst, scope),
            Op::For(this) => return self.counted_loop(inst, this.counting, scope),
            Op::While => return self.while_loop(inst, scope),
            Op::Lanes => {
                inst.regions
                    .iter()
                    .for_each(|lane| self.region(lane, scope));
                let yields = inst.regions.iter().flat_map(|lane| &lane.yields);
                return inst
                    .results
                    .iter()
                    .zip(yields)
                    .for_each(|(&result, &value)| self.homes[result] = self.homes[value]);
            }
            Op::Alloc { .. } | Op::Call { .. } | Op::Claim => {
                unreachable!("`ir::optimise` leaves none of these")
            }
        };
        self.define(inst.results[0], scope, signal);
    }

    fn compute(&mut self, operator: Operator, inst: &Inst, args: &[Value], scope: Scope) -> Signal {
        let inputs = self.get_all(args, scope);
        let node = self.fire(operator, &inputs, scope);
        if !self.definitions.is_pure(inst) {
            self.needed.push(node);
        }
        Signal::of(node, 0)
    }

    fn table(&mut self, table: Table) -> Storage {
        *self.tables.entry(table).or_insert_with(|| {
            let (array, span) = (&self.flat.tables[table], Some(self.origin.span));
            let (capacity, contents) = (Some(array.count() as u64), array.bytes.clone());
            self.graph.storages.push(StorageData {
                element: array.element,
                capacity,
                contents,
                scratchpad: false,
                span,
            })
        })
    }
}

/// Whether the result is the operand's own canonical word, so that no operator is needed.
fn keeps_the_word(op: ScalarOp) -> bool {
    match op.operation {
        Operation::Convert(to) if !op.ty.is_float() && !to.is_float() => {
            to.bits() == 64
                || to.limits().0 <= op.ty.limits().0 && op.ty.limits().1 <= to.limits().1
        }
        operation => operation == Operation::Bitcast,
    }
}
