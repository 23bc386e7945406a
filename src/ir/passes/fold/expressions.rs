//! Value numbering: a table of the expressions that are visible, so that each is computed once.

use rustc_hash::FxHashMap;

use crate::base::value::ScalarType;
use crate::ir::analysis::Definitions;
use crate::ir::{Builder, Inst, Op, Type, Value, Values};

#[derive(Clone, PartialEq, Eq, Hash)]
struct Expression {
    op: Op,
    args: Values,
}

/// Marks the start of a scope, for `Expressions::end_scope`.
pub struct ScopeStart(usize);

pub struct Expressions<'a> {
    pub builder: &'a mut Builder,
    /// The instructions that have been added so far.
    pub definitions: Definitions,
    /// The leaves, which go at the top of the function and so are visible everywhere.
    pub prologue: Vec<Inst>,
    leaves: FxHashMap<(Op, Type), Value>,
    visible: FxHashMap<Expression, Value>,
    /// The keys of `visible`, from the oldest.
    history: Vec<Expression>,
}

impl<'a> Expressions<'a> {
    pub fn new(builder: &'a mut Builder) -> Expressions<'a> {
        Expressions {
            builder,
            definitions: Definitions::default(),
            prologue: Vec::new(),
            leaves: FxHashMap::default(),
            visible: FxHashMap::default(),
            history: Vec::new(),
        }
    }

    /// Returns the one value for a constant, an argument or a table.
    pub fn leaf(&mut self, op: Op, ty: Type) -> Value {
        if let Some(&known) = self.leaves.get(&(op, ty)) {
            return known;
        }
        let value = self.builder.value(ty);
        let inst = self.builder.new_inst(op, &[], &[value]);
        self.definitions.record(&inst);
        self.prologue.push(inst);
        self.leaves.insert((op, ty), value);
        value
    }

    pub fn constant(&mut self, ty: ScalarType, word: u64) -> Value {
        self.leaf(Op::Const(ty.wrap(word)), Type::Scalar(ty))
    }

    /// Returns the value of an equal expression that is visible, or else adds this one.
    pub fn share(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        let expression = Expression {
            op,
            args: args.into(),
        };
        if let Some(&known) = self.visible.get(&expression) {
            return known;
        }
        let value = self.builder.value(ty);
        let inst = self.builder.new_inst(op, args, &[value]);
        self.push(inst);
        self.visible.insert(expression.clone(), value);
        self.history.push(expression);
        value
    }

    /// Adds an instruction as it is.
    pub fn push(&mut self, inst: Inst) {
        self.definitions.record(&inst);
        self.builder.push(inst);
    }

    pub fn start_scope(&self) -> ScopeStart {
        ScopeStart(self.history.len())
    }

    /// Forgets the expressions that were added since `start`, which later code cannot see.
    pub fn end_scope(&mut self, start: ScopeStart) {
        for expression in self.history.drain(start.0..) {
            self.visible.remove(&expression);
        }
    }
}
