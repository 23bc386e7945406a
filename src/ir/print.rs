//! The text form of a function, as `--emit ir` and `--print-after` show it. Nothing parses it.

use std::fmt::{Display, Formatter, Result};

use super::function::{Function, Inst, Region, Type};
use super::ids::Value;
use super::op::{Access, AccessKind, Op, Pace, QueueSlot};
use super::phase::{Inequality, Label};
use crate::base::value::{Argument, Scalar};

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str(match self {
            Type::Scalar(ty) => ty.name(),
            Type::Base => "base",
            Type::Token => "token",
        })
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self.kind {
            AccessKind::Load => write!(f, "load.{}", self.element),
            AccessKind::Store => write!(f, "store.{}", self.element),
            AccessKind::Update(atomic) => write!(f, "atomic.{}.{}", atomic.name(), self.element),
        }?;
        if self.guarded {
            f.write_str(".guarded")?;
        }
        if self.settled {
            f.write_str(".settled")?;
        }
        if let Some(slot) = self.queued {
            write!(f, ".{slot}")?;
        }
        Ok(())
    }
}

impl Display for QueueSlot {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "queue{}.{}", self.queue, self.position)
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "fn {}", self.name)?;
        self.write_region(f, &self.body, 0)?;
        writeln!(f)
    }
}

impl Function {
    /// Lists values with their types, for the place that defines them.
    fn declare(&self, values: &[Value]) -> String {
        values
            .iter()
            .map(|&value| format!("{value}: {}", self.types[value]))
            .collect::<Vec<_>>()
            .join(", ")
    }

    fn write_region(&self, f: &mut Formatter<'_>, region: &Region, depth: usize) -> Result {
        let indent = "    ".repeat(depth);
        if !region.params.is_empty() {
            write!(f, " |{}|", self.declare(&region.params))?;
        }
        writeln!(f, " {{")?;
        for inst in &region.insts {
            write!(f, "{indent}    ")?;
            if !inst.results.is_empty() {
                write!(f, "{} = ", self.declare(&inst.results))?;
            }
            write!(f, "{}{}", self.mnemonic(inst), list(&inst.args))?;
            for inner in &inst.regions {
                self.write_region(f, inner, depth + 1)?;
            }
            writeln!(f)?;
        }
        if !region.yields.is_empty() {
            writeln!(f, "{indent}    yield{}", list(&region.yields))?;
        }
        write!(f, "{indent}}}")
    }

    fn mnemonic(&self, inst: &Inst) -> String {
        let flag = |set: bool, text: &'static str| if set { text } else { "" };
        match inst.op {
            Op::Const(word) => match self.types[inst.result()] {
                Type::Scalar(ty) => Scalar { ty, word }.to_string(),
                _ => "none".to_owned(),
            },
            Op::Argument(Argument::Scalar(parameter) | Argument::Address(parameter)) => {
                format!("argument {parameter}")
            }
            Op::Argument(Argument::Dimension { parameter, axis }) => {
                format!("dimension {axis} of argument {parameter}")
            }
            Op::Table(table) => table.to_string(),
            Op::Scalar(op) => op.to_string(),
            Op::Select => "select".to_owned(),
            Op::Check(check) => check.to_string(),
            Op::Alloc { element, .. } => format!("alloc.{element}"),
            Op::Access(access) => access.to_string(),
            Op::Fused(fused) => {
                let check = if fused.quiet { ".quiet" } else { ".checked" };
                format!(
                    "{}{}{}",
                    fused.access,
                    flag(fused.checked, check),
                    flag(fused.streams, ".stream")
                )
            }
            Op::Argument(Argument::Rank) => "rank".to_owned(),
            Op::Argument(Argument::Ranks) => "ranks".to_owned(),
            Op::Cluster(op) => op.to_string(),
            Op::Fence => "fence".to_owned(),
            Op::Print(piece) => format!("{} {}", piece.to.mnemonic(), piece.format),
            Op::Call { callee, tail, .. } => format!("{}call {callee}", flag(tail, "tail ")),
            Op::If => "if".to_owned(),
            Op::For(info) => {
                format!(
                    "{}for{}",
                    flag(info.parallel, "par "),
                    flag(info.counting.inclusive, ".inclusive")
                )
            }
            Op::While(Pace::InTurn | Pace::Fallback) => "while".to_owned(),
            Op::While(Pace::Ahead { least, most, .. }) => format!("while.ahead.{least}.{most}"),
            Op::While(Pace::Interleaved { threads, .. }) => format!("while.interleaved.{threads}"),
            Op::Announce { element, slot } => format!("announce.{element}.{slot}"),
            Op::Prefetch { step } => format!("prefetch {step},"),
            Op::Advance => "advance".to_owned(),
            Op::Storage(storage) => match storage.capacity {
                Some(capacity) => format!("storage.{} {capacity}", storage.element),
                None => format!("storage.{}", storage.element),
            },
            Op::Reserve(element) => format!("reserve.{element}"),
            Op::Place => "place".to_owned(),
            Op::AddressOf => "address_of".to_owned(),
            Op::Release { base } => format!("release {base}"),
            Op::Claim => "claim".to_owned(),
            Op::After => "after".to_owned(),
            Op::Lanes => "lanes".to_owned(),
            Op::Queue { buffers } => format!("queue {buffers}"),
            Op::Push => "push".to_owned(),
            Op::Pop => "pop".to_owned(),
            Op::Stride => "stride".to_owned(),
            Op::Heap => "heap".to_owned(),
            Op::Kept(slot) => format!("kept {slot}"),
            Op::Label(Label::END) => "end".to_owned(),
            Op::Label(label) => label.to_string(),
            Op::Keep(slot) => format!("keep {slot},"),
            Op::Give(word) => format!("give word {word},"),
            Op::Next => "next".to_owned(),
            Op::Assume(Inequality { constant, factors }) => {
                format!(
                    "assume 0 <= {constant} + {:?} ×",
                    &factors[..inst.args.len()]
                )
            }
            Op::Length => "length".to_owned(),
            Op::FreeMemory => "free_memory".to_owned(),
        }
    }
}

/// Lists values with a space before each, for a place that uses them.
fn list(values: &[Value]) -> String {
    values
        .iter()
        .map(|value| format!(" {value}"))
        .collect::<Vec<_>>()
        .join(",")
}
