//! The firing rules as data, from which the vector engine makes its tables and the JIT its traces.
//!
//! A [`Rule`] is a decision tree with [`Case`]s at its leaves, and a case lists what one firing
//! takes, sends and sets. They must agree with `interpreter::rules`. The start of a `seq`, a
//! `result`, a cluster call, a memory access and raising an exception have no case. A trace leaves
//! them to the interpreter, and the vector engine has code of its own for them.

mod run_ahead;

use std::cell::Cell;

use crate::base::value::{Operation, ScalarOp, ScalarType, Test};
use crate::machine::operator::{
    Operator, Width, ahead_port, all_port, arithmetic_port, carry_port, check_port, cursor_port,
    dispatch_port, pick_port, reduce_port, repeat_port, scan_port, select_port, seq_port,
    stride_port, switch_port,
};
use crate::sim::emulator::live::Unit;

/// An operator with no case needs at least this many of its first inputs, if it has them, to fire
/// from rest. A trace may go on while it lacks one of those.
pub const INTERPRETED_RULE_NEEDS: usize = 4;

/// The value of `Unit::active`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Activation {
    #[default]
    AtRest,
    Active,
}

impl Activation {
    #[inline(always)]
    pub fn of(unit: &Unit) -> Activation {
        if unit.active.get() {
            Activation::Active
        } else {
            Activation::AtRest
        }
    }
}

/// Those of a unit's registers that the cases use.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Register {
    Next,
    Step,
    Left,
}

pub const REGISTERS: [Register; 3] = [Register::Next, Register::Step, Register::Left];

impl Register {
    pub fn of(self, unit: &Unit) -> &Cell<u64> {
        match self {
            Register::Next => &unit.registers.next,
            Register::Step => &unit.registers.step,
            Register::Left => &unit.registers.left,
        }
    }
}

/// A word as it is before the firing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Input(usize),
    Register(Register),
    Number(u64),
}

/// A word that a firing computes.
#[derive(Clone, Copy)]
pub enum Formula {
    Copy(Source),
    Apply(ScalarOp, [Source; 3]),
    /// The second source if the first is not zero, and otherwise the third.
    Choose([Source; 3]),
    /// One more than the source, but at most the limit.
    CountUp(Source, u64),
}

impl Formula {
    /// Returns `None` if the operation raises.
    pub fn evaluate(self, read: impl Fn(Source) -> u64) -> Option<u64> {
        match self {
            Formula::Copy(source) => Some(read(source)),
            Formula::Apply(op, [a, b, c]) => op.apply(read(a), read(b), read(c)).ok(),
            Formula::Choose([control, _, if_false]) if read(control) == 0 => Some(read(if_false)),
            Formula::Choose([_, if_true, _]) => Some(read(if_true)),
            Formula::CountUp(count, limit) => Some((read(count) + 1).min(limit)),
        }
    }
}

#[derive(Clone, Copy)]
pub struct SentToken {
    pub output: usize,
    pub formula: Formula,
}

#[derive(Clone, Copy)]
pub struct Assignment {
    pub register: Register,
    pub formula: Formula,
}

/// One way to fire.
#[derive(Clone, Default)]
pub struct Case {
    /// The inputs whose tokens it needs and takes.
    pub takes: Vec<usize>,
    /// An input whose token it needs and leaves in place.
    pub looks_at: Option<usize>,
    /// The test of a `check`, which raises unless this holds of its two inputs.
    pub requires: Option<Test>,
    pub sends: Vec<SentToken>,
    pub sets: Vec<Assignment>,
    /// The operator's activation after the firing.
    pub becomes: Activation,
}

/// What an operator does in one of its two activations.
#[derive(Clone)]
pub enum Rule {
    Always(Case),
    /// The word `control` chooses the rule. It is true if it is not zero.
    Branch {
        control: Source,
        if_false: Box<Rule>,
        if_true: Box<Rule>,
    },
    Interpreted,
}

