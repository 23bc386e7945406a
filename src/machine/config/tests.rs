//! Traces and stores a configuration that is set by hand.

use cranelift_entity::{EntityRef, PrimaryMap};
use pretty_assertions::assert_eq;

use super::file::ENVELOPE;
use super::*;
use crate::base::source::Span;
use crate::base::value::ScalarType::{I64, U8};
use crate::base::value::{
    Argument, Atomic, Check, Counting, ExceptionKind, Operation, Parameter, ParameterType,
    ResultType, ScalarType, Signature, Size, Test,
};
use crate::machine::fabric::{Cell, Direction, Fabric};
use crate::machine::graph::{DebugInfo, LoopData, Node, Output, Sink, Storage, StorageData, Word};
use crate::machine::operator::{Memory, MemoryKind, Operator, Width};

const PE: Client = Client::Pe { slot: 0 };
const FROM_WEST: Source = Source::Track {
    from: Direction::West,
    index: 0,
};

/// A load on the port at the west end of row 1, wired over five hops to a result, with a stage on the last.
fn example() -> Configuration {
    let cell = |column| Cell { row: 1, column };
    let load = OperatorSetting {
        place: Place {
            cell: cell(0),
            client: Client::Port(2),
        },
        operator: Operator::Memory(Memory {
            kind: MemoryKind::Load,
            element: I64,
            scratchpad: false,
        }),
        scratchpad: None,
        inputs: vec![
            Feed::Immediate(Word::Argument(Argument::Address(0))),
            Feed::Immediate(Word::Argument(Argument::Dimension {
                parameter: 0,
                axis: 0,
            })),
            Feed::Unused,
            Feed::Queue {
                tap: None,
                first: vec![Word::Const(3)],
            },
        ],
    };
    let tap = Some((
        Width::Word,
        Selector {
            source: FROM_WEST,
            staged: false,
        },
    ));
    let result = OperatorSetting {
        place: Place {
            cell: cell(5),
            client: PE,
        },
        operator: Operator::Result(0),
        scratchpad: None,
        inputs: vec![Feed::Queue {
            tap,
            first: Vec::new(),
        }],
    };
    let hop = |column| TrackSetting {
        track: Track {
            cell: cell(column),
            toward: Direction::East,
            width: Width::Word,
            index: 0,
        },
        selector: Selector {
            source: if column == 0 {
                Source::Output {
                    client: Client::Port(2),
                    port: 0,
                }
            } else {
                FROM_WEST
            },
            staged: column == 4,
        },
    };
    let size = Size::Binary(
        Operation::Sub,
        Box::new(Size::Name("n".to_owned())),
        Box::new(Size::Number(1)),
    );
    let array = ParameterType::Array {
        element: I64,
        mutable: false,
        dimensions: vec![Some(size), None],
    };
    let parameters = [("a", array), ("n", ParameterType::Scalar(I64))];
    let mut debug = DebugSection::default();
    let span = Span::new(debug.sources.add("a.csa", "a[3]"), 1, 2);
    let inside = Some(debug.loops.push(LoopData {
        parent: None,
        span,
        trips: Some(1),
    }));
    let info = DebugInfo {
        span: Some(span),
        note: Some("`a`".to_owned()),
        inside,
    };
    debug.operators = vec![
        Origin {
            node: Some(Node::new(1)),
            info,
        },
        Origin::default(),
    ];
    let table = StorageData {
        element: U8,
        capacity: Some(4),
        contents: vec![7],
        scratchpad: false,
        span: Some(span),
    };
    Configuration {
        fabric: Fabric::built_in("small").unwrap(),
        signature: Signature {
            name: "main".to_owned(),
            parameters: parameters
                .map(|(name, ty)| Parameter {
                    name: name.to_owned(),
                    ty,
                })
                .to_vec(),
            result: ResultType::Tuple(vec![ResultType::Scalar(I64), ResultType::Tuple(Vec::new())]),
        },
        storages: PrimaryMap::from_iter([table]),
        operators: vec![load, result],
        tracks: (0..5).map(hop).collect(),
        debug,
    }
}

#[test]
fn a_channel_is_found_through_the_switches() {
    let mut configuration = example();
    configuration.fabric.configuration.bits_per_cycle = 1;
    let circuit = trace(&configuration).unwrap();
    let (load, result) = (Node::new(0), Node::new(1));
    let sink = Sink {
        node: result,
        port: 0,
    };
    assert_eq!(
        circuit.graph.input(sink).producer(),
        Some(Output {
            node: load,
            port: 0
        })
    );
    assert_eq!(
        circuit.elements[load].site,
        Some(Site {
            row: 1,
            column: -1,
            edge: Some(Direction::West)
        })
    );
    // On this fabric an address takes 8 bits, a track's number 5 and a selector 6.
    let switches = 5 * (8 + 5 + 6);
    let port = 8 + 24 + 4 * 2 + 2 * 64 + (2 + 6 + 8 + 64);
    let all = switches + port + (8 + 24 + 2 + 2 + 6);
    assert_eq!(
        (circuit.elements[load].configured_at, circuit.configured_at),
        (switches + port, all)
    );
    assert_eq!(
        circuit.link(sink),
        Link {
            hops: 5,
            stages: 1,
            extra_slots: 0,
            open_at: all
        }
    );
}

