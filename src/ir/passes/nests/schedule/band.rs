//! A *band*: loops that stand one inside the next, with the code in them as one list of steps.
//!
//! ```text
//! for i { for j {                          dimensions   i, j, k
//!     let first = bias[j];                 prologue     first = load bias, j
//!     let total = loop s = first for k {   body         s + a[i][k] × b[k][j]
//!         s + a[i][k] × b[k][j] };
//!     c[i][j] = total;                     epilogue     store c, i × m + j, total
//! } }
//! ```
//!
//! The band's *frame* is its prologue and its epilogue. They run once for each iteration of the
//! outer loops, around the loops that have state. A perfect nest has no frame.
//!
//! The steps have no branches. Both arms of a branch become steps, with the condition under which
//! each counts, and a selection takes each result. This is known as predication.

use rustc_hash::FxHashMap;

use crate::base::value::Operation::{And, Not};
use crate::base::value::ScalarType;
use crate::ir::analysis::Linear;
use crate::ir::analysis::affine::{
    Dependence, Forms, Nest, Polynomial, System, eliminate, has_small_factors,
};
use crate::ir::copy::Renaming;
use crate::ir::passes::iterations::known_trips;
use crate::ir::{Builder, ForLoop, Inst, InstId, LoopInfo, Op, Origin, State, Type, Value};

/// Larger bodies gain little from copies, and would take long to plan.
const MOST_STEPS: usize = 600;

/// One of a band's loops.
#[derive(Clone)]
pub struct Dimension {
    pub variable: Value,
    pub origin: Origin,
    pub info: LoopInfo,
    /// The number of iterations, which is a guess unless `is_exact`.
    pub trips: f64,
    pub is_exact: bool,
    /// It stands inside the frame.
    pub is_framed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Prologue,
    Body,
    Epilogue,
}

/// An instruction with no regions.
#[derive(Clone)]
pub struct Step {
    pub inst: Inst,
    pub phase: Phase,
    /// The source runs it only where this holds.
    pub condition: Option<Value>,
    /// An access's index, if that is affine. It then stands for the instruction's own.
    pub index: Option<Polynomial>,
    /// The number by which dependences name an access.
    pub reference: Option<usize>,
}

impl Step {
    pub fn of(inst: Inst, phase: Phase) -> Step {
        Step {
            inst,
            phase,
            condition: None,
            index: None,
            reference: None,
        }
    }

    /// Returns the values that the step needs.
    pub fn operands(&self) -> Vec<Value> {
        let mut operands = self.inst.args.to_vec();
        if let (Some(access), Some(_)) = (self.inst.as_access(), &self.index) {
            operands = access.operands().to_vec();
        }
        operands.extend(self.condition);
        operands
    }

    pub fn rename(&mut self, renaming: &Renaming) {
        renaming.apply(&mut self.inst.args);
        self.condition = self.condition.map(|condition| renaming.get(condition));
    }

    pub fn is_load(&self) -> bool {
        self.inst.as_plain_load().is_some()
    }

    pub fn is_store(&self) -> bool {
        self.inst.as_plain_store().is_some()
    }
}

/// A variable that the prologue starts, the body updates, and the epilogue reads as `result`.
#[derive(Clone, Copy)]
pub struct Accumulator {
    pub state: State,
    pub result: Value,
}

/// A loop's counter, which steps may use.
#[derive(Clone)]
pub struct Counter {
    pub value: Value,
    pub ty: ScalarType,
    /// Its value, in terms of the variables.
    pub form: Linear,
}

/// A dependence between two steps, with the loop that carries it.
#[derive(Clone)]
pub struct Link {
    pub dependence: Dependence,
    pub carrier: Option<Value>,
}

#[derive(Clone)]
pub struct Band {
    pub dimensions: Vec<Dimension>,
    pub counters: Vec<Counter>,
    /// The iterations of the body are the points at which none of these is negative.
    pub constraints: Vec<Linear>,
    /// Constraints on the symbols, without which the source's loops do nothing at all.
    pub needs: Vec<Linear>,
    /// What is known of the symbols.
    pub facts: System,
    /// The symbols that must be tested for being moderate before the band's bounds are computed.
    pub unbounded_symbols: Vec<Value>,
    /// In program order.
    pub steps: Vec<Step>,
    pub accumulators: Vec<Accumulator>,
    pub links: Vec<Link>,
}

