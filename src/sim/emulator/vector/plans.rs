//! Translates each unit's firing rule into *plans*, one for each way in which it can fire.
//!
//! A plan says which counters the firing needs and takes, and how its values are computed. A unit
//! has one plan at a time, which the engine chooses by walking a tree of [`Choice`]s.
//!
//! Most plans are *steady*: they hold for any number of firings, until a token that steers changes
//! its truth or a count runs out. The values of such a plan come from its actions. An operator with
//! one steering input also has actions for the firings that start and end its loop, and each of its
//! plans knows the next. Any other firing is carried out *alone*, and the unit then chooses again.

use smallvec::SmallVec;

use super::actions::{Action, Actions, Job};
use super::layout::{Layout, UnitLayout};
use super::net::Counter;
use super::values::{Operand, Ring, Values};
use crate::base::value::{Operation, ScalarType};
use crate::machine::operator::memory_port::{DONE, STREAM_STORED, VALUE};
use crate::machine::operator::{
    MAX_INPUTS, MAX_OUTPUTS, MemoryKind, Operator, ahead_port, check_port, cursor_port,
};
use crate::sim::emulator::cases::{
    self, Activation, Assignment, Case, Formula, Register, Rule, Source,
};

/// A position in `Plans::choices`.
pub type ChoiceId = u32;
/// A position in `Plans::plans`.
pub type PlanId = u32;

/// The plan of a unit that cannot fire: it is not configured yet, or is a latch that has its word.
pub const NEVER: PlanId = 0;

#[derive(Clone, Copy)]
pub enum Choice {
    /// By the next token of an input. `next` has the choice for false, and then that for true.
    ByToken {
        counter: Counter,
        ring: Ring,
        next: [ChoiceId; 2],
    },
    /// By a register or an immediate.
    ByWord {
        word: Operand,
        next: [ChoiceId; 2],
    },
    /// By whether a stream has no element left, one, or more.
    ByElementsLeft {
        next: [ChoiceId; 3],
    },
    /// By whether a segment can be made of a stream's next elements.
    BySegment {
        next: [ChoiceId; 2],
    },
    Made(PlanId),
}

/// Where the choices of one unit start.
#[derive(Clone, Copy, Default)]
pub struct Roots {
    pub at_rest: ChoiceId,
    pub active: ChoiceId,
    /// For a `seq` or a stream whose registers have just been set from its inputs.
    pub starting: ChoiceId,
}

#[derive(Default)]
pub enum Firing {
    /// The actions of the plan carry it out.
    Steady,
    /// They do, and the unit then changes its activation and has the plan `then`.
    Once {
        then: PlanId,
    },
    Case(Box<Case>),
    /// A `seq` or a stream at rest. What else it needs depends on the values of its inputs.
    Start,
    /// The first or the last element of a stream.
    Element(MemoryKind),
    /// A stream with no elements.
    OnlyDone,
    Call,
    Latch,
    #[default]
    Never,
}

/// The plan for the other truth of a unit's steering input.
#[derive(Clone, Copy)]
pub struct Opposite {
    pub plan: PlanId,
    /// The position of that input's ring in `Layout::rings`.
    pub ring: u32,
}

/// The fields that a change of plan reads come first.
#[derive(Default)]
#[repr(C, align(64))]
pub struct Plan {
    /// The bits of its unit's field: all, those that it needs and takes, and those of its actions.
    pub field: u64,
    pub needs: u64,
    pub takes: u64,
    pub actions: u64,
    pub firing: Firing,
    pub block: u32,
    /// Whether it is a plan for a unit that is active.
    pub is_for_active: bool,
    /// It is `None` unless one input alone steers the unit.
    pub opposite: Option<Opposite>,
    /// The connected outputs on which the firing itself sends a token. A port's replies are not
    /// among those.
    pub sends: [bool; MAX_OUTPUTS],
    /// Whether a profile counts the firing as an iteration.
    pub iterates: bool,
    /// Whether it drops a value that a `cursor` has fetched in vain.
    pub drops_value: bool,
    /// Whether an `ahead` takes its false test, so that its lead was in vain.
    pub ends_lead: bool,
    /// The cycles from the firing until its work is done and its tokens have arrived.
    pub works_for: u64,
    /// Its unit's position in `Layout::units`, and that unit's port.
    pub unit: usize,
    pub port: Option<u32>,
}

