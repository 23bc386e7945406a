//! The `.dfg` text form of a graph. `docs/formats.md` describes it.

mod mnemonic;
mod parse;
mod print;
mod signature;
mod tokens;

use cranelift_entity::SecondaryMap;

pub use parse::parse;
pub use print::Text;

use super::{Loop, Node, Storage};
use crate::base::value::{Operation, ScalarType};
use crate::machine::operator::{Operator, memory_port};

const VERSION: u64 = 1;

/// What a file calls its parts. Those with an empty name go by their number.
#[derive(Default)]
pub struct Names {
    nodes: SecondaryMap<Node, String>,
    storages: SecondaryMap<Storage, String>,
    loops: SecondaryMap<Loop, String>,
}

/// The type as which an operator reads an input, where it reads it as any.
fn port_type(operator: Operator, port: usize) -> Option<ScalarType> {
    use Operation::{Rotl, Rotr, Shl, Shr};
    match operator {
        Operator::Arithmetic(op)
            if port == 1 && matches!(op.operation, Shl | Shr | Rotl | Rotr) =>
        {
            Some(ScalarType::I64)
        }
        Operator::Arithmetic(op) => Some(op.ty),
        Operator::Reduce(op) if port > 0 => Some(op.ty),
        Operator::Seq(counting) if port < 3 => Some(if port == 2 {
            counting.step_ty
        } else {
            counting.ty
        }),
        Operator::Memory(memory)
            if port > memory_port::INDEX + 2 * usize::from(memory.kind.is_stream()) =>
        {
            Some(memory.element)
        }
        Operator::Cluster(op)
            if op.exchange == crate::base::value::Exchange::AllSum && port > 0 =>
        {
            Some(op.element)
        }
        Operator::Memory(_) | Operator::Cluster(_) | Operator::Stride(_) | Operator::Check(..) => {
            Some(ScalarType::I64)
        }
        _ => None,
    }
}