impl Band {
    /// Reads the band of a `chain` of loops, each of which holds the next. The last holds none.
    /// `trips` has a guess at the length of each.
    pub fn of(
        chain: &[&Inst],
        trips: &[f64],
        forms: &Forms,
        builder: &mut Builder,
    ) -> Option<Band> {
        let loops: Vec<ForLoop> = chain
            .iter()
            .map(|inst| inst.as_for())
            .collect::<Option<_>>()?;
        if !loops[0].state_params().is_empty() || loops[0].body().size() > MOST_STEPS {
            return None;
        }
        let mut reader = Reader {
            forms,
            builder,
            root: loops[0],
            steps: Vec::new(),
            sunk_loads: Vec::new(),
        };
        let frame = reader.frame(&loops)?;
        reader.steps_of(&loops, frame)?;

        let nest = Nest::of(chain[0], forms)?;
        let mut constraints = nest.loops.iter().flat_map(|it| &it.constraints);
        if !nest.loops.iter().all(|it| it.is_affine()) || !constraints.all(has_small_factors) {
            return None;
        }
        let dependences = nest.dependences(forms);
        let ends = dependences.iter().flat_map(|it| [it.source, it.sink]);
        let mut dependent = ends.map(|reference| nest.references[reference].inst);
        if dependent.any(|inst| reader.sunk_loads.contains(&inst)) {
            return None;
        }

        let mut band = Band {
            dimensions: Vec::new(),
            counters: Vec::new(),
            constraints: Vec::new(),
            needs: Vec::new(),
            facts: nest.facts.clone(),
            unbounded_symbols: nest.bound_symbols(),
            steps: reader.steps,
            accumulators: frame.map_or(Vec::new(), |frame| accumulators(&loops[frame..])),
            links: Vec::new(),
        };
        band.unbounded_symbols
            .retain(|&it| !nest.is_moderate(it, forms));
        for (depth, for_loop) in loops.iter().enumerate() {
            band.dimensions.push(Dimension {
                variable: for_loop.counter(),
                origin: chain[depth].origin,
                info: for_loop.info(),
                trips: trips[depth].max(1.0),
                is_exact: known_trips(*for_loop, &forms.intervals).is_some(),
                is_framed: frame.is_some_and(|frame| depth >= frame),
            });
        }
        band.describe(&nest, dependences);
        band.needs = band.frame_constraints();
        for dimension in band.dimensions.iter().rev() {
            band.needs = eliminate(&band.needs, dimension.variable).constraints;
            band.needs.retain(has_small_factors);
        }
        band.needs.retain(|need| !band.facts.implies(need));
        Some(band)
    }

    /// Enters what the analysis has found.
    fn describe(&mut self, nest: &Nest, dependences: Vec<Dependence>) {
        for (dimension, nest_loop) in self.dimensions.iter().zip(&nest.loops) {
            self.constraints.extend(nest_loop.constraints.clone());
            self.counters.push(Counter {
                value: dimension.variable,
                ty: dimension.info.counting.ty,
                form: nest_loop.counter.clone(),
            });
        }
        let references = nest.references.iter().enumerate();
        let numbers: FxHashMap<InstId, usize> = references.map(|(at, it)| (it.inst, at)).collect();
        for step in &mut self.steps {
            step.reference = numbers.get(&step.inst.id).copied();
            step.index = step
                .reference
                .and_then(|at| nest.references[at].index.clone());
        }
        for dependence in dependences {
            let carrier = dependence.carrier.map(|at| self.dimensions[at].variable);
            self.links.push(Link {
                dependence,
                carrier,
            });
        }
    }

    /// Returns the constraints of the loops around the frame, or all if there is none. The frame
    /// runs even where the loops inside it have no iterations.
    pub fn frame_constraints(&self) -> Vec<Linear> {
        let mut constraints = self.constraints.clone();
        for framed in self.dimensions.iter().filter(|it| it.is_framed) {
            constraints.retain(|it| it.factor(framed.variable) == 0);
        }
        constraints
    }

    pub fn has_frame(&self) -> bool {
        self.dimensions.iter().any(|dimension| dimension.is_framed)
    }

    pub fn is_variable(&self, value: Value) -> bool {
        self.dimensions.iter().any(|it| it.variable == value)
    }

    pub fn step_of(&self, reference: usize) -> &Step {
        let mut steps = self.steps.iter();
        let found = steps.find(|step| step.reference == Some(reference));
        found.expect("an access that has a dependence is a step")
    }

    /// Returns whether a dependence may join two different iterations of a loop.
    pub fn crosses(&self, link: &Link, dimension: &Dimension) -> bool {
        let Dependence { source, sink, .. } = link.dependence;
        let phases = [source, sink].map(|reference| self.step_of(reference).phase);
        if dimension.is_framed && phases != [Phase::Body; 2] {
            return phases[0] != phases[1];
        }
        link.carrier == Some(dimension.variable)
            || !link.dependence.stays_within(dimension.variable)
    }

    /// Returns whether a loop may stand anywhere among the others, with its iterations in any
    /// order.
    pub fn is_parallel(&self, dimension: &Dimension) -> bool {
        !dimension.is_framed && !self.links.iter().any(|link| self.crosses(link, dimension))
    }
}

/// Returns the state that goes through `loops`, which hand it from one to the next unchanged.
fn accumulators(loops: &[ForLoop]) -> Vec<Accumulator> {
    let (outermost, innermost) = (loops[0], loops[loops.len() - 1]);
    let ends = outermost.first_state().iter().zip(outermost.final_state());
    let accumulator = |(state, (&first, &result))| Accumulator {
        state: State { first, ..state },
        result,
    };
    innermost.states().zip(ends).map(accumulator).collect()
}

