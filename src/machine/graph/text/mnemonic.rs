//! Finds an operator by the name that it prints as.

use rustc_hash::FxHashMap;

use super::tokens::{Token, malformed};
use crate::base::source::{Diagnostic, nearest};
use crate::base::value::{
    Atomic, ClusterOp, Counting, ExceptionKind, Exchange, Operation, ScalarType, Test,
};
use crate::machine::operator::{Memory, MemoryKind, Operator, Width};

/// Every operator that has no number in its name.
pub struct Mnemonics {
    in_order: Vec<String>,
    by_name: FxHashMap<String, Operator>,
}

impl Mnemonics {
    pub fn new() -> Mnemonics {
        use ExceptionKind::*;
        use Operator::*;
        let mut all = vec![Fence];
        for width in [Width::Word, Width::Bit] {
            all.extend(
                [Pick, Switch, Select, Carry, Repeat, Hold, All].map(|steering| steering(width)),
            );
            for test in [Test::Below, Test::AtMost, Test::Equal, Test::Differs] {
                let kinds = [
                    OutOfBounds,
                    AssertionFailed,
                    InvalidArgument,
                    ShapeMismatch,
                    OutOfMemory,
                    StackOverflow,
                    Overflow,
                    DivideByZero,
                    InvalidConversion,
                ];
                all.extend(kinds.map(|raises| {
                    Operator::Check(crate::base::value::Check { test, raises }, width)
                }));
            }
        }
        for ty in ScalarType::ALL {
            let operations = Operation::named().chain(ScalarType::ALL.map(Operation::Convert));
            all.extend(
                operations
                    .flat_map(|operation| [Arithmetic(operation.on(ty)), Reduce(operation.on(ty))]),
            );
            let plain = [
                MemoryKind::Load,
                MemoryKind::Store,
                MemoryKind::LoadStream,
                MemoryKind::StoreStream,
            ];
            let kinds = plain.into_iter().chain(Atomic::ALL.map(MemoryKind::Atomic));
            all.extend(kinds.map(|kind| {
                Operator::Memory(self::Memory {
                    kind,
                    element: ty,
                    scratchpad: false,
                })
            }));
            all.extend(ScalarType::ALL.iter().flat_map(|&step_ty| {
                [false, true].map(|inclusive| {
                    Seq(Counting {
                        ty,
                        step_ty,
                        inclusive,
                    })
                })
            }));
            all.push(Stride(ty));
            all.extend(Exchange::ALL.map(|exchange| {
                Cluster(ClusterOp {
                    exchange,
                    element: ty,
                })
            }));
        }
        all.retain(|&operator| crate::machine::graph::verify::exists(operator));
        let in_order: Vec<String> = all.iter().map(Operator::to_string).collect();
        Mnemonics {
            by_name: in_order.iter().cloned().zip(all).collect(),
            in_order,
        }
    }

    pub fn find_quietly(&self, name: &str) -> Option<Operator> {
        match name.split('.').collect::<Vec<&str>>()[..] {
            ["result", word] => word.parse().ok().map(Operator::Result),
            ["buffer", slots] => slots
                .parse()
                .ok()
                .map(|slots| Operator::Buffer(Width::Word, slots)),
            ["buffer", slots, "bit"] => slots
                .parse()
                .ok()
                .map(|slots| Operator::Buffer(Width::Bit, slots)),
            _ => self.by_name.get(name).copied(),
        }
    }

    pub fn find(&self, name: Token) -> Result<Operator, Diagnostic> {
        self.find_quietly(name.text).ok_or_else(|| {
            let names = || {
                self.in_order
                    .iter()
                    .map(String::as_str)
                    .chain(["result.0", "buffer.16"])
            };
            let is_start = |full: &&str| {
                full.strip_prefix(name.text)
                    .is_some_and(|rest| rest.starts_with('.'))
            };
            let completed = names()
                .filter(is_start)
                .min_by_key(|full| !full.ends_with("i64"));
            let help = match (completed, nearest(name.text, names())) {
                (Some(full), _) => format!("its name has more parts, as in `{full}`"),
                (None, Some(near)) => format!("did you mean `{near}`?"),
                (None, None) => "the manual's page on the fabric lists the operators".to_owned(),
            };
            malformed(
                format!("there is no operator `{}`", name.text),
                name.span,
                "not an operator",
            )
            .help(help)
        })
    }
}