pub struct Plans {
    /// In the order of `Layout::units`.
    pub roots: Vec<Roots>,
    pub choices: Vec<Choice>,
    pub plans: Vec<Plan>,
}

impl Plans {
    pub fn new(layout: &Layout, values: &mut Values, actions: &mut Actions) -> Plans {
        let mut planner = Planner {
            layout,
            values,
            unit: 0,
            choices: Vec::new(),
            plans: vec![Plan::default()],
            actions,
        };
        let mut roots = Vec::new();
        for unit in 0..layout.units.len() {
            planner.unit = unit;
            roots.push(planner.plan_unit());
        }
        Plans {
            roots,
            choices: planner.choices,
            plans: planner.plans,
        }
    }
}

/// The way from the root of a rule to one of its cases.
#[derive(Clone, Default)]
struct Path {
    activation: Activation,
    /// Each word that steered, with its truth.
    controls: SmallVec<[(Source, bool); 4]>,
    /// The counters that the firing takes from besides those of its case.
    also_takes: u64,
}

struct Planner<'a> {
    layout: &'a Layout,
    values: &'a mut Values,
    /// The unit whose plans are being made.
    unit: usize,
    choices: Vec<Choice>,
    plans: Vec<Plan>,
    actions: &'a mut Actions,
}

impl<'a> Planner<'a> {
    fn unit(&self) -> &'a UnitLayout {
        &self.layout.units[self.unit]
    }

    fn add_choice(&mut self, choice: Choice) -> ChoiceId {
        self.choices.push(choice);
        self.choices.len() as ChoiceId - 1
    }

    fn add_plan(&mut self, plan: Plan) -> ChoiceId {
        let unit = self.unit();
        let outputs = unit.outputs.iter().zip(plan.sends);
        let delays = outputs.filter_map(|(output, sends)| sends.then_some(output.longest_delay));
        self.plans.push(Plan {
            works_for: delays.fold(unit.unit.latency, u64::max),
            unit: self.unit,
            field: unit.field,
            block: unit.last.block() as u32,
            port: unit.unit.has_port().then_some(unit.port as u32),
            ..plan
        });
        self.add_choice(Choice::Made(self.plans.len() as PlanId - 1))
    }

    /// Adds a plan that takes from all the counters that it needs.
    fn add_plan_taking(&mut self, bits: u64, firing: Firing, iterates: bool) -> ChoiceId {
        self.add_plan(Plan {
            needs: bits,
            takes: bits,
            firing,
            iterates,
            ..Plan::default()
        })
    }

    /// Returns the counters of those of `inputs` that are channels.
    fn input_bits(&self, inputs: impl IntoIterator<Item = usize>) -> u64 {
        let channels = inputs.into_iter().filter_map(|it| self.unit().inputs[it]);
        channels.fold(0, |bits, it| bits | self.layout.channels[it].tokens.bit())
    }

    fn output_bits(&self, output: u8) -> u64 {
        self.unit().outputs[usize::from(output)].bits
    }

    fn own_bit(&self) -> u64 {
        self.unit().own.map_or(0, Counter::bit)
    }

    fn plan_unit(&mut self) -> Roots {
        let operator = self.unit().unit.operator;
        let at_rest = match operator {
            Operator::Memory(memory) if memory.kind.is_stream() => {
                return self.plan_stream(memory.kind);
            }
            Operator::Seq(_) => return self.plan_seq(operator),
            _ if cases::has_state(operator) => return self.plan_both_activations(operator),
            Operator::Memory(memory) => {
                self.add_steady_plan(self.unit().field, Some(issuing(memory.kind)), false)
            }
            Operator::Cluster(_) => self.add_plan_taking(self.unit().field, Firing::Call, false),
            _ if operator.is_latch() => {
                self.add_plan_taking(self.input_bits(0..MAX_INPUTS), Firing::Latch, false)
            }
            _ => self.plan_activation(operator, Activation::AtRest),
        };
        Roots {
            at_rest,
            active: self.add_choice(Choice::Made(NEVER)),
            ..Roots::default()
        }
    }

    /// The active cases go first, because they have the best claim to the bits of the field.
    fn plan_both_activations(&mut self, operator: Operator) -> Roots {
        let first_plan = self.plans.len();
        let active = self.plan_activation(operator, Activation::Active);
        let at_rest = self.plan_activation(operator, Activation::AtRest);
        if changes_plan_by_itself(operator) {
            // The plans are those for false and for true, first when active and then at rest.
            assert_eq!(self.plans.len(), first_plan + 4);
            for (position, plan) in self.plans[first_plan..].iter_mut().enumerate() {
                if let Firing::Once { then } = &mut plan.firing {
                    *then = (first_plan + (position + 2) % 4) as PlanId;
                }
            }
        }
        Roots {
            at_rest,
            active,
            ..Roots::default()
        }
    }

    fn plan_start(&mut self, inputs: u64) -> ChoiceId {
        self.add_plan(Plan {
            needs: inputs,
            firing: Firing::Start,
            ..Plan::default()
        })
    }

    /// The first firing of a `seq` is like any other, but also takes its inputs.
    fn plan_seq(&mut self, operator: Operator) -> Roots {
        let inputs = self.input_bits(0..MAX_INPUTS);
        let first_firing = Path {
            also_takes: inputs,
            ..Path::default()
        };
        Roots {
            at_rest: self.plan_start(inputs),
            active: self.plan_activation(operator, Activation::Active),
            starting: self.plan_rule(&cases::rule(operator, Activation::Active), first_firing),
        }
    }

    fn plan_stream(&mut self, kind: MemoryKind) -> Roots {
        let inputs = self.input_bits(0..STREAM_STORED);
        let element = self.input_bits([STREAM_STORED]) | self.output_bits(VALUE) | self.own_bit();
        let done = self.output_bits(DONE);
        let alone = || Firing::Element(kind);

        let none = self.add_plan_taking(inputs | done | self.own_bit(), Firing::OnlyDone, false);
        let only = self.add_plan_taking(inputs | element | done, alone(), true);
        let first = self.add_plan_taking(inputs | element, alone(), true);
        let middle = if self.unit().has_segments {
            // All that is left to do for an access in a segment is to keep its value.
            let keep_value = self.unit().stored.map(|stored| Action {
                result: Some(stored.next),
                ..self.action_of(Formula::Copy(Source::Input(STREAM_STORED)))
            });
            let checked = self.add_plan_taking(element, alone(), true);
            let in_segment = self.add_steady_plan(element, keep_value, true);
            self.add_choice(Choice::BySegment {
                next: [checked, in_segment],
            })
        } else {
            self.add_steady_plan(element, Some(issuing(kind)), true)
        };
        let last = self.add_plan_taking(element | done, alone(), true);
        Roots {
            at_rest: self.plan_start(inputs),
            active: self.add_choice(Choice::ByElementsLeft {
                next: [middle, last, middle],
            }),
            starting: self.add_choice(Choice::ByElementsLeft {
                next: [none, only, first],
            }),
        }
    }

    /// Adds the only steady plan of a memory operator.
    fn add_steady_plan(&mut self, bits: u64, action: Option<Action>, iterates: bool) -> ChoiceId {
        let actions = self
            .add_actions(action.as_slice())
            .expect("a field has a bit");
        self.add_plan(Plan {
            needs: bits,
            takes: bits,
            actions,
            firing: Firing::Steady,
            iterates,
            ..Plan::default()
        })
    }

    /// Returns their bits, or `None` if the unit's field has too few left.
    fn add_actions(&mut self, actions: &[Action]) -> Option<u64> {
        let UnitLayout { last, field, .. } = *self.unit();
        self.actions.add(last.block(), field, actions)
    }
}

