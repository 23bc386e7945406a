//! Describes a piece apart from its inputs, so that `share` can find the pieces that are alike.

use rustc_hash::FxHashMap;

use super::piece::Piece;
use crate::ir::analysis::{Definitions, Root, Roots};
use crate::ir::passes::lengths::Lengths;
use crate::ir::{CallChain, Function, Inst, InstId, Label, Op, Origin, Slot, Type, Value};

/// A function, with numbers for the names of its values, its inputs and its arrays.
#[derive(Default, PartialEq, Eq, Hash)]
pub struct Shape {
    code: Vec<Symbol>,
    /// The assumptions, each as its constant and its terms: an input and a factor.
    facts: Vec<(i64, Vec<(usize, i16)>)>,
    pub inputs: Vec<InputShape>,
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
pub struct InputShape {
    ty: Type,
    /// For a base, the arrays that it may point to.
    pub arrays: Vec<u32>,
    pub has_length: bool,
}

/// A piece, seen as a call of the subroutine that has its shape.
pub struct Call {
    pub shape: Shape,
    /// The leaves that the code uses, but for the constants.
    pub inputs: Vec<Value>,
    pub outputs: Vec<(Slot, Type)>,
    pub next: Label,
    /// The calls that lead to each operation of the shape.
    pub chains: Vec<(InstId, Option<CallChain>)>,
}

impl Call {
    pub fn of(piece: &Piece) -> Option<Call> {
        let function = &piece.flat.function;
        let definitions = Definitions::of(&function.body);
        let (last, code) = function.body.insts.split_last()?;
        let Op::Label(next) = definitions.op(last.args[0])? else {
            return None;
        };
        if !may_be_shared(function) {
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
                chains: Vec::new(),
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

    pub fn position_of(&self, leaf: Value) -> Option<usize> {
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
    pub fn fact(&self, inst: &Inst) -> Option<(i64, Vec<(usize, i16)>)> {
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

pub fn lengths_in(piece: &Piece) -> Lengths {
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
            // The pieces come from different calls, which must not tell them apart.
            let origin = Origin {
                calls: None,
                ..inst.origin
            };
            self.add(Symbol::Operation(inst.op, origin));
            self.call.chains.push((inst.id, inst.origin.calls));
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
