//! The firing rules as data, from which both kinds of generated code are made.
//!
//! What is rare has no case here, and is left to the interpreter's own rule: starting a `seq`, a `result`, and raising.
//! Memory operators have none either: `access` generates their issue.

use std::cell::Cell;

use super::super::unit::Unit;
use crate::base::value::{Operation, ScalarOp, ScalarType, Test};
use crate::machine::operator::{Operator, Width};

/// The words of `Registers` that these rules use.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Register {
    Next,
    Step,
    Left,
}

pub const REGISTERS: [Register; 3] = [Register::Next, Register::Step, Register::Left];

impl Register {
    pub fn of(self, unit: &Unit) -> &Cell<u64> {
        [
            &unit.registers.next,
            &unit.registers.step,
            &unit.registers.left,
        ][self as usize]
    }
}

/// A word as it is before the firing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Input(usize),
    Register(Register),
    Number(u64),
}

#[derive(Clone, Copy)]
pub enum Formula {
    Copy(Source),
    Apply(ScalarOp, [Source; 3]),
    /// The second if the first is not zero, and else the third.
    Choose([Source; 3]),
}

/// One way to fire.
#[derive(Clone, Default)]
pub struct Case {
    pub takes: Vec<usize>,
    /// An input that it needs and leaves in place.
    pub looks_at: Option<usize>,
    /// It raises unless this holds of the inputs 0 and 1.
    pub requires: Option<Test>,
    pub sends: Vec<(usize, Formula)>,
    pub sets: Vec<(Register, Formula)>,
    pub is_active: bool,
}

/// What an operator does while it is at rest, or while it is not.
#[derive(Clone)]
pub enum Rule {
    Always(Case),
    /// The second case if the word is not zero.
    Depends(Source, [Case; 2]),
    Interpreted,
}

impl Case {
    fn taking(takes: &[usize]) -> Case {
        Case {
            takes: takes.to_vec(),
            ..Case::default()
        }
    }

    fn send(mut self, output: usize, formula: Formula) -> Case {
        self.sends.push((output, formula));
        self
    }

    fn set(mut self, register: Register, formula: Formula) -> Case {
        self.sets.push((register, formula));
        self
    }

    fn active(self, is_active: bool) -> Case {
        Case { is_active, ..self }
    }

    /// Those that it sends, and then those that it sets.
    pub fn formulas(&self) -> impl Iterator<Item = Formula> {
        self.sends
            .iter()
            .map(|send| send.1)
            .chain(self.sets.iter().map(|set| set.1))
    }

    /// The words that it reads, once each.
    pub fn sources(&self) -> Vec<Source> {
        let mut sources: Vec<Source> = self
            .requires
            .iter()
            .flat_map(|_| [Source::Input(0), Source::Input(1)])
            .collect();
        for formula in self.formulas() {
            match formula {
                Formula::Copy(source) => sources.push(source),
                Formula::Apply(_, operands) | Formula::Choose(operands) => sources.extend(operands),
            }
        }
        sources.sort_unstable();
        sources.dedup();
        sources
    }

    pub fn needs(&self) -> impl Iterator<Item = usize> {
        self.takes.iter().copied().chain(self.looks_at)
    }
}

/// Whether an operator is ever not at rest.
pub fn has_state(operator: Operator) -> bool {
    matches!(
        operator,
        Operator::Carry(_)
            | Operator::Hold(_)
            | Operator::Seq(_)
            | Operator::Stride(_)
            | Operator::Reduce(_)
    )
}

/// Whether the output keeps only the lowest bit of what is steered to it.
pub fn narrows(operator: Operator) -> bool {
    operator.output_width(0) == Width::Bit
        && !matches!(operator, Operator::Arithmetic(_) | Operator::Reduce(_))
}