#[test]
fn settings_that_make_no_circuit_are_refused() {
    type Spoiler = fn(&mut Configuration);
    let cases: [(Spoiler, &str); 14] = [
        (|it| it.tracks[4].selector.staged = false, "needs a stage"),
        (|it| it.tracks.truncate(4), "which nothing drives"),
        (
            |it| it.tracks[0].selector.source = FROM_WEST,
            "outside the grid",
        ),
        (
            |it| {
                it.tracks[0].selector.source = Source::Output {
                    client: PE,
                    port: 0,
                }
            },
            "there is no operator",
        ),
        (
            |it| {
                it.tracks[0].selector.source = Source::Output {
                    client: Client::Port(2),
                    port: 1,
                }
            },
            "of that width",
        ),
        (
            |it| it.tracks[2].track.index = 4,
            "the fabric has no word track 4",
        ),
        (|it| it.tracks[2] = it.tracks[1], "set twice"),
        (
            |it| {
                it.operators[1].inputs[0] = Feed::Queue {
                    tap: None,
                    first: Vec::new(),
                }
            },
            "leads nowhere",
        ),
        (
            |it| it.operators[1].place.cell = Cell { row: 4, column: 4 },
            "cannot run `result.0`",
        ),
        (
            |it| it.operators[0].place.client = Client::Port(u32::MAX),
            "no seat",
        ),
        (
            |it| {
                it.operators[0].inputs[3] = Feed::Queue {
                    tap: None,
                    first: vec![Word::Const(0); 5],
                }
            },
            "more than it",
        ),
        (
            |it| it.operators[0].inputs.truncate(2),
            "has 4 inputs, not 2",
        ),
        (|it| it.debug.operators.clear(), "debug section"),
        (
            |it| {
                let back = Track {
                    toward: Direction::West,
                    ..it.tracks[1].track
                };
                it.tracks[0].selector.source = Source::Track {
                    from: Direction::East,
                    index: 0,
                };
                it.tracks.insert(
                    2,
                    TrackSetting {
                        track: back,
                        ..it.tracks[1]
                    },
                );
            },
            "in a circle",
        ),
    ];
    for (spoil, words) in cases {
        let mut configuration = example();
        spoil(&mut configuration);
        let error = trace(&configuration).unwrap_err();
        assert!(
            error.code == "bad-configuration" && error.message.contains(words),
            "{}",
            error.message
        );
    }
}

#[test]
fn a_file_of_version_1_still_reads() {
    let stored = include_bytes!("version-1.csab");
    assert_eq!(Configuration::decode(stored), Ok(example()));
    assert_eq!(Configuration::decode(&example().encode()), Ok(example()));
}

#[test]
fn every_truncation_and_changed_byte_is_refused() {
    let bytes = example().encode();
    for at in 0..bytes.len() {
        assert!(
            Configuration::decode(&bytes[..at])
                .unwrap_err()
                .message
                .contains("cut short")
        );
        let mut changed = bytes.clone();
        changed[at] ^= 1 << (at % 8);
        assert_eq!(
            Configuration::decode(&changed).unwrap_err().code,
            "bad-configuration"
        );
    }
    let newer = Envelope {
        version: 2,
        ..ENVELOPE
    }
    .seal(|body| body.extend(ENVELOPE.unseal(&bytes).unwrap()));
    assert!(
        Configuration::decode(&newer)
            .unwrap_err()
            .message
            .contains("has version 2")
    );
}

#[test]
fn a_changed_byte_under_a_right_checksum_is_refused_or_makes_a_sound_circuit() {
    let body = ENVELOPE.unseal(&example().encode()).unwrap().to_vec();
    for (at, value) in
        (0..body.len()).flat_map(|at| [0, 1, 2, b'9', 0x7f, 0xff].map(|value| (at, value)))
    {
        let mut changed = body.clone();
        changed[at] = value;
        if let Ok(circuit) = Configuration::decode(&ENVELOPE.seal(|body| body.extend(&changed)))
            .and_then(|it| trace(&it))
        {
            assert_eq!(
                (
                    crate::machine::graph::verify(&circuit.graph),
                    circuit.fabric.validate()
                ),
                (Ok(()), Ok(()))
            );
        }
    }
}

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
    let (word, add, storage) = (Width::Word, Operation::Add.on(I64), Storage::new(0));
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
