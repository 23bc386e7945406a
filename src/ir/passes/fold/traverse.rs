//! Walks a function and rebuilds it from simplified instructions. Resolves the branches, the loops
//! and the loop state whose outcome is known.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

use super::expressions::Expressions;
use crate::base::source::SourceLoop;
use crate::base::value::{Array, ScalarType};
use crate::ir::rewrite::edit;
use crate::ir::{Function, Inst, Op, Region, State, Table, Type, Value, WhileLoop};

/// A loop's state may turn out invariant only once its body is folded. That takes another round.
const MOST_ROUNDS: usize = 8;

/// The code whose data dependences folding must keep.
///
/// `order` leaves out a token where a data dependence already orders two accesses. Folding `x * 0`
/// to `0` after that could break the order. So frozen expressions are shared but not simplified,
/// and if anything is frozen, all branches and loops stay as they are.
#[derive(Clone, Copy, PartialEq)]
pub struct Frozen {
    /// The values with lower numbers are frozen.
    value_count: usize,
}

impl Frozen {
    pub const NOTHING: Frozen = Frozen { value_count: 0 };

    /// Freezes the code that a function has now.
    pub fn all_of(function: &Function) -> Frozen {
        Frozen {
            value_count: function.types.len(),
        }
    }

    fn contains(self, value: Value) -> bool {
        value.index() < self.value_count
    }
}

pub fn fold(function: &mut Function, tables: &PrimaryMap<Table, Array>, frozen: Frozen) {
    for _ in 0..MOST_ROUNDS {
        let mut needs_another_round = false;
        edit(function, |builder, body| {
            let mut folder = Folder {
                expressions: Expressions::new(builder),
                tables,
                frozen,
                replacements: SecondaryMap::new(),
                known_conditions: FxHashMap::default(),
                dissolved_loops: Vec::new(),
                needs_another_round: false,
            };
            folder.region(body);
            body.insts.splice(0..0, folder.expressions.prologue);
            needs_another_round = folder.needs_another_round;
            builder.dissolved_loops = folder.dissolved_loops;
        });
        if !needs_another_round {
            break;
        }
    }
}

struct Folder<'a> {
    expressions: Expressions<'a>,
    tables: &'a PrimaryMap<Table, Array>,
    frozen: Frozen,
    /// The new value that stands for each old one, if they differ.
    replacements: SecondaryMap<Value, Option<Value>>,
    /// How the conditions of the branches around the current point have gone.
    known_conditions: FxHashMap<Value, bool>,
    dissolved_loops: Vec<SourceLoop>,
    needs_another_round: bool,
}

/// Values and regions.
impl Folder<'_> {
    /// Returns the value to use at the current point in the place of an old one.
    fn resolve(&mut self, old: Value) -> Value {
        let value = self.replacements[old].unwrap_or(old);
        match self.known_conditions.get(&value) {
            Some(&holds) => self.expressions.constant(ScalarType::Bool, holds.into()),
            None => value,
        }
    }

    fn resolve_all(&mut self, values: &mut [Value]) {
        for value in values {
            *value = self.resolve(*value);
        }
    }

    fn replace(&mut self, old: &[Value], new: &[Value]) {
        for (&old, &new) in old.iter().zip(new) {
            self.replacements[old] = Some(new);
        }
    }

    /// Folds a region. Its expressions stay visible afterwards, as a `While`'s header needs.
    fn region(&mut self, region: &mut Region) {
        for inst in self.expressions.builder.reopen(region) {
            self.inst(inst);
        }
        self.expressions.builder.close_into(region);
        self.resolve_all(&mut region.yields);
    }

    fn region_in_own_scope(&mut self, region: &mut Region) {
        let scope = self.expressions.start_scope();
        self.region(region);
        self.expressions.end_scope(scope);
    }

    /// Folds a region that is known to run once into the current one, in the place of `results`.
    fn dissolve(&mut self, mut region: Region, results: &[Value]) {
        for inst in region.insts {
            self.inst(inst);
        }
        self.resolve_all(&mut region.yields);
        self.replace(results, &region.yields);
    }

    fn inst(&mut self, mut inst: Inst) {
        self.resolve_all(&mut inst.args);
        self.expressions.builder.origin = inst.origin;
        if let Some(value) = self.as_value(&inst) {
            return self.replace(&inst.results, &[value]);
        }
        let may_change_control = self.frozen == Frozen::NOTHING;
        match inst.op {
            Op::If if may_change_control => self.branch(inst),
            Op::For(_) | Op::While(_) if may_change_control => self.simplify_loop(inst),
            Op::For(_) | Op::While(_) => {
                self.loop_regions(&mut inst);
                self.expressions.push(inst);
            }
            _ => {
                for region in &mut inst.regions {
                    self.region_in_own_scope(region);
                }
                self.expressions.push(inst);
            }
        }
    }

    /// Returns the new value of a leaf, of an expression, or of a load of a known element.
    fn as_value(&mut self, inst: &Inst) -> Option<Value> {
        if !inst.op.is_leaf() && !inst.op.is_expression() {
            return self.table_element(inst);
        }
        let ty = self.expressions.builder.types[inst.result()];
        Some(if inst.op.is_leaf() {
            self.expressions.leaf(inst.op, ty)
        } else if self.frozen.contains(inst.result()) {
            self.expressions.share(inst.op, &inst.args, ty)
        } else {
            self.expressions.simplified(inst.op, &inst.args, ty)
        })
    }

    /// Returns the element, if `inst` loads from a table at a constant index that is in bounds.
    fn table_element(&mut self, inst: &Inst) -> Option<Value> {
        let is_fused = matches!(inst.op, Op::Fused(_));
        let load = inst
            .as_access()
            .filter(|access| !access.writes() && !is_fused && access.guard().is_none())?;
        let definitions = &self.expressions.definitions;
        let Op::Table(table) = definitions.op(load.base())? else {
            return None;
        };
        let index = definitions.constant(load.index())?;
        let table = &self.tables[table];
        let word = (index < table.count() as u64).then(|| table.word(index as usize))?;
        Some(self.expressions.constant(load.access().element, word))
    }
}