/// The instructions before and after the one loop in a body.
fn around_inner_loop<'a>(for_loop: ForLoop<'a>) -> Option<[&'a [Inst]; 2]> {
    let insts = &for_loop.body().insts;
    let position = insts.iter().position(|inst| inst.op.is_loop())?;
    Some([&insts[..position], &insts[position + 1..]])
}

struct Reader<'a> {
    forms: &'a Forms,
    builder: &'a mut Builder,
    root: ForLoop<'a>,
    steps: Vec<Step>,
    /// The loads that stood between two loops, and now run in every iteration of the inner one.
    sunk_loads: Vec<InstId>,
}

impl Reader<'_> {
    /// Returns the number of loops around the frame, if there is a frame. Fails if the loops inside
    /// the frame do more than hand their state on.
    fn frame(&self, loops: &[ForLoop]) -> Option<Option<usize>> {
        let mut frame = None;
        for (depth, pair) in loops.windows(2).enumerate() {
            let (outer, inner) = (pair[0], pair[1]);
            let [before, after] = around_inner_loop(outer)?;
            let has_effect = |inst: &Inst| inst.op != Op::If && !self.may_run_in_vain(inst);
            let is_perfect = after.is_empty() && !before.iter().any(|it| it.any(&has_effect));
            if frame.is_some() {
                let uses = outer.body().use_counts();
                let hands_state_on = inner.first_state() == outer.state_params()
                    && outer.next_state() == inner.final_state()
                    && outer.state_params().iter().all(|&param| uses[param] == 1);
                if !is_perfect || !hands_state_on {
                    return None;
                }
            } else if !is_perfect || !inner.state_params().is_empty() {
                frame = Some(depth + 1);
            }
        }
        Some(frame)
    }

    fn may_run_in_vain(&self, inst: &Inst) -> bool {
        self.forms.definitions.is_pure(inst) || inst.as_plain_load().is_some()
    }

    fn steps_of(&mut self, loops: &[ForLoop], frame: Option<usize>) -> Option<()> {
        let (innermost, outer_loops) = loops.split_last()?;
        for (depth, &for_loop) in outer_loops.iter().enumerate() {
            let [before, _] = around_inner_loop(for_loop)?;
            let is_outside = frame.is_some_and(|frame| depth < frame);
            let first_step = self.steps.len();
            self.add(
                before,
                if is_outside {
                    Phase::Prologue
                } else {
                    Phase::Body
                },
                None,
            )?;
            if frame != Some(depth + 1) {
                let added = self.steps[first_step..].iter();
                self.sunk_loads.extend(added.map(|step| step.inst.id));
            }
        }
        self.add(&innermost.body().insts, Phase::Body, None)?;
        if let Some(frame) = frame {
            let [_, after] = around_inner_loop(loops[frame - 1])?;
            self.add(after, Phase::Epilogue, None)?;
        }
        Some(())
    }

    /// Adds instructions as steps. Fails at anything but arithmetic, plain accesses and branches.
    fn add(&mut self, insts: &[Inst], phase: Phase, condition: Option<Value>) -> Option<()> {
        for inst in insts {
            let access = inst.as_plain_access();
            let is_allowed = match access {
                Some(access) => self.forms.is_outside(access.base(), self.root.id()),
                None => matches!(inst.op, Op::Scalar(_) | Op::Select | Op::If) || inst.op.is_leaf(),
            };
            if !is_allowed {
                return None;
            }
            if inst.op == Op::If {
                self.add_branch(inst, phase, condition)?;
                continue;
            }
            let is_pure = self.forms.definitions.is_pure(inst);
            self.steps.push(Step {
                condition: condition.filter(|_| !is_pure),
                ..Step::of(inst.clone(), phase)
            });
        }
        Some(())
    }

    fn add_branch(&mut self, inst: &Inst, phase: Phase, condition: Option<Value>) -> Option<()> {
        let branch = inst.as_branch()?;
        self.builder.origin = inst.origin;
        let holds = branch.condition();
        let fails = self.logic(Op::Scalar(Not.on(ScalarType::Bool)), &[holds], phase);
        for (arm, mut taken) in [(branch.then_arm(), holds), (branch.else_arm(), fails)] {
            if let Some(outer) = condition {
                taken = self.logic(Op::Scalar(And.on(ScalarType::Bool)), &[outer, taken], phase);
            }
            self.add(&arm.insts, phase, Some(taken))?;
        }
        for (position, &result) in branch.results().iter().enumerate() {
            let choices = [branch.then_arm(), branch.else_arm()].map(|arm| arm.yields[position]);
            let select =
                self.builder
                    .new_inst(Op::Select, &[holds, choices[0], choices[1]], &[result]);
            self.steps.push(Step::of(select, phase));
        }
        Some(())
    }

    fn logic(&mut self, op: Op, args: &[Value], phase: Phase) -> Value {
        let result = self.builder.value(Type::BOOL);
        let inst = self.builder.new_inst(op, args, &[result]);
        self.steps.push(Step::of(inst, phase));
        result
    }
}