impl From<Case> for Box<Rule> {
    fn from(case: Case) -> Box<Rule> {
        Box::new(Rule::Always(case))
    }
}

impl Case {
    fn taking(takes: &[usize]) -> Case {
        Case {
            takes: takes.to_vec(),
            ..Case::default()
        }
    }

    fn look_at(mut self, input: usize) -> Case {
        self.looks_at = Some(input);
        self
    }

    fn send(mut self, output: u8, formula: Formula) -> Case {
        let output = usize::from(output);
        self.sends.push(SentToken { output, formula });
        self
    }

    fn set(mut self, register: Register, formula: Formula) -> Case {
        self.sets.push(Assignment { register, formula });
        self
    }

    fn becoming(self, becomes: Activation) -> Case {
        Case { becomes, ..self }
    }

    /// Returns the formulas of the tokens that it sends, and then of the registers that it sets.
    pub fn formulas(&self) -> impl Iterator<Item = Formula> {
        let sent = self.sends.iter().map(|send| send.formula);
        sent.chain(self.sets.iter().map(|set| set.formula))
    }

    /// Returns the words that it reads, sorted and once each.
    pub fn sources(&self) -> Vec<Source> {
        let mut sources = Vec::new();
        if self.requires.is_some() {
            sources.extend([check_port::VALUE, check_port::LIMIT].map(Source::Input));
        }
        for formula in self.formulas() {
            match formula {
                Formula::Copy(source) | Formula::CountUp(source, _) => sources.push(source),
                Formula::Apply(_, operands) | Formula::Choose(operands) => sources.extend(operands),
            }
        }
        sources.sort_unstable();
        sources.dedup();
        sources
    }

    /// Returns the inputs that must have a token.
    pub fn needs(&self) -> impl Iterator<Item = usize> {
        self.takes.iter().copied().chain(self.looks_at)
    }
}

/// Whether an operator has a case that leaves it active.
pub fn has_state(operator: Operator) -> bool {
    matches!(
        operator,
        Operator::Carry(_)
            | Operator::Hold(_)
            | Operator::Seq(_)
            | Operator::Stride(_)
            | Operator::Reduce(_)
            | Operator::Scan(_)
            | Operator::Ahead { .. }
            | Operator::Cursor(..)
            | Operator::Dispatch(_)
    )
}

/// Returns the inputs whose tokens choose between an operator's cases.
pub fn controlling_inputs(operator: Operator) -> &'static [usize] {
    match operator {
        Operator::Pick(_) => &[pick_port::CONTROL],
        Operator::Switch(_) => &[switch_port::CONTROL],
        Operator::Carry(_) => &[carry_port::GO],
        Operator::Repeat(_) | Operator::Hold(_) => &[repeat_port::GO],
        Operator::Stride(_) => &[stride_port::GO],
        Operator::Reduce(_) | Operator::Scan(_) => &[reduce_port::GO],
        Operator::Ahead { .. } => &[ahead_port::TEST],
        Operator::Cursor(..) => &[cursor_port::GO, cursor_port::ADVANCE],
        Operator::Dispatch(_) => &[dispatch_port::TEST, dispatch_port::TASK],
        _ => &[],
    }
}

/// Whether the operator passes on only the lowest bit of the token that it steers.
pub fn keeps_lowest_bit(operator: Operator) -> bool {
    operator.output_width(0) == Width::Bit
        && !matches!(
            operator,
            Operator::Arithmetic(_) | Operator::Reduce(_) | Operator::Scan(_)
        )
}