pub fn rule(unit: &Unit, is_active: bool) -> Rule {
    use Register::{Left, Next, Step};
    use Source::{Input, Number};
    let input = |port: usize| Formula::Copy(Input(port));
    let binary = |op: ScalarOp, a: Source, b: Source| Formula::Apply(op, [a, b, Number(0)]);
    let by_control =
        |case: &dyn Fn(bool) -> Case| Rule::Depends(Input(0), [case(false), case(true)]);
    // A sequencing operator reads its first firing's words from its inputs, and later ones from its registers.
    let held = |register: Register, port: usize| {
        if is_active {
            Source::Register(register)
        } else {
            Input(port)
        }
    };
    let repeat = |is_active: bool| {
        let again = Case {
            looks_at: Some(1),
            ..Case::taking(&[0])
        }
        .send(0, input(1))
        .active(is_active);
        Rule::Depends(Input(0), [Case::taking(&[0, 1]), again])
    };
    match unit.operator {
        Operator::Pick(_) => by_control(&|holds| {
            Case::taking(&[0, 1 + usize::from(holds)]).send(0, input(1 + usize::from(holds)))
        }),
        Operator::Switch(_) => {
            by_control(&|holds| Case::taking(&[0, 1]).send(holds.into(), input(1)))
        }
        Operator::Select(_) => Rule::Always(
            Case::taking(&[0, 1, 2]).send(0, Formula::Choose([Input(0), Input(2), Input(1)])),
        ),
        Operator::Carry(_) => {
            let port = 1 + usize::from(is_active);
            by_control(&|goes| {
                Case::taking(&[0, port])
                    .send(goes.into(), input(port))
                    .active(goes)
            })
        }
        Operator::Repeat(_) => repeat(false),
        Operator::Hold(_) if is_active => repeat(true),
        Operator::Hold(_) => Rule::Always(
            Case {
                looks_at: Some(1),
                ..Case::default()
            }
            .send(0, input(1))
            .active(true),
        ),
        Operator::All(_) | Operator::Fence | Operator::Buffer(..) => Rule::Always(
            Case::taking(&[0, 1, 2, 3][..unit.operator.inputs().len()]).send(0, input(0)),
        ),
        Operator::Seq(_) if is_active => {
            let [next, step, left] = REGISTERS.map(Source::Register);
            let add = Operation::Add.on(ScalarType::I64);
            let count = Case::default()
                .send(0, Formula::Copy(next))
                .send(1, Formula::Copy(Number(1)))
                .active(true);
            let count = count
                .set(Next, binary(add, next, step))
                .set(Left, binary(add, left, Number(u64::MAX)));
            Rule::Depends(
                left,
                [Case::default().send(1, Formula::Copy(Number(0))), count],
            )
        }
        Operator::Stride(ty) => {
            let (start, next, step) = (
                Case::taking(if is_active { &[0] } else { &[0, 1, 2] }),
                held(Next, 1),
                held(Step, 2),
            );
            let advance = start
                .clone()
                .send(0, Formula::Copy(next))
                .set(Next, binary(Operation::Add.on(ty), next, step));
            Rule::Depends(
                Input(0),
                [
                    start,
                    if is_active {
                        advance
                    } else {
                        advance.set(Step, input(2))
                    }
                    .active(true),
                ],
            )
        }
        Operator::Reduce(op) => {
            let (start, so_far): (&[usize], Source) =
                (if is_active { &[0] } else { &[0, 1] }, held(Next, 1));
            let add = Case::taking(&[start, &[2]].concat())
                .set(Next, binary(op, so_far, Input(2)))
                .active(true);
            Rule::Depends(
                Input(0),
                [Case::taking(start).send(0, Formula::Copy(so_far)), add],
            )
        }
        Operator::Arithmetic(op) => {
            let operands = [0, 1, 2].map(|port| {
                if port < op.operation.arity() {
                    Input(port)
                } else {
                    Number(0)
                }
            });
            Rule::Always(
                Case::taking(&[0, 1, 2][..op.operation.arity()])
                    .send(0, Formula::Apply(op, operands)),
            )
        }
        Operator::Check(check, _) => Rule::Always(
            Case {
                requires: Some(check.test),
                ..Case::taking(&[0, 1])
            }
            .send(0, input(0)),
        ),
        Operator::Seq(_) | Operator::Result(_) | Operator::Memory(_) | Operator::Cluster(_) => {
            Rule::Interpreted
        }
    }
}

impl Formula {
    /// `None` if it raises.
    pub fn evaluate(self, read: impl Fn(Source) -> u64) -> Option<u64> {
        match self {
            Formula::Copy(source) => Some(read(source)),
            Formula::Apply(op, [a, b, c]) => op.apply(read(a), read(b), read(c)).ok(),
            Formula::Choose([control, if_true, if_false]) => Some(read(if read(control) != 0 {
                if_true
            } else {
                if_false
            })),
        }
    }
}
