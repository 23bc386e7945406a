//! Translates each unit's firing rule into *plans*, one for each way in which it can fire.
//!
//! A plan says which counters the firing needs and takes, and how its values are computed. A unit
//! has one plan at a time, which the engine chooses by walking a tree of [`Choice`]s.
//!
//! Most plans are *steady*: they hold for any number of firings, until a token that steers changes
//! its truth or a count runs out. The values of such a plan come from its actions, in batches with
//! those of other units. Any other firing is carried out *alone*, and the unit then chooses again.

use smallvec::SmallVec;

use super::kernels::{Action, Job, Places};
use super::layout::{Layout, UnitLayout};
use super::net::Counter;
use super::rows::{Row, sort_into_rows};
use super::values::{Operand, Ring, Values};
use crate::base::value::Operation;
use crate::machine::operator::memory_port::{DONE, STREAM_STORED, VALUE};
use crate::machine::operator::{
    MAX_INPUTS, MAX_OUTPUTS, MemoryKind, Operator, check_port, cursor_port,
};
use crate::sim::emulator::cases::{self, Activation, Case, Formula, Register, Rule, Source};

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
    /// The actions with these numbers carry it out.
    Steady(SmallVec<[u32; 4]>),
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

#[derive(Default)]
pub struct Plan {
    pub needs: u64,
    pub takes: u64,
    pub firing: Firing,
    /// The connected outputs on which the firing itself sends a token. A port's replies are not
    /// among those.
    pub sends: [bool; MAX_OUTPUTS],
    /// Whether a profile counts the firing as an iteration.
    pub iterates: bool,
    /// Whether it drops a value that a `cursor` has fetched in vain.
    pub drops_value: bool,
}

pub struct Plans {
    /// In the order of `Layout::units`.
    pub roots: Vec<Roots>,
    pub choices: Vec<Choice>,
    pub plans: Vec<Plan>,
    pub rows: Vec<Row>,
}

impl Plans {
    pub fn new(layout: &Layout, values: &mut Values, window_words: usize) -> Plans {
        let mut planner = Planner {
            layout,
            unread: values.add_word(0),
            values,
            unit: 0,
            choices: Vec::new(),
            plans: vec![Plan::default()],
            actions: Vec::new(),
        };
        let mut roots = Vec::new();
        for unit in 0..layout.units.len() {
            planner.unit = unit;
            roots.push(planner.plan_unit());
        }
        let (rows, numbers) = sort_into_rows(&planner.actions, layout, window_words);
        for plan in &mut planner.plans {
            if let Firing::Steady(actions) = &mut plan.firing {
                actions
                    .iter_mut()
                    .for_each(|it| *it = numbers[*it as usize]);
            }
        }
        Plans {
            roots,
            choices: planner.choices,
            plans: planner.plans,
            rows,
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
    /// Takes the results that nothing reads.
    unread: Operand,
    /// The unit whose plans are being made.
    unit: usize,
    choices: Vec<Choice>,
    plans: Vec<Plan>,
    actions: Vec<Action>,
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
        self.plans.push(plan);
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
            Operator::Memory(memory) => {
                let firing = self.issuing(memory.kind);
                self.add_plan_taking(self.unit().field, firing, false)
            }
            Operator::Cluster(_) => self.add_plan_taking(self.unit().field, Firing::Call, false),
            _ if operator.is_latch() => {
                self.add_plan_taking(self.input_bits(0..MAX_INPUTS), Firing::Latch, false)
            }
            _ => self.plan_activation(operator, Activation::AtRest),
        };
        let active = if cases::has_state(operator) {
            self.plan_activation(operator, Activation::Active)
        } else {
            self.add_choice(Choice::Made(NEVER))
        };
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
            let in_segment = self.copying_stored_value();
            let next = [alone(), in_segment].map(|it| self.add_plan_taking(element, it, true));
            self.add_choice(Choice::BySegment { next })
        } else {
            let steady = self.issuing(kind);
            self.add_plan_taking(element, steady, true)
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

    /// Returns all that is left to do for a firing whose access is in a segment.
    fn copying_stored_value(&mut self) -> Firing {
        let copy = self.unit().stored.map(|stored| {
            let mut action = self.action_of(Formula::Copy(Source::Input(STREAM_STORED)));
            action.places.result = stored.next;
            self.add_action(action)
        });
        Firing::Steady(copy.into_iter().collect())
    }

    fn issuing(&mut self, kind: MemoryKind) -> Firing {
        let action = self.add_action(Action {
            job: Job::Issue(kind),
            ..Action::default()
        });
        Firing::Steady([action].into_iter().collect())
    }

    fn add_action(&mut self, action: Action) -> u32 {
        let unit = self.unit as u32;
        self.actions.push(Action { unit, ..action });
        self.actions.len() as u32 - 1
    }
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
        let firing = if is_steady(operator, case, path) {
            Firing::Steady(self.actions_of(case, path))
        } else {
            Firing::Case(Box::new(case.clone()))
        };
        self.add_plan(Plan {
            needs: takes | self.input_bits(case.looks_at),
            takes,
            firing,
            sends,
            iterates,
            drops_value: matches!(operator, Operator::Cursor(..))
                && case.takes == [cursor_port::VALUE],
        })
    }