pub fn rule(operator: Operator, activation: Activation) -> Rule {
    use Activation::{Active, AtRest};
    match (operator, activation) {
        (Operator::Pick(_), _) => pick(),
        (Operator::Switch(_), _) => switch(),
        (Operator::Select(_), _) => select(),
        (Operator::Carry(_), AtRest) => carry(carry_port::FIRST),
        (Operator::Carry(_), Active) => carry(carry_port::NEXT),
        (Operator::Repeat(_), _) => repeat(AtRest),
        (Operator::Hold(_), AtRest) => hold_at_rest(),
        (Operator::Hold(_), Active) => repeat(Active),
        (Operator::All(_) | Operator::Fence | Operator::Buffer(..), _) => all(operator),
        (Operator::Seq(_), Active) => seq_under_way(),
        (Operator::Stride(ty), _) => stride(ty, activation),
        (Operator::Reduce(op), _) => accumulate(op, None, activation),
        (Operator::Scan(op), _) => accumulate(op, Some(scan_port::RUNNING), activation),
        (Operator::Ahead { least, .. }, AtRest) => run_ahead::ahead_at_rest(least),
        (Operator::Ahead { least, most }, Active) => run_ahead::ahead_under_way(most - least),
        (Operator::Cursor(_, depth), AtRest) => run_ahead::cursor_at_rest(depth),
        (Operator::Cursor(_, depth), Active) => run_ahead::cursor_under_way(depth),
        (Operator::Dispatch(threads), AtRest) => run_ahead::dispatch_at_rest(threads),
        (Operator::Dispatch(_), Active) => run_ahead::dispatch_under_way(),
        (Operator::Arithmetic(op), _) => arithmetic(op),
        (Operator::Check(check, _), _) => self::check(check.test),
        (Operator::Seq(_), AtRest)
        | (
            Operator::Result(_)
            | Operator::Keep(_)
            | Operator::Next
            | Operator::Memory(_)
            | Operator::Cluster(_),
            _,
        ) => Rule::Interpreted,
    }
}

fn input(port: usize) -> Formula {
    Formula::Copy(Source::Input(port))
}

pub fn binary(op: ScalarOp, a: Source, b: Source) -> Formula {
    Formula::Apply(op, [a, b, Source::Number(0)])
}

fn pick() -> Rule {
    use pick_port::{CONTROL, IF_FALSE, IF_TRUE, VALUE};
    let from = |chosen| Case::taking(&[CONTROL, chosen]).send(VALUE, input(chosen));
    Rule::Branch {
        control: Source::Input(CONTROL),
        if_false: from(IF_FALSE).into(),
        if_true: from(IF_TRUE).into(),
    }
}

fn switch() -> Rule {
    use switch_port::{CONTROL, IF_FALSE, IF_TRUE, VALUE};
    let to = |chosen| Case::taking(&[CONTROL, VALUE]).send(chosen, input(VALUE));
    Rule::Branch {
        control: Source::Input(CONTROL),
        if_false: to(IF_FALSE).into(),
        if_true: to(IF_TRUE).into(),
    }
}

fn select() -> Rule {
    use select_port::{CONTROL, IF_FALSE, IF_TRUE, VALUE};
    let chosen = Formula::Choose([CONTROL, IF_TRUE, IF_FALSE].map(Source::Input));
    Rule::Always(Case::taking(&[CONTROL, IF_FALSE, IF_TRUE]).send(VALUE, chosen))
}

/// `value` is the input from which the loop variable comes this time.
fn carry(value: usize) -> Rule {
    use carry_port::{BODY, EXIT, GO};
    let to = |output| Case::taking(&[GO, value]).send(output, input(value));
    Rule::Branch {
        control: Source::Input(GO),
        if_false: to(EXIT).into(),
        if_true: to(BODY).becoming(Activation::Active).into(),
    }
}

/// While its loop runs, a `repeat` stays at rest and a `hold` stays active.
fn repeat(while_looping: Activation) -> Rule {
    use repeat_port::{GO, OUT, VALUE};
    let copy = Case::taking(&[GO]).look_at(VALUE).send(OUT, input(VALUE));
    Rule::Branch {
        control: Source::Input(GO),
        if_false: Case::taking(&[GO, VALUE]).into(),
        if_true: copy.becoming(while_looping).into(),
    }
}