/// Branches.
impl Folder<'_> {
    fn branch(&mut self, mut inst: Inst) {
        let mut condition = inst
            .as_branch()
            .expect("the instruction is a branch")
            .condition();
        if let Some(opposite) = self.expressions.definitions.negated(condition) {
            inst.invert_branch(opposite);
            condition = opposite;
        }
        let condition = self.resolve(condition);
        let [then_arm, else_arm] = inst.arms_mut();
        if let Some(word) = self.expressions.definitions.constant(condition) {
            let taken = std::mem::take(if word == 0 { else_arm } else { then_arm });
            return self.dissolve(taken, &inst.results);
        }

        self.known_conditions.insert(condition, true);
        self.region_in_own_scope(then_arm);
        self.known_conditions.insert(condition, false);
        self.region_in_own_scope(else_arm);
        self.known_conditions.remove(&condition);

        let yields = then_arm.yields.iter().zip(&else_arm.yields);
        let choices: Vec<[Value; 2]> = yields.map(|(&a, &b)| [a, b]).collect();
        self.simplify_branch_results(condition, &inst.results, &choices);
        self.expressions.push(inst);
    }

    /// Replaces the results that need no branch, and those that repeat an earlier result. Each
    /// result has a pair of `choices`: its value if the condition holds, and its value otherwise.
    fn simplify_branch_results(
        &mut self,
        condition: Value,
        results: &[Value],
        choices: &[[Value; 2]],
    ) {
        let mut first_result_of: FxHashMap<[Value; 2], Value> = FxHashMap::default();
        for (&result, &choice) in results.iter().zip(choices) {
            let [if_true, if_false] = choice;
            let words = choice.map(|value| self.expressions.definitions.constant(value));
            let is_bool = self.expressions.builder.types[result] == Type::BOOL;
            let replacement = if if_true == if_false {
                if_true
            } else if is_bool && words == [Some(1), Some(0)] {
                condition
            } else {
                *first_result_of.entry(choice).or_insert(result)
            };
            self.replacements[result] = Some(replacement);
        }
    }
}

/// Loops.
impl Folder<'_> {
    fn simplify_loop(&mut self, mut inst: Inst) {
        self.remove_invariant_state(&mut inst);
        if let Some(for_loop) = inst.as_for() {
            match self.expressions.definitions.constant_trips(for_loop) {
                Some(0) => return self.replace(for_loop.final_state(), for_loop.first_state()),
                Some(1) => {
                    self.dissolved_loops.extend(inst.origin.source_loop);
                    self.replace(&[for_loop.counter()], &[for_loop.start()]);
                    self.replace(for_loop.state_params(), for_loop.first_state());
                    let body = std::mem::take(inst.body_mut());
                    return self.dissolve(body, &inst.results);
                }
                _ => {}
            }
        }
        self.loop_regions(&mut inst);
        let is_invariant = |state: State| state.next == state.param || state.next == state.first;
        self.needs_another_round |= inst.states().any(is_invariant);
        if let Some(while_loop) = inst.as_while() {
            self.bypass_invariant_exits(while_loop);
        }
        self.expressions.push(inst);
    }

    /// Folds a loop's regions in one scope, because a `While`'s body sees its header.
    fn loop_regions(&mut self, inst: &mut Inst) {
        let scope = self.expressions.start_scope();
        for region in &mut inst.regions {
            self.region(region);
        }
        self.expressions.end_scope(scope);
    }

    /// Removes the state variables that keep their first value.
    fn remove_invariant_state(&mut self, inst: &mut Inst) {
        let states: Vec<State> = inst.states().collect();
        for (position, state) in states.into_iter().enumerate().rev() {
            if state.next == state.param || self.resolve(state.next) == state.first {
                self.replacements[state.param] = Some(state.first);
                if let Some(for_loop) = inst.as_for() {
                    self.replacements[for_loop.final_state()[position]] = Some(state.first);
                }
                inst.remove_state(position);
            }
        }
    }

    /// Replaces each result of a `While` that is just a value from before the loop.
    fn bypass_invariant_exits(&mut self, while_loop: WhileLoop) {
        let header = while_loop.header();
        for (&result, &exit) in while_loop.results().iter().zip(while_loop.exits()) {
            let is_from_header = header.params.contains(&exit)
                || header.insts.iter().any(|inst| inst.results.contains(&exit));
            if !is_from_header {
                self.replacements[result] = Some(exit);
            }
        }
    }
}
