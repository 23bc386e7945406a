//! Pins the order of the variants and fields that files hold.

use cranelift_entity::EntityRef;
use pretty_assertions::assert_eq;

use crate::base::value::ScalarType::{I64, U8};
use crate::base::value::{
    Argument, Atomic, Check, Counting, ExceptionKind, Operation, ScalarType, Test,
};
use crate::machine::fabric::Direction;
use crate::machine::graph::{Storage, Word};
use crate::machine::operator::{Memory, MemoryKind, Operator, Width};

/// Files hold each variant as its position in its enum, so new ones go at the end.
#[test]
fn stored_enums_keep_their_order() {
    #[track_caller]
    fn pin<T: serde::Serialize + std::fmt::Debug>(variants: &[T]) {
        for (variant, position) in variants.iter().zip(0..) {
            assert_eq!(
                postcard::to_stdvec(variant).unwrap()[0],
                position,
                "{variant:?}"
            );
        }
    }
    let word = Width::Word;
    let add = Operation::Add.on(I64);
    let storage = Storage::new(0);
    let memory = Memory {
        kind: MemoryKind::StoreStream,
        element: U8,
        scratchpad: true,
    };
    let counting = Counting {
        ty: I64,
        step_ty: U8,
        inclusive: true,
    };
    pin(&[Width::Bit, Width::Word]);
    pin(&[
        Direction::North,
        Direction::East,
        Direction::South,
        Direction::West,
    ]);
    pin(&[Test::Below, Test::AtMost, Test::Equal, Test::Differs]);
    pin(&[
        Word::Const(0),
        Word::Argument(Argument::Scalar(0)),
        Word::Address(storage),
        Word::Capacity(storage),
    ]);
    pin(&[
        Argument::Scalar(0),
        Argument::Address(0),
        Argument::Dimension {
            parameter: 0,
            axis: 0,
        },
    ]);
    pin(&{
        use ScalarType::*;
        [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64]
    });
    pin(&[
        Atomic::Add,
        Atomic::Min,
        Atomic::Max,
        Atomic::And,
        Atomic::Or,
        Atomic::Xor,
        Atomic::Swap,
        Atomic::Cas,
    ]);
    pin(&{
        use MemoryKind::{Load, LoadStream, Store, StoreStream};
        [
            Load,
            Store,
            MemoryKind::Atomic(Atomic::Add),
            LoadStream,
            StoreStream,
            MemoryKind::QuietLoad,
            MemoryKind::QuietLoadStream,
            MemoryKind::PackedLoadStream,
            MemoryKind::PackedStoreStream,
        ]
    });
    pin(&{
        use Operator::{
            All, Arithmetic, Buffer, Carry, Fence, Hold, Pick, Reduce, Repeat, Select, Seq, Stride,
            Switch,
        };
        let steering =
            [Pick, Switch, Select, Carry, Repeat, Hold, All].map(|operator| operator(word));
        let computing = [
            Seq(counting),
            Stride(I64),
            Reduce(add),
            Arithmetic(add),
            Operator::Check(Check::INDEX, word),
        ];
        [
            &steering[..],
            &computing,
            &[
                Operator::Memory(memory),
                Fence,
                Buffer(word, 2),
                Operator::Result(0),
            ],
        ]
        .concat()
    });
    pin(&{
        use Operation::*;
        let binary = [
            Add, Sub, Mul, Div, Rem, Min, Max, And, Or, Xor, Shl, Shr, Rotl, Rotr, Eq, Ne, Lt, Le,
            Gt, Ge,
        ];
        let unary = [
            Neg,
            Not,
            Abs,
            Sqrt,
            Floor,
            Ceil,
            Trunc,
            Nearest,
            Clz,
            Ctz,
            Popcount,
            Convert(I64),
            Bitcast,
        ];
        [&binary[..], &[Copysign, Fma], &unary].concat()
    });
    pin(&{
        use ExceptionKind::*;
        let arithmetic = [DivideByZero, Overflow, InvalidConversion, InvalidArgument];
        let checks = [
            OutOfBounds,
            ShapeMismatch,
            AssertionFailed,
            OutOfMemory,
            StackOverflow,
        ];
        [
            &arithmetic[..],
            &checks,
            &[DataRace, SoftError, MemoryFault, PrivilegeViolation],
        ]
        .concat()
    });
    let fields = postcard::to_stdvec(&(memory, counting, add, Check::VIEW));
    assert_eq!(fields.unwrap(), [4, 5, 1, 4, 5, 1, 0, 4, 1, 4]);
}
