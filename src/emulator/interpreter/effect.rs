//! What a granted access does to its element, with the common kinds and sizes decided beforehand.

use crate::emulator::{HostIsFull, Pages};
use crate::operator::{self, MemoryKind};
use crate::value::ScalarType::{F32, F64, I32, I64, U8, U32, U64};

#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Effect {
    ReadWord,
    ReadSignedHalf,
    ReadHalf,
    ReadByte,
    WriteWord,
    WriteHalf,
    WriteByte,
    Other(operator::Memory),
}

impl Effect {
    pub fn of(operator: operator::Memory) -> Effect {
        match (operator.kind.reads(), operator.kind.writes(), operator.element) {
            (_, false, I64 | U64 | F64) => Effect::ReadWord,
            (_, false, I32) => Effect::ReadSignedHalf,
            (_, false, U32 | F32) => Effect::ReadHalf,
            (_, false, U8) => Effect::ReadByte,
            (false, _, I64 | U64 | F64) => Effect::WriteWord,
            (false, _, I32 | U32 | F32) => Effect::WriteHalf,
            (false, _, element) if element.bytes() == 1 => Effect::WriteByte,
            _ => Effect::Other(operator),
        }
    }

    /// Gives the word that the access sends, which is 0 for a store.
    #[inline(always)]
    pub fn apply(&self, pages: &mut Pages, address: u64, operands: &[u64; 2]) -> Result<u64, HostIsFull> {
        match *self {
            Effect::ReadWord => Ok(pages.read(U64, address)),
            Effect::ReadSignedHalf => Ok(pages.read(I32, address)),
            Effect::ReadHalf => Ok(pages.read(U32, address)),
            Effect::ReadByte => Ok(pages.read(U8, address)),
            Effect::WriteWord => pages.write(U64, address, operands[0]).map(|()| 0),
            Effect::WriteHalf => pages.write(U32, address, operands[0]).map(|()| 0),
            Effect::WriteByte => pages.write(U8, address, operands[0]).map(|()| 0),
            Effect::Other(operator) => apply_any(operator, pages, address, *operands),
        }
    }
}

#[inline(never)]
fn apply_any(
    operator::Memory { kind, element, .. }: operator::Memory,
    pages: &mut Pages,
    address: u64,
    [value, expected]: [u64; 2],
) -> Result<u64, HostIsFull> {
    match kind {
        MemoryKind::Load | MemoryKind::LoadStream => Ok(pages.read(element, address)),
        MemoryKind::Store | MemoryKind::StoreStream => pages.write(element, address, value).map(|()| 0),
        MemoryKind::Atomic(atomic) => {
            let old = pages.read(element, address);
            pages.write(element, address, atomic.apply(element, old, value, expected)).map(|()| old)
        }
    }
}