    fn operand(&mut self, source: Source) -> Operand {
        match source {
            Source::Input(input) => self.unit().operands[input],
            Source::Register(register) => self.unit().registers[register as usize],
            Source::Number(word) => self.values.add_word(word),
        }
    }

    fn actions_of(&mut self, case: &Case, path: &Path) -> SmallVec<[u32; 4]> {
        let operator = self.unit().unit.operator;
        let mut actions = SmallVec::new();
        for send in &case.sends {
            let mut action = self.action_of(send.formula);
            if let Operator::Check(check, _) = operator {
                action.job = Job::Check(check);
                action.places.operands[1] = self.unit().operands[check_port::LIMIT];
            }
            action.keeps_lowest_bit = cases::keeps_lowest_bit(operator);
            if let Some(ring) = self.unit().outputs[send.output].ring {
                action.places.result = self.layout.rings[ring].ring.next;
                action.output = send.output as u8;
                action.steers = !self.layout.rings[ring].steers.is_empty();
            } else if matches!(action.job, Job::Copy | Job::Choose) {
                // Nothing takes its result, and it cannot raise.
                continue;
            }
            actions.push(self.add_action(action));
        }
        for set in &case.sets {
            let mut action = self.action_of(set.formula);
            if path.is_steered_by(set.register) {
                action.job = Job::CountDown;
            }
            action.places.result = self.unit().registers[set.register as usize];
            actions.push(self.add_action(action));
        }
        actions
    }

    /// Returns an action that has no place for its result yet.
    fn action_of(&mut self, formula: Formula) -> Action {
        let (job, operands) = match formula {
            Formula::Copy(source) => (Job::Copy, [self.operand(source); 3]),
            Formula::Apply(op, sources) => (Job::Apply(op), sources.map(|it| self.operand(it))),
            Formula::Choose(sources) => (Job::Choose, sources.map(|it| self.operand(it))),
            Formula::CountUp(..) => unreachable!("`is_steady` refuses it"),
        };
        Action {
            job,
            places: Places {
                operands,
                result: self.unread,
            },
            ..Action::default()
        }
    }
}

impl Path {
    fn is_steered_by(&self, register: Register) -> bool {
        let mut controls = self.controls.iter();
        controls.any(|&(control, _)| control == Source::Register(register))
    }
}

/// Whether a case leads back to itself, for as long as no token steers otherwise and no count runs
/// out. The cases of an operator with state that is at rest are too rare to be worth actions.
fn is_steady(operator: Operator, case: &Case, path: &Path) -> bool {
    let usual_activation = if cases::has_state(operator) {
        Activation::Active
    } else {
        Activation::AtRest
    };
    let keeps_choice = |register: Register, formula: Formula| {
        let own = Source::Register(register);
        let counts_down = match formula {
            Formula::Apply(op, [from, Source::Number(number), _]) if from == own => {
                matches!(
                    (op.operation, number),
                    (Operation::Sub, 1) | (Operation::Add, u64::MAX)
                )
            }
            Formula::CountUp(..) => return false,
            _ => false,
        };
        !path.is_steered_by(register) || (counts_down && path.controls.contains(&(own, true)))
    };
    path.activation == usual_activation
        && case.becomes == usual_activation
        && case
            .sets
            .iter()
            .all(|it| keeps_choice(it.register, it.formula))
}