fn issuing(kind: MemoryKind) -> Action {
    Action {
        job: Job::Issue(kind),
        ..Action::default()
    }
}

/// Whether an operator has state, and its case depends only on that and on one steering input.
fn changes_plan_by_itself(operator: Operator) -> bool {
    use Operator::{Carry, Reduce, Scan, Stride};
    matches!(operator, Carry(_) | Stride(_) | Reduce(_) | Scan(_))
}

/// The rules that `cases` has as data.
impl Planner<'_> {
    fn plan_activation(&mut self, operator: Operator, activation: Activation) -> ChoiceId {
        let path = Path {
            activation,
            ..Path::default()
        };
        self.plan_rule(&cases::rule(operator, activation), path)
    }

    fn plan_rule(&mut self, rule: &Rule, path: Path) -> ChoiceId {
        let (control, branches) = match rule {
            Rule::Always(case) => return self.plan_case(case, &path),
            Rule::Interpreted => unreachable!("`plan_unit` knows the operators without cases"),
            Rule::Branch {
                control,
                if_false,
                if_true,
            } => (*control, [(false, if_false), (true, if_true)]),
        };
        let next = branches.map(|(truth, rule)| {
            let mut path = path.clone();
            path.controls.push((control, truth));
            self.plan_rule(rule, path)
        });
        let channel = match control {
            Source::Input(input) => self.unit().inputs[input].map(|it| self.layout.channels[it]),
            Source::Register(_) | Source::Number(_) => None,
        };
        let [if_false, if_true] = next.map(|it| self.choices[it as usize]);
        if let (Some(channel), Choice::Made(if_false), Choice::Made(if_true)) =
            (channel, if_false, if_true)
            && path.controls.is_empty()
            && cases::controlling_inputs(self.unit().unit.operator).len() == 1
        {
            let ring = channel.ring as u32;
            self.plans[if_false as usize].opposite = Some(Opposite {
                plan: if_true,
                ring,
            });
            self.plans[if_true as usize].opposite = Some(Opposite {
                plan: if_false,
                ring,
            });
        }
        let choice = match channel {
            Some(channel) => Choice::ByToken {
                counter: channel.tokens,
                ring: self.layout.rings[channel.ring].ring,
                next,
            },
            None => Choice::ByWord {
                word: self.operand(control),
                next,
            },
        };
        self.add_choice(choice)
    }

    fn plan_case(&mut self, case: &Case, path: &Path) -> ChoiceId {
        let operator = self.unit().unit.operator;
        let mut takes = self.input_bits(case.takes.iter().copied()) | self.own_bit();
        let mut sends = [false; MAX_OUTPUTS];
        for send in &case.sends {
            takes |= self.unit().outputs[send.output].bits;
            sends[send.output] = self.unit().unit.is_connected[send.output];
        }
        takes |= path.also_takes;
        let first_control = cases::controlling_inputs(operator).first();
        let iterates = match operator {
            Operator::Seq(_) => case.becomes == Activation::Active,
            Operator::Switch(_) => false,
            _ => {
                first_control.is_some_and(|&it| path.controls.contains(&(Source::Input(it), true)))
            }
        };
        let is_usual = is_steady(operator, case, path);
        let mut actions = None;
        if is_usual || changes_plan_by_itself(operator) {
            let mut list = self.actions_of(case, path);
            list.iter_mut()
                .for_each(|action| action.is_rare = !is_usual);
            actions = self.add_actions(&list);
        }
        let firing = match actions {
            None => Firing::Case(Box::new(case.clone())),
            Some(_) if case.becomes == path.activation => Firing::Steady,
            Some(_) => Firing::Once { then: NEVER },
        };
        self.add_plan(Plan {
            needs: takes | self.input_bits(case.looks_at),
            takes,
            actions: actions.unwrap_or(0),
            is_for_active: path.activation == Activation::Active,
            firing,
            sends,
            iterates,
            drops_value: matches!(operator, Operator::Cursor(..))
                && case.takes == [cursor_port::VALUE],
            ends_lead: matches!(operator, Operator::Ahead { .. })
                && case.becomes == Activation::AtRest,
            ..Plan::default()
        })
    }

    fn operand(&mut self, source: Source) -> Operand {
        match source {
            Source::Input(input) => self.unit().operands[input],
            Source::Register(register) => self.unit().registers[register as usize],
            Source::Number(word) => self.values.add_constant(word),
        }
    }

    /// The sends come first, so that they read each register before it changes.
    fn actions_of(&mut self, case: &Case, path: &Path) -> Vec<Action> {
        let operator = self.unit().unit.operator;
        let mut actions = Vec::new();
        for send in &case.sends {
            let mut action = self.action_of(send.formula);
            if let Operator::Check(check, _) = operator {
                action.job = Job::Check(check);
                action.operands[1] = self.unit().operands[check_port::LIMIT];
            }
            action.keeps_lowest_bit = cases::keeps_lowest_bit(operator);
            if let Some(number) = self.unit().outputs[send.output].ring {
                let shared = &self.layout.rings[number];
                action.result = Some(shared.ring.next);
                action.steering_ring = (!shared.steers.is_empty()).then_some(number as u32);
            } else if matches!(action.job, Job::Copy | Job::Choose) {
                // Nothing takes its result, and it cannot raise.
                continue;
            }
            actions.push(action);
        }
        for set in &case.sets {
            for formula in steps_of(set) {
                actions.push(Action {
                    result: Some(self.unit().registers[set.register as usize]),
                    ends_plan_at: path.truth_of(set.register).map(|truth| !truth),
                    ..self.action_of(formula)
                });
            }
        }
        actions
    }

    /// Returns an action that has no place for its result yet.
    fn action_of(&mut self, formula: Formula) -> Action {
        let (job, operands) = match formula {
            Formula::Copy(source) => (Job::Copy, [self.operand(source); 3]),
            Formula::Apply(op, sources) => (Job::Apply(op), sources.map(|it| self.operand(it))),
            Formula::Choose(sources) => (Job::Choose, sources.map(|it| self.operand(it))),
            Formula::CountUp(..) => unreachable!("`steps_of` has split it"),
        };
        Action {
            job,
            operands,
            ..Action::default()
        }
    }
}