fn hold_at_rest() -> Rule {
    use repeat_port::{OUT, VALUE};
    let copy = Case::default().look_at(VALUE).send(OUT, input(VALUE));
    Rule::Always(copy.becoming(Activation::Active))
}

fn all(operator: Operator) -> Rule {
    use all_port::{A, B, C, OUT, VALUE};
    let inputs = &[VALUE, A, B, C][..operator.inputs().len()];
    Rule::Always(Case::taking(inputs).send(OUT, input(VALUE)))
}

fn seq_under_way() -> Rule {
    use seq_port::{COUNTER, GO};
    let [next, step, left] = REGISTERS.map(Source::Register);
    let add = Operation::Add.on(ScalarType::I64);
    let minus_one = Source::Number(u64::MAX);
    let count = Case::default()
        .send(COUNTER, Formula::Copy(next))
        .send(GO, Formula::Copy(Source::Number(1)))
        .set(Register::Next, binary(add, next, step))
        .set(Register::Left, binary(add, left, minus_one));
    Rule::Branch {
        control: left,
        if_false: Case::default()
            .send(GO, Formula::Copy(Source::Number(0)))
            .into(),
        if_true: count.becoming(Activation::Active).into(),
    }
}

/// The first firing reads `first` and `step` from the inputs, and later ones from the registers.
fn stride(ty: ScalarType, activation: Activation) -> Rule {
    use stride_port::{FIRST, GO, STEP, VALUE};
    let advance = |takes: &[usize], next: Source, step: Source| {
        Case::taking(takes)
            .send(VALUE, Formula::Copy(next))
            .set(Register::Next, binary(Operation::Add.on(ty), next, step))
            .becoming(Activation::Active)
    };
    let if_true = match activation {
        Activation::AtRest => {
            let start = advance(
                &[GO, FIRST, STEP],
                Source::Input(FIRST),
                Source::Input(STEP),
            );
            start.set(Register::Step, input(STEP))
        }
        Activation::Active => {
            let [next, step, _] = REGISTERS.map(Source::Register);
            advance(&[GO], next, step)
        }
    };
    Rule::Branch {
        control: Source::Input(GO),
        if_false: Case::taking(&if_true.takes).into(),
        if_true: if_true.into(),
    }
}

/// `running` is the output, if any, that gets the accumulator before each step.
fn accumulate(op: ScalarOp, running: Option<u8>, activation: Activation) -> Rule {
    use reduce_port::{FIRST, GO, OUT, VALUE};
    let (takes, accumulator) = match activation {
        Activation::AtRest => (&[GO, FIRST][..], Source::Input(FIRST)),
        Activation::Active => (&[GO][..], Source::Register(Register::Next)),
    };
    let combined = binary(op, accumulator, Source::Input(VALUE));
    let mut step = Case::taking(&[takes, &[VALUE]].concat()).set(Register::Next, combined);
    if let Some(output) = running {
        step = step.send(output, Formula::Copy(accumulator));
    }
    Rule::Branch {
        control: Source::Input(GO),
        if_false: Case::taking(takes)
            .send(OUT, Formula::Copy(accumulator))
            .into(),
        if_true: step.becoming(Activation::Active).into(),
    }
}

fn arithmetic(op: ScalarOp) -> Rule {
    use arithmetic_port::{A, B, C, VALUE};
    let inputs = &[A, B, C][..op.operation.arity()];
    let mut operands = [Source::Number(0); 3];
    for &port in inputs {
        operands[port] = Source::Input(port);
    }
    Rule::Always(Case::taking(inputs).send(VALUE, Formula::Apply(op, operands)))
}

fn check(test: Test) -> Rule {
    use check_port::{LIMIT, OUT, VALUE};
    Rule::Always(Case {
        requires: Some(test),
        ..Case::taking(&[VALUE, LIMIT]).send(OUT, input(VALUE))
    })
}