impl Path {
    /// Returns `None` unless the register has steered.
    fn truth_of(&self, register: Register) -> Option<bool> {
        let mut controls = self.controls.iter();
        let (_, truth) = controls.find(|(control, _)| *control == Source::Register(register))?;
        Some(*truth)
    }
}

/// Returns formulas for actions that carry out an assignment, if they set its register in turn.
fn steps_of(set: &Assignment) -> Vec<Formula> {
    let Formula::CountUp(count, limit) = set.formula else {
        return vec![set.formula];
    };
    let [add, min] = [Operation::Add, Operation::Min].map(|it| it.on(ScalarType::U64));
    vec![
        cases::binary(add, count, Source::Number(1)),
        cases::binary(min, Source::Register(set.register), Source::Number(limit)),
    ]
}

/// Whether a case leads back to itself, for as long as no token steers otherwise and no count runs
/// out, and is common. The cases of an operator with state that is at rest are not.
fn is_steady(operator: Operator, case: &Case, path: &Path) -> bool {
    let usual_activation = if cases::has_state(operator) {
        Activation::Active
    } else {
        Activation::AtRest
    };
    // A `seq` seldom comes to the end of its count, and an `ahead` soon has its full lead.
    let seldom_changes_choice = match operator {
        Operator::Seq(_) => true,
        Operator::Ahead { .. } => case.takes.contains(&ahead_port::TEST),
        _ => false,
    };
    let keeps_choice = |set: &Assignment| path.truth_of(set.register).is_none();
    path.activation == usual_activation
        && case.becomes == usual_activation
        && (seldom_changes_choice || case.sets.iter().all(keeps_choice))
}
